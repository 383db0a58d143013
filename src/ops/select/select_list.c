/* Subscripts on any value, list by list: the first picks items, and the rest apply to each of those on its own. So
 * slices, negative indices and functions are resolved anew in every list of ragged data. The walk drops into the dense
 * path as soon as it reaches a numeric array that no function has to see item by item. */
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/select/gather.h"
#include "ops/select/packing.h"
#include "ops/select/predicate.h"
#include "ops/select/subscripts.h"

#include <inttypes.h>
#include <string.h>

static const rv_subscript whole_axis = {.kind = RV_SLICE};

/* A copy in which subscript `index` is `at`, or the whole axis if that is NULL. After an error it is empty. */
static rv_subscripts replaced(rv_ctx *cx, rv_subscripts subscripts, int index, rv_array *at) {
    rv_subscript *items = rv_failed(cx) ? NULL : rv_scratch(cx, subscripts.count, sizeof *items);
    if (!items) return (rv_subscripts){0};
    memcpy(items, subscripts.items, subscripts.count * sizeof *items);
    items[index] = at ? (rv_subscript){.kind = RV_AT, .at = at} : whole_axis;
    return (rv_subscripts){items, subscripts.count};
}

/* Turns functions into masks where one mask serves a whole axis of the numeric x. Returns whether none is left. */
static bool settle_predicates(rv_ctx *cx, rv_array *x, rv_subscripts *subscripts) {
    for (int i = 0, axis = 0; i < subscripts->count; axis += rv_axes_used(&subscripts->items[i++])) {
        if (!rv_is_predicate(&subscripts->items[i])) continue;
        if (axis >= x->rank) return rv_fail_too_many_indices(cx, x);
        rv_fn *f = subscripts->items[i].at;
        rv_array *mask = rv_kept_on_axis(cx, x, f, axis);
        if (!mask && axis == 0 && !rv_failed(cx)) mask = rv_kept_items(cx, x, f);
        if (!mask) return false;
        *subscripts = replaced(cx, *subscripts, i, mask);
        if (rv_failed(cx)) return false;
    }
    return true;
}

/* The items of x that a subscript of one axis picks: contiguous i64, each in range and not negative. */
static rv_array *positions_of(rv_ctx *cx, rv_array *x, const rv_subscript *subscript) {
    if (subscript->kind == RV_SLICE) {
        rv_range range;
        rv_array *positions =
            rv_resolve_slice(cx, subscript, x->shape[0], &range) ? rv_new_vector(cx, RV_I64, range.length) : NULL;
        for (int64_t i = 0; positions && i < range.length; i++)
            ((int64_t *)positions->data)[i] = range.start + i * range.step;
        return positions;
    }
    rv_array *at = rv_is_predicate(subscript) ? rv_kept_items(cx, x, subscript->at) : subscript->at;
    if (at && at->dtype == RV_BOOL)
        return rv_check_mask(cx, at, 1, x->shape) ? rv_true_positions(cx, rv_pack_mask(cx, at)) : NULL;
    rv_array *positions = at ? rv_copy(cx, at, RV_I64) : NULL;
    for (int64_t i = 0; positions && i < positions->size; i++)
        if (!rv_resolve_index(cx, (int64_t *)positions->data + i, x->shape[0])) return NULL;
    return positions;
}

static int64_t position_at(const rv_array *positions, int64_t index) {
    return ((const int64_t *)positions->data)[index];
}

static bool resolve_position(rv_ctx *cx, const rv_array *x, const rv_subscript *subscript, int64_t *position) {
    *position = rv_load_number(subscript->at->data, subscript->at->dtype).i;
    return rv_resolve_index(cx, position, x->shape[0]);
}

/* The list of the items that a mask of several axes picks, given handles to all the items at that depth. */
static rv_array *masked_items(rv_ctx *cx, rv_array *handles, const rv_subscript *mask) {
    return rv_from_handles(cx, rv_select_dense(cx, handles, (rv_subscripts){mask, 1}));
}

/* A selection whose first subscript picks nothing still has the shape that the others give it, if x has a shape. A
 * numeric array of that shape stands in for a list. */
