/* The stack machine. It is recording all the time, so its stack and its variables hold nodes until some step needs
 * the numbers. Every step drops its inputs, and a variable's last read moves it to the stack, so nothing outlives its
 * use. */
#include "graph/faults.h"
#include "graph/map.h"
#include "graph/view.h"
#include "lang/machine.h"
#include "ops/keep.h"
#include "ops/map/elementwise.h"
#include "ops/map/small.h"
#include "run/faults.h"

#include <string.h>

/* Whether nobody can read a step's variable again: no later step, no lambda that is still alive, no later program. */
static bool is_finished_with(const rv_run *run, const rv_stack_step *step) {
    int slot = step->takes_part ? step->receiver : step->operand;
    if (!(rv_runs_both_branches(run, step) ? step->is_last : step->ends_path) || run->is_session) return false;
    return !run->scope || !rv_variables(run->program, run->body)[slot].is_captured || rv_is_exclusive(run->scope);
}

static rv_array *load(const rv_run *run, const rv_stack_step *step) {
    rv_array *value = rv_variable_value(run, step->operand);
    if (value || step->opcode == RV_DO_LOAD_A || rv_failed(run->cx)) return value;
    const rv_row *row = rv_variables(run->program, run->body)[step->operand].row;
    return row ? rv_row_function(run->cx, row) : rv_unknown_name(run, step->operand);
}

static void update(rv_run *run, const rv_stack_step *step, rv_array **inputs) {
    rv_array **variable = &run->slots[step->operand];
    if (!*variable) rv_hold(run->cx, variable, rv_variable_value(run, step->operand));
    if (!*variable) {
        rv_unknown_name(run, step->operand);
        return;
    }
    if (!rv_prepare_update(run, *variable, inputs, step->inputs)) return;
    rv_array *inner = rv_inner_target(*variable, run->program->cells[step->detail]->data, inputs + !step->is_compound);
    if (inner && !rv_prepare_update(run, inner, inputs, step->inputs)) return;
    rv_array *updated = rv_update_path(run->cx, *variable, run->program->cells[step->detail]->data,
                                       inputs + !step->is_compound, inputs[step->is_compound ? step->inputs - 1 : 0]);
    if (updated) rv_hold(run->cx, variable, updated);
}

static rv_array *read_part(const rv_run *run, const rv_stack_step *step, rv_array **parts) {
    rv_array **variable = &run->slots[step->operand];
    if (!rv_has_unknown(*variable, parts, step->named) &&
        (!rv_settle(run->cx, parts, step->named) || !rv_settle(run->cx, variable, 1)))
        return NULL;
    return rv_read_part(run->cx, load(run, step), run->program->cells[step->detail]->data, parts);
}

/* Passes on `part`, which the step has read as holder[key]. */
static rv_array *taken(const rv_run *run, const rv_stack_step *step, rv_array *part, rv_array *holder,
                       const rv_array *key) {
    if (part && step->takes_part && is_finished_with(run, step)) rv_release_part(run, step, holder, key);
    return part;
}

/* A step that is not element-wise. NULL if it leaves nothing. */
static rv_array *compute_whole(rv_run *run, const rv_stack_step *step, rv_array **inputs) {
    rv_ctx *cx = run->cx;
    rv_array *const *constants = run->program->cells;
    if (cx->guarded && !rv_commit_all(cx, inputs, step->inputs)) return NULL;
    cx->guarded = false;
    switch (step->opcode) {
    case RV_DO_LAMBDA: return rv_new_lambda(cx, run->program, step->operand, rv_open_scope(run));
    case RV_DO_LIST: return rv_list(cx, inputs, step->inputs);
    case RV_DO_RECORD: return rv_merge_fields(cx, inputs, step->inputs / 2);
    case RV_DO_ITEM: return rv_unpack_item(cx, inputs[0], step->operand, step->detail);
    case RV_DO_INDEX:
        return taken(run, step, rv_read_path(cx, inputs[0], constants[step->detail]->data, inputs + 1), inputs[0],
                     inputs[step->inputs - 1]);
    case RV_DO_FIELD:
        if (!inputs[0]) return rv_function_named(cx, constants[step->operand]->data);
        return taken(run, step, rv_read_field(cx, inputs[0], constants[step->operand]), inputs[0],
                     constants[step->operand]);
    case RV_DO_PART: return read_part(run, step, inputs - step->named);
    case RV_DO_RELEASE: rv_release_target(run, step, inputs); return NULL;
    case RV_DO_UPDATE: update(run, step, inputs); return NULL;
    default: return NULL;
    }
}

