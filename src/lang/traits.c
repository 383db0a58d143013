/* What kind of function a lambda is. Its steps are read with outer names as they stand now, since any of them may
 * shadow a built-in or hold an array. */
#include "array/packed.h"
#include "lang/machine.h"
#include "lang/prelude.h"
#include "ops/map/elementwise.h"

#include <string.h>

/* How many lambdas deep a call is followed. So one that recurses is opaque. */
enum { MAX_FORWARDS = 8 };

static const rv_op NOT_BUILTIN = RV_OP_COUNT;

static rv_op builtin_of_lambda(const rv_run *run, int count, int forwards);

/* Whether a variable is the A of A.f(x), which stands for nothing. */
static bool is_bare_a(const rv_run *run, int slot) {
    return slot >= run->body->parameter_count && !rv_variables(run->program, run->body)[slot].is_assigned &&
           strcmp(rv_variable_name(run->program, run->body, slot)->data, "A") == 0 && !rv_variable_value(run, slot);
}

static int argument_count(const rv_run *run, const rv_stack_step *call) {
    return call->inputs - is_bare_a(run, call->receiver);
}

/* The table's function that a step calls, if that is what it does. */
static const rv_row *called_row(const rv_run *run, const rv_stack_step *step) {
    if (!rv_calls_variable(step->opcode) || step->is_local) return NULL;
    const rv_array *callee = rv_variable_value(run, step->operand);
    return callee ? rv_row_of(callee) : rv_variables(run->program, run->body)[step->operand].row;
}

/* The lambda that a step calls by position, which may be one of the prelude's, or else NULL. */
static const rv_fn *called_lambda(const rv_run *run, const rv_stack_step *step) {
    if (!rv_calls_variable(step->opcode) || step->is_local || step->named) return NULL;
    const rv_row *row = called_row(run, step);
    if (row) return row->source ? rv_prelude_lambda(run->cx, row) : NULL;
    const rv_array *callee = rv_variable_value(run, step->operand);
    return callee && rv_is_lambda(callee) ? callee : NULL;
}

/* The built-in that a step applies to its inputs. */
static rv_op builtin_of_step(const rv_run *run, const rv_stack_step *step, int forwards) {
    if (step->opcode == RV_DO_BUILTIN || step->opcode == RV_DO_BOTH || step->opcode == RV_DO_EITHER)
        return (rv_op)step->operand;
    if (!rv_calls_variable(step->opcode) || step->is_local) return NOT_BUILTIN;
    int count = argument_count(run, step);
    const rv_row *row = called_row(run, step);
    if (row) {
        bool is_method = step->opcode == RV_DO_CALL_METHOD && count == step->inputs;
        bool may_summarise = row->method == RV_RECEIVER_ALONE && (is_method || step->named);
        return row->is_builtin && count == rv_op_arity(row->op) && !may_summarise ? row->op : NOT_BUILTIN;
    }
    rv_array *callee = rv_variable_value(run, step->operand);
    if (rv_kind_of(callee) != RV_FUNCTION || step->named) return NOT_BUILTIN;
    if (rv_is_lambda(callee)) {
        rv_run forwarded = rv_lambda_run(run->cx, callee);
        return forwards < MAX_FORWARDS ? builtin_of_lambda(&forwarded, count, forwards + 1) : NOT_BUILTIN;
    }
    rv_fn_traits traits = rv_traits(run->cx, callee, count);
    return traits.style == RV_BUILTIN ? traits.op : NOT_BUILTIN;
}

static rv_op builtin_of_lambda(const rv_run *run, int count, int forwards) {
    const rv_stack_step *step = rv_steps(run->program, run->body), *last = step + run->body->step_count - 1;
    if (count > run->body->parameter_count || last->named) return NOT_BUILTIN;
    int loaded = 0;
    bool in_order = true, is_swapped = count == 2;
    for (; step < last; step++) {
        if (rv_is_skip(step->opcode)) continue;
        if (step->opcode == RV_DO_LOAD_A && is_bare_a(run, step->operand)) continue;
        if (step->opcode != RV_DO_LOAD) return NOT_BUILTIN;
        in_order &= step->operand == loaded;
        is_swapped &= step->operand == 1 - loaded;
        loaded++;
    }
    rv_op op = loaded == count && (in_order || is_swapped) ? builtin_of_step(run, last, forwards) : NOT_BUILTIN;
    return op != NOT_BUILTIN && (in_order || rv_op_commutes(op)) ? op : NOT_BUILTIN;
}

static bool calls_cast(const rv_run *run, const rv_stack_step *step) {
    const rv_row *row = called_row(run, step);
    return row && strcmp(row->info.name, "cast") == 0;
}

/* A value that is the same for every element: one number, or the name of the dtype for a cast that comes next. */
static bool is_uniform(const rv_run *run, const rv_stack_step *step, const rv_array *value) {
    if (rv_kind_of(value) != RV_STRING) return value && rv_is_numeric(value) && rv_is_atom(value);
    return step < rv_steps(run->program, run->body) + run->body->step_count - 1 && calls_cast(run, step + 1);
}

