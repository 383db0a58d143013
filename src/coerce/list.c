/* How far nested lists are rectangular, and their items. */
#include "coerce/list.h"
#include "array/describe.h"
#include "array/packed.h"
#include "array/scope.h"
#include "coerce/copy.h"
#include "graph/arrange.h"
#include "graph/view.h"

#include <stdio.h>
#include <string.h>

/* The shape that the first items suggest. */
static void guess_shape(const rv_array *value, int depth, rv_dims *shape) {
    int most = (int)rv_lesser(depth, RV_MAX_RANK);
    for (shape->rank = 0;; value = value->cells[0]) {
        for (int i = 0; i < value->rank && shape->rank < most; i++) shape->sizes[shape->rank++] = value->shape[i];
        if (!rv_has_cells(value) || shape->rank == most) return;
    }
}

/* Cuts `shape` down to the axes that `value`, found at `level`, agrees with. Returns whether it agrees all the way. */
static bool agrees(const rv_array *value, int level, int depth, rv_dims *shape) {
    for (int i = 0; i < value->rank && level < depth; i++, level++) {
        if (level >= shape->rank) return false;
        if (value->shape[i] == shape->sizes[level]) continue;
        shape->rank = level;
        return false;
    }
    if (level == depth) return true;
    if (!rv_has_cells(value)) {
        bool whole = level == shape->rank;
        shape->rank = level;
        return whole;
    }
    if (!value->holds_arrays) return agrees(value->cells[0], level, depth, shape);
    bool all = true;
    for (int64_t i = 0; i < value->size && (all || shape->rank > level); i++)
        if (i == 0 || value->cells[i] != value->cells[i - 1]) all &= agrees(value->cells[i], level, depth, shape);
    return all;
}

static bool measure_cells(const rv_array *value, int depth, rv_dims *shape) {
    guess_shape(value, depth, shape);
    return !rv_has_cells(value) || agrees(value, 0, depth, shape);
}

bool rv_measure(const rv_array *value, int depth, rv_dims *shape) {
    if (!value->marked && !rv_is_packed(value)) return measure_cells(value, depth, shape);
    if (depth < 2 || value->marked || rv_packing_of(value)->width == RV_UNEVEN) {
        shape->rank = depth > 0;
        shape->sizes[0] = value->size;
        return depth < 2 || value->size == 0;
    }
    bool whole = rv_measure(rv_values_of(value), (int)rv_lesser(depth, RV_MAX_RANK) - 1, shape);
    memmove(shape->sizes + 1, shape->sizes, (size_t)shape->rank++ * sizeof *shape->sizes);
    shape->sizes[0] = value->size;
    shape->sizes[1] = rv_packing_of(value)->width;
    return whole;
}

rv_dims rv_dims_of(const rv_array *value) {
    rv_dims shape = {0};
    if (value) rv_measure(value, RV_ATOMS, &shape);
    return shape;
}

/* Follows the first item that disagrees with those before it, as far down as it goes. */
static void report_ragged(rv_ctx *cx, const rv_array *value, int depth) {
    char path[160] = "";
    rv_dims expected, trial;
    guess_shape(value, depth, &expected);
    int level = 0;
    for (; rv_has_cells(value) && level < expected.rank && value->size == expected.sizes[level]; level++) {
        int64_t i = 0;
        while (i < value->size - 1 && (trial = expected, agrees(value->cells[i], level + 1, depth, &trial))) i++;
        snprintf(path + strlen(path), sizeof path - strlen(path), "[%lld]", (long long)i);
        value = value->cells[i];
    }
    if (level == RV_MAX_RANK) {
        rv_fail(cx, RV_ERROR_LIMIT, "the rank is past the limit of %d", RV_MAX_RANK);
        return;
    }
    rv_fail(cx, RV_ERROR_SHAPE, "the value is ragged: item %s is %s, where the first has shape %s", path,
            rv_describe(value).text, rv_describe_dims(expected.rank - level, expected.sizes + level).text);
}

bool rv_check_rectangular(rv_ctx *cx, const rv_array *value, int depth, rv_dims *shape) {
    if (!rv_given(cx, value)) return false;
    if (measure_cells(value, depth, shape)) return true;
    report_ragged(cx, value, depth);
    return false;
}

static const rv_array *first_filled(const rv_array *value) {
    value = rv_leaves_of(value);
    if (value->kind != RV_LIST) return value->rank && !value->size ? NULL : value;
    const rv_array *found = NULL;
    for (int64_t i = 0; !found && i < value->size; i++) found = first_filled(value->cells[i]);
    return found;
}

