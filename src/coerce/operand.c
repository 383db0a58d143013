#include "coerce/operand.h"

#include "array/packed.h"
#include "coerce/convert.h"
#include "graph/map.h"
#include "graph/view.h"
#include "run/compute.h"

rv_array *rv_array_argument(rv_ctx *cx, rv_array *value) { return rv_given(cx, value) ? rv_as_array(cx, value) : NULL; }

rv_array *rv_array_or_node(rv_ctx *cx, rv_array *value) {
    return rv_given_or_node(cx, value) ? rv_as_array(cx, value) : NULL;
}

rv_array *rv_leave_strong(rv_ctx *cx, rv_frame frame, rv_array *result) {
    if (result && result->borrowed && rv_is_dense(result) && frame.recording && !rv_is_small(cx, result->size))
        result = rv_cast_node(cx, result, result->dtype);
    return rv_leave_view(cx, frame, rv_unborrowed(cx, result));
}

rv_array *rv_leave_view(rv_ctx *cx, rv_frame frame, rv_array *result) {
    return rv_leave(cx, frame, rv_made_strong(cx, result));
}

bool rv_check_new_axis(rv_ctx *cx, int *axis, int rank, uint64_t *named) {
    if (!rv_check_axis(cx, axis, rank)) return false;
    if (*named >> *axis & 1) return rv_fail(cx, RV_ERROR_SHAPE, "axis %d is repeated", *axis);
    *named |= (uint64_t)1 << *axis;
    return true;
}

int rv_deepest(const rv_array *value) {
    if (rv_is_packed(value)) return 1 + rv_deepest(rv_values_of(value));
    int deepest = value->rank;
    if (value->kind != RV_LIST || !value->holds_arrays) return deepest;
    for (int64_t i = 0; i < value->size; i++) {
        /* Lists that are built by repetition share their items, and would take exponential time to walk. */
        if (i > 0 && value->cells[i] == value->cells[i - 1]) continue;
        deepest = (int)rv_greater(deepest, 1 + rv_deepest(value->cells[i]));
    }
    return deepest;
}
