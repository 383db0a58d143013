/* Stored complex numbers, multiplied or conjugated by a kernel. That is quicker than fusing a product's formula with
 * what follows, even if a factor must be computed first. */
#pragma once

#include "array/value.h"

/* The formula's bits, or NULL with no error where the formula must serve. */
rv_array *rv_multiply_stored_pairs(rv_ctx *cx, rv_array *a, rv_array *b);

/* Of a stored z that is not empty. */
rv_array *rv_conjugate_stored(rv_ctx *cx, rv_array *z);
/* `formula`, which is that as a node, with the kernel as its shortcut. A product also reads z in its place. */
rv_array *rv_as_conjugate_of(rv_ctx *cx, rv_array *formula, rv_array *z);
