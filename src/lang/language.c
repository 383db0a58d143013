/* The language's public entry points, and programs as function values. */
#include "array/describe.h"
#include "lang/machine.h"
#include "ops/buffer.h"
#include "run/explain.h"
#include "run/faults.h"
#include "run/supplier.h"

#include <string.h>

static const rv_arguments no_inputs = {0};

static const rv_stack_step *last_step(const rv_fn *program, const rv_body *body) {
    return &rv_steps(program, body)[body->step_count - 1];
}

/* The step that gives a program's value, looking past a final `f = ...`. */
static const rv_stack_step *final_step(const rv_fn *program) {
    const rv_stack_step *step = last_step(program, rv_bodies(program));
    return step->opcode == RV_DO_STORE ? step - 2 : step;
}

static rv_arguments fields_as_inputs(const rv_array *record) {
    if (!record) return no_inputs;
    return (rv_arguments){.values = record->cells,
                          .names = rv_field_names(record),
                          .count = (int)record->size,
                          .named = (int)record->size};
}

static rv_run top_level(rv_ctx *cx, rv_fn *program, const rv_arguments *inputs) {
    return (rv_run){.cx = cx, .program = program, .body = rv_bodies(program), .inputs = inputs};
}

/* The top level counts as a call, so that the limit on depth is the same however the program is run. */
static rv_array *run_program(rv_run *run, rv_array **variables) {
    run->cx->call_depth++;
    rv_array *result = rv_run_body(run, NULL, variables);
    run->cx->call_depth--;
    return result;
}

static bool reads_any(const rv_fn *program, const rv_arguments *inputs) {
    const rv_body *body = rv_bodies(program);
    for (int slot = 0; slot < body->variable_count; slot++)
        for (int i = 0; i < inputs->count && rv_variables(program, body)[slot].is_free; i++)
            if (rv_compare_strings(inputs->names[i], rv_variable_name(program, body, slot)) == 0) return true;
    return false;
}

/* A program is a script if its arguments are names that it reads. Otherwise they are for the function it ends in. */
static rv_array *run_or_apply(rv_ctx *cx, rv_fn *program, const rv_arguments *arguments) {
    bool is_record = arguments->count == 1 && !arguments->named && arguments->values[0]->kind == RV_RECORD;
    rv_arguments inputs = is_record ? fields_as_inputs(arguments->values[0]) : *arguments;
    bool has_inputs = inputs.named == inputs.count;
    rv_run run = top_level(cx, program, has_inputs ? &inputs : &no_inputs);
    rv_array *result = rv_run_body(&run, NULL, NULL);
    if (!has_inputs && rv_error(cx) == RV_ERROR_SYNTAX) rv_elaborate(cx, "\nthe inputs of a script must be named");
    if (!result) return NULL;
    if (result->kind == RV_FUNCTION && !(has_inputs && reads_any(program, &inputs)))
        return rv_call_with(cx, result, arguments);
    if (has_inputs) return result;
    return rv_fail(cx, RV_ERROR_TYPE, "the program ends in %s, not a function, so its inputs must be named",
                   rv_describe(result).text);
}

static rv_array *call_program(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count) {
    return run_or_apply(cx, self, &(rv_arguments){.values = args, .count = count});
}

rv_array *rv_call_program(rv_ctx *cx, rv_fn *program, const rv_arguments *arguments) {
    cx->call_depth++;
    rv_array *result = run_or_apply(cx, program, arguments);
    cx->call_depth--;
    return result;
}

/* Those of the function that it ends in. A script must be given its inputs first, so it is opaque. */
static rv_fn_traits program_traits(rv_ctx *cx, rv_fn *self, int count) {
    rv_fn_traits traits = {RV_OPAQUE, .op = RV_OP_COUNT};
    const rv_body *body = rv_bodies(self);
    for (int slot = 0; slot < body->variable_count; slot++) {
        const rv_variable *variable = &rv_variables(self, body)[slot];
        if (variable->is_free && !variable->is_captured && !variable->row && !variable->preset) return traits;
    }
    rv_frame frame = rv_enter(cx, NULL);
    rv_run run = top_level(cx, self, &no_inputs);
    rv_array *result = run_program(&run, NULL);
    if (rv_kind_of(result) == RV_FUNCTION) traits = rv_traits(cx, result, count);
    rv_leave(cx, frame, NULL);
    return traits;
}

