/* Deferred values: making their nodes, taking views of them, and running them. */
#include "ops/map/chain.h"
#include "array/scope.h"
#include "array/view.h"
#include "loop/reader.h"
#include "ops/convert.h"
#include "ops/list.h"
#include "ops/map/trace.h"

#include <string.h>

rv_array *rv_new_node(rv_ctx *cx, rv_node node, rv_dtype dtype, int rank, const int64_t *shape,
                      rv_array *const *operands, int count) {
    int64_t size = rv_checked_size(cx, rank, shape);
    rv_array *x = size < 0 ? NULL : rv_new_value(cx, RV_DEFERRED, rank, count, sizeof(rv_node));
    if (!x) return NULL;
    x->dtype = dtype;
    x->size = size;
    x->pending = true;
    /* The strides only rank the axes, as they would lie in memory without fusion. */
    for (int i = 0; i < rank; i++) x->shape[i] = shape[i], x->strides[i] = rank - i;
    node.steps = 1;
    if (!node.name) node.name = cx->function;
    if (!node.place) node.place = cx->place;
    node.op_name = rv_op_name(node.op);
    for (int i = 0; i < count; i++) {
        if (!rv_put(cx, x, i, operands[i])) return NULL;
        if (!operands[i]->pending) continue;
        const rv_node *operand = rv_node_of(operands[i]);
        node.steps += operand->steps;
        node.can_fault |= operand->can_fault;
        if (operand->untraceable) node.untraceable = operand->untraceable;
    }
    *rv_node_of(x) = node;
    return x;
}

static bool is_element_fault(rv_status status) {
    return status == RV_ERROR_OVERFLOW || status == RV_ERROR_VALUE || status == RV_ERROR_TYPE;
}

/* The data of a pending null. */
typedef struct waiting_error {
    rv_status status;
    const char *place;
    char message[];
} waiting_error;

rv_array *rv_defer_error(rv_ctx *cx) {
    waiting_error error = {cx->status, cx->error_place};
    if (!is_element_fault(error.status)) return NULL;
    rv_clear(cx);
    size_t bytes = strlen(cx->message) + 1;
    rv_array *atom = rv_new_value(cx, RV_NULL, 0, 0, (int64_t)(sizeof error + bytes));
    if (!atom) return NULL;
    atom->pending = true;
    *(waiting_error *)atom->data = error;
    memcpy(((waiting_error *)atom->data)->message, cx->message, bytes);
    return atom;
}

static rv_array *raise_again(rv_ctx *cx, const waiting_error *error) {
    if (rv_failed(cx)) return NULL;
    rv_frame frame = rv_enter(cx, NULL);
    cx->function = NULL; /* the message has its name */
    rv_raise(cx, error->status, error->message);
    cx->error_place = error->place;
    return rv_leave(cx, frame, NULL);
}

static rv_array *force_cell(rv_ctx *cx, void *list, int64_t index) {
    return rv_force(cx, ((rv_array *)list)->cells[index]);
}

rv_array *rv_force(rv_ctx *cx, rv_array *value) {
    if (!value || !value->pending) return value;
    if (value->kind == RV_LIST) return rv_tabulate(cx, value->size, force_cell, value);
    if (value->kind == RV_NULL) return raise_again(cx, (const waiting_error *)value->data);
    if (rv_is_traced(value)) {
        /* The trace may never use this value, and so never meet its faults. */
        *rv_node_of(value)->untraceable |= rv_node_of(value)->can_fault;
        return value;
    }
    rv_array *result = rv_copy(cx, value, value->dtype);
    if (result) result->weak = value->weak;
    return result;
}

rv_array *rv_force_unless_faulty(rv_ctx *cx, rv_array *value) {
    if (!value || !value->pending || rv_failed(cx) || rv_is_traced(value)) return value;
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *result = rv_leave(cx, frame, rv_force(cx, value));
    if (!is_element_fault(cx->status)) return result;
    rv_clear(cx);
    return value;
}

bool rv_is_faulty(const rv_array *value) { return value->kind == RV_DEFERRED && !rv_is_traced(value); }

/* A view of a chain is the chain on that view of each of its arrays. */
typedef struct viewing {
    const rv_array *whole;
    const int *order; /* of the axes; or NULL, to pick `item` */
    int64_t item;
    int rank;
    int64_t shape[RV_MAX_RANK];
} viewing;

