/* The element-wise built-ins as function values. */
#include "kernels/rule.h"
#include "ops/map/elementwise.h"

int rv_op_arity(rv_op op) { return rv_rule_of(op)->arity; }
bool rv_op_commutes(rv_op op) { return rv_rule_of(op)->commutes; }

typedef struct builtin {
    rv_fn_head head;
    rv_op op;
} builtin;

static rv_array *call(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count) {
    return rv_elementwise(cx, ((builtin *)self->data)->op, args, count);
}

static rv_fn_traits traits(rv_ctx *cx, rv_fn *self, int count) {
    (void)cx;
    rv_op op = ((builtin *)self->data)->op;
    return (rv_fn_traits){count == rv_op_arity(op) ? RV_BUILTIN : RV_OPAQUE, .op = op};
}

rv_fn *rv_builtin(rv_ctx *cx, rv_op op) {
    static const rv_fn_class class_of = {call, .traits = traits};
    if ((unsigned)op >= RV_OP_COUNT) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a built-in", (int)op);
    rv_fn *f = rv_new_function(cx, &class_of, 0, sizeof(builtin));
    if (f) ((builtin *)f->data)->op = op;
    return f;
}
