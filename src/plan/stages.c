/* Plans a whole outline. It starts with a stage for each result, and plans their nests, which ask for further stages.
 * If a part turns out to be stored after some nest has computed it, or a table fills up, it starts again. */
#include "array/scope.h"
#include "plan/planner.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

/* A plan that outgrows its tables starts again with larger ones. A board would rather do that than find the memory. */
#ifdef RV_FOR_SIZE
enum { FIRST_CAPACITY = 16 };
#else
enum { FIRST_CAPACITY = 256 };
#endif
enum { HIGHEST_COST = 1000 };

static bool passes_flatness(const rv_planner *p, int index) {
    const rv_part *part = rv_part_at(p, index);
    if (part->kind != RV_VIEW_NODE) return part->kind == RV_MAP_NODE || part->kind == RV_CAST_NODE;
    int operand = rv_operands(p->outline, index)[0];
    bool is_identity = part->rank == rv_part_at(p, operand)->rank;
    for (int axis = 0; is_identity && axis < part->rank; axis++) {
        const rv_size_id *source_and_step = rv_details(p->outline, index) + 2 * axis,
                         length = rv_part_shape(p->outline, index)[axis];
        is_identity = length == rv_part_shape(p->outline, operand)[axis] &&
                      (length == RV_ONE || (source_and_step[0] == axis && source_and_step[1] == RV_ONE));
    }
    return is_identity;
}

/* Whether an operand has a part's shape, but perhaps for leading axes of length 1; or is a single element. */
static bool is_aligned(const rv_planner *p, int part, int operand) {
    int rank = rv_part_at(p, part)->rank, missing = rank - rv_part_at(p, operand)->rank;
    bool is_same = true, is_single = true;
    for (int axis = 0; axis < rank; axis++) {
        rv_size_id own = axis < missing ? RV_ONE : rv_part_shape(p->outline, operand)[axis - missing];
        is_single &= own == RV_ONE;
        is_same &= own == rv_part_shape(p->outline, part)[axis];
    }
    return is_single || (is_same && p->facts[operand].is_flat);
}

static void study_part(rv_planner *p, int index) {
    const rv_part *part = rv_part_at(p, index);
    const int *operands = rv_operands(p->outline, index);
    rv_facts *facts = &p->facts[index];
    *facts = (rv_facts){.size = 1, .is_serial = part->kind == RV_CARRY_NODE, .innermost = RV_NONE};
    for (int axis = 0; axis < part->rank; axis++)
        facts->size *= (double)rv_value_of(p, rv_part_shape(p->outline, index)[axis]);
    if (rv_is_given(part)) p->largest_array = fmax(p->largest_array, facts->size);
    facts->is_flat = passes_flatness(p, index);
    facts->cost =
        part->kind == RV_MAP_NODE ? part->rule->cost : part->kind == RV_CAST_NODE || part->kind == RV_GATHER_NODE;
    for (int i = 0; i < part->operand_count; i++) {
        rv_facts *below = &p->facts[operands[i]];
        bool folds = part->kind == RV_REDUCE_NODE;
        double share = folds ? below->size / facts->size : fmin(1, below->size / facts->size);
        if (i > 0 && operands[i] == operands[i - 1]) continue;
        below->users++;
        facts->cost = fmin(facts->cost + (below->cost + folds) * share, HIGHEST_COST);
        facts->generation = (int)rv_greater(facts->generation, below->generation + folds);
        facts->is_serial |= below->is_serial && part->kind != RV_RECURRENCE_NODE;
        facts->is_flat = facts->is_flat && is_aligned(p, index, operands[i]);
    }
    if (part->kind == RV_SCAN_NODE || part->kind == RV_RECURRENCE_NODE) facts->cost = 0; /* they are always kept */
    facts->is_flat |= part->is_contiguous || part->kind == RV_INDEX_NODE || part->kind == RV_RESHAPE_NODE;
    p->last_generation = (int)rv_greater(p->last_generation, facts->generation);
    facts->is_whole = part->is_wanted;
    facts->reason = RV_AS_HELD;
}

