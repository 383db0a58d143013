/* The product kernel: out[i, j] is the fold over p of a term made from a[i, p] and b[p, j]. */
#pragma once

#include "array/dtype.h"
#include "kernels/dispatch.h"

/* Every term is symmetric in x and y, so a product can be computed transposed. */
typedef enum rv_term {
    RV_TERM_MUL,
    RV_TERM_ADD,
    RV_TERM_MIN,
    RV_TERM_MAX,
    RV_TERM_DISTANCE,         /* abs(x - y) */
    RV_TERM_SQUARED_DISTANCE, /* (x - y) ** 2 */
    RV_TERM_EQ,               /* 1 or 0 */
    RV_TERM_NE,
    RV_TERM_COUNT
} rv_term;

typedef enum rv_term_fold { RV_TERMS_ADD, RV_TERMS_MIN, RV_TERMS_MAX, RV_TERM_FOLD_COUNT } rv_term_fold;

/* A multiple of the rows in every register tile. */
enum { RV_TILE_ROWS = 12 };
/* `dots` needs a depth that fills a vector. The ordinary product also has loops for rows of 2 to this many elements. */
enum { RV_MOST_CHANNELS = 4 };

/* Pitches are the elements from one row to the next. The depth is at least 1. b need not be aligned if its rows are
 * longer than RV_MOST_CHANNELS. */
typedef struct rv_product_block {
    void *out;
    const void *a, *b;
    int64_t out_pitch, a_pitch, b_pitch;
    int64_t rows, depth, columns;
    bool resume; /* fold the result into what `out` holds */
} rv_product_block;

typedef void rv_product_kernel(const rv_product_block *block);

typedef struct rv_product_forms {
    /* b is packed, and rows of `out` may be written up to a whole panel, or half of one in the ordinary product. A NaN
     * may be lost in a minimum or maximum. */
    rv_product_kernel *tiles;
    /* For an `a` of few rows. b is [depth, columns] for `sweep`, and its transpose for `dots`. NaN propagates. */
    rv_product_kernel *sweep, *dots;
} rv_product_forms;

typedef struct rv_product_kernels {
    /* For f32, then f64. The pairs that have no kernel are NULL. */
    rv_product_forms forms[2][RV_TERM_FOLD_COUNT][RV_TERM_COUNT];
    /* The ordinary f32 product with a b of another dtype, whose rows fill a vector of f32. Only thin forms, and only
     * for a few dtypes. */
    rv_product_forms narrow[RV_DTYPES];
    int64_t vector_bytes;
    /* Packed, b is a run of panels, each [depth, panel_bytes] and padded with zeros. */
    int64_t panel_bytes;
    /* Fills `rows` rows of each panel, starting at `to` in the first. */
    void (*pack)(void *to, int64_t depth, const void *from, int64_t row_step, int64_t rows, int64_t row_bytes);
} rv_product_kernels;
RV_DECLARE_KERNELS(product)
