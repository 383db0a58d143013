/* Subscripts as nodes: slices and positions make a view, and index lists then gather from that. */
#include "array/scope.h"
#include "graph/arrange.h"
#include "graph/view.h"
#include "ops/select/gather.h"
#include "ops/select/subscripts.h"
#include "run/compute.h"

bool rv_selects_as_node(const rv_array *x, rv_subscripts subscripts) {
    bool has_node = rv_is_node(x), needs_nodes = !rv_is_computable(x), has_mask = false;
    int lists = 0;
    for (const rv_subscript *item = subscripts.items; item < subscripts.items + subscripts.count; item++) {
        if (item->kind != RV_AT) continue;
        if (rv_is_predicate(item) || rv_axes_used(item) > 1) return false;
        has_mask |= rv_is_mask(item);
        has_node |= rv_is_node(item->at) || (x->rank == 1 && item->at->size > x->size && item->at->size > RV_SMALL);
        needs_nodes |= !rv_is_computable(item->at);
        lists += item->at->rank > 0 || rv_is_node(item->at);
    }
    rv_axis_counts axes = rv_count_axes(subscripts);
    return (needs_nodes || (has_node && lists <= 1 && !has_mask)) && rv_is_numeric(x) && x->size > 0 &&
           axes.used <= x->rank && x->rank - axes.used + axes.made < RV_MAX_RANK;
}

rv_array *rv_select_node(rv_ctx *cx, rv_array *x, rv_subscripts subscripts) {
    rv_view_axis axes[RV_MAX_RANK] = {0};
    int64_t origin[RV_MAX_RANK] = {0};
    rv_array *indices[RV_MAX_RANK] = {0}; /* by the view's axis */
    int rank = 0, source = 0;
    for (const rv_subscript *item = subscripts.items; item < subscripts.items + subscripts.count;
         source += rv_axes_used(item++)) {
        rv_range range;
        if (item->kind == RV_NEW_AXIS) {
            axes[rank++] = (rv_view_axis){1, 0, RV_NO_AXIS};
        } else if (item->kind == RV_SLICE) {
            if (!rv_resolve_slice(cx, item, x->shape[source], &range)) return NULL;
            origin[source] = range.start;
            axes[rank++] = (rv_view_axis){range.length, range.step, source};
        } else if (rv_is_position(item)) {
            origin[source] = rv_load_number(item->at->data, item->at->dtype).i;
            if (!rv_resolve_index(cx, &origin[source], x->shape[source])) return NULL;
        } else {
            if (rv_is_mask(item) && !rv_check_mask(cx, item->at, 1, x->shape + source)) return NULL;
            indices[rank] = rv_is_mask(item) ? rv_true_positions(cx, rv_pack_mask(cx, item->at)) : item->at;
            axes[rank++] = (rv_view_axis){x->shape[source], 1, source};
        }
    }
    for (; source < x->rank; source++) axes[rank++] = (rv_view_axis){x->shape[source], 1, source};
    rv_array *view = rv_viewed(cx, x, origin, rank, axes);
    for (int axis = rank - 1; axis >= 0; axis--)
        if (indices[axis]) view = rv_with_weakness(cx, rv_take_node(cx, view, indices[axis], axis), x->weak);
    return view;
}

bool rv_compute_selection(rv_ctx *cx, rv_array *x, rv_subscripts subscripts) {
    for (const rv_subscript *item = subscripts.items; item < subscripts.items + subscripts.count; item++)
        if (item->kind == RV_AT) rv_given(cx, item->at);
    return rv_given(cx, x);
}
