/* Turns the instructions of each nest into steps. Kernels want all their operands in one extent, so a value that lacks
 * a loop of its user's is spread along it, once, where it is computed. */
#include "array/scope.h"
#include "run/translator.h"

#include <string.h>

enum { NARROW_WAYS = 16 };

static bool is_tiled(const translator *t, int value) {
    return extent_of(t, t->instructions[value].loops).lanes != t->none;
}

/* The spread that gives a value an extent, which is noted if it is new; or NULL if it needs none. */
static spreading *spread_for(translator *t, int value, rv_extent wanted) {
    rv_extent own = extent_of(t, t->instructions[value].loops);
    /* A kernel that is called row by row can be given the same row each time. */
    if (!is_packed(t, wanted) && own.lanes != wanted.rows + (wanted.rows == t->none)) wanted.rows = own.rows;
    if (own.lanes == wanted.lanes && own.rows == wanted.rows) return NULL;
    int known = t->usages[value].first_spread;
    while (known != RV_NONE && memcmp(&t->spreads[known].extent, &wanted, sizeof wanted) != 0)
        known = t->spreads[known].next;
    if (known != RV_NONE) return &t->spreads[known];
    t->spreads[t->spread_count] = (spreading){value, t->usages[value].first_spread, RV_NONE, wanted};
    t->usages[value].first_spread = t->spread_count;
    return &t->spreads[t->spread_count++];
}

static int shaped(translator *t, int value, rv_extent wanted) {
    const spreading *spread = spread_for(t, value, wanted);
    return spread ? spread->step : t->routine->step_of[value];
}

static rv_size_id step_along(const translator *t, rv_position position, int loop) {
    return loop == t->none ? RV_ZERO : rv_factor_of(t->plan->addends, position, loop);
}

static bool is_aligned(const translator *t, int stage) {
    const rv_stage *kept = &t->plan->stages[stage];
    const rv_outline *outline = &t->plan->outline;
    if (kept->keeping == RV_GIVEN) return !outline->parts[kept->part].is_unaligned;
    return kept->reason != RV_AS_RESULT || outline->target == RV_NONE || !outline->parts[outline->target].is_unaligned;
}

static bool only_reinterprets(const translator *t, const rv_instruction *instruction) {
    return instruction->kind == RV_CAST_IS && instruction->is_exact &&
           t->usages[instruction - t->instructions].chain == RV_NONE &&
           rv_width(instruction->dtype) == rv_width(t->instructions[instruction->in[0]].dtype);
}

static void note_store(translator *t, int number) {
    const rv_instruction *store = &t->instructions[number];
    int value = store->in[0];
    while (only_reinterprets(t, &t->instructions[value])) value = t->instructions[value].in[0];
    const rv_instruction *source = &t->instructions[value];
    rv_extent extent = working_extent(t, store);
    bool computes = source->kind == RV_MAP_IS || source->kind == RV_CAST_IS || source->kind == RV_SCAN_IS;
    if (computes && (!source->is_serial || t->usages[value].chain != RV_NONE) && source->loops == store->loops &&
        is_aligned(t, store->stage) && step_along(t, store->position, extent.lanes) == RV_ONE)
        t->usages[value].store = number;
}

static void note_use(translator *t, int value, bool needs_runs) {
    t->usages[value].is_needed = t->usages[value].is_reread = true;
    t->usages[value].needs_runs |= needs_runs;
}

static bool is_single(const translator *t, int value) { return !is_tiled(t, value); }

/* A chain repeats its operands by itself, unless its rows are end to end. */
static bool spreads_for_chain(const translator *t, int member, int value) {
    return rv_is_flattened(t, member) && !is_single(t, value);
}

static void study_member(translator *t, int number) {
    const rv_instruction *user = &t->instructions[number];
    for (int k = 0; k < RV_COUNT(user->in) && user->in[k] != RV_NONE && user->kind != RV_CARRY_IS; k++) {
        int value = rv_chain_input(t, number, user->in[k]);
        if (t->usages[value].chain == t->usages[number].chain || rv_reads_channel(t, number, value)) continue;
        note_use(t, value, rv_is_flattened(t, number));
        if (spreads_for_chain(t, number, value)) spread_for(t, value, working_extent(t, user));
    }
    if (user->kind == RV_CARRY_IS) note_use(t, user->in[0], false);
}

