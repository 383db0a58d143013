/* Lambdas as function values: a body of a program, and the scope that it was made in. */
#include "lang/machine.h"
#include "lang/names.h"

static rv_array *run_lambda(rv_ctx *cx, rv_fn *lambda, const rv_arguments *arguments, int boxed_levels) {
    rv_run run = rv_lambda_run(cx, lambda);
    run.boxed_levels = boxed_levels;
    return rv_run_body(&run, arguments, NULL);
}

static rv_array *call(rv_ctx *cx, rv_fn *self, rv_array *const *args, int count) {
    return run_lambda(cx, self, &(rv_arguments){.values = args, .count = count}, 0);
}

static rv_array *call_taking(rv_ctx *cx, rv_fn *self, rv_array **args, int count) {
    return run_lambda(cx, self, &(rv_arguments){.values = args, .count = count, .given = args}, 0);
}

rv_array *rv_call_lambda(rv_ctx *cx, rv_fn *lambda, const rv_arguments *arguments, int boxed_levels) {
    if (!rv_may_call(cx)) return NULL;
    cx->call_depth++;
    rv_array *result = run_lambda(cx, lambda, arguments, boxed_levels);
    cx->call_depth--;
    return result;
}

static const rv_fn_class lambda_class = {call, rv_lambda_traits, .call_taking = call_taking, .conduct = rv_conduct_of,
                                         .is_lambda = true};

rv_fn *rv_new_lambda(rv_ctx *cx, rv_fn *program, int body, rv_array *scope) {
    rv_fn *lambda = rv_new_function(cx, &lambda_class, RV_LAMBDA_CELLS, sizeof(rv_lambda));
    if (!lambda) return NULL;
    ((rv_lambda *)lambda->data)->body = body;
    rv_put(cx, lambda, RV_LAMBDA_PROGRAM, program);
    rv_put(cx, lambda, RV_LAMBDA_SCOPE, scope);
    return lambda;
}

/* The slot of the parameter that a named argument is for. */
static int slot_named(const rv_run *run, const rv_array *name) {
    for (int slot = 0; slot < run->body->parameter_count; slot++) {
        if (rv_compare_strings(rv_variable_name(run->program, run->body, slot), name) != 0) continue;
        if (run->slots[slot]) rv_fail(run->cx, RV_ERROR_TYPE, "the argument %.60s is given twice", name->data);
        return slot;
    }
    rv_guess guess = {.wanted = name->data};
    for (int slot = 0; slot < run->body->parameter_count; slot++)
        rv_consider(&guess, rv_variable_name(run->program, run->body, slot)->data);
    rv_fail(run->cx, RV_ERROR_TYPE, "the lambda has no parameter named \"%.60s\"", name->data);
    rv_suggest(run->cx, &guess);
    return RV_NO_SLOT;
}

void rv_bind_arguments(rv_run *run, const rv_arguments *arguments) {
    rv_ctx *cx = run->cx;
    int positional = arguments->count - arguments->named, parameter_count = run->body->parameter_count;
    for (int i = 0; i < arguments->count; i++) {
        int slot = i < positional ? i : slot_named(run, arguments->names[i - positional]);
        if (rv_failed(cx)) return;
        rv_array *value = arguments->values[i];
        if (arguments->given) {
            arguments->given[i] = NULL;
        } else {
            rv_share(value);
        }
        rv_keep_faults(run, value);
        if (slot < parameter_count) {
            run->slots[slot] = value;
        } else {
            rv_recycle(cx, value);
        }
    }
    for (int slot = positional; slot < parameter_count; slot++)
        if (!run->slots[slot]) run->slots[slot] = rv_share(rv_null(cx));
}
