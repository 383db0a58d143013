/* Running a traced function f(accum, x) on single numbers, for folds with too few lanes to fill a vector. */
#pragma once

#include "array/value.h"

enum { RV_SCALAR_LANES = 8 };

typedef struct rv_scalar_fold rv_scalar_fold;

/* `graph` is from rv_trace, and has its first parameter's dtype. NULL with no error if it needs what only vector
 * kernels have. */
rv_scalar_fold *rv_scalar_fold_open(rv_ctx *cx, const rv_array *graph, rv_dtype item);

/* Folds `rows` of `lanes` items, at most RV_BLOCK in all, from a row of `totals`. Writes every row of accumulators if
 * `running`, and else the last. Returns false, having written nothing, if an element faulted, even an unselected one.
 */
bool rv_scalar_fold_run(rv_scalar_fold *fold, void *out, const void *totals, const void *items, int64_t rows,
                        int64_t lanes, bool running);