/* A cast is left out if chains do it themselves, and a product if its sum does. */
static bool is_left_out(const translator *t, int number) {
    const rv_instruction *own = &t->instructions[number];
    return t->usages[number].is_weighed ||
           (own->kind == RV_CAST_IS && own->faulting_part == RV_NONE && !t->usages[number].is_needed);
}

static void study_user(translator *t, int number) {
    const rv_instruction *user = &t->instructions[number];
    rv_extent extent = working_extent(t, user);
    if (user->kind == RV_STORE_IS) {
        t->usages[user->in[0]].is_needed = true;
        note_store(t, number);
        return;
    }
    if (user->kind == RV_TOTAL_IS && t->usages[user->in[0]].is_weighed) {
        for (int k = 0; k < 2; k++) note_use(t, t->instructions[user->in[0]].in[k], false);
        return;
    }
    if (only_reinterprets(t, user)) {
        usage *source = &t->usages[user->in[0]];
        source->is_needed = true;
        source->is_reread |= t->usages[number].is_reread;
        source->needs_runs |= t->usages[number].needs_runs;
        return;
    }
    int spread = user->kind == RV_MAP_IS
                     ? user->rule->arity
                     : user->kind == RV_TOTAL_IS || user->kind == RV_SCAN_IS || user->kind == RV_CAST_IS;
    for (int k = 0; k < RV_COUNT(user->in) && user->in[k] != RV_NONE; k++) {
        if (k < spread) spread_for(t, user->in[k], extent);
        note_use(t, user->in[k], k < spread && user->kind != RV_TOTAL_IS);
    }
    for (rv_position at = user->position; at; at = t->plan->addends[at].rest) {
        int value = t->plan->addends[at].source - RV_FIRST_VALUE_SOURCE;
        if (value < 0) continue;
        note_use(t, value, true);
        if (is_tiled(t, value)) spread_for(t, value, extent);
    }
}

/* Users come first, so that it is known whether anything needs a value. */
static void study_uses(translator *t) {
    for (int i = t->routine->nest->instruction_count - 1; i >= 0; i--) {
        t->has_faults |= t->instructions[i].faulting_part != RV_NONE;
        if (t->usages[i].chain != RV_NONE)
            study_member(t, i);
        else if (!is_left_out(t, i))
            study_user(t, i);
    }
}

static rv_plain_position plain_form(const translator *t, rv_position position) {
    rv_plain_position plain = {true, {0}, {RV_ZERO, RV_ZERO, RV_ZERO}, RV_ZERO};
    for (int count = 0; position; position = t->plan->addends[position].rest) {
        const rv_addend *addend = &t->plan->addends[position];
        if (addend->source == RV_CONSTANT_SOURCE) {
            plain.constant = addend->factor;
        } else if (addend->source < RV_FIRST_VALUE_SOURCE && count < RV_COUNT(plain.loops)) {
            plain.loops[count] = (uint8_t)addend->source;
            plain.factors[count++] = addend->factor;
        } else {
            plain.holds = false;
        }
    }
    return plain;
}

static void address(const translator *t, rv_step *step, const rv_instruction *access) {
    step->stage = access->stage;
    step->position = access->position;
    step->plain = plain_form(t, access->position);
    step->lane_step = step_along(t, access->position, step->extent.lanes);
    step->row_step = step_along(t, access->position, step->extent.rows);
}

/* An instruction's value is ready. */
static void deliver(translator *t, int value, int step) {
    t->routine->step_of[value] = step;
    for (int i = t->usages[value].first_spread; i != RV_NONE; i = t->spreads[i].next) {
        add_step(t, rv_spread_step, t->spreads[i].extent, t->instructions[value].dtype, step);
        t->spreads[i].step = last_step(t);
    }
}

static int add_cast(translator *t, int input, rv_extent extent, rv_dtype from, rv_dtype to) {
    if (from == to) return input;
    rv_step *cast = add_step(t, rv_cast_step, extent, to, input);
    cast->input_dtype = from;
    cast->is_packed &= t->routine->steps[input].run != rv_load_step;
    return last_step(t);
}

