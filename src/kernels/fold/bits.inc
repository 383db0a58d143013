/* The three bitwise folds of one width. */

#define TOTAL T
#define PARTIAL T
#define NAME(part) RV_JOIN(RV_JOIN(FOLD, RV_JOIN(_, T)), part)

#define FOLD bit_and
#define OPERATOR &
#include "kernels/fold/plain.inc"
#undef FOLD
#undef OPERATOR

#define FOLD bit_or
#define OPERATOR |
#include "kernels/fold/plain.inc"
#undef FOLD
#undef OPERATOR

#define FOLD bit_xor
#define OPERATOR ^
#include "kernels/fold/plain.inc"
#undef FOLD
#undef OPERATOR

#undef NAME
#undef TOTAL
#undef PARTIAL
#undef T
