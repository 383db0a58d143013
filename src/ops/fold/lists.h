/* Folds and scans of any value, by any function. */
#pragma once

#include "array/function.h"

typedef struct rv_fold_request {
    rv_fn *f;
    rv_fn_traits traits;
    rv_array *init; /* or NULL */
    bool running, backward;
    bool is_complex; /* the data or `init` is, so f is called on each item */
} rv_fold_request;

bool rv_folds_densely(const rv_fold_request *request, const rv_array *a);
rv_array *rv_fold_dense(rv_ctx *cx, const rv_fold_request *request, rv_array *x, int axis);
/* Folds or scans one list, whatever its items are. */
rv_array *rv_fold_list(rv_ctx *cx, const rv_fold_request *request, rv_array *list);
/* Folds each list of `a` whose items are at `depth`, which is 1 or more, or else are atoms. */
rv_array *rv_fold_deep(rv_ctx *cx, const rv_fold_request *request, rv_array *a, int depth);