static void study(rv_planner *p) {
    const rv_outline *outline = p->outline;
    for (int part = 0; part < outline->part_count; part++) study_part(p, part);
    for (int i = 0; i < outline->root_count; i++) p->facts[outline->roots[i]].reason = RV_AS_RESULT;
    for (int part = outline->part_count - 1; part >= 0; part--) {
        bool reshapes =
            rv_part_at(p, part)->kind == RV_RESHAPE_NODE || (p->facts[part].is_reshaped && p->facts[part].is_flat);
        for (int i = 0; reshapes && i < rv_part_at(p, part)->operand_count; i++)
            p->facts[rv_operands(outline, part)[i]].is_reshaped = true;
    }
}

static int add_stage(rv_planner *p, int part, rv_keeping keeping, rv_reason reason, int key_rank) {
    rv_plan *plan = &p->plan;
    if (plan->stage_count == p->capacity) return !(p->is_full = true);
    bool is_seen = keeping == RV_GIVEN || rv_part_at(p, part)->is_wanted;
    rv_stage made = {part,
                     keeping,
                     reason,
                     is_seen ? rv_part_at(p, part)->dtype : rv_part_at(p, part)->lanes,
                     RV_ONE,
                     RV_NONE,
                     .pass = plan->stage_count,
                     .key_rank = key_rank};
    for (int axis = key_rank; keeping != RV_GIVEN && axis < rv_part_at(p, part)->rank; axis++)
        made.size = rv_multiply_sizes(p, made.size, rv_part_shape(p->outline, part)[axis]);
    plan->stages[plan->stage_count] = made;
    return plan->stage_count++;
}

int rv_given_stage(rv_planner *p, int part) {
    if (p->facts[part].given_stage == RV_NONE) p->facts[part].given_stage = add_stage(p, part, RV_GIVEN, RV_AS_HELD, 0);
    return p->facts[part].given_stage;
}

int rv_whole_stage(rv_planner *p, int part, rv_reason reason, int innermost) {
    rv_facts *facts = &p->facts[part];
    if (!facts->is_whole) {
        bool was_computed = facts->inlining_passes > (facts->inlining_pass == p->plan.stages[p->stage].pass);
        p->is_stale |= was_computed;
        facts->is_whole = true;
        facts->reason = reason;
        facts->innermost = innermost;
    }
    if (facts->whole_stage != RV_NONE) return facts->whole_stage;
    facts->whole_stage = add_stage(p, part, RV_WHOLE, facts->reason, 0);
    p->plan.stages[facts->whole_stage].innermost = facts->innermost;
    return facts->whole_stage;
}

int rv_row_stage(rv_planner *p, int part, rv_reason reason, int key_rank, bool is_banded) {
    int pass = p->plan.stages[p->stage].pass;
    for (int i = pass; i < p->plan.stage_count; i++) {
        const rv_stage *known = &p->plan.stages[i];
        if (known->keeping == RV_BY_ROWS && known->part == part && known->pass == pass && known->key_rank == key_rank &&
            known->is_banded == is_banded)
            return i;
    }
    int number = add_stage(p, part, RV_BY_ROWS, reason, key_rank);
    if (p->is_full) return number;
    rv_stage *made = &p->plan.stages[number];
    made->pass = pass;
    made->is_banded = is_banded;
    return number;
}

rv_position rv_position_in(rv_planner *p, int number, const rv_position *at) {
    const rv_stage *stage = &p->plan.stages[number];
    const rv_outline *outline = p->outline;
    int rank = rv_part_at(p, stage->part)->rank, innermost = stage->innermost;
    const rv_size_id *shape = rv_part_shape(outline, stage->part);
    bool is_target = stage->keeping == RV_WHOLE && stage->reason == RV_AS_RESULT && outline->target != RV_NONE;
    if (stage->keeping == RV_GIVEN || is_target) {
        const rv_size_id *strides = rv_details(outline, is_target ? outline->target : stage->part);
        rv_position position = 0;
        for (int axis = 0; axis < rank; axis++) position = rv_add_positions(p, position, at[axis], strides[axis]);
        return position;
    }
    if (innermost == RV_NONE) return rv_flattened(p, at, shape, stage->key_rank - stage->is_banded, rank);
    rv_position turned_at[RV_MAX_RANK];
    rv_size_id turned_shape[RV_MAX_RANK];
    for (int place = 0; place < rank; place++) {
        int axis = place == rank - 1 ? innermost : place + (place >= innermost);
        turned_at[place] = at[axis], turned_shape[place] = shape[axis];
    }
    return rv_flattened(p, turned_at, turned_shape, 0, rank);
}

