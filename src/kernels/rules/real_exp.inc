/* The exponential, and the functions made from it: a part of real_type.inc. */

/* exp(r) - 1 - r, over r^2, for r up to half of ln 2. */
INLINE V TYPED(exp_series)(V r) { return TYPED(factorial_series)(r, 2, 1, SINGLE ? 7 : 13); }

/* Splits x into n ln 2 + r. Gives exp(r) - 1, and n + ROUNDER. */
INLINE V TYPED(exp_parts)(V x, V *rounded) {
    *rounded = FMA(x, ALL(M_LOG2E), ALL(ROUNDER));
    V n = *rounded - ALL(ROUNDER), r = FMA(n, ALL(-LN2_LOW), FMA(n, ALL(-LN2_HIGH), x));
    return FMA(TYPED(exp_series)(r), r * r, r);
}

INLINE V TYPED(exp_of_any)(V x) {
    /* In this order, a NaN comes through. */
    V rounded, bounded = TYPED(quick_min)(ALL(SINGLE ? 89 : 710), TYPED(quick_max)(ALL(SINGLE ? -105 : -747), x));
    V mantissa = TYPED(exp_parts)(bounded, &rounded) + 1;
#ifdef HAS_SCALING
    return TYPED(times_power_of_two)(mantissa, rounded - ALL(ROUNDER));
#else
    /* 2^n goes in as two factors, so that results near overflow and subnormal ones round properly. */
    VU biased = (VU)rounded - (VU)ALL(ROUNDER) + 2 * BIAS, half = biased >> 1;
    V part = mantissa * (V)(half << FRACTION_BITS), rest = (V)((biased - half) << FRACTION_BITS);
#ifdef SLOW_UNDERFLOW
    /* Added to the least normal number, a tiny product rounds the same, but does not underflow. */
    VU lift = (VU)(x < ALL(SINGLE ? -87.337 : -708.397)) & (VU)ALL(LEAST_NORMAL);
    return (V)((VU)FMA(part, rest, (V)lift) - lift);
#else
    return part * rest;
#endif
#endif
}

/* `size` is the magnitude of x. Where every result is a normal number, or else 0 as under a mask, n can just be added
 * to the exponents. */
INLINE V TYPED(exp_of_size)(V x, V size) {
#ifdef SLOW_UNDERFLOW
    const u32 all = (1U << LANES(T)) - 1;
    VU is_normal = (VU)(size < ALL(SINGLE ? 87 : 708));
    if (__builtin_expect(TYPED(rare_lanes)(is_normal) == all, true) ||
        TYPED(rare_lanes)(is_normal | (VU)(x < ALL(SINGLE ? -104 : -746))) == all) {
        V rounded, mantissa = TYPED(exp_parts)(x, &rounded) + 1;
        return (V)(((VU)mantissa + ((VU)rounded << FRACTION_BITS)) & is_normal);
    }
#endif
    return (void)size, TYPED(exp_of_any)(x);
}

INLINE V TYPED(rule_exp)(V x) { return TYPED(exp_of_size)(x, TYPED(magnitude)(x)); }

/* exp(x + x_low), where that is a normal number. Only the last addition rounds by much. */
INLINE V TYPED(exp_of_sum)(V x, V x_low) {
    V rounded = FMA(x, ALL(M_LOG2E), ALL(ROUNDER)), n = rounded - ALL(ROUNDER);
    V high = FMA(n, ALL(-LN2_HIGH), x), low = FMA(n, ALL(-LN2_LOW), x_low), r = high + low, head = high + 1;
    V mantissa = head + FMA(TYPED(exp_series)(r), r * r, ((1 - head) + high) + low);
    return (V)((VU)mantissa + ((VU)rounded << FRACTION_BITS));
}

INLINE V TYPED(rule_tanh)(V x) {
    V rounded, part = TYPED(exp_parts)(2 * TYPED(quick_min)(ALL(20), TYPED(magnitude)(x)), &rounded);
    V scale = (V)(((VU)rounded + BIAS) << FRACTION_BITS), growth = FMA(scale, part, scale - 1);
    return (V)((VU)(growth / (growth + 2)) | TYPED(sign_bit)(x));
}

INLINE V TYPED(rule_sigmoid)(V x) {
    V size = TYPED(magnitude)(x), decay = TYPED(exp_of_size)(-size, size);
    return SELECT(x < 0, decay, ALL(1)) / (decay + 1);
}