/* The addends of a position that vary within a tile, summed in i64 with its even steps along the lanes. */
static int add_offsets(translator *t, const rv_instruction *access, rv_extent extent) {
    int offsets = RV_NONE;
    bool is_whole = access->kind == RV_POSITION_IS;
    for (rv_position at = access->position; at || offsets == RV_NONE; at = t->plan->addends[at].rest) {
        int value = t->plan->addends[at].source - RV_FIRST_VALUE_SOURCE;
        if (at && (value < 0 || !is_tiled(t, value))) continue;
        rv_step *step = add_step(t, rv_offsets_step, extent, RV_I64, at ? shaped(t, value, extent) : RV_NONE);
        address(t, step, access);
        if (!is_whole) step->position = 0, step->row_step = RV_ZERO;
        step->in[1] = offsets;
        step->input_dtype = at ? t->instructions[value].dtype : RV_I64;
        step->factor = t->plan->addends[at].factor;
        offsets = last_step(t);
    }
    return offsets;
}

static void add_load(translator *t, int number, rv_extent extent) {
    const rv_instruction *load = &t->instructions[number];
    int fetch = load->in[0] == RV_NONE ? RV_NONE : t->routine->step_of[load->in[0]], varying = 0;
    rv_addend only = {0};
    for (rv_position at = load->position; at; at = t->plan->addends[at].rest) {
        int value = t->plan->addends[at].source - RV_FIRST_VALUE_SOURCE;
        if (value >= 0 && is_tiled(t, value)) only = t->plan->addends[at], varying++;
    }
    rv_size_id lane_step = step_along(t, load->position, extent.lanes);
    if (!varying) {
        bool is_in_place = is_aligned(t, load->stage) &&
                           (extent.lanes == t->none || lane_step == RV_ONE || !t->usages[number].is_needed) &&
                           !(is_packed(t, extent) && t->usages[number].needs_runs);
        rv_step *step = add_step(t, is_in_place ? rv_load_step : rv_copying_load_step, extent, load->dtype, fetch);
        if (is_in_place) step->lane_bytes = 0;
        address(t, step, load);
        return;
    }
    int value = only.source - RV_FIRST_VALUE_SOURCE;
    rv_dtype dtype = t->instructions[value].dtype;
    bool is_plain = varying == 1 && lane_step == RV_ZERO;
    int offsets = is_plain ? shaped(t, value, extent) : add_offsets(t, load, extent);
    if (is_plain && dtype == RV_U8 && (only.factor != RV_ONE || !is_aligned(t, load->stage))) {
        offsets = add_cast(t, offsets, extent, dtype, RV_I32);
        dtype = RV_I32;
    }
    rv_step *step = add_step(t, rv_gather_step, extent, load->dtype, offsets);
    address(t, step, load);
    step->in[1] = fetch;
    step->input_dtype = is_plain ? dtype : RV_I64;
    step->factor = is_plain ? only.factor : RV_ONE;
}

static void add_store(translator *t, int number) {
    const rv_instruction *store = &t->instructions[number];
    rv_step *step =
        add_step(t, rv_store_step, working_extent(t, store), store->dtype, t->routine->step_of[store->in[0]]);
    step->lane_bytes = 0;
    address(t, step, store);
}

/* Stores that are a few elements apart are taken that many at a time, once all of those are ready. */
static void add_stores(translator *t, int number) {
    rv_extent extent = working_extent(t, &t->instructions[number]);
    int channels = step_along(t, t->instructions[number].position, extent.lanes) - RV_ZERO, group[RV_MOST_INPUTS],
        size = 0;
    t->usages[number].is_placed = true;
    bool is_found = false;
    for (int i = 0; channels > 1 && channels <= RV_MOST_INPUTS && i < t->routine->nest->instruction_count; i++) {
        if (t->instructions[i].kind != RV_STORE_IS) continue;
        if (size == channels && is_found) break;
        size %= channels;
        group[size++] = i;
        is_found |= i == number;
    }
    if (size < 2 || size != channels) {
        add_store(t, number);
        return;
    }
    for (int k = 0; k < size; k++)
        if (!t->usages[group[k]].is_placed) return;
    rv_step *weave = add_step(t, rv_weave_step, extent, t->instructions[number].dtype, RV_NONE);
    weave->lane_bytes = 0;
    weave->span += size;
    for (int k = 0; k < size; k++) add_store(t, group[k]);
}

