/* The public functions that select and assign. Each checks its arguments, and turns them into subscripts in normal form
 * (see subscripts.h). */
#include "array/describe.h"
#include "array/scope.h"
#include "coerce/cells.h"
#include "coerce/columns.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/ragged/ragged.h"
#include "ops/select/gather.h"
#include "ops/select/subscripts.h"
#include "ops/select/update.h"

#include <string.h>

/* No value has more axes than this, and so no recursion on subscripts goes deeper. */
enum { MOST_SUBSCRIPTS = RV_MAX_NESTING + RV_MAX_RANK };

static bool check_count(rv_ctx *cx, const void *items, int count) {
    if (count < 0 || count > MOST_SUBSCRIPTS)
        return rv_fail(cx, RV_ERROR_LIMIT, "%d subscripts are not from 0 to %d", count, MOST_SUBSCRIPTS);
    return count == 0 || rv_given(cx, items);
}

/* That many subscripts, each of which takes its whole axis. */
static rv_subscript *whole_axes(rv_ctx *cx, int count) {
    rv_subscript *items = rv_scratch(cx, count, sizeof *items);
    for (int i = 0; items && i < count; i++) items[i] = (rv_subscript){.kind = RV_SLICE};
    return items;
}

static rv_array *as_mask(rv_ctx *cx, rv_array *mask) {
    /* An empty list is i64, whatever it would have held. */
    if (mask->dtype == RV_I64 && mask->size == 0) return rv_as(cx, mask, RV_BOOL);
    if (mask->kind == RV_LIST) mask = rv_numbers(cx, mask);
    if (!mask || (mask->dtype == RV_BOOL && mask->rank > 0)) return mask;
    return rv_fail(cx, RV_ERROR_TYPE, "a mask must be a bool array of rank 1 or more, not %s", rv_describe(mask).text);
}

static rv_array *as_mask_or_indices(rv_ctx *cx, rv_array *at) {
    return at->dtype == RV_BOOL ? as_mask(cx, at) : rv_as_indices(cx, at, "an index");
}

/* Subscripts that apply `at` to one axis of x. */
static bool on_axis(rv_ctx *cx, rv_array *x, rv_array *at, int axis, rv_subscripts *subscripts) {
    if (!x || !at) return false;
    if (rv_is_atom(x)) return rv_fail(cx, RV_ERROR_SHAPE, "%s has no axis to select from", rv_describe(x).text);
    if (!rv_check_axis(cx, &axis, axis == 0 ? x->rank : rv_deepest(x))) return false;
    rv_subscript *items = whole_axes(cx, axis + 1);
    if (!items) return false;
    items[axis] = (rv_subscript){.kind = RV_AT, .at = at};
    *subscripts = (rv_subscripts){items, axis + 1};
    return true;
}

static rv_array *select_on_axis(rv_ctx *cx, rv_array *x, rv_array *at, int axis) {
    rv_subscripts subscripts;
    if (!on_axis(cx, x, at, axis, &subscripts)) return NULL;
    rv_array *result = rv_select(cx, x, subscripts);
    return rv_selects_rows(subscripts) ? rv_marked_like(cx, result, x) : result;
}

static bool from_selectors(rv_ctx *cx, rv_array *const *selectors, int count, rv_subscripts *subscripts) {
    rv_subscript *items = check_count(cx, selectors, count) ? whole_axes(cx, count) : NULL;
    for (int i = 0; i < count && !rv_failed(cx); i++) {
        if (rv_is_absent(selectors[i])) continue;
        rv_array *at = selectors[i]->kind == RV_FUNCTION ? selectors[i] : as_mask_or_indices(cx, selectors[i]);
        items[i] = (rv_subscript){.kind = RV_AT, .at = at};
    }
    *subscripts = (rv_subscripts){items, count};
    return !rv_failed(cx);
}

/* A copy with `removed` subscripts at `index` replaced by `added` whole axes. */
static rv_subscript *spliced(rv_ctx *cx, rv_subscripts *subscripts, int index, int removed, int added) {
    int after = subscripts->count - index - removed;
    rv_subscript *items = whole_axes(cx, index + added + after);
    if (!items) return NULL;
    memcpy(items, subscripts->items, index * sizeof *items);
    memcpy(items + index + added, subscripts->items + index + removed, after * sizeof *items);
    *subscripts = (rv_subscripts){items, index + added + after};
    return items;
}

static bool normalise_at(rv_ctx *cx, rv_subscripts *subscripts, int index) {
    rv_array *given = subscripts->items[index].at, *at = rv_present(cx, given) ? as_mask_or_indices(cx, given) : NULL;
    if (!at || at == given) return at;
    rv_subscript *items = spliced(cx, subscripts, index, 1, 1);
    if (items) items[index] = (rv_subscript){.kind = RV_AT, .at = at};
    return items;
}

