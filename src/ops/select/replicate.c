/* replicateAxis. One pass totals the counts block by block, which tells each block where its output goes. A second
 * stores whole vectors of each element and advances by its count.
 *
 * Cells of more than 8 bytes, or of an odd size, replicate their positions in that way and gather by them. Pads are
 * first written into the array, so that they repeat like any other item. Bool counts are a mask, and a single count is
 * a broadcast. */
#include "array/describe.h"
#include "array/scope.h"
#include "coerce/cells.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "graph/arrange.h"
#include "graph/map.h"
#include "graph/view.h"
#include "kernels/select.h"
#include "ops/select/gather.h"
#include "run/job.h"

#include <inttypes.h>
#include <ravel/elementwise.h>
#include <ravel/fold.h>
#include <ravel/map.h>
#include <ravel/select.h>

/* A block of counts no greater than this cannot overflow its sum, and no array is this long. */
#define MOST_COUNT (INT64_MAX / RV_BLOCK)

typedef struct count_block {
    rv_tally tally;
    int64_t before; /* the sum of the blocks before it */
} count_block;

/* Counts in row-major order, and their totals. */
typedef struct repetition {
    const rv_select_kernels *kernels;
    rv_array *counts;
    rv_reader *reader;
    int64_t block_count, total, least;
    count_block *blocks;
    const char *in; /* from here on, the cells to repeat, one for each count */
    char *out;
    int width_index;
} repetition;

static rv_integer_run read_counts(const repetition *job, int worker, int64_t block) {
    int64_t count = rv_lesser(RV_BLOCK, job->counts->size - block * RV_BLOCK);
    return (rv_integer_run){rv_read(job->reader, worker, block * RV_BLOCK, count), rv_run_type(job->counts->dtype),
                            count};
}

static bool run_blocks(rv_ctx *cx, repetition *job, int64_t cost, rv_task *task) {
    rv_job work = rv_job_of(cx, job->block_count, cost);
    job->reader = rv_job_reader(cx, work, job->counts, rv_run_type(job->counts->dtype));
    return job->reader && rv_run_job(cx, work, task, job);
}

static void tally_blocks(void *state, int64_t begin, int64_t end, int worker) {
    repetition *job = state;
    for (int64_t block = begin; block < end; block++)
        job->blocks[block].tally = job->kernels->tally(read_counts(job, worker, block));
}

static void *fail_too_long(rv_ctx *cx, int64_t count) {
    return rv_fail(cx, RV_ERROR_MEMORY, "counts as large as %" PRId64 " would make the result too long", count);
}

/* The total means nothing if any count is negative. */
static bool tally_counts(rv_ctx *cx, repetition *job, rv_array *counts) {
    if (!counts) return false;
    *job = (repetition){rv_select_for(cx->isa), counts, .block_count = rv_divide_up(counts->size, RV_BLOCK)};
    job->blocks = rv_scratch(cx, job->block_count, sizeof *job->blocks);
    if (!job->blocks || !run_blocks(cx, job, RV_BLOCK / 2, tally_blocks)) return false;
    for (count_block *block = job->blocks; block < job->blocks + job->block_count; block++) {
        rv_tally tally = block->tally;
        block->before = job->total;
        job->least = rv_lesser(job->least, tally.least);
        if (tally.least < -MOST_COUNT) return fail_too_long(cx, tally.least);
        if (tally.most > MOST_COUNT || __builtin_add_overflow(job->total, (int64_t)tally.sum, &job->total))
            return fail_too_long(cx, tally.most);
    }
    return true;
}

static void repeat_blocks(void *state, int64_t begin, int64_t end, int worker) {
    const repetition *job = state;
    int64_t limit = end < job->block_count ? job->blocks[end].before : job->total;
    for (int64_t block = begin; block < end; block++) {
        int64_t from = block * RV_BLOCK, to = job->blocks[block].before;
        job->kernels->repeat[job->width_index](job->out + (to << job->width_index), limit - to,
                                               job->in + (from << job->width_index), read_counts(job, worker, block),
                                               job->blocks[block].tally.most);
    }
}

