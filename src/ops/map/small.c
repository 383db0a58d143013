#include "ops/map/small.h"
#include "array/scope.h"
#include "array/view.h"
#include "kernels/convert.h"
#include "kernels/rule.h"
#include "ops/map/defer.h"

#include <string.h>

static bool compares(rv_op op) { return op >= RV_EQ && op <= RV_GE; }

/* NULL unless the operands have one dtype, in which the operation is done. */
static inline rv_map_kernel *kernel_if_alike(rv_isa isa, rv_op op, const rv_array *a, const rv_array *b) {
    bool computes = op <= RV_MOD || op == RV_MIN || op == RV_MAX;
    return (compares(op) || computes) && a->dtype == b->dtype ? rv_kernel_of(rv_rule_of(op), isa, a->dtype) : NULL;
}

rv_array *rv_combine_alike(rv_ctx *cx, rv_op op, const rv_array *a, const rv_array *b) {
    if (rv_failed(cx) || !a || !b || !a->contiguous || !b->contiguous) return NULL;
    if (a->rank != b->rank || a->size > RV_SMALL) return NULL;
    for (int i = 0; i < a->rank; i++)
        if (a->shape[i] != b->shape[i]) return NULL;
    rv_map_kernel *kernel = kernel_if_alike(cx->isa, op, a, b);
    if (!kernel) return NULL;

    rv_frame frame = rv_enter(cx, rv_op_name(op));
    rv_array *result = rv_new(cx, compares(op) ? RV_BOOL : a->dtype, a->rank, a->shape);
    if (!result || kernel(result->data, (const void *[]){a->data, b->data}, a->size)) return rv_leave(cx, frame, NULL);
    result->weak = a->weak && b->weak;
    rv_step_out(cx, frame);
    return result;
}

/* The operand as `size` elements of `dtype`, in `spare`. NULL if the dtype cannot hold it. */
static const void *converted(rv_isa isa, const rv_array *x, rv_dtype dtype, int64_t size, uint64_t *spare) {
    static const uint64_t repeaters[] = {0x0101010101010101, 0x0001000100010001, 0x0000000100000001, 1};
    const rv_convert_kernels *converts = rv_convert_for(isa);
    if (rv_must_fit(dtype, x->dtype) && !converts->fits(dtype, x->data, x->dtype, x->size)) return NULL;
    spare[0] = 0;
    converts->cast(spare, dtype, x->data, x->dtype, x->size);
    if (x->size == size) return spare;
    uint64_t word = spare[0] * repeaters[rv_width_index(dtype)];
    for (int64_t i = 0; i * 8 < size * rv_width(dtype); i++) spare[i] = word;
    return spare;
}

/* The operand that has the result's shape, or NULL if the call is not small and simple. */
static inline const rv_array *widest_of(rv_array *const *args, int count) {
    const rv_array *widest = args[0];
    for (int i = 1; i < count; i++)
        if (args[i]->rank > widest->rank) widest = args[i];
    for (int i = 0; i < count; i++)
        if (!args[i]->contiguous || (args[i] != widest && args[i]->size != 1 && !rv_same_shape(args[i], widest)))
            return NULL;
    return widest->size > 0 && widest->size <= RV_SMALL ? widest : NULL;
}

static inline bool run_kernel(rv_isa isa, rv_op op, rv_plan plan, rv_array *const *args, int count, int64_t size,
                              void *out) {
    if (plan.working != plan.common || plan.working == RV_ANY) return false;
    uint64_t spare[3][RV_SMALL];
    const void *in[3];
    for (int i = 0; i < count; i++) {
        rv_dtype dtype = op == RV_WHERE && !i ? RV_BOOL : plan.working;
        bool is_ready = args[i]->dtype == dtype && args[i]->size == size;
        in[i] = is_ready ? args[i]->data : converted(isa, args[i], dtype, size, spare[i]);
        if (!in[i]) return false;
    }
    rv_map_kernel *kernel = rv_kernel_of(rv_rule_of(op), isa, plan.working);
    return kernel && !kernel(out, in, size);
}

rv_array *rv_compute_small(rv_ctx *cx, rv_op op, rv_plan plan, rv_array *const *args, int count) {
    const rv_array *widest = widest_of(args, count);
    rv_array *result = widest ? rv_new(cx, plan.result, widest->rank, widest->shape) : NULL;
    if (!result || !run_kernel(cx->isa, op, plan, args, count, result->size, result->data)) return NULL;
    result->weak = plan.weak;
    return result;
}

static rv_plan plan_for(rv_isa isa, rv_op op, rv_array *const *args) {
    rv_dtype dtype = args[0]->dtype;
    if (!kernel_if_alike(isa, op, args[0], args[1])) return rv_plan_op(op, args);
    return (rv_plan){dtype, dtype, compares(op) ? RV_BOOL : dtype, args[0]->weak && args[1]->weak};
}

static bool is_spare_atom(const rv_array *x) { return !x->cell_count && rv_is_exclusive(x); }

rv_array *rv_try_operator(rv_ctx *cx, rv_op op, rv_array **args) {
    if (!args[0]->contiguous || !args[1]->contiguous || op == RV_POW) return NULL;
    int spare = args[0]->rank || args[1]->rank ? -1 : is_spare_atom(args[0]) ? 0 : is_spare_atom(args[1]) ? 1 : -1;
    if (spare < 0 && rv_greater(args[0]->size, args[1]->size) > RV_SMALL) return NULL;
    rv_plan plan = plan_for(cx->isa, op, args);
    if (spare < 0) {
        rv_frame frame = rv_enter(cx, NULL);
        return rv_leave_holding(cx, frame, rv_compute_small(cx, op, plan, args, 2));
    }
    uint64_t element = 0;
    if (!run_kernel(cx->isa, op, plan, args, 2, 1, &element)) return NULL;
    rv_array *result = args[spare];
    args[spare] = NULL;
    result->dtype = plan.result;
    result->weak = plan.weak;
    memcpy(result->data, &element, sizeof element); /* any array that owns its memory has that much */
    return result;
}