static void plan_nest(rv_planner *p) {
    if (!p->output_count || p->is_full) return;
    rv_survey(p);
    if (!p->is_full) rv_choose_roles(p);
    if (!p->is_full) rv_lower(p);
    p->output_count = 0;
}

/* Pieces of one shape, as in a stack, are computed side by side, and so share what they read. */
static bool joins_nest(const rv_planner *p, const rv_output *output) {
    const rv_output *first = p->outputs;
    size_t key_bytes = (size_t)p->plan.stages[p->stage].key_rank * sizeof(rv_size_id);
    for (int i = 0; i < 2; i++) {
        int kind = rv_part_at(p, (i ? output : first)->part)->kind;
        if (kind == RV_SCAN_NODE || kind == RV_RECURRENCE_NODE) return false;
    }
    return p->output_count < RV_MOST_OUTPUTS && memcmp(first->origin, output->origin, key_bytes) == 0 &&
           memcmp(rv_part_shape(p->outline, first->part), rv_part_shape(p->outline, output->part),
                  rv_part_at(p, first->part)->rank * sizeof(rv_size_id)) == 0;
}

static void add_output(rv_planner *p, const rv_output *output, bool is_stage) {
    const rv_part *part = rv_part_at(p, output->part);
    /* Pieces that others use too stay one part, or their nests could multiply without bound. */
    if (part->kind != RV_PIECES_NODE ||
        !(is_stage || (!p->facts[output->part].is_whole && p->facts[output->part].users == 1))) {
        if (p->output_count && !joins_nest(p, output)) plan_nest(p);
        if (!p->is_full) p->outputs[p->output_count++] = *output;
        return;
    }
    const int *pieces = rv_operands(p->outline, output->part);
    for (int i = 0; i < part->operand_count && !p->is_full; i++) {
        rv_output piece = *output;
        piece.part = pieces[i];
        piece.origin[part->axis] = rv_add_sizes(p, output->origin[part->axis], rv_piece_origin(p, output->part, i));
        add_output(p, &piece, false);
    }
}

static void plan_stage(rv_planner *p, int number) {
    rv_stage *stage = &p->plan.stages[number];
    rv_output whole = {.part = stage->part};
    for (int axis = 0; axis < RV_MAX_RANK; axis++) whole.origin[axis] = RV_ZERO;
    p->stage = number;
    p->output_count = 0;
    stage->first_nest = p->plan.nest_count;
    add_output(p, &whole, true);
    plan_nest(p);
    stage->nest_count = p->plan.nest_count - stage->first_nest;
}

static bool covers_operand(const rv_part *part, int operand) {
    return part->kind == RV_VIEW_NODE ? part->covers : part->kind != RV_GATHER_NODE || operand == 1;
}

/* A part that can fault must be run at every element. If its users do not see to that, it gets a pass of its own. */
static void open_first_stages(rv_planner *p) {
    const rv_outline *outline = p->outline;
    for (int part = 0; part < outline->part_count; part++) {
        rv_facts *facts = &p->facts[part];
        facts->given_stage = facts->whole_stage = facts->inlining_pass = RV_NONE;
        facts->inlining_passes = 0;
        facts->is_covered = false;
    }
    for (int index = outline->part_count - 1; index >= 0; index--) {
        const rv_part *part = rv_part_at(p, index);
        rv_facts *facts = &p->facts[index];
        bool is_needed = part->can_fault && !facts->is_covered && outline->purpose != RV_TO_PROBE && !facts->is_serial;
        for (int i = 0; i < outline->root_count; i++) is_needed |= outline->roots[i] == index;
        if (part->is_wanted || (is_needed && facts->is_whole))
            rv_whole_stage(p, index, facts->reason, facts->innermost);
        else if (is_needed)
            add_stage(p, index, RV_UNKEPT, RV_AS_CHECK, 0);
        facts->is_covered |= is_needed || part->is_wanted;
        for (int i = 0; facts->is_covered && i < part->operand_count; i++)
            p->facts[rv_operands(outline, index)[i]].is_covered |= covers_operand(part, i);
    }
}

