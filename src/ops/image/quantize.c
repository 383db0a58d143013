/* Affine quantisation, as formulas. Scales and zero points broadcast against the data, so that the same ones serve
 * per-tensor and per-axis parameters. */
#include <ravel/elementwise.h>
#include <ravel/model.h>

#include "coerce/convert.h"
#include "coerce/operand.h"
#include "coerce/types.h"
#include "graph/bounds.h"
#include "graph/view.h"
#include "ops/image/formula.h"

#include <math.h>

/* A parameter in `dtype`, with axes that broadcast it along `axis` of x. An atom serves the whole axis. */
static rv_array *parameter(rv_ctx *cx, const rv_array *x, int axis, rv_array *value, rv_dtype dtype, const char *name) {
    if (!rv_present(cx, value)) return NULL;
    value = rv_is_computable(value) ? rv_fit(cx, value, dtype) : rv_fitted(cx, value, dtype);
    if (!(value = rv_with_weakness(cx, value, false))) return NULL;
    if (rv_is_atom(value)) return value;
    if (axis == RV_ALL_AXES) {
        if (value->rank == 1 && value->size == 1) return rv_picked(cx, value, 0, 0);
        return rv_fail(cx, RV_ERROR_SHAPE, "%s has shape %s, so an axis is needed", name,
                       rv_describe_shape(value).text);
    }
    if (value->rank != 1 || value->size != x->shape[axis])
        return rv_fail(cx, RV_ERROR_SHAPE, "%s has shape %s, which does not match axis %d of shape %s", name,
                       rv_describe_shape(value).text, axis, rv_describe_shape(x).text);
    return rv_expanded(cx, value, 1, x->rank - 1 - axis);
}

/* A pruned channel has a scale of zero, which can be multiplied by, but not divided by. */
static rv_array *scales_of(rv_ctx *cx, const rv_array *x, int axis, rv_array *scale, bool divides) {
    scale = parameter(cx, x, axis, scale, RV_F32, "the scale");
    if (scale && !rv_is_computable(scale)) {
        rv_array *is_valid = rv_is_finite(cx, scale);
        if (divides) is_valid = rv_and(cx, is_valid, rv_ne(cx, scale, rv_int(cx, 0)));
        return rv_require(cx, is_valid,
                          divides ? "quantize: a scale is zero or not finite" : "dequantize: a scale is not finite")
                   ? scale
                   : NULL;
    }
    for (int64_t i = 0; scale && i < scale->size; i++) {
        const float *value = (const float *)scale->data + i;
        if ((divides && *value == 0) || !isfinite(*value))
            return rv_fail(cx, RV_ERROR_VALUE, "a scale must be finite%s in f32, got %s",
                           divides ? " and not zero" : "", rv_describe_element(value, RV_F32).text);
    }
    return scale;
}

static rv_array *zero_points_of(rv_ctx *cx, const rv_array *x, int axis, rv_array *zero_point, rv_dtype dtype) {
    return parameter(cx, x, axis, rv_is_absent(zero_point) ? rv_int(cx, 0) : zero_point, dtype, "the zero point");
}

static rv_array *as(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    return x && x->dtype == dtype && !x->weak ? x : rv_cast(cx, x, dtype);
}

/* The nearest whole numbers, and 0 for NaN. */
static rv_array *whole_steps(rv_ctx *cx, rv_array *steps, rv_rounding rounding) {
    /* A half would carry the float just below a half up to 1. */
    const double almost_half = 0x1.fffffep-2;
    rv_array *zero = rv_real_constant(cx, 0, RV_F32);
    steps = rv_where(cx, rv_eq(cx, steps, steps), steps, zero);
    if (rounding == RV_TIES_EVEN) return rv_round(cx, steps);
    rv_array *outward = rv_where(cx, rv_lt(cx, steps, zero), rv_real_constant(cx, -almost_half, RV_F32),
                                 rv_real_constant(cx, almost_half, RV_F32));
    return rv_trunc(cx, rv_add(cx, steps, outward));
}

/* No float holds every sum in 64 bits, so the steps are cut down to the room that the zero point leaves. */
static rv_array *add_unsigned(rv_ctx *cx, rv_array *steps, rv_array *zero_point) {
    rv_array *up = rv_min(cx, rv_cast(cx, steps, RV_U64), rv_bit_not(cx, zero_point));
    rv_array *down = rv_min(cx, rv_cast(cx, rv_neg(cx, steps), RV_U64), zero_point);
    return rv_sub(cx, rv_add(cx, zero_point, up), down);
}

