/* Finds chains: maps of one extent and dtype that a single kernel call can take in registers (kernels/chain.h).
 *
 * Between loops, instructions are sorted by level, which rises wherever a value must leave a chain. At each level the
 * other instructions come first, and then the chains. */
#include "run/translator.h"

#include <math.h>
#include <string.h>

enum { NO_LEVEL = -1, SHORTEST_ROW_BYTES = 64, SHORTEST_WEIGHED_ROW = 16, FULL_GROUPS = 900, LONG_RULE = 10 };

static rv_dtype working_type(const translator *t, const rv_instruction *own) {
    return t->instructions[own->in[own->kind == RV_MAP_IS && own->rule->op == RV_WHERE]].dtype;
}

/* Most links do not tell the two 16-bit types apart. */
static rv_dtype class_of(rv_dtype dtype) { return dtype == RV_U16 ? RV_I16 : dtype; }

static bool minds_sign(const translator *t, const rv_instruction *own) {
    rv_link_op op;
    if (own->kind == RV_CAST_IS) return own->dtype == RV_U8;
    if (own->kind != RV_MAP_IS || working_type(t, own) == RV_BOOL || !rv_link_for(own, false, &op)) return false;
    return op == RV_LINK_MIN || op == RV_LINK_MAX || op == RV_LINK_ABS || op == RV_LINK_SHIFT_RIGHT ||
           op == RV_LINK_MUL_HIGH || op == RV_LINK_LT || op == RV_LINK_LE || op == RV_LINK_GT || op == RV_LINK_GE;
}

bool rv_is_flattened(const translator *t, int member) {
    rv_extent extent = working_extent(t, &t->instructions[member]);
    return is_packed(t, extent) &&
           t->sizes[t->routine->loops[extent.lanes].extent] * rv_width(t->usages[member].lanes) < SHORTEST_ROW_BYTES;
}

int rv_chain_input(const translator *t, int member, int input) {
    const rv_instruction *cast = &t->instructions[input], *user = &t->instructions[member];
    if (cast->kind != RV_CAST_IS || cast->faulting_part != RV_NONE || t->usages[input].chain != RV_NONE ||
        cast->loops != user->loops || cast->dtype == RV_BOOL || is_scalar(t, user))
        return input;
    rv_dtype from = t->instructions[cast->in[0]].dtype;
    bool widens = rv_width(from) < rv_width(cast->dtype) && rv_holds(cast->dtype, from);
    return widens && rv_chain_reads(cast->dtype, from, 1) && !(from == RV_BOOL && rv_is_float(cast->dtype))
               ? cast->in[0]
               : input;
}

bool rv_reads_channel(const translator *t, int member, int value) {
    const rv_instruction *load = &t->instructions[value];
    rv_extent extent = working_extent(t, &t->instructions[member]);
    if (load->kind != RV_LOAD_IS || load->dtype != RV_U8 || rv_is_flattened(t, member)) return false;
    if (load->position && t->plan->addends[load->position].source >= RV_FIRST_VALUE_SOURCE) return false;
    int step = rv_factor_of(t->plan->addends, load->position, extent.lanes) - RV_ZERO;
    return (step == 3 || step == 4) && rv_chain_reads(t->usages[member].lanes, RV_U8, step);
}

bool rv_is_far(const translator *t, int number) {
    const rv_stage *stage = &t->plan->stages[number];
    const rv_outline *outline = &t->plan->outline;
    /* Rows that would only be copied are read where they lie. */
    for (int i = 0; stage->keeping == RV_BY_ROWS && i < stage->nest_count; i++) {
        const rv_nest *nest = &t->plan->nests[stage->first_nest + i];
        const rv_instruction *first = &t->plan->instructions[nest->first_instruction];
        if (nest->instruction_count == 2 && first->kind == RV_LOAD_IS && rv_is_far(t, first->stage)) return true;
    }
    double reach = stage->keeping == RV_WHOLE ? (double)t->sizes[stage->size] : 0;
    for (int axis = 0; stage->keeping == RV_GIVEN && axis < outline->parts[stage->part].rank; axis++)
        reach = fmax(reach, (double)t->sizes[rv_part_shape(outline, stage->part)[axis]] *
                                (double)t->sizes[rv_details(outline, stage->part)[axis]]);
    const rv_stage *result = &t->plan->stages[t->plan->stages[t->routine->nest->stage].pass];
    int64_t stored = result->keeping == RV_WHOLE ? t->sizes[result->size] * rv_width(result->dtype) : 0;
    return reach * (double)rv_width(stage->dtype) > (double)rv_near_bytes(t->cx->isa, stored);
}

