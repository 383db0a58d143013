/* Resizing stored images with kernels. They give the bits of resize_axis.h, several times as fast. */
#pragma once

#include "ops/image/taps.h"

enum { RV_MOST_KERNEL_CHANNELS = 8, RV_MOST_KERNEL_TAPS = 8 };

/* For a u8 `x` with its rows along `axis`, its pixels along the next, and no more channels than that after them. */
bool rv_can_resize_bytes(const rv_array *x, int axis, const rv_sampling *down, const rv_sampling *across);
rv_array *rv_resize_bytes(rv_ctx *cx, rv_array *x, int axis, const rv_sampling *down, const rv_sampling *across);

/* An rv_shortcut for such an x in any dtype that f32 holds. The arguments are x; the rv_tap_table down and that across,
 * with no more taps than the above; and the axis, in i64. */
rv_array *rv_resize_floats(rv_ctx *cx, rv_array *const *arguments);

/* One axis, by rv_whole_weights. */
bool rv_can_filter_bytes(const rv_array *x, int axis);
rv_array *rv_filter_bytes(rv_ctx *cx, rv_array *x, int axis, const rv_filter *filter, const int32_t *weights);
