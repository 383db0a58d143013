/* Records a program on inputs that are not here, and puts its files together. */
#include "array/describe.h"
#include "array/scope.h"
#include "emit/files.h"
#include "graph/faults.h"
#include "graph/pairs.h"
#include "lang/program.h"
#include "lang/token.h"
#include "run/faults.h"

#include <stdio.h>
#include <string.h>

static void add_port(rv_files *files, const char *prefix, const char *name, rv_array *value) {
    if (rv_is_complex(value->dtype) && !(value = rv_pairs_of(files->cx, value))) return;
    files->ports[files->port_count++] = (rv_port){name, .value = value};
    rv_name_port(files, prefix);
}

/* Each array of a result is an output. With no room for them yet, it only counts them. */
static int add_outputs(rv_files *files, const char *name, rv_array *value) {
    rv_ctx *cx = files->cx;
    if (!value || (value->kind != RV_RECORD && !rv_is_numeric(value) && !rv_computed(cx, value))) return 0;
    if (value->kind != RV_RECORD && !rv_is_numeric(value))
        rv_fail(cx, RV_ERROR_TYPE,
                "the result%s%s is %s, but only arrays and records of them can stand alone; use --linked",
                name ? "'s field " : "", name ? name : "", rv_describe(value).text);
    if (rv_is_numeric(value) && files->ports) add_port(files, "out", name ? name : "out", value);
    int count = value->kind != RV_RECORD;
    for (int64_t i = 0; value->kind == RV_RECORD && i < value->size; i++) {
        const char *field = rv_field_name(value, i)->data;
        count += add_outputs(files, name ? rv_printed(cx, "%s_%s", name, field) : field, value->cells[i]);
    }
    return count;
}

/* Whether the error is that a step needs its operand's elements. If so, it is made to say what can be done. */
static bool needs_library(rv_ctx *cx) {
    static const char unknown[] = ", which are not known until the program runs";
    char *at = rv_failed(cx) ? strstr(cx->message, unknown) : NULL, rest[RV_MESSAGE_BYTES];
    if (!at) return false;
    snprintf(rest, sizeof rest, "%s", at + strlen(unknown));
    *at = '\0';
    rv_elaborate(cx, ", so this step cannot stand alone; compile with --linked to have the library run it%s", rest);
    return true;
}

/* Calls the program on its parameters, and on the `constants` too. */
static rv_array *record(rv_files *files, rv_fn *f, rv_array *constants, rv_array **inputs) {
    rv_ctx *cx = files->cx;
    const rv_emitting *job = files->job;
    int count = job->parameter_count + (constants ? (int)constants->size : 0);
    const char **names = rv_scratch(cx, count, sizeof *names);
    for (int i = 0; i < count && !rv_failed(cx); i++) {
        int64_t constant = i - job->parameter_count;
        const rv_declared *p = constant < 0 ? &job->parameters[i] : NULL;
        names[i] = p ? p->name : rv_field_name(constants, constant)->data;
        inputs[i] = p ? rv_input_node(cx, p->dtype, p->shape.rank, p->shape.sizes) : constants->cells[constant];
        if (inputs[i] && rv_is_dense(inputs[i])) inputs[i] = rv_contiguous(cx, inputs[i]);
    }
    cx->recording = true;
    rv_array *result = rv_failed(cx) ? NULL : rv_call_named(cx, f, names, inputs, count);
    rv_settle_faults(cx);
    return rv_failed(cx) ? NULL : result;
}

static void write_either(rv_files *files) {
    rv_ctx *cx = files->cx;
    const rv_emitting *job = files->job;
    const char **names = rv_scratch(cx, job->parameter_count + 1, sizeof *names);
    rv_array **inputs = rv_scratch(cx, job->parameter_count + job->constants->size, sizeof *inputs);
    rv_array *presets = job->is_linked ? job->constants : NULL;
    rv_fn *program = rv_parse_with(cx, job->source, presets);
    if (!program || rv_failed(cx)) return;
    files->source = program->cells[0]->data;
    for (int i = 0; i <= job->parameter_count; i++) {
        names[i] = i < job->parameter_count ? job->parameters[i].name : NULL;
        if (names[i] && rv_find_field(job->constants, names[i], strlen(names[i])) >= 0)
            rv_fail(cx, RV_ERROR_TYPE, "the argument %.60s is given twice", names[i]);
    }
    rv_fn *f = rv_failed(cx) ? NULL : rv_prepare(cx, program, presets, job->is_linked ? names : NULL);
    if (job->is_linked) {
        /* This finds the program's own mistakes, up to the first step that needs the library. */
        rv_frame frame = rv_enter(cx, NULL);
        record(files, f, NULL, inputs);
        rv_prune_faults(cx, true);
        rv_leave(cx, frame, NULL);
        if (needs_library(cx)) rv_clear(cx);
        rv_write_linked(files, f);
        return;
    }
    rv_array *result = record(files, f, job->constants, inputs);
    int outputs = add_outputs(files, NULL, result);
    if (needs_library(cx) || !(files->ports = rv_scratch(cx, job->parameter_count + outputs, sizeof(rv_port)))) return;
    for (int i = 0; i < job->parameter_count; i++) add_port(files, "in", names[i], inputs[i]);
    add_outputs(files, NULL, result);
    rv_write_standalone(files);
    rv_prune_faults(cx, true);
}

static rv_array *emit(rv_ctx *cx, const rv_emitting *job) {
    for (const char *at = job->header; *at; at++)
        if ((unsigned char)*at < ' ' || strchr("\"\\?", *at))
            return rv_fail(
                cx, RV_ERROR_VALUE,
                "C cannot include a file whose name has a quote, a backslash, a question mark or a control character");
    rv_files files = {
        cx, job, .excerpts = rv_read_excerpts(cx), .helpers = {.cx = cx}, .code = {.cx = cx}, .header = {.cx = cx}};
    if (!files.excerpts || !rv_check_function_name(cx, job->name, files.excerpts)) return NULL;
    write_either(&files);

    const char *made =
        rv_printed(cx, "/* Written by ravel compile %s. Change the program, not this file. */", rv_version());
    const char *body = rv_printed(cx, "%s%s", rv_page_text(&files.helpers), rv_page_text(&files.code));
    const char *guard = rv_printed(cx, "RAVEL_%s_INCLUDED", job->name);
    rv_page code = {.cx = cx}, header = {.cx = cx}, rules = {.cx = cx};
    rv_write_excerpts(files.excerpts, &rules, body);
    rv_print(&code, "%s\n#include \"%s\"\n\n%s%s/* The program. */\n\n%s", made, job->header,
             job->is_linked ? "#include <ravel/compiled.h>\n\n" : "", rv_page_text(&rules), body);
    rv_print(&header, "%s\n#ifndef %s\n#define %s\n\n#include <%s>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
             made, guard, guard, job->is_linked ? "ravel/ravel.h" : "stdint.h");
    rv_print(&header, "%s\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n", rv_page_text(&files.header));
    if (rv_failed(cx)) return NULL;
    return rv_record(cx, (const char *[]){"code", "header"},
                     (rv_array *[]){rv_string(cx, code.data), rv_string(cx, header.data)}, 2);
}

rv_array *rv_program_as_c(rv_ctx *cx, const rv_emitting *job) {
    rv_frame frame = rv_enter(cx, NULL);
    return rv_leave(cx, frame, rv_present(cx, job->constants) ? emit(cx, job) : NULL);
}
