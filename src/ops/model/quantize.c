/* Affine quantisation. Scales and zero points are broadcast against the data and read with it block by block, so that
 * one loop serves per-tensor and per-axis parameters. */
#include <ravel/model.h>

#include "array/describe.h"
#include "coerce/cells.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "kernels/convert.h"
#include "kernels/model.h"
#include "kernels/rule.h"
#include "ops/map/elementwise.h"
#include "run/reader.h"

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

/* A pruned channel has a scale of zero, which can be multiplied by, but not divided by. */
static rv_array *scales_of(rv_ctx *cx, const rv_array *x, int axis, rv_array *scale, bool divides) {
    scale = parameter(cx, x, axis, scale, RV_F32, "the scale");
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

enum { DATA, SCALE, ZERO_POINT, OPERANDS };

typedef struct affine_job {
    rv_isa isa;
    bool ties_away;
    rv_reader *readers[OPERANDS];
    rv_array *out;
} affine_job;

/* Runs `task` over the data, read as `from`, to give an array of `to`. */
static rv_array *run(rv_ctx *cx, rv_task *task, bool ties_away, rv_array *const operands[OPERANDS], rv_dtype from,
                     rv_dtype to) {
    enum { COST = 4 };
    if (rv_failed(cx)) return NULL;
    rv_array *x = operands[DATA];
    affine_job job = {cx->isa, ties_away, {0}, rv_new(cx, to, x->rank, x->shape)};
    for (int i = 0; i < OPERANDS && !rv_failed(cx); i++) {
        rv_array *operand = i == DATA ? x : rv_stretched(cx, operands[i], x->rank, x->shape);
        if (operand)
            job.readers[i] =
                rv_reader_open(cx, operand, i == DATA ? from : operand->dtype, rv_workers(cx, x->size, COST));
    }
    if (rv_failed(cx) || !rv_parallel(cx, x->size, COST, task, &job)) return NULL;
    return job.out;
}

/* f32 holds every sum that does not saturate in these types. */
static bool is_narrow(rv_dtype dtype) { return rv_width(dtype) <= 2; }

/* Every sum that does not saturate in 32 bits is exact in f64. */
static void add_in_f64(rv_isa isa, void *out, rv_dtype dtype, const float *steps, const double *zero_points,
                       int64_t count) {
    double sums[RV_BLOCK];
    rv_convert_for(isa)->cast(sums, RV_F64, steps, RV_F32, count);
    rv_kernel_of(&rv_add_rule, isa, RV_F64)(sums, (const void *[]){sums, zero_points}, count);
    rv_convert_for(isa)->cast(out, dtype, sums, RV_F64, count);
}

/* Counted up from the dtype's least value, both 64-bit types run from 0 to UINT64_MAX. */
static void add_in_64_bits(uint64_t *out, rv_dtype dtype, const float *steps, const uint64_t *zero_points,
                           int64_t count) {
    uint64_t least = (uint64_t)rv_least(dtype);
    for (int64_t i = 0; i < count; i++) {
        uint64_t zero = zero_points[i] - least, room = steps[i] < 0 ? zero : UINT64_MAX - zero;
        uint64_t distance = fabsf(steps[i]) < 0x1p64F ? (uint64_t)fabsf(steps[i]) : UINT64_MAX;
        distance = distance < room ? distance : room;
        out[i] = zero_points[i] + (steps[i] < 0 ? -distance : distance);
    }
}

static void quantize_range(void *state, int64_t begin, int64_t end, int worker) {
    static const float no_offset[RV_BLOCK];
    const affine_job *job = state;
    rv_dtype dtype = job->out->dtype;
    _Alignas(RV_ALIGNMENT) float steps[RV_BLOCK];
    for (int64_t start = begin; start < end; start += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, end - start);
        const void *in[OPERANDS];
        for (int i = 0; i < OPERANDS; i++) in[i] = rv_read(job->readers[i], worker, start, count);
        const float *offset = is_narrow(dtype) ? in[ZERO_POINT] : no_offset;
        rv_model_for(job->isa)->quantize(steps, in[DATA], in[SCALE], offset, job->ties_away, count);
        void *out = job->out->data + start * rv_width(dtype);
        if (is_narrow(dtype))
            rv_convert_for(job->isa)->cast(out, dtype, steps, RV_F32, count);
        else if (rv_width(dtype) == sizeof(int32_t))
            add_in_f64(job->isa, out, dtype, steps, in[ZERO_POINT], count);
        else
            add_in_64_bits(out, dtype, steps, in[ZERO_POINT], count);
    }
}

