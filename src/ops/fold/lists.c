/* A fold goes list by list, and drops back to the dense path for each list that allows it. `init` starts every list
 * whole, and only the latest accumulator is kept. */
#include "ops/fold/lists.h"

#include <ravel/arrange.h>
#include <ravel/elementwise.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/types.h"
#include "graph/faults.h"
#include "graph/view.h"
#include "ops/fold/fold.h"
#include "run/faults.h"

/* A list on its way through a fold, or one whose items are each to be folded. */
typedef struct list_walk {
    const rv_fold_request *request;
    rv_array *list;
    rv_array *holder; /* its one cell keeps the accumulator from one item's frame to the next */
    int depth;
    const rv_array *settled; /* NULL, or what every result must be like */
} list_walk;

bool rv_folds_densely(const rv_fold_request *request, const rv_array *a) {
    return rv_is_numeric(a) && request->traits.style != RV_OPAQUE && !request->is_complex &&
           (!request->init || rv_is_numeric(request->init));
}

rv_array *rv_fold_dense(rv_ctx *cx, const rv_fold_request *request, rv_array *x, int axis) {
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
static const rv_array *settled_accumulator(rv_ctx *cx, const rv_fold_request *request, rv_array *list) {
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

static bool is_total(const rv_fold_request *request) {
    return request->traits.style == RV_BUILTIN && (request->traits.op == RV_ADD || request->traits.op == RV_MUL);
}

static rv_array *fold_of_nothing(rv_ctx *cx, const rv_fold_request *request, rv_array *list) {
    if (request->init) return request->init;
    if (request->is_complex ? !is_total(request) : request->traits.style != RV_BUILTIN)
        return rv_fail_empty_fold(cx, list);
    rv_array *nothing = rv_new_vector(cx, RV_I64, 0);
    return nothing ? rv_computed(cx, rv_fold_dense(cx, request, nothing, 0)) : NULL;
}

/* Whether this is a sum or product of numbers that no one dtype holds, such as bools among integers. */
static bool totals_mixed_numbers(const rv_fold_request *request, const rv_array *list) {
    if (list->kind != RV_LIST || !is_total(request)) return false;
    for (int64_t i = 0; i < list->size; i++)
        if (!rv_is_dense(list->cells[i]) || !rv_is_atom(list->cells[i])) return false;
    return list->size > 0;
}

rv_array *rv_fold_list(rv_ctx *cx, const rv_fold_request *request, rv_array *list) {
    if (totals_mixed_numbers(request, list) && !(list = rv_numbers(cx, list))) return NULL;
    if (rv_folds_densely(request, list)) return rv_fold_dense(cx, request, list, 0);
    if (list->dtype == RV_C64 && is_total(request)) { /* kept in 64 bits, so that it does not drift */
        rv_dtype dtype = request->init ? rv_common_type((rv_array *[]){list, request->init}, 2) : RV_C64;
        rv_array *wide = rv_cast(cx, list, RV_C128), *total = wide ? rv_fold_list(cx, request, wide) : NULL;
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

static rv_array *fold_item(rv_ctx *cx, void *state, int64_t index) {
    const list_walk *walk = state;
    rv_array *item = rv_item(cx, walk->list, index);
    return item ? rv_fold_deep(cx, walk->request, item, walk->depth) : NULL;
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

rv_array *rv_fold_deep(rv_ctx *cx, const rv_fold_request *request, rv_array *a, int depth) {
    int axis = (int)rv_lesser(depth, a->rank) - 1;
    if (rv_folds_densely(request, a) && (!request->init || rv_is_atom(request->init)))
        return rv_fold_dense(cx, request, a, axis);
    if (!rv_given(cx, a)) return NULL;
    if (rv_product(a->shape, axis + request->running) == 0)
        return rv_new_untyped(cx, axis + request->running, a->shape);
    if (depth > 1 && holds_lists(cx, a))
        return rv_tabulate(cx, a->shape[0], fold_item, &(list_walk){request, a, .depth = depth - 1});
    return rv_failed(cx) ? NULL : rv_fold_list(cx, request, a);
}
