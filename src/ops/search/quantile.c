/* quantile, by NumPy's linear method. A few quantiles of a long row are selected in ascending order, each among the
 * keys that the last one left above it. Otherwise the row is sorted. */
#include <ravel/arrange.h>
#include <ravel/search.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/ragged/ragged.h"
#include "ops/ragged/rolling.h"
#include "ops/search/keys.h"
#include "ops/search/quantile.h"

#include <math.h>
#include <string.h>

typedef struct quantile_job {
    const rv_key_kernels *kernels;
    rv_dtype key_type;
    int64_t rows, length;
    const double *fractions;
    const int64_t *ascending; /* the order of the fractions */
    int64_t fraction_count;
    bool skipnan;
    double *out;
} quantile_job;

static double value_at(const quantile_job *job, const void *keys, int64_t index) {
    union {
        int32_t narrow;
        int64_t wide;
    } key = {.wide = rv_key_at(keys, job->key_type, index)};
    if (rv_width(job->key_type) == 4) key.narrow = (int32_t)key.wide;
    job->kernels->decode(&key, job->key_type, 1);
    return rv_number_to_float(rv_load_number(&key, job->key_type));
}

static void quantiles_of_row(const void *data, int64_t row, void *keys, int64_t *spare) {
    (void)spare;
    const quantile_job *job = data;
    int64_t width = rv_width(job->key_type), length = job->length, count = length, settled = 0;
    if (rv_is_float(job->key_type)) count = job->kernels->count_below(keys, length, width == 4 ? INT32_MAX : INT64_MAX);
    bool undefined = count == 0 || (count < length && !job->skipnan);
    bool selects = length > 64 && job->fraction_count <= 8;
    if (!undefined && !selects) job->kernels->sort(keys, length, 0, length);
    for (int64_t i = 0; i < job->fraction_count; i++) {
        double *out = job->out + job->ascending[i] * job->rows + row;
        *out = NAN;
        if (undefined) continue;
        double place = job->fractions[job->ascending[i]] * (double)(count - 1);
        int64_t below = (int64_t)place, above = rv_lesser(below + 1, count - 1);
        if (selects && above >= settled) {
            job->kernels->sort((char *)keys + settled * width, length - settled, rv_greater(below - settled, 0),
                               above + 1 - settled);
            settled = above + 1;
        }
        *out = rv_between(value_at(job, keys, below), value_at(job, keys, above), place - (double)below);
    }
}

static bool check_fractions(rv_ctx *cx, const rv_array *fractions) {
    for (int64_t i = 0; i < fractions->size; i++) {
        const double *fraction = (const double *)fractions->data + i;
        if (!(*fraction >= 0 && *fraction <= 1))
            return rv_fail(cx, RV_ERROR_VALUE, "q must be from 0 to 1, got %s",
                           rv_describe_element(fraction, RV_F64).text);
    }
    return true;
}

/* The axes of q, then those of the rows. */
static rv_array *new_result(rv_ctx *cx, const rv_array *q, const rv_array *rows) {
    if (!rows) return NULL;
    int64_t shape[2 * RV_MAX_RANK];
    int rank = q->rank + rows->rank - 1;
    for (int axis = 0; axis < rank; axis++) shape[axis] = axis < q->rank ? q->shape[axis] : rows->shape[axis - q->rank];
    return rv_new(cx, RV_F64, rank, shape);
}

/* Over windows, one fraction at a time. NULL with no error if x has none along the axis. */
static rv_array *rolling_quantiles(rv_ctx *cx, rv_array *x, const rv_array *q, const rv_array *fractions, int axis,
                                   bool skipnan) {
    rv_array *out = NULL;
    for (int64_t i = 0; i < q->size; i++) {
        rv_array *each = rv_rolling_quantile(cx, x, axis, ((const double *)fractions->data)[i], skipnan);
        if (!each || q->rank == 0) return each;
        if (!out && !(out = new_result(cx, q, rv_axis_moved(cx, x, axis, x->rank - 1)))) return NULL;
        memcpy(out->data + i * each->size * 8, each->data, (size_t)each->size * 8);
        rv_discard(cx, each);
    }
    return out;
}

