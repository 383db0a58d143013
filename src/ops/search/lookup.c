/* member, indexOfArray and lastIndexOfArray. Dense numbers go straight to lookup_numbers.c. The atoms of an `any` array
 * are first gathered into a dense group for each dtype, so that every pair of groups is looked up by its own exact
 * rules. Strings and the other atoms form one more group, which is hashed here. */
#include "ops/search/lookup.h"

#include "array/describe.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/view.h"

#include <ravel/arrange.h>
#include <ravel/elementwise.h>
#include <ravel/search.h>
#include <string.h>

/* The groups are the dtypes, then these. Only a float's weakness changes what it equals. */
enum { OTHERS = RV_ANY, WEAK_FLOATS, GROUPS };

typedef struct atom_group {
    int64_t count;
    rv_array *values;   /* for OTHERS, the addresses of the atoms; NULL while counting */
    int64_t *positions; /* among all the atoms */
} atom_group;

typedef struct grouped_atoms {
    atom_group groups[GROUPS];
    int64_t count;
} grouped_atoms;

static void add_part(rv_ctx *cx, atom_group *group, rv_array *part, int64_t first, int64_t count) {
    rv_dtype dtype = group->values->dtype;
    char *end = group->values->data + group->count * rv_width(dtype);
    for (int64_t i = 0; i < count; i++) group->positions[group->count + i] = first + i;
    if (!rv_is_dense(part)) {
        *(uint64_t *)end = (uintptr_t)part;
        return;
    }
    rv_frame frame = rv_enter(cx, NULL);
    part = rv_as(cx, part, dtype);
    if (part) memcpy(end, part->data, count * rv_width(dtype));
    rv_leave(cx, frame, NULL);
}

static void walk_atoms(rv_ctx *cx, grouped_atoms *atoms, rv_array *value) {
    if (value->kind == RV_LIST) {
        for (int64_t i = 0; i < value->size && rv_proceed(cx); i++) {
            __builtin_prefetch(value->cells[rv_lesser(i + 16, value->size - 1)]);
            walk_atoms(cx, atoms, value->cells[i]);
        }
        return;
    }
    int64_t count = rv_is_dense(value) ? value->size : 1;
    atom_group *group = &atoms->groups[value->weak && rv_is_float(value->dtype) ? WEAK_FLOATS : (int)value->dtype];
    if (group->values) add_part(cx, group, value, atoms->count, count);
    if (__builtin_add_overflow(atoms->count, count, &atoms->count))
        rv_fail(cx, RV_ERROR_LIMIT, "the number of atoms does not fit in 64 bits");
    else
        group->count += count;
}

static grouped_atoms *group_atoms(rv_ctx *cx, rv_array *value) {
    grouped_atoms *atoms = rv_scratch(cx, 1, sizeof(grouped_atoms));
    if (!atoms) return NULL;
    *atoms = (grouped_atoms){0};
    walk_atoms(cx, atoms, value);
    for (int kind = 0; kind < GROUPS; kind++) {
        atom_group *group = &atoms->groups[kind];
        if (group->count == 0) continue;
        rv_dtype dtype = kind == OTHERS ? RV_U64 : kind == WEAK_FLOATS ? RV_F64 : (rv_dtype)kind;
        *group = (atom_group){0, rv_new_vector(cx, dtype, group->count), rv_scratch(cx, group->count, sizeof(int64_t))};
        if (rv_failed(cx)) return NULL;
        group->values->weak = kind == WEAK_FLOATS;
    }
    atoms->count = 0;
    walk_atoms(cx, atoms, value);
    return atoms;
}

