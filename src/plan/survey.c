/* Finds where each part of a nest is asked for. Parts are taken from the last to the first, so all of a part's requests
 * are known when it is decided whether to compute it here. Views cost nothing: they only change the position. */
#include "plan/planner.h"

#include <limits.h>
#include <string.h>

static int open_loop(rv_planner *p, rv_size_id extent, uint64_t outer, int generation) {
    p->loops[p->loop_count] =
        (rv_loop){extent, .origin = RV_ZERO, .parent = rv_innermost(outer), .generation = generation, .outer = outer};
    bool is_long = rv_exceeds(p, extent, RV_SHORT_AXIS);
    p->drafts[p->loop_count] = (rv_draft_loop){(double)rv_value_of(p, extent), is_long, .may_unroll = !is_long,
                                               .may_be_lanes = true, .may_be_rows = true};
    return p->loop_count++;
}

static int open_main_loop(rv_planner *p, rv_size_id extent) {
    int loop = open_loop(p, extent, rv_bit(p->loop_count) - 1, INT_MAX);
    p->drafts[loop].is_main = p->drafts[loop].may_merge = true;
    return loop;
}

uint64_t rv_enclosing(const rv_planner *p, int loop) {
    return loop == RV_NONE ? 0 : rv_bit(loop) | rv_enclosing(p, rv_innermost(p->loops[loop].outer));
}

static int ask(rv_planner *p, int part, const rv_position *at, bool overruns) {
    rv_request wanted = {part, overruns, .next = p->facts[part].first_request, .stage = RV_NONE, .loop = RV_NONE};
    for (int axis = 0; axis < rv_part_at(p, part)->rank; axis++) {
        bool repeats = rv_is_given(rv_part_at(p, part)) && !overruns && rv_details(p->outline, part)[axis] == RV_ZERO;
        wanted.at[axis] = repeats || rv_part_shape(p->outline, part)[axis] == RV_ONE ? 0 : at[axis];
        wanted.loops |= rv_loops_of(p, wanted.at[axis]);
    }
    int known = p->requests.count, request = rv_table_find(&p->requests, &wanted);
    if (request == known) p->facts[part].first_request = request;
    return request;
}

rv_size_id rv_piece_origin(rv_planner *p, int part, int operand) {
    rv_size_id origin = RV_ZERO;
    for (int i = 0; i < operand; i++)
        origin = rv_add_sizes(p, origin,
                              rv_part_shape(p->outline, rv_operands(p->outline, part)[i])[rv_part_at(p, part)->axis]);
    return origin;
}

static rv_position shifted(rv_planner *p, rv_position position, rv_size_id by, rv_size_id sign) {
    return rv_add_positions(p, position, rv_multiple_of(p, RV_CONSTANT_SOURCE, by), sign);
}

static int ask_through_view(rv_planner *p, const rv_request *request, int operand) {
    const rv_size_id *details = rv_details(p->outline, request->part);
    int rank = rv_part_at(p, request->part)->rank;
    rv_position at[RV_MAX_RANK];
    for (int axis = 0; axis < rv_part_at(p, operand)->rank; axis++)
        at[axis] = shifted(p, 0, details[2 * rank + axis], RV_ONE);
    for (int axis = 0; axis < rank; axis++) {
        int source = details[2 * axis];
        if (source >= 0) at[source] = rv_add_positions(p, at[source], request->at[axis], details[2 * axis + 1]);
    }
    return ask(p, operand, at, request->overruns);
}

static int ask_in_order(rv_planner *p, const rv_request *request, int operand) {
    rv_position at[RV_MAX_RANK] = {0};
    int last = rv_part_at(p, operand)->rank - 1;
    while (last > 0 && rv_part_shape(p->outline, operand)[last] == RV_ONE) last--;
    if (last >= 0)
        at[last] = rv_flattened(p, request->at, rv_part_shape(p->outline, request->part), 0,
                                rv_part_at(p, request->part)->rank);
    return ask(p, operand, at, true);
}

