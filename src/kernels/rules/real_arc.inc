/* The inverse circular functions: a part of real_type.inc. */

/* Gives z and s, for which the arcsine of s is s + s z series. s is the size of x or, if that is over a half, the sine
 * of half of its arccosine. */
INLINE V TYPED(arcsine_parts)(V x, V *s, VU *reflected) {
    V size = TYPED(magnitude)(x), half_rest = FMA(size, ALL(-0.5), ALL(0.5));
    *reflected = (VU)(size > ALL(0.5));
    V z = TYPED(quick_min)(half_rest, x * x);
    *s = SELECT(size > ALL(0.5), TYPED(root)(half_rest), size);
    return z * POLYNOMIAL(asin, z);
}

APART V TYPED(rule_asin)(V x) {
    V s;
    VU reflected;
    V series = TYPED(arcsine_parts)(x, &s, &reflected);
    V large = FMA(s, ALL(-2), ALL(M_PI_2)) + FMA(s * -2, series, ALL(PI_2_LOW));
    V result = (V)((VU)SELECT(reflected, large, FMA(s, series, s)) | TYPED(sign_bit)(x));
    return TYPED(or_else)(result, (VU){0}, x, x, LIBM(asin), NULL);
}

/* Some quarter turns, less once or twice an arcsine. */
APART V TYPED(rule_acos)(V x) {
    V s;
    VU reflected;
    V series = TYPED(arcsine_parts)(x, &s, &reflected),
      quarters = SELECT(reflected, SELECT(x < 0, ALL(2), ALL(0)), ALL(1));
    s = (V)((VU)SELECT(reflected, s + s, -s) ^ TYPED(sign_bit)(x));
    V result = FMA(quarters, ALL(M_PI_2), s + FMA(s, series, quarters * ALL(PI_2_LOW)));
    return TYPED(or_else)(result, (VU){0}, x, x, LIBM(acos), NULL);
}

INLINE V TYPED(rule_atan)(V x) {
    V size = TYPED(magnitude)(x), t = SELECT(size > 1, -1 / size, size), z = t * t;
    V quarters = SELECT(size > 1, ALL(1), ALL(0));
    V angle = FMA(quarters, ALL(M_PI_2), t) + FMA(t * z, POLYNOMIAL(atan, z), quarters * ALL(PI_2_LOW));
    return TYPED(or_else)((V)((VU)angle | TYPED(sign_bit)(x)), (VU){0}, x, x, LIBM(atan), NULL);
}

/* Without a multiply-add, so that the order of the operands does not show. */
INLINE V TYPED(rule_hypot)(V a, V b) {
    V squares = a * a + b * b;
    VU both_zero = (VU)((V)((VU)a | (VU)b) == 0);
    VU rare = ~((VU)((squares < ALL(INFINITY)) & (squares > ALL(LEAST_NORMAL * 0x1p60))) | both_zero);
    return TYPED(or_else)(TYPED(root)(squares), rare, a, b, NULL, LIBM(hypot));
}
