/* The element-wise functions' entry points. Each names its own rule, so that a program links only those it calls. */
#include "ops/map/elementwise.h"

#include "array/scope.h"
#include "ops/map/complex_forms.h"
#include "ops/map/small.h"

static rv_array *call(rv_ctx *cx, const char *name, rv_call_site site, rv_array *const *args) {
    rv_frame frame = rv_enter_transparently(cx, name);
    if (!rv_all_present(cx, args, site.count)) return rv_leave(cx, frame, NULL);
    bool numeric = true;
    for (int i = 0; i < site.count; i++) numeric &= rv_is_numeric(args[i]);
    cx->recording |= !numeric;
    return rv_leave(cx, frame, (numeric ? rv_call_on_numbers : rv_call_on_lists)(cx, &site, args));
}

static rv_call_site site_of(const rv_rule *rule, rv_complex_form *on_complex) {
    rv_call_site site = rv_call_of(rule);
    site.on_complex = on_complex;
    return site;
}

static rv_array *unary(rv_ctx *cx, const rv_rule *rule, rv_complex_form *on_complex, rv_array *x) {
    return call(cx, rule->name, site_of(rule, on_complex), &x);
}

static rv_array *binary(rv_ctx *cx, const rv_rule *rule, rv_complex_form *on_complex, rv_array *a, rv_array *b) {
    rv_array *alike = rv_combine_alike(cx, rule, a, b);
    return alike ? alike : call(cx, rule->name, site_of(rule, on_complex), (rv_array *[]){a, b});
}

rv_array *rv_on_reals(rv_ctx *cx, const rv_rule *rule, rv_array *a, rv_array *b) {
    return rule->arity == 1 ? unary(cx, rule, NULL, a) : binary(cx, rule, NULL, a, b);
}

rv_array *rv_elementwise(rv_ctx *cx, rv_op op, rv_array *const *args, int count) {
    if ((unsigned)op >= RV_OP_COUNT) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a built-in", (int)op);
    const rv_rule *rule = rv_rule_of(op);
    if (count != rule->arity)
        return rv_fail(cx, RV_ERROR_TYPE, "%s takes %d argument%s, but got %d", rule->name, rule->arity,
                       rule->arity > 1 ? "s" : "", count);
    if (args && op == RV_CLIP) return rv_clip(cx, args[0], args[1], args[2]);
    if (args && count == 2) return binary(cx, rule, rv_complex_form_of(op), args[0], args[1]);
    return call(cx, rule->name, site_of(rule, rv_complex_form_of(op)), args);
}

/* With one bound left out, it is a maximum or a minimum. */
rv_array *rv_clip(rv_ctx *cx, rv_array *x, rv_array *low, rv_array *high) {
    if (!rv_is_absent(low) && !rv_is_absent(high))
        return call(cx, "clip", rv_call_of(&rv_clip_rule), (rv_array *[]){x, low, high});
    rv_array *bound = rv_is_absent(high) ? low : high;
    return call(cx, "clip", rv_call_of(rv_is_absent(high) ? &rv_max_rule : &rv_min_rule),
                (rv_array *[]){x, rv_is_absent(bound) ? x : bound});
}

rv_array *rv_where(rv_ctx *cx, rv_array *condition, rv_array *a, rv_array *b) {
    return call(cx, "where", site_of(&rv_where_rule, rv_complex_by_parts), (rv_array *[]){condition, a, b});
}

rv_array *rv_cast(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    if (rv_is_dtype(dtype)) return call(cx, "cast", (rv_call_site){NULL, dtype, .op = RV_OP_COUNT, .count = 1}, &x);
    rv_frame frame = rv_enter(cx, "cast");
    return rv_leave(cx, frame, rv_fail(cx, RV_ERROR_TYPE, "cannot cast to %s", rv_dtype_name(dtype)));
}

static rv_array *selecting(rv_ctx *cx, const char *name, const rv_rule *rule, rv_array *const *args) {
    rv_call_site site = site_of(rule, rule == &rv_where_rule ? rv_complex_by_parts : NULL);
    site.selects = true;
    return call(cx, name, site, args);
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

rv_array *rv_min(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_min_rule, NULL, a, b); }
rv_array *rv_max(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_max_rule, NULL, a, b); }

#define ENTRY_OF_1(name, rule, op)                                                                                     \
    rv_array *name(rv_ctx *cx, rv_array *x) { return unary(cx, rule, rv_complex_form_of(op), x); }
#define ENTRY_OF_2(name, rule, op)                                                                                     \
    rv_array *name(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, rule, rv_complex_form_of(op), a, b); }

#define RULE(...)
#define FUNCTION(name, op, text, typing, arity, ...) ENTRY_OF_##arity(rv_##name, &rv_##name##_rule, op)
#include "kernels/rules/list.h"
