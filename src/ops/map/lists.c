/* An element-wise call on lists, strings and other atoms. It descends item by item until every argument is numeric.
 * Rectangular lists broadcast like arrays; ragged ones combine only with an atom, or with their own structure. */
#include "array/describe.h"
#include "array/scope.h"
#include "coerce/columns.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "graph/faults.h"
#include "graph/guard.h"
#include "graph/view.h"
#include "kernels/rule.h"
#include "ops/map/call.h"
#include "ops/ragged/ragged.h"
#include "run/compute.h"
#include "run/evaluate.h"

#include <string.h>

static bool is_comparison(const rv_call_site *call) { return call->rule && call->rule->typing == RV_COMPARISON_TYPING; }

static bool gives_an_argument(const rv_call_site *call) {
    return call->op == RV_WHERE || call->op == RV_MIN || call->op == RV_MAX;
}

static rv_array *on_strings(rv_ctx *cx, rv_op op, rv_array *a, rv_array *b) {
    if (op == RV_ADD) {
        rv_array *both = rv_new_string(cx, a->size + b->size);
        if (both) memcpy((char *)memcpy(both->data, a->data, (size_t)a->size) + a->size, b->data, (size_t)b->size);
        return both;
    }
    int order = rv_compare_strings(a, b);
    switch (op) {
    case RV_MIN: return order <= 0 ? a : b;
    case RV_MAX: return order >= 0 ? a : b;
    case RV_EQ: return rv_bool(cx, order == 0);
    case RV_NE: return rv_bool(cx, order != 0);
    case RV_LT: return rv_bool(cx, order < 0);
    case RV_LE: return rv_bool(cx, order <= 0);
    case RV_GT: return rv_bool(cx, order > 0);
    case RV_GE: return rv_bool(cx, order >= 0);
    default: return rv_fail(cx, RV_ERROR_TYPE, "takes numbers, but got %s", rv_describe(a).text);
    }
}

/* Computes the arguments that no condition guards. */
static bool meet_faults(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    for (int i = 0; i < (call->selects ? 1 : call->count); i++)
        if (!rv_given(cx, args[i])) return false;
    return true;
}

/* At least one of the atoms is not a number. */
static rv_array *on_atoms(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    if (!meet_faults(cx, call, args)) return NULL;
    if (call->op == RV_WHERE) return args[rv_to_bool(cx, args[0]) ? 1 : 2];
    rv_array *a = args[0], *b = args[call->count - 1];
    if (call->selects) {
        bool decider = call->op == RV_OR;
        if (rv_is_numeric(a) && rv_to_bool(cx, a) == decider) return rv_bool(cx, decider);
        if (!rv_given(cx, b)) return NULL;
    }
    if (call->count == 2 && a->kind == RV_STRING && b->kind == RV_STRING) return on_strings(cx, call->op, a, b);
    if (call->op == RV_EQ || call->op == RV_NE) {
        if (a->kind == RV_RECORD && b->kind == RV_RECORD)
            return rv_fail(cx, RV_ERROR_TYPE, "cannot compare records; use equalsDeep");
        return rv_bool(cx, (a == b || (a->kind == RV_NULL && b->kind == RV_NULL)) == (call->op == RV_EQ));
    }
    if (is_comparison(call) || gives_an_argument(call))
        return rv_fail(cx, RV_ERROR_TYPE, "cannot order %s and %s", rv_describe(a).text, rv_describe(b).text);
    int odd = 0;
    while (rv_is_numeric(args[odd])) odd++;
    return rv_fail(cx, RV_ERROR_TYPE, "takes numbers, but got %s", rv_describe(args[odd]).text);
}

typedef struct descent {
    const rv_call_site *call;
    rv_array *args[3];
    const int64_t *shape; /* what is left of the broadcast shape, or NULL if the data is ragged */
    int rank, ranks[3];   /* of that shape and of each argument; in ragged data, 0 only for an atom that extends */
} descent;

static rv_array *descend(rv_ctx *cx, const descent *level);

/* An item of a value that faults, which may not fault itself. It stays open. */
static rv_array *item_of(rv_ctx *cx, rv_array *x, int64_t index) {
    if (x->kind == RV_LIST && x->size) return x->cells[index];
    if (!rv_is_node(x)) return rv_item(cx, x, index);
    rv_array *item = rv_open_item(cx, x, index);
    rv_compute_unless_faulty(cx, item);
    return item;
}

