/* Ragged data and groups. A value that is marked as rows stays a list of rows even if their lengths are equal. */
#ifndef RAVEL_RAGGED_H
#define RAVEL_RAGGED_H

#include <ravel/function.h>

/* The items of `values`, cut into marked rows of those lengths, as a view. A table is cut column by column. */
RV_API rv_array *rv_partition(rv_ctx *cx, rv_array *values, rv_array *lengths);
/* A list of lists, or a matrix, as marked rows. */
RV_API rv_array *rv_ragged(rv_ctx *cx, rv_array *x);
/* The length of each row, as i64. */
RV_API rv_array *rv_lengths(rv_ctx *cx, rv_array *rows);

/* `base`, with f(old, value) put at each index of axis 0, in order. With a NULL `f` the last value stays. */
RV_API rv_array *rv_scatter(rv_ctx *cx, rv_array *base, rv_array *indices, rv_array *values, rv_fn *f);
/* The record {keys, inverse, counts} of a vector, or of the rows of a table. Keys are sorted, with NaN or null last. */
RV_API rv_array *rv_groups(rv_ctx *cx, rv_array *keys);
/* The record {keys, values}, with a marked row of values for each key. */
RV_API rv_array *rv_group_by(rv_ctx *cx, rv_array *values, rv_array *keys);

#endif
