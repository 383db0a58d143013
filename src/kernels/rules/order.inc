/* Comparison and choice, for any number T. */

INLINE bool TYPED(rule_eq)(T a, T b) { return a == b; }
INLINE bool TYPED(rule_ne)(T a, T b) { return a != b; }
INLINE bool TYPED(rule_lt)(T a, T b) { return a < b; }
INLINE bool TYPED(rule_le)(T a, T b) { return a <= b; }
INLINE bool TYPED(rule_gt)(T a, T b) { return a > b; }
INLINE bool TYPED(rule_ge)(T a, T b) { return a >= b; }

INLINE T TYPED(rule_sign)(T x) { return x > 0 ? 1 : x == 0 ? 0 : TYPED(rule_ne)(x, x) ? x : (T)-1; }
INLINE T TYPED(rule_where)(T condition, T yes, T no) { return condition != 0 ? yes : no; }
