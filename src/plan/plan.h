/* A plan says how to compute an outline: the whole machine is on this page. run/ interprets it, and emit/ writes it out
 * as C.
 *
 * A stage is a part that is kept in memory. One that is stored whole is a pass; one that is kept a few rows at a time
 * is filled on demand, during the pass that reads it. Every other part is computed where it is used. A stage is filled
 * by nests, one for each of its pieces. A nest is a tree of loops, and instructions on single elements, each of which
 * belongs in the innermost loop that it depends on. A loop's role says how a runner should take its positions. */
#pragma once

#include "plan/outline.h"

enum {
    RV_NONE = -1,
    RV_MOST_LOOPS = 64,
    RV_PACKED_LANES = 64 /* rows of no more are laid end to end, so that one kernel call serves many */
};

/* Sizes past the arguments are worked out in order. A constant has its upper and lower halves in `a` and `b`. */
typedef enum rv_formula_kind { RV_CONSTANT_SIZE, RV_SUM_OF_SIZES, RV_PRODUCT_OF_SIZES } rv_formula_kind;
typedef struct rv_formula {
    rv_formula_kind kind;
    rv_size_id a, b;
} rv_formula;

/* What the planner took for granted about sizes. Arguments for which it does not hold need another plan. */
typedef struct rv_assumption {
    rv_size_id a, b;
    int is_greater; /* a > b, or else a == b */
    int holds;
} rv_assumption;

/* A position is the number of the first addend of a sum, or 0 for the sum of none. An addend is `factor` times its
 * source: 1, the position of a loop, or the integer that an instruction gives. */
typedef int rv_position;
enum { RV_CONSTANT_SOURCE = -1, RV_FIRST_VALUE_SOURCE = RV_MOST_LOOPS };
typedef struct rv_addend {
    int source;
    rv_size_id factor;
    rv_position rest; /* whose sources are all lower */
} rv_addend;

/* Each value depends on at most one loop of lanes and one of rows, so it is at most a rectangle at a time. */
typedef enum rv_role {
    RV_ONE_BY_ONE,
    RV_LANES,    /* side by side in vectors */
    RV_ROWS,     /* several at a time, each with its own run of lanes */
    RV_UNROLLED, /* no loop is left: its instructions are repeated for each position */
    RV_MERGED    /* no loop is left: a later one runs through its positions too */
} rv_role;

typedef struct rv_loop {
    rv_size_id extent;
    rv_position limit; /* if not 0, it ends there if that is sooner, as the last block of a reduction does */
    rv_size_id origin; /* of one over a key axis: where its piece starts on that axis */
    rv_role role;
    int parent;     /* or RV_NONE */
    int generation; /* it runs after its parent's instructions of this generation, and before the later ones */
    uint64_t outer; /* of one that folds: the loops that its totals depend on */
    bool folds;     /* it runs in order, for the totals, scans or carries that name it */
    bool is_packed; /* its lanes are so few that it is always a single tile */
} rv_loop;

typedef enum rv_instruction_kind {
    RV_LOAD_IS,     /* the element of `stage` at `position`; in[0] is its fetch, if the stage keeps rows */
    RV_FETCH_IS,    /* has `stage` hold the row whose row-major key is `position`; in a band, one for each of `loop` */
    RV_POSITION_IS, /* `position`, as a number */
    RV_MAP_IS,      /* `rule` on the inputs */
    RV_CAST_IS,     /* in[0] in `dtype` */
    RV_TOTAL_IS,    /* folds in[0] over `loop`, as `folding` says; it has its value once that has ended */
    RV_SCAN_IS,     /* the running fold of in[0] over `loop`, from in[1] */
    RV_CARRY_IS,    /* in[0] at the first position of `loop`, and then what its `next` was given one position before */
    RV_NEXT_IS,     /* gives in[1] to the carry in[0]; once `loop` has ended, its value is the last that it gave */
    RV_STORE_IS,    /* writes in[0] to the nest's stage at `position` */
} rv_instruction_kind;

