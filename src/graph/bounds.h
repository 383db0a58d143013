/* What values an integer node can have. Bounds prove that arithmetic cannot overflow, so that it needs no check and can
 * run in narrow lanes, and that an index is in range. They never change a value, or the dtype that the user sees. */
#pragma once

#include "graph/node.h"

rv_bounds rv_bounds_of_dtype(rv_dtype dtype);
/* Of a node or an array of integers or bools. Only a few stored elements are ever looked at. */
rv_bounds rv_bounds_of(const rv_array *x);
/* The most that an integer of x can be, of either sign. */
double rv_magnitude_of(const rv_array *x);
static inline rv_bounds rv_bounds_of_both(rv_bounds a, rv_bounds b) {
    return (rv_bounds){rv_lesser(a.low, b.low), rv_greater(a.high, b.high)};
}

/* Whether an integer or bool dtype holds every value within the bounds. */
bool rv_bounds_fit(rv_bounds bounds, rv_dtype dtype);
/* The narrowest integer dtype of at least `width` bytes that does, or else `dtype`. It is never wider than that. */
rv_dtype rv_narrowest(rv_bounds bounds, int64_t width, rv_dtype dtype);

/* The bounds of a built-in's true result on integer operands. False if there are none in i64, or if it may be refused
 * for another reason, such as a zero divisor. */
bool rv_bounds_of_op(rv_op op, rv_array *const *operands, rv_bounds *result);