static __attribute__((noinline)) rv_array *select_nothing(rv_ctx *cx, rv_array *x, rv_subscripts subscripts) {
    for (int i = 0; i < subscripts.count; i++)
        if (rv_is_predicate(&subscripts.items[i]))
            subscripts = replaced(cx, subscripts, i, rv_new_vector(cx, RV_I64, 0));
    if (rv_failed(cx)) return NULL;
    if (rv_is_dense(x)) return rv_select_dense(cx, x, subscripts);
    rv_dims shape;
    int used = rv_count_axes(subscripts).used;
    bool is_flat = used == 1 && x->size && rv_is_atom(x->cells[0]);
    /* The items of a ragged or empty list might have had the axes that the other subscripts ask for. */
    bool has_shape = rv_measure(x, is_flat ? 1 : RV_ATOMS, &shape) && x->size;
    if (used > shape.rank && !has_shape) subscripts.count = 1;
    rv_array *handles = rv_stretched(cx, rv_to_handle(cx, x), shape.rank, shape.sizes);
    return rv_from_handles(cx, rv_select_dense(cx, handles, subscripts));
}

typedef struct picked_items {
    rv_array *x, *positions;
    rv_subscripts rest;
} picked_items;

static rv_array *select_items(rv_ctx *cx, picked_items items);

static rv_array *select_item(rv_ctx *cx, void *state, int64_t index) {
    picked_items items = *(picked_items *)state;
    if (items.positions->rank == 1)
        return rv_select(cx, rv_item(cx, items.x, position_at(items.positions, index)), items.rest);
    items.positions = rv_picked(cx, items.positions, 0, index);
    return items.positions ? select_items(cx, items) : NULL;
}

static rv_array *select_items(rv_ctx *cx, picked_items items) {
    int64_t count = items.positions->shape[0];
    bool takes_cells = items.x->kind == RV_LIST && items.x->size && items.positions->rank == 1 && !items.rest.count;
    if (!takes_cells) return rv_tabulate(cx, count, select_item, &items);
    rv_array *list = rv_new_list(cx, count);
    for (int64_t i = 0; list && i < count; i++)
        if (!rv_put(cx, list, i, items.x->cells[position_at(items.positions, i)])) return NULL;
    return list ? rv_pack(cx, list) : NULL;
}

/* A long run of a list's items shares its cells, so that a[1:] in a recursion takes no time. One that would keep many
 * more cells than its own is copied: NULL leaves that to the caller. */
static rv_array *shared_run(rv_ctx *cx, rv_array *list, const rv_subscript *slice) {
    enum { SHORTEST = 16 };
    rv_array *owner = rv_owner_of_cells(list);
    rv_range range;
    if (list->size < SHORTEST || list->borrowed || list->pending || !rv_resolve_slice(cx, slice, list->size, &range))
        return NULL;
    if (range.step != 1 || range.length < rv_greater(SHORTEST, owner->size / 2)) return NULL;
    return rv_pack(cx, rv_new_slice(cx, list, owner, list->cells - owner->cells + range.start, range.length));
}

rv_array *rv_select(rv_ctx *cx, rv_array *x, rv_subscripts subscripts) {
    if (rv_failed(cx)) return NULL;
    if (subscripts.count == 0) return x;
    if (rv_selects_as_node(x, subscripts)) return rv_select_node(cx, x, subscripts);
    bool is_by_mask = subscripts.count == 1 && rv_is_mask(subscripts.items);
    rv_array *put_off = is_by_mask ? rv_selection_node(cx, x, subscripts.items->at) : NULL;
    if (put_off || !rv_compute_selection(cx, x, subscripts)) return put_off;
    if (rv_is_dense(x) && settle_predicates(cx, x, &subscripts)) return rv_select_dense(cx, x, subscripts);
    if (rv_failed(cx)) return NULL;

    const rv_subscript *first = subscripts.items;
    rv_subscripts rest = rv_after_first(subscripts);
    if (first->kind == RV_NEW_AXIS) return rv_list(cx, (rv_array *[]){rv_select(cx, x, rest)}, 1);
    if (rv_is_atom(x)) return rv_fail_too_many_indices(cx, x);
    if (rv_is_position(first)) {
        int64_t position;
        return resolve_position(cx, x, first, &position) ? rv_select(cx, rv_item(cx, x, position), rest) : NULL;
    }
    if (rv_axes_used(first) > 1) {
        rv_array *items = masked_items(cx, rv_to_handles(cx, x, first->at->rank), first);
        return rv_select(cx, items, replaced(cx, subscripts, 0, NULL));
    }
    rv_array *run = x->kind == RV_LIST && first->kind == RV_SLICE && !rest.count ? shared_run(cx, x, first) : NULL;
    if (run || rv_failed(cx)) return run;
    rv_array *positions = positions_of(cx, x, first);
    if (!positions) return NULL;
    if (positions->size == 0) return select_nothing(cx, x, replaced(cx, subscripts, 0, positions));
    return select_items(cx, (picked_items){x, positions, rest});
}

