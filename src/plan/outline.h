/* A graph as the planner sees it: a list of parts, operands first, in which equal nodes are one part. It holds no
 * address, no constant, and no length or stride but the smallest: those are the arguments of a plan. So one plan
 * serves every graph with the same outline, and an outline is the key of the cache. */
#pragma once

#include "graph/node.h"

/* A size is the number of a whole number that is known only when a plan runs. The first few stand for -4 to 4, the
 * next for the arguments, and the rest for what a plan works out from those. */
typedef int rv_size_id;
enum { RV_ZERO = 4, RV_ONE = 5, RV_FIRST_ARGUMENT = 9 };

/* The fields that are not explained here are its node's. It has no padding, so that outlines compare as bytes. */
typedef struct rv_part {
    const rv_rule *rule;
    int words; /* where its operands, shape and details start */
    uint16_t operand_count, word_count;
    uint8_t kind, dtype, working, lanes, rank, axis;
    rv_folding folding;
    bool can_fault, covers;
    bool is_contiguous, is_unaligned; /* of an array. The strides of an unaligned one are in bytes, not elements. */
    bool is_wanted;                   /* it is to be stored, as a result or for those who hold it */
    bool is_exact;                    /* a cast that changes no value */
} rv_part;

typedef enum rv_purpose {
    RV_TO_COMPUTE, /* store the roots, and check all that can fault */
    RV_TO_CHECK,   /* the same, with nothing stored */
    RV_TO_PROBE,   /* run the root's own elements only, to see whether one faults */
} rv_purpose;

typedef struct rv_outline {
    rv_purpose purpose;
    int part_count, word_count, argument_count, root_count;
    int target; /* the array that the one root is to be written to, or -1 */
    rv_part *parts;
    int *words;
    int *roots;
    int64_t *arguments;
    uint64_t hash;

    rv_array **values; /* for each part: its array, or the first of its nodes to have been made */
    rv_array **nodes;  /* all that were met */
    int node_count;
} rv_outline;

/* The frame owns the memory. `target` may be NULL. */
bool rv_outline_graph(rv_ctx *cx, rv_outline *outline, rv_purpose purpose, rv_array *const *roots, int count,
                      rv_array *target);

static inline const int *rv_operands(const rv_outline *outline, int part) {
    return outline->words + outline->parts[part].words;
}
static inline const rv_size_id *rv_part_shape(const rv_outline *outline, int part) {
    return rv_operands(outline, part) + outline->parts[part].operand_count;
}
/* An array's strides; a reduction's block; or a view's source and step for each axis, and then its origin. */
static inline const rv_size_id *rv_details(const rv_outline *outline, int part) {
    return rv_part_shape(outline, part) + outline->parts[part].rank;
}
static inline bool rv_is_blocked(const rv_outline *outline, int part) {
    return outline->parts[part].kind == RV_REDUCE_NODE && rv_details(outline, part)[0] != RV_ZERO;
}
static inline bool rv_is_given(const rv_part *part) {
    return part->kind == RV_STORED_NODE || part->kind == RV_INPUT_NODE;
}
