/* Making packed lists (array/packed.h), and taking parts of them. Each function takes NULL after an error. */
#pragma once

#include "array/packed.h"

/* A list of fewer rows gains nothing by being packed unasked. */
enum { RV_FEWEST_PACKED_ROWS = 32 };

static inline bool rv_has_rows(const rv_array *value) { return value && (rv_is_packed(value) || value->marked); }

/* `values` cut at valid offsets. Numbers in unmarked rows of one length are a dense array, as always. */
rv_array *rv_cut(rv_ctx *cx, rv_array *offsets, rv_array *values, bool marked);
/* The same without reading the offsets, given the length that all the rows have, or RV_UNEVEN. */
rv_array *rv_cut_to_width(rv_ctx *cx, rv_array *offsets, rv_array *values, int64_t width, bool marked);
/* Other values, of the same length, in the rows of a packed list. */
rv_array *rv_cut_like(rv_ctx *cx, const rv_array *like, rv_array *values);
/* Other leaves under all its levels. */
rv_array *rv_with_leaves(rv_ctx *cx, const rv_array *like, rv_array *leaves);
bool rv_same_offsets(const rv_array *a, const rv_array *b);

/* The packed form of a list whose rows have one dtype and depth, which no function can tell from the list. Any other
 * value is returned as it is. */
rv_array *rv_compacted(rv_ctx *cx, rv_array *value);
/* The same if the list is long. */
rv_array *rv_compacted_if_long(rv_ctx *cx, rv_array *value);
/* An array whose items are all arrays, packed and marked. NULL with no error for any other value. */
rv_array *rv_as_marked(rv_ctx *cx, rv_array *value);
/* `result`, marked if `source` is and if it has rows. */
rv_array *rv_marked_like(rv_ctx *cx, rv_array *result, const rv_array *source);

/* Items [start, start + length) of any array. Numbers are a view. */
rv_array *rv_run_of(rv_ctx *cx, rv_array *x, int64_t start, int64_t length);
