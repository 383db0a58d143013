/* Subscripts on a numeric array. They are bound to its strides as a track for each axis of the result, and then:
 *
 * - slices and positions alone give a view, which an assignment stores into;
 * - a mask over adjacent small cells compresses or expands them in one pass (mask.c);
 * - anything else gathers or scatters by index (gather.c).
 *
 * An assignment makes every check before it writes, so that a failure leaves the array whole. */
#include "array/describe.h"
#include "coerce/convert.h"
#include "graph/view.h"
#include "ops/select/gather.h"
#include "ops/select/subscripts.h"
#include "run/store.h"

#include <string.h>

/* Beside moving cells larger than this, listing the trues costs nothing. */
enum { LARGEST_MASKED_CELL = 64, SHORTEST_MASKED_ROW = 64 };

/* A selection, and the shape of its result. */
typedef struct binding {
    rv_selection selection;
    rv_dims shape;
    bool picked;
} binding;

static bool resolve_bound(rv_ctx *cx, rv_array *given, int64_t extent, int64_t least, int64_t *bound) {
    if (rv_is_absent(given)) return true;
    /* A bound too large for i64 is clamped like any other. */
    double size = rv_to_float(cx, given);
    int64_t index = size >= 0x1p62 ? extent : size <= -0x1p62 ? -extent - 1 : rv_to_int(cx, given);
    *bound = rv_greater(least, rv_lesser(index < 0 ? index + extent : index, extent + least));
    return !rv_failed(cx);
}

bool rv_resolve_slice(rv_ctx *cx, const rv_subscript *slice, int64_t extent, rv_range *range) {
    int64_t step = rv_is_absent(slice->step) ? 1 : rv_to_int(cx, slice->step);
    if (step == 0) return rv_fail(cx, RV_ERROR_VALUE, "a slice's step cannot be 0");
    /* Going backward, the bounds run from extent - 1 down to -1. */
    int64_t least = step < 0 ? -1 : 0, start = step < 0 ? extent - 1 : 0, stop = step < 0 ? -1 : extent;
    if (!resolve_bound(cx, slice->start, extent, least, &start) ||
        !resolve_bound(cx, slice->stop, extent, least, &stop))
        return false;
    int64_t length = step < 0 ? (start > stop ? (stop - start + 1) / step + 1 : 0)
                              : (start < stop ? (stop - start - 1) / step + 1 : 0);
    *range = (rv_range){length ? start : 0, length, length > 1 ? step : 1};
    return true;
}

bool rv_check_mask(rv_ctx *cx, const rv_array *mask, int rank, const int64_t *shape) {
    if (mask->rank <= rank && memcmp(mask->shape, shape, mask->rank * sizeof *shape) == 0) return true;
    return rv_fail(cx, RV_ERROR_SHAPE, "a mask of shape %s does not match axes of shape %s",
                   rv_describe_shape(mask).text, rv_describe_dims((int)rv_lesser(rank, mask->rank), shape).text);
}

void *rv_fail_too_many_indices(rv_ctx *cx, const rv_array *x) {
    return rv_fail(cx, RV_ERROR_INDEX, "too many indices for %s", rv_describe(x).text);
}

static bool add_track(rv_ctx *cx, binding *bound, rv_track track) {
    int rank = track.indices ? track.indices->rank : 1;
    if (bound->shape.rank + rank > RV_MAX_RANK)
        return rv_fail(cx, RV_ERROR_LIMIT, "the result's rank would pass the limit of %d", RV_MAX_RANK);
    for (int i = 0; i < rank; i++)
        bound->shape.sizes[bound->shape.rank++] = track.indices ? track.indices->shape[i] : track.length;
    bound->selection.tracks[bound->selection.track_count++] = track;
    bound->picked |= rv_is_picked(&track);
    return true;
}

/* A mask of several axes becomes one track, which needs a contiguous x. */
static bool bind_mask(rv_ctx *cx, binding *bound, rv_array *x, int axis, rv_array *mask) {
    const rv_bits *bits = rv_check_mask(cx, mask, x->rank - axis, x->shape + axis) ? rv_pack_mask(cx, mask) : NULL;
    if (!bits) return false;
    int64_t stride = x->strides[axis];
    if (x->contiguous && x->size) stride = rv_around_axis(x, axis + mask->rank - 1).inner * rv_width(x->dtype);
    return add_track(cx, bound, (rv_track){bits->trues, stride, bits->length, .mask = bits});
}

