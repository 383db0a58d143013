/* The summaries. Most are one associative fold. `std` takes two passes, so that a large mean cannot swamp it, and
 * `skipnan` mostly replaces each NaN inside a fused chain. Neither stores a copy of the data. */
#include <ravel/arrange.h>
#include <ravel/fold.h>

#include "array/describe.h"
#include "array/scope.h"
#include "ops/convert.h"
#include "ops/fold/fold_dense.h"
#include "ops/list.h"
#include "ops/map/defer.h"
#include "ops/search/ordering.h"
#include "ops/types.h"

#include <math.h>

static const struct {
    const char *name;
    rv_op op;
    bool takes_nothing;
    double neutral; /* what a skipped NaN counts as */
} summaries[] = {
    [RV_SUM] = {"sum", RV_ADD, true, 0},
    [RV_PROD] = {"prod", RV_MUL, true, 1},
    [RV_MEAN] = {"mean", RV_ADD, false, 0},
    [RV_STD] = {"std", RV_ADD, false, 0},
    [RV_ANY_OF] = {"any", RV_OR, true, 0},
    [RV_ALL_OF] = {"all", RV_AND, true, 1},
    [RV_MIN_OF] = {"min", RV_MIN, false, INFINITY},
    [RV_MAX_OF] = {"max", RV_MAX, false, -INFINITY},
    [RV_ARGMIN] = {"argmin", RV_MIN, false, INFINITY},
    [RV_ARGMAX] = {"argmax", RV_MAX, false, -INFINITY},
};

static bool is_position(rv_summary summary) { return summary == RV_ARGMIN || summary == RV_ARGMAX; }

static rv_dtype summary_type(rv_summary summary, rv_dtype dtype) {
    switch (summary) {
    case RV_SUM:
    case RV_PROD: return rv_total_type(dtype);
    case RV_MEAN:
    case RV_STD: return rv_real_type(dtype);
    case RV_ANY_OF:
    case RV_ALL_OF: return RV_BOOL;
    case RV_MIN_OF:
    case RV_MAX_OF: return dtype;
    default: return RV_I64;
    }
}

static rv_array *unary(rv_ctx *cx, rv_op op, rv_array *x) { return rv_defer(cx, op, &x, 1); }
static rv_array *binary(rv_ctx *cx, rv_op op, rv_array *a, rv_array *b) {
    return rv_defer(cx, op, (rv_array *[]){a, b}, 2);
}

static rv_array *replace(rv_ctx *cx, rv_array *x, rv_array *mask, double number) {
    return rv_defer(cx, RV_WHERE, (rv_array *[]){mask, rv_float(cx, number), x}, 3);
}

static rv_array *fold_by(rv_ctx *cx, rv_op op, rv_array *x, rv_axis_run axes, rv_dtype dtype) {
    return rv_reduce_dense(cx, x, axes, &(rv_fold){.op = op, .dtype = dtype});
}

/* In f64. With `counts`, only that many elements count, and the others are 0. */
static rv_array *average(rv_ctx *cx, rv_array *x, rv_axis_run axes, rv_array *counts) {
    rv_array *total = rv_reduce_dense(cx, x, axes, &(rv_fold){.op = RV_ADD, .dtype = RV_F64, .mean = !counts});
    return counts ? rv_force(cx, binary(cx, RV_DIV, total, counts)) : total;
}

static bool any_true(rv_ctx *cx, rv_array *mask) {
    rv_array *found = mask ? fold_by(cx, RV_OR, mask, (rv_axis_run){0, mask->rank}, RV_BOOL) : NULL;
    return found && *found->data;
}

/* Whether x holds integers, such as times in nanoseconds, whose spread f64 could round away. */
static bool outgrows_floats(rv_ctx *cx, const rv_array *x, rv_array *mean) {
    if (x->dtype != RV_I64 && x->dtype != RV_U64) return false;
    return any_true(cx, binary(cx, RV_GT, unary(cx, RV_ABS, mean), rv_float(cx, 0x1p48)));
}

/* x less a whole number near its mean, in f64. The last bits of x go apart, so that the rest converts exactly. */
static rv_array *recentred(rv_ctx *cx, rv_array *x, rv_array *mean) {
    rv_array *last_bits = binary(cx, RV_BIT_AND, x, rv_int(cx, 0xfff));
    return binary(cx, RV_ADD, binary(cx, RV_SUB, binary(cx, RV_BIT_XOR, x, last_bits), unary(cx, RV_FLOOR, mean)),
                  last_bits);
}

