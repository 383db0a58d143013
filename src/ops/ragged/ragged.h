/* The paths that other functions take for packed or marked rows (array/packed.h). Each gives NULL with no error where
 * the function's general path must serve. */
#pragma once

#include "coerce/packing.h"
#include "ops/select/subscripts.h"

/* What a function does along an axis of any array. */
typedef struct rv_axis_work {
    rv_array *(*apply)(rv_ctx *cx, rv_array *x, int axis, const void *state);
    const void *state;
    bool keeps_length; /* as a scan or a sort does. Otherwise it folds. */
    bool is_opaque;    /* it must see each row alone, in order, and may give anything */
} rv_axis_work;

/* That work on ragged data, along any axis but the first. */
rv_array *rv_row_by_row(rv_ctx *cx, rv_array *x, int axis, rv_axis_work work);

/* For the arguments of an element-wise call: a packed list with the rows that they all have, and in `values` what
 * stands for each of them one level down. */
rv_array *rv_values_in_step(rv_ctx *cx, rv_array *const *args, int count, rv_array **values);

/* The subscripts are as they were written. */
rv_array *rv_index_rows(rv_ctx *cx, rv_array *x, rv_subscripts subscripts);
/* Whether what the subscripts select from marked rows is still rows. */
bool rv_selects_rows(rv_subscripts subscripts);
rv_array *rv_update_rows(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, bool in_place);
/* Assigns to each marked row that subscripts in normal form pick, as to that row alone. With `fills`, they had an
 * ellipsis. */
rv_array *rv_update_several_rows(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, bool fills);

/* `take` with two counts, but it adds no rows. */
rv_array *rv_pad_rows(rv_ctx *cx, rv_array *x, rv_array *counts, rv_array *pad);
/* `join` is the caller's concat, for the values and the offsets. */
typedef rv_array *rv_joiner(rv_ctx *cx, rv_array *const *parts, int count, int axis);
rv_array *rv_concat_rows(rv_ctx *cx, rv_array *const *parts, int count, rv_joiner *join);

/* rv_as_marked, with an error for a value that has no rows. */
rv_array *rv_rows_argument(rv_ctx *cx, rv_array *x);
/* The items of any array at valid i64 positions, with packed lists left packed. */
rv_array *rv_items_at(rv_ctx *cx, rv_array *x, rv_array *positions);

enum { RV_SHORT_ROW_BYTES = 64 };

/* A short row is copied at a fixed size, which needs no branch. So there must be that much room after `to`. */
static inline void rv_copy_row(char *to, const char *from, int64_t bytes, const char *end_of_source) {
    if (bytes <= RV_SHORT_ROW_BYTES && end_of_source - from >= RV_SHORT_ROW_BYTES) {
        __builtin_memcpy(to, from, RV_SHORT_ROW_BYTES);
    } else if (bytes) {
        __builtin_memcpy(to, from, (size_t)bytes);
    }
}
