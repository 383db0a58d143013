/* Sampling as a graph: each tap is a gather by row and then by column. Coordinates are brought near the image before
 * they become integers, and taps are clamped to it, so that nothing else can be read. */
#include "ops/image/sample.h"

#include "coerce/convert.h"
#include "coerce/operand.h"
#include "graph/arrange.h"
#include "graph/view.h"
#include "kernels/image.h"
#include "ops/image/formula.h"

enum { MOST_TAPS = 4 };

typedef struct axis_taps {
    int count;
    rv_array *at[MOST_TAPS], *inside[MOST_TAPS];
    rv_array *weights[MOST_TAPS]; /* of two taps, only the second's */
} axis_taps;

/* Mirrors what is past `last` back, for t from 0 to twice that. */
static rv_array *folded(rv_ctx *cx, rv_array *t, double last) {
    if (!t) return NULL;
    return rv_combined(cx, &rv_min_rule, t, rv_combined(cx, &rv_sub_rule, rv_real_constant(cx, 2 * last, t->dtype), t));
}

/* NaN goes before the start. */
static rv_array *brought_near(rv_ctx *cx, rv_array *t, double last, bool reflects) {
    if (reflects) {
        t = rv_applied(cx, &rv_abs_rule, t);
        rv_array *periods = rv_applied(cx, &rv_floor_rule, rv_with_number(cx, &rv_div_rule, t, 2 * last));
        t = folded(cx, rv_combined(cx, &rv_sub_rule, t, rv_with_number(cx, &rv_mul_rule, periods, 2 * last)), last);
    }
    if (!t) return NULL;
    double margin = reflects ? 0 : RV_SAMPLE_MARGIN;
    rv_array *low = rv_real_constant(cx, 0 - margin, t->dtype);
    return rv_with_number(cx, &rv_min_rule, rv_chosen(cx, rv_combined(cx, &rv_gt_rule, t, low), t, low), last + margin);
}

static void weigh_cubic(rv_ctx *cx, rv_array *fraction, rv_array **weights) {
    for (int k = 0; fraction && k < 4; k++) {
        weights[k] = rv_real_constant(cx, rv_cubic_terms[k][0], fraction->dtype);
        for (int i = 1; i < 4; i++) {
            weights[k] = rv_combined(cx, &rv_mul_rule, fraction, weights[k]);
            weights[k] = rv_with_number(cx, &rv_add_rule, weights[k], rv_cubic_terms[k][i]);
        }
    }
}

static rv_dtype blending_type(const rv_array *x) { return rv_holds(RV_F32, x->dtype) ? RV_F32 : RV_F64; }

static rv_array *as_positions(rv_ctx *cx, rv_array *whole, int64_t last) {
    rv_array *positions = rv_cast_node(cx, whole, last < INT32_MAX / 4 ? RV_I32 : RV_I64);
    return rv_bounded_node(cx, positions, (rv_bounds){-RV_SAMPLE_MARGIN, last + RV_SAMPLE_MARGIN});
}

static axis_taps taps_along(rv_ctx *cx, const rv_sampler *sampler, int axis, rv_array *t) {
    int64_t last = sampler->image->shape[axis] - 1;
    bool reflects = sampler->border == RV_PAD_REFLECT && last > 0, is_cubic = sampler->mode == RV_CUBIC;
    axis_taps taps = {.count = rv_taps_of(sampler->mode)};
    t = brought_near(cx, taps.count == 1 ? rv_applied(cx, &rv_round_rule, t) : t, (double)last, reflects);
    rv_array *below = taps.count == 1 ? t : rv_applied(cx, &rv_floor_rule, t), *base = as_positions(cx, below, last);
    taps.weights[1] = rv_in_dtype(cx, rv_combined(cx, &rv_sub_rule, t, below), blending_type(sampler->image));
    if (is_cubic) weigh_cubic(cx, taps.weights[1], taps.weights);
    for (int k = 0; k < taps.count; k++) {
        rv_array *at = k == is_cubic ? base : rv_with_number(cx, &rv_add_rule, base, k - is_cubic);
        /* An exact position does not read its neighbour, which might be NaN. */
        if (k == 1 && !is_cubic) at = as_positions(cx, rv_applied(cx, &rv_ceil_rule, t), last);
        if (reflects && is_cubic)
            at = rv_applied(cx, &rv_abs_rule, folded(cx, rv_applied(cx, &rv_abs_rule, at), (double)last));
        taps.at[k] = rv_clamped(cx, at, 0, (double)last);
        taps.inside[k] = rv_combined(cx, &rv_eq_rule, at, taps.at[k]);
    }
    return taps;
}

