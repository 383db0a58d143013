/* What the planner's files share. A nest is planned in three steps:
 *
 *   survey.c   From the results backward, with a loop for every axis, finds each position at which each part is
 *              asked for. keeping.c decides which parts become stages; the others ask their own operands.
 *   roles.c    Merges loops, and gives each a role, by what that would cost.
 *   lower.c    Turns what was asked for into instructions.
 *
 * stages.c drives that for each stage, and sizes.c has the algebra of sizes and positions. */
#pragma once

#include "plan/plan.h"
#include "plan/table.h"

enum {
    RV_SHORT_AXIS = 16,  /* a longer one is never unrolled */
    RV_WIDEST_PIXEL = 4, /* in channels */
    RV_MOST_OUTPUTS = 16,
    RV_WIDEST_WINDOW = 64, /* kept rows that an inner loop may visit again and again */
    RV_MOST_COPIES = 64    /* that unrolling may make of an instruction */
};

/* What is known about a part before any nest is planned, and what has been decided since. */
typedef struct rv_facts {
    double size, cost; /* elements, and the work of computing one where it is used, in additions */
    int generation, users;
    bool is_flat;     /* as a node's */
    bool is_reshaped; /* it may be asked for past the end of its last axis, so it must lie in row-major order */
    bool is_serial, is_covered;

    bool is_whole;
    rv_reason reason;
    int innermost;
    int given_stage, whole_stage; /* or RV_NONE */
    int inlining_pass, inlining_passes;
    double reuse;      /* by the nests of that pass */
    bool shares_rows;  /* between those nests */
    int first_request; /* in this nest, or RV_NONE */
} rv_facts;

/* A part at a position. Here, a source past the loops is the number of another request. */
typedef struct rv_request {
    int part;
    int overruns; /* it is asked for by row-major position, along its last axis */
    rv_position at[RV_MAX_RANK];

    uint64_t loops;
    int next;       /* of the same part */
    int stage;      /* where it is read from, or RV_NONE if it is computed here */
    int loop;       /* that it folds over */
    bool is_output; /* of the nest, so it is computed here whatever else holds */
} rv_request;

/* A loop while it is being planned. */
typedef struct rv_draft_loop {
    double length;
    bool is_long, is_main; /* a main loop runs over an axis of the stage */
    bool must_unroll, may_unroll, may_merge;
    bool may_be_lanes, may_be_rows, must_be_lanes;
    bool is_recurrence;
    int position; /* while it is unrolled */
} rv_draft_loop;

typedef struct rv_output {
    int part, request;
    rv_size_id origin[RV_MAX_RANK];
    rv_position position; /* in the stage */
} rv_output;

/* The instruction for one copy of a request. */
typedef struct rv_lowered {
    int request, copy;
    int instruction;
} rv_lowered;

typedef struct rv_sized_formula {
    rv_formula formula;
    int64_t value; /* for the arguments at hand */
} rv_sized_formula;

typedef struct rv_planner {
    rv_ctx *cx;
    const rv_outline *outline;
    rv_facts *facts;
    rv_plan plan;           /* whose stages, nests, loops and instructions are being filled in */
    int capacity;           /* of each of those */
    bool is_full, is_stale; /* it must start again: with more room, or since a decision has changed */
    rv_table formulas, assumptions, addends;
    int first_formula, last_generation;
    double largest_array;

    /* The nest at hand. */
    int stage, output_count, loop_count;
    rv_output outputs[RV_MOST_OUTPUTS];
    rv_loop loops[RV_MOST_LOOPS];
    rv_draft_loop drafts[RV_MOST_LOOPS];
    uint64_t pixels, channels; /* loads that vary with the first loop are repeated along the second: see roles.c */
    rv_table requests, lowered, instructions;
    rv_position *positions; /* room for one for each request and output */
} rv_planner;

static inline const rv_part *rv_part_at(const rv_planner *p, int part) { return &p->outline->parts[part]; }
static inline rv_request *rv_request_at(const rv_planner *p, int request) { return rv_table_at(&p->requests, request); }
static inline const rv_addend *rv_addend_at(const rv_planner *p, rv_position at) {
    return rv_table_at(&p->addends, at);
}

/* sizes.c */

int64_t rv_value_of(const rv_planner *p, rv_size_id size);
rv_size_id rv_add_sizes(rv_planner *p, rv_size_id a, rv_size_id b);
rv_size_id rv_multiply_sizes(rv_planner *p, rv_size_id a, rv_size_id b);
rv_size_id rv_constant_size(rv_planner *p, int64_t value);
/* These are assumptions: the plan will serve only arguments that give the same answers. */
bool rv_are_equal(rv_planner *p, rv_size_id a, rv_size_id b);
bool rv_exceeds(rv_planner *p, rv_size_id size, int64_t limit);
int64_t rv_pinned(rv_planner *p, rv_size_id size);

rv_position rv_multiple_of(rv_planner *p, int source, rv_size_id factor);
/* a + factor * b */
rv_position rv_add_positions(rv_planner *p, rv_position a, rv_position b, rv_size_id factor);
/* The loops that a position of the survey depends on, and those that it does so through another request. */
uint64_t rv_loops_of(const rv_planner *p, rv_position position);
uint64_t rv_indirect_loops_of(const rv_planner *p, rv_position position);
bool rv_is_indirect(const rv_planner *p, rv_position position);
/* The row-major position, counting only axes [first, end) of a shape. */
rv_position rv_flattened(rv_planner *p, const rv_position *at, const rv_size_id *shape, int first, int end);

/* stages.c */

int rv_given_stage(rv_planner *p, int part);
int rv_whole_stage(rv_planner *p, int part, rv_reason reason, int innermost);
int rv_row_stage(rv_planner *p, int part, rv_reason reason, int key_rank, bool is_banded);
/* Where the element of a stage's part lies in it. */
rv_position rv_position_in(rv_planner *p, int stage, const rv_position *at);

/* survey.c */

/* Opens the loops of the nest whose outputs are set, and finds all its requests. */
void rv_survey(rv_planner *p);
/* What a request that is computed here asks of an operand. */
int rv_operand_request(rv_planner *p, int request, int operand);
/* A loop and all that enclose it. */
uint64_t rv_enclosing(const rv_planner *p, int loop);
/* Where an operand of a pieces part starts along its axis. */
rv_size_id rv_piece_origin(rv_planner *p, int part, int operand);

/* keeping.c: the stage that this nest reads a part from, or RV_NONE if it computes it. */
int rv_choose_keeping(rv_planner *p, int part);

/* roles.c */
void rv_choose_roles(rv_planner *p);

/* lower.c: adds the nest to the plan. */
void rv_lower(rv_planner *p);
