/* Batching: what was recorded for one item of some arrays becomes the same work on all their items.
 *
 * The work is recorded on stand-ins, which are nodes for the first items. So whatever cannot be recorded, such as a
 * sort or a test of a value, just computes them and goes on, and its result is still right for the first item. */
#pragma once

#include "graph/node.h"

/* A node for the first item of a numeric x, which has only what all its items share. x is not empty. */
rv_array *rv_stand_in(rv_ctx *cx, rv_array *x);

typedef struct rv_batch {
    int64_t length;
    int count;
    rv_array *const *arrays;
    rv_array *const *stand_ins; /* for each, in the order in which they were made; NULL where it has just one item */
    int64_t largest_item;       /* the most elements that a node may have for each item */

    rv_array **unchecked; /* the new nodes that can fault, which are the caller's to check or list */
    int unchecked_count;
} rv_batch;

/* The numeric `result` for each item, along a new first axis, with the bits that each would have had alone. NULL with
 * no error if the recording depends on the first item's values, or does not suit a batch. */
rv_array *rv_batched(rv_ctx *cx, rv_batch *batch, rv_array *result);