/* The same, in three moves, since the whole distance may not fit i64. */
static rv_array *add_signed(rv_ctx *cx, rv_array *steps, rv_array *sum) {
    steps = rv_clip(cx, rv_cast(cx, steps, RV_F64), rv_float(cx, -0x1p64), rv_float(cx, 0x1p64));
    rv_array *part = rv_trunc(cx, rv_mul(cx, steps, rv_float(cx, 0.375))), *zero = rv_int(cx, 0);
    rv_array *moves[] = {part, part, rv_sub(cx, steps, rv_add(cx, part, part))};
    for (int i = 0; i < RV_COUNT(moves); i++) {
        rv_array *least = rv_sub(cx, rv_int(cx, INT64_MIN), rv_min(cx, sum, zero));
        rv_array *most = rv_sub(cx, rv_int(cx, INT64_MAX), rv_max(cx, sum, zero));
        sum = rv_add(cx, sum, rv_clip(cx, rv_cast(cx, moves[i], RV_I64), least, most));
    }
    return sum;
}

static rv_array *quantize(rv_ctx *cx, rv_array *x, rv_array *scale, rv_array *zero_point, rv_dtype dtype, int axis,
                          rv_rounding rounding) {
    if (!rv_is_integer(dtype))
        return rv_fail(cx, RV_ERROR_TYPE, "the dtype must be an integer type, got %s", rv_dtype_name(dtype));
    if ((unsigned)rounding > RV_TIES_AWAY) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a rounding", (int)rounding);
    if (axis != RV_ALL_AXES && !rv_check_axis(cx, &axis, x->rank)) return NULL;
    scale = scales_of(cx, x, axis, scale, true);
    zero_point = zero_points_of(cx, x, axis, zero_point, dtype);
    rv_array *steps = whole_steps(cx, rv_div(cx, as(cx, x, RV_F32), scale), rounding);
    if (rv_width(dtype) == 8) return (dtype == RV_U64 ? add_unsigned : add_signed)(cx, steps, zero_point);
    /* A float that holds the dtype holds every sum that does not saturate. */
    rv_dtype exact = rv_holds(RV_F32, dtype) ? RV_F32 : RV_F64;
    return rv_cast(cx, rv_add(cx, as(cx, steps, exact), as(cx, zero_point, exact)), dtype);
}

rv_array *rv_quantize(rv_ctx *cx, rv_array *x, rv_array *scale, rv_array *zero_point, rv_dtype dtype, int axis,
                      rv_rounding rounding) {
    rv_frame frame = rv_enter_recording(cx, "quantize");
    x = rv_present(cx, x) ? rv_numbers_or_node(cx, x) : NULL;
    return rv_leave(cx, frame, x ? quantize(cx, x, scale, zero_point, dtype, axis, rounding) : NULL);
}

static bool is_exact_in_f32(const rv_array *x) {
    rv_bounds bounds = rv_bounds_of(x);
    return bounds.low >= -(1 << 24) && bounds.high <= 1 << 24;
}

/* The difference is exact before it is rounded to f32. */
static rv_array *dequantize(rv_ctx *cx, rv_array *q, rv_array *scale, rv_array *zero_point, int axis) {
    if (axis != RV_ALL_AXES && !rv_check_axis(cx, &axis, q->rank)) return NULL;
    rv_dtype exact = q->dtype == RV_U64 ? RV_I64 : rv_widened(q->dtype);
    scale = scales_of(cx, q, axis, scale, false);
    bool is_narrow = zero_point && rv_is_integer(zero_point->dtype) && rv_holds(RV_F32, zero_point->dtype);
    if (!(zero_point = zero_points_of(cx, q, axis, zero_point, exact))) return NULL;
    if (exact == RV_I32) {
        rv_dtype real = is_exact_in_f32(q) && (is_narrow || is_exact_in_f32(zero_point)) ? RV_F32 : RV_F64;
        q = as(cx, q, real);
        zero_point = as(cx, zero_point, real);
    }
    return rv_mul(cx, as(cx, rv_sub(cx, q, zero_point), RV_F32), scale);
}

rv_array *rv_dequantize(rv_ctx *cx, rv_array *q, rv_array *scale, rv_array *zero_point, int axis) {
    rv_frame frame = rv_enter_recording(cx, "dequantize");
    q = rv_present(cx, q) ? rv_numbers_or_node(cx, q) : NULL;
    return rv_leave_strong(cx, frame, q ? dequantize(cx, q, scale, zero_point, axis) : NULL);
}
