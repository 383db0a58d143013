/* A large matrix product is put off, as a call node. If all that is then done to it stays within its rows, as in
 * attention or a search for the best match, the graph can be cut into blocks of rows, and the whole is never stored. */
#pragma once

#include "graph/node.h"

enum { RV_BLOCK_BYTES = 1 << 20, RV_LEAST_BLOCK_ROWS = 128 };

/* Part of the first `rank` axes of an array. */
typedef struct rv_block {
    int rank;
    int64_t origin[RV_MAX_RANK], lengths[RV_MAX_RANK];
} rv_block;

/* `multiply` of the stored a[..., rows, depth] and b, which is one matrix or has one for each of a's. */
rv_array *rv_product_node(rv_ctx *cx, rv_shortcut *multiply, rv_array *a, rv_array *b);

/* A product that the node x is made from, or NULL. */
const rv_array *rv_product_below(const rv_array *x);
/* Whether each position on the first `rank` axes of x needs only the same position of its products, and nothing else
 * holds what lies between. */
bool rv_suits_blocks(rv_ctx *cx, rv_array *x, int rank);
/* That block of such an x, as a graph of its own, which gives the same bits. */
rv_array *rv_block_of_graph(rv_ctx *cx, rv_array *x, const rv_block *block);

/* A view of a block. An operand of lower rank is lined up with the last axes of one of `rank`, as it broadcasts. */
rv_array *rv_block_view(rv_ctx *cx, rv_array *x, int rank, const rv_block *block);
/* The matrices of b that a block of the rows of a, which has `rank`, is multiplied by. */
rv_array *rv_block_factor(rv_ctx *cx, rv_array *b, int rank, const rv_block *block);
