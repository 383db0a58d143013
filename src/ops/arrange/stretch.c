/* Repeating an array along axes. Each is a view that steps by zero, so the copies are made only when they are read. */
#include <ravel/arrange.h>

#include "array/describe.h"
#include "coerce/cells.h"
#include "coerce/convert.h"
#include "graph/view.h"

rv_array *rv_broadcast_to(rv_ctx *cx, rv_array *x, rv_dims shape) {
    rv_frame frame = rv_enter_with_complex(cx, "broadcastTo");
    rv_cells cells = rv_rectangular_cells(cx, rv_array_or_node(cx, x));
    return rv_leave_view(cx, frame, rv_from_cells(cx, cells, rv_stretched(cx, cells.array, shape.rank, shape.sizes)));
}

/* Each axis gets one in front of it that repeats it, and then the two are merged. Axes of length 1 are left out. */
static rv_array *tile(rv_ctx *cx, rv_array *x, const rv_dims *counts) {
    if (!x || rv_checked_size(cx, counts->rank, counts->sizes) < 0) return NULL;
    rv_dims shape = {.rank = (int)rv_greater(x->rank, counts->rank)};
    rv_view_axis axes[2 * RV_MAX_RANK];
    int rank = 0;
    for (int i = 0; i < shape.rank; i++) {
        int own = i + x->rank - shape.rank, counted = i + counts->rank - shape.rank;
        int64_t length = own < 0 ? 1 : x->shape[own], count = counted < 0 ? 1 : counts->sizes[counted];
        if (__builtin_mul_overflow(length, count, &shape.sizes[i]))
            return rv_fail(cx, RV_ERROR_LIMIT, "the length of axis %d does not fit in 64 bits", i);
        if (count != 1) axes[rank++] = (rv_view_axis){count, 0, RV_NO_AXIS};
        if (length != 1) axes[rank++] = (rv_view_axis){length, 1, own};
    }
    return rv_reshape_node(cx, rv_viewed(cx, x, NULL, rank, axes), shape.rank, shape.sizes);
}

rv_array *rv_tile(rv_ctx *cx, rv_array *x, rv_dims counts) {
    rv_frame frame = rv_enter_with_complex(cx, "tile");
    rv_cells cells = rv_rectangular_cells(cx, rv_array_or_node(cx, x));
    return rv_leave_strong(cx, frame, rv_from_cells(cx, cells, tile(cx, cells.array, &counts)));
}

static rv_array *meshgrid(rv_ctx *cx, rv_array *const *vectors, int count, rv_indexing indexing) {
    if (count < 1 || count >= RV_MAX_RANK)
        return rv_fail(cx, RV_ERROR_VALUE, "takes 1 to %d vectors, got %d", RV_MAX_RANK - 1, count);
    if (indexing != RV_INDEXING_XY && indexing != RV_INDEXING_IJ)
        return rv_fail(cx, RV_ERROR_VALUE, "there is no indexing %d", (int)indexing);
    if (!rv_present(cx, vectors)) return NULL;
    rv_array *grids[RV_MAX_RANK];
    int64_t shape[RV_MAX_RANK];
    for (int i = 0; i < count; i++) {
        rv_array *vector = rv_numbers_or_node(cx, vectors[i]);
        if (!vector) return NULL;
        if (vector->rank != 1)
            return rv_fail(cx, RV_ERROR_SHAPE, "expected a vector, got %s", rv_describe(vector).text);
        int axis = indexing == RV_INDEXING_XY && count > 1 && i < 2 ? 1 - i : i;
        shape[axis] = vector->size;
        grids[i] = rv_expanded(cx, vector, 1, count - 1 - axis);
    }
    for (int i = 0; i < count; i++) grids[i] = rv_stretched(cx, grids[i], count, shape);
    return count == 1 ? rv_expanded(cx, grids[0], 0, 1) : rv_stack(cx, grids, count, 0);
}

rv_array *rv_meshgrid(rv_ctx *cx, rv_array *const *vectors, int count, rv_indexing indexing) {
    rv_frame frame = rv_enter_recording_with_complex(cx, "meshgrid");
    return rv_leave_strong(cx, frame, rv_failed(cx) ? NULL : meshgrid(cx, vectors, count, indexing));
}
