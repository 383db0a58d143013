/* Small matrices go through the kernels a vector's width at a time, and threads share them out. Large ones go one by
 * one, and threads share their products. Either way, the first matrix with a flaw is the one that is reported. */
#include "ops/linalg/batch.h"

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/linalg/grid.h"
#include "run/job.h"

#include <math.h>

enum {
    GROUP = RV_LANE_BYTES / sizeof(double), /* matrices that fill the widest vector */
    LANE_AREA = RV_LANE_SIDE * RV_LANE_SIDE /* beyond which a group's matrices leave L1 */
};

typedef struct lane_job {
    const rv_matrix_batch *batch;
    const rv_matrices_kernels *kernels;
    int64_t count, area, worker_bytes;
    char *workspaces;
    rv_matrix_fault *faults; /* each worker's first */
} lane_job;

static void keep_first(rv_matrix_fault *first, rv_matrix_fault fault) {
    if (fault.flaw && (!first->flaw || fault.matrix < first->matrix)) *first = fault;
}

static void run_groups(void *state, int64_t begin, int64_t end, int worker) {
    const lane_job *job = state;
    keep_first(&job->faults[worker], job->kernels->across(job->batch, begin * GROUP, rv_lesser(end * GROUP, job->count),
                                                          job->workspaces + worker * job->worker_bytes, job->area));
}

static int64_t area_of(const rv_matrix_batch *batch) { return batch->rows * rv_greater(batch->columns, batch->sides); }

/* Matrices above the smallest repay the lanes only if they fill enough of them. */
static bool suits_lanes(const rv_matrix_batch *batch, int64_t count) {
    if (batch->rows > LANE_AREA) return false;
    if (count < GROUP / 2) return area_of(batch) <= RV_SMALL_SIDE * RV_SMALL_SIDE;
    /* Cholesky has no pivots, so it has no limit on its side, and gains for longest. */
    return area_of(batch) <= (batch->task == RV_TASK_CHOLESKY ? 4 * LANE_AREA : LANE_AREA);
}

static rv_matrix_fault run_in_lanes(rv_ctx *cx, const rv_matrix_batch *batch, int64_t count) {
    const int64_t area = area_of(batch) + RV_SMALL_SIDE, groups = rv_divide_up(count, GROUP);
    const int64_t sweeps = rv_iterates(batch->task) ? 8 : 1;
    const int64_t cost = 2 * sweeps * area * (rv_lesser(batch->rows, batch->columns) + GROUP);
    rv_job work = rv_job_of(cx, groups, cost);
    lane_job job = {batch, rv_matrices_for(cx->isa), count, area, RV_LANE_AREAS * area * RV_LANE_BYTES, NULL, NULL};
    rv_matrix_fault first = {0};
    job.workspaces = rv_job_scratch(cx, work, job.worker_bytes + (int64_t)sizeof first);
    if (!job.workspaces) return first;
    job.faults = (rv_matrix_fault *)(job.workspaces + work.workers * job.worker_bytes);
    for (int i = 0; i < work.workers; i++) job.faults[i] = first;
    rv_run_job(cx, work, run_groups, &job);
    for (int i = 0; i < work.workers; i++) keep_first(&first, job.faults[i]);
    return first;
}

/* Matrix `index` of a run of them. */
static rv_grid matrix_at(const void *run, int64_t index, int64_t rows, int64_t columns) {
    return (rv_grid){run ? (double *)run + index * rows * columns : NULL, columns};
}

static rv_matrix_fault run_in_turn(rv_ctx *cx, const rv_request *request, const rv_matrix_batch *batch, int64_t count) {
    rv_problem problem = {batch->rows, batch->columns, batch->sides, .tolerance = batch->tolerance};
    for (int64_t i = 0; i < count && !problem.fault.flaw && rv_proceed(cx); i++) {
        problem.m = matrix_at(batch->m, i, batch->rows, batch->columns);
        problem.b = matrix_at(batch->b, i, batch->rows, batch->sides);
        for (int k = 0; k < RV_COUNT(problem.results); k++) {
            const rv_result_shape *shape = &request->shapes[k];
            problem.results[k] = matrix_at(batch->results[k], i, shape->rank > 0 ? shape->sizes[0] : 1,
                                           shape->rank > 1 ? shape->sizes[1] : 1);
        }
        problem.greatest = rv_factor_for(cx->isa)->greatest(problem.m.data, NULL, batch->rows * batch->columns);
        if (isfinite(problem.greatest)) {
            rv_frame frame = rv_enter(cx, NULL);
            request->method(cx, &problem);
            rv_leave(cx, frame, NULL);
        } else if (batch->task == RV_TASK_DETERMINANT) {
            for (int k = 0; k < RV_COUNT(problem.results); k++)
                if (problem.results[k].data) *problem.results[k].data = NAN;
        } else {
            rv_flawed(&problem, RV_NOT_FINITE, 0);
        }
        problem.fault.matrix = i;
    }
    return problem.fault;
}

static bool holds_nan(const rv_matrix_batch *batch, int64_t matrix) {
    const int64_t size = batch->rows * batch->columns;
    for (int64_t i = matrix * size; i < (matrix + 1) * size; i++)
        if (isnan(rv_load_number((const char *)batch->m + i * rv_width(batch->m_type), batch->m_type).f)) return true;
    return false;
}