const rv_fn_class rv_program_class = {.call = call_program, .traits = program_traits};

/* A program that ends in a lambda takes no inputs, so it can run now and be that lambda. */
rv_fn *rv_prepare(rv_ctx *cx, rv_fn *program, const rv_array *presets, const char *const *inputs) {
    if (!program) return NULL;
    if (final_step(program)->opcode != RV_DO_LAMBDA)
        return !inputs || rv_check_names(cx, program, presets, inputs) ? program : NULL;
    if (!rv_check_names(cx, program, presets, (const char *[]){NULL})) return NULL;
    return rv_bodies(program)->step_count == 1 ? rv_new_lambda(cx, program, final_step(program)->operand, NULL)
                                               : rv_eval_parsed(cx, program, &no_inputs);
}

rv_fn *rv_compile_with(rv_ctx *cx, const char *source, rv_array *constants, const char *const *inputs) {
    rv_frame frame = rv_enter(cx, NULL);
    return rv_leave(cx, frame, rv_prepare(cx, rv_parse_with(cx, source, constants), constants, inputs));
}

rv_fn *rv_compile(rv_ctx *cx, const char *source) { return rv_compile_with(cx, source, NULL, NULL); }

bool rv_is_incomplete(rv_ctx *cx, const char *source) {
    bool is_incomplete = false;
    rv_begin(cx);
    rv_parse(cx, source, &is_incomplete);
    if (rv_end(cx) == RV_ERROR_MEMORY) rv_raise(cx, RV_ERROR_MEMORY, rv_message(cx));
    return is_incomplete;
}

/* A fault in a recorded result comes after its function has returned, and is placed at the end of that. */
static void blame_result(rv_ctx *cx, rv_fn *f) {
    if (!rv_failed(cx) || (!rv_is_lambda(f) && rv_class_of(f) != &rv_program_class)) return;
    rv_run run = rv_is_lambda(f) ? rv_lambda_run(cx, f) : top_level(cx, f, NULL);
    rv_blame(cx, run.program, last_step(run.program, run.body));
}

static rv_array *finish(rv_ctx *cx, rv_fn *f, rv_array *result) {
    if (!result || cx->recording) return result;
    if (result) rv_known(cx, result);
    rv_settle_faults(cx);
    blame_result(cx, f);
    return result;
}

/* The result may be a node. */
static rv_array *invoke(rv_ctx *cx, rv_fn *f, const char *const *names, rv_array *const *args, int count) {
    if (!rv_check_function(cx, f) || !rv_all_present(cx, args, count)) return NULL;
    int positional = names ? 0 : count;
    while (positional < count && !names[positional]) positional++;
    rv_arguments arguments = {.values = args, .count = count, .named = count - positional};
    if (!arguments.named) return rv_call_with(cx, f, &arguments);

    rv_array **strings = rv_scratch(cx, arguments.named, sizeof(rv_array *));
    for (int i = 0; strings && i < arguments.named; i++) {
        const char *name = names[positional + i];
        if (!name) return rv_fail(cx, RV_ERROR_TYPE, "an argument without a name cannot follow a named one");
        for (int j = 0; j < i; j++)
            if (strcmp(names[positional + j], name) == 0)
                return rv_fail(cx, RV_ERROR_TYPE, "the argument %.60s is given twice", name);
        strings[i] = rv_string(cx, name);
    }
    arguments.names = strings;
    return rv_failed(cx) ? NULL : rv_call_with(cx, f, &arguments);
}

rv_array *rv_invoke(rv_ctx *cx, rv_fn *f, const char *const *names, rv_array *const *args, int count) {
    if (!cx) return NULL;
    rv_frame frame = rv_enter(cx, NULL);
    const rv_supplier *supplier = cx->supplier;
    f = rv_take_supplier(cx, f);
    rv_array *result = finish(cx, f, invoke(cx, f, names, args, count));
    cx->supplier = supplier;
    return rv_leave(cx, frame, result);
}

rv_array *rv_call(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count) {
    return rv_invoke(cx, f, NULL, args, count);
}

rv_array *rv_call_named(rv_ctx *cx, rv_fn *f, const char *const *names, rv_array *const *args, int count) {
    return count <= 0 || rv_given(cx, names) ? rv_invoke(cx, f, names, args, count) : NULL;
}

/* One buffer for the whole result, or one for each of its fields. */
typedef struct destination {
    bool is_whole;
    rv_buffer *out;
    const rv_field_buffer *outputs;
    int output_count;
} destination;

