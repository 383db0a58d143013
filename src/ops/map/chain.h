/* What the files behind ops/map/defer.h share. */
#pragma once

#include "loop/node.h"
#include "ops/map/defer.h"

/* One element-wise call, before its types are known. */
typedef struct rv_call_site {
    rv_node_kind kind;
    rv_op op;       /* RV_WHERE, RV_AND or RV_OR for the guarded kinds */
    rv_dtype dtype; /* of a cast */
    int count;
} rv_call_site;

/* The call on numeric or deferred arguments (defer.c), and on any others (defer_lists.c). */
rv_array *rv_defer_numeric(rv_ctx *cx, const rv_call_site *call, rv_array *const *args);
rv_array *rv_defer_general(rv_ctx *cx, const rv_call_site *call, rv_array *const *args);

/* Clears the current error, and returns a pending atom that raises it again when it is run. It is for a cell of a list,
 * which a guard may yet leave out. NULL if the error is not the fault of an element. */
rv_array *rv_defer_error(rv_ctx *cx);

/* Fills in the node's `steps`, `can_fault` and names from its operands and the context. */
rv_array *rv_new_node(rv_ctx *cx, rv_node node, rv_dtype dtype, int rank, const int64_t *shape,
                      rv_array *const *operands, int count);

/* One item of a deferred value, still deferred. */
rv_array *rv_defer_item(rv_ctx *cx, rv_array *x, int64_t index);

static inline bool rv_is_numeric(const rv_array *x) { return x->kind == RV_NUMERIC || x->kind == RV_DEFERRED; }
