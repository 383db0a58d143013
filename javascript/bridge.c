/* What the JavaScript module needs beyond the public functions: those that take or give a struct, in a form that takes
 * only numbers. exports.d.ts declares them for the other side. */
#include "array/scope.h"
#include "array/value.h"
#include "emit/emit.h"
#include "io/formats.h"

#include <malloc.h>

#ifdef __wasm__
__attribute__((import_module("ravel"), import_name("show")))
#endif
void js_show(rv_ctx *cx, rv_array *value, const char *label, void *user);

rv_ctx *js_context(void) {
    rv_ctx *cx = rv_ctx_new(&(rv_options){.memory_limit = RV_MACHINE_MEMORY});
    rv_on_show(cx, js_show, NULL);
    return cx;
}

size_t js_bytes_in_use(rv_ctx *cx) {
    rv_trim(cx);
    return (size_t)mallinfo().uordblks; // NOLINT(clang-diagnostic-deprecated-declarations): only glibc deprecates it
}

/* Shapes pass through here, in both directions. */
static double sizes[RV_MAX_RANK];
double *js_sizes(void) { return sizes; }

int js_shape(const rv_array *value) {
    rv_dims shape = rv_dims_of(value);
    for (int i = 0; i < shape.rank; i++) sizes[i] = (double)shape.sizes[i];
    return shape.rank;
}

rv_array *js_blank(rv_ctx *cx, rv_dtype dtype, int rank) {
    rv_dims shape = {.rank = rank};
    for (int i = 0; i < rank && i < RV_MAX_RANK; i++) shape.sizes[i] = (int64_t)sizes[i];
    void *elements;
    return rv_blank(cx, dtype, shape, &elements);
}

/* A new vector of f64, as if its numbers were written in a program. */
rv_array *js_literal(rv_ctx *cx, rv_array *numbers, bool are_whole) {
    if (are_whole) numbers = rv_cast(cx, numbers, RV_I64);
    if (numbers) numbers->weak = true;
    return numbers;
}

static rv_array *read_file(rv_ctx *cx, void *user) {
    rv_input *input = user;
    if (input->options.format == RV_FORMAT_NPY || rv_input_starts_with(input, RV_NPY_MAGIC)) return rv_read_npy(input);
    if (input->options.format != RV_FORMAT_JSON) return rv_read_table(input);
    return rv_input_decode(input) ? rv_from_json(cx, input->data, input->size) : NULL;
}

rv_array *js_read(rv_ctx *cx, rv_array *bytes, const char *name, rv_format format, const char *encoding, char separator,
                  rv_choice header, rv_choice decimal_comma, rv_choice keep_empty_rows, rv_choice keep_totals,
                  bool row_names, size_t skip_lines) {
    rv_input input = {.cx = cx,
                      .name = name,
                      .options = {format, encoding, separator, header, decimal_comma, keep_empty_rows,
                                  .keep_totals = keep_totals, .row_names = row_names, .skip_lines = skip_lines}};
    rv_array *value = rv_input_hold(&input, bytes) ? rv_framed(cx, name, read_file, &input) : NULL;
    if (rv_error(cx) != RV_ERROR_MEMORY && rv_error(cx) != RV_ERROR_LIMIT) rv_restate(cx, RV_ERROR_FILE);
    return value;
}

/* The inputs that are arrays of a set dtype become parameters, and the others constants. Both lists are reordered. */
rv_array *js_as_c(rv_ctx *cx, const char *source, const char *name, const char *header, const char **names,
                  rv_array **inputs, int count) {
    rv_declared *parameters = rv_scratch(cx, count, sizeof *parameters);
    if (rv_failed(cx)) return NULL;
    rv_emitting job = {.source = source, .name = name, .header = header, .parameters = parameters};
    int constants = 0;
    for (int i = 0; i < count; i++) {
        rv_array *input = inputs[i];
        if (rv_kind_of(input) == RV_NUMERIC && !input->weak && input->rank > 0) {
            parameters[job.parameter_count++] = (rv_declared){names[i], rv_dtype_of(input), rv_dims_of(input)};
        } else {
            names[constants] = names[i];
            inputs[constants++] = input;
        }
    }
    job.constants = rv_record(cx, names, inputs, constants);
    return rv_program_as_c(cx, &job);
}
