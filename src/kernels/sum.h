/* Sums of floats, in one order that depends only on each element's index.
 *
 * A sum has `ways` totals (1, 4 or 16), which are f64 and start at -0. Element k is added, in order, to total k % ways.
 * To settle them, 16 are halved twice (t[i] += t[i + 8], then t[i] += t[i + 4]), and four give (t0 + t1) + (t2 + t3).
 *
 * The tables go by the input's dtype, f32 or f64. Steps are in elements, and may be anything. */
#pragma once

#include "kernels/dispatch.h"

typedef struct rv_sum_kernels {
    /* Adds each row to its `ways` totals. The first column's index is a multiple of 16. */
    void (*along[RV_DTYPES])(double *totals, const void *in, int64_t rows, int64_t columns, int64_t row_step, int ways);
    void (*settle)(double *out, const double *totals, int64_t rows, int ways);
    /* Starts, adds and settles rows of at least one column. `out_dtype` is f32 or f64. */
    void (*whole_rows[RV_DTYPES])(void *out, rv_dtype out_dtype, const void *in, int64_t rows, int64_t columns,
                                  int64_t row_step, int ways);
    /* `along` and `whole_rows` with 16 ways, on the products of `in` and `other` in their dtype. Give `totals` or
     * `out`. */
    void (*products[RV_DTYPES])(double *totals, void *out, rv_dtype out_dtype, const void *in, const void *other,
                                int64_t rows, int64_t columns, int64_t row_step, int64_t other_step);
    /* Adds each column to its one total, in the order of the rows. */
    void (*across[RV_DTYPES])(double *totals, const void *in, int64_t rows, int64_t columns, int64_t row_step);
    /* The same, with each row first multiplied by its own scale, in the input's dtype. */
    void (*across_scaled[RV_DTYPES])(double *totals, const void *in, int64_t rows, int64_t columns, int64_t row_step,
                                     const void *scales, int64_t scale_step);
    /* Starts, adds and settles those columns with four ways. The scales are adjacent. */
    void (*whole_scaled[RV_DTYPES])(void *out, rv_dtype out_dtype, const void *in, int64_t rows, int64_t columns,
                                    int64_t row_step, const void *scales);
} rv_sum_kernels;
RV_DECLARE_KERNELS(sum)

/* The direct engine's share, apart so that it links no more. */
typedef struct rv_row_sum_kernels {
    void (*along[RV_DTYPES])(double *totals, const void *in, int64_t rows, int64_t columns, int64_t row_step, int ways);
    void (*settle)(double *out, const double *totals, int64_t rows, int ways);
} rv_row_sum_kernels;
RV_DECLARE_KERNELS(row_sum)
