/* Folds and scans that take one row at a time. The accumulator's dtype may change over the first few steps, so those
 * call the function on whole rows. Once it has settled, a traced copy of the function, or a block callback itself,
 * runs the rest with no allocation, however short the rows. Any other function is called to the end. */
#include "ops/fold/fold_dense.h"

#include "array/scope.h"
#include "loop/stepper.h"
#include "loop/store.h"
#include "ops/convert.h"
#include "ops/fold/fold.h"
#include "ops/fold/fold_scalar.h"
#include "ops/fold/fold_split.h"
#include "ops/map/defer.h"

typedef struct step_walk {
    rv_fn *f;
    rv_array *x;
    rv_reader *reader;
    int64_t length, lanes;
    int64_t row; /* the next one */
    bool running;
    rv_array *result;
    rv_array *items; /* what the settled steps take: x, or the function's terms of it */
    /* What runs the settled steps: one of these, or neither. */
    rv_reader *stepper;
    const rv_block_fn *callback;
    rv_scalar_fold *scalar; /* tried before the stepper, which knows whether a fault counts */
} step_walk;

/* Stands for any array of a dtype, to learn what a function makes of it. Being empty, it cannot fault, and no callback
 * sees it. */
static rv_array *sample_of(rv_ctx *cx, const rv_array *like) {
    rv_array *sample = rv_new_vector(cx, like->dtype, 0);
    if (sample) sample->weak = like->weak;
    return sample;
}

/* A value like the accumulator after one more step. */
static const rv_array *probe(rv_ctx *cx, const step_walk *walk, const rv_array *total) {
    if (!total->weak && !walk->x->weak) {
        rv_array *parameters[2];
        const rv_array *next = rv_trace(cx, walk->f, (rv_dtype[]){total->dtype, walk->x->dtype}, 2, parameters);
        if (next) return next;
    }
    rv_array *samples[] = {sample_of(cx, total), sample_of(cx, walk->x)};
    rv_array *next = rv_all_given(cx, samples, 2) ? rv_apply_deferred(cx, walk->f, samples, 2) : NULL;
    return next && next->dtype == RV_ANY ? rv_numbers(cx, next) : next;
}

/* The dtype that the accumulator settles on, and after how many steps. */
static rv_dtype settle(rv_ctx *cx, const step_walk *walk, const rv_array *total, int *steps) {
    for (*steps = 0; *steps < RV_MOST_UNSETTLED_STEPS; ++*steps) {
        const rv_array *next = probe(cx, walk, total);
        if (!next || (next->dtype == total->dtype && next->weak == total->weak)) break;
        total = next;
    }
    return total->dtype;
}

static rv_array *next_row(rv_ctx *cx, step_walk *walk) {
    rv_array *row = rv_new_vector(cx, walk->x->dtype, walk->lanes);
    if (!row) return NULL;
    row->weak = walk->x->weak;
    rv_read_into(walk->reader, 0, walk->row++ * walk->lanes, walk->lanes, row->data);
    return rv_reader_close(cx, walk->reader) ? row : NULL;
}

/* Writes the accumulator where the result has the row that was last taken. */
static bool record(rv_ctx *cx, const step_walk *walk, rv_array *total) {
    rv_dtype dtype = walk->result->dtype;
    rv_array *place = rv_sliced(cx, walk->result, 0, walk->running ? (walk->row - 1) * walk->lanes : 0, walk->lanes, 1);
    if (dtype != RV_BOOL) total = rv_defer_fit(cx, total, dtype);
    return place && total && rv_store(cx, place, total);
}

/* Calls the function on each row before `end`, and records where it ends. */
static bool call_on_rows(rv_ctx *cx, step_walk *walk, rv_array *total, int64_t end) {
    rv_array *holder = rv_new_list(cx, 1);
    if (!holder || !rv_put(cx, holder, 0, total)) return false;
    while (walk->row < end && !rv_failed(cx)) {
        rv_frame frame = rv_enter(cx, NULL);
        total = rv_stretched(cx, rv_apply2(cx, walk->f, holder->cells[0], next_row(cx, walk)), 1, &walk->lanes);
        if (rv_put(cx, holder, 0, total) && walk->running) record(cx, walk, total);
        rv_leave(cx, frame, NULL);
    }
    return !rv_failed(cx) && (walk->running || record(cx, walk, holder->cells[0]));
}

static bool step(rv_ctx *cx, const step_walk *walk, void *out, const void *totals, const void *items, int64_t count) {
    const void *in[] = {totals, items};
    if (walk->stepper) return rv_stepper_run(walk->stepper, 0, out, in, count) || rv_reader_close(cx, walk->stepper);
    const char *failure = walk->callback->call(out, in, (size_t)count, walk->callback->user);
    rv_call_returned(cx);
    if (failure) rv_raise(cx, RV_ERROR_CALLBACK, failure);
    return !failure;
}

/* The accumulators of the row before, and room for those of the next if the result has none. */
typedef struct row_pair {
    char *totals, *spare;
} row_pair;

static char *place_for(const step_walk *walk, const row_pair *pair, int64_t row) {
    return walk->running ? walk->result->data + row * walk->lanes * rv_width(walk->result->dtype) : pair->spare;
}

