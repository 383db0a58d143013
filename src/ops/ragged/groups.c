/* groups and groupBy. Keys are numbered as they are met, through a hash table, and only the distinct ones are sorted.
 * Once those outgrow the cache, or if they have no hash, sorting all the keys numbers them instead. */
#include <ravel/ragged.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/view.h"
#include "ops/ragged/ragged.h"
#include "ops/search/keys.h"
#include "ops/search/ordering.h"

#include <ravel/elementwise.h>
#include <ravel/search.h>
#include <string.h>

enum { FIRST_BITS = 8, MOST_HASHED_NUMBERS = 1 << 18, LONGEST_PROBE = 256 };

/* Each is an i64 vector. They are NULL after an error. */
typedef struct grouping {
    rv_array *inverse; /* the group of each key */
    rv_array *firsts;  /* where each group is first met */
} grouping;

static int64_t *words_of(const rv_array *x) { return (int64_t *)x->data; }

static rv_array *head_of(rv_ctx *cx, rv_array *x, int64_t length) { return x ? rv_run_of(cx, x, 0, length) : NULL; }

typedef struct slot {
    int64_t word;  /* a number's key, or a string's hash */
    int32_t group; /* from 1; 0 is an empty slot */
} slot;

typedef struct table {
    slot *slots;
    int bits;
} table;

static inline uint64_t home_of(int64_t word, int bits) {
    return ((uint64_t)word ^ (uint64_t)word >> 32) * 0x9e3779b97f4a7c15u >> (64 - bits);
}

static table grown(rv_ctx *cx, table old, int bits) {
    uint64_t mask = ((uint64_t)1 << bits) - 1;
    table larger = {rv_scratch(cx, (int64_t)mask + 1, sizeof(slot)), bits};
    if (!larger.slots) return larger;
    memset(larger.slots, 0, (mask + 1) * sizeof(slot));
    for (int64_t i = 0; old.slots && i < (int64_t)1 << old.bits; i++) {
        if (!old.slots[i].group) continue;
        uint64_t at = home_of(old.slots[i].word, bits);
        while (larger.slots[at].group) at = (at + 1) & mask;
        larger.slots[at] = old.slots[i];
    }
    return larger;
}

static int64_t hash_of(const rv_array *string) {
    uint64_t hash = 0xcbf29ce484222325u;
    for (int64_t i = 0; i < string->size; i++) hash = (hash ^ (uint8_t)string->data[i]) * 0x100000001b3u;
    return (int64_t)hash;
}

/* Numbers the groups as they are met, and returns how many there are; or -1 if hashing does not suit these keys. They
 * are `words`, or else `strings`. */
__attribute__((always_inline)) static inline int64_t number_as_met(rv_ctx *cx, grouping out, const int64_t *words,
                                                                   rv_array *const *strings) {
    enum { AHEAD = 16 };
    int64_t *inverse = words_of(out.inverse), *firsts = words_of(out.firsts), count = 0, size = out.inverse->size;
    table known = grown(cx, (table){0}, FIRST_BITS);
    for (int64_t i = 0; i < size && known.slots; i++) {
        if (!strings && i + AHEAD < size) __builtin_prefetch(known.slots + home_of(words[i + AHEAD], known.bits));
        int64_t word = strings ? hash_of(strings[i]) : words[i];
        uint64_t at = home_of(word, known.bits);
        for (int probes = 0; known.slots[at].group; at = (at + 1) & (((uint64_t)1 << known.bits) - 1)) {
            const slot *met = known.slots + at;
            if (met->word == word && (!strings || !rv_compare_strings(strings[i], strings[firsts[met->group - 1]])))
                break;
            if (++probes == LONGEST_PROBE) return -1;
        }
        if (known.slots[at].group) {
            inverse[i] = known.slots[at].group - 1;
            continue;
        }
        if (count == out.firsts->size) return -1;
        firsts[count] = i;
        inverse[i] = count++;
        known.slots[at] = (slot){word, (int32_t)count};
        if (count * 4 > (int64_t)1 << known.bits) known = grown(cx, known, known.bits + 1);
    }
    return rv_failed(cx) ? -1 : count;
}

