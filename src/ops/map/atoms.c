/* An operator on two single numbers, which is most of what a lambda does when it runs item by item. The types and the
 * kernel are those of any other call. What is saved is the frames, the shapes and, often, the result's memory. */
#include "array/scope.h"
#include "kernels/convert.h"
#include "kernels/map.h"
#include "ops/builtin.h"
#include "ops/map/defer.h"
#include "ops/types.h"

#include <string.h>

static bool is_number(const rv_array *x) { return x->contiguous && rv_is_atom(x); }

static rv_plan plan_for(rv_op op, rv_array *const *args) {
    rv_dtype dtype = args[0]->dtype;
    rv_rule rule = rv_op_rule(op);
    bool is_settled = dtype == args[1]->dtype && (dtype == RV_I64 || dtype == RV_F64) &&
                      (rule == RV_ARITHMETIC_RULE || rule == RV_COMPARISON_RULE);
    if (!is_settled) return rv_plan_op(op, args);
    return (rv_plan){dtype, dtype, rule == RV_COMPARISON_RULE ? RV_BOOL : dtype, args[0]->weak && args[1]->weak};
}

/* NULL if the dtype cannot hold it. */
static const void *element_as(rv_isa isa, const rv_array *x, rv_dtype dtype, uint64_t *spare) {
    if (x->dtype == dtype) return x->data;
    if (rv_is_integer(dtype) && !rv_convert_for(isa)->fits(dtype, x->data, x->dtype, 1)) return NULL;
    rv_convert_for(isa)->cast(spare, dtype, x->data, x->dtype, 1);
    return spare;
}

static rv_array *room_for_result(rv_ctx *cx, rv_array **args) {
    for (int i = 0; i < 2; i++) {
        rv_array *x = args[i];
        if (x->cell_count || !rv_is_exclusive(x)) continue;
        args[i] = NULL;
        return x;
    }
    rv_frame frame = rv_enter(cx, NULL);
    return rv_leave_holding(cx, frame, rv_new(cx, RV_I64, 0, NULL));
}

rv_array *rv_combine_atoms(rv_ctx *cx, rv_op op, rv_array **args) {
    if (!is_number(args[0]) || !is_number(args[1]) || op == RV_POW) return NULL;
    rv_plan plan = plan_for(op, args);
    rv_map_kernel *kernel = plan.working == RV_ANY ? NULL : rv_map_for(cx->isa)->op[op][plan.working];
    if (!kernel || plan.working != plan.common) return NULL;
    uint64_t spare[2], element = 0;
    const void *in[3] = {element_as(cx->isa, args[0], plan.working, &spare[0]),
                         element_as(cx->isa, args[1], plan.working, &spare[1])};
    if (!in[0] || !in[1] || kernel(&element, in, 1)) return NULL;

    rv_array *result = room_for_result(cx, args);
    if (!result) return NULL;
    result->dtype = plan.result;
    result->weak = plan.weak;
    memcpy(result->data, &element, sizeof element); /* any array that owns its memory has that much to spare */
    return result;
}
