/* Records. A wide one has a hash table of its fields' positions, with linear probing. */
#include "array/describe.h"
#include "array/function.h"
#include "array/scope.h"

#include <string.h>

enum { MOST_UNINDEXED = 8, NO_FIELD = -1 };

/* A power of two, and at least twice the capacity; or 0. */
static int64_t bucket_count(int64_t capacity) {
    return capacity <= MOST_UNINDEXED ? 0 : (int64_t)1 << (65 - __builtin_clzll((uint64_t)capacity - 1));
}

/* It starts from an address, which differs from run to run, so that no file can choose names that collide. */
static uint64_t hash(const char *name, size_t bytes) {
    static const char seed = 0;
    uint64_t bits = (uintptr_t)&seed;
    for (size_t i = 0; i < bytes; i++) {
        bits = (bits ^ (unsigned char)name[i]) * 0x9e3779b97f4a7c15;
        bits ^= bits >> 32;
    }
    return bits;
}

static bool is_named(const rv_array *record, int64_t field, const char *name, size_t bytes) {
    const rv_array *known = rv_field_name(record, field);
    return (size_t)known->size == bytes && (!bytes || (*known->data == *name && memcmp(known->data, name, bytes) == 0));
}

/* The bucket that has the name, or else the empty one where it belongs. */
static int64_t *bucket_for(const rv_array *record, int64_t buckets, const char *name, size_t bytes) {
    for (uint64_t at = hash(name, bytes);; at++) {
        int64_t *bucket = (int64_t *)record->data + (at & (uint64_t)(buckets - 1));
        if (*bucket == NO_FIELD || is_named(record, *bucket, name, bytes)) return bucket;
    }
}

int64_t rv_find_field(const rv_array *record, const char *name, size_t bytes) {
    int64_t buckets = bucket_count(record->cell_count / 2);
    if (buckets) return *bucket_for(record, buckets, name, bytes);
    for (int64_t field = 0; field < record->size; field++)
        if (is_named(record, field, name, bytes)) return field;
    return NO_FIELD;
}

/* The record has room. */
static bool add_field(rv_ctx *cx, rv_array *record, rv_array *name, rv_array *value) {
    int64_t capacity = record->cell_count / 2, buckets = bucket_count(capacity);
    if (!name) return false;
    if (rv_find_field(record, name->data, (size_t)name->size) != NO_FIELD)
        return rv_fail(cx, RV_ERROR_VALUE, "the name \"%.60s\" is repeated", name->data);
    if (!rv_put(cx, record, record->size, value) || !rv_put(cx, record, capacity + record->size, name)) return false;
    if (buckets) *bucket_for(record, buckets, name->data, (size_t)name->size) = record->size;
    record->size++;
    return true;
}

static rv_array *new_record(rv_ctx *cx, rv_array *const *names, rv_array *const *values, int64_t count,
                            int64_t capacity) {
    int64_t buckets = bucket_count(capacity);
    rv_array *record = rv_new_value(cx, RV_RECORD, 0, 2 * capacity, buckets * (int64_t)sizeof(int64_t));
    if (!record) return NULL;
    record->size = 0;
    record->nesting = 1;
    for (int64_t i = 0; i < buckets; i++) ((int64_t *)record->data)[i] = NO_FIELD;
    for (int64_t i = 0; i < count; i++)
        if (!add_field(cx, record, names[i], values[i])) return NULL;
    return record;
}

rv_array *rv_new_record(rv_ctx *cx, rv_array *const *names, rv_array *const *values, int64_t count) {
    return new_record(cx, names, values, count, count);
}

rv_array *rv_add_field(rv_ctx *cx, rv_array *record, rv_array *name, rv_array *value) {
    if (record->size == record->cell_count / 2)
        record = new_record(cx, rv_field_names(record), record->cells, record->size, 2 * record->size + 1);
    return record && add_field(cx, record, name, value) ? record : NULL;
}

rv_array *rv_record(rv_ctx *cx, const char *const *names, rv_array *const *values, int64_t count) {
    rv_frame frame = rv_enter_with_complex(cx, "record");
    bool given = rv_all_present(cx, values, count) && (!count || rv_given(cx, names));
    rv_array **strings = given ? rv_scratch(cx, count, sizeof(rv_array *)) : NULL;
    for (int64_t i = 0; strings && i < count; i++) strings[i] = rv_string(cx, names[i]);
    return rv_leave(cx, frame, rv_new_record(cx, strings, values, strings ? count : 0));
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
    rv_frame frame = rv_enter_with_complex(cx, "keys");
    rv_array *names = rv_check_record(cx, record) ? rv_new_list(cx, record->size) : NULL;
    for (int64_t i = 0; names && i < record->size; i++) rv_put(cx, names, i, rv_field_name(record, i));
    return rv_leave(cx, frame, names);
}
