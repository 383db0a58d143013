/* The planned engine's element-wise calls. A small one goes straight to its kernel, and any other becomes a node. */
#include "coerce/convert.h"
#include "graph/faults.h"
#include "graph/guard.h"
#include "graph/map.h"
#include "ops/map/call.h"
#include "ops/map/small.h"

#include <math.h>

static rv_array *selection(rv_ctx *cx, const rv_rule *rule, rv_types types, rv_array *const *args) {
    rv_array *operands[3] = {rv_as_operand(cx, args[0], RV_BOOL)};
    bool is_guarded = cx->guarded;
    cx->guarded = true;
    for (int i = 1; i < rule->arity; i++) {
        operands[i] = rv_as_operand(cx, args[i], types.common);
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
                          : rv_as_operand(cx, args[i], rule->op == RV_WHERE && !i ? RV_BOOL : types.common);
    if (rule->op == RV_CLIP) {
        operands[0] = rv_map_node(cx, &rv_max_rule, types.working, operands);
        operands[1] = operands[2];
        rule = &rv_min_rule;
    }
    rv_array *result = rv_map_node(cx, rule, types.working, operands);
    return result && result->dtype != types.result ? rv_cast_node(cx, result, types.result) : result;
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

rv_array *rv_record_call(rv_ctx *cx, const rv_call_site *call, const rv_types *types, rv_array *const *args) {
    rv_array *bound = whole_bound(cx, call->op, args[0], args[call->count - 1]);
    if (bound) return rv_call_on_numbers(cx, call, (rv_array *[]){args[0], bound});
    for (int i = 0; types->working == RV_ANY && i < 2; i++) {
        if (!rv_rounds_to_compare(args[i], args[!i])) continue;
        rv_array *met[] = {args[0], args[1]};
        met[i] = rv_as_compared_with(cx, args[i], args[!i]);
        return met[i] ? rv_call_on_numbers(cx, call, met) : NULL;
    }
    rv_array *result = rv_compute_small(cx, call->rule, *types, args);
    if (result || rv_failed(cx)) return result;
    result = (call->selects ? selection : operation)(cx, call->rule, *types, args);
    if (result) result->weak = types->weak;
    return result;
}
