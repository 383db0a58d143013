#pragma once

#include "array/function.h"

/* The description of a block callback, so that a fold can call it directly. NULL for any other function. */
const rv_block_fn *rv_block_fn_of(const rv_fn *f);

/* Whether f is element-wise and only adds nodes, so that it can be called on numbers that do not exist yet. */
static inline bool rv_is_recordable(rv_ctx *cx, rv_fn *f, int count) {
    return rv_traits(cx, f, count).style != RV_OPAQUE && !rv_block_fn_of(f);
}
