/* Handles to the items of nested lists: see coerce/list.h. */
#include "array/scope.h"
#include "array/shape.h"
#include "coerce/convert.h"
#include "coerce/list.h"

static uint64_t *write_handles(rv_ctx *cx, rv_array *value, int depth, uint64_t *out) {
    if (!value) return NULL;
    if (depth == 0) {
        *out = (uintptr_t)value;
        return out + 1;
    }
    for (int64_t i = 0; out && i < value->shape[0]; i++)
        out = write_handles(cx, rv_has_cells(value) ? value->cells[i] : rv_item(cx, value, i), depth - 1, out);
    return out;
}

rv_array *rv_to_handles(rv_ctx *cx, rv_array *value, int depth) {
    rv_dims shape;
    if (!rv_check_rectangular(cx, value, depth, &shape) || !rv_own(cx, value)) return NULL;
    rv_array *handles = rv_new(cx, RV_U64, shape.rank, shape.sizes);
    if (!handles || !handles->size) return handles;
    return write_handles(cx, value, shape.rank, (uint64_t *)handles->data) ? handles : NULL;
}

static rv_array *read_handles(rv_ctx *cx, const uint64_t *handles, int rank, const int64_t *shape) {
    if (rank == 0) return (rv_array *)(uintptr_t)*handles;
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *list = rv_new_list(cx, shape[0]);
    int64_t step = rv_product(shape + 1, rank - 1);
    for (int64_t i = 0; i < shape[0] && !rv_failed(cx); i++)
        rv_put(cx, list, i, read_handles(cx, handles + i * step, rank - 1, shape + 1));
    return rv_leave(cx, frame, rv_pack(cx, list));
}

rv_array *rv_from_handles(rv_ctx *cx, rv_array *handles) {
    handles = rv_as(cx, handles, RV_U64);
    if (!handles) return NULL;
    if (!handles->size) return rv_new_empty_list(cx, handles->rank, handles->shape);
    return read_handles(cx, (const uint64_t *)handles->data, handles->rank, handles->shape);
}
