/* A register is free again once its last reader has run, and the tile is as long as lets all of them fit the cache. */
#include "run/steps.h"

enum {
    CACHE_BYTES = 28 << 10, /* of the nearest one, which also holds the rows being read and written */
    SHORTEST_TILE = 256,    /* under this, calling the kernels costs more than missing the cache */
    LONGEST_TILE = 16384,
    TILE_UNIT = 128,
    /* Keeps registers from lying a multiple of 4 KB apart, where they would share cache sets. */
    STAGGER = 3 * RV_ALIGNMENT
};

/* Extends a value's life to a reader, or to the end of any loop around that which it was made outside of. */
static void read_at(const rv_routine *routine, int *last_reader, int value, int reader) {
    if (value == RV_NONE) return;
    /* A finished fold's value is in its state. */
    if (routine->steps[value].run == rv_finish_step) value = routine->steps[value].in[0];
    for (int step = value + 1; step < reader; step++)
        if (step + routine->steps[step].span > reader) reader = step + routine->steps[step].span - 1;
    if (reader > last_reader[value]) last_reader[value] = reader;
}

static void find_last_readers(const rv_routine *routine, const rv_addend *addends, int *last_reader) {
    for (int i = 0; i < routine->step_count; i++) last_reader[i] = i;
    for (int i = 0; i < routine->step_count; i++) {
        const rv_step *step = &routine->steps[i];
        for (int k = 0; k < RV_MOST_INPUTS; k++) read_at(routine, last_reader, step->in[k], i);
        for (int k = 0; (step->run == rv_chain_step || step->run == rv_recurring_step) && k < 2 * step->chain.length;
             k++)
            read_at(routine, last_reader, step->chain.links[k / 2].sources[k % 2].step, i + step->span - 1);
        for (rv_position at = step->position; at && addends[at].source >= RV_FIRST_VALUE_SOURCE; at = addends[at].rest)
            read_at(routine, last_reader, routine->step_of[addends[at].source - RV_FIRST_VALUE_SOURCE], i);
    }
}

static bool is_vector(const rv_routine *routine, const rv_step *step) {
    return step->extent.lanes != routine->nest->loop_count;
}

/* Whether a register is mostly empty: it has one element for each row of a tile, or only a few lanes. */
static bool is_sparse(const rv_routine *routine, const rv_step *step) {
    const rv_loop *lanes = &routine->loops[step->extent.lanes];
    return step->extent.rows == routine->nest->loop_count && (lanes->role == RV_ROWS || lanes->is_packed);
}

static int64_t bytes_of_total(const rv_total *total) {
    return total->ways * (rv_width(total->reducer.total) + (total->reducer.extra ? 8 : 0)) +
           rv_width(total->reducer.result);
}

static int64_t lay_out_state(const rv_routine *routine, const rv_step *begin) {
    rv_total *total = begin->total;
    int64_t count = is_vector(routine, begin) ? routine->tile : 8;
    if (is_vector(routine, begin) && is_sparse(routine, begin) && routine->loops[begin->extent.lanes].is_packed)
        count = RV_PACKED_LANES;
    /* A sum along the lanes has totals in memory only if its rows are longer than a tile. */
    total->capacity =
        total->ways * (total->role == RV_LANES && total->folding.ways ? rv_lesser(count, RV_MOST_LONG_ROWS) : count);
    total->result = rv_round_up(total->capacity * (rv_width(total->reducer.total) + 8), RV_ALIGNMENT);
    return total->result + count * 8 + STAGGER;
}

void rv_assign_registers(rv_routine *routine, const rv_addend *addends, int *scratch) {
    int count = routine->step_count, *last_reader = scratch, *owner = scratch + count, *holder = owner + count;
    find_last_readers(routine, addends, last_reader);

    /* A register is known by its first owner. */
    int64_t lane_bytes = 1;
    for (int i = 0; i < count; i++) {
        const rv_step *step = &routine->steps[i];
        owner[i] = holder[i] = i;
        if (!step->lane_bytes || !is_vector(routine, step)) continue;
        for (int first = 0; step->run != rv_begin_step && first < i && owner[i] == i; first++) {
            const rv_step *other = &routine->steps[first];
            if (owner[first] == first && other->lane_bytes == step->lane_bytes && is_vector(routine, other) &&
                other->run != rv_begin_step && is_sparse(routine, other) == is_sparse(routine, step) &&
                last_reader[holder[first]] < i)
                owner[i] = first, holder[first] = i;
        }
        if (owner[i] == i && !is_sparse(routine, step))
            lane_bytes += step->run == rv_begin_step ? bytes_of_total(step->total) : step->lane_bytes;
    }
    routine->tile =
        rv_lesser(rv_greater(CACHE_BYTES / lane_bytes / TILE_UNIT * TILE_UNIT, SHORTEST_TILE), LONGEST_TILE);

    for (int i = 0; i < count; i++) {
        rv_step *step = &routine->steps[i];
        step->memory = owner[i] == i ? routine->register_bytes : routine->steps[owner[i]].memory;
        if (owner[i] != i || !step->lane_bytes) continue;
        routine->register_bytes += step->run == rv_begin_step ? lay_out_state(routine, step)
                                   : is_vector(routine, step) ? routine->tile * step->lane_bytes + STAGGER
                                                              : RV_ALIGNMENT;
    }
}
