/* ONNX's Resize. A u8 image takes the single pass of resize_bytes.c. Anything else is resized one axis at a time, the
 * shrinking ones first: by a gather for "nearest", and for "linear" by blending whole runs, or single elements where
 * the axes that follow are short. Integers are weighted by whole numbers in f64 and divided once at the end, so that a
 * tie is exact and goes to even. */
#include "ops/model/resize.h"

#include <ravel/fold.h>
#include <ravel/model.h>
#include <ravel/select.h>

#include "array/describe.h"
#include "coerce/cells.h"
#include "coerce/convert.h"
#include "graph/map.h"
#include "graph/view.h"
#include "kernels/model.h"
#include "run/reader.h"

enum { LONG_RUN = 32 };

/* The source position of output i is (first + i * step) / parts. */
typedef struct progression {
    int64_t first, step, parts;
} progression;

static int64_t common_divisor(int64_t a, int64_t b) { return b == 0 ? a : common_divisor(b, a % b); }

static progression positions_of(int64_t from, int64_t to, rv_resize_align align) {
    progression at = {0, from, to};
    if (align == RV_HALF_PIXEL) at = (progression){from - to, 2 * from, 2 * to};
    if (align == RV_CORNERS) at = to > 1 ? (progression){0, from - 1, to - 1} : (progression){0, 0, 1};
    int64_t divisor = common_divisor(common_divisor(at.step, at.parts), rv_greater(at.first, -at.first));
    return (progression){at.first / divisor, at.step / divisor, at.parts / divisor};
}

/* Positions past either end take the end. "nearest" sends a tie to the lower position. */
static rv_sampling sampling_of(rv_ctx *cx, int64_t from, int64_t to, const rv_resize_options *options) {
    rv_tap *taps = rv_scratch(cx, to, sizeof *taps);
    if (!taps) return (rv_sampling){NULL, to, 1};
    progression at = positions_of(from, to, options->align);
    rv_tap next = {at.first / at.parts, at.first % at.parts}, step = {at.step / at.parts, at.step % at.parts};
    for (int64_t i = 0; i < to; i++) {
        taps[i] = (rv_tap){next.low, next.low < from - 1 ? rv_greater(next.weight, 0) : 0};
        if (options->mode == RV_NEAREST) taps[i] = (rv_tap){next.low + (2 * taps[i].weight > at.parts), 0};
        bool carries = next.weight + step.weight >= at.parts;
        next = (rv_tap){next.low + step.low + carries, next.weight + step.weight - carries * at.parts};
    }
    return (rv_sampling){taps, to, options->mode == RV_NEAREST ? 1 : at.parts};
}

static rv_array *pick_nearest(rv_ctx *cx, rv_array *x, int axis, const rv_sampling *sampling) {
    rv_array *positions = rv_new_vector(cx, RV_I64, sampling->length);
    for (int64_t i = 0; positions && i < sampling->length; i++) ((int64_t *)positions->data)[i] = sampling->taps[i].low;
    return rv_gather(cx, x, positions, axis);
}

typedef struct linear_pass {
    const rv_model_kernels *kernels;
    rv_reader *source;
    rv_array *out;
    rv_lanes lanes; /* of the source */
    int64_t length; /* of the result */
    const rv_blend *blends;
} linear_pass;

static const rv_blend *blends_of(rv_ctx *cx, const rv_sampling *sampling, bool whole_weights) {
    rv_blend *blends = rv_scratch(cx, sampling->length, sizeof *blends);
    double parts = (double)sampling->parts, unit = whole_weights ? 1 : parts;
    for (int64_t i = 0; blends && i < sampling->length; i++) {
        rv_tap tap = sampling->taps[i];
        /* An exact position is two halves of itself: a weight of zero would turn an infinity into NaN. */
        double weight = tap.weight ? (double)tap.weight : parts / 2;
        blends[i] = (rv_blend){tap.low, tap.low + (tap.weight > 0), (parts - weight) / unit, weight / unit};
    }
    return blends;
}

