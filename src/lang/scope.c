/* How a lambda reads outer names when it is called, with no cycle of references and nothing left dangling.
 *
 * A lambda holds the scope that it was made in. While that body runs, the scope is open: a pointer to the run, which
 * holds no values. When a lambda leaves the run, it is copied with a closed scope, which holds the variables as they
 * are then. Functions among those variables still hold the open scope, so that they do not hold their own holder, and
 * each read of one swaps the closed scope in. Values therefore only ever hold older values, and a closed scope never
 * changes, so any thread may call through it. */
#include "coerce/packing.h"
#include "lang/machine.h"
#include "ops/keep.h"

#include <string.h>

typedef struct scope {
    rv_fn_head head;
    const rv_run *run; /* of an open scope, until the run ends */
    bool is_session;
    bool needs_swap[]; /* of a closed scope: for each variable, whether it holds the open one */
} scope;

/* The cells of a closed scope. An open one has none. */
enum { OUTER, OPEN, VARIABLES, CLOSED_CELLS };

/* A scope is never called: it is a function only so that it can be told from other values, and copied like them. */
static const rv_fn_class scope_class = {0};

static scope *scope_of(const rv_array *value) { return (scope *)value->data; }
static bool is_scope(const rv_array *value) { return value->kind == RV_FUNCTION && rv_class_of(value) == &scope_class; }
static bool is_closed(const rv_array *value) { return is_scope(value) && value->cell_count; }

static rv_array *new_scope(const rv_run *run, int cell_count, int64_t variable_count) {
    rv_array *made = rv_new_function(run->cx, &scope_class, cell_count, (int64_t)sizeof(scope) + variable_count);
    if (!made) return NULL;
    scope_of(made)->run = cell_count ? NULL : run;
    scope_of(made)->is_session = run->is_session;
    return made;
}

rv_array *rv_open_scope(rv_run *run) {
    if (!run->scope) run->scope = rv_share(new_scope(run, 0, 0));
    return run->scope;
}

void rv_end_scope(rv_run *run) {
    scope_of(run->scope)->run = NULL;
    rv_hold(run->cx, &run->scope, NULL);
}

/* Whether `value` is the scope to swap out. A NULL `open` stands for the scope of any session. */
static bool matches(const rv_array *value, const rv_array *open) {
    return open ? value == open : is_scope(value) && scope_of(value)->is_session;
}

/* The cells that could lead to `open`. */
static int64_t cells_to_search(rv_ctx *cx, const rv_array *value, const rv_array *open) {
    if (rv_is_packed(value)) return 0;
    bool is_holder = value->kind == RV_LIST || value->kind == RV_RECORD || rv_is_lambda(value);
    if (!is_holder && !(is_closed(value) && value->cells[OPEN] != open)) return 0;
    return !rv_proceed(cx) ? 0 : value->kind == RV_RECORD ? value->size : value->cell_count;
}

static bool holds(rv_ctx *cx, const rv_array *value, const rv_array *open) {
    if (!value) return false;
    if (matches(value, open)) return true;
    value = rv_leaves_of(value);
    for (int64_t i = 0, count = cells_to_search(cx, value, open); i < count; i++)
        if (holds(cx, value->cells[i], open)) return true;
    return false;
}

/* A list, record, lambda or closed scope whose cells the caller may replace. */
static rv_array *copy_holder(rv_ctx *cx, const rv_array *value) {
    if (value->kind == RV_RECORD) return rv_new_record(cx, rv_field_names(value), value->cells, value->size);
    int64_t bytes = value->kind == RV_FUNCTION ? ((const rv_fn_head *)value->data)->data_bytes : 0;
    rv_array *copy =
        bytes ? rv_new_function(cx, rv_class_of(value), value->cell_count, bytes) : rv_new_list(cx, value->cell_count);
    if (copy) memcpy(copy->data, value->data, (size_t)bytes);
    if (copy) copy->marked = value->marked;
    for (int64_t i = 0; i < value->cell_count; i++) rv_put(cx, copy, i, value->cells[i]);
    return copy;
}

/* `value` with `replacement` wherever it holds `open`. What does not hold it is shared. */
static rv_array *swap(rv_ctx *cx, rv_array *value, const rv_array *open, rv_array *replacement) {
    if (!value || matches(value, open)) return value ? replacement : NULL;
    if (rv_is_packed(value) && holds(cx, value, open))
        return rv_with_leaves(cx, value, swap(cx, rv_leaves_of(value), open, replacement));
    rv_array *copy = NULL;
    for (int64_t i = 0, count = cells_to_search(cx, value, open); i < count && !rv_failed(cx); i++) {
        rv_array *cell = swap(cx, value->cells[i], open, replacement);
        if (cell == value->cells[i]) continue;
        if (!copy) copy = copy_holder(cx, value);
        rv_put(cx, copy, i, cell);
    }
    return rv_failed(cx) ? NULL : copy ? copy : value;
}

