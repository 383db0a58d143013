/* A value with room is a view of the start of a longer array, or a slice of a longer list. The first append gives it
 * none, since many are the only one, and marks it. Later ones add half as much again. */
#include "ops/arrange/append.h"

#include "array/scope.h"
#include "coerce/columns.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/ragged/ragged.h"

#include <ravel/arrange.h>
#include <string.h>

/* Whether an append is worth keeping room for. */
static bool adds_little(const rv_array *owner, int64_t length, int64_t added) {
    return added <= (owner->grows ? length : length / 4);
}

static int64_t capacity_for(const rv_array *owner, int64_t length) { return length + (owner->grows ? length / 2 : 0); }

/* The length that a part adds along the axis, or -1 if it does not fit. */
static int64_t length_added(const rv_array *x, const rv_array *part, int axis) {
    if (!rv_is_numeric(part)) return -1;
    if (rv_is_atom(part)) return x->rank == 1 ? 1 : -1;
    for (int i = 0; i < x->rank; i++)
        if (part->rank != x->rank || (i != axis && part->shape[i] != x->shape[i])) return -1;
    return part->shape[axis];
}

/* Whether x is the start of its owner, which is longer along the axis alone. */
static bool has_room(const rv_array *x, const rv_array *owner, int axis, int64_t length) {
    if (!owner->grows || x->dtype != owner->dtype || length_added(x, owner, axis) < length) return false;
    int64_t offset = x->data - owner->data, step = rv_around_axis(owner, axis).inner * rv_width(x->dtype);
    bool is_aligned = offset == 0 || (axis == 0 && offset % step == 0);
    return is_aligned && offset / step + length <= owner->shape[axis] &&
           memcmp(x->strides, owner->strides, (size_t)x->rank * sizeof *x->strides) == 0;
}

/* Copies a contiguous part to that position along the axis of `out`, which starts inside `owner`. */
static void place(char *out, const rv_array *owner, int axis, int64_t position, const rv_array *part, int64_t length) {
    rv_around around = rv_around_axis(owner, axis);
    int64_t step = around.inner * rv_width(owner->dtype);
    for (int64_t lane = 0; lane < around.outer; lane++)
        memcpy(out + (lane * around.length + position) * step, part->data + lane * length * step,
               (size_t)(length * step));
}

/* Each of these returns NULL with no error, and no change, to leave the work to rv_concat. */

static rv_array *append_numbers(rv_ctx *cx, rv_array *const *arrays, int count, int axis) {
    rv_array *x = arrays[0], *owner = rv_owner_of_elements(x);
    if (axis < 0) axis += x->rank;
    if (axis < 0 || axis >= x->rank || !x->size || x->borrowed || rv_holders(owner) != 1) return NULL;
    int64_t filled = x->shape[axis], length = filled;
    for (int i = 1; i < count; i++) {
        int64_t added = length_added(x, arrays[i], axis);
        if (added < 0 || !adds_little(owner, filled, added)) return NULL;
        length += added;
    }
    if (rv_common_type(arrays, count) != x->dtype) return NULL;

    int64_t shape[RV_MAX_RANK];
    memcpy(shape, x->shape, (size_t)x->rank * sizeof *shape);
    char *start = x->data;
    if (!has_room(x, owner, axis, length)) {
        shape[axis] = capacity_for(owner, length);
        const rv_array *old = rv_as(cx, x, x->dtype);
        if (!old || !(owner = rv_new(cx, x->dtype, x->rank, shape))) return NULL;
        owner->grows = true;
        start = owner->data;
        place(start, owner, axis, 0, old, filled);
    }
    for (int i = 1; i < count; i++) {
        const rv_array *part = rv_fit(cx, arrays[i], x->dtype);
        if (!part) return NULL;
        place(start, owner, axis, filled, part, length_added(x, part, axis));
        filled += length_added(x, part, axis);
    }
    shape[axis] = length;
    return rv_new_view(cx, owner, start, x->rank, shape, owner->strides);
}

/* Whether rv_concat would add a part's items to the list, and not refuse their shape. The list is only measured if its
 * first item does not settle that, and then it soon turns out to be ragged, or this is the last append. */
static bool takes_items_of(const rv_array *list, const rv_array *part) {
    rv_dims first, shape = {1, {1}};
    if (!rv_measure(list->cells[0], RV_ATOMS, &first) || (part->rank && !rv_measure(part, RV_ATOMS, &shape)))
        return true;
    if (shape.rank == first.rank + 1 && memcmp(shape.sizes + 1, first.sizes, (size_t)first.rank * sizeof(int64_t)) == 0)
        return true;
    return !rv_measure(list, RV_ATOMS, &shape);
}