static rv_total *add_total(translator *t, const rv_instruction *fold) {
    rv_total *total = t->next_total++;
    *total = (rv_total){
        .reducer.isa = t->cx->isa, .folding = fold->folding, fold->loop, 1, t->routine->loops[fold->loop].role};
    return total;
}

static void begin_total(translator *t, int number, int sharers) {
    const rv_instruction *fold = &t->instructions[number];
    rv_extent extent = working_extent(t, fold);
    rv_total *total = add_total(t, fold);
    if (extent.lanes == fold->loop) total->role = RV_LANES; /* as rows are, where there is nothing else */
    bool is_narrow = extent.lanes != t->none && t->routine->loops[extent.lanes].is_packed;
    rv_isa isa = rv_isa_unless_short(t->cx->isa, is_narrow && !fold->folding.ways && total->role == RV_LANES);
    total->reducer = rv_choose_reducer(isa, fold->folding, t->instructions[fold->in[0]].dtype, fold->dtype,
                                       fold->faulting_part != RV_NONE, total->role == RV_LANES);
    /* Narrow rows are folded several abreast, to fill the vectors. */
    if (total->role == RV_ROWS && is_narrow && !fold->folding.position && !fold->folding.ways &&
        total->reducer.folder->merge)
        total->ways = NARROW_WAYS;
    if (fold->folding.ways) total->ways = fold->folding.ways;
    total->is_weighed = t->usages[fold->in[0]].is_weighed;
    total->may_end_loop = sharers == 1 && !t->has_faults;
    add_step(t, rv_begin_step, extent_of(t, fold->loops), fold->dtype, RV_NONE)->total = total;
}

/* The states of the folds over a loop that is about to start. */
static void begin_folds(translator *t, int loop) {
    int sharers = 0, count = t->routine->nest->instruction_count;
    for (int i = 0; i < count; i++)
        sharers += t->instructions[i].kind == RV_TOTAL_IS && t->instructions[i].loop == loop;
    for (int i = 0; i < count; i++) {
        const rv_instruction *fold = &t->instructions[i];
        if (fold->loop != loop || fold->kind == RV_FETCH_IS || fold->kind == RV_NEXT_IS) continue;
        int start = fold->in[fold->kind == RV_SCAN_IS];
        if (fold->kind == RV_TOTAL_IS)
            begin_total(t, i, sharers);
        else
            add_step(t, rv_state_step, extent_of(t, t->routine->loops[loop].outer), t->instructions[start].dtype,
                     t->routine->step_of[start]);
        t->usages[i].state = last_step(t);
    }
}

static void finish_folds(translator *t, int loop) {
    for (int i = 0; i < t->routine->nest->instruction_count; i++) {
        const rv_instruction *fold = &t->instructions[i];
        if (fold->loop == loop && fold->kind == RV_NEXT_IS) deliver(t, i, t->usages[fold->in[0]].state);
        if (fold->loop != loop || fold->kind != RV_TOTAL_IS) continue;
        rv_step *step = add_step(t, rv_finish_step, extent_of(t, fold->loops), fold->dtype, t->usages[i].state);
        step->faulting_part = fold->faulting_part;
        step->lane_bytes = 0;
        deliver(t, i, last_step(t));
    }
}

static void add_accumulation(translator *t, int number, rv_extent extent) {
    const rv_instruction *fold = &t->instructions[number];
    const rv_total *total = t->routine->steps[t->usages[number].state].total;
    if (t->usages[fold->in[0]].is_weighed) {
        const int *factors = t->instructions[fold->in[0]].in;
        bool is_swapped = extent_of(t, t->instructions[factors[0]].loops).lanes != extent.lanes;
        rv_step *step = add_step(t, total->role == RV_LANES ? rv_dot_step : rv_weigh_step, extent, fold->dtype,
                                 t->routine->step_of[factors[is_swapped]]);
        step->in[1] = t->usages[number].state;
        step->in[2] = t->routine->step_of[factors[!is_swapped]];
        step->lane_bytes = 0;
        return;
    }
    int items =
        add_cast(t, shaped(t, fold->in[0], extent), extent, t->instructions[fold->in[0]].dtype, total->reducer.input);
    rv_step *step = add_step(t, rv_accumulate_step, extent, fold->dtype, items);
    step->in[1] = t->usages[number].state;
    step->lane_bytes = 0;
}

