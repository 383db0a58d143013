/* A chain (kernels/chain.h) that takes one element at a time, each starting from the running value that the last one
 * left. Its operands are runs or single values, of its own dtype or bool. */
#pragma once

#include "kernels/chain.h"

static inline bool rv_recurs_in(rv_dtype dtype) {
    return dtype == RV_F32 || dtype == RV_F64 || dtype == RV_I32 || dtype == RV_I64;
}

/* `carry` holds the running value, before and after. Returns whether a checked link faulted. */
bool rv_recur(rv_dtype dtype, void *carry, const rv_chain_link *links, int length, int64_t count);
