/* Taking a traced function f(accum, x) apart. What it makes of the item alone does not wait for the accumulator, so it
 * can run ahead, a block at a time. */
#pragma once

#include "ops/map/trace.h"

typedef struct rv_split {
    rv_array *graph; /* NULL if the function cannot be traced */
    rv_array *accum, *item;
    rv_array *term; /* the one part of the graph through which it sees the item, or else the item */
} rv_split;

rv_split rv_split_step(rv_ctx *cx, rv_fn *f, rv_dtype accum, rv_dtype item);

/* The term of each element of x, deferred. */
rv_array *rv_terms_of(rv_ctx *cx, const rv_split *split, rv_array *x);
/* The graph with a parameter in place of the term, which `terms` may be cast to suit. */
rv_array *rv_step_on_terms(rv_ctx *cx, const rv_split *split, rv_array **terms);

/* The built-in of the accumulator and the term that the function is, or RV_OP_COUNT. `by_choice` says that it is a
 * minimum or maximum written with `?:`, which differs from the built-in where floats are NaN or zero. */
rv_op rv_split_op(const rv_split *split, bool *by_choice);
