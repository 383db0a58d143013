/* Cuts a product into blocks that fit the caches, and gives each patch of the result to one thread. Every sum is cut
 * at the same depths whatever the patches are, so its bits do not depend on the number of threads.
 *
 * Most products run as register tiles against a block of b that is packed into L2. With only a few rows or columns,
 * packing would cost more than it saves, so the large matrix is read where it lies, along whichever axis is contiguous.
 * Blocks of another layout, or of most other dtypes, are staged through a small buffer. Bytes have kernels of their
 * own, in two of those forms. */
#include "ops/product/multiply.h"

#include "array/describe.h"
#include "array/scope.h"
#include "base/extensions.h"
#include "graph/view.h"
#include "kernels/byte_product.h"
#include "kernels/convert.h"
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
    REMAINDER = 16,           /* less depth than this, which may not fill a vector, joins the block before it */
    MIXED_ROWS = 1024,        /* pixels or points at a time */
    LONG_RUN = 32             /* shorter rows are not worth a kernel call each */
};

enum {
    BYTE_DEPTH = 16,          /* from which dot products beat floats */
    BYTE_COLUMNS = 512,       /* of a block of b */
    BYTE_DOT_BLOCK = 1 << 18, /* stays in L2 from one row of a to the next */
    FEW_BYTE_ROWS = 8         /* the most for which dots beat transposing b */
};

typedef struct workspace {
    char *packed, *sums, *staged_a, *staged_b;
    char *before_cast, *after_cast;
} workspace;

typedef struct plan {
    rv_multiplication product;
    const rv_product_kernels *kernels;
    const rv_move_kernels *move;
    const rv_convert_kernels *convert;
    rv_product_kernel *kernel;
    const rv_byte_product_kernels *bytes; /* in place of those, for i32 */
    rv_byte_mode mode;
    enum { TILES, SWEEP, DOTS } form;
    int64_t width; /* of the working type */

    int64_t rows, depth, columns; /* of a block */
    int64_t strip;                /* rows to a call of the kernel */
    int64_t packed_rows;          /* and rows of b to a call of `pack` */
    int64_t row_blocks, column_blocks;
    int64_t sums_pitch;
    bool stages_a, stages_b, widens;
    bool symmetric; /* the part below the diagonal is left out, and copied from above it */
    workspace *workspaces;
} plan;

/* One task's part of the product. */
typedef struct patch {
    rv_matrix out, a, b;
    int64_t rows, columns;
    int64_t diagonal; /* the column at which that crosses its first row */
    const workspace *space;
} patch;

static int64_t pitch_of(rv_matrix matrix) { return matrix.plane.row_step >> rv_width_index(matrix.dtype); }

/* Whether each row is an aligned run. */
static bool has_runs(rv_matrix matrix) {
    int64_t width = rv_width(matrix.dtype);
    return matrix.plane.column_step == width &&
           (((intptr_t)matrix.plane.data | matrix.plane.row_step) & (width - 1)) == 0;
}

static bool is_ready(const plan *job, rv_matrix matrix, const int64_t *batch_strides) {
    for (int axis = 0; batch_strides && axis < job->product.batch_rank; axis++)
        if (batch_strides[axis] % job->width) return false;
    return matrix.dtype == job->product.working && has_runs(matrix);
}

/* Just its layout. */
static rv_matrix wherever(rv_matrix matrix) {
    matrix.plane.data = NULL;
    return matrix;
}

/* Whether the kernels can read b, or its transpose, where it lies. Long rows may start at any address, as the members
 * of a mapped file do. */
static bool is_readable(const plan *job, rv_matrix b, int64_t row_length) {
    return is_ready(job, row_length >= LONG_RUN ? wherever(b) : b, job->product.b_batch_strides);
}

static void transfer(const plan *job, const workspace *space, rv_matrix to, rv_matrix from, int64_t rows,
                     int64_t columns) {
    if (to.dtype == from.dtype) {
        job->move->copy[rv_width_index(to.dtype)](to.plane, from.plane, rows, columns);
    } else if (columns >= LONG_RUN && has_runs(to) && has_runs(from)) {
        for (int64_t row = 0; row < rows; row++)
            job->convert->cast(rv_matrix_at(to, row, 0).plane.data, to.dtype, rv_matrix_at(from, row, 0).plane.data,
                               from.dtype, columns);
    } else {
        rv_matrix before = rv_row_major(space->before_cast, from.dtype, columns);
        rv_matrix after = rv_row_major(space->after_cast, to.dtype, columns);
        transfer(job, space, before, from, rows, columns);
        job->convert->cast(space->after_cast, to.dtype, space->before_cast, from.dtype, rows * columns);
        transfer(job, space, to, after, rows, columns);
    }
}