static bool is_pass(const rv_stage *stage) { return stage->keeping == RV_WHOLE || stage->keeping == RV_UNKEPT; }

/* Each pass is planned with all its rows, before the next. */
static void plan_stages(rv_planner *p) {
    rv_plan *plan = &p->plan;
    open_first_stages(p);
    for (int pass = 0; pass < plan->stage_count; pass++) {
        if (!is_pass(&plan->stages[pass])) continue;
        for (int stage = pass; stage < plan->stage_count && !p->is_full && rv_proceed(p->cx); stage++)
            if (plan->stages[stage].pass == pass) plan_stage(p, stage);
    }
}

static void order_passes(rv_plan *plan) {
    for (int stage = 0; stage < plan->stage_count; stage++) {
        /* A spare row lets a window slide, in whichever order its rows are fetched. */
        plan->stages[stage].slots += plan->stages[stage].slots > 1;
        if (!is_pass(&plan->stages[stage])) continue;
        int place = plan->pass_count++;
        for (; place > 0 && plan->stages[plan->passes[place - 1]].part > plan->stages[stage].part; place--)
            plan->passes[place] = plan->passes[place - 1];
        plan->passes[place] = stage;
    }
    for (int place = 0; place < plan->pass_count; place++) {
        plan->stages[plan->passes[place]].last_use = place;
        for (const rv_nest *nest = plan->nests; nest < plan->nests + plan->nest_count; nest++) {
            const rv_instruction *first = plan->instructions + nest->first_instruction;
            for (int i = 0; plan->stages[nest->stage].pass == plan->passes[place] && i < nest->instruction_count; i++)
                if (first[i].kind == RV_LOAD_IS) plan->stages[first[i].stage].last_use = place;
        }
    }
}

static bool make_room(rv_planner *p) {
    rv_ctx *cx = p->cx;
    int capacity = p->capacity;
    int rank = 0;
    for (int part = 0; part < p->outline->part_count; part++) rank = (int)rv_greater(rank, rv_part_at(p, part)->rank);
    p->plan = (rv_plan){.stages = rv_scratch(cx, capacity, sizeof(rv_stage)),
                        .nests = rv_scratch(cx, capacity, sizeof(rv_nest)),
                        .loops = rv_scratch(cx, capacity, sizeof(rv_loop)),
                        .instructions = rv_scratch(cx, capacity, sizeof(rv_instruction)),
                        .passes = rv_scratch(cx, capacity, sizeof(int))};
    p->positions = rv_scratch(cx, capacity + RV_MOST_OUTPUTS, sizeof(rv_position));
    p->is_full = p->is_stale = false;
    p->stage = 0;
    int request_key = (int)(offsetof(rv_request, at) + (size_t)rank * sizeof(rv_position));
    if (!rv_table_open(cx, &p->formulas, 2 * capacity, sizeof(rv_sized_formula), sizeof(rv_formula), &p->is_full) ||
        !rv_table_open(cx, &p->assumptions, capacity, sizeof(rv_assumption), sizeof(rv_assumption), &p->is_full) ||
        !rv_table_open(cx, &p->addends, 4 * capacity, sizeof(rv_addend), sizeof(rv_addend), &p->is_full) ||
        !rv_table_open(cx, &p->requests, capacity, sizeof(rv_request), request_key, &p->is_full) ||
        !rv_table_open(cx, &p->lowered, 4 * capacity, sizeof(rv_lowered), offsetof(rv_lowered, instruction),
                       &p->is_full) ||
        !rv_table_open(cx, &p->instructions, capacity, sizeof(rv_instruction), offsetof(rv_instruction, part),
                       &p->is_full))
        return false;
    rv_table_find(&p->addends, &(rv_addend){RV_CONSTANT_SOURCE, RV_ZERO, 0}); /* the sum of none */
    return true;
}

/* Moves an array to the plan's own memory. With no memory yet, only counts the bytes. */
static void *moved_to(char *memory, int64_t *used, const void *items, int count, size_t item_bytes) {
    char *place = memory ? memory + *used : NULL;
    *used += rv_round_up(count * (int64_t)item_bytes, sizeof(int64_t));
    if (place && items && count) memcpy(place, items, (size_t)count * item_bytes);
    return place;
}

