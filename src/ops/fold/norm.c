/* Norms of vectors and matrices. A sum of powers may overflow or underflow where the norm itself does not, so each lane
 * is also summed in units of its greatest element, and that stands in wherever the plain sum is out of range. Where
 * the plain sums can be seen to be in range, the second pass is skipped. */
#include <ravel/elementwise.h>
#include <ravel/fold.h>
#include <ravel/linalg.h>

#include "array/describe.h"
#include "coerce/convert.h"
#include "coerce/operand.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/fold/fold.h"
#include "ops/ragged/ragged.h"
#include "run/small_fold.h"

#include <float.h>
#include <math.h>

/* Whole powers up to this are quicker as products. */
enum { MOST_FACTORS = 8 };

/* What underflowed on the way to a sum this large is too small to show in it. */
static double least_safe_sum(rv_dtype powers) { return powers == RV_F32 ? 0x1p-70 : 0x1p-900; }

static rv_array *total(rv_ctx *cx, rv_array *x, uint64_t axes) {
    return rv_reduced(cx, x, axes, &(rv_fold){RV_ADD, .dtype = RV_F64});
}

/* Of magnitudes, so the greatest of none is 0. */
static rv_array *extreme(rv_ctx *cx, rv_array *x, uint64_t axes, bool greatest) {
    if (!x) return NULL;
    bool is_empty = false;
    for (int axis = 0; axis < x->rank; axis++) is_empty |= axes >> axis & 1 && x->shape[axis] == 0;
    if (is_empty) return greatest ? total(cx, x, axes) : rv_fail_empty_fold(cx, x);
    return rv_reduced(cx, x, axes, &(rv_fold){greatest ? RV_MAX : RV_MIN, .dtype = x->dtype});
}

static rv_array *sum_of_powers(rv_ctx *cx, rv_array *x, uint64_t axes, double p) {
    if (p != 2) x = rv_abs(cx, x);
    if (p < 2 || p > MOST_FACTORS || p != floor(p)) return total(cx, rv_pow(cx, x, rv_float(cx, p)), axes);
    rv_array *power = x;
    for (int factors = 1; factors < p; factors++) power = rv_mul(cx, power, x);
    return total(cx, power, axes);
}

static rv_array *root(rv_ctx *cx, rv_array *sums, double p) {
    return p == 2 ? rv_sqrt(cx, sums) : rv_pow(cx, sums, rv_float(cx, 1 / p));
}

static bool is_seen_in_range(rv_ctx *cx, rv_array *sums, double least) {
    if (!sums || !rv_is_computable(sums) || !rv_given(cx, sums) || !sums->contiguous) return false;
    bool in_range = true;
    for (const double *sum = (const double *)sums->data; sum < (const double *)sums->data + sums->size; sum++)
        in_range &= *sum >= least && *sum <= DBL_MAX;
    return in_range;
}

static rv_array *p_norm(rv_ctx *cx, rv_array *x, uint64_t axes, double p) {
    bool always_fits = p == 2 && !rv_is_float(x->dtype);
    rv_dtype dtype = p == 2 ? rv_real_type(x->dtype) : RV_F64;
    if (x->dtype != dtype) x = rv_cast(cx, x, dtype);
    rv_array *sums = sum_of_powers(cx, x, axes, p);
    if (!sums || always_fits || x->size == 0 || is_seen_in_range(cx, sums, least_safe_sum(dtype)))
        return root(cx, sums, p);
    if (dtype != RV_F64) x = rv_cast(cx, x, RV_F64);
    rv_array *unit = extreme(cx, rv_abs(cx, x), axes, p > 0);
    unit = rv_where(cx, rv_and(cx, unit, rv_is_finite(cx, unit)), unit, rv_int(cx, 1));
    rv_array *scaled = rv_mul(cx, unit, root(cx, sum_of_powers(cx, rv_div(cx, x, unit), axes, p), p));
    rv_array *in_range = rv_and(cx, rv_ge(cx, sums, rv_float(cx, least_safe_sum(dtype))), rv_is_finite(cx, sums));
    return rv_where(cx, in_range, root(cx, sums, p), scaled);
}

/* As floats, in which the least integer has one. */
static rv_array *magnitudes(rv_ctx *cx, rv_array *x) {
    return rv_abs(cx, rv_is_float(x->dtype) ? x : rv_cast(cx, x, RV_F64));
}

