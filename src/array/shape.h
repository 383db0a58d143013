/* Shapes and axes. */
#pragma once

#include "array/value.h"

/* Turns an axis of any sign into one in [0, rank), or fails naming both. */
bool rv_check_axis(rv_ctx *cx, int *axis, int rank);
bool rv_same_shape(const rv_array *a, const rv_array *b);
int64_t rv_product(const int64_t *sizes, int count);
bool rv_shapes_broadcast(const rv_array *a, const rv_array *b);
/* Widens `shape` by NumPy's rule to cover `value`, or fails naming both. */
bool rv_broadcast_shape(rv_ctx *cx, rv_dims *shape, const rv_array *value);
bool rv_broadcast_dims(rv_ctx *cx, rv_dims *shape, int rank, const int64_t *sizes);
/* Whether x broadcasts to that shape. */
bool rv_stretches_to(const rv_array *x, int rank, const int64_t *shape);
/* The same, but if not, fails naming both. */
bool rv_check_stretch(rv_ctx *cx, const rv_array *x, int rank, const int64_t *shape);
/* An `any` array of a shape that has a zero in it. */
rv_array *rv_new_empty_list(rv_ctx *cx, int rank, const int64_t *shape);

/* A shape as three factors: the axes before `axis`, that axis, and those after it. */
typedef struct rv_around {
    int64_t outer, length, inner;
} rv_around;
rv_around rv_around_axis(const rv_array *x, int axis);

/* The element at that address, as weak as x. It is a copy, since a view would keep x from being updated in place. */
rv_array *rv_atom_at(rv_ctx *cx, const rv_array *x, const char *element);