static rv_array *combine_items(rv_ctx *cx, void *state, int64_t index) {
    const descent *level = state;
    descent below = *level;
    if (below.shape) below.shape++, below.rank--;
    bool are_atoms = true;
    for (int i = 0; i < level->call->count; i++) {
        if (level->ranks[i] < level->rank) continue;
        rv_array *x = level->args[i];
        int64_t own = x->shape[0] == 1 ? 0 : index;
        below.args[i] = item_of(cx, x, own);
        below.ranks[i] = below.rank;
        if (!below.args[i]) return NULL;
        are_atoms &= rv_is_atom(below.args[i]);
    }
    rv_array *result = descend(cx, &below);
    if (cx->guarded && rv_failed(cx) && are_atoms) return rv_take_error(cx);
    if (cx->guarded) rv_compute_unless_faulty(cx, result);
    return result;
}

/* The first argument that is part of ragged data, once the others are seen to match it at this level. */
static rv_array *ragged_leader(rv_ctx *cx, const descent *level, bool numeric) {
    rv_array *leader = NULL;
    for (int i = 0; i < level->call->count; i++) {
        rv_array *x = level->args[i];
        if (!level->ranks[i]) continue;
        if (!leader) leader = x;
        bool matches = numeric ? rv_same_shape(x, leader)
                               : !x->rank == !leader->rank && (!x->rank || x->shape[0] == leader->shape[0]);
        if (matches) continue;
        rv_fail(cx, RV_ERROR_SHAPE, "ragged data needs an atom or its own structure, but %s meets %s",
                rv_describe(leader).text, rv_describe(x).text);
        if (x->size == 1 || leader->size == 1) rv_elaborate(cx, "; a [rows, 1] array broadcasts along ragged(x)");
        return NULL;
    }
    return leader;
}

static rv_array *empty_result(rv_ctx *cx, const rv_call_site *call, int rank, const int64_t *shape) {
    if (!call->rule) return rv_new(cx, call->dtype, rank, shape);
    return rv_gives_bools(call->rule->typing) ? rv_new(cx, RV_BOOL, rank, shape) : rv_new_empty_list(cx, rank, shape);
}

static rv_array *descend(rv_ctx *cx, const descent *level) {
    bool numeric = true;
    for (int i = 0; i < level->call->count; i++) numeric &= rv_is_numeric(level->args[i]);
    const int64_t *shape = level->shape;
    int rank = level->rank;
    if (!shape) {
        rv_array *leader = ragged_leader(cx, level, numeric);
        if (!leader) return NULL;
        shape = leader->shape;
        rank = leader->rank;
    }
    if (numeric) return rv_call_on_numbers(cx, level->call, level->args);
    if (rank == 0) return on_atoms(cx, level->call, level->args);
    if (rv_product(shape, rank) > 0) return rv_tabulate(cx, shape[0], combine_items, (void *)level);
    return meet_faults(cx, level->call, level->args) ? empty_result(cx, level->call, rank, shape) : NULL;
}

static bool chooses_whole(const rv_call_site *call, rv_array *const *args) {
    return call->op == RV_WHERE && rv_is_atom(args[0]) && args[0]->kind != RV_RECORD;
}

/* A table serves as a matrix wherever it meets numbers, but can still be tested against null or chosen whole. */
static bool stays_a_record(const rv_call_site *call, rv_array *const *args, int index) {
    if (call->op == RV_WHERE) return index > 0 && chooses_whole(call, args);
    if (call->op != RV_EQ && call->op != RV_NE) return false;
    const rv_array *other = args[!index];
    if (rv_is_numeric(other)) return false;
    return !rv_is_numeric_table(args[index]) || (rv_is_atom(other) && !rv_is_numeric_table(other));
}

/* Tables that no matrix of numbers holds exactly meet column by column, so that 64-bit ids are subtracted as integers.
 * NULL with no error for other arguments, or if there is a fault that a guard may leave out. */
