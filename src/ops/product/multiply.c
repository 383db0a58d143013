/* Cuts a product into blocks that fit the caches.
 *
 * Most products run as register tiles against a block of b that is packed into L2. With only a few rows or columns,
 * packing would cost more than it saves, so the large matrix is read where it lies, along whichever axis is contiguous.
 * Bytes have kernels of their own, in two of those forms. */
#include "ops/product/multiply.h"

#include "array/describe.h"
#include "array/scope.h"
#include "base/extensions.h"
#include "graph/view.h"
#include "kernels/byte_product.h"
#include "kernels/convert.h"
#include "ops/product/patches.h"
#include "run/job.h"

#include <stdlib.h>
#include <string.h>

enum {
    TILE_DEPTH = 256,         /* a tile's rows of a and one panel fit in L1 */
    PATCH_BYTES = 1 << 10,    /* a block of b of that depth and this width fits in L2 */
    PATCH_ROWS = 1032,        /* enough to repay packing */
    STRIP = 4 * RV_TILE_ROWS, /* rows staged at a time */
    STAGED = STRIP * 256,     /* elements in a staged block of a thin product */
    FEW_ROWS = 4,             /* the most that a thin product takes at a time */
    THIN_RUN = 4096,          /* its longest run along a row */
    THIN_BLOCK = 1 << 16,     /* the elements that it reads again for each of those rows */
    STREAMED_BLOCK = 1 << 19, /* the same for a single row, which reads nothing again */
    LONG_STREAM = 256,        /* a run for which that pays */
    SYMMETRIC_DEPTH = 32,     /* from which copying half of a result is quicker than computing it */
    MIXED_ROWS = 1024,        /* pixels or points at a time */
};

enum {
    BYTE_DEPTH = 16,          /* from which dot products beat floats */
    BYTE_COLUMNS = 512,       /* of a block of b */
    BYTE_DOT_BLOCK = 1 << 18, /* stays in L2 from one row of a to the next */
    FEW_BYTE_ROWS = 8         /* the most for which dots beat transposing b */
};

/* Just its layout. */
static rv_matrix wherever(rv_matrix matrix) {
    matrix.plane.data = NULL;
    return matrix;
}

/* Whether the kernels can read b, or its transpose, where it lies. Long rows may start at any address, as the members
 * of a mapped file do. */
static bool is_readable(const rv_product_plan *job, rv_matrix b, int64_t row_length) {
    return rv_is_ready(job, row_length >= RV_LONG_RUN ? wherever(b) : b, job->product.b_batch_strides);
}

/* Whether b is the transpose of a, as in a covariance or the distances within one set of points. */
static bool is_symmetric(const rv_multiplication *product) {
    rv_plane a = product->a.plane, b = product->b.plane;
    return a.data == b.data && a.row_step == b.column_step && a.column_step == b.row_step &&
           product->a.dtype == product->b.dtype && product->rows == product->columns && !product->accumulate;
}

void rv_transpose_product(rv_multiplication *product) {
    rv_multiplication given = *product;
    product->out = rv_matrix_transposed(given.out);
    product->a = rv_matrix_transposed(given.b);
    product->b = rv_matrix_transposed(given.a);
    product->a_bytes = given.b_bytes;
    product->b_bytes = given.a_bytes;
    product->rows = given.columns;
    product->columns = given.rows;
    product->a_batch_strides = given.b_batch_strides;
    product->b_batch_strides = given.a_batch_strides;
}

/* Whether the kernel has a loop for short rows like these, as they lie. */
static bool has_channels(const rv_product_plan *job, rv_matrix matrix, int64_t columns) {
    const rv_multiplication *product = &job->product;
    return rv_is_plain_product(product) && columns > 1 && columns <= RV_MOST_CHANNELS &&
           rv_is_ready(job, matrix, product->b_batch_strides);
}

/* Many pixels or points times a tiny matrix. */
static bool mixes_channels(const rv_multiplication *product) {
    return rv_is_plain_product(product) && !product->accumulate && product->rows > FEW_ROWS &&
           rv_lesser(product->depth, product->columns) > 1 &&
           rv_greater(product->depth, product->columns) <= RV_MOST_CHANNELS &&
           product->a.plane.column_step == rv_width(product->a.dtype);
}

static void plan_mixing(rv_product_plan *job) {
    job->form = RV_BY_SWEEP;
    job->stages_b = !rv_is_ready(job, job->product.b, job->product.b_batch_strides);
    job->rows = job->strip = MIXED_ROWS;
    job->depth = job->columns = RV_MOST_CHANNELS;
}

