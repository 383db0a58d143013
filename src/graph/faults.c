#include "graph/faults.h"

#include "array/packed.h"
#include "array/scope.h"

#include <string.h>

static bool list(rv_ctx *cx, rv_array *x) {
    if (cx->unchecked_count == cx->unchecked_capacity) {
        int capacity = cx->unchecked_capacity ? 2 * cx->unchecked_capacity : 64;
        rv_array **larger = rv_allocate(cx, (size_t)capacity * sizeof *larger);
        if (!larger) return false;
        if (cx->unchecked) {
            memcpy(larger, cx->unchecked, (size_t)cx->unchecked_count * sizeof *larger);
            rv_pool_give(NULL, cx->unchecked);
        }
        cx->unchecked = larger;
        cx->unchecked_capacity = capacity;
    }
    cx->unchecked[cx->unchecked_count++] = rv_share(x);
    return true;
}

rv_array *rv_note_faults(rv_ctx *cx, rv_array *x) {
    if (!x || !rv_is_unchecked(x)) return x;
    rv_node *node = rv_node_of(x);
    if (cx->guarded && (node->kind == RV_MAP_NODE || node->kind == RV_CAST_NODE)) {
        node->is_open = true;
        return x;
    }
    return list(cx, x) ? x : NULL;
}

rv_array *rv_commit_faults(rv_ctx *cx, rv_array *x) {
    if (!x || !rv_is_open(x)) return x;
    rv_node *node = rv_node_of(x);
    node->is_open = false;
    for (int64_t i = 0; i < x->cell_count; i++) rv_commit_faults(cx, x->cells[i]);
    return !node->can_fault || list(cx, x) ? x : NULL;
}

bool rv_commit_all(rv_ctx *cx, rv_array *const *values, int count) {
    for (int i = 0; i < count; i++) {
        rv_array *x = values[i] ? rv_leaves_of(values[i]) : NULL;
        if (x && x->pending && x->kind != RV_RECORD && !(rv_is_node(x) ? rv_commit_faults : rv_computed)(cx, x))
            return false;
    }
    return true;
}

void rv_prune_faults(rv_ctx *cx, bool all) {
    int kept = 0;
    for (int i = 0; i < cx->unchecked_count; i++) {
        if (!all && rv_is_unchecked(cx->unchecked[i]))
            cx->unchecked[kept++] = cx->unchecked[i];
        else
            rv_recycle(cx, cx->unchecked[i]);
    }
    cx->unchecked_count = kept;
}

bool rv_has_serial_faults(const rv_ctx *cx) {
    for (int i = 0; i < cx->unchecked_count; i++)
        if (rv_is_unchecked(cx->unchecked[i]) && rv_node_of(cx->unchecked[i])->is_serial) return true;
    return false;
}

void rv_drop_serial_faults(rv_ctx *cx) {
    for (int i = cx->unchecked_count; i-- > 0;) {
        rv_array *x = cx->unchecked[i];
        if (!rv_is_node(x) || !rv_node_of(x)->is_serial) continue;
        cx->unchecked[i] = cx->unchecked[--cx->unchecked_count];
        rv_recycle(cx, x);
    }
}

/* The data of a pending null. */
typedef struct waiting_error {
    rv_status status;
    const char *place;
    char message[];
} waiting_error;

rv_array *rv_take_error(rv_ctx *cx) {
    waiting_error error = {cx->status, cx->error_place};
    if (error.status != RV_ERROR_OVERFLOW && error.status != RV_ERROR_VALUE && error.status != RV_ERROR_TYPE &&
        error.status != RV_ERROR_SHAPE)
        return NULL;
    cx->status = RV_OK;
    size_t bytes = strlen(cx->message) + 1;
    rv_array *atom = rv_new_value(cx, RV_NULL, 0, 0, (int64_t)(sizeof error + bytes));
    if (!atom) return NULL;
    atom->pending = true;
    *(waiting_error *)atom->data = error;
    memcpy(((waiting_error *)atom->data)->message, cx->message, bytes);
    return atom;
}

void rv_raise_waiting_error(rv_ctx *cx, const rv_array *atom) {
    const waiting_error *error = (const waiting_error *)atom->data;
    const char *caller = cx->function;
    cx->function = NULL; /* the message has its name */
    rv_raise(cx, error->status, error->message);
    cx->function = caller;
    cx->error_place = error->place;
}

void rv_fail_on(rv_ctx *cx, const rv_rule *rule, rv_dtype dtype, const rv_array *first, const rv_array *last) {
    rv_phrase a = rv_describe_element(first->data, first->dtype), b = rv_describe_element(last->data, last->dtype);
    rv_number second = rv_load_number(last->data, last->dtype);
    bool negative = second.type == RV_I64 && second.i < 0;
    if (!rule) {
        rv_fail(cx, rv_is_float(first->dtype) && !rv_is_float(dtype) ? RV_ERROR_VALUE : RV_ERROR_OVERFLOW,
                "%s cannot hold the %s value %s; use cast to say how to convert it", rv_dtype_name(dtype),
                rv_dtype_name(first->dtype), a.text);
    } else if (rule->op == RV_OP_COUNT) { /* of the internal rules, only `index` faults */
        rv_fail(cx, RV_ERROR_INDEX, "index %s is out of range for an axis of length %s", a.text, b.text);
    } else if ((rule->op == RV_MOD || rule->op == RV_FLOOR_DIV) && second.i == 0) {
        rv_fail(cx, RV_ERROR_VALUE, "integer division by zero in %s(%s, 0)", rule->name, a.text);
    } else if (rule->op == RV_POW && negative) {
        rv_fail(cx, RV_ERROR_VALUE, "a negative integer power in pow(%s, %s); cast to a float first", a.text, b.text);
    } else if ((rule->op == RV_SHIFT_LEFT || rule->op == RV_SHIFT_RIGHT) && negative) {
        rv_fail(cx, RV_ERROR_VALUE, "a negative shift in %s(%s, %s)", rule->name, a.text, b.text);
    } else {
        rv_fail(cx, RV_ERROR_OVERFLOW, "overflow: %s(%s%s%s) does not fit %s", rule->name, a.text,
                rule->arity > 1 ? ", " : "", rule->arity > 1 ? b.text : "", rv_dtype_name(dtype));
    }
}
