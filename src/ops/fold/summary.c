/* The summaries. Most are one associative fold. `var` takes two passes, so that a large mean cannot swamp it, and
 * `skipnan` mostly replaces each NaN. */
#include <ravel/arrange.h>
#include <ravel/complex_numbers.h>
#include <ravel/elementwise.h>
#include <ravel/fold.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/parts.h"
#include "coerce/types.h"
#include "graph/bounds.h"
#include "graph/view.h"
#include "ops/complex/products.h"
#include "ops/fold/fold.h"
#include "ops/ragged/ragged.h"
#include "ops/ragged/rolling.h"
#include "ops/search/ordering.h"
#include "ops/select/packing.h"
#include "run/compute.h"
#include "run/small_fold.h"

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
    [RV_VAR] = {"var", RV_ADD, false, 0},
};

static bool is_position(rv_summary summary) { return summary == RV_ARGMIN || summary == RV_ARGMAX; }
static bool is_spread(rv_summary summary) { return summary == RV_STD || summary == RV_VAR; }

static rv_dtype summary_type(rv_summary summary, rv_dtype dtype) {
    switch (summary) {
    case RV_SUM:
    case RV_PROD: return rv_total_type(dtype);
    case RV_MEAN:
    case RV_VAR:
    case RV_STD: return rv_real_type(dtype);
    case RV_ANY_OF:
    case RV_ALL_OF: return RV_BOOL;
    case RV_MIN_OF:
    case RV_MAX_OF: return dtype;
    default: return RV_I64;
    }
}

static rv_array *replace(rv_ctx *cx, rv_array *x, rv_array *mask, double number) {
    return rv_where(cx, mask, rv_float(cx, number), x);
}

static rv_array *fold_by(rv_ctx *cx, rv_op op, rv_array *x, uint64_t axes, rv_dtype dtype) {
    return rv_reduced_in_chunks(cx, x, axes, &(rv_fold){op, .dtype = dtype});
}

static int64_t count_along(const rv_array *x, uint64_t axes) {
    int64_t count = 1;
    for (; axes; axes &= axes - 1) count *= x->shape[__builtin_ctzll(axes)];
    return count;
}

/* The total over the count less `ddof`, in f64. Elements that are skipped count for nothing. */
static rv_array *average(rv_ctx *cx, rv_array *x, uint64_t axes, rv_array *skipped, double ddof) {
    if (!x) return NULL;
    rv_array *counts = skipped ? fold_by(cx, RV_ADD, rv_not(cx, skipped), axes, RV_I64)
                               : rv_float(cx, (double)count_along(x, axes) - ddof);
    if (skipped && ddof != 0) {
        rv_array *too_few = rv_le(cx, counts, rv_float(cx, fmax(ddof, 0)));
        counts = replace(cx, rv_sub(cx, counts, rv_float(cx, ddof)), too_few, NAN);
    }
    return rv_div(cx, fold_by(cx, RV_ADD, skipped ? replace(cx, x, skipped, 0) : x, axes, RV_F64), counts);
}

/* Whether x may hold integers, such as times in nanoseconds, whose spread f64 could round away. */
static bool outgrows_floats(const rv_array *x) {
    rv_bounds bounds = rv_bounds_of(x);
    return rv_is_integer(x->dtype) && (bounds.low < -((int64_t)1 << 48) || bounds.high > (int64_t)1 << 48);
}

/* x in f64, less a whole number near its mean if that is large. The last bits of x go apart, so that the rest converts
 * exactly. */
static rv_array *recentred(rv_ctx *cx, rv_array *x, rv_array *mean) {
    rv_array *centre =
        rv_where(cx, rv_gt(cx, rv_abs(cx, mean), rv_float(cx, 0x1p48)), rv_floor(cx, mean), rv_int(cx, 0));
    rv_array *last_bits = rv_bit_and(cx, x, rv_int(cx, 0xfff));
    return rv_add(cx, rv_sub(cx, rv_bit_xor(cx, x, last_bits), centre), last_bits);
}

static rv_array *variance(rv_ctx *cx, rv_array *x, uint64_t axes, rv_array *skipped, double ddof) {
    if (outgrows_floats(x)) x = recentred(cx, x, average(cx, x, axes, NULL, 0));
    rv_array *mean = average(cx, x, axes, skipped, 0);
    bool is_selection = mean && axes && rv_is_selection(x) && rv_compute(cx, mean) && rv_is_selection(x);
    rv_array *difference = rv_sub(cx, rv_cast(cx, is_selection ? rv_selected_from(x) : x, RV_F64), mean);
    rv_array *square = rv_mul(cx, difference, difference);
    return average(cx, is_selection ? rv_selection_like(cx, x, square) : square, axes, skipped, ddof);
}

