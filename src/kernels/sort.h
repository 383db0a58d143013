/* Kernels that sort. They work on keys: i32 or i64 values that are ordered as the numbers they stand for, with -0 equal
 * to 0 and every NaN as the greatest key. Keys are signed because vector comparisons are. */
#pragma once

#include "kernels/dispatch.h"

enum { RV_MOST_BOUNDED = 128 };

typedef struct rv_key_range {
    int64_t low, high;
} rv_key_range;

typedef struct rv_key_kernels {
    /* `dtype` is as wide as the keys. NaN stays last when `descending`. Returns whether decoding would lose anything:
     * the sign of a zero, or the bits of an unusual NaN. */
    bool (*encode)(void *keys, const void *values, rv_dtype dtype, int64_t count, bool descending);
    /* Turns ascending keys back into values, in place. */
    void (*decode)(void *keys, rv_dtype dtype, int64_t count);
    /* Gives sorted floats the very zeros and NaNs of their source, in its order. */
    void (*restore)(void *sorted, const void *source, int64_t count);

    /* Of one key or more. */
    rv_key_range (*range)(const void *keys, int64_t count);
    /* The length of the longest prefix that never descends. */
    int64_t (*sorted_prefix)(const void *keys, int64_t count);
    int64_t (*count_below)(const void *keys, int64_t count, int64_t bound);
    /* A key that `wanted` keys do not exceed, and seldom many more. `wanted` is from 1 to RV_MOST_BOUNDED, and there
     * are at least four times as many keys, and 16. */
    int64_t (*rough_bound)(const void *keys, int64_t count, int64_t wanted);
    /* Copies out the keys below `bound` and the first `ties` that equal it, in order, with their positions. */
    void (*collect)(void *kept, int64_t *positions, const void *keys, int64_t count, int64_t bound, int64_t ties);

    /* Puts the keys that belong at [from, to) there, in order, with no greater key before and no lesser one after. */
    void (*sort)(void *keys, int64_t count, int64_t from, int64_t to);
    /* The positions that sort the keys, stably. `spare` has room for `count`. */
    void (*order)(int64_t *positions, const void *keys, int64_t count, int64_t *spare);
} rv_key_kernels;

typedef struct rv_sort_kernels {
    rv_key_kernels narrow, wide; /* for i32 and i64 keys */
} rv_sort_kernels;
RV_DECLARE_KERNELS(sort)