static rv_array *new_with_length(rv_ctx *cx, const rv_array *like, rv_dtype dtype, int axis, int64_t length) {
    rv_dims shape = rv_dims_from(like->shape, like->rank);
    shape.sizes[axis] = length;
    return rv_new(cx, dtype, shape.rank, shape.sizes);
}

/* `a` repeated by counts that are one per item and not negative. */
static rv_array *repeat(rv_ctx *cx, repetition *job, rv_array *a, int axis) {
    if (!a) return NULL;
    if (a->size == 0 || job->total == 0) return new_with_length(cx, a, a->dtype, axis, job->total);
    rv_around around = rv_around_axis(a, axis);
    int width_index = rv_cell_width_index(around.inner * rv_width(a->dtype));
    if (width_index < 0)
        return rv_gather(cx, a, repeat(cx, job, rv_arange(cx, NULL, rv_int(cx, around.length), NULL), 0), axis);

    rv_array *out = new_with_length(cx, a, a->dtype, axis, job->total);
    a = rv_contiguous(cx, a);
    if (!out || !a) return NULL;
    /* All the rows are one long row, in which the counts come round again. */
    if (around.outer > 1 &&
        !tally_counts(cx, job, rv_stretched(cx, job->counts, 2, (int64_t[]){around.outer, around.length})))
        return NULL;
    job->in = a->data;
    job->out = out->data;
    job->width_index = width_index;
    return run_blocks(cx, job, RV_BLOCK + job->total / job->block_count, repeat_blocks) ? out : NULL;
}

/* `a` with one item for each count: the pad wherever that is negative. */
static rv_array *with_pads(rv_ctx *cx, rv_array *a, rv_array *counts, int axis, rv_array *pad) {
    if (counts->size == a->shape[axis])
        return rv_boolean_mask_update(cx, a, rv_lt(cx, counts, rv_int(cx, 0)), pad, axis, true);
    rv_array *pads = new_with_length(cx, a, a->dtype, axis, counts->size);
    pads = pads ? rv_stretched(cx, pad, pads->rank, pads->shape) : NULL;
    return rv_boolean_mask_update(cx, pads, rv_ge(cx, counts, rv_int(cx, 0)), a, axis, true);
}

static int64_t count_not_negative(rv_ctx *cx, rv_array *counts) {
    rv_array *mask = rv_ge(cx, counts, rv_int(cx, 0));
    const rv_bits *bits = mask ? rv_pack_mask(cx, mask) : NULL;
    return bits ? bits->trues : -1;
}

/* `pad` is a scalar of the dtype of `a`. */
static rv_array *replicate_by_vector(rv_ctx *cx, rv_array *a, rv_array *counts, int axis, rv_array *pad) {
    repetition job;
    if (!tally_counts(cx, &job, counts)) return NULL;
    if (counts->size != a->shape[axis] && count_not_negative(cx, counts) != a->shape[axis])
        return rv_fail(cx, RV_ERROR_SHAPE, "%" PRId64 " counts do not fit an axis of length %" PRId64, counts->size,
                       a->shape[axis]);
    if (job.least < 0) {
        a = with_pads(cx, a, counts, axis, pad);
        if (!tally_counts(cx, &job, rv_abs(cx, rv_as(cx, counts, RV_I64)))) return NULL;
    }
    return repeat(cx, &job, a, axis);
}

static rv_array *replicate_by_one(rv_ctx *cx, rv_array *a, rv_array *counts, int axis, rv_array *pad) {
    int64_t count = rv_load_number(counts->data, counts->dtype).i, total;
    if (count < -MOST_COUNT || __builtin_mul_overflow(count < 0 ? -count : count, a->shape[axis], &total))
        return fail_too_long(cx, count);
    if (a->size == 0 || count == 0) return new_with_length(cx, a, a->dtype, axis, total);
    rv_dims shape = rv_dims_from(a->shape, a->rank);
    shape.sizes[axis] = total;
    if (count < 0) return rv_copy(cx, rv_stretched(cx, pad, shape.rank, shape.sizes), a->dtype);
    rv_around around = rv_around_axis(a, axis);
    rv_array *cells = rv_reshaped(cx, a, 3, (int64_t[]){around.outer * around.length, 1, around.inner});
    cells = rv_stretched(cx, cells, 3, (int64_t[]){around.outer * around.length, count, around.inner});
    return rv_reshaped(cx, cells, shape.rank, shape.sizes);
}