static int64_t pack(const rv_planner *p, char *memory) {
    const rv_outline *outline = p->outline;
    rv_plan plan = p->plan;
    int64_t used = sizeof plan;
    plan.outline = *outline;
    plan.outline.values = plan.outline.nodes = NULL;
    plan.formula_count = p->formulas.count;
    plan.size_count = p->first_formula + plan.formula_count;
    plan.assumption_count = p->assumptions.count;
    plan.addend_count = p->addends.count;
    plan.outline.parts = moved_to(memory, &used, outline->parts, outline->part_count, sizeof(rv_part));
    plan.outline.words = moved_to(memory, &used, outline->words, outline->word_count, sizeof(int));
    plan.outline.roots = moved_to(memory, &used, outline->roots, outline->root_count, sizeof(int));
    plan.outline.arguments = moved_to(memory, &used, outline->arguments, outline->argument_count, sizeof(int64_t));
    plan.formulas = moved_to(memory, &used, NULL, plan.formula_count, sizeof(rv_formula));
    plan.assumptions = moved_to(memory, &used, p->assumptions.records, plan.assumption_count, sizeof(rv_assumption));
    plan.addends = moved_to(memory, &used, p->addends.records, plan.addend_count, sizeof(rv_addend));
    plan.stages = moved_to(memory, &used, plan.stages, plan.stage_count, sizeof(rv_stage));
    plan.nests = moved_to(memory, &used, plan.nests, plan.nest_count, sizeof(rv_nest));
    plan.loops = moved_to(memory, &used, plan.loops, plan.loop_count, sizeof(rv_loop));
    plan.instructions = moved_to(memory, &used, plan.instructions, plan.instruction_count, sizeof(rv_instruction));
    plan.passes = moved_to(memory, &used, plan.passes, plan.pass_count, sizeof(int));
    for (int i = 0; memory && i < plan.formula_count; i++)
        plan.formulas[i] = *(rv_formula *)rv_table_at(&p->formulas, i);
    if (memory) *(rv_plan *)memory = plan;
    return used;
}

/* NULL with no error if it must start again. */
static rv_array *try_planning(rv_planner *p) {
    if (!make_room(p)) return NULL;
    plan_stages(p);
    if (p->is_full) p->capacity *= 4;
    if (p->is_full || p->is_stale || rv_failed(p->cx)) return NULL;
    order_passes(&p->plan);
    rv_array *holder = rv_new_value(p->cx, RV_NULL, 0, 1, pack(p, NULL));
    if (holder) pack(p, holder->data);
    return holder;
}

rv_array *rv_make_plan(rv_ctx *cx, const rv_outline *outline) {
    rv_frame whole = rv_enter(cx, NULL);
    rv_planner *p = rv_scratch(cx, 1, sizeof *p);
    rv_facts *facts = rv_scratch(cx, outline->part_count, sizeof *facts);
    rv_array *holder = NULL;
    if (!rv_failed(cx)) {
        *p = (rv_planner){cx, outline, facts, .capacity = FIRST_CAPACITY,
                          .first_formula = RV_FIRST_ARGUMENT + outline->argument_count};
        while (p->capacity < 2 * outline->part_count) p->capacity *= 4;
        study(p);
    }
    while (!holder && !rv_failed(cx)) {
        rv_frame frame = rv_enter(cx, NULL);
        holder = rv_leave(cx, frame, try_planning(p));
    }
    return rv_leave(cx, whole, holder);
}

bool rv_plan_has_outline(const rv_plan *plan, const rv_outline *outline) {
    const rv_outline *own = &plan->outline;
    return own->hash == outline->hash && memcmp(own, outline, offsetof(rv_outline, parts)) == 0 &&
           memcmp(own->parts, outline->parts, (size_t)own->part_count * sizeof(rv_part)) == 0 &&
           memcmp(own->words, outline->words, (size_t)own->word_count * sizeof(int)) == 0 &&
           memcmp(own->roots, outline->roots, (size_t)own->root_count * sizeof(int)) == 0;
}