/* A map, a cast or a scan. */
static void add_computation(translator *t, int number, rv_extent extent) {
    const rv_instruction *own = &t->instructions[number];
    rv_step_function *run = own->kind == RV_MAP_IS    ? rv_map_step
                            : own->kind == RV_CAST_IS ? rv_cast_step
                                                      : rv_scan_step;
    rv_step *step = add_step(t, run, extent, own->dtype, shaped(t, own->in[0], extent));
    step->input_dtype = t->instructions[own->in[own->kind == RV_MAP_IS && own->rule->op == RV_WHERE]].dtype;
    step->faulting_part = own->faulting_part;
    if (own->kind == RV_MAP_IS) {
        step->kernel = rv_kernel_of(own->rule, t->cx->isa, step->input_dtype);
        for (int k = 1; k < 3; k++) step->in[k] = k < own->rule->arity ? shaped(t, own->in[k], extent) : step->in[0];
    } else if (own->kind == RV_SCAN_IS) {
        step->total = add_total(t, own);
        step->in[1] = t->usages[number].state;
    }
    if (t->usages[number].store != RV_NONE) address(t, step, &t->instructions[t->usages[number].store]);
}

static void add_instruction(translator *t, int number) {
    const rv_instruction *own = &t->instructions[number];
    rv_extent extent = working_extent(t, own);
    int value = RV_NONE;
    switch (own->kind) {
    case RV_STORE_IS: add_stores(t, number); return;
    case RV_TOTAL_IS: add_accumulation(t, number, extent); return;
    case RV_NEXT_IS: {
        rv_step *step = add_step(t, rv_pass_on_step, extent, own->dtype, t->usages[own->in[0]].state);
        step->in[1] = t->routine->step_of[own->in[1]];
        step->lane_bytes = 0;
        return;
    }
    case RV_CARRY_IS:
        value = t->usages[number].state;
        if (t->routine->loops[own->loop].role != RV_LANES) break;
        add_step(t, rv_carry_step, extent, own->dtype, value);
        value = last_step(t);
        break;
    case RV_FETCH_IS: {
        rv_step *step = add_step(t, rv_fetch_step, extent_of(t, rv_bit(own->loop)), own->dtype, RV_NONE);
        step->lane_bytes = 0;
        address(t, step, own);
        break;
    }
    case RV_LOAD_IS: add_load(t, number, extent); break;
    case RV_POSITION_IS:
        if (own->dtype == RV_I32 && plain_form(t, own->position).holds)
            address(t, add_step(t, rv_count_step, extent, RV_I32, RV_NONE), own);
        else
            value = add_cast(t, add_offsets(t, own, extent), extent, RV_I64, own->dtype);
        break;
    default:
        if (is_left_out(t, number)) return;
        if (only_reinterprets(t, own))
            value = t->routine->step_of[own->in[0]];
        else
            add_computation(t, number, extent);
    }
    deliver(t, number, value == RV_NONE ? last_step(t) : value);
}

static int step_for_chain(translator *t, int member, int value) {
    if (t->instructions[member].kind == RV_CARRY_IS) return t->usages[member].state;
    return spreads_for_chain(t, member, value) ? shaped(t, value, working_extent(t, &t->instructions[member]))
                                               : t->routine->step_of[value];
}

/* Returns the chain's last entry. */
static const rv_entry *add_chain(translator *t, const rv_entry *first, const rv_entry *end) {
    const rv_entry *after = first;
    while (after < end && after->kind == RV_INSTRUCTION_ENTRY && t->usages[after->number].chain == first->number)
        after++;
    rv_add_chain(t, first, (int)(after - first), step_for_chain);
    for (const rv_entry *entry = first; entry < after; entry++) {
        const usage *member = &t->usages[entry->number];
        if (!member->is_needed || t->instructions[entry->number].kind == RV_NEXT_IS) continue;
        rv_step *output = &t->routine->steps[t->routine->step_of[entry->number]];
        output->is_packed &= member->needs_runs || rv_is_flattened(t, entry->number);
        if (member->store != RV_NONE) address(t, output, &t->instructions[member->store]);
        if (member->store != RV_NONE && !output->is_packed) output->lane_bytes = 0;
        output->is_final = member->store != RV_NONE && !member->is_reread;
        deliver(t, entry->number, t->routine->step_of[entry->number]);
    }
    return after - 1;
}

