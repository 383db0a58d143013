/* Real functions on vectors of T, whose bits are a VU. Each takes a power of two out of its argument, and sums a series
 * on the rest, with enough terms that rounding is the only error left. */

#define SINGLE (sizeof(T) == 4)
#define FRACTION_BITS (SINGLE ? 23 : 52)
#define BIAS (SINGLE ? 127 : 1023)
#define ALL(x) TYPED(splat)((T)(x))
#define FMA TYPED(fma)
/* Adding this rounds to a whole number, and leaves it in the low bits. */
#define ROUNDER (SINGLE ? 0x1.8p23 : 0x1.8p52)
/* The first part has so few bits that its multiples are exact. */
#define LN2_HIGH (SINGLE ? 0x1.62e4p-1 : 0x1.62e42feep-1)
#define LN2_LOW (SINGLE ? 0x1.7f7d1cf79abcap-20 : 0x1.a39ef35793c76p-33)

/* Splits x into n ln 2 + r. Gives exp(r) - 1, and n + ROUNDER. */
INLINE V TYPED(exp_parts)(V x, V *rounded) {
    static const f64 inverse_factorial[] = {
        1,         1,          1. / 2,      1. / 6,       1. / 24,       1. / 120,       1. / 720,
        1. / 5040, 1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
    *rounded = FMA(x, ALL(M_LOG2E), ALL(ROUNDER));
    V n = *rounded - ALL(ROUNDER), r = FMA(n, ALL(-LN2_LOW), FMA(n, ALL(-LN2_HIGH), x));
    V series = ALL(inverse_factorial[SINGLE ? 7 : 13]);
#pragma GCC unroll 16
    for (int k = SINGLE ? 6 : 12; k >= 2; k--) series = FMA(series, r, ALL(inverse_factorial[k]));
    return FMA(series, r * r, r);
}

INLINE V TYPED(exp)(V x) {
    /* In this order, a NaN comes through. */
    V rounded, bounded = TYPED(quick_min)(ALL(SINGLE ? 89 : 710), TYPED(quick_max)(ALL(SINGLE ? -105 : -747), x));
    V mantissa = TYPED(exp_parts)(bounded, &rounded) + 1;
    /* 2^n goes in as two factors, so that results near overflow and subnormal ones round properly. */
    VU biased = (VU)rounded - (VU)ALL(ROUNDER) + 2 * BIAS, half = biased >> 1;
    return mantissa * (V)(half << FRACTION_BITS) * (V)((biased - half) << FRACTION_BITS);
}

INLINE V TYPED(magnitude)(V x) { return (V)((VU)x & ~(VU)ALL(-0.0)); }

INLINE V TYPED(tanh)(V x) {
    V rounded, part = TYPED(exp_parts)(2 * TYPED(quick_min)(ALL(20), TYPED(magnitude)(x)), &rounded);
    V scale = (V)(((VU)rounded + BIAS) << FRACTION_BITS), growth = FMA(scale, part, scale - 1);
    return (V)((VU)(growth / (growth + 2)) | ((VU)x & (VU)ALL(-0.0)));
}

INLINE V TYPED(sigmoid)(V x) {
    V decay = TYPED(exp)(-TYPED(magnitude)(x));
    return SELECT(x < 0, decay, ALL(1)) / (decay + 1);
}

/* With x = 2^n (1 + f) and s = f / (2 + f), log(1 + f) is 2s + 2s^3/3 + 2s^5/5 + ..., and 2s is f - sf. */
INLINE V TYPED(log)(V x) {
    VU subnormal = (VU)(x < ALL(SINGLE ? FLT_MIN : DBL_MIN));
    VU bits = (VU)SELECT(subnormal, x * ALL(0x1p60), x) + ((VU)ALL(1) - (VU)ALL(M_SQRT1_2));
    VU biased = bits >> FRACTION_BITS;
    V n = (V)(biased + (VU)ALL(ROUNDER) - (subnormal & 60)) - ALL(ROUNDER + BIAS);
    V f = (V)(bits - (biased << FRACTION_BITS) + (VU)ALL(M_SQRT1_2)) - 1;
    V s = f / (f + 2), square = s * s, series = ALL(2. / (SINGLE ? 9 : 21));
#pragma GCC unroll 16
    for (int k = SINGLE ? 7 : 19; k >= 3; k -= 2) series = FMA(series, square, ALL(2. / k));
    V small = FMA(s, FMA(series, square, -f), n * ALL(LN2_LOW));
    V result = FMA(n, ALL(LN2_HIGH), f + small);
    V special = SELECT(x == 0, ALL(-INFINITY), SELECT(x < 0, ALL(NAN), x));
    return SELECT((x > 0) & (x < ALL(INFINITY)), result, special);
}

#undef SINGLE
#undef FRACTION_BITS
#undef BIAS
#undef ALL
#undef FMA
#undef ROUNDER
#undef LN2_HIGH
#undef LN2_LOW
#undef VU
#undef T
