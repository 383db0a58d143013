/* A view keeps all of its parent alive. Where a value is to last, a small one is therefore copied. */
#pragma once

#include "array/value.h"

/* Whether a value views a small part of a large array or list of Ravel's own. */
static inline bool rv_pins(const rv_array *value) {
    enum { LARGE_BYTES = 1 << 16, SMALL_PART = 8 };
    if (value->is_slice) return value->size * SMALL_PART < rv_owner_of_cells(value)->cell_count;
    if (!rv_is_dense(value) || !value->cell_count || value->borrowed) return false;
    int64_t whole = value->cells[0]->size * rv_width(value->cells[0]->dtype);
    return whole >= LARGE_BYTES && value->size * rv_width(value->dtype) <= whole / SMALL_PART;
}

/* The same for numbers, if nothing else holds the parent. The copy then costs a fraction of what making that did. */
static inline bool rv_alone_pins(const rv_array *value) {
    return rv_is_dense(value) && rv_pins(value) && rv_holders(value->cells[0]) == 1;
}

/* A copy of numbers that pin their parent. Any other value is returned as it is. */
rv_array *rv_unpinned(rv_ctx *cx, rv_array *value);
