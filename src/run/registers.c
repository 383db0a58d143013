/* A register is free again once its last reader has run, and the tile is as long as lets all of them fit the cache. */
#include "run/steps.h"

#include <string.h>

enum {
    CACHE_BYTES = 28 << 10, /* of the nearest one, which also holds the rows being read and written */
    SHORTEST_TILE = 512,    /* under this, calling the kernels costs more than missing the cache */
    LONGEST_TILE = 16384,
    FOLDED_ROW = 256,  /* lanes, where a fold runs down the rows of a register, and so wants many */
    WEIGHED_ROW = 512, /* the same, where it runs down memory */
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

static bool is_one_row(const rv_routine *routine, const rv_step *step) {
    return step->extent.rows == routine->nest->loop_count && routine->loops[step->extent.lanes].role == RV_LANES;
}

/* Whether a register is mostly empty: it has one element for each row of a tile, or only one short row. */
static bool is_sparse(const rv_routine *routine, const rv_step *step) {
    const rv_loop *lanes = &routine->loops[step->extent.lanes];
    return step->extent.rows == routine->nest->loop_count &&
           (lanes->role == RV_ROWS || lanes->is_packed || routine->longest_row <= WEIGHED_ROW);
}

static int64_t capacity_of(const rv_routine *routine, const rv_step *step) {
    if (!is_vector(routine, step)) return 8;
    if (!is_one_row(routine, step)) return routine->tile;
    return routine->loops[step->extent.lanes].is_packed ? RV_PACKED_LANES : routine->longest_row;
}

static int64_t longest_row(const rv_routine *routine) {
    for (const rv_loop_pair *pair = routine->pairs; pair < routine->pairs + routine->pair_count; pair++)
        if ((pair->has_register || pair->is_weighed) && routine->loops[pair->extent.rows].folds)
            return pair->has_register ? FOLDED_ROW : WEIGHED_ROW;
    return LONGEST_TILE;
}

static int64_t bytes_of_total(const rv_total *total) {
    return total->ways * (rv_width(total->reducer.total) + (total->reducer.extra ? 8 : 0)) +
           rv_width(total->reducer.result);
}

static int64_t lay_out_state(const rv_routine *routine, const rv_step *begin) {
    rv_total *total = begin->total;
    int64_t count = capacity_of(routine, begin);
    /* A sum along the lanes has totals in memory only if its rows are longer than a tile. */
    total->capacity =
        total->ways * (total->role == RV_LANES && total->folding.ways ? rv_lesser(count, RV_MOST_LONG_ROWS) : count);
    total->capacity = rv_greater(total->capacity, 8);
    total->result = rv_round_up(total->capacity * (rv_width(total->reducer.total) + 8), RV_ALIGNMENT);
    return total->result + count * 8 + STAGGER;
}

/* Whether a step would only copy the map before it to a recurrence's state, where that map can write it instead. */
static bool passes_on_a_map(const rv_step *step, const rv_routine *routine) {
    if (step->run != rv_pass_on_step || &routine->steps[step->in[1]] != step - 1) return false;
    const rv_step *map = step - 1, *state = &routine->steps[step->in[0]];
    return map->run == rv_map_step && memcmp(&map->extent, &state->extent, sizeof map->extent) == 0;
}

void rv_assign_registers(rv_routine *routine, const rv_addend *addends, int *scratch) {
    int count = routine->step_count, *last_reader = scratch, *owner = scratch + count, *holder = owner + count;
    find_last_readers(routine, addends, last_reader);

    routine->longest_row = longest_row(routine);

    /* A register is known by its first owner. */
    int64_t lane_bytes = 1, widest_spread = 0;
    for (int i = 0; i < count; i++) {
        const rv_step *step = &routine->steps[i];
        owner[i] = holder[i] = i;
        if (!step->lane_bytes || !is_vector(routine, step)) continue;
        for (int first = 0; step->run != rv_begin_step && first < i && owner[i] == i; first++) {
            const rv_step *other = &routine->steps[first];
            if (owner[first] == first && other->lane_bytes == step->lane_bytes && is_vector(routine, other) &&
                other->run != rv_begin_step && memcmp(&other->extent, &step->extent, sizeof step->extent) == 0 &&
                last_reader[holder[first]] < i)
                owner[i] = first, holder[first] = i;
        }
        if (owner[i] == i && !is_sparse(routine, step))
            lane_bytes += step->run == rv_begin_step ? bytes_of_total(step->total) : step->lane_bytes;
        if (step->run == rv_spread_step && !is_sparse(routine, step))
            widest_spread = rv_greater(widest_spread, step->lane_bytes);
    }
    /* A spread serves tile after tile, and stays in the cache only if the run that it meets fits too. */
    lane_bytes += widest_spread;
    /* Each tile of a fold reads and writes its totals, which costs more than a few misses. */
    int64_t room = routine->longest_row == FOLDED_ROW ? 3 * CACHE_BYTES / 2 : CACHE_BYTES;
    routine->tile = rv_lesser(rv_greater(room / lane_bytes / TILE_UNIT * TILE_UNIT, SHORTEST_TILE), LONGEST_TILE);

    routine->longest_row = rv_lesser(routine->longest_row, routine->tile);

    for (int i = 0; i < count; i++) {
        rv_step *step = &routine->steps[i];
        step->memory = owner[i] == i ? routine->register_bytes : routine->steps[owner[i]].memory;
        if (step->run == rv_chain_step) routine->register_bytes += 2 * rv_prepared_form_bytes(step);
        if (owner[i] != i || !step->lane_bytes) continue;
        routine->register_bytes += step->run == rv_begin_step ? lay_out_state(routine, step)
                                   : is_vector(routine, step) ? capacity_of(routine, step) * step->lane_bytes + STAGGER
                                                              : RV_ALIGNMENT;
    }
    for (rv_step *step = routine->steps; step < routine->steps + count; step++)
        if (passes_on_a_map(step, routine)) step[-1].memory = routine->steps[step->in[0]].memory;
}
