/* Kernels that move elements by their width alone. These take any alignment. */
#pragma once

#include "kernels/dispatch.h"

/* Results this large are far past the cache, so they are written around it. */
enum { RV_STREAM_BYTES = 6 << 20 };

enum { RV_PICKED_BYTES = 16 };

/* Where the elements of a rectangle are, with steps in bytes. */
typedef struct rv_plane {
    char *data;
    int64_t row_step, column_step;
} rv_plane;

typedef struct rv_move_kernels {
    /* By rv_width_index. Copies any rectangle: rows, fills, reversals, interleaved channels and transposes. */
    void (*copy[4])(rv_plane to, rv_plane from, int64_t rows, int64_t columns);
    /* memcpy around the cache. A task calls `fence` after its last one. */
    void (*stream)(void *to, const void *from, int64_t bytes);
    void (*fence)(void);
    /* By rv_width_index. Interleaves 2 to 4 runs of `count` elements. */
    void (*weave[4])(void *out, const void *const *planes, int channels, int64_t count);
    /* By rv_width_index, and then 0 for i32 offsets or 1 for i64. out[i] is the element at base + offsets[i] * step.
     * The offsets are trusted, and overlap no result. It may read any byte between the least and the greatest of those
     * elements, and is quickest where neighbouring offsets are close. */
    void (*gather[4][2])(void *out, const char *base, const void *offsets, int64_t step, int64_t count);
    /* Packs `count` cells of up to RV_PICKED_BYTES. Byte k of cell i is from[i * step + places[k]]. It may read any
     * byte from `from` to the last of those. */
    void (*pick_bytes)(char *to, const char *from, int64_t count, int64_t step, const uint8_t *places, int64_t bytes);
    /* By rv_width_index. out[i] = table[indices[i]], where the table has 256 entries. */
    void (*look_up[4])(void *out, const void *table, const uint8_t *indices, int64_t count);
} rv_move_kernels;
RV_DECLARE_KERNELS(move)

/* Only `copy`, in little code. */
extern const rv_move_kernels rv_plain_moves;