int rv_operand_request(rv_planner *p, int number, int index) {
    const rv_request *request = rv_request_at(p, number);
    const rv_part *part = rv_part_at(p, request->part);
    int operand = rv_operands(p->outline, request->part)[index];
    rv_position at[RV_MAX_RANK], *along = &at[part->axis];
    memcpy(at, request->at, sizeof at);
    switch (part->kind) {
    case RV_VIEW_NODE: return ask_through_view(p, request, operand);
    case RV_RESHAPE_NODE: return ask_in_order(p, request, operand);
    case RV_PIECES_NODE: *along = shifted(p, *along, rv_piece_origin(p, request->part, index), RV_ZERO - 1); break;
    case RV_GATHER_NODE:
        if (index == 0) *along = rv_multiple_of(p, RV_FIRST_VALUE_SOURCE + rv_operand_request(p, number, 1), RV_ONE);
        break;
    case RV_REDUCE_NODE:
    case RV_RECURRENCE_NODE: {
        rv_size_id block = part->kind == RV_REDUCE_NODE ? rv_details(p->outline, request->part)[0] : RV_ZERO;
        *along = rv_add_positions(p, rv_multiple_of(p, request->loop, RV_ONE), *along, block);
        break;
    }
    default: break;
    }
    /* Operands broadcast from their last axes. */
    bool overruns = request->overruns && p->facts[operand].size > 1;
    return ask(p, operand, at + part->rank - rv_part_at(p, operand)->rank, overruns);
}

/* Reductions that do not wait for each other share a loop, and so whatever they both read. */
static void open_reduction(rv_planner *p, rv_request *request) {
    const rv_part *part = rv_part_at(p, request->part);
    rv_size_id length = rv_part_shape(p->outline, rv_operands(p->outline, request->part)[0])[part->axis];
    rv_size_id block = rv_details(p->outline, request->part)[0], extent = block == RV_ZERO ? length : block;
    int generation = p->facts[request->part].generation - 1;
    rv_position blocks = request->at[part->axis];
    rv_position limit = block == RV_ZERO ? 0
                                         : rv_add_positions(p, shifted(p, 0, length, RV_ONE), blocks,
                                                            rv_multiply_sizes(p, block, RV_ZERO - 1));
    /* Only a plain chain of element-wise steps can stand for the fold. */
    bool unrolls =
        !limit && !rv_is_blocked(p->outline, rv_operands(p->outline, request->part)[0]) && !part->folding.position &&
        !part->folding.skipnan && !part->can_fault &&
        !(part->dtype == RV_F64 && !rv_is_float(rv_part_at(p, rv_operands(p->outline, request->part)[0])->dtype));
    for (int loop = 0; loop < p->loop_count && request->loop == RV_NONE; loop++) {
        const rv_loop *known = &p->loops[loop];
        if (!p->drafts[loop].is_main && known->extent == extent && known->outer == request->loops &&
            known->limit == limit && known->generation == generation && (unrolls || !p->drafts[loop].must_unroll))
            request->loop = loop;
    }
    if (request->loop == RV_NONE) request->loop = open_loop(p, extent, request->loops, generation);
    p->loops[request->loop].folds = true;
    p->drafts[request->loop].may_unroll &= unrolls;
    if (block == RV_ZERO) return;
    p->loops[request->loop].limit = limit;
    rv_draft_loop *outer = &p->drafts[rv_addend_at(p, blocks)->source];
    outer->may_be_lanes = outer->may_be_rows = outer->may_merge = outer->may_unroll = false;
}

/* A piece is known as soon as its position is. */
static bool is_asked_of(rv_planner *p, const rv_request *request, int operand) {
    const rv_part *part = rv_part_at(p, request->part);
    if (part->kind != RV_PIECES_NODE || rv_loops_of(p, request->at[part->axis])) return true;
    rv_position at = request->at[part->axis];
    int64_t position = at ? rv_pinned(p, rv_addend_at(p, at)->factor) : 0;
    return position >= rv_pinned(p, rv_piece_origin(p, request->part, operand)) &&
           position < rv_pinned(p, rv_piece_origin(p, request->part, operand + 1));
}