static bool lambda_is_elementwise(const rv_run *run, int count, int forwards);

static bool calls_elementwise_lambda(const rv_run *run, const rv_stack_step *step, int forwards) {
    const rv_fn *callee = called_lambda(run, step);
    if (!callee || forwards == MAX_FORWARDS) return false;
    rv_run forwarded = rv_lambda_run(run->cx, callee);
    return lambda_is_elementwise(&forwarded, argument_count(run, step), forwards + 1);
}

/* An outer variable, or the part of one that the next steps read, as in `options.scale`. Leaves `step` on the last. */
static const rv_array *outer_value(const rv_run *run, const rv_stack_step **step, const rv_stack_step *end) {
    const rv_array *value = rv_variable_value(run, (*step)->operand);
    for (; rv_kind_of(value) == RV_RECORD && *step + 1 < end && (*step)[1].opcode == RV_DO_FIELD; ++*step) {
        const rv_array *name = run->program->cells[(*step)[1].operand];
        int64_t index = rv_find_field(value, name->data, (size_t)name->size);
        value = index < 0 ? NULL : value->cells[index];
    }
    return value;
}

static bool has_default(const rv_run *run, int slot) {
    const rv_stack_step *steps = rv_steps(run->program, run->body), *step = steps;
    while (step->opcode == RV_DO_DEFAULT && step->detail != slot) step = &steps[step->operand];
    return step->opcode == RV_DO_DEFAULT;
}

static bool lambda_is_elementwise(const rv_run *run, int count, int forwards) {
    const rv_stack_step *step = rv_steps(run->program, run->body), *end = step + run->body->step_count;
    bool is_so = true;
    for (; is_so && step < end; step++) {
        if (step->opcode == RV_DO_CONSTANT) {
            is_so = is_uniform(run, step, run->program->cells[step->operand]);
        } else if (step->opcode == RV_DO_LOAD_A) {
            is_so = is_bare_a(run, step->operand);
        } else if (step->opcode == RV_DO_LOAD && step->is_local) {
            is_so =
                step->operand < count || step->operand >= run->body->parameter_count || has_default(run, step->operand);
        } else if (step->opcode == RV_DO_LOAD) {
            const rv_array *value = outer_value(run, &step, end);
            is_so = is_uniform(run, step, value);
        } else if (step->opcode != RV_DO_STORE && step->opcode != RV_DO_CHOOSE && step->opcode != RV_DO_DEFAULT &&
                   !rv_is_skip(step->opcode)) {
            is_so = builtin_of_step(run, step, 0) != NOT_BUILTIN || calls_cast(run, step) ||
                    calls_elementwise_lambda(run, step, forwards);
        }
    }
    return is_so;
}

static void judge_body(const rv_run *run, int forwards, rv_conduct *conduct);
static void judge_row(rv_ctx *cx, const rv_row *row, int forwards, rv_conduct *conduct);

/* A value that a body can reach, which may be or hold a function. */
static void judge_value(rv_ctx *cx, rv_array *value, const rv_body *caller, int forwards, rv_conduct *conduct) {
    enum { MOST_JUDGED_ITEMS = 1024 };
    if (rv_nested_items(value) > MOST_JUDGED_ITEMS) conduct->is_pure = false;
    if (value) value = rv_leaves_of(value);
    for (int64_t i = 0; conduct->is_pure && value && value->nesting && i < value->size; i++)
        judge_value(cx, value->cells[i], caller, forwards, conduct);
    if (rv_kind_of(value) != RV_FUNCTION) return;
    if (rv_row_of(value)) {
        judge_row(cx, rv_row_of(value), forwards, conduct);
    } else if (!rv_is_lambda(value)) {
        conduct->is_pure &= rv_traits(cx, value, 0).op != NOT_BUILTIN;
    } else {
        rv_run forwarded = rv_lambda_run(cx, value);
        conduct->loops |= forwarded.body == caller;
        if (forwarded.body != caller) judge_body(&forwarded, forwards + 1, conduct);
    }
}

static void judge_row(rv_ctx *cx, const rv_row *row, int forwards, rv_conduct *conduct) {
    if (row && row->has_effect) conduct->is_pure = false;
    if (row && row->source) judge_value(cx, rv_prelude_lambda(cx, row), NULL, forwards, conduct);
}

/* Judges all that a body can call. Its variables include those of lambdas inside. */
static void judge_body(const rv_run *run, int forwards, rv_conduct *conduct) {
    if (forwards > MAX_FORWARDS) conduct->is_pure = false;
    const rv_stack_step *steps = rv_steps(run->program, run->body);
    for (const rv_stack_step *step = steps; step < steps + run->body->step_count; step++) {
        conduct->loops |= step->opcode == RV_DO_REPEAT;
        if (step > steps && step->opcode == RV_DO_FIELD && step[-1].opcode == RV_DO_LOAD_A && conduct->is_pure)
            judge_row(run->cx, rv_find_row(run->program->cells[step->operand]->data), forwards, conduct);
    }
    for (int slot = run->body->parameter_count; conduct->is_pure && slot < run->body->variable_count; slot++) {
        const rv_variable *variable = &rv_variables(run->program, run->body)[slot];
        rv_array *value = variable->is_free ? rv_variable_value(run, slot) : NULL;
        if (value)
            judge_value(run->cx, value, run->body, forwards, conduct);
        else if (variable->is_free)
            judge_row(run->cx, variable->row, forwards, conduct);
    }
}

