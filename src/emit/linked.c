/* A program for the library to run, with its passes built in.
 *
 * What comes after a step such as a sort is planned only when there are elements to sort. So the program is tried on
 * made-up inputs, twice. A plan that both trials have is taken not to depend on the data, and is written out. If real
 * data gives another, the library interprets that. */
#include "array/scope.h"
#include "coerce/parts.h"
#include "emit/files.h"
#include "emit/hosted.h"
#include "kernels/convert.h"
#include "run/compiled.h"
#include "run/faults.h"

#include <ravel/ravel.h>

#include <string.h>

enum { MOST_PLANS = 64, MOST_NUMBERS = 64 };

typedef struct seen_plan {
    uint64_t key;
    rv_compiled_number numbers[MOST_NUMBERS];
    int count;
    bool is_written;
} seen_plan;

/* Frames come and go while the program runs, so the text is kept in a context of its own. */
typedef struct trials {
    rv_hosted_file file;
    seen_plan plans[MOST_PLANS];
    int count, written;
    bool is_second;
} trials;

static const rv_compiled_plan *observe(rv_ctx *cx, const rv_bound_plan *bound, const void *user) {
    trials *t = (trials *)user;
    if (!rv_is_worth_compiling(cx, bound)) return NULL;
    seen_plan *seen = t->plans;
    while (seen < t->plans + t->count && seen->key != bound->key) seen++;
    bool is_new = seen == t->plans + t->count;
    if (is_new && (t->is_second || t->count == MOST_PLANS)) return NULL;
    rv_compiled_number *numbers;
    int count = (int)rv_lesser(rv_find_constants(cx, bound, &numbers), MOST_NUMBERS), kept = 0;
    if (is_new) t->plans[t->count++] = (seen_plan){.key = bound->key};
    if (seen->is_written) return NULL;
    for (int i = 0; i < count; i++) {
        bool is_same = is_new;
        for (int k = 0; k < seen->count; k++) is_same |= memcmp(&numbers[i], &seen->numbers[k], sizeof *numbers) == 0;
        if (is_same) numbers[kept++] = numbers[i];
    }
    for (seen->count = 0; seen->count < kept; seen->count++) seen->numbers[seen->count] = numbers[seen->count];
    if (!t->is_second) return NULL;
    seen->is_written = true;
    rv_write_hosted(&t->file, rv_printed(t->file.code.cx, "p%d_", t->written++), bound, seen->numbers, seen->count);
    return NULL;
}

/* Small whole numbers, which are likely to do as indices, and floats between 0 and 1. */
static rv_array *made_up(rv_ctx *cx, const rv_declared *parameter, uint64_t *seed) {
    rv_array *x = rv_new(cx, parameter->dtype, parameter->shape.rank, parameter->shape.sizes);
    bool is_complex = rv_is_complex(parameter->dtype);
    if (is_complex) x = rv_pairs_of(cx, x);
    for (int64_t i = 0; x && i < x->size; i++) {
        *seed = *seed * 6364136223846793005U + 1442695040888963407U;
        double value = (double)(*seed >> 11) * 0x1p-53;
        if (!rv_is_float(x->dtype)) value = (int)(value * (x->dtype == RV_U8 ? 256 : 2));
        rv_convert_for(RV_ISA_BASELINE)->cast(x->data + i * rv_width(x->dtype), x->dtype, &value, RV_F64, 1);
    }
    return is_complex ? rv_from_pairs(cx, x) : x;
}

/* A failure may be the made-up data's fault. What was planned before it still counts. */
static void try_twice(rv_files *files, rv_fn *f, trials *t) {
    rv_ctx *cx = files->cx;
    int count = files->job->parameter_count;
    const char **names = rv_scratch(cx, count, sizeof *names);
    rv_array **values = rv_scratch(cx, count, sizeof *values);
    rv_fn *observed = rv_with_supplier(cx, f, (rv_supplier){observe, t});
    uint64_t seed = 1;
    for (int round = 0; round < 2 && !rv_failed(cx); round++) {
        t->is_second = round;
        rv_frame frame = rv_enter(cx, NULL);
        for (int i = 0; i < count; i++)
            names[i] = files->job->parameters[i].name, values[i] = made_up(cx, &files->job->parameters[i], &seed);
        rv_call_named(cx, observed, names, values, count);
        rv_settle_faults(cx);
        rv_leave(cx, frame, NULL);
        rv_status status = rv_error(cx);
        if (status == RV_ERROR_VALUE || status == RV_ERROR_INDEX || status == RV_ERROR_OVERFLOW ||
            status == RV_ERROR_SHAPE)
            rv_clear(cx);
    }
}

