/* The entry points that the direct engine cannot serve, since it has no exact comparison and no clip. */
#include "array/value.h"
#include "ops/map/elementwise.h"
#include "ops/map/entry.h"

rv_array *rv_elementwise(rv_ctx *cx, rv_op op, rv_array *const *args, int count) {
    if ((unsigned)op >= RV_OP_COUNT) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a built-in", (int)op);
    const rv_rule *rule = rv_rule_of(op);
    if (count != rule->arity)
        return rv_fail(cx, RV_ERROR_TYPE, "%s takes %d argument%s, but got %d", rule->name, rule->arity,
                       rule->arity > 1 ? "s" : "", count);
    if (args && op == RV_CLIP) return rv_clip(cx, args[0], args[1], args[2]);
    if (args && count == 2) return rv_call_binary(cx, rule, rv_complex_form_of(op), args[0], args[1]);
    return rv_call_in_frame(cx, rule->name, rv_site_of(rule, rv_complex_form_of(op)), args);
}

/* With one bound left out, it is a maximum or a minimum. */
rv_array *rv_clip(rv_ctx *cx, rv_array *x, rv_array *low, rv_array *high) {
    if (!rv_is_absent(low) && !rv_is_absent(high))
        return rv_call_in_frame(cx, "clip", rv_call_of(&rv_clip_rule), (rv_array *[]){x, low, high});
    rv_array *bound = rv_is_absent(high) ? low : high;
    return rv_call_in_frame(cx, "clip", rv_call_of(rv_is_absent(high) ? &rv_max_rule : &rv_min_rule),
                            (rv_array *[]){x, rv_is_absent(bound) ? x : bound});
}

static rv_array *selecting(rv_ctx *cx, const char *name, const rv_rule *rule, rv_array *const *args) {
    rv_call_site site = rv_site_of(rule, rule == &rv_where_rule ? rv_complex_by_parts : NULL);
    site.selects = true;
    return rv_call_in_frame(cx, name, site, args);
}

rv_array *rv_choose(rv_ctx *cx, rv_array *condition, rv_array *yes, rv_array *no) {
    return selecting(cx, "?:", &rv_where_rule, (rv_array *[]){condition, yes, no});
}

rv_array *rv_both(rv_ctx *cx, rv_array *a, rv_array *b) {
    return selecting(cx, "&&", &rv_and_rule, (rv_array *[]){a, b});
}
rv_array *rv_either(rv_ctx *cx, rv_array *a, rv_array *b) {
    return selecting(cx, "||", &rv_or_rule, (rv_array *[]){a, b});
}

#define RULE(...)
#define FUNCTION(name, op, text, typing, arity, ...) RV_IF_##typing(RV_ENTRY_OF_##arity(name, op), )
#include "kernels/rules/list.h"
