/* Subscripts of packed and marked rows. */
#include "ops/ragged/ragged.h"

#include "array/describe.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/select/normal_form.h"

#include <ravel/map.h>
#include <string.h>

/* A row for each start, which has the values from there on, as many as the new offsets say. */
static rv_array *gather_runs(rv_ctx *cx, const rv_array *list, const int64_t *starts, rv_array *offsets) {
    const int64_t *at = (const int64_t *)offsets->data, rows = offsets->size - 1;
    rv_array *values = rv_values_of(list), *out;
    if (!rv_known(cx, values)) return NULL;
    if (values->contiguous) {
        rv_dims shape = rv_dims_from(values->shape, values->rank);
        shape.sizes[0] = at[rows];
        if (!(out = rv_new(cx, values->dtype, shape.rank, shape.sizes))) return NULL;
        out->weak = values->weak;
        int64_t item = out->strides[0];
        const char *end = values->data + values->size * rv_width(values->dtype);
        for (int64_t i = 0; i < rows && out->size; i++)
            rv_copy_row(out->data + at[i] * item, values->data + starts[i] * item, (at[i + 1] - at[i]) * item, end);
    } else {
        if (!(out = rv_new_vector(cx, RV_I64, at[rows]))) return NULL;
        for (int64_t i = 0; i < rows; i++)
            for (int64_t k = at[i]; k < at[i + 1]; k++) ((int64_t *)out->data)[k] = starts[i] + k - at[i];
        out = rv_items_at(cx, values, out);
    }
    return rv_cut(cx, offsets, out, list->marked);
}

/* The rows at those positions, or all of them; each cut down by a slice of step 1, if there is one. */
static rv_array *take_rows(rv_ctx *cx, const rv_array *list, const rv_array *positions, const rv_subscript *slice) {
    int64_t rows = positions ? positions->size : list->size, *starts = rv_scratch(cx, rows, sizeof *starts);
    rv_array *offsets = rv_new_vector(cx, RV_I64, rows + 1);
    if (!offsets) return NULL;
    int64_t *at = (int64_t *)offsets->data;
    at[0] = 0;
    for (int64_t i = 0; i < rows; i++) {
        const int64_t *old = rv_offsets_of(list) + (positions ? ((const int64_t *)positions->data)[i] : i);
        rv_range kept = {0, old[1] - old[0], 1};
        if (slice && !rv_resolve_slice(cx, slice, kept.length, &kept)) return NULL;
        starts[i] = old[0] + (kept.length ? kept.start : 0);
        if (__builtin_add_overflow(at[i], kept.length, &at[i + 1]))
            return rv_fail(cx, RV_ERROR_LIMIT, "the rows have more than 2^63 items in all");
    }
    return gather_runs(cx, list, starts, offsets);
}

rv_array *rv_items_at(rv_ctx *cx, rv_array *x, rv_array *positions) {
    if (!x || !positions) return NULL;
    if (rv_is_packed(x)) return take_rows(cx, x, positions, NULL);
    return rv_marked_like(cx, rv_with_weakness(cx, rv_gather(cx, x, positions, 0), x->weak), x);
}

/* How many of eight bools are true. */
static inline int64_t trues_in(uint64_t word) {
    const uint64_t ones = UINT64_MAX / 255, low_bits = ones * 127;
    return (int64_t)((((word | ((word & low_bits) + low_bits)) >> 7) & ones) * ones >> 56);
}

/* The offsets of the rows once the mask has filtered their values: the count of trues before each old one. */
static rv_array *offsets_after(rv_ctx *cx, const rv_array *list, const rv_array *mask) {
    static const uint8_t leading[16] = {255, 255, 255, 255, 255, 255, 255, 255};
    int64_t words = mask->size / 8, *before = rv_scratch(cx, words + 1, sizeof *before);
    rv_array *offsets = rv_new_vector(cx, RV_I64, list->size + 1);
    if (!offsets) return NULL;
    uint64_t word = 0, last = 0, kept = 0;
    const char *flags = mask->data;
    before[0] = 0;
    for (int64_t i = 0, count = 0; i < words; before[++i] = count) {
        memcpy(&word, flags + 8 * i, 8);
        count += trues_in(word);
    }
    memcpy(&last, flags + 8 * words, (size_t)(mask->size % 8));
    const int64_t *old = rv_offsets_of(list);
    for (int64_t i = 0, rows = list->size, *at = (int64_t *)offsets->data; i <= rows; i++) {
        memcpy(&word, old[i] >> 3 < words ? flags + (old[i] & ~7) : (const char *)&last, 8);
        memcpy(&kept, leading + 8 - (old[i] & 7), 8);
        at[i] = before[old[i] >> 3] + trues_in(word & kept);
    }
    return offsets;
}

