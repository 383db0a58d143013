#include "graph/view.h"

#include "graph/bounds.h"
#include "graph/faults.h"
#include "graph/pairs.h"

#include <stdlib.h>
#include <string.h>

static rv_array *strided(rv_ctx *cx, rv_array *x, const int64_t *origin, int rank, const rv_view_axis *axes,
                         const int64_t *shape) {
    int64_t strides[RV_MAX_RANK + 1];
    const char *data = x->data;
    bool is_empty = x->size == 0;
    for (int i = 0; i < rank; i++) {
        strides[i] = axes[i].source == RV_NO_AXIS || shape[i] < 2 ? 0 : axes[i].step * x->strides[axes[i].source];
        is_empty |= shape[i] == 0;
    }
    for (int i = 0; origin && !is_empty && i < x->rank; i++) data += origin[i] * x->strides[i];
    return rv_new_view(cx, x, data, rank, shape, strides);
}

/* How many neighbouring positions of the operand's axis the view is sure to reach. */
static int64_t reach_along(const rv_array *view, int source) {
    const rv_view_axis *axes = rv_view_axes(view);
    int64_t reach = 1;
    uint64_t used = 0;
    for (int i = 0; i < view->rank; i++) {
        if (used >> i & 1 || axes[i].source != source || llabs(axes[i].step) > reach) continue;
        reach += (axes[i].length - 1) * llabs(axes[i].step);
        used |= (uint64_t)1 << i;
        i = -1; /* an axis that was passed over may join on now */
    }
    return reach;
}

bool rv_is_identity(const rv_array *view) {
    if (!rv_same_shape(view, view->cells[0])) return false;
    for (int i = 0; i < view->rank; i++)
        if (view->shape[i] > 1 && (rv_view_axes(view)[i].source != i || rv_view_axes(view)[i].step != 1)) return false;
    return true;
}

bool rv_axes_overlap(const rv_array *x, int a, int b) {
    if (x->shape[a] < 2 || x->shape[b] < 2) return false;
    if (!rv_is_node(x)) return x->strides[a] && x->strides[a] == x->strides[b];
    if (!rv_is_node_of(x, RV_VIEW_NODE) || !rv_is_node(x->cells[0])) return false;
    const rv_view_axis *axes = rv_view_axes(x);
    return axes[a].source != RV_NO_AXIS && axes[a].source == axes[b].source && axes[a].step == axes[b].step;
}

static void take_values_of(rv_array *node, const rv_array *x) {
    rv_node_of(node)->bounds = rv_bounds_of(x);
    if (rv_is_node(x)) rv_node_of(node)->lanes = rv_node_of(x)->lanes;
    node->weak = x->weak;
}

static rv_array *view_node(rv_ctx *cx, rv_array *x, const int64_t *origin, int rank, const rv_view_axis *axes,
                           const int64_t *shape) {
    /* A view of a view is one view. */
    bool composes = rv_is_node_of(x, RV_VIEW_NODE) && rv_is_node(x->cells[0]);
    rv_array *operand = rv_commit_faults(cx, composes ? x->cells[0] : x);
    int64_t bytes = operand ? rank * (int64_t)sizeof(rv_view_axis) + operand->rank * (int64_t)sizeof(int64_t) : 0;
    rv_array *view = rv_new_node(cx, &(rv_node){.kind = RV_VIEW_NODE}, x->dtype, rank, shape, &operand, 1, bytes);
    if (!view) return NULL;
    rv_view_axis *own = (rv_view_axis *)rv_view_axes(view);
    int64_t *start = (int64_t *)rv_view_origin(view);
    for (int i = 0; i < operand->rank; i++) start[i] = composes ? rv_view_origin(x)[i] : origin ? origin[i] : 0;
    for (int i = 0; composes && origin && i < x->rank; i++)
        if (rv_view_axes(x)[i].source != RV_NO_AXIS)
            start[rv_view_axes(x)[i].source] += origin[i] * rv_view_axes(x)[i].step;
    for (int i = 0; i < rank; i++) {
        own[i] = axes[i];
        if (shape[i] == 1) own[i].source = RV_NO_AXIS;
        if (composes && own[i].source != RV_NO_AXIS) {
            rv_view_axis below = rv_view_axes(x)[own[i].source];
            own[i] = (rv_view_axis){shape[i], own[i].step * below.step, below.source};
        }
        if (own[i].source == RV_NO_AXIS) own[i].step = 0;
    }
    rv_node *node = rv_node_of(view);
    node->covers = true;
    for (int i = 0; i < operand->rank; i++) node->covers &= reach_along(view, i) == operand->shape[i];
    node->is_flat = rv_node_of(operand)->is_flat && rv_is_identity(view);
    take_values_of(view, x);
    return view;
}