static bool is_linkable(const translator *t, const rv_instruction *own, rv_dtype lanes) {
    rv_link_op op;
    if (own->kind != RV_MAP_IS || !rv_link_for(own, false, &op) || !rv_chain_has(lanes, op)) return false;
    /* A call costs too much to spend on the elements that a group repeats in a short row. And a long rule is quicker on
     * a whole tile, unless a group is as long as AVX-512's. */
    rv_extent extent = working_extent(t, own);
    if (op == RV_LINK_CALL)
        return !is_scalar(t, own) && (t->cx->isa == RV_ISA_AVX512 || own->rule->cost < LONG_RULE) &&
               (extent.rows != t->none || t->sizes[t->routine->loops[extent.lanes].extent] >= FULL_GROUPS);
    bool shifts = op == RV_LINK_SHIFT_LEFT || op == RV_LINK_SHIFT_RIGHT;
    return !shifts || !t->instructions[own->in[1]].loops;
}

static bool is_long_enough(const translator *t, rv_extent extent) {
    if (extent.lanes == t->none || t->routine->loops[extent.lanes].role != RV_LANES) return false;
    return !t->routine->loops[extent.lanes].is_packed || extent.rows != t->none;
}

/* Whether an input is in the stretch at hand, and would be in the same chain as a user in those lanes. */
static bool is_alike(const translator *t, int input, const rv_instruction *user, rv_dtype lanes) {
    rv_extent own = working_extent(t, &t->instructions[input]), wanted = working_extent(t, user);
    return t->usages[input].level != NO_LEVEL && t->usages[input].lanes == lanes && own.lanes == wanted.lanes &&
           own.rows == wanted.rows;
}

/* The class of the chain that an instruction can be in, or RV_ANY. */
static rv_dtype class_for(const translator *t, const rv_instruction *own) {
    if (!RV_HAS_CHAINS) return RV_ANY;
    if ((own->kind != RV_MAP_IS && own->kind != RV_CAST_IS) || !is_long_enough(t, working_extent(t, own)))
        return RV_ANY;
    rv_dtype working = working_type(t, own);
    if (own->kind == RV_CAST_IS) {
        bool renames = own->is_exact && class_of(own->dtype) == class_of(working);
        bool narrows = own->dtype != RV_BOOL && rv_chain_writes(working, own->dtype);
        return own->faulting_part == RV_NONE && (renames || narrows) && is_alike(t, own->in[0], own, class_of(working))
                   ? class_of(working)
                   : RV_ANY;
    }
    if (working != RV_BOOL) return is_linkable(t, own, working) ? class_of(working) : RV_ANY;
    /* Logic joins the chain that compared. */
    rv_op op = own->rule->op;
    for (int k = 1; (op == RV_AND || op == RV_OR || op == RV_XOR) && k >= 0; k--)
        if (t->usages[own->in[k]].lanes != RV_ANY && is_alike(t, own->in[k], own, t->usages[own->in[k]].lanes))
            return t->usages[own->in[k]].lanes;
    return RV_ANY;
}

/* Whether a float sum is of a product that it can take by itself: along the lanes of two runs, or down rows that are
 * each multiplied by one number. */
static bool weighs(const translator *t, const rv_instruction *fold) {
    if (fold->kind != RV_TOTAL_IS || !fold->folding.ways) return false;
    const rv_instruction *product = &t->instructions[fold->in[0]];
    rv_extent extent = working_extent(t, fold);
    if (product->kind != RV_MAP_IS || product->rule->op != RV_MUL || t->usages[fold->in[0]].uses != 1 ||
        extent.lanes == t->none || t->routine->loops[extent.lanes].role != RV_LANES ||
        t->sizes[t->routine->loops[extent.lanes].extent] < SHORTEST_WEIGHED_ROW)
        return false;
    int a = extent_of(t, t->instructions[product->in[0]].loops).lanes,
        b = extent_of(t, t->instructions[product->in[1]].loops).lanes;
    if (fold->loop == extent.lanes) return fold->folding.ways == 16 && a == extent.lanes && b == extent.lanes;
    return fold->loop == extent.rows &&
           ((a == extent.lanes && b == extent.rows) || (b == extent.lanes && a == extent.rows));
}

