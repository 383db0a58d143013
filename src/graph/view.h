/* Views rearrange numbers without touching them. That of a stored array is an array with other strides, and that of a
 * node is a node. Axes and positions are valid and not negative. Each function takes a NULL x after an error. */
#pragma once

#include "array/shape.h"
#include "graph/node.h"

enum { RV_NO_AXIS = -1 };

/* One axis of a view. A step along it is `step` positions along axis `source` of the operand, if there is one. */
typedef struct rv_view_axis {
    int64_t length, step;
    int64_t source;
} rv_view_axis;

/* A view node's axes, and the position of its first element on each of the operand's. */
static inline const rv_view_axis *rv_view_axes(const rv_array *view) {
    return (const rv_view_axis *)rv_node_of(view)->details;
}
static inline const int64_t *rv_view_origin(const rv_array *view) {
    return (const int64_t *)(rv_view_axes(view) + view->rank);
}

/* Any view, as weak as x. A NULL origin is all zeros. */
rv_array *rv_viewed(rv_ctx *cx, rv_array *x, const int64_t *origin, int rank, const rv_view_axis *axes);

/* Positions start, start + step, ... of one axis. */
rv_array *rv_sliced(rv_ctx *cx, rv_array *x, int axis, int64_t start, int64_t length, int64_t step);
static inline rv_array *rv_reversed(rv_ctx *cx, rv_array *x, int axis) {
    return x && x->shape[axis] > 1 ? rv_sliced(cx, x, axis, x->shape[axis] - 1, x->shape[axis], -1) : x;
}
/* One position, without its axis. */
rv_array *rv_picked(rv_ctx *cx, rv_array *x, int axis, int64_t position);
/* Result axis i is source axis axes[i]. */
rv_array *rv_permuted(rv_ctx *cx, rv_array *x, const int *axes);
rv_array *rv_axis_moved(rv_ctx *cx, rv_array *x, int from, int to);
/* With `count` new axes of length 1 at `axis`. */
rv_array *rv_expanded(rv_ctx *cx, rv_array *x, int axis, int count);
/* Without the axes, all of length 1, whose bits are set. */
rv_array *rv_without_axes(rv_ctx *cx, rv_array *x, uint64_t axes);
/* Broadcast to a shape, or an error that names both. */
rv_array *rv_stretched(rv_ctx *cx, rv_array *x, int rank, const int64_t *shape);
/* The row-major elements in a shape of the same size: a view if x is contiguous, and otherwise a node. */
rv_array *rv_reshape_node(rv_ctx *cx, rv_array *x, int rank, const int64_t *shape);

/* The same elements with the weak flag set or cleared. Any other kind of value is returned as it is. */
rv_array *rv_with_weakness(rv_ctx *cx, rv_array *x, bool weak);
/* A result as a strong value, unless it is a bare [], which still has no dtype to insist on. */
static inline rv_array *rv_made_strong(rv_ctx *cx, rv_array *x) {
    return x && rv_is_untyped(x) ? x : rv_with_weakness(cx, x, false);
}

/* Whether a step along either axis reaches the same element, as in windows. A view may then run on along one of them.
 */
bool rv_axes_overlap(const rv_array *x, int a, int b);
/* Whether a view node shows its operand as it is. */
bool rv_is_identity(const rv_array *view);
