/* Running folds of `outer x length x inner` by an associative built-in. A unit of work is a batch of small slabs, or a
 * strip of a large one's columns, and runs from top to bottom in blocks, so threads never change a result. The kernels
 * work in 64 bits, and results are narrowed block by block. */
#include "ops/fold/fold_dense.h"

#include "kernels/convert.h"
#include "kernels/scan.h"
#include "loop/reader.h"
#include "ops/convert.h"
#include "ops/fold/fold.h"
#include "ops/map/defer.h"

#include <math.h>

typedef struct scan_job {
    rv_scan_kernel *kernel;
    const rv_convert_kernels *convert;
    rv_dtype working, result;
    rv_lanes lanes;
    int64_t batch, strips;
    rv_reader *reader, *start;
    int64_t *scratch; /* for each worker, a block of totals and a block of results */
    char *out;
    atomic_bool overflowed;
} scan_job;

/* The block is contiguous, and starts at element `start`. */
static void scan_block(scan_job *job, int worker, int64_t start, int64_t slabs, int64_t rows, int64_t columns) {
    int64_t *totals = job->scratch + 2 * RV_BLOCK * worker, *wide = totals + RV_BLOCK, count = slabs * rows * columns;
    char *out = job->out + start * rv_width(job->result);
    bool narrows = job->working != job->result;
    if (job->kernel(narrows ? (void *)wide : out, rv_read(job->reader, worker, start, count), totals, slabs, rows,
                    columns))
        job->overflowed = true;
    if (narrows) job->convert->cast(out, job->result, wide, job->working, count);
}

static void scan_units(void *state, int64_t begin, int64_t end, int worker) {
    scan_job *job = state;
    rv_lanes lanes = job->lanes;
    for (int64_t unit = begin; unit < end; unit++) {
        int64_t slab = unit / job->strips * job->batch, slabs = rv_lesser(job->batch, lanes.outer - slab);
        int64_t column = unit % job->strips * RV_BLOCK, columns = rv_lesser(RV_BLOCK, lanes.inner - column);
        int64_t most = rv_greater(1, RV_BLOCK / lanes.inner);
        rv_read_into(job->start, worker, slab * lanes.inner + column, slabs * columns,
                     job->scratch + 2 * RV_BLOCK * worker);
        for (int64_t row = 0; row < lanes.length; row += most)
            scan_block(job, worker, (slab * lanes.length + row) * lanes.inner + column, slabs,
                       rv_lesser(most, lanes.length - row), columns);
    }
}

/* On 0 and 1, logic is the same as the bit operations. */
static rv_op kernel_op(rv_op op) {
    return op == RV_AND ? RV_BIT_AND : op == RV_OR ? RV_BIT_OR : op == RV_XOR ? RV_BIT_XOR : op;
}

/* A total that leaves the first item as it is, once it is cast to the totals' dtype. */
static rv_array *neutral_total(rv_ctx *cx, rv_op op, rv_dtype dtype) {
    if (op == RV_MIN || op == RV_MAX) return rv_float(cx, op == RV_MIN ? INFINITY : -INFINITY);
    return op == RV_ADD ? rv_float(cx, -0.0) : rv_identity(cx, op, dtype);
}

rv_array *rv_scan_dense(rv_ctx *cx, rv_array *x, int axis, const rv_fold *fold) {
    if (!x || rv_failed(cx)) return NULL;
    rv_array *result = rv_new(cx, fold->dtype, x->rank, x->shape);
    if (!result || result->size == 0) return result;

    rv_dtype total = rv_is_float(fold->dtype) ? RV_F64 : rv_total_type(fold->dtype);
    scan_job job = {.convert = rv_convert_for(cx->isa),
                    .working = fold->op == RV_ADD ? fold->dtype : total,
                    .result = fold->dtype,
                    .lanes = rv_lanes_of(x, axis),
                    .out = result->data};
    job.kernel = rv_scan_for(cx->isa)->op[kernel_op(fold->op)][job.working];
    job.batch = rv_greater(1, RV_BLOCK / (job.lanes.length * job.lanes.inner));
    job.strips = rv_divide_up(job.lanes.inner, RV_BLOCK);
    int64_t units = rv_divide_up(job.lanes.outer, job.batch) * job.strips, cost = x->size / units;
    int workers = rv_workers(cx, units, cost);

    int64_t lane_count = job.lanes.outer * job.lanes.inner;
    rv_array *start =
        fold->start ? fold->start : rv_stretched(cx, neutral_total(cx, fold->op, fold->dtype), 1, &lane_count);
    rv_array *source = fold->dtype == RV_BOOL && x->dtype != RV_BOOL ? rv_defer_cast(cx, x, RV_BOOL) : x;
    if (!start || !source) return NULL;
    job.start = rv_reader_open(cx, start, total, workers);
    job.reader = rv_reader_open(cx, source, job.working, workers);
    job.scratch = rv_scratch(cx, workers, 2 * RV_BLOCK * sizeof(int64_t));
    if (rv_failed(cx) || !rv_parallel(cx, units, cost, scan_units, &job) || !rv_reader_close(cx, job.reader))
        return NULL;
    return job.overflowed ? rv_fail_total_overflow(cx, x, fold) : result;
}
