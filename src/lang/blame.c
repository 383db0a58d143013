/* Errors at run time: which step is at fault, and which name was meant. */
#include "lang/machine.h"
#include "lang/names.h"
#include "lang/token.h"

/* The fault of a pending value surfaces steps later, but remembers its cause, which may be in another program. */
void rv_blame(rv_ctx *cx, const rv_fn *program, const rv_stack_step *step) {
    const rv_array *source = program->cells[0];
    uintptr_t offset = (uintptr_t)cx->error_place - (uintptr_t)source->data;
    rv_explain_place(cx, source->data, offset < (uintptr_t)source->size ? offset : (size_t)step->offset);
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
