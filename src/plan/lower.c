/* Turns a nest's requests into instructions, once for each position of the unrolled loops that they depend on. Equal
 * instructions are made once. A value stays in the lanes that it was computed in until some user needs others. */
#include "graph/map.h"
#include "graph/reduce.h"
#include "plan/planner.h"

#include <string.h>

static rv_instruction *instruction_at(const rv_planner *p, int number) { return rv_table_at(&p->instructions, number); }

static rv_instruction blank(rv_instruction_kind kind, rv_dtype dtype, int part) {
    return (rv_instruction){.kind = kind,
                            .dtype = dtype,
                            .in = {RV_NONE, RV_NONE, RV_NONE},
                            .stage = RV_NONE,
                            .loop = RV_NONE,
                            .faulting_part = RV_NONE,
                            .part = part};
}

static void depend(rv_instruction *made, const rv_instruction *input) {
    made->loops |= input->loops;
    made->generation = (int)rv_greater(made->generation, input->generation);
    made->is_serial |= input->is_serial;
    made->inside |= input->inside;
}

static int emit(rv_planner *p, rv_instruction made) {
    if (p->is_full) return 0;
    for (int i = 0; i < RV_COUNT(made.in); i++)
        if (made.in[i] != RV_NONE) depend(&made, instruction_at(p, made.in[i]));
    for (rv_position at = made.position; at; at = rv_addend_at(p, at)->rest) {
        int source = rv_addend_at(p, at)->source;
        if (source >= RV_FIRST_VALUE_SOURCE)
            depend(&made, instruction_at(p, source - RV_FIRST_VALUE_SOURCE));
        else
            made.loops |= rv_bit(source);
    }
    const rv_loop *loop = made.loop == RV_NONE ? NULL : &p->loops[made.loop];
    if (made.kind == RV_TOTAL_IS || made.kind == RV_NEXT_IS) {
        made.loops = loop->outer;
        made.generation = loop->generation + 1;
        made.is_serial = false;
    } else if (made.kind == RV_SCAN_IS || made.kind == RV_CARRY_IS) {
        made.loops = loop->outer | rv_bit(made.loop);
        made.generation = loop->generation;
        made.is_serial = made.kind == RV_CARRY_IS;
    }
    if (loop && made.kind != RV_FETCH_IS) made.inside |= made.loops;
    return rv_table_find(&p->instructions, &made);
}

static int cast(rv_planner *p, int value, rv_dtype dtype, bool is_exact, int faulting_part) {
    if (p->is_full) return 0;
    const rv_instruction *from = instruction_at(p, value);
    if (from->dtype == dtype) return value;
    /* An integer that was only moved to other lanes converts as well from where it was. */
    if (from->kind == RV_CAST_IS && from->is_exact && faulting_part == RV_NONE)
        return cast(p, from->in[0], dtype, is_exact, RV_NONE);
    rv_instruction made = blank(RV_CAST_IS, dtype, from->part);
    made.in[0] = value;
    made.is_exact = is_exact && rv_is_integer(from->dtype) && rv_is_integer(dtype);
    made.faulting_part = faulting_part;
    return emit(p, made);
}

/* To lanes that are known to hold the value. */
static int moved(rv_planner *p, int value, rv_dtype dtype) { return cast(p, value, dtype, true, RV_NONE); }

static int lower(rv_planner *p, int request);

static int operand(rv_planner *p, int request, int index) { return lower(p, rv_operand_request(p, request, index)); }

/* A position of the survey, with the loops that are gone filled in, and instructions for its requests. */
static rv_position resolved(rv_planner *p, rv_position position) {
    if (!position || p->is_full) return 0;
    rv_addend addend = *rv_addend_at(p, position);
    rv_size_id factor = addend.factor;
    int source = addend.source;
    if (source >= RV_FIRST_VALUE_SOURCE) {
        int value = lower(p, source - RV_FIRST_VALUE_SOURCE);
        rv_dtype dtype = instruction_at(p, value)->dtype;
        source = RV_FIRST_VALUE_SOURCE + moved(p, value,
                                               dtype == RV_U8            ? RV_U8
                                               : rv_holds(RV_I32, dtype) ? RV_I32
                                                                         : RV_I64);
    } else if (source != RV_CONSTANT_SOURCE && !rv_is_loop(&p->loops[source])) {
        factor = rv_multiply_sizes(p, factor, rv_constant_size(p, p->drafts[source].position));
        source = RV_CONSTANT_SOURCE;
    }
    return rv_add_positions(p, resolved(p, addend.rest), rv_multiple_of(p, source, RV_ONE), factor);
}

