#include "coerce/packing.h"

#include "array/scope.h"
#include "coerce/list.h"
#include "graph/view.h"
#include "run/store.h"

#include <string.h>

/* An empty row that is not marked has no further axes, like the [] that it came from. */
static rv_array *row_of(rv_ctx *cx, rv_array *list, int64_t index) {
    const int64_t *offsets = rv_offsets_of(list) + index;
    rv_array *leaves = rv_leaves_of(list);
    if (offsets[0] == offsets[1] && !list->marked && rv_is_numeric(leaves))
        return rv_with_weakness(cx, rv_new_vector(cx, leaves->dtype, 0), leaves->weak);
    return rv_run_of(cx, rv_values_of(list), offsets[0], offsets[1] - offsets[0]);
}

static rv_array *as_matrix(rv_ctx *cx, rv_array *values, int64_t rows, int64_t width) {
    int64_t shape[RV_MAX_RANK + 1] = {rows, width};
    if (rows == 0) return rv_new_untyped(cx, 1, shape);
    if (width == 0) {
        rv_array *leaves = rv_leaves_of(values);
        if (!rv_is_numeric(leaves)) return rv_new_untyped(cx, 2, shape);
        return rv_with_weakness(cx, rv_new(cx, leaves->dtype, 2, shape), leaves->weak);
    }
    memcpy(shape + 2, values->shape + 1, (size_t)(values->rank - 1) * sizeof *shape);
    return rv_with_weakness(cx, rv_reshape_node(cx, values, values->rank + 1, shape), values->weak);
}

rv_array *rv_cut_to_width(rv_ctx *cx, rv_array *offsets, rv_array *values, int64_t width, bool marked) {
    if (!values || rv_failed(cx)) return NULL;
    if (!marked && (width == 0 || (width > 0 && rv_is_numeric(values))))
        return as_matrix(cx, values, offsets->size - 1, width);
    return rv_new_packed(cx, &(rv_packing){offsets, values, width, .row = row_of}, marked);
}

rv_array *rv_cut(rv_ctx *cx, rv_array *offsets, rv_array *values, bool marked) {
    if (!offsets) return NULL;
    const int64_t *at = (const int64_t *)offsets->data;
    int64_t width = offsets->size > 1 ? at[1] : 0;
    for (int64_t i = 2; i < offsets->size && width != RV_UNEVEN; i++)
        if (at[i] - at[i - 1] != width) width = RV_UNEVEN;
    return rv_cut_to_width(cx, offsets, values, width, marked);
}

rv_array *rv_cut_like(rv_ctx *cx, const rv_array *like, rv_array *values) {
    return rv_cut_to_width(cx, rv_packing_of(like)->offsets, values, rv_packing_of(like)->width, like->marked);
}

rv_array *rv_with_leaves(rv_ctx *cx, const rv_array *like, rv_array *leaves) {
    return rv_is_packed(like) ? rv_cut_like(cx, like, rv_with_leaves(cx, rv_values_of(like), leaves)) : leaves;
}

bool rv_same_offsets(const rv_array *a, const rv_array *b) {
    const int64_t *first = rv_offsets_of(a), *second = rv_offsets_of(b);
    return a->size == b->size && (first == second || !memcmp(first, second, (size_t)(a->size + 1) * sizeof *first));
}

rv_array *rv_run_of(rv_ctx *cx, rv_array *x, int64_t start, int64_t length) {
    if (!x) return NULL;
    if (start == 0 && length == x->shape[0]) return rv_own(cx, x);
    if (rv_is_numeric(x)) return rv_sliced(cx, x, 0, start, length, 1);
    if (!rv_is_packed(x)) {
        rv_array *list = rv_new_list(cx, length);
        for (int64_t i = 0; list && i < length; i++) rv_put(cx, list, i, rv_item(cx, x, start + i));
        return rv_marked_like(cx, rv_pack(cx, list), x);
    }
    rv_array *offsets = rv_new_vector(cx, RV_I64, length + 1);
    if (!offsets) return NULL;
    const int64_t *old = rv_offsets_of(x) + start;
    for (int64_t i = 0; i <= length; i++) ((int64_t *)offsets->data)[i] = old[i] - old[0];
    return rv_cut(cx, offsets, rv_run_of(cx, rv_values_of(x), old[0], old[length] - old[0]), x->marked);
}

static bool are_alike(const rv_array *a, const rv_array *b) {
    return rv_is_dense(a) && rv_is_dense(b) && a->dtype == b->dtype && a->weak == b->weak && a->rank == b->rank &&
           !memcmp(a->shape + 1, b->shape + 1, (size_t)(a->rank - 1) * sizeof *a->shape);
}

static rv_array *joined_numbers(rv_ctx *cx, const rv_array *list, const rv_array *model, int64_t total) {
    rv_dims shape = rv_dims_from(model->shape, model->rank);
    shape.sizes[0] = total;
    rv_array *values = rv_new(cx, model->dtype, shape.rank, shape.sizes);
    for (int64_t i = 0, at = 0; i < list->size && !rv_failed(cx); at += list->cells[i++]->shape[0]) {
        rv_array *row = list->cells[i];
        if (row->size == 0) continue;
        if (row->contiguous) {
            memcpy(values->data + at * values->strides[0], row->data, (size_t)(row->size * rv_width(row->dtype)));
            continue;
        }
        rv_frame frame = rv_enter(cx, NULL);
        rv_store(cx, rv_sliced(cx, values, 0, at, row->shape[0], 1), row);
        rv_leave(cx, frame, NULL);
    }
    if (values) values->weak = model->weak, values->bare = rv_is_untyped(model);
    return values;
}