static rv_array *extreme_of_numbers(rv_ctx *cx, rv_summary summary, rv_array *x, uint64_t axes) {
    rv_array *extreme = rv_reduced(cx, x, axes, &(rv_fold){summaries[summary].op, x->dtype, .skipnan = true});
    /* An infinite extreme may have had no number behind it. */
    return replace(cx, extreme, fold_by(cx, RV_AND, rv_is_nan(cx, x), axes, RV_BOOL), NAN);
}

static rv_array *position_among_numbers(rv_ctx *cx, rv_summary summary, rv_array *x, uint64_t axes) {
    rv_array *extreme = rv_computed(cx, extreme_of_numbers(cx, summary, x, axes));
    if (rv_to_bool(cx, rv_any(cx, rv_is_nan(cx, extreme), RV_ALL_AXES)))
        return rv_fail(cx, RV_ERROR_VALUE, "skipnan leaves an empty list in %s", rv_describe(x).text);
    return rv_reduced(cx, rv_eq(cx, x, extreme), axes, &(rv_fold){RV_MAX, RV_I64, .position = true});
}

static rv_fold fold_of(rv_summary summary, rv_dtype dtype) {
    return (rv_fold){summaries[summary].op, summary_type(summary, dtype), .position = is_position(summary)};
}

static rv_array *summarise_along(rv_ctx *cx, rv_summary summary, rv_array *x, uint64_t axes, bool skipnan,
                                 double ddof) {
    bool is_one_axis = axes && !(axes & (axes - 1));
    rv_array *rolled = is_one_axis ? rv_rolling_summary(cx, x, __builtin_ctzll(axes), summary, skipnan) : NULL;
    if (rolled || rv_failed(cx)) return rolled;
    rv_fold fold = fold_of(summary, x->dtype);
    if (summary == RV_MEAN || is_spread(summary)) {
        rv_array *skipped = skipnan ? rv_is_nan(cx, x) : NULL;
        x = summary == RV_MEAN ? average(cx, x, axes, skipped, 0) : variance(cx, x, axes, skipped, ddof);
        return rv_cast(cx, summary == RV_STD ? rv_sqrt(cx, x) : x, fold.dtype);
    }
    if (!skipnan) return rv_reduced_in_chunks(cx, x, axes, &fold);
    if (summary == RV_MIN_OF || summary == RV_MAX_OF) return extreme_of_numbers(cx, summary, x, axes);
    if (fold.position) return position_among_numbers(cx, summary, x, axes);
    return rv_reduced(cx, replace(cx, x, rv_is_nan(cx, x), summaries[summary].neutral), axes, &fold);
}