static rv_array *blended(rv_ctx *cx, const axis_taps *taps, rv_array *const *values) {
    if (taps->count == 1) return values[0];
    if (taps->count == 2) {
        rv_array *rise = rv_combined(cx, &rv_sub_rule, values[1], values[0]);
        return rv_combined(cx, &rv_add_rule, rv_combined(cx, &rv_mul_rule, rise, taps->weights[1]), values[0]);
    }
    rv_array *sum = rv_combined(cx, &rv_mul_rule, values[0], taps->weights[0]);
    for (int k = 1; k < taps->count; k++)
        sum = rv_combined(cx, &rv_add_rule, sum, rv_combined(cx, &rv_mul_rule, values[k], taps->weights[k]));
    return sum;
}

/* The image has an axis of length 1 for each of the coordinates', after its first two. */
static rv_array *pixels_at(rv_ctx *cx, rv_array *image, rv_array *rows, rv_array *columns) {
    rv_array *picked = rv_gather_node(cx, image, rv_expanded(cx, rows, 0, 2), 0);
    return rv_without_axes(cx, rv_gather_node(cx, picked, rv_expanded(cx, columns, 0, 2), 1), 3);
}

rv_array *rv_sample_nodes(rv_ctx *cx, const rv_sampler *sampler, rv_array *ys, rv_array *xs) {
    if (!ys || !xs) return NULL;
    rv_array *x = sampler->image, *image = rv_expanded(cx, x, 2, ys->rank), *rows[MOST_TAPS] = {0};
    axis_taps down = taps_along(cx, sampler, 0, rv_expanded(cx, ys, ys->rank, x->rank - 2));
    axis_taps across = taps_along(cx, sampler, 1, rv_expanded(cx, xs, xs->rank, x->rank - 2));
    rv_dtype working = sampler->mode == RV_NEAREST ? x->dtype : blending_type(x);
    rv_array *fill = rv_in_dtype(cx, sampler->fill, working);
    for (int i = 0; i < down.count && !rv_failed(cx); i++) {
        rv_array *values[MOST_TAPS] = {0};
        for (int k = 0; k < across.count; k++) {
            values[k] = rv_in_dtype(cx, pixels_at(cx, image, down.at[i], across.at[k]), working);
            if (sampler->border == RV_PAD_CONSTANT)
                values[k] =
                    rv_chosen(cx, rv_combined(cx, &rv_and_rule, down.inside[i], across.inside[k]), values[k], fill);
        }
        rows[i] = blended(cx, &across, values);
    }
    rv_array *result = blended(cx, &down, rows);
    return sampler->mode == RV_NEAREST ? result : rv_as_pixels(cx, result, x->dtype);
}

static bool check_image(rv_ctx *cx, const rv_array *x) {
    enum { USUAL_CHANNELS = 4, MANY_CHANNELS = 16 };
    if (x->rank != 2 && x->rank != 3)
        return rv_fail(cx, RV_ERROR_SHAPE, "an image is [height, width] or [height, width, channels], not shape %s",
                       rv_describe_shape(x).text);
    if (x->rank == 3 && x->shape[0] <= USUAL_CHANNELS && rv_lesser(x->shape[1], x->shape[2]) > MANY_CHANNELS)
        return rv_fail(cx, RV_ERROR_SHAPE, "shape %s seems to have its channels first; write transpose(x, 1, 2, 0)",
                       rv_describe_shape(x).text);
    return x->size > 0 || rv_fail(cx, RV_ERROR_SHAPE, "the image is empty, with shape %s", rv_describe_shape(x).text);
}

