#include "ops/signal/along.h"

#include "coerce/convert.h"
#include "graph/view.h"

rv_array *rv_signals_along(rv_ctx *cx, rv_array *x, int *axis) {
    x = rv_numbers_or_node(cx, x);
    return x && rv_check_axis(cx, axis, x->rank) ? rv_axis_moved(cx, x, *axis, x->rank - 1) : NULL;
}

rv_array *rv_new_signals(rv_ctx *cx, const rv_array *like, rv_dtype dtype, int64_t length) {
    if (!like) return NULL;
    rv_dims shape = rv_dims_from(like->shape, like->rank);
    shape.sizes[shape.rank - 1] = length;
    return rv_new(cx, dtype, shape.rank, shape.sizes);
}

rv_array *rv_with_axis_restored(rv_ctx *cx, rv_array *signals, int axis) {
    if (!signals || rv_failed(cx)) return NULL;
    rv_array *moved = rv_axis_moved(cx, signals, signals->rank - 1, axis);
    return !moved || moved->contiguous ? moved : rv_copy(cx, moved, moved->dtype);
}
