/* Reordering and reversing axes. Numeric results are views, so the elements move only when something reads them. */
#include <ravel/arrange.h>

#include "array/describe.h"
#include "coerce/cells.h"
#include "coerce/list.h"
#include "graph/view.h"
#include "ops/ragged/ragged.h"

static rv_cells transposable(rv_ctx *cx, rv_array *a) { return rv_rectangular_cells(cx, rv_array_or_node(cx, a)); }

static rv_array *reverse_order(rv_ctx *cx, rv_array *a) {
    int axes[RV_MAX_RANK];
    for (int i = 0; i < a->rank; i++) axes[i] = a->rank - 1 - i;
    return rv_permuted(cx, a, axes);
}

rv_array *rv_t(rv_ctx *cx, rv_array *a) {
    rv_frame frame = rv_enter_with_complex(cx, "T");
    rv_cells cells = transposable(cx, a);
    return rv_leave_view(cx, frame, cells.array ? rv_from_cells(cx, cells, reverse_order(cx, cells.array)) : NULL);
}

/* Source axis i goes to axes[i]. Stepping along a diagonal is stepping along each of the axes that meet in it. */
static rv_array *diagonal(rv_ctx *cx, rv_array *a, const int *axes, int rank) {
    /* A node has no strides, so its steps are through its elements in row-major order. */
    bool is_node = rv_is_node(a);
    int64_t shape[RV_MAX_RANK], steps[RV_MAX_RANK] = {0};
    for (int i = 0; i < rank; i++) shape[i] = INT64_MAX;
    for (int i = 0; i < a->rank; i++) {
        shape[axes[i]] = rv_lesser(shape[axes[i]], a->shape[i]);
        if (a->shape[i] > 1) steps[axes[i]] += is_node ? rv_around_axis(a, i).inner : a->strides[i];
    }
    if (!is_node) return rv_new_view(cx, a, a->data, rank, shape, steps);
    rv_view_axis along[RV_MAX_RANK];
    for (int i = 0; i < rank; i++) along[i] = (rv_view_axis){shape[i], steps[i], 0};
    return rv_viewed(cx, rv_reshape_node(cx, a, 1, &a->size), NULL, rank, along);
}

static rv_array *transpose(rv_ctx *cx, rv_array *a, const int *given, int count) {
    if (count == 0) return reverse_order(cx, a);
    if (!rv_given(cx, given)) return NULL;
    if (count != a->rank)
        return rv_fail(cx, RV_ERROR_SHAPE, "shape %s needs %d axes, got %d", rv_describe_shape(a).text, a->rank, count);
    int axes[RV_MAX_RANK];
    uint64_t named = 0;
    for (int i = 0; i < count; i++) {
        axes[i] = given[i];
        if (!rv_check_axis(cx, &axes[i], a->rank)) return NULL;
        named |= (uint64_t)1 << axes[i];
    }
    int rank = __builtin_ctzll(~named);
    if (named >> rank)
        return rv_fail(cx, RV_ERROR_SHAPE, "the axes for shape %s repeat, but leave out result axis %d",
                       rv_describe_shape(a).text, rank);
    return rank == count ? rv_permuted(cx, a, axes) : diagonal(cx, a, axes, rank);
}

rv_array *rv_transpose(rv_ctx *cx, rv_array *a, const int *axes, int count) {
    rv_frame frame = rv_enter_with_complex(cx, "transpose");
    rv_cells cells = transposable(cx, a);
    rv_array *moved = cells.array ? transpose(cx, cells.array, axes, count) : NULL;
    return rv_leave_view(cx, frame, rv_from_cells(cx, cells, moved));
}

static rv_array *move_axes(rv_ctx *cx, rv_array *x, const int *from, const int *to, int count) {
    if (count < 0) return rv_fail(cx, RV_ERROR_VALUE, "the count of axes is %d", count);
    if (count > 0 && !(rv_present(cx, from) && rv_present(cx, to))) return NULL;
    int order[RV_MAX_RANK];
    uint64_t moved = 0, filled = 0;
    for (int i = 0; i < count; i++) {
        int source = from[i], place = to[i];
        if (!rv_check_new_axis(cx, &source, x->rank, &moved) || !rv_check_new_axis(cx, &place, x->rank, &filled))
            return NULL;
        order[place] = source;
    }
    for (int source = 0; source < x->rank; source++) {
        if (moved >> source & 1) continue;
        order[__builtin_ctzll(~filled)] = source;
        filled |= filled + 1;
    }
    return rv_permuted(cx, x, order);
}

