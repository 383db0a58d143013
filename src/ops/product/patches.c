/* Gives each patch of a product's result to one thread. Every sum is cut at the same depths whatever the patches are,
 * so its bits do not depend on the number of threads. Blocks of a layout or dtype that the kernel cannot read are
 * staged through a small buffer. */
#include "ops/product/patches.h"

#include "kernels/byte_product.h"
#include "run/job.h"

enum { REMAINDER = 16 }; /* less depth than this, which may not fill a vector, joins the block before it */

struct rv_workspace {
    char *packed, *sums, *staged_a, *staged_b;
    char *before_cast, *after_cast;
};

/* One task's part of the product. */
typedef struct patch {
    rv_matrix out, a, b;
    int64_t rows, columns;
    int64_t diagonal; /* the column at which that crosses its first row */
    const rv_workspace *space;
} patch;

static int64_t pitch_of(rv_matrix matrix) { return matrix.plane.row_step >> rv_width_index(matrix.dtype); }

static void transfer(const rv_product_plan *job, const rv_workspace *space, rv_matrix to, rv_matrix from, int64_t rows,
                     int64_t columns) {
    if (to.dtype == from.dtype) {
        job->move->copy[rv_width_index(to.dtype)](to.plane, from.plane, rows, columns);
    } else if (columns >= RV_LONG_RUN && rv_has_runs(to) && rv_has_runs(from)) {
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
static rv_matrix staged(const rv_product_plan *job, const rv_workspace *space, char *buffer, rv_matrix block,
                        int64_t rows, int64_t columns) {
    if (!buffer) return block;
    rv_dtype bytes = buffer == space->staged_a ? job->product.a_bytes : job->product.b_bytes;
    rv_matrix copy = rv_row_major(buffer, job->bytes ? bytes : job->product.working, columns);
    transfer(job, space, copy, block, rows, columns);
    return copy;
}

static void pack_block(const rv_product_plan *job, const patch *part, int64_t start, int64_t depth) {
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
static int64_t columns_left_out(const rv_product_plan *job, int64_t diagonal) {
    return rv_greater(diagonal, 0) & -(job->kernels->panel_bytes / job->width);
}

/* Those at the right of a patch that only partly fill a tile, which would write past them. */
static int64_t ragged_columns(const rv_product_plan *job, const patch *part) {
    int64_t tile = job->kernels->panel_bytes / job->width / (rv_is_plain_product(&job->product) ? 2 : 1);
    return job->form == RV_BY_TILES && !job->bytes ? part->columns & (tile - 1) : 0;
}

/* Runs the kernel on a strip of the patch's rows, for the depths from `start`. The sums build up in the result itself
 * if the kernel can write there, and otherwise in a buffer that is copied out after the last block. */
static void run_strip(const rv_product_plan *job, const patch *part, int64_t top, int64_t start, int64_t depth,
                      rv_matrix b) {
    const rv_multiplication *product = &job->product;
    const rv_workspace *space = part->space;
    int64_t rows = rv_lesser(job->strip, part->rows - top);
    rv_matrix out = rv_matrix_at(part->out, top, 0), sums = out;
    bool buffered = !rv_is_ready(job, out, NULL) || ragged_columns(job, part) > 0;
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
            (job->form == RV_BY_TILES ? job->bytes->tiles : job->bytes->dots)(&block, job->mode);
        else
            job->kernel(&block);
    }
    if (buffered && start + depth == product->depth) transfer(job, space, out, sums, rows, part->columns);
}

static void run_patch(const rv_product_plan *job, const patch *part) {
    const rv_workspace *space = part->space;
    for (int64_t start = 0, depth = 0; start < job->product.depth; start += depth) {
        int64_t left = job->product.depth - start;
        depth = left < job->depth + REMAINDER ? left : job->depth;
        rv_matrix b = rv_matrix_at(part->b, start, 0);
        if (job->form == RV_BY_TILES) {
            pack_block(job, part, start, depth);
            b = rv_row_major(space->packed, job->product.working, 0);
        } else if (job->form == RV_BY_SWEEP) {
            b = staged(job, space, space->staged_b, b, depth, part->columns);
        } else {
            b = staged(job, space, space->staged_b, rv_matrix_transposed(b), part->columns, depth);
        }
        for (int64_t top = 0; top < part->rows; top += job->strip) run_strip(job, part, top, start, depth, b);
    }
}

/* Ragged columns go through a buffer on their own, so that the others need not. */
static void run_split_patch(const rv_product_plan *job, patch part) {
    int64_t ragged = ragged_columns(job, &part), whole = part.columns - ragged;
    if (ragged && whole > 2 * ragged && !job->stages_a && !job->symmetric && rv_is_ready(job, part.out, NULL)) {
        part.columns = whole;
        run_patch(job, &part);
        part.out = rv_matrix_at(part.out, 0, whole);
        part.b = rv_matrix_at(part.b, 0, whole);
        part.columns = ragged;
    }
    run_patch(job, &part);
}

static void run_patches(void *state, int64_t begin, int64_t end, int worker) {
    const rv_product_plan *job = state;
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
    const rv_product_plan *job = state;
    rv_matrix out = job->product.out;
    int64_t height = job->kernels->panel_bytes / job->width;
    for (int64_t top = begin * height; top < end * height; top += height)
        job->move->copy[rv_width_index(out.dtype)](rv_matrix_at(out, top, 0).plane,
                                                   rv_matrix_at(rv_matrix_transposed(out), top, 0).plane,
                                                   rv_lesser(height, job->product.rows - top), top);
}

/* The next `count` elements of a worker's memory, or NULL for none. With no memory yet, only counts the bytes. */
static char *carve(char *memory, int64_t *used, int64_t count, int64_t width) {
    char *part = memory && count ? memory + *used : NULL;
    *used += rv_round_up(count * width, RV_ALIGNMENT);
    return part;
}

static rv_workspace lay_out(const rv_product_plan *job, char *memory, int64_t *used) {
    const rv_multiplication *product = &job->product;
    int64_t strip = rv_lesser(job->rows, job->strip), depth = rv_lesser(job->depth + REMAINDER, product->depth);
    int64_t a_size = strip * depth,
            b_size = (job->form == RV_BY_TILES ? rv_lesser(depth, job->packed_rows) : depth) * job->columns;
    bool casts = product->a.dtype != (job->bytes ? product->a_bytes : product->working) ||
                 product->b.dtype != (job->bytes ? product->b_bytes : product->working) ||
                 product->out.dtype != product->working;
    int64_t cast_size = casts ? rv_greater(rv_greater(a_size, strip * job->columns), job->stages_b ? b_size : 0) : 0;
    rv_workspace space;
    int64_t packed_bytes = job->bytes ? rv_round_up(depth, RV_BYTE_DEPTH_STEP) * job->bytes->panel_bytes *
                                            rv_divide_up(job->columns, job->bytes->panel_columns)
                                      : depth * job->sums_pitch * job->width;
    space.packed = carve(memory, used, job->form == RV_BY_TILES ? packed_bytes : 0, 1);
    space.sums = carve(memory, used, (depth < product->depth ? job->rows : strip) * job->sums_pitch, job->width);
    space.staged_a = carve(memory, used, job->stages_a ? a_size : 0, job->width);
    space.staged_b = carve(memory, used, job->stages_b ? b_size : 0, job->width);
    space.before_cast = carve(memory, used, cast_size, sizeof(uint64_t));
    space.after_cast = carve(memory, used, cast_size, sizeof(uint64_t));
    return space;
}

bool rv_run_patches(rv_ctx *cx, rv_product_plan *job, int64_t batches) {
    const rv_multiplication *product = &job->product;
    const rv_product_forms *forms = &job->kernels->forms[product->working == RV_F64][product->fold][product->term];
    if (job->widens) forms = &job->kernels->narrow[product->b.dtype];
    job->kernel = job->form == RV_BY_TILES ? forms->tiles : job->form == RV_BY_SWEEP ? forms->sweep : forms->dots;
    job->stages_a = job->bytes ? !rv_has_bytes(product->a, product->a_bytes)
                               : !rv_is_ready(job, product->a, product->a_batch_strides);
    job->rows = rv_lesser(job->rows, product->rows);
    job->columns = rv_lesser(job->columns, product->columns);
    job->row_blocks = rv_divide_up(product->rows, job->rows);
    job->column_blocks = rv_divide_up(product->columns, job->columns);
    job->sums_pitch = rv_round_up(job->columns, job->form == RV_BY_TILES ? job->kernels->panel_bytes / job->width : 1);

    int64_t tasks = batches * job->row_blocks * job->column_blocks;
    /* Tiles do several terms in the time of one element of a plain loop. */
    int64_t cost = job->rows * job->sums_pitch * product->depth / (job->form == RV_BY_TILES ? 4 : 1) + 1;
    rv_job work = rv_job_of(cx, tasks, cost);
    int64_t bytes = 0;
    lay_out(job, NULL, &bytes);
    char *memory = rv_job_scratch(cx, work, bytes + (int64_t)sizeof(rv_workspace));
    if (!memory) return false;
    job->workspaces = (rv_workspace *)(memory + work.workers * bytes);
    bytes = 0;
    for (int worker = 0; worker < work.workers; worker++) job->workspaces[worker] = lay_out(job, memory, &bytes);
    if (!rv_run_job(cx, work, run_patches, job)) return false;
    int64_t panel = job->kernels->panel_bytes / job->width;
    return !job->symmetric ||
           rv_run_job(cx, rv_job_of(cx, rv_divide_up(product->rows, panel), panel * product->rows), mirror_bands, job);
}
