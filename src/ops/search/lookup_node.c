/* Searches as nodes, for numbers that cannot be computed yet. The kernels are quicker for any others. */
#include "coerce/operand.h"
#include "graph/arrange.h"
#include "graph/map.h"
#include "graph/reduce.h"
#include "graph/view.h"
#include "ops/search/lookup.h"

#include <ravel/elementwise.h>

bool rv_searches_as_node(const rv_array *known, const rv_array *queries) {
    return known && queries && rv_is_numeric(known) && rv_is_numeric(queries) && known->size > 0 &&
           queries->rank < RV_MAX_RANK && !(rv_is_computable(known) && rv_is_computable(queries));
}

rv_array *rv_look_up_node(rv_ctx *cx, rv_array *known, rv_array *queries, rv_answer answer) {
    rv_frame frame = rv_enter_recording(cx, NULL);
    int last = queries->rank;
    uint64_t axis = (uint64_t)1 << last;
    rv_array *matches = rv_eq(cx, rv_expanded(cx, queries, last, 1), rv_reshape_node(cx, known, 1, &known->size));
    rv_array *found = rv_reduce_node(cx, matches, axis, &(rv_fold){RV_OR, .dtype = RV_BOOL});
    if (answer != RV_PRESENCE) {
        rv_array *elsewhere = rv_int(cx, answer == RV_FIRST_POSITION ? known->size : -1);
        rv_array *positions = rv_where(cx, matches, rv_index_node(cx, known->size), elsewhere);
        rv_fold nearest = {answer == RV_FIRST_POSITION ? RV_MIN : RV_MAX, .dtype = RV_I64};
        found = rv_where(cx, found, rv_reduce_node(cx, positions, axis, &nearest), rv_int(cx, -1));
    }
    return rv_leave_recorded(cx, frame, rv_made_strong(cx, rv_picked(cx, found, last, 0)));
}

/* Whether a query goes after an item. NaN is last. */
static rv_array *goes_after(rv_ctx *cx, rv_array *queries, rv_array *items, bool after_equals) {
    rv_array *is_later = (after_equals ? rv_le : rv_lt)(cx, items, queries);
    if (!rv_is_float(queries->dtype)) return is_later;
    rv_array *is_last = rv_is_nan(cx, queries);
    return rv_or(cx, is_later, after_equals ? is_last : rv_and(cx, is_last, rv_not(cx, rv_is_nan(cx, items))));
}

rv_array *rv_bisect_node(rv_ctx *cx, rv_array *sorted, rv_array *queries, bool after_equals) {
    rv_frame frame = rv_enter_recording(cx, NULL);
    rv_array *passed = rv_whole_constant(cx, 0, RV_I64), *length = rv_int(cx, sorted->size);
    for (int64_t step = (int64_t)1 << (63 - __builtin_clzll((uint64_t)sorted->size)); step > 0; step /= 2) {
        rv_array *further = rv_min(cx, rv_add(cx, passed, rv_int(cx, step)), length);
        rv_array *items = rv_take_node(cx, sorted, rv_sub(cx, further, rv_int(cx, 1)), 0);
        passed = rv_where(cx, goes_after(cx, queries, rv_with_weakness(cx, items, sorted->weak), after_equals), further,
                          passed);
    }
    return rv_leave_recorded(cx, frame, passed);
}
