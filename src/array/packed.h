/* A packed list stores its rows as offsets into one array of values, which may be a node, or packed in turn.
 *
 * It is an RV_LIST that has no cells until rv_given asks for them. So a function with no quick path sees an ordinary
 * list, and rv_leave hands a packed result as it is only to a caller that is recording, or to the user. The offsets and
 * values stay as they are when the cells come, since other threads may be reading them. */
#pragma once

#include "array/value.h"

enum { RV_UNEVEN = -1 };

typedef struct rv_packing {
    rv_array *offsets; /* contiguous i64 of its own, one more than the rows: from 0 up to the length of `values` */
    rv_array *values;
    int64_t width; /* the length that all the rows have, or RV_UNEVEN */
    rv_array *(*row)(rv_ctx *cx, rv_array *list, int64_t index);
    /* rv_new_packed fills these. */
    void (*give_cells)(rv_ctx *cx, rv_array *list);
    atomic_int stage; /* how far the cells have come */
} rv_packing;

static inline bool rv_is_packed(const rv_array *value) { return value->packed && value->kind == RV_LIST; }
static inline rv_packing *rv_packing_of(const rv_array *list) { return (rv_packing *)(list->shape + 2); }
static inline rv_array *rv_values_of(const rv_array *list) { return rv_packing_of(list)->values; }
static inline const int64_t *rv_offsets_of(const rv_array *list) {
    return (const int64_t *)rv_packing_of(list)->offsets->data;
}

/* The values under all the levels of offsets. Any other value is its own. */
static inline rv_array *rv_leaves_of(const rv_array *value) {
    while (rv_is_packed(value)) value = rv_values_of(value);
    return (rv_array *)value;
}

rv_array *rv_new_packed(rv_ctx *cx, const rv_packing *packing, bool marked);
