#include "ops/select/packing.h"

#include <ravel/array.h>

#include "array/scope.h"
#include "graph/faults.h"
#include "graph/view.h"
#include "ops/select/subscripts.h"
#include "run/compute.h"
#include "run/faults.h"
#include "run/small_fold.h"

#include <string.h>

enum { LARGE_BYTES = 32 << 20, CHUNK = 1 << 17, SMALL_SHARE = 16 };

/* Leaves only large nodes that can be computed a part at a time with nothing done twice. They are not stored for
 * being computed again. */
static void make_divisible(rv_ctx *cx, rv_array *x, int64_t least_size) {
    if (!rv_is_node(x)) return;
    rv_node *node = rv_node_of(x);
    bool divides = node->kind == RV_MAP_NODE || node->kind == RV_VIEW_NODE || node->kind == RV_INDEX_NODE ||
                   (node->kind == RV_CAST_NODE && !node->shortcut);
    if (!divides || x->size < least_size) {
        rv_compute(cx, x);
        rv_begin_walk(cx); /* that has used the marks */
    } else if (rv_first_visit(cx, x)) {
        node->was_computed = false;
        for (int64_t i = 0; rv_is_node(x) && i < x->cell_count; i++) make_divisible(cx, x->cells[i], least_size);
    }
}

static rv_array *divisible(rv_ctx *cx, rv_array *x) {
    rv_begin_walk(cx);
    make_divisible(cx, x, x->size / SMALL_SHARE);
    return rv_failed(cx) ? NULL : x;
}

static rv_array *packed(rv_ctx *cx, rv_array *x, rv_array *mask) {
    if (!rv_compute(cx, x) || !rv_compute(cx, mask)) return NULL;
    return rv_contiguous(cx, rv_select_dense(cx, x, (rv_subscripts){&(rv_subscript){.kind = RV_AT, .at = mask}, 1}));
}

typedef void chunk_taker(rv_ctx *cx, const rv_array *chunk, void *state);

static void each_chunk(rv_ctx *cx, rv_array *x, rv_array *mask, chunk_taker *take, void *state) {
    int64_t rows = rv_divide_up(CHUNK, x->size / x->shape[0]);
    for (int64_t first = 0; first < x->shape[0] && rv_proceed(cx); first += rows) {
        rv_frame frame = rv_enter(cx, NULL);
        int64_t count = rv_lesser(rows, x->shape[0] - first);
        rv_array *some = rv_sliced(cx, divisible(cx, x), 0, first, count, 1);
        rv_array *chunk =
            rv_compute(cx, some) ? packed(cx, some, rv_sliced(cx, divisible(cx, mask), 0, first, count, 1)) : NULL;
        if (chunk && chunk->size) take(cx, chunk, state);
        rv_leave(cx, frame, NULL);
    }
}

typedef struct filling {
    rv_array *out;
    int64_t size;
} filling;

/* Returns how many of the elements from `first` there was room for. */
static int64_t fill(filling *to, const rv_array *from, int64_t first) {
    int64_t count = rv_lesser(from->size - first, to->out->size - to->size), width = rv_width(from->dtype);
    memcpy(to->out->data + to->size * width, from->data + first * width, (size_t)(count * width));
    to->size += count;
    return count;
}

static void append(rv_ctx *cx, const rv_array *chunk, void *state) { (void)cx, fill(state, chunk, 0); }

/* The arguments are the numbers, the mask, and how many it selects. */
static rv_array *pack_whole(rv_ctx *cx, rv_array *const *arguments) {
    rv_array *x = arguments[0], *mask = arguments[1];
    int64_t count = *(const int64_t *)arguments[2]->data;
    bool is_stored = !rv_is_node(x);
    filling whole = {is_stored ? packed(cx, x, mask) : rv_new_vector(cx, x->dtype, count), 0};
    if (whole.out && !is_stored) each_chunk(cx, x, mask, append, &whole);
    if (rv_failed(cx)) return NULL;
    return (is_stored ? whole.out->size : whole.size) == count
               ? whole.out
               : rv_fail(cx, RV_ERROR_VALUE, "the memory of a mask was changed while it was in use");
}

static rv_array *selection(rv_ctx *cx, rv_array *x, rv_array *mask, rv_array *count) {
    if (!x) return NULL;
    return rv_new_node(cx, &(rv_node){RV_CALL_NODE, .shortcut = pack_whole}, x->dtype, 1, (const int64_t *)count->data,
                       (rv_array *[]){x, x, mask, count}, 4, 0);
}

