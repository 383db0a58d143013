#include "ops/select/normal_form.h"

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/select/gather.h"

#include <string.h>

/* No value has more axes than this, and so no recursion on subscripts goes deeper. */
enum { MOST_SUBSCRIPTS = RV_MAX_NESTING + RV_MAX_RANK };

bool rv_check_subscript_count(rv_ctx *cx, const void *items, int count) {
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

rv_array *rv_as_mask(rv_ctx *cx, rv_array *mask) {
    /* An empty list is i64, whatever it would have held. */
    if (mask->dtype == RV_I64 && mask->size == 0) return rv_as(cx, mask, RV_BOOL);
    if (mask->kind == RV_LIST) mask = rv_numbers(cx, mask);
    if (!mask || (mask->dtype == RV_BOOL && mask->rank > 0)) return mask;
    return rv_fail(cx, RV_ERROR_TYPE, "a mask must be a bool array of rank 1 or more, not %s", rv_describe(mask).text);
}

static rv_array *as_mask_or_indices(rv_ctx *cx, rv_array *at) {
    return at->dtype == RV_BOOL ? rv_as_mask(cx, at) : rv_as_indices(cx, at, "an index");
}

bool rv_subscripts_on_axis(rv_ctx *cx, rv_array *x, rv_array *at, int axis, rv_subscripts *subscripts) {
    if (!x || !at) return false;
    if (rv_is_atom(x)) return rv_fail(cx, RV_ERROR_SHAPE, "%s has no axis to select from", rv_describe(x).text);
    if (!rv_check_axis(cx, &axis, axis == 0 ? x->rank : rv_deepest(x))) return false;
    rv_subscript *items = whole_axes(cx, axis + 1);
    if (!items) return false;
    items[axis] = (rv_subscript){.kind = RV_AT, .at = at};
    *subscripts = (rv_subscripts){items, axis + 1};
    return true;
}

bool rv_from_selectors(rv_ctx *cx, rv_array *const *selectors, int count, rv_subscripts *subscripts) {
    rv_subscript *items = rv_check_subscript_count(cx, selectors, count) ? whole_axes(cx, count) : NULL;
    for (int i = 0; i < count && !rv_failed(cx); i++) {
        if (rv_is_absent(selectors[i])) continue;
        rv_array *at = selectors[i]->kind == RV_FUNCTION ? selectors[i] : as_mask_or_indices(cx, selectors[i]);
        items[i] = (rv_subscript){.kind = RV_AT, .at = at};
    }
    *subscripts = (rv_subscripts){items, count};
    return !rv_failed(cx);
}

rv_subscript *rv_splice_subscripts(rv_ctx *cx, rv_subscripts *subscripts, int index, int removed, int added) {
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
    rv_subscript *items = rv_splice_subscripts(cx, subscripts, index, 1, 1);
    if (items) items[index] = (rv_subscript){.kind = RV_AT, .at = at};
    return items;
}

bool rv_from_brackets(rv_ctx *cx, rv_array *x, rv_subscripts *subscripts) {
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
    return rv_splice_subscripts(cx, subscripts, ellipsis, 1, is_last ? 0 : (int)rv_greater(rv_deepest(x) - used, 0));
}

rv_array *rv_field_name_in(rv_subscripts subscripts) {
    rv_array *at = subscripts.count == 1 && subscripts.items->kind == RV_AT ? subscripts.items->at : NULL;
    return at && at->kind == RV_STRING ? at : NULL;
}