/* The items of x as a list that is still to be changed and packed. */
static rv_array *unpacked(rv_ctx *cx, rv_array *x) {
    rv_array *list = rv_new_list(cx, x->shape[0]);
    for (int64_t i = 0; i < x->shape[0] && !rv_failed(cx); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_put(cx, list, i, x->kind == RV_LIST && x->size ? x->cells[i] : rv_item(cx, x, i));
        rv_leave(cx, frame, NULL);
    }
    return rv_failed(cx) ? NULL : list;
}

static bool could_pack_together(const rv_array *a, const rv_array *b) {
    return rv_is_dense(a) && rv_is_dense(b) && rv_same_shape(a, b) && (a->dtype == RV_BOOL) == (b->dtype == RV_BOOL);
}

/* Whether an item could be what keeps its list from packing, by holding an integer that no common type holds. */
static bool may_be_inexact(const rv_array *item) {
    if (item->dtype != RV_I64 && item->dtype != RV_U64) return false;
    double size = item->rank ? 0x1p53 : rv_number_to_float(rv_load_number(item->data, item->dtype));
    return size >= 0x1p53 || size <= -0x1p53;
}

/* Whether a list is sure to remain a list when one item is replaced. The search for an item that keeps it so goes
 * outward, since a loop that fills a list has one next door. */
static bool stays_list(const rv_array *list, int64_t position, const rv_array *item) {
    const rv_array *old = list->cells[position];
    if (!rv_is_dense(item)) return true;
    if (could_pack_together(old, item) && old->dtype == item->dtype && !may_be_inexact(old)) return true;
    for (int64_t distance = 1; distance < list->size; distance++) {
        if (position + distance < list->size && !could_pack_together(list->cells[position + distance], item))
            return true;
        if (position >= distance && !could_pack_together(list->cells[position - distance], item)) return true;
    }
    return false;
}

static rv_array *assign_item(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, int depth,
                             bool in_place) {
    int64_t position;
    if (!resolve_position(cx, x, subscripts.items, &position)) return NULL;
    in_place = in_place && x->kind == RV_LIST && x->size;
    rv_array *old = in_place ? x->cells[position] : rv_item(cx, x, position);
    /* Nothing may fail once the item has been overwritten, so x must be sure to need no packing after that. */
    bool item_in_place = in_place && rv_is_exclusive(old) && stays_list(x, position, old);
    int64_t items_before = rv_nested_items(old);
    rv_array *item = rv_assign_at(cx, old, rv_after_first(subscripts), value, depth - 1, item_in_place);
    if (!item) return NULL;
    if (item_in_place)
        x->below = (uint32_t)rv_lesser(rv_greater(x->below + rv_nested_items(old) - items_before, 0), UINT32_MAX);
    if (in_place && stays_list(x, position, item)) return rv_put(cx, x, position, item) ? x : NULL;
    rv_array *list = unpacked(cx, x);
    return list && rv_put(cx, list, position, item) ? rv_pack(cx, list) : NULL;
}

bool rv_check_value_length(rv_ctx *cx, const rv_array *value, int64_t count) {
    if (rv_is_atom(value) || value->shape[0] == 1 || value->shape[0] == count) return true;
    return rv_fail(cx, RV_ERROR_SHAPE, "a value of length %" PRId64 " does not fit a selection of length %" PRId64,
                   value->shape[0], count);
}

rv_array *rv_value_for(rv_ctx *cx, rv_array *value, int64_t index) {
    return rv_is_atom(value) ? value : rv_item(cx, value, value->shape[0] == 1 ? 0 : index);
}

/* Puts the picked items, with their parts of `value` assigned, into `list`. */
static bool assign_items(rv_ctx *cx, rv_array *list, picked_items items, rv_array *value, int depth) {
    if (rv_failed(cx) || !rv_check_value_length(cx, value, items.positions->shape[0])) return false;
    for (int64_t i = 0; i < items.positions->shape[0] && rv_proceed(cx); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *part = rv_value_for(cx, value, i);
        if (items.positions->rank > 1) {
            assign_items(cx, list, (picked_items){items.x, rv_picked(cx, items.positions, 0, i), items.rest}, part,
                         depth);
        } else {
            int64_t position = position_at(items.positions, i);
            rv_put(cx, list, position,
                   rv_assign_at(cx, rv_item(cx, items.x, position), items.rest, part, depth - 1, false));
        }
        rv_leave(cx, frame, NULL);
    }
    return !rv_failed(cx);
}

