#include "ops/map/small.h"
#include "array/scope.h"
#include "kernels/map.h"
#include "ops/map/defer.h"

rv_array *rv_combine_alike(rv_ctx *cx, rv_op op, const rv_array *a, const rv_array *b) {
    bool compares = op >= RV_EQ && op <= RV_GE, computes = op <= RV_MOD || op == RV_MIN || op == RV_MAX;
    if (!(compares || computes) || rv_failed(cx) || !a || !b || !a->contiguous || !b->contiguous) return NULL;
    if (a->dtype != b->dtype || a->rank != b->rank || a->size > RV_SMALL) return NULL;
    for (int i = 0; i < a->rank; i++)
        if (a->shape[i] != b->shape[i]) return NULL;
    rv_map_kernel *kernel = rv_map_for(cx->isa)->op[op][a->dtype];
    if (!kernel) return NULL;

    rv_frame frame = rv_enter(cx, rv_op_name(op));
    rv_array *result = rv_new(cx, compares ? RV_BOOL : a->dtype, a->rank, a->shape);
    if (!result || kernel(result->data, (const void *[]){a->data, b->data}, a->size)) return rv_leave(cx, frame, NULL);
    result->weak = a->weak && b->weak;
    cx->function = frame.function; /* the result is all that the frame holds */
    return result;
}
