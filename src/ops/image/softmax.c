#include <ravel/model.h>

#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/map/elementwise.h"
#include "ops/ragged/ragged.h"
#include "run/direct_fold.h"
#include "run/engine.h"

static rv_array *softmax(rv_ctx *cx, rv_array *x, int axis) {
    if (!x || !rv_check_axis(cx, &axis, x->rank)) return NULL;
    rv_dtype dtype = rv_real_type(x->dtype);
    if (x->size == 0) return rv_new(cx, dtype, x->rank, x->shape);
    x = x->dtype == dtype ? rv_with_weakness(cx, x, false) : rv_cast(cx, x, dtype);
    rv_array *greatest = rv_greatest_along(cx, x, axis);
    rv_array *powers = rv_on_reals(cx, &rv_exp_rule, rv_on_reals(cx, &rv_sub_rule, x, greatest), NULL);
    rv_array *total = rv_sum_along(cx, powers, axis);
    return rv_on_reals(cx, &rv_mul_rule, powers, rv_on_reals(cx, &rv_div_rule, rv_int(cx, 1), total));
}

static rv_array *softmax_along(rv_ctx *cx, rv_array *x, int axis, const void *state) {
    rv_axis_work work = {softmax_along, state, .keeps_length = true};
    rv_array *rows = rv_present(cx, x) && x->kind == RV_LIST ? cx->engine->row_by_row(cx, x, axis, work) : NULL;
    return rows ? rows : softmax(cx, rv_numbers_or_node(cx, x), axis);
}

rv_array *rv_softmax(rv_ctx *cx, rv_array *x, int axis) {
    rv_frame frame = rv_enter_recording(cx, "softmax");
    return rv_leave(cx, frame, softmax_along(cx, x, axis, NULL));
}
