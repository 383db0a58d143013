/* An element-wise call on numbers. A small one goes straight to its kernel, and any other becomes a node. */
#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/faults.h"
#include "graph/guard.h"
#include "graph/map.h"
#include "graph/view.h"
#include "ops/map/call.h"
#include "ops/map/small.h"

#include <math.h>

/* A node widens its own operands, but a constant is better converted once. */
static rv_array *as_operand(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    if (x->dtype == dtype || (rv_holds(dtype, x->dtype) && (rv_is_node(x) || x->size > 1))) return x;
    return rv_converted(cx, x, dtype, rv_must_fit(dtype, x->dtype));
}

static rv_array *selection(rv_ctx *cx, const rv_rule *rule, rv_types types, rv_array *const *args) {
    rv_array *operands[3] = {as_operand(cx, args[0], RV_BOOL)};
    bool is_guarded = cx->guarded;
    cx->guarded = true;
    for (int i = 1; i < rule->arity; i++) {
        operands[i] = as_operand(cx, args[i], types.common);
        if (!operands[i] || !rv_is_open(operands[i])) continue;
        bool is_negated = rule->op == RV_OR || i == 2;
        operands[i] =
            rv_guarded(cx, operands[i], is_negated ? rv_map_node(cx, &rv_not_rule, RV_BOOL, operands) : operands[0]);
    }
    cx->guarded = is_guarded;
    rv_array *result = rv_map_node(cx, rule, types.working, operands);
    return is_guarded ? result : rv_commit_faults(cx, result);
}

static rv_array *operation(rv_ctx *cx, const rv_rule *rule, rv_types types, rv_array *const *args) {
    if (types.working == RV_ANY) return rv_exact_comparison_node(cx, rule, args[0], args[1]);
    rv_array *operands[3] = {0};
    for (int i = 0; i < rule->arity; i++)
        operands[i] = i && args[i] == args[0] && rule->op != RV_WHERE
                          ? operands[0]
                          : as_operand(cx, args[i], rule->op == RV_WHERE && !i ? RV_BOOL : types.common);
    if (rule->op == RV_CLIP) {
        operands[0] = rv_map_node(cx, &rv_max_rule, types.working, operands);
        operands[1] = operands[2];
        rule = &rv_min_rule;
    }
    rv_array *result = rv_map_node(cx, rule, types.working, operands);
    return result && result->dtype != types.result ? rv_cast_node(cx, result, types.result) : result;
}

/* A power by a single 2 or 0.5 is a product or a square root, as in NumPy. */
static const rv_rule *simpler_power(rv_types types, const rv_rule *power, const rv_array *exponent) {
    if (!rv_is_dense(exponent) || !rv_is_atom(exponent)) return power;
    double value = rv_number_to_float(rv_load_number(exponent->data, exponent->dtype));
    return value == 2 ? &rv_mul_rule : value == 0.5 && rv_is_float(types.working) ? &rv_sqrt_rule : power;
}

/* An integer is above 2.5 just when it is above 2, and that needs no floats. NULL if the call is not of that kind. */
static rv_array *whole_bound(rv_ctx *cx, rv_op op, const rv_array *x, const rv_array *bound) {
    bool orders = op == RV_LT || op == RV_LE || op == RV_GT || op == RV_GE;
    if (!orders || !rv_is_integer(x->dtype) || x->size <= RV_SMALL) return NULL;
    if (!rv_is_dense(bound) || !rv_is_atom(bound) || !rv_is_float(bound->dtype)) return NULL;
    double value = rv_load_number(bound->data, bound->dtype).f;
    rv_array *whole =
        fabs(value) < 0x1p62 ? rv_int(cx, (int64_t)(op == RV_GT || op == RV_LE ? floor(value) : ceil(value))) : NULL;
    if (whole) whole->weak = bound->weak;
    return whole;
}

/* Whether the value of a single number can change how a call is done, and so its bits or its speed. */
static bool goes_by_value(const rv_call_site *call, rv_array *const *args) {
    return call->op == RV_POW && rv_is_atom(args[1]) && rv_is_node(args[1]);
}

static rv_array *on_complex(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    rv_dims shape = {0};
    bool weak = true;
    for (int i = 0; i < call->count; i++) {
        if (!rv_broadcast_shape(cx, &shape, args[i])) return NULL;
        weak &= args[i]->weak || (call->op == RV_WHERE && i == 0);
    }
    return rv_with_weakness(cx, call->on_complex(cx, call, args), weak);
}

rv_array *rv_call_on_numbers(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    const rv_rule *rule = call->rule;
    if (!rule) return rv_converted(cx, args[0], call->dtype, false);
    if (goes_by_value(call, args)) rv_compute_unless_faulty(cx, args[1]);
    for (int i = 0; i < call->count; i++) {
        if (!rv_is_complex(args[i]->dtype)) continue;
        if (call->on_complex) return on_complex(cx, call, args);
        if (!rv_check_real(cx, args[i])) return NULL;
    }
    rv_array *bound = whole_bound(cx, call->op, args[0], args[call->count - 1]);
    if (bound) return rv_call_on_numbers(cx, call, (rv_array *[]){args[0], bound});
    rv_types types = rv_types_of(rule, args);
    for (int i = 0; types.working == RV_ANY && i < 2; i++) {
        if (!rv_rounds_to_compare(args[i], args[!i])) continue;
        rv_array *met[] = {args[0], args[1]};
        met[i] = rv_as_compared_with(cx, args[i], args[!i]);
        return met[i] ? rv_call_on_numbers(cx, call, met) : NULL;
    }
    if (rule->typing == RV_ROUNDING_TYPING && !rv_is_float(types.working))
        return args[0]->borrowed ? rv_converted(cx, args[0], types.result, false) : args[0];
    if (call->op != RV_CLIP && types.working != RV_ANY && !rv_kernel_of(rule, cx->isa, types.working))
        return rv_fail(cx, RV_ERROR_TYPE, "takes integers, but got %s", rv_dtype_name(types.common));

    if (call->op == RV_POW) rule = simpler_power(types, rule, args[1]);
    rv_array *const *operands = rule == call->rule ? args : (rv_array *[]){args[0], args[0]};
    rv_array *result = rv_compute_small(cx, rule, types, operands);
    if (result || rv_failed(cx)) return result;
    result = (call->selects ? selection : operation)(cx, rule, types, operands);
    if (result) result->weak = types.weak;
    return result;
}
