/* reduceAxis, reduceDeep, reduceAll and the scans. Numbers and an element-wise function go to rv_fold_elementwise. One
 * that broadcasts against arrays, its own or an `init`, takes whole items in turn. All else is turned so that the
 * folded axis is the deepest, and goes list by list. */
#include <ravel/arrange.h>
#include <ravel/elementwise.h>
#include <ravel/fold.h>

#include "array/scope.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/fold/fold.h"
#include "ops/fold/lists.h"
#include "ops/ragged/ragged.h"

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
static bool needs_whole_items(const rv_fold_request *request) {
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
static rv_array *fold_whole_items(rv_ctx *cx, rv_fold_request request, rv_array *a, int rank, int axis) {
    if (!rv_given(cx, a) || !(a = move_axis(cx, a, rank, axis, 0))) return NULL;
    request.init = stretched_init(cx, request.init, a);
    rv_array *result = rv_failed(cx) ? NULL : rv_fold_list(cx, &request, a);
    if (!result || !request.running || axis == 0) return result;
    int added = rv_deepest(result) - rv_deepest(a), depth = rank_above(cx, result, axis + added + 1);
    return rv_failed(cx) || added < 0 ? result
                                      : move_axis(cx, result, depth, 0, (int)rv_lesser(axis + added, depth - 1));
}

static rv_array *fold_axis(rv_ctx *cx, const rv_fold_request *request, rv_array *a, int axis, int depth) {
    int rank = rank_above(cx, a, depth);
    if (rv_failed(cx) || !rv_check_axis(cx, &axis, rank)) return NULL;
    if (rv_folds_densely(request, a)) return rv_fold_dense(cx, request, a, axis);
    if (needs_whole_items(request)) return fold_whole_items(cx, *request, a, rank, axis);
    if (!rv_given(cx, a) || !(a = move_axis(cx, a, rank, axis, rank - 1))) return NULL;
    rv_array *result = rv_fold_deep(cx, request, a, rank);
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

static bool meets_complex(const rv_fold_request *request, const rv_array *a) {
    return (a && a->holds_complex) || (request->init && request->init->holds_complex);
}

/* Real data is folded by nodes, which a function with complex steps must not reach. */
static rv_frame enter(rv_ctx *cx, const char *name, const rv_fold_request *request, const rv_array *a) {
    return meets_complex(request, a) ? rv_enter_with_complex(cx, name) : rv_enter(cx, name);
}

/* Checks the arguments that all folds share. Returns `a`, which may be a node. */
static rv_array *prepare(rv_ctx *cx, rv_fold_request *request, rv_array *a, int depth) {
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
    const rv_fold_request *request = state;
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
static rv_array *fold_rows(rv_ctx *cx, const rv_fold_request *request, rv_array *a, int axis) {
    const rv_array *init = request->init;
    if (!rv_has_rows(a) || !rv_check_function(cx, request->f) || has_shallow_row(a)) return NULL;
    if (!rv_is_absent(init) && !(rv_is_numeric(init) && rv_is_atom(init))) return NULL;
    bool is_opaque = rv_traits(cx, request->f, 2).style == RV_OPAQUE;
    if (!a->marked && (is_opaque || !rv_is_numeric(rv_leaves_of(a)))) return NULL;
    return rv_row_by_row(cx, a, axis, (rv_axis_work){fold_rows_along, request, request->running, is_opaque});
}

rv_array *rv_reduce_axis_at(rv_ctx *cx, rv_array *a, rv_fn *f, int axis, rv_array *init, rv_array *pad, int depth) {
    rv_fold_request request = {.f = f, .init = init};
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
    rv_fold_request request = {.f = f, .init = init};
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
                               : rv_fold_deep(cx, &request, a, depth));
}

static rv_array *reduce_all(rv_ctx *cx, const rv_fold_request *request, rv_array *a) {
    bool keeps_shape = rv_folds_densely(request, a) && (!request->init || rv_is_atom(request->init));
    if (keeps_shape) return rv_fold_elementwise(cx, a, request->f, RV_ALL_AXES, request->init, false);
    a = rv_given(cx, a) ? rv_vectorize(cx, a, RV_ATOMS) : NULL;
    return a ? rv_fold_list(cx, request, a) : NULL;
}

rv_array *rv_reduce_all(rv_ctx *cx, rv_array *a, rv_fn *f, rv_array *init) {
    rv_fold_request request = {.f = f, .init = init};
    rv_frame frame = enter(cx, "reduceAll", &request, a);
    a = prepare(cx, &request, a, RV_ATOMS);
    return rv_leave_strong(cx, frame, a && !rv_is_atom(a) ? reduce_all(cx, &request, a) : a);
}

static rv_array *scan(rv_ctx *cx, const char *name, rv_fold_request *request, rv_array *a, int axis, int depth) {
    rv_frame frame = enter(cx, name, request, a);
    rv_array *rows = a && a->marked && depth == RV_ATOMS ? fold_rows(cx, request, a, axis) : NULL;
    if (rows) return rv_leave_strong(cx, frame, rows);
    a = prepare(cx, request, a, depth);
    return rv_leave_strong(cx, frame, a ? fold_axis(cx, request, a, axis, depth) : NULL);
}

rv_array *rv_scan_axis(rv_ctx *cx, rv_array *a, rv_fn *f, int axis, rv_array *init, int depth) {
    return scan(cx, "scanAxis", &(rv_fold_request){.f = f, .init = init, .running = true}, a, axis, depth);
}

rv_array *rv_scan_axis_last(rv_ctx *cx, rv_array *a, rv_fn *f, int axis, rv_array *init, int depth) {
    return scan(cx, "scanAxisLast", &(rv_fold_request){.f = f, .init = init, .running = true, .backward = true}, a,
                axis, depth);
}
