/* Running a task on each matrix of an array. */
#pragma once

#include "array/value.h"
#include "kernels/factor.h"
#include "kernels/matrices.h"

/* One large matrix of a batch, with its right side and results, as rv_matrix_batch describes them. Nothing is padded.
 */
typedef struct rv_problem {
    int64_t rows, columns, sides;
    rv_grid m, b, results[3]; /* the data is NULL where there is none */
    double tolerance;
    double greatest; /* of m's magnitudes, which are finite */
    rv_matrix_fault fault;
} rv_problem;

/* Fills the results, or records a fault or an error. What it allocates is freed after it. */
typedef void rv_method(rv_ctx *cx, rv_problem *problem);

rv_method rv_solve_by_lu, rv_determinant_by_lu, rv_solve_by_qr, rv_factor_qr, rv_factor_cholesky, rv_find_eigen,
    rv_find_svd, rv_find_pinv;

/* Returns false. */
static inline bool rv_flawed(rv_problem *problem, rv_flaw flaw, int64_t column) {
    problem->fault = (rv_matrix_fault){flaw, 0, column};
    return false;
}

/* False, with a fault, if a triangular factor shows that the matrix is singular. Rounding reaches a pivot multiplied by
 * the weights that make its column from those before it, so the least pivot is measured against those too. */
bool rv_check_pivots(rv_ctx *cx, rv_problem *problem, rv_grid upper, int64_t size);

/* The transpose of m in a new grid of `rows`, if it is symmetric enough. Otherwise the data is NULL. */
rv_grid rv_load_symmetric(rv_ctx *cx, rv_problem *problem, int64_t rows);

/* The axes that a result has after those of the batch. */
typedef struct rv_result_shape {
    bool wanted;
    int rank;
    int64_t sizes[2];
} rv_result_shape;

typedef struct rv_request {
    rv_matrix_task task;
    rv_method *method; /* does the same to a large matrix */
    rv_array *m, *b;   /* numeric, with the same leading axes; b may be NULL */
    double tolerance;
    rv_dtype dtype;
    rv_result_shape shapes[3];
} rv_request;

/* Makes the results. If the matrices are empty, it leaves them for the caller to fill. */
bool rv_run_batch(rv_ctx *cx, const rv_request *request, rv_array *results[3]);
