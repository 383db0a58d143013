/* The three bitwise folds of one width. */

#define TOTAL T
#define PARTIAL T

#define NAME(part) RV_JOIN(TYPED(bit_and), part)
#define OPERATOR &
#include "kernels/fold/plain.inc"
#undef NAME
#undef OPERATOR

#define NAME(part) RV_JOIN(TYPED(bit_or), part)
#define OPERATOR |
#include "kernels/fold/plain.inc"
#undef NAME
#undef OPERATOR

#define NAME(part) RV_JOIN(TYPED(bit_xor), part)
#define OPERATOR ^
#include "kernels/fold/plain.inc"
#undef NAME
#undef OPERATOR

#undef TOTAL
#undef PARTIAL
#undef T
