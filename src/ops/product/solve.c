/* invertMatrix and solveMatrix: shapes, batches and types. A square matrix is solved by LU and a tall one by QR
 * (factor.c). As in NumPy, the work is in f64 whatever the result's type, and leading axes are a batch.
 *
 * Rows and columns are first scaled to a like size, so that a small pivot means dependence and not a choice of units.
 * The scales are powers of two, which round nothing. */
#include "array/describe.h"
#include "array/scope.h"
#include "array/view.h"
#include "ops/convert.h"
#include "ops/product/factor.h"
#include "ops/product/multiply.h"
#include "ops/types.h"

#include <float.h>
#include <math.h>
#include <ravel/product.h>
#include <string.h>

typedef struct solver {
    rv_system system;
    rv_grid work;
    double *column_scales;
} solver;

/* The greatest magnitude. Bit patterns order as magnitudes do, with NaN above infinity. */
static double greatest_magnitude(const double *values, int64_t count) {
    uint64_t greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, values + i, sizeof bits);
        if (bits << 1 > greatest) greatest = bits << 1;
    }
    greatest >>= 1;
    return rv_load_number(&greatest, RV_F64).f;
}

static rv_matrix matrix_of(const double *data, int64_t pitch) { return rv_row_major((void *)data, RV_F64, pitch); }

static void copy(const rv_ctx *cx, rv_matrix to, rv_matrix from, int64_t rows, int64_t columns) {
    if (columns > 0) rv_move_for(cx->isa)->copy[rv_width_index(RV_F64)](to.plane, from.plane, rows, columns);
}

/* The power of two that brings a finite magnitude to [0.5, 1), or as near as one that is normal can. */
static double scale_for(double greatest) {
    uint64_t bits;
    memcpy(&bits, &greatest, sizeof bits);
    bits = (uint64_t)rv_greater(2045 - (int64_t)(bits >> 52), 1) << 52;
    memcpy(&greatest, &bits, sizeof bits);
    return greatest;
}

/* Scales the rows of m and b together, and then the columns of m. A NULL b is the identity. */
static void load_square(const solver *job, const double *m, const double *b) {
    int64_t size = job->system.rows, sides = job->system.sides;
    double *restrict scales = memset(job->column_scales, 0, size * sizeof(double));
    for (int64_t row = 0; row < size; row++, m += size) {
        double *restrict out = rv_grid_at(job->work, row, 0).data, scale = scale_for(greatest_magnitude(m, size));
        for (int64_t i = 0; i < size; i++) {
            out[i] = m[i] * scale;
            scales[i] = fabs(out[i]) > scales[i] ? fabs(out[i]) : scales[i];
        }
        for (int64_t i = 0; b && i < sides; i++) out[size + i] = b[row * sides + i] * scale;
        if (!b) ((double *)memset(out + size, 0, size * sizeof(double)))[row] = scale;
    }
    for (int64_t i = 0; i < size; i++) scales[i] = scale_for(scales[i]);
    for (int64_t row = 0; row < size; row++) {
        double *restrict out = rv_grid_at(job->work, row, 0).data;
        for (int64_t i = 0; i < size; i++) out[i] *= scales[i];
    }
}

static bool solve_square(rv_ctx *cx, const solver *job, const double *m, const double *b, double *x) {
    int64_t size = job->system.rows, sides = job->system.sides;
    load_square(job, m, b);
    if (!rv_solve_square(cx, &job->system, job->work)) return false;
    copy(cx, matrix_of(x, sides), matrix_of(job->work.data + size, job->work.pitch), size, sides);
    return true;
}

/* Only the columns are scaled, since scaling a row would change its weight in the fit. */
static bool solve_tall(rv_ctx *cx, const solver *job, const double *m, const double *b, double *x) {
    const rv_system *system = &job->system;
    rv_matrix columns = rv_matrix_transposed(matrix_of(job->work.data, job->work.pitch));
    copy(cx, columns, matrix_of(m, system->columns), system->rows, system->columns);
    if (b)
        copy(cx, rv_matrix_at(columns, 0, system->columns), matrix_of(b, system->sides), system->rows, system->sides);
    for (int64_t i = 0; i < system->columns; i++) {
        rv_grid column = rv_grid_at(job->work, i, 0);
        job->column_scales[i] = scale_for(greatest_magnitude(column.data, system->rows));
        rv_scale_grid(column, 1, system->rows, job->column_scales[i]);
    }
    rv_frame frame = rv_enter(cx, NULL);
    bool solved = rv_solve_tall(cx, system, job->work, !b, (rv_grid){x, system->sides});
    rv_leave(cx, frame, NULL);
    return solved;
}

static void solve_one(rv_ctx *cx, const solver *job, const double *m, const double *b, double *x) {
    const rv_system *system = &job->system;
    double greatest = greatest_magnitude(m, system->rows * system->columns);
    if (!isfinite(greatest)) {
        rv_fail(cx, RV_ERROR_VALUE, "the [%lld, %lld] matrix holds %s", (long long)system->rows,
                (long long)system->columns, isnan(greatest) ? "NaN" : "an infinity");
    } else if ((system->rows > system->columns ? solve_tall : solve_square)(cx, job, m, b, x)) {
        for (int64_t i = 0; i < system->columns; i++)
            rv_scale_grid((rv_grid){x + i * system->sides, 0}, 1, system->sides, job->column_scales[i]);
    }
}

