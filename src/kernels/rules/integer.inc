/* The rules for an integer T that cannot fault. */

#include "kernels/rules/order.inc"

INLINE T TYPED(rule_min)(T a, T b) { return a < b ? a : b; }
INLINE T TYPED(rule_max)(T a, T b) { return a > b ? a : b; }

INLINE T TYPED(rule_bit_and)(T a, T b) { return a & b; }
INLINE T TYPED(rule_bit_or)(T a, T b) { return a | b; }
INLINE T TYPED(rule_bit_xor)(T a, T b) { return a ^ b; }
INLINE T TYPED(rule_bit_not)(T x) { return (T)~x; }

/* For operands whose ranges prove that the result fits. Others wrap, and a negative shift counts as a vast one. */
INLINE T TYPED(rule_unchecked_add)(T a, T b) { return (T)((U)a + (U)b); }
INLINE T TYPED(rule_unchecked_sub)(T a, T b) { return (T)((U)a - (U)b); }
INLINE T TYPED(rule_unchecked_mul)(T a, T b) { return (T)(1U * (U)a * (U)b); }
INLINE T TYPED(rule_unchecked_neg)(T x) { return (T)(0 - (U)x); }
INLINE T TYPED(rule_unchecked_abs)(T x) { return TYPED(rule_lt)(x, 0) ? TYPED(rule_unchecked_neg)(x) : x; }

/* A count that C allows. Masking would do, but gcc 12 then leaves 64-bit shifts out of vectors. */
INLINE U TYPED(shift_within)(T by) { return (U)by < T_BITS - 1 ? (U)by : T_BITS - 1; }

INLINE T TYPED(rule_unchecked_shift_left)(T a, T by) {
    T shifted = (T)((U)a << TYPED(shift_within)(by));
    return (U)by < T_BITS ? shifted : 0;
}

INLINE T TYPED(rule_unchecked_shift_right)(T a, T by) {
    /* Few CPUs shift signed 16-bit lanes by different counts, so those are shifted as unsigned ones. */
    if (T_IS_SIGNED && T_BITS > 16) return (T)(a >> TYPED(shift_within)(by));
    U sign = T_IS_SIGNED ? (U)(a >> (T_BITS - 1)) : 0, shifted = (U)((U)((U)a ^ sign) >> TYPED(shift_within)(by));
    return (T)(((U)by < T_BITS ? shifted : 0) ^ sign);
}

#ifdef HAS_CHECKS
#include "kernels/rules/checked.inc"
#endif

#undef HAS_CHECKS
#undef T
