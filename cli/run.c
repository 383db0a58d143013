/* Running one program: for its result, its times or its passes. */
#include "terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Views count as unfinished work, wherever they are in the result. */
static rv_array *finished(rv_ctx *cx, rv_array *value) {
    rv_kind kind = rv_kind_of(value);
    if (kind == RV_NUMERIC) return rv_contiguous(cx, value);
    for (int64_t i = 0; (kind == RV_RECORD || kind == RV_LIST) && i < rv_length(value); i++)
        if (!finished(cx, kind == RV_RECORD ? rv_field_at(cx, value, i) : rv_item(cx, value, i))) return NULL;
    return value;
}

typedef struct call {
    rv_fn *program; /* or else several scripts, which run on a record of the inputs: */
    const char *sources[MOST_SCRIPTS + 1];
    rv_array *inputs;
    const char **names;
    rv_array **values;
    int count;
} call;

static call prepare_call(rv_ctx *cx, const command *line, rv_fn *program, rv_array *inputs) {
    int count = (int)rv_length(inputs);
    call job = {program, {NULL}, inputs, scratch(cx, count, sizeof *job.names), scratch(cx, count, sizeof *job.values),
                count};
    rv_array *keys = rv_keys(cx, inputs);
    for (int i = 0; i < count && rv_error(cx) == RV_OK; i++) {
        job.names[i] = rv_to_string(cx, rv_item(cx, keys, i));
        job.values[i] = rv_field_at(cx, inputs, i);
    }
    for (int i = 0; line->script_count > 1 && i < line->script_count; i++)
        job.sources[i] = read_named_script(cx, line->scripts[i]);
    return job;
}

static rv_array *evaluate(rv_ctx *cx, const call *job) {
    rv_array *result = job->program, *variables = job->inputs;
    for (const char *const *source = job->sources; *source; source++)
        result = rv_eval(cx, *source, variables, &variables);
    bool is_called = job->program || (job->count && rv_kind_of(result) == RV_FUNCTION);
    return is_called ? rv_call_named(cx, result, job->names, job->values, job->count) : result;
}

static rv_array *evaluate_fully(rv_ctx *cx, void *job) { return finished(cx, evaluate(cx, job)); }

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_call(rv_ctx *cx, const command *line, call *job) {
    long count = line->repeats;
    double *times = scratch(cx, count, sizeof *times);
    rv_array *result = line->native ? rv_framed(cx, NULL, evaluate_fully, job) : NULL; /* which builds its passes */
    for (long i = 0; i < count && rv_may_continue(cx); i++) {
        if (result) rv_discard(cx, result);
        double start = seconds_now();
        result = rv_framed(cx, NULL, evaluate_fully, job);
        times[i] = (seconds_now() - start) * 1e3;
    }
    if (line->output) deliver(cx, line, result, line->output);
    if (rv_error(cx) != RV_OK) return;
    qsort(times, (size_t)count, sizeof *times, compare_times);
    printf("{\"median_ms\": %.6f, \"min_ms\": %.6f}\n", (times[(count - 1) / 2] + times[count / 2]) / 2, times[0]);
}

/* Adds where a malformed program came from, or that it may have been meant as a file. */
static void explain_source(rv_ctx *cx, const command *line) {
    const char *source = line->operands[0], *path = line->script_count ? NULL : bound_path(source);
    char message[2048];
    snprintf(message, sizeof message, "%s", rv_message(cx));
    rv_clear(cx);
    if (line->script_count)
        complain(cx, "%s\nin %s", message, line->scripts[0]);
    else if (rv_format_of(path) != RV_FORMAT_AUTO)
        complain(cx, "there is no file %s, so this was read as a program: %s", path, message);
    else if (access(source, F_OK) == 0)
        complain(cx, "%s is a file, not a program; try 'ravel info %s', or -f for a script", source, source);
    else
        complain(cx, "%s", message);
}

int run_program(rv_ctx *cx, const command *line) {
    check_output(cx, line, line->output);
    bool are_several = line->script_count > 1;
    const char *source = are_several ? NULL : first_source(cx, line);
    bool is_called = line->repeats || line->operand_count > !line->script_count;
    rv_fn *program = is_called && !are_several ? rv_compile(cx, source) : NULL;
    call job = prepare_call(cx, line, program, load_inputs(cx, line, line->script_count ? 0 : 1));
    if (line->repeats)
        time_call(cx, line, &job);
    else if (job.count || are_several)
        deliver(cx, line, evaluate(cx, &job), line->output);
    else /* with no inputs, a function at the end is the result, not something to call */
        deliver(cx, line, rv_eval(cx, source, NULL, NULL), line->output);
    if (rv_error(cx) == RV_ERROR_SYNTAX && !are_several) explain_source(cx, line);
    return 0;
}

static rv_array *evaluate_job(rv_ctx *cx, rv_array *const *args, int count, void *job) {
    (void)args, (void)count;
    return evaluate(cx, job);
}

/* Numbers to stand in for a declared input. Wide integers are 1, which is safe to divide or to index by. */
static rv_array *stand_in(rv_ctx *cx, rv_declared declared, int seed) {
    rv_array *fractions = rv_random(cx, declared.shape, rv_int(cx, seed));
    switch (declared.dtype) {
    case RV_BOOL: return rv_lt(cx, fractions, rv_float(cx, 0.5));
    case RV_I8:
    case RV_U8: return rv_cast(cx, rv_add(cx, rv_mul(cx, fractions, rv_int(cx, 255)), rv_int(cx, 1)), declared.dtype);
    default:
        if (strchr("iu", *rv_dtype_name(declared.dtype))) return rv_ones(cx, declared.shape, declared.dtype);
        return rv_cast(cx, fractions, declared.dtype);
    }
}

/* As load_inputs, but an operand may also be NAME=DTYPE[SHAPE]. */
static rv_array *inputs_to_explain(rv_ctx *cx, const command *line) {
    declarations given = read_declarations(cx, line);
    rv_array *inputs = given.others;
    for (int i = 0; i < given.count && rv_error(cx) == RV_OK; i++) {
        rv_declared declared = given.items[i];
        rv_subscript field = {.kind = RV_AT, .at = rv_string(cx, declared.name)};
        if (rv_to_bool(cx, rv_has(cx, inputs, field.at))) complain(cx, "the name \"%s\" is repeated", declared.name);
        inputs = rv_index_update(cx, inputs, &field, 1, stand_in(cx, declared, i));
    }
    return inputs;
}

int run_explain(rv_ctx *cx, const command *line) {
    if (!line->script_count && !line->operand_count) {
        complain(cx, "usage: ravel explain EXPR [NAME=FILE]..., or with -f SCRIPT");
        return EXIT_ERROR;
    }
    bool are_several = line->script_count > 1;
    rv_fn *program = are_several ? NULL : rv_compile(cx, first_source(cx, line));
    call job = prepare_call(cx, line, program, inputs_to_explain(cx, line));
    rv_fn *f = are_several ? rv_callback(cx, evaluate_job, &job, NULL) : program;
    const char *words = rv_to_string(cx, rv_explain(cx, f, job.names, job.values, program ? job.count : 0));
    if (words) puts(words);
    if (rv_error(cx) == RV_ERROR_SYNTAX && !are_several) explain_source(cx, line);
    return 0;
}
