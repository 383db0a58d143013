#include "graph/node.h"

#include "array/scope.h"
#include "graph/bounds.h"

static void take_from_operand(rv_array *x, const rv_array *operand) {
    rv_node *node = rv_node_of(x);
    node->work = rv_greater(node->work, operand->size);
    if (!rv_is_node(operand)) return;
    const rv_node *below = rv_node_of(operand);
    node->work = rv_greater(node->work, below->work);
    node->depth = (int)rv_greater(node->depth, below->depth + 1);
    node->needs_input |= below->needs_input;
    node->is_serial |= below->is_serial && node->kind != RV_RECURRENCE_NODE;
    node->has_calls |= below->has_calls || below->kind == RV_CALL_NODE;
    node->was_computed |= below->was_computed;
}

rv_array *rv_new_node(rv_ctx *cx, const rv_node *like, rv_dtype dtype, int rank, const int64_t *shape,
                      rv_array *const *operands, int count, int64_t detail_bytes) {
    int64_t size = rv_checked_size(cx, rank, shape);
    for (int i = 0; i < count; i++)
        if (operands[i] && !rv_check_real(cx, operands[i])) return NULL;
    if (rv_is_complex(dtype) && like->kind != RV_COMPLEX_NODE)
        return rv_fail(cx, RV_ERROR_TYPE, "takes a real dtype, but got %s", rv_dtype_name(dtype));
    /* A node with no operands still needs a cell, for the array that it will view. */
    rv_array *x =
        size < 0 ? NULL : rv_new_value(cx, RV_NODE, rank, count ? count : 1, (int64_t)sizeof(rv_node) + detail_bytes);
    if (!x) return NULL;
    x->cell_count = count;
    x->dtype = dtype;
    x->size = size;
    x->pending = true;
    x->user = cx;
    x->holds_complex = rv_is_complex(dtype);
    for (int i = 0; i < rank; i++) x->shape[i] = shape[i], x->strides[i] = 0;

    rv_node *node = rv_node_of(x);
    *node = *like;
    node->lanes = dtype;
    node->bounds = rv_bounds_of_dtype(rv_part_type(dtype));
    node->depth = 1;
    node->work = size;
    node->number = ++cx->nodes_made;
    node->name = cx->function;
    node->place = cx->place;
    for (int i = 0; i < count; i++) {
        if (!rv_put(cx, x, i, operands[i])) return NULL;
        take_from_operand(x, operands[i]);
    }
    return x;
}

rv_array *rv_input_node(rv_ctx *cx, rv_dtype dtype, int rank, const int64_t *shape) {
    if (rv_checked_size(cx, rank, shape) == 0) return rv_new(cx, dtype, rank, shape);
    if (rv_is_complex(dtype) && !rv_failed(cx)) {
        int64_t with_parts[RV_MAX_RANK + 1];
        for (int i = 0; i <= rank; i++) with_parts[i] = i < rank ? shape[i] : 2;
        rv_array *pairs = rv_input_node(cx, rv_part_type(dtype), rank + 1, with_parts);
        return rv_new_node(cx, &(rv_node){.kind = RV_COMPLEX_NODE}, dtype, rank, shape, &pairs, 1, 0);
    }
    return rv_new_node(cx, &(rv_node){RV_INPUT_NODE, .needs_input = true, .is_flat = true}, dtype, rank, shape, NULL, 0,
                       0);
}

rv_array *rv_index_node(rv_ctx *cx, int64_t length) {
    if (length == 0) return rv_new_vector(cx, RV_I64, 0);
    rv_array *x = rv_new_node(cx, &(rv_node){RV_INDEX_NODE, .is_flat = true}, RV_I64, 1, &length, NULL, 0, 0);
    if (!x) return NULL;
    rv_node_of(x)->bounds = (rv_bounds){0, length - 1};
    rv_node_of(x)->lanes = length <= INT32_MAX ? RV_I32 : RV_I64;
    return x;
}

rv_array *rv_shortcut_node(rv_ctx *cx, rv_array *x, rv_shortcut *shortcut, rv_array *const *arguments, int count) {
    rv_array *cells[5] = {x};
    for (int i = 0; i < count; i++) cells[1 + i] = arguments[i];
    rv_node like = {RV_CAST_NODE, .shortcut = shortcut};
    return x ? rv_new_node(cx, &like, x->dtype, x->rank, x->shape, cells, 1 + count, 0) : NULL;
}

bool rv_make_calls(rv_ctx *cx, rv_array *x) {
    if (rv_is_node_of(x, RV_CALL_NODE)) {
        rv_frame frame = rv_enter(cx, NULL);
        const rv_node *call = rv_node_of(x);
        const char *place = cx->place;
        if (call->is_product) cx->function = call->name, cx->place = call->place;
        rv_array *array = call->shortcut(cx, x->cells + 1);
        if (array && call->is_product && cx->observer && cx->function) cx->observer->see_result(cx, array);
        cx->place = place;
        if (array) rv_become(cx, x, array);
        rv_leave(cx, frame, NULL);
    } else if (rv_is_node(x) && rv_node_of(x)->has_calls) {
        for (int64_t i = 0; rv_is_node(x) && i < x->cell_count; i++)
            if (!rv_make_calls(cx, x->cells[i])) return false;
        if (rv_is_node(x)) rv_node_of(x)->has_calls = false;
    }
    return !rv_failed(cx);
}

void rv_become(rv_ctx *cx, rv_array *node, rv_array *stored) {
    rv_array *owner = rv_share(rv_owner_of_elements(stored));
    for (int i = 0; i < node->rank; i++) node->strides[i] = stored->strides[i];
    node->kind = RV_NUMERIC;
    node->data = stored->data;
    node->contiguous = stored->contiguous;
    node->borrowed = stored->borrowed;
    node->pending = false;
    for (int64_t i = 0; i < node->cell_count; i++) rv_recycle(cx, node->cells[i]);
    node->cells[0] = owner;
    node->cell_count = 1;
}