/* The steps of a recurrence along the lanes that is no chain. Returns its last entry. */
static const rv_entry *add_serial(translator *t, const rv_entry *entry) {
    rv_step *serial = add_step(t, rv_serial_step, working_extent(t, &t->instructions[entry->number]), RV_BOOL, RV_NONE);
    serial->lane_bytes = 0;
    for (; entry->kind == RV_INSTRUCTION_ENTRY && t->instructions[entry->number].kind != RV_STORE_IS; entry++)
        add_instruction(t, entry->number);
    serial->span = (int)(t->routine->steps + t->routine->step_count - serial);
    return entry - 1;
}

/* Up to the entry that closes `loop`, which it returns. */
static const rv_entry *add_body(translator *t, const rv_entry *entry, const rv_entry *end, int loop) {
    rv_routine *routine = t->routine;
    for (; entry < end && entry->kind != RV_CLOSING_ENTRY; entry++) {
        if (entry->kind == RV_INSTRUCTION_ENTRY) {
            const rv_instruction *own = &t->instructions[entry->number];
            if (own->kind == RV_FETCH_IS)
                routine->deepest_split = (int)rv_lesser(routine->deepest_split, rv_greater(loop, 0));
            if (t->usages[entry->number].chain != RV_NONE)
                entry = add_chain(t, entry, end);
            else if (own->kind != RV_STORE_IS && is_scalar(t, own))
                entry = add_serial(t, entry);
            else
                add_instruction(t, entry->number);
            continue;
        }
        int inner = entry->number;
        if (routine->loops[inner].folds)
            routine->deepest_split = (int)rv_lesser(routine->deepest_split, loop == RV_NONE ? t->none : loop);
        begin_folds(t, inner);
        if (loop == RV_NONE && !routine->loops[inner].folds) routine->prologue = routine->step_count;
        rv_step *step = add_step(t, rv_loop_step, (rv_extent){t->none, t->none}, RV_BOOL, RV_NONE);
        step->loop = inner;
        step->lane_bytes = 0;
        entry = add_body(t, entry + 1, end, inner);
        step->span = (int)(routine->steps + routine->step_count - step);
        finish_folds(t, inner);
    }
    return entry;
}

static void note_pairs(const translator *t) {
    rv_routine *routine = t->routine;
    for (const rv_step *step = routine->steps; step < routine->steps + routine->step_count; step++) {
        if (step->extent.rows == t->none) continue;
        rv_loop_pair *pair = routine->pairs;
        while (pair < routine->pairs + routine->pair_count &&
               memcmp(&pair->extent, &step->extent, sizeof step->extent) != 0)
            pair++;
        if (pair == routine->pairs + routine->pair_count)
            routine->pairs[routine->pair_count++] = (rv_loop_pair){.extent = step->extent};
        int64_t row_step = t->sizes[step->row_step], lane_step = t->sizes[step->lane_step];
        pair->has_register |= step->lane_bytes > 0;
        pair->is_weighed |= step->run == rv_weigh_step;
        pair->is_crosswise |= (row_step == 1 || row_step == -1) && (lane_step > 4 || lane_step < -4);
    }
}

/* Neighbouring loads run as one step, up to the end of their loop. */
static void join_loads(rv_step *step, const rv_step *end) {
    for (; step < end; step += step->span) {
        if (step->run == rv_loop_step) join_loads(step + 1, step + step->span);
        while (step->run == rv_load_step && step + step->span < end && step[step->span].run == rv_load_step)
            step->span++;
    }
}

/* The most that a nest can need. */
typedef struct room {
    int64_t spreads, steps, totals, links;
} room;

static room room_for(const rv_plan *plan, const rv_nest *nest) {
    room most = {0, 2 * (int64_t)nest->loop_count, 0, 0};
    for (int i = 0; i < nest->instruction_count; i++) {
        const rv_instruction *own = &plan->instructions[nest->first_instruction + i];
        int64_t inputs = own->kind == RV_MAP_IS ? own->rule->arity : own->kind != RV_LOAD_IS, values = 0;
        for (rv_position at = own->position; at; at = plan->addends[at].rest)
            values += plan->addends[at].source >= RV_FIRST_VALUE_SOURCE;
        most.spreads += inputs + values;
        most.steps += inputs + 3 * values +
                      (own->kind == RV_TOTAL_IS                            ? 4
                       : own->kind == RV_MAP_IS || own->kind == RV_LOAD_IS ? 1
                                                                           : 2);
        most.links +=
            own->kind == RV_MAP_IS || own->kind == RV_CAST_IS || own->kind == RV_CARRY_IS || own->kind == RV_NEXT_IS
                ? 4
                : 0;
        most.totals += own->kind == RV_TOTAL_IS || own->kind == RV_SCAN_IS;
    }
    return most;
}

