/* The stack machine. Element-wise steps leave pending values, which fuse until a step that needs the numbers settles
 * them. Every step drops its inputs, and a variable's last read moves it to the stack, so nothing outlives its use. */
#include "array/describe.h"
#include "array/view.h"
#include "lang/machine.h"
#include "lang/token.h"
#include "ops/defer.h"

void rv_hold(rv_ctx *cx, rv_array **place, rv_array *value) {
    rv_array *old = *place;
    *place = rv_share(value);
    rv_recycle(cx, old);
}

bool rv_settle(rv_ctx *cx, rv_array **values, int count) {
    for (int i = 0; i < count; i++) {
        if (!values[i] || !values[i]->pending) continue;
        rv_frame frame = rv_enter(cx, NULL);
        rv_hold(cx, &values[i], rv_force(cx, values[i]));
        rv_leave(cx, frame, NULL);
    }
    return !rv_failed(cx);
}

/* Whether a step is the element-wise function that the current error starts by naming. */
static bool is_named_in_error(rv_ctx *cx, const rv_fn *program, const rv_body *body, const rv_step *step) {
    bool is_call = step->opcode == RV_STEP_CALL_NAME || step->opcode == RV_STEP_CALL_METHOD;
    const rv_row *row = is_call ? rv_variables(program, body)[step->operand].row : NULL;
    if (step->opcode != RV_STEP_BUILTIN && !(row && row->is_builtin)) return false;
    const char *name = rv_op_name(row ? row->op : (rv_op)step->operand);
    return strncmp(cx->message, name, strlen(name)) == 0 && cx->message[strlen(name)] == ':';
}

/* The fault of a pending value surfaces steps later. If just one step of the statement could be its cause, that is. */
static const rv_step *cause_of_fault(rv_ctx *cx, const rv_fn *program, const rv_body *body, const rv_step *step) {
    if (rv_error(cx) != RV_ERROR_OVERFLOW && rv_error(cx) != RV_ERROR_VALUE) return step;
    const rv_step *cause = NULL;
    for (const rv_step *earlier = step; earlier >= rv_steps(program, body); earlier--) {
        if (earlier < step && (earlier->opcode == RV_STEP_STORE || earlier->opcode == RV_STEP_UPDATE)) break;
        if (is_named_in_error(cx, program, body, earlier)) {
            if (cause) return step;
            cause = earlier;
        }
        if (earlier == rv_steps(program, body)) break;
    }
    return cause ? cause : step;
}

void rv_blame(rv_ctx *cx, const rv_fn *program, const rv_body *body, const rv_step *step) {
    rv_explain_place(cx, program->cells[0]->data, (size_t)cause_of_fault(cx, program, body, step)->offset);
}

/* Whether nobody can read a step's variable again: no later step, no lambda that is still alive, no later program. */
static bool is_finished_with(const rv_run *run, const rv_step *step) {
    if (!step->is_last || run->is_session) return false;
    return !run->scope || !rv_variables(run->program, run->body)[step->operand].is_captured ||
           rv_is_exclusive(run->scope);
}

static rv_array *load(const rv_run *run, const rv_step *step) {
    rv_array *value = rv_variable_value(run, step->operand);
    if (value || step->opcode == RV_STEP_LOAD_A || rv_failed(run->cx)) return value;
    const rv_row *row = rv_variables(run->program, run->body)[step->operand].row;
    return row ? rv_row_function(run->cx, row) : rv_unknown_name(run, step->operand);
}

static rv_array *make_list(rv_ctx *cx, rv_array *const *items, int count) {
    bool is_weak = true;
    for (int i = 0; i < count; i++) is_weak &= items[i]->weak || items[i]->dtype == RV_BOOL;
    rv_array *list = rv_list(cx, items, count);
    return list && list->dtype != RV_BOOL ? rv_with_weakness(cx, list, is_weak) : list;
}

static void update(rv_run *run, const rv_step *step, rv_array *const *inputs) {
    rv_array **variable = &run->slots[step->operand];
    if (!*variable) rv_hold(run->cx, variable, rv_variable_value(run, step->operand));
    if (!*variable) {
        rv_unknown_name(run, step->operand);
        return;
    }
    rv_array *updated =
        rv_update_path(run->cx, *variable, run->program->cells[step->detail]->data, inputs + 1, inputs[0]);
    if (updated) rv_hold(run->cx, variable, updated);
}

/* A step whose inputs are settled. NULL if it leaves nothing. */
static rv_array *compute_settled(rv_run *run, const rv_step *step, rv_array **inputs) {
    rv_ctx *cx = run->cx;
    rv_array *const *constants = run->program->cells;
    switch (step->opcode) {
    case RV_STEP_LAMBDA: return rv_new_lambda(cx, run->program, step->operand, rv_open_scope(run));
    case RV_STEP_LIST: return make_list(cx, inputs, step->inputs);
    case RV_STEP_RECORD: return rv_merge_fields(cx, inputs, step->inputs / 2);
    case RV_STEP_ITEM: return rv_unpack_item(cx, inputs[0], step->operand, step->detail);
    case RV_STEP_INDEX: return rv_read_path(cx, inputs[0], constants[step->detail]->data, inputs + 1);
    case RV_STEP_FIELD:
        if (!inputs[0]) return rv_function_named(cx, constants[step->operand]->data);
        return rv_read_field(cx, inputs[0], constants[step->operand]);
    case RV_STEP_STORE:
        rv_hold(cx, &run->slots[step->operand], is_finished_with(run, step) ? NULL : inputs[0]);
        return NULL;
    case RV_STEP_UPDATE: update(run, step, inputs); return NULL;
    default: return NULL;
    }
}