static rv_array *quantile(rv_ctx *cx, rv_array *x, rv_array *q, int axis, bool skipnan) {
    if (axis != RV_ALL_AXES && !rv_check_axis(cx, &axis, x->rank)) return NULL;
    if ((axis == RV_ALL_AXES ? x->size : x->shape[axis]) == 0)
        return rv_fail(cx, RV_ERROR_VALUE, "%s is empty, so it has no quantiles", rv_describe(x).text);
    rv_dtype key_type = rv_key_type(x->dtype), dtype = rv_real_type(x->dtype);
    if (!q->weak && q->dtype == RV_F64) dtype = RV_F64;
    rv_array *fractions = rv_reshaped(cx, rv_as(cx, q, RV_F64), 1, &q->size);
    if (rv_failed(cx) || !check_fractions(cx, fractions)) return NULL;
    rv_array *rolled = axis == RV_ALL_AXES ? NULL : rolling_quantiles(cx, x, q, fractions, axis, skipnan);
    if (rolled) return rv_with_weakness(cx, rv_as(cx, rolled, dtype), x->weak && q->weak);
    rv_array *rows =
        axis == RV_ALL_AXES ? rv_reshaped(cx, rv_as(cx, x, key_type), 1, &x->size) : rv_rows_of(cx, x, axis);
    if (!rows) return NULL;
    rv_array *ascending = rv_sort_index(cx, fractions, NULL), *out = new_result(cx, q, rows);
    if (rv_failed(cx)) return NULL;
    int64_t length = rows->shape[rows->rank - 1];
    quantile_job job = {.kernels = rv_key_kernels_for(cx, key_type),
                        .key_type = key_type,
                        .rows = rows->size / length,
                        .length = length,
                        .fractions = (const double *)fractions->data,
                        .ascending = (const int64_t *)ascending->data,
                        .fraction_count = q->size,
                        .skipnan = skipnan,
                        .out = (double *)out->data};
    rv_each_row(cx, rows, (rv_row_work){.task = quantiles_of_row, .job = &job});
    return rv_with_weakness(cx, rv_as(cx, out, dtype), x->weak && q->weak);
}

typedef struct quantile_request {
    rv_array *q;
    bool skipnan;
} quantile_request;

/* The axes of q come last. */
static rv_array *quantile_along(rv_ctx *cx, rv_array *x, int axis, const void *state) {
    const quantile_request *request = state;
    rv_array *result = rv_quantile(cx, x, request->q, axis, request->skipnan);
    for (int i = 0; result && rv_is_dense(result) && i < request->q->rank; i++)
        result = rv_axis_moved(cx, result, 0, result->rank - 1);
    return result;
}

static rv_array *quantile_of_rows(rv_ctx *cx, rv_array *x, rv_array *q, int axis, bool skipnan) {
    if (!(q = rv_numbers(cx, q))) return NULL;
    rv_array *result =
        rv_row_by_row(cx, x, axis, (rv_axis_work){quantile_along, .state = &(quantile_request){q, skipnan}});
    if (result && q->rank && !rv_is_dense(result))
        return rv_fail(cx, RV_ERROR_SHAPE, "the result would be ragged, so q must be one number");
    for (int i = 0; result && i < q->rank; i++) result = rv_axis_moved(cx, result, result->rank - 1, 0);
    return result && q->rank ? rv_as(cx, result, result->dtype) : result;
}

rv_array *rv_quantile(rv_ctx *cx, rv_array *x, rv_array *q, int axis, bool skipnan) {
    rv_frame frame = rv_enter(cx, "quantile");
    if (x && x->marked && axis == RV_ALL_AXES) x = rv_vectorize(cx, x, RV_ATOMS);
    rv_array *rows = rv_kind_of(x) == RV_LIST ? quantile_of_rows(cx, x, q, axis, skipnan) : NULL;
    if (rows) return rv_leave(cx, frame, rows);
    if (rv_given(cx, x) && rv_given(cx, q)) {
        x = rv_numbers(cx, x);
        q = rv_numbers(cx, q);
    }
    return rv_leave(cx, frame, rv_failed(cx) ? NULL : quantile(cx, x, q, axis, skipnan));
}
