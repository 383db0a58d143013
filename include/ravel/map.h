/* Applying a function to items, and making arrays. */
#ifndef RAVEL_MAP_H
#define RAVEL_MAP_H

#include <ravel/function.h>

/* f over corresponding items at `depth`. Axes of length 1 broadcast; ranks that differ above `depth` are an error. */
RV_API rv_array *rv_map_deep(rv_ctx *cx, rv_fn *f, int depth, rv_array *const *arrays, int count);
RV_API rv_array *rv_map(rv_ctx *cx, rv_fn *f, rv_array *const *arrays, int count);
/* f(x, scalar) for each x at `depth`. */
RV_API rv_array *rv_map_scalar(rv_ctx *cx, rv_array *a, rv_fn *f, rv_array *scalar, int depth);
/* f(x, y) for every x of a and y of b at `depth`: the structure of b inside that of a. */
RV_API rv_array *rv_outer(rv_ctx *cx, rv_array *a, rv_array *b, rv_fn *f, int depth);

/* Calls g() once per element, in order. */
RV_API rv_array *rv_generate(rv_ctx *cx, rv_fn *g, rv_dims shape);
/* seed, f(seed), f(f(seed)), ... */
RV_API rv_array *rv_iterate(rv_ctx *cx, rv_fn *f, rv_array *seed, rv_dims shape);

/* From `start` (NULL is 0) up to `stop`, by `step` (NULL is 1). */
RV_API rv_array *rv_arange(rv_ctx *cx, rv_array *start, rv_array *stop, rv_array *step);
RV_API rv_array *rv_zeros(rv_ctx *cx, rv_dims shape, rv_dtype dtype);
RV_API rv_array *rv_ones(rv_ctx *cx, rv_dims shape, rv_dtype dtype);
/* `value` broadcasts to the shape. RV_ANY keeps its dtype. */
RV_API rv_array *rv_full(rv_ctx *cx, rv_dims shape, rv_array *value, rv_dtype dtype);
RV_API rv_array *rv_eye(rv_ctx *cx, int64_t n, rv_dtype dtype);
/* The matrix with a vector on a diagonal. A positive offset is above the main one. */
RV_API rv_array *rv_diag(rv_ctx *cx, rv_array *v, int64_t offset);
/* `count` evenly spaced f64, both ends included. */
RV_API rv_array *rv_linspace(rv_ctx *cx, double start, double stop, int64_t count);
/* Uniform f64 in [0, 1). Repeatable with an integer seed; with NULL each call differs. */
RV_API rv_array *rv_random(rv_ctx *cx, rv_dims shape, rv_array *seed);
/* The same for standard normal f64, and for 0 to n - 1 in a random order. */
RV_API rv_array *rv_random_normal(rv_ctx *cx, rv_dims shape, rv_array *seed);
RV_API rv_array *rv_permutation(rv_ctx *cx, int64_t n, rv_array *seed);

#endif
