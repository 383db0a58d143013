/* How a product is cut into blocks: multiply.c chooses that, and patches.c runs it. */
#pragma once

#include "kernels/byte_product.h"
#include "kernels/convert.h"
#include "ops/product/multiply.h"

enum { RV_LONG_RUN = 32 }; /* shorter rows are not worth a kernel call each */

typedef struct rv_workspace rv_workspace;

typedef struct rv_product_plan {
    rv_multiplication product;
    const rv_product_kernels *kernels;
    const rv_move_kernels *move;
    const rv_convert_kernels *convert;
    rv_product_kernel *kernel;
    const rv_byte_product_kernels *bytes; /* in place of those, for i32 */
    rv_byte_mode mode;
    enum { RV_BY_TILES, RV_BY_SWEEP, RV_BY_DOTS } form;
    int64_t width; /* of the working type */

    int64_t rows, depth, columns; /* of a block */
    int64_t strip;                /* rows to a call of the kernel */
    int64_t packed_rows;          /* and rows of b to a call of `pack` */
    int64_t row_blocks, column_blocks;
    int64_t sums_pitch;
    bool stages_a, stages_b, widens;
    bool symmetric; /* the part below the diagonal is left out, and copied from above it */
    rv_workspace *workspaces;
} rv_product_plan;

/* Whether each row is an aligned run. */
static inline bool rv_has_runs(rv_matrix matrix) {
    int64_t width = rv_width(matrix.dtype);
    return matrix.plane.column_step == width &&
           (((intptr_t)matrix.plane.data | matrix.plane.row_step) & (width - 1)) == 0;
}

static inline bool rv_is_ready(const rv_product_plan *job, rv_matrix matrix, const int64_t *batch_strides) {
    for (int axis = 0; batch_strides && axis < job->product.batch_rank; axis++)
        if (batch_strides[axis] % job->width) return false;
    return matrix.dtype == job->product.working && rv_has_runs(matrix);
}

static inline bool rv_is_plain_product(const rv_multiplication *product) {
    return product->fold == RV_TERMS_ADD && product->term == RV_TERM_MUL;
}

static inline bool rv_has_bytes(rv_matrix matrix, rv_dtype dtype) {
    return matrix.dtype == dtype && rv_has_runs(matrix);
}

/* Fills in the rest of the plan, and runs it on that many matrices. The frame owns the memory. */
bool rv_run_patches(rv_ctx *cx, rv_product_plan *job, int64_t batches);