/* Rows that are an odd number of cache lines apart spread over all of the cache's sets. */
static rv_grid new_grid(rv_ctx *cx, int64_t rows, int64_t columns) {
    const int64_t line = RV_ALIGNMENT / sizeof(double), pitch = (rv_divide_up(columns, line) | 1) * line;
    return (rv_grid){rv_scratch(cx, rows, pitch * (int64_t)sizeof(double)), pitch};
}

/* m and b are contiguous f64 with the same leading axes, and x is their result. `precision` is the float type that
 * m came in, which says how small a pivot is only noise. */
static bool solve_all(rv_ctx *cx, const rv_array *m, const rv_array *b, rv_array *x, rv_dtype precision) {
    if (rv_failed(cx) || x->size == 0) return !rv_failed(cx);
    int64_t rows = m->shape[m->rank - 2], columns = m->shape[m->rank - 1], sides = b ? b->shape[b->rank - 1] : rows;
    /* The noise that rounding left in the data, and that which the work adds. */
    double least_pivot = fmax(precision == RV_F32 ? sqrt((double)rows * (double)columns) * FLT_EPSILON : 0,
                              4 * (double)rows * DBL_EPSILON);
    solver job = {{rows, columns, sides, least_pivot},
                  rows == columns ? new_grid(cx, rows, columns + sides) : new_grid(cx, columns + (b ? sides : 0), rows),
                  rv_scratch(cx, columns, sizeof(double))};
    for (int64_t i = 0, count = m->size / (rows * columns); i < count && rv_proceed(cx); i++)
        solve_one(cx, &job, (const double *)m->data + i * rows * columns,
                  b ? (const double *)b->data + i * rows * sides : NULL, (double *)x->data + i * columns * sides);
    return !rv_failed(cx);
}

static bool check_matrix(rv_ctx *cx, const rv_array *m) {
    if (!m) return false;
    if (m->rank >= 2 && m->shape[m->rank - 2] >= m->shape[m->rank - 1]) return true;
    return rv_fail(cx, RV_ERROR_SHAPE, "needs a square or tall matrix, got %s", rv_describe(m).text);
}

static rv_array *invert(rv_ctx *cx, rv_array *m) {
    if (!check_matrix(cx, m)) return NULL;
    rv_dims shape = rv_dims_from(m->shape, m->rank);
    shape.sizes[m->rank - 2] = m->shape[m->rank - 1];
    shape.sizes[m->rank - 1] = m->shape[m->rank - 2];
    rv_array *x = rv_new(cx, RV_F64, shape.rank, shape.sizes);
    rv_dtype type = rv_real_type(m->dtype);
    return solve_all(cx, rv_as(cx, m, RV_F64), NULL, x, type) ? rv_as(cx, x, type) : NULL;
}

rv_array *rv_invert_matrix(rv_ctx *cx, rv_array *m) {
    rv_frame frame = rv_enter(cx, "invertMatrix");
    return rv_leave(cx, frame, rv_given(cx, m) ? invert(cx, rv_numbers(cx, m)) : NULL);
}

static rv_array *solve(rv_ctx *cx, rv_array *m, rv_array *b) {
    if (!b || !check_matrix(cx, m)) return NULL;
    if (rv_is_atom(b) || b->shape[b->rank > 1 ? b->rank - 2 : 0] != m->shape[m->rank - 2])
        return rv_fail(cx, RV_ERROR_SHAPE, "the matrix %s and the right side %s must have as many rows",
                       rv_describe_shape(m).text, rv_describe_shape(b).text);
    rv_dtype type = rv_real_type(rv_common_type((rv_array *[]){m, b}, 2));
    rv_array *matrices[] = {m, b->rank == 1 ? rv_expanded(cx, b, 1, 1) : b};
    rv_dims shape;
    if (!rv_stretch_batches(cx, matrices, &shape)) return NULL;
    shape.sizes[shape.rank++] = m->shape[m->rank - 1];
    if (b->rank > 1) shape.sizes[shape.rank++] = b->shape[b->rank - 1];
    rv_array *x = rv_new(cx, RV_F64, shape.rank, shape.sizes);
    return solve_all(cx, rv_as(cx, matrices[0], RV_F64), rv_as(cx, matrices[1], RV_F64), x, rv_real_type(m->dtype))
               ? rv_as(cx, x, type)
               : NULL;
}

rv_array *rv_solve_matrix(rv_ctx *cx, rv_array *m, rv_array *b) {
    rv_frame frame = rv_enter(cx, "solveMatrix");
    return rv_leave(cx, frame,
                    rv_given(cx, m) && rv_given(cx, b) ? solve(cx, rv_numbers(cx, m), rv_numbers(cx, b)) : NULL);
}