typedef struct rv_instruction {
    const rv_rule *rule;
    rv_instruction_kind kind;
    rv_dtype dtype;
    int in[3]; /* or RV_NONE */
    int stage, loop;
    rv_position position;
    rv_folding folding;
    int faulting_part; /* whose fault it must notice, or RV_NONE. In a cast, that is a value that `dtype` refuses. */
    int is_exact;      /* a cast that changes no value */

    /* These follow from the above. */
    int part; /* the first that asked for it */
    int generation;
    bool is_serial;  /* it depends on a carry */
    uint64_t loops;  /* that its value depends on */
    uint64_t inside; /* the loops around the folds and scans that it waits for */
} rv_instruction;

typedef struct rv_nest {
    int stage;
    int first_loop, loop_count;               /* loops and instructions are numbered from these */
    int first_instruction, instruction_count; /* inputs come first */
} rv_nest;

typedef enum rv_keeping {
    RV_GIVEN,   /* an array, or an input */
    RV_WHOLE,   /* a pass stores it */
    RV_BY_ROWS, /* each worker keeps the latest few. A row is all that has one position on each key axis. */
    RV_UNKEPT   /* a pass runs it for its faults */
} rv_keeping;

typedef enum rv_reason {
    RV_AS_RESULT,
    RV_AS_HELD,
    RV_AS_CHECK,
    RV_AS_REPEATED,
    RV_AS_REUSED,
    RV_AS_SHARED,
    RV_AS_JOINED,
    RV_AS_SEQUENTIAL,
    RV_AS_PARTIAL_TOTALS,
    RV_AS_RESHAPED,
    RV_AS_TOO_DEEP
} rv_reason;

typedef struct rv_stage {
    int part;
    rv_keeping keeping;
    rv_reason reason;
    rv_dtype dtype;
    rv_size_id size; /* the elements of the whole, or of one row */
    int innermost;   /* the axis that lies there, the others being in order; or RV_NONE for row-major */
    int first_nest, nest_count;
    int pass;     /* the stage of the pass that fills it */
    int last_use; /* the place, in the order of passes, of the last that reads it */

    /* For rows. A nest's first loops run over the key axes, but only through what is being fetched. */
    int key_rank, slots;
    bool is_banded; /* a fetch is of several rows, which are short, and its loads count them from the first of the axis
                     */
} rv_stage;

typedef struct rv_plan {
    rv_outline outline; /* with no values or nodes, and the arguments that it was made for */
    int size_count, formula_count, assumption_count, addend_count;
    int stage_count, nest_count, loop_count, instruction_count, pass_count;
    rv_formula *formulas;
    rv_assumption *assumptions;
    rv_addend *addends;
    rv_stage *stages;
    rv_nest *nests;
    rv_loop *loops;
    rv_instruction *instructions;
    int *passes; /* stages, in the order to run them */
} rv_plan;

/* The plan is the data of a value that the frame owns. NULL after an error. */
rv_array *rv_make_plan(rv_ctx *cx, const rv_outline *outline);
static inline rv_plan *rv_plan_of(const rv_array *holder) { return (rv_plan *)holder->data; }

/* Whether the plan was made from the same outline, but perhaps for other arguments. */
bool rv_plan_has_outline(const rv_plan *plan, const rv_outline *outline);
/* Works out all `size_count` sizes, and returns whether the plan's assumptions hold for them. */
bool rv_find_sizes(const rv_plan *plan, const int64_t *arguments, int64_t *sizes);

/* A position's factor for one source, which is RV_ZERO if it has none. */
rv_size_id rv_factor_of(const rv_addend *addends, rv_position position, int source);

static inline uint64_t rv_bit(int loop) { return loop == RV_NONE ? 0 : (uint64_t)1 << loop; }
static inline int rv_innermost(uint64_t loops) { return loops ? 63 - __builtin_clzll(loops) : RV_NONE; }
static inline bool rv_is_loop(const rv_loop *loop) { return loop->role < RV_UNROLLED; }
