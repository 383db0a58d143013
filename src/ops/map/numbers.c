/* An element-wise call on numbers: its types are settled here, and then the engine has it. */
#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/view.h"
#include "ops/map/call.h"
#include "run/engine.h"

/* An engine widens operands as it reads them, but a constant is better converted once. */
rv_array *rv_as_operand(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    if (x->dtype == dtype || (rv_holds(dtype, x->dtype) && (rv_is_node(x) || x->size > 1))) return x;
    return rv_converted(cx, x, dtype, rv_must_fit(dtype, x->dtype));
}

static rv_array *by_rule(rv_ctx *cx, const rv_rule *rule, const rv_types *types, rv_array *a, rv_array *b) {
    rv_call_site call = rv_call_of(rule);
    return a && b ? cx->engine->operate(cx, &call, types, (rv_array *[]){a, b}) : NULL;
}

/* A power by a single 2 or 0.5 is a product or a square root, as in NumPy. In f32, which is chosen for its speed, so
 * are cubes and fourth powers. NULL with no error for any other. */
static rv_array *simpler_power(rv_ctx *cx, const rv_types *types, rv_array *x, const rv_array *exponent) {
    if (!rv_is_dense(exponent) || !rv_is_atom(exponent)) return NULL;
    double value = rv_number_to_float(rv_load_number(exponent->data, exponent->dtype));
    if (value == 0.5 && rv_is_float(types->working)) return by_rule(cx, &rv_sqrt_rule, types, x, x);
    if (value != 2 && !(types->working == RV_F32 && (value == 3 || value == 4))) return NULL;
    rv_array *square = by_rule(cx, &rv_mul_rule, types, x, x);
    return value == 2 ? square : by_rule(cx, &rv_mul_rule, types, square, value == 3 ? x : square);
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
    if (goes_by_value(call, args)) cx->engine->compute_unless_faulty(cx, args[1]);
    for (int i = 0; i < call->count; i++) {
        if (!rv_is_complex(args[i]->dtype)) continue;
        if (call->on_complex) return on_complex(cx, call, args);
        if (!rv_check_real(cx, args[i])) return NULL;
    }
    rv_types types = rv_types_of(rule, args);
    if (rule->typing == RV_ROUNDING_TYPING && !rv_is_float(types.working))
        return args[0]->borrowed ? rv_converted(cx, args[0], types.result, false) : args[0];
    if (call->op != RV_CLIP && types.working != RV_ANY && !rv_kernel_of(rule, cx->isa, types.working))
        return rv_fail(cx, RV_ERROR_TYPE, "takes integers, but got %s", rv_dtype_name(types.common));

    rv_array *power = call->op == RV_POW ? simpler_power(cx, &types, args[0], args[1]) : NULL;
    return power || rv_failed(cx) ? power : cx->engine->operate(cx, call, &types, args);
}
