#include "run/supplier.h"

#include "array/scope.h"
#include "run/compiled.h"

typedef struct supplied_function {
    rv_fn_head head;
    rv_supplier supplier;
} supplied_function;

static rv_array *call_inner(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count) {
    return rv_apply_recorded(cx, self->cells[0], args, count);
}
static rv_fn_traits inner_traits(rv_ctx *cx, rv_fn *self, int count) { return rv_traits(cx, self->cells[0], count); }
static const rv_fn_class supplied_class = {.call = call_inner, .traits = inner_traits};

rv_fn *rv_with_supplier(rv_ctx *cx, rv_fn *f, rv_supplier supplier) {
    rv_fn *made = rv_check_function(cx, f) ? rv_new_function(cx, &supplied_class, 1, sizeof(supplied_function)) : NULL;
    if (!made || !rv_put(cx, made, 0, f)) return NULL;
    ((supplied_function *)made->data)->supplier = supplier;
    return made;
}

rv_fn *rv_take_supplier(rv_ctx *cx, rv_fn *f) {
    if (!f || f->kind != RV_FUNCTION || rv_class_of(f) != &supplied_class) return f;
    cx->supplier = &((supplied_function *)f->data)->supplier;
    return f->cells[0];
}

static const rv_compiled_plan *supply_listed(rv_ctx *cx, const rv_bound_plan *bound, const void *list) {
    (void)cx;
    const rv_compiled_plan *const *plans = list;
    while (*plans && !rv_suits(*plans, bound)) plans++;
    return *plans;
}

rv_fn *rv_with_compiled_plans(rv_ctx *cx, rv_fn *f, const rv_compiled_plan *const *plans) {
    rv_frame frame = rv_enter(cx, "rv_with_compiled_plans");
    return rv_leave(cx, frame,
                    rv_present(cx, plans) ? rv_with_supplier(cx, f, (rv_supplier){supply_listed, plans}) : NULL);
}
