/* Shapes, axes, and views that rearrange a numeric array without touching its elements. */
#pragma once

#include "array/value.h"

/* Turns an axis of any sign into one in [0, rank), or fails naming both. */
bool rv_check_axis(rv_ctx *cx, int *axis, int rank);
bool rv_same_shape(const rv_array *a, const rv_array *b);
int64_t rv_product(const int64_t *sizes, int count);
/* Widens `shape` by NumPy's rule to cover `value`, or fails naming both. */
bool rv_broadcast_shape(rv_ctx *cx, rv_dims *shape, const rv_array *value);
bool rv_broadcast_dims(rv_ctx *cx, rv_dims *shape, int rank, const int64_t *sizes);
/* Whether x broadcasts to that shape; if not, fails naming both. */
bool rv_check_stretch(rv_ctx *cx, const rv_array *x, int rank, const int64_t *shape);
/* An `any` array of a shape that has a zero in it. */
rv_array *rv_new_empty_list(rv_ctx *cx, int rank, const int64_t *shape);

/* A shape as three factors: the axes before `axis`, that axis, and those after it. */
typedef struct rv_lanes {
    int64_t outer, length, inner;
} rv_lanes;
rv_lanes rv_lanes_of(const rv_array *x, int axis);

/* Axes and positions are valid and not negative. Each takes a NULL x after an error. */

/* Positions start, start + step, ... of one axis. */
rv_array *rv_sliced(rv_ctx *cx, rv_array *x, int axis, int64_t start, int64_t length, int64_t step);
/* One position, without its axis. */
rv_array *rv_picked(rv_ctx *cx, rv_array *x, int axis, int64_t position);
/* The element at that address, as weak as x. It is a copy, since a view would keep x from being updated in place. */
rv_array *rv_atom_at(rv_ctx *cx, const rv_array *x, const char *element);
/* Result axis i is source axis axes[i]. */
rv_array *rv_permuted(rv_ctx *cx, rv_array *x, const int *axes);
rv_array *rv_axis_moved(rv_ctx *cx, rv_array *x, int from, int to);
/* With `count` new axes of length 1 at `axis`. */
rv_array *rv_expanded(rv_ctx *cx, rv_array *x, int axis, int count);
/* Broadcast to a shape, or an error that names both. */
rv_array *rv_stretched(rv_ctx *cx, rv_array *x, int rank, const int64_t *shape);
/* The same elements with the weak flag set or cleared. Any other kind of value is returned as it is. */
rv_array *rv_with_weakness(rv_ctx *cx, rv_array *x, bool weak);
/* A result as a strong value, unless it is a bare [], which still has no dtype to insist on. */
static inline rv_array *rv_made_strong(rv_ctx *cx, rv_array *x) {
    return x && rv_is_untyped(x) ? x : rv_with_weakness(cx, x, false);
}