/* Whether a thin form reads b, or its transpose, in a narrow dtype of its own. */
static bool can_widen(const rv_product_plan *job, rv_matrix b, int64_t row_length) {
    return rv_is_plain_product(&job->product) && job->product.working == RV_F32 && job->kernels->narrow[b.dtype].dots &&
           row_length >= RV_LONG_RUN && rv_has_runs(wherever(b));
}

/* The last of the runs that a sweep cuts a row into. */
static int64_t shortest_run(int64_t columns) { return (columns - 1) % THIN_RUN + 1; }

/* Gives each thread some columns of a sweep. All the shares are long, so the kernel sums them alike. */
static void share_columns(const rv_ctx *cx, rv_product_plan *job) {
    int64_t columns = job->product.columns;
    int64_t shares = rv_lesser(rv_job_of(cx, columns, job->product.depth / 4).workers, columns / LONG_STREAM);
    for (; shares > 1; shares--) {
        int64_t share = rv_round_up(rv_divide_up(columns, shares), RV_ALIGNMENT / job->width);
        if ((columns - 1) % share + 1 < LONG_STREAM) continue;
        job->columns = share;
        return;
    }
}

/* Makes `a` the thin side, and walks b along its contiguous axis unless that is too short to fill vectors. */
static void plan_thin(const rv_ctx *cx, rv_product_plan *job) {
    rv_multiplication *product = &job->product;
    if (product->columns < product->rows) rv_transpose_product(product);
    bool along_depth = llabs(product->b.plane.row_step) <= llabs(product->b.plane.column_step);
    int64_t run_bytes = (along_depth ? product->depth : product->columns) * job->width;
    job->kernels = rv_product_for(rv_isa_unless_short(cx->isa, run_bytes < RV_WIDE_RUN_BYTES));
    int64_t lanes = job->kernels->vector_bytes / job->width;
    bool dots = product->depth >= lanes && (along_depth || product->columns < lanes);
    if (has_channels(job, product->b, product->columns))
        dots = false;
    else if (has_channels(job, rv_matrix_transposed(product->b), product->depth))
        dots = true;
    job->form = dots ? RV_BY_DOTS : RV_BY_SWEEP;
    rv_matrix b = dots ? rv_matrix_transposed(product->b) : product->b;
    int64_t row_length = dots ? product->depth : shortest_run(product->columns);
    job->widens = can_widen(job, b, row_length);
    job->stages_b = !job->widens && !is_readable(job, b, row_length);

    int64_t longest = job->stages_b ? THIN_RUN / 4 : THIN_RUN;
    int64_t run = rv_lesser(dots ? product->depth : product->columns, longest);
    int64_t block = job->stages_b ? STAGED : product->rows == 1 && run >= LONG_STREAM ? STREAMED_BLOCK : THIN_BLOCK;
    int64_t runs = rv_lesser(block / run, THIN_RUN);
    job->rows = FEW_ROWS;
    job->depth = dots ? run : runs;
    job->columns = dots ? runs : run;
    if (!dots && run == product->columns && product->batch_rank == 0) share_columns(cx, job);
}

/* Tall patches pack b less often, but each thread needs a few. */
static void share_rows(const rv_ctx *cx, rv_product_plan *job, int64_t batches) {
    const rv_multiplication *product = &job->product;
    int64_t across = batches * rv_divide_up(product->columns, job->columns);
    int64_t workers = rv_job_of(cx, batches * product->rows, product->depth * product->columns / 4).workers;
    int64_t down = rv_divide_up(product->rows, PATCH_ROWS);
    if (workers > 1) down = rv_greater(down, rv_divide_up(4 * workers, across));
    job->rows = rv_round_up(rv_divide_up(product->rows, down), job->strip);
}

static void plan_tiles(const rv_ctx *cx, rv_product_plan *job, int64_t batches) {
    rv_multiplication *product = &job->product;
    /* Where the large matrix lies transposed, transposing the result moves less than transposing that would. */
    bool wide = product->rows < product->columns;
    if (rv_lesser(product->rows, product->columns) <
            rv_lesser(rv_greater(product->rows, product->columns), product->depth / 4) &&
        rv_is_ready(job, wherever(rv_matrix_transposed(wide ? product->b : product->a)),
                    wide ? product->b_batch_strides : product->a_batch_strides))
        rv_transpose_product(product);
    job->kernels = rv_product_for(rv_isa_unless_short(cx->isa, product->columns * job->width <= RV_ALIGNMENT));
    job->symmetric = batches == 1 && product->depth >= SYMMETRIC_DEPTH && is_symmetric(product);
    job->form = RV_BY_TILES;
    job->stages_b = !is_readable(job, product->b, product->columns);
    job->depth = TILE_DEPTH;
    job->columns = PATCH_BYTES / job->width;
    share_rows(cx, job, batches);
}

