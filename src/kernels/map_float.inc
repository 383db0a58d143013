/* Arithmetic and real functions for T. LIBM(sin) is C's function for it. */

INLINE T TYPED(sum_of)(T a, T b) { return a + b; }
INLINE T TYPED(difference_of)(T a, T b) { return a - b; }
INLINE T TYPED(product_of)(T a, T b) { return a * b; }
INLINE T TYPED(ratio_of)(T a, T b) { return a / b; }
INLINE T TYPED(negation_of)(T x) { return -x; }

/* The floored quotient and its remainder, as NumPy has them. fmod is slow, and is needed only where the quotient is too
 * large to be exact. */
INLINE T TYPED(divide)(T a, T b, T *remainder) {
    T ratio = a / b, quotient = LIBM(floor)(ratio), rest = LIBM(fma)(-quotient, b, a);
    bool exact = LIBM(fabs)(quotient) < (T)0x1p22 && isfinite(b);
    if (!exact) {
        rest = LIBM(fmod)(a, b);
        quotient = b == 0 ? ratio : (a - rest) / b;
    }
    if (rest != 0 && (rest < 0) != (b < 0)) rest += b, quotient -= 1;
    *remainder = LIBM(copysign)(rest, b);
    T whole = LIBM(floor)(quotient);
    return exact ? quotient : quotient == 0 ? LIBM(copysign)(0, ratio) : whole + (quotient - whole > (T)0.5);
}

INLINE T TYPED(quotient_of)(T a, T b) { return TYPED(divide)(a, b, &a); }

INLINE T TYPED(remainder_of)(T a, T b) {
    TYPED(divide)(a, b, &a);
    return a;
}

/* The last few elements go through the same vector code, so a value's bits do not depend on its place. */
INLINE bool TYPED(by_vectors)(T *out, const T *x, int64_t count, V (*f)(V)) {
    int64_t i = 0;
    for (; i + LANES(T) <= count; i += LANES(T)) *(V *)(out + i) = f(*(const V *)(x + i));
    if (i < count) {
        V tail = {0};
        for (int64_t k = 0; k < count - i; k++) tail[k] = x[i + k];
        tail = f(tail);
        for (int64_t k = 0; k < count - i; k++) out[i + k] = tail[k];
    }
    return false;
}

KERNEL(TYPED(add)) { return TYPED(binary)(out, in, count, TYPED(sum_of)); }
KERNEL(TYPED(sub)) { return TYPED(binary)(out, in, count, TYPED(difference_of)); }
KERNEL(TYPED(mul)) { return TYPED(binary)(out, in, count, TYPED(product_of)); }
KERNEL(TYPED(div)) { return TYPED(binary)(out, in, count, TYPED(ratio_of)); }
KERNEL(TYPED(mod)) { return TYPED(binary)(out, in, count, TYPED(remainder_of)); }
KERNEL(TYPED(floor_div)) { return TYPED(binary)(out, in, count, TYPED(quotient_of)); }
KERNEL(TYPED(pow)) { return TYPED(binary)(out, in, count, LIBM(pow)); }
KERNEL(TYPED(atan2)) { return TYPED(binary)(out, in, count, LIBM(atan2)); }
KERNEL(TYPED(neg)) { return TYPED(unary)(out, in, count, TYPED(negation_of)); }
KERNEL(TYPED(abs)) { return TYPED(unary)(out, in, count, LIBM(fabs)); }
KERNEL(TYPED(floor)) { return TYPED(unary)(out, in, count, LIBM(floor)); }
KERNEL(TYPED(ceil)) { return TYPED(unary)(out, in, count, LIBM(ceil)); }
KERNEL(TYPED(trunc)) { return TYPED(unary)(out, in, count, LIBM(trunc)); }
KERNEL(TYPED(round)) { return TYPED(unary)(out, in, count, LIBM(nearbyint)); }
KERNEL(TYPED(sqrt)) { return TYPED(unary)(out, in, count, LIBM(sqrt)); }
KERNEL(TYPED(log2)) { return TYPED(unary)(out, in, count, LIBM(log2)); }
KERNEL(TYPED(log10)) { return TYPED(unary)(out, in, count, LIBM(log10)); }
KERNEL(TYPED(tan)) { return TYPED(unary)(out, in, count, LIBM(tan)); }
KERNEL(TYPED(exp_run)) { return TYPED(by_vectors)(out, in[0], count, TYPED(exp)); }
KERNEL(TYPED(log_run)) { return TYPED(by_vectors)(out, in[0], count, TYPED(log)); }
KERNEL(TYPED(tanh_run)) { return TYPED(by_vectors)(out, in[0], count, TYPED(tanh)); }
KERNEL(TYPED(sigmoid_run)) { return TYPED(by_vectors)(out, in[0], count, TYPED(sigmoid)); }
KERNEL(TYPED(is_nan)) { return TYPED(ne)(out, (const void *[]){in[0], in[0]}, count); }
KERNEL(TYPED(is_finite)) { return TYPED(compare)(RV_IS_FINITE, out, in[0], in[0], count); }

#undef LIBM
