/* LU with partial pivoting, and Householder QR. Both halve their columns recursively, as do the triangular solves, so
 * that nearly all the arithmetic is in large products. The product kernel only adds, so triangular factors are held
 * with the elements off their diagonals negated. */
#include "ops/product/factor.h"

#include "ops/product/multiply.h"

#include <math.h>
#include <string.h>

enum {
    LEAF = 8,  /* rows or columns that are not worth halving */
    PANEL = 32 /* reflections applied at a time */
};

static rv_matrix as_matrix(rv_grid grid) { return rv_row_major(grid.data, RV_F64, grid.pitch); }

/* out = a b, or out += a b. */
static bool multiply(rv_ctx *cx, rv_grid out, bool accumulate, rv_matrix a, rv_matrix b, int64_t rows, int64_t depth,
                     int64_t columns) {
    if (rows == 0 || columns == 0) return !rv_failed(cx);
    return rv_multiply(cx, &(rv_multiplication){.fold = RV_TERMS_ADD,
                                                .term = RV_TERM_MUL,
                                                .working = RV_F64,
                                                .out = as_matrix(out),
                                                .a = a,
                                                .b = b,
                                                .rows = rows,
                                                .depth = depth,
                                                .columns = columns,
                                                .accumulate = accumulate});
}

static bool add_product(rv_ctx *cx, rv_grid out, rv_grid a, rv_grid b, int64_t rows, int64_t depth, int64_t columns) {
    return multiply(cx, out, true, as_matrix(a), as_matrix(b), rows, depth, columns);
}

static const rv_product_forms *kernel_forms(const rv_ctx *cx) {
    return &rv_product_for(cx->isa)->forms[1][RV_TERMS_ADD][RV_TERM_MUL];
}

/* add_product for a depth of at most LEAF, with no planning. */
static void add_shallow_product(const rv_ctx *cx, rv_grid out, rv_grid a, rv_grid b, int64_t rows, int64_t depth,
                                int64_t columns) {
    if (depth > 0)
        kernel_forms(cx)->sweep(
            &(rv_product_block){out.data, a.data, b.data, out.pitch, a.pitch, b.pitch, rows, depth, columns, true});
}

/* A multiple of LEAF near the middle, so that tiles stay whole. */
static int64_t half_of(int64_t count) { return rv_round_up(count / 2, LEAF); }

void rv_scale_grid(rv_grid grid, int64_t rows, int64_t columns, double factor) {
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++) rv_grid_at(grid, row, column).data[0] *= factor;
}

static void negate(rv_grid grid, int64_t rows, int64_t columns) { rv_scale_grid(grid, rows, columns, -1); }

/* Solves in place against the lower triangle of `factor`, whose diagonal is taken as 1. */
static bool solve_lower(rv_ctx *cx, rv_grid factor, rv_grid x, int64_t size, int64_t sides) {
    if (size <= LEAF) {
        for (int64_t i = 1; i < size; i++)
            add_shallow_product(cx, rv_grid_at(x, i, 0), rv_grid_at(factor, i, 0), x, 1, i, sides);
        return true;
    }
    int64_t half = half_of(size);
    return solve_lower(cx, factor, x, half, sides) &&
           add_product(cx, rv_grid_at(x, half, 0), rv_grid_at(factor, half, 0), x, size - half, half, sides) &&
           solve_lower(cx, rv_grid_at(factor, half, half), rv_grid_at(x, half, 0), size - half, sides);
}

/* Solves in place against the upper triangle of `factor`, with its diagonal. */
static bool solve_upper(rv_ctx *cx, rv_grid factor, rv_grid x, int64_t size, int64_t sides) {
    if (size <= LEAF) {
        for (int64_t i = size - 1; i >= 0; i--) {
            rv_grid row = rv_grid_at(x, i, 0);
            add_shallow_product(cx, row, rv_grid_at(factor, i, i + 1), rv_grid_at(x, i + 1, 0), 1, size - 1 - i, sides);
            double pivot = *rv_grid_at(factor, i, i).data;
            for (int64_t side = 0; side < sides; side++) row.data[side] /= pivot;
        }
        return true;
    }
    int64_t half = half_of(size);
    return solve_upper(cx, rv_grid_at(factor, half, half), rv_grid_at(x, half, 0), size - half, sides) &&
           add_product(cx, x, rv_grid_at(factor, 0, half), rv_grid_at(x, half, 0), half, size - half, sides) &&
           solve_upper(cx, factor, x, half, sides);
}

