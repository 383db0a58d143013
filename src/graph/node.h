/* The graph says what is to be computed. A node is a value of kind RV_NODE: it has a shape and a dtype, its cells are
 * its operands, and its data is an rv_node. An operand is another node or a stored array. No node is empty.
 *
 * Nothing here computes anything. Once run/ has, the node turns into an ordinary array, for all who hold it. */
#pragma once

#include "array/describe.h"
#include "array/value.h"
#include "kernels/rule.h"

typedef enum rv_node_kind {
    RV_STORED_NODE,     /* no node has this kind: it is how a plan sees an array */
    RV_INPUT_NODE,      /* stands for an array that is not here yet, and so can only be planned */
    RV_INDEX_NODE,      /* 0, 1, 2, ... */
    RV_MAP_NODE,        /* `rule` on the operands, which broadcast, each converted to `working` */
    RV_CAST_NODE,       /* the operand in this dtype. If it can fault, a value that the dtype refuses does. */
    RV_VIEW_NODE,       /* the operand at positions that step evenly: see rv_view_axes */
    RV_RESHAPE_NODE,    /* the operand's elements in row-major order */
    RV_PIECES_NODE,     /* the operands, end to end along `axis` */
    RV_GATHER_NODE,     /* operand 0, at the positions of `axis` that operand 1 holds. The three have one rank. */
    RV_REDUCE_NODE,     /* the operand folded along `axis`, which stays with length 1, or one for each `block` */
    RV_SCAN_NODE,       /* the running fold of operand 0 along `axis`, from operand 1 */
    RV_CARRY_NODE,      /* a recurrence's value one position earlier along `axis`, starting with the operand */
    RV_RECURRENCE_NODE, /* operand 0, which is made from the carry that is operand 1; or only its last position */
    RV_CALL_NODE,       /* what only its shortcut can give. That is called before any plan would meet it. */
    RV_COMPLEX_NODE,    /* the operand's last axis as complex numbers. No plan meets it: see pairs.h. */
} rv_node_kind;

/* The values that an integer or bool node can have. A u64 past the greatest i64 counts as that. */
typedef struct rv_bounds {
    int64_t low, high;
} rv_bounds;

/* How a reduction or a scan folds. */
typedef struct rv_folding {
    uint8_t op;    /* an associative rv_op */
    uint8_t ways;  /* of a float sum: the totals that its elements are dealt to. See kernels/sum.h. */
    bool position; /* the result is where the minimum or maximum is */
    bool skipnan;  /* a minimum or maximum passes over NaN, and is infinite if that leaves nothing */
} rv_folding;

/* What did not fit, if a node whose fault is a total's has one. */
typedef struct rv_total_fault {
    rv_phrase items;
    rv_dtype dtype;
} rv_total_fault;

/* Gives an array straight from stored arguments: see rv_shortcut_node. */
typedef rv_array *rv_shortcut(rv_ctx *cx, rv_array *const *arguments);

typedef struct rv_node {
    rv_node_kind kind;
    const rv_rule *rule;
    rv_dtype working; /* what a map's kernel takes, which its bounds may make narrower than its dtype */
    rv_dtype lanes;   /* a dtype that holds every value, for keeping them while a pass runs */
    rv_bounds bounds;
    rv_folding folding;
    int axis;
    int64_t block;         /* of a reduction: how many elements each result takes, or 0 for the whole axis */
    rv_shortcut *shortcut; /* of a cast or a call, whose cells after the first are then the arguments */

    bool can_fault; /* it may, and has not yet been seen not to */
    bool is_total;  /* its fault is a sum's or a product's, and its details are an rv_total_fault */
    bool is_open;   /* it or an element-wise operand has faults that a condition may yet leave out: see faults.h */
    bool covers;    /* a view that reads every element of its operand */
    bool is_flat;   /* running past the end of its last axis leads through all its elements in order */
    bool needs_input, is_serial; /* it depends on an input node, or on a carry whose recurrence is still to come */
    bool has_calls;              /* a call node may be among its operands, or theirs */
    bool is_product;             /* a call that can be cut into blocks of rows: see blocks.h */
    bool was_computed;           /* by an evaluation that did not store it */

    int depth;                /* of the longest chain of nodes that ends here */
    int64_t work;             /* the elements of the largest array or node in those chains */
    int64_t number;           /* nodes are numbered as they are made, which is the order of their faults */
    const char *name, *place; /* for messages. The place is only compared, since its program may be gone. */

    uint64_t visit; /* for a walk over the graph, with what it found here */
    union {
        int part;
        rv_array *replacement;
    };
    int64_t details[]; /* a view's, or a total's */
} rv_node;

static inline rv_node *rv_node_of(const rv_array *x) { return (rv_node *)x->data; }
static inline rv_total_fault *rv_total_fault_of(const rv_array *x) { return (rv_total_fault *)(rv_node_of(x) + 1); }
static inline bool rv_is_node_of(const rv_array *x, rv_node_kind kind) {
    return rv_is_node(x) && rv_node_of(x)->kind == kind;
}
/* Whether x has elements to give, now or once it is computed. */
static inline bool rv_is_computable(const rv_array *x) {
    return !rv_is_node(x) || !(rv_node_of(x)->needs_input || rv_node_of(x)->is_serial);
}

/* Starts a walk, and marks a node as met on it. False if it had been. */
static inline void rv_begin_walk(rv_ctx *cx) { cx->walks++; }
static inline bool rv_first_visit(const rv_ctx *cx, const rv_array *x) {
    bool is_first = rv_node_of(x)->visit != cx->walks;
    rv_node_of(x)->visit = cx->walks;
    return is_first;
}

/* A strong node that has `like`'s own fields, and takes the rest from its operands and the context. Its bounds are its
 * dtype's, and its details are the caller's to fill. Takes NULL operands after an error. */
rv_array *rv_new_node(rv_ctx *cx, const rv_node *like, rv_dtype dtype, int rank, const int64_t *shape,
                      rv_array *const *operands, int count, int64_t detail_bytes);
/* For a node that does the work of `original` on other operands: it has its bounds, and reports faults as it would. */
static inline void rv_take_place_of(rv_node *copy, const rv_node *original) {
    copy->bounds = original->bounds, copy->lanes = original->lanes;
    copy->name = original->name, copy->place = original->place, copy->number = original->number;
}
rv_array *rv_input_node(rv_ctx *cx, rv_dtype dtype, int rank, const int64_t *shape);
/* 0 to length - 1, in i64. */
rv_array *rv_index_node(rv_ctx *cx, int64_t length);

/* The node x, with a quicker way to the same bits, which is taken if x is computed whole and for its own sake. The
 * arguments, at most four, are stored arrays or nodes with shortcuts. Nothing in x may fault. */
rv_array *rv_shortcut_node(rv_ctx *cx, rv_array *x, rv_shortcut *shortcut, rv_array *const *arguments, int count);

/* Turns the call nodes that x depends on into arrays. False after an error. */
bool rv_make_calls(rv_ctx *cx, rv_array *x);

/* Turns a node into a view of `stored`, which has its shape and dtype. */
void rv_become(rv_ctx *cx, rv_array *node, rv_array *stored);
