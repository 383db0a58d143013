/* Folds and scans that take one row at a time. The accumulator's dtype may change over the first few steps, so those
 * call the function on their rows. The rest are a recurrence, for which it is called just once. */
#include "ops/fold/fold.h"

#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/arrange.h"
#include "graph/faults.h"
#include "graph/reduce.h"
#include "graph/view.h"
#include "ops/callback.h"
#include "run/compute.h"
#include "run/faults.h"
#include "run/store.h"

/* The rows that are still to be taken. */
typedef struct folding {
    rv_fn *f;
    rv_array *total, *rows;
    rv_dtype dtype; /* that the accumulator settles on */
    bool running;
} folding;

static rv_array *step_on(rv_ctx *cx, rv_fn *f, rv_array *total, rv_array *items) {
    rv_array *next = rv_numbers_or_node(cx, rv_apply_recorded(cx, f, (rv_array *[]){total, items}, 2));
    return next ? rv_stretched(cx, next, items->rank, items->shape) : NULL;
}

/* Stands for any array of a dtype. Being empty, it cannot fault, and no callback sees it. */
static rv_array *sample_of(rv_ctx *cx, const rv_array *like) {
    rv_array *sample = rv_new_vector(cx, like->dtype, 0);
    if (sample) sample->weak = like->weak;
    return sample;
}

/* Sets the dtype, and returns how many steps it takes to reach. */
static int settle(rv_ctx *cx, folding *fold, const rv_array *total) {
    int steps = 0;
    for (; steps < RV_MOST_UNSETTLED_STEPS; steps++) {
        const rv_array *next = step_on(cx, fold->f, sample_of(cx, total), sample_of(cx, fold->rows));
        if (!next || (next->dtype == total->dtype && next->weak == total->weak)) break;
        total = next;
    }
    fold->dtype = total->dtype;
    return steps;
}

static rv_array *as_result(rv_ctx *cx, const folding *fold, rv_array *total) {
    return rv_converted(cx, total, fold->dtype, fold->dtype != RV_BOOL);
}

static rv_array *row_of(rv_ctx *cx, rv_array *rows, int64_t index) { return rv_sliced(cx, rows, 0, index, 1, 1); }

static rv_array *new_result(rv_ctx *cx, const folding *fold) {
    rv_dims shape = rv_dims_of(fold->rows);
    if (!fold->running) shape.sizes[0] = 1;
    return rv_new(cx, fold->dtype, shape.rank, shape.sizes);
}

static rv_array *by_calls(rv_ctx *cx, const folding *fold) {
    rv_array *result = fold->running ? new_result(cx, fold) : NULL, *holder = rv_new_value(cx, RV_NULL, 0, 1, 0);
    rv_put(cx, holder, 0, fold->total);
    for (int64_t i = 0; i < fold->rows->shape[0] && !rv_failed(cx); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *total = rv_computed(cx, step_on(cx, fold->f, holder->cells[0], row_of(cx, fold->rows, i)));
        if (rv_put(cx, holder, 0, total) && result) rv_store(cx, row_of(cx, result, i), as_result(cx, fold, total));
        rv_leave(cx, frame, NULL);
    }
    return rv_failed(cx) ? NULL : result ? result : as_result(cx, fold, holder->cells[0]);
}

/* With no allocation, however short the rows. */
static rv_array *by_callback(rv_ctx *cx, const folding *fold, const rv_block_fn *callback) {
    rv_array *rows = rv_fit(cx, fold->rows, fold->dtype), *start = rv_copy(cx, fold->total, fold->dtype);
    rv_array *result = new_result(cx, fold);
    if (!rv_settle_faults(cx)) return NULL;
    int64_t bytes = start->size * rv_width(fold->dtype);
    char *totals = start->data, *next = result->data;
    for (int64_t i = 0; i < rows->shape[0] && (i % RV_SMALL ? !rv_failed(cx) : rv_proceed(cx)); i++) {
        const void *in[] = {totals, rows->data + i * bytes};
        const char *failure = callback->call(next, in, (size_t)start->size, callback->user);
        rv_call_returned(cx);
        if (failure) rv_raise(cx, RV_ERROR_CALLBACK, failure);
        char *spare = fold->running ? next + bytes : totals;
        totals = next, next = spare;
    }
    return totals == start->data ? start : result;
}

