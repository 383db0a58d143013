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

/* The floored quotient and its remainder, as NumPy has them. fmod is slow, and is needed only where the quotient is too
 * large to be exact. */
INLINE T TYPED(divide)(T a, T b, T *remainder) {
    T ratio = a / b, quotient = LIBM(floor)(ratio), rest = LIBM(fma)(-quotient, b, a);
    bool exact = LIBM(fabs)(quotient) < (T)0x1p22 && TYPED(rule_is_finite)(b);
    if (!exact) {
        rest = LIBM(fmod)(a, b);
        quotient = b == 0 ? ratio : (a - rest) / b;
    }
    if (rest != 0 && (rest < 0) != (b < 0)) rest += b, quotient -= 1;
    *remainder = LIBM(copysign)(rest, b);
    T whole = LIBM(floor)(quotient);
    return exact ? quotient : quotient == 0 ? LIBM(copysign)(0, ratio) : whole + (quotient - whole > (T)0.5);
}

INLINE T TYPED(rule_floor_div)(T a, T b) { return TYPED(divide)(a, b, &a); }

INLINE T TYPED(rule_mod)(T a, T b) {
    TYPED(divide)(a, b, &a);
    return a;
}

#undef T
