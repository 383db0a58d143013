/* Folds and scans of numbers by an element-wise function. An associative built-in has kernels of its own, and may be
 * regrouped. A function like `(a, x) => max(a, abs(x))`, which gives a built-in a term made from the item, uses them
 * too wherever no rounding could tell. Any other function takes the items in order, with the folded axis in front. */
#include "ops/fold/fold_dense.h"

#include "array/describe.h"
#include "ops/convert.h"
#include "ops/fold/fold.h"
#include "ops/fold/fold_split.h"
#include "ops/map/defer.h"
#include "ops/types.h"

/* Fewer elements do not repay a second trace. */
enum { LEAST_TRACED = 256 };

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

/* Fills in the fold's dtype and start. */
static rv_array *fold_by_kernels(rv_ctx *cx, rv_array *x, rv_fold fold, int axis, rv_array *start, bool running) {
    rv_op op = fold.op;
    rv_dtype dtype = rv_result_type(op, (rv_array *[]){start ? start : x, x});
    fold.dtype = op == RV_ADD || op == RV_MUL ? rv_total_type(dtype) : dtype;
    rv_route route =
        rv_plan_route(x, axis == RV_ALL_AXES ? ((uint64_t)1 << x->rank) - 1 : (uint64_t)1 << axis, fold.in_order);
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

static bool has_nan_or_zero(rv_ctx *cx, rv_array *x) {
    rv_array *is_clear =
        rv_defer(cx, RV_GT, (rv_array *[]){rv_defer(cx, RV_ABS, &x, 1), rv_copy(cx, rv_int(cx, 0), x->dtype)}, 2);
    rv_array *all = is_clear ? fold_by_kernels(cx, is_clear, (rv_fold){.op = RV_AND}, RV_ALL_AXES, NULL, false) : NULL;
    return !all || !*all->data;
}

/* Integers are summed exactly, and floats in order and in their own dtype, as the function would. */
static rv_array *add_terms(rv_ctx *cx, rv_array *terms, rv_op op, int axis, rv_array *start, bool running) {
    rv_dtype dtype = rv_result_type(op, (rv_array *[]){start, terms});
    bool along_rows = axis == RV_ALL_AXES || axis == terms->rank - 1;
    rv_fold sum = {.op = RV_ADD, .in_order = rv_is_float(dtype)};
    rv_array *totals;
    if (!sum.in_order && !running) {
        totals = fold_by_kernels(cx, terms, sum, axis, NULL, false);
        start = totals ? rv_reshaped(cx, start, totals->rank, totals->shape) : NULL;
        totals = rv_defer(cx, op, (rv_array *[]){start, totals}, 2);
    } else if (running ? along_rows && dtype != RV_F32 : along_rows || op == RV_ADD) {
        terms = rv_defer_fit(cx, terms, dtype);
        if (op == RV_SUB) terms = rv_defer(cx, RV_NEG, &terms, 1);
        totals = terms ? fold_by_kernels(cx, terms, sum, axis, start, running) : NULL;
    } else {
        return NULL;
    }
    totals = rv_force(cx, totals ? rv_defer_fit(cx, totals, dtype) : NULL);
    /* Single steps will find the fault, and name it as the function has it. */
    if (cx->status == RV_ERROR_OVERFLOW || cx->status == RV_ERROR_VALUE) rv_clear(cx);
    return totals;
}

/* NULL with no error if f must be run step by step. */
static rv_array *fold_terms(rv_ctx *cx, rv_array *x, rv_fn *f, int axis, rv_array *start, bool running) {
    if (x->weak || x->size < LEAST_TRACED) return NULL;
    rv_split split = rv_split_step(cx, f, start && !start->weak ? start->dtype : x->dtype, x->dtype);
    bool by_choice;
    rv_op op = split.graph ? rv_split_op(&split, &by_choice) : RV_OP_COUNT;
    bool adds = op == RV_ADD || op == RV_SUB;
    if (op == RV_OP_COUNT || op == RV_MUL) return NULL;
    if (!adds && !has_kernels((rv_fn_traits){RV_BUILTIN, .op = op}, split.term, start)) return NULL;
    /* The first item is no term: it is the start. */
    if (!start && (adds || split.term != split.item || split.graph->dtype != x->dtype)) {
        if (running || axis == RV_ALL_AXES || !rv_is_dense(x) || x->shape[axis] < 2) return NULL;
        start = rv_sliced(cx, x, axis, 0, 1, 1);
        x = rv_sliced(cx, x, axis, 1, x->shape[axis] - 1, 1);
    }
    rv_array *terms = rv_terms_of(cx, &split, x);
    if (!terms) return NULL;
    if (adds) return add_terms(cx, terms, op, axis, start, running);
    rv_array *result = fold_by_kernels(cx, terms, (rv_fold){.op = op}, axis, start, running);
    return result && by_choice && rv_is_float(result->dtype) && has_nan_or_zero(cx, result) ? NULL : result;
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
    if (has_kernels(traits, x, init)) return fold_by_kernels(cx, x, (rv_fold){.op = traits.op}, axis, start, running);
    rv_array *result = fold_terms(cx, x, f, axis, start, running);
    return result || rv_failed(cx) ? result : fold_in_order(cx, x, f, axis, start, running);
}
