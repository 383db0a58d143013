/* An element-wise call on numbers. A small one goes straight to its kernel; any other becomes a node of a chain. */
#include "array/scope.h"
#include "array/view.h"
#include "kernels/convert.h"
#include "kernels/rule.h"
#include "ops/convert.h"
#include "ops/map/chain.h"
#include "ops/map/small.h"
#include "ops/types.h"

#include <math.h>

enum {
    LONG_CHAIN = 32, /* nodes: past this, registers leave the cache */
    LONGEST_CHAIN = 256,
    REPEATS = 8 /* an operand that is broadcast this many times over is worth computing first */
};

static rv_array *settle_operand(rv_ctx *cx, rv_array *x, int64_t size) {
    if (!x->pending) return x;
    int steps = rv_node_of(x)->steps;
    if (size == 0 || steps > LONGEST_CHAIN) x = rv_force(cx, x);
    if (x && rv_is_traced(x) && steps > LONGEST_CHAIN) return rv_fail(cx, RV_ERROR_LIMIT, "too long to trace");
    return x && (x->size <= size / REPEATS || steps > LONG_CHAIN) ? rv_force_unless_faulty(cx, x) : x;
}

/* Weak and broadcast operands are converted now, once. The block program converts the others as it goes. */
static rv_array *convert_operand(rv_ctx *cx, rv_array *x, rv_dtype dtype, int64_t size) {
    if (!x || x->dtype == dtype || dtype == RV_ANY) return x;
    if (rv_must_fit(dtype, x->dtype)) {
        if (x->weak && !x->pending) return rv_fit(cx, x, dtype);
        return rv_is_float(dtype) ? rv_defer_fit(cx, x, dtype) : x;
    }
    if (!x->weak && x->size > size / REPEATS) return x;
    x = rv_defer_cast(cx, x, dtype);
    return x ? settle_operand(cx, x, size) : NULL;
}

static rv_array *chain_operation(rv_ctx *cx, const rv_call_site *call, rv_plan plan, rv_array *const *args) {
    rv_dims shape;
    shape.rank = 0;
    for (int i = 0; i < call->count; i++)
        if (!rv_broadcast_shape(cx, &shape, args[i])) return NULL;
    int64_t size = rv_checked_size(cx, shape.rank, shape.sizes);
    if (size < 0) return NULL;

    rv_node node = {.kind = call->kind, .op = call->op, .working = plan.working};
    node.can_fault = rv_rule_of(call->op)->typing == RV_ARITHMETIC_TYPING && rv_is_integer(plan.working);
    rv_array *operands[3];
    for (int i = 0; i < call->count; i++) {
        /* Where nothing is selected, a branch is not even run. */
        bool unused = size == 0 && i > 0 && call->kind != RV_NODE_OP;
        operands[i] = unused ? args[i] : settle_operand(cx, args[i], size);
        if (!unused)
            operands[i] = convert_operand(cx, operands[i], call->op == RV_WHERE && !i ? RV_BOOL : plan.common, size);
        if (!operands[i]) return NULL;
        node.can_fault |= rv_must_fit(plan.working, operands[i]->dtype);
    }
    rv_array *result = rv_new_node(cx, node, plan.result, shape.rank, shape.sizes, operands, call->count);
    if (result) result->weak = plan.weak;
    return size <= RV_SMALL ? rv_force_unless_faulty(cx, result) : result;
}

static rv_array *chain_cast(rv_ctx *cx, rv_node_kind kind, rv_array *x, rv_dtype dtype) {
    if (x->dtype == dtype && !x->borrowed && rv_is_dense(x)) return rv_with_weakness(cx, x, false);
    if (kind == RV_NODE_FIT && !rv_may_refuse(dtype, x->dtype)) kind = RV_NODE_CAST;
    if (x->contiguous && x->size <= RV_SMALL &&
        (kind == RV_NODE_CAST || rv_convert_for(cx->isa)->fits(dtype, x->data, x->dtype, x->size)))
        return rv_copy(cx, x, dtype);
    x = settle_operand(cx, x, x->size);
    if (!x) return NULL;
    rv_node node = {.kind = kind, .can_fault = kind == RV_NODE_FIT};
    rv_array *result = rv_new_node(cx, node, dtype, x->rank, x->shape, &x, 1);
    return x->size <= RV_SMALL ? rv_force_unless_faulty(cx, result) : result;
}

/* A power by a single 2 or 0.5 is a product or a square root, as in NumPy. */
static rv_op simpler_power(rv_plan plan, const rv_array *exponent) {
    if (!rv_is_dense(exponent) || !rv_is_atom(exponent)) return RV_POW;
    double value = rv_number_to_float(rv_load_number(exponent->data, exponent->dtype));
    return value == 2 ? RV_MUL : value == 0.5 && rv_is_float(plan.working) ? RV_SQRT : RV_POW;
}

