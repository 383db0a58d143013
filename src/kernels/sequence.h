/* Arithmetic in which each operation takes the result of the one before, such as (pixel - mean) / deviation. The
 * running value stays in registers, so reading, arithmetic and writing overlap instead of taking turns. */
#pragma once

#include "kernels/dispatch.h"

#include <ravel/function.h>

enum { RV_SEQUENCE_LINKS = 8, RV_SEQUENCE_GROUP = 64 };

typedef struct rv_link {
    rv_op op;     /* RV_ADD, RV_SUB, RV_MUL, RV_DIV (for floats), RV_MIN or RV_MAX */
    bool swapped; /* the running value is the second argument */
    const void *operand;
    bool far;     /* the operand is part of a long run, and so worth prefetching */
    bool uniform; /* its elements are all the same, so only the first few are read */
} rv_link;

typedef struct rv_sequence {
    const void *first;
    int pixel_step; /* 1, 3 or 4 if `first` is u8 with that many bytes between elements, for i32 and f32; else 0 */
    int length;
    bool far; /* as a link's, for `first` */
    rv_link links[RV_SEQUENCE_LINKS];
} rv_sequence;

typedef struct rv_sequence_kernels {
    /* For i32, i64, f32 and f64, with the same bits and the same flag as the map kernels. `count` is RV_SEQUENCE_GROUP
     * or more, and `out` overlaps no input. With `streams`, results go around the cache if they are whole lines. */
    bool (*run[RV_DTYPES])(void *out, const rv_sequence *sequence, int64_t count, bool streams);
} rv_sequence_kernels;
RV_DECLARE_KERNELS(sequence)