static bool bind_subscript(rv_ctx *cx, binding *bound, rv_array *x, int axis, const rv_subscript *subscript) {
    if (subscript->kind == RV_NEW_AXIS) return add_track(cx, bound, (rv_track){.length = 1});
    if (axis == x->rank) return rv_fail_too_many_indices(cx, x);
    if (rv_is_mask(subscript)) return bind_mask(cx, bound, x, axis, subscript->at);

    int64_t extent = x->shape[axis], stride = x->strides[axis];
    if (subscript->kind == RV_SLICE) {
        rv_range range;
        if (!rv_resolve_slice(cx, subscript, extent, &range)) return false;
        bound->selection.data += range.start * stride;
        return add_track(cx, bound, (rv_track){.length = range.length, .stride = range.step * stride});
    }
    rv_array *at = subscript->at;
    if (at->rank > 0) return add_track(cx, bound, (rv_track){at->size, stride, extent, .indices = at});
    int64_t position = rv_load_number(at->data, at->dtype).i;
    if (!rv_resolve_index(cx, &position, extent)) return false;
    bound->selection.data += position * stride;
    return true;
}

static bool bind(rv_ctx *cx, binding *bound, rv_array *x, rv_subscripts subscripts) {
    bound->selection.data = x->data;
    bound->selection.cell = rv_width(x->dtype);
    bound->selection.track_count = bound->shape.rank = 0;
    bound->picked = false;
    int axis = 0;
    for (int i = 0; i < subscripts.count; axis += rv_axes_used(&subscripts.items[i++]))
        if (!bind_subscript(cx, bound, x, axis, &subscripts.items[i])) return false;
    for (; axis < x->rank; axis++)
        if (!add_track(cx, bound, (rv_track){.length = x->shape[axis], .stride = x->strides[axis]})) return false;
    return true;
}

static rv_array *view_of(rv_ctx *cx, rv_array *x, const binding *bound) {
    int64_t strides[RV_MAX_RANK];
    for (int i = 0; i < bound->shape.rank; i++) strides[i] = bound->selection.tracks[i].stride;
    return rv_new_view(cx, x, bound->selection.data, bound->shape.rank, bound->shape.sizes, strides);
}

/* Takes the adjacent elements at the end of a picked selection as its cell. */
static void widen_cell(rv_selection *selection) {
    rv_merge_tracks(selection);
    const rv_track *last = &selection->tracks[selection->track_count - 1];
    if (rv_is_picked(last) || last->stride != selection->cell) return;
    selection->cell *= last->length;
    selection->track_count--;
}

/* Whether one pass of mask.c suits the selection. */
static bool as_masked(const rv_selection *selection, rv_masked *masked) {
    const rv_track *first = selection->tracks, *last = first + selection->track_count - 1;
    if (!last->mask || last->stride != selection->cell || selection->cell > LARGEST_MASKED_CELL) return false;
    *masked =
        (rv_masked){selection->data, first == last ? 1 : first->length, first->stride, selection->cell, last->mask};
    if (first == last) return true;
    /* For short or sparse rows, it is better to list the trues once for all of them. */
    return first + 1 == last && !rv_is_picked(first) && last->extent >= SHORTEST_MASKED_ROW &&
           !rv_is_sparse(last->length, last->extent);
}

static rv_array *copy_selection(rv_ctx *cx, rv_array *x, binding *bound) {
    rv_selection *selection = &bound->selection;
    rv_array *out = rv_new(cx, x->dtype, bound->shape.rank, bound->shape.sizes);
    if (!out) return NULL;
    if (out->size == 0 || x->size == 0) return rv_check_selection(cx, selection) ? out : NULL;
    widen_cell(selection);
    rv_masked masked;
    if (as_masked(selection, &masked)) return rv_compress(cx, out->data, &masked) ? out : NULL;
    return rv_gather_cells(cx, out->data, selection) ? out : NULL;
}

rv_array *rv_select_dense(rv_ctx *cx, rv_array *x, rv_subscripts subscripts) {
    if (!x) return NULL;
    bool weak = x->weak, bare = x->bare;
    for (int i = 0; i < subscripts.count; i++)
        if (rv_axes_used(&subscripts.items[i]) > 1) x = rv_contiguous(cx, x);
    binding bound;
    if (!x || !bind(cx, &bound, x, subscripts)) return NULL;
    if (!bound.picked && bound.shape.rank > 0) return view_of(cx, x, &bound);
    /* One element is copied, since a view of it would keep x from being updated in place. */
    rv_array *out = bound.picked ? copy_selection(cx, x, &bound) : rv_scalar(cx, x->dtype, bound.selection.data);
    if (out) out->weak = weak, out->bare = bare;
    return out;
}

bool rv_spreads(const rv_array *value, const rv_dims *shape, bool leading) {
    int first = leading ? 0 : shape->rank - value->rank;
    for (int i = 0; i < value->rank; i++)
        if (value->rank > shape->rank || (value->shape[i] != 1 && value->shape[i] != shape->sizes[first + i]))
            return false;
    return true;
}

void *rv_fail_to_spread(rv_ctx *cx, const rv_array *value, const rv_dims *shape) {
    return rv_fail(cx, RV_ERROR_SHAPE, "a value of shape %s does not broadcast to the selection's shape %s",
                   rv_describe_shape(value).text, rv_describe_dims(shape->rank, shape->sizes).text);
}

