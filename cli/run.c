/* Running one program, or converting one file: inputs in, a result out. */
#include "report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

rv_array *load_file(rv_ctx *cx, const command *line, const char *path) {
    start_progress();
    return rv_load(cx, path, &line->files);
}

rv_array *load_input(rv_ctx *cx, const command *line, const char *path) {
    if (rv_error(cx) != RV_OK) return NULL;
    if (strcmp(path, "-") != 0 && access(path, F_OK) != 0) {
        /* JSON is also a program, whose numbers are weak like any others that are written out. */
        if (rv_from_json(cx, path, strlen(path))) return rv_eval(cx, path, NULL, NULL);
        /* Only what starts like JSON, and does not end like a file, is reported as bad JSON. */
        if (strchr("[{\"", *path) && rv_format_of(path) == RV_FORMAT_AUTO) return NULL;
        rv_clear(cx);
    }
    return load_file(cx, line, path);
}

rv_array *load_inputs(rv_ctx *cx, const command *line, int first) {
    int count = line->operand_count - first;
    const char **names = scratch(cx, count, sizeof *names);
    rv_array **values = scratch(cx, count, sizeof *values);
    bool input_taken = false;
    for (int i = 0; i < line->script_count; i++) input_taken |= strcmp(line->scripts[i], "-") == 0;
    for (int i = 0; i < count && rv_error(cx) == RV_OK; i++) {
        const char *operand = line->operands[first + i], *path = bound_path(operand);
        if (!path) {
            complain(cx, "expected NAME=FILE, got '%s'; a program with spaces needs quotes", operand);
            break;
        }
        if (strcmp(path, "-") == 0) {
            if (input_taken) complain(cx, "%s: standard input can be read only once", operand);
            input_taken = true;
        }
        names[i] = formatted(cx, "%.*s", (int)(path - 1 - operand), operand);
        values[i] = load_input(cx, line, path);
    }
    return rv_record(cx, names, values, count);
}

static bool write_out(void *error, const char *text, size_t bytes) {
    if (fwrite(text, 1, bytes, stdout) == bytes) return true;
    *(int *)error = errno;
    return false;
}

void print_value(rv_ctx *cx, const command *line, rv_array *value) {
    if (rv_error(cx) != RV_OK) return;
    if (for_person(line)) {
        print_grid(cx, value);
        return;
    }
    int error = 0;
    if (rv_write_json(cx, value, write_out, &error) == RV_OK) write_out(&error, "\n", 1);
    if (error) rv_clear(cx);
    if (error) note_output_error(error);
}

void print_shown(rv_ctx *cx, rv_array *value, const char *label, void *user) {
    (void)user;
    const char *text = rv_to_string(cx, rv_to_json(cx, value));
    flush_output();
    if (text) fprintf(stderr, "%s%s%s\n", label ? printable(cx, label) : "", label ? ": " : "", text);
}

void deliver(rv_ctx *cx, const command *line, rv_array *value, const char *path) {
    if (!path || strcmp(path, "-") == 0) {
        print_value(cx, line, value);
        return;
    }
    catch_interrupts();
    start_progress();
    rv_save(cx, path, value, &line->files);
}

/* Refuses an unknown extension before the work is done. */
static void check_output(rv_ctx *cx, const command *line, const char *path) {
    if (path && strcmp(path, "-") != 0 && rv_format_of(path) == RV_FORMAT_AUTO) deliver(cx, line, rv_null(cx), path);
}

int run_convert(rv_ctx *cx, const command *line) {
    check_output(cx, line, line->operands[1]);
    command reading = *line;
    reading.files.with_metadata = rv_format_of(line->operands[1]) == RV_FORMAT_SAFETENSORS;
    deliver(cx, line, load_file(cx, &reading, line->operands[0]), line->operands[1]);
    return 0;
}

const char *read_script(rv_ctx *cx, const char *path) {
    rv_array *bytes = rv_load(cx, path, &(rv_io_options){.format = RV_FORMAT_RAW});
    const char *text = bytes ? rv_to_string(cx, rv_string_sized(cx, rv_data(bytes), (size_t)rv_length(bytes))) : NULL;
    if (rv_error(cx) != RV_OK) return "";
    if ((int64_t)strlen(text) < rv_length(bytes))
        complain(cx, "%s: byte %zu is NUL; a script is UTF-8 text", path, strlen(text));
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

const char *read_named_script(rv_ctx *cx, const char *path) {
    return formatted(cx, "%s\n//# sourceURL=%.*s", read_script(cx, path), (int)strcspn(path, "\n"), path);
}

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

static call prepare_call(rv_ctx *cx, rv_fn *program, rv_array *inputs) {
    int count = (int)rv_length(inputs);
    call job = {program, {NULL}, inputs, scratch(cx, count, sizeof *job.names), scratch(cx, count, sizeof *job.values),
                count};
    rv_array *keys = rv_keys(cx, inputs);
    for (int i = 0; i < count && rv_error(cx) == RV_OK; i++) {
        job.names[i] = rv_to_string(cx, rv_item(cx, keys, i));
        job.values[i] = rv_field_at(cx, inputs, i);
    }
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
    const char *source = are_several          ? NULL
                         : line->script_count ? read_script(cx, line->scripts[0])
                                              : line->operands[0];
    bool is_called = line->repeats || line->operand_count > !line->script_count;
    rv_fn *program = is_called && !are_several ? rv_compile(cx, source) : NULL;
    call job = prepare_call(cx, program, load_inputs(cx, line, line->script_count ? 0 : 1));
    for (int i = 0; are_several && i < line->script_count; i++)
        job.sources[i] = read_named_script(cx, line->scripts[i]);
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
static rv_array *stand_in(rv_ctx *cx, declaration declared, int seed) {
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
    command files = *line;
    files.operands = scratch(cx, line->operand_count, sizeof *files.operands);
    files.operand_count = 0;
    int first = !line->script_count;
    for (int i = first; i < line->operand_count && files.operands; i++)
        if (!is_declaration(line->operands[i])) files.operands[files.operand_count++] = line->operands[i];
    rv_array *inputs = load_inputs(cx, &files, 0);
    for (int i = first; i < line->operand_count && rv_error(cx) == RV_OK; i++) {
        if (!is_declaration(line->operands[i])) continue;
        declaration declared = read_declaration(cx, line->operands[i]);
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
    rv_fn *program =
        are_several ? NULL : rv_compile(cx, line->script_count ? read_script(cx, line->scripts[0]) : line->operands[0]);
    call job = prepare_call(cx, program, inputs_to_explain(cx, line));
    for (int i = 0; are_several && i < line->script_count; i++)
        job.sources[i] = read_named_script(cx, line->scripts[i]);
    rv_fn *f = are_several ? rv_callback(cx, evaluate_job, &job, NULL) : program;
    const char *words = rv_to_string(cx, rv_explain(cx, f, job.names, job.values, program ? job.count : 0));
    if (words) puts(words);
    if (rv_error(cx) == RV_ERROR_SYNTAX && !are_several) explain_source(cx, line);
    return 0;
}
