/* Calling a function for each item of some arrays, as one batch if it can be (see graph/batch.h). */
#pragma once

#include "array/function.h"

typedef struct rv_each_item {
    rv_fn *f;                /* NULL, or the only function that `call` calls, and then with nothing but numbers */
    rv_array *const *arrays; /* each has `length` items, or one that serves for all */
    int count;
    int64_t length;
    rv_array *(*call)(rv_ctx *cx, const void *state, rv_array **items); /* may take and give nodes */
    const void *state;
} rv_each_item;

/* The packed list of the results. It may be a node. */
rv_array *rv_map_items(rv_ctx *cx, const rv_each_item *each);

/* The results of f for no items: `lead`, which is empty, and then the shape and dtype that f would give. The items are
 * what follows the first `depths[i]` axes of each numeric array. A bare [] if only values could tell. */
rv_array *rv_map_nothing(rv_ctx *cx, rv_fn *f, rv_array *const *arrays, const int *depths, int count,
                         const rv_dims *lead);
