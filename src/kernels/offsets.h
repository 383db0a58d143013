/* Reading runs of positions, for the kernels that select and those that move cells. */
#pragma once

#include "kernels/select.h"
#include "kernels/simd.h"

INLINE int64_t integer_at(rv_integer_run run, int64_t i) {
    return run.dtype == RV_I32 ? ((const i32 *)run.data)[i] : ((const i64 *)run.data)[i];
}

/* The offsets of `count` cells from `first` on. False if any position is not allowed. */
INLINE bool load_offsets(int64_t *offsets, rv_offsets line, int64_t first, int count) {
    if (line.positions.data && count > 1)
        look_ahead((const char *)line.positions.data + first * (line.positions.dtype == RV_I32 ? 4 : 8), 1);
#pragma GCC unroll 16
    for (int k = 0; k < count; k++) {
        int64_t position = line.positions.data ? integer_at(line.positions, first + k) : first + k;
        if (line.positions.data && __builtin_expect((u64)position > line.greatest, false)) return false;
        offsets[k] = position * line.step;
    }
    return true;
}