rv_array *rv_move_axis(rv_ctx *cx, rv_array *x, const int *from, const int *to, int count) {
    rv_frame frame = rv_enter_with_complex(cx, "moveAxis");
    rv_cells cells = transposable(cx, x);
    rv_array *moved = cells.array ? move_axes(cx, cells.array, from, to, count) : NULL;
    return rv_leave_view(cx, frame, rv_from_cells(cx, cells, moved));
}

static rv_array *reverse_axes(rv_ctx *cx, rv_array *a, const int *axes, int count) {
    if (rv_is_atom(a) || count == 0) return a;
    if (!rv_given(cx, axes)) return NULL;
    uint64_t named = 0;
    for (int i = 0; a && i < count; i++) {
        int axis = axes[i];
        if (!rv_check_new_axis(cx, &axis, a->rank, &named)) return NULL;
        a = rv_reversed(cx, a, axis);
    }
    return a;
}

rv_array *rv_reverse_axis(rv_ctx *cx, rv_array *a, const int *axes, int count) {
    rv_frame frame = rv_enter_with_complex(cx, "reverseAxis");
    rv_cells cells = transposable(cx, a);
    rv_array *moved = cells.array ? reverse_axes(cx, cells.array, axes, count) : NULL;
    return rv_leave_view(cx, frame, rv_from_cells(cx, cells, moved));
}

typedef struct reversal {
    rv_array *list;
    int depth;
} reversal;

static rv_array *reverse_deep(rv_ctx *cx, rv_array *a, int depth);

static rv_array *reverse_item(rv_ctx *cx, void *state, int64_t index) {
    const reversal *job = state;
    return reverse_deep(cx, job->list->cells[index], job->depth - 1);
}

static rv_array *reverse_deep(rv_ctx *cx, rv_array *a, int depth) {
    if (depth < 0) return rv_fail(cx, RV_ERROR_VALUE, "depth %d is negative", depth);
    if (rv_is_atom(a) || a->size == 0) return a;
    if (rv_is_numeric(a)) return rv_reversed(cx, a, (int)rv_lesser(depth, a->rank - 1));
    int64_t atoms = 0;
    for (int64_t i = 0; i < a->size; i++) atoms += rv_is_atom(a->cells[i]);
    if (depth == 0 || atoms == a->size) return rv_from_handles(cx, rv_reversed(cx, rv_to_handles(cx, a, 1), 0));
    if (atoms > 0) return rv_fail(cx, RV_ERROR_SHAPE, "ragged data: %s mixes atoms and lists", rv_describe(a).text);
    return rv_tabulate(cx, a->size, reverse_item, &(reversal){a, depth});
}

static rv_array *reverse_along(rv_ctx *cx, rv_array *x, int axis, const void *state) {
    (void)state;
    return rv_reverse_deep(cx, x, axis);
}

rv_array *rv_reverse_deep(rv_ctx *cx, rv_array *a, int depth) {
    rv_frame frame = rv_enter_with_complex(cx, "reverseDeep");
    if (rv_present(cx, a) && rv_is_packed(a) && depth > 0 && (a->marked || !a->borrowed) &&
        rv_is_numeric(rv_leaves_of(a))) {
        rv_axis_work work = {reverse_along, .keeps_length = true};
        rv_array *rows = rv_row_by_row(cx, a, (int)rv_lesser(depth, rv_deepest(a) - 1), work);
        if (rows) return rv_leave(cx, frame, rows);
    }
    a = rv_array_or_node(cx, a);
    return rv_leave_view(cx, frame, a ? rv_marked_like(cx, reverse_deep(cx, a, depth), a) : NULL);
}
