#include "ops/linalg/grid.h"

#include <string.h>

/* A product whose b has no more elements finds it in the cache, and would gain less by packing than that costs. */
enum { UNPACKED_ELEMENTS = 96 * 96 };

/* Rows that are an odd number of cache lines apart spread over all of the cache's sets. */
rv_grid rv_new_grid(rv_ctx *cx, int64_t rows, int64_t columns) {
    const int64_t pitch = rv_whole_lines(columns) | RV_LINE, bytes = pitch * (int64_t)sizeof(double);
    double *data = rv_failed(cx) ? NULL : rv_scratch(cx, rows, bytes);
    return (rv_grid){data ? memset(data, 0, (size_t)(rows * bytes)) : NULL, pitch};
}

void rv_copy_grid(const rv_ctx *cx, rv_grid to, rv_matrix from, int64_t rows, int64_t columns) {
    rv_move_for(cx->isa)->copy[rv_width_index(RV_F64)](rv_grid_matrix(to).plane, from.plane, rows, columns);
}

void rv_scale_grid(const rv_ctx *cx, rv_grid to, rv_grid from, int64_t rows, int64_t columns, double factor) {
    for (int64_t i = 0; i < rows; i++)
        rv_factor_for(cx->isa)->scale(rv_grid_row(to, i), rv_grid_row(from, i), columns, factor);
}

double rv_scale_for(double greatest, int exponent) {
    uint64_t bits;
    memcpy(&bits, &greatest, sizeof bits);
    bits = (uint64_t)(2045 + exponent - rv_greater(rv_lesser((int64_t)(bits >> 52), 2044), exponent)) << 52;
    memcpy(&greatest, &bits, sizeof bits);
    return greatest;
}

bool rv_multiply_grids(rv_ctx *cx, rv_grid out, bool accumulate, rv_matrix a, rv_matrix b, int64_t rows, int64_t depth,
                       int64_t columns) {
    return rv_multiply(cx, &(rv_multiplication){.fold = RV_TERMS_ADD,
                                                .term = RV_TERM_MUL,
                                                .working = RV_F64,
                                                .out = rv_grid_matrix(out),
                                                .a = a,
                                                .b = b,
                                                .rows = rows,
                                                .depth = depth,
                                                .columns = columns,
                                                .accumulate = accumulate});
}

bool rv_add_product(rv_ctx *cx, rv_grid out, rv_matrix a, rv_grid b, int64_t rows, int64_t depth, int64_t columns) {
    if (depth == 0) return true;
    if (rows > RV_LINE && depth * columns > UNPACKED_ELEMENTS)
        return rv_multiply_grids(cx, out, true, a, rv_grid_matrix(b), rows, depth, columns);
    const int64_t width = sizeof(double);
    rv_factors factors = {(const double *)a.plane.data, a.plane.row_step / width, a.plane.column_step / width};
    rv_factor_for(cx->isa)->add_product(out, &factors, b, rows, depth, columns);
    return true;
}

void rv_add_multiple(const rv_ctx *cx, double *out, double factor, double *x, int64_t length) {
    rv_factor_for(cx->isa)->add_product((rv_grid){out, 0}, &(rv_factors){&factor, 0, 0}, (rv_grid){x, 0}, 1, 1, length);
}

/* Both solves halve their rows, so that nearly all the arithmetic is in large products. */
bool rv_solve_lower(rv_ctx *cx, rv_grid factor, rv_grid x, int64_t size, int64_t sides) {
    if (size <= RV_LINE) {
        for (int64_t i = 1; i < size; i++)
            rv_factor_for(cx->isa)->add_product(rv_grid_at(x, i, 0), &(rv_factors){rv_grid_row(factor, i), 0, 1}, x, 1,
                                                i, sides);
        return true;
    }
    int64_t half = rv_half_of(size);
    rv_grid rest = rv_grid_at(x, half, 0);
    return rv_solve_lower(cx, factor, x, half, sides) &&
           rv_add_product(cx, rest, rv_grid_matrix(rv_grid_at(factor, half, 0)), x, size - half, half, sides) &&
           rv_solve_lower(cx, rv_grid_at(factor, half, half), rest, size - half, sides);
}

bool rv_solve_upper(rv_ctx *cx, rv_grid factor, rv_grid x, int64_t size, int64_t sides) {
    if (size <= RV_LINE) {
        const rv_factor_kernels *kernels = rv_factor_for(cx->isa);
        for (int64_t i = size - 1; i >= 0; i--) {
            const double *diagonal = rv_grid_row(factor, i) + i;
            kernels->add_product(rv_grid_at(x, i, 0), &(rv_factors){diagonal + size - 1 - i, 0, -1},
                                 (rv_grid){rv_grid_row(x, size - 1), -x.pitch}, 1, size - 1 - i, sides);
            kernels->divide(rv_grid_row(x, i), sides, *diagonal);
        }
        return true;
    }
    int64_t half = rv_half_of(size);
    rv_grid rest = rv_grid_at(x, half, 0);
    return rv_solve_upper(cx, rv_grid_at(factor, half, half), rest, size - half, sides) &&
           rv_add_product(cx, x, rv_grid_matrix(rv_grid_at(factor, 0, half)), rest, half, size - half, sides) &&
           rv_solve_upper(cx, factor, x, half, sides);
}

void rv_negate_upper(const rv_ctx *cx, rv_grid factor, int64_t size) {
    for (int64_t i = 0; i < size; i++) {
        double *row = rv_grid_row(factor, i) + i + 1;
        rv_factor_for(cx->isa)->scale(row, row, size - 1 - i, -1);
    }
}
