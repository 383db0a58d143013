/* One pass packs a mask and counts its trues block by block. That sizes the result and tells each block where its part
 * of it is, so that the blocks of the second pass are independent.
 *
 * A block of 1, 2, 4 or 8-byte cells goes through vector shuffles, whose cost does not depend on the mask. A block with
 * few trues, or with cells of another size, lists its trues and moves those alone. */
#include "ops/select/mask.h"

#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/view.h"
#include "kernels/select.h"
#include "run/job.h"

#include <ravel/select.h>
#include <string.h>

enum { BLOCK_WORDS = RV_BLOCK / 64, BLOCK_COST = RV_BLOCK / 2 };

static int64_t block_count(const rv_bits *mask) { return rv_divide_up(mask->length, RV_BLOCK); }
static int64_t block_length(const rv_bits *mask, int64_t block) {
    return rv_lesser(RV_BLOCK, mask->length - block * RV_BLOCK);
}

typedef struct bits_job {
    const rv_select_kernels *kernels;
    const rv_bits *mask;
    rv_reader *bools;
    int64_t *positions;
} bits_job;

static void pack_blocks(void *state, int64_t begin, int64_t end, int worker) {
    const bits_job *job = state;
    for (int64_t block = begin; block < end; block++) {
        int64_t length = block_length(job->mask, block);
        const uint8_t *bools = rv_read(job->bools, worker, block * RV_BLOCK, length);
        job->mask->before[block + 1] = job->kernels->pack(job->mask->words + block * BLOCK_WORDS, bools, length);
    }
}

const rv_bits *rv_pack_mask(rv_ctx *cx, rv_array *mask) {
    int64_t words = rv_divide_up(mask->size, 64), blocks = rv_divide_up(mask->size, RV_BLOCK);
    rv_bits *bits = rv_scratch(cx, (int64_t)sizeof(rv_bits) / 8 + words + blocks + 1, 8);
    if (!bits) return NULL;
    *bits = (rv_bits){
        .source = mask, .length = mask->size, .words = (uint64_t *)(bits + 1), .before = (int64_t *)(bits + 1) + words};

    bits_job job = {.kernels = rv_select_for(cx->isa), .mask = bits};
    rv_job work = rv_job_of(cx, blocks, BLOCK_COST);
    job.bools = rv_job_reader(cx, work, mask, RV_BOOL);
    if (!job.bools || !rv_run_job(cx, work, pack_blocks, &job)) return NULL;
    bits->before[0] = 0;
    for (int64_t block = 0; block < blocks; block++) bits->before[block + 1] += bits->before[block];
    bits->trues = bits->before[blocks];
    return bits;
}

static void locate_blocks(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const bits_job *job = state;
    const rv_bits *mask = job->mask;
    job->kernels->locate(job->positions + mask->before[begin], mask->before[end] - mask->before[begin],
                         mask->words + begin * BLOCK_WORDS, begin * RV_BLOCK);
}

rv_array *rv_true_positions(rv_ctx *cx, const rv_bits *mask) {
    rv_array *positions = mask ? rv_new_vector(cx, RV_I64, mask->trues) : NULL;
    if (!positions) return NULL;
    bits_job job = {.kernels = rv_select_for(cx->isa), .mask = mask, .positions = (int64_t *)positions->data};
    return rv_run_job(cx, rv_job_of(cx, block_count(mask), BLOCK_COST), locate_blocks, &job) ? positions : NULL;
}

/* A pass over masked cells. Its items are the blocks of each row in turn. */
typedef struct mask_pass {
    rv_isa isa;
    rv_masked masked;
    int width_index;    /* of a cell, or -1 if no shuffle fits it */
    char *packed;       /* the selected cells, or their updates */
    const char *source; /* from here on, only for rv_expand */
    bool repeated, stream;
} mask_pass;

typedef struct mask_block {
    int64_t offset; /* of its first cell, in bytes */
    int64_t length, trues;
    int64_t before; /* the trues in earlier items */
    const uint64_t *words;
} mask_block;

static mask_block block_at(const rv_masked *masked, int64_t item) {
    const rv_bits *mask = masked->mask;
    int64_t row = item / block_count(mask), block = item % block_count(mask);
    return (mask_block){.offset = row * masked->row_step + block * RV_BLOCK * masked->cell,
                        .length = block_length(mask, block),
                        .trues = mask->before[block + 1] - mask->before[block],
                        .before = row * mask->trues + mask->before[block],
                        .words = mask->words + block * BLOCK_WORDS};
}

static bool is_shuffled(const mask_pass *pass, mask_block block) {
    return pass->width_index >= 0 && !rv_is_sparse(block.trues, block.length);
}

static rv_places true_cells(const mask_pass *pass, mask_block block, int64_t positions[RV_BLOCK]) {
    int64_t cell = pass->masked.cell;
    rv_select_for(pass->isa)->locate(positions, block.trues, block.words, 0);
    return (rv_places){pass->masked.data + block.offset, rv_known_offsets(NULL, 1, 0),
                       rv_known_offsets(positions, block.trues, cell), cell};
}

