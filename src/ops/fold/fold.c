/* reduceAxis, reduceDeep, reduceAll and the scans. Numbers and an element-wise function go to rv_fold_elementwise. One
 * that broadcasts against arrays, its own or an `init`, takes whole items in turn. All else is turned so that the
 * folded axis is the deepest, and goes list by list, dropping back to the dense path for each list that allows it.
 * There `init` starts every list whole, and only the latest accumulator is kept. */
#include <ravel/arrange.h>
#include <ravel/elementwise.h>
#include <ravel/fold.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/cells.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/types.h"
#include "graph/faults.h"
#include "graph/view.h"
#include "ops/fold/fold.h"
#include "ops/ragged/ragged.h"
#include "run/faults.h"

typedef struct fold_request {
    rv_fn *f;
    rv_fn_traits traits;
    rv_array *init; /* or NULL */
    bool running, backward;
    bool is_complex; /* the data or `init` is, so f is called on each item */
} fold_request;

/* A list on its way through a fold, or one whose items are each to be folded. */
typedef struct list_walk {
    const fold_request *request;
    rv_array *list;
    rv_array *holder; /* its one cell keeps the accumulator from one item's frame to the next */
    int depth;
    const rv_array *settled; /* NULL, or what every result must be like */
} list_walk;

static bool takes_dense_path(const fold_request *request, const rv_array *a) {
    return rv_is_numeric(a) && request->traits.style != RV_OPAQUE && !request->is_complex &&
           (!request->init || rv_is_numeric(request->init));
}

static rv_array *fold_dense(rv_ctx *cx, const fold_request *request, rv_array *x, int axis) {
    if (request->backward && !(x = rv_reversed(cx, x, axis))) return NULL;
    rv_array *result = rv_fold_elementwise(cx, x, request->f, axis, request->init, request->running);
    if (!result || !request->backward) return result;
    return rv_reversed(cx, result, axis ? axis + result->rank - x->rank : 0);
}

/* Takes the next item into the accumulator, and returns that. */
static rv_array *take_item(rv_ctx *cx, void *state, int64_t step) {
    const list_walk *walk = state;
    rv_array *item = rv_item(cx, walk->list, walk->request->backward ? rv_length(walk->list) - 1 - step : step);
    if (item && walk->holder->cells[0]) {
        /* f gets the only reference to the accumulator, so that it can update that in place. */
        rv_array *args[] = {walk->holder->cells[0], rv_share(item)};
        walk->holder->cells[0] = NULL;
        item = rv_call_giving(cx, walk->request->f, args, 2);
        for (int i = 0; i < RV_COUNT(args); i++) rv_recycle(cx, args[i]);
    }
    return item && rv_put(cx, walk->holder, 0, item) ? item : NULL;
}

/* Ones that stand for any array like this one. */
static rv_array *sample_of(rv_ctx *cx, const rv_array *like, int rank, const int64_t *shape) {
    rv_array *one = rv_with_weakness(cx, rv_copy(cx, rv_int(cx, 1), like->dtype), like->weak);
    return rv_stretched(cx, one, rank, shape);
}

/* A value with the dtype and shape that the accumulator settles on, for a function that broadcasts over a numeric list.
 * NULL with no error if samples cannot tell; the real items will meet any fault that is real. */
static const rv_array *settled_accumulator(rv_ctx *cx, const fold_request *request, rv_array *list) {
    rv_array *item = sample_of(cx, list, list->rank - 1, list->shape + 1);
    rv_array *total = request->init ? request->init : item;
    const rv_array *settled = NULL;
    if (!rv_settle_faults(cx)) return NULL;
    cx->guarded = true;
    for (int step = 0; step < RV_MOST_UNSETTLED_STEPS && !settled && total && rv_is_numeric(total); step++) {
        rv_array *pair[] = {sample_of(cx, total, total->rank, total->shape), item};
        rv_array *next = rv_apply_recorded(cx, request->f, pair, 2);
        if (next && next->dtype == total->dtype && next->weak == total->weak && rv_same_shape(next, total))
            settled = next;
        total = next;
    }
    cx->guarded = false;
    rv_take_error(cx);
    return settled;
}

