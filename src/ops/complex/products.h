/* Products of many complex numbers. Both take NULL after an error. */
#pragma once

#include "array/value.h"

/* Along the axes whose bits are set, which stay with length 1. */
rv_array *rv_complex_product(rv_ctx *cx, rv_array *z, uint64_t axes);

/* f(a, b) for numeric a and b, from an f on real numbers that is linear in each. */
rv_array *rv_complex_bilinear(rv_ctx *cx, rv_array *(*f)(rv_ctx *cx, rv_array *a, rv_array *b), rv_array *a,
                              rv_array *b);
