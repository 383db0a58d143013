#include <ravel/model.h>

#include "array/scope.h"
#include "array/shape.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/map.h"
#include "graph/reduce.h"

static rv_array *softmax(rv_ctx *cx, rv_array *x, int axis) {
    if (!x || !rv_check_axis(cx, &axis, x->rank)) return NULL;
    rv_dtype dtype = rv_real_type(x->dtype);
    if (x->size == 0) return rv_new(cx, dtype, x->rank, x->shape);
    uint64_t axes = (uint64_t)1 << axis;
    if (x->dtype != dtype) x = rv_cast_node(cx, x, dtype);
    rv_array *shifted =
        rv_map_node2(cx, &rv_sub_rule, dtype, x, rv_reduce_node(cx, x, axes, &(rv_fold){RV_MAX, .dtype = dtype}));
    rv_array *powers = rv_map_node(cx, &rv_exp_rule, dtype, &shifted);
    return rv_map_node2(cx, &rv_div_rule, dtype, powers,
                        rv_reduce_node(cx, powers, axes, &(rv_fold){RV_ADD, .dtype = dtype}));
}

rv_array *rv_softmax(rv_ctx *cx, rv_array *x, int axis) {
    rv_frame frame = rv_enter(cx, "softmax");
    return rv_leave(cx, frame, softmax(cx, rv_numbers_or_node(cx, x), axis));
}
