/* The faults of a lambda that is called in a branch that an array selects from (graph/faults.h). Even those of a
 * variable that it never reads must count where the branch is chosen. So they pass to its result, or, where that would
 * change the result's shape, straight to the conditions around the call. */
#include "array/packed.h"
#include "array/shape.h"
#include "graph/faults.h"
#include "graph/guard.h"
#include "lang/machine.h"
#include "ops/map/elementwise.h"

enum { FAULTY_VALUE, EARLIER_FAULTS, FAULT_CELLS };

bool rv_has_open_faults(const rv_array *value) {
    value = rv_leaves_of(value);
    return rv_is_node(value) ? rv_is_open(value) : value->pending && value->kind != RV_RECORD;
}

static void add_to_chain(rv_ctx *cx, rv_array **chain, rv_array *faulty) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *link = rv_new_value(cx, RV_NULL, 0, FAULT_CELLS, 0);
    rv_put(cx, link, EARLIER_FAULTS, *chain);
    if (rv_put(cx, link, FAULTY_VALUE, faulty)) rv_hold(cx, chain, link);
    rv_leave(cx, frame, NULL);
}

void rv_keep_faults(rv_run *run, rv_array *value) {
    if (rv_has_open_faults(value)) add_to_chain(run->cx, &run->faults, value);
}

static bool can_carry(rv_ctx *cx, const rv_array *value, const rv_array *faulty) {
    return rv_has_faults_of(cx, value, faulty) ||
           (rv_is_node(faulty) && rv_is_numeric(value) && rv_stretches_to(faulty, value->rank, value->shape));
}

/* For a value that is only used element by element, and so may be broadcast. */
static rv_array *spread_over_faults(rv_ctx *cx, rv_array *value, rv_array *faulty) {
    bool grows = rv_is_node(faulty) && rv_is_numeric(value) && rv_shapes_broadcast(value, faulty) &&
                 !can_carry(cx, value, faulty);
    return grows ? rv_where(cx, faulty, value, value) : rv_with_faults_of(cx, value, faulty);
}

rv_array *rv_with_kept_faults(const rv_run *run, rv_array *result, rv_array **others) {
    for (const rv_array *link = run->faults; link && result; link = link->cells[EARLIER_FAULTS]) {
        rv_array *faulty = link->cells[FAULTY_VALUE];
        if (!rv_has_open_faults(faulty)) continue;
        if (others && !can_carry(run->cx, result, faulty))
            add_to_chain(run->cx, others, faulty);
        else
            result = spread_over_faults(run->cx, result, faulty);
    }
    return result;
}

static bool is_choice(rv_opcode opcode) {
    return opcode == RV_DO_CHOOSE || opcode == RV_DO_BOTH || opcode == RV_DO_EITHER;
}

/* A value with the faults of `faulty`, but only where the condition is as `wanted`. */
static rv_array *faults_where(rv_ctx *cx, rv_array *condition, bool wanted, rv_array *faulty) {
    if (!rv_is_atom(condition)) faulty = spread_over_faults(cx, condition, faulty);
    rv_array *harmless = rv_bool(cx, false);
    return rv_choose(cx, condition, wanted ? faulty : harmless, wanted ? harmless : faulty);
}

/* Follows the call's result to the end of its expression. The conditions that it will meet are already on the stack. */
static void cover(rv_run *run, const rv_stack_step *step, rv_array *const *place, rv_array *faulty) {
    const rv_stack_step *end = rv_steps(run->program, run->body) + run->body->step_count;
    for (rv_array *const *top = place + 1; ++step < end && !rv_is_control(step->opcode) && top > place;) {
        top -= step->inputs;
        if (top < place && is_choice(step->opcode))
            faulty = faults_where(run->cx, *top, place == top + 1 && step->opcode != RV_DO_EITHER, faulty);
        if (!faulty) return;
        if (top < place) place = top;
        top += rv_leaves_value(step->opcode);
    }
    if (run->is_guarded)
        rv_keep_faults(run, faulty);
    else
        rv_commit_all(run->cx, &faulty, 1);
}

void rv_cover_faults(rv_run *run, const rv_stack_step *call, rv_array *const *place, const rv_array *chain) {
    for (; chain && !rv_failed(run->cx); chain = chain->cells[EARLIER_FAULTS])
        cover(run, call, place, chain->cells[FAULTY_VALUE]);
}