/* Whether a loop runs through a few rows again and again. */
static bool is_window(const rv_planner *p, int loop) {
    const rv_draft_loop *draft = &p->drafts[loop];
    if (draft->length > RV_WIDEST_WINDOW || (draft->is_main && draft->is_long)) return false;
    for (int outer = p->loops[loop].parent; outer != RV_NONE; outer = p->loops[outer].parent)
        if (p->drafts[outer].is_long) return true;
    return false;
}

static int fetch(rv_planner *p, const rv_request *request) {
    rv_stage *stage = &p->plan.stages[request->stage];
    rv_instruction made = blank(RV_FETCH_IS, stage->dtype, request->part);
    made.stage = request->stage;
    made.position =
        resolved(p, rv_flattened(p, request->at, rv_part_shape(p->outline, request->part), 0, stage->key_rank));
    int band = stage->is_banded ? rv_addend_at(p, request->at[stage->key_rank - 1])->source : RV_NONE;
    if (band != RV_NONE && p->loops[band].role == RV_ROWS) made.loop = band;
    int known = p->instructions.count, number = emit(p, made);
    if (number < known) return number;
    /* A window's rows are all wanted again for the next tile. */
    double rows = 1;
    for (int loop = 0; loop < p->loop_count; loop++)
        if (instruction_at(p, number)->loops >> loop & 1 && is_window(p, loop)) rows *= p->drafts[loop].length;
    stage->slots += (int)(rows < 4 * RV_WIDEST_WINDOW ? rows : 4 * RV_WIDEST_WINDOW);
    return number;
}

static int load(rv_planner *p, const rv_request *request) {
    const rv_stage *stage = &p->plan.stages[request->stage];
    rv_instruction made = blank(RV_LOAD_IS, stage->dtype, request->part);
    made.stage = request->stage;
    made.position = resolved(p, rv_position_in(p, request->stage, request->at));
    if (stage->keeping == RV_BY_ROWS) made.in[0] = fetch(p, request);
    if (p->channels && request->loops & p->pixels) made.loops = p->channels;
    return emit(p, made);
}

static int map(rv_planner *p, const rv_rule *rule, rv_dtype working, int a, int b, int part) {
    rv_instruction made = blank(RV_MAP_IS, working, part);
    made.rule = rule;
    made.in[0] = a, made.in[1] = b;
    return emit(p, made);
}

static int lower_map(rv_planner *p, int number) {
    int index = rv_request_at(p, number)->part;
    const rv_part *part = rv_part_at(p, index);
    bool orders = rv_orders(part->rule);
    rv_instruction made =
        blank(RV_MAP_IS, orders || rv_gives_bools(part->rule->typing) ? part->dtype : part->working, index);
    made.rule = part->rule;
    made.faulting_part = part->can_fault ? index : RV_NONE;
    for (int i = 0; i < part->operand_count; i++) {
        rv_dtype own = rv_part_at(p, rv_operands(p->outline, index)[i])->dtype;
        made.in[i] = moved(p, operand(p, number, i),
                           part->rule->op == RV_WHERE && i == 0 ? RV_BOOL
                           : orders                             ? own
                                                                : part->working);
    }
    if (part->rule->commutes && made.in[0] > made.in[1]) {
        int first = made.in[1];
        made.in[1] = made.in[0], made.in[0] = first;
    }
    return emit(p, made);
}

static int lower_cast(rv_planner *p, int number) {
    int index = rv_request_at(p, number)->part, value = operand(p, number, 0);
    const rv_part *part = rv_part_at(p, index);
    /* A message names the operand's own dtype, but any lanes show the same fault. */
    return part->is_exact ? moved(p, value, part->lanes)
                          : cast(p, value, part->dtype, false, part->can_fault ? index : RV_NONE);
}

