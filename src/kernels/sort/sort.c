/* The sorting kernels, for both widths of key. One vectorised quicksort (quick.inc, ending in network.inc)
 * sorts and selects. Stable orders (order.inc) pack each key with its position, so they can use it too. */
#include "kernels/sort.h"

#include "base/context.h"
#include "kernels/isa/lanes.h"
#include "kernels/sort/words.inc"

/* So few keys are ordered by comparing each with all. */
enum { COUNTED_KEYS = 16 };

#define T i64
#define UNSIGNED u64
#define KEY_MAX INT64_MAX
#define INFINITY_BITS INT64_C(0x7ff0000000000000)
#define NAN_BITS INT64_C(0x7ff8000000000000)
#define LANE_BITS lane_bits_64
#include "kernels/sort/keys.inc"

#define T i32
#define UNSIGNED u32
#define KEY_MAX INT32_MAX
#define INFINITY_BITS 0x7f800000
#define NAN_BITS 0x7fc00000
#define LANE_BITS lane_bits_32
#include "kernels/sort/keys.inc"

#define KEY_KERNELS(T)                                                                                                 \
    {                                                                                                                  \
        encode_##T, decode_##T, restore_##T, range_##T, sorted_prefix_##T, count_below_##T, rough_bound_##T,           \
            collect_##T, sort_##T, order_##T                                                                           \
    }

const rv_sort_kernels RV_KERNELS(sort) = {KEY_KERNELS(i32), KEY_KERNELS(i64)};
