/* The upper factor is made row by row, over the negated matrix, since products only add. A block of rows first takes in
 * all the finished rows above it, in one product, and is then done in smaller blocks. */
#include "ops/linalg/batch.h"
#include "ops/linalg/grid.h"

#include <math.h>
#include <string.h>

enum { LARGEST_BLOCK = RV_LINE * RV_LINE };

static bool finish_row(const rv_ctx *cx, rv_problem *problem, double *row, int64_t k) {
    if (!(row[k] < 0)) return rv_flawed(problem, RV_NOT_POSITIVE, k);
    const int64_t start = rv_line_start(k);
    const double pivot = sqrt(-row[k]);
    rv_factor_for(cx->isa)->divide(row + start, problem->rows - start, -pivot);
    problem->results[0].data[k * (problem->rows + 1)] = pivot;
    return true;
}

static bool factor_rows(rv_ctx *cx, rv_problem *problem, rv_grid work, int64_t first, int64_t end, int64_t block) {
    for (int64_t top = first; top < end; top += block) {
        const int64_t count = rv_lesser(block, end - top), start = rv_line_start(top);
        if (!rv_add_product(cx, rv_grid_at(work, top, start), rv_grid_transposed(rv_grid_at(work, first, top)),
                            rv_grid_at(work, first, start), count, top - first, problem->rows - start))
            return false;
        if (!(block == 1 ? finish_row(cx, problem, rv_grid_row(work, top), top)
                         : factor_rows(cx, problem, work, top, top + count, block / RV_LINE)))
            return false;
    }
    return true;
}

void rv_factor_cholesky(rv_ctx *cx, rv_problem *problem) {
    const int64_t size = problem->rows;
    const rv_grid work = rv_load_symmetric(cx, problem, size), lower = problem->results[0];
    if (!work.data) return;
    rv_scale_grid(cx, work, work, size, size, -1);
    if (!factor_rows(cx, problem, work, 0, size, LARGEST_BLOCK)) return;
    for (int64_t k = 0; k < size; k++) rv_grid_row(work, k)[k] = rv_grid_row(lower, k)[k];
    rv_copy_grid(cx, lower, rv_grid_transposed(work), size, size);
    for (int64_t k = 0; k < size; k++) {
        double *row = rv_grid_row(lower, k);
        rv_factor_for(cx->isa)->scale(row, row, k, 1);
        memset(row + k + 1, 0, (size_t)(size - 1 - k) * sizeof(double));
    }
}