bool rv_is_all_weak(const rv_array *value) {
    if (value) value = rv_leaves_of(value);
    if (!value || !rv_has_cells(value)) return value && value->weak;
    for (int64_t i = 0; i < value->size; i++)
        if (!rv_is_all_weak(value->cells[i])) return false;
    return true;
}

static bool holds_only_strings(const rv_array *value) {
    if (!rv_has_cells(value)) return value->kind == RV_STRING || (value->rank && !value->size);
    for (int64_t i = 0; i < value->size; i++)
        if (!holds_only_strings(value->cells[i])) return false;
    return true;
}

bool rv_check_comparable(rv_ctx *cx, const rv_array *a, const rv_array *b) {
    if (!a || !b) return false;
    const rv_array *text = a->kind == RV_LIST ? a : b, *numbers = text == a ? b : a;
    if (text->kind != RV_LIST || numbers->dtype == RV_ANY || numbers->size == 0) return true;
    const rv_array *first = holds_only_strings(text) ? first_filled(text) : NULL;
    return !first || rv_fail(cx, RV_ERROR_TYPE, "cannot compare %s with an array of nothing but strings, such as %s",
                             rv_describe(numbers).text, rv_describe(first).text);
}

rv_array *rv_zero_of(rv_ctx *cx, rv_array *value) {
    if (!rv_present(cx, value)) return NULL;
    const rv_array *like = value->kind == RV_LIST ? first_filled(value) : value;
    if (like && like->kind == RV_STRING) return rv_new_string(cx, 0);
    if (!like || like->dtype == RV_ANY) return rv_int(cx, 0);
    rv_array *zero = rv_scalar(cx, like->dtype, (uint64_t[2]){0});
    if (zero) zero->weak = like->weak;
    return zero;
}

static rv_array *empties_like(rv_ctx *cx, rv_array *value, const rv_array *like) {
    if (rv_is_untyped(value) && !rv_is_dense(like)) return rv_new_empty_list(cx, value->rank, value->shape);
    if (rv_is_untyped(value))
        return rv_with_weakness(cx, rv_new(cx, like->dtype, value->rank, value->shape), like->weak);
    if (!rv_has_cells(value)) return value;
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *list = rv_new_list(cx, value->size);
    for (int64_t i = 0; i < value->size && rv_proceed(cx); i++)
        rv_put(cx, list, i, empties_like(cx, value->cells[i], like));
    return rv_leave(cx, frame, list);
}

static bool holds_untyped(const rv_array *value) {
    for (int64_t i = 0; rv_has_cells(value) && i < value->size; i++)
        if (holds_untyped(value->cells[i])) return true;
    return rv_is_untyped(value);
}

rv_array *rv_with_typed_empties(rv_ctx *cx, rv_array *value) {
    const rv_array *like = value && rv_has_cells(value) && holds_untyped(value) ? first_filled(value) : NULL;
    return like && like->dtype != RV_I64 && (rv_is_dense(like) || like->kind == RV_STRING)
               ? empties_like(cx, value, like)
               : value;
}

static rv_array *packed_row(rv_ctx *cx, rv_array *list, int64_t index) {
    rv_frame frame = rv_enter(cx, NULL);
    return rv_leave(cx, frame, rv_packing_of(list)->row(cx, list, index));
}

rv_array *rv_item(rv_ctx *cx, rv_array *array, int64_t index) {
    if (!rv_known(cx, array)) return NULL;
    if (rv_is_atom(array)) return rv_fail(cx, RV_ERROR_TYPE, "%s has no items", rv_describe(array).text);
    int64_t length = array->shape[0];
    if (index < -length || index >= length)
        return rv_fail(cx, RV_ERROR_INDEX, "index %lld is out of range for length %lld", (long long)index,
                       (long long)length);
    if (index < 0) index += length;
    if (rv_is_dense(array) && array->rank > 1) return rv_picked(cx, array, 0, index);
    if (rv_is_dense(array)) return rv_atom_at(cx, array, array->data + index * array->strides[0]);
    if (array->packed) return packed_row(cx, array, index);
    return array->size ? rv_own(cx, array->cells[index]) : rv_new_empty_list(cx, array->rank - 1, array->shape + 1);
}

rv_array *rv_item_or_node(rv_ctx *cx, rv_array *array, int64_t index) {
    return rv_is_node(array) ? rv_item_node(cx, array, index) : rv_item(cx, array, index);
}
