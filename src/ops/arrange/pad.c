/* Padding: along each axis in turn, the margins and the array are the pieces of a node. */
#include <ravel/arrange.h>

#include "array/describe.h"
#include "coerce/cells.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/arrange.h"
#include "graph/map.h"
#include "graph/view.h"
#include "ops/arrange/pad.h"

#include <inttypes.h>

/* `count` copies of `slice` along the axis, and as long as x along the others. */
static rv_array *margin_of(rv_ctx *cx, rv_array *slice, const rv_array *x, int axis, int64_t count) {
    rv_dims shape = rv_dims_from(x->shape, x->rank);
    shape.sizes[axis] = count;
    return rv_stretched(cx, slice, shape.rank, shape.sizes);
}

/* A reflection repeats with twice the distance between the ends as its period. */
static rv_array *far_reflected(rv_ctx *cx, rv_array *x, int axis, int64_t before, int64_t after) {
    int64_t last = x->shape[axis] - 1;
    rv_array *counted = rv_index_node(cx, before + x->shape[axis] + after);
    counted = rv_map_node2(cx, &rv_add_rule, RV_I64, counted, rv_whole_constant(cx, last - before, RV_I64));
    rv_array *phase = rv_map_node2(cx, &rv_mod_rule, RV_I64, counted, rv_whole_constant(cx, 2 * last, RV_I64));
    phase = rv_map_node2(cx, &rv_sub_rule, RV_I64, phase, rv_whole_constant(cx, last, RV_I64));
    return rv_take_node(cx, x, rv_map_node(cx, &rv_abs_rule, RV_I64, &phase), axis);
}

static rv_array *pad_axis(rv_ctx *cx, rv_cells cells, int axis, const int64_t widths[2], rv_pad_mode mode) {
    rv_array *x = cells.array, *margins[2];
    int64_t length = x->shape[axis];
    bool reflects = mode == RV_PAD_REFLECT && length > 1;
    if (reflects && rv_greater(widths[0], widths[1]) >= length) return far_reflected(cx, x, axis, widths[0], widths[1]);
    for (int side = 0; side < 2; side++) {
        rv_array *edge = mode == RV_PAD_CONSTANT ? cells.pad : rv_sliced(cx, x, axis, side * (length - 1), 1, 1);
        margins[side] = reflects ? rv_sliced(cx, x, axis, side ? length - 2 : widths[0], widths[side], -1)
                                 : margin_of(cx, edge, x, axis, widths[side]);
    }
    return rv_pieces_node(cx, (rv_array *[]){margins[0], x, margins[1]}, 3, axis);
}

static rv_array *surround(rv_ctx *cx, rv_cells cells, const int64_t *widths, rv_pad_mode mode) {
    rv_array *x = cells.array;
    int64_t shape[RV_MAX_RANK];
    bool grows = false;
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t before = widths[2 * axis], after = widths[2 * axis + 1];
        if (before < 0 || after < 0)
            return rv_fail(cx, RV_ERROR_VALUE, "widths [%" PRId64 ", %" PRId64 "] must not be negative", before, after);
        if (before > INT64_MAX - x->shape[axis] || after > INT64_MAX - x->shape[axis] - before)
            return rv_fail(cx, RV_ERROR_LIMIT, "the length of axis %d does not fit in 64 bits", axis);
        shape[axis] = before + x->shape[axis] + after;
        grows |= shape[axis] > x->shape[axis];
        if (mode != RV_PAD_CONSTANT && x->shape[axis] == 0 && shape[axis] > 0)
            return rv_fail(cx, RV_ERROR_SHAPE, "axis %d of shape %s is empty, so it has no edge to repeat or reflect",
                           axis, rv_describe_shape(x).text);
    }
    if (!grows) return x;
    if (rv_checked_size(cx, x->rank, shape) <= 0) return rv_new(cx, x->dtype, x->rank, shape);
    for (int axis = x->rank - 1; cells.array && axis >= 0; axis--)
        if (shape[axis] > x->shape[axis]) cells.array = pad_axis(cx, cells, axis, widths + 2 * axis, mode);
    return cells.array;
}

