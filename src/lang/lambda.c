/* Lambdas as function values: a body of a program, and the scope that it was made in. */
#include "lang/machine.h"
#include "lang/names.h"

typedef struct lambda_data {
    rv_fn_head head;
    int body;
} lambda_data;

enum { PROGRAM, SCOPE, LAMBDA_CELLS };

rv_run rv_lambda_run(rv_ctx *cx, const rv_fn *lambda) {
    rv_fn *program = lambda->cells[PROGRAM];
    const rv_body *body = &rv_bodies(program)[((const lambda_data *)lambda->data)->body];
    return (rv_run){.cx = cx, .program = program, .body = body, .outer = lambda->cells[SCOPE]};
}

static rv_array *call_lambda(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count) {
    rv_run run = rv_lambda_run(cx, self);
    return rv_run_body(&run, args, count, NULL);
}

static const rv_fn_class lambda_class = {call_lambda, rv_lambda_traits, false};

bool rv_is_lambda(const rv_array *value) { return value->kind == RV_FUNCTION && rv_class_of(value) == &lambda_class; }

rv_fn *rv_new_lambda(rv_ctx *cx, rv_fn *program, int body, rv_array *scope) {
    rv_fn *lambda = rv_new_function(cx, &lambda_class, LAMBDA_CELLS, sizeof(lambda_data));
    if (!lambda) return NULL;
    ((lambda_data *)lambda->data)->body = body;
    rv_put(cx, lambda, PROGRAM, program);
    rv_put(cx, lambda, SCOPE, scope);
    return lambda;
}

bool rv_lambda_fuses(const rv_fn *lambda, int position, bool is_guarded) {
    rv_run run = rv_lambda_run(NULL, lambda);
    if (position >= run.body->parameter_count) return false;
    const rv_variable *parameter = &rv_variables(run.program, run.body)[position];
    return parameter->is_always_read && !parameter->is_assigned && !parameter->is_captured &&
           (parameter->reads == 1 || is_guarded);
}

static bool place_named(const rv_run *run, rv_array **args, const rv_array *name, rv_array *value) {
    rv_guess guess = {.wanted = name->data};
    for (int slot = 0; slot < run->body->parameter_count; slot++) {
        if (rv_compare_strings(rv_variable_name(run->program, run->body, slot), name) != 0) continue;
        if (args[slot]) return rv_fail(run->cx, RV_ERROR_TYPE, "the argument %.60s is given twice", name->data);
        args[slot] = value;
        return true;
    }
    for (int slot = 0; slot < run->body->parameter_count; slot++)
        rv_consider(&guess, rv_variable_name(run->program, run->body, slot)->data);
    rv_fail(run->cx, RV_ERROR_TYPE, "the lambda has no parameter named \"%.60s\"", name->data);
    return rv_suggest(run->cx, &guess);
}

rv_array *rv_call_lambda_named(rv_ctx *cx, rv_fn *lambda, const rv_arguments *arguments) {
    rv_run run = rv_lambda_run(cx, lambda);
    int count = run.body->parameter_count, positional = arguments->count - arguments->named;
    rv_array **args = rv_scratch(cx, count, sizeof(rv_array *));
    if (!args) return NULL;
    for (int i = 0; i < count; i++) args[i] = i < positional ? arguments->values[i] : NULL;
    for (int i = 0; i < arguments->named; i++)
        if (!place_named(&run, args, arguments->names[i], arguments->values[positional + i])) return NULL;
    for (int i = 0; i < count; i++)
        if (!args[i]) args[i] = rv_null(cx);
    return rv_call_raw(cx, lambda, args, count);
}