static bool is_unknown_atom(const rv_array *x) { return rv_is_node(x) && rv_is_atom(x) && rv_node_of(x)->needs_input; }

/* Whether a branch has a fault that its condition cannot leave out, as that of a subscript or a sum. */
static bool has_faults_since(const rv_ctx *cx, const rv_array *condition) {
    for (int i = 0; i < cx->unchecked_count; i++)
        if (rv_is_unchecked(cx->unchecked[i]) && rv_node_of(cx->unchecked[i])->number > rv_node_of(condition)->number)
            return true;
    return false;
}

/* A single condition runs one branch, and gives it as it is. If the condition waits for an input, both have run. Where
 * that would show, asking for its value gives the error. */
static bool must_be_known(const rv_ctx *cx, const rv_array *condition, const rv_array *yes, const rv_array *no) {
    if (!is_unknown_atom(condition)) return false;
    if (has_faults_since(cx, condition) || !rv_is_numeric(yes) || !rv_is_numeric(no) || !rv_same_shape(yes, no))
        return true;
    return yes != condition && yes->dtype != no->dtype && !yes->weak && !no->weak;
}

static rv_array *compute(rv_run *run, const rv_stack_step *step, rv_array **inputs) {
    rv_ctx *cx = run->cx;
    switch (step->opcode) {
    case RV_DO_LOAD:
    case RV_DO_LOAD_A: return load(run, step);
    case RV_DO_STORE:
        rv_keep_faults(run, inputs[0]);
        rv_hold(cx, &run->slots[step->operand], is_finished_with(run, step) ? NULL : inputs[0]);
        return NULL;
    case RV_DO_DUPLICATE: return inputs[-1];
    case RV_DO_BUILTIN: return rv_call_builtin(cx, (rv_op)step->operand, inputs);
    case RV_DO_BOTH:
    case RV_DO_EITHER:
        if (!inputs[1]) return rv_bool(cx, step->opcode == RV_DO_EITHER);
        if (must_be_known(cx, inputs[0], inputs[0], inputs[1])) return rv_computed(cx, inputs[0]);
        return (step->opcode == RV_DO_BOTH ? rv_both : rv_either)(cx, inputs[0], inputs[1]);
    case RV_DO_CHOOSE:
        if (!inputs[1] || !inputs[2]) return inputs[1] ? inputs[1] : inputs[2];
        if (must_be_known(cx, inputs[0], inputs[1], inputs[2])) return rv_computed(cx, inputs[0]);
        return rv_choose(cx, inputs[0], inputs[1], inputs[2]);
    case RV_DO_CALL:
    case RV_DO_CALL_NAME:
    case RV_DO_CALL_METHOD: return rv_call_step(run, step, inputs);
    default: return compute_whole(run, step, inputs);
    }
}

/* With a new node as the condition, those of its branches are the ones that come after it. */
__attribute__((noinline)) static void mark_start_of_branches(rv_ctx *cx, rv_array **condition) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *copy = rv_cast_node(cx, *condition, (*condition)->dtype);
    if (copy) rv_hold(cx, condition, copy);
    rv_leave(cx, frame, NULL);
}

/* Whether a single condition rules out the branch that follows. An array leaves it to run element by element,
 * and so does a single condition that has an open fault, or whose value is not known yet. */
static bool skips(rv_run *run, const rv_stack_step *step, rv_array **condition) {
    rv_ctx *cx = run->cx;
    if (step->detail == 0 && is_unknown_atom(*condition)) mark_start_of_branches(cx, condition);
    bool may_wait = rv_has_open_faults(*condition) || !rv_is_computable(*condition);
    if (!rv_is_atom(*condition) || (may_wait && !rv_compute_unless_faulty(cx, *condition))) {
        const rv_stack_step *end = &rv_steps(run->program, run->body)[step->operand];
        if (!rv_runs_both_branches(run, end)) run->guard_end = end;
        return false;
    }
    return rv_is_true(cx, *condition) == (step->opcode == RV_DO_SKIP_IF_TRUE);
}

__attribute__((noinline)) static void unpin(rv_ctx *cx, rv_array **place) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *copy = rv_unpinned(cx, *place);
    if (copy) rv_hold(cx, place, copy);
    rv_leave(cx, frame, NULL);
}

