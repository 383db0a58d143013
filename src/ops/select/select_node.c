/* Subscripts as nodes: slices and positions make a view, and one index list then gathers from that. */
#include "array/scope.h"
#include "graph/arrange.h"
#include "graph/view.h"
#include "ops/select/gather.h"
#include "ops/select/subscripts.h"
#include "run/compute.h"

bool rv_selects_as_node(const rv_array *x, rv_subscripts subscripts) {
    bool has_node = rv_is_node(x);
    int lists = 0;
    for (const rv_subscript *item = subscripts.items; item < subscripts.items + subscripts.count; item++) {
        if (item->kind != RV_AT) continue;
        if (!rv_is_integer(item->at->dtype)) return false;
        has_node |= rv_is_node(item->at) || (x->rank == 1 && item->at->size > x->size && item->at->size > RV_SMALL);
        lists += item->at->rank > 0 || rv_is_node(item->at);
    }
    rv_axis_counts axes = rv_count_axes(subscripts);
    return has_node && lists <= 1 && rv_is_numeric(x) && x->size > 0 && axes.used <= x->rank &&
           x->rank - axes.used + axes.made < RV_MAX_RANK;
}

rv_array *rv_select_node(rv_ctx *cx, rv_array *x, rv_subscripts subscripts) {
    rv_view_axis axes[RV_MAX_RANK] = {0};
    int64_t origin[RV_MAX_RANK] = {0};
    rv_array *indices = NULL;
    int rank = 0, source = 0, gathered = 0;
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
            indices = item->at;
            gathered = rank;
            axes[rank++] = (rv_view_axis){x->shape[source], 1, source};
        }
    }
    for (; source < x->rank; source++) axes[rank++] = (rv_view_axis){x->shape[source], 1, source};
    rv_array *view = rv_viewed(cx, x, origin, rank, axes);
    return indices ? rv_with_weakness(cx, rv_take_node(cx, view, indices, gathered), x->weak) : view;
}

bool rv_compute_selection(rv_ctx *cx, rv_array *x, rv_subscripts subscripts) {
    for (const rv_subscript *item = subscripts.items; item < subscripts.items + subscripts.count; item++)
        if (item->kind == RV_AT) rv_given(cx, item->at);
    return rv_given(cx, x);
}