static bool check_pivot(rv_ctx *cx, const rv_system *system, double pivot, int64_t column) {
    if (fabs(pivot) > system->least_pivot) return true;
    return rv_fail(cx, RV_ERROR_VALUE, "the [%lld, %lld] matrix is singular: column %lld depends on those before it",
                   (long long)system->rows, (long long)system->columns, (long long)column);
}

static void swap_rows(double *a, double *b, int64_t count) {
    double held[32];
    int64_t i = 0;
    for (; i + RV_COUNT(held) <= count; i += RV_COUNT(held)) {
        memcpy(held, a + i, sizeof held);
        memcpy(a + i, b + i, sizeof held);
        memcpy(b + i, held, sizeof held);
    }
    for (; i < count; i++) {
        held[0] = a[i];
        a[i] = b[i];
        b[i] = held[0];
    }
}

/* Gaussian elimination within columns [first, end). Pivoting swaps whole rows, so b follows. */
static bool eliminate(rv_ctx *cx, const rv_system *system, rv_grid work, int64_t first, int64_t end) {
    for (int64_t column = first; column < end; column++) {
        int64_t best = column;
        double greatest = 0;
        for (int64_t row = column; row < system->rows; row++) {
            double size = fabs(*rv_grid_at(work, row, column).data);
            if (size <= greatest) continue;
            greatest = size;
            best = row;
        }
        if (!check_pivot(cx, system, greatest, column)) return false;
        double *top = rv_grid_at(work, column, 0).data;
        if (best != column) swap_rows(top, rv_grid_at(work, best, 0).data, system->columns + system->sides);
        for (int64_t below = column + 1; below < system->rows; below++) {
            double *row = rv_grid_at(work, below, 0).data;
            double multiplier = row[column] = -row[column] / top[column];
            for (int64_t j = column + 1; j < end; j++) row[j] += multiplier * top[j];
        }
    }
    return true;
}

static bool factor_lu(rv_ctx *cx, const rv_system *system, rv_grid work, int64_t first, int64_t count) {
    if (count <= LEAF) return eliminate(cx, system, work, first, first + count);
    int64_t half = half_of(count), middle = first + half, rest = count - half;
    rv_grid right = rv_grid_at(work, first, middle);
    return factor_lu(cx, system, work, first, half) &&
           solve_lower(cx, rv_grid_at(work, first, first), right, half, rest) &&
           add_product(cx, rv_grid_at(work, middle, middle), rv_grid_at(work, middle, first), right,
                       system->rows - middle, half, rest) &&
           factor_lu(cx, system, work, middle, rest);
}

bool rv_solve_square(rv_ctx *cx, const rv_system *system, rv_grid work) {
    int64_t size = system->columns;
    rv_grid x = rv_grid_at(work, 0, size);
    if (!factor_lu(cx, system, work, 0, size) || !solve_lower(cx, work, x, size, system->sides)) return false;
    for (int64_t i = 0; i < size; i++) negate(rv_grid_at(work, i, i + 1), 1, size - 1 - i);
    return solve_upper(cx, work, x, size, system->sides);
}

/* Each row of `work` is a column of m, and becomes the vector u of a reflection I - u u', with zeros before the
 * diagonal. */
typedef struct qr {
    const rv_system *system;
    rv_grid work, r;
    rv_grid overlaps, weights; /* scratch for applying a panel */
} qr;

/* Applies reflections [first, first + count) to `rows` rows, in that order or backward. Together they add a weighted
 * sum of the vectors u, whose weights solve a triangular system in the vectors' overlaps. */
