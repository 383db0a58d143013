/* One axis of a resize, as nodes: gathers by tables of taps, and their weighted sum. Each takes a NULL x. */
#pragma once

#include "ops/image/taps.h"

/* x at each tap's lower position. */
rv_array *rv_pick_axis(rv_ctx *cx, rv_array *x, int axis, const rv_sampling *sampling);
/* In the dtype of x. With `whole`, the weights are numbers of parts, and it is the caller's to divide. */
rv_array *rv_blend_axis(rv_ctx *cx, rv_array *x, int axis, const rv_sampling *sampling, bool whole);
/* Of floats, in their dtype. */
rv_array *rv_filter_axis(rv_ctx *cx, rv_array *x, int axis, const rv_filter *filter);
/* Of bytes, by rv_whole_weights, and rounded to bytes again. */
rv_array *rv_filter_byte_axis(rv_ctx *cx, rv_array *x, int axis, const rv_filter *filter, const int32_t *weights);