/* Early accumulators, such as the first item, are converted and stretched to be like the later ones. */
static rv_array *as_settled(rv_ctx *cx, const list_walk *walk, rv_array *total) {
    const rv_array *like = walk->settled;
    if (!like || !total || !rv_is_dense(total) || (total->dtype == like->dtype && rv_same_shape(total, like)))
        return total;
    rv_dims shape = rv_dims_of(total);
    if (!rv_broadcast_shape(cx, &shape, like)) return NULL;
    /* A single condition picks one branch's dtype, so the samples may have shown too narrow a one. */
    rv_dtype dtype = rv_common_type((rv_array *[]){total, (rv_array *)like}, 2);
    return rv_stretched(cx, rv_fit(cx, total, dtype), shape.rank, shape.sizes);
}

static rv_array *scan_item(rv_ctx *cx, void *state, int64_t step) {
    return as_settled(cx, state, rv_computed(cx, take_item(cx, state, step)));
}

static rv_array *scan_of_nothing(rv_ctx *cx, const rv_array *settled) {
    rv_array *one = rv_expanded(cx, sample_of(cx, settled, settled->rank, settled->shape), 0, 1);
    return one ? rv_sliced(cx, one, 0, 0, 0, 1) : NULL;
}

static bool is_total(const fold_request *request) {
    return request->traits.style == RV_BUILTIN && (request->traits.op == RV_ADD || request->traits.op == RV_MUL);
}

static rv_array *fold_of_nothing(rv_ctx *cx, const fold_request *request, rv_array *list) {
    if (request->init) return request->init;
    if (request->is_complex ? !is_total(request) : request->traits.style != RV_BUILTIN)
        return rv_fail_empty_fold(cx, list);
    rv_array *nothing = rv_new_vector(cx, RV_I64, 0);
    return nothing ? rv_computed(cx, fold_dense(cx, request, nothing, 0)) : NULL;
}

/* Whether this is a sum or product of numbers that no one dtype holds, such as bools among integers. */
static bool totals_mixed_numbers(const fold_request *request, const rv_array *list) {
    if (list->kind != RV_LIST || !is_total(request)) return false;
    for (int64_t i = 0; i < list->size; i++)
        if (!rv_is_dense(list->cells[i]) || !rv_is_atom(list->cells[i])) return false;
    return list->size > 0;
}

/* Folds or scans one list, whatever its items are. */
static rv_array *fold_list(rv_ctx *cx, const fold_request *request, rv_array *list) {
    if (totals_mixed_numbers(request, list) && !(list = rv_numbers(cx, list))) return NULL;
    if (takes_dense_path(request, list)) return fold_dense(cx, request, list, 0);
    if (list->dtype == RV_C64 && is_total(request)) { /* kept in 64 bits, so that it does not drift */
        rv_dtype dtype = request->init ? rv_common_type((rv_array *[]){list, request->init}, 2) : RV_C64;
        rv_array *wide = rv_cast(cx, list, RV_C128), *total = wide ? fold_list(cx, request, wide) : NULL;
        return dtype == RV_C64 ? rv_cast(cx, total, RV_C64) : total;
    }
    if (!rv_given(cx, list) || (request->init && !rv_given(cx, request->init))) return NULL;
    list_walk walk = {request, list, .holder = rv_new_value(cx, RV_NULL, 0, 1, 0)};
    if (walk.holder && request->traits.broadcasts && rv_is_dense(list))
        walk.settled = settled_accumulator(cx, request, list);
    if (rv_failed(cx) || (request->init && !rv_put(cx, walk.holder, 0, request->init))) return NULL;
    int64_t length = rv_length(list);
    if (request->running) {
        if (length == 0 && walk.settled) return scan_of_nothing(cx, walk.settled);
        rv_array *results = rv_tabulate(cx, length, scan_item, &walk);
        return request->backward ? rv_reverse_deep(cx, results, 0) : results;
    }
    for (int64_t step = 0; step < length && !rv_failed(cx); step++) {
        rv_frame frame = rv_enter(cx, NULL);
        take_item(cx, &walk, step);
        rv_leave(cx, frame, NULL);
    }
    if (rv_failed(cx)) return NULL;
    return as_settled(cx, &walk,
                      length ? rv_computed(cx, rv_own(cx, walk.holder->cells[0])) : fold_of_nothing(cx, request, list));
}

static rv_array *fold_deep(rv_ctx *cx, const fold_request *request, rv_array *a, int depth);

static rv_array *fold_item(rv_ctx *cx, void *state, int64_t index) {
    const list_walk *walk = state;
    rv_array *item = rv_item(cx, walk->list, index);
    return item ? fold_deep(cx, walk->request, item, walk->depth) : NULL;
}