/* Numbers the groups anew, in the order of their keys. */
static grouping in_order(rv_ctx *cx, grouping met, rv_array *keys) {
    rv_array *order = rv_as(cx, rv_sort_index(cx, rv_items_at(cx, keys, met.firsts), NULL), RV_I64);
    int64_t *ranks = order ? rv_scratch(cx, order->size, sizeof *ranks) : NULL, *inverse = words_of(met.inverse);
    if (!ranks) return (grouping){0};
    for (int64_t i = 0; i < order->size; i++) ranks[words_of(order)[i]] = i;
    for (int64_t i = 0, size = met.inverse->size; i < size; i++) inverse[i] = ranks[inverse[i]];
    return (grouping){met.inverse, rv_as(cx, rv_items_at(cx, met.firsts, order), RV_I64)};
}

/* `words` stand for numeric keys, and are NULL for others. */
static grouping by_sorting(rv_ctx *cx, rv_array *keys, const int64_t *words, rv_array *inverse) {
    rv_array *order = rv_as(cx, rv_sort_index(cx, keys, NULL), RV_I64), *firsts = rv_new_vector(cx, RV_I64, keys->size);
    if (!order || !firsts) return (grouping){0};
    int64_t count = 0;
    for (int64_t i = 0, before = 0; i < order->size; before = words_of(order)[i++]) {
        int64_t at = words_of(order)[i];
        if (i == 0 ||
            (words ? words[at] != words[before] : rv_order_values(cx, keys->cells[at], keys->cells[before], false)))
            words_of(firsts)[count++] = at;
        words_of(inverse)[at] = count - 1;
    }
    return (grouping){inverse, head_of(cx, firsts, count)};
}

static grouping group_vector(rv_ctx *cx, rv_array *keys);

/* The nulls of a list are one group, after the others. */
static grouping with_nulls_last(rv_ctx *cx, rv_array *keys, rv_array *inverse) {
    rv_array *others = rv_new_vector(cx, RV_I64, keys->size);
    if (!others) return (grouping){0};
    int64_t count = 0, first_null = -1;
    for (int64_t i = 0; i < keys->size; i++) {
        if (keys->cells[i]->kind != RV_NULL) words_of(others)[count++] = i;
        if (keys->cells[i]->kind == RV_NULL && first_null < 0) first_null = i;
    }
    grouping rest = group_vector(cx, rv_items_at(cx, keys, head_of(cx, others, count)));
    rv_array *firsts = rest.firsts ? rv_new_vector(cx, RV_I64, rest.firsts->size + 1) : NULL;
    if (!firsts) return (grouping){0};
    for (int64_t i = 0; i < rest.firsts->size; i++) words_of(firsts)[i] = words_of(others)[words_of(rest.firsts)[i]];
    words_of(firsts)[rest.firsts->size] = first_null;
    for (int64_t i = 0; i < keys->size; i++) words_of(inverse)[i] = rest.firsts->size;
    for (int64_t i = 0; i < count; i++) words_of(inverse)[words_of(others)[i]] = words_of(rest.inverse)[i];
    return (grouping){inverse, firsts};
}

static grouping group_vector(rv_ctx *cx, rv_array *keys) {
    if (!rv_given(cx, keys)) return (grouping){0};
    if (keys->rank != 1 || keys->holds_arrays) {
        rv_fail(cx, RV_ERROR_SHAPE, "keys must be a vector or a record of columns, not %s", rv_describe(keys).text);
        return (grouping){0};
    }
    bool is_dense = rv_is_dense(keys), are_strings = !is_dense;
    grouping met = {rv_new_vector(cx, RV_I64, keys->size),
                    rv_new_vector(cx, RV_I64, rv_lesser(keys->size, is_dense ? MOST_HASHED_NUMBERS : INT32_MAX))};
    if (!met.firsts || !keys->size) return met;
    for (int64_t i = 0; !is_dense && i < keys->size; i++) {
        if (keys->cells[i]->kind == RV_NULL) return with_nulls_last(cx, keys, met.inverse);
        are_strings &= keys->cells[i]->kind == RV_STRING;
    }
    rv_dtype wide = rv_is_float(keys->dtype) ? RV_F64 : keys->dtype == RV_U64 ? RV_U64 : RV_I64;
    const int64_t *words = is_dense ? rv_keys_of(cx, keys, wide, false) : NULL;
    int64_t count = words         ? number_as_met(cx, met, words, NULL)
                    : are_strings ? number_as_met(cx, met, NULL, keys->cells)
                                  : -1;
    if (rv_failed(cx)) return (grouping){0};
    if (count < 0) return by_sorting(cx, keys, words, met.inverse);
    return in_order(cx, (grouping){met.inverse, head_of(cx, met.firsts, count)}, keys);
}

