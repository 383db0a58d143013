/* One element-wise call, before its types are known. */
#pragma once

#include "coerce/types.h"

typedef struct rv_call_site rv_call_site;
/* What a function does when an argument is complex, and the rest are numeric. */
typedef rv_array *rv_complex_form(rv_ctx *cx, const rv_call_site *call, rv_array *const *args);

struct rv_call_site {
    const rv_rule *rule; /* NULL for a cast */
    rv_dtype dtype;      /* of a cast */
    bool selects;        /* it is ?:, && or ||, whose first argument decides where the others count */
    rv_op op;            /* the rule's, or RV_OP_COUNT */
    int count;
    rv_complex_form *on_complex; /* NULL if it takes only real numbers */
};

static inline rv_call_site rv_call_of(const rv_rule *rule) {
    return (rv_call_site){rule, .op = rule->op, .count = rule->arity};
}

/* The call on numeric arguments (numbers.c), and on any others (lists.c). */
rv_array *rv_call_on_numbers(rv_ctx *cx, const rv_call_site *call, rv_array *const *args);
rv_array *rv_call_on_lists(rv_ctx *cx, const rv_call_site *call, rv_array *const *args);

/* The planned engine's `operate` (run/engine.h). */
rv_array *rv_record_call(rv_ctx *cx, const rv_call_site *call, const rv_types *types, rv_array *const *args);
/* x in `dtype`, or in one whose values that holds. */
rv_array *rv_as_operand(rv_ctx *cx, rv_array *x, rv_dtype dtype);
