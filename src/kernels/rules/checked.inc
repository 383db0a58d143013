/* Checked arithmetic for an integer T. Each rule gives its wrapped result. */

/* All ones if x is negative. */
INLINE U TYPED(sign_mask)(T x) { return T_IS_SIGNED ? (U)(x >> (T_BITS - 1)) : 0; }

INLINE T TYPED(rule_add)(T a, T b, U *fault) {
    U x = (U)a, y = (U)b, sum = x + y;
#ifdef __clang__
    U overflow = -(U)((T)sum < a) ^ y; /* clang keeps the other form out of vectors, and gcc this one on SSE2 */
#else
    U overflow = (sum ^ x) & (sum ^ y);
#endif
    *fault |= T_IS_SIGNED ? overflow : (x & y) | ((x | y) & ~sum);
    return (T)sum;
}

INLINE T TYPED(rule_sub)(T a, T b, U *fault) {
    U x = (U)a, y = (U)b, rest = x - y;
    *fault |= T_IS_SIGNED ? (x ^ y) & (x ^ rest) : (~x & y) | (~(x ^ y) & rest);
    return (T)rest;
}

INLINE T TYPED(rule_neg)(T x, U *fault) { return TYPED(rule_sub)(0, x, fault); }

INLINE T TYPED(rule_abs)(T x, U *fault) {
    U magnitude = ((U)x ^ TYPED(sign_mask)(x)) - TYPED(sign_mask)(x);
    if (T_IS_SIGNED) *fault |= magnitude;
    return (T)magnitude;
}

INLINE T TYPED(rule_shift_left)(T a, T by, U *fault) {
    U within = TYPED(shift_within)(by);
    T shifted = (T)((U)a << within & -(U)(within == (U)by));
    /* Shifting back must give the same number. */
    *fault |= -(U)(shifted >> within != a) | (T_IS_SIGNED ? (U)by : 0);
    return shifted;
}

INLINE T TYPED(rule_shift_right)(T a, T by, U *fault) {
    U within = TYPED(shift_within)(by), sign = TYPED(sign_mask)(a);
    if (T_IS_SIGNED) *fault |= (U)by;
    return (T)((((U)a ^ sign) >> within & -(U)(within == (U)by)) ^ sign);
}

/* A position along an extent, where negative ones count from the end. One out of range gives 0, which is safe to use.
 */
INLINE T TYPED(rule_index)(T index, T extent, U *fault) {
    U position = (U)index + ((U)extent & TYPED(sign_mask)(index)), outside = -(U)(position >= (U)extent);
    *fault |= outside;
    return (T)(position & ~outside);
}
