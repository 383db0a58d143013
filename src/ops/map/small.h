/* Element-wise calls on so few numbers that a chain would cost more than it saves. These go straight to the kernel. */
#pragma once

#include "ops/types.h"

#include <ravel/function.h>

enum { RV_SMALL = 256 /* elements */ };

/* The commonest call of all: two arrays of one shape and one arithmetic dtype, whose types need no thought. NULL with
 * no error if they are any others, or if there is a fault to find. */
rv_array *rv_combine_alike(rv_ctx *cx, rv_op op, const rv_array *a, const rv_array *b);

/* Any call on numeric or deferred arguments. NULL with no error if it needs a chain: to broadcast, or to find a fault.
 */
rv_array *rv_compute_small(rv_ctx *cx, rv_op op, rv_plan plan, rv_array *const *args, int count);

/* An operator for the evaluator, whose two arguments are counted references. A single number that nobody else holds may
 * be taken for the result, which is counted too. NULL, usually with no error, if the call needs rv_defer. */
rv_array *rv_try_operator(rv_ctx *cx, rv_op op, rv_array **args);

/* Whether converting an operand needs a check. */
static inline bool rv_must_fit(rv_dtype to, rv_dtype from) { return to != RV_BOOL && rv_may_refuse(to, from); }
