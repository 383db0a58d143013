#include "run/faults.h"

#include "array/scope.h"
#include "graph/faults.h"
#include "graph/view.h"
#include "run/evaluate.h"

static rv_array *box_of(rv_ctx *cx, rv_array *x, const int64_t *origin, const int64_t *shape) {
    rv_view_axis axes[RV_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) axes[axis] = (rv_view_axis){shape[axis], 1, axis};
    return rv_viewed(cx, x, origin, x->rank, axes);
}

/* Halves the node along each axis in turn, keeping the first half that faults. */
static void find_element(rv_ctx *cx, rv_array *x, int64_t *origin) {
    rv_dims shape = rv_dims_from(x->shape, x->rank);
    for (int axis = 0; axis < x->rank; axis++) origin[axis] = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        for (int64_t left = x->shape[axis]; left > 1 && !rv_failed(cx);) {
            rv_frame frame = rv_enter(cx, NULL);
            shape.sizes[axis] = left / 2;
            rv_array *half = box_of(cx, x, origin, shape.sizes);
            bool has_fault = half && rv_evaluate(cx, RV_TO_PROBE, &half, 1, NULL);
            if (!has_fault) origin[axis] += left / 2;
            left = has_fault ? left / 2 : left - left / 2;
            rv_leave(cx, frame, NULL);
        }
        shape.sizes[axis] = 1;
    }
}

/* An operand's element at a position of its user. */
static rv_array *operand_at(rv_ctx *cx, const rv_array *user, int index, const int64_t *position) {
    rv_array *operand = rv_stretched(cx, user->cells[index], user->rank, user->shape);
    rv_array *element = rv_viewed(cx, operand, position, 0, NULL);
    if (element && rv_is_node(element)) rv_evaluate(cx, RV_TO_COMPUTE, &element, 1, NULL);
    return rv_failed(cx) ? NULL : element;
}

static void report(rv_ctx *cx, rv_array *x) {
    const rv_node *node = rv_node_of(x);
    rv_array *first = NULL, *last = NULL;
    if (!node->is_total) {
        int64_t position[RV_MAX_RANK];
        find_element(cx, x, position);
        first = operand_at(cx, x, 0, position);
        last = operand_at(cx, x, (int)x->cell_count - 1, position);
    }
    if (rv_failed(cx)) return;
    const char *caller = cx->function;
    if (node->name) cx->function = node->name;
    const rv_total_fault *total = rv_total_fault_of(x);
    if (first && last)
        rv_fail_on(cx, node->rule, x->dtype, first, last);
    else
        rv_fail(cx, RV_ERROR_OVERFLOW, "overflow: a %s of %s does not fit in %s",
                node->folding.op == RV_ADD ? "sum" : "product", total->items.text, rv_dtype_name(total->dtype));
    cx->function = caller;
    cx->error_place = node->place;
}

/* The earliest fault of the listed nodes that were made before some number, or NULL. */
static rv_array *check_before(rv_ctx *cx, int64_t number) {
    rv_array **roots = cx->unchecked_count ? rv_scratch(cx, cx->unchecked_count, sizeof *roots) : NULL;
    int count = 0;
    for (int i = 0; roots && i < cx->unchecked_count; i++) {
        rv_array *x = cx->unchecked[i];
        if (rv_is_unchecked(x) && rv_node_of(x)->number < number && rv_is_computable(x)) roots[count++] = rv_own(cx, x);
    }
    return count && !rv_failed(cx) ? rv_evaluate(cx, RV_TO_CHECK, roots, count, NULL) : NULL;
}

void rv_raise_fault(rv_ctx *cx, rv_array *node) {
    if (!node || rv_failed(cx)) return;
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *earlier = rv_own(cx, node) ? check_before(cx, rv_node_of(node)->number) : NULL;
    if (!rv_failed(cx)) report(cx, earlier ? earlier : node);
    rv_prune_faults(cx, true);
    rv_leave(cx, frame, NULL);
}

static void raise_listed_faults(rv_ctx *cx) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_raise_fault(cx, check_before(cx, INT64_MAX));
    rv_leave(cx, frame, NULL);
}

__attribute__((noinline)) static void prefer_listed_faults(rv_ctx *cx) {
    /* Its message stays where it is until another error is recorded. */
    rv_status later = cx->status;
    cx->status = RV_OK;
    raise_listed_faults(cx);
    if (!rv_failed(cx)) cx->status = later;
}

bool rv_settle_faults(rv_ctx *cx) {
    if (cx->unchecked_count && !rv_failed(cx))
        raise_listed_faults(cx);
    else if (cx->unchecked_count && cx->status != RV_ERROR_MEMORY && cx->status != RV_ERROR_INTERRUPTED)
        prefer_listed_faults(cx);
    if (rv_failed(cx)) rv_prune_faults(cx, true);
    return !rv_failed(cx);
}

bool rv_begin_trial(rv_ctx *cx, rv_trial *trial) {
    bool is_ready = rv_settle_faults(cx);
    trial->last_number = cx->nodes_made;
    return is_ready;
}

rv_array *rv_end_trial(rv_ctx *cx, const rv_trial *trial, rv_array *result) {
    for (int i = 0; i < cx->unchecked_count; i++) {
        rv_array *x = cx->unchecked[i];
        if (rv_is_unchecked(x) && rv_node_of(x)->number > trial->last_number) rv_node_of(x)->can_fault = false;
    }
    rv_prune_faults(cx, false);
    if (cx->status != RV_ERROR_MEMORY && cx->status != RV_ERROR_INTERRUPTED) cx->status = RV_OK;
    return result;
}
