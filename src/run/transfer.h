/* Copying elements from one set of strides to another. */
#pragma once

#include "array/value.h"
#include "kernels/move.h"

typedef struct rv_transfer {
    const rv_move_kernels *moves;
    int64_t width;
    int rank; /* at least 1 */
    int64_t shape[RV_MAX_RANK], to_strides[RV_MAX_RANK], from_strides[RV_MAX_RANK];
} rv_transfer;

void rv_run_transfer(const rv_transfer *transfer, char *to, const char *from);

/* rv_store for a numeric source of the target's dtype. The target is not empty. */
bool rv_store_directly(rv_ctx *cx, rv_array *target, const rv_array *source);