static void blend_runs(void *state, int64_t begin, int64_t end, int worker) {
    const linear_pass *pass = state;
    int64_t inner = pass->lanes.inner, width = rv_width(pass->out->dtype);
    for (int64_t i = begin; i < end; i++) {
        rv_blend pair = pass->blends[i % pass->length];
        int64_t first = i / pass->length * pass->lanes.length;
        for (int64_t start = 0; start < inner; start += RV_BLOCK) {
            int64_t count = rv_lesser(RV_BLOCK, inner - start);
            char *out = pass->out->data + (i * inner + start) * width;
            rv_read_into(pass->source, worker, (first + pair.low) * inner + start, count, out);
            const void *high = rv_read(pass->source, worker, (first + pair.high) * inner + start, count);
            pass->kernels->blend_runs[pass->out->dtype == RV_F64](out, high, pair.low_weight, pair.high_weight, count);
        }
    }
}

static void blend_elements(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const linear_pass *pass = state;
    int64_t pixel_bytes = pass->lanes.inner * rv_width(pass->out->dtype);
    const char *in = rv_read_all(pass->source);
    for (int64_t i = begin; i < end; i++)
        pass->kernels->blend_pixels[pass->out->dtype == RV_F64](pass->out->data + i * pass->length * pixel_bytes,
                                                                in + i * pass->lanes.length * pixel_bytes, pass->blends,
                                                                pass->length, pass->lanes.inner);
}

/* One axis of x, which began as `original`, in f32 or f64. */
static rv_array *blend_axis(rv_ctx *cx, rv_array *x, int axis, const rv_sampling *sampling, rv_dtype original) {
    rv_dtype working = rv_is_float(original) && original != RV_F64 ? RV_F32 : RV_F64;
    rv_dims shape = rv_dims_of(x);
    shape.sizes[axis] = sampling->length;
    linear_pass pass = {.kernels = rv_model_for(cx->isa),
                        .out = rv_new(cx, working, shape.rank, shape.sizes),
                        .lanes = rv_lanes_of(x, axis),
                        .length = sampling->length,
                        .blends = blends_of(cx, sampling, !rv_is_float(original))};
    bool by_runs = pass.lanes.inner >= LONG_RUN;
    if (!by_runs) x = rv_as(cx, x, working);
    if (rv_failed(cx)) return NULL;
    int64_t items = pass.lanes.outer * (by_runs ? pass.length : 1), cost = pass.out->size / items;
    if (!(pass.source = rv_reader_open(cx, x, working, rv_workers(cx, items, cost)))) return NULL;
    rv_parallel(cx, items, cost, by_runs ? blend_runs : blend_elements, &pass);
    return pass.out;
}

/* Shrinking axes go outermost first and growing ones innermost first, so that element by element work sees the least
 * data. */
static rv_array *resize_by_axes(rv_ctx *cx, rv_array *x, const rv_dims *shape, const rv_resize_options *options) {
    rv_dtype dtype = x->dtype;
    double divisor = 1;
    for (int turn = 0; x && turn < 2 * shape->rank; turn++) {
        bool shrinking = turn < shape->rank;
        int axis = shrinking ? turn : 2 * shape->rank - 1 - turn;
        if (shrinking ? shape->sizes[axis] >= x->shape[axis] : shape->sizes[axis] <= x->shape[axis]) continue;
        rv_sampling sampling = sampling_of(cx, x->shape[axis], shape->sizes[axis], options);
        if (!sampling.taps) return NULL;
        x = sampling.parts == 1 ? pick_nearest(cx, x, axis, &sampling) : blend_axis(cx, x, axis, &sampling, dtype);
        divisor *= (double)sampling.parts;
    }
    if (!x || x->dtype == dtype) return x;
    if (!rv_is_float(dtype)) {
        x = rv_map_node2(cx, &rv_div_rule, x->dtype, x, rv_real_constant(cx, divisor, x->dtype));
        if (x) x = rv_map_node(cx, &rv_round_rule, x->dtype, &x);
    }
    return x ? rv_copy(cx, x, dtype) : NULL;
}

/* The first axis such that only it and the next change, and they leave few channels. -1 if there is none. */
static int image_axis(const rv_array *x, const rv_dims *shape) {
    int last = x->rank - 1;
    while (last > 0 && shape->sizes[last] == x->shape[last]) last--;
    for (int axis = 0; axis + 1 < x->rank; axis++) {
        if (axis + 1 >= last && rv_lanes_of(x, axis + 1).inner <= RV_MAX_BYTE_CHANNELS) return axis;
        if (shape->sizes[axis] != x->shape[axis]) break;
    }
    return -1;
}

