/* Filters, as a formula on shifted views of the padded array, or for a large kernel as a sum over its windows. */
#include <ravel/image.h>

#include "coerce/convert.h"
#include "coerce/operand.h"
#include "coerce/types.h"
#include "graph/reduce.h"
#include "graph/view.h"
#include "ops/image/correlate.h"
#include "ops/image/formula.h"
#include "ops/signal/long_filter.h"

typedef struct filtering {
    rv_array *x, *k; /* x is padded */
    rv_stencil stencil;
    rv_dtype dtype;
} filtering;

static rv_array *unrolled_sum(rv_ctx *cx, const filtering *job) {
    rv_view_axis axes[RV_MAX_RANK];
    for (int i = 0; i < job->x->rank; i++) axes[i] = (rv_view_axis){job->stencil.shape.sizes[i], 1, i};
    rv_array *sum = NULL;
    for (int64_t tap = 0; tap < job->k->size && !rv_failed(cx); tap++) {
        int64_t origin[RV_MAX_RANK] = {0}, place[RV_MAX_RANK] = {0};
        rv_place_tap(&job->stencil, job->k, tap, origin);
        for (int i = 0; i < job->k->rank; i++) place[i] = origin[job->stencil.axes[i]];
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
        axes[i] = i < lead ? (rv_view_axis){job->k->shape[i], 1, job->stencil.axes[i]}
                           : (rv_view_axis){job->stencil.shape.sizes[i - lead], 1, i - lead};
    rv_array *terms = rv_map_node2(cx, &rv_mul_rule, job->dtype, rv_viewed(cx, job->x, NULL, rank, axes),
                                   rv_expanded(cx, job->k, lead, job->x->rank));
    if (!terms) return NULL;
    uint64_t taps = ((uint64_t)1 << lead) - 1;
    rv_array *sum = rv_reduce_node(cx, terms, taps, &(rv_fold){RV_ADD, .dtype = rv_total_type(job->dtype)});
    return rv_without_axes(cx, sum && sum->dtype != job->dtype ? rv_fit_node(cx, sum, job->dtype) : sum, taps);
}

/* Fills in the stencil, which starts with the shape of x. Gives k as it is to be applied. */
static rv_array *place_kernel(rv_ctx *cx, rv_stencil *stencil, rv_array *k, const rv_correlate_options *options,
                              bool reverses) {
    uint64_t named = 0;
    for (int i = 0; k && i < k->rank; i++) {
        int axis = options->axes ? options->axes[i] : i;
        if (!rv_check_new_axis(cx, &axis, stencil->shape.rank, &named)) return NULL;
        int64_t taps = k->shape[i];
        stencil->axes[i] = axis;
        stencil->widths[axis][reverses] = options->pads ? taps / 2 : 0;
        stencil->widths[axis][!reverses] = options->pads ? (taps - 1) / 2 : 0;
        if (!options->pads) stencil->shape.sizes[axis] = rv_greater(stencil->shape.sizes[axis] - taps + 1, 0);
        if (reverses) k = rv_sliced(cx, k, i, taps - 1, taps, -1);
    }
    return k;
}

static rv_array *with_shortcut(rv_ctx *cx, rv_array *graph, rv_array *x, const filtering *job) {
    bool is_at_hand = rv_is_node(x) ? rv_node_of(x)->shortcut != NULL : x->contiguous;
    if (!graph || !is_at_hand || x->dtype != RV_F32 || job->dtype != RV_F32 || !rv_may_use_kernel(cx, graph))
        return graph;
    rv_array *arguments[] = {x, rv_as(cx, job->k, RV_F32),
                             rv_from(cx, &job->stencil, RV_U8, RV_DIMS(sizeof job->stencil))};
    return rv_failed(cx) ? NULL : rv_shortcut_node(cx, graph, rv_correlate_floats, arguments, RV_COUNT(arguments));
}

static rv_array *filter(rv_ctx *cx, rv_array *x, rv_array *k, const rv_correlate_options *options, bool reverses) {
    if (!rv_present(cx, x) || !rv_present(cx, k) || !(x = rv_numbers_or_node(cx, x))) return NULL;
    if (!(k = rv_is_computable(k) ? rv_numbers(cx, k) : k)) return NULL;
    if (k->rank == 0 || k->rank > x->rank || k->size == 0)
        return rv_fail(cx, RV_ERROR_SHAPE, "k has shape %s, but needs weights along one or more axes of shape %s",
                       rv_describe_shape(k).text, rv_describe_shape(x).text);
    if ((unsigned)options->border > RV_PAD_REFLECT)
        return rv_fail(cx, RV_ERROR_VALUE, "%d is not a border", (int)options->border);
    filtering job = {.stencil = {rv_dims_of(x), .border = options->border},
                     .dtype = rv_result_type(&rv_mul_rule, (rv_array *[]){x, k})};
    if (!(k = job.k = place_kernel(cx, &job.stencil, rv_fitted(cx, k, job.dtype), options, reverses))) return NULL;
    const int64_t *shape = job.stencil.shape.sizes;
    if (rv_product(shape, x->rank) == 0) return rv_new(cx, job.dtype, x->rank, shape);
    job.x = rv_holds(job.dtype, x->dtype) ? x : rv_fitted(cx, x, job.dtype);
    if (options->pads)
        job.x = rv_pad(cx, job.x, rv_from(cx, job.stencil.widths, RV_I64, RV_DIMS(x->rank, 2)), NULL, options->border);
    if (!job.x) return NULL;
    if (rv_is_long_filter(job.x, k, job.stencil.axes[0])) return rv_long_filter(cx, job.x, k, job.stencil.axes[0]);
    if (k->size > RV_MOST_UNROLLED_TAPS) return sum_of_windows(cx, &job);
    return with_shortcut(cx, unrolled_sum(cx, &job), x, &job);
}

rv_array *rv_correlate(rv_ctx *cx, rv_array *x, rv_array *k, const rv_correlate_options *options) {
    rv_frame frame = rv_enter_recording(cx, "correlate");
    return rv_leave_strong(cx, frame, filter(cx, x, k, options ? options : &(rv_correlate_options){0}, false));
}

rv_array *rv_convolve(rv_ctx *cx, rv_array *x, rv_array *k, const rv_correlate_options *options) {
    rv_frame frame = rv_enter_recording(cx, "convolve");
    return rv_leave_strong(cx, frame, filter(cx, x, k, options ? options : &(rv_correlate_options){0}, true));
}
