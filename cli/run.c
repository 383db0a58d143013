/* Running one program, or converting one file: inputs in, a result out. */
#include "terminal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

rv_array *load_file(rv_ctx *cx, const command *line, const char *path) {
    start_progress();
    return rv_load(cx, path, &line->files);
}

rv_array *load_inputs(rv_ctx *cx, const command *line, int first) {
    int count = line->operand_count - first;
    const char **names = scratch(cx, count, sizeof *names);
    rv_array **values = scratch(cx, count, sizeof *values);
    bool input_taken = line->script && strcmp(line->script, "-") == 0;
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
        values[i] = load_file(cx, line, path);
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

static void deliver(rv_ctx *cx, const command *line, rv_array *value, const char *path) {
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

static const char *read_script(rv_ctx *cx, const char *path) {
    rv_array *bytes = rv_load(cx, path, &(rv_io_options){.format = RV_FORMAT_RAW});
    const char *text = bytes ? rv_to_string(cx, rv_string_sized(cx, rv_data(bytes), (size_t)rv_length(bytes))) : NULL;
    if (rv_error(cx) != RV_OK) return "";
    if ((int64_t)strlen(text) < rv_length(bytes))
        complain(cx, "%s: byte %zu is NUL; a script is UTF-8 text", path, strlen(text));
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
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
    rv_fn *program;
    const char **names;
    rv_array **values;
    int count;
} call;

static call prepare_call(rv_ctx *cx, rv_fn *program, rv_array *inputs) {
    int count = (int)rv_length(inputs);
    call job = {program, scratch(cx, count, sizeof *job.names), scratch(cx, count, sizeof *job.values), count};
    rv_array *keys = rv_keys(cx, inputs);
    for (int i = 0; i < count && rv_error(cx) == RV_OK; i++) {
        job.names[i] = rv_to_string(cx, rv_item(cx, keys, i));
        job.values[i] = rv_field_at(cx, inputs, i);
    }
    return job;
}

static rv_array *evaluate(rv_ctx *cx, const call *job) {
    return rv_call_named(cx, job->program, job->names, job->values, job->count);
}

static rv_array *evaluate_fully(rv_ctx *cx, void *job) { return finished(cx, evaluate(cx, job)); }

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_call(rv_ctx *cx, const command *line, call *job) {
    long count = line->repeats;
    double *times = scratch(cx, count, sizeof *times);
    rv_array *result = NULL;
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
    const char *source = line->operands[0], *path = line->script ? NULL : bound_path(source);
    char message[2048];
    snprintf(message, sizeof message, "%s", rv_message(cx));
    rv_clear(cx);
    if (line->script)
        complain(cx, "%s\nin %s", message, line->script);
    else if (rv_format_of(path) != RV_FORMAT_AUTO)
        complain(cx, "there is no file %s, so this was read as a program: %s", path, message);
    else if (access(source, F_OK) == 0)
        complain(cx, "%s is a file, not a program; try 'ravel info %s', or -f for a script", source, source);
    else
        complain(cx, "%s", message);
}

int run_program(rv_ctx *cx, const command *line) {
    check_output(cx, line, line->output);
    const char *source = line->script ? read_script(cx, line->script) : line->operands[0];
    rv_fn *program = rv_compile(cx, source);
    call job = prepare_call(cx, program, load_inputs(cx, line, line->script ? 0 : 1));
    if (line->repeats)
        time_call(cx, line, &job);
    else /* with no inputs, a function at the end is the result, not something to call */
        deliver(cx, line, job.count ? evaluate(cx, &job) : rv_eval(cx, source, NULL, NULL), line->output);
    if (rv_error(cx) == RV_ERROR_SYNTAX) explain_source(cx, line);
    return 0;
}
