/* Each node that depends on a stand-in is copied with one more axis in front. A copy keeps its rule, bounds and order
 * of summing, none of which depends on the axes before its own. */
#include "graph/batch.h"

#include "graph/bounds.h"
#include "graph/faults.h"
#include "graph/map.h"
#include "graph/view.h"

#include <string.h>

rv_array *rv_stand_in(rv_ctx *cx, rv_array *x) {
    rv_array *item = rv_bounded_node(cx, rv_picked(cx, x, 0, 0), rv_bounds_of(x));
    if (!item) return NULL;
    item->weak = x->weak;
    rv_node_of(item)->work = rv_greater(rv_node_of(item)->work, x->size); /* so a small item is not computed at once */
    return item;
}

typedef struct rewrite {
    rv_ctx *cx;
    rv_batch *batch;
    int64_t first_number; /* no older node can depend on a stand-in */
    bool gave_up;
} rewrite;

static rv_dims with_batch_axis(const rewrite *job, const rv_array *x) {
    rv_dims shape = {x->rank + 1, {job->batch->length}};
    memcpy(shape.sizes + 1, x->shape, (size_t)x->rank * sizeof *x->shape);
    return shape;
}

/* What is the same for every item, once for each. */
static rv_array *repeated(const rewrite *job, rv_array *x) {
    rv_dims shape = with_batch_axis(job, x);
    return rv_stretched(job->cx, x, shape.rank, shape.sizes);
}

__attribute__((noinline)) static rv_array *batched_view(const rewrite *job, const rv_array *view, rv_array *operand) {
    rv_view_axis axes[RV_MAX_RANK] = {{job->batch->length, 1, 0}};
    int64_t origin[RV_MAX_RANK] = {0};
    for (int i = 0; i < view->rank; i++) {
        axes[i + 1] = rv_view_axes(view)[i];
        if (axes[i + 1].source != RV_NO_AXIS) axes[i + 1].source++;
    }
    memcpy(origin + 1, rv_view_origin(view), (size_t)(operand->rank - 1) * sizeof *origin);
    return rv_viewed(job->cx, operand, origin, view->rank + 1, axes);
}

/* An operand of the copy of x. `batched` is NULL if it is the same for every item. */
static rv_array *lined_up(const rewrite *job, const rv_array *x, rv_array *operand, rv_array *batched) {
    if (batched) return operand->rank < x->rank ? rv_expanded(job->cx, batched, 1, x->rank - operand->rank) : batched;
    switch (rv_node_of(x)->kind) {
    case RV_GATHER_NODE: return rv_expanded(job->cx, operand, 0, 1);
    case RV_PIECES_NODE:
    case RV_SCAN_NODE: return rv_is_atom(operand) ? operand : repeated(job, operand);
    default: return operand;
    }
}

__attribute__((noinline)) static rv_array *copy_of(const rewrite *job, const rv_array *x, rv_array **operands) {
    const rv_node *node = rv_node_of(x);
    rv_dims shape = with_batch_axis(job, x);
    if (node->kind == RV_RESHAPE_NODE) return rv_reshape_node(job->cx, operands[0], shape.rank, shape.sizes);
    rv_node like = *node;
    like.is_open = false;
    like.axis += node->kind != RV_MAP_NODE && node->kind != RV_CAST_NODE;
    for (int i = 0; i < x->cell_count; i++) {
        const rv_array *operand = operands[i] = lined_up(job, x, x->cells[i], operands[i]);
        if (!operand) return NULL;
        like.is_flat &= operand->size == 1 || (operand->size == x->size * job->batch->length && rv_is_flat(operand));
    }
    rv_array *copy = rv_new_node(job->cx, &like, x->dtype, shape.rank, shape.sizes, operands, (int)x->cell_count,
                                 node->is_total ? (int64_t)sizeof(rv_total_fault) : 0);
    if (!copy) return NULL;
    rv_take_place_of(rv_node_of(copy), node);
    if (node->is_total) *rv_total_fault_of(copy) = *rv_total_fault_of(x);
    return copy;
}

static bool suits(const rewrite *job, const rv_array *x) {
    /* A recurrence runs along the first axis alone. */
    bool recurs = rv_is_node_of(x, RV_CARRY_NODE) || rv_is_node_of(x, RV_RECURRENCE_NODE);
    return !recurs && x->rank < RV_MAX_RANK && x->size <= job->batch->largest_item;
}

/* NULL if x is the same for every item. */
static rv_array *batched(rewrite *job, rv_array *x) {
    if (!rv_is_node(x) || rv_node_of(x)->number < job->first_number) return NULL;
    rv_node *node = rv_node_of(x);
    if (!rv_first_visit(job->cx, x)) return node->replacement;
    node->replacement = NULL;
    rv_array **operands = rv_scratch(job->cx, x->cell_count, sizeof *operands);
    bool varies = false;
    for (int i = 0; operands && i < x->cell_count; i++) varies |= (operands[i] = batched(job, x->cells[i])) != NULL;
    job->gave_up |= rv_failed(job->cx) || (varies && !suits(job, x));
    if (!varies || job->gave_up) return NULL;
    rv_array *copy = node->kind == RV_VIEW_NODE ? batched_view(job, x, operands[0]) : copy_of(job, x, operands);
    return node->replacement = copy;
}

/* Nothing reads a node's values without walking over it. */
static bool is_untouched(const rv_array *stand_in) { return rv_is_node(stand_in) && rv_node_of(stand_in)->visit == 0; }

rv_array *rv_batched(rv_ctx *cx, rv_batch *batch, rv_array *result) {
    rewrite job = {cx, batch, INT64_MAX, false};
    rv_begin_walk(cx);
    for (int i = 0; i < batch->count; i++) {
        rv_array *stand_in = batch->stand_ins[i];
        if (!stand_in) continue;
        if (!is_untouched(stand_in)) return NULL;
        rv_first_visit(cx, stand_in);
        rv_node_of(stand_in)->replacement = batch->arrays[i];
        job.first_number = rv_lesser(job.first_number, rv_node_of(stand_in)->number);
    }
    if (result->rank == RV_MAX_RANK) return NULL;
    rv_array *all = batched(&job, result);

    /* A node that the result does not need can still fault. */
    int listed = cx->unchecked_count;
    batch->unchecked = rv_scratch(cx, listed, sizeof *batch->unchecked);
    batch->unchecked_count = 0;
    for (int i = 0; i < listed && !rv_failed(cx); i++) {
        rv_array *copy = rv_is_unchecked(cx->unchecked[i]) ? batched(&job, cx->unchecked[i]) : NULL;
        if (copy) batch->unchecked[batch->unchecked_count++] = copy;
    }
    if (job.gave_up || rv_failed(cx)) return NULL;
    for (int i = 0; i < listed; i++) {
        rv_node *node = rv_is_unchecked(cx->unchecked[i]) ? rv_node_of(cx->unchecked[i]) : NULL;
        if (node && node->number >= job.first_number && node->replacement) node->can_fault = false;
    }
    all = all ? all : repeated(&job, result);
    return all && !rv_is_node(all) ? rv_cast_node(cx, all, all->dtype) : all;
}
