/* The folds that the direct engine's programs may take. Each is rv_reduced, with the same bits, under either engine.
 * They are apart so that a program links only the kernels of those that it names. Each takes NULL after an error. */
#pragma once

#include "array/value.h"

#include <ravel/function.h>

/* Of f32 or f64, along one axis that is not empty. */
rv_array *rv_sum_along(rv_ctx *cx, rv_array *x, int axis);
rv_array *rv_greatest_along(rv_ctx *cx, rv_array *x, int axis);
/* Where the RV_MIN or RV_MAX of real numbers is, along one axis or all of them. They are not empty. */
rv_array *rv_position_along(rv_ctx *cx, rv_array *x, uint64_t axes, rv_op op);