static rv_status call_into(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count, destination to) {
    if (!cx) return rv_error(cx);
    rv_frame frame = rv_enter(cx, NULL);
    const rv_supplier *supplier = cx->supplier;
    f = rv_take_supplier(cx, f);
    rv_array *result = !to.is_whole || rv_given(cx, to.out) ? invoke(cx, f, NULL, args, count) : NULL;
    if (result) {
        if (to.is_whole)
            rv_buffer_receive(cx, to.out, result);
        else
            rv_buffers_receive(cx, to.outputs, to.output_count, result);
        rv_settle_faults(cx);
        blame_result(cx, f);
    }
    cx->supplier = supplier;
    rv_leave(cx, frame, NULL);
    return rv_error(cx);
}

rv_status rv_call_into(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count, rv_buffer *out) {
    return call_into(cx, f, args, count, (destination){.is_whole = true, .out = out});
}

rv_status rv_call_into_record(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count, const rv_field_buffer *outputs,
                              int output_count) {
    return call_into(cx, f, args, count, (destination){.outputs = outputs, .output_count = output_count});
}

rv_array *rv_call_consuming(rv_ctx *cx, rv_fn *f, rv_array *state, rv_array *const *args, int count) {
    rv_frame frame = rv_enter(cx, NULL);
    bool is_valid = rv_check_function(cx, f) && rv_present(cx, state) && rv_all_present(cx, args, count);
    rv_array **all = is_valid ? rv_scratch(cx, (int64_t)count + 1, sizeof *all) : NULL;
    if (!all) {
        rv_recycle(cx, state);
        return rv_leave(cx, frame, NULL);
    }
    for (int i = 0; i <= count; i++) all[i] = i ? rv_share(args[i - 1]) : state;
    rv_array *result = rv_call_with(cx, f, &(rv_arguments){.values = all, .count = count + 1, .given = all});
    for (int i = 0; i <= count; i++) rv_recycle(cx, all[i]);
    return rv_leave(cx, frame, finish(cx, f, result));
}

static const rv_array *source_of(rv_ctx *cx, const rv_fn *f) {
    if (rv_is_lambda(f)) f = rv_lambda_run(cx, f).program;
    return rv_class_of(f) == &rv_program_class ? f->cells[0] : NULL;
}

rv_array *rv_explain(rv_ctx *cx, rv_fn *f, const char *const *names, rv_array *const *args, int count) {
    rv_frame frame = rv_enter(cx, NULL);
    if (!rv_check_function(cx, f) || !rv_all_given(cx, args, count) || !rv_begin_explaining(cx, source_of(cx, f)))
        return rv_leave(cx, frame, NULL);
    cx->recording = false;
    rv_invoke(cx, f, names, args, count);
    return rv_leave(cx, frame, rv_end_explaining(cx));
}

rv_array *rv_eval_parsed(rv_ctx *cx, rv_fn *program, const rv_arguments *inputs) {
    if (!rv_given(cx, program)) return NULL;
    rv_frame frame = rv_enter(cx, NULL);
    rv_run run = top_level(cx, program, inputs);
    return rv_leave(cx, frame, finish(cx, program, run_program(&run, NULL)));
}

static rv_array *evaluate(rv_ctx *cx, rv_fn *program, rv_array *variables, rv_array **assigned) {
    if (variables && variables->kind != RV_RECORD)
        return rv_fail(cx, RV_ERROR_TYPE, "eval: the variables must be a record, not %s", rv_describe(variables).text);
    rv_arguments inputs = fields_as_inputs(variables);
    if (!assigned) return rv_eval_parsed(cx, program, &inputs);
    rv_run run = top_level(cx, program, &inputs);
    run.is_session = true;
    inputs = fields_as_inputs(rv_rejoin_session(&run, variables));
    return finish(cx, program, run_program(&run, assigned));
}

rv_array *rv_eval(rv_ctx *cx, const char *source, rv_array *variables, rv_array **assigned) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_fn *program = rv_parse(cx, source, NULL);
    rv_array *after = NULL;
    rv_array *result = program ? evaluate(cx, program, variables, assigned ? &after : NULL) : NULL;
    rv_share(after);
    result = rv_leave(cx, frame, result);
    if (assigned) *assigned = rv_adopt(cx, after);
    return rv_failed(cx) ? NULL : result;
}
