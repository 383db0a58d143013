/* The data of an RV_DEFERRED value: one step of an element-wise chain, with its types already settled. */
#pragma once

#include "array/value.h"

#include <ravel/function.h>

typedef enum rv_node_kind {
    RV_NODE_OP,        /* `op` on the cells, each converted to `working` */
    RV_NODE_CHOOSE,    /* cells[0] ? cells[1] : cells[2], where faults in unchosen elements do not count */
    RV_NODE_BOTH,      /* cells[0] && cells[1], likewise */
    RV_NODE_EITHER,    /* cells[0] || cells[1], likewise */
    RV_NODE_CAST,      /* cells[0] in this value's dtype */
    RV_NODE_FIT,       /* the same, but a value that the dtype refuses (see rv_may_refuse) is a fault */
    RV_NODE_PARAMETER, /* argument number `axis` of a function that is being traced */
    RV_NODE_ROTATE     /* the numeric cells[0], rotated left by `shift` along `axis` */
} rv_node_kind;

typedef struct rv_node {
    rv_node_kind kind;
    rv_op op;
    rv_dtype working; /* RV_ANY for a comparison that no dtype can make exactly */
    int axis;
    int64_t shift;
    int steps;                  /* in the whole chain, which is kept short */
    bool can_fault;             /* anywhere in the chain */
    bool *untraceable;          /* set in a chain on parameters, to note that the trace has lost something */
    const char *name, *op_name; /* for messages: the function that was called, and `op` */
    const char *place;          /* the context's when it was made; only compared, since the program may be gone */
} rv_node;

static inline rv_node *rv_node_of(const rv_array *deferred) { return (rv_node *)deferred->data; }

/* Whether it depends on the parameters of a trace, so that only a stepper can run it. */
static inline bool rv_is_traced(const rv_array *x) { return x->kind == RV_DEFERRED && rv_node_of(x)->untraceable; }
