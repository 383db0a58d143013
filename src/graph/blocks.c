#include "graph/blocks.h"

#include "graph/map.h"
#include "graph/view.h"

#include <string.h>

rv_array *rv_product_node(rv_ctx *cx, rv_shortcut *multiply, rv_array *a, rv_array *b) {
    if (!a || !b) return NULL;
    rv_dims shape = rv_dims_from(a->shape, a->rank);
    shape.sizes[a->rank - 1] = b->shape[b->rank - 1];
    return rv_new_node(cx, &(rv_node){RV_CALL_NODE, .shortcut = multiply, .is_product = true}, a->dtype, shape.rank,
                       shape.sizes, (rv_array *[]){a, a, b}, 3, 0);
}

static bool needs_call(const rv_array *x) {
    return rv_is_node(x) && (rv_node_of(x)->has_calls || rv_node_of(x)->kind == RV_CALL_NODE);
}

const rv_array *rv_product_below(const rv_array *x) {
    while (!rv_is_node_of(x, RV_CALL_NODE)) {
        int64_t i = 0;
        while (needs_call(x) && i < x->cell_count && !needs_call(x->cells[i])) i++;
        if (!needs_call(x) || i == x->cell_count) return NULL;
        x = x->cells[i];
    }
    return rv_node_of(x)->is_product ? x : NULL;
}

static bool view_keeps(const rv_array *view, int rank) {
    const rv_view_axis *axes = rv_view_axes(view);
    for (int i = 0; i < view->rank; i++) {
        bool is_own = view->shape[i] == 1 || (axes[i].source == i && axes[i].step == 1);
        if (i < rank ? !is_own : axes[i].source != RV_NO_AXIS && axes[i].source < rank) return false;
    }
    return needs_call(view->cells[0]);
}

/* Of one node. */
static bool keeps_axes(const rv_array *x, int rank) {
    const rv_node *node = rv_node_of(x);
    if (node->kind == RV_CALL_NODE) return node->is_product && rank < x->rank;
    if (node->can_fault || node->is_open || node->shortcut) return false;
    if (node->kind == RV_VIEW_NODE) return view_keeps(x, rank);
    return node->kind == RV_MAP_NODE || node->kind == RV_CAST_NODE ||
           (node->kind == RV_REDUCE_NODE && node->axis >= rank);
}

/* Adds to `holders` the references to x's operands that come from outside the graph. */
static bool suits(const rv_ctx *cx, const rv_array *x, int rank, int64_t *holders) {
    if (!keeps_axes(x, rank)) return false;
    for (int64_t i = 0; i < x->cell_count; i++) {
        const rv_array *operand = x->cells[i];
        if (!needs_call(operand)) continue;
        if (operand->rank < rank || (operand->rank != x->rank && !rv_is_node_of(x, RV_VIEW_NODE)) ||
            memcmp(operand->shape, x->shape, (size_t)rank * sizeof *x->shape) != 0)
            return false;
        --*holders;
        if (!rv_first_visit(cx, operand)) continue;
        *holders += (int64_t)atomic_load_explicit(&operand->references, memory_order_relaxed);
        if (!suits(cx, operand, rank, holders)) return false;
    }
    return true;
}

bool rv_suits_blocks(rv_ctx *cx, rv_array *x, int rank) {
    int64_t holders = 0;
    rv_begin_walk(cx);
    return x->rank >= rank && rv_is_computable(x) && suits(cx, x, rank, &holders) && holders == 0;
}

rv_array *rv_block_view(rv_ctx *cx, rv_array *x, int rank, const rv_block *block) {
    for (int i = rank - x->rank, own = 0; x && i < block->rank; i++, own++)
        if (x->shape[own] > block->lengths[i]) x = rv_sliced(cx, x, own, block->origin[i], block->lengths[i], 1);
    return x;
}

rv_array *rv_block_factor(rv_ctx *cx, rv_array *b, int rank, const rv_block *block) {
    rv_block batch = *block;
    batch.rank = (int)rv_lesser(block->rank, rank - 2);
    return rv_block_view(cx, b, rank, &batch);
}

__attribute__((noinline)) static rv_array *cut(rv_ctx *cx, const rv_array *x, rv_array **operands,
                                               const rv_block *block) {
    rv_node like = *rv_node_of(x);
    rv_dims shape = rv_dims_from(x->shape, x->rank);
    memcpy(shape.sizes, block->lengths, (size_t)block->rank * sizeof *shape.sizes);
    if (like.kind == RV_CALL_NODE)
        return rv_product_node(cx, like.shortcut, rv_block_view(cx, x->cells[1], x->rank, block),
                               rv_block_factor(cx, x->cells[2], x->rank, block));
    if (like.kind == RV_VIEW_NODE) {
        rv_view_axis axes[RV_MAX_RANK];
        for (int i = 0; i < x->rank; i++) axes[i] = rv_view_axes(x)[i], axes[i].length = shape.sizes[i];
        return rv_viewed(cx, operands[0], rv_view_origin(x), x->rank, axes);
    }
    like.is_total = false;
    for (int64_t i = 0; i < x->cell_count; i++) {
        if (!needs_call(x->cells[i])) operands[i] = rv_block_view(cx, x->cells[i], x->rank, block);
        if (!operands[i]) return NULL;
        like.is_flat &= operands[i]->size == 1 || rv_is_flat(operands[i]);
    }
    rv_array *copy = rv_new_node(cx, &like, x->dtype, x->rank, shape.sizes, operands, (int)x->cell_count, 0);
    if (copy) rv_node_of(copy)->bounds = like.bounds, rv_node_of(copy)->lanes = like.lanes;
    return copy;
}

static rv_array *block_of(rv_ctx *cx, rv_array *x, const rv_block *block) {
    rv_node *node = rv_node_of(x);
    if (!rv_first_visit(cx, x)) return node->replacement;
    rv_array *operands[3] = {NULL};
    for (int64_t i = 0; i < x->cell_count; i++)
        if (needs_call(x->cells[i])) operands[i] = block_of(cx, x->cells[i], block);
    node->replacement = rv_failed(cx) ? NULL : cut(cx, x, operands, block);
    if (node->replacement)
        rv_node_of(node->replacement)->name = node->name, rv_node_of(node->replacement)->place = node->place;
    return node->replacement;
}

rv_array *rv_block_of_graph(rv_ctx *cx, rv_array *x, const rv_block *block) {
    rv_begin_walk(cx);
    return block_of(cx, x, block);
}