static void finish_row(const step_walk *walk, row_pair *pair, int64_t row) {
    *pair = (row_pair){place_for(walk, pair, row), pair->totals};
}

static const char *read_items(rv_ctx *cx, const step_walk *walk, int64_t start, int64_t count) {
    const char *items = rv_read(walk->reader, 0, start, count);
    return rv_reader_close(cx, walk->reader) && rv_proceed(cx) ? items : NULL;
}

static void take_short_rows(rv_ctx *cx, const step_walk *walk, row_pair *pair, int64_t first, int64_t rows) {
    int64_t lanes = walk->lanes;
    const char *items = read_items(cx, walk, first * lanes, rows * lanes);
    if (!items) return;
    if (walk->scalar && rv_scalar_fold_run(walk->scalar, place_for(walk, pair, first), pair->totals, items, rows, lanes,
                                           walk->running)) {
        finish_row(walk, pair, first + rows - 1);
        return;
    }
    for (int64_t row = first; row < first + rows; row++, items += lanes * rv_width(walk->items->dtype)) {
        if (!step(cx, walk, place_for(walk, pair, row), pair->totals, items, lanes)) return;
        finish_row(walk, pair, row);
    }
}

static void take_long_row(rv_ctx *cx, const step_walk *walk, row_pair *pair, int64_t row) {
    for (int64_t lane = 0; lane < walk->lanes; lane += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, walk->lanes - lane), offset = lane * rv_width(walk->result->dtype);
        const char *items = read_items(cx, walk, row * walk->lanes + lane, count);
        if (!items || !step(cx, walk, place_for(walk, pair, row) + offset, pair->totals + offset, items, count)) return;
    }
    finish_row(walk, pair, row);
}

/* Runs the remaining rows, and returns where the last accumulators are. */
static char *step_through(rv_ctx *cx, const step_walk *walk, row_pair pair) {
    int64_t rows_at_once = rv_greater(1, RV_BLOCK / walk->lanes);
    for (int64_t row = walk->row; row < walk->length && !rv_failed(cx); row += rows_at_once) {
        if (rows_at_once > 1)
            take_short_rows(cx, walk, &pair, row, rv_lesser(rows_at_once, walk->length - row));
        else
            take_long_row(cx, walk, &pair, row);
    }
    return rv_failed(cx) ? NULL : pair.totals;
}

static rv_array *take_settled_steps(rv_ctx *cx, step_walk *walk, rv_array *start) {
    rv_array *result = walk->result;
    if (walk->items != walk->x && !(walk->reader = rv_reader_open(cx, walk->items, walk->items->dtype, 1))) return NULL;
    if (walk->running) {
        start = walk->row ? rv_sliced(cx, result, 0, (walk->row - 1) * walk->lanes, walk->lanes, 1)
                          : rv_contiguous(cx, start);
        return start && step_through(cx, walk, (row_pair){start->data, NULL}) ? result : NULL;
    }
    rv_array *spare = rv_new_vector(cx, result->dtype, walk->lanes);
    char *last = spare ? step_through(cx, walk, (row_pair){result->data, spare->data}) : NULL;
    if (!last) return NULL;
    return last == spare->data ? spare : result;
}

/* Whether the settled steps can do without calling the function as a value. */
static bool prepare_settled_steps(rv_ctx *cx, step_walk *walk) {
    rv_dtype dtype = walk->result->dtype;
    const rv_block_fn *callback = rv_block_fn_of(walk->f);
    if (callback) {
        walk->callback = callback;
        if (callback->input != dtype || dtype == RV_BOOL) return false;
        walk->items = rv_defer_fit(cx, walk->x, dtype);
        return walk->items;
    }
    rv_split split = rv_split_step(cx, walk->f, dtype, walk->x->dtype);
    /* A trace takes its arguments as strong, which can give weak ones another dtype. */
    if (!split.graph || split.graph->dtype != dtype) return false;
    walk->items = rv_terms_of(cx, &split, walk->x);
    rv_array *graph = walk->items ? rv_step_on_terms(cx, &split, &walk->items) : NULL;
    if (!graph || !walk->items) return false;
    if (walk->lanes <= RV_SCALAR_LANES) walk->scalar = rv_scalar_fold_open(cx, graph, walk->items->dtype);
    walk->stepper = rv_stepper_open(cx, graph, dtype, 1);
    return walk->stepper;
}

rv_array *rv_fold_steps(rv_ctx *cx, rv_array *x, rv_fn *f, int64_t length, int64_t lanes, rv_array *start,
                        bool running) {
    step_walk walk = {f, x, rv_reader_open(cx, x, x->dtype, 1), length, lanes, .running = running};
    int unsettled;
    rv_dtype dtype = settle(cx, &walk, start ? start : x, &unsettled);
    walk.result = rv_new_vector(cx, dtype, running ? x->size : lanes);
    if (!walk.result || walk.result->size == 0) return walk.result;

    rv_array *total = start ? start : next_row(cx, &walk);
    if (!total || (running && !start && !record(cx, &walk, total))) return NULL;
    bool direct = length - walk.row > unsettled && prepare_settled_steps(cx, &walk);
    if (!call_on_rows(cx, &walk, total, direct ? walk.row + unsettled : length)) return NULL;
    return direct ? take_settled_steps(cx, &walk, start) : walk.result;
}