/* The mean or the standard deviation, leaving out the elements where `skipped`, if given, is true. */
static rv_array *moment(rv_ctx *cx, rv_summary summary, rv_array *x, rv_axis_run axes, rv_array *skipped) {
    rv_array *counts = skipped ? fold_by(cx, RV_ADD, unary(cx, RV_NOT, skipped), axes, RV_I64) : NULL;
    rv_array *result = average(cx, skipped ? replace(cx, x, skipped, 0) : x, axes, counts);
    if (summary == RV_STD && outgrows_floats(cx, x, result)) {
        x = recentred(cx, x, result);
        return x ? moment(cx, summary, x, axes, NULL) : NULL;
    }
    if (summary == RV_STD) {
        rv_array *deviation = binary(cx, RV_SUB, rv_defer_cast(cx, x, RV_F64), result);
        rv_array *square = binary(cx, RV_MUL, deviation, deviation);
        result = unary(cx, RV_SQRT, average(cx, skipped ? replace(cx, square, skipped, 0) : square, axes, counts));
    }
    return rv_force(cx, rv_defer_cast(cx, result, rv_real_type(x->dtype)));
}

/* An infinite extreme may have had no number behind it. Only then is there a second look. */
static rv_array *extreme_of_numbers(rv_ctx *cx, rv_summary summary, rv_array *x, rv_axis_run axes) {
    rv_array *extreme = rv_reduce_dense(cx, x, axes, &(rv_fold){summaries[summary].op, x->dtype, .skipnan = true});
    if (!any_true(cx, binary(cx, RV_EQ, extreme, rv_float(cx, summaries[summary].neutral)))) return extreme;
    return rv_force(cx, replace(cx, extreme, fold_by(cx, RV_AND, unary(cx, RV_IS_NAN, x), axes, RV_BOOL), NAN));
}

static rv_array *position_among_numbers(rv_ctx *cx, rv_summary summary, rv_array *x, rv_axis_run axes) {
    rv_array *extreme = extreme_of_numbers(cx, summary, x, axes);
    if (any_true(cx, unary(cx, RV_IS_NAN, extreme)))
        return rv_fail(cx, RV_ERROR_VALUE, "skipnan leaves an empty list in %s", rv_describe(x).text);
    rv_fold first_true = {.op = RV_MAX, .dtype = RV_I64, .position = true};
    return rv_reduce_dense(cx, binary(cx, RV_EQ, x, extreme), axes, &first_true);
}

static rv_array *summarise_along(rv_ctx *cx, rv_summary summary, rv_array *x, rv_axis_run axes, bool skipnan) {
    rv_fold fold = {summaries[summary].op, summary_type(summary, x->dtype), .mean = summary == RV_MEAN,
                    .position = is_position(summary)};
    if (!skipnan) return summary == RV_STD ? moment(cx, summary, x, axes, NULL) : rv_reduce_dense(cx, x, axes, &fold);
    switch (summary) {
    case RV_MEAN:
    case RV_STD: return moment(cx, summary, x, axes, unary(cx, RV_IS_NAN, x));
    case RV_MIN_OF:
    case RV_MAX_OF: return extreme_of_numbers(cx, summary, x, axes);
    case RV_ARGMIN:
    case RV_ARGMAX: return position_among_numbers(cx, summary, x, axes);
    default:
        return rv_reduce_dense(cx, replace(cx, x, unary(cx, RV_IS_NAN, x), summaries[summary].neutral), axes, &fold);
    }
}

/* Sets a bit for each axis that the options name. */
static bool choose_axes(rv_ctx *cx, const rv_array *x, const rv_summary_options *options, uint64_t *chosen) {
    *chosen = options->axes ? 0 : ((uint64_t)1 << x->rank) - 1;
    if (options->axes && options->axis_count < 0)
        return rv_fail(cx, RV_ERROR_VALUE, "the count of axes is %d", options->axis_count);
    for (int i = 0; options->axes && i < options->axis_count; i++) {
        int axis = options->axes[i];
        if (!rv_check_axis(cx, &axis, x->rank)) return false;
        if (*chosen >> axis & 1)
            return rv_fail(cx, RV_ERROR_SHAPE, "axis %d of %s is named twice", axis, rv_describe(x).text);
        *chosen |= (uint64_t)1 << axis;
    }
    return true;
}

/* Where the shape does not matter, ragged data counts as the list of its atoms. A position needs only their order,
 * which strings and numbers of no one dtype also have. */