static rv_array *by_columns(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    rv_array *table = NULL;
    for (int i = 0; i < call->count; i++)
        if (!rv_is_numeric_table(args[i]) && !(rv_is_dense(args[i]) && rv_is_atom(args[i]))) return NULL;
    for (int i = 0; !table && i < call->count; i++)
        if (args[i]->kind == RV_RECORD && rv_matrix_would_round(cx, args[i])) table = args[i];
    rv_array **results = table ? rv_scratch(cx, table->size, sizeof *results) : NULL;
    if (!results) return NULL;
    for (int64_t field = 0; field < table->size; field++) {
        rv_array *columns[3];
        for (int i = 0; i < call->count; i++)
            columns[i] = args[i]->kind == RV_RECORD ? rv_numbers(cx, rv_field_at(cx, args[i], field)) : args[i];
        results[field] = rv_failed(cx) ? NULL : rv_call_on_numbers(cx, call, columns);
        if (!(cx->guarded ? rv_compute_unless_faulty : rv_compute)(cx, results[field])) return NULL;
    }
    return rv_as_array(cx, rv_new_record(cx, rv_field_names(table), results, table->size));
}

/* rv_numbers says why any other record will not serve. */
static rv_array *as_matrix(rv_ctx *cx, rv_array *record) {
    return rv_is_numeric_table(record) ? rv_as_array(cx, record) : rv_numbers(cx, record);
}

static bool is_string_or_null(const rv_array *x) { return x->kind == RV_STRING || rv_is_absent(x); }

rv_array *rv_call_on_lists(rv_ctx *cx, const rv_call_site *call, rv_array *const *args) {
    bool is_equality = call->op == RV_EQ || call->op == RV_NE;
    if (is_equality && is_string_or_null(args[0]) && is_string_or_null(args[1])) return on_atoms(cx, call, args);
    rv_array *values[3], *rows = rv_values_in_step(cx, args, call->count, values);
    bool numeric = true;
    for (int i = 0; rows && i < call->count; i++) numeric &= rv_is_numeric(values[i]);
    if (rows) return rv_cut_like(cx, rows, (numeric ? rv_call_on_numbers : rv_call_on_lists)(cx, call, values));
    for (int i = 0; i < call->count; i++)
        if (args[i]->packed && !rv_given(cx, args[i])) return NULL;
    descent top = {.call = call};
    rv_dims own[3], shape = {0};
    bool rectangular = true;
    for (int i = 0; i < call->count; i++) {
        top.args[i] = args[i];
        if (!rv_is_computable(args[i])) return rv_fail_without_input(cx, args[i]);
        bool may_wait = rv_is_open(args[i]) || args[i]->kind == RV_LIST || args[i]->kind == RV_NULL;
        (may_wait ? rv_compute_unless_faulty : rv_compute)(cx, args[i]);
    }
    if (rv_failed(cx)) return NULL;
    if (!chooses_whole(call, args) && rv_match_tables(cx, top.args, call->count)) {
        rv_array *exact = by_columns(cx, call, top.args);
        if (exact) return exact;
    }
    if (rv_failed(cx)) return NULL;
    for (int i = 0; i < call->count; i++) {
        bool table = args[i]->kind == RV_RECORD && !stays_a_record(call, args, i);
        top.args[i] = table ? as_matrix(cx, top.args[i]) : args[i];
        if (!top.args[i]) return NULL;
        rectangular &= rv_measure(top.args[i], RV_ATOMS, &own[i]);
    }
    if (is_comparison(call) && !rv_check_comparable(cx, top.args[0], top.args[1])) return NULL;
    for (int i = 0; i < call->count; i++) {
        if (rectangular && !rv_broadcast_dims(cx, &shape, own[i].rank, own[i].sizes)) return NULL;
        top.ranks[i] = rectangular ? own[i].rank : !rv_is_atom(top.args[i]);
    }
    if (!rv_check_room(cx, rv_checked_size(cx, shape.rank, shape.sizes), 1)) return NULL;
    top.shape = rectangular ? shape.sizes : NULL;
    top.rank = rectangular ? shape.rank : 1;
    rv_array *result = rv_unborrowed(cx, descend(cx, &top));
    for (int i = 0; result && !result->pending && i < call->count; i++) result = rv_marked_like(cx, result, args[i]);
    return result;
}