/* The groups of a table's first columns are split by each further one. */
static grouping group(rv_ctx *cx, rv_array *keys) {
    if (!rv_present(cx, keys) || keys->kind != RV_RECORD || !keys->size) return group_vector(cx, keys);
    grouping all = {0};
    for (int64_t i = 0; i < keys->size && !rv_failed(cx); i++) {
        grouping own = group_vector(cx, rv_field_at(cx, keys, i));
        if (own.firsts && all.inverse && own.inverse->size != all.inverse->size)
            rv_fail(cx, RV_ERROR_SHAPE, "there are %lld keys after %lld", (long long)own.inverse->size,
                    (long long)all.inverse->size);
        if (rv_failed(cx) || !own.firsts) {
            rv_elaborate(cx, ", in column \"%.60s\"", rv_field_name(keys, i)->data);
            return (grouping){0};
        }
        all =
            i ? group_vector(cx, rv_add(cx, rv_mul(cx, all.inverse, rv_int(cx, own.firsts->size)), own.inverse)) : own;
    }
    return rv_failed(cx) ? (grouping){0} : all;
}

/* The items of an array, or the rows of a table. */
static rv_array *rows_at(rv_ctx *cx, rv_array *x, rv_array *positions, int64_t length) {
    if (!x || !positions) return NULL;
    if (x->kind != RV_RECORD) {
        if (rv_is_atom(x) || x->shape[0] != length)
            return rv_fail(cx, RV_ERROR_SHAPE, "there are %lld keys, but the values are %s", (long long)length,
                           rv_describe(x).text);
        return rv_with_weakness(cx, rv_items_at(cx, x, positions), false);
    }
    rv_array **columns = rv_scratch(cx, x->size, sizeof *columns);
    for (int64_t i = 0; i < x->size && !rv_failed(cx); i++)
        if (!(columns[i] = rows_at(cx, rv_field_at(cx, x, i), positions, length)))
            rv_elaborate(cx, ", in column \"%.60s\"", rv_field_name(x, i)->data);
    return rv_failed(cx) ? NULL : rv_new_record(cx, rv_field_names(x), columns, x->size);
}

static rv_array *counts_of(rv_ctx *cx, grouping found) { return rv_as(cx, rv_bincount(cx, found.inverse), RV_I64); }

rv_array *rv_groups(rv_ctx *cx, rv_array *keys) {
    rv_frame frame = rv_enter(cx, "groups");
    grouping found = group(cx, keys);
    if (!found.firsts) return rv_leave(cx, frame, NULL);
    rv_array *fields[] = {rows_at(cx, keys, found.firsts, found.inverse->size), found.inverse, counts_of(cx, found)};
    return rv_leave(cx, frame, rv_record(cx, (const char *[]){"keys", "inverse", "counts"}, fields, 3));
}

/* The positions of each group's keys in turn. */
static rv_array *order_of(rv_ctx *cx, const rv_array *inverse, const rv_array *counts) {
    rv_array *order = counts ? rv_new_vector(cx, RV_I64, inverse->size) : NULL;
    int64_t *next = order ? rv_scratch(cx, counts->size, sizeof *next) : NULL;
    if (!next) return NULL;
    for (int64_t i = 0, at = 0; i < counts->size; at += words_of(counts)[i++]) next[i] = at;
    const int64_t *groups = words_of(inverse);
    for (int64_t i = 0, size = inverse->size, *positions = words_of(order); i < size; i++)
        positions[next[groups[i]]++] = i;
    return order;
}

rv_array *rv_group_by(rv_ctx *cx, rv_array *values, rv_array *keys) {
    rv_frame frame = rv_enter(cx, "groupBy");
    grouping found = rv_present(cx, values) ? group(cx, keys) : (grouping){0};
    if (!found.firsts) return rv_leave(cx, frame, NULL);
    rv_array *counts = counts_of(cx, found);
    values = rows_at(cx, values, order_of(cx, found.inverse, counts), found.inverse->size);
    rv_array *distinct = rows_at(cx, keys, found.firsts, found.inverse->size);
    cx->recording = true;
    rv_array *fields[] = {distinct, rv_partition(cx, values, counts)};
    return rv_leave(cx, frame, rv_record(cx, (const char *[]){"keys", "values"}, fields, 2));
}
