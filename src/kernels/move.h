/* Kernels that move elements by their width alone. These take any alignment. */
#pragma once

#include "kernels/dispatch.h"

/* Results this large are far past the cache, so they are written around it. */
enum { RV_STREAM_BYTES = 6 << 20 };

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
} rv_move_kernels;
RV_DECLARE_KERNELS(move)