/* Replaces a step's inputs with its result, and returns the new top of the stack. Places above that are NULL. */
static rv_array **perform(rv_run *run, const rv_stack_step *step, rv_array **top) {
    rv_array **inputs = top - step->inputs;
    bool is_binary = step->opcode == RV_DO_BUILTIN && step->inputs == 2;
    rv_array *result = is_binary ? rv_try_operator(run->cx, rv_rule_of((rv_op)step->operand), inputs) : NULL;
    if (!result) {
        rv_frame frame = rv_enter(run->cx, NULL);
        run->cx->recording = true;
        run->cx->guarded = rv_is_guarded(run, step);
        result = rv_leave_holding(run->cx, frame, compute(run, step, inputs));
    }
    for (; top > inputs; *top = NULL)
        if (*--top) rv_recycle(run->cx, *top);
    if (rv_calls_variable(step->opcode) && is_finished_with(run, step))
        rv_hold(run->cx, &run->slots[step->operand], NULL);
    if (result && rv_alone_pins(result) && rv_holders(result) == 1) unpin(run->cx, &result);
    if (rv_leaves_value(step->opcode)) *top++ = result;
    return top;
}

static bool execute(rv_run *run, rv_array **top) {
    rv_array **slots = run->slots, *const *constants = run->program->cells;
    const char *source = rv_program_of(run->program)->is_prelude ? NULL : constants[0]->data;
    const rv_stack_step *steps = rv_steps(run->program, run->body), *end = steps + run->body->step_count;
    for (const rv_stack_step *step = steps, *next; step < end; step = next) {
        if (step->starts_round && (step = rv_take_shortcut(run, step, &top)) == end) break;
        next = step + 1;
        if (source) run->cx->place = source + step->offset;
        if (step->opcode == RV_DO_CONSTANT) {
            *top++ = rv_share(constants[step->operand]);
        } else if ((step->opcode == RV_DO_LOAD || step->opcode == RV_DO_LOAD_A) && slots[step->operand]) {
            *top = slots[step->operand];
            slots[step->operand] = is_finished_with(run, step) ? NULL : rv_share(*top);
            top++;
        } else if (rv_is_control(step->opcode)) {
            next = rv_control(run, step, &top);
        } else if (!rv_is_skip(step->opcode)) {
            top = perform(run, step, top);
        } else if (skips(run, step, top - 1 - step->detail)) {
            top++;
            next = &steps[step->operand];
        }
        if (rv_failed(run->cx)) {
            rv_settle_faults(run->cx);
            rv_blame_step(run, step);
            return false;
        }
    }
    return true;
}

static void bind_inputs(rv_run *run) {
    const rv_variable *variables = rv_variables(run->program, run->body);
    for (int slot = 0; slot < run->body->variable_count; slot++) {
        if (!variables[slot].is_free) continue;
        rv_frame frame = rv_enter(run->cx, NULL);
        run->slots[slot] = rv_share(rv_find_input(run, rv_variable_name(run->program, run->body, slot)));
        rv_leave(run->cx, frame, NULL);
    }
}

rv_array *rv_run_body(rv_run *run, const rv_arguments *arguments, rv_array **variables) {
    rv_ctx *cx = run->cx;
    const char *caller = cx->place;
    rv_array *few[10] = {0}, *result = NULL;
    int count = run->body->variable_count + run->body->stack_size;
    run->slots = count <= RV_COUNT(few) ? few : rv_scratch(cx, count, sizeof(rv_array *));
    if (!run->slots) count = 0;
    if (count > RV_COUNT(few)) memset(run->slots, 0, (size_t)count * sizeof(rv_array *));

    rv_running running = {cx->running, run->slots, count};
    cx->running = &running;
    run->is_guarded = cx->guarded;
    if (count && arguments) rv_bind_arguments(run, arguments);
    if (count && !arguments) bind_inputs(run);
    if (!rv_failed(cx) && execute(run, run->slots + run->body->variable_count)) {
        result = rv_adopt(cx, run->slots[run->body->variable_count]);
        run->slots[run->body->variable_count] = NULL;
    }
    cx->place = caller;
    cx->running = running.outer;
    if (result && run->faults) result = rv_with_kept_faults(run, result, arguments ? arguments->faults : NULL);
    if (result && run->scope) result = rv_detach(run, result);
    if (result && variables && !rv_known(cx, *variables = rv_session_variables(run))) *variables = NULL;
    if (run->scope) rv_end_scope(run);
    rv_recycle(cx, run->faults);
    for (int i = 0; i < count; i++)
        if (run->slots[i]) rv_recycle(cx, run->slots[i]);
    run->slots = NULL;
    return result;
}
