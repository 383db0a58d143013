/* QR, and least squares by it. Only the columns are scaled, since scaling a row would change its weight in a fit. */
#include "ops/linalg/batch.h"
#include "ops/linalg/reflections.h"

typedef struct qr {
    rv_reflections q; /* its grid is the transpose of m, with that of b below it */
    rv_grid lower;    /* the transpose of R */
    double *scales;
} qr;

static bool factor(rv_ctx *cx, const rv_problem *problem, qr *job) {
    const rv_factor_kernels *kernels = rv_factor_for(cx->isa);
    const int64_t rows = problem->rows, columns = problem->columns, size = rv_lesser(rows, columns);
    const int64_t sides = problem->b.data ? problem->sides : 0;
    const rv_grid work = rv_new_grid(cx, columns + sides, rows);
    *job = (qr){{work, size, rows}, rv_new_grid(cx, size, size), rv_new_grid(cx, 1, columns).data};
    if (rv_failed(cx)) return false;
    rv_copy_grid(cx, work, rv_grid_transposed(problem->m), columns, rows);
    if (sides) rv_copy_grid(cx, rv_grid_at(work, columns, 0), rv_grid_transposed(problem->b), sides, rows);
    for (int64_t j = 0; j < columns; j++) {
        double *column = rv_grid_row(work, j);
        job->scales[j] = rv_scale_for(kernels->greatest(column, NULL, rows), 0);
        kernels->scale(column, column, rows, job->scales[j]);
    }
    return rv_triangulate(cx, job->q, columns + sides, job->lower);
}

void rv_factor_qr(rv_ctx *cx, rv_problem *problem) {
    qr job;
    if (!factor(cx, problem, &job)) return;
    const int64_t size = job.q.count, beyond = problem->columns - size;
    const rv_grid q = rv_form_q(cx, job.q), r = problem->results[1];
    if (!q.data) return;
    rv_scale_grid(cx, q, q, size, problem->rows, 1);
    rv_copy_grid(cx, problem->results[0], rv_grid_transposed(q), problem->rows, size);
    for (int64_t j = 0; j < problem->columns; j++) {
        double *column = rv_grid_row(j < size ? job.lower : job.q.vectors, j);
        rv_factor_for(cx->isa)->scale(column, column, size, 1 / job.scales[j]);
    }
    rv_copy_grid(cx, r, rv_grid_transposed(job.lower), size, size);
    if (beyond)
        rv_copy_grid(cx, rv_grid_at(r, 0, size), rv_grid_transposed(rv_grid_at(job.q.vectors, size, 0)), size, beyond);
}

void rv_solve_by_qr(rv_ctx *cx, rv_problem *problem) {
    const int64_t size = problem->columns, sides = problem->sides;
    qr job;
    if (!factor(cx, problem, &job)) return;
    const rv_grid x = problem->b.data ? rv_new_grid(cx, size, sides) : rv_form_q(cx, job.q),
                  r = rv_new_grid(cx, size, size);
    if (rv_failed(cx)) return;
    if (problem->b.data) rv_copy_grid(cx, x, rv_grid_transposed(rv_grid_at(job.q.vectors, size, 0)), size, sides);
    rv_copy_grid(cx, r, rv_grid_transposed(job.lower), size, size);
    if (!rv_check_pivots(cx, problem, r, size)) return;
    rv_negate_upper(cx, r, size);
    if (!rv_solve_upper(cx, r, x, size, sides)) return;
    for (int64_t i = 0; i < size; i++)
        rv_factor_for(cx->isa)->scale(rv_grid_row(problem->results[0], i), rv_grid_row(x, i), sides, job.scales[i]);
}
