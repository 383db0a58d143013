#include <ravel/model.h>

#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/map/elementwise.h"
#include "ops/ragged/ragged.h"
#include "run/small_fold.h"

static rv_array *softmax(rv_ctx *cx, rv_array *x, int axis) {
    if (!x || !rv_check_axis(cx, &axis, x->rank)) return NULL;
    rv_dtype dtype = rv_real_type(x->dtype);
    if (x->size == 0) return rv_new(cx, dtype, x->rank, x->shape);
    uint64_t axes = (uint64_t)1 << axis;
    x = x->dtype == dtype ? rv_with_weakness(cx, x, false) : rv_cast(cx, x, dtype);
    rv_array *greatest = rv_reduced(cx, x, axes, &(rv_fold){RV_MAX, .dtype = dtype});
    rv_array *powers = rv_on_reals(cx, &rv_exp_rule, rv_on_reals(cx, &rv_sub_rule, x, greatest), NULL);
    rv_array *total = rv_reduced(cx, powers, axes, &(rv_fold){RV_ADD, .dtype = dtype});
    return rv_on_reals(cx, &rv_mul_rule, powers, rv_on_reals(cx, &rv_div_rule, rv_int(cx, 1), total));
}

static rv_array *softmax_along(rv_ctx *cx, rv_array *x, int axis, const void *state) {
    rv_array *rows = rv_row_by_row(cx, x, axis, (rv_axis_work){softmax_along, state, .keeps_length = true});
    return rows ? rows : softmax(cx, rv_numbers_or_node(cx, x), axis);
}

rv_array *rv_softmax(rv_ctx *cx, rv_array *x, int axis) {
    rv_frame frame = rv_enter_recording(cx, "softmax");
    return rv_leave(cx, frame, softmax_along(cx, x, axis, NULL));
}