/* With no `update`, keeps what the mask selects in each row. */
static rv_array *through_mask(rv_ctx *cx, rv_array *x, rv_array *mask, rv_array *update) {
    x = rv_rows_argument(cx, x);
    mask = rv_rows_argument(cx, mask);
    if (!x || !mask) return NULL;
    if (!rv_same_offsets(x, mask))
        return rv_fail(cx, RV_ERROR_SHAPE, "the mask's rows must have the lengths of the rows");
    rv_array *values = rv_values_of(x), *flags = rv_values_of(mask);
    if (update && !rv_is_atom(update) && rv_deepest(update) == rv_deepest(x)) {
        update = rv_rows_argument(cx, update);
        update = update ? rv_values_of(update) : NULL;
    }
    if (rv_failed(cx)) return NULL;
    if (rv_deepest(flags) > 1) return rv_cut_like(cx, x, through_mask(cx, values, flags, update));
    rv_subscript at = {.kind = RV_AT, .at = rv_as(cx, flags, RV_BOOL)};
    if (!at.at) return NULL;
    if (update) return rv_cut_like(cx, x, rv_index_update(cx, values, &at, 1, update));
    return rv_cut(cx, offsets_after(cx, x, at.at), rv_index(cx, values, &at, 1), true);
}

/* Whether it has bools in rows, and nothing else. */
static bool holds_bools(const rv_array *at, bool *any) {
    at = rv_leaves_of(at);
    *any |= at->dtype == RV_BOOL || (at->size == 0 && at->rank && rv_is_untyped(at));
    if (at->kind != RV_LIST) return at->dtype == RV_BOOL || (at->rank && at->size == 0);
    for (int64_t i = 0; i < at->size; i++)
        if (!holds_bools(at->cells[i], any)) return false;
    return true;
}

/* The mask, if the subscripts are one that goes inside rows. That is an error unless one of the two is marked. */
static rv_array *mask_of_rows(rv_ctx *cx, const rv_array *x, rv_subscripts subscripts) {
    rv_array *at = subscripts.count == 1 && subscripts.items->kind == RV_AT ? subscripts.items->at : NULL;
    bool any = false;
    if (!at || (at->kind != RV_LIST && !x->marked) || rv_deepest(at) < 2 || !holds_bools(at, &any) || !any) return NULL;
    if (x->marked || at->marked) return at;
    rv_dims shape;
    if (rv_measure(at, RV_ATOMS, &shape)) return NULL;
    return rv_fail(cx, RV_ERROR_SHAPE, "the mask is ragged; to filter inside each row, mark the rows with ragged(x)");
}

static bool is_one_position(const rv_subscript *subscript) {
    return subscript->kind == RV_AT && subscript->at && rv_is_atom(subscript->at) &&
           rv_is_integer(subscript->at->dtype);
}

static bool is_whole(const rv_subscript *subscript) {
    return subscript->kind == RV_SLICE && rv_is_absent(subscript->start) && rv_is_absent(subscript->stop) &&
           rv_is_absent(subscript->step);
}

static bool picks_several(const rv_subscript *subscript) {
    return subscript->kind == RV_SLICE ||
           (subscript->kind == RV_AT && subscript->at && subscript->at->rank == 1 && rv_is_numeric(subscript->at));
}

bool rv_selects_rows(rv_subscripts subscripts) {
    const rv_subscript *items = subscripts.items;
    if (subscripts.count == 0) return true;
    if (items->kind == RV_ELLIPSIS) return subscripts.count == 1 || picks_several(items + 1);
    return picks_several(items) && (subscripts.count == 1 || items[1].kind == RV_ELLIPSIS || picks_several(items + 1));
}

static rv_array *select_rows(rv_ctx *cx, rv_array *list, const rv_subscript *subscript) {
    rv_range range = {0};
    if (subscript->kind == RV_SLICE && !rv_resolve_slice(cx, subscript, list->size, &range)) return NULL;
    if (range.step == 1) return rv_run_of(cx, list, range.length ? range.start : 0, range.length);
    if (range.step && list->borrowed && !list->marked) return NULL; /* it must be a view */
    rv_array *positions = rv_index(cx, rv_arange(cx, NULL, rv_int(cx, list->size), NULL), subscript, 1);
    return rv_items_at(cx, list, rv_as(cx, positions, RV_I64));
}

rv_array *rv_index_rows(rv_ctx *cx, rv_array *x, rv_subscripts subscripts) {
    const rv_subscript *items = subscripts.items;
    rv_array *mask = mask_of_rows(cx, x, subscripts);
    if (mask) return through_mask(cx, x, mask, NULL);
    if (!rv_is_packed(x) || rv_failed(cx) || subscripts.count == 0) return NULL;
    if (is_one_position(items) && (subscripts.count == 1 || x->marked)) {
        rv_array *row = rv_item(cx, x, rv_to_int(cx, items->at));
        if (!items->at->weak) row = rv_made_strong(cx, row);
        return subscripts.count == 1 ? row : rv_index(cx, row, items + 1, subscripts.count - 1);
    }
    if (!picks_several(items)) return NULL;
    if (subscripts.count == 1) return select_rows(cx, x, items);
    if (!x->marked || items[1].kind != RV_SLICE) return NULL;
    if (subscripts.count == 2 && rv_is_absent(items[1].step)) {
        x = select_rows(cx, x, items);
        return x ? take_rows(cx, x, NULL, items + 1) : NULL;
    }
    if (!is_whole(items + 1) || !(x = select_rows(cx, x, items))) return NULL;
    return rv_cut_like(cx, x, rv_index(cx, rv_values_of(x), items + 1, subscripts.count - 1));
}

