/* Kernels that change a run's dtype. */
#pragma once

#include "kernels/dispatch.h"

typedef struct rv_convert_kernels {
    /* By the rules of rv_cast. The runs must not overlap. */
    void (*cast)(void *out, rv_dtype to, const void *in, rv_dtype from, int64_t count);
    /* Whether `to` refuses none of the values: see rv_may_refuse. */
    bool (*fits)(rv_dtype to, const void *in, rv_dtype from, int64_t count);
} rv_convert_kernels;
RV_DECLARE_KERNELS(convert)

/* The casts alone, which is what the direct engine links. */
typedef struct rv_cast_kernels {
    void (*cast)(void *out, rv_dtype to, const void *in, rv_dtype from, int64_t count);
} rv_cast_kernels;
RV_DECLARE_KERNELS(cast)
