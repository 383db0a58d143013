/* Padding. The array is stored in the middle of the result, and the margins are then filled from the last axis to the
 * first, so that each element is written once and the widest margins are whole blocks. */
#include <ravel/arrange.h>

#include "array/describe.h"
#include "array/view.h"
#include "loop/store.h"
#include "ops/arrange/cells.h"
#include "ops/convert.h"

#include <inttypes.h>

/* One end of one axis: `width` positions beyond `edge`, going in `direction`, next to `length` that are filled. */
typedef struct margin {
    int axis, direction;
    int64_t edge, width, length;
} margin;

/* The positions edge + direction, edge + 2 * direction, ..., in rising order. */
static rv_array *beyond(rv_ctx *cx, rv_array *slab, margin side, int64_t count) {
    return rv_sliced(cx, slab, side.axis, side.direction > 0 ? side.edge + 1 : side.edge - count, count, 1);
}

/* Each reflection doubles what the next can copy, so a margin far wider than the array takes few steps. */
static void reflect(rv_ctx *cx, rv_array *slab, margin side) {
    while (side.width > 0 && !rv_failed(cx)) {
        int64_t count = rv_lesser(side.width, side.length - 1);
        int64_t start = side.direction > 0 ? side.edge - 1 : side.edge + count;
        rv_store(cx, beyond(cx, slab, side, count), rv_sliced(cx, slab, side.axis, start, count, -1));
        side.edge += side.direction * count;
        side.length += count;
        side.width -= count;
    }
}

static void fill_margin(rv_ctx *cx, rv_array *slab, margin side, rv_array *value, rv_pad_mode mode) {
    if (side.width == 0) return;
    if (mode == RV_PAD_REFLECT && side.length > 1) {
        reflect(cx, slab, side);
        return;
    }
    if (mode != RV_PAD_CONSTANT) value = rv_sliced(cx, slab, side.axis, side.edge, 1, 1);
    rv_store(cx, beyond(cx, slab, side, side.width), value);
}

/* Fills `slab`, which is as long as the array along the axes before `axis`, and has margins along the rest. */
static void fill(rv_ctx *cx, rv_array *slab, rv_cells cells, const int64_t *widths, int axis, rv_pad_mode mode) {
    if (!slab || slab->size == 0) return;
    if (axis == slab->rank) {
        rv_store(cx, slab, cells.array);
        return;
    }
    int64_t before = widths[2 * axis], after = widths[2 * axis + 1], length = cells.array->shape[axis];
    fill(cx, rv_sliced(cx, slab, axis, before, length, 1), cells, widths, axis + 1, mode);
    fill_margin(cx, slab, (margin){axis, -1, before, before, length}, cells.pad, mode);
    fill_margin(cx, slab, (margin){axis, 1, before + length - 1, after, length}, cells.pad, mode);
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
    rv_array *out = rv_new(cx, x->dtype, x->rank, shape);
    fill(cx, out, cells, widths, 0, mode);
    return rv_failed(cx) ? NULL : out;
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

static rv_array *pad(rv_ctx *cx, rv_array *x, rv_array *widths, rv_array *value, rv_pad_mode mode) {
    if ((unsigned)mode > RV_PAD_REFLECT) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a mode", (int)mode);
    if (value && !rv_is_atom(value))
        return rv_fail(cx, RV_ERROR_SHAPE, "value must be an atom, got %s", rv_describe(value).text);
    /* NumPy's third argument is the mode. */
    if (value && value->kind == RV_STRING && rv_is_dense(x) && x->size > 0)
        return rv_fail(cx, RV_ERROR_TYPE, "cannot pad numbers with %s; a mode is named, as in mode=\"edge\"",
                       rv_describe(value).text);
    rv_cells cells = mode == RV_PAD_CONSTANT ? rv_cells_with_pad(cx, x, rv_pad_for(cx, x, value)) : rv_cells_of(cx, x);
    const int64_t *pairs = cells.array ? read_widths(cx, widths, cells.array) : NULL;
    return pairs ? rv_from_cells(cx, cells, surround(cx, cells, pairs, mode)) : NULL;
}

rv_array *rv_pad(rv_ctx *cx, rv_array *x, rv_array *widths, rv_array *value, rv_pad_mode mode) {
    rv_frame frame = rv_enter(cx, "pad");
    x = rv_array_argument(cx, x);
    return rv_leave_strong(cx, frame, x ? pad(cx, x, widths, value, mode) : NULL);
}
