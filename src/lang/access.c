/* Fields, subscripts and patterns. An assignment to a nested part reads its way down the path, and then rebuilds each
 * holder on the way back; only what nobody else can see is overwritten. */
#include "array/describe.h"
#include "lang/machine.h"
#include "lang/names.h"
#include "ops/select/update.h"

static bool check_record(rv_ctx *cx, const rv_array *value, const rv_array *name) {
    if (value->kind == RV_RECORD) return true;
    rv_fail(cx, RV_ERROR_TYPE, "%s is not a record, so it has no field \"%.60s\"", rv_describe(value).text, name->data);
    if (rv_find_row(name->data)) rv_explain(cx, "; did you mean .%s()?", name->data);
    return false;
}

rv_array *rv_read_field(rv_ctx *cx, rv_array *record, const rv_array *name) {
    enum { NAMES_SHOWN = 12 };
    if (!check_record(cx, record, name)) return NULL;
    int64_t index = rv_find_field(record, name->data, (size_t)name->size);
    if (index >= 0) return rv_field_at(cx, record, index);

    rv_guess guess = {.wanted = name->data};
    rv_fail(cx, RV_ERROR_INDEX, "there is no field \"%.60s\" in {", name->data);
    for (int64_t i = 0; i < record->size; i++) {
        rv_consider(&guess, rv_field_name(record, i)->data);
        if (i < NAMES_SHOWN) rv_explain(cx, "%s%.40s", i ? ", " : "", rv_field_name(record, i)->data);
    }
    rv_explain(cx, "%s}", record->size > NAMES_SHOWN ? ", ..." : "");
    return rv_suggest(cx, &guess);
}

rv_array *rv_unpack_item(rv_ctx *cx, rv_array *list, int index, int count) {
    if (!rv_is_atom(list) && list->shape[0] == count) return rv_item(cx, list, index);
    return rv_fail(cx, RV_ERROR_SHAPE, "the pattern needs a list of %d, but got %s", count, rv_describe(list).text);
}

typedef struct field_list {
    rv_names names;
    rv_vector values;
} field_list;

static void put_field(rv_ctx *cx, field_list *fields, const rv_array *name, rv_array *value) {
    int number = rv_number_name(cx, &fields->names, name->data, (size_t)name->size);
    if (number == fields->values.count) rv_append(cx, &fields->values, &value, sizeof value);
    if (!rv_failed(cx)) ((rv_array **)fields->values.items)[number] = value;
}

rv_array *rv_merge_fields(rv_ctx *cx, rv_array *const *pairs, int64_t pair_count) {
    field_list fields = {0};
    for (int64_t i = 0; i < pair_count; i++) {
        rv_array *name = pairs[2 * i], *value = pairs[2 * i + 1];
        if (!name && value->kind != RV_RECORD)
            return rv_fail(cx, RV_ERROR_TYPE, "only a record can be spread with ..., not %s", rv_describe(value).text);
        if (name) put_field(cx, &fields, name, value);
        for (int64_t j = 0; !name && j < value->size; j++)
            put_field(cx, &fields, rv_field_name(value, j), value->cells[j]);
    }
    return rv_new_record(cx, fields.names.strings.items, fields.values.items, fields.values.count);
}

/* One field or one bracket of a path, and where the rest of that goes on. */
typedef struct segment {
    rv_array *field; /* or else: */
    rv_subscript *subscripts;
    int count;
    const char *rest;
    rv_array *const *rest_parts;
} segment;

static segment first_segment(rv_ctx *cx, const rv_array *x, const char *path, rv_array *const *parts) {
    if (*path == RV_PATH_FIELD) return (segment){.field = parts[0], .rest = path + 1, .rest_parts = parts + 1};
    int count = (int)(strchr(path, RV_PATH_CLOSE) - path);
    segment found = {.count = count, .rest = path + count + 1};
    if (count == 1 && *path == RV_PATH_AT && x->kind == RV_RECORD && parts[0]->kind == RV_STRING)
        found.field = parts[0];
    found.subscripts = rv_scratch(cx, count, sizeof(rv_subscript));
    for (int i = 0; found.subscripts && i < count; i++) {
        if (path[i] == RV_PATH_AT) {
            found.subscripts[i] = (rv_subscript){.kind = RV_AT, .at = *parts++};
        } else if (path[i] == RV_PATH_SLICE) {
            found.subscripts[i] =
                (rv_subscript){.kind = RV_SLICE, .start = parts[0], .stop = parts[1], .step = parts[2]};
            parts += 3;
        } else {
            found.subscripts[i] = (rv_subscript){.kind = path[i] == RV_PATH_NEW_AXIS ? RV_NEW_AXIS : RV_ELLIPSIS};
        }
    }
    found.rest_parts = parts;
    return found;
}

static rv_array *read_segment(rv_ctx *cx, rv_array *x, const segment *at) {
    return at->field ? rv_read_field(cx, x, at->field) : rv_index(cx, x, at->subscripts, at->count);
}

static bool takes_an_axis(char letter) { return letter == RV_PATH_AT || letter == RV_PATH_SLICE; }

rv_array *rv_read_path(rv_ctx *cx, rv_array *x, const char *path, rv_array *const *parts) {
    segment at = first_segment(cx, x, path, parts);
    /* Columns have one axis, so t[i, j] can only mean the table as a matrix. */
    bool has_two_axes = takes_an_axis(path[0]) && takes_an_axis(path[1]);
    return read_segment(cx, has_two_axes ? rv_as_array(cx, x) : x, &at);
}

/* The part of x that a longer path goes through. It has no other holder only if it is a field of a record with none. */
static rv_array *inner_part(rv_ctx *cx, rv_array *x, const segment *at) {
    if (at->field && x->kind == RV_RECORD && rv_is_exclusive(x)) {
        int64_t index = rv_find_field(x, at->field->data, (size_t)at->field->size);
        if (index >= 0 && !x->cells[index]->lazy) return x->cells[index];
    }
    return rv_own(cx, read_segment(cx, x, at));
}

rv_array *rv_update_path(rv_ctx *cx, rv_array *x, const char *path, rv_array *const *parts, rv_array *value) {
    segment at = first_segment(cx, x, path, parts);
    if (*at.rest) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *part = inner_part(cx, x, &at);
        value = rv_leave(cx, frame, part ? rv_update_path(cx, part, at.rest, at.rest_parts, value) : NULL);
    }
    if (rv_failed(cx)) return NULL;
    if (!at.field) return rv_index_update_in_place(cx, x, at.subscripts, at.count, value);
    return check_record(cx, x, at.field) ? rv_merge_fields(cx, (rv_array *[]){NULL, x, at.field, value}, 2) : NULL;
}
