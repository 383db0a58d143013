#include "run/conclude.h"

#include "array/packed.h"
#include "array/scope.h"
#include "graph/faults.h"
#include "run/compute.h"
#include "run/faults.h"

enum {
    LONGEST_CHAIN = 64, /* of nodes. So a loop that never looks at its values cannot grow a graph without bound. */
    LONGEST_OPEN_CHAIN = 256, /* the same, where computing it could raise a fault that a condition would leave out */
    LONGEST_INPUT_CHAIN = 2000,
    MOST_UNCHECKED = 64
};

/* Whether to go on recording a function's result. */
static void review(rv_ctx *cx, rv_array *x) {
    if (!rv_is_node(x)) return;
    const rv_node *node = rv_node_of(x);
    if (!rv_is_computable(x)) {
        if (node->depth > LONGEST_INPUT_CHAIN)
            rv_fail(cx, RV_ERROR_LIMIT, "a chain of operations is past the limit of %d", LONGEST_INPUT_CHAIN);
        return;
    }
    bool is_due = node->work <= cx->eager_limit || node->depth > LONGEST_CHAIN;
    if (is_due && (!node->is_open || node->depth > LONGEST_OPEN_CHAIN))
        rv_compute(cx, x);
    else if (is_due)
        rv_compute_unless_faulty(cx, x);
    if (cx->unchecked_count > MOST_UNCHECKED) rv_settle_faults(cx);
}

void rv_conclude(rv_ctx *cx, rv_array *result, bool is_recorded, bool is_outermost) {
    if (result && is_recorded) review(cx, rv_leaves_of(result));
    if (is_recorded) return;
    if (result) (is_outermost ? rv_compute : rv_unpack)(cx, result);
    if (!is_outermost) return;
    rv_settle_faults(cx);
    rv_prune_faults(cx, true);
}
