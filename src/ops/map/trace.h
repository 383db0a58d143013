/* Finding out what an element-wise function does, by calling it on placeholders. */
#pragma once

#include "array/function.h"
#include "loop/node.h"

/* The deferred graph of f on `count` strong placeholders of those dtypes, which are left in `parameters`. Its other
 * leaves are numeric atoms. It can be matched against a kernel's pattern, or run by loop/stepper.h. NULL with no error
 * if f has no such graph. */
rv_array *rv_trace(rv_ctx *cx, rv_fn *f, const rv_dtype *dtypes, int count, rv_array **parameters);

/* The description of a block callback, so that a fold can call it directly. NULL for any other function. */
const rv_block_fn *rv_block_fn_of(const rv_fn *f);
