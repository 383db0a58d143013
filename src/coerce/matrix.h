/* Numbers from lists and tables. */
#pragma once

#include "array/value.h"

/* rv_numbers for a value that is not numeric. Its parts go straight to `dtype`, since their common type could round
 * them on the way. RV_ANY stands for that type. */
rv_array *rv_numbers_of_cells(rv_ctx *cx, rv_array *value, rv_dtype dtype);

/* Whether the common dtype of some values, or of a record's numeric columns, would round one of their integers. */
bool rv_common_type_would_round(rv_ctx *cx, rv_array *const *values, int64_t count);
bool rv_matrix_would_round(rv_ctx *cx, rv_array *table);
/* A record of numeric columns as a matrix, which is `any` if a common dtype would round an integer. Any other value is
 * returned as it is. */
rv_array *rv_as_array(rv_ctx *cx, rv_array *value);
/* Contiguous i64, from integers, bools or whole floats. `what` names the argument in the error. */
rv_array *rv_integers(rv_ctx *cx, rv_array *value, const char *what);
