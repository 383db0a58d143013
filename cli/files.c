/* Inputs and scripts in, and results out. */
#include "report.h"

#include <errno.h>
#include <stdio.h>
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
        names[i] = bound_name(cx, operand);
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

void check_output(rv_ctx *cx, const command *line, const char *path) {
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

const char *first_source(rv_ctx *cx, const command *line) {
    return line->script_count ? read_script(cx, line->scripts[0]) : line->operands[0];
}

const char *read_named_script(rv_ctx *cx, const char *path) {
    return formatted(cx, "%s\n//# sourceURL=%.*s", read_script(cx, path), (int)strcspn(path, "\n"), path);
}
