/* The element-wise functions' entry points. Each names its own rule, so that a program links only those it calls. */
#include "ops/map/elementwise.h"

#include "array/scope.h"
#include "ops/map/entry.h"
#include "ops/map/small.h"
#include "run/engine.h"

rv_array *rv_call_in_frame(rv_ctx *cx, const char *name, rv_call_site site, rv_array *const *args) {
    rv_frame frame = rv_enter_transparently(cx, name);
    if (!rv_all_present(cx, args, site.count)) return rv_leave(cx, frame, NULL);
    bool numeric = true;
    for (int i = 0; i < site.count; i++) numeric &= rv_is_numeric(args[i]);
    cx->recording |= !numeric;
    return rv_leave(cx, frame, (numeric ? rv_call_on_numbers : cx->engine->call_on_lists)(cx, &site, args));
}

rv_array *rv_call_unary(rv_ctx *cx, const rv_rule *rule, rv_complex_form *on_complex, rv_array *x) {
    return rv_call_in_frame(cx, rule->name, rv_site_of(rule, on_complex), &x);
}

rv_array *rv_call_binary(rv_ctx *cx, const rv_rule *rule, rv_complex_form *on_complex, rv_array *a, rv_array *b) {
    rv_array *alike = rv_combine_alike(cx, rule, a, b);
    return alike ? alike : rv_call_in_frame(cx, rule->name, rv_site_of(rule, on_complex), (rv_array *[]){a, b});
}

rv_array *rv_on_reals(rv_ctx *cx, const rv_rule *rule, rv_array *a, rv_array *b) {
    return rule->arity == 1 ? rv_call_unary(cx, rule, NULL, a) : rv_call_binary(cx, rule, NULL, a, b);
}

rv_array *rv_where(rv_ctx *cx, rv_array *condition, rv_array *a, rv_array *b) {
    return rv_call_in_frame(cx, "where", rv_site_of(&rv_where_rule, rv_complex_by_parts),
                            (rv_array *[]){condition, a, b});
}

rv_array *rv_cast(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    if (rv_is_dtype(dtype))
        return rv_call_in_frame(cx, "cast", (rv_call_site){NULL, dtype, .op = RV_OP_COUNT, .count = 1}, &x);
    rv_frame frame = rv_enter(cx, "cast");
    return rv_leave(cx, frame, rv_fail(cx, RV_ERROR_TYPE, "cannot cast to %s", rv_dtype_name(dtype)));
}

rv_array *rv_min(rv_ctx *cx, rv_array *a, rv_array *b) { return rv_call_binary(cx, &rv_min_rule, NULL, a, b); }
rv_array *rv_max(rv_ctx *cx, rv_array *a, rv_array *b) { return rv_call_binary(cx, &rv_max_rule, NULL, a, b); }

#define RULE(...)
#define FUNCTION(name, op, text, typing, arity, ...) RV_IF_##typing(, RV_ENTRY_OF_##arity(name, op))
#include "kernels/rules/list.h"