rv_array *rv_surrounded(rv_ctx *cx, rv_cells cells, const int64_t *widths) {
    return surround(cx, cells, widths, RV_PAD_CONSTANT);
}

/* One [before, after] per axis of x. As in NumPy, one pair or one number serves for all. */
static const int64_t *read_widths(rv_ctx *cx, rv_array *widths, const rv_array *x) {
    if (!rv_given(cx, widths) || !(widths = rv_integers(cx, widths, "widths"))) return NULL;
    int64_t pairs = widths->rank == 2 ? widths->shape[0] : 1;
    int64_t sides = widths->rank > 0 ? widths->shape[widths->rank - 1] : 1;
    if (x->rank == 0 && widths->size == 0) return (const int64_t *)widths->data;
    if (widths->rank > 2 || (pairs != 1 && pairs != x->rank) || sides < 1 || sides > 2)
        return rv_fail(cx, RV_ERROR_SHAPE, "widths has shape %s, but shape %s needs a [before, after] for each axis",
                       rv_describe_shape(widths).text, rv_describe_shape(x).text);
    widths = rv_as(cx, rv_stretched(cx, widths, 2, (int64_t[]){x->rank, 2}), RV_I64);
    return widths ? (const int64_t *)widths->data : NULL;
}

static rv_array *pad_with_vector(rv_ctx *cx, rv_array *x, rv_array *widths, rv_array *value, rv_pad_mode mode) {
    if (!rv_is_numeric(x) || !rv_is_numeric(value) || value->rank != 1 || x->rank < 2 ||
        value->size != x->shape[x->rank - 1])
        return rv_fail(cx, RV_ERROR_SHAPE, "value must be an atom, or numbers along the last axis of shape %s; got %s",
                       rv_describe_shape(x).text, rv_describe(value).text);
    const int64_t *pairs = read_widths(cx, widths, x);
    if (!pairs) return NULL;
    if (pairs[2 * x->rank - 2] || pairs[2 * x->rank - 1])
        return rv_fail(cx, RV_ERROR_SHAPE,
                       "value is a vector along the last axis, so that axis's widths must be [0, 0]");
    rv_dtype dtype = mode == RV_PAD_CONSTANT ? rv_common_type((rv_array *[]){x, value}, 2) : x->dtype;
    rv_cells cells = {rv_fitted(cx, x, dtype), mode == RV_PAD_CONSTANT ? rv_fitted(cx, value, dtype) : NULL, false};
    return rv_failed(cx) ? NULL : surround(cx, cells, pairs, mode);
}

static rv_array *pad(rv_ctx *cx, rv_array *x, rv_array *widths, rv_array *value, rv_pad_mode mode) {
    if ((unsigned)mode > RV_PAD_REFLECT) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a mode", (int)mode);
    if (value && !rv_is_atom(value)) return pad_with_vector(cx, x, widths, value, mode);
    /* NumPy's third argument is the mode. */
    if (value && value->kind == RV_STRING && rv_is_numeric(x) && x->size > 0)
        return rv_fail(cx, RV_ERROR_TYPE, "cannot pad numbers with %s; a mode is named, as in mode=\"edge\"",
                       rv_describe(value).text);
    rv_cells cells = mode == RV_PAD_CONSTANT ? rv_cells_with_pad(cx, x, rv_pad_for(cx, x, value)) : rv_cells_of(cx, x);
    const int64_t *pairs = cells.array ? read_widths(cx, widths, cells.array) : NULL;
    return pairs ? rv_from_cells(cx, cells, surround(cx, cells, pairs, mode)) : NULL;
}

rv_array *rv_pad(rv_ctx *cx, rv_array *x, rv_array *widths, rv_array *value, rv_pad_mode mode) {
    rv_frame frame = rv_enter_with_complex(cx, "pad");
    x = rv_array_or_node(cx, x);
    return rv_leave_strong(cx, frame, x ? pad(cx, x, widths, value, mode) : NULL);
}
