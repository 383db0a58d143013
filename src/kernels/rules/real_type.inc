/* What the real functions on vectors of T share. */

#define SINGLE (sizeof(T) == 4)
#define SIGN_SHIFT (SINGLE ? 31 : 63)
#define FRACTION_BITS (SINGLE ? 23 : 52)
#define BIAS (SINGLE ? 127 : 1023)
#define LEAST_NORMAL (SINGLE ? FLT_MIN : DBL_MIN)
#define ALL(x) TYPED(splat)((T)(x))
#define FMA TYPED(fma)
/* Adding this rounds to a whole number, and leaves it in the low bits. */
#define ROUNDER (SINGLE ? 0x1.8p23 : 0x1.8p52)
/* The first part has so few bits that its multiples are exact. */
#define LN2_HIGH (SINGLE ? 0x1.62e4p-1 : 0x1.62e42feep-1)
#define LN2_LOW (SINGLE ? 0x1.7f7d1cf79abcap-20 : 0x1.a39ef35793c76p-33)
#define PI_2_LOW REST(M_PI_2, 0x1.1a62633145c07p-54)
#define POLYNOMIAL(name, z) TYPED(polynomial)(z, TYPED(name##_terms), (int)(sizeof TYPED(name##_terms) / sizeof(T)))
/* What T leaves out of a constant, given what f64 does. */
#define REST(constant, beyond) ((constant) - (T)(constant) + (beyond))

INLINE V TYPED(magnitude)(V x) { return (V)((VU)x & ~(VU)ALL(-0.0)); }
INLINE VU TYPED(sign_bit)(V x) { return (VU)x & (VU)ALL(-0.0); }

/* The terms after the first are in two sums that do not wait for each other. */
INLINE V TYPED(polynomial)(V z, const T *terms, int count) {
    V square = z * z, sums[2];
#pragma GCC unroll 32
    for (int k = count - 1; k > 0; k--)
        sums[k % 2] = k >= count - 2 ? ALL(terms[k]) : FMA(sums[k % 2], square, ALL(terms[k]));
    return FMA(FMA(sums[0], z, sums[1]), z, ALL(terms[0]));
}

/* 1/first! + z/(first + step)! + ... to 1/last!, where the step is 1 or 2. */
INLINE V TYPED(factorial_series)(V z, int first, int step, int last) {
    V sum = ALL(inverse_factorial[last]);
    FULLY_UNROLLED
    for (int k = last - step; k >= first; k -= step) sum = FMA(sum, z, ALL(inverse_factorial[k]));
    return sum;
}

/* scale/first + z scale/(first + 2) + ... for twice `pairs` terms, in two sums that do not wait for each other. */
INLINE V TYPED(odd_series)(V z, f64 scale, int first, int pairs) {
    int last = first + 4 * (pairs - 1);
    V square = z * z, even = ALL(scale / last), odd = ALL(scale / (last + 2));
    FULLY_UNROLLED
    for (int k = last - 4; k >= first; k -= 4) {
        even = FMA(even, square, ALL(scale / k));
        odd = FMA(odd, square, ALL(scale / (k + 2)));
    }
    return FMA(odd, z, even);
}

/* The lanes for which a series has no answer, such as infinities and vast angles. Without a fused multiply-add, the
 * series that name such lanes have none for any. */
INLINE u32 TYPED(rare_lanes)(VU rare) {
#ifdef HAS_FMA
    return SINGLE ? lane_bits_32((vi32)rare) : lane_bits_64((vi64)rare);
#else
    return (void)rare, (1U << LANES(T)) - 1;
#endif
}

/* The C library does those lanes, with `unary` or `binary`. */
__attribute__((noinline, unused)) static V TYPED(mend)(V result, u32 lanes, V x, V y, T (*unary)(T),
                                                       T (*binary)(T, T)) {
    for (; lanes; lanes &= lanes - 1) {
        int k = __builtin_ctz(lanes);
        result[k] = unary ? unary(x[k]) : binary(x[k], y[k]);
    }
    return result;
}

INLINE V TYPED(or_else)(V result, VU rare, V x, V y, T (*unary)(T), T (*binary)(T, T)) {
    u32 lanes = TYPED(rare_lanes)(rare);
    if (__builtin_expect(lanes == 0, true)) return result;
    return TYPED(mend)(lanes == (1U << LANES(T)) - 1 ? x : result, lanes, x, y, unary, binary);
}

#include "kernels/rules/real_angle.inc"
#include "kernels/rules/real_divide.inc"
#include "kernels/rules/real_exp.inc"
#include "kernels/rules/real_log.inc"

#include "kernels/rules/real_arc.inc"
#include "kernels/rules/real_hyperbolic.inc"

#undef SINGLE
#undef SIGN_SHIFT
#undef FRACTION_BITS
#undef BIAS
#undef LEAST_NORMAL
#undef ALL
#undef FMA
#undef ROUNDER
#undef LN2_HIGH
#undef LN2_LOW
#undef PI_2_LOW
#undef POLYNOMIAL
#undef REST
#undef T
