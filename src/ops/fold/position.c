/* `argmin` and `argmax` of plain numbers, which either engine can find. */
#include "array/describe.h"
#include "array/scope.h"
#include "graph/view.h"
#include "ops/fold/fold.h"
#include "run/direct_fold.h"
#include "run/engine.h"

void *rv_fail_empty_fold(rv_ctx *cx, const rv_array *x) {
    return rv_fail(cx, RV_ERROR_VALUE, "an empty fold has no value: got %s", rv_describe(x).text);
}

static rv_array *position(rv_ctx *cx, rv_op op, rv_array *x, int axis) {
    bool is_flat = axis == RV_ALL_AXES;
    if (!is_flat && !rv_check_axis(cx, &axis, x->rank)) return NULL;
    if ((is_flat ? x->size : x->shape[axis]) == 0) return rv_fail_empty_fold(cx, x);
    uint64_t axes = is_flat ? ((uint64_t)1 << x->rank) - 1 : (uint64_t)1 << axis;
    return rv_with_weakness(cx, rv_without_axes(cx, rv_position_along(cx, x, axes, op), axes), x->weak);
}

static rv_array *in_frame(rv_ctx *cx, rv_summary summary, rv_array *x, int axis) {
    if (cx && x && !rv_is_numeric(x)) {
        rv_summary_options options = rv_options_along(&axis);
        return cx->engine->summarise(cx, summary, x, &options);
    }
    bool is_least = summary == RV_ARGMIN;
    rv_frame frame = rv_enter_recording(cx, is_least ? "argmin" : "argmax");
    return rv_leave(cx, frame, rv_present(cx, x) ? position(cx, is_least ? RV_MIN : RV_MAX, x, axis) : NULL);
}

rv_array *rv_argmin(rv_ctx *cx, rv_array *x, int axis) { return in_frame(cx, RV_ARGMIN, x, axis); }
rv_array *rv_argmax(rv_ctx *cx, rv_array *x, int axis) { return in_frame(cx, RV_ARGMAX, x, axis); }