static void come_after(translator *t, int number, int input) {
    const usage *earlier = &t->usages[input];
    usage *own = &t->usages[number];
    if (earlier->level == NO_LEVEL) return;
    bool leaves_chain = earlier->lanes != RV_ANY && !is_alike(t, input, &t->instructions[number], own->lanes);
    own->level = (int)rv_greater(own->level, earlier->level + leaves_chain);
}

static void find_level(translator *t, int number) {
    const rv_instruction *own = &t->instructions[number];
    t->usages[number].lanes = t->usages[number].is_weighed ? RV_ANY : class_for(t, own);
    t->usages[number].level = 0;
    for (int k = 0; k < RV_COUNT(own->in) && own->in[k] != RV_NONE; k++) come_after(t, number, own->in[k]);
    for (rv_position at = own->position; at && t->plan->addends[at].source >= RV_FIRST_VALUE_SOURCE;
         at = t->plan->addends[at].rest)
        come_after(t, number, t->plan->addends[at].source - RV_FIRST_VALUE_SOURCE);
}

static bool uses(const rv_instruction *user, int value) {
    return user->in[0] == value || (user->in[1] == value && user->in[2] == RV_NONE);
}

/* How many of these members the first chain takes. Gives them its dtype. */
static int take_chain(translator *t, const rv_entry *members, int count) {
    rv_dtype lanes = t->usages[members->number].lanes;
    bool has_sign = false;
    int taken = 0;
    for (int links = 0, slots = 0; taken < count; taken++) {
        int number = members[taken].number;
        const rv_instruction *own = &t->instructions[number];
        bool is_passed_on = taken + 1 < count && t->usages[number].uses == 1 &&
                            uses(&t->instructions[members[taken + 1].number], number);
        links += is_passed_on ? 1 : 4; /* its own, two stores, and the next one's load */
        slots += !is_passed_on;
        if (links + 3 > RV_CHAIN_LINKS || slots > RV_CHAIN_SLOTS) break;
        if (!minds_sign(t, own)) continue;
        if (has_sign && working_type(t, own) != lanes) break;
        has_sign = true;
        lanes = working_type(t, own);
    }
    for (int i = 0; i < taken; i++) {
        t->usages[members[i].number].chain = members->number;
        t->usages[members[i].number].lanes = lanes;
    }
    return taken;
}

/* A lone map on plain runs that are near has a kernel of its own, which starts sooner. */
static bool is_worth_chaining(const translator *t, int number) {
    const rv_instruction *own = &t->instructions[number];
    rv_link_op op;
    if (own->kind != RV_MAP_IS || working_type(t, own) == RV_BOOL ||
        (rv_link_for(own, false, &op) && op == RV_LINK_CALL))
        return false;
    rv_extent extent = working_extent(t, own);
    if (is_packed(t, extent) && !rv_is_flattened(t, number)) return true;
    for (int k = 0; k < own->rule->arity; k++) {
        uint64_t loops = t->instructions[own->in[k]].loops;
        bool varies_by_row = extent_of(t, loops).lanes != extent.lanes && loops;
        if (varies_by_row || rv_chain_input(t, number, own->in[k]) != own->in[k]) return true;
        if (t->instructions[own->in[k]].kind == RV_LOAD_IS && rv_is_far(t, t->instructions[own->in[k]].stage))
            return true;
    }
    return false;
}

static void split_into_chains(translator *t, const rv_entry *members, int count) {
    for (int taken = 0; count > 0; members += taken, count -= taken) {
        taken = take_chain(t, members, count);
        if (taken == 1 && !is_worth_chaining(t, members->number)) t->usages[members->number].chain = RV_NONE;
    }
}