/* A block as the kernels take it: copied into `buffer`, or where it lies if that is NULL. */
static rv_matrix staged(const plan *job, const workspace *space, char *buffer, rv_matrix block, int64_t rows,
                        int64_t columns) {
    if (!buffer) return block;
    rv_dtype bytes = buffer == space->staged_a ? job->product.a_bytes : job->product.b_bytes;
    rv_matrix copy = rv_row_major(buffer, job->bytes ? bytes : job->product.working, columns);
    transfer(job, space, copy, block, rows, columns);
    return copy;
}

static void pack_block(const plan *job, const patch *part, int64_t start, int64_t depth) {
    for (int64_t p = 0; p < depth; p += job->packed_rows) {
        int64_t rows = rv_lesser(job->packed_rows, depth - p);
        rv_matrix strip =
            staged(job, part->space, part->space->staged_b, rv_matrix_at(part->b, start + p, 0), rows, part->columns);
        char *to = part->space->packed + p * (job->bytes ? job->bytes->panel_bytes : job->kernels->panel_bytes);
        if (job->bytes)
            job->bytes->pack(&(rv_product_block){to, NULL, strip.plane.data, 0, 0, pitch_of(strip), rows, depth,
                                                 part->columns, false},
                             job->mode);
        else
            job->kernels->pack(to, depth, strip.plane.data, strip.plane.row_step, rows, part->columns * job->width);
    }
}

/* The whole panels before the column where the diagonal is. */
static int64_t columns_left_out(const plan *job, int64_t diagonal) {
    return rv_greater(diagonal, 0) & -(job->kernels->panel_bytes / job->width);
}

static bool multiplies(const rv_multiplication *product) {
    return product->fold == RV_TERMS_ADD && product->term == RV_TERM_MUL;
}

/* Those at the right of a patch that only partly fill a tile, which would write past them. */
static int64_t ragged_columns(const plan *job, const patch *part) {
    int64_t tile = job->kernels->panel_bytes / job->width / (multiplies(&job->product) ? 2 : 1);
    return job->form == TILES && !job->bytes ? part->columns & (tile - 1) : 0;
}

/* Runs the kernel on a strip of the patch's rows, for the depths from `start`. The sums build up in the result itself
 * if the kernel can write there, and otherwise in a buffer that is copied out after the last block. */
static void run_strip(const plan *job, const patch *part, int64_t top, int64_t start, int64_t depth, rv_matrix b) {
    const rv_multiplication *product = &job->product;
    const workspace *space = part->space;
    int64_t rows = rv_lesser(job->strip, part->rows - top);
    rv_matrix out = rv_matrix_at(part->out, top, 0), sums = out;
    bool buffered = !is_ready(job, out, NULL) || ragged_columns(job, part) > 0;
    if (buffered) {
        sums = rv_matrix_at(rv_row_major(space->sums, product->working, job->sums_pitch),
                            depth < product->depth ? top : 0, 0);
        if (start == 0 && product->accumulate) transfer(job, space, sums, out, rows, part->columns);
    }
    rv_matrix a = staged(job, space, space->staged_a, rv_matrix_at(part->a, top, start), rows, depth);
    int64_t height = job->symmetric ? RV_TILE_ROWS : rows;
    for (int64_t row = 0; row < rows; row += height) {
        int64_t left = job->symmetric ? columns_left_out(job, part->diagonal + top + row) : 0;
        if (left >= part->columns) break;
        const rv_product_block block = {rv_matrix_at(sums, row, left).plane.data,
                                        rv_matrix_at(a, row, 0).plane.data,
                                        b.plane.data + left * depth * job->width,
                                        pitch_of(sums),
                                        pitch_of(a),
                                        pitch_of(b),
                                        rv_lesser(height, rows - row),
                                        depth,
                                        part->columns - left,
                                        start > 0 || product->accumulate};
        if (job->bytes)
            (job->form == TILES ? job->bytes->tiles : job->bytes->dots)(&block, job->mode);
        else
            job->kernel(&block);
    }
    if (buffered && start + depth == product->depth) transfer(job, space, out, sums, rows, part->columns);
}

