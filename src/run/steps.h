/* A plan as the interpreter runs it. Each nest becomes a list of steps, and each step is one call on a tile: a few rows
 * of a few hundred lanes, in registers that together fit the nearest cache. A loop is a step that runs those after it.
 *
 *   translate.c   instructions to steps          steps.c, totals.c   what the steps do
 *   chains.c      which maps run as one          links.c             how they do
 *   registers.c   where their results go         pass.c              tiles, kept rows, and threads */
#pragma once

#include "kernels/convert.h"
#include "kernels/move.h"
#include "kernels/recur.h"
#include "plan/plan.h"
#include "run/reducer.h"

typedef struct rv_step rv_step;
typedef struct rv_runner rv_runner;
typedef void rv_step_function(rv_runner *runner, const rv_step *step);

/* Runs longer than this are fetched ahead, in a pass that stores so many bytes. With AVX-512 that pays once they
 * outgrow the second cache. With narrower vectors, it costs more than it saves until the pass waits for memory. */
static inline int64_t rv_near_bytes(rv_isa isa, int64_t stored) {
    return isa == RV_ISA_AVX512 || stored >= RV_STREAM_BYTES ? 1 << 20 : RV_STREAM_BYTES;
}

enum { RV_MOST_INPUTS = 4, RV_MOST_LONG_ROWS = 64 /* in a tile, if it has only a part of each */ };

/* The loops that something depends on, of those that take a tile of positions at a time. What has only rows has them as
 * its lanes. A nest's loop count stands for none: a loop that is always at its one position. */
typedef struct rv_extent {
    int lanes, rows;
} rv_extent;

/* Where a link of a chain finds an operand. */
typedef struct rv_link_source {
    int step; /* or RV_NONE, for a slot */
    rv_dtype dtype;
    uint8_t apart, slot; /* as a kernel's `step` and `slot` */
    bool is_by_row;      /* the step's lanes are the chain's rows */
    bool is_far;
} rv_link_source;

typedef struct rv_link {
    rv_link_op op;
    int faulting_part;
    rv_link_source sources[2];
    rv_map_kernel *kernel;
} rv_link;

typedef struct rv_chain {
    rv_link *links;
    int length;
} rv_chain;

/* A position with no values and few loops, as most have, in a form that takes no branch to work out. */
typedef struct rv_plain_position {
    bool holds;
    uint8_t loops[3];
    rv_size_id factors[3], constant;
} rv_plain_position;

struct rv_step {
    rv_step_function *run;
    int span; /* this step and those that it runs */
    rv_extent extent;
    rv_dtype dtype, input_dtype;
    int in[RV_MOST_INPUTS]; /* steps, or RV_NONE */
    int faulting_part;
    bool is_packed; /* its rows, and those of its inputs, lie end to end */
    bool is_final;  /* it is a chain's output that is only stored */

    int64_t lane_bytes; /* that it needs in its register for each element of a tile */
    int64_t memory;     /* where that is */

    /* For one that reads or writes a stage. A step whose result is stored may be given the store's, to write there. */
    int stage;
    rv_position position;
    rv_plain_position plain;
    rv_size_id lane_step, row_step;

    union {
        rv_map_kernel *kernel;
        rv_chain chain;
        int loop;
        rv_size_id factor;
        struct rv_total *total;
    };
};

/* A chain's memory holds two forms that are ready to run, for whole tiles and for others. Each starts with this. */
typedef struct rv_prepared_chain {
    int64_t rows, lanes;
} rv_prepared_chain;

static inline int64_t rv_prepared_form_bytes(const rv_step *step) {
    return RV_ALIGNMENT + rv_prepared_chain_bytes(step->chain.length);
}
static inline rv_prepared_chain *rv_prepared_form(char *registers, const rv_step *step, int form) {
    return (rv_prepared_chain *)(registers + step->memory + form * rv_prepared_form_bytes(step));
}

/* What the steps of one fold share. */
typedef struct rv_total {
    rv_reducer reducer;
    rv_folding folding;
    int loop, ways;
    rv_role role;
    int64_t capacity; /* totals that its state has room for */
    int64_t result;   /* where in the state that goes */
    bool may_end_loop, is_weighed;
} rv_total;

/* Two loops that some step takes together, so that the tile of one limits the other's. */
typedef struct rv_loop_pair {
    rv_extent extent;
    bool has_register, is_crosswise, is_weighed;
} rv_loop_pair;

typedef struct rv_routine {
    const rv_nest *nest;
    const rv_loop *loops;
    const rv_instruction *instructions;
    rv_step *steps;
    int *step_of; /* each instruction's value */
    rv_loop_pair *pairs;
    int step_count, pair_count;
    int prologue;        /* the steps before the outermost main loop, which a worker needs to run only once */
    int deepest_split;   /* the last loop that threads may share out without repeating much */
    int64_t longest_row; /* lanes in a tile */
    int64_t tile;        /* elements that a register holds */
    int64_t register_bytes;
} rv_routine;

