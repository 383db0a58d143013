/* Nodes that fold along axes. Operands are numeric, and may be NULL after an error. An empty result is a plain array.
 */
#pragma once

#include "array/shape.h"
#include "graph/node.h"

/* A fold by an associative built-in. */
typedef struct rv_fold {
    rv_op op;
    rv_dtype dtype;  /* of the result. A sum of any numbers may ask for f64. */
    rv_array *start; /* NULL, or in that dtype and the shape of x, but with length 1 along the folded axes */
    bool position;   /* give the row-major index of a minimum or maximum */
    bool skipnan;    /* for the minimum or maximum of floats, which is then infinite if they are all NaN */
} rv_fold;

/* The dtype of a sum or product of `dtype`. */
rv_dtype rv_total_type(rv_dtype dtype);
/* Whether a fold may regroup its items. */
bool rv_op_is_associative(rv_op op);
/* The element-wise rule that takes one more item into a fold. */
const rv_rule *rv_step_of(rv_op op, rv_dtype dtype);

/* How an axis is folded: the totals that a float sum is dealt to, and the most elements that are taken at once. */
int rv_ways_of_sum(rv_around around);
int64_t rv_block_of(rv_op op, rv_dtype dtype, rv_around around);
/* Of several axes. One of length 1 is chosen only if all are so. */
int rv_first_to_fold(const rv_array *x, uint64_t axes);

/* Bit i of `axes` is axis i. They stay, with length 1. They may be empty only if there is a start or an identity. */
rv_array *rv_reduce_node(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold);
rv_array *rv_scan_node(rv_ctx *cx, rv_array *x, int axis, const rv_fold *fold);
/* Whether that adds a vector at a time, and not strictly in order. */
bool rv_regroups_scan(const rv_fold *fold, rv_around around);

/* A recurrence along the first axis of `shape`, which is longer than 1. Make its carry, from a start that has length 1
 * there; make the step from that with element-wise nodes, in the same dtype; and close it. */
rv_array *rv_carry_node(rv_ctx *cx, rv_array *start, int rank, const int64_t *shape);
rv_array *rv_recurrence_node(rv_ctx *cx, rv_array *step, rv_array *carry, bool running);