static int lower_piece(rv_planner *p, int number) {
    const rv_request *request = rv_request_at(p, number);
    const rv_part *part = rv_part_at(p, request->part);
    rv_position at = resolved(p, request->at[part->axis]);
    int64_t position = at ? rv_pinned(p, rv_addend_at(p, at)->factor) : 0;
    int piece = 0;
    while (piece < part->operand_count - 1 && position >= rv_pinned(p, rv_piece_origin(p, request->part, piece + 1)))
        piece++;
    return operand(p, number, piece);
}

/* The same steps, in the same order, as a loop would take. */
static int lower_unrolled_total(rv_planner *p, int number) {
    const rv_request *request = rv_request_at(p, number);
    const rv_part *part = rv_part_at(p, request->part);
    rv_draft_loop *loop = &p->drafts[request->loop];
    int length = (int)loop->length, ways = part->folding.ways ? (int)rv_lesser(part->folding.ways, length) : 1;
    int totals[4] = {0}, outer_position = loop->position;
    rv_dtype lanes = part->lanes, items = rv_part_at(p, rv_operands(p->outline, request->part)[0])->dtype;
    /* One rounding of two f32 is the same in either type. */
    if ((part->folding.op == RV_ADD || part->folding.op == RV_MUL) && rv_is_float(lanes) &&
        (length > 2 || items == RV_F64))
        lanes = RV_F64;
    const rv_rule *step = rv_step_of(part->folding.op, lanes);
    for (int k = 0; k < length; k++) {
        loop->position = k;
        int item = moved(p, operand(p, number, 0), lanes);
        totals[k % ways] = k < ways ? item : map(p, step, lanes, totals[k % ways], item, request->part);
    }
    loop->position = outer_position;
    for (int gap = 1; gap < ways; gap *= 2)
        for (int i = 0; i + gap < ways; i += 2 * gap)
            totals[i] = map(p, step, lanes, totals[i], totals[i + gap], request->part);
    return cast(p, totals[0], part->lanes, true, RV_NONE);
}

static int lower_fold(rv_planner *p, int number, rv_instruction_kind kind) {
    const rv_request *request = rv_request_at(p, number);
    const rv_part *part = rv_part_at(p, request->part);
    rv_instruction made = blank(kind, kind == RV_SCAN_IS ? part->working : part->lanes, request->part);
    made.loop = request->loop;
    made.folding = part->folding;
    made.faulting_part = part->can_fault ? request->part : RV_NONE;
    made.in[0] = operand(p, number, 0);
    if (kind == RV_SCAN_IS) {
        made.in[0] = moved(p, made.in[0], made.dtype);
        made.in[1] = moved(p, operand(p, number, 1), made.dtype == RV_F32 ? RV_F64 : made.dtype);
    } else if (!part->folding.position && part->folding.op != RV_ADD) {
        made.in[0] =
            part->folding.op == RV_MUL && rv_is_float(made.dtype) ? made.in[0] : moved(p, made.in[0], made.dtype);
    }
    return emit(p, made);
}

static int lower_carry(rv_planner *p, int number) {
    const rv_request *request = rv_request_at(p, number);
    rv_instruction made = blank(RV_CARRY_IS, rv_part_at(p, request->part)->dtype, request->part);
    made.in[0] = moved(p, operand(p, number, 0), made.dtype);
    made.loop = rv_addend_at(p, request->at[0])->source;
    /* Unrolled lanes may start alike, and still have a carry each. */
    for (int loop = 0; loop < made.loop; loop++)
        if (p->loops[loop].role == RV_UNROLLED)
            made.stage = (made.stage + 1) * RV_SHORT_AXIS + p->drafts[loop].position;
    return emit(p, made);
}

static int lower_recurrence(rv_planner *p, int number) {
    const rv_request *request = rv_request_at(p, number);
    rv_instruction made = blank(RV_NEXT_IS, rv_part_at(p, request->part)->dtype, request->part);
    made.loop = request->loop;
    made.in[0] = operand(p, number, 1);
    made.in[1] = moved(p, operand(p, number, 0), made.dtype);
    int last = emit(p, made);
    return rv_part_shape(p->outline, request->part)[0] == RV_ONE ? last : made.in[1];
}

