/* The element-wise functions' entry points. Each names its own rule, so that a program links only those it calls. */
#include "ops/map/elementwise.h"

#include "array/scope.h"
#include "ops/map/call.h"
#include "ops/map/small.h"

static rv_array *call(rv_ctx *cx, const char *name, rv_call_site site, rv_array *const *args) {
    rv_frame frame = rv_enter_transparently(cx, name);
    if (!rv_all_present(cx, args, site.count)) return rv_leave(cx, frame, NULL);
    bool numeric = true;
    for (int i = 0; i < site.count; i++) numeric &= rv_is_numeric(args[i]);
    cx->recording |= !numeric;
    return rv_leave(cx, frame, (numeric ? rv_call_on_numbers : rv_call_on_lists)(cx, &site, args));
}

static rv_array *unary(rv_ctx *cx, const rv_rule *rule, rv_array *x) {
    return call(cx, rule->name, rv_call_of(rule), &x);
}

static rv_array *binary(rv_ctx *cx, const rv_rule *rule, rv_array *a, rv_array *b) {
    rv_array *alike = rv_combine_alike(cx, rule, a, b);
    return alike ? alike : call(cx, rule->name, rv_call_of(rule), (rv_array *[]){a, b});
}

rv_array *rv_elementwise(rv_ctx *cx, rv_op op, rv_array *const *args, int count) {
    if ((unsigned)op >= RV_OP_COUNT) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a built-in", (int)op);
    const rv_rule *rule = rv_rule_of(op);
    if (count != rule->arity)
        return rv_fail(cx, RV_ERROR_TYPE, "%s takes %d argument%s, but got %d", rule->name, rule->arity,
                       rule->arity > 1 ? "s" : "", count);
    if (args && op == RV_CLIP) return rv_clip(cx, args[0], args[1], args[2]);
    return args && count == 2 ? binary(cx, rule, args[0], args[1]) : call(cx, rule->name, rv_call_of(rule), args);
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
    return call(cx, "where", rv_call_of(&rv_where_rule), (rv_array *[]){condition, a, b});
}

rv_array *rv_cast(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    if ((unsigned)dtype < RV_DTYPES)
        return call(cx, "cast", (rv_call_site){NULL, dtype, .op = RV_OP_COUNT, .count = 1}, &x);
    rv_frame frame = rv_enter(cx, "cast");
    return rv_leave(cx, frame, rv_fail(cx, RV_ERROR_TYPE, "cannot cast to %s", rv_dtype_name(dtype)));
}

static rv_array *selecting(rv_ctx *cx, const char *name, const rv_rule *rule, rv_array *const *args) {
    rv_call_site site = rv_call_of(rule);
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

rv_array *rv_add(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_add_rule, a, b); }
rv_array *rv_sub(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_sub_rule, a, b); }
rv_array *rv_mul(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_mul_rule, a, b); }
rv_array *rv_div(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_div_rule, a, b); }
rv_array *rv_mod(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_mod_rule, a, b); }
rv_array *rv_pow(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_pow_rule, a, b); }
rv_array *rv_floor_div(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_floor_div_rule, a, b); }
rv_array *rv_min(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_min_rule, a, b); }
rv_array *rv_max(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_max_rule, a, b); }
rv_array *rv_eq(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_eq_rule, a, b); }
rv_array *rv_ne(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_ne_rule, a, b); }
rv_array *rv_lt(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_lt_rule, a, b); }
rv_array *rv_le(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_le_rule, a, b); }
rv_array *rv_gt(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_gt_rule, a, b); }
rv_array *rv_ge(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_ge_rule, a, b); }
rv_array *rv_and(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_and_rule, a, b); }
rv_array *rv_or(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_or_rule, a, b); }
rv_array *rv_xor(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_xor_rule, a, b); }
rv_array *rv_bit_and(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_bit_and_rule, a, b); }
rv_array *rv_bit_or(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_bit_or_rule, a, b); }
rv_array *rv_bit_xor(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_bit_xor_rule, a, b); }
rv_array *rv_shift_left(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_shift_left_rule, a, b); }
rv_array *rv_shift_right(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_shift_right_rule, a, b); }
rv_array *rv_atan2(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, &rv_atan2_rule, a, b); }

rv_array *rv_neg(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_neg_rule, x); }
rv_array *rv_abs(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_abs_rule, x); }
rv_array *rv_sign(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_sign_rule, x); }
rv_array *rv_not(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_not_rule, x); }
rv_array *rv_is_nan(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_is_nan_rule, x); }
rv_array *rv_is_finite(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_is_finite_rule, x); }
rv_array *rv_bit_not(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_bit_not_rule, x); }
rv_array *rv_floor(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_floor_rule, x); }
rv_array *rv_ceil(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_ceil_rule, x); }
rv_array *rv_trunc(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_trunc_rule, x); }
rv_array *rv_round(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_round_rule, x); }
rv_array *rv_sqrt(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_sqrt_rule, x); }
rv_array *rv_exp(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_exp_rule, x); }
rv_array *rv_log(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_log_rule, x); }
rv_array *rv_log2(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_log2_rule, x); }
rv_array *rv_log10(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_log10_rule, x); }
rv_array *rv_sin(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_sin_rule, x); }
rv_array *rv_cos(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_cos_rule, x); }
rv_array *rv_tan(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_tan_rule, x); }
rv_array *rv_tanh(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_tanh_rule, x); }
rv_array *rv_sigmoid(rv_ctx *cx, rv_array *x) { return unary(cx, &rv_sigmoid_rule, x); }