static rv_array *viewed(rv_ctx *cx, rv_array *x, const viewing *view) {
    if (!x || rv_is_atom(x)) return x;
    if (rv_is_dense(x)) {
        x = rv_stretched(cx, x, view->whole->rank, view->whole->shape);
        return view->order ? rv_permuted(cx, x, view->order) : rv_picked(cx, x, 0, view->item);
    }
    rv_node node = *rv_node_of(x);
    if (node.kind == RV_NODE_ROTATE) return viewed(cx, rv_force(cx, x), view);
    rv_array *operands[3];
    for (int i = 0; i < x->cell_count; i++) operands[i] = viewed(cx, x->cells[i], view);
    rv_array *result = rv_new_node(cx, node, x->dtype, view->rank, view->shape, operands, (int)x->cell_count);
    if (result) result->weak = x->weak;
    return result;
}

rv_array *rv_defer_permute(rv_ctx *cx, rv_array *x, const int *axes) {
    if (!x || rv_is_dense(x)) return rv_permuted(cx, x, axes);
    viewing view = {.whole = x, .order = axes, .rank = x->rank};
    for (int i = 0; i < x->rank; i++) view.shape[i] = x->shape[axes[i]];
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *result = viewed(cx, x, &view);
    for (int i = 0; result && result->pending && i < x->rank; i++) result->strides[i] = x->strides[axes[i]];
    return rv_leave(cx, frame, result);
}

rv_array *rv_defer_item(rv_ctx *cx, rv_array *x, int64_t index) {
    viewing view = {.whole = x, .item = index, .rank = x->rank - 1};
    for (int i = 1; i < x->rank; i++) view.shape[i - 1] = x->shape[i];
    return viewed(cx, x, &view);
}

rv_array *rv_defer_stretch(rv_ctx *cx, rv_array *x, int rank, const int64_t *shape) {
    if (!x || !rv_check_stretch(cx, x, rank, shape)) return NULL;
    int64_t size = rv_checked_size(cx, rank, shape);
    if (rank == x->rank && size == x->size && size > 0) return x;
    if (x->pending && size != x->size) x = size ? rv_force_unless_faulty(cx, x) : rv_force(cx, x);
    if (!x || rv_is_dense(x)) return rv_stretched(cx, x, rank, shape);
    rv_array *stretched = rv_new_node(cx, (rv_node){.kind = RV_NODE_CAST}, x->dtype, rank, shape, &x, 1);
    if (stretched) stretched->weak = x->weak;
    return stretched;
}

rv_array *rv_defer_rotate(rv_ctx *cx, rv_array *x, int axis, int64_t shift) {
    if (!x) return NULL;
    rv_node node = {.kind = RV_NODE_ROTATE, .axis = axis, .shift = shift};
    return rv_new_node(cx, node, x->dtype, x->rank, x->shape, &x, 1);
}

rv_array *rv_apply_deferred(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count) {
    if (!rv_check_function(cx, f) || !rv_all_given(cx, args, count)) return NULL;
    bool pending = false;
    for (int i = 0; i < count; i++) pending |= args[i]->pending;
    if (!pending || rv_class_of(f)->takes_pending) return rv_call_raw(cx, f, args, count);
    rv_frame frame = rv_enter(cx, NULL);
    rv_array **forced = rv_scratch(cx, count, sizeof(rv_array *));
    for (int i = 0; forced && i < count; i++) forced[i] = rv_force(cx, args[i]);
    return rv_leave(cx, frame, rv_call_raw(cx, f, forced, count));
}

rv_array *rv_apply(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count) {
    rv_frame frame = rv_enter(cx, NULL);
    return rv_leave(cx, frame, rv_force(cx, rv_apply_deferred(cx, f, args, count)));
}

rv_array *rv_trace(rv_ctx *cx, rv_fn *f, const rv_dtype *dtypes, int count, rv_array **parameters) {
    bool *untraceable = rv_traits(cx, f, count).style == RV_OPAQUE ? NULL : rv_scratch(cx, 1, sizeof(bool));
    if (!untraceable) return NULL;
    *untraceable = false;
    for (int i = 0; i < count; i++) {
        rv_node node = {.kind = RV_NODE_PARAMETER, .axis = i, .untraceable = untraceable};
        parameters[i] = rv_new_node(cx, node, dtypes[i], 1, (int64_t[]){RV_BLOCK}, NULL, 0);
    }
    rv_array *graph = rv_call_raw(cx, f, parameters, count);
    /* Whoever calls f in earnest will meet any fault of its own. */
    if (cx->status != RV_ERROR_MEMORY && cx->status != RV_ERROR_INTERRUPTED) rv_clear(cx);
    return graph && rv_is_traced(graph) && graph->rank == 1 && !*untraceable ? graph : NULL;
}