static void group_stretch(translator *t, rv_entry *entries, int count, rv_entry *sorted) {
    int placed = 0;
    for (int i = 0; i < count; i++) find_level(t, entries[i].number);
    for (int level = 0; placed < count; level++) {
        for (int i = 0; i < count; i++)
            if (t->usages[entries[i].number].level == level && t->usages[entries[i].number].lanes == RV_ANY)
                sorted[placed++] = entries[i];
        for (int i = 0; i < count; i++) {
            const usage *leader = &t->usages[entries[i].number];
            if (leader->level != level || leader->lanes == RV_ANY) continue;
            int first = placed;
            for (int k = i; k < count; k++) {
                int number = entries[k].number;
                if (t->usages[number].level != level ||
                    !is_alike(t, number, &t->instructions[entries[i].number], leader->lanes))
                    continue;
                sorted[placed++] = entries[k];
                t->usages[number].level = NO_LEVEL;
            }
            split_into_chains(t, sorted + first, placed - first);
        }
    }
    for (int i = 0; i < count; i++) t->usages[entries[i].number].level = NO_LEVEL;
    memcpy(entries, sorted, (size_t)count * sizeof *entries);
}

/* A recurrence along the lanes runs from each carry to its next, and then come the stores. They are chains if all can
 * be. */
static void group_recurrences(translator *t, rv_entry *entries, int count, rv_entry *sorted) {
    int placed = 0;
    bool are_chains = true;
    for (int i = 0; i < count; i++) t->usages[entries[i].number].level = 0;
    for (int stores = 0; stores < 2; stores++)
        for (int i = 0; i < t->routine->nest->instruction_count; i++)
            if (t->usages[i].level == 0 && (t->instructions[i].kind == RV_STORE_IS) == stores)
                sorted[placed++] = (rv_entry){RV_INSTRUCTION_ENTRY, i};
    for (int i = 0; i < count; i++) t->usages[entries[i].number].level = NO_LEVEL;
    memcpy(entries, sorted, (size_t)count * sizeof *entries);
    rv_dtype lanes = t->instructions[entries->number].dtype;
    for (int i = 0, first = 0; i < count && t->instructions[entries[i].number].kind != RV_STORE_IS; i++) {
        const rv_instruction *own = &t->instructions[entries[i].number];
        t->usages[entries[i].number].lanes = lanes;
        if (own->kind == RV_CARRY_IS) first = i;
        if (own->kind == RV_NEXT_IS) are_chains &= take_chain(t, entries + first, i + 1 - first) == i + 1 - first;
        if (own->kind == RV_CARRY_IS || own->kind == RV_NEXT_IS) continue;
        bool is_logic = own->kind == RV_MAP_IS && own->rule->typing == RV_LOGIC_TYPING;
        are_chains &= is_linkable(t, own, lanes) && (is_logic || working_type(t, own) == lanes);
    }
    for (int i = 0; !(are_chains && rv_recurs_in(lanes)) && i < count; i++)
        t->usages[entries[i].number].chain = RV_NONE;
}

void rv_group_chains(translator *t, rv_entry *entries, int count, rv_entry *spare) {
    for (int i = 0; i < t->routine->nest->instruction_count; i++) {
        const rv_instruction *own = &t->instructions[i];
        t->usages[i].level = NO_LEVEL;
        t->usages[i].lanes = RV_ANY;
        for (int k = 0; k < RV_COUNT(own->in) && own->in[k] != RV_NONE; k++) t->usages[own->in[k]].uses++;
    }
    for (int i = 0; i < t->routine->nest->instruction_count; i++)
        if (weighs(t, &t->instructions[i])) t->usages[t->instructions[i].in[0]].is_weighed = true;
    for (int first = 0, end = 0; first < count; first = (int)rv_greater(end, first + 1)) {
        for (end = first; end < count && entries[end].kind == RV_INSTRUCTION_ENTRY &&
                          !is_scalar(t, &t->instructions[entries[end].number]);)
            end++;
        group_stretch(t, entries + first, end - first, spare);
        int serial = end;
        while (end < count && entries[end].kind == RV_INSTRUCTION_ENTRY) end++;
        if (end > serial) group_recurrences(t, entries + serial, end - serial, spare);
    }
}
