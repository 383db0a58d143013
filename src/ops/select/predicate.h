/* Function selectors, f(item, index), as masks. */
#pragma once

#include "array/function.h"

/* For each item of x, whether f keeps it. */
rv_array *rv_kept_items(rv_ctx *cx, rv_array *x, rv_fn *f);

/* These two call f once, on whole arrays. They return NULL with no error if f does not allow that. x is numeric. */

/* The one mask that f gives for every list along `axis`. */
rv_array *rv_kept_on_axis(rv_ctx *cx, rv_array *x, rv_fn *f, int axis);
/* The masks that f gives for the innermost lists, together in the shape of x. */
rv_array *rv_kept_atoms(rv_ctx *cx, rv_array *x, rv_fn *f);