static rv_array *summarise_complex(rv_ctx *cx, rv_summary summary, rv_array *z, uint64_t axes,
                                   const rv_summary_options *options) {
    bool skipnan = options->skipnan;
    rv_array *skipped = skipnan ? rv_is_nan(cx, z) : NULL;
    if (summary == RV_PROD) return rv_complex_product(cx, skipped ? replace(cx, z, skipped, 1) : z, axes);
    rv_parts parts =
        rv_parts_of(cx, skipped ? rv_where(cx, skipped, rv_complex(cx, rv_float(cx, NAN), rv_float(cx, NAN)), z) : z);
    if (rv_failed(cx)) return NULL;
    if (is_spread(summary)) {
        rv_array *of_real = variance(cx, parts.real, axes, skipped, options->ddof);
        rv_array *total = rv_add(cx, of_real, variance(cx, parts.imag, axes, skipped, options->ddof));
        return rv_cast(cx, summary == RV_STD ? rv_sqrt(cx, total) : total, parts.real->dtype);
    }
    rv_array *real = summarise_along(cx, summary, parts.real, axes, skipnan, 0);
    return rv_from_parts(cx, (rv_parts){real, summarise_along(cx, summary, parts.imag, axes, skipnan, 0)});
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

typedef struct summary_request {
    rv_summary summary;
    rv_summary_options options;
} summary_request;

/* Which of the results an element goes to, when they are counted from the last axis to the first. */
static int64_t result_of_element(const rv_array *x, uint64_t axes, int64_t element) {
    int64_t result = 0;
    for (int axis = x->rank - 1; axis >= 0; element /= x->shape[axis--])
        if (!(axes >> axis & 1)) result = result * x->shape[axis] + element % x->shape[axis];
    return result;
}

/* Numbers that have their extremes where the atoms of a list do. An atom that takes the lead outscores all before it.
 */
static rv_array *scores_of(rv_ctx *cx, const summary_request *request, rv_array *x) {
    rv_dims shape;
    if (!rv_check_rectangular(cx, x, RV_ATOMS, &shape)) return NULL;
    rv_array *atoms = shape.rank == 1 ? x : rv_vectorize(cx, x, RV_ATOMS);
    if (!atoms || rv_is_dense(atoms)) return rv_reshaped(cx, atoms, shape.rank, shape.sizes);
    rv_array *scores = rv_new(cx, RV_F64, shape.rank, shape.sizes);
    uint64_t axes;
    if (!rv_given(cx, atoms) || !scores->size || !choose_axes(cx, scores, &request->options, &axes)) return scores;
    int64_t results = scores->size / count_along(scores, axes);
    rv_array **leaders = rv_scratch(cx, results, sizeof(rv_array *));
    for (int64_t i = 0; leaders && i < results; i++) leaders[i] = NULL;
    bool is_greatest = request->summary == RV_ARGMAX;
    for (int64_t i = 0; i < scores->size && !rv_failed(cx); i++) {
        rv_array *atom = atoms->cells[i], **leader = &leaders[result_of_element(scores, axes, i)];
        bool leads = !*leader || rv_order_values(cx, atom, *leader, is_greatest) < 0;
        if (leads) *leader = atom;
        double score = leads ? (double)(i + 1) : 0;
        ((double *)scores->data)[i] = rv_atom_is_nan(atom) ? NAN : is_greatest ? score : -score;
    }
    return rv_failed(cx) ? NULL : scores;
}

/* Where the shape does not matter, ragged data counts as the list of its atoms. A request for a `position` needs only
 * their order, which strings and numbers of no one dtype also have. */
static rv_array *numbers_to_summarise(rv_ctx *cx, rv_array *x, bool shapeless, const summary_request *position) {
    if (shapeless && rv_is_packed(x) && !(x = rv_vectorize(cx, x, RV_ATOMS))) return NULL;
    if (rv_is_numeric(x)) return x;
    rv_frame frame = rv_enter_with_complex(cx, "summarise");
    if (!rv_given(cx, x)) return rv_leave(cx, frame, NULL);
    rv_dims shape;
    if (rv_kind_of(x) == RV_LIST && shapeless && (position || !rv_measure(x, RV_ATOMS, &shape)))
        x = rv_vectorize(cx, x, RV_ATOMS);
    return rv_leave(cx, frame,
                    rv_kind_of(x) == RV_LIST && position && x->size ? scores_of(cx, position, x) : rv_numbers(cx, x));
}

static bool starts_with_string(const rv_array *x) {
    while ((x = rv_leaves_of(x))->kind == RV_LIST && x->size > 0) x = x->cells[0];
    return x->kind == RV_STRING;
}

static rv_array *of_numbers(rv_ctx *cx, const summary_request *request, rv_array *x, uint64_t axes) {
    bool skipnan = request->options.skipnan;
    if (rv_is_complex(x->dtype)) return summarise_complex(cx, request->summary, x, axes, &request->options);
    return summarise_along(cx, request->summary, x, axes, skipnan && rv_is_float(x->dtype), request->options.ddof);
}

static rv_array *extreme_string(rv_ctx *cx, const summary_request *request, rv_array *x) {
    rv_fn *f = rv_builtin(cx, summaries[request->summary].op);
    const int *axis = request->options.axes;
    return axis ? rv_reduce_axis(cx, x, f, *axis, NULL, NULL) : rv_reduce_all(cx, x, f, NULL);
}

static rv_array *in_frame(rv_ctx *cx, const summary_request *request, rv_array *x);

static rv_array *summarise_rows(rv_ctx *cx, rv_array *x, int axis, const void *state) {
    summary_request request = *(const summary_request *)state;
    request.options.axes = &axis;
    return in_frame(cx, &request, x);
}

static rv_array *summarise(rv_ctx *cx, const summary_request *request, rv_array *x) {
    const rv_summary_options *options = &request->options;
    rv_summary summary = request->summary;
    if (x->kind == RV_LIST && options->axes && options->axis_count == 1) {
        rv_array *rows = rv_row_by_row(cx, x, options->axes[0], (rv_axis_work){summarise_rows, .state = request});
        if (rows || rv_failed(cx)) return rows;
    }
    bool plain = !options->keepdims && (!options->axes || options->axis_count == 1);
    bool is_extreme = summary == RV_MIN_OF || summary == RV_MAX_OF;
    if (is_extreme && plain && starts_with_string(x)) return extreme_string(cx, request, x);
    uint64_t chosen;
    x = numbers_to_summarise(cx, x, !options->axes && !options->keepdims, is_position(summary) ? request : NULL);
    if (!x || !choose_axes(cx, x, options, &chosen)) return NULL;
    if (!summaries[summary].takes_nothing && count_along(x, chosen) == 0) return rv_fail_empty_fold(cx, x);
    if (is_spread(summary) && !(options->ddof < (double)count_along(x, chosen)))
        return rv_fail(cx, RV_ERROR_VALUE, "ddof must be less than the count, which is %lld in %s",
                       (long long)count_along(x, chosen), rv_describe(x).text);
    rv_array *result = of_numbers(cx, request, x, chosen);
    return options->keepdims ? result : rv_without_axes(cx, result, chosen);
}

static rv_array *in_frame(rv_ctx *cx, const summary_request *request, rv_array *x) {
    rv_summary summary = request->summary;
    bool known = (unsigned)summary < (unsigned)RV_COUNT(summaries);
    rv_frame frame = rv_enter_recording_with_complex(cx, known ? summaries[summary].name : "summarise");
    if (!known && !rv_failed(cx)) rv_fail(cx, RV_ERROR_VALUE, "there is no summary %d", (int)summary);
    if (cx && summary != RV_SUM && summary != RV_MEAN && summary != RV_PROD && !is_spread(summary))
        cx->real_only = true;
    rv_array *result = rv_present(cx, x) ? summarise(cx, request, x) : NULL;
    return rv_leave(cx, frame, rv_with_weakness(cx, result, rv_is_all_weak(x)));
}

rv_array *rv_summarise(rv_ctx *cx, rv_summary summary, rv_array *x, const rv_summary_options *options) {
    static const rv_summary_options defaults;
    return in_frame(cx, &(summary_request){summary, *(options ? options : &defaults)}, x);
}

static rv_array *along(rv_ctx *cx, rv_summary summary, rv_array *x, int axis) {
    return in_frame(cx, &(summary_request){summary, rv_options_along(&axis)}, x);
}

rv_array *rv_sum(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_SUM, x, axis); }
rv_array *rv_prod(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_PROD, x, axis); }
rv_array *rv_mean(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_MEAN, x, axis); }
rv_array *rv_std(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_STD, x, axis); }
rv_array *rv_var(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_VAR, x, axis); }
rv_array *rv_any(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_ANY_OF, x, axis); }
rv_array *rv_all(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_ALL_OF, x, axis); }
rv_array *rv_min_of(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_MIN_OF, x, axis); }
rv_array *rv_max_of(rv_ctx *cx, rv_array *x, int axis) { return along(cx, RV_MAX_OF, x, axis); }

