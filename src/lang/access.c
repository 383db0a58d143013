/* Fields, subscripts and patterns. An assignment to a nested part reads its way down the path, and then rebuilds each
 * holder on the way back; only what nobody else can see is overwritten. */
#include "array/describe.h"
#include "coerce/columns.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "lang/machine.h"
#include "lang/names.h"
#include "lang/spelling.h"
#include "ops/select/subscripts.h"
#include "ops/select/update.h"

static bool check_record(rv_ctx *cx, const rv_array *value, const rv_array *name) {
    if (value->kind == RV_RECORD) return true;
    rv_fail(cx, RV_ERROR_TYPE, "%s is not a record, so it has no field \"%.60s\"", rv_describe(value).text, name->data);
    if (rv_find_row(name->data)) {
        rv_elaborate(cx, "; did you mean .%s()?", name->data);
    } else {
        rv_respell_function(cx, name->data);
    }
    return false;
}

rv_array *rv_read_field(rv_ctx *cx, rv_array *record, const rv_array *name) {
    if (!check_record(cx, record, name)) return NULL;
    rv_array *value = rv_field_sized(cx, record, name->data, (size_t)name->size);
    if (value || rv_find_field(record, name->data, (size_t)name->size) >= 0) return value;
    rv_guess guess = {.wanted = name->data};
    for (int64_t i = 0; i < record->size; i++) rv_consider(&guess, rv_field_name(record, i)->data);
    return rv_suggest(cx, &guess);
}