static rv_array *joined_items(rv_ctx *cx, const rv_array *list, int64_t total) {
    rv_array *items = rv_new_list(cx, total);
    for (int64_t i = 0, at = 0; i < list->size && rv_proceed(cx); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        for (int64_t k = 0; k < list->cells[i]->shape[0] && !rv_failed(cx); k++)
            rv_put(cx, items, at++, rv_item(cx, list->cells[i], k));
        rv_leave(cx, frame, NULL);
    }
    return rv_failed(cx) ? NULL : items;
}

/* Whether the row's items are arrays too, or it is a plain []. */
static bool is_nested(const rv_array *row) {
    return row->shape[0] ? row->rank > 1 || row->holds_arrays : row->rank == 1;
}

/* NULL with no error if the list has no packed form. Marked rows may be of anything, and meet in one dtype. */
static rv_array *compact(rv_ctx *cx, rv_array *list, bool marked) {
    if (!list || !list->holds_arrays || list->pending || !rv_proceed(cx)) return NULL;
    const rv_array *model = list->cells[0];
    for (int64_t i = 0; i < list->size; i++) {
        const rv_array *row = list->cells[i];
        if (rv_is_atom(row) || (!marked && (row->marked || (!row->shape[0] && row->rank > 1)))) return NULL;
        if (!model->shape[0] && (row->shape[0] || rv_is_untyped(model))) model = row;
    }
    bool alike = rv_is_dense(model), nested = true;
    for (int64_t i = 0; i < list->size; i++) {
        alike &= !list->cells[i]->shape[0] || are_alike(list->cells[i], model);
        nested &= is_nested(list->cells[i]);
    }
    rv_array *offsets = marked || alike || nested ? rv_new_vector(cx, RV_I64, list->size + 1) : NULL;
    if (!offsets) return NULL;
    int64_t *at = (int64_t *)offsets->data;
    at[0] = 0;
    for (int64_t i = 0; i < list->size; i++)
        if (__builtin_add_overflow(at[i], list->cells[i]->shape[0], &at[i + 1]))
            return rv_fail(cx, RV_ERROR_LIMIT, "the rows have more than 2^63 items in all");
    if (alike) return rv_cut(cx, offsets, joined_numbers(cx, list, model, at[list->size]), marked);

    rv_array *items = joined_items(cx, list, at[list->size]);
    if (marked) items = rv_pack(cx, items);
    rv_array *values = items && items->kind == RV_LIST ? compact(cx, items, marked) : NULL;
    return rv_cut(cx, offsets, values || !marked ? values : items, marked);
}

rv_array *rv_compacted(rv_ctx *cx, rv_array *value) {
    if (!value || value->kind != RV_LIST || value->packed) return value;
    if (value->marked) return rv_as_marked(cx, value);
    /* A copy would not show later writes to lent memory, and shared items would each be copied. */
    if (value->borrowed || !value->size || rv_holders(value->cells[0]) > (size_t)value->size / 2 + 8) return value;
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *packed = compact(cx, value, false);
    return rv_adopt(cx, rv_leave_holding(cx, frame, packed ? packed : value));
}

rv_array *rv_compacted_if_long(rv_ctx *cx, rv_array *value) {
    return value && value->size >= RV_FEWEST_PACKED_ROWS ? rv_compacted(cx, value) : value;
}

static rv_array *matrix_as_rows(rv_ctx *cx, rv_array *x) {
    int64_t rows = x->shape[0], width = x->rank > 1 ? x->shape[1] : 0, shape[RV_MAX_RANK] = {rows * width};
    rv_array *offsets = rv_new_vector(cx, RV_I64, rows + 1);
    if (!offsets) return NULL;
    for (int64_t i = 0; i <= rows; i++) ((int64_t *)offsets->data)[i] = i * width;
    int rank = (int)rv_greater(x->rank - 1, 1);
    for (int axis = 1; axis < rank; axis++) shape[axis] = x->shape[axis + 1];
    rv_array *values = rv_is_untyped(x) || !rv_is_numeric(x)
                           ? rv_new_untyped(cx, rank, shape)
                           : rv_with_weakness(cx, rv_reshape_node(cx, x, rank, shape), x->weak);
    return rv_cut_to_width(cx, offsets, values, width, true);
}

rv_array *rv_as_marked(rv_ctx *cx, rv_array *value) {
    if (!value || rv_is_atom(value)) return NULL;
    if (rv_is_packed(value)) {
        if (value->marked) return value;
        rv_array *values = rv_values_of(value);
        const rv_packing *packing = rv_packing_of(value);
        return rv_cut_to_width(cx, packing->offsets, rv_is_packed(values) ? rv_as_marked(cx, values) : values,
                               packing->width, true);
    }
    if (value->rank > 1 || value->size == 0) return matrix_as_rows(cx, value);
    return value->kind == RV_LIST && rv_known(cx, value) ? compact(cx, value, true) : NULL;
}

rv_array *rv_marked_like(rv_ctx *cx, rv_array *result, const rv_array *source) {
    rv_array *marked = result && source->marked && !result->marked ? rv_as_marked(cx, result) : NULL;
    return marked || rv_failed(cx) ? marked : result;
}