/* An integer is above 2.5 just when it is above 2, and that needs no floats. NULL if the call is not of that kind. */
static rv_array *whole_bound(rv_ctx *cx, rv_op op, const rv_array *x, const rv_array *bound) {
    if (op < RV_LT || op > RV_GE || !rv_is_integer(x->dtype) || x->size <= RV_SMALL) return NULL;
    if (!rv_is_dense(bound) || !rv_is_atom(bound) || !rv_is_float(bound->dtype)) return NULL;
    double value = rv_load_number(bound->data, bound->dtype).f;
    rv_array *whole =
        fabs(value) < 0x1p62 ? rv_int(cx, (int64_t)(op == RV_GT || op == RV_LE ? floor(value) : ceil(value))) : NULL;
    if (whole) whole->weak = bound->weak;
    return whole;
}

rv_array *rv_defer_numeric(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    if (call->kind == RV_NODE_CAST || call->kind == RV_NODE_FIT)
        return chain_cast(cx, call->kind, args[0], call->dtype);
    rv_array *bound = whole_bound(cx, call->op, args[0], args[call->count - 1]);
    if (bound) return rv_defer_numeric(cx, call, (rv_array *[]){args[0], bound});
    rv_plan plan = rv_plan_op(call->op, args);
    for (int i = 0; plan.working == RV_ANY && i < 2; i++) {
        if (!rv_rounds_to_compare(args[i], args[!i])) continue;
        rv_array *met[] = {args[0], args[1]};
        met[i] = rv_defer_meeting(cx, args[i], args[!i]);
        return met[i] ? rv_defer_numeric(cx, call, met) : NULL;
    }
    if (rv_rule_of(call->op)->typing == RV_ROUNDING_TYPING && !rv_is_float(plan.working))
        return args[0]->borrowed ? chain_cast(cx, RV_NODE_CAST, args[0], plan.result) : args[0];
    if (call->op != RV_CLIP && plan.working != RV_ANY && !rv_kernel_of(rv_rule_of(call->op), cx->isa, plan.working))
        return rv_fail(cx, RV_ERROR_TYPE, "takes integers, but got %s", rv_dtype_name(plan.common));

    rv_op op = call->op == RV_POW ? simpler_power(plan, args[1]) : call->op;
    rv_call_site simple = {call->kind, op, call->dtype, op == call->op ? call->count : rv_op_arity(op)};
    rv_array *const *operands = op == call->op ? args : (rv_array *[]){args[0], args[0]};
    rv_array *result = op == RV_CLIP ? NULL : rv_compute_small(cx, op, plan, operands, simple.count);
    return result || rv_failed(cx) ? result : chain_operation(cx, &simple, plan, operands);
}

static rv_array *defer(rv_ctx *cx, const char *name, rv_call_site call, rv_array *const *args) {
    rv_frame frame = rv_enter(cx, name);
    if (!rv_all_given(cx, args, call.count)) return rv_leave(cx, frame, NULL);
    bool numeric = true;
    for (int i = 0; i < call.count; i++) numeric &= rv_is_numeric(args[i]);
    return rv_leave(cx, frame, (numeric ? rv_defer_numeric : rv_defer_general)(cx, &call, args));
}

/* With one bound left out, a clip is a maximum or a minimum. */
static rv_array *clip_one_side(rv_ctx *cx, rv_array *x, rv_array *low, rv_array *high) {
    rv_call_site call = {RV_NODE_OP, rv_is_absent(high) ? RV_MAX : RV_MIN, .count = 2};
    rv_array *bound = rv_is_absent(high) ? low : high;
    return defer(cx, "clip", call, (rv_array *[]){x, rv_is_absent(bound) ? x : bound});
}

rv_array *rv_defer(rv_ctx *cx, rv_op op, rv_array *const *args, int count) {
    if (op == RV_CLIP && count == 3 && args && (rv_is_absent(args[1]) || rv_is_absent(args[2])))
        return clip_one_side(cx, args[0], args[1], args[2]);
    if (count == rv_op_arity(op))
        return defer(cx, rv_op_name(op), (rv_call_site){RV_NODE_OP, op, .count = count}, args);
    return rv_fail(cx, RV_ERROR_TYPE, "%s takes %d argument%s, but got %d", rv_op_name(op), rv_op_arity(op),
                   rv_op_arity(op) > 1 ? "s" : "", count);
}

rv_array *rv_defer_cast(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    if ((unsigned)dtype >= RV_DTYPES) return rv_fail(cx, RV_ERROR_TYPE, "cannot cast to %s", rv_dtype_name(dtype));
    return defer(cx, "cast", (rv_call_site){RV_NODE_CAST, .dtype = dtype, .count = 1}, &x);
}

rv_array *rv_defer_choose(rv_ctx *cx, rv_array *condition, rv_array *yes, rv_array *no) {
    return defer(cx, "?:", (rv_call_site){RV_NODE_CHOOSE, RV_WHERE, .count = 3}, (rv_array *[]){condition, yes, no});
}

rv_array *rv_defer_both(rv_ctx *cx, rv_array *a, rv_array *b) {
    return defer(cx, "&&", (rv_call_site){RV_NODE_BOTH, RV_AND, .count = 2}, (rv_array *[]){a, b});
}

rv_array *rv_defer_either(rv_ctx *cx, rv_array *a, rv_array *b) {
    return defer(cx, "||", (rv_call_site){RV_NODE_EITHER, RV_OR, .count = 2}, (rv_array *[]){a, b});
}
