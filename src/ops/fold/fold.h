/* What folds know about the built-in operators. */
#pragma once

#include "array/function.h"

/* No chain of promotions of an accumulator is longer. */
enum { RV_MOST_UNSETTLED_STEPS = 8 };

/* The fold of nothing, as a strong scalar of the numeric `dtype`. NULL with no error if the operator has none. */
rv_array *rv_identity(rv_ctx *cx, rv_op op, rv_dtype dtype);
/* Whether a fold may regroup its items. */
bool rv_op_is_associative(rv_op op);