static void run_patch(const plan *job, const patch *part) {
    const workspace *space = part->space;
    for (int64_t start = 0, depth = 0; start < job->product.depth; start += depth) {
        int64_t left = job->product.depth - start;

        depth = left < job->depth + REMAINDER ? left : job->depth;
        rv_matrix b = rv_matrix_at(part->b, start, 0);
        if (job->form == TILES) {
            pack_block(job, part, start, depth);
            b = rv_row_major(space->packed, job->product.working, 0);
        } else if (job->form == SWEEP) {
            b = staged(job, space, space->staged_b, b, depth, part->columns);
        } else {
            b = staged(job, space, space->staged_b, rv_matrix_transposed(b), part->columns, depth);
        }
        for (int64_t top = 0; top < part->rows; top += job->strip) run_strip(job, part, top, start, depth, b);
    }
}

/* Ragged columns go through a buffer on their own, so that the others need not. */
static void run_split_patch(const plan *job, patch part) {
    int64_t ragged = ragged_columns(job, &part), whole = part.columns - ragged;
    if (ragged && whole > 2 * ragged && !job->stages_a && !job->symmetric && is_ready(job, part.out, NULL)) {
        part.columns = whole;
        run_patch(job, &part);
        part.out = rv_matrix_at(part.out, 0, whole);
        part.b = rv_matrix_at(part.b, 0, whole);
        part.columns = ragged;
    }
    run_patch(job, &part);
}

static void run_patches(void *state, int64_t begin, int64_t end, int worker) {
    const plan *job = state;
    const rv_multiplication *product = &job->product;
    for (int64_t task = begin; task < end; task++) {
        int64_t index = task;
        int64_t top = rv_take_digit(&index, job->row_blocks) * job->rows;
        int64_t left = rv_take_digit(&index, job->column_blocks) * job->columns;
        patch part = {rv_matrix_at(product->out, top, left),
                      rv_matrix_at(product->a, top, 0),
                      rv_matrix_at(product->b, 0, left),
                      rv_lesser(job->rows, product->rows - top),
                      rv_lesser(job->columns, product->columns - left),
                      top - left,
                      &job->workspaces[worker]};
        if (job->symmetric) part.rows = rv_lesser(part.rows, part.columns - part.diagonal);
        if (part.rows <= 0) continue;
        rv_move_to_batch(product, index, &part.out, &part.a, &part.b);
        run_split_patch(job, part);
    }
}