/* The value broadcast to the selection's shape. */
static rv_array *spread(rv_ctx *cx, rv_array *value, const rv_dims *shape, bool leading) {
    if (!rv_spreads(value, shape, leading)) return rv_fail_to_spread(cx, value, shape);
    int64_t strides[RV_MAX_RANK];
    memset(strides, 0, shape->rank * sizeof *strides);
    int first = leading ? 0 : shape->rank - value->rank;
    for (int i = 0; i < value->rank; i++)
        if (value->shape[i] != 1) strides[first + i] = value->strides[i];
    return shape->rank ? rv_new_view(cx, value, value->data, shape->rank, shape->sizes, strides) : value;
}

/* The first cell of a spread value if all its cells are the same, or else all of it. */
static rv_array *distinct_cells(rv_ctx *cx, rv_array *value, int64_t cell) {
    int axis = 0;
    for (int64_t bytes = value->size * rv_width(value->dtype); bytes > cell; bytes /= value->shape[axis++])
        if (value->strides[axis] != 0 && value->shape[axis] > 1) return value;
    return rv_new_view(cx, value, value->data, value->rank - axis, value->shape + axis, value->strides + axis);
}

/* Fills a new target from x. A mask over all of it does that in the same pass as its update, in write_picked. */
static bool start_from(rv_ctx *cx, rv_array *target, rv_array *x) { return target == x || rv_store(cx, target, x); }

static bool write_picked(rv_ctx *cx, rv_array *target, rv_array *x, rv_selection *selection, rv_array *value) {
    /* A new target is dropped on failure, so its indices can be checked as they are used. */
    if ((target == x || value->size == 0 || x->size == 0) && !rv_check_selection(cx, selection)) return false;
    if (value->size == 0) return start_from(cx, target, x);
    widen_cell(selection);
    rv_array *cells = rv_contiguous(cx, distinct_cells(cx, value, selection->cell));
    if (!cells) return false;
    bool repeated = cells->size < value->size;

    rv_masked masked;
    if (!as_masked(selection, &masked))
        return start_from(cx, target, x) && rv_scatter_cells(cx, selection, cells->data, repeated);
    bool is_whole = masked.rows * masked.mask->length * masked.cell == target->size * rv_width(target->dtype);
    if (is_whole && x->contiguous)
        return rv_expand(cx, &masked, x->data + (masked.data - target->data), cells->data, repeated);
    return start_from(cx, target, x) && rv_expand(cx, &masked, masked.data, cells->data, repeated);
}

/* Makes `target`, which is x or is uninitialised, hold x with the assignment done. */
static bool write_selection(rv_ctx *cx, rv_array *target, rv_array *x, rv_subscripts subscripts,
                            rv_assignment assignment) {
    binding bound;
    if (!bind(cx, &bound, target, subscripts)) return false;
    rv_array *value = spread(cx, assignment.value, &bound.shape, assignment.leading);
    if (!value) return false;
    if (bound.picked) return write_picked(cx, target, x, &bound.selection, value);
    if (!start_from(cx, target, x)) return false;
    if (value->rank == 0) {
        memcpy(bound.selection.data, value->data, bound.selection.cell);
        return true;
    }
    rv_array *view = view_of(cx, target, &bound);
    return view && rv_store(cx, view, value);
}

static bool can_overwrite(rv_ctx *cx, const rv_array *x, rv_subscripts subscripts, rv_assignment assignment) {
    if (!assignment.in_place || !x->contiguous || x->dtype != assignment.dtype) return false;
    for (const rv_subscript *subscript = subscripts.items; subscript < subscripts.items + subscripts.count; subscript++)
        if (subscript->kind == RV_AT && subscript->at->rank > 0 && rv_may_overlap(cx, x, subscript->at)) return false;
    return !rv_may_overlap(cx, x, assignment.value);
}

static rv_array *overwrite(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_assignment assignment) {
    /* An interruption would leave x half written. */
    bool (*interrupted)(void *user) = cx->interrupted;
    cx->interrupted = NULL;
    bool written = write_selection(cx, x, x, subscripts, assignment);
    cx->interrupted = interrupted;
    if (written) x->weak = false;
    return written ? x : NULL;
}

rv_array *rv_assign_dense(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_assignment assignment) {
    if (!x || !assignment.value) return NULL;
    if (assignment.value->dtype != assignment.dtype) assignment.value = rv_fit(cx, assignment.value, assignment.dtype);
    if (!assignment.value) return NULL;
    if (can_overwrite(cx, x, subscripts, assignment)) return overwrite(cx, x, subscripts, assignment);
    if (x->dtype != assignment.dtype) x = rv_fit(cx, x, assignment.dtype);
    if (!x) return NULL;
    /* An error describes the target, and a single number by its value. */
    rv_array *target = x->rank ? rv_new(cx, x->dtype, x->rank, x->shape) : rv_copy(cx, x, x->dtype);
    return target && write_selection(cx, target, x, subscripts, assignment) ? target : NULL;
}
