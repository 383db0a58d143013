/* The searching kernels: lookups for both widths of key, and pattern matching for every width of element. */
#include "kernels/search.h"

#include "base/context.h"
#include "kernels/simd.h"

/* Queries are taken this many at a time, so that their cache misses overlap. */
enum { BATCH = 256, PREFETCH_DISTANCE = 32, SEARCHES = 8 };

/* Two rounds of multiplying, with a fold between, leave no regular pattern of keys in the top bits. */
INLINE u32 mix_i32(u32 x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    return (x ^ x >> 15) * 0x846ca68bu;
}

INLINE u64 mix_i64(u64 x) {
    x = (x ^ x >> 32) * 0xbf58476d1ce4e5b9u;
    return (x ^ x >> 29) * 0x94d049bb133111ebu;
}

#define T i32
#define UNSIGNED u32
#define KEY_MAX INT32_MAX
#define LANE_BITS lane_bits_32
#include "kernels/search/lookup.inc"

#define T i64
#define UNSIGNED u64
#define KEY_MAX INT64_MAX
#define LANE_BITS lane_bits_64
#include "kernels/search/lookup.inc"

#define T i8
#include "kernels/search/match.inc"
#define T i16
#include "kernels/search/match.inc"
#define T i32
#include "kernels/search/match.inc"
#define T i64
#include "kernels/search/match.inc"

const rv_search_kernels RV_KERNELS(search) = {
    .narrow = {build_i32, look_up_i32, bisect_i32},
    .wide = {build_i64, look_up_i64, bisect_i64},
    .by_width = {{match_i8, confirm_i8}, {match_i16, confirm_i16}, {match_i32, confirm_i32}, {match_i64, confirm_i64}},
};