static int lower_anew(rv_planner *p, int number) {
    const rv_request *request = rv_request_at(p, number);
    const rv_part *part = rv_part_at(p, request->part);
    if (request->stage != RV_NONE) return load(p, request);
    switch (part->kind) {
    case RV_INDEX_NODE: {
        rv_instruction made = blank(RV_POSITION_IS, part->lanes, request->part);
        made.position = resolved(p, request->at[0]);
        return emit(p, made);
    }
    case RV_MAP_NODE: return lower_map(p, number);
    case RV_CAST_NODE: return lower_cast(p, number);
    case RV_GATHER_NODE:
        operand(p, number, 1); /* for its faults, even if every position gives the same element */
        return operand(p, number, 0);
    case RV_PIECES_NODE: return lower_piece(p, number);
    case RV_REDUCE_NODE:
        return p->loops[request->loop].role == RV_UNROLLED ? lower_unrolled_total(p, number)
                                                           : lower_fold(p, number, RV_TOTAL_IS);
    case RV_SCAN_NODE: return cast(p, lower_fold(p, number, RV_SCAN_IS), part->dtype, true, RV_NONE);
    case RV_CARRY_NODE: return lower_carry(p, number);
    case RV_RECURRENCE_NODE: return lower_recurrence(p, number);
    default: return operand(p, number, 0);
    }
}

static int lower(rv_planner *p, int request) {
    p->is_full |= rv_stack_is_low() && !rv_proceed(p->cx);
    if (p->is_full) return 0;
    rv_lowered wanted = {request, 0, RV_NONE};
    for (int loop = 0; loop < p->loop_count; loop++)
        if (rv_request_at(p, request)->loops >> loop & 1 && p->loops[loop].role == RV_UNROLLED)
            wanted.copy = wanted.copy * (int)p->drafts[loop].length + p->drafts[loop].position;
    rv_lowered *known = rv_table_at(&p->lowered, rv_table_find(&p->lowered, &wanted));
    if (known->instruction == RV_NONE) known->instruction = lower_anew(p, request);
    return p->is_full ? 0 : known->instruction;
}

/* The outputs, for each position of the unrolled main loops from `loop` on. */
static void lower_outputs(rv_planner *p, int loop) {
    if (loop < p->loop_count && p->drafts[loop].is_main) {
        int copies = p->loops[loop].role == RV_UNROLLED ? (int)p->drafts[loop].length : 1;
        for (int k = 0; k < copies; k++) {
            p->drafts[loop].position = k;
            lower_outputs(p, loop + 1);
        }
        return;
    }
    const rv_stage *stage = &p->plan.stages[p->stage];
    for (const rv_output *output = p->outputs; output < p->outputs + p->output_count; output++) {
        int value = lower(p, output->request);
        if (stage->keeping == RV_UNKEPT) continue;
        rv_instruction made = blank(RV_STORE_IS, stage->dtype, output->part);
        made.in[0] = moved(p, value, stage->dtype);
        made.stage = p->stage;
        /* Each kept row is written, even if nothing in it depends on which row it is. */
        for (int key = 0; key < stage->key_rank; key++) made.loops |= rv_bit(key);
        made.position = resolved(p, output->position);
        emit(p, made);
    }
}

void rv_lower(rv_planner *p) {
    rv_table_empty(&p->lowered);
    rv_table_empty(&p->instructions);
    lower_outputs(p, 0);
    rv_plan *plan = &p->plan;
    p->is_full |= plan->nest_count == p->capacity || plan->loop_count + p->loop_count > p->capacity ||
                  plan->instruction_count + p->instructions.count > p->capacity;
    if (p->is_full) return;
    plan->nests[plan->nest_count++] =
        (rv_nest){p->stage, plan->loop_count, p->loop_count, plan->instruction_count, p->instructions.count};
    memcpy(plan->loops + plan->loop_count, p->loops, (size_t)p->loop_count * sizeof(rv_loop));
    memcpy(plan->instructions + plan->instruction_count, p->instructions.records,
           (size_t)p->instructions.count * sizeof(rv_instruction));
    plan->loop_count += p->loop_count;
    plan->instruction_count += p->instructions.count;
}