static rv_array *numbers_to_summarise(rv_ctx *cx, rv_array *x, bool shapeless, bool for_position) {
    if (x->kind == RV_DEFERRED) return x;
    x = rv_force(cx, x);
    if (rv_kind_of(x) == RV_LIST && shapeless) x = rv_vectorize(cx, x, RV_ATOMS);
    return rv_kind_of(x) == RV_LIST && for_position && x->size ? rv_ranks_of(cx, x) : rv_numbers(cx, x);
}

static bool starts_with_string(const rv_array *x) {
    while (x->kind == RV_LIST && x->size > 0) x = x->cells[0];
    return x->kind == RV_STRING;
}

static rv_array *summarise(rv_ctx *cx, rv_summary summary, rv_array *x, const rv_summary_options *options) {
    bool plain = !options->keepdims && (!options->axes || options->axis_count == 1);
    if ((summary == RV_MIN_OF || summary == RV_MAX_OF) && plain && starts_with_string(x)) {
        rv_fn *f = rv_builtin(cx, summaries[summary].op);
        return options->axes ? rv_reduce_axis(cx, x, f, options->axes[0], NULL, NULL) : rv_reduce_all(cx, x, f, NULL);
    }
    uint64_t chosen;
    x = numbers_to_summarise(cx, x, !options->axes && !options->keepdims, is_position(summary));
    if (!x || !choose_axes(cx, x, options, &chosen)) return NULL;
    rv_route route = rv_plan_route(x, chosen, is_position(summary));
    rv_array *routed = rv_follow_route(cx, &route, x);
    if (!routed) return NULL;
    if (!summaries[summary].takes_nothing && rv_lanes_across(routed, route.axes).length == 0)
        return rv_fail_empty_fold(cx, x);
    rv_array *result = summarise_along(cx, summary, routed, route.axes, options->skipnan && rv_is_float(x->dtype));
    return rv_retrace_route(cx, &route, result, options->keepdims);
}

rv_array *rv_summarise(rv_ctx *cx, rv_summary summary, rv_array *x, const rv_summary_options *options) {
    static const rv_summary_options defaults;
    bool known = (unsigned)summary < (unsigned)RV_COUNT(summaries);
    rv_frame frame = rv_enter(cx, known ? summaries[summary].name : "summarise");
    if (!known && !rv_failed(cx)) rv_fail(cx, RV_ERROR_VALUE, "there is no summary %d", (int)summary);
    rv_array *result = rv_given(cx, x) ? summarise(cx, summary, x, options ? options : &defaults) : NULL;
    return rv_leave(cx, frame, rv_with_weakness(cx, result, rv_is_all_weak(x)));
}

static rv_array *along(rv_ctx *cx, rv_summary summary, rv_array *x, int axis) {
    return rv_summarise(cx, summary, x,
                        &(rv_summary_options){.axes = axis == RV_ALL_AXES ? NULL : &axis, .axis_count = 1});
}

rv_array *rv_sum(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_SUM, x, axis); }
rv_array *rv_prod(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_PROD, x, axis); }
rv_array *rv_mean(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_MEAN, x, axis); }
rv_array *rv_std(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_STD, x, axis); }
rv_array *rv_any(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_ANY_OF, x, axis); }
rv_array *rv_all(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_ALL_OF, x, axis); }
rv_array *rv_min_of(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_MIN_OF, x, axis); }
rv_array *rv_max_of(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_MAX_OF, x, axis); }
rv_array *rv_argmin(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_ARGMIN, x, axis); }
rv_array *rv_argmax(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_ARGMAX, x, axis); }

static rv_array *cumsum(rv_ctx *cx, rv_array *x, int axis) {
    x = numbers_to_summarise(cx, x, axis == RV_ALL_AXES, false);
    if (x && axis == RV_ALL_AXES) {
        if (x->rank != 1) x = rv_reshaped(cx, rv_force(cx, x), 1, &x->size);
        axis = 0;
    }
    return rv_scan_axis(cx, x, rv_builtin(cx, RV_ADD), axis, NULL, RV_ATOMS);
}

rv_array *rv_cumsum(rv_ctx *cx, rv_array *x, int axis) {
    rv_frame frame = rv_enter(cx, "cumsum");
    return rv_leave(cx, frame, rv_given(cx, x) ? rv_with_weakness(cx, cumsum(cx, x, axis), rv_is_all_weak(x)) : NULL);
}
