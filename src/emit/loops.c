/* Questions about a nest's loops, and how its instructions move along them. */
#include "emit/writer.h"

enum { LARGE_BYTES = 1 << 20 };

int rv_lanes_among(const rv_nest_writer *n, uint64_t loops) {
    for (; loops; loops &= loops - 1)
        if (n->loop_notes[__builtin_ctzll(loops)].manner == RV_LANE_LOOP) return __builtin_ctzll(loops);
    return RV_NONE;
}

int64_t rv_step_along(const rv_nest_writer *n, rv_position position, int loop) {
    return n->sizes[rv_factor_of(n->plan->addends, position, loop)];
}

bool rv_is_direct(const rv_nest_writer *n, rv_position at) {
    while (at && n->plan->addends[at].source < RV_FIRST_VALUE_SOURCE) at = n->plan->addends[at].rest;
    return !at;
}

uint64_t rv_indirect_loops(const rv_nest_writer *n, rv_position at) {
    uint64_t loops = 0;
    for (; at; at = n->plan->addends[at].rest)
        if (n->plan->addends[at].source >= RV_FIRST_VALUE_SOURCE)
            loops |= n->instructions[n->plan->addends[at].source - RV_FIRST_VALUE_SOURCE].loops;
    return loops;
}

bool rv_gathers_along(const rv_nest_writer *n, const rv_instruction *load, int loop) {
    return load->kind == RV_LOAD_IS && rv_indirect_loops(n, load->position) & rv_bit(loop);
}

bool rv_unrolls_all_inside(const rv_nest_writer *n, int loop) {
    for (int inner = loop + 1; inner < n->nest->loop_count; inner++)
        if (rv_is_loop(&n->loops[inner]) && n->loops[inner].parent == loop &&
            n->loop_notes[inner].manner != RV_UNROLLED_LOOP)
            return false;
    return true;
}

bool rv_streams_along(const rv_nest_writer *n, const rv_instruction *access, int loop) {
    if (access->kind != RV_LOAD_IS && access->kind != RV_STORE_IS) return false;
    /* Its tiles would be short, and gcc ends each with scalar code if a load leaves gaps. */
    for (const rv_instruction *own = n->instructions; own < n->instructions + n->nest->instruction_count; own++)
        if (own->kind == RV_LOAD_IS && rv_step_along(n, own->position, loop) > 1) return false;
    if (!rv_unrolls_all_inside(n, loop)) return false;
    const rv_stage *stage = &n->plan->stages[access->stage];
    int64_t step = rv_step_along(n, access->position, loop), size = n->w->bound->values[stage->part]->size;
    return stage->keeping != RV_BY_ROWS && size * rv_width(stage->dtype) >= LARGE_BYTES && step >= 1 && step <= 4 &&
           rv_innermost(access->loops) == loop && !rv_indirect_loops(n, access->position);
}

bool rv_folds_in_order(const rv_instruction *fold) {
    return fold->kind != RV_TOTAL_IS || fold->folding.op == RV_MUL || fold->folding.ways == 1 ||
           fold->folding.ways == 4;
}
