/* Tables, which are records of columns. Where two of them meet, their columns pair up by name. */
#pragma once

#include "array/value.h"

/* Whether `value` is a record of numeric vectors of one length. A lazy field is taken to be one. Takes NULL. */
bool rv_is_numeric_table(const rv_array *value);

/* `record` with its fields in the order of those of `model`. A name that only one has is an error. */
rv_array *rv_ordered_like(rv_ctx *cx, rv_array *record, const rv_array *model);

/* Gives all the numeric tables among `values` the order of the first. Call it before any is read as a matrix. */
bool rv_match_tables(rv_ctx *cx, rv_array **values, int count);