static rv_array *complex_view(rv_ctx *cx, rv_array *z, const int64_t *origin, int rank, const rv_view_axis *axes) {
    int64_t start[RV_MAX_RANK + 1] = {0};
    rv_view_axis with_parts[RV_MAX_RANK + 1];
    if (origin) memcpy(start, origin, (size_t)z->rank * sizeof *origin);
    for (int i = 0; i < rank; i++) with_parts[i] = axes[i];
    with_parts[rank] = (rv_view_axis){2, 1, z->rank};
    return rv_from_pairs(cx, rv_viewed(cx, rv_pairs_of(cx, z), start, rank + 1, with_parts));
}

rv_array *rv_viewed(rv_ctx *cx, rv_array *x, const int64_t *origin, int rank, const rv_view_axis *axes) {
    if (!x) return NULL;
    if (rank > RV_MAX_RANK) return rv_fail(cx, RV_ERROR_LIMIT, "rank %d is past the limit of %d", rank, RV_MAX_RANK);
    int64_t shape[RV_MAX_RANK];
    for (int i = 0; i < rank; i++) shape[i] = axes[i].length;
    if (!rv_is_node(x)) return strided(cx, x, origin, rank, axes, shape);
    if (rv_is_complex(x->dtype)) return complex_view(cx, x, origin, rank, axes);
    if (rv_checked_size(cx, rank, shape) != 0) return view_node(cx, x, origin, rank, axes, shape);
    rv_array *empty = rv_commit_faults(cx, x) ? rv_new(cx, x->dtype, rank, shape) : NULL;
    if (empty) empty->weak = x->weak;
    return empty;
}

/* A view's axes, gathered one at a time. */
typedef struct layout {
    int rank;
    rv_view_axis axes[RV_MAX_RANK];
} layout;

static void add_axes(layout *view, const rv_array *x, int begin, int end) {
    for (int i = begin; i < end; i++) view->axes[view->rank++] = (rv_view_axis){x->shape[i], 1, i};
}

static rv_array *viewed_from(rv_ctx *cx, rv_array *x, int axis, int64_t start, const layout *view) {
    int64_t origin[RV_MAX_RANK];
    for (int i = 0; i < x->rank; i++) origin[i] = i == axis ? start : 0;
    return rv_viewed(cx, x, origin, view->rank, view->axes);
}

rv_array *rv_sliced(rv_ctx *cx, rv_array *x, int axis, int64_t start, int64_t length, int64_t step) {
    if (!x) return NULL;
    layout view;
    view.rank = 0;
    add_axes(&view, x, 0, x->rank);
    view.axes[axis] = (rv_view_axis){length, step, axis};
    return viewed_from(cx, x, axis, start, &view);
}

rv_array *rv_picked(rv_ctx *cx, rv_array *x, int axis, int64_t position) {
    if (!x) return NULL;
    layout view;
    view.rank = 0;
    add_axes(&view, x, 0, axis);
    add_axes(&view, x, axis + 1, x->rank);
    return viewed_from(cx, x, axis, position, &view);
}

rv_array *rv_permuted(rv_ctx *cx, rv_array *x, const int *order) {
    if (!x) return NULL;
    layout view;
    view.rank = 0;
    for (int i = 0; i < x->rank; i++) add_axes(&view, x, order[i], order[i] + 1);
    return rv_viewed(cx, x, NULL, view.rank, view.axes);
}

rv_array *rv_axis_moved(rv_ctx *cx, rv_array *x, int from, int to) {
    if (!x || from == to) return x;
    int order[RV_MAX_RANK] = {0};
    for (int i = 0; i < x->rank; i++) {
        int among_others = i - (i > to);
        order[i] = i == to ? from : among_others + (among_others >= from);
    }
    return rv_permuted(cx, x, order);
}