static void compress_blocks(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const mask_pass *pass = state;
    const rv_select_kernels *kernels = rv_select_for(pass->isa);
    int64_t limit = block_at(&pass->masked, end).before, positions[RV_BLOCK];
    for (int64_t item = begin; item < end; item++) {
        mask_block block = block_at(&pass->masked, item);
        char *out = pass->packed + block.before * pass->masked.cell;
        if (is_shuffled(pass, block)) {
            kernels->compress[pass->width_index](out, limit - block.before, pass->masked.data + block.offset,
                                                 block.words, block.length);
        } else if (block.trues) {
            rv_places cells = true_cells(pass, block, positions);
            rv_gather_places(out, &cells);
        }
    }
}

static void expand_blocks(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const mask_pass *pass = state;
    const rv_masked *masked = &pass->masked;
    const rv_select_kernels *kernels = rv_select_for(pass->isa);
    int64_t step = pass->repeated ? 0 : masked->cell, positions[RV_BLOCK];
    for (int64_t item = begin; item < end; item++) {
        mask_block block = block_at(masked, item);
        char *out = masked->data + block.offset;
        const char *in = pass->source + block.offset, *values = pass->packed + block.before * step;
        bool stream = pass->stream && (uintptr_t)out % RV_ALIGNMENT == 0;
        if (stream || is_shuffled(pass, block)) {
            int64_t count = pass->repeated ? 1 : masked->rows * masked->mask->trues - block.before;
            rv_updates updates = {values, count, pass->repeated};
            kernels->expand[pass->width_index](out, in, block.words, block.length, updates, stream);
        } else {
            if (in != out) memcpy(out, in, block.length * masked->cell);
            rv_places cells = true_cells(pass, block, positions);
            rv_scatter_places(&cells, values, step);
        }
    }
    if (pass->stream) rv_move_for(pass->isa)->fence();
}

/* Short rows that lie end to end become one long row, under the mask repeated. */
static rv_masked joined_rows(rv_ctx *cx, rv_masked masked) {
    if (masked.rows == 1 || masked.mask->length >= RV_BLOCK || !rv_rows_adjoin(&masked)) return masked;
    rv_array *row = rv_reshaped(cx, masked.mask->source, 1, &masked.mask->length);
    rv_array *all = rv_stretched(cx, row, 2, (int64_t[]){masked.rows, masked.mask->length});
    const rv_bits *mask = all ? rv_pack_mask(cx, all) : NULL;
    return mask ? (rv_masked){masked.data, 1, 0, masked.cell, mask} : masked;
}

static mask_pass pass_over(rv_ctx *cx, const rv_masked *masked, const void *packed) {
    return (mask_pass){.isa = cx->isa,
                       .masked = joined_rows(cx, *masked),
                       .width_index = rv_cell_width_index(masked->cell),
                       .packed = (char *)packed};
}

static bool run_pass(rv_ctx *cx, mask_pass *pass, rv_task *task) {
    const rv_bits *mask = pass->masked.mask;
    return rv_run_job(cx, rv_job_of(cx, pass->masked.rows * block_count(mask), rv_lesser(mask->length, BLOCK_COST)),
                      task, pass);
}

bool rv_compress(rv_ctx *cx, void *out, const rv_masked *from) {
    mask_pass pass = pass_over(cx, from, out);
    return run_pass(cx, &pass, compress_blocks);
}

bool rv_expand(rv_ctx *cx, const rv_masked *to, const char *source, const char *values, bool repeated) {
    mask_pass pass = pass_over(cx, to, values);
    pass.source = source;
    pass.repeated = repeated;
    pass.stream = source != to->data && rv_streams(to->rows * to->mask->length, to->cell);
    return run_pass(cx, &pass, expand_blocks);
}

/* Each position is the one before plus a step, so it is divided up only when that carries into another axis. */
static void unravel(int64_t *coordinates, const rv_array *positions, const rv_array *x) {
    const int64_t *flat = (const int64_t *)positions->data;
    int64_t leading[RV_MAX_RANK] = {0}, row_start = 0, last = x->rank - 1, columns = x->shape[last];
    for (int64_t i = 0; i < positions->size; i++, coordinates += x->rank) {
        if (flat[i] - row_start >= columns) {
            int64_t carry = (flat[i] - row_start) / columns;
            row_start += carry * columns;
            for (int64_t axis = last - 1; carry; axis--) {
                leading[axis] += carry;
                carry = leading[axis] < x->shape[axis] ? 0 : leading[axis] / x->shape[axis];
                leading[axis] -= carry * x->shape[axis];
            }
        }
        for (int64_t axis = 0; axis < last; axis++) coordinates[axis] = leading[axis];
        coordinates[last] = flat[i] - row_start;
    }
}

static rv_array *nonzero(rv_ctx *cx, rv_array *x) {
    x = rv_numbers(cx, x);
    rv_array *positions = x ? rv_true_positions(cx, rv_pack_mask(cx, x)) : NULL;
    if (!positions || x->rank == 1) return positions;
    rv_array *coordinates = rv_new(cx, RV_I64, 2, (int64_t[]){positions->size, x->rank});
    if (coordinates && coordinates->size) unravel((int64_t *)coordinates->data, positions, x);
    return coordinates;
}

rv_array *rv_nonzero(rv_ctx *cx, rv_array *x) {
    rv_frame frame = rv_enter(cx, "nonzero");
    return rv_leave(cx, frame, rv_given(cx, x) ? nonzero(cx, x) : NULL);
}
