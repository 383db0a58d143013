/* Faults that have not happened yet. A node that can fault must be checked in all its elements, even if nothing reads
 * them, so the context lists it until it has been. run/ works the list off.
 *
 * In a branch of `?:`, `&&` or `||` that an array selects from, such a node is left open instead. The choice then
 * takes a copy of it, whose operands are harmless wherever the branch is not chosen, and lists that. An open node that
 * is dropped has no faults, and one that is needed whole is committed to the list as it is. */
#pragma once

#include "graph/node.h"

static inline bool rv_is_open(const rv_array *x) { return rv_is_node(x) && rv_node_of(x)->is_open; }
static inline bool rv_is_unchecked(const rv_array *x) { return rv_is_node(x) && rv_node_of(x)->can_fault; }

/* Lists a new node if it can fault, or leaves it open. Takes NULL. */
rv_array *rv_note_faults(rv_ctx *cx, rv_array *x);
/* Lists all that is open in x, which may be any value, and returns it. Takes NULL. */
rv_array *rv_commit_faults(rv_ctx *cx, rv_array *x);
/* The same for the arguments of a function that is not element-wise, which may be NULL. */
bool rv_commit_all(rv_ctx *cx, rv_array *const *values, int count);
/* Takes the nodes that have been checked off the list; or all of them. */
void rv_prune_faults(rv_ctx *cx, bool all);

/* Whether any listed node depends on a carry. Only its recurrence can check it, so whoever makes that must ask. */
bool rv_has_serial_faults(const rv_ctx *cx);
void rv_drop_serial_faults(rv_ctx *cx);

/* Turns the current error into a waiting error: an atom that raises it when it is computed. That is for an item of a
 * list, which a condition may yet leave out. NULL if the error is not the fault of any value, as when memory runs out.
 */
rv_array *rv_take_error(rv_ctx *cx);
void rv_raise_waiting_error(rv_ctx *cx, const rv_array *atom);

/* The error for a rule, or with NULL a conversion, that faulted in `dtype`, given its first and last operands there. */
void rv_fail_on(rv_ctx *cx, const rv_rule *rule, rv_dtype dtype, const rv_array *first, const rv_array *last);
