/* What a run does to the values in its variables and on its stack. */
#include "array/describe.h"
#include "array/packed.h"
#include "coerce/copy.h"
#include "graph/view.h"
#include "lang/machine.h"
#include "run/compute.h"
#include "run/faults.h"
#include "run/store.h"

void rv_hold(rv_ctx *cx, rv_array **place, rv_array *value) {
    rv_array *old = *place;
    *place = rv_share(value);
    rv_recycle(cx, old);
}

bool rv_settle(rv_ctx *cx, rv_array *const *values, int count) {
    for (int i = 0; i < count; i++)
        if (values[i]) rv_known(cx, values[i]);
    return !rv_failed(cx);
}

bool rv_is_true(rv_ctx *cx, rv_array *condition) {
    if (!rv_given(cx, condition)) return false;
    if (rv_is_dense(condition) && rv_is_atom(condition))
        return condition->dtype == RV_BOOL ? *condition->data != 0 : rv_to_bool(cx, condition);
    if (rv_is_atom(condition))
        return rv_fail(cx, RV_ERROR_TYPE, "a condition must be a bool or a number, not %s",
                       rv_describe(condition).text);
    return rv_fail(cx, RV_ERROR_SHAPE,
                   "a condition must be one value, not %s; write any(c) or all(c), or c ? a : b to choose element by "
                   "element",
                   rv_describe(condition).text);
}

void rv_unshare(const rv_run *run, const rv_array *x) {
    if (!rv_known(run->cx, (rv_array *)x) || !rv_is_dense(x) || x->borrowed || rv_is_exclusive(x)) return;
    rv_settle_faults(run->cx);
    for (int i = 0; i < run->body->variable_count + run->body->stack_size; i++) {
        rv_array *part = run->slots[i];
        if (part && rv_is_node(part) && rv_may_overlap(run->cx, x, part)) rv_compute_unless_faulty(run->cx, part);
        if (!part || !rv_is_dense(part) || rv_owner_of_elements(part) != rv_owner_of_elements(x) ||
            part->size >= x->size)
            continue;
        rv_frame frame = rv_enter(run->cx, NULL);
        rv_array *copy = rv_with_weakness(run->cx, rv_copy(run->cx, part, part->dtype), part->weak);
        if (copy) rv_hold(run->cx, &run->slots[i], copy);
        rv_leave(run->cx, frame, NULL);
    }
}

static bool is_unknown(const rv_array *value) {
    for (int64_t i = 0; value && value->pending && value->kind == RV_RECORD && i < value->size; i++)
        if (is_unknown(value->cells[i])) return true;
    return value && !rv_is_computable(rv_leaves_of(value));
}

bool rv_has_unknown(const rv_array *x, rv_array *const *values, int count) {
    for (int i = 0; i < count; i++)
        if (is_unknown(values[i])) return true;
    return is_unknown(x);
}

bool rv_prepare_update(const rv_run *run, const rv_array *x, rv_array *const *operands, int count) {
    bool has_no_memory = rv_is_node(x) || (rv_is_dense(x) && x->borrowed) || rv_has_unknown(x, operands, count);
    if (!has_no_memory && rv_settle(run->cx, operands, count)) rv_unshare(run, x);
    return !rv_failed(run->cx);
}
