/* Selecting and updating by mask, index and count. */
#ifndef RAVEL_SELECT_H
#define RAVEL_SELECT_H

#include <ravel/array.h>

/* The cells where a bool mask is true. The mask covers the axes from `axis` on, which become one. */
RV_API rv_array *rv_boolean_mask(rv_ctx *cx, rv_array *tensor, rv_array *mask, int axis);
/* `tensor` with those cells replaced, like NumPy's t[mask] = updates on a copy. Without `broadcast`, `updates` must
 * have the selection's shape, with or without the axes before `axis`. */
RV_API rv_array *rv_boolean_mask_update(rv_ctx *cx, rv_array *tensor, rv_array *mask, rv_array *updates, int axis,
                                        bool broadcast);
/* The indices of true elements: [n] for a vector, else [n, rank]. */
RV_API rv_array *rv_nonzero(rv_ctx *cx, rv_array *x);
/* Repeats item i counts[i] times. A count of -k gives k pads. */
RV_API rv_array *rv_replicate_axis(rv_ctx *cx, rv_array *a, rv_array *counts, int axis, rv_array *pad);

/* The item of v at each index. Bools count as 0 and 1. */
RV_API rv_array *rv_at_array(rv_ctx *cx, rv_array *v, rv_array *indices);
/* NumPy's take and take_along_axis. */
RV_API rv_array *rv_gather(rv_ctx *cx, rv_array *x, rv_array *indices, int axis);
RV_API rv_array *rv_gather_along(rv_ctx *cx, rv_array *x, rv_array *indices, int axis);

/* One selector per leading axis: null, an integer, a list of integers, a bool mask, or a function (item, index). */
RV_API rv_array *rv_subarray(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count);
/* `a` with that selection assigned, in the common type. `value` is matched from its leading axis. */
RV_API rv_array *rv_set(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count, rv_array *value, int depth);

typedef enum rv_subscript_kind { RV_SLICE, RV_AT, RV_NEW_AXIS, RV_ELLIPSIS } rv_subscript_kind;

/* One subscript of NumPy's brackets. */
typedef struct rv_subscript {
    rv_subscript_kind kind;
    rv_array *at;                  /* RV_AT: an integer, an array of them, or a mask */
    rv_array *start, *stop, *step; /* RV_SLICE: each may be NULL */
} rv_subscript;

/* x[subscripts], and x after x[subscripts] = value, which keeps its dtype. */
RV_API rv_array *rv_index(rv_ctx *cx, rv_array *x, const rv_subscript *subscripts, int count);
RV_API rv_array *rv_index_update(rv_ctx *cx, rv_array *x, const rv_subscript *subscripts, int count, rv_array *value);

#endif