static rv_array *compute(rv_run *run, const rv_step *step, rv_array **inputs) {
    rv_ctx *cx = run->cx;
    switch (step->opcode) {
    case RV_STEP_LOAD:
    case RV_STEP_LOAD_A: return load(run, step);
    case RV_STEP_DUPLICATE: return rv_settle(cx, inputs - 1, 1) ? inputs[-1] : NULL;
    case RV_STEP_BUILTIN: return rv_call_builtin(cx, (rv_op)step->operand, inputs);
    case RV_STEP_BOTH: return inputs[1] ? rv_defer_both(cx, inputs[0], inputs[1]) : rv_bool(cx, false);
    case RV_STEP_EITHER: return inputs[1] ? rv_defer_either(cx, inputs[0], inputs[1]) : rv_bool(cx, true);
    case RV_STEP_CHOOSE:
        if (!inputs[1] || !inputs[2]) return inputs[1] ? inputs[1] : inputs[2];
        return rv_defer_choose(cx, inputs[0], inputs[1], inputs[2]);
    case RV_STEP_CALL:
    case RV_STEP_CALL_NAME:
    case RV_STEP_CALL_METHOD: return rv_call_step(run, step, inputs);
    default: return rv_settle(cx, inputs, step->inputs) ? compute_settled(run, step, inputs) : NULL;
    }
}

/* Whether a single condition rules out the branch that follows. An array leaves both branches to run, element by
 * element, until step `*guarded_until`. A fault in a single condition must wait while it is in such a branch. */
static bool skips(rv_ctx *cx, const rv_step *step, rv_array **condition, int index, int *guarded_until) {
    if (!rv_is_atom(*condition) || ((*condition)->pending && index < *guarded_until)) {
        *guarded_until = (int)rv_greater(*guarded_until, step->operand);
        return false;
    }
    if (!rv_settle(cx, condition, 1)) return false;
    if (!rv_is_dense(*condition))
        return rv_fail(cx, RV_ERROR_TYPE, "a condition must be a bool or a number, not %s",
                       rv_describe(*condition).text);
    return (rv_to_float(cx, *condition) != 0) == (step->opcode == RV_STEP_SKIP_IF_TRUE);
}

/* Replaces a step's inputs with its result, and returns the new top of the stack. Places above that are NULL. */
static rv_array **perform(rv_run *run, const rv_step *step, rv_array **top) {
    rv_array **inputs = top - step->inputs;
    rv_frame frame = rv_enter(run->cx, NULL);
    rv_array *result = rv_share(compute(run, step, inputs));
    rv_leave(run->cx, frame, NULL);
    while (top > inputs) rv_hold(run->cx, --top, NULL);
    if (rv_leaves_value(step->opcode)) *top++ = result;
    return top;
}

static bool execute(rv_run *run, rv_array **top) {
    const rv_step *steps = rv_steps(run->program, run->body);
    int guarded_until = 0;
    for (int index = 0; index < run->body->step_count; index++) {
        const rv_step *step = &steps[index];
        if (step->opcode == RV_STEP_CONSTANT) {
            *top++ = rv_share(run->program->cells[step->operand]);
        } else if (step->opcode == RV_STEP_LOAD && run->slots[step->operand]) {
            *top = run->slots[step->operand];
            run->slots[step->operand] = is_finished_with(run, step) ? NULL : rv_share(*top);
            top++;
        } else if (step->opcode != RV_STEP_SKIP_IF_FALSE && step->opcode != RV_STEP_SKIP_IF_TRUE) {
            top = perform(run, step, top);
        } else if (skips(run->cx, step, top - 1 - step->detail, index, &guarded_until)) {
            top++;
            index = step->operand - 1;
        }
        if (rv_failed(run->cx)) {
            rv_blame(run->cx, run->program, run->body, step);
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

rv_array *rv_run_body(rv_run *run, rv_array *const *args, int count, rv_array **variables) {
    const rv_body *body = run->body;
    /* One value holds the variables and the stack, so that leaving the frame frees them. */
    rv_array *holder = rv_new_value(run->cx, RV_NULL, 0, body->variable_count + body->stack_size, 0);
    rv_array *result = NULL;
    if (holder) {
        run->slots = holder->cells;
        for (int slot = 0; slot < body->parameter_count; slot++)
            run->slots[slot] = rv_share(slot < count ? args[slot] : rv_null(run->cx));
        if (run->inputs) bind_inputs(run);
        rv_array **stack = run->slots + body->variable_count;
        if (!rv_failed(run->cx) && execute(run, stack)) result = run->scope ? rv_detach(run, stack[0]) : stack[0];
    }
    if (result && variables) *variables = rv_session_variables(run);
    if (run->scope) rv_end_scope(run);
    return result;
}
