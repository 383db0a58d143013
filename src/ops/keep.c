/* Keeping a value: whatever in it is borrowed or pins a parent is copied, and the rest is shared. */
#include "ops/keep.h"

#include "array/function.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/packing.h"

#include <string.h>

static rv_array *owned_form(rv_ctx *cx, rv_array *value);

static rv_array *with_owned_fields(rv_ctx *cx, const rv_array *record) {
    rv_array **values = rv_scratch(cx, record->size, sizeof *values);
    for (int64_t i = 0; i < record->size && !rv_failed(cx); i++) values[i] = owned_form(cx, record->cells[i]);
    return rv_new_record(cx, rv_field_names(record), values, record->size);
}

static rv_array *with_owned_cells(rv_ctx *cx, rv_array *value) {
    if (!rv_proceed(cx)) return NULL;
    if (value->kind == RV_RECORD) return with_owned_fields(cx, value);
    int64_t bytes = value->kind == RV_FUNCTION ? ((rv_fn_head *)value->data)->data_bytes : 0;
    rv_array *copy = value->kind == RV_LIST ? rv_new_list(cx, value->size)
                                            : rv_new_value(cx, value->kind, 0, value->cell_count, bytes);
    if (!copy) return NULL;
    memcpy(copy->data, value->data, (size_t)bytes);
    copy->size = value->size;
    copy->lazy = value->lazy;
    copy->marked = value->marked;
    for (int64_t i = 0; i < value->cell_count; i++)
        if (value->cells[i] && !rv_put(cx, copy, i, owned_form(cx, value->cells[i]))) return NULL;
    return copy;
}

rv_array *rv_unpinned(rv_ctx *cx, rv_array *value) {
    if (!rv_is_dense(value) || !rv_pins(value)) return value;
    rv_array *copy = rv_copy(cx, value, value->dtype);
    if (copy) copy->weak = value->weak, copy->bare = value->bare;
    return copy;
}

/* A function has seen to its own variables. */
static bool holds_a_pin(rv_ctx *cx, const rv_array *value) {
    value = rv_leaves_of(value);
    if (rv_pins(value)) return true;
    if (!value->nesting || !rv_proceed(cx)) return false;
    for (int64_t i = 0; i < value->size; i++)
        if ((!i || value->cells[i] != value->cells[i - 1]) && holds_a_pin(cx, value->cells[i])) return true;
    return false;
}

static rv_array *owned_form(rv_ctx *cx, rv_array *value) {
    if (!value->borrowed && !holds_a_pin(cx, value)) return value;
    if (rv_is_dense(value)) return value->borrowed ? rv_unborrowed(cx, value) : rv_unpinned(cx, value);
    if (!rv_is_packed(value)) return with_owned_cells(cx, value);
    rv_array *offsets = owned_form(cx, rv_packing_of(value)->offsets);
    return rv_cut(cx, offsets, owned_form(cx, rv_values_of(value)), value->marked);
}

rv_array *rv_keep(rv_ctx *cx, rv_array *value) {
    rv_frame frame = rv_enter_with_complex(cx, "keep");
    rv_array *owned = rv_known(cx, value) ? owned_form(cx, value) : NULL;
    rv_array *kept = rv_failed(cx) ? NULL : rv_share(owned);
    rv_leave(cx, frame, NULL);
    return kept;
}
