/* The element-wise built-ins: their table, and each as a function value. */
#include "ops/builtin.h"
#include "ops/map/defer.h"

static const struct {
    const char *name;
    rv_rule rule;
    int arity;
    bool commutes;
} builtins[RV_OP_COUNT] = {
    [RV_ADD] = {"add", RV_ARITHMETIC_RULE, 2, true},
    [RV_SUB] = {"sub", RV_ARITHMETIC_RULE, 2, false},
    [RV_MUL] = {"mul", RV_ARITHMETIC_RULE, 2, true},
    [RV_DIV] = {"div", RV_REAL_RULE, 2, false},
    [RV_MOD] = {"mod", RV_ARITHMETIC_RULE, 2, false},
    [RV_POW] = {"pow", RV_ARITHMETIC_RULE, 2, false},
    [RV_FLOOR_DIV] = {"floorDiv", RV_ARITHMETIC_RULE, 2, false},
    [RV_NEG] = {"neg", RV_ARITHMETIC_RULE, 1, false},
    [RV_ABS] = {"abs", RV_ARITHMETIC_RULE, 1, false},
    [RV_SIGN] = {"sign", RV_COMMON_RULE, 1, false},
    [RV_MIN] = {"min", RV_COMMON_RULE, 2, true},
    [RV_MAX] = {"max", RV_COMMON_RULE, 2, true},
    [RV_CLIP] = {"clip", RV_COMMON_RULE, 3, false},
    [RV_WHERE] = {"where", RV_SELECTION_RULE, 3, false},
    [RV_EQ] = {"eq", RV_COMPARISON_RULE, 2, true},
    [RV_NE] = {"ne", RV_COMPARISON_RULE, 2, true},
    [RV_LT] = {"lt", RV_COMPARISON_RULE, 2, false},
    [RV_LE] = {"le", RV_COMPARISON_RULE, 2, false},
    [RV_GT] = {"gt", RV_COMPARISON_RULE, 2, false},
    [RV_GE] = {"ge", RV_COMPARISON_RULE, 2, false},
    [RV_AND] = {"and", RV_LOGIC_RULE, 2, true},
    [RV_OR] = {"or", RV_LOGIC_RULE, 2, true},
    [RV_XOR] = {"xor", RV_LOGIC_RULE, 2, true},
    [RV_NOT] = {"not", RV_LOGIC_RULE, 1, false},
    [RV_IS_NAN] = {"isNaN", RV_TEST_RULE, 1, false},
    [RV_IS_FINITE] = {"isFinite", RV_TEST_RULE, 1, false},
    [RV_BIT_AND] = {"bitAnd", RV_COMMON_RULE, 2, true},
    [RV_BIT_OR] = {"bitOr", RV_COMMON_RULE, 2, true},
    [RV_BIT_XOR] = {"bitXor", RV_COMMON_RULE, 2, true},
    [RV_BIT_NOT] = {"bitNot", RV_COMMON_RULE, 1, false},
    [RV_SHIFT_LEFT] = {"shiftLeft", RV_ARITHMETIC_RULE, 2, false},
    [RV_SHIFT_RIGHT] = {"shiftRight", RV_ARITHMETIC_RULE, 2, false},
    [RV_FLOOR] = {"floor", RV_ROUNDING_RULE, 1, false},
    [RV_CEIL] = {"ceil", RV_ROUNDING_RULE, 1, false},
    [RV_TRUNC] = {"trunc", RV_ROUNDING_RULE, 1, false},
    [RV_ROUND] = {"round", RV_ROUNDING_RULE, 1, false},
    [RV_SQRT] = {"sqrt", RV_REAL_RULE, 1, false},
    [RV_EXP] = {"exp", RV_REAL_RULE, 1, false},
    [RV_LOG] = {"log", RV_REAL_RULE, 1, false},
    [RV_LOG2] = {"log2", RV_REAL_RULE, 1, false},
    [RV_LOG10] = {"log10", RV_REAL_RULE, 1, false},
    [RV_SIN] = {"sin", RV_REAL_RULE, 1, false},
    [RV_COS] = {"cos", RV_REAL_RULE, 1, false},
    [RV_TAN] = {"tan", RV_REAL_RULE, 1, false},
    [RV_ATAN2] = {"atan2", RV_REAL_RULE, 2, false},
    [RV_TANH] = {"tanh", RV_REAL_RULE, 1, false},
    [RV_SIGMOID] = {"sigmoid", RV_REAL_RULE, 1, false},
};

const char *rv_op_name(rv_op op) { return builtins[op].name; }
rv_rule rv_op_rule(rv_op op) { return builtins[op].rule; }
int rv_op_arity(rv_op op) { return builtins[op].arity; }
bool rv_op_commutes(rv_op op) { return builtins[op].commutes; }

typedef struct builtin {
    rv_fn_head head;
    rv_op op;
} builtin;

static rv_array *call(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count) {
    return rv_defer(cx, ((builtin *)self->data)->op, args, count);
}

static rv_fn_traits traits(rv_ctx *cx, rv_fn *self, int count) {
    (void)cx;
    rv_op op = ((builtin *)self->data)->op;
    return (rv_fn_traits){count == rv_op_arity(op) ? RV_BUILTIN : RV_OPAQUE, .op = op};
}

rv_fn *rv_builtin(rv_ctx *cx, rv_op op) {
    static const rv_fn_class class_of = {call, traits, .takes_pending = true};
    if ((unsigned)op >= RV_OP_COUNT) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a built-in", (int)op);
    rv_fn *f = rv_new_function(cx, &class_of, 0, sizeof(builtin));
    if (f) ((builtin *)f->data)->op = op;
    return f;
}
