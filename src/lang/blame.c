/* Errors at run time: which step is at fault, and which name was meant. */
#include "lang/machine.h"
#include "lang/names.h"
#include "lang/token.h"
#include "ops/map/defer.h"

/* Whether a step is the element-wise function that the current error starts by naming. */
static bool is_named_in_error(rv_ctx *cx, const rv_fn *program, const rv_body *body, const rv_step *step) {
    const rv_row *row = rv_calls_variable(step->opcode) ? rv_variables(program, body)[step->operand].row : NULL;
    if (step->opcode != RV_STEP_BUILTIN && !(row && row->is_builtin)) return false;
    const char *name = rv_op_name(row ? row->op : (rv_op)step->operand);
    return strncmp(cx->message, name, strlen(name)) == 0 && cx->message[strlen(name)] == ':';
}

/* The fault of a pending value surfaces steps later. If just one step of the statement could be its cause, that is. */
static const rv_step *cause_of_fault(rv_ctx *cx, const rv_fn *program, const rv_body *body, const rv_step *step) {
    const rv_step *cause = NULL;
    for (int64_t index = step - rv_steps(program, body); index >= 0; index--) {
        const rv_step *earlier = &rv_steps(program, body)[index];
        if (earlier < step && (earlier->opcode == RV_STEP_STORE || earlier->opcode == RV_STEP_UPDATE)) break;
        if (!is_named_in_error(cx, program, body, earlier)) continue;
        if (cause) return step;
        cause = earlier;
    }
    return cause ? cause : step;
}

void rv_blame(rv_ctx *cx, const rv_fn *program, const rv_body *body, const rv_step *step) {
    rv_explain_place(cx, program->cells[0]->data, (size_t)cause_of_fault(cx, program, body, step)->offset);
}

static void consider_variables(rv_guess *guess, const rv_fn *program, const rv_body *body) {
    for (int slot = 0; slot < body->variable_count; slot++)
        if (slot < body->parameter_count || rv_variables(program, body)[slot].is_assigned)
            rv_consider(guess, rv_variable_name(program, body, slot)->data);
    if (body != rv_bodies(program)) consider_variables(guess, program, &rv_bodies(program)[body->parent]);
}

void *rv_unknown_name(const rv_run *run, int slot) {
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity"};
    if (rv_failed(run->cx)) return NULL;
    rv_guess guess = {.wanted = rv_variable_name(run->program, run->body, slot)->data};
    consider_variables(&guess, run->program, run->body);
    for (const rv_run *enclosing = run; enclosing; enclosing = rv_enclosing_run(enclosing))
        for (int i = 0; enclosing->inputs && i < enclosing->inputs->count; i++)
            rv_consider(&guess, enclosing->inputs->names[i]->data);
    for (int i = 0; i < RV_COUNT(words); i++) rv_consider(&guess, words[i]);
    for (int i = 0; rv_function_at(i); i++) rv_consider(&guess, rv_function_at(i)->name);
    rv_fail(run->cx, RV_ERROR_SYNTAX, "unknown name \"%.60s\"", guess.wanted);
    return rv_suggest(run->cx, &guess);
}
