#include "programs.h"

#include "array/value.h"
#include "graph/view.h"
#include "lang/table.h"
#include "ops/map/elementwise.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PROGRAMS = 4096, LINE_BYTES = 4096 };

static const char **add(const char **end, const char *program) {
    *end = rv_to_string(cx, rv_string(cx, program));
    end[1] = NULL;
    return end + 1;
}

static const char **add_file(const char **end, const char *path) {
    FILE *file = fopen(path, "r");
    if (!file) fail_msg("cannot open %s: run this from the project's root", path);
    for (char line[LINE_BYTES]; fgets(line, sizeof line, file);) {
        char *arrow = strstr(line, " ==> ");
        line[arrow ? (size_t)(arrow - line) : strcspn(line, "\n")] = '\0';
        if (*line && *line != '#') end = add(end, line);
    }
    fclose(file);
    return end;
}

const char *const *examples(void) {
    const char **all = guarded(MOST_PROGRAMS * sizeof(char *)), **end = all;
    for (int i = 0; rv_function_at(i); i++) end = add(end, rv_function_at(i)->example);
    glob_t files;
    if (glob("tests/cases/*.txt", 0, NULL, &files) != 0) fail_msg("run this from the project's root");
    for (size_t i = 0; i < files.gl_pathc; i++) end = add_file(end, files.gl_pathv[i]);
    globfree(&files);
    return all;
}

static bool is_called(const char *name, const char *const *programs) {
    for (; *programs; programs++)
        for (const char *at = *programs; (at = strstr(at, name)); at++)
            if ((at == *programs || strchr(" ([.", at[-1])) && at[strlen(name)] == '(') return true;
    return false;
}

const char *const *workloads(void) {
    const char **all = guarded(MOST_PROGRAMS * sizeof(char *)), **end = add_file(all, "tests/c/workloads.txt");
    const rv_function_info *row;
    for (int i = 0; (row = rv_function_at(i)); i++) {
        const rv_row *entry = rv_find_row(row->name);
        if (entry->is_builtin) {
            char call[64];
            snprintf(call, sizeof call, "%s(%.*s)", row->name, 3 * rv_op_arity(entry->op) - 2, "x, y, m");
            end = add(end, call);
        } else if (!is_called(row->name, all)) {
            fail_msg("%s needs a line in tests/c/workloads.txt", row->name);
        }
    }
    return all;
}

static const char *const make_inputs =
    "n = h * w; few = min(n, 300); side = min(max(h, w), 70)\n"
    "numbers = (sizes, seed) => cast(random(sizes, seed) * 100 + 1, t)\n"
    "below = (bound, sizes) => cast(random(sizes, bound) * bound, 'i64')\n"
    "x = numbers([h, w], 1); y = numbers([h, w], 2); corners = numbers([few, 2], 3)\n"
    "{x, y, xt: T(y), v: vectorize(x), u: vectorize(y), m: x > y, row: y[0], col: y[:, 0], half: y[::2, ::2],\n"
    " small: numbers([w, 13], 4), square: cast(outer(arange(side), arange(side), eq) * 120 + below(2, [side, side]), "
    "t),\n"
    " image: stack(x, y, reverseAxis(x, 0), axis=2), planes: [x, y, x], sorted: cast(arange(n) * 100 / n + 1, t),\n"
    " places: below(n, [n]), rows: below(h, [h]), columns: below(w, [w]), across: below(w, [h, w]),\n"
    " spread: below(2 ** 50, [n]), boxes: concat(corners, cast(corners + 20, t), axis=1), scores: numbers([few], 5),\n"
    " words: atArray(['a', 'bb', 'é', 'a longer word'], below(4, [few])),\n"
    " ragged: map(k => y[0, :k + 1], below(3, [min(few, 20)]))}";

static rv_array *finished(rv_ctx *context, rv_array *value) {
    return value && rv_kind_of(value) == RV_NUMERIC ? rv_contiguous(context, value) : value;
}

rv_array *map_fields(rv_array *record, rv_array *(*change)(rv_array *field, const void *how), const void *how) {
    assert_string_equal(rv_error(cx) ? rv_message(cx) : "", "");
    rv_array **values = rv_scratch(cx, record->size, sizeof(rv_array *));
    for (int64_t i = 0; i < record->size; i++) values[i] = change(record->cells[i], how);
    return rv_new_record(cx, rv_field_names(record), values, record->size);
}

static rv_array *in_rows(rv_array *field, UNUSED const void *how) { return finished(cx, field); }

rv_array *workload_inputs(int64_t height, int64_t width, rv_dtype dtype) {
    rv_array *sizes[] = {rv_int(cx, height), rv_int(cx, width), rv_string(cx, rv_dtype_name(dtype))};
    rv_array *inputs = rv_eval(cx, make_inputs, rv_record(cx, (const char *[]){"h", "w", "t"}, sizes, 3), NULL);
    return map_fields(inputs, in_rows, NULL);
}

outcome run(rv_ctx *context, const char *program, rv_array *inputs) {
    rv_array *value = finished(context, rv_eval(context, program, inputs, NULL));
    outcome result = {value, rv_error(context)};
    rv_clear(context);
    return result;
}

static bool same_numbers(const rv_array *a, const rv_array *b, double tolerance) {
    int64_t width = rv_width(a->dtype);
    if (!a->size || memcmp(a->data, b->data, (size_t)(a->size * width)) == 0) return true;
    for (int64_t at = 0; at < a->size * width; at += width) {
        if (memcmp(a->data + at, b->data + at, (size_t)width) == 0) continue;
        double p = rv_number_to_float(rv_load_number(a->data + at, a->dtype));
        double q = rv_number_to_float(rv_load_number(b->data + at, a->dtype));
        bool near = rv_is_float(a->dtype) && fabs(p - q) < tolerance * (1 + fabs(p));
        if (!near && !(isnan(p) && isnan(q))) return false;
    }
    return true;
}

static rv_array *item_of(const rv_array *holder, int64_t index) {
    return holder->kind == RV_LIST ? rv_item(cx, (rv_array *)holder, index) : holder->cells[index];
}

static bool same_value(rv_array *a, rv_array *b, double tolerance) {
    if (a->kind != b->kind || a->dtype != b->dtype || a->size != b->size || !rv_same_shape(a, b)) return false;
    if (a->kind == RV_NUMERIC) return same_numbers(rv_contiguous(cx, a), rv_contiguous(cx, b), tolerance);
    if (a->kind == RV_STRING) return rv_compare_strings(a, b) == 0;
    for (int64_t i = 0; a->kind != RV_FUNCTION && i < a->size && (a->cell_count || a->packed); i++)
        if (!same_value(item_of(a, i), item_of(b, i), tolerance) ||
            (a->kind == RV_RECORD && rv_compare_strings(rv_field_name(a, i), rv_field_name(b, i)) != 0))
            return false;
    return true;
}

bool same_outcome(outcome a, outcome b, double tolerance) {
    rv_begin(cx);
    bool same = a.status == b.status && (a.status != RV_OK || same_value(a.value, b.value, tolerance));
    return rv_end(cx) == RV_OK && same;
}
