/* How each loop is run. The planner's lanes and rows suit an interpreter, which pays for each call on a tile. They do
 * not change a nest's instructions, so compiled code can put its lanes wherever they save most. */
#include "emit/writer.h"

#include <math.h>

enum {
    TYPICAL_LANES = 16,
    LONGEST_UNROLLED = 32,
    MOST_UNROLLED_LINES = 640,
    TILE_BYTES = 12 << 10, /* of arrays, on the stack */
    TILE_OVERHEAD = 6,     /* in lanes */
    LOOK_AHEAD_BYTES = 512,
    SHORT_TILE = 128,
    ENOUGH_PARTS = 16
};

/* Those that it runs in. */
static uint64_t loops_of(const rv_instruction *instruction) { return instruction->loops | rv_bit(instruction->loop); }

static bool is_within(const rv_nest_writer *n, int loop, int outer) {
    while (loop != RV_NONE && loop != outer) loop = n->loops[loop].parent;
    return loop == outer;
}

static double runs_of(const rv_nest_writer *n, const rv_instruction *instruction) {
    double runs = 1;
    for (int loop = rv_innermost(loops_of(instruction)); loop != RV_NONE; loop = n->loops[loop].parent)
        runs *= n->loop_notes[loop].manner == RV_KEY_LOOP ? 1 : (double)n->loop_notes[loop].extent;
    return runs;
}

/* The rough cycles that one run of an instruction saves if a loop is in lanes. */
static double saving_of(const rv_nest_writer *n, const rv_instruction *own, int loop) {
    int64_t extent = n->loop_notes[loop].extent, step = rv_step_along(n, own->position, loop);
    int64_t vectors =
        extent < TYPICAL_LANES ? __builtin_popcountll((uint64_t)extent) : rv_divide_up(extent, TYPICAL_LANES);
    double share = (double)vectors / (double)extent;
    if (own->loop == loop && rv_folds_in_order(own)) return -4;
    if (own->loop == loop) return 1 - 2 * share - (own->folding.position ? 100 : 40) / (double)extent;
    if (own->is_serial && n->loops[loop].folds) return 0;
    if (own->kind == RV_MAP_IS) return own->rule->cost * (rv_takes_vectors(n, own) ? 2 : 1) * (1 - share);
    if (own->kind != RV_LOAD_IS && own->kind != RV_STORE_IS) return 1 - (own->loop == RV_NONE ? 1 : 2) * share;
    if (rv_gathers_along(n, own, loop)) return -0.2;
    if (step >= -1 && step <= 1) return 1 - share;
    return step >= -4 && step <= 4 ? 1 - 3 * share : own->kind == RV_STORE_IS ? -1 : -0.5;
}

/* Those on which the row that is fetched depends, or the length of another loop. */
static uint64_t single_loops(const rv_nest_writer *n) {
    uint64_t loops = 0;
    for (const rv_instruction *own = n->instructions; own < n->instructions + n->nest->instruction_count; own++)
        if (own->kind == RV_FETCH_IS) loops |= loops_of(own);
    for (int loop = 0; loop < n->nest->loop_count; loop++) {
        if (!rv_is_loop(&n->loops[loop]) || n->loop_notes[loop].manner == RV_KEY_LOOP) loops |= rv_bit(loop);
        for (int outer = 0; n->loops[loop].limit && outer < loop; outer++)
            if (rv_step_along(n, n->loops[loop].limit, outer)) loops |= rv_bit(outer);
        loops |= rv_indirect_loops(n, n->loops[loop].limit);
    }
    return loops;
}

static double saving_in(const rv_nest_writer *n, int loop) {
    double saving = 0;
    for (const rv_instruction *own = n->instructions; own < n->instructions + n->nest->instruction_count; own++)
        if (loops_of(own) & rv_bit(loop)) saving += runs_of(n, own) * saving_of(n, own, loop);
    return saving;
}

/* No value depends on two loops of lanes. So a loop must save more than those inside it do together. */
static void choose_lanes(rv_nest_writer *n) {
    for (uint64_t refused = single_loops(n);;) {
        int best = RV_NONE;
        double most = 0;
        for (int loop = n->nest->loop_count - 1; loop >= 0; loop--) {
            if (refused & rv_bit(loop)) continue;
            double saving = saving_in(n, loop), inside = 0;
            for (int inner = loop + 1; inner < n->nest->loop_count; inner++)
                if (n->loops[inner].parent == loop && !(refused & rv_bit(inner)))
                    inside += fmax(saving_in(n, inner), 0);
            if (saving > fmax(most * 1.001, inside)) most = saving, best = loop;
        }
        if (best == RV_NONE) return;
        n->loop_notes[best].manner = RV_LANE_LOOP;
        refused |= rv_bit(best) | n->loops[best].outer;
        for (int loop = best; loop < n->nest->loop_count; loop++)
            if (n->loops[loop].outer & rv_bit(best)) refused |= rv_bit(loop);
    }
}

