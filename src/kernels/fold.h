/* Kernels that fold runs into running totals. */
#pragma once

#include "kernels/dispatch.h"

/* The most elements in a row that is folded along its length. */
enum { RV_FOLD_LONGEST_ROW = 32768 };
/* Rows are combined in groups of this many, so cutting a patch at a multiple of it does not change the result. */
enum { RV_FOLD_GROUP = 4 };

/* One total for each result. Some folds need a second word beside it. */
typedef struct rv_totals {
    void *values;
    int64_t *extras;
} rv_totals;

/* A rectangle of elements to fold. */
typedef struct rv_patch {
    const void *data;
    int64_t rows, columns;
    int64_t row_step; /* in elements */
    int64_t position; /* of its first element along the folded axis */
    uint64_t flip;    /* lets one kernel serve several folds: see the table */
    void *spare;      /* room for one row, which only a search for positions down columns needs */
} rv_patch;

/* Each function adds to the totals that it is given. */
typedef struct rv_folder {
    /* One total for each row. */
    void (*rows)(rv_totals totals, const rv_patch *patch);
    /* One total for each column. */
    void (*columns)(rv_totals totals, const rv_patch *patch);
    /* Totals of another part of the same data. The folders that find positions have none. */
    void (*merge)(rv_totals totals, rv_totals others, int64_t count, uint64_t flip);
} rv_folder;

typedef struct rv_fold_kernels {
    /* By dtype, for integers of up to 32 bits. Totals are i64. Floats are summed by kernels/sum.h. */
    const rv_folder *sum[RV_DTYPES];
    /* Of 64-bit integers, in 128 bits: the extra is the high word. `flip` is the top bit if they are signed. */
    const rv_folder *wide_sum;
    /* By dtype, for f32 and f64. Totals are f64, and are taken strictly in order, so there is no `merge`. */
    const rv_folder *product[RV_DTYPES];
    /* Of 64-bit integers, modulo 2^64: the extra is the same product as an f64. `flip` is not 0 if they are signed. */
    const rv_folder *wide_product;
    /* By rv_width_index. */
    const rv_folder *bit_and[4], *bit_or[4], *bit_xor[4];
    /* By dtype, for signed integers, f32 and f64: the element whose bits, XORed with `flip`, make the greatest number,
     * or else a NaN. 0 is greater than -0. So they also give minimums, and serve unsigned integers. */
    const rv_folder *extreme[RV_DTYPES];
    /* For f32 and f64: as `extreme`, but passing over NaN. */
    const rv_folder *extreme_number[RV_DTYPES];
    /* As `extreme`, but with the zeros equal, and the position of the first such element as the extra. Those under 32
     * bits have no `columns`. */
    const rv_folder *first_extreme[RV_DTYPES];
    /* The same for rows of bools, with the `flip` of u8. It stops at the first one that decides a row. */
    const rv_folder *first_truth;
} rv_fold_kernels;
RV_DECLARE_KERNELS(fold)

/* The direct engine's share, apart so that it links no more. They have only `rows`. */
typedef struct rv_row_fold_kernels {
    const rv_folder *extreme[RV_DTYPES]; /* for f32 and f64 */
    const rv_folder *first_extreme[RV_DTYPES];
} rv_row_fold_kernels;
RV_DECLARE_KERNELS(row_fold)
