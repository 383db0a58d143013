/* An element-wise function runs once on the whole array and a vector of indices. Any other is called item by item. */
#include "ops/select/predicate.h"

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/view.h"

#include <ravel/map.h>

/* A function that is element-wise on the item alone is not given the index, which a built-in would refuse. */
static int argument_count(rv_ctx *cx, rv_fn *f) { return rv_traits(cx, f, 1).style == RV_OPAQUE ? 2 : 1; }

static bool keeps_item(rv_ctx *cx, rv_array *x, rv_fn *f, int count, int64_t index) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *args[] = {rv_item(cx, x, index), rv_int(cx, index)};
    rv_array *answer = rv_failed(cx) ? NULL : rv_apply(cx, f, args, count);
    if (answer && !(rv_is_dense(answer) && rv_is_atom(answer)))
        rv_fail(cx, RV_ERROR_TYPE, "a selector must return one bool for each item, not %s", rv_describe(answer).text);
    bool kept = rv_to_bool(cx, answer);
    rv_leave(cx, frame, NULL);
    return kept;
}

rv_array *rv_kept_items(rv_ctx *cx, rv_array *x, rv_fn *f) {
    int count = argument_count(cx, f);
    rv_array *mask = rv_new_vector(cx, RV_BOOL, x->shape[0]);
    for (int64_t i = 0; i < x->shape[0] && !rv_failed(cx); i++) mask->data[i] = keeps_item(cx, x, f, count, i);
    return rv_failed(cx) ? NULL : mask;
}

/* f on x and the indices along `axis`. It may be a node, and has only the axes of the arguments that f uses. */
static rv_array *apply_whole(rv_ctx *cx, rv_array *x, rv_fn *f, int axis) {
    int count = argument_count(cx, f);
    if (x->size == 0 || rv_traits(cx, f, count).style == RV_OPAQUE) return NULL;
    rv_array *args[] = {x, NULL};
    if (count == 2) {
        rv_array *indices = rv_with_weakness(cx, rv_arange(cx, NULL, rv_int(cx, x->shape[axis]), NULL), true);
        args[1] = rv_expanded(cx, indices, 1, x->rank - axis - 1);
    }
    rv_array *answer = rv_failed(cx) ? NULL : rv_apply_recorded(cx, f, args, count);
    return answer && answer->dtype != RV_ANY ? answer : NULL;
}

static rv_array *as_mask(rv_ctx *cx, rv_array *answer) { return rv_as(cx, answer, RV_BOOL); }

rv_array *rv_kept_on_axis(rv_ctx *cx, rv_array *x, rv_fn *f, int axis) {
    /* Unless x is a vector, f must depend on the index alone, which the shape of its answer can show only if the items
     * have more than one element. */
    bool items_hide = axis < x->rank - 1 && rv_around_axis(x, axis).inner == 1;
    if (x->rank > 1 && (items_hide || argument_count(cx, f) == 1)) return NULL;
    rv_array *answer = apply_whole(cx, x, f, axis);
    if (!answer) return NULL;
    for (int i = 0; i < answer->rank; i++)
        if (answer->shape[i] != 1 && i + x->rank - answer->rank != axis) return NULL;
    return rv_stretched(cx, rv_reshaped(cx, as_mask(cx, answer), 1, &answer->size), 1, &x->shape[axis]);
}

rv_array *rv_kept_atoms(rv_ctx *cx, rv_array *x, rv_fn *f) {
    rv_array *answer = apply_whole(cx, x, f, x->rank - 1);
    return answer ? rv_stretched(cx, as_mask(cx, answer), x->rank, x->shape) : NULL;
}
