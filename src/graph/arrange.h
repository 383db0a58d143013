/* Nodes that join arrays or pick from them. Operands are numeric, and may be NULL after an error. An empty result is a
 * plain array. */
#pragma once

#include "graph/node.h"

/* Each piece is a loop nest of its own, so more than this are better stored one by one. */
enum { RV_MOST_PIECES = 64 };

/* Pieces of one dtype and rank, whose shapes differ only along `axis`. Some may be empty. */
rv_array *rv_pieces_node(rv_ctx *cx, rv_array *const *pieces, int count, int axis);
/* x with `part`, of its dtype, in place of as many positions of `axis` from `start`. */
rv_array *rv_spliced_node(rv_ctx *cx, rv_array *x, int axis, int64_t start, rv_array *part);
/* rv_picked on the first axis. An item that was stacked is itself again. */
rv_array *rv_item_node(rv_ctx *cx, rv_array *x, int64_t index);

/* result[i, j, k] is x[i, positions[i, j, k], k], for axis 1. The integer `positions` have x's rank, and the two
 * broadcast along the other axes. A negative position counts from the end, and one out of range is a fault. x is not
 * empty along the axis. */
rv_array *rv_gather_node(rv_ctx *cx, rv_array *x, rv_array *positions, int axis);
/* The same for positions of any shape, which takes the place of the axis. */
rv_array *rv_take_node(rv_ctx *cx, rv_array *x, rv_array *positions, int axis);
