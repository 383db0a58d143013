/* The public functions that assign. */
#include "ops/select/update.h"

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/columns.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "coerce/types.h"
#include "ops/ragged/ragged.h"
#include "ops/select/gather.h"
#include "ops/select/normal_form.h"

#include <string.h>

static rv_array *with_field(rv_ctx *cx, rv_array *record, rv_array *name, rv_array *value) {
    if (!name) return rv_fail(cx, RV_ERROR_TYPE, "only a field of a record can be assigned, by its name");
    int64_t count = record->size, field = rv_find_field(record, name->data, name->size);
    rv_array **values = rv_scratch(cx, 2 * (count + 1), sizeof *values);
    if (!values) return NULL;
    rv_array **names = values + count + 1;
    memcpy(values, record->cells, count * sizeof *values);
    memcpy(names, rv_field_names(record), count * sizeof *names);
    if (field < 0) field = count++;
    names[field] = name;
    values[field] = value;
    return rv_new_record(cx, names, values, count);
}

/* Whether the subscripts reach one item, whose place the value takes whether or not x is rectangular. */
static bool replaces_one_item(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, const rv_dims *value_shape) {
    if (rv_count_axes(subscripts).made > 0) return false;
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *item = rv_select(cx, x, subscripts);
    rv_dims shape = {0};
    if (item) rv_measure(item, RV_ATOMS, &shape);
    rv_leave(cx, frame, NULL);
    return shape.rank == 0 || (shape.rank == value_shape->rank &&
                               memcmp(shape.sizes, value_shape->sizes, shape.rank * sizeof(int64_t)) == 0);
}

/* An `any` array is updated as NumPy's object arrays are: its shape is that of its leading rectangular axes, the value
 * broadcasts over those, and each cell takes its part whole. Finding that shape takes a walk, so it is put off. */
static rv_array *update_list(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, bool in_place) {
    rv_axis_counts axes = rv_count_axes(subscripts);
    rv_dims shape = {0}, value_shape;
    rv_measure(value, RV_ATOMS, &value_shape);
    if (!replaces_one_item(cx, x, subscripts, &value_shape)) rv_measure(x, RV_ATOMS, &shape);
    int depth = (int)rv_greater(axes.used, shape.rank);
    for (int rank = value_shape.rank; rank > 0 && rank < axes.made + depth - axes.used; rank++)
        value = rv_list(cx, &value, 1);
    return rv_marked_like(cx, rv_assign_at(cx, x, subscripts, value, depth, in_place && !x->marked), x);
}

/* Whether x may be overwritten. What could fail after that is ruled out now: storing the value past the limit on
 * nesting, and passing x to the caller's frame. */
static bool claim(rv_ctx *cx, rv_array *x, const rv_array *value, int count) {
    return rv_is_exclusive(x) && value != x && value->nesting + count < RV_MAX_NESTING && rv_own(cx, x);
}

static rv_array *update(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, bool in_place) {
    rv_assignment assignment = {value, x->dtype, .in_place = in_place};
    rv_array *node = rv_assign_node(cx, x, subscripts, &assignment);
    if (node || !rv_compute_selection(cx, x, subscripts) || !rv_given(cx, assignment.value)) return node;
    assignment.in_place = in_place && claim(cx, x, value, subscripts.count);
    if (rv_is_dense(x)) return rv_assign_dense(cx, x, subscripts, assignment);
    return rv_failed(cx) ? NULL : update_list(cx, x, subscripts, value, assignment.in_place);
}

/* Whether an axis of length 1 in `value` would stretch over an item, along an axis that no subscript names. Were x
 * ragged, the value would replace that item, so the result would depend on whether its lengths happen to be equal. */
