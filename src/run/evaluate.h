/* From a graph to its results: outline it, find its plan, and run each pass. */
#pragma once

#include "plan/outline.h"

/* Plans and runs a graph. With a `target`, the one root is written there. Returns the earliest node that faulted, or
 * NULL, with an error only for any other failure. */
rv_array *rv_evaluate(rv_ctx *cx, rv_purpose purpose, rv_array *const *roots, int count, rv_array *target);

/* The error for needing the elements of a node that is not computable. */
void *rv_fail_without_input(rv_ctx *cx, const rv_array *x);