static bool reflect(rv_ctx *cx, const qr *job, int64_t first, int64_t count, rv_grid targets, int64_t rows,
                    bool backward) {
    int64_t length = job->system->rows - first;
    rv_grid tails = rv_grid_at(targets, 0, first), weights = {job->weights.data, rows};
    rv_matrix u = as_matrix(rv_grid_at(job->work, first, first));
    if (!multiply(cx, weights, false, u, rv_matrix_transposed(as_matrix(tails)), count, length, rows)) return false;
    negate(weights, count, rows);
    if (count > 1) {
        if (!multiply(cx, job->overlaps, false, u, rv_matrix_transposed(u), count, length, count)) return false;
        negate(job->overlaps, count, count);
        for (int64_t i = 0; i < count; i++) *rv_grid_at(job->overlaps, i, i).data = 1;
        if (!(backward ? solve_upper : solve_lower)(cx, job->overlaps, weights, count, rows)) return false;
    }
    return multiply(cx, tails, true, rv_matrix_transposed(as_matrix(weights)), u, rows, count, length);
}

/* Moves a finished column into R, and leaves in its place the reflection that clears it below the diagonal. */
static bool make_reflection(rv_ctx *cx, const qr *job, int64_t column) {
    double *u = rv_grid_at(job->work, column, 0).data, squares;
    int64_t length = job->system->rows - column;
    rv_matrix tail = rv_row_major(u + column, RV_F64, length);
    if (!multiply(cx, (rv_grid){&squares, 1}, false, tail, rv_matrix_transposed(tail), 1, length, 1)) return false;
    /* The sign that makes the subtraction below an addition, which loses no digits. */
    double pivot = -copysign(sqrt(squares), u[column]);
    if (!check_pivot(cx, job->system, pivot, column)) return false;
    for (int64_t i = 0; i < column; i++) {
        *rv_grid_at(job->r, i, column).data = -u[i];
        u[i] = 0;
    }
    *rv_grid_at(job->r, column, column).data = pivot;
    u[column] -= pivot;
    double scale = 1 / sqrt(-pivot * u[column]);
    for (int64_t i = column; i < job->system->rows; i++) u[i] *= scale;
    return true;
}

static bool factor_panel(rv_ctx *cx, const qr *job, int64_t first, int64_t count) {
    if (count == 1) return make_reflection(cx, job, first);
    int64_t half = count / 2, middle = first + half;
    return factor_panel(cx, job, first, half) &&
           reflect(cx, job, first, half, rv_grid_at(job->work, middle, 0), count - half, false) &&
           factor_panel(cx, job, middle, count - half);
}

/* The first rows of the transpose of Q, built from the last reflection back. */
static bool form_q(rv_ctx *cx, const qr *job, rv_grid x) {
    int64_t size = job->system->columns;
    for (int64_t i = 0; i < size; i++) {
        memset(rv_grid_at(x, i, 0).data, 0, job->system->rows * sizeof(double));
        *rv_grid_at(x, i, i).data = 1;
    }
    for (int64_t first = (size - 1) / PANEL * PANEL; first >= 0; first -= PANEL)
        if (!reflect(cx, job, first, rv_lesser(PANEL, size - first), rv_grid_at(x, first, 0), size - first, true))
            return false;
    return true;
}

bool rv_solve_tall(rv_ctx *cx, const rv_system *system, rv_grid work, bool inverse, rv_grid x) {
    int64_t size = system->columns, stored = inverse ? size : size + system->sides;
    qr job = {system,
              work,
              {rv_scratch(cx, size * size, sizeof(double)), size},
              {rv_scratch(cx, PANEL * PANEL, sizeof(double)), PANEL},
              {rv_scratch(cx, rv_lesser(PANEL, size) * stored, sizeof(double)), stored}};
    for (int64_t first = 0; first < size && !rv_failed(cx); first += PANEL) {
        int64_t count = rv_lesser(PANEL, size - first), end = first + count;
        if (factor_panel(cx, &job, first, count) && end < stored)
            reflect(cx, &job, first, count, rv_grid_at(work, end, 0), stored - end, false);
    }
    if (rv_failed(cx) || (inverse && !form_q(cx, &job, x))) return false;
    if (!inverse)
        rv_move_for(cx->isa)->copy[rv_width_index(RV_F64)](
            as_matrix(x).plane, rv_matrix_transposed(as_matrix(rv_grid_at(work, size, 0))).plane, size, system->sides);
    return solve_upper(cx, job.r, x, size, system->sides);
}
