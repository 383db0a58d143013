/* An associative built-in is a reduction or a scan, and may be regrouped. Any other function takes the items in order,
 * with the folded axis in front. */
#include "ops/fold/fold.h"

#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/ragged/rolling.h"
#include "run/small_fold.h"

static bool regroups(rv_fn_traits traits, const rv_array *x, const rv_array *init) {
    if (traits.style != RV_BUILTIN || !rv_op_is_associative(traits.op)) return false;
    bool on_bits = traits.op == RV_BIT_AND || traits.op == RV_BIT_OR || traits.op == RV_BIT_XOR;
    return !on_bits || !(rv_is_float(x->dtype) || (init && rv_is_float(init->dtype)));
}

static bool is_empty_along(const rv_array *x, int axis) {
    return (axis == RV_ALL_AXES ? x->size : x->shape[axis]) == 0;
}

static rv_array *fold_regrouped(rv_ctx *cx, rv_array *x, rv_op op, int axis, rv_array *start, bool running) {
    rv_dtype dtype = rv_result_type(rv_step_of(op, RV_F64), (rv_array *[]){start ? start : x, x});
    rv_fold fold = {op, .dtype = op == RV_ADD || op == RV_MUL ? rv_total_type(dtype) : dtype};
    uint64_t axes = axis == RV_ALL_AXES ? ((uint64_t)1 << x->rank) - 1 : (uint64_t)1 << axis;
    if (start) {
        fold.start = rv_converted(cx, start, fold.dtype, dtype != RV_BOOL);
        if (dtype != RV_BOOL && !rv_holds(fold.dtype, x->dtype)) x = rv_fitted(cx, x, fold.dtype);
    } else if (!running && (op == RV_MIN || op == RV_MAX) && is_empty_along(x, axis)) {
        return rv_fail_empty_fold(cx, x);
    }
    if (!start && !running && axis != RV_ALL_AXES && (op == RV_ADD || op == RV_MIN || op == RV_MAX)) {
        rv_array *rolled = rv_rolling_summary(cx, x, axis,
                                              op == RV_ADD   ? RV_SUM
                                              : op == RV_MIN ? RV_MIN_OF
                                                             : RV_MAX_OF,
                                              false);
        if (rolled || rv_failed(cx)) return rv_without_axes(cx, rolled, axes);
    }
    return running ? rv_scanned(cx, x, axis, &fold) : rv_without_axes(cx, rv_reduced(cx, x, axes, &fold), axes);
}

static rv_array *axis_in_front(rv_ctx *cx, rv_array *x, int axis) {
    return x && axis == RV_ALL_AXES ? rv_reshape_node(cx, x, 1, &x->size) : rv_axis_moved(cx, x, axis, 0);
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
    if (added) *x = rv_expanded(cx, *x, *axis == 0, added);
    if (*axis) *axis += added;
    rv_array *start = rv_expanded(cx, rv_stretched(cx, init, item.rank, item.sizes), *axis, 1);
    if (!start || !*x) return NULL;
    item = rv_dims_of(start);
    item.sizes[*axis] = length;
    *x = rv_stretched(cx, *x, item.rank, item.sizes);
    return *x ? start : NULL;
}

rv_array *rv_fold_elementwise(rv_ctx *cx, rv_array *x, rv_fn *f, int axis, rv_array *init, bool running) {
    rv_array *start = init ? broadcast_init(cx, &x, &axis, init) : NULL;
    if (rv_failed(cx)) return NULL;
    rv_fn_traits traits = rv_traits(cx, f, 2);
    if (regroups(traits, x, init)) return fold_regrouped(cx, x, traits.op, axis, start, running);
    if (!start && !running && is_empty_along(x, axis)) return rv_fail_empty_fold(cx, x);
    x = axis_in_front(cx, x, axis);
    start = axis_in_front(cx, start, axis);
    rv_array *result = rv_failed(cx) ? NULL : rv_fold_in_order(cx, x, f, start, running);
    return running ? rv_axis_moved(cx, result, 0, axis) : rv_picked(cx, result, 0, 0);
}
