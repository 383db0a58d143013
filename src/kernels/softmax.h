/* The softmax kernel. */
#pragma once

#include "kernels/dispatch.h"

typedef struct rv_softmax_kernels {
    /* By dtype, for f32 and f64: the softmax of each of `rows` runs of `length`, end to end. `out` may be `in`. */
    void (*rows[RV_DTYPES])(void *out, const void *in, int64_t rows, int64_t length);
} rv_softmax_kernels;
RV_DECLARE_KERNELS(softmax)
