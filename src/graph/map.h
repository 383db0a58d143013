/* Element-wise nodes. Operands are numeric, and may be NULL after an error. An empty result is a plain array. */
#pragma once

#include "graph/node.h"

/* `rule` in the dtype `working`, which must hold the operands, but for the condition of a choice. They broadcast. The
 * result has that dtype too, unless the rule gives bools. */
rv_array *rv_map_node(rv_ctx *cx, const rv_rule *rule, rv_dtype working, rv_array *const *operands);

static inline rv_array *rv_map_node2(rv_ctx *cx, const rv_rule *rule, rv_dtype working, rv_array *a, rv_array *b) {
    return rv_map_node(cx, rule, working, (rv_array *[]){a, b});
}

/* A comparison of numbers that no one dtype holds. */
rv_array *rv_exact_comparison_node(rv_ctx *cx, const rv_rule *rule, rv_array *a, rv_array *b);

/* As rv_cast. It is a node even if x has that dtype, so the result is never a view. */
rv_array *rv_cast_node(rv_ctx *cx, rv_array *x, rv_dtype dtype);
/* The same, but x itself if it has that dtype. */
static inline rv_array *rv_in_dtype(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    return x && x->dtype != dtype ? rv_cast_node(cx, x, dtype) : x;
}
/* The same, but a value that the dtype refuses (see rv_may_refuse) is a fault. */
rv_array *rv_fit_node(rv_ctx *cx, rv_array *x, rv_dtype dtype);
/* Integers that the caller knows to be within the bounds. */
rv_array *rv_bounded_node(rv_ctx *cx, rv_array *x, rv_bounds bounds);

/* A strong scalar, converted as by rv_cast. */
rv_array *rv_whole_constant(rv_ctx *cx, int64_t value, rv_dtype dtype);
rv_array *rv_real_constant(rv_ctx *cx, double value, rv_dtype dtype);

static inline bool rv_is_flat(const rv_array *x) { return rv_is_node(x) ? rv_node_of(x)->is_flat : x->contiguous; }

/* Whether the rule gives the sign of the difference of two numbers whose dtypes differ, as an f64. */
static inline bool rv_orders(const rv_rule *rule) {
    return rule == &rv_order_i64_u64_rule || rule == &rv_order_i64_f64_rule || rule == &rv_order_u64_f64_rule;
}