static rv_array *replicate_dense(rv_ctx *cx, rv_array *a, rv_array *counts, int axis, rv_array *pad);

/* Replicates positions instead, of which the one past the end is the pad's. */
static rv_array *replicate_node(rv_ctx *cx, rv_array *a, rv_array *counts, int axis, rv_array *pad) {
    rv_array *all = rv_index_node(cx, a->shape[axis]);
    rv_array *positions = replicate_dense(cx, all, counts, 0, rv_whole_constant(cx, a->shape[axis], RV_I64));
    rv_dims shape = rv_dims_from(a->shape, a->rank);
    shape.sizes[axis] = 1;
    rv_array *pieces[] = {a, rv_stretched(cx, pad, shape.rank, shape.sizes)};
    bool pads = rv_to_bool(cx, rv_any(cx, rv_lt(cx, counts, rv_int(cx, 0)), RV_ALL_AXES));
    return rv_take_node(cx, pads ? rv_pieces_node(cx, pieces, 2, axis) : a, positions, axis);
}

static rv_array *replicate_dense(rv_ctx *cx, rv_array *a, rv_array *counts, int axis, rv_array *pad) {
    if (rv_failed(cx)) return NULL;
    if (!rv_is_computable(a)) return replicate_node(cx, a, counts, axis, pad);
    if (!rv_given(cx, a)) return NULL;
    if (counts->dtype == RV_BOOL && counts->rank == 1 && counts->size == a->shape[axis])
        return rv_boolean_mask(cx, a, counts, axis);
    counts = rv_as_indices(cx, counts, "a count");
    if (!counts) return NULL;
    /* With no items, a negative count in a list inserts its pads. */
    bool inserts = counts->rank == 1 && counts->size == 1 && a->shape[axis] == 0 && count_not_negative(cx, counts) == 0;
    if (counts->size == 1 && !inserts) return replicate_by_one(cx, a, counts, axis, pad);
    return replicate_by_vector(cx, a, counts, axis, pad);
}

typedef struct replication {
    rv_array *a, *counts, *pad;
    int axis;
} replication;

static rv_array *replicate(rv_ctx *cx, replication call);

static rv_array *replicate_item(rv_ctx *cx, void *state, int64_t index) {
    replication call = *(replication *)state;
    call.a = rv_item(cx, call.a, index);
    call.axis--;
    return call.a ? replicate(cx, call) : NULL;
}

/* How many leading axes of x are rectangular. It keeps the shape off the stack of its recursive caller. */
static __attribute__((noinline)) int rectangular_rank(const rv_array *x) {
    rv_dims shape;
    rv_measure(x, RV_ATOMS, &shape);
    return shape.rank;
}

static rv_array *replicate(rv_ctx *cx, replication call) {
    rv_array *a = call.a;
    if (rv_is_atom(a)) return rv_fail(cx, RV_ERROR_SHAPE, "%s has no axis to replicate", rv_describe(a).text);
    if (call.axis >= rectangular_rank(a)) return rv_tabulate(cx, a->shape[0], replicate_item, &call);
    rv_cells cells = rv_cells_with_pad(cx, a, call.pad);
    return rv_from_cells(cx, cells, replicate_dense(cx, cells.array, call.counts, call.axis, cells.pad));
}

static rv_array *replicate_axis(rv_ctx *cx, rv_array *a, rv_array *counts, int axis, rv_array *pad) {
    a = rv_with_typed_empties(cx, rv_array_or_node(cx, a));
    counts = rv_numbers(cx, counts);
    if (!a || !counts || !rv_check_axis(cx, &axis, rv_deepest(a))) return NULL;
    if (counts->rank > 1)
        return rv_fail(cx, RV_ERROR_SHAPE, "counts must be one number or a vector, not %s", rv_describe(counts).text);
    return replicate(cx, (replication){a, counts, rv_pad_for(cx, a, pad), axis});
}

rv_array *rv_replicate_axis(rv_ctx *cx, rv_array *a, rv_array *counts, int axis, rv_array *pad) {
    rv_frame frame = rv_enter_with_complex(cx, "replicateAxis");
    return rv_leave_strong(cx, frame, replicate_axis(cx, a, counts, axis, pad));
}