/* Whether the items are lists. It is an error if only some are. */
static bool holds_lists(rv_ctx *cx, const rv_array *a) {
    if (a->kind != RV_LIST || a->size == 0) return a->rank > 1;
    for (int64_t i = 1; i < a->shape[0]; i++) {
        if (rv_is_atom(a->cells[i]) == rv_is_atom(a->cells[0])) continue;
        return rv_fail(cx, RV_ERROR_SHAPE, "a ragged list mixes atoms and lists: item 0 is %s, but item %lld is %s",
                       rv_describe(a->cells[0]).text, (long long)i, rv_describe(a->cells[i]).text);
    }
    return !rv_is_atom(a->cells[0]);
}

/* Folds each list of `a` whose items are at `depth`, which is 1 or more, or else are atoms. */
static rv_array *fold_deep(rv_ctx *cx, const fold_request *request, rv_array *a, int depth) {
    int axis = (int)rv_lesser(depth, a->rank) - 1;
    if (takes_dense_path(request, a) && (!request->init || rv_is_atom(request->init)))
        return fold_dense(cx, request, a, axis);
    if (!rv_given(cx, a)) return NULL;
    if (rv_product(a->shape, axis + request->running) == 0)
        return rv_new_untyped(cx, axis + request->running, a->shape);
    if (depth > 1 && holds_lists(cx, a))
        return rv_tabulate(cx, a->shape[0], fold_item, &(list_walk){request, a, .depth = depth - 1});
    return rv_failed(cx) ? NULL : fold_list(cx, request, a);
}

/* Moves one of the first `rank` axes of a value that is rectangular that far. */
static rv_array *move_axis(rv_ctx *cx, rv_array *a, int rank, int from, int to) {
    if (!a || from == to) return a;
    if (rv_is_numeric(a)) return rv_axis_moved(cx, a, from, to);
    rv_array *handles = rv_axis_moved(cx, rv_to_handles(cx, a, rank), from, to);
    return handles ? rv_from_handles(cx, handles) : NULL;
}

/* The number of leading axes, at most `depth`, of a value that must be rectangular that far. */
__attribute__((noinline)) static int rank_above(rv_ctx *cx, const rv_array *a, int depth) {
    if (rv_is_numeric(a)) return (int)rv_lesser(a->rank, depth);
    rv_dims shape;
    return rv_check_rectangular(cx, a, depth, &shape) ? shape.rank : 0;
}

/* Whether f must see whole items, since lanes would meet its arrays, or `init`, in the wrong places. */
static bool needs_whole_items(const fold_request *request) {
    const rv_array *init = request->init;
    if (init && init->kind == RV_RECORD) return false;
    return request->traits.broadcasts || (request->traits.style != RV_OPAQUE && init && !rv_is_atom(init));
}

/* `init` broadcast against the items of a list, if those have one shape. */
__attribute__((noinline)) static rv_array *stretched_init(rv_ctx *cx, rv_array *init, const rv_array *list) {
    rv_dims shape, own;
    if (!init || !rv_measure(list, RV_ATOMS, &shape) || shape.rank == 1 || !rv_measure(init, RV_ATOMS, &own))
        return init;
    return rv_where(cx, rv_stretched(cx, rv_bool(cx, true), shape.rank - 1, shape.sizes + 1), init, init);
}

/* New leading axes of the items go in front, unless the folded axis is there. */
static rv_array *fold_whole_items(rv_ctx *cx, fold_request request, rv_array *a, int rank, int axis) {
    if (!rv_given(cx, a) || !(a = move_axis(cx, a, rank, axis, 0))) return NULL;
    request.init = stretched_init(cx, request.init, a);
    rv_array *result = rv_failed(cx) ? NULL : fold_list(cx, &request, a);
    if (!result || !request.running || axis == 0) return result;
    int added = rv_deepest(result) - rv_deepest(a), depth = rank_above(cx, result, axis + added + 1);
    return rv_failed(cx) || added < 0 ? result
                                      : move_axis(cx, result, depth, 0, (int)rv_lesser(axis + added, depth - 1));
}

