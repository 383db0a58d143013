/* Logarithms and powers: a part of real_type.inc. With x = 2^n (1 + f) and s = f / (2 + f), log(1 + f) is
 * 2s + 2s^3/3 + 2s^5/5 + ..., and 2s is f - sf. */

/* Gives f, and n, for a positive normal number. */
INLINE V TYPED(log_parts)(V x, V *n) {
    VU bits = (VU)x + ((VU)ALL(1) - (VU)ALL(M_SQRT1_2)), biased = bits >> FRACTION_BITS;
    *n = (V)(biased + (VU)ALL(ROUNDER)) - ALL(ROUNDER + BIAS);
    return (V)(bits - (biased << FRACTION_BITS) + (VU)ALL(M_SQRT1_2)) - 1;
}

/* In base 2, 10 or (for 0) e. The whole powers of 2 and 10 come out exact. */
INLINE V TYPED(log_in_base)(V x, int base) {
    bool unusual = any_bit((vu8) ~((x >= ALL(LEAST_NORMAL)) & (x < ALL(INFINITY))));
    V n, f = TYPED(log_parts)(x, &n);
    if (__builtin_expect(unusual && any_bit((vu8)((x > 0) & (x < ALL(LEAST_NORMAL)))), false)) {
        f = TYPED(log_parts)(SELECT(x < ALL(LEAST_NORMAL), x * ALL(0x1p60), x), &n);
        n = SELECT(x < ALL(LEAST_NORMAL), n - 60, n);
    }
    V s = f / (f + 2), square = s * s, result;
    V small = s * FMA(TYPED(odd_series)(square, 2, 3, SINGLE ? 2 : 5), square, -f);
    if (base == 2) {
        result = n + FMA(f, ALL(M_LOG2E), FMA(small, ALL(M_LOG2E), f * ALL(REST(M_LOG2E, 0x1.777d0ffda0d24p-56))));
    } else if (base == 10) {
        V rest = FMA(f, ALL(REST(M_LOG10E, 0x1.95355baaafad3p-57)),
                     n * ALL(SINGLE ? 0x1.3509f79fef312p-18 : 0x1.3ef3fde623e25p-31));
        rest = FMA(f, ALL(M_LOG10E), FMA(small, ALL(M_LOG10E), rest));
        result = FMA(n, ALL(SINGLE ? 0x1.344p-2 : 0x1.3441350p-2), rest);
    } else {
        result = FMA(n, ALL(LN2_HIGH), f + FMA(n, ALL(LN2_LOW), small));
    }
    if (__builtin_expect(!unusual, true)) return result;
    V special = SELECT(x == 0, ALL(-INFINITY), SELECT(x < 0, ALL(NAN), x));
    return SELECT((x > 0) & (x < ALL(INFINITY)), result, special);
}

INLINE V TYPED(rule_log)(V x) { return TYPED(log_in_base)(x, 0); }
INLINE V TYPED(rule_log2)(V x) { return TYPED(log_in_base)(x, 2); }
INLINE V TYPED(rule_log10)(V x) { return TYPED(log_in_base)(x, 10); }

/* a + b, where a is zero or the larger. Adds what rounding loses to `low`. */
INLINE V TYPED(add_keeping)(V a, V b, V *low) {
    V sum = a + b;
    *low += (a - sum) + b;
    return sum;
}

/* log(x) as the result plus `low`, which has ten bits more than T. A multiply-add finds each product's error. */
INLINE V TYPED(precise_log)(V x, V *low) {
    V n, f = TYPED(log_parts)(x, &n), divisor = f + 2, inverse = 1 / divisor, s = f * inverse;
    V s_low = FMA(s, (divisor - 2) - f, FMA(-s, divisor, f)) * inverse;
    V square = s * s, cube = square * s, cube_low = FMA(FMA(s, s, -square), s, FMA(square, s, -cube));
    V second = cube * ALL(2. / 3), second_low = FMA(cube_low, ALL(2. / 3), FMA(cube, ALL(2. / 3), -second));
    V series = FMA(TYPED(odd_series)(square, 2, 5, SINGLE ? 2 : 5), square, ALL(REST(2. / 3, 0x1p-53 / 3)));
    V rest = FMA(n, ALL(LN2_LOW), FMA(cube, series, FMA(s_low + s_low, square + 1, second_low)));
    V lost = {0}, sum = TYPED(add_keeping)(TYPED(add_keeping)(n * ALL(LN2_HIGH), s + s, &lost), second, &lost);
    *low = lost;
    return TYPED(add_keeping)(sum, rest, low);
}

/* It errs by so little that whole powers, such as 5^3, come out exact. */
INLINE V TYPED(rule_pow)(V x, V y) {
    V size = TYPED(magnitude)(x), low, high = TYPED(precise_log)(size, &low), exponent = y * high;
    V power = TYPED(exp_of_sum)(exponent, FMA(y, low, FMA(y, high, -exponent)));
    /* A negative base needs a whole exponent, whose last bit gives the sign. */
    V rounded = y + ALL(ROUNDER);
    VU rare = ~(VU)((size >= ALL(LEAST_NORMAL)) & (size < ALL(INFINITY)) & (TYPED(magnitude)(y) < ALL(ROUNDER / 4)) &
                    (TYPED(magnitude)(exponent) < ALL(SINGLE ? 86 : 707)) & ((x > 0) | (rounded - ALL(ROUNDER) == y)));
    V result = (V)((VU)power | (TYPED(sign_bit)(x) & (VU)rounded << SIGN_SHIFT));
    return TYPED(or_else)(result, rare, x, y, NULL, LIBM(pow));
}
