/* Complex products and conjugates, for which a plan would take the pairs apart and weave them together again. */
#pragma once

#include "kernels/dispatch.h"

typedef struct rv_pairs_kernels {
    /* For f32 and for f64. `count` is of parts, and is even. Each step is rounded, as in the formula. */
    void (*multiply[2])(void *out, const void *a, const void *b, int64_t count);
    void (*conjugate[2])(void *out, const void *z, int64_t count);
} rv_pairs_kernels;
RV_DECLARE_KERNELS(pairs)
