/* Describing and rearranging arrays. A NULL `pad` is the array's own zero, or "" among strings. */
#ifndef RAVEL_ARRANGE_H
#define RAVEL_ARRANGE_H

#include <ravel/array.h>

RV_API rv_array *rv_shape(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_size(rv_ctx *cx, rv_array *x);
/* The shape, or null if ragged anywhere. */
RV_API rv_array *rv_rank(rv_ctx *cx, rv_array *a);
/* Whether there is no atom at any depth. */
RV_API rv_array *rv_is_empty(rv_ctx *cx, rv_array *a);
RV_API rv_array *rv_first(rv_ctx *cx, rv_array *a);
/* Whether all have the same structure and equal atoms, whatever their dtypes. */
RV_API rv_array *rv_equals_deep(rv_ctx *cx, rv_array *const *values, int count);
/* The record {kind, bits, min, max}, and for a float type {eps, smallestNormal} too. */
RV_API rv_array *rv_dtype_info(rv_ctx *cx, rv_dtype dtype);
/* The name of the common type. */
RV_API rv_array *rv_promote_types(rv_ctx *cx, rv_dtype a, rv_dtype b);

/* The same atoms in a shape of the same size; one size may be -1. */
RV_API rv_array *rv_view(rv_ctx *cx, rv_array *x, rv_dims shape);
/* The atoms of a, cut short or repeated to fill the shape. */
RV_API rv_array *rv_reshape(rv_ctx *cx, rv_dims shape, rv_array *a);
RV_API rv_array *rv_squeeze(rv_ctx *cx, rv_array *x, int axis);
/* One list of the items at `depth`. */
RV_API rv_array *rv_vectorize(rv_ctx *cx, rv_array *a, int depth);
/* Sliding windows on a new last axis, with no copy. */
RV_API rv_array *rv_windows(rv_ctx *cx, rv_array *x, int64_t size, int64_t step, int axis);

/* All axes reversed. */
RV_API rv_array *rv_t(rv_ctx *cx, rv_array *a);
/* A permutation works as in NumPy. With repeats, source axis i goes to axes[i], and axes that meet give a diagonal. */
RV_API rv_array *rv_transpose(rv_ctx *cx, rv_array *a, const int *axes, int count);
/* Each axis from[i] becomes axis to[i], and the others keep their order. */
RV_API rv_array *rv_move_axis(rv_ctx *cx, rv_array *x, const int *from, const int *to, int count);
/* The last two axes swapped. */
RV_API rv_array *rv_matrix_transpose(rv_ctx *cx, rv_array *x);
/* The slices along an axis, as the items of one list. */
RV_API rv_array *rv_unstack(rv_ctx *cx, rv_array *x, int axis);
/* The diagonal of two axes, as the last axis. A positive offset is above the main one. */
RV_API rv_array *rv_diagonal(rv_ctx *cx, rv_array *x, int64_t offset, int axis1, int axis2);
/* Each matrix with zeros above, or below, that diagonal. */
RV_API rv_array *rv_tril(rv_ctx *cx, rv_array *x, int64_t offset);
RV_API rv_array *rv_triu(rv_ctx *cx, rv_array *x, int64_t offset);
RV_API rv_array *rv_reverse_axis(rv_ctx *cx, rv_array *a, const int *axes, int count);
/* Reverses each list at `depth`; with RV_ATOMS, each innermost list. */
RV_API rv_array *rv_reverse_deep(rv_ctx *cx, rv_array *a, int depth);
/* out[i] = a[(i + by) mod n]. `by` is one integer, or is shaped like a without that axis. */
RV_API rv_array *rv_rotate_axis(rv_ctx *cx, rv_array *a, rv_array *by, int axis);
RV_API rv_array *rv_shift_axis(rv_ctx *cx, rv_array *a, rv_array *by, int axis, rv_array *pad);
/* out[i] = x[(i - by) mod n]. With RV_ALL_AXES, x is rolled as if it were flat. */
RV_API rv_array *rv_roll(rv_ctx *cx, rv_array *x, int64_t by, int axis);

/* Repeated as broadcasting does, with no copy. */
RV_API rv_array *rv_broadcast_to(rv_ctx *cx, rv_array *x, rv_dims shape);
/* Repeated whole, that many times along each of the last axes. */
RV_API rv_array *rv_tile(rv_ctx *cx, rv_array *x, rv_dims counts);
typedef enum rv_indexing { RV_INDEXING_XY, RV_INDEXING_IJ } rv_indexing;
/* A list with one grid for each vector, which runs along its own axis. RV_INDEXING_XY swaps the first two. */
RV_API rv_array *rv_meshgrid(rv_ctx *cx, rv_array *const *vectors, int count, rv_indexing indexing);

/* Joins along a whole axis, ragged if need be. A fraction stacks at ceil(axis), and a negative axis in front. */
RV_API rv_array *rv_concat_axis(rv_ctx *cx, double axis, rv_array *const *arrays, int count);
/* As in NumPy: shapes that do not fit are an error. */
RV_API rv_array *rv_concat(rv_ctx *cx, rv_array *const *arrays, int count, int axis);
RV_API rv_array *rv_stack(rv_ctx *cx, rv_array *const *arrays, int count, int axis);

/* Per axis, a start or a [start, end], clamped like JavaScript's slice. */
RV_API rv_array *rv_slice_deep(rv_ctx *cx, rv_array *a, rv_array *starts);
/* Per axis, keeps or removes that many from the front, or from the back if negative. */
RV_API rv_array *rv_take(rv_ctx *cx, rv_array *a, rv_array *counts, rv_array *pad);
RV_API rv_array *rv_drop(rv_ctx *cx, rv_array *a, rv_array *counts);

typedef enum rv_pad_mode { RV_PAD_CONSTANT, RV_PAD_EDGE, RV_PAD_REFLECT } rv_pad_mode;
/* `widths` is a [before, after] per axis. `value` is an atom, or a vector along the last axis. */
RV_API rv_array *rv_pad(rv_ctx *cx, rv_array *x, rv_array *widths, rv_array *value, rv_pad_mode mode);

/* An empty separator splits into code points. */
RV_API rv_array *rv_split(rv_ctx *cx, rv_array *text, rv_array *separator);
RV_API rv_array *rv_join(rv_ctx *cx, rv_array *list, rv_array *separator);

#endif
