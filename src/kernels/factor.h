/* The inner loops of factorisations of one large f64 matrix. */
#pragma once

#include "kernels/dispatch.h"

/* The elements from (0, 0) on, with `pitch` of them from one row to the next. */
typedef struct rv_grid {
    double *data;
    int64_t pitch;
} rv_grid;

static inline double *rv_grid_row(rv_grid grid, int64_t row) { return grid.data + row * grid.pitch; }
static inline rv_grid rv_grid_at(rv_grid grid, int64_t row, int64_t column) {
    return (rv_grid){rv_grid_row(grid, row) + column, grid.pitch};
}

/* Rows are padded with zeros to whole lines of this many elements, so that loops have no tails. */
enum { RV_LINE = 8 };
static inline int64_t rv_line_start(int64_t column) { return column & -RV_LINE; }
static inline int64_t rv_whole_lines(int64_t count) { return rv_line_start(count + RV_LINE - 1); }

/* The left factor of a product, whose elements are read one at a time. */
typedef struct rv_factors {
    const double *data;
    int64_t down, across;
} rv_factors;

/* Takes rows x and y to cosine x + sine y and cosine y - sine x. */
typedef struct rv_rotation {
    double cosine, sine;
} rv_rotation;

/* The columns that `rotate` takes. */
enum { RV_STRIP = 32 };

/* A reflection is I - u u'. Its vector has zeros before its start. */
typedef struct rv_factor_kernels {
    /* These two take runs of any length. The greatest magnitude of x, or of x - y, is NaN if any is. */
    double (*greatest)(const double *x, const double *y, int64_t count);
    void (*scale)(double *out, const double *x, int64_t count, double factor);

    /* The rest take whole lines, and round a length up. */
    double (*dot)(const double *x, const double *y, int64_t length);
    void (*divide)(double *x, int64_t length, double divisor);
    void (*greatest_of_columns)(double *out, rv_grid m, int64_t rows, int64_t length);
    void (*scale_columns)(rv_grid m, int64_t rows, int64_t length, const double *factors);
    void (*swap)(double *x, double *y, int64_t length);
    /* out += a b, with no packing. */
    void (*add_product)(rv_grid out, const rv_factors *a, rv_grid b, int64_t rows, int64_t depth, int64_t length);
    /* Clears one column of a line below the first row, and leaves the multipliers there. Gives the row of the next
     * column's greatest element. A `column` of -1 only does that, and takes the first row too. */
    int64_t (*eliminate)(rv_grid line, int64_t rows, int64_t column);
    /* Applies `count` reflections to each row: those in rows first, first + step, ... of u, where that in row i starts
     * at column i or later. */
    void (*reflect)(rv_grid m, int64_t rows, int64_t length, rv_grid u, int64_t first, int64_t count, int64_t step);
    /* From row and column `first` on, m -= u w' + w u', and then product += m v. m is symmetric, and only the lines
     * from its diagonal on are used. It has whole lines of rows too. */
    void (*update_symmetric)(rv_grid m, int64_t first, int64_t size, const double *u, const double *w, const double *v,
                             double *product);
    /* From row and column `first` on, m -= u y', and then its rows are reflected by v. Gives the first column, and adds
     * to `sums` each later row times its element of that. Up to a line of rows of zeros follows m. */
    void (*update_general)(rv_grid m, int64_t first, int64_t size, const double *u, const double *y, const double *v,
                           double *column, double *sums);
    /* Rotation i takes rows i and i + 1 of a strip, whose pitch may be negative. */
    void (*rotate)(rv_grid strip, const rv_rotation *rotations, int64_t count);
} rv_factor_kernels;
RV_DECLARE_KERNELS(factor)