typedef struct rv_translation {
    const rv_plan *plan;
    rv_isa isa;
    int64_t bytes;
    rv_routine routines[]; /* one for each nest */
} rv_translation;

/* The translation is the data of a value that the frame owns, and that holds the plan. NULL after an error. */
rv_array *rv_translate(rv_ctx *cx, rv_array *plan);
static inline const rv_translation *rv_translation_of(const rv_array *holder) { return (rv_translation *)holder->data; }

/* Chooses the tile, and gives each step its memory. `scratch` has room for three numbers for each step. */
void rv_assign_registers(rv_routine *routine, const rv_addend *addends, int *scratch);

/* Running. */

/* Where a step's latest result is. Its lanes are adjacent. */
typedef struct rv_slot {
    char *data;
    int64_t row_step; /* in bytes */
} rv_slot;

typedef struct rv_loop_state {
    int64_t at, count; /* this tile */
    int64_t begin, end, tile;
} rv_loop_state;

typedef struct rv_memory {
    char *data;
    int64_t unit; /* the bytes that a position counts in */
} rv_memory;

typedef struct rv_worker rv_worker;

/* One worker's state in one nest. */
struct rv_runner {
    rv_slot *slots;
    rv_loop_state *loops;
    char *registers;
    const int64_t *sizes;
    const rv_routine *routine;
    const rv_addend *addends;
    rv_memory *memories; /* by stage */
    const rv_move_kernels *moves;
    const rv_convert_kernels *converts;
    const rv_chain_kernels *chains;
    void *chain_work;
    rv_worker *worker;
    bool streams; /* its stores go around the cache */
    bool is_far;  /* or at least past the nearer ones */
    bool is_warm; /* it has run its prologue */
    int fuel;     /* tiles until it asks whether to go on */
};

static inline void rv_run_steps(rv_runner *runner, const rv_step *step, const rv_step *end) {
    for (; step < end; step += step->span) step->run(runner, step);
}
static inline rv_slot *rv_slot_of(const rv_runner *runner, const rv_step *step) {
    return &runner->slots[step - runner->routine->steps];
}
static inline int64_t rv_lane_count(const rv_runner *runner, const rv_step *step) {
    return runner->loops[step->extent.lanes].count;
}
static inline int64_t rv_row_count(const rv_runner *runner, const rv_step *step) {
    return runner->loops[step->extent.rows].count;
}

/* A position at the start of the current tiles, leaving out any addend that varies within them. */
int64_t rv_position_now(const rv_runner *runner, rv_position position);
static inline int64_t rv_position_of(const rv_runner *runner, const rv_step *step) {
    const rv_plain_position *plain = &step->plain;
    if (!plain->holds) return rv_position_now(runner, step->position);
    int64_t sum = runner->sizes[plain->constant];
    for (int k = 0; k < RV_COUNT(plain->loops); k++)
        sum += runner->loops[plain->loops[k]].at * runner->sizes[plain->factors[k]];
    return sum;
}
/* Sets where a step's result goes: where it is to be stored if it can be written there, or else its register. */
rv_slot rv_destination(const rv_runner *runner, const rv_step *step);
/* The same, even if the pass stores around the cache. */
rv_slot rv_cached_destination(const rv_runner *runner, const rv_step *step);
void rv_note_fault(const rv_runner *runner, int part); /* takes RV_NONE */
/* False once the work is to stop. */
bool rv_refuel(rv_runner *runner);

/* steps.c */
rv_step_function rv_loop_step, rv_serial_step, rv_load_step, rv_copying_load_step, rv_offsets_step, rv_count_step,
    rv_gather_step, rv_store_step, rv_weave_step, rv_map_step, rv_cast_step, rv_spread_step, rv_state_step,
    rv_carry_step, rv_pass_on_step;
/* links.c */
rv_step_function rv_chain_step, rv_recurring_step, rv_output_step;
/* totals.c */
rv_step_function rv_begin_step, rv_accumulate_step, rv_weigh_step, rv_dot_step, rv_finish_step, rv_scan_step;
/* pass.c */
rv_step_function rv_fetch_step;

/* What a plan runs on: its sizes, and the memory of each stage that is given or stored whole. */
typedef struct rv_binding {
    const rv_translation *translation;
    const int64_t *sizes;
    rv_memory *memories;
    atomic_bool *faulted; /* by part */
} rv_binding;

bool rv_run_pass(rv_ctx *cx, const rv_binding *binding, int stage);
