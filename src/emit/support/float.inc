/* For generated loops over a float T. */

/* The kernels spell this in masks, lest it become a branch. In these loops it cannot, and a choice is shorter. */
INLINE T TYPED(unless_unordered)(T a, T b, U bits) {
    const T number = TYPED(from_bits)(bits);
    return __builtin_isunordered(a, b) ? (T)NAN : number;
}

/* Within limits that are each side of 0, and 0 for NaN. */
INLINE T TYPED(within)(T x, T low, T high) {
    T number = low == 0 || x == x ? x : 0, above = number > low ? number : low;
    return above < high ? above : high;
}

INLINE bool TYPED(is_whole_within)(T x, T low, T beyond) { return (x >= low) & (x < beyond) & (x == LIBM(trunc)(x)); }
INLINE bool TYPED(is_finite_past)(T x, f64 limit) { return (LIBM(fabs)(x) >= (T)limit) & TYPED(rule_is_finite)(x); }
INLINE T TYPED(unless_nan)(T x, T instead) { return x == x ? x : instead; }

/* The bits of a signed integer that is in the same order as x, with -0 before 0 and NaN last. Compilers find the
 * greatest of those in vectors. */
INLINE U TYPED(order_of)(T x) {
    U bits = TYPED(to_bits)(x), order = bits ^ (0 - (bits >> (T_BITS - 1))) >> 1;
    return x == x ? order : (U)-1 >> 1;
}

INLINE T TYPED(with_order)(U order) { return TYPED(from_bits)(order ^ (0 - (order >> (T_BITS - 1))) >> 1); }
INLINE T TYPED(plain_if_nan)(T x) { return TYPED(unless_nan)(x, (T)NAN); }

/* The first NaN counts as both the greatest and the least. */
INLINE bool TYPED(is_new_max)(T x, T best) { return !(x <= best) & (best == best); }
INLINE bool TYPED(is_new_min)(T x, T best) { return !(x >= best) & (best == best); }

#undef T