static bool stretches_over_item(const rv_array *x, rv_axis_counts axes, const rv_array *value) {
    rv_dims given, shape;
    rv_measure(value, RV_ATOMS, &given);
    bool has_one = false;
    for (int i = 0; i < given.rank; i++) has_one |= given.sizes[i] == 1;
    if (!has_one) return false;
    rv_measure(x, RV_ATOMS, &shape);
    int rank = axes.made + shape.rank - axes.used, missing = (int)rv_greater(rank - given.rank, 0);
    /* A value with too few axes cannot be one item for each of several. */
    if (axes.made > 0 && missing > 0) return false;
    for (int axis = axes.made + missing; axis < rank; axis++)
        if (given.sizes[axis - missing] == 1 && shape.sizes[axis - axes.made + axes.used] != 1) return true;
    return false;
}

static rv_array *index_update(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, bool in_place) {
    if (!rv_present(cx, x) || !rv_present(cx, value) ||
        !rv_check_subscript_count(cx, subscripts.items, subscripts.count))
        return NULL;
    if (x->kind == RV_RECORD) return with_field(cx, x, rv_field_name_in(subscripts), value);
    rv_array *rows = rv_update_rows(cx, x, subscripts, value, in_place);
    if (rows || !rv_given_or_node(cx, x) || !rv_given_or_node(cx, value)) return rows;
    bool fills = subscripts.count == 0;
    for (int i = 0; i < subscripts.count; i++) fills |= subscripts.items[i].kind == RV_ELLIPSIS;
    if (!rv_from_brackets(cx, x, &subscripts)) return NULL;
    rows = rv_update_several_rows(cx, x, subscripts, value, fills);
    if (rows || rv_failed(cx)) return rows;
    if (fills || rv_is_atom(value)) return update(cx, x, subscripts, value, in_place);
    rv_axis_counts axes = rv_count_axes(subscripts);
    if (stretches_over_item(x, axes, value))
        return rv_fail(cx, RV_ERROR_SHAPE,
                       "%s could replace an item or fill it: write set(x, [i], v, depth=%d) to replace, or x[i, :] = v "
                       "to fill",
                       rv_describe(value).text, axes.used);
    rv_array *result = update(cx, x, subscripts, value, in_place);
    if (cx->status == RV_ERROR_SHAPE && axes.made == 0)
        rv_elaborate(cx, "; set(x, [i], v, depth=%d) replaces an item with one of any shape", axes.used);
    return result;
}

static rv_array *set(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count, rv_array *value, int depth,
                     bool in_place) {
    rv_subscripts subscripts;
    if (!rv_given_or_node(cx, a) || !rv_given_or_node(cx, value) ||
        !rv_from_selectors(cx, selectors, count, &subscripts))
        return NULL;
    if (depth < 0) return rv_fail(cx, RV_ERROR_VALUE, "depth %d is negative", depth);
    int used = rv_count_axes(subscripts).used;
    if (used > depth) return rv_fail(cx, RV_ERROR_VALUE, "selectors for %d axes go past depth %d", used, depth);
    if (count > 0 && rv_keeps_shape(a, subscripts, value, depth)) {
        rv_assignment assignment = {value, rv_common_type((rv_array *[]){a, value}, 2), true, in_place};
        rv_array *node = rv_assign_node(cx, a, subscripts, &assignment);
        if (node) return node;
    }
    if (!rv_compute_selection(cx, a, subscripts) || !rv_given(cx, value)) return NULL;
    /* A function could keep a reference to what it is shown. */
    for (int i = 0; i < count; i++) in_place &= !rv_is_predicate(&subscripts.items[i]);
    in_place = in_place && a->kind != RV_RECORD && !a->marked && claim(cx, a, value, count);
    return rv_marked_like(cx, rv_assign_at(cx, rv_array_argument(cx, a), subscripts, value, depth, in_place), a);
}

