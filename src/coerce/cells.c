/* Bringing any value into the dense form that the rearranging functions work on, and back. */
#include "coerce/cells.h"

#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/types.h"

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
