/* Copies. Each takes NULL after an error. */
#pragma once

#include "array/value.h"

/* A fresh, strong, contiguous copy of a numeric value, which the caller may write. */
rv_array *rv_copy(rv_ctx *cx, rv_array *x, rv_dtype dtype);
/* `value`, with a copy in place of borrowed numbers, in lists too. Records and functions hold what they were given. */
rv_array *rv_unborrowed(rv_ctx *cx, rv_array *value);
/* A strong scalar. */
rv_array *rv_scalar(rv_ctx *cx, rv_dtype dtype, const void *element);
