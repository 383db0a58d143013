/* Filters, as a formula on shifted views of the padded array, or for a large kernel as a sum over its windows. */
#include <ravel/image.h>

#include "coerce/cells.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/reduce.h"
#include "graph/view.h"
#include "ops/image/formula.h"

/* A longer formula would be computed in parts, and its f32 sum could drift. */
enum { MOST_UNROLLED_TAPS = 49 };

typedef struct filtering {
    rv_array *x, *k; /* x is padded */
    int axes[RV_MAX_RANK];
    rv_dims shape; /* of the result */
    rv_dtype dtype;
} filtering;

static rv_array *unrolled_sum(rv_ctx *cx, const filtering *job) {
    rv_view_axis axes[RV_MAX_RANK];
    for (int i = 0; i < job->x->rank; i++) axes[i] = (rv_view_axis){job->shape.sizes[i], 1, i};
    rv_array *sum = NULL;
    for (int64_t tap = 0; tap < job->k->size && !rv_failed(cx); tap++) {
        int64_t origin[RV_MAX_RANK] = {0}, place[RV_MAX_RANK] = {0}, rest = tap;
        for (int i = job->k->rank - 1; i >= 0; rest /= job->k->shape[i--])
            origin[job->axes[i]] = place[i] = rest % job->k->shape[i];
        rv_array *weight = rv_viewed(cx, job->k, place, 0, axes);
        bool is_whole = weight && rv_is_dense(weight) && !rv_is_float(job->dtype);
        if (sum && is_whole && rv_to_float(cx, weight) == 0) continue;
        rv_array *shifted = rv_viewed(cx, job->x, origin, job->x->rank, axes);
        rv_array *term = rv_map_node2(cx, &rv_mul_rule, job->dtype, shifted, weight);
        sum = sum ? rv_combined(cx, &rv_add_rule, sum, term) : term;
    }
    return sum;
}

/* The kernel's axes go first, so that vectors lie along the result. */
static rv_array *sum_of_windows(rv_ctx *cx, const filtering *job) {
    int lead = job->k->rank, rank = lead + job->x->rank;
    if (rank > RV_MAX_RANK) return rv_fail(cx, RV_ERROR_LIMIT, "x and k have more than %d axes in all", RV_MAX_RANK);
    rv_view_axis axes[RV_MAX_RANK];
    for (int i = 0; i < rank; i++)
        axes[i] = i < lead ? (rv_view_axis){job->k->shape[i], 1, job->axes[i]}
                           : (rv_view_axis){job->shape.sizes[i - lead], 1, i - lead};
    rv_array *terms = rv_map_node2(cx, &rv_mul_rule, job->dtype, rv_viewed(cx, job->x, NULL, rank, axes),
                                   rv_expanded(cx, job->k, lead, job->x->rank));
    if (!terms) return NULL;
    uint64_t taps = ((uint64_t)1 << lead) - 1;
    rv_array *sum = rv_reduce_node(cx, terms, taps, &(rv_fold){RV_ADD, .dtype = rv_total_type(job->dtype)});
    return rv_without_axes(cx, sum && sum->dtype != job->dtype ? rv_fit_node(cx, sum, job->dtype) : sum, taps);
}

static rv_array *filter(rv_ctx *cx, rv_array *x, rv_array *k, const rv_correlate_options *options, bool reverses) {
    if (!rv_present(cx, x) || !rv_present(cx, k) || !(x = rv_numbers_or_node(cx, x))) return NULL;
    if (!(k = rv_is_computable(k) ? rv_numbers(cx, k) : k)) return NULL;
    if (k->rank == 0 || k->rank > x->rank || k->size == 0)
        return rv_fail(cx, RV_ERROR_SHAPE, "k has shape %s, but needs weights along one or more axes of shape %s",
                       rv_describe_shape(k).text, rv_describe_shape(x).text);
    if ((unsigned)options->border > RV_PAD_REFLECT)
        return rv_fail(cx, RV_ERROR_VALUE, "%d is not a border", (int)options->border);
    filtering job = {.shape = rv_dims_of(x), .dtype = rv_result_type(&rv_mul_rule, (rv_array *[]){x, k})};
    int64_t widths[RV_MAX_RANK][2] = {{0}};
    uint64_t named = 0;
    k = rv_fitted(cx, k, job.dtype);
    for (int i = 0; k && i < k->rank; i++) {
        job.axes[i] = options->axes ? options->axes[i] : i;
        if (!rv_check_new_axis(cx, &job.axes[i], x->rank, &named)) return NULL;
        int64_t taps = k->shape[i], *width = widths[job.axes[i]], *length = &job.shape.sizes[job.axes[i]];
        width[reverses] = taps / 2;
        width[!reverses] = (taps - 1) / 2;
        if (!options->pads) *length = rv_greater(*length - taps + 1, 0);
        if (reverses) k = rv_sliced(cx, k, i, taps - 1, taps, -1);
    }
    if (!(job.k = k)) return NULL;
    if (rv_product(job.shape.sizes, x->rank) == 0) return rv_new(cx, job.dtype, x->rank, job.shape.sizes);
    if (!rv_holds(job.dtype, x->dtype)) x = rv_fitted(cx, x, job.dtype);
    if (x && options->pads) x = rv_pad(cx, x, rv_from(cx, widths, RV_I64, RV_DIMS(x->rank, 2)), NULL, options->border);
    if (!(job.x = x)) return NULL;
    return k->size <= MOST_UNROLLED_TAPS ? unrolled_sum(cx, &job) : sum_of_windows(cx, &job);
}

rv_array *rv_correlate(rv_ctx *cx, rv_array *x, rv_array *k, const rv_correlate_options *options) {
    rv_frame frame = rv_enter_recording(cx, "correlate");
    return rv_leave_strong(cx, frame, filter(cx, x, k, options ? options : &(rv_correlate_options){0}, false));
}

rv_array *rv_convolve(rv_ctx *cx, rv_array *x, rv_array *k, const rv_correlate_options *options) {
    rv_frame frame = rv_enter_recording(cx, "convolve");
    return rv_leave_strong(cx, frame, filter(cx, x, k, options ? options : &(rv_correlate_options){0}, true));
}
