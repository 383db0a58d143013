/* The hyperbolic functions, their inverses, and the others that are made from exp and log near 0: a part of
 * real_type.inc. */

APART V TYPED(rule_expm1)(V x) {
    V rounded, bounded = TYPED(quick_min)(ALL(SINGLE ? 89 : 710), TYPED(quick_max)(ALL(-40), x));
    /* Half of 2^n, which does not overflow before the result does. */
    V part = TYPED(exp_parts)(bounded, &rounded), half = (V)(((VU)rounded + (BIAS - 1)) << FRACTION_BITS);
    V result = SELECT(TYPED(magnitude)(x) < ALL(0x1p-60), x, 2 * FMA(half, part, half - ALL(0.5)));
    return TYPED(or_else)(result, (VU){0}, x, x, LIBM(expm1), NULL);
}

/* With x = n ln 2 + r, the formulas for a sum of angles need only 2^n, 2^-n and the series in r. */
INLINE V TYPED(hyperbolic)(V x, bool sine, T (*otherwise)(T)) {
    V size = TYPED(magnitude)(x), rounded = FMA(size, ALL(M_LOG2E), ALL(ROUNDER)), n = rounded - ALL(ROUNDER);
    V r = FMA(n, ALL(-LN2_LOW), FMA(n, ALL(-LN2_HIGH), size)), z = r * r;
    V odd = FMA(TYPED(factorial_series)(z, 3, 2, SINGLE ? 7 : 13), z * r, r);
    V even = TYPED(factorial_series)(z, 2, 2, SINGLE ? 6 : 12) * z;
    VU power = (VU)rounded << FRACTION_BITS;
    V up = (V)((VU)ALL(0.5) + power), down = (V)((VU)ALL(0.5) - power);
    V own = sine ? up - down : up + down, other = sine ? up + down : up - down;
    V result = FMA(other, odd, own * even) + own;
    if (sine) result = (V)((VU)result | TYPED(sign_bit)(x));
    return TYPED(or_else)(result, (VU)(size > ALL(SINGLE ? 86 : 707)), x, x, otherwise, NULL);
}

INLINE V TYPED(rule_sinh)(V x) { return TYPED(hyperbolic)(x, true, LIBM(sinh)); }
APART V TYPED(rule_cosh)(V x) { return TYPED(hyperbolic)(x, false, LIBM(cosh)); }

/* For x over -1 and under 2^100, or NaN. The sum only gives n: f comes from x itself. */
INLINE V TYPED(log_of_one_plus)(V x) {
    VU power = ((VU)(x + 1) + ((VU)ALL(1) - (VU)ALL(M_SQRT1_2))) & (VU)ALL(INFINITY);
    V n = (V)((power >> FRACTION_BITS) + (VU)ALL(ROUNDER)) - ALL(ROUNDER + BIAS);
    V scale = (V)((VU)ALL(1) * 2 - power), f = FMA(x, scale, scale - 1), s = f / (f + 2), square = s * s;
    return FMA(n, ALL(LN2_HIGH), f + FMA(s, FMA(POLYNOMIAL(log, square), square, -f), n * ALL(LN2_LOW)));
}

INLINE V TYPED(rule_log1p)(V x) {
    V result = (V)((VU)TYPED(log_of_one_plus)(x) | TYPED(sign_bit)(x));
    return TYPED(or_else)(result, (VU)((x <= -1) | (x > ALL(0x1p100))), x, x, LIBM(log1p), NULL);
}

INLINE V TYPED(rule_asinh)(V x) {
    V size = TYPED(magnitude)(x), excess = FMA(size, size / (1 + TYPED(root)(FMA(x, x, ALL(1)))), size);
    V result = (V)((VU)TYPED(log_of_one_plus)(excess) | TYPED(sign_bit)(x));
    return TYPED(or_else)(result, (VU)(size > ALL(0x1p60)), x, x, LIBM(asinh), NULL);
}

INLINE V TYPED(rule_acosh)(V x) {
    V t = SELECT(x < 1, ALL(NAN), x - 1), result = TYPED(log_of_one_plus)(t + TYPED(root)(FMA(t, t, t + t)));
    return TYPED(or_else)(result, (VU)(x > ALL(0x1p60)), x, x, LIBM(acosh), NULL);
}

/* Takes n ln 2 / 2 away, by the formula for a difference of angles. 2^n is near (1 + x) / (1 - x), as their bits show.
 */
INLINE V TYPED(rule_atanh)(V x) {
    V size = TYPED(magnitude)(x);
    VU power = ((VU)(1 + size) - (VU)(1 - size) + (VU)ALL(1.5)) & (VU)ALL(INFINITY);
    V n = (V)((power >> FRACTION_BITS) + (VU)ALL(ROUNDER)) - ALL(ROUNDER + BIAS), more = 1 + (V)power,
      less = 1 - (V)power;
    V s = FMA(size, more, less) / FMA(size, less, more), z = s * s;
    V small = FMA(TYPED(odd_series)(z, 1, 3, SINGLE ? 2 : 5), z * s, n * ALL(LN2_LOW / 2));
    V result = (V)((VU)(FMA(n, ALL(LN2_HIGH / 2), s) + small) | TYPED(sign_bit)(x));
    return TYPED(or_else)(result, (VU)(size > ALL(SINGLE ? 1 - 0x1p-21 : 1 - 0x1p-50)), x, x, LIBM(atanh), NULL);
}

/* From 1 on, the logarithm of 1 - erf is nearly a parabola. */
INLINE V TYPED(rule_erf)(V x) {
    V size = TYPED(magnitude)(x), result = FMA(size, POLYNOMIAL(erf, x * x), size);
    if (any_bit((vu8)(size >= 1))) {
        V rounded, t = TYPED(quick_min)(size, ALL(SINGLE ? 4 : 6)) - 1;
        V part = TYPED(exp_parts)(POLYNOMIAL(erfc, t), &rounded), scale = (V)(((VU)rounded + BIAS) << FRACTION_BITS);
        result = SELECT(size >= 1, FMA(-scale, part, 1 - scale), result);
    }
    return TYPED(or_else)((V)((VU)result | TYPED(sign_bit)(x)), (VU){0}, x, x, LIBM(erf), NULL);
}