/* Puts what was written in brackets into normal form. It is copied only if it must change. */
static bool from_brackets(rv_ctx *cx, rv_array *x, rv_subscripts *subscripts) {
    int ellipsis = -1, lists = 0, used = 0;
    for (int i = 0; i < subscripts->count; i++) {
        rv_subscript_kind kind = subscripts->items[i].kind;
        if ((unsigned)kind > RV_ELLIPSIS) return rv_fail(cx, RV_ERROR_VALUE, "%d is no kind of subscript", (int)kind);
        if (kind == RV_ELLIPSIS && ellipsis >= 0) return rv_fail(cx, RV_ERROR_INDEX, "only one ... may be in brackets");
        if (kind == RV_ELLIPSIS) ellipsis = i;
        if (kind == RV_AT && !normalise_at(cx, subscripts, i)) return false;
        lists += kind == RV_AT && subscripts->items[i].at->rank > 0;
        used += rv_axes_used(&subscripts->items[i]);
    }
    if (lists > 1)
        return rv_fail(cx, RV_ERROR_INDEX,
                       "only one index list or mask may be in brackets; use subarray for every combination of "
                       "several, or gatherAlong to pair them");
    if (ellipsis < 0) return true;
    bool is_last = ellipsis == subscripts->count - 1;
    return spliced(cx, subscripts, ellipsis, 1, is_last ? 0 : (int)rv_greater(rv_deepest(x) - used, 0));
}

/* A mask is a condition, which does not count. */
static bool are_weak(rv_subscripts subscripts) {
    for (const rv_subscript *item = subscripts.items; item < subscripts.items + subscripts.count; item++) {
        if (item->kind == RV_AT && !rv_is_mask(item) && !item->at->weak) return false;
        rv_array *bounds[] = {item->start, item->stop, item->step};
        for (int i = 0; item->kind == RV_SLICE && i < RV_COUNT(bounds); i++)
            if (!rv_is_absent(bounds[i]) && !bounds[i]->weak) return false;
    }
    return true;
}

/* The string of record[name], or NULL if the subscripts are anything else. */
static rv_array *field_name_in(rv_subscripts subscripts) {
    rv_array *at = subscripts.count == 1 && subscripts.items->kind == RV_AT ? subscripts.items->at : NULL;
    return at && at->kind == RV_STRING ? at : NULL;
}

static rv_array *index_value(rv_ctx *cx, rv_array *x, rv_subscripts given);

static rv_array *index_record(rv_ctx *cx, rv_array *record, rv_subscripts subscripts) {
    rv_array *name = field_name_in(subscripts);
    if (name) return rv_field_sized(cx, record, name->data, (size_t)name->size);
    rv_array **columns = rv_scratch(cx, record->size, sizeof *columns);
    for (int64_t i = 0; columns && i < record->size; i++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *column = rv_field_at(cx, record, i);
        columns[i] = rv_leave(cx, frame, column ? index_value(cx, column, subscripts) : NULL);
        if (columns[i]) continue;
        rv_elaborate(cx, ", in column \"%s\"", rv_field_name(record, i)->data);
        return NULL;
    }
    return columns ? rv_new_record(cx, rv_field_names(record), columns, record->size) : NULL;
}

static rv_array *index_value(rv_ctx *cx, rv_array *x, rv_subscripts given) {
    if (x->kind == RV_RECORD) return index_record(cx, x, given);
    rv_subscripts subscripts = given;
    rv_array *result = rv_index_rows(cx, x, given);
    if (result || rv_failed(cx)) return result;
    result = from_brackets(cx, x, &subscripts) ? rv_select(cx, x, subscripts) : NULL;
    if (x->marked && rv_selects_rows(given)) result = rv_marked_like(cx, result, x);
    return result && result->weak && !are_weak(given) ? rv_made_strong(cx, result) : result;
}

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
    if (!rv_present(cx, x) || !rv_present(cx, value) || !check_count(cx, subscripts.items, subscripts.count))
        return NULL;
    if (x->kind == RV_RECORD) return with_field(cx, x, field_name_in(subscripts), value);
    rv_array *rows = rv_update_rows(cx, x, subscripts, value, in_place);
    if (rows || !rv_given_or_node(cx, x) || !rv_given_or_node(cx, value)) return rows;
    bool selects_items = subscripts.count > 0 && !rv_is_atom(value);
    for (int i = 0; i < subscripts.count; i++) selects_items &= subscripts.items[i].kind != RV_ELLIPSIS;
    if (!from_brackets(cx, x, &subscripts)) return NULL;
    if (!selects_items) return update(cx, x, subscripts, value, in_place);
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
    if (!rv_given_or_node(cx, a) || !rv_given_or_node(cx, value) || !from_selectors(cx, selectors, count, &subscripts))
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
    if (!on_axis(cx, tensor, as_mask(cx, mask), axis, &subscripts)) return NULL;
    if (rv_is_numeric(tensor)) updates = rv_array_or_node(cx, updates);
    if (!updates || (!broadcast && !check_exact_updates(cx, tensor, subscripts, updates))) return NULL;
    return update(cx, tensor, subscripts, updates, false);
}

