/* Element-wise calls on so few numbers that a plan would cost more than it saves. These go straight to the kernel. */
#pragma once

#include "coerce/types.h"
#include "run/compute.h"

/* The commonest call of all: two arrays of one shape and one arithmetic dtype, whose types need no thought. NULL with
 * no error if they are any others, or if there is a fault to find. */
rv_array *rv_combine_alike(rv_ctx *cx, const rv_rule *rule, const rv_array *a, const rv_array *b);

/* Any call on numeric arguments. NULL with no error if it needs a node: it is large, or there is a fault to find. */
rv_array *rv_compute_small(rv_ctx *cx, const rv_rule *rule, rv_types types, rv_array *const *args);

/* An operator for the evaluator, whose two arguments are counted references. A single number that nobody else holds may
 * be taken for the result, which is counted too. NULL, usually with no error, if the call needs rv_elementwise. */
rv_array *rv_try_operator(rv_ctx *cx, const rv_rule *rule, rv_array **args);
