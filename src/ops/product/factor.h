/* Solving linear systems by factorisation, on row-major f64 matrices that are overwritten. */
#pragma once

#include "array/value.h"

/* The elements from (0, 0) on, with `pitch` of them from one row to the next. */
typedef struct rv_grid {
    double *data;
    int64_t pitch;
} rv_grid;

static inline rv_grid rv_grid_at(rv_grid grid, int64_t row, int64_t column) {
    return (rv_grid){grid.data + row * grid.pitch + column, grid.pitch};
}

void rv_scale_grid(rv_grid grid, int64_t rows, int64_t columns, double factor);

/* m x = b, where m is [rows, columns] and b is [rows, sides]. */
typedef struct rv_system {
    int64_t rows, columns, sides;
    double least_pivot; /* one this small or smaller is an error: the matrix is singular */
} rv_system;

/* `work` is a square m with b to its right. x replaces b. */
bool rv_solve_square(rv_ctx *cx, const rv_system *system, rv_grid work);

/* `work` is the transpose of a tall m, with that of b below it. With `inverse`, b is the identity, and is not stored.
 * The squares of m's elements must not overflow. */
bool rv_solve_tall(rv_ctx *cx, const rv_system *system, rv_grid work, bool inverse, rv_grid x);