static rv_array *fold_axis(rv_ctx *cx, const fold_request *request, rv_array *a, int axis, int depth) {
    int rank = rank_above(cx, a, depth);
    if (rv_failed(cx) || !rv_check_axis(cx, &axis, rank)) return NULL;
    if (takes_dense_path(request, a)) return fold_dense(cx, request, a, axis);
    if (needs_whole_items(request)) return fold_whole_items(cx, *request, a, rank, axis);
    if (!rv_given(cx, a) || !(a = move_axis(cx, a, rank, axis, rank - 1))) return NULL;
    rv_array *result = fold_deep(cx, request, a, rank);
    return request->running ? move_axis(cx, result, rank, rank - 1, axis) : result;
}

/* Raises each size to the length of the longest list at that depth. */
static void measure_longest(const rv_array *value, int depth, rv_dims *longest) {
    for (int axis = 0; axis < value->rank && depth + axis < RV_MAX_RANK; axis++) {
        longest->sizes[depth + axis] = rv_greater(longest->sizes[depth + axis], value->shape[axis]);
        longest->rank = (int)rv_greater(longest->rank, depth + axis + 1);
    }
    if (value->kind != RV_LIST || depth + 1 >= RV_MAX_RANK) return;
    for (int64_t i = 0; i < value->size; i++) measure_longest(value->cells[i], depth + 1, longest);
}

__attribute__((noinline)) static rv_array *padded(rv_ctx *cx, rv_array *a, rv_array *pad, int depth) {
    rv_dims longest = {0};
    measure_longest(a, 0, &longest);
    longest.rank = (int)rv_lesser(longest.rank, depth);
    return rv_take(cx, a, rv_from(cx, longest.sizes, RV_I64, RV_DIMS(longest.rank)), pad);
}

static bool meets_complex(const fold_request *request, const rv_array *a) {
    return (a && a->holds_complex) || (request->init && request->init->holds_complex);
}

/* Real data is folded by nodes, which a function with complex steps must not reach. */
static rv_frame enter(rv_ctx *cx, const char *name, const fold_request *request, const rv_array *a) {
    return meets_complex(request, a) ? rv_enter_with_complex(cx, name) : rv_enter(cx, name);
}

/* Checks the arguments that all folds share. Returns `a`, which may be a node. */
static rv_array *prepare(rv_ctx *cx, fold_request *request, rv_array *a, int depth) {
    if (!rv_present(cx, a) || !rv_check_function(cx, request->f)) return NULL;
    if (depth < 0) return rv_fail(cx, RV_ERROR_VALUE, "the depth is %d, but it cannot be negative", depth);
    request->traits = rv_traits(cx, request->f, 2);
    if (rv_is_absent(request->init)) request->init = NULL;
    if (request->init) rv_given_or_node(cx, request->init);
    request->is_complex = meets_complex(request, a);
    request->traits.broadcasts |= request->is_complex && request->traits.style != RV_OPAQUE;
    return rv_array_or_node(cx, a);
}

static rv_array *fold_rows_along(rv_ctx *cx, rv_array *x, int axis, const void *state) {
    const fold_request *request = state;
    if (!request->running) return rv_reduce_deep(cx, x, request->f, axis + 1, request->init);
    return (request->backward ? rv_scan_axis_last : rv_scan_axis)(cx, x, request->f, axis, request->init, RV_ATOMS);
}

/* An empty list above the deepest ones is itself folded, unless it is marked and so known to be a list of lists. */
static bool has_shallow_row(const rv_array *a) {
    if (a->marked || !rv_is_packed(a) || rv_deepest(a) == 2) return false;
    for (int64_t i = 0; i < a->size; i++)
        if (rv_offsets_of(a)[i] == rv_offsets_of(a)[i + 1]) return true;
    return has_shallow_row(rv_values_of(a));
}

/* Along marked rows, or by an element-wise function along packed numbers. NULL with no error for anything else. */
static rv_array *fold_rows(rv_ctx *cx, const fold_request *request, rv_array *a, int axis) {
    const rv_array *init = request->init;
    if (!rv_has_rows(a) || !rv_check_function(cx, request->f) || has_shallow_row(a)) return NULL;
    if (!rv_is_absent(init) && !(rv_is_numeric(init) && rv_is_atom(init))) return NULL;
    bool is_opaque = rv_traits(cx, request->f, 2).style == RV_OPAQUE;
    if (!a->marked && (is_opaque || !rv_is_numeric(rv_leaves_of(a)))) return NULL;
    return rv_row_by_row(cx, a, axis, (rv_axis_work){fold_rows_along, request, request->running, is_opaque});
}