static bool is_serial(const rv_array *x) { return rv_is_node(x) && rv_node_of(x)->is_serial; }

/* A step like max(a, abs(x)) gives an exact built-in a term that is made from the item alone, and so may be regrouped.
 * NULL with no error for any other. */
static rv_array *regrouped(rv_ctx *cx, const folding *fold, rv_array *step, const rv_array *carry) {
    rv_op op = rv_is_node_of(step, RV_MAP_NODE) ? rv_node_of(step)->rule->op : RV_OP_COUNT;
    if (!rv_op_is_associative(op) || op == RV_ADD || op == RV_MUL) return NULL;
    rv_array *terms = step->cells[step->cells[0] == carry];
    if ((step->cells[0] != carry && step->cells[1] != carry) || is_serial(terms)) return NULL;
    terms = rv_stretched(cx, as_result(cx, fold, terms), carry->rank, carry->shape);
    rv_fold whole = {op, fold->dtype, .start = as_result(cx, fold, fold->total)};
    return fold->running ? rv_scan_node(cx, terms, 0, &whole) : rv_reduce_node(cx, terms, 1, &whole);
}

static rv_array *recurrence(rv_ctx *cx, const folding *fold) {
    rv_array *rows = fold->rows, *carry = rv_carry_node(cx, fold->total, rows->rank, rows->shape);
    if (!carry) return NULL;
    carry->weak = fold->total->weak;
    rv_array *step = step_on(cx, fold->f, carry, rows);
    if (!step || step->dtype != carry->dtype) return NULL;
    if (!is_serial(step)) return as_result(cx, fold, fold->running ? step : row_of(cx, step, rows->shape[0] - 1));
    rv_array *result = regrouped(cx, fold, step, carry);
    return result ? result : rv_recurrence_node(cx, step, carry, fold->running);
}

static rv_array *settled_steps(rv_ctx *cx, const folding *fold) {
    const rv_block_fn *callback = rv_block_fn_of(fold->f);
    if (callback && callback->input == fold->dtype && fold->dtype != RV_BOOL) return by_callback(cx, fold, callback);
    if (callback || fold->rows->shape[0] == 1) return by_calls(cx, fold);
    rv_array *result = recurrence(cx, fold);
    /* A fault in a recurrence is found again row by row, to tell which step had it. */
    if (result && rv_is_computable(result) && rv_has_serial_faults(cx) &&
        (!rv_compute_unless_faulty(cx, result) || rv_has_serial_faults(cx)))
        result = NULL;
    /* One that waits for an input must be run whole then, whatever is read of it. */
    if (result && rv_is_node_of(result, RV_RECURRENCE_NODE) && rv_has_serial_faults(cx)) {
        rv_node_of(result)->can_fault = true;
        rv_note_faults(cx, result);
    }
    rv_drop_serial_faults(cx);
    return result || rv_failed(cx) ? result : by_calls(cx, fold);
}

rv_array *rv_fold_in_order(rv_ctx *cx, rv_array *x, rv_fn *f, rv_array *start, bool running) {
    folding fold = {f, start, x, .running = running};
    int unsettled = settle(cx, &fold, start ? start : x);
    if (rv_failed(cx) || (running ? x->size == 0 : start ? start->size == 0 : x->size == 0))
        return new_result(cx, &fold);

    rv_array *pieces[RV_MOST_UNSETTLED_STEPS + 2];
    int64_t taken = 0, length = x->shape[0];
    for (; taken < rv_lesser(length, unsettled + !start); taken++) {
        rv_array *row = row_of(cx, x, taken);
        fold.total = start || taken ? step_on(cx, f, fold.total, row) : row;
        pieces[taken] = running ? as_result(cx, &fold, fold.total) : NULL;
    }
    if (taken == length) return running ? rv_pieces_node(cx, pieces, (int)taken, 0) : as_result(cx, &fold, fold.total);
    fold.rows = rv_sliced(cx, x, 0, taken, length - taken, 1);
    pieces[taken] = rv_failed(cx) ? NULL : settled_steps(cx, &fold);
    return running && taken ? rv_pieces_node(cx, pieces, (int)taken + 1, 0) : pieces[taken];
}
