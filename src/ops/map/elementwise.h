/* The element-wise functions that only the language has, and what it needs to know of the others. */
#pragma once

#include "array/function.h"
#include "kernels/rule.h"

#include <ravel/elementwise.h>

/* The name in the language, and the number of arguments. */
int rv_op_arity(rv_op op);
bool rv_op_commutes(rv_op op);

/* `?:`, `&&` and `||` on arrays. An open fault (graph/faults.h) in an element that is not selected is no error. */
rv_array *rv_choose(rv_ctx *cx, rv_array *condition, rv_array *yes, rv_array *no);
rv_array *rv_both(rv_ctx *cx, rv_array *a, rv_array *b);
rv_array *rv_either(rv_ctx *cx, rv_array *a, rv_array *b);

/* `value`, with the open faults of `faulty` in the elements that correspond. Its shape never changes, so if it lacks
 * such elements, those faults count. */
rv_array *rv_with_faults_of(rv_ctx *cx, rv_array *value, rv_array *faulty);

/* A call that links no formula for complex numbers. `b` is NULL if the rule has one operand. */
rv_array *rv_on_reals(rv_ctx *cx, const rv_rule *rule, rv_array *a, rv_array *b);