/* Writes any tables that it needs, and returns an expression that makes the value. */
static const char *constant_text(rv_files *files, rv_array *value, int *arrays, rv_page *body) {
    rv_ctx *cx = files->cx;
    if (!value) return "";
    if (rv_is_complex(value->dtype)) {
        rv_parts parts = rv_parts_of(cx, value);
        const char *real = constant_text(files, parts.real, arrays, body);
        return rv_printed(cx, "rv_complex(cx, %s, %s)", real, constant_text(files, parts.imag, arrays, body));
    }
    int number = (*arrays)++;
    rv_page items = {.cx = cx}, names = {.cx = cx};
    if (rv_is_dense(value) && !value->weak) {
        rv_array *x = rv_contiguous(cx, value);
        const char *table = rv_printed(cx, "table_%d", number);
        if (x && x->size) rv_write_array(&files->code, table, x->dtype, x->data, x->size);
        for (int axis = 0; axis < value->rank; axis++) rv_print(&items, "%lld, ", (long long)value->shape[axis]);
        rv_line(body, "const rv_dims shape_%d = {%d, {%s0}};", number, value->rank, rv_page_text(&items));
        return rv_printed(cx, "rv_wrap(cx, %s, RV_%s, shape_%d)", value->size ? table : "\"\"",
                          rv_in_capitals(cx, rv_dtype_name(value->dtype)), number);
    }
    if (value->kind != RV_RECORD) {
        rv_check_real(cx, value); /* JSON would make it a record */
        const char *json = rv_to_string(cx, rv_to_json(cx, value));
        return json ? rv_printed(cx, "rv_from_json(cx, %s, %zu)", rv_as_string(cx, json, "        "), strlen(json))
                    : "";
    }
    for (int64_t i = 0; i < value->size; i++) {
        rv_print(&names, "%s, ", rv_as_string(cx, rv_field_name(value, i)->data, "        "));
        rv_print(&items, "%s, ", constant_text(files, rv_field_at(cx, value, i), arrays, body));
    }
    rv_line(body, "const char *const names_%d[] = {%sNULL};", number, rv_page_text(&names));
    rv_line(body, "rv_array *const values_%d[] = {%sNULL};", number, rv_page_text(&items));
    return rv_printed(cx, "rv_record(cx, names_%d, values_%d, %lld)", number, number, (long long)value->size);
}

static void write_function(rv_files *files, int plans) {
    rv_ctx *cx = files->cx;
    const rv_emitting *job = files->job;
    rv_page body = {.cx = cx, .depth = 1}, inputs = {.cx = cx}, list = {.cx = cx}, *code = &files->code;
    int arrays = 0;
    const char *constants = constant_text(files, job->constants, &arrays, &body);
    for (int i = 0; i < plans; i++) rv_print(&list, "&p%d_plan, ", i);
    rv_print(&files->header, "/* The program, as rv_compile would give it. Its passes are built in for these inputs, "
                             "when they are row-major.\n * Any others are interpreted.\n *\n");
    for (const rv_declared *p = job->parameters; p < job->parameters + job->parameter_count; p++) {
        rv_print(&inputs, "%s, ", rv_as_string(cx, p->name, "        "));
        rv_print(&files->header, " *   %-16s %s\n", rv_as_comment(cx, p->name, (int64_t)strlen(p->name)),
                 rv_type_text(cx, p->dtype, p->shape.rank, p->shape.sizes));
    }
    rv_print(&files->header, " */\nrv_fn *%s(rv_ctx *cx);\n", job->name);
    rv_line(code, "rv_fn *%s(rv_ctx *cx) {", job->name);
    rv_line(code, "static const char source[] =\n        %s;", rv_as_string(cx, job->source, "        "));
    rv_line(code, "static const char *const inputs[] = {%sNULL};", rv_page_text(&inputs));
    rv_line(code, "static const rv_compiled_plan *const plans[] = {%sNULL};", rv_page_text(&list));
    rv_print(code, "%s", rv_page_text(&body));
    rv_line(code, "return rv_with_compiled_plans(cx, rv_compile_with(cx, source, %s, inputs), plans);", constants);
    rv_line(code, "}");
}

void rv_write_linked(rv_files *files, rv_fn *f) {
    rv_ctx *cx = files->cx;
    trials *t = rv_scratch(cx, 1, sizeof *t);
    if (!t) return;
    rv_ctx *apart = rv_ctx_new(NULL);
    if (apart) apart->eager_limit = cx->eager_limit;
    *t = (trials){.file = {rv_read_excerpts(apart), {.cx = apart}, {.cx = apart}, .source = files->source}};
    try_twice(files, f, t);
    if (rv_failed(apart)) rv_raise(cx, rv_error(apart), rv_message(apart));
    rv_print(&files->helpers, "%s", rv_page_text(&t->file.helpers));
    rv_print(&files->code, "%s", rv_page_text(&t->file.code));
    rv_ctx_free(apart);
    write_function(files, t->written);
}