static rv_array *gather(rv_ctx *cx, rv_array *x, rv_array *indices, int axis) {
    if (indices->dtype == RV_BOOL)
        return rv_fail(cx, RV_ERROR_TYPE, "indices must be integers, not %s; booleanMask takes a mask",
                       rv_describe(indices).text);
    return select_on_axis(cx, x, rv_as_indices(cx, indices, "an index"), axis);
}

static rv_array *at_array(rv_ctx *cx, rv_array *v, rv_array *indices);

static rv_array *at_item_of_indices(rv_ctx *cx, void *state, int64_t index) {
    rv_array **v_and_indices = state;
    return at_array(cx, v_and_indices[0], v_and_indices[1]->cells[index]);
}

static rv_array *at_array(rv_ctx *cx, rv_array *v, rv_array *indices) {
    if (rv_has_rows(indices) && (indices->marked || (rv_is_numeric(v) && v->rank == 1))) {
        rv_array *rows = rv_compacted(cx, indices);
        return rows ? rv_cut_like(cx, rows, at_array(cx, v, rv_values_of(rows))) : NULL;
    }
    if (indices->packed && !rv_given(cx, indices)) return NULL;
    if (indices->kind == RV_LIST && indices->size)
        return rv_tabulate(cx, indices->size, at_item_of_indices, (rv_array *[]){v, indices});
    if (indices->dtype == RV_BOOL) indices = rv_as(cx, indices, RV_U8);
    return indices ? gather(cx, v, indices, 0) : NULL;
}

static rv_array *subarray(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count) {
    rv_subscripts subscripts;
    if (!from_selectors(cx, selectors, count, &subscripts)) return NULL;
    rv_array *result = rv_select(cx, a, subscripts);
    return rv_selects_rows(subscripts) ? rv_marked_like(cx, result, a) : result;
}

rv_array *rv_boolean_mask(rv_ctx *cx, rv_array *tensor, rv_array *mask, int axis) {
    rv_frame frame = rv_enter_with_complex(cx, "booleanMask");
    tensor = rv_array_or_node(cx, tensor);
    bool has_mask = rv_given_or_node(cx, mask) && (rv_is_computable(mask) || rv_given(cx, mask));
    return rv_leave_strong(cx, frame, has_mask ? select_on_axis(cx, tensor, as_mask(cx, mask), axis) : NULL);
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

rv_array *rv_at_array(rv_ctx *cx, rv_array *v, rv_array *indices) {
    rv_frame frame = rv_enter_with_complex(cx, "atArray");
    v = rv_array_or_node(cx, v);
    return rv_leave_strong(cx, frame, rv_present(cx, indices) ? at_array(cx, v, indices) : NULL);
}

rv_array *rv_gather(rv_ctx *cx, rv_array *x, rv_array *indices, int axis) {
    rv_frame frame = rv_enter_with_complex(cx, "gather");
    x = rv_array_or_node(cx, x);
    return rv_leave_strong(cx, frame, rv_present(cx, indices) ? gather(cx, x, indices, axis) : NULL);
}

rv_array *rv_subarray(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count) {
    rv_frame frame = rv_enter_with_complex(cx, "subarray");
    a = rv_array_or_node(cx, a);
    return rv_leave_strong(cx, frame, a ? subarray(cx, a, selectors, count) : NULL);
}

rv_array *rv_set(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count, rv_array *value, int depth) {
    rv_frame frame = rv_enter_with_complex(cx, "set");
    return rv_leave_strong(cx, frame, set(cx, a, selectors, count, value, depth, false));
}

rv_array *rv_set_in_place(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count, rv_array *value, int depth) {
    rv_frame frame = rv_enter_with_complex(cx, "set");
    return rv_leave_strong(cx, frame, set(cx, a, selectors, count, value, depth, true));
}

rv_array *rv_index(rv_ctx *cx, rv_array *x, const rv_subscript *subscripts, int count) {
    rv_frame frame = rv_enter_with_complex(cx, "index");
    bool given = rv_present(cx, x) && check_count(cx, subscripts, count);
    return rv_leave(cx, frame, given ? index_value(cx, x, (rv_subscripts){subscripts, count}) : NULL);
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
