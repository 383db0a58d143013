/* Folds and scans of numbers by an element-wise function. An associative built-in has kernels of its own, and may be
 * regrouped. Any other function takes the items in order, with the folded axis in front. */
#include "ops/fold/fold_dense.h"

#include "array/describe.h"
#include "ops/convert.h"
#include "ops/fold/fold.h"
#include "ops/map/defer.h"
#include "ops/types.h"

void *rv_fail_empty_fold(rv_ctx *cx, const rv_array *x) {
    return rv_fail(cx, RV_ERROR_VALUE, "an empty fold has no value: got %s", rv_describe(x).text);
}

void *rv_fail_total_overflow(rv_ctx *cx, const rv_array *x, const rv_fold *fold) {
    return rv_fail(cx, RV_ERROR_OVERFLOW, "overflow: a %s of %s does not fit in %s",
                   fold->op == RV_ADD ? "sum" : "product", rv_describe(x).text, rv_dtype_name(fold->dtype));
}

static bool has_kernels(rv_fn_traits traits, const rv_array *x, const rv_array *init) {
    if (traits.style != RV_BUILTIN || !rv_op_is_associative(traits.op)) return false;
    bool on_bits = traits.op == RV_BIT_AND || traits.op == RV_BIT_OR || traits.op == RV_BIT_XOR;
    return !on_bits || !(rv_is_float(x->dtype) || (init && rv_is_float(init->dtype)));
}

static rv_array *fold_by_kernels(rv_ctx *cx, rv_array *x, rv_op op, int axis, rv_array *start, bool running) {
    rv_dtype dtype = rv_result_type(op, (rv_array *[]){start ? start : x, x});
    rv_fold fold = {.op = op, .dtype = op == RV_ADD || op == RV_MUL ? rv_total_type(dtype) : dtype};
    rv_route route = rv_plan_route(x, axis == RV_ALL_AXES ? ((uint64_t)1 << x->rank) - 1 : (uint64_t)1 << axis, false);
    rv_array *routed = rv_follow_route(cx, &route, x);
    if (!routed) return NULL;
    if (start) {
        start = dtype == RV_BOOL ? rv_defer_cast(cx, start, dtype) : rv_defer_fit(cx, start, fold.dtype);
        fold.start = rv_force(cx, rv_follow_route(cx, &route, start));
        if (dtype != RV_BOOL && !rv_holds(fold.dtype, x->dtype)) routed = rv_defer_fit(cx, routed, fold.dtype);
    } else if (!running && (op == RV_MIN || op == RV_MAX) && rv_lanes_across(routed, route.axes).length == 0) {
        return rv_fail_empty_fold(cx, x);
    }
    rv_array *result =
        running ? rv_scan_dense(cx, routed, route.axes.first, &fold) : rv_reduce_dense(cx, routed, route.axes, &fold);
    return rv_retrace_route(cx, &route, result, running);
}

static rv_array *fold_in_order(rv_ctx *cx, rv_array *x, rv_fn *f, int axis, rv_array *start, bool running) {
    rv_route route = {.permutes = axis > 0, .axes = {0, axis == RV_ALL_AXES ? x->rank : 1}};
    for (int place = 0; place < x->rank; place++) route.order[place] = place > axis ? place : place ? place - 1 : axis;
    rv_array *routed = rv_follow_route(cx, &route, x);
    if (!routed) return NULL;
    rv_lanes lanes = rv_lanes_across(routed, route.axes);
    if (lanes.length == 0 && !start && !running) return rv_fail_empty_fold(cx, x);
    if (start && !(start = rv_with_weakness(cx, rv_reshaped(cx, start, 1, &lanes.inner), start->weak))) return NULL;
    rv_array *result = rv_fold_steps(cx, routed, f, lanes.length, lanes.inner, start, running);
    if (!result) return NULL;
    int64_t shape[RV_MAX_RANK];
    for (int place = 0; place < x->rank; place++)
        shape[place] = running || place >= route.axes.count ? routed->shape[place] : 1;
    return rv_retrace_route(cx, &route, rv_reshaped(cx, result, x->rank, shape), running);
}

/* Broadcasts `init` against the items of x, and returns it with length 1 on the axis. New leading axes of the items go
 * in front, unless the folded axis is there. */
__attribute__((noinline)) static rv_array *broadcast_init(rv_ctx *cx, rv_array **x, int *axis, rv_array *init) {
    rv_dims item = {0};
    if (*axis == RV_ALL_AXES) return rv_expanded(cx, init, 0, (*x)->rank);
    for (int i = 0; i < (*x)->rank; i++)
        if (i != *axis) item.sizes[item.rank++] = (*x)->shape[i];
    if (!rv_broadcast_shape(cx, &item, init)) return NULL;
    int added = item.rank + 1 - (*x)->rank;
    int64_t length = (*x)->shape[*axis];
    if (added) *x = rv_expanded(cx, rv_force(cx, *x), *axis == 0, added);
    if (*axis) *axis += added;
    rv_array *start = rv_expanded(cx, rv_stretched(cx, init, item.rank, item.sizes), *axis, 1);
    if (!start || !*x) return NULL;
    item = rv_dims_of(start);
    item.sizes[*axis] = length;
    *x = rv_defer_stretch(cx, *x, item.rank, item.sizes);
    return *x ? start : NULL;
}

rv_array *rv_fold_elementwise(rv_ctx *cx, rv_array *x, rv_fn *f, int axis, rv_array *init, bool running) {
    rv_array *start = init ? broadcast_init(cx, &x, &axis, init) : NULL;
    if (rv_failed(cx)) return NULL;
    rv_fn_traits traits = rv_traits(cx, f, 2);
    if (has_kernels(traits, x, init)) return fold_by_kernels(cx, x, traits.op, axis, start, running);
    return fold_in_order(cx, x, f, axis, start, running);
}
