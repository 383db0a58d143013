/* Stored complex numbers, multiplied at once by a kernel. That is quicker than fusing their formula with what follows.
 */
#pragma once

#include "array/value.h"

/* The formula's bits, or NULL with no error where the formula must serve. */
rv_array *rv_multiply_stored_pairs(rv_ctx *cx, rv_array *a, rv_array *b);
