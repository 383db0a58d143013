/* Inner products and mixed radixes. */
#ifndef RAVEL_PRODUCT_H
#define RAVEL_PRODUCT_H

#include <ravel/function.h>

typedef struct rv_inner_options {
    rv_array *initf;    /* starts the fold */
    rv_array *initg;    /* makes each pair g(g(initg, x), y) */
    int depthf, depthg; /* the depths of the elements of a and of b; 0 means the atoms */
} rv_inner_options;

/* Pairs the last axis of a with the first of b, combines each pair with g, and folds with f. An atom extends. */
RV_API rv_array *rv_inner(rv_ctx *cx, rv_array *a, rv_array *b, rv_fn *f, rv_fn *g, const rv_inner_options *options);
/* As in NumPy: leading axes are a batch, and broadcast. */
RV_API rv_array *rv_matmul(rv_ctx *cx, rv_array *a, rv_array *b);
/* Sums of products in NumPy's notation, such as "bij,bjk->bik". */
RV_API rv_array *rv_einsum(rv_ctx *cx, const char *subscripts, rv_array *const *operands, int count);
/* Sums products over `count` pairs of axes. NULL stands for the last axes of a, or the first of b. */
RV_API rv_array *rv_tensordot(rv_ctx *cx, rv_array *a, rv_array *b, const int *a_axes, const int *b_axes, int count);
/* The dot and cross products of the vectors along an axis. The other axes broadcast. */
RV_API rv_array *rv_vecdot(rv_ctx *cx, rv_array *a, rv_array *b, int axis);
RV_API rv_array *rv_cross(rv_ctx *cx, rv_array *a, rv_array *b, int axis);

/* The value of mixed-radix digits: the last axis of `radix` against the first of `digits`. */
RV_API rv_array *rv_decode(rv_ctx *cx, rv_array *radix, rv_array *digits);
/* The digits, along axis 0. Remainders are floored, and radix 0 takes all that is left. */
RV_API rv_array *rv_encode(rv_ctx *cx, rv_array *radix, rv_array *values);

#endif
