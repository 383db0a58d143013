/* Folds and quantiles over windows that overlap, in a time that does not grow with the window, or grows with its
 * logarithm. Windows are known by their strides, so any such view will do. Each function gives NULL with no error if
 * the axis is not one of windows, or if the general path is as quick. */
#pragma once

#include "array/value.h"

#include <ravel/fold.h>

/* The axis stays, with length 1. */
rv_array *rv_rolling_summary(rv_ctx *cx, rv_array *x, int axis, rv_summary summary, bool skipnan);
/* In f64, without the axis. */
rv_array *rv_rolling_quantile(rv_ctx *cx, rv_array *x, int axis, double fraction, bool skipnan);
