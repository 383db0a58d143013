/* Affine quantisation. Scales and zero points are broadcast against the data, so that one loop serves per-tensor and
 * per-axis parameters. quantize reads a deferred chain block by block, and dequantize is such a chain itself. */
#include <ravel/model.h>

#include "array/describe.h"
#include "array/view.h"
#include "kernels/convert.h"
#include "kernels/model.h"
#include "loop/reader.h"
#include "ops/cells.h"
#include "ops/convert.h"
#include "ops/defer.h"
#include "ops/types.h"

#include <math.h>

/* A parameter in `dtype`, with axes that broadcast it along `axis` of x. An atom serves the whole axis. */
static rv_array *parameter(rv_ctx *cx, const rv_array *x, int axis, rv_array *value, rv_dtype dtype, const char *name) {
    if (!rv_given(cx, value) || !(value = rv_with_weakness(cx, rv_fit(cx, value, dtype), false))) return NULL;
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

/* LiteRT reports a scale of 0 for a tensor that has one per channel, so 0 is refused in both directions. */
static rv_array *scales_of(rv_ctx *cx, const rv_array *x, int axis, rv_array *scale) {
    scale = parameter(cx, x, axis, scale, RV_F32, "the scale");
    for (int64_t i = 0; scale && i < scale->size; i++) {
        const float *value = (const float *)scale->data + i;
        if (*value == 0 || !isfinite(*value))
            return rv_fail(cx, RV_ERROR_VALUE, "a scale must be finite and not zero in f32, got %s",
                           rv_describe_element(value, RV_F32).text);
    }
    return scale;
}

static rv_array *zero_points_of(rv_ctx *cx, const rv_array *x, int axis, rv_array *zero_point, rv_dtype dtype) {
    return parameter(cx, x, axis, rv_is_absent(zero_point) ? rv_int(cx, 0) : zero_point, dtype, "the zero point");
}

typedef struct quantizing {
    rv_isa isa;
    rv_reader *x, *scale, *zero_point;
    rv_array *out;
    bool ties_away;
} quantizing;

/* f32 holds every sum that does not saturate in these types. */
static bool is_narrow(rv_dtype dtype) { return rv_width(dtype) <= 2; }

/* Wider types are for biases, which are few. A long double holds any 64-bit integer. */
static void add_wide(void *out, rv_dtype dtype, const float *steps, const void *zero_points, int64_t count) {
    long double least = (long double)rv_least(dtype), greatest = (long double)rv_greatest(dtype);
    for (int64_t i = 0; i < count; i++) {
        rv_number zero = rv_load_number((const char *)zero_points + i * rv_width(dtype), dtype);
        long double sum = steps[i] + (zero.type == RV_U64 ? (long double)zero.u : (long double)zero.i);
        uint64_t bits = (uint64_t)rv_least(dtype);
        if (sum >= greatest)
            bits = rv_greatest(dtype);
        else if (sum > least)
            bits = sum < 0 ? (uint64_t)(int64_t)sum : (uint64_t)sum;
        if (rv_width(dtype) == sizeof(uint32_t))
            ((uint32_t *)out)[i] = (uint32_t)bits;
        else
            ((uint64_t *)out)[i] = bits;
    }
}

static void quantize_range(void *state, int64_t begin, int64_t end, int worker) {
    static const float no_offset[RV_BLOCK];
    const quantizing *job = state;
    rv_dtype dtype = job->out->dtype;
    _Alignas(RV_ALIGNMENT) float steps[RV_BLOCK];
    for (int64_t start = begin; start < end; start += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, end - start);
        const void *zero_points = rv_read(job->zero_point, worker, start, count);
        rv_model_for(job->isa)->quantize(steps, rv_read(job->x, worker, start, count),
                                         rv_read(job->scale, worker, start, count),
                                         is_narrow(dtype) ? zero_points : no_offset, job->ties_away, count);
        char *out = job->out->data + start * rv_width(dtype);
        if (is_narrow(dtype))
            rv_convert_for(job->isa)->cast(out, dtype, steps, RV_F32, count);
        else
            add_wide(out, dtype, steps, zero_points, count);
    }
}

static rv_reader *open_stretched(rv_ctx *cx, rv_array *value, const rv_array *x, int workers) {
    value = rv_stretched(cx, value, x->rank, x->shape);
    return value ? rv_reader_open(cx, value, value->dtype, workers) : NULL;
}

static rv_array *quantize(rv_ctx *cx, rv_array *x, rv_array *scale, rv_array *zero_point, rv_dtype dtype, int axis,
                          rv_rounding rounding) {
    enum { COST = 4 };
    if (!rv_is_integer(dtype))
        return rv_fail(cx, RV_ERROR_TYPE, "the dtype must be an integer type, got %s", rv_dtype_name(dtype));
    if ((unsigned)rounding > RV_TIES_AWAY) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a rounding", (int)rounding);
    if (axis != RV_ALL_AXES && !rv_check_axis(cx, &axis, x->rank)) return NULL;
    scale = scales_of(cx, x, axis, scale);
    zero_point = zero_points_of(cx, x, axis, zero_point, dtype);
    if (is_narrow(dtype)) zero_point = rv_as(cx, zero_point, RV_F32);
    if (rv_failed(cx)) return NULL;
    int workers = rv_workers(cx, x->size, COST);
    quantizing job = {.isa = cx->isa, .ties_away = rounding == RV_TIES_AWAY};
    job.x = rv_reader_open(cx, x, RV_F32, workers);
    job.scale = open_stretched(cx, scale, x, workers);
    job.zero_point = open_stretched(cx, zero_point, x, workers);
    job.out = rv_new(cx, dtype, x->rank, x->shape);
    if (rv_failed(cx) || !rv_parallel(cx, x->size, COST, quantize_range, &job)) return NULL;
    return rv_reader_close(cx, job.x) ? job.out : NULL;
}

rv_array *rv_quantize(rv_ctx *cx, rv_array *x, rv_array *scale, rv_array *zero_point, rv_dtype dtype, int axis,
                      rv_rounding rounding) {
    rv_frame frame = rv_enter(cx, "quantize");
    if (rv_given(cx, x) && x->kind != RV_DEFERRED) x = rv_numbers(cx, x);
    return rv_leave(cx, frame, rv_failed(cx) ? NULL : quantize(cx, x, scale, zero_point, dtype, axis, rounding));
}

static rv_array *dequantize(rv_ctx *cx, rv_array *q, rv_array *scale, rv_array *zero_point, int axis) {
    if (axis != RV_ALL_AXES && !rv_check_axis(cx, &axis, q->rank)) return NULL;
    /* The difference is exact before it is rounded to f32. */
    rv_dtype exact = rv_is_float(q->dtype) || is_narrow(q->dtype) ? rv_widened(q->dtype) : RV_I64;
    scale = scales_of(cx, q, axis, scale);
    zero_point = zero_points_of(cx, q, axis, zero_point, exact);
    rv_array *steps = rv_defer_cast(cx, rv_defer(cx, RV_SUB, (rv_array *[]){q, zero_point}, 2), RV_F32);
    return rv_force(cx, rv_defer(cx, RV_MUL, (rv_array *[]){steps, scale}, 2));
}

rv_array *rv_dequantize(rv_ctx *cx, rv_array *q, rv_array *scale, rv_array *zero_point, int axis) {
    rv_frame frame = rv_enter(cx, "dequantize");
    q = rv_given(cx, q) ? rv_numbers(cx, q) : NULL;
    return rv_leave_strong(cx, frame, q ? dequantize(cx, q, scale, zero_point, axis) : NULL);
}
