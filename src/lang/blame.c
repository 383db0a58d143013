/* Errors at run time: which step is at fault, and which name was meant. */
#include "lang/machine.h"
#include "lang/names.h"
#include "lang/spelling.h"
#include "lang/token.h"

/* The fault of a node surfaces steps later, but remembers its cause, which may be in another program. */
void rv_blame(rv_ctx *cx, const rv_fn *program, const rv_stack_step *step) {
    const rv_array *source = program->cells[0];
    uintptr_t offset = (uintptr_t)cx->error_place - (uintptr_t)source->data;
    if (!rv_program_of(program)->is_prelude)
        rv_explain_place(cx, source->data, offset < (uintptr_t)source->size ? offset : (size_t)step->offset);
}

void rv_blame_step(const rv_run *run, const rv_stack_step *step) {
    bool calls = step->opcode == RV_DO_CALL || rv_calls_variable(step->opcode);
    if (calls && rv_has_place(run->cx) && !rv_program_of(run->program)->is_prelude)
        rv_explain_call(run->cx, run->program->cells[0]->data, (size_t)step->offset);
    rv_blame(run->cx, run->program, step);
}

static void consider_variables(rv_guess *guess, const rv_fn *program, const rv_body *body) {
    for (int slot = 0; slot < body->variable_count; slot++)
        if (slot < body->parameter_count || rv_variables(program, body)[slot].is_assigned)
            rv_consider(guess, rv_variable_name(program, body, slot)->data);
    if (body != rv_bodies(program)) consider_variables(guess, program, &rv_bodies(program)[body->parent]);
}

/* `guess` has met the inputs. `text` is where the name stands in the source. */
static void *refuse_name(const rv_run *run, rv_guess *guess, const char *text) {
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity", "pi"};
    consider_variables(guess, run->program, run->body);
    rv_fail(run->cx, RV_ERROR_SYNTAX, "unknown name \"%.60s\"", guess->wanted);
    if (!(guess->best && guess->distance <= 1) && rv_respell_function(run->cx, text)) return NULL;
    for (int i = 0; i < RV_COUNT(words); i++) rv_consider(guess, words[i]);
    for (int i = 0; rv_function_at(i); i++) rv_consider(guess, rv_function_at(i)->name);
    return rv_suggest(run->cx, guess);
}

void *rv_unknown_name(const rv_run *run, int slot) {
    if (rv_failed(run->cx)) return NULL;
    rv_guess guess = {.wanted = rv_variable_name(run->program, run->body, slot)->data};
    for (const rv_run *enclosing = run; enclosing; enclosing = rv_enclosing_run(enclosing))
        for (int i = 0; enclosing->inputs && i < enclosing->inputs->count; i++)
            rv_consider(&guess, enclosing->inputs->names[i]->data);
    return refuse_name(run, &guess, run->cx->place ? run->cx->place : guess.wanted);
}

static bool can_have_value(const rv_fn *program, const rv_body *body, int slot, const char *const *inputs) {
    const char *name = rv_variable_name(program, body, slot)->data;
    for (; slot != RV_NO_SLOT; body = &rv_bodies(program)[body->parent]) {
        const rv_variable *variable = &rv_variables(program, body)[slot];
        if (slot < body->parameter_count || variable->is_stored || variable->preset || variable->row) return true;
        slot = variable->outer;
    }
    while (*inputs && strcmp(*inputs, name) != 0) inputs++;
    return *inputs;
}

/* A method may be a record's field, and the A of A.f(x) needs no value. */
static bool needs_value(rv_opcode opcode) {
    return rv_reads_variable(opcode) && opcode != RV_DO_CALL_METHOD && opcode != RV_DO_LOAD_A;
}

bool rv_check_names(rv_ctx *cx, rv_fn *program, const rv_array *presets, const char *const *inputs) {
    rv_run run = {.cx = cx, .program = program};
    const rv_stack_step *unknown = NULL;
    for (const rv_body *body = rv_bodies(program); body < rv_bodies(program) + rv_program_of(program)->body_count;
         body++) {
        const rv_stack_step *step = rv_steps(program, body), *end = step + body->step_count;
        for (; step < end; step++) {
            if (!needs_value(step->opcode) || (unknown && unknown->offset < step->offset)) continue;
            if (can_have_value(program, body, step->operand, inputs)) continue;
            unknown = step;
            run.body = body;
        }
    }
    if (!unknown) return true;
    const char *source = program->cells[0]->data;
    rv_guess guess = {.wanted = rv_variable_name(program, run.body, unknown->operand)->data};
    for (; *inputs; inputs++) rv_consider(&guess, *inputs);
    for (int64_t i = 0; presets && i < presets->size; i++) rv_consider(&guess, rv_field_name(presets, i)->data);
    refuse_name(&run, &guess, source + unknown->offset);
    rv_explain_place(cx, source, (size_t)unknown->offset);
    return false;
}
