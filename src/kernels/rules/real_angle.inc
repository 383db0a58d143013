/* The functions of angles: a part of real_type.inc. */

/* Splits the size of x into n quarter turns and a rest. Gives n, in the low bits, and the sine and cosine of the rest.
 * Three parts of pi/2 keep the rest's digits even beside a zero. `precise` also keeps its rounding error. */
INLINE VU TYPED(quarter_turns)(V x, bool precise, V *sine, V *cosine, VU *rare) {
    V size = TYPED(magnitude)(x), rounded = FMA(size, ALL(M_2_PI), ALL(ROUNDER)), n = rounded - ALL(ROUNDER);
    V second = ALL(SINGLE ? 0x1.777a5cp-25 : -0x1.1a62633145c07p-54);
    V third = ALL(SINGLE ? 0x1.ee59dap-50 : 0x1.f1976b7ed8fbcp-110);
    V exact = FMA(n, ALL(-M_PI_2), size), r = FMA(n, third, FMA(n, second, exact));
    if (precise) r = exact + n * second;
    V low = FMA(n, third, FMA(n, second, exact - r)), z = -r * r;
    V odd = TYPED(factorial_series)(z, 3, 2, SINGLE ? 9 : 17),
      even = TYPED(factorial_series)(z, 2, 2, SINGLE ? 10 : 16);
    *sine = FMA(odd, z * r, r);
    *cosine = FMA(even, z, ALL(1));
    if (precise) *sine = r + FMA(odd, z * r, low), *cosine = 1 + FMA(even, z, -r * low);
    *rare = (VU)(size > ALL(SINGLE ? 0x1p17 : 0x1p40));
    return (VU)rounded;
}

INLINE V TYPED(rule_sin)(V x) {
    V sine, cosine;
    VU rare, n = TYPED(quarter_turns)(x, false, &sine, &cosine, &rare);
    V result = (V)((VU)SELECT((n & 1) == 0, sine, cosine) ^ TYPED(sign_bit)((V)((VU)x ^ n << (SIGN_SHIFT - 1))));
    return TYPED(or_else)(result, rare, x, x, LIBM(sin), NULL);
}

INLINE V TYPED(rule_cos)(V x) {
    V sine, cosine;
    VU rare, n = TYPED(quarter_turns)(x, false, &sine, &cosine, &rare);
    V result = (V)((VU)SELECT((n & 1) == 0, cosine, sine) ^ TYPED(sign_bit)((V)((n + 1) << (SIGN_SHIFT - 1))));
    return TYPED(or_else)(result, rare, x, x, LIBM(cos), NULL);
}

INLINE V TYPED(rule_tan)(V x) {
    V sine, cosine;
    VU rare, n = TYPED(quarter_turns)(x, true, &sine, &cosine, &rare);
    V ratio = SELECT((n & 1) == 0, sine, cosine) / SELECT((n & 1) == 0, cosine, sine);
    V result = (V)((VU)ratio ^ TYPED(sign_bit)(x) ^ n << SIGN_SHIFT);
    return TYPED(or_else)(result, rare, x, x, LIBM(tan), NULL);
}

/* Some eighths of a turn, plus or minus the arctangent of a t of at most tan(pi/8). */
INLINE V TYPED(rule_atan2)(V y, V x) {
    V rise = TYPED(magnitude)(y), run = TYPED(magnitude)(x), sum = rise + run;
    V less = TYPED(quick_min)(rise, run), more = TYPED(quick_max)(rise, run), bound = more * ALL(M_SQRT2 - 1);
    V t = SELECT(less > bound, less - more, less) / SELECT(less > bound, sum, SELECT(more == 0, ALL(1), more));
    V z = -t * t, angle = FMA(TYPED(odd_series)(z, 1, 3, SINGLE ? 4 : 10), z * t, t);
    V eighths = SELECT(less > bound, ALL(1), ALL(0));
    eighths = SELECT(rise > run, 2 - eighths, eighths);
    angle = SELECT(rise > run, -angle, angle);
    eighths = SELECT(TYPED(sign_bit)(x) != 0, 4 - eighths, eighths);
    angle = FMA(eighths, ALL(REST(M_PI_4, 0x1.1a62633145c07p-55)), (V)((VU)angle ^ TYPED(sign_bit)(x)));
    V result = (V)((VU)FMA(eighths, ALL(M_PI_4), angle) | TYPED(sign_bit)(y));
    return TYPED(or_else)(result, ~(VU)(sum < ALL(INFINITY)), y, x, NULL, LIBM(atan2));
}