static rv_array *fill_for(rv_ctx *cx, const rv_array *x, rv_array *value) {
    if (rv_is_absent(value)) return rv_whole_constant(cx, 0, x->dtype);
    value = rv_with_weakness(cx, rv_fit(cx, value, x->dtype), false);
    if (!value || value->rank == 0 || (value->rank == 1 && x->rank == 3 && value->size == x->shape[2])) return value;
    return rv_fail(cx, RV_ERROR_SHAPE, "value has shape %s, but must be a number, or one for each channel of shape %s",
                   rv_describe_shape(value).text, rv_describe_shape(x).text);
}

rv_sampler rv_sampler_of(rv_ctx *cx, rv_array *x, const rv_sample_options *options) {
    rv_sampler sampler = {.mode = options->mode, .border = options->border};
    if (!rv_present(cx, x) || !(x = rv_numbers_or_node(cx, x)) || !check_image(cx, x)) return sampler;
    if ((unsigned)options->mode > RV_CUBIC || (unsigned)options->border > RV_PAD_REFLECT)
        rv_fail(cx, RV_ERROR_VALUE, "cannot sample with mode %d and border %d", (int)options->mode,
                (int)options->border);
    else if ((sampler.fill = fill_for(cx, x, options->value)) &&
             (options->mode == RV_NEAREST || rv_check_blendable(cx, x)))
        sampler.image = x;
    return sampler;
}

static rv_array *sample(rv_ctx *cx, rv_array *x, rv_array *ys, rv_array *xs, const rv_sample_options *options) {
    rv_sampler sampler = rv_sampler_of(cx, x, options);
    if (!sampler.image || !rv_present(cx, ys) || !rv_present(cx, xs)) return NULL;
    if (!(ys = rv_numbers_or_node(cx, ys)) || !(xs = rv_numbers_or_node(cx, xs))) return NULL;
    rv_dims shape = rv_dims_of(ys);
    if (!rv_broadcast_shape(cx, &shape, xs)) return NULL;
    if (shape.rank + 3 > RV_MAX_RANK) return rv_fail(cx, RV_ERROR_LIMIT, "the coordinates have too many axes");
    int64_t pixels = rv_checked_size(cx, shape.rank, shape.sizes);
    x = sampler.image;
    if (pixels <= 0) {
        shape.sizes[shape.rank] = x->shape[x->rank - 1];
        return pixels ? NULL : rv_new(cx, x->dtype, shape.rank + x->rank - 2, shape.sizes);
    }
    if (rv_is_computable(x) && !rv_check_room(cx, pixels, rv_width(x->dtype))) return NULL;
    /* Rounding a coordinate to f32 could change which pixel is nearest. */
    bool is_narrow = rv_holds(RV_F32, ys->dtype) && rv_holds(RV_F32, xs->dtype);
    rv_dtype real = sampler.mode == RV_NEAREST && !is_narrow ? RV_F64 : rv_coordinate_type(&sampler);
    ys = rv_stretched(cx, rv_in_dtype(cx, ys, real), shape.rank, shape.sizes);
    xs = rv_stretched(cx, rv_in_dtype(cx, xs, real), shape.rank, shape.sizes);
    if (!ys || !xs) return NULL;
    bool are_known = real == RV_F32 && rv_is_computable(ys) && rv_is_computable(xs);
    return (are_known && rv_can_sample_stored(cx, &sampler, pixels) ? rv_sample_stored : rv_sample_nodes)(cx, &sampler,
                                                                                                          ys, xs);
}

rv_array *rv_sample(rv_ctx *cx, rv_array *x, rv_array *ys, rv_array *xs, const rv_sample_options *options) {
    rv_frame frame = rv_enter(cx, "sample");
    return rv_leave_strong(cx, frame, sample(cx, x, ys, xs, options ? options : &(rv_sample_options){0}));
}