static rv_array *append_items(rv_ctx *cx, rv_array *const *arrays, int count) {
    rv_array *list = arrays[0], *owner = rv_owner_of_cells(list);
    if (!list->size || list->borrowed || !rv_is_exclusive(list) || !rv_all_given(cx, arrays, count)) return NULL;
    int64_t length = list->size;
    for (int i = 1; i < count; i++) {
        int64_t added = rv_is_atom(arrays[i]) ? 1 : arrays[i]->shape[0];
        if (!adds_little(owner, list->size, added) || arrays[i]->borrowed || rv_is_numeric_table(arrays[i]) ||
            !takes_items_of(list, arrays[i]))
            return NULL;
        length += added;
    }
    int64_t start = list->cells - owner->cells, filled = list->size;
    if (start + length > owner->size) {
        rv_array *larger = rv_new_list(cx, capacity_for(owner, length));
        if (!larger) return NULL;
        larger->grows = true;
        for (int64_t i = 0; i < filled; i++) larger->cells[i] = rv_share(list->cells[i]);
        owner = larger;
        start = 0;
    }
    rv_array *longer = rv_new_slice(cx, list, owner, start, length);
    for (int i = 1; i < count && longer; i++)
        for (int64_t item = 0; item < (rv_is_atom(arrays[i]) ? 1 : arrays[i]->shape[0]); item++)
            rv_put(cx, longer, filled++, rv_is_atom(arrays[i]) ? arrays[i] : rv_item(cx, arrays[i], item));
    return rv_failed(cx) ? NULL : rv_pack(cx, longer);
}

/* The length of a field as a column, where an atom is one row. */
static int64_t rows_in(const rv_array *field) { return field->lazy ? -2 : rv_is_atom(field) ? -1 : field->shape[0]; }

static rv_array *append_rows(rv_ctx *cx, rv_array *table, const rv_array *more) {
    if (more->kind != RV_RECORD || more->size != table->size || !table->size || table->borrowed) return NULL;
    rv_array **columns = rv_scratch(cx, table->size, sizeof *columns);
    for (int64_t i = 0; columns && i < table->size; i++) {
        const rv_array *name = rv_field_name(table, i);
        int64_t found = rv_find_field(more, name->data, (size_t)name->size);
        if (found < 0 || rows_in(table->cells[i]) < 0 || rows_in(table->cells[i]) != rows_in(table->cells[0]))
            return NULL;
        columns[i] = more->cells[found];
        if (columns[i]->lazy || columns[i]->kind == RV_RECORD || rows_in(columns[i]) != rows_in(more->cells[0]))
            return NULL;
        if (rv_common_type_would_round(cx, (rv_array *[]){table->cells[i], columns[i]}, 2)) return NULL;
    }
    for (int64_t i = 0; i < table->size && !rv_failed(cx); i++) {
        cx->recording = table->cells[i]->packed; /* or such a column would be given cells */
        columns[i] = rv_concat_in_place(cx, (rv_array *[]){table->cells[i], columns[i]}, 2, 0);
        if (!columns[i]) rv_elaborate(cx, ", in column \"%.60s\"", rv_field_name(table, i)->data);
    }
    return rv_failed(cx) ? NULL : rv_new_record(cx, rv_field_names(table), columns, table->size);
}

static rv_array *append(rv_ctx *cx, rv_array *const *arrays, int count, int axis) {
    if (count < 2 || !rv_all_present(cx, arrays, count) || arrays[0]->pending || rv_holders(arrays[0]) != 1)
        return NULL;
    if (arrays[0]->kind == RV_RECORD) return axis == 0 && count == 2 ? append_rows(cx, arrays[0], arrays[1]) : NULL;
    if (arrays[0]->marked && rv_is_packed(arrays[0]) && axis == 0)
        return rv_concat_rows(cx, arrays, count, rv_concat_in_place);
    for (int i = 0; i < count; i++)
        if (arrays[i]->marked || arrays[i]->packed) return NULL;
    if (rv_is_dense(arrays[0])) return append_numbers(cx, arrays, count, axis);
    return arrays[0]->kind == RV_LIST && axis == 0 ? append_items(cx, arrays, count) : NULL;
}

rv_array *rv_concat_in_place(rv_ctx *cx, rv_array *const *arrays, int count, int axis) {
    rv_frame frame = rv_enter_with_complex(cx, "concat");
    rv_array *result = rv_leave(cx, frame, append(cx, arrays, count, axis));
    return result ? result : rv_concat(cx, arrays, count, axis);
}
