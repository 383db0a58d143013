/* What the two ways of resizing share. */
#pragma once

#include "array/value.h"

/* One output position: source position `low`, and `weight` parts of the way to the next. */
typedef struct rv_tap {
    int64_t low, weight;
} rv_tap;

/* How one axis is sampled. Positions are exact fractions, so that ties are seen as ties. */
typedef struct rv_sampling {
    const rv_tap *taps; /* one per output position */
    int64_t length;     /* of the result */
    int64_t parts;      /* in a whole step */
} rv_sampling;

enum { RV_MAX_BYTE_CHANNELS = 8 };

/* For a u8 `x` with its rows along `axis`, its pixels along the next, and no more channels than that after them. */
bool rv_can_resize_bytes(const rv_array *x, int axis, const rv_sampling *down, const rv_sampling *across);
rv_array *rv_resize_bytes(rv_ctx *cx, rv_array *x, int axis, const rv_sampling *down, const rv_sampling *across);