rv_array *rv_reduce_axis_at(rv_ctx *cx, rv_array *a, rv_fn *f, int axis, rv_array *init, rv_array *pad, int depth) {
    fold_request request = {.f = f, .init = init};
    rv_frame frame = enter(cx, "reduceAxis", &request, a);
    rv_array *rows = a && a->marked && depth == RV_ATOMS && rv_is_absent(pad) && rv_deepest(a) == 2
                         ? fold_rows(cx, &request, a, axis)
                         : NULL;
    if (rows) return rv_leave_strong(cx, frame, rows);
    a = prepare(cx, &request, a, depth);
    if (a && a->kind == RV_LIST && !rv_is_absent(pad)) a = padded(cx, a, pad, depth);
    return rv_leave_strong(cx, frame, a && !rv_is_atom(a) ? fold_axis(cx, &request, a, axis, depth) : a);
}

rv_array *rv_reduce_axis(rv_ctx *cx, rv_array *a, rv_fn *f, int axis, rv_array *init, rv_array *pad) {
    return rv_reduce_axis_at(cx, a, f, axis, init, pad, RV_ATOMS);
}

rv_array *rv_reduce_deep(rv_ctx *cx, rv_array *a, rv_fn *f, int depth, rv_array *init) {
    fold_request request = {.f = f, .init = init};
    rv_frame frame = enter(cx, "reduceDeep", &request, a);
    rv_array *rows =
        rv_has_rows(a) && depth > 1 ? fold_rows(cx, &request, a, (int)rv_lesser(depth, rv_deepest(a)) - 1) : NULL;
    if (rows) return rv_leave_strong(cx, frame, rows);
    a = rv_with_typed_empties(cx, prepare(cx, &request, a, depth));
    if (!a || rv_is_atom(a) || depth == 0) return rv_leave_strong(cx, frame, a);
    bool takes_lanes_together = rv_is_complex(a->dtype) && request.traits.style != RV_OPAQUE &&
                                (!request.init || (rv_is_numeric(request.init) && rv_is_atom(request.init)));
    return rv_leave_strong(cx, frame,
                           takes_lanes_together
                               ? fold_axis(cx, &request, a, (int)rv_lesser(depth, a->rank) - 1, RV_ATOMS)
                               : fold_deep(cx, &request, a, depth));
}

static rv_array *reduce_all(rv_ctx *cx, const fold_request *request, rv_array *a) {
    bool keeps_shape = takes_dense_path(request, a) && (!request->init || rv_is_atom(request->init));
    if (keeps_shape) return rv_fold_elementwise(cx, a, request->f, RV_ALL_AXES, request->init, false);
    a = rv_given(cx, a) ? rv_vectorize(cx, a, RV_ATOMS) : NULL;
    return a ? fold_list(cx, request, a) : NULL;
}

rv_array *rv_reduce_all(rv_ctx *cx, rv_array *a, rv_fn *f, rv_array *init) {
    fold_request request = {.f = f, .init = init};
    rv_frame frame = enter(cx, "reduceAll", &request, a);
    a = prepare(cx, &request, a, RV_ATOMS);
    return rv_leave_strong(cx, frame, a && !rv_is_atom(a) ? reduce_all(cx, &request, a) : a);
}

static rv_array *scan(rv_ctx *cx, const char *name, fold_request *request, rv_array *a, int axis, int depth) {
    rv_frame frame = enter(cx, name, request, a);
    rv_array *rows = a && a->marked && depth == RV_ATOMS ? fold_rows(cx, request, a, axis) : NULL;
    if (rows) return rv_leave_strong(cx, frame, rows);
    a = prepare(cx, request, a, depth);
    return rv_leave_strong(cx, frame, a ? fold_axis(cx, request, a, axis, depth) : NULL);
}

rv_array *rv_scan_axis(rv_ctx *cx, rv_array *a, rv_fn *f, int axis, rv_array *init, int depth) {
    return scan(cx, "scanAxis", &(fold_request){.f = f, .init = init, .running = true}, a, axis, depth);
}

rv_array *rv_scan_axis_last(rv_ctx *cx, rv_array *a, rv_fn *f, int axis, rv_array *init, int depth) {
    return scan(cx, "scanAxisLast", &(fold_request){.f = f, .init = init, .running = true, .backward = true}, a, axis,
                depth);
}
