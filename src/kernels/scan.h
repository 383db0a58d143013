/* Kernels for running folds. */
#pragma once

#include "kernels/dispatch.h"

#include <ravel/function.h>

/* Runs down each column of `slabs` row-major rectangles, from `totals`, which has one for each column of each and is
 * left at their last rows. Returns whether an integer overflowed. */
typedef bool rv_scan_kernel(void *out, const void *in, void *totals, int64_t slabs, int64_t rows, int64_t columns);

typedef struct rv_scan_kernels {
    /* RV_ADD, RV_MUL, RV_MIN and RV_MAX have i64, u64 and f64, and bit operations i64 and u64. RV_ADD also has f32,
     * with totals in f64. Each is a table by dtype, and other operations have NULL. */
    rv_scan_kernel *const *op[RV_OP_COUNT];
} rv_scan_kernels;
RV_DECLARE_KERNELS(scan)