/* Blending is done in f64, whose rounding errors would show in larger integers. */
static bool check_exact_in_f64(rv_ctx *cx, rv_array *x) {
    if (x->dtype != RV_I64 && x->dtype != RV_U64) return true;
    double least = rv_to_float(cx, rv_min_of(cx, x, RV_ALL_AXES)),
           most = rv_to_float(cx, rv_max_of(cx, x, RV_ALL_AXES));
    return (least >= -0x1p44 && most <= 0x1p44) ||
           rv_fail(cx, RV_ERROR_OVERFLOW, "%s has values past 2^44, which cannot be blended exactly; cast it to f64",
                   rv_describe(x).text);
}

static rv_array *resize_to(rv_ctx *cx, rv_array *x, const rv_dims *shape, const rv_resize_options *options) {
    /* A result that is too large is refused here, before any table is built for it. */
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *out = rv_new(cx, x->dtype, shape->rank, shape->sizes);
    bool unchanged = out && rv_same_shape(out, x);
    out = rv_leave(cx, frame, out && out->size == 0 ? out : NULL);
    if (out || rv_failed(cx)) return out;
    if (unchanged) return x;
    if (x->size == 0)
        return rv_fail(cx, RV_ERROR_SHAPE, "cannot fill shape %s from the empty shape %s",
                       rv_describe_dims(shape->rank, shape->sizes).text, rv_describe_shape(x).text);
    int axis = x->dtype == RV_U8 ? image_axis(x, shape) : -1;
    if (axis >= 0) {
        rv_sampling down = sampling_of(cx, x->shape[axis], shape->sizes[axis], options);
        rv_sampling across = sampling_of(cx, x->shape[axis + 1], shape->sizes[axis + 1], options);
        if (rv_failed(cx)) return NULL;
        if (rv_can_resize_bytes(x, axis, &down, &across)) return rv_resize_bytes(cx, x, axis, &down, &across);
    }
    if (options->mode == RV_LINEAR && !check_exact_in_f64(cx, x)) return NULL;
    return resize_by_axes(cx, x, shape, options);
}

/* Whether the first two axes can only be an image's height and width. Any axis after them must be the likeliest to hold
 * channels: it is short, or the shortest, or the one that is left beside a square. */
static bool is_channels_last(const rv_array *x) {
    enum { USUAL_CHANNELS = 4 };
    if (x->rank != 3) return x->rank == 2;
    int64_t first = x->shape[0], middle = x->shape[1], last = x->shape[2];
    if (last <= USUAL_CHANNELS) return true;
    return first > USUAL_CHANNELS && last != middle && (first == middle || last < rv_lesser(first, middle));
}

static rv_array *resize(rv_ctx *cx, rv_array *x, const rv_dims *sizes, const rv_resize_options *options) {
    if ((unsigned)options->mode > RV_NEAREST || (unsigned)options->align > RV_ASYMMETRIC)
        return rv_fail(cx, RV_ERROR_VALUE, "mode %d or align %d is unknown", (int)options->mode, (int)options->align);
    if (sizes->rank < 0 || sizes->rank > x->rank)
        return rv_fail(cx, RV_ERROR_SHAPE, "got %d sizes for shape %s", sizes->rank, rv_describe_shape(x).text);
    if (!options->axes && sizes->rank == 2 && !is_channels_last(x))
        return rv_fail(cx, RV_ERROR_SHAPE,
                       "shape %s may be a batch or have its channels first, so name the axes: axes=[-2, -1] if height "
                       "and width come last, or axes=[-3, -2] if channels do",
                       rv_describe_shape(x).text);
    rv_dims shape = rv_dims_of(x);
    uint64_t named = 0;
    for (int i = 0; i < sizes->rank; i++) {
        int axis = options->axes ? options->axes[i] : i;
        if (!rv_check_new_axis(cx, &axis, x->rank, &named)) return NULL;
        shape.sizes[axis] = sizes->sizes[i];
    }
    return resize_to(cx, x, &shape, options);
}

rv_array *rv_resize(rv_ctx *cx, rv_array *x, rv_dims sizes, const rv_resize_options *options) {
    rv_frame frame = rv_enter(cx, "resize");
    x = rv_given(cx, x) ? rv_numbers(cx, x) : NULL;
    return rv_leave_strong(cx, frame, x ? resize(cx, x, &sizes, options ? options : &(rv_resize_options){0}) : NULL);
}
