/* Square systems and determinants, by LU with partial pivoting. It halves its columns recursively, so that nearly all
 * the arithmetic is in large products.
 *
 * Rows and columns are first scaled to a like size, so that a small pivot means dependence and not a choice of units.
 */
#include "ops/linalg/batch.h"
#include "ops/linalg/grid.h"

#include <math.h>

typedef struct lu {
    rv_grid work; /* m, with b to its right from the next whole line */
    int64_t size, length;
    double *row_scales, *column_scales;
    bool odd; /* the number of swaps is */
} lu;

/* Gaussian elimination within one line of columns. Pivoting swaps whole rows, so b follows. */
static void eliminate_line(const rv_factor_kernels *kernels, lu *job, int64_t first, int64_t count) {
    int64_t best = first + kernels->eliminate(rv_grid_at(job->work, first, first), job->size - first, -1);
    for (int64_t k = first; k < first + count && k < job->size - 1; k++) {
        if (best != k) kernels->swap(rv_grid_row(job->work, k), rv_grid_row(job->work, best), job->length);
        job->odd ^= best != k;
        best = k + kernels->eliminate(rv_grid_at(job->work, k, first), job->size - k, k - first);
    }
}

static bool factor_columns(rv_ctx *cx, lu *job, int64_t first, int64_t count) {
    if (count <= RV_LINE) {
        eliminate_line(rv_factor_for(cx->isa), job, first, count);
        return true;
    }
    int64_t half = rv_half_of(count), middle = first + half, rest = count - half;
    rv_grid work = job->work, right = rv_grid_at(work, first, middle);
    return factor_columns(cx, job, first, half) &&
           rv_solve_lower(cx, rv_grid_at(work, first, first), right, half, rest) &&
           rv_add_product(cx, rv_grid_at(work, middle, middle), rv_grid_matrix(rv_grid_at(work, middle, first)), right,
                          job->size - middle, half, rest) &&
           factor_columns(cx, job, middle, rest);
}

/* Scales the rows of m and b together, to near 2^exponent, and then the columns of m to near 1. */
static bool factor(rv_ctx *cx, const rv_problem *problem, int exponent, lu *job) {
    const rv_factor_kernels *kernels = rv_factor_for(cx->isa);
    const int64_t size = problem->rows, right = rv_whole_lines(size), length = right + problem->sides;
    const rv_grid work = rv_new_grid(cx, size + 2, length);
    if (!work.data) return false;
    *job = (lu){work, size, length, rv_grid_row(work, size), rv_grid_row(work, size + 1), false};
    for (int64_t i = 0; i < size; i++) {
        const double *given = rv_grid_row(problem->m, i);
        double *row = rv_grid_row(work, i), scale = rv_scale_for(kernels->greatest(given, NULL, size), exponent);
        job->row_scales[i] = scale;
        kernels->scale(row, given, size, scale);
        if (problem->b.data)
            kernels->scale(row + right, rv_grid_row(problem->b, i), problem->sides, scale);
        else if (problem->sides)
            row[right + i] = scale;
    }
    kernels->greatest_of_columns(job->column_scales, work, size, size);
    for (int64_t j = 0; j < size; j++) job->column_scales[j] = rv_scale_for(job->column_scales[j], 0);
    kernels->scale_columns(work, size, size, job->column_scales);
    return factor_columns(cx, job, 0, size);
}

void rv_solve_by_lu(rv_ctx *cx, rv_problem *problem) {
    const int64_t size = problem->rows, sides = problem->sides;
    lu job;
    if (!factor(cx, problem, 0, &job) || !rv_check_pivots(cx, problem, job.work, size)) return;
    const rv_grid x = rv_grid_at(job.work, 0, rv_whole_lines(size));
    rv_negate_upper(cx, job.work, size);
    if (!rv_solve_lower(cx, job.work, x, size, sides) || !rv_solve_upper(cx, job.work, x, size, sides)) return;
    for (int64_t i = 0; i < size; i++)
        rv_factor_for(cx->isa)->scale(rv_grid_row(problem->results[0], i), rv_grid_row(x, i), sides,
                                      job.column_scales[i]);
}

/* Of a power of two. */
static int64_t exponent_of(double scale) { return (rv_load_number(&scale, RV_I64).i >> 52) - 1023; }

/* The exponent is kept apart, so that no partial product overflows. */
void rv_determinant_by_lu(rv_ctx *cx, rv_problem *problem) {
    lu job;
    if (!factor(cx, problem, RV_DETERMINANT_ROWS, &job)) return;
    double mantissa = job.odd ? -1 : 1;
    int64_t exponent = 0;
    for (int64_t k = 0; k < job.size; k++) {
        mantissa *= rv_grid_row(job.work, k)[k];
        const double scale = rv_scale_for(fabs(mantissa), 1);
        mantissa *= scale;
        exponent -= exponent_of(scale) + exponent_of(job.row_scales[k]) + exponent_of(job.column_scales[k]);
    }
    if (problem->results[0].data) {
        *problem->results[0].data = scalbln(mantissa, (long)exponent) + 0.0;
    } else {
        *problem->results[1].data = (mantissa > 0) - (mantissa < 0);
        *problem->results[2].data = log(fabs(mantissa)) + (double)exponent * M_LN2;
    }
}
