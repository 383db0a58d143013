/* Bringing any value into the dense form that the rearranging functions work on, and back. */
#include "coerce/cells.h"

#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/types.h"
#include "graph/map.h"
#include "graph/view.h"
#include "run/compute.h"

rv_array *rv_array_argument(rv_ctx *cx, rv_array *value) { return rv_given(cx, value) ? rv_as_array(cx, value) : NULL; }

rv_array *rv_array_or_node(rv_ctx *cx, rv_array *value) {
    return rv_present(cx, value) && rv_is_node(value) ? value : rv_array_argument(cx, value);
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
    int deepest = value->rank;
    if (value->kind != RV_LIST || !value->holds_arrays) return deepest;
    for (int64_t i = 0; i < value->size; i++) {
        /* Lists that are built by repetition share their items, and would take exponential time to walk. */
        if (i > 0 && value->cells[i] == value->cells[i - 1]) continue;
        deepest = (int)rv_greater(deepest, 1 + rv_deepest(value->cells[i]));
    }
    return deepest;
}

rv_array *rv_pad_for(rv_ctx *cx, rv_array *value, rv_array *pad) {
    if (!rv_is_absent(pad)) return rv_computed(cx, pad);
    if (rv_is_numeric(value)) return NULL;
    if (value->size == 0) return rv_string(cx, "");
    rv_array *zero = rv_zero_of(cx, value);
    return zero && zero->kind == RV_STRING ? zero : NULL;
}

static rv_cells boxed_cells(rv_ctx *cx, rv_array *value) {
    if (!rv_given(cx, value)) return (rv_cells){0};
    rv_dims shape;
    rv_measure(value, RV_ATOMS, &shape);
    return (rv_cells){.array = rv_to_handles(cx, value, shape.rank), .boxed = true};
}

rv_cells rv_cells_of(rv_ctx *cx, rv_array *value) {
    if (!value || rv_is_numeric(value)) return (rv_cells){.array = value};
    return boxed_cells(cx, value);
}

rv_cells rv_cells_with_pad(rv_ctx *cx, rv_array *value, rv_array *pad) {
    if (rv_failed(cx)) return (rv_cells){0};
    if (rv_is_absent(pad)) pad = rv_zero_of(cx, value);
    if (!pad) return (rv_cells){0};
    rv_cells cells;
    if (rv_is_numeric(value) && rv_is_numeric(pad) && rv_is_atom(pad)) {
        rv_dtype dtype = rv_common_type((rv_array *[]){value, pad}, 2);
        cells = (rv_cells){rv_fitted(cx, value, dtype), rv_fit(cx, pad, dtype), false};
    } else {
        cells = boxed_cells(cx, value);
        cells.pad = rv_to_handle(cx, pad);
    }
    return rv_failed(cx) ? (rv_cells){0} : cells;
}

rv_cells rv_rectangular_cells(rv_ctx *cx, rv_array *value) {
    if (!value || rv_is_numeric(value)) return (rv_cells){.array = value};
    return (rv_cells){.array = rv_to_handles(cx, value, RV_ATOMS), .boxed = true};
}

rv_array *rv_from_cells(rv_ctx *cx, rv_cells cells, rv_array *moved) {
    return moved && cells.boxed ? rv_from_handles(cx, moved) : moved;
}
