/* The rules for a float T. */

#include "kernels/rules/order.inc"

INLINE T TYPED(rule_add)(T a, T b) { return a + b; }
INLINE T TYPED(rule_sub)(T a, T b) { return a - b; }
INLINE T TYPED(rule_mul)(T a, T b) { return a * b; }
INLINE T TYPED(rule_div)(T a, T b) { return a / b; }
INLINE T TYPED(rule_neg)(T x) { return -x; }
INLINE T TYPED(rule_abs)(T x) { return LIBM(fabs)(x); }
INLINE T TYPED(rule_floor)(T x) { return LIBM(floor)(x); }
INLINE T TYPED(rule_ceil)(T x) { return LIBM(ceil)(x); }
INLINE T TYPED(rule_trunc)(T x) { return LIBM(trunc)(x); }
INLINE T TYPED(rule_round)(T x) { return LIBM(nearbyint)(x); }
INLINE T TYPED(rule_sqrt)(T x) { return LIBM(sqrt)(x); }
INLINE bool TYPED(rule_is_nan)(T x) { return TYPED(rule_ne)(x, x); }
INLINE bool TYPED(rule_is_finite)(T x) { return LIBM(fabs)(x) < (T)INFINITY; }
INLINE bool TYPED(rule_is_inf)(T x) {
    return LIBM(fabs)(x) > (T)(sizeof(T) == 4 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023);
}
INLINE bool TYPED(rule_sign_bit)(T x) { return TYPED(to_bits)(x) >> (T_BITS - 1); }
INLINE T TYPED(rule_copy_sign)(T a, T b) { return LIBM(copysign)(a, b); }

/* The bits of floats of one sign count up from 0. */
INLINE T TYPED(rule_next_after)(T a, T b) {
    T from = a == 0 ? LIBM(copysign)(0, b) : a, gap = b - a;
    T next =
        TYPED(from_bits)(TYPED(to_bits)(from) + 1 - 2 * ((TYPED(to_bits)(from) ^ TYPED(to_bits)(gap)) >> (T_BITS - 1)));
    return a == b ? b : TYPED(rule_is_nan)(gap) ? gap : next;
}

INLINE T TYPED(unless_unordered)(T a, T b, U bits) {
    U unordered = -(U)__builtin_isunordered(a, b);
    return TYPED(from_bits)((bits & ~unordered) | (TYPED(to_bits)((T)NAN) & unordered));
}

/* -0 is less than 0, and any NaN gives the plain one, so that the order of operands never shows in the bits. The lesser
 * has a minus sign if either has, and the greater only if both have. */
INLINE T TYPED(rule_min)(T a, T b) {
    U sign = TYPED(to_bits)((T)-0.0);
    return TYPED(unless_unordered)(a, b, TYPED(to_bits)(a < b ? a : b) | (TYPED(to_bits)(a) & sign));
}

INLINE T TYPED(rule_max)(T a, T b) {
    U sign = TYPED(to_bits)((T)-0.0);
    return TYPED(unless_unordered)(a, b, TYPED(to_bits)(a > b ? a : b) & (TYPED(to_bits)(a) | ~sign));
}

#undef T
