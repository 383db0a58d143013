/* Shorthand for the formulas of this folder. Each works in the dtype of its first operand, and takes NULL. */
#pragma once

#include "graph/map.h"

static inline rv_array *rv_applied(rv_ctx *cx, const rv_rule *rule, rv_array *x) {
    return x ? rv_map_node(cx, rule, x->dtype, &x) : NULL;
}
static inline rv_array *rv_combined(rv_ctx *cx, const rv_rule *rule, rv_array *a, rv_array *b) {
    return a ? rv_map_node2(cx, rule, a->dtype, a, b) : NULL;
}
static inline rv_array *rv_with_number(rv_ctx *cx, const rv_rule *rule, rv_array *a, double b) {
    return a ? rv_combined(cx, rule, a, rv_real_constant(cx, b, a->dtype)) : NULL;
}
static inline rv_array *rv_clamped(rv_ctx *cx, rv_array *x, double low, double high) {
    return rv_with_number(cx, &rv_min_rule, rv_with_number(cx, &rv_max_rule, x, low), high);
}
static inline rv_array *rv_chosen(rv_ctx *cx, rv_array *condition, rv_array *yes, rv_array *no) {
    return yes ? rv_map_node(cx, &rv_where_rule, yes->dtype, (rv_array *[]){condition, yes, no}) : NULL;
}
/* Floats as pixels of any dtype: integers are the nearest, and saturate. */
static inline rv_array *rv_as_pixels(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    return rv_in_dtype(cx, rv_is_float(dtype) ? x : rv_applied(cx, &rv_round_rule, x), dtype);
}

/* Refuses integers so large that the rounding errors of f64 would show in their blends. */
bool rv_check_blendable(rv_ctx *cx, rv_array *x);

/* For a condition on values that are not here yet: where one is false, the program will fail, with `what` first. */
bool rv_require(rv_ctx *cx, rv_array *condition, const char *what);

/* Whether a kernel may stand in for the graph, whose bits it gives. RAVEL_FUSE=always keeps to the graph. */
static inline bool rv_may_use_kernel(const rv_ctx *cx, const rv_array *x) {
    return rv_is_computable(x) && cx->eager_limit > 0;
}
