/* Arithmetic and real functions for T, whose bits are a VU. LIBM(sin) is C's function for it. */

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

/* A real function in one of its three forms. The C library does the rare lanes. */
typedef struct TYPED(real) {
    V (*always)(V), (*unary)(V, VU *), (*binary)(V, V, VU *);
    T (*rare_unary)(T), (*rare_binary)(T, T);
} TYPED(real);

INLINE V TYPED(evaluate)(TYPED(real) f, const T *x, const T *y) {
    if (f.always) return f.always(*(const V *)x);
    VU rare;
    V result = f.unary ? f.unary(*(const V *)x, &rare) : f.binary(*(const V *)x, *(const V *)y, &rare);
    u32 lanes = sizeof(T) == 4 ? lane_bits_32((vi32)rare) : lane_bits_64((vi64)rare);
    if (__builtin_expect(lanes == 0, true)) return result;
    T mended[LANES(T)];
    for (*(V *)mended = result; lanes; lanes &= lanes - 1) {
        int k = __builtin_ctz(lanes);
        mended[k] = f.unary ? f.rare_unary(x[k]) : f.rare_binary(x[k], y[k]);
    }
    return *(V *)mended;
}

/* The last few elements go through the same vector code, so a value's bits do not depend on its place. */
__attribute__((noinline)) static bool TYPED(pad_and_run)(rv_map_kernel *kernel, T *out, const T *x, const T *y,
                                                         int64_t count) {
    V padded[2] = {TYPED(splat)(1), TYPED(splat)(1)};
    memcpy(&padded[0], x, count * sizeof(T));
    memcpy(&padded[1], y, count * sizeof(T));
    kernel(padded, (const void *[]){&padded[0], &padded[1]}, LANES(T));
    memcpy(out, padded, count * sizeof(T));
    return false;
}

INLINE bool TYPED(by_vectors)(rv_map_kernel *self, T *out, const void *const *in, int64_t count, TYPED(real) f) {
#ifndef HAS_FMA
    if (!f.always)
        return f.unary ? TYPED(unary)(out, in, count, f.rare_unary) : TYPED(binary)(out, in, count, f.rare_binary);
#endif
    const T *x = in[0], *y = in[f.binary != NULL];
    int64_t i = 0;
    for (; i + LANES(T) <= count; i += LANES(T)) *(V *)(out + i) = TYPED(evaluate)(f, x + i, y + i);
    return i < count && TYPED(pad_and_run)(self, out + i, x + i, y + i, count - i);
}

#define REAL_KERNEL(name, ...)                                                                                         \
    KERNEL(TYPED(name##_run)) {                                                                                        \
        return TYPED(by_vectors)(TYPED(name##_run), out, in, count, (TYPED(real)){__VA_ARGS__});                       \
    }

KERNEL(TYPED(add)) { return TYPED(binary)(out, in, count, TYPED(sum_of)); }
KERNEL(TYPED(sub)) { return TYPED(binary)(out, in, count, TYPED(difference_of)); }
KERNEL(TYPED(mul)) { return TYPED(binary)(out, in, count, TYPED(product_of)); }
KERNEL(TYPED(div)) { return TYPED(binary)(out, in, count, TYPED(ratio_of)); }
KERNEL(TYPED(mod)) { return TYPED(binary)(out, in, count, TYPED(remainder_of)); }
KERNEL(TYPED(floor_div)) { return TYPED(binary)(out, in, count, TYPED(quotient_of)); }
KERNEL(TYPED(neg)) { return TYPED(unary)(out, in, count, TYPED(negation_of)); }
KERNEL(TYPED(abs)) { return TYPED(unary)(out, in, count, LIBM(fabs)); }
KERNEL(TYPED(floor)) { return TYPED(unary)(out, in, count, LIBM(floor)); }
KERNEL(TYPED(ceil)) { return TYPED(unary)(out, in, count, LIBM(ceil)); }
KERNEL(TYPED(trunc)) { return TYPED(unary)(out, in, count, LIBM(trunc)); }
KERNEL(TYPED(round)) { return TYPED(unary)(out, in, count, LIBM(nearbyint)); }
KERNEL(TYPED(sqrt)) { return TYPED(unary)(out, in, count, LIBM(sqrt)); }
KERNEL(TYPED(is_nan)) { return TYPED(ne)(out, (const void *[]){in[0], in[0]}, count); }
KERNEL(TYPED(is_finite)) { return TYPED(compare)(RV_IS_FINITE, out, in[0], in[0], count); }
REAL_KERNEL(exp, .always = TYPED(exp))
REAL_KERNEL(log, .always = TYPED(log))
REAL_KERNEL(log2, .always = TYPED(log2))
REAL_KERNEL(log10, .always = TYPED(log10))
REAL_KERNEL(tanh, .always = TYPED(tanh))
REAL_KERNEL(sigmoid, .always = TYPED(sigmoid))
REAL_KERNEL(sin, .unary = TYPED(sin), .rare_unary = LIBM(sin))
REAL_KERNEL(cos, .unary = TYPED(cos), .rare_unary = LIBM(cos))
REAL_KERNEL(tan, .unary = TYPED(tan), .rare_unary = LIBM(tan))
REAL_KERNEL(pow, .binary = TYPED(pow), .rare_binary = LIBM(pow))
REAL_KERNEL(atan2, .binary = TYPED(atan2), .rare_binary = LIBM(atan2))

#undef REAL_KERNEL
#undef LIBM
#undef VU
