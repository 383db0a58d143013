/* Folds and scans of numbers by an element-wise function. They may give a node. */
#pragma once

#include <ravel/fold.h>

#include "array/function.h"

/* No chain of promotions of an accumulator is longer. */
enum { RV_MOST_UNSETTLED_STEPS = 8 };

/* The options for one axis, or for RV_ALL_AXES. They point at `axis`. */
static inline rv_summary_options rv_options_along(const int *axis) {
    return (rv_summary_options){.axes = *axis == RV_ALL_AXES ? NULL : axis, .axis_count = 1};
}

/* Along a valid axis. `init` is NULL or numeric, and broadcasts. A fold from an atom may take RV_ALL_AXES. */
rv_array *rv_fold_elementwise(rv_ctx *cx, rv_array *x, rv_fn *f, int axis, rv_array *init, bool running);

/* One step after another along the first axis, which stays. `start` is NULL, or like x but with length 1 there. */
rv_array *rv_fold_in_order(rv_ctx *cx, rv_array *x, rv_fn *f, rv_array *start, bool running);

/* The error for a fold of nothing that has neither an init nor an identity. */
void *rv_fail_empty_fold(rv_ctx *cx, const rv_array *x);
