/* A finished body moves from the open lists to the program. Its free names then become reads of the enclosing body, and
 * the last use of each variable is marked. */
#include "lang/builder.h"

#include "lang/last_use.h"

#include <math.h>

typedef struct symbol {
    int constant;
    int innermost; /* its latest open variable, or RV_NO_SLOT */
    int preset;
    const rv_row *row;
} symbol;

typedef struct open_variable {
    rv_variable variable;
    int symbol;
    int shadowed;  /* the symbol's `innermost` before this one */
    int sure_from; /* the step after an assignment that must have run by now, or 0 */
} open_variable;

static symbol *symbol_at(const rv_builder *out, int number) { return (symbol *)out->symbols.items + number; }

static open_variable *variable_at(const rv_builder *out, int slot) {
    return (open_variable *)out->open_variables.items + out->draft.body.first_variable + slot;
}

rv_stack_step *rv_step_at(const rv_builder *out, int index) {
    return (rv_stack_step *)out->open_steps.items + out->draft.body.first_step + index;
}

int rv_next_step(const rv_builder *out) { return out->open_steps.count - out->draft.body.first_step; }

int rv_add_constant(rv_builder *out, rv_array *value) {
    rv_append(out->cx, &out->constants, &value, sizeof value);
    return out->constants.count - 1;
}

static int slot_of_symbol(rv_builder *out, int number) {
    if (rv_failed(out->cx)) return 0;
    symbol *name = symbol_at(out, number);
    if (name->innermost < out->draft.body.first_variable) {
        open_variable added = {{.name = name->constant, .outer = RV_NO_SLOT, .preset = name->preset, .row = name->row},
                               number,
                               name->innermost,
                               0};
        if (!rv_append(out->cx, &out->open_variables, &added, sizeof added)) return 0;
        name->innermost = out->open_variables.count - 1;
    }
    return name->innermost - out->draft.body.first_variable;
}

static int preset_for(rv_builder *out, const rv_array *name) {
    int64_t field = out->presets ? rv_find_field(out->presets, name->data, (size_t)name->size) : -1;
    if (field >= 0) return rv_add_constant(out, rv_field_at(out->cx, out->presets, field));
    return strcmp(name->data, "pi") == 0 ? rv_add_constant(out, rv_float(out->cx, M_PI)) : 0;
}

int rv_slot_for(rv_builder *out, const char *name, size_t bytes) {
    int number = rv_number_name(out->cx, &out->names, name, bytes);
    if (number == out->symbols.count) {
        rv_array *string = rv_name_at(&out->names, number);
        /* No variable can hide an operator's function. */
        const rv_row *row = rv_find_row(*name == '@' ? "matmul" : string->data);
        int preset = *name == '@' ? 0 : preset_for(out, string);
        symbol added = {rv_add_constant(out, string), RV_NO_SLOT, preset, row};
        rv_append(out->cx, &out->symbols, &added, sizeof added);
    }
    return slot_of_symbol(out, number);
}

void rv_note_assignment(rv_builder *out, int slot) {
    if (!rv_failed(out->cx) && slot != RV_NO_SLOT) variable_at(out, slot)->variable.is_assigned = true;
}

/* Returns whether the variable is local by now. */
static bool note_read(rv_builder *out, int slot) {
    rv_variable *variable = &variable_at(out, slot)->variable;
    bool is_parameter = slot < out->draft.body.parameter_count;
    variable->is_free |= !is_parameter && !variable_at(out, slot)->sure_from;
    return is_parameter || variable->is_assigned;
}

int rv_emit(rv_builder *out, rv_stack_step step) {
    if (rv_failed(out->cx)) return 0;
    if (rv_reads_variable(step.opcode)) step.is_local = note_read(out, step.operand);
    if (step.opcode == RV_DO_STORE || step.opcode == RV_DO_UPDATE) rv_note_assignment(out, step.operand);
    if (step.opcode == RV_DO_STORE && !step.is_compound) variable_at(out, step.operand)->variable.is_stored = true;
    if (step.opcode == RV_DO_STORE && !variable_at(out, step.operand)->sure_from)
        variable_at(out, step.operand)->sure_from = rv_next_step(out) + 1;
    step.starts_round = out->draft.loop && out->draft.height == out->draft.loop->height;
    out->draft.height += rv_leaves_value(step.opcode) - step.inputs;
    out->draft.body.stack_size = (int)rv_greater(out->draft.body.stack_size, out->draft.height);
    rv_append(out->cx, &out->open_steps, &step, sizeof step);
    return rv_next_step(out) - 1;
}

