/* Element-wise kernels. */
#pragma once

#include "kernels/dispatch.h"

#include <ravel/function.h>

/* out[i] = f(in[0][i], in[1][i], ...). `out` may be an input of the same width. Returns whether any element faulted,
 * which leaves that element unspecified. */
typedef bool rv_map_kernel(void *out, const void *const *in, int64_t count);

typedef struct rv_map_kernels {
    /* By the operands' dtype. Arithmetic has i32, i64, u64, f32 and f64; comparisons, min and max have every dtype but
     * the 16-bit floats; logic has bool. RV_WHERE takes a bool first. RV_CLIP has none: it is a max, then a min. */
    rv_map_kernel *op[RV_OP_COUNT][RV_DTYPES];
    /* An f64 with the exact sign of a - b, for the pairs that no one dtype can compare. */
    rv_map_kernel *order_i64_u64, *order_i64_f64, *order_u64_f64;
} rv_map_kernels;
RV_DECLARE_KERNELS(map)