bool rv_multiplies_bytes(const rv_ctx *cx, const rv_multiplication *product) {
    return rv_is_plain_product(product) && product->depth >= BYTE_DEPTH && rv_byte_product_for(cx->isa)->tiles &&
           rv_has_byte_dots();
}

static void plan_bytes(const rv_ctx *cx, rv_product_plan *job, int64_t batches) {
    rv_multiplication *product = &job->product;
    job->bytes = rv_byte_product_for(cx->isa);
    if (product->columns < rv_lesser(product->rows, FEW_BYTE_ROWS + 1)) rv_transpose_product(product);
    bool along_depth = llabs(product->b.plane.row_step) <= llabs(product->b.plane.column_step);
    bool dots = product->rows <= FEW_BYTE_ROWS && product->depth >= 2 * RV_LONG_RUN &&
                (along_depth || product->columns <= FEW_BYTE_ROWS);
    /* A large matrix that lies along the depth is read where it lies if it is a. */
    if (!dots && along_depth && product->rows > FEW_BYTE_ROWS &&
        product->rows < rv_lesser(product->columns, product->depth / 8))
        rv_transpose_product(product);
    job->form = dots ? RV_BY_DOTS : RV_BY_TILES;
    job->mode = (rv_byte_mode){product->a_bytes == RV_I8, product->b_bytes == RV_I8};
    job->stages_b = !rv_has_bytes(dots ? rv_matrix_transposed(product->b) : product->b, product->b_bytes);
    job->strip = RV_BYTE_TILE_ROWS;
    if (dots) {
        job->rows = FEW_BYTE_ROWS;
        job->depth = job->stages_b ? THIN_RUN / 4 : RV_BYTE_DOT_DEPTH - RV_BYTE_DEPTH_STEP;
        job->columns = (job->stages_b ? STAGED : BYTE_DOT_BLOCK) / rv_lesser(job->depth, product->depth);
        return;
    }
    job->packed_rows = RV_BYTE_DEPTH_STEP;
    /* A few rows use a block once, so it is flat, to read b in long runs. */
    bool is_flat = product->rows <= FEW_BYTE_ROWS;
    job->depth = is_flat ? RV_BYTE_DEPTH_STEP : RV_BYTE_TILE_DEPTH - RV_BYTE_DEPTH_STEP;
    job->columns = is_flat ? THIN_RUN : BYTE_COLUMNS;
    share_rows(cx, job, batches);
}

bool rv_multiply(rv_ctx *cx, const rv_multiplication *product) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_product_plan job = {.product = *product,
                           .kernels = rv_product_for(cx->isa),
                           .move = rv_move_for(cx->isa),
                           .convert = rv_convert_for(cx->isa),
                           .width = rv_width(product->working),
                           .strip = STRIP,
                           .packed_rows = STRIP};
    int64_t batches = rv_product(product->batch_shape, product->batch_rank);
    bool long_runs = product->depth >= 2 * RV_LONG_RUN ||
                     (product->rows >= 2 * RV_LONG_RUN && rv_has_runs(rv_matrix_transposed(product->a)));
    bool few = rv_lesser(product->rows, product->columns) <= FEW_ROWS && long_runs;
    if (product->working == RV_I32)
        plan_bytes(cx, &job, batches);
    else if (mixes_channels(product))
        plan_mixing(&job);
    else if (few || rv_is_thin_product(product->rows, product->columns) || product->may_lose_nan)
        plan_thin(cx, &job);
    else
        plan_tiles(cx, &job, batches);
    bool done = rv_run_patches(cx, &job, batches);
    rv_leave(cx, frame, NULL);
    return done;
}

bool rv_stretch_batches(rv_ctx *cx, rv_array *matrices[2], rv_dims *batch) {
    if (rv_failed(cx)) return false;
    const rv_array *a = matrices[0], *b = matrices[1];
    *batch = rv_dims_from(a->shape, a->rank - 2);
    if (!rv_broadcast_dims(cx, batch, b->rank - 2, b->shape)) {
        rv_elaborate(cx, ", as the leading axes of %s and %s", rv_describe_shape(a).text, rv_describe_shape(b).text);
        return false;
    }
    for (int i = 0; i < 2; i++) {
        memcpy(batch->sizes + batch->rank, matrices[i]->shape + matrices[i]->rank - 2, 2 * sizeof(int64_t));
        matrices[i] = rv_stretched(cx, matrices[i], batch->rank + 2, batch->sizes);
    }
    return !rv_failed(cx);
}
