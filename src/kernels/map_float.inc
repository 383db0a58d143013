/* Arithmetic and real functions for T. LIBM(sin) is C's function for it. */

INLINE T TYPED(sum_of)(T a, T b) { return a + b; }
INLINE T TYPED(difference_of)(T a, T b) { return a - b; }
INLINE T TYPED(product_of)(T a, T b) { return a * b; }
INLINE T TYPED(ratio_of)(T a, T b) { return a / b; }
INLINE T TYPED(negation_of)(T x) { return -x; }

INLINE T TYPED(remainder_of)(T a, T b) {
    T rest = LIBM(fmod)(a, b);
    return rest == 0 ? LIBM(copysign)(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

/* floor(a / b) can be one too high; this agrees with the remainder. */
INLINE T TYPED(quotient_of)(T a, T b) {
    if (b == 0) return a / b;
    T rest = LIBM(fmod)(a, b), quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));
    if (quotient == 0) return LIBM(copysign)(0, a / b);
    T whole = LIBM(floor)(quotient);
    return quotient - whole > (T)0.5 ? whole + 1 : whole;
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

INLINE bool TYPED(test)(rv_op op, u8 *out, const T *x, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) out[i] = op == RV_IS_NAN ? x[i] != x[i] : LIBM(fabs)(x[i]) < (T)INFINITY;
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
KERNEL(TYPED(is_nan)) { return TYPED(test)(RV_IS_NAN, out, in[0], count); }
KERNEL(TYPED(is_finite)) { return TYPED(test)(RV_IS_FINITE, out, in[0], count); }

#undef LIBM
