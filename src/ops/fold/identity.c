/* The identities of the built-in operators. As in NumPy, only one that works from both sides counts. */
#include "ops/fold/fold.h"

#include "ops/convert.h"

bool rv_op_is_associative(rv_op op) {
    switch (op) {
    case RV_ADD:
    case RV_MUL:
    case RV_MIN:
    case RV_MAX:
    case RV_AND:
    case RV_OR:
    case RV_XOR:
    case RV_BIT_AND:
    case RV_BIT_OR:
    case RV_BIT_XOR: return true;
    default: return false;
    }
}

rv_array *rv_identity(rv_ctx *cx, rv_op op, rv_dtype dtype) {
    if (!rv_op_is_associative(op) || op == RV_MIN || op == RV_MAX) return NULL;
    if (op == RV_BIT_AND && rv_is_integer(dtype)) return rv_scalar(cx, dtype, &(uint64_t){UINT64_MAX});
    return rv_copy(cx, rv_bool(cx, op == RV_MUL || op == RV_AND || op == RV_BIT_AND), dtype);
}
