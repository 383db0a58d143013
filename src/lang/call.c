/* Calls. A name that no variable has goes straight to its row of the table, with no function value made. */
#include "array/describe.h"
#include "lang/machine.h"

#include <string.h>

rv_array *rv_call_with(rv_ctx *cx, rv_fn *f, const rv_arguments *arguments) {
    const rv_row *row = rv_row_of(f);
    if (row) return rv_call_row(cx, row, arguments);
    if (rv_is_lambda(f)) return rv_call_lambda(cx, f, arguments, 0);
    if (!arguments->named) return rv_apply_recorded(cx, f, arguments->values, arguments->count);
    if (rv_class_of(f) == &rv_program_class) return rv_call_program(cx, f, arguments);
    return rv_fail(cx, RV_ERROR_TYPE, "this function takes no named arguments, but got %.60s",
                   arguments->names[0]->data);
}

/* What a step calls: a row or a value. */
typedef struct callee {
    const rv_row *row;
    rv_array *value;
} callee;

/* In x.f(y), a variable f that holds data does not hide the table's f, so that `mean = x.mean()` can be repeated. */
static callee find_callee(const rv_run *run, const rv_stack_step *step, bool is_method) {
    const rv_row *row = rv_variables(run->program, run->body)[step->operand].row;
    rv_array *value = rv_variable_value(run, step->operand);
    if (row && (!value || (is_method && value->kind != RV_FUNCTION))) return (callee){row, NULL};
    if (!value) return (callee){NULL, rv_unknown_name(run, step->operand)};
    if (value->kind != RV_FUNCTION)
        rv_fail(run->cx, RV_ERROR_TYPE, "\"%.60s\" is %s, not a function",
                rv_variable_name(run->program, run->body, step->operand)->data, rv_describe(value).text);
    return (callee){rv_row_of(value), value};
}

/* The function in r.f(y), if the record has one of that name. */
static rv_array *function_field(const rv_run *run, const rv_stack_step *step, const rv_array *record) {
    if (record->kind != RV_RECORD) return NULL;
    const rv_array *name = rv_variable_name(run->program, run->body, step->operand);
    int64_t index = rv_find_field(record, name->data, (size_t)name->size);
    return index >= 0 && record->cells[index]->kind == RV_FUNCTION && !record->cells[index]->lazy ? record->cells[index]
                                                                                                  : NULL;
}

/* Where set and subarray have the value to assign, or -1. */
static int value_position(const rv_arguments *arguments) {
    enum { VALUE = 2 };
    int positional = arguments->count - arguments->named;
    for (int i = 0; i < arguments->named; i++)
        if (strcmp(arguments->names[i]->data, "value") == 0) return positional + i;
    return positional > VALUE ? VALUE : -1;
}

/* Runs a statement such as set(x, ...), and assigns x. For the length of the call the variable borrows the stack's
 * reference, so that x can be overwritten if nobody else holds it, and can still be read by a selector. */
static rv_array *update_variable(rv_run *run, rv_array **variable, const rv_row *row, const rv_arguments *arguments) {
    bool lends = *variable == arguments->values[0];
    if (lends) rv_recycle(run->cx, *variable);
    rv_array *result = rv_call_row(run->cx, row, arguments);
    if (lends) rv_share(*variable);
    if (result) rv_hold(run->cx, variable, result);
    return result;
}

/* A callback may keep its arguments. */
static void detach_arguments(const rv_run *run, callee f, rv_array **args, int count) {
    if (f.row || rv_is_lambda(f.value)) return;
    for (int i = 0; i < count; i++) rv_hold(run->cx, &args[i], rv_detach_all(run, args[i]));
}

/* A lambda's call of another may start a recursion. Where the short cut stops, the calls on the way there would too. */
static rv_array *call_lambda(rv_run *run, rv_fn *lambda, const rv_arguments *arguments) {
    int depth = run->boxed_levels;
    if (!depth && run->outer && !run->cx->guarded && !arguments->named && !rv_program_of(run->program)->is_prelude) {
        rv_array *result = rv_recurse_on_scalars(run, lambda, arguments->values, arguments->count, &depth);
        if (result) return result;
    }
    return rv_call_lambda(run->cx, lambda, arguments, depth ? depth - 1 : 0);
}

static rv_array *dispatch(rv_run *run, const rv_stack_step *step, callee f, const rv_arguments *arguments) {
    rv_ctx *cx = run->cx;
    rv_array **args = arguments->given;
    detach_arguments(run, f, args, arguments->count);
    if (rv_failed(cx)) return NULL;
    int value = f.row && f.row->updates ? value_position(arguments) : -1;
    if (value >= 0) rv_prepare_update(run, args[0], args, arguments->count);
    if (step->is_statement) {
        int slot = arguments->is_method ? step->receiver : step->target;
        bool assigns = f.row && f.row->updates &&
                       (strcmp(f.row->info.name, "set") == 0 || (value >= 0 && !rv_is_absent(args[value])));
        if (assigns && slot != RV_NO_SLOT) return update_variable(run, &run->slots[slot], f.row, arguments);
        if (step->must_assign) return rv_fail(cx, RV_ERROR_SYNTAX, RV_NO_EFFECT);
    }
    if (f.row) return rv_call_row(cx, f.row, arguments);
    return rv_is_lambda(f.value) ? call_lambda(run, f.value, arguments) : rv_call_with(cx, f.value, arguments);
}

rv_array *rv_call_step(rv_run *run, const rv_stack_step *step, rv_array **inputs) {
    bool is_method = step->opcode == RV_DO_CALL_METHOD && inputs[0];
    rv_array *computed = step->opcode == RV_DO_CALL ? inputs[0]
                         : is_method                ? function_field(run, step, inputs[0])
                                                    : NULL;
    if (computed && computed->kind != RV_FUNCTION)
        return rv_fail(run->cx, RV_ERROR_TYPE, "%s is not a function", rv_describe(computed).text);
    callee f = computed ? (callee){rv_row_of(computed), computed} : find_callee(run, step, is_method);
    if (rv_failed(run->cx)) return NULL;

    is_method &= !computed;
    int skipped = step->opcode != RV_DO_CALL_NAME && !is_method;
    rv_array *faults = NULL;
    rv_arguments arguments = {.values = inputs + skipped,
                              .names = run->program->cells + step->detail,
                              .count = step->inputs - skipped,
                              .named = step->named,
                              .is_method = is_method,
                              .given = inputs + skipped,
                              .faults = &faults};
    rv_array *result = dispatch(run, step, f, &arguments);
    if (faults) {
        rv_cover_faults(run, step, inputs, faults);
        rv_recycle(run->cx, faults);
    }
    return result;
}
