/* Correlation with a long vector, through Fourier transforms. */
#pragma once

#include "array/value.h"

/* Whether that is possible, and quicker than summing. k has the dtype of the result. */
bool rv_is_long_filter(const rv_array *x, const rv_array *k, int axis);
/* Only where k fits. */
rv_array *rv_long_filter(rv_ctx *cx, rv_array *x, rv_array *k, int axis);
