/* Softmax. Along the axis that is innermost in memory, a kernel takes whole rows. Along any other, it is the textbook
 * formula, as two folds and two fused passes. */
#include <ravel/model.h>

#include "array/scope.h"
#include "kernels/softmax.h"
#include "loop/reader.h"
#include "ops/convert.h"
#include "ops/fold/fold_dense.h"
#include "ops/map/defer.h"
#include "ops/types.h"

/* The cost of one element, in simple operations. */
enum { ELEMENT_COST = 4 };

typedef struct softmax_job {
    const rv_softmax_kernels *kernels;
    rv_reader *reader;
    rv_array *result;
    int64_t length;
} softmax_job;

static void softmax_rows(void *state, int64_t begin, int64_t end, int worker) {
    const softmax_job *job = state;
    const char *in_place = rv_read_all(job->reader);
    int64_t length = job->length, most = rv_divide_up(RV_BLOCK, length);
    for (int64_t row = begin; row < end; row += most) {
        int64_t rows = rv_lesser(most, end - row), offset = row * length * rv_width(job->result->dtype);
        char *out = job->result->data + offset;
        if (!in_place) rv_read_into(job->reader, worker, row * length, rows * length, out);
        job->kernels->rows[job->result->dtype](out, in_place ? in_place + offset : out, rows, length);
    }
}

static rv_array *along_rows(rv_ctx *cx, rv_array *x, rv_dtype dtype, rv_lanes lanes) {
    int64_t cost = ELEMENT_COST * lanes.length;
    rv_isa isa = rv_isa_unless_short(cx->isa, lanes.length * rv_width(dtype) < RV_WIDE_RUN_BYTES);
    softmax_job job = {rv_softmax_for(isa), .result = rv_new(cx, dtype, x->rank, x->shape), .length = lanes.length};
    if (!job.result) return NULL;
    job.reader = rv_reader_open(cx, x, dtype, rv_workers(cx, lanes.outer, cost));
    if (!job.reader || !rv_parallel(cx, lanes.outer, cost, softmax_rows, &job)) return NULL;
    return rv_reader_close(cx, job.reader) ? job.result : NULL;
}

static rv_array *down_columns(rv_ctx *cx, rv_array *x, rv_dtype dtype, rv_axis_run axes) {
    rv_array *real = x->dtype == dtype ? x : rv_defer_cast(cx, x, dtype);
    rv_array *peak = rv_reduce_dense(cx, real, axes, &(rv_fold){.op = RV_MAX, .dtype = dtype});
    rv_array *shifted = rv_defer(cx, RV_SUB, (rv_array *[]){real, peak}, 2);
    rv_array *powers = rv_force(cx, rv_defer(cx, RV_EXP, &shifted, 1));
    rv_array *total = rv_reduce_dense(cx, powers, axes, &(rv_fold){.op = RV_ADD, .dtype = dtype});
    return rv_force(cx, rv_defer(cx, RV_DIV, (rv_array *[]){powers, total}, 2));
}

static rv_array *softmax(rv_ctx *cx, rv_array *x, int axis) {
    if (x->kind != RV_DEFERRED) x = rv_numbers(cx, x);
    if (!x || !rv_check_axis(cx, &axis, x->rank)) return NULL;
    rv_dtype dtype = rv_real_type(x->dtype);
    if (x->size == 0) return rv_new(cx, dtype, x->rank, x->shape);
    rv_route route = rv_plan_route(x, (uint64_t)1 << axis, false);
    if (!(x = rv_follow_route(cx, &route, x))) return NULL;
    rv_lanes lanes = rv_lanes_across(x, route.axes);
    rv_array *result = lanes.inner == 1 ? along_rows(cx, x, dtype, lanes) : down_columns(cx, x, dtype, route.axes);
    return rv_retrace_route(cx, &route, result, true);
}

rv_array *rv_softmax(rv_ctx *cx, rv_array *x, int axis) {
    rv_frame frame = rv_enter(cx, "softmax");
    return rv_leave(cx, frame, rv_given(cx, x) ? softmax(cx, x, axis) : NULL);
}
