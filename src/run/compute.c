#include "run/compute.h"

#include "array/packed.h"
#include "array/scope.h"
#include "graph/faults.h"
#include "graph/pairs.h"
#include "graph/view.h"
#include "run/blocks.h"
#include "run/evaluate.h"
#include "run/faults.h"
#include "run/observer.h"
#include "run/store.h"

/* A view that is no smaller than its operand, and moves nothing that a pass could put in place, is left a view. */
static bool stays_a_view(const rv_array *x) {
    if (!rv_is_node_of(x, RV_VIEW_NODE)) return false;
    const rv_array *operand = x->cells[0];
    if (!rv_is_node(operand) || x->size > operand->size || rv_is_identity(x)) return true;
    rv_node_kind kind = rv_node_of(operand)->kind;
    return rv_node_of(x)->covers && (kind == RV_SCAN_NODE || kind == RV_RECURRENCE_NODE);
}

/* The node to compute so that x is known. */
static rv_array *source_of(rv_array *x) {
    while (rv_is_node(x) && (stays_a_view(x) || rv_is_node_of(x, RV_COMPLEX_NODE) ||
                             (rv_is_node_of(x, RV_RESHAPE_NODE) && rv_is_node(x->cells[0]) &&
                              !rv_is_node_of(x->cells[0], RV_VIEW_NODE))))
        x = x->cells[0];
    return x;
}

static void report_copy(rv_ctx *cx, const rv_array *x) {
    if (cx->observer && rv_is_node(x)) ((rv_plan_observer *)cx->observer)->see_copy(cx, x);
}

/* Once its source has been computed. */
static rv_array *finish(rv_ctx *cx, rv_array *x) {
    if (!rv_is_node(x) || rv_failed(cx)) return NULL;
    rv_array *operand = x->cells[0], *array;
    if (source_of(x) != x) finish(cx, operand);
    if (rv_failed(cx)) return NULL;
    if (rv_is_node_of(x, RV_VIEW_NODE)) {
        array = rv_viewed(cx, operand, rv_view_origin(x), x->rank, rv_view_axes(x));
    } else if (rv_is_node_of(x, RV_COMPLEX_NODE)) {
        array = rv_from_pairs(cx, operand);
        if (array && rv_is_node(array) && rv_store(cx, array = rv_new(cx, x->dtype, x->rank, x->shape), x))
            report_copy(cx, x);
    } else if (operand->contiguous) {
        array = rv_new_view(cx, operand, operand->data, x->rank, x->shape, NULL);
    } else {
        /* A reshape is its operand, written in row-major order. */
        array = rv_new(cx, x->dtype, x->rank, x->shape);
        rv_array *target = array ? rv_new_view(cx, array, array->data, operand->rank, operand->shape, NULL) : NULL;
        rv_array *fault = target ? rv_write(cx, target, operand) : NULL;
        if (fault) return fault;
        report_copy(cx, x);
    }
    if (!rv_failed(cx)) rv_become(cx, x, array);
    return NULL;
}

/* Returns the node that faulted. `sources` is room for as many. */
static rv_array *compute_nodes(rv_ctx *cx, rv_array *const *nodes, int count, rv_array **sources) {
    int source_count = 0;
    for (int i = 0; i < count; i++) {
        rv_array *source = source_of(nodes[i]);
        if (count == 1 && rv_is_node(source) && rv_node_of(source)->has_calls) rv_summarise_by_blocks(cx, source);
        if (rv_failed(cx) || (rv_is_node_of(source, RV_CALL_NODE) && !rv_make_calls(cx, source))) return NULL;
        if (rv_is_node(source) && rv_node_of(source)->shortcut) {
            rv_array *array = rv_node_of(source)->shortcut(cx, source->cells + 1);
            if (!array) return NULL;
            rv_become(cx, source, array);
        }
        if (rv_is_node(source) && !rv_is_node_of(source, RV_RESHAPE_NODE)) sources[source_count++] = source;
        if (!rv_is_computable(nodes[i])) return rv_fail_without_input(cx, nodes[i]);
    }
    rv_array *fault = source_count ? rv_evaluate(cx, RV_TO_COMPUTE, sources, source_count, NULL) : NULL;
    for (int i = 0; i < count && !fault; i++) fault = finish(cx, nodes[i]);
    return fault;
}

/* Counts the nodes in a record, and lists them if there is room. */
static int gather_nodes(rv_array *value, rv_array **nodes, int count) {
    value = rv_leaves_of(value);
    if (rv_is_node(value) && nodes) nodes[count] = value;
    if (rv_is_node(value)) return count + 1;
    for (int64_t i = 0; value->pending && value->kind == RV_RECORD && i < value->size; i++)
        count = gather_nodes(value->cells[i], nodes, count);
    return count;
}

static void mark_computed(rv_array *value) {
    for (; value->pending && rv_is_packed(value); value = rv_values_of(value)) value->pending = false;
    if (!value->pending || value->kind != RV_RECORD) return;
    value->pending = false;
    for (int64_t i = 0; i < value->size; i++) mark_computed(value->cells[i]);
}

static rv_array *compute(rv_ctx *cx, rv_array *value) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *single[2], **nodes = single;
    int count = gather_nodes(value, NULL, 0);
    if (count > 1) nodes = rv_scratch(cx, count, 2 * sizeof *nodes);
    rv_array *fault = nodes ? compute_nodes(cx, nodes, gather_nodes(value, nodes, 0), nodes + count) : NULL;
    if (!fault && !rv_failed(cx)) mark_computed(value);
    rv_leave(cx, frame, NULL);
    return fault;
}

/* A list is left pending only by an item that faults. */
static rv_array *faulty_item(rv_array *value) {
    for (int64_t i = 0; value->kind == RV_LIST && !value->packed; i++)
        if (value->cells[i]->pending) return faulty_item(value->cells[i]);
    return value;
}

bool rv_compute(rv_ctx *cx, rv_array *value) {
    if (!value || rv_failed(cx)) return false;
    if (!value->pending) return true;
    value = faulty_item(value);
    if (value->kind == RV_NULL) {
        rv_raise_waiting_error(cx, value);
        return false;
    }
    rv_frame frame = rv_enter(cx, NULL);
    rv_raise_fault(cx, compute(cx, value));
    rv_leave(cx, frame, NULL);
    return !rv_failed(cx);
}

bool rv_compute_unless_faulty(rv_ctx *cx, rv_array *value) {
    if (!value || rv_failed(cx) || !rv_is_computable(rv_leaves_of(value))) return false;
    return !value->pending || ((rv_is_node(value) || rv_is_packed(value)) && !compute(cx, value) && !rv_failed(cx));
}