static bool report(rv_ctx *cx, const rv_array *m, const rv_matrix_batch *batch, rv_matrix_fault fault) {
    if (rv_failed(cx)) return false;
    rv_fail(cx, RV_ERROR_VALUE, "the [%lld, %lld] matrix ", (long long)batch->rows, (long long)batch->columns);
    int64_t place[RV_MAX_RANK], index = fault.matrix;
    for (int axis = m->rank - 3; axis >= 0; axis--) place[axis] = rv_take_digit(&index, m->shape[axis]);
    if (m->rank > 2) rv_elaborate(cx, "at %s ", rv_describe_dims(m->rank - 2, place).text);
    const long long column = fault.column;
    switch (fault.flaw) {
    case RV_NOT_FINITE: rv_elaborate(cx, "holds %s", holds_nan(batch, fault.matrix) ? "NaN" : "an infinity"); break;
    case RV_SINGULAR: rv_elaborate(cx, "is singular: column %lld depends on those before it", column); break;
    case RV_NOT_SYMMETRIC: rv_elaborate(cx, "is not symmetric; average it with its transpose if it should be"); break;
    case RV_NOT_POSITIVE: rv_elaborate(cx, "is not positive definite, from column %lld on", column); break;
    default: rv_elaborate(cx, "made an iteration that did not converge");
    }
    return false;
}

static rv_array *new_result(rv_ctx *cx, const rv_array *m, const rv_result_shape *shape, rv_dtype dtype) {
    int64_t sizes[RV_MAX_RANK];
    for (int axis = 0; axis < m->rank; axis++)
        sizes[axis] = axis < m->rank - 2 ? m->shape[axis] : shape->sizes[axis - m->rank + 2];
    return rv_new(cx, dtype, m->rank - 2 + shape->rank, sizes);
}

bool rv_run_batch(rv_ctx *cx, const rv_request *request, rv_array *results[3]) {
    rv_array *m = request->m, *b = request->b;
    const int64_t rows = m->shape[m->rank - 2], count = rv_product(m->shape, m->rank - 2);
    rv_matrix_batch batch = {request->task, rows, m->shape[m->rank - 1], .tolerance = request->tolerance};
    if (request->task == RV_TASK_SOLVE) batch.sides = b ? b->shape[b->rank - 1] : rows;
    const bool in_lanes = suits_lanes(&batch, count);
    batch.m_type = in_lanes ? rv_real_type(m->dtype) : RV_F64;
    batch.b_type = in_lanes && b ? rv_real_type(b->dtype) : RV_F64;
    batch.result_type = in_lanes ? request->dtype : RV_F64;
    for (int k = 0; k < RV_COUNT(batch.results); k++) {
        results[k] = request->shapes[k].wanted ? new_result(cx, m, &request->shapes[k], batch.result_type) : NULL;
        batch.results[k] = results[k] ? results[k]->data : NULL;
    }
    if (m->size > 0 && (!b || b->size > 0)) {
        m = rv_as(cx, m, batch.m_type);
        if (b) b = rv_as(cx, b, batch.b_type);
        if (rv_failed(cx)) return false;
        batch.m = m->data;
        batch.b = b ? b->data : NULL;
        rv_matrix_fault fault = in_lanes ? run_in_lanes(cx, &batch, count) : run_in_turn(cx, request, &batch, count);
        if (fault.flaw) return report(cx, m, &batch, fault);
    }
    for (int k = 0; k < RV_COUNT(batch.results) && batch.result_type != request->dtype; k++)
        if (results[k]) results[k] = rv_as(cx, results[k], request->dtype);
    return !rv_failed(cx);
}

bool rv_check_pivots(rv_ctx *cx, rv_problem *problem, rv_grid upper, int64_t size) {
    double least = INFINITY;
    int64_t column = 0;
    for (int64_t k = 0; k < size; k++) {
        const double pivot = fabs(rv_grid_row(upper, k)[k]);
        if (!(pivot > problem->tolerance)) return rv_flawed(problem, RV_SINGULAR, k);
        if (pivot < least) least = pivot, column = k;
    }
    if (least * least >= RV_DOUBTFUL_PIVOT * problem->tolerance) return true;
    double *x = rv_new_grid(cx, 1, size).data;
    for (int64_t k = column; x && k >= 0; k--) {
        const double *row = rv_grid_row(upper, k);
        double rest = k == column;
        for (int64_t j = k + 1; j <= column; j++) rest -= row[j] * x[j];
        x[k] = rest / row[k];
        if (fabs(x[k]) * problem->tolerance >= 1) return rv_flawed(problem, RV_SINGULAR, column);
    }
    return x;
}

rv_grid rv_load_symmetric(rv_ctx *cx, rv_problem *problem, int64_t rows) {
    const int64_t size = problem->rows;
    rv_grid work = rv_new_grid(cx, rows, size);
    if (!work.data) return work;
    rv_copy_grid(cx, work, rv_grid_transposed(problem->m), size, size);
    for (int64_t i = 0; i < size; i++) {
        double gap = rv_factor_for(cx->isa)->greatest(rv_grid_row(work, i), rv_grid_row(problem->m, i), i);
        if (gap <= problem->greatest * problem->tolerance) continue;
        rv_flawed(problem, RV_NOT_SYMMETRIC, 0);
        return (rv_grid){NULL, 0};
    }
    return work;
}
