/* Getting an argument into the form that an operation needs. Each takes NULL after an error, and returns its argument
 * itself if that already has the form. */
#pragma once

#include "coerce/copy.h"
#include "coerce/matrix.h"

/* A numeric array. Computes a node, reads bools among numbers as 0 and 1, and reads a record of numeric columns
 * as a matrix. Anything else is an error that says where it is ragged or what is not a number. */
rv_array *rv_numbers(rv_ctx *cx, rv_array *value);
/* The same, but a node stays one. */
rv_array *rv_numbers_or_node(rv_ctx *cx, rv_array *value);

/* rv_numbers, contiguous and in `dtype`, converted as by rv_cast. */
rv_array *rv_as(rv_ctx *cx, rv_array *value, rv_dtype dtype);
/* The same, but a value that the dtype refuses (see rv_may_refuse) is an error that suggests cast. */
rv_array *rv_fit(rv_ctx *cx, rv_array *value, rv_dtype dtype);

/* These three may give a node. */

/* A numeric x as a strong value of `dtype`, converted as by rv_cast or, with `checks`, by rv_fit. */
rv_array *rv_converted(rv_ctx *cx, rv_array *x, rv_dtype dtype, bool checks);
/* As rv_fit, with any strides. */
rv_array *rv_fitted(rv_ctx *cx, rv_array *value, rv_dtype dtype);
/* A numeric x as it is compared with `other`: strong, and rounded if rv_rounds_to_compare says so. A number
 * that would round to zero or infinity keeps its true value. */
rv_array *rv_as_compared_with(rv_ctx *cx, rv_array *x, const rv_array *other);

/* The row-major elements of a numeric x in a shape of the same size: a view if x is contiguous. */
rv_array *rv_reshaped(rv_ctx *cx, rv_array *x, int rank, const int64_t *shape);