/* A short loop inside a segment keeps its totals in registers. */
static bool may_unroll(const rv_nest_writer *n, int loop) {
    int lanes = rv_lanes_among(n, n->loops[loop].outer);
    if (lanes == RV_NONE || n->loop_notes[loop].extent > LONGEST_UNROLLED || n->loops[loop].limit) return false;
    if (!rv_unrolls_all_inside(n, loop)) return false;
    int64_t lines = 0;
    for (const rv_instruction *own = n->instructions; own < n->instructions + n->nest->instruction_count; own++) {
        int home = rv_innermost(loops_of(own));
        if (!is_within(n, home, loop)) continue;
        if (own->kind == RV_FETCH_IS || rv_takes_vectors(n, own) || rv_gathers_along(n, own, lanes)) return false;
        int64_t copies = n->loop_notes[loop].extent;
        for (; home != loop; home = n->loops[home].parent) copies *= n->loop_notes[home].extent;
        lines += copies;
    }
    return lines <= MOST_UNROLLED_LINES;
}

void rv_choose_manners(rv_nest_writer *n) {
    int count = n->nest->loop_count, key_rank = n->plan->stages[n->nest->stage].key_rank;
    for (int loop = 0; loop < count; loop++)
        n->loop_notes[loop] =
            (rv_loop_note){loop < key_rank ? RV_KEY_LOOP : RV_PLAIN_LOOP, n->sizes[n->loops[loop].extent], .tile = 1};
    choose_lanes(n);
    for (int loop = count - 1; loop >= 0; loop--)
        if (rv_is_loop(&n->loops[loop]) && may_unroll(n, loop)) n->loop_notes[loop].manner = RV_UNROLLED_LOOP;
    n->split = RV_NONE;
}

/* Whole vectors of the narrowest elements, and as little as possible done twice. */
static int tile_for(const rv_nest_writer *n, int loop) {
    int64_t extent = n->loop_notes[loop].extent, grain = TYPICAL_LANES, bytes = 0, most = 2048;
    if (extent < TYPICAL_LANES) return (int)extent;
    if (n->loop_notes[loop].widens) return n->w->x86_bytes;
    for (int i = 0; i < n->nest->instruction_count; i++) {
        const rv_instruction *own = &n->instructions[i];
        if (!(loops_of(own) & rv_bit(loop))) continue;
        if (own->dtype != RV_BOOL || own->kind != RV_MAP_IS || n->values[i].is_kept)
            grain = rv_greater(grain, 64 / rv_width(own->dtype));
        bytes += (n->values[i].is_kept ? rv_width(own->dtype) : 0) + rv_fold_bytes(n, i, loop);
        if (rv_streams_along(n, own, loop))
            most = rv_lesser(most, LOOK_AHEAD_BYTES / (rv_width(own->dtype) * rv_step_along(n, own->position, loop)));
        /* Short segments overlap in the CPU, so that one waits for memory while the next computes. */
        if (rv_takes_vectors(n, own) || (own->loop == loop && own->folding.ways))
            most = rv_lesser(most, n->w->x86_bytes == 32 ? SHORT_TILE / 2 : SHORT_TILE);
    }
    while (grain > extent) grain /= 2;
    most = rv_lesser(rv_lesser(most, extent), TILE_BYTES / rv_greater(bytes, 1));
    int64_t best = grain;
    for (int64_t tile = grain; tile <= most; tile += grain)
        if ((double)rv_divide_up(extent, tile) * (double)(tile + TILE_OVERHEAD) <=
            (double)rv_divide_up(extent, best) * (double)(best + TILE_OVERHEAD))
            best = tile;
    return (int)best;
}

/* Threads share the outermost loop that has enough tiles, or else the one with the most. */
void rv_choose_tiles(rv_nest_writer *n) {
    for (int loop = 0; loop < n->nest->loop_count; loop++)
        if (n->loop_notes[loop].manner == RV_LANE_LOOP) n->loop_notes[loop].tile = tile_for(n, loop);
    if (!n->w->is_hosted || n->plan->stages[n->nest->stage].keeping == RV_BY_ROWS) return;
    int64_t most = 1;
    for (int loop = 0; loop < n->nest->loop_count && !n->loops[loop].folds && most < ENOUGH_PARTS; loop++) {
        const rv_loop_note *note = &n->loop_notes[loop];
        if (!rv_is_loop(&n->loops[loop]) || note->manner == RV_UNROLLED_LOOP) continue;
        if (note->extent / note->tile > most) most = note->extent / note->tile, n->split = loop;
        /* Each thread would repeat what is computed outside the loop that they share. */
        for (int i = 0; i < n->nest->instruction_count && n->split != RV_NONE; i++) {
            const rv_instruction *own = &n->instructions[i];
            if ((own->kind == RV_FETCH_IS || own->kind == RV_TOTAL_IS) && rv_innermost(own->loops) == loop) return;
        }
    }
}
