/* Computing what is made from a large product a block of rows at a time: see graph/blocks.h. */
#pragma once

#include "graph/blocks.h"

/* Gives a block of a result from the same block of x. */
typedef rv_array *rv_block_work(rv_ctx *cx, rv_array *x, const rv_block *block, void *state);

/* An array with x's dtype and this shape, which starts as x's does. NULL with no error if x does not suit blocks. */
rv_array *rv_by_blocks(rv_ctx *cx, rv_array *x, const int64_t *shape, rv_block_work *work, void *state);
/* If the node x is made from a summary of a product's rows, turns that summary into an array. */
void rv_summarise_by_blocks(rv_ctx *cx, rv_array *x);