static uint64_t mixed(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

static uint64_t hash_text(const rv_array *text, uint64_t seed) {
    uint64_t hash = seed + (uint64_t)text->size, word = 0;
    int64_t done = 0;
    for (; done + 8 <= text->size; done += 8) hash = mixed(hash, *(uint64_t *)memcpy(&word, text->data + done, 8));
    for (word = 0; done < text->size; done++) word = word << 8 | (unsigned char)text->data[done];
    return mixed(mixed(hash, word), seed);
}

/* The same for any two values that are exactly equal, whatever their dtypes and the order of their fields. */
static uint64_t hash_value(rv_ctx *cx, rv_array *value, uint64_t seed) {
    if (!value || value->kind == RV_NULL) return seed;
    if (value->kind == RV_STRING) return hash_text(value, seed);
    if (value->kind == RV_FUNCTION) return mixed(seed, (uintptr_t)value);
    uint64_t hash = seed;
    if (rv_is_dense(value) && rv_is_atom(value)) {
        /* Adding 0 turns -0 into 0. */
        double number = rv_number_to_float(rv_load_number(value->data, value->dtype)) + 0.0;
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        return mixed(mixed(hash, bits), seed);
    }
    for (int64_t i = 0; value->size > 0 && i < rv_length(value) && rv_proceed(cx); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        if (value->kind == RV_RECORD)
            hash += hash_value(cx, rv_field_at(cx, value, i), hash_text(rv_field_name(value, i), seed));
        else
            hash = mixed(hash, hash_value(cx, rv_item(cx, value, i), seed));
        rv_leave(cx, frame, NULL);
    }
    return hash;
}

static bool atoms_equal(rv_ctx *cx, rv_array *a, rv_array *b) {
    if (a->kind == RV_STRING && b->kind == RV_STRING) return rv_compare_strings(a, b) == 0;
    rv_frame frame = rv_enter(cx, NULL);
    bool equal = rv_to_bool(cx, rv_equals_deep(cx, (rv_array *[]){a, b}, 2));
    rv_leave(cx, frame, NULL);
    return equal;
}

typedef struct atom_slot {
    uint64_t hash;
    int64_t position; /* -1 if vacant */
} atom_slot;

typedef struct atom_table {
    const rv_array *known;
    atom_slot *slots;
    uint64_t mask;
} atom_table;

static rv_array *atom_at(const rv_array *addresses, int64_t index) {
    return (rv_array *)(uintptr_t)((const uint64_t *)addresses->data)[index];
}

/* The slot that has the atom, or the vacant one where it belongs. */
static atom_slot *slot_for(rv_ctx *cx, const atom_table *table, rv_array *atom) {
    uint64_t hash = hash_value(cx, atom, (uintptr_t)table->slots);
    for (uint64_t index = hash;; index++) {
        atom_slot *slot = &table->slots[index & table->mask];
        if (slot->position < 0) slot->hash = hash;
        if (slot->position < 0 || (slot->hash == hash && atoms_equal(cx, atom_at(table->known, slot->position), atom)))
            return slot;
    }
}

static rv_array *look_up_others(rv_ctx *cx, const rv_array *known, const rv_array *queries, rv_answer answer) {
    int64_t slot_count = 4;
    while (slot_count < 2 * known->size) slot_count *= 2;
    atom_table table = {known, rv_scratch(cx, slot_count, sizeof(atom_slot)), (uint64_t)slot_count - 1};
    rv_array *out = rv_new_vector(cx, RV_I64, queries->size);
    if (rv_failed(cx)) return NULL;
    memset(table.slots, -1, slot_count * sizeof(atom_slot));
    for (int64_t i = 0; i < known->size && rv_proceed(cx); i++) {
        rv_array *atom = atom_at(known, i);
        /* A record that holds a NaN equals nothing, and copies of it would pile up. */
        if (atom->kind == RV_RECORD && !atoms_equal(cx, atom, atom)) continue;
        atom_slot *slot = slot_for(cx, &table, atom);
        if (slot->position < 0 || answer == RV_LAST_POSITION) slot->position = i;
    }
    for (int64_t i = 0; i < queries->size && rv_proceed(cx); i++)
        ((int64_t *)out->data)[i] = slot_for(cx, &table, atom_at(queries, i))->position;
    return out;
}

/* Improves on the positions found so far with those from one pair of groups. */
static void look_up_group(rv_ctx *cx, int64_t *best, const atom_group *known, const atom_group *queries, bool others,
                          rv_answer answer) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *found = others ? look_up_others(cx, known->values, queries->values, answer)
                             : rv_look_up_numbers(cx, known->values, queries->values, answer);
    for (int64_t i = 0; !rv_failed(cx) && i < queries->count; i++) {
        int64_t index = ((const int64_t *)found->data)[i], *position = &best[queries->positions[i]];
        if (index >= 0 && (*position < 0 || (known->positions[index] > *position) == (answer == RV_LAST_POSITION)))
            *position = known->positions[index];
    }
    rv_leave(cx, frame, NULL);
}

