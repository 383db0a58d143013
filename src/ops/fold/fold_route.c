/* A fold walks a transposed array as it lies in memory, and transposes the result instead. A chain takes the route
 * that its finished array would, transposed or not, so that fusing it into a sum does not change the bits. */
#include "ops/fold/fold_dense.h"

#include "ops/map/defer.h"

#include <stdlib.h>

rv_lanes rv_lanes_across(const rv_array *x, rv_axis_run axes) {
    int end = axes.first + axes.count;
    return (rv_lanes){rv_product(x->shape, axes.first), rv_product(x->shape + axes.first, axes.count),
                      rv_product(x->shape + end, x->rank - end)};
}

/* Axes that never move through memory go outermost. Of two with one stride, as in windows, the longer goes inside. */
static bool lies_outside(const rv_array *x, int axis, int other) {
    int64_t step = x->shape[axis] > 1 && x->strides[axis] ? llabs(x->strides[axis]) : INT64_MAX;
    int64_t other_step = x->shape[other] > 1 && x->strides[other] ? llabs(x->strides[other]) : INT64_MAX;
    return step != other_step ? step > other_step : x->shape[axis] < x->shape[other];
}

static void sort_by_stride(const rv_array *x, int *order) {
    for (int axis = 1; axis < x->rank; axis++) {
        int place = axis;
        for (; place > 0 && lies_outside(x, axis, order[place - 1]); place--) order[place] = order[place - 1];
        order[place] = axis;
    }
}

static bool is_row_major(const rv_array *x) {
    if (rv_is_dense(x)) return x->contiguous;
    int64_t outer = INT64_MAX;
    for (int axis = 0; axis < x->rank; axis++) {
        if (x->shape[axis] == 1) continue;
        if (x->strides[axis] > outer) return false;
        outer = x->strides[axis];
    }
    return true;
}

rv_route rv_plan_route(const rv_array *x, uint64_t folded, bool ordered) {
    rv_route route = {.axes.count = __builtin_popcountll(folded)};
    int sorted[RV_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) sorted[axis] = axis;
    if (!is_row_major(x) && !(ordered && route.axes.count > 1)) sort_by_stride(x, sorted);

    /* The folded axes gather at the innermost one that is longer than 1. */
    int kept = 0, taken = 0;
    bool placed = false;
    for (int i = 0; i < x->rank; i++) {
        if (!(folded >> sorted[i] & 1)) {
            kept++;
        } else if (x->shape[sorted[i]] > 1 || !placed) {
            route.axes.first = kept;
            placed = true;
        }
    }
    kept = 0;
    for (int i = 0; i < x->rank; i++) {
        int place = folded >> sorted[i] & 1   ? route.axes.first + taken++
                    : kept < route.axes.first ? kept++
                                              : route.axes.count + kept++;
        route.order[place] = sorted[i];
        route.permutes |= place != sorted[i];
    }
    return route;
}

rv_array *rv_follow_route(rv_ctx *cx, const rv_route *route, rv_array *x) {
    return x && route->permutes ? rv_defer_permute(cx, x, route->order) : x;
}

rv_array *rv_retrace_route(rv_ctx *cx, const rv_route *route, rv_array *result, bool keepdims) {
    if (!result || (keepdims && !route->permutes)) return result;
    int places[RV_MAX_RANK], rank = 0;
    int64_t shape[RV_MAX_RANK], strides[RV_MAX_RANK];
    for (int place = 0; place < result->rank; place++) places[route->order[place]] = place;
    for (int axis = 0; axis < result->rank; axis++) {
        int place = places[axis];
        if (!keepdims && place >= route->axes.first && place < route->axes.first + route->axes.count) continue;
        shape[rank] = result->shape[place];
        strides[rank++] = result->strides[place];
    }
    return rv_new_view(cx, result, result->data, rank, shape, strides);
}