rv_array *rv_selection_node(rv_ctx *cx, rv_array *x, rv_array *mask) {
    if (!rv_is_numeric(x) || x->weak || x->holds_complex || !x->size || !rv_same_shape(x, mask) ||
        !rv_is_computable(x) || !rv_is_computable(mask) ||
        (cx->eager_limit && x->size < LARGE_BYTES / rv_width(x->dtype)))
        return NULL;
    if (!rv_commit_faults(cx, x) || !rv_commit_faults(cx, mask) || !rv_settle_faults(cx)) return NULL;
    /* Beside stored numbers a mask is small, and making it again would read them all. */
    if (!divisible(cx, x)) return NULL;
    if (!(mask = rv_is_node(x) && rv_is_node(mask) ? divisible(cx, mask) : rv_contiguous(cx, mask))) return NULL;
    rv_array *count = rv_reduced(cx, mask, ((uint64_t)1 << mask->rank) - 1, &(rv_fold){RV_ADD, .dtype = RV_I64});
    if (!rv_compute(cx, count)) return NULL;
    return *(const int64_t *)count->data ? selection(cx, x, mask, count) : rv_new_vector(cx, x->dtype, 0);
}

bool rv_is_selection(const rv_array *x) { return rv_is_node(x) && rv_node_of(x)->shortcut == pack_whole; }

rv_array *rv_selection_like(rv_ctx *cx, const rv_array *like, rv_array *x) {
    return selection(cx, x, like->cells[2], like->cells[3]);
}

/* Elements wait in `blocks` until that is full, and then each block's total goes to `totals`. */
typedef struct folding {
    rv_fold fold;
    int64_t block;
    filling blocks, totals;
} folding;

static void fold_blocks(rv_ctx *cx, folding *job, int64_t count, int64_t length) {
    rv_array *rows = rv_new_view(cx, job->blocks.out, job->blocks.out->data, 2, (int64_t[]){count, length}, NULL);
    rv_array *totals = rv_reduced(cx, rows, 1 << 1, &job->fold);
    if (rv_compute(cx, totals)) fill(&job->totals, totals, 0);
    job->blocks.size = 0;
}

static void fold_chunk(rv_ctx *cx, const rv_array *chunk, void *state) {
    folding *job = state;
    for (int64_t done = 0; done < chunk->size && !rv_failed(cx);) {
        done += fill(&job->blocks, chunk, done);
        if (job->blocks.size == job->blocks.out->size) fold_blocks(cx, job, job->blocks.size / job->block, job->block);
    }
}

/* The last block is filled out with what changes no total. */
static void fold_rest(rv_ctx *cx, folding *job) {
    rv_array *blocks = job->blocks.out;
    int64_t width = rv_width(blocks->dtype), count = rv_divide_up(job->blocks.size, job->block);
    const void *neutral = job->fold.op != RV_ADD    ? (const void *)(blocks->data + (job->blocks.size - 1) * width)
                          : blocks->dtype == RV_F32 ? (const void *)&(float){-0.0F}
                          : blocks->dtype == RV_F64 ? (const void *)&(double){-0.0}
                                                    : (const void *)&(int64_t){0};
    for (int64_t i = job->blocks.size; i < count * job->block; i++)
        memcpy(blocks->data + i * width, neutral, (size_t)width);
    fold_blocks(cx, job, count, job->block);
}

/* The blocks are those that graph/reduce.c would take from the packed numbers. */
rv_array *rv_reduced_in_chunks(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold) {
    if (!x || !rv_is_selection(x)) return rv_reduced(cx, x, axes, fold);
    bool sums = fold->op == RV_ADD, is_float = rv_is_float(x->dtype);
    int64_t block = rv_block_of(fold->op, x->dtype, rv_around_axis(x, 0));
    if (!axes || x->size <= block || fold->op == RV_MUL || fold->position || fold->start || rv_is_half(x->dtype) ||
        (sums && !is_float && rv_width(x->dtype) == sizeof(int64_t)))
        return rv_reduced(cx, x, axes, fold);
    folding job = {*fold, block, .blocks = {rv_new_vector(cx, x->dtype, rv_round_up(CHUNK, block)), 0}};
    if (sums) job.fold.dtype = is_float ? RV_F64 : RV_I64;
    job.totals.out = rv_new_vector(cx, job.fold.dtype, rv_divide_up(x->size, block));
    if (!rv_failed(cx)) each_chunk(cx, rv_selected_from(x), x->cells[2], fold_chunk, &job);
    if (!rv_failed(cx) && job.blocks.size) fold_rest(cx, &job);
    return rv_failed(cx) ? NULL : rv_reduced(cx, job.totals.out, axes, fold);
}