static rv_array *separate_rows(rv_ctx *cx, rv_array *x) {
    rv_array *copy = rv_given(cx, x) ? rv_new_list(cx, x->size) : NULL;
    for (int64_t i = 0; copy && i < x->size; i++) rv_put(cx, copy, i, x->cells[i]);
    if (copy) copy->marked = true;
    return copy;
}

/* What takes the place of a row once `value` has been assigned at the subscripts within it. */
static rv_array *updated_row(rv_ctx *cx, rv_array *x, int64_t index, rv_subscripts within, rv_array *value) {
    rv_array *row = rv_item(cx, x, index);
    if (within.count) value = rv_index_update(cx, row, within.items, within.count, value);
    if (!rv_present(cx, value)) return NULL;
    if (rv_is_atom(value))
        return rv_fail(cx, RV_ERROR_SHAPE, "a row must be a list, not %s; r[i, :] = v fills one",
                       rv_describe(value).text);
    return rv_given(cx, row = rv_unborrowed(cx, value)) ? row : NULL;
}

rv_array *rv_update_rows(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, bool in_place) {
    rv_array *mask = mask_of_rows(cx, x, subscripts);
    if (mask) return through_mask(cx, x, mask, value);
    if (!x->marked || subscripts.count == 0 || !is_one_position(subscripts.items)) return NULL;
    int64_t index = rv_to_int(cx, subscripts.items->at);
    rv_array *row = updated_row(cx, x, index, rv_after_first(subscripts), value);
    if (!row || !rv_given(cx, x)) return NULL;
    /* The result is a list of separate rows, so that a loop replaces each further one in place. */
    if (!in_place || !rv_is_exclusive(x) || x->is_slice || row == x) x = separate_rows(cx, x);
    return x && rv_put(cx, x, index < 0 ? index + x->size : index, row) ? x : NULL;
}

/* Whether a value has a part for each item of a selection of this depth. A shallower one broadcasts, as it would over a
 * matrix. Empty lists, as in [[], []], could be of any depth. */
static bool has_part_for_each(const rv_array *value, int depth) {
    int own = rv_deepest(value);
    return own >= depth || (own > 1 && rv_is_untyped(rv_leaves_of(value)));
}

static void update_each(rv_ctx *cx, rv_array *rows, rv_array *positions, rv_subscripts within, rv_array *value,
                        int depth) {
    if (rv_failed(cx)) return;
    if (positions->rank == 0) {
        int64_t index = rv_to_int(cx, positions);
        rv_put(cx, rows, index, updated_row(cx, rows, index, within, value));
        return;
    }
    bool has_parts = has_part_for_each(value, depth);
    if (has_parts && !rv_check_value_length(cx, value, positions->shape[0])) return;
    for (int64_t i = 0; i < positions->shape[0] && rv_proceed(cx); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        update_each(cx, rows, rv_item(cx, positions, i), within, has_parts ? rv_value_for(cx, value, i) : value,
                    depth - 1);
        rv_leave(cx, frame, NULL);
    }
}

rv_array *rv_update_several_rows(rv_ctx *cx, rv_array *x, rv_subscripts subscripts, rv_array *value, bool fills) {
    if (!x->marked) return NULL;
    rv_axis_counts axes = rv_count_axes(subscripts);
    int picking = 0; /* the subscripts up to that of the first axis */
    for (int used = 0; picking < subscripts.count && !used;)
        if ((used = rv_axes_used(&subscripts.items[picking++])) > 1) return NULL;
    rv_array *all = rv_arange(cx, NULL, rv_int(cx, x->size), NULL);
    rv_array *positions = rv_computed(cx, rv_select(cx, all, (rv_subscripts){subscripts.items, picking}));
    rv_subscripts within = {subscripts.items + picking, subscripts.count - picking};
    rv_subscript *items = fills ? rv_splice_subscripts(cx, &within, within.count, 0, 1) : NULL;
    if (items) items[within.count - 1].kind = RV_ELLIPSIS;
    rv_array *rows = separate_rows(cx, rv_as_marked(cx, x));
    if (rv_given(cx, value))
        update_each(cx, rows, positions, within, value, (int)rv_greater(rv_deepest(x) - axes.used, 0) + axes.made);
    return rv_failed(cx) ? NULL : x->size ? rv_as_marked(cx, rows) : x;
}