static rv_array *cumsum_rows(rv_ctx *cx, rv_array *x, int axis, const void *state) {
    (void)state;
    return rv_cumsum(cx, x, axis);
}

static rv_array *cumsum(rv_ctx *cx, rv_array *x, int axis) {
    if (!x) return NULL;
    rv_array *rows = rv_row_by_row(cx, x, axis, (rv_axis_work){cumsum_rows, .keeps_length = true});
    if (rows || rv_failed(cx)) return rows;
    x = numbers_to_summarise(cx, x, axis == RV_ALL_AXES, NULL);
    if (x && axis == RV_ALL_AXES) {
        if (x->rank != 1) x = rv_reshape_node(cx, x, 1, &x->size);
        axis = 0;
    }
    if (x && rv_is_complex(x->dtype) && rv_check_axis(cx, &axis, x->rank))
        return rv_from_pairs(cx, cumsum(cx, rv_pairs_of(cx, x), axis));
    return rv_scan_axis(cx, x, rv_builtin(cx, RV_ADD), axis, NULL, RV_ATOMS);
}

rv_array *rv_cumsum(rv_ctx *cx, rv_array *x, int axis) {
    rv_frame frame = rv_enter_recording_with_complex(cx, "cumsum");
    return rv_leave(cx, frame, rv_present(cx, x) ? rv_with_weakness(cx, cumsum(cx, x, axis), rv_is_all_weak(x)) : NULL);
}
