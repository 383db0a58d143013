/* Element-wise calls on so few numbers that a chain would cost more than it saves. These go straight to the kernel. */
#pragma once

#include "array/value.h"

#include <ravel/function.h>

enum { RV_SMALL = 256 /* elements */ };

/* The commonest call of all: two arrays of one shape and one arithmetic dtype, whose types need no thought. NULL with
 * no error if they are any others, or if there is a fault to find. */
rv_array *rv_combine_alike(rv_ctx *cx, rv_op op, const rv_array *a, const rv_array *b);