rv_conduct rv_conduct_of(rv_ctx *cx, rv_fn *f) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_conduct conduct = {.is_pure = true};
    judge_value(cx, f, NULL, 0, &conduct);
    rv_leave(cx, frame, NULL);
    return conduct;
}

/* How a value depends on the arguments of the lambda that is being judged, from least to most. */
typedef enum dependence { INDEPENDENT, BY_ELEMENT, ANYHOW } dependence;

static dependence most_of(const dependence *inputs, int count) {
    dependence most = INDEPENDENT;
    for (int i = 0; i < count; i++) most = inputs[i] > most ? inputs[i] : most;
    return most;
}

static dependence dependence_of_result(const rv_run *run, const dependence *arguments, int count, int forwards);

/* Of a step that works on an input that depends on the arguments. */
static dependence dependence_of_step(const rv_run *run, const rv_stack_step *step, const dependence *inputs,
                                     int forwards) {
    if (step->opcode == RV_DO_CHOOSE || builtin_of_step(run, step, 0) != NOT_BUILTIN || calls_cast(run, step))
        return BY_ELEMENT;
    const rv_fn *callee = called_lambda(run, step);
    if (!callee || forwards == MAX_FORWARDS) return ANYHOW;
    rv_run forwarded = rv_lambda_run(run->cx, callee);
    int count = argument_count(run, step);
    return dependence_of_result(&forwarded, inputs + step->inputs - count, count, forwards + 1);
}

/* Runs the steps on dependences in place of values. What is independent, like `w[0]` or `sum(w)`, may be anything. */
static dependence dependence_of_result(const rv_run *run, const dependence *arguments, int count, int forwards) {
    const rv_body *body = run->body;
    dependence *slots = rv_scratch(run->cx, body->variable_count + body->stack_size, sizeof *slots);
    if (!slots) return ANYHOW;
    for (int slot = 0; slot < body->variable_count; slot++)
        slots[slot] = slot < count && slot < body->parameter_count ? arguments[slot] : INDEPENDENT;
    dependence *top = slots + body->variable_count;
    const rv_stack_step *step = rv_steps(run->program, body), *end = step + body->step_count;
    for (; step < end; step++) {
        if (step->opcode == RV_DO_DEFAULT && step->detail < count) {
            step = &rv_steps(run->program, body)[step->operand - 1];
            continue;
        }
        if (step->opcode == RV_DO_RELEASE) top -= step->inputs;
        if (rv_is_skip(step->opcode) || step->opcode == RV_DO_DEFAULT || step->opcode == RV_DO_RELEASE) continue;
        if (rv_is_control(step->opcode) || step->opcode == RV_DO_PART) return ANYHOW;
        top -= step->inputs;
        dependence made = most_of(top, step->inputs);
        bool uses_variable = rv_calls_variable(step->opcode) || step->opcode == RV_DO_UPDATE;
        if (uses_variable && slots[step->operand]) return ANYHOW;
        if (step->opcode == RV_DO_LOAD || step->opcode == RV_DO_LOAD_A) {
            made = slots[step->operand];
        } else if (step->opcode == RV_DO_STORE) {
            if (made && rv_variables(run->program, body)[step->operand].is_captured) return ANYHOW;
            slots[step->operand] = made;
        } else if (step->opcode == RV_DO_DUPLICATE) {
            made = top[-1];
        } else if (step->opcode == RV_DO_LAMBDA) {
            for (int slot = 0; slot < body->variable_count; slot++)
                if (slots[slot] && rv_variables(run->program, body)[slot].is_captured) return ANYHOW;
        } else if (made) {
            made = dependence_of_step(run, step, top, forwards);
        }
        if (made == ANYHOW) return ANYHOW;
        if (rv_leaves_value(step->opcode)) *top++ = made;
    }
    return slots[body->variable_count];
}

static bool lambda_broadcasts(const rv_run *run) {
    if (dependence_of_result(run, (dependence[]){BY_ELEMENT, BY_ELEMENT}, 2, 0) != BY_ELEMENT) return false;
    rv_conduct conduct = {.is_pure = true};
    judge_body(run, 0, &conduct);
    return conduct.is_pure;
}

rv_fn_traits rv_lambda_traits(rv_ctx *cx, rv_fn *lambda, int count) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_run run = rv_lambda_run(cx, lambda);
    rv_op op = builtin_of_lambda(&run, count, 0);
    rv_fn_style style = op != NOT_BUILTIN                       ? RV_BUILTIN
                        : lambda_is_elementwise(&run, count, 0) ? RV_ELEMENTWISE
                                                                : RV_OPAQUE;
    bool broadcasts = style == RV_OPAQUE && count == 2 && lambda_broadcasts(&run);
    rv_leave(cx, frame, NULL);
    return (rv_fn_traits){style, op, broadcasts};
}
