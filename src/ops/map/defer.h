/* Fusion. An element-wise call can be deferred: types and shapes are checked at once, but the work waits until
 * rv_force, rv_store or a reader runs the whole chain in one pass. Small and ragged operands are computed at once,
 * unless that faults. A pending value must be run, or its faults are lost; only functions that say so accept one. */
#pragma once

#include "array/function.h"

/* The name in the language, and the number of arguments. */
const char *rv_op_name(rv_op op);
int rv_op_arity(rv_op op);
bool rv_op_commutes(rv_op op);

/* All of these accept pending arguments, and may give a pending result. */

rv_array *rv_defer(rv_ctx *cx, rv_op op, rv_array *const *args, int count);
rv_array *rv_defer_cast(rv_ctx *cx, rv_array *x, rv_dtype dtype);
/* `?:`, `&&` and `||` on arrays: a fault in an element that is not selected is no error. */
rv_array *rv_defer_choose(rv_ctx *cx, rv_array *condition, rv_array *yes, rv_array *no);
rv_array *rv_defer_both(rv_ctx *cx, rv_array *a, rv_array *b);
rv_array *rv_defer_either(rv_ctx *cx, rv_array *a, rv_array *b);
/* rv_permuted and rv_stretched (array/view.h) for a numeric or deferred x. */
rv_array *rv_defer_permute(rv_ctx *cx, rv_array *x, const int *axes);
rv_array *rv_defer_stretch(rv_ctx *cx, rv_array *x, int rank, const int64_t *shape);

/* A numeric x rotated left by 0 <= shift < length, read in place by the chain that uses it. That pays only when the
 * elements from `axis` on number RV_ROTATE_SPAN or more. */
enum { RV_ROTATE_SPAN = 256 };
rv_array *rv_defer_rotate(rv_ctx *cx, rv_array *x, int axis, int64_t shift);

/* Runs a pending value. Any other is returned as it is. */
rv_array *rv_force(rv_ctx *cx, rv_array *value);

/* As rv_force, but a value that faults is returned unrun, since a guard may yet leave the fault out. */
rv_array *rv_force_unless_faulty(rv_ctx *cx, rv_array *value);
/* Whether that has left a numeric value unrun. */
bool rv_is_faulty(const rv_array *value);

/* Calls a function value. rv_apply_deferred may give a pending result; both accept pending arguments. */
rv_array *rv_apply(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count);
rv_array *rv_apply_deferred(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count);

static inline rv_array *rv_apply2(rv_ctx *cx, rv_fn *f, rv_array *a, rv_array *b) {
    return rv_apply(cx, f, (rv_array *[]){a, b}, 2);
}
