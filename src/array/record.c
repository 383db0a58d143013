/* Records. Each keeps its fields' positions sorted by name, so that a wide one is checked and searched quickly. */
#include "array/describe.h"
#include "array/function.h"
#include "array/scope.h"

#include <string.h>

static int64_t *by_name(const rv_array *record) { return (int64_t *)record->data; }

static int compare_fields(const rv_array *record, int64_t a, int64_t b) {
    return rv_compare_strings(rv_field_name(record, by_name(record)[a]), rv_field_name(record, by_name(record)[b]));
}

static void swap_fields(rv_array *record, int64_t a, int64_t b) {
    int64_t first = by_name(record)[a];
    by_name(record)[a] = by_name(record)[b];
    by_name(record)[b] = first;
}

static void sift_down(rv_array *record, int64_t parent, int64_t end) {
    for (int64_t child; (child = 2 * parent + 1) < end; parent = child) {
        if (child + 1 < end && compare_fields(record, child, child + 1) < 0) child++;
        if (compare_fields(record, parent, child) >= 0) return;
        swap_fields(record, parent, child);
    }
}

/* Heapsort, since qsort may allocate. */
static void sort_fields(rv_array *record) {
    for (int64_t i = 0; i < record->size; i++) by_name(record)[i] = i;
    for (int64_t i = record->size / 2; i-- > 0;) sift_down(record, i, record->size);
    for (int64_t end = record->size; end-- > 1;) {
        swap_fields(record, 0, end);
        sift_down(record, 0, end);
    }
}

rv_array *rv_new_record(rv_ctx *cx, rv_array *const *names, rv_array *const *values, int64_t count) {
    rv_array *record = rv_new_value(cx, RV_RECORD, 0, 2 * count, count * (int64_t)sizeof(int64_t));
    if (!record) return NULL;
    record->size = count;
    record->nesting = 1;
    for (int64_t i = 0; i < count; i++)
        if (!rv_put(cx, record, i, values[i]) || !rv_put(cx, record, count + i, names[i])) return NULL;
    sort_fields(record);
    for (int64_t i = 1; i < count; i++)
        if (compare_fields(record, i - 1, i) == 0)
            return rv_fail(cx, RV_ERROR_VALUE, "the name \"%.60s\" is repeated", names[by_name(record)[i]]->data);
    return record;
}

rv_array *rv_record(rv_ctx *cx, const char *const *names, rv_array *const *values, int64_t count) {
    rv_frame frame = rv_enter(cx, "record");
    bool given = rv_all_present(cx, values, count) && (!count || rv_given(cx, names));
    rv_array **strings = given ? rv_scratch(cx, count, sizeof(rv_array *)) : NULL;
    for (int64_t i = 0; strings && i < count; i++) strings[i] = rv_string(cx, names[i]);
    return rv_leave(cx, frame, rv_new_record(cx, strings, values, strings ? count : 0));
}

int64_t rv_find_field(const rv_array *record, const char *name, size_t bytes) {
    rv_array wanted = {.data = (char *)name, .size = (int64_t)bytes};
    for (int64_t low = 0, high = record->size; low < high;) {
        int64_t middle = (low + high) / 2;
        int order = rv_compare_strings(rv_field_name(record, by_name(record)[middle]), &wanted);
        if (order == 0) return by_name(record)[middle];
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return -1;
}

bool rv_check_record(rv_ctx *cx, const rv_array *value) {
    if (!rv_present(cx, value)) return false;
    return value->kind == RV_RECORD ||
           rv_fail(cx, RV_ERROR_TYPE, "expected a record, but got %s", rv_describe(value).text);
}

rv_array *rv_field_at(rv_ctx *cx, rv_array *record, int64_t index) {
    if (!rv_check_record(cx, record)) return NULL;
    if (index < -record->size || index >= record->size)
        return rv_fail(cx, RV_ERROR_INDEX, "field %lld is out of range for %lld fields", (long long)index,
                       (long long)record->size);
    rv_array *value = record->cells[index < 0 ? index + record->size : index];
    return value->lazy ? rv_apply(cx, value, NULL, 0) : rv_own(cx, value);
}

rv_array *rv_field_sized(rv_ctx *cx, rv_array *record, const char *name, size_t bytes) {
    enum { NAMES_SHOWN = 12 };
    int64_t index = rv_find_field(record, name, bytes);
    if (index >= 0) return rv_field_at(cx, record, index);
    rv_fail(cx, RV_ERROR_INDEX, "there is no field \"%.60s\" in {", name);
    for (int64_t i = 0; i < rv_lesser(record->size, NAMES_SHOWN); i++)
        rv_elaborate(cx, "%s%.40s", i ? ", " : "", rv_field_name(record, i)->data);
    rv_elaborate(cx, "%s}", record->size > NAMES_SHOWN ? ", ..." : "");
    return NULL;
}

rv_array *rv_field(rv_ctx *cx, rv_array *record, const char *name) {
    return rv_check_record(cx, record) && rv_given(cx, name) ? rv_field_sized(cx, record, name, strlen(name)) : NULL;
}

rv_array *rv_keys(rv_ctx *cx, rv_array *record) {
    rv_frame frame = rv_enter(cx, "keys");
    rv_array *names = rv_check_record(cx, record) ? rv_new_list(cx, record->size) : NULL;
    for (int64_t i = 0; names && i < record->size; i++) rv_put(cx, names, i, rv_field_name(record, i));
    return rv_leave(cx, frame, names);
}