/* A record of a run's variables: all that a session has, or else those that lambdas read. */
static rv_array *gather_variables(const rv_run *run) {
    int input_count = run->is_session ? run->inputs->count : 0;
    rv_array **pairs = rv_scratch(run->cx, (int64_t)input_count + run->body->variable_count, 2 * sizeof(rv_array *));
    if (!pairs) return NULL;
    rv_array **next = pairs;
    for (int i = 0; i < input_count; i++) {
        *next++ = run->inputs->names[i];
        *next++ = run->inputs->values[i];
    }
    for (int slot = 0; slot < run->body->variable_count; slot++) {
        if (!run->slots[slot] || !(run->is_session || rv_variables(run->program, run->body)[slot].is_captured))
            continue;
        *next++ = rv_variable_name(run->program, run->body, slot);
        *next++ = rv_unpinned(run->cx, run->slots[slot]);
    }
    return rv_failed(run->cx) ? NULL : rv_merge_fields(run->cx, pairs, (next - pairs) / 2);
}

/* An argument is older than the scope, so it cannot hold it, and a long chain of functions is not searched again. */
static bool is_argument(const rv_run *run, const rv_array *name) {
    for (int slot = 0; slot < run->body->parameter_count; slot++)
        if (rv_compare_strings(rv_variable_name(run->program, run->body, slot), name) == 0)
            return !rv_variables(run->program, run->body)[slot].is_assigned;
    return false;
}

static rv_array *close_scope(const rv_run *run) {
    rv_array *variables = gather_variables(run);
    if (!rv_known(run->cx, variables)) variables = NULL; /* a node belongs to one context */
    rv_array *closed = variables ? new_scope(run, CLOSED_CELLS, variables->size) : NULL;
    if (!closed) return NULL;
    for (int64_t i = 0; i < variables->size; i++)
        scope_of(closed)->needs_swap[i] =
            !is_argument(run, rv_field_name(variables, i)) && holds(run->cx, variables->cells[i], run->scope);
    rv_put(run->cx, closed, OUTER, run->outer);
    rv_put(run->cx, closed, OPEN, run->scope);
    rv_put(run->cx, closed, VARIABLES, variables);
    return closed;
}

rv_array *rv_detach(const rv_run *run, rv_array *value) {
    if (!run->scope || rv_is_exclusive(run->scope) || !holds(run->cx, value, run->scope)) return value;
    return swap(run->cx, value, run->scope, close_scope(run));
}

rv_array *rv_detach_all(const rv_run *run, rv_array *value) {
    value = rv_detach(run, value);
    for (const rv_array *outer = run->outer; outer;) {
        const rv_run *enclosing = scope_of(outer)->run;
        if (enclosing) value = rv_detach(enclosing, value);
        outer = enclosing ? enclosing->outer : is_closed(outer) ? outer->cells[OUTER] : NULL;
    }
    return value;
}

rv_array *rv_session_variables(const rv_run *run) { return rv_detach(run, gather_variables(run)); }

rv_array *rv_rejoin_session(rv_run *run, rv_array *variables) {
    return swap(run->cx, variables, NULL, rv_open_scope(run));
}

rv_array *rv_find_input(const rv_run *run, const rv_array *name) {
    for (int i = 0; i < run->inputs->count; i++) {
        if (rv_compare_strings(run->inputs->names[i], name) != 0) continue;
        rv_array *value = run->inputs->values[i];
        return value->lazy ? rv_apply(run->cx, value, NULL, 0) : value;
    }
    return NULL;
}

/* The lambda may come from an earlier program, whose slots mean nothing in this one. */
static rv_array *find_in_session(const rv_run *session, const rv_array *name) {
    for (int slot = 0; slot < session->body->variable_count; slot++)
        if (session->slots[slot] &&
            rv_compare_strings(rv_variable_name(session->program, session->body, slot), name) == 0)
            return session->slots[slot];
    return rv_find_input(session, name);
}

static rv_array *find_in_closed(rv_ctx *cx, rv_array *closed, const rv_array *name) {
    int64_t index = rv_find_field(closed->cells[VARIABLES], name->data, (size_t)name->size);
    if (index < 0) return NULL;
    rv_array *value = rv_field_at(cx, closed->cells[VARIABLES], index);
    return scope_of(closed)->needs_swap[index] ? swap(cx, value, closed->cells[OPEN], closed) : value;
}

rv_array *rv_variable_value(const rv_run *run, int slot) {
    rv_array *value = run->slots ? run->slots[slot] : NULL, *outer = run->outer;
    const rv_body *body = run->body;
    const rv_array *name = rv_variable_name(run->program, body, slot);
    int preset = rv_variables(run->program, body)[slot].preset;
    while (!value && outer && (slot = rv_variables(run->program, body)[slot].outer) != RV_NO_SLOT) {
        const rv_run *enclosing = scope_of(outer)->run;
        body = &rv_bodies(run->program)[body->parent];
        if (enclosing) {
            value = enclosing->is_session ? find_in_session(enclosing, name) : enclosing->slots[slot];
            outer = enclosing->outer;
        } else if (outer->cell_count) {
            value = find_in_closed(run->cx, outer, name);
            outer = outer->cells[OUTER];
        } else {
            return rv_fail(run->cx, RV_ERROR_VALUE,
                           "\"%.60s\" is gone: a callback kept this lambda past the end of the call that made it",
                           name->data);
        }
    }
    return value || !preset ? value : run->program->cells[preset];
}

bool rv_is_hidden(const rv_run *run, int slot) {
    rv_frame frame = rv_enter(run->cx, NULL);
    bool has_value = rv_variable_value(run, slot);
    rv_leave(run->cx, frame, NULL);
    return has_value || rv_failed(run->cx);
}

const rv_run *rv_enclosing_run(const rv_run *run) { return run->outer ? scope_of(run->outer)->run : NULL; }