static rv_array *vector_norm(rv_ctx *cx, rv_array *x, uint64_t axes, double p) {
    if (isinf(p)) return extreme(cx, magnitudes(cx, x), axes, p > 0);
    if (p == 0) return total(cx, rv_ne(cx, x, rv_int(cx, 0)), axes);
    return p == 1 ? total(cx, magnitudes(cx, x), axes) : p_norm(cx, x, axes, p);
}

static rv_array *matrix_norm(rv_ctx *cx, rv_array *x, int rows, int columns, const rv_norm_options *options) {
    double p = options->ord;
    uint64_t down = (uint64_t)1 << rows, across = (uint64_t)1 << columns;
    if (options->kind == RV_NORM_NUCLEAR || fabs(p) == 2) {
        int last = x->rank - 1, low = (int)rv_lesser(rows, columns), high = (int)rv_greater(rows, columns);
        rv_array *values = rv_svdvals(cx, rv_axis_moved(cx, rv_axis_moved(cx, x, high, last), low, last - 1));
        values = rv_expanded(cx, rv_axis_moved(cx, values, last - 1, low), high, 1);
        return options->kind == RV_NORM_NUCLEAR ? total(cx, values, down | across)
                                                : extreme(cx, values, down | across, p > 0);
    }
    if (fabs(p) != 1 && !isinf(p))
        return rv_fail(cx, RV_ERROR_VALUE, "a matrix has no norm of order %s; for that of its elements, vectorize it",
                       rv_describe_element(&p, RV_F64).text);
    return extreme(cx, total(cx, magnitudes(cx, x), isinf(p) ? across : down), isinf(p) ? down : across, p > 0);
}

static rv_array *norm(rv_ctx *cx, rv_array *x, const rv_norm_options *options) {
    if (!x) return NULL;
    if ((unsigned)options->kind > RV_NORM_NUCLEAR || isnan(options->ord))
        return rv_fail(cx, RV_ERROR_VALUE, "there is no norm of that order");
    int count = options->axes ? options->axis_count : x->rank, named[2] = {0};
    uint64_t axes = 0;
    for (int i = 0; i < count; i++) {
        int axis = options->axes ? options->axes[i] : i;
        if (!rv_check_new_axis(cx, &axis, x->rank, &axes)) return NULL;
        named[i & 1] = axis;
    }
    bool is_euclidean = options->kind == RV_NORM_EUCLIDEAN, of_vectors = options->kind == RV_NORM_ORDER && count == 1;
    if (!is_euclidean && !of_vectors && count != 2)
        return rv_fail(cx, RV_ERROR_SHAPE, "that order is for %s, got %d axes of %s",
                       options->kind == RV_NORM_ORDER ? "vectors or matrices" : "matrices", count, rv_describe(x).text);
    bool is_spectral = options->kind == RV_NORM_NUCLEAR || (!is_euclidean && !of_vectors && fabs(options->ord) == 2);
    if (rv_is_complex(x->dtype) && !is_spectral && !(x = rv_abs(cx, x))) return NULL;
    rv_array *result = is_euclidean ? p_norm(cx, x, axes, 2)
                       : of_vectors ? vector_norm(cx, x, axes, options->ord)
                                    : matrix_norm(cx, x, named[0], named[1], options);
    if (result && result->dtype != rv_real_type(x->dtype)) result = rv_cast(cx, result, rv_real_type(x->dtype));
    return rv_with_weakness(cx, options->keepdims ? result : rv_without_axes(cx, result, axes), x->weak);
}

static rv_array *norm_of_rows(rv_ctx *cx, rv_array *x, int axis, const void *state) {
    rv_norm_options options = *(const rv_norm_options *)state;
    options.axes = &axis;
    return rv_norm(cx, x, &options);
}

rv_array *rv_norm(rv_ctx *cx, rv_array *x, const rv_norm_options *options) {
    static const rv_norm_options defaults;
    rv_frame frame = rv_enter_recording_with_complex(cx, "norm");
    if (!options) options = &defaults;
    rv_array *rows = options->axes && options->axis_count == 1
                         ? rv_row_by_row(cx, x, options->axes[0], (rv_axis_work){norm_of_rows, .state = options})
                         : NULL;
    return rv_leave(cx, frame, rows ? rows : norm(cx, rv_numbers_or_node(cx, x), options));
}