/* A flat vector of answers, handed out in the structure of the queries. */
typedef struct nesting {
    rv_array *model, *flat;
    int64_t *used;
} nesting;

static rv_array *nested(rv_ctx *cx, nesting nest);

static rv_array *nested_item(rv_ctx *cx, void *state, int64_t index) {
    const nesting *nest = state;
    return nested(cx, (nesting){nest->model->cells[index], nest->flat, nest->used});
}

static rv_array *nested(rv_ctx *cx, nesting nest) {
    const rv_array *model = nest.model;
    for (int64_t i = 0; model->kind == RV_LIST && i < model->size; i++)
        if (!rv_is_atom(model->cells[i])) return rv_tabulate(cx, model->size, nested_item, &nest);
    const char *answers = nest.flat->data + *nest.used * rv_width(nest.flat->dtype);
    *nest.used += rv_product(model->shape, model->rank);
    return rv_new_view(cx, nest.flat, answers, model->rank, model->shape, NULL);
}

rv_array *rv_look_up_atoms(rv_ctx *cx, rv_array *known, rv_array *queries, rv_answer answer) {
    if (rv_searches_as_node(known, queries)) return rv_look_up_node(cx, known, queries, answer);
    if (!rv_given(cx, known) || !rv_given(cx, queries) || !rv_check_comparable(cx, known, queries)) return NULL;
    if (rv_is_dense(known) && rv_is_dense(queries)) return rv_look_up_numbers(cx, known, queries, answer);
    const grouped_atoms *table = group_atoms(cx, known), *asked = group_atoms(cx, queries);
    rv_array *flat = rv_failed(cx) ? NULL : rv_new_vector(cx, RV_I64, asked->count);
    if (!flat) return NULL;
    memset(flat->data, -1, flat->size * sizeof(int64_t));
    for (int ours = 0; ours < GROUPS; ours++)
        for (int theirs = 0; theirs < GROUPS; theirs++)
            if (table->groups[ours].count && asked->groups[theirs].count && (ours == OTHERS) == (theirs == OTHERS))
                look_up_group(cx, (int64_t *)flat->data, &table->groups[ours], &asked->groups[theirs], ours == OTHERS,
                              answer == RV_PRESENCE ? RV_FIRST_POSITION : answer);
    if (answer == RV_PRESENCE) flat = rv_ge(cx, flat, rv_int(cx, 0));
    return flat ? nested(cx, (nesting){queries, flat, &(int64_t){0}}) : NULL;
}

static rv_array *index_of(rv_ctx *cx, const char *name, rv_array *v, rv_array *a, rv_answer answer) {
    rv_frame frame = rv_enter(cx, name);
    v = rv_array_or_node(cx, v);
    if (v && (rv_is_atom(v) || rv_deepest(v) > 1))
        rv_fail(cx, RV_ERROR_SHAPE, "expected a vector of atoms to search in, got %s", rv_describe(v).text);
    return rv_leave(cx, frame, rv_look_up_atoms(cx, v, rv_array_or_node(cx, a), answer));
}

rv_array *rv_index_of_array(rv_ctx *cx, rv_array *v, rv_array *a) {
    return index_of(cx, "indexOfArray", v, a, RV_FIRST_POSITION);
}

rv_array *rv_last_index_of_array(rv_ctx *cx, rv_array *v, rv_array *a) {
    return index_of(cx, "lastIndexOfArray", v, a, RV_LAST_POSITION);
}

rv_array *rv_member(rv_ctx *cx, rv_array *a, rv_array *b) {
    rv_frame frame = rv_enter(cx, "member");
    a = rv_array_or_node(cx, a);
    return rv_leave(cx, frame, rv_look_up_atoms(cx, rv_array_or_node(cx, b), a, RV_PRESENCE));
}
