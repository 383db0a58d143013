/* Letting go of a part of a variable early, so that whoever has read it can overwrite it. */
#include "lang/machine.h"

/* The cell of a record or a list that a name or a plain integer picks, or -1. */
static int64_t cell_named(const rv_array *holder, const rv_array *key) {
    if (holder->kind == RV_RECORD && key->kind == RV_STRING) return rv_find_field(holder, key->data, (size_t)key->size);
    if (holder->kind != RV_LIST || holder->packed || !rv_is_dense(key) || !rv_is_atom(key) || key->dtype != RV_I64)
        return -1;
    int64_t position = rv_load_number(key->data, RV_I64).i;
    return position < -holder->size || position >= holder->size ? -1 : position + (position < 0 ? holder->size : 0);
}

static void empty_cell(rv_ctx *cx, rv_array *holder, int64_t cell) {
    if (cell >= 0 && (!rv_is_atom(holder->cells[cell]) || holder->cells[cell]->kind == RV_RECORD))
        rv_put(cx, holder, cell, rv_null(cx));
}

void rv_release_part(const rv_run *run, const rv_stack_step *step, rv_array *holder, const rv_array *key) {
    if (holder->packed && holder->kind == RV_LIST) return;
    bool is_hidden = holder == run->slots[step->receiver] && rv_holders(holder) == 2 &&
                     (!holder->is_slice || rv_holders(rv_owner_of_cells(holder)) == 1);
    if (is_hidden) empty_cell(run->cx, holder, cell_named(holder, key));
}

rv_array *rv_inner_target(const rv_array *holder, const char *path, rv_array *const *parts) {
    while ((*path == RV_PATH_FIELD || (*path == RV_PATH_AT && path[1] == RV_PATH_CLOSE)) && rv_is_exclusive(holder)) {
        int64_t cell = cell_named(holder, *parts++);
        path += *path == RV_PATH_FIELD ? 1 : 2;
        if (cell < 0 || !*path) break;
        if (rv_is_dense(holder->cells[cell])) return holder->cells[cell];
        holder = holder->cells[cell];
    }
    return NULL;
}

/* Whether an assignment to an item replaces it, whatever their shapes: the list is ragged at its top level. */
static bool replaces_items(const rv_array *list, int64_t cell) {
    const rv_array *item = list->cells[cell], *other = list->cells[cell == 0 && list->size > 1];
    return list->marked || rv_is_atom(item) || rv_is_atom(other) || item->shape[0] != other->shape[0];
}

/* Whether the call after `step` is the table's, and so cannot read the variable. A selector of set could. */
static bool calls_table(const rv_run *run, const rv_stack_step *call, rv_array *const *args) {
    if (call->inputs < 2 || !args[0] || rv_is_hidden(run, call->operand)) return false;
    if (call->opcode == RV_DO_CALL_METHOD && args[0]->kind == RV_RECORD) return false;
    return !rv_variables(run->program, run->body)[call->operand].row->updates || args[1]->dtype != RV_ANY;
}

void rv_release_target(const rv_run *run, const rv_stack_step *step, rv_array **parts) {
    rv_array **args = parts - step[1].inputs, *holder = NULL, *target = run->slots[step->operand];
    int64_t cell = -1;
    for (int i = 0; i < step->inputs; i++) {
        holder = target;
        if (!holder || !rv_is_exclusive(holder) || (cell = cell_named(holder, parts[i])) < 0) return;
        target = holder->cells[cell];
    }
    if (!calls_table(run, step + 1, args) || (target && target != args[0])) return;
    if (!holder) {
        rv_hold(run->cx, &run->slots[step->operand], NULL);
    } else if (holder->kind == RV_RECORD || replaces_items(holder, cell)) {
        empty_cell(run->cx, holder, cell);
    }
    /* Outside a loop one copy does less harm than computing nodes early. */
    if (step->detail && rv_is_dense(args[0])) rv_unshare(run, args[0]);
}
