/* What the factorisations of one large matrix share. They work in f64, on grids that are padded with zeros. */
#pragma once

#include "kernels/factor.h"
#include "ops/product/multiply.h"

/* Zeros. It lives until the frame is left, and its data is NULL after an error. */
rv_grid rv_new_grid(rv_ctx *cx, int64_t rows, int64_t columns);

static inline rv_matrix rv_grid_matrix(rv_grid grid) { return rv_row_major(grid.data, RV_F64, grid.pitch); }
static inline rv_matrix rv_grid_transposed(rv_grid grid) { return rv_matrix_transposed(rv_grid_matrix(grid)); }

/* These two need no padding. `to` may be `from` when scaling. */
void rv_copy_grid(const rv_ctx *cx, rv_grid to, rv_matrix from, int64_t rows, int64_t columns);
void rv_scale_grid(const rv_ctx *cx, rv_grid to, rv_grid from, int64_t rows, int64_t columns, double factor);

/* The power of two that brings a magnitude to just under 2^exponent, or as near as a normal number can. Scaling by it
 * rounds nothing. */
double rv_scale_for(double greatest, int exponent);

/* out = a b, or out += a b. It needs no padding. */
bool rv_multiply_grids(rv_ctx *cx, rv_grid out, bool accumulate, rv_matrix a, rv_matrix b, int64_t rows, int64_t depth,
                       int64_t columns);
/* out += a b, on whole lines. */
bool rv_add_product(rv_ctx *cx, rv_grid out, rv_matrix a, rv_grid b, int64_t rows, int64_t depth, int64_t columns);
void rv_add_multiple(const rv_ctx *cx, double *out, double factor, double *x, int64_t length);

/* Products only add, so a triangular factor is held with the elements off its diagonal negated. These solve in place,
 * on whole lines, against the lower triangle with a diagonal of ones, or against the upper one with its own. */
bool rv_solve_lower(rv_ctx *cx, rv_grid factor, rv_grid x, int64_t size, int64_t sides);
bool rv_solve_upper(rv_ctx *cx, rv_grid factor, rv_grid x, int64_t size, int64_t sides);
/* Negates what is above the diagonal. */
void rv_negate_upper(const rv_ctx *cx, rv_grid factor, int64_t size);

/* Where a recursion splits: a whole number of lines near the middle. */
static inline int64_t rv_half_of(int64_t count) { return rv_whole_lines(count / 2); }