/* Without broadcasting, updates have the shape of the selection, with or without the axes before the mask. */
static bool check_exact_updates(rv_ctx *cx, rv_array *tensor, rv_subscripts subscripts, rv_array *updates) {
    int axis = subscripts.count - 1;
    rv_array *mask = subscripts.items[axis].at;
    rv_dims shape, given;
    rv_measure(tensor, RV_ATOMS, &shape);
    if (!rv_check_mask(cx, mask, (int)rv_greater(shape.rank - axis, 0), shape.sizes + rv_lesser(axis, shape.rank)))
        return false;
    const rv_bits *bits = rv_pack_mask(cx, mask);
    if (!bits) return false;
    shape.rank -= mask->rank - 1;
    memmove(shape.sizes + axis, shape.sizes + axis + mask->rank - 1, (shape.rank - axis) * sizeof(int64_t));
    shape.sizes[axis] = bits->trues;

    rv_measure(updates, rv_is_numeric(tensor) ? RV_ATOMS : shape.rank, &given);
    int lead = shape.rank - given.rank;
    if ((lead == 0 || lead == axis) && memcmp(given.sizes, shape.sizes + lead, given.rank * sizeof(int64_t)) == 0)
        return true;
    return rv_fail(cx, RV_ERROR_SHAPE, "without broadcast, updates of shape %s do not fit the selection's shape %s",
                   rv_describe_dims(given.rank, given.sizes).text, rv_describe_dims(shape.rank, shape.sizes).text);
}

static rv_array *mask_update(rv_ctx *cx, rv_array *tensor, rv_array *mask, rv_array *updates, int axis,
                             bool broadcast) {
    rv_subscripts subscripts;
    if (!rv_subscripts_on_axis(cx, tensor, rv_as_mask(cx, mask), axis, &subscripts)) return NULL;
    if (rv_is_numeric(tensor)) updates = rv_array_or_node(cx, updates);
    if (!updates || (!broadcast && !check_exact_updates(cx, tensor, subscripts, updates))) return NULL;
    rv_array *rows = rv_update_several_rows(cx, tensor, subscripts, updates, false);
    return rows || rv_failed(cx) ? rows : update(cx, tensor, subscripts, updates, false);
}

rv_array *rv_boolean_mask_update(rv_ctx *cx, rv_array *tensor, rv_array *mask, rv_array *updates, int axis,
                                 bool broadcast) {
    rv_frame frame = rv_enter_with_complex(cx, "booleanMaskUpdate");
    if (axis == 0 || axis == -2) {
        rv_array *tables[] = {tensor, updates};
        if (rv_match_tables(cx, tables, 2)) updates = tables[1];
    }
    tensor = rv_array_or_node(cx, tensor);
    bool given = rv_given_or_node(cx, mask) && rv_given_or_node(cx, updates);
    return rv_leave_strong(cx, frame, given ? mask_update(cx, tensor, mask, updates, axis, broadcast) : NULL);
}

rv_array *rv_set(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count, rv_array *value, int depth) {
    rv_frame frame = rv_enter_with_complex(cx, "set");
    return rv_leave_strong(cx, frame, set(cx, a, selectors, count, value, depth, false));
}

rv_array *rv_set_in_place(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count, rv_array *value, int depth) {
    rv_frame frame = rv_enter_with_complex(cx, "set");
    return rv_leave_strong(cx, frame, set(cx, a, selectors, count, value, depth, true));
}

rv_array *rv_index_update(rv_ctx *cx, rv_array *x, const rv_subscript *subscripts, int count, rv_array *value) {
    rv_frame frame = rv_enter_with_complex(cx, "index assignment");
    return rv_leave_strong(cx, frame, index_update(cx, x, (rv_subscripts){subscripts, count}, value, false));
}

rv_array *rv_index_update_in_place(rv_ctx *cx, rv_array *x, const rv_subscript *subscripts, int count,
                                   rv_array *value) {
    rv_frame frame = rv_enter_with_complex(cx, "index assignment");
    return rv_leave_strong(cx, frame, index_update(cx, x, (rv_subscripts){subscripts, count}, value, true));
}
