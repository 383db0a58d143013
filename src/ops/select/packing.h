/* A large selection by a mask is put off, as a call node that knows only its length. A summary then takes it a chunk at
 * a time, and so neither it nor what it selects from is stored. Anything else that needs it packs it whole. */
#pragma once

#include "graph/reduce.h"

/* x[mask] as such a node. NULL with no error if that is not worth it. */
rv_array *rv_selection_node(rv_ctx *cx, rv_array *x, rv_array *mask);
bool rv_is_selection(const rv_array *x);
static inline rv_array *rv_selected_from(const rv_array *selection) { return selection->cells[1]; }
/* The same positions of other numbers, which cannot fault. */
rv_array *rv_selection_like(rv_ctx *cx, const rv_array *selection, rv_array *x);

/* rv_reduced, with the same bits. */
rv_array *rv_reduced_in_chunks(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold);
