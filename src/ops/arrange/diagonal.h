#pragma once

#include "array/value.h"

/* A numeric x without two of its axes, which differ, and with their diagonal as the last. It is a view. */
rv_array *rv_diagonal_of(rv_ctx *cx, rv_array *x, int64_t offset, int row_axis, int column_axis);