static rv_array *quantize(rv_ctx *cx, rv_array *x, rv_array *scale, rv_array *zero_point, rv_dtype dtype, int axis,
                          rv_rounding rounding) {
    if (!rv_is_integer(dtype))
        return rv_fail(cx, RV_ERROR_TYPE, "the dtype must be an integer type, got %s", rv_dtype_name(dtype));
    if ((unsigned)rounding > RV_TIES_AWAY) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a rounding", (int)rounding);
    if (axis != RV_ALL_AXES && !rv_check_axis(cx, &axis, x->rank)) return NULL;
    scale = scales_of(cx, x, axis, scale, true);
    zero_point = zero_points_of(cx, x, axis, zero_point, dtype);
    if (rv_holds(RV_F64, dtype)) zero_point = rv_as(cx, zero_point, is_narrow(dtype) ? RV_F32 : RV_F64);
    return run(cx, quantize_range, rounding == RV_TIES_AWAY, (rv_array *[]){x, scale, zero_point}, RV_F32, dtype);
}

rv_array *rv_quantize(rv_ctx *cx, rv_array *x, rv_array *scale, rv_array *zero_point, rv_dtype dtype, int axis,
                      rv_rounding rounding) {
    rv_frame frame = rv_enter(cx, "quantize");
    x = rv_numbers(cx, x);
    return rv_leave(cx, frame, rv_failed(cx) ? NULL : quantize(cx, x, scale, zero_point, dtype, axis, rounding));
}

static void dequantize_range(void *state, int64_t begin, int64_t end, int worker) {
    const affine_job *job = state;
    for (int64_t start = begin; start < end; start += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, end - start);
        rv_model_for(job->isa)->dequantize((float *)job->out->data + start,
                                           rv_read(job->readers[DATA], worker, start, count),
                                           rv_read(job->readers[SCALE], worker, start, count),
                                           rv_read(job->readers[ZERO_POINT], worker, start, count), count);
    }
}

/* The difference is exact before it is rounded to f32. Types that no runtime quantises to take a general chain. */
static rv_array *dequantize(rv_ctx *cx, rv_array *q, rv_array *scale, rv_array *zero_point, int axis) {
    if (axis != RV_ALL_AXES && !rv_check_axis(cx, &axis, q->rank)) return NULL;
    rv_dtype exact = q->dtype == RV_U64 ? RV_I64 : rv_widened(q->dtype);
    scale = scales_of(cx, q, axis, scale, false);
    zero_point = zero_points_of(cx, q, axis, zero_point, exact);
    if (exact == RV_I32) return run(cx, dequantize_range, false, (rv_array *[]){q, scale, zero_point}, RV_I32, RV_F32);
    rv_array *steps = rv_cast(cx, rv_sub(cx, q, zero_point), RV_F32);
    return rv_mul(cx, steps, scale);
}

rv_array *rv_dequantize(rv_ctx *cx, rv_array *q, rv_array *scale, rv_array *zero_point, int axis) {
    rv_frame frame = rv_enter(cx, "dequantize");
    q = rv_given(cx, q) ? rv_numbers(cx, q) : NULL;
    return rv_leave_strong(cx, frame, q ? dequantize(cx, q, scale, zero_point, axis) : NULL);
}