/* Fills in what a symmetric product left out: the part left of the diagonal, in bands as high as a panel is wide. */
static void mirror_bands(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const plan *job = state;
    rv_matrix out = job->product.out;
    int64_t height = job->kernels->panel_bytes / job->width;
    for (int64_t top = begin * height; top < end * height; top += height)
        job->move->copy[rv_width_index(out.dtype)](rv_matrix_at(out, top, 0).plane,
                                                   rv_matrix_at(rv_matrix_transposed(out), top, 0).plane,
                                                   rv_lesser(height, job->product.rows - top), top);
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
static bool has_channels(const plan *job, rv_matrix matrix, int64_t columns) {
    const rv_multiplication *product = &job->product;
    return multiplies(product) && columns > 1 && columns <= RV_MOST_CHANNELS &&
           is_ready(job, matrix, product->b_batch_strides);
}

/* Many pixels or points times a tiny matrix. */
static bool mixes_channels(const rv_multiplication *product) {
    return multiplies(product) && !product->accumulate && product->rows > FEW_ROWS &&
           rv_lesser(product->depth, product->columns) > 1 &&
           rv_greater(product->depth, product->columns) <= RV_MOST_CHANNELS &&
           product->a.plane.column_step == rv_width(product->a.dtype);
}

static void plan_mixing(plan *job) {
    job->form = SWEEP;
    job->stages_b = !is_ready(job, job->product.b, job->product.b_batch_strides);
    job->rows = job->strip = MIXED_ROWS;
    job->depth = job->columns = RV_MOST_CHANNELS;
}

/* Whether a thin form reads b, or its transpose, in a narrow dtype of its own. */
static bool can_widen(const plan *job, rv_matrix b, int64_t row_length) {
    return multiplies(&job->product) && job->product.working == RV_F32 && job->kernels->narrow[b.dtype].dots &&
           row_length >= LONG_RUN && has_runs(wherever(b));
}

/* The last of the runs that a sweep cuts a row into. */
static int64_t shortest_run(int64_t columns) { return (columns - 1) % THIN_RUN + 1; }

/* Gives each thread some columns of a sweep. All the shares are long, so the kernel sums them alike. */
static void share_columns(const rv_ctx *cx, plan *job) {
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
static void plan_thin(const rv_ctx *cx, plan *job) {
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
    job->form = dots ? DOTS : SWEEP;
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
static void share_rows(const rv_ctx *cx, plan *job, int64_t batches) {
    const rv_multiplication *product = &job->product;
    int64_t across = batches * rv_divide_up(product->columns, job->columns);
    int64_t workers = rv_job_of(cx, batches * product->rows, product->depth * product->columns / 4).workers;
    int64_t down = rv_divide_up(product->rows, PATCH_ROWS);
    if (workers > 1) down = rv_greater(down, rv_divide_up(4 * workers, across));
    job->rows = rv_round_up(rv_divide_up(product->rows, down), job->strip);
}

static void plan_tiles(const rv_ctx *cx, plan *job, int64_t batches) {
    rv_multiplication *product = &job->product;
    /* Where the large matrix lies transposed, transposing the result moves less than transposing that would. */
    bool wide = product->rows < product->columns;
    if (rv_lesser(product->rows, product->columns) <
            rv_lesser(rv_greater(product->rows, product->columns), product->depth / 4) &&
        is_ready(job, wherever(rv_matrix_transposed(wide ? product->b : product->a)),
                 wide ? product->b_batch_strides : product->a_batch_strides))
        rv_transpose_product(product);
    job->kernels = rv_product_for(rv_isa_unless_short(cx->isa, product->columns * job->width <= RV_ALIGNMENT));
    job->symmetric = batches == 1 && product->depth >= SYMMETRIC_DEPTH && is_symmetric(product);
    job->form = TILES;
    job->stages_b = !is_readable(job, product->b, product->columns);
    job->depth = TILE_DEPTH;
    job->columns = PATCH_BYTES / job->width;
    share_rows(cx, job, batches);
}

bool rv_multiplies_bytes(const rv_ctx *cx, const rv_multiplication *product) {
    return multiplies(product) && product->depth >= BYTE_DEPTH && rv_byte_product_for(cx->isa)->tiles &&
           rv_has_byte_dots();
}

static bool has_bytes(rv_matrix matrix, rv_dtype dtype) { return matrix.dtype == dtype && has_runs(matrix); }

static void plan_bytes(const rv_ctx *cx, plan *job, int64_t batches) {
    rv_multiplication *product = &job->product;
    job->bytes = rv_byte_product_for(cx->isa);
    if (product->columns < rv_lesser(product->rows, FEW_BYTE_ROWS + 1)) rv_transpose_product(product);
    bool along_depth = llabs(product->b.plane.row_step) <= llabs(product->b.plane.column_step);
    bool dots = product->rows <= FEW_BYTE_ROWS && product->depth >= 2 * LONG_RUN &&
                (along_depth || product->columns <= FEW_BYTE_ROWS);
    /* A large matrix that lies along the depth is read where it lies if it is a. */
    if (!dots && along_depth && product->rows > FEW_BYTE_ROWS &&
        product->rows < rv_lesser(product->columns, product->depth / 8))
        rv_transpose_product(product);
    job->form = dots ? DOTS : TILES;
    job->mode = (rv_byte_mode){product->a_bytes == RV_I8, product->b_bytes == RV_I8};
    job->stages_b = !has_bytes(dots ? rv_matrix_transposed(product->b) : product->b, product->b_bytes);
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

/* The next `count` elements of a worker's memory, or NULL for none. With no memory yet, only counts the bytes. */
static char *carve(char *memory, int64_t *used, int64_t count, int64_t width) {
    char *part = memory && count ? memory + *used : NULL;
    *used += rv_round_up(count * width, RV_ALIGNMENT);
    return part;
}

static workspace lay_out(const plan *job, char *memory, int64_t *used) {
    const rv_multiplication *product = &job->product;
    int64_t strip = rv_lesser(job->rows, job->strip), depth = rv_lesser(job->depth + REMAINDER, product->depth);
    int64_t a_size = strip * depth,
            b_size = (job->form == TILES ? rv_lesser(depth, job->packed_rows) : depth) * job->columns;
    bool casts = product->a.dtype != (job->bytes ? product->a_bytes : product->working) ||
                 product->b.dtype != (job->bytes ? product->b_bytes : product->working) ||
                 product->out.dtype != product->working;
    int64_t cast_size = casts ? rv_greater(rv_greater(a_size, strip * job->columns), job->stages_b ? b_size : 0) : 0;
    workspace space;
    int64_t packed_bytes = job->bytes ? rv_round_up(depth, RV_BYTE_DEPTH_STEP) * job->bytes->panel_bytes *
                                            rv_divide_up(job->columns, job->bytes->panel_columns)
                                      : depth * job->sums_pitch * job->width;
    space.packed = carve(memory, used, job->form == TILES ? packed_bytes : 0, 1);
    space.sums = carve(memory, used, (depth < product->depth ? job->rows : strip) * job->sums_pitch, job->width);
    space.staged_a = carve(memory, used, job->stages_a ? a_size : 0, job->width);
    space.staged_b = carve(memory, used, job->stages_b ? b_size : 0, job->width);
    space.before_cast = carve(memory, used, cast_size, sizeof(uint64_t));
    space.after_cast = carve(memory, used, cast_size, sizeof(uint64_t));
    return space;
}

static bool run_plan(rv_ctx *cx, plan *job, int64_t batches) {
    const rv_multiplication *product = &job->product;
    const rv_product_forms *forms = &job->kernels->forms[product->working == RV_F64][product->fold][product->term];
    if (job->widens) forms = &job->kernels->narrow[product->b.dtype];
    job->kernel = job->form == TILES ? forms->tiles : job->form == SWEEP ? forms->sweep : forms->dots;
    job->stages_a =
        job->bytes ? !has_bytes(product->a, product->a_bytes) : !is_ready(job, product->a, product->a_batch_strides);
    job->rows = rv_lesser(job->rows, product->rows);
    job->columns = rv_lesser(job->columns, product->columns);
    job->row_blocks = rv_divide_up(product->rows, job->rows);
    job->column_blocks = rv_divide_up(product->columns, job->columns);
    job->sums_pitch = rv_round_up(job->columns, job->form == TILES ? job->kernels->panel_bytes / job->width : 1);

    int64_t tasks = batches * job->row_blocks * job->column_blocks;
    /* Tiles do several terms in the time of one element of a plain loop. */
    int64_t cost = job->rows * job->sums_pitch * product->depth / (job->form == TILES ? 4 : 1) + 1;
    rv_job work = rv_job_of(cx, tasks, cost);
    int64_t bytes = 0;
    lay_out(job, NULL, &bytes);
    char *memory = rv_job_scratch(cx, work, bytes + (int64_t)sizeof(workspace));
    if (!memory) return false;
    job->workspaces = (workspace *)(memory + work.workers * bytes);
    bytes = 0;
    for (int worker = 0; worker < work.workers; worker++) job->workspaces[worker] = lay_out(job, memory, &bytes);
    if (!rv_run_job(cx, work, run_patches, job)) return false;
    int64_t panel = job->kernels->panel_bytes / job->width;
    return !job->symmetric ||
           rv_run_job(cx, rv_job_of(cx, rv_divide_up(product->rows, panel), panel * product->rows), mirror_bands, job);
}

bool rv_multiply(rv_ctx *cx, const rv_multiplication *product) {
    rv_frame frame = rv_enter(cx, NULL);
    plan job = {.product = *product,
                .kernels = rv_product_for(cx->isa),
                .move = rv_move_for(cx->isa),
                .convert = rv_convert_for(cx->isa),
                .width = rv_width(product->working),
                .strip = STRIP,
                .packed_rows = STRIP};
    int64_t batches = rv_product(product->batch_shape, product->batch_rank);
    bool long_runs =
        product->depth >= 2 * LONG_RUN || (product->rows >= 2 * LONG_RUN && has_runs(rv_matrix_transposed(product->a)));
    bool few = rv_lesser(product->rows, product->columns) <= FEW_ROWS && long_runs;
    if (product->working == RV_I32)
        plan_bytes(cx, &job, batches);
    else if (mixes_channels(product))
        plan_mixing(&job);
    else if (few || rv_is_thin_product(product->rows, product->columns) || product->may_lose_nan)
        plan_thin(cx, &job);
    else
        plan_tiles(cx, &job, batches);
    bool done = run_plan(cx, &job, batches);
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