static void *carve(char **next, int64_t count, size_t item_bytes) {
    void *items = *next;
    *next += rv_round_up(count * (int64_t)item_bytes, sizeof(int64_t));
    return items;
}

static int64_t bytes_for(const rv_plan *plan, const rv_nest *nest) {
    room most = room_for(plan, nest);
    return most.links * (int64_t)sizeof(rv_link) + most.steps * (int64_t)sizeof(rv_step) +
           most.totals * (int64_t)sizeof(rv_total) + nest->instruction_count * (int64_t)sizeof(int) +
           2 * (int64_t)nest->loop_count * (int64_t)sizeof(rv_loop_pair) + 5 * 8;
}

static void translate_nest(translator t, const rv_nest *nest, char **next) {
    rv_frame frame = rv_enter(t.cx, NULL);
    room most = room_for(t.plan, nest);
    rv_routine *routine = t.routine;
    *routine = (rv_routine){nest, t.plan->loops + nest->first_loop, t.plan->instructions + nest->first_instruction,
                            .deepest_split = nest->loop_count};
    routine->steps = carve(next, most.steps, sizeof(rv_step));
    routine->step_of = carve(next, nest->instruction_count, sizeof(int));
    routine->pairs = carve(next, 2 * (int64_t)nest->loop_count, sizeof(rv_loop_pair));
    t.next_total = carve(next, most.totals, sizeof(rv_total));
    t.next_link = carve(next, most.links, sizeof(rv_link));
    t.instructions = routine->instructions;
    t.none = nest->loop_count;
    t.usages = rv_scratch(t.cx, nest->instruction_count, sizeof(usage));
    t.spreads = rv_scratch(t.cx, most.spreads, sizeof(spreading));
    rv_entry *entries = rv_scratch(t.cx, nest->instruction_count + 2 * nest->loop_count, 2 * sizeof *entries);
    int *scratch = rv_scratch(t.cx, most.steps, 3 * sizeof(int));
    if (!rv_failed(t.cx)) {
        int count = rv_schedule(t.plan, nest, true, entries);
        for (int i = 0; i < nest->instruction_count; i++)
            t.usages[i] = (usage){RV_NONE, RV_NONE, RV_NONE, .chain = RV_NONE};
        rv_group_chains(&t, entries, count, entries + count);
        study_uses(&t);
        add_body(&t, entries, entries + count, RV_NONE);
        note_pairs(&t);
        rv_assign_registers(routine, t.plan->addends, scratch);
        join_loads(routine->steps, routine->steps + routine->step_count);
    }
    rv_leave(t.cx, frame, NULL);
}

rv_array *rv_translate(rv_ctx *cx, rv_array *planned) {
    if (!planned) return NULL;
    const rv_plan *plan = rv_plan_of(planned);
    int64_t head = (int64_t)sizeof(rv_translation) + plan->nest_count * (int64_t)sizeof(rv_routine), bytes = head;
    for (int i = 0; i < plan->nest_count; i++) bytes += bytes_for(plan, &plan->nests[i]);
    int64_t *sizes = rv_scratch(cx, plan->size_count, sizeof *sizes);
    rv_array *holder = rv_new_value(cx, RV_NULL, 0, 1, bytes);
    if (!rv_put(cx, holder, 0, planned)) return NULL;
    rv_find_sizes(plan, plan->outline.arguments, sizes);
    rv_translation *translation = (rv_translation *)holder->data;
    *translation = (rv_translation){plan, cx->isa, bytes};
    char *next = holder->data + head;
    for (int i = 0; i < plan->nest_count; i++)
        translate_nest((translator){cx, plan, sizes, .routine = &translation->routines[i]}, &plan->nests[i], &next);
    return rv_failed(cx) ? NULL : holder;
}
