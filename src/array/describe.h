/* Short texts for error messages, returned by value: rv_fail(cx, ..., "got %s", rv_describe(x).text). */
#pragma once

#include "array/value.h"

typedef struct rv_phrase {
    char text[112];
} rv_phrase;

/* "[2, 3]" */
rv_phrase rv_describe_dims(int rank, const int64_t *shape);
static inline rv_phrase rv_describe_shape(const rv_array *x) { return rv_describe_dims(x->rank, x->shape); }
/* "2.5" */
rv_phrase rv_describe_element(const void *element, rv_dtype dtype);
/* "f32 [2, 3]", "i64 7", "the string \"a\"", "a list of 3", "null", "a record", "a function" */
rv_phrase rv_describe(const rv_array *value);
