/* The rules for bools. Each gives 0 or 1. */

INLINE b8 rule_and_b8(b8 a, b8 b) { return (a != 0) & (b != 0); }
INLINE b8 rule_or_b8(b8 a, b8 b) { return (a | b) != 0; }
INLINE b8 rule_xor_b8(b8 a, b8 b) { return (a != 0) ^ (b != 0); }
INLINE b8 rule_not_b8(b8 x) { return x == 0; }

INLINE b8 rule_eq_b8(b8 a, b8 b) { return (a == 0) ^ (b != 0); }
INLINE b8 rule_ne_b8(b8 a, b8 b) { return rule_xor_b8(a, b); }
INLINE b8 rule_lt_b8(b8 a, b8 b) { return (a == 0) & (b != 0); }
INLINE b8 rule_le_b8(b8 a, b8 b) { return (a == 0) | (b != 0); }
INLINE b8 rule_gt_b8(b8 a, b8 b) { return rule_lt_b8(b, a); }
INLINE b8 rule_ge_b8(b8 a, b8 b) { return rule_le_b8(b, a); }

INLINE b8 rule_sign_b8(b8 x) { return x != 0; }
INLINE b8 rule_min_b8(b8 a, b8 b) { return rule_and_b8(a, b); }
INLINE b8 rule_max_b8(b8 a, b8 b) { return rule_or_b8(a, b); }
INLINE b8 rule_where_b8(b8 condition, b8 yes, b8 no) { return (condition ? yes : no) != 0; }

INLINE b8 rule_bit_and_b8(b8 a, b8 b) { return rule_and_b8(a, b); }
INLINE b8 rule_bit_or_b8(b8 a, b8 b) { return rule_or_b8(a, b); }
INLINE b8 rule_bit_xor_b8(b8 a, b8 b) { return rule_xor_b8(a, b); }
INLINE b8 rule_bit_not_b8(b8 x) { return rule_not_b8(x); }
