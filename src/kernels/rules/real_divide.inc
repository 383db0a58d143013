/* The floored quotient and its remainder, as NumPy has them: a part of real_type.inc. */

/* For any operands, but fmod is slow. */
INLINE T TYPED(divide_one)(T a, T b, bool wants_rest) {
    T rest = LIBM(fmod)(a, b), quotient = b == 0 ? a / b : (a - rest) / b;
    if (rest != 0 && (rest < 0) != (b < 0)) rest += b, quotient -= 1;
    if (wants_rest) return LIBM(copysign)(rest, b);
    T whole = LIBM(floor)(quotient);
    return quotient == 0 ? LIBM(copysign)(0, a / b) : whole + (quotient - whole > (T)0.5);
}

static inline T TYPED(one_quotient)(T a, T b) { return TYPED(divide_one)(a, b, false); }
static inline T TYPED(one_rest)(T a, T b) { return TYPED(divide_one)(a, b, true); }

/* A small quotient is exact, and so is what a multiply-add leaves of it. The ratio may have rounded up to a whole
 * number, which the sign of that rest shows. */
INLINE V TYPED(divide)(V a, V b, bool wants_rest) {
    V ratio = a / b, nearest = (ratio + ALL(ROUNDER)) - ALL(ROUNDER);
    V quotient = SELECT(nearest > ratio, nearest - 1, nearest), rest = FMA(-quotient, b, a);
    VU crosses = (VU)(rest != 0) & (VU)(TYPED(sign_bit)(rest) != TYPED(sign_bit)(b));
    VU rare = ~(VU)((TYPED(magnitude)(ratio) < ALL(0x1p21)) & (TYPED(magnitude)(b) < ALL(INFINITY)));
    V result = wants_rest ? (V)((VU)TYPED(magnitude)(SELECT(crosses, rest + b, rest)) | TYPED(sign_bit)(b))
                          : (V)((VU)SELECT(crosses, quotient - 1, quotient) | TYPED(sign_bit)(ratio));
    return TYPED(or_else)(result, rare, a, b, NULL, wants_rest ? TYPED(one_rest) : TYPED(one_quotient));
}

INLINE V TYPED(rule_floor_div)(V a, V b) { return TYPED(divide)(a, b, false); }
INLINE V TYPED(rule_mod)(V a, V b) { return TYPED(divide)(a, b, true); }