static void survey_part(rv_planner *p, int part) {
    bool is_only_output = true;
    for (int r = p->facts[part].first_request; r != RV_NONE; r = rv_request_at(p, r)->next)
        is_only_output &= rv_request_at(p, r)->is_output;
    int stage = is_only_output ? RV_NONE : rv_choose_keeping(p, part);
    for (int r = p->facts[part].first_request; r != RV_NONE && !p->is_full; r = rv_request_at(p, r)->next) {
        rv_request *request = rv_request_at(p, r);
        if (!request->is_output || rv_is_given(rv_part_at(p, part)))
            request->stage = request->is_output ? rv_given_stage(p, part) : stage;
        if (request->stage != RV_NONE) continue;
        if (rv_part_at(p, part)->kind == RV_REDUCE_NODE) open_reduction(p, request);
        for (int i = 0; i < rv_part_at(p, part)->operand_count; i++)
            if (is_asked_of(p, request, i)) rv_operand_request(p, r, i);
    }
}

static bool is_sequential(const rv_part *part) {
    return part->kind == RV_SCAN_NODE || part->kind == RV_RECURRENCE_NODE;
}

/* The axis of a scan or a recurrence goes innermost, so that its state is one tile. */
static int open_sequential_loop(rv_planner *p, int output) {
    const rv_part *part = rv_part_at(p, output);
    bool recurs = part->kind == RV_RECURRENCE_NODE;
    int loop =
        open_main_loop(p, rv_part_shape(p->outline, recurs ? rv_operands(p->outline, output)[1] : output)[part->axis]);
    p->loops[loop].folds = true;
    p->loops[loop].generation = p->last_generation + 1;
    rv_draft_loop *draft = &p->drafts[loop];
    draft->may_merge = draft->may_unroll = false;
    draft->is_recurrence = recurs;
    draft->may_be_rows = !recurs;
    draft->must_be_lanes = !recurs && part->working == RV_F32;
    return loop;
}

/* A loop for each axis of the outputs, which have one shape. Returns the sequential one, or RV_NONE. */
static int open_main_loops(rv_planner *p, rv_position *at, bool runs_in_order) {
    const rv_stage *stage = &p->plan.stages[p->stage];
    int output = p->outputs[0].part;
    const rv_part *part = rv_part_at(p, output);
    for (int axis = 0; axis < part->rank; axis++) {
        rv_size_id extent = rv_part_shape(p->outline, output)[axis];
        bool is_key = axis < stage->key_rank;
        at[axis] = 0;
        if (!is_key && (extent == RV_ONE || (runs_in_order && axis == part->axis))) continue;
        int loop = open_main_loop(p, extent);
        at[axis] = rv_multiple_of(p, loop, RV_ONE);
        if (!is_key) continue;
        rv_draft_loop *draft = &p->drafts[loop];
        p->loops[loop].origin = p->outputs[0].origin[axis];
        draft->may_merge = draft->may_unroll = draft->may_be_lanes = false;
        draft->may_be_rows = stage->is_banded && axis == stage->key_rank - 1;
    }
    if (!runs_in_order) return RV_NONE;
    int loop = open_sequential_loop(p, output);
    if (rv_part_shape(p->outline, output)[part->axis] != RV_ONE) at[part->axis] = rv_multiple_of(p, loop, RV_ONE);
    return loop;
}

void rv_survey(rv_planner *p) {
    const rv_stage *stage = &p->plan.stages[p->stage];
    rv_table_empty(&p->requests);
    p->loop_count = 0;
    for (int part = 0; part <= stage->part; part++) p->facts[part].first_request = RV_NONE;
    /* A piece that has a stage of its own is only copied. */
    int first = p->outputs[0].part;
    bool computes_first = first == stage->part || (is_sequential(rv_part_at(p, first)) && !p->facts[first].is_whole &&
                                                   rv_part_at(p, first)->axis >= stage->key_rank);
    rv_position at[RV_MAX_RANK], place[RV_MAX_RANK];
    int sequential = open_main_loops(p, at, computes_first && is_sequential(rv_part_at(p, first)));
    for (rv_output *output = p->outputs; output < p->outputs + p->output_count; output++) {
        output->request = ask(p, output->part, at, false);
        rv_request_at(p, output->request)->is_output = computes_first;
        rv_request_at(p, output->request)->loop = sequential;
        for (int axis = 0; axis < rv_part_at(p, first)->rank; axis++)
            place[axis] = shifted(p, at[axis], output->origin[axis], RV_ONE);
        output->position = stage->keeping == RV_UNKEPT ? 0 : rv_position_in(p, p->stage, place);
    }
    for (int part = stage->part; part >= 0 && !p->is_full; part--)
        if (p->facts[part].first_request != RV_NONE) survey_part(p, part);
}
