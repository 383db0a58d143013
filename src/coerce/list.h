/* The general path: values as nested lists. rv_length and rv_item walk dense and `any` arrays alike. */
#pragma once

#include "array/value.h"

static inline bool rv_has_cells(const rv_array *value) { return value->kind == RV_LIST && value->size > 0; }

/* The normal form of a filled rv_new_list: one dense array if its items allow that, or else the list itself. */
rv_array *rv_pack(rv_ctx *cx, rv_array *list);

/* The packed list of item(0), item(1), ..., each made in a frame of its own, in order. While items agree in dtype and
 * shape they go straight into a dense array. No items give a bare []. */
typedef rv_array *rv_item_maker(rv_ctx *cx, void *state, int64_t index);
rv_array *rv_tabulate(rv_ctx *cx, int64_t count, rv_item_maker *item, void *state);

/* rv_item for an index that is in range, but an item of a node is one too. */
rv_array *rv_item_or_node(rv_ctx *cx, rv_array *array, int64_t index);

/* Writes the leading axes, at most `depth`, along which `value` is rectangular. Returns whether they reach `depth` or
 * all of its atoms. Marked rows count as ragged, whatever their lengths. */
bool rv_measure(const rv_array *value, int depth, rv_dims *shape);
/* The same, but fails naming where it is ragged. Marked rows of one length pass. */
bool rv_check_rectangular(rv_ctx *cx, const rv_array *value, int depth, rv_dims *shape);

/* Handles let code that only moves numbers rearrange anything. rv_to_handles gives a u64 array with one handle for
 * each item at `depth` (or atom, if that is higher), and fails if `value` is ragged above that. Move them about with
 * dense operations, and rv_from_handles gives the packed result. Handles are valid until the frame is left. */
rv_array *rv_to_handles(rv_ctx *cx, rv_array *value, int depth);
/* One handle, to the whole of `value`. */
static inline rv_array *rv_to_handle(rv_ctx *cx, rv_array *value) { return rv_to_handles(cx, value, 0); }
rv_array *rv_from_handles(rv_ctx *cx, rv_array *handles);

/* Whether all of its atoms are weak numbers, which makes a summary of it weak. False for NULL. */
bool rv_is_all_weak(const rv_array *value);
/* Fails if one is an array of nothing but strings and the other is numeric. They could never be equal, so the strings
 * are most likely numbers that were read as text. Takes NULL. */
bool rv_check_comparable(rv_ctx *cx, const rv_array *a, const rv_array *b);

/* The default pad: zero in the dtype of the first atom, or "" if that is a string. */
rv_array *rv_zero_of(rv_ctx *cx, rv_array *value);
/* `value`, in which each bare [] has the type of the first atom: for work that gives an empty list some atoms. */
rv_array *rv_with_typed_empties(rv_ctx *cx, rv_array *value);
