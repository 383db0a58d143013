/* Without a planner, the folded axis is read last, so that each result comes from a row, or from one block of it. */
#include "run/direct_fold.h"

#include "array/scope.h"
#include "graph/view.h"
#include "kernels/sum.h"
#include "run/engine.h"
#include "run/job.h"
#include "run/reducer.h"

#include <string.h>

enum { MOST_ROWS = 32, MOST_WAYS = 16 };

typedef struct folding folding;
struct folding {
    /* Gives results [first, first + rows), from `length` elements each. Several lie end to end, within one read. */
    void (*fold_rows)(const folding *job, int worker, int64_t first, int64_t rows, int64_t start, int64_t length);
    rv_reader *reader;
    rv_array *out;
    rv_reducer reducer;
    int ways;                      /* of a sum */
    int64_t length, block, blocks; /* of a row */
};

static void add_rows(const folding *job, int worker, int64_t first, int64_t rows, int64_t start, int64_t length) {
    const rv_row_sum_kernels *kernels = rv_row_sum_for(job->reducer.isa);
    double totals[MOST_ROWS * MOST_WAYS];
    for (int64_t i = 0; i < rows * job->ways; i++) totals[i] = -0.0;
    for (int64_t done = 0; done < length; done += RV_BLOCK) {
        int64_t columns = rv_lesser(RV_BLOCK, length - done);
        kernels->along[job->reducer.input](totals, rv_read(job->reader, worker, start + done, rows * columns), rows,
                                           columns, columns, job->ways);
    }
    kernels->settle((double *)job->out->data + first, totals, rows, job->ways);
}

static void search_rows(const folding *job, int worker, int64_t first, int64_t rows, int64_t start, int64_t length) {
    const rv_reducer *reducer = &job->reducer;
    int64_t values[MOST_ROWS], positions[MOST_ROWS] = {0}, width = rv_width(job->out->dtype);
    for (int64_t i = 0; i < rows; i++)
        memcpy((char *)values + i * rv_width(reducer->total), &reducer->first_total, sizeof(rv_element));
    int64_t step = rv_read_all(job->reader) ? RV_FOLD_LONGEST_ROW : RV_BLOCK;
    for (int64_t done = 0; done < length; done += step) {
        int64_t columns = rv_lesser(step, length - done);
        const void *data = rv_read(job->reader, worker, start + done, rows * columns);
        reducer->folder->rows((rv_totals){values, positions},
                              &(rv_patch){data, rows, columns, columns, done, reducer->flip, NULL});
    }
    memcpy(job->out->data + first * width, reducer->extra ? positions : values, (size_t)(rows * width));
}

static void fold_range(void *state, int64_t begin, int64_t end, int worker) {
    const folding *job = state;
    int64_t together = job->blocks > 1 ? 1 : rv_greater(1, rv_lesser(MOST_ROWS, RV_BLOCK / job->length));
    for (int64_t first = begin; first < end; first += together) {
        int64_t column = first % job->blocks * job->block;
        job->fold_rows(job, worker, first, rv_lesser(together, end - first), first / job->blocks * job->length + column,
                       rv_lesser(job->block, job->length - column));
    }
}

/* A vector of the results. `x` holds rows of `length`, in row-major order. */
static rv_array *run_folding(rv_ctx *cx, folding job, rv_array *x, rv_dtype dtype) {
    job.blocks = rv_divide_up(job.length, job.block);
    rv_job work = rv_job_of(cx, x->size / job.length * job.blocks, job.block);
    job.reader = rv_job_reader(cx, work, x, job.reducer.input);
    job.out = rv_new_vector(cx, dtype, work.count);
    return job.out && (!work.count || rv_run_job(cx, work, fold_range, &job)) ? job.out : NULL;
}

/* In the order that graph/reduce.c gives: blocks, and then their totals in the same way. */
static rv_array *sum_rows(rv_ctx *cx, rv_array *x, rv_around around) {
    folding job = {add_rows, .reducer = {.isa = cx->isa, .input = x->dtype, .total = RV_F64},
                   .ways = rv_ways_of_sum(around), .length = around.length,
                   .block = rv_lesser(around.length, rv_block_of(RV_ADD, x->dtype, around))};
    rv_array *totals = run_folding(cx, job, x, RV_F64);
    around.length = rv_divide_up(around.length, job.block);
    return totals && around.length > 1 ? sum_rows(cx, totals, around) : totals;
}

static rv_array *with_axis_last(rv_ctx *cx, rv_array *x, int axis) { return rv_axis_moved(cx, x, axis, x->rank - 1); }

static rv_array *shaped_like(rv_ctx *cx, rv_array *results, const rv_array *x, uint64_t axes) {
    int64_t shape[RV_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) shape[axis] = axes >> axis & 1 ? 1 : x->shape[axis];
    return results ? rv_new_view(cx, results, results->data, x->rank, shape, NULL) : NULL;
}

static rv_array *search(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold, const rv_folder *const *folders) {
    bool has_one_axis = axes && !(axes & (axes - 1));
    int64_t length = has_one_axis ? x->shape[__builtin_ctzll(axes)] : x->size;
    folding job = {search_rows, .reducer.extra = fold->position ? RV_POSITION : RV_NO_EXTRA, .length = length,
                   .block = length};
    rv_choose_extreme(&job.reducer, folders, x->dtype == RV_BOOL ? RV_U8 : x->dtype, fold->op == RV_MIN);
    rv_array *rows = has_one_axis ? with_axis_last(cx, x, __builtin_ctzll(axes)) : x;
    return rows ? shaped_like(cx, run_folding(cx, job, rows, fold->dtype), x, axes) : NULL;
}

rv_array *rv_sum_along(rv_ctx *cx, rv_array *x, int axis) {
    if (!x) return NULL;
    uint64_t axes = (uint64_t)1 << axis;
    if (cx->engine->reduce) return cx->engine->reduce(cx, x, axes, &(rv_fold){RV_ADD, .dtype = x->dtype});
    rv_array *rows = with_axis_last(cx, x, axis), *sums = rows ? sum_rows(cx, rows, rv_around_axis(x, axis)) : NULL;
    return shaped_like(cx, sums ? cx->engine->convert(cx, sums, x->dtype, false) : NULL, x, axes);
}

rv_array *rv_greatest_along(rv_ctx *cx, rv_array *x, int axis) {
    if (!x) return NULL;
    uint64_t axes = (uint64_t)1 << axis;
    rv_fold fold = {RV_MAX, .dtype = x->dtype};
    if (cx->engine->reduce) return cx->engine->reduce(cx, x, axes, &fold);
    return search(cx, x, axes, &fold, rv_row_fold_for(cx->isa)->extreme);
}

rv_array *rv_position_along(rv_ctx *cx, rv_array *x, uint64_t axes, rv_op op) {
    if (!x) return NULL;
    rv_fold fold = {op, RV_I64, .position = true};
    if (cx->engine->reduce) return cx->engine->reduce(cx, x, axes, &fold);
    return search(cx, x, axes, &fold, rv_row_fold_for(cx->isa)->first_extreme);
}