rv_array *rv_expanded(rv_ctx *cx, rv_array *x, int axis, int count) {
    if (!x) return NULL;
    if (x->rank + count > RV_MAX_RANK)
        return rv_fail(cx, RV_ERROR_LIMIT, "rank %d is past the limit of %d", x->rank + count, RV_MAX_RANK);
    layout view;
    view.rank = 0;
    add_axes(&view, x, 0, axis);
    for (int i = 0; i < count; i++) view.axes[view.rank++] = (rv_view_axis){1, 0, RV_NO_AXIS};
    add_axes(&view, x, axis, x->rank);
    return rv_viewed(cx, x, NULL, view.rank, view.axes);
}

rv_array *rv_without_axes(rv_ctx *cx, rv_array *x, uint64_t axes) {
    if (!x || !axes) return x;
    layout view;
    view.rank = 0;
    for (int i = 0; i < x->rank; i++)
        if (!(axes >> i & 1)) add_axes(&view, x, i, i + 1);
    return rv_viewed(cx, x, NULL, view.rank, view.axes);
}

rv_array *rv_stretched(rv_ctx *cx, rv_array *x, int rank, const int64_t *shape) {
    if (!x || rv_checked_size(cx, rank, shape) < 0 || !rv_check_stretch(cx, x, rank, shape)) return NULL;
    if (rv_is_node(x) && rank == x->rank && rv_product(shape, rank) == x->size) return x;
    rv_view_axis axes[RV_MAX_RANK];
    for (int i = 0, own = x->rank - rank; i < rank; i++, own++)
        axes[i] = (rv_view_axis){shape[i], 1, own >= 0 && x->shape[own] != 1 ? own : RV_NO_AXIS};
    return rv_viewed(cx, x, NULL, rank, axes);
}

/* Whether a shape only splits the axes of x, and adds or drops axes of length 1. If so, fills in that view. */
static bool splits_axes(const rv_array *x, int rank, const int64_t *shape, rv_view_axis *axes) {
    int source = x->rank;
    int64_t left = 1, step = 1;
    for (int i = rank - 1; i >= 0; i--) {
        for (; left == 1 && source > 0; step = 1) left = x->shape[--source];
        if (left % shape[i]) return false;
        axes[i] = (rv_view_axis){shape[i], step, shape[i] > 1 ? source : RV_NO_AXIS};
        left /= shape[i];
        step *= shape[i];
    }
    return true;
}

/* A plan stores pieces whose axis is split, so a view of them would be a second pass, where a reshape is none. */
static bool splits_pieces(const rv_array *x, int rank, const rv_view_axis *axes) {
    int parts = 0;
    for (int i = 0; rv_is_node_of(x, RV_PIECES_NODE) && i < rank; i++) parts += axes[i].source == rv_node_of(x)->axis;
    return parts > 1;
}

rv_array *rv_reshape_node(rv_ctx *cx, rv_array *x, int rank, const int64_t *shape) {
    if (!x || rv_checked_size(cx, rank, shape) < 0) return NULL;
    if (x->contiguous || x->size == 0) return rv_new_view(cx, x, x->data, rank, shape, NULL);
    if (rv_is_complex(x->dtype)) {
        int64_t with_parts[RV_MAX_RANK + 1];
        for (int i = 0; i <= rank; i++) with_parts[i] = i < rank ? shape[i] : 2;
        return rv_from_pairs(cx, rv_reshape_node(cx, rv_pairs_of(cx, x), rank + 1, with_parts));
    }
    rv_view_axis axes[RV_MAX_RANK];
    if (rv_is_node(x) && splits_axes(x, rank, shape, axes) && !splits_pieces(x, rank, axes))
        return rv_viewed(cx, x, NULL, rank, axes);
    rv_array *operand = rv_commit_faults(cx, x);
    rv_array *node =
        rv_new_node(cx, &(rv_node){RV_RESHAPE_NODE, .is_flat = true}, x->dtype, rank, shape, &operand, 1, 0);
    if (node) take_values_of(node, x);
    return node;
}

rv_array *rv_with_weakness(rv_ctx *cx, rv_array *x, bool weak) {
    if (!x || !rv_is_numeric(x) || x->weak == weak) return x;
    layout same;
    same.rank = 0;
    add_axes(&same, x, 0, x->rank);
    rv_array *view = rv_viewed(cx, x, NULL, same.rank, same.axes);
    if (view) view->weak = weak;
    return view;
}
