/* Deciding whether the product kernel can run a pair of functions, and in which type. */
#pragma once

#include "array/function.h"

/* A dense product: a is [..., rows, depth] and b is [..., depth, columns], with the same leading axes. */
typedef struct rv_pairing {
    rv_array *a, *b;
    rv_fn *f, *g;
    rv_array *init; /* a number, or NULL */
    /* What an integer sum of small terms gives: the operands' arithmetic type, or i64 if that is no integer. */
    rv_dtype total_type;
} rv_pairing;

/* The product in `shape`, which has the size of [..., rows, columns]. Integer sums are exact, but may be wider than
 * `total_type`. NULL with no error if the kernel does not serve. */
rv_array *rv_kernel_product(rv_ctx *cx, const rv_pairing *pairing, const rv_dims *shape);