rv_array *rv_unpack_item(rv_ctx *cx, rv_array *list, int index, int count) {
    if (!rv_is_atom(list) && list->shape[0] == count) return rv_item_or_node(cx, list, index);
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

/* The one element of a numeric x that a path of plain integers leads to. NULL leaves any other path, and any error, to
 * the general code. */
static char *element_at(const rv_array *x, const char *path, rv_array *const *parts) {
    if (!rv_is_dense(x)) return NULL;
    char *element = x->data;
    int axis = 0;
    for (; *path; path++) {
        if (*path == RV_PATH_CLOSE) continue;
        if (*path != RV_PATH_AT || axis == x->rank) return NULL;
        const rv_array *at = parts[axis];
        if (at->dtype != RV_I64 || !rv_is_atom(at) || !at->contiguous) return NULL;
        int64_t position = *(const int64_t *)at->data, extent = x->shape[axis];
        if (position < -extent || position >= extent) return NULL;
        element += (position < 0 ? position + extent : position) * x->strides[axis++];
    }
    return axis == x->rank ? element : NULL;
}

static bool is_position(const rv_array *at) { return rv_is_dense(at) && rv_is_atom(at) && rv_is_integer(at->dtype); }

static segment first_segment(rv_ctx *cx, const rv_array *x, const char *path, rv_array *const *parts) {
    if (*path == RV_PATH_FIELD) return (segment){.field = parts[0], .rest = path + 1, .rest_parts = parts + 1};
    segment found = {.subscripts = rv_scratch(cx, (int64_t)strlen(path), sizeof(rv_subscript))};
    if (*path == RV_PATH_AT && path[1] == RV_PATH_CLOSE && x->kind == RV_RECORD && parts[0]->kind == RV_STRING)
        found.field = parts[0];
    /* In a numeric array x[i][j] is x[i, j], and assigning that need not copy the row. */
    bool joins = rv_is_dense(x);
    for (; found.subscripts && (*path != RV_PATH_CLOSE || (joins && path[1] && path[1] != RV_PATH_FIELD)); path++) {
        if (*path == RV_PATH_CLOSE) continue;
        rv_subscript *next = &found.subscripts[found.count++];
        if (*path == RV_PATH_AT) {
            *next = (rv_subscript){.kind = RV_AT, .at = *parts++};
        } else if (*path == RV_PATH_SLICE) {
            *next = (rv_subscript){.kind = RV_SLICE, .start = parts[0], .stop = parts[1], .step = parts[2]};
            parts += 3;
        } else {
            *next = (rv_subscript){.kind = *path == RV_PATH_NEW_AXIS ? RV_NEW_AXIS : RV_ELLIPSIS};
        }
        joins &= next->kind == RV_AT && is_position(next->at);
    }
    found.rest = path + 1;
    found.rest_parts = parts;
    return found;
}

static rv_array *read_segment(rv_ctx *cx, rv_array *x, const segment *at) {
    return at->field ? rv_read_field(cx, x, at->field) : rv_index(cx, x, at->subscripts, at->count);
}

static bool takes_an_axis(char letter) { return letter == RV_PATH_AT || letter == RV_PATH_SLICE; }

/* An exact matrix of a table with large integers is slow to make, so the columns that are wanted are taken first. */
static rv_array *read_as_matrix(rv_ctx *cx, rv_array *x, const segment *at) {
    if (!(x->packed && x->kind == RV_LIST) && !rv_given_or_node(cx, x)) return NULL;
    if (!rv_is_numeric_table(x) || at->count != 2 || !rv_matrix_would_round(cx, x))
        return read_segment(cx, rv_as_array(cx, x), at);
    const rv_subscript *rows = at->subscripts, *columns = rows + 1;
    if (columns->kind == RV_AT && is_position(columns->at)) {
        rv_array *field = rv_index(cx, rv_arange(cx, NULL, rv_int(cx, x->size), NULL), columns, 1);
        return field ? rv_index(cx, rv_field_at(cx, x, rv_to_int(cx, field)), rows, 1) : NULL;
    }
    rv_range range;
    if (columns->kind != RV_SLICE || !rv_resolve_slice(cx, columns, x->size, &range) || range.step != 1 ||
        !range.length)
        return read_segment(cx, rv_as_array(cx, x), at);
    rv_array *table = rv_new_record(cx, rv_field_names(x) + range.start, x->cells + range.start, range.length);
    return rv_index(cx, rv_as_array(cx, table), rows, 1);
}

rv_array *rv_read_path(rv_ctx *cx, rv_array *x, const char *path, rv_array *const *parts) {
    const char *element = element_at(x, path, parts);
    if (element) {
        rv_array *atom = rv_atom_at(cx, x, element);
        for (int axis = 0; atom && axis < x->rank; axis++) atom->weak &= parts[axis]->weak;
        return atom;
    }
    segment at = first_segment(cx, x, path, parts);
    /* Columns have one axis, so t[i, j] can only mean the table as a matrix. */
    bool has_two_axes = takes_an_axis(path[0]) && takes_an_axis(path[1]);
    return (has_two_axes ? read_as_matrix : read_segment)(cx, x, &at);
}

rv_array *rv_read_part(rv_ctx *cx, rv_array *x, const char *path, rv_array *const *parts) {
    while (x && *path) {
        segment at = first_segment(cx, x, path, parts);
        x = rv_failed(cx) ? NULL : read_segment(cx, x, &at);
        path = at.rest;
        parts = at.rest_parts;
    }
    return x;
}

/* The cell of a record or a list that a segment names, if nobody else can see that holder. Otherwise -1. */
static int64_t own_cell(const rv_array *x, const segment *at) {
    if (!rv_is_exclusive(x)) return -1;
    if (x->kind == RV_RECORD && at->field) return rv_find_field(x, at->field->data, (size_t)at->field->size);
    if (x->kind != RV_LIST || at->count != 1 || at->subscripts->kind != RV_AT || !is_position(at->subscripts->at))
        return -1;
    rv_number position = rv_load_number(at->subscripts->at->data, at->subscripts->at->dtype);
    if (position.type != RV_I64 || position.i >= x->size) return -1;
    return rv_greater(position.i < 0 ? position.i + x->size : position.i, -1);
}

rv_array *rv_update_path(rv_ctx *cx, rv_array *x, const char *path, rv_array *const *parts, rv_array *value) {
    char *element =
        value->dtype == x->dtype && rv_is_atom(value) && rv_is_dense(value) ? element_at(x, path, parts) : NULL;
    if (element && x->contiguous && rv_is_exclusive(x)) {
        memcpy(element, value->data, (size_t)rv_width(x->dtype));
        x->weak = false;
        return x;
    }
    segment at = first_segment(cx, x, path, parts);
    int64_t cell = rv_failed(cx) ? -1 : own_cell(x, &at);
    if (*at.rest && !rv_failed(cx)) {
        /* A part that is read in the ordinary way has a second holder, so it is copied. */
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *part = cell >= 0 && !x->cells[cell]->lazy ? x->cells[cell] : rv_own(cx, read_segment(cx, x, &at));
        value = rv_leave(cx, frame, part ? rv_update_path(cx, part, at.rest, at.rest_parts, value) : NULL);
    }
    if (x->kind == RV_LIST) value = rv_computed(cx, value);
    if (rv_failed(cx) || (at.field && !check_record(cx, x, at.field))) return NULL;
    /* A list with a new item may have to be packed. */
    bool replaces = cell >= 0 && (at.field || value == x->cells[cell] ||
                                  (rv_is_atom(x->cells[cell]) && !rv_is_dense(value) && !x->marked));
    if (replaces) return rv_put(cx, x, cell, value) ? x : NULL;
    if (at.field && rv_is_exclusive(x)) return rv_add_field(cx, x, at.field, value);
    if (at.field) return rv_index_update(cx, x, &(rv_subscript){.kind = RV_AT, .at = at.field}, 1, value);
    return rv_index_update_in_place(cx, x, at.subscripts, at.count, value);
}
