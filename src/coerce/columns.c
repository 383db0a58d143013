#include "coerce/columns.h"

bool rv_is_numeric_table(const rv_array *value) {
    if (!value || value->kind != RV_RECORD) return false;
    for (int64_t i = 0; i < value->size; i++) {
        const rv_array *column = value->cells[i], *first = value->cells[0];
        if (column->lazy) continue;
        if (!rv_is_dense(column) || column->rank != 1 || (!first->lazy && column->size != first->size)) return false;
    }
    return value->size > 0;
}

/* Where `record` has the name of a field of `other`, or -1 with an error. */
static int64_t counterpart(rv_ctx *cx, const rv_array *record, const rv_array *other, int64_t index) {
    const rv_array *name = rv_field_name(other, index);
    if (index < record->size && rv_compare_strings(name, rv_field_name(record, index)) == 0) return index;
    int64_t found = rv_find_field(record, name->data, (size_t)name->size);
    if (found < 0)
        rv_fail(cx, RV_ERROR_SHAPE, "tables meet by the names of their columns, but only one has \"%.60s\"",
                name->data);
    return found;
}

rv_array *rv_ordered_like(rv_ctx *cx, rv_array *record, const rv_array *model) {
    /* If it has more fields, one of them is the name to report. */
    for (int64_t i = 0; record->size > model->size && i < record->size; i++)
        if (counterpart(cx, model, record, i) < 0) return NULL;
    rv_array **values = rv_scratch(cx, model->size, sizeof *values);
    bool moved = false;
    for (int64_t i = 0; i < model->size && rv_proceed(cx); i++) {
        int64_t found = counterpart(cx, record, model, i);
        if (found >= 0) values[i] = record->cells[found];
        moved |= found != i;
    }
    if (rv_failed(cx)) return NULL;
    return moved ? rv_new_record(cx, rv_field_names(model), values, model->size) : record;
}

bool rv_match_tables(rv_ctx *cx, rv_array **values, int count) {
    const rv_array *first = NULL;
    for (int i = 0; i < count && !rv_failed(cx); i++) {
        if (!rv_is_numeric_table(values[i])) continue;
        if (first)
            values[i] = rv_ordered_like(cx, values[i], first);
        else
            first = values[i];
    }
    return !rv_failed(cx);
}
