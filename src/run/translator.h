/* What the files that turn instructions into steps share. */
#pragma once

#include "plan/schedule.h"
#include "run/steps.h"

/* An extent that an instruction's users want it in, and the step that gives that. */
typedef struct spreading {
    int value, next, step;
    rv_extent extent;
} spreading;

/* What is known about an instruction. */
typedef struct usage {
    int first_spread;
    int store;       /* the one that it may write straight to, or RV_NONE */
    int state;       /* the step that begins its fold */
    int chain;       /* the first member of its chain, or RV_NONE */
    rv_dtype lanes;  /* of its chain */
    int level, uses; /* see chains.c */
    bool is_needed;  /* as a step's result, and not just within its chain or as part of an operand of one */
    bool is_reread;  /* by something other than a store */
    bool needs_runs; /* a user wants its rows end to end */
    bool is_weighed; /* it is a product that its one user, a sum, takes by itself */
    bool is_placed;
} usage;

typedef struct translator {
    rv_ctx *cx;
    const rv_plan *plan;
    const int64_t *sizes; /* that the plan was made for */
    rv_routine *routine;
    const rv_instruction *instructions;
    int none; /* the loop that stands for no loop */
    rv_total *next_total;
    rv_link *next_link;
    usage *usages;
    spreading *spreads;
    int spread_count;
    bool has_faults;
} translator;

static inline rv_extent extent_of(const translator *t, uint64_t loops) {
    rv_extent extent = {t->none, t->none};
    for (; loops; loops &= loops - 1) {
        int loop = __builtin_ctzll(loops);
        if (t->routine->loops[loop].role == RV_LANES) extent.lanes = loop;
        if (t->routine->loops[loop].role == RV_ROWS) extent.rows = loop;
    }
    return extent.lanes == t->none ? (rv_extent){extent.rows, t->none} : extent;
}

/* In which an instruction takes its operands. */
static inline rv_extent working_extent(const translator *t, const rv_instruction *instruction) {
    return extent_of(t, instruction->loops | (instruction->kind == RV_TOTAL_IS ? rv_bit(instruction->loop) : 0));
}

static inline bool is_packed(const translator *t, rv_extent extent) {
    return extent.rows != t->none && t->routine->loops[extent.lanes].is_packed;
}

static inline rv_step *add_step(translator *t, rv_step_function *run, rv_extent extent, rv_dtype dtype, int input) {
    rv_step *step = &t->routine->steps[t->routine->step_count++];
    *step = (rv_step){run,
                      1,
                      extent,
                      dtype,
                      .in = {input, RV_NONE, RV_NONE, RV_NONE},
                      .faulting_part = RV_NONE,
                      .is_packed = is_packed(t, extent),
                      .lane_bytes = rv_width(dtype),
                      .stage = RV_NONE,
                      .lane_step = RV_ZERO,
                      .row_step = RV_ZERO};
    return step;
}

static inline int last_step(const translator *t) { return t->routine->step_count - 1; }

static inline bool is_serial_loop(const translator *t, int loop) {
    for (int i = 0; loop != RV_NONE && i < t->routine->nest->instruction_count; i++)
        if (t->instructions[i].kind == RV_CARRY_IS && t->instructions[i].loop == loop)
            return t->routine->loops[loop].role == RV_LANES;
    return false;
}

/* Whether it runs a lane at a time, in a recurrence along the lanes. */
static inline bool is_scalar(const translator *t, const rv_instruction *own) {
    int loop = own->kind == RV_NEXT_IS ? own->loop : own->is_serial ? rv_innermost(own->loops) : RV_NONE;
    return loop != RV_NONE && t->routine->loops[loop].role == RV_LANES && t->routine->loops[loop].folds;
}

/* chains.c */

/* Reorders the entries so that those of each chain are adjacent. `spare` has room for as many. */
void rv_group_chains(translator *t, rv_entry *entries, int count, rv_entry *spare);
/* The instruction whose result a member reads for one of its inputs: it widens narrower ones itself. */
int rv_chain_input(const translator *t, int member, int input);
/* Whether a member's rows are so short that they are run end to end. Then it needs its inputs spread. */
bool rv_is_flattened(const translator *t, int member);
/* Whether a member can read a load where it lies, though that is one channel of pixels. */
bool rv_reads_channel(const translator *t, int member, int value);
/* Whether a stage is too large for the nearer caches. */
bool rv_is_far(const translator *t, int stage);

/* links.c */

/* Adds the steps for the chain of these entries. `step_for` gives the step that has an input in a member's extent. */
void rv_add_chain(translator *t, const rv_entry *entries, int count,
                  int (*step_for)(translator *t, int member, int value));

/* The link for a map, given which of its operands is the running value. False if there is none. */
bool rv_link_for(const rv_instruction *map, bool is_swapped, rv_link_op *op);
