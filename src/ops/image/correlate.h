/* What the ways of filtering share. */
#pragma once

#include "array/value.h"

#include <ravel/image.h>

/* A longer formula would be computed in parts, and its f32 sum could drift. */
enum { RV_MOST_UNROLLED_TAPS = 121 };

typedef struct rv_stencil {
    rv_dims shape;                  /* of the result */
    int axes[RV_MAX_RANK];          /* of x, for each of the kernel's */
    int64_t widths[RV_MAX_RANK][2]; /* of the padding, for each of x's */
    rv_pad_mode border;
} rv_stencil;

/* How far along each axis of the padded x a tap lies, for a row-major kernel. */
static inline void rv_place_tap(const rv_stencil *stencil, const rv_array *k, int64_t tap, int64_t *origin) {
    for (int i = k->rank - 1; i >= 0; tap /= k->shape[i--]) origin[stencil->axes[i]] = tap % k->shape[i];
}

/* An rv_shortcut. The arguments are x, a few contiguous weights, both in f32, and the bytes of an rv_stencil. */
rv_array *rv_correlate_floats(rv_ctx *cx, rv_array *const *arguments);
