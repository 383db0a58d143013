/* A complex array is a real one with a last axis of 2, its pairs. A stored one is a view of the same memory, and a node
 * only wraps the node of its pairs. Views, pieces, gathers and casts work on those, so no complex value is an operand,
 * and plans and kernels know only real numbers. Each function takes NULL after an error, and keeps weakness. */
#pragma once

#include "graph/node.h"

rv_array *rv_pairs_of(rv_ctx *cx, rv_array *z);
/* From f32 or f64. A stored array gives a view if the two parts of each pair are adjacent. */
rv_array *rv_from_pairs(rv_ctx *cx, rv_array *pairs);

/* The error for converting z to a real dtype. */
void *rv_refuse_as_real(rv_ctx *cx, const rv_array *z, rv_dtype dtype);
