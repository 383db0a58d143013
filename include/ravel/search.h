/* Sorting and searching. Sorts are stable and put NaN last; in searches NaN equals nothing. */
#ifndef RAVEL_SEARCH_H
#define RAVEL_SEARCH_H

#include <ravel/function.h>

/* The indices that sort the items. Lists compare item by item, and a prefix comes first. `compare`, if given, returns a
 * negative number, zero or a positive number; a bool or NaN from it is an error. */
RV_API rv_array *rv_sort_index(rv_ctx *cx, rv_array *v, rv_fn *compare);
RV_API rv_array *rv_sort_index_desc(rv_ctx *cx, rv_array *v);
/* Numbers or strings, along an axis. Ragged data is sorted list by list. */
RV_API rv_array *rv_sort(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_argsort(rv_ctx *cx, rv_array *x, int axis);
/* The record {values, indices}: largest first, ties by index. A `k` past the length of the axis is an error. */
RV_API rv_array *rv_top_k(rv_ctx *cx, rv_array *x, int64_t k, int axis);
/* The distinct atoms, sorted, with at most one NaN. */
RV_API rv_array *rv_unique(rv_ctx *cx, rv_array *x);
/* The record {values, indices, inverse, counts} of those. */
RV_API rv_array *rv_unique_all(rv_ctx *cx, rv_array *x);
/* The distinct slices of numbers along an axis, sorted. */
RV_API rv_array *rv_unique_along(rv_ctx *cx, rv_array *x, int axis);
/* How often each of 0, 1, 2, ... occurs in a vector of whole numbers. */
RV_API rv_array *rv_bincount(rv_ctx *cx, rv_array *x);
/* By linear interpolation, along one axis or RV_ALL_AXES. The axes of q come first. Floats of 32 bits or fewer give
 * f32, unless q is a strong f64; the rest give f64. */
RV_API rv_array *rv_quantile(rv_ctx *cx, rv_array *x, rv_array *q, int axis, bool skipnan);

/* For each atom of a, its first or last index in the vector v, or -1. */
RV_API rv_array *rv_index_of_array(rv_ctx *cx, rv_array *v, rv_array *a);
RV_API rv_array *rv_last_index_of_array(rv_ctx *cx, rv_array *v, rv_array *a);
/* For each atom of a, whether it is anywhere in b. */
RV_API rv_array *rv_member(rv_ctx *cx, rv_array *a, rv_array *b);
/* True where the pattern starts, in any number of dimensions. `equal`, if given, replaces equality. */
RV_API rv_array *rv_find_array(rv_ctx *cx, rv_array *a, rv_array *pattern, rv_fn *equal);

typedef enum rv_side { RV_LEFT, RV_RIGHT } rv_side;
/* As in NumPy. With `check`, an unsorted v or xp is an error. */
RV_API rv_array *rv_search_sorted(rv_ctx *cx, rv_array *v, rv_array *x, rv_side side, bool check);
RV_API rv_array *rv_interp(rv_ctx *cx, rv_array *x, rv_array *xp, rv_array *fp, bool check);

#endif