rv_stack_step rv_take_back(rv_builder *out) {
    rv_stack_step last = *rv_step_at(out, rv_next_step(out) - 1);
    out->open_steps.count--;
    out->draft.height -= rv_leaves_value(last.opcode) - last.inputs;
    return last;
}

void rv_land_jump(rv_builder *out, int jump) {
    if (!rv_failed(out->cx)) rv_step_at(out, jump)->operand = rv_next_step(out);
}

void rv_end_optional(rv_builder *out, int first) {
    for (int index = first; index < rv_next_step(out); index++) {
        const rv_stack_step *step = rv_step_at(out, index);
        if (step->opcode == RV_DO_STORE && variable_at(out, step->operand)->sure_from > first)
            variable_at(out, step->operand)->sure_from = 0;
    }
}

rv_draft rv_begin_body(rv_builder *out) {
    rv_draft enclosing = out->draft;
    out->draft = (rv_draft){.body = {.parent = enclosing.index,
                                     .first_step = out->open_steps.count,
                                     .first_variable = out->open_variables.count},
                            .index = out->bodies.count};
    rv_append(out->cx, &out->bodies, &out->draft.body, sizeof(rv_body));
    return enclosing;
}

/* Ties each free variable of a finished lambda to the current body. `symbols` has the names of its variables. */
static void capture(rv_builder *out, const rv_body *lambda, const int *symbols) {
    for (int slot = 0; slot < lambda->variable_count; slot++) {
        rv_variable *variable = (rv_variable *)out->variables.items + lambda->first_variable + slot;
        if (!variable->is_free) continue;
        variable->outer = slot_of_symbol(out, symbols[slot]);
        if (rv_failed(out->cx)) return;
        note_read(out, variable->outer);
        variable_at(out, variable->outer)->variable.is_captured = true;
    }
}

int rv_end_body(rv_builder *out, rv_draft enclosing) {
    rv_body body = out->draft.body;
    int index = out->draft.index;
    body.step_count = rv_next_step(out);
    body.variable_count = out->open_variables.count - body.first_variable;
    int *symbols = rv_scratch(out->cx, body.variable_count, sizeof(int));
    if (!symbols) return 0;
    rv_mark_last_uses(out->cx, &body, rv_step_at(out, 0), out->bodies.items, out->variables.items,
                      out->constants.items);

    body.first_step = out->steps.count;
    body.first_variable = out->variables.count;
    for (int i = 0; i < body.step_count; i++)
        rv_append(out->cx, &out->steps, rv_step_at(out, i), sizeof(rv_stack_step));
    for (int slot = 0; slot < body.variable_count; slot++) {
        const open_variable *closing = variable_at(out, slot);
        rv_append(out->cx, &out->variables, &closing->variable, sizeof(rv_variable));
        symbols[slot] = closing->symbol;
        symbol_at(out, closing->symbol)->innermost = closing->shadowed;
    }
    ((rv_body *)out->bodies.items)[index] = body;
    out->open_steps.count -= body.step_count;
    out->open_variables.count -= body.variable_count;
    out->draft = enclosing;
    if (index > 0 && !rv_failed(out->cx)) capture(out, &body, symbols);
    return index;
}

rv_fn *rv_finish_program(rv_builder *out, const rv_fn_class *class_of) {
    size_t variable_bytes = (size_t)out->variables.count * sizeof(rv_variable);
    size_t body_bytes = (size_t)out->bodies.count * sizeof(rv_body),
           step_bytes = (size_t)out->steps.count * sizeof(rv_stack_step);
    size_t bytes = sizeof(rv_program) + variable_bytes + body_bytes + step_bytes;
    rv_fn *program = rv_new_function(out->cx, class_of, out->constants.count, (int64_t)bytes);
    if (!program) return NULL;
    rv_program *data = rv_program_of(program);
    data->variable_count = out->variables.count;
    data->body_count = out->bodies.count;
    data->is_prelude = false;
    if (variable_bytes) memcpy(data->variables, out->variables.items, variable_bytes);
    memcpy(rv_bodies(program), out->bodies.items, body_bytes);
    memcpy(rv_bodies(program) + data->body_count, out->steps.items, step_bytes);
    for (int i = 0; i < out->constants.count; i++) rv_put(out->cx, program, i, ((rv_array **)out->constants.items)[i]);
    return program;
}
