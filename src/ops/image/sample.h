/* Reading an image between its pixels, for `sample` and `warp`. */
#pragma once

#include "array/value.h"

#include <ravel/image.h>

typedef struct rv_sampler {
    rv_array *image;
    rv_array *fill; /* in the image's dtype, for one pixel */
    rv_resize_mode mode;
    rv_pad_mode border;
} rv_sampler;

static inline int rv_taps_of(rv_resize_mode mode) { return mode == RV_CUBIC ? 4 : mode == RV_LINEAR ? 2 : 1; }

/* Checks the arguments. Its image is NULL after an error. */
rv_sampler rv_sampler_of(rv_ctx *cx, rv_array *x, const rv_sample_options *options);
/* The dtype that blends are made in, unless f32 could not tell neighbouring pixels apart. */
static inline rv_dtype rv_coordinate_type(const rv_sampler *sampler) {
    const rv_array *x = sampler->image;
    return rv_greater(x->shape[0], x->shape[1]) < 1 << 16 && rv_holds(RV_F32, x->dtype) ? RV_F32 : RV_F64;
}
/* As nodes. The coordinates are f32 or f64, and have one shape. */
rv_array *rv_sample_nodes(rv_ctx *cx, const rv_sampler *sampler, rv_array *ys, rv_array *xs);

/* The same bits from a kernel, in sample_kernels.c. */
bool rv_can_sample_stored(const rv_ctx *cx, const rv_sampler *sampler, int64_t pixels);
/* The coordinates are f32. */
rv_array *rv_sample_stored(rv_ctx *cx, const rv_sampler *sampler, rv_array *ys, rv_array *xs);
/* `m` has `rows` rows of 3, and takes the result's points to the source's. */
rv_array *rv_warp_stored(rv_ctx *cx, const rv_sampler *sampler, const double *m, int rows, const int64_t sizes[2]);