static rv_array *assign_masked(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, int depth) {
    const rv_subscript *mask = subscripts.items;
    rv_array *handles = rv_to_handles(cx, x, mask->at->rank), *items = masked_items(cx, handles, mask);
    items = rv_assign_at(cx, items, replaced(cx, subscripts, 0, NULL), value, depth - mask->at->rank + 1, false);
    if (!items) return NULL;
    rv_assignment assignment = {.value = rv_to_handles(cx, items, 1), .dtype = RV_U64};
    return rv_from_handles(cx, rv_assign_dense(cx, handles, (rv_subscripts){mask, 1}, assignment));
}

/* No element gets a list, and each item at `depth` gets one of its own shape. */
bool rv_keeps_shape(const rv_array *x, rv_subscripts subscripts, const rv_array *value, int depth) {
    if (!rv_is_numeric(x) || !rv_is_numeric(value)) return false;
    rv_axis_counts axes = rv_count_axes(subscripts);
    int rank = axes.made + x->rank - axes.used, below = x->rank - depth;
    if (axes.used > x->rank) return true; /* the dense path reports it */
    if (below <= 0) return value->rank <= rank;
    return value->rank == rank && memcmp(value->shape + rank - below, x->shape + depth, below * sizeof(int64_t)) == 0;
}

/* Filling what a function keeps of every innermost list is one update by a mask of all the axes. */
static void merge_last_predicate(rv_ctx *cx, rv_array *x, rv_subscripts *subscripts) {
    int last = subscripts->count - 1;
    if (last < 1 || last != x->rank - 1 || !rv_is_predicate(&subscripts->items[last])) return;
    for (const rv_subscript *slice = subscripts->items; slice < subscripts->items + last; slice++)
        if (slice->kind != RV_SLICE || slice->start || slice->stop || slice->step) return;
    rv_array *mask = rv_kept_atoms(cx, x, subscripts->items[last].at);
    if (mask) *subscripts = replaced(cx, (rv_subscripts){subscripts->items, 1}, 0, mask);
}

static rv_array *assign_list(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, int depth,
                             bool in_place) {
    const rv_subscript *first = subscripts.count ? subscripts.items : &whole_axis;
    rv_subscripts rest = rv_after_first(subscripts);
    if (first->kind == RV_NEW_AXIS)
        return rv_check_value_length(cx, value, 1)
                   ? rv_assign_at(cx, x, rest, rv_value_for(cx, value, 0), depth, in_place)
                   : NULL;
    if (rv_is_atom(x)) return rv_fail_too_many_indices(cx, x);
    if (rv_is_position(first)) return assign_item(cx, x, subscripts, value, depth, in_place);
    if (rv_axes_used(first) > 1) return assign_masked(cx, x, subscripts, value, depth);

    rv_array *positions = positions_of(cx, x, first), *list = positions ? unpacked(cx, x) : NULL;
    if (!list || !assign_items(cx, list, (picked_items){x, positions, rest}, value, depth)) return NULL;
    return positions->size ? rv_pack(cx, list) : x;
}

rv_array *rv_assign_at(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, int depth, bool in_place) {
    if (rv_failed(cx)) return NULL;
    if (subscripts.count == 0 && (depth == 0 || rv_is_atom(x))) return value;
    if (rv_keeps_shape(x, subscripts, value, depth)) {
        rv_assignment assignment = {value, rv_common_type((rv_array *[]){x, value}, 2), true, in_place};
        if (rv_is_atom(value)) merge_last_predicate(cx, x, &subscripts);
        if (!rv_failed(cx) && settle_predicates(cx, x, &subscripts))
            return rv_assign_dense(cx, x, subscripts, assignment);
        /* The lists that nothing is assigned to get the common type too. */
        if (x->dtype != assignment.dtype) x = rv_fit(cx, x, assignment.dtype);
    }
    return rv_failed(cx) ? NULL : assign_list(cx, x, subscripts, value, depth, in_place);
}
