/* The sorting kernels, for both widths of key. One vectorised quicksort (sort_quick.inc, ending in sort_network.inc)
 * sorts and selects. Stable orders (sort_order.inc) pack each key with its position, so they can use it too. */
#include "kernels/sort.h"

#include "base/context.h"
#include "kernels/isa/sort.h"
#include "kernels/sort_words.inc"

/* So few keys are ordered by comparing each with all. */
enum { COUNTED_KEYS = 16 };

/* For each mask of eight lanes, a nibble per lane: first the lanes whose bit is clear, then the others, in order. */
#define PLACE(mask, lane)                                                                                              \
    ((mask) >> (lane)&1 ? 8 - __builtin_popcount((mask) >> (lane)) : __builtin_popcount(~(mask) & ((1 << (lane)) - 1)))
#define NIBBLE(mask, lane) ((u32)(lane) << 4 * PLACE(mask, lane))
#define SPLIT(m)                                                                                                       \
    (NIBBLE(m, 1) | NIBBLE(m, 2) | NIBBLE(m, 3) | NIBBLE(m, 4) | NIBBLE(m, 5) | NIBBLE(m, 6) | NIBBLE(m, 7))
#define SPLITS_4(m) SPLIT(m), SPLIT((m) + 1), SPLIT((m) + 2), SPLIT((m) + 3)
#define SPLITS_16(m) SPLITS_4(m), SPLITS_4((m) + 4), SPLITS_4((m) + 8), SPLITS_4((m) + 12)
#define SPLITS_64(m) SPLITS_16(m), SPLITS_16((m) + 16), SPLITS_16((m) + 32), SPLITS_16((m) + 48)
static const u32 split_orders[256] = {SPLITS_64(0), SPLITS_64(64), SPLITS_64(128), SPLITS_64(192)};

/* Moves the lanes whose bit is set to the end. A 64-bit key is two lanes. */
INLINE vi32 split_lanes(vi32 x, u32 bits) {
    u32 absent_lanes = 0xffu << LANES(i32) & 0xff;
    return permute_lanes(x, splat_i32((i32)split_orders[bits | absent_lanes]) >> 4 * LANE_NUMBERS);
}

#define T i64
#define UNSIGNED u64
#define KEY_MAX INT64_MAX
#define INFINITY_BITS INT64_C(0x7ff0000000000000)
#define NAN_BITS INT64_C(0x7ff8000000000000)
#define LANE_BITS lane_bits_64
#include "kernels/sort_keys.inc"

#define T i32
#define UNSIGNED u32
#define KEY_MAX INT32_MAX
#define INFINITY_BITS 0x7f800000
#define NAN_BITS 0x7fc00000
#define LANE_BITS lane_bits_32
#include "kernels/sort_keys.inc"

#define KEY_KERNELS(T)                                                                                                 \
    {                                                                                                                  \
        encode_##T, decode_##T, restore_##T, range_##T, sorted_prefix_##T, count_below_##T, rough_bound_##T,           \
            collect_##T, sort_##T, order_##T                                                                           \
    }

const rv_sort_kernels RV_KERNELS(sort) = {KEY_KERNELS(i32), KEY_KERNELS(i64)};
