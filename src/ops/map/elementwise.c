/* The public element-wise functions: each is a deferred call, run at once. */
#include "array/scope.h"
#include "ops/map/defer.h"
#include "ops/map/small.h"

#include <ravel/elementwise.h>

rv_array *rv_elementwise(rv_ctx *cx, rv_op op, rv_array *const *args, int count) {
    if ((unsigned)op >= RV_OP_COUNT) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a built-in", (int)op);
    rv_array *alike = count == 2 && args ? rv_combine_alike(cx, op, args[0], args[1]) : NULL;
    if (alike) return alike;
    rv_frame frame = rv_enter(cx, rv_op_name(op));
    return rv_leave(cx, frame, rv_force(cx, rv_defer(cx, op, args, count)));
}

static rv_array *unary(rv_ctx *cx, rv_op op, rv_array *x) { return rv_elementwise(cx, op, &x, 1); }

static rv_array *binary(rv_ctx *cx, rv_op op, rv_array *a, rv_array *b) {
    return rv_elementwise(cx, op, (rv_array *[]){a, b}, 2);
}

rv_array *rv_clip(rv_ctx *cx, rv_array *x, rv_array *low, rv_array *high) {
    return rv_elementwise(cx, RV_CLIP, (rv_array *[]){x, low, high}, 3);
}

rv_array *rv_where(rv_ctx *cx, rv_array *condition, rv_array *a, rv_array *b) {
    return rv_elementwise(cx, RV_WHERE, (rv_array *[]){condition, a, b}, 3);
}

rv_array *rv_add(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_ADD, a, b); }
rv_array *rv_sub(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_SUB, a, b); }
rv_array *rv_mul(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_MUL, a, b); }
rv_array *rv_div(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_DIV, a, b); }
rv_array *rv_mod(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_MOD, a, b); }
rv_array *rv_pow(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_POW, a, b); }
rv_array *rv_floor_div(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_FLOOR_DIV, a, b); }
rv_array *rv_min(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_MIN, a, b); }
rv_array *rv_max(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_MAX, a, b); }
rv_array *rv_eq(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_EQ, a, b); }
rv_array *rv_ne(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_NE, a, b); }
rv_array *rv_lt(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_LT, a, b); }
rv_array *rv_le(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_LE, a, b); }
rv_array *rv_gt(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_GT, a, b); }
rv_array *rv_ge(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_GE, a, b); }
rv_array *rv_and(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_AND, a, b); }
rv_array *rv_or(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_OR, a, b); }
rv_array *rv_xor(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_XOR, a, b); }
rv_array *rv_bit_and(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_BIT_AND, a, b); }
rv_array *rv_bit_or(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_BIT_OR, a, b); }
rv_array *rv_bit_xor(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_BIT_XOR, a, b); }
rv_array *rv_shift_left(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_SHIFT_LEFT, a, b); }
rv_array *rv_shift_right(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_SHIFT_RIGHT, a, b); }
rv_array *rv_atan2(rv_ctx *cx, rv_array *a, rv_array *b) { return binary(cx, RV_ATAN2, a, b); }

rv_array *rv_neg(rv_ctx *cx, rv_array *x) { return unary(cx, RV_NEG, x); }
rv_array *rv_abs(rv_ctx *cx, rv_array *x) { return unary(cx, RV_ABS, x); }
rv_array *rv_sign(rv_ctx *cx, rv_array *x) { return unary(cx, RV_SIGN, x); }
rv_array *rv_not(rv_ctx *cx, rv_array *x) { return unary(cx, RV_NOT, x); }
rv_array *rv_is_nan(rv_ctx *cx, rv_array *x) { return unary(cx, RV_IS_NAN, x); }
rv_array *rv_is_finite(rv_ctx *cx, rv_array *x) { return unary(cx, RV_IS_FINITE, x); }
rv_array *rv_bit_not(rv_ctx *cx, rv_array *x) { return unary(cx, RV_BIT_NOT, x); }
rv_array *rv_floor(rv_ctx *cx, rv_array *x) { return unary(cx, RV_FLOOR, x); }
rv_array *rv_ceil(rv_ctx *cx, rv_array *x) { return unary(cx, RV_CEIL, x); }
rv_array *rv_trunc(rv_ctx *cx, rv_array *x) { return unary(cx, RV_TRUNC, x); }
rv_array *rv_round(rv_ctx *cx, rv_array *x) { return unary(cx, RV_ROUND, x); }
rv_array *rv_sqrt(rv_ctx *cx, rv_array *x) { return unary(cx, RV_SQRT, x); }
rv_array *rv_exp(rv_ctx *cx, rv_array *x) { return unary(cx, RV_EXP, x); }
rv_array *rv_log(rv_ctx *cx, rv_array *x) { return unary(cx, RV_LOG, x); }
rv_array *rv_log2(rv_ctx *cx, rv_array *x) { return unary(cx, RV_LOG2, x); }
rv_array *rv_log10(rv_ctx *cx, rv_array *x) { return unary(cx, RV_LOG10, x); }
rv_array *rv_sin(rv_ctx *cx, rv_array *x) { return unary(cx, RV_SIN, x); }
rv_array *rv_cos(rv_ctx *cx, rv_array *x) { return unary(cx, RV_COS, x); }
rv_array *rv_tan(rv_ctx *cx, rv_array *x) { return unary(cx, RV_TAN, x); }
rv_array *rv_tanh(rv_ctx *cx, rv_array *x) { return unary(cx, RV_TANH, x); }
rv_array *rv_sigmoid(rv_ctx *cx, rv_array *x) { return unary(cx, RV_SIGMOID, x); }
