/* The one mechanism behind brackets, subarray, set, gather and the mask functions. Each of those turns its arguments
 * into subscripts, which select_dense.c applies to a numeric array, and select_list.c to anything else. */
#pragma once

#include "array/value.h"

#include <ravel/select.h>

/* Subscripts in normal form: there is no ellipsis, and each `at` is an integer array or node, a mask of rank 1 or more
 * (which may be a node too), or a function. Each applies to its own axes, whatever the others select. */
typedef struct rv_subscripts {
    const rv_subscript *items;
    int count;
} rv_subscripts;

static inline rv_subscripts rv_after_first(rv_subscripts subscripts) {
    return subscripts.count ? (rv_subscripts){subscripts.items + 1, subscripts.count - 1} : subscripts;
}

static inline bool rv_is_mask(const rv_subscript *subscript) {
    return subscript->kind == RV_AT && subscript->at->dtype == RV_BOOL;
}
static inline bool rv_is_predicate(const rv_subscript *subscript) {
    return subscript->kind == RV_AT && subscript->at->kind == RV_FUNCTION;
}
static inline bool rv_is_position(const rv_subscript *subscript) {
    return subscript->kind == RV_AT && rv_is_dense(subscript->at) && subscript->at->rank == 0;
}

/* How many axes of the array a subscript uses up, and how many it gives the result. */
static inline int rv_axes_used(const rv_subscript *subscript) {
    return rv_is_mask(subscript) ? subscript->at->rank : subscript->kind == RV_AT || subscript->kind == RV_SLICE;
}
static inline int rv_axes_made(const rv_subscript *subscript) {
    return subscript->kind == RV_AT && rv_is_integer(subscript->at->dtype) ? subscript->at->rank : 1;
}

typedef struct rv_axis_counts {
    int used, made;
} rv_axis_counts;

static inline rv_axis_counts rv_count_axes(rv_subscripts subscripts) {
    rv_axis_counts counts = {0, 0};
    for (int i = 0; i < subscripts.count; i++) {
        counts.used += rv_axes_used(&subscripts.items[i]);
        counts.made += rv_axes_made(&subscripts.items[i]);
    }
    return counts;
}

/* The positions start, start + step, ... that a slice takes from an axis, by Python's rules. */
typedef struct rv_range {
    int64_t start, length, step;
} rv_range;
bool rv_resolve_slice(rv_ctx *cx, const rv_subscript *slice, int64_t extent, rv_range *range);
/* Fails unless the mask has the shape of the first of these `rank` axes. */
bool rv_check_mask(rv_ctx *cx, const rv_array *mask, int rank, const int64_t *shape);
void *rv_fail_too_many_indices(rv_ctx *cx, const rv_array *x);

/* Whether x or an index is a node, or x is a look-up table, and the selection can be one too. */
bool rv_selects_as_node(const rv_array *x, rv_subscripts subscripts);
rv_array *rv_select_node(rv_ctx *cx, rv_array *x, rv_subscripts subscripts);
/* Computes x and the indices. */
bool rv_compute_selection(rv_ctx *cx, rv_array *x, rv_subscripts subscripts);

/* For a dense x, and computed subscripts without functions. */

/* As weak as x, and a view if there are only slices and positions. */
rv_array *rv_select_dense(rv_ctx *cx, rv_array *x, rv_subscripts subscripts);

typedef struct rv_assignment {
    rv_array *value;
    rv_dtype dtype; /* of the result, which must hold the value */
    bool leading;   /* match the value from its leading axis, not its last */
    bool in_place;  /* nobody else can see x */
} rv_assignment;
rv_array *rv_assign_dense(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_assignment assignment);
/* Whether a value broadcasts to the shape of a selection, and the error if not. */
bool rv_spreads(const rv_array *value, const rv_dims *shape, bool leading);
void *rv_fail_to_spread(rv_ctx *cx, const rv_array *value, const rv_dims *shape);

/* For any x and any subscripts. */

/* The result as a node, if an operand is one and that is no loss against writing memory. Otherwise NULL with no error,
 * though the value may have been converted. */
rv_array *rv_assign_node(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_assignment *assignment);
/* Whether rv_assign leaves x numeric and in its shape. */
bool rv_keeps_shape(const rv_array *x, rv_subscripts subscripts, const rv_array *value, int depth);

/* Fails unless `value` is an atom, or has one item or `count`. */
bool rv_check_value_length(rv_ctx *cx, const rv_array *value, int64_t count);
/* What of such a value the selected item with this index is assigned. */
rv_array *rv_value_for(rv_ctx *cx, rv_array *value, int64_t index);

rv_array *rv_select(rv_ctx *cx, rv_array *x, rv_subscripts subscripts);
/* By the rules of rv_set. With `in_place`, the caller's frame owns x, and nobody else can see it. */
rv_array *rv_assign_at(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, int depth, bool in_place);
