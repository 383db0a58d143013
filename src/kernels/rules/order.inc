/* Comparison and choice, for any number T. */

INLINE bool TYPED(rule_eq)(T a, T b) { return a == b; }
INLINE bool TYPED(rule_ne)(T a, T b) { return a != b; }
INLINE bool TYPED(rule_lt)(T a, T b) { return a < b; }
INLINE bool TYPED(rule_le)(T a, T b) { return a <= b; }
INLINE bool TYPED(rule_gt)(T a, T b) { return a > b; }
INLINE bool TYPED(rule_ge)(T a, T b) { return a >= b; }

/* A NaN stays. */
INLINE T TYPED(rule_sign)(T x) {
    T unless_negative = x == 0 ? 0 : x, unless_positive = TYPED(rule_lt)(x, 0) ? (T)-1 : unless_negative;
    return x > 0 ? 1 : unless_positive;
}

INLINE T TYPED(rule_where)(T condition, T yes, T no) { return condition != 0 ? yes : no; }
