/* Where a library's own rounding decides which pixel is read, its arithmetic is followed step by step. */
#include "ops/image/taps.h"

#include "kernels/image.h"

#include <math.h>
#include <string.h>

/* The source position of output i is (first + i * step) / parts. */
typedef struct progression {
    int64_t first, step, parts;
} progression;

static progression positions_of(int64_t from, int64_t to, rv_resize_align align) {
    progression at = {0, from, to};
    if (align == RV_HALF_PIXEL) at = (progression){from - to, 2 * from, 2 * to};
    if (align == RV_CORNERS) at = to > 1 ? (progression){0, from - 1, to - 1} : (progression){0, 0, 1};
    int64_t divisor = rv_common_divisor(rv_common_divisor(at.step, at.parts), rv_greater(at.first, -at.first));
    return (progression){at.first / divisor, at.step / divisor, at.parts / divisor};
}

static void nearest_like(rv_tap *taps, int64_t from, int64_t to, rv_resize_like like, rv_dtype dtype) {
    double step = like == RV_LIKE_OPENCV ? 1 / ((double)to / (double)from) : (double)from / (double)to;
    double running = step / 2;
    for (int64_t i = 0; i < to; i++) {
        double position = (double)i * step;
        if (like == RV_LIKE_TORCH) position = (float)i * ((float)from / (float)to);
        /* Pillow adds up its steps, but for 16-bit images. */
        if (like == RV_LIKE_PILLOW) position = dtype == RV_U16 ? ((double)i + 0.5) * step : running;
        taps[i] = (rv_tap){rv_lesser((int64_t)position, from - 1), 0};
        running += step;
    }
}

/* Positions past either end take the end. ONNX's "nearest" sends a tie to the lower position. */
rv_sampling rv_sampling_of(rv_ctx *cx, const rv_array *x, int axis, int64_t length, const rv_resize_options *options) {
    int64_t from = x->shape[axis];
    rv_tap *taps = rv_scratch(cx, length, sizeof *taps);
    if (!taps) return (rv_sampling){NULL, length, 1};
    if (options->mode == RV_NEAREST && options->like) {
        nearest_like(taps, from, length, options->like, x->dtype);
        return (rv_sampling){taps, length, 1};
    }
    progression at = positions_of(from, length, options->align);
    rv_tap next = {at.first / at.parts, at.first % at.parts}, step = {at.step / at.parts, at.step % at.parts};
    for (int64_t i = 0; i < length; i++) {
        taps[i] = (rv_tap){next.low, next.low < from - 1 ? rv_greater(next.weight, 0) : 0};
        if (options->mode == RV_NEAREST) taps[i] = (rv_tap){next.low + (2 * taps[i].weight > at.parts), 0};
        bool carries = next.weight + step.weight >= at.parts;
        next = (rv_tap){next.low + step.low + carries, next.weight + step.weight - carries * at.parts};
    }
    return (rv_sampling){taps, length, options->mode == RV_NEAREST ? 1 : at.parts};
}

typedef struct angle {
    double sine, cosine;
} angle;

static angle half_turns(double count) {
    double radians = count * 3.14159265358979323846;
    return (angle){sin(radians), cos(radians)};
}

static angle turned(angle a, angle by) {
    return (angle){a.sine * by.cosine + a.cosine * by.sine, a.cosine * by.cosine - a.sine * by.sine};
}

/* A weight as a function of distance. */
typedef struct curve {
    rv_resize_mode mode;
    double radius, sharpness;
    double narrowing;  /* of source distances: under 1 when antialiasing */
    bool repeats_edge; /* or else what lies outside is left out */
    angle turn;        /* of Lanczos's window, from one position to the next */
} curve;

static curve curve_of(int64_t from, int64_t to, const rv_resize_options *options) {
    bool stretches = rv_antialiases(options) || options->mode == RV_AREA;
    bool as_pillow = options->like == RV_LIKE_PILLOW || (options->like == RV_LIKE_TORCH && stretches);
    double lobes = options->like == RV_LIKE_OPENCV ? 4 : 3;
    const double radii[] = {[RV_LINEAR] = 1, [RV_CUBIC] = 2, [RV_AREA] = 0.5, [RV_LANCZOS] = lobes};
    double narrowing = stretches && from > to ? 1 / ((double)from / (double)to) : 1;
    return (curve){options->mode, radii[options->mode], as_pillow ? -0.5 : -0.75,
                   narrowing,     !as_pillow,           half_turns(narrowing / lobes)};
}

/* In proportion to sinc(x) sinc(x / lobes), given the sine of the second, from which the first follows. */
static double lanczos(double x, double lobes, angle window) {
    if (fabs(x) >= lobes || (x != 0 && x == (double)(int)x)) return 0;
    if (fabs(x) < 1e-9) return 3.14159265358979323846 * 3.14159265358979323846 / lobes;
    if (fabs(x) < 1e-2) window = half_turns(x / lobes); /* the error of many turns would show */
    double square = window.sine * window.sine;
    return square * (lobes == 3 ? 3 - 4 * square : 4 * window.cosine * (1 - 2 * square)) / (x * x);
}

static double weight_at(const curve *c, double x, angle window) {
    double far = fabs(x), a = c->sharpness;
    switch (c->mode) {
    case RV_LINEAR: return far < 1 ? 1 - far : 0;
    case RV_AREA: return x > -0.5 && x <= 0.5;
    case RV_LANCZOS: return lanczos(x, c->radius, window);
    default:
        if (far < 1) return ((a + 2) * far - (a + 3)) * far * far + 1;
        return far < 2 ? (((far - 5) * far + 8) * far - 4) * a : 0;
    }
}

/* Pixel k covers k to k + 1. */
static rv_span weigh_around(double *weights, const curve *c, double centre, double reach, int64_t from) {
    int64_t begin = (int64_t)floor(centre - reach + 0.5), end = (int64_t)floor(centre + reach + 0.5);
    int64_t first = rv_lesser(rv_greater(begin, 0), from - 1), last = rv_greater(rv_lesser(end, from) - 1, first);
    if (!c->repeats_edge) begin = first, end = last + 1;
    angle window = {0};
    if (c->mode == RV_LANCZOS) window = half_turns(((double)begin - centre + 0.5) * c->narrowing / c->radius);
    for (int64_t k = begin; k < end; k++) {
        weights[rv_lesser(rv_greater(k, first), last) - first] +=
            weight_at(c, ((double)k - centre + 0.5) * c->narrowing, window);
        if (c->mode == RV_LANCZOS) window = turned(window, c->turn);
    }
    return (rv_span){first, last - first + 1};
}

/* The pixels under output i, by how much of each it covers; or equally, as PyTorch's adaptive pooling has it. */
static rv_span weigh_covered(double *weights, int64_t i, int64_t from, int64_t to, bool equally) {
    int64_t begin = i * from, end = begin + from, first = begin / to, count = rv_divide_up(end, to) - first;
    for (int64_t k = first; k < first + count; k++)
        weights[k - first] = equally ? 1 : (double)(rv_lesser(end, (k + 1) * to) - rv_greater(begin, k * to));
    return (rv_span){first, count};
}

/* OpenCV's "area" blends only two pixels unless every axis shrinks. */
static rv_span weigh_two_covered(double *weights, int64_t i, int64_t from, int64_t to) {
    double growth = (double)to / (double)from;
    int64_t first = rv_lesser((int64_t)((double)i * (1 / growth)), from - 1);
    double past = (float)((double)(i + 1) - (double)(first + 1) * growth);
    weights[1] = past <= 0 || first == from - 1 ? 0 : past - floor(past);
    weights[0] = 1 - weights[1];
    return (rv_span){first, 2};
}

/* Makes the weights sum to 1, and drops the zeros at either end. */
static rv_span tidied(double *weights, rv_span span) {
    double total = 0;
    for (int64_t k = 0; k < span.count; k++) total += weights[k];
    while (span.count > 1 && weights[span.count - 1] == 0) span.count--;
    int64_t skipped = 0;
    while (skipped < span.count - 1 && weights[skipped] == 0) skipped++;
    for (int64_t k = 0; k < span.count; k++) weights[k] = k + skipped < span.count ? weights[k + skipped] / total : 0;
    return (rv_span){span.first + skipped, span.count - skipped};
}

rv_filter rv_filter_of(rv_ctx *cx, int64_t from, int64_t to, const rv_resize_options *options, bool enlarges) {
    curve c = curve_of(from, to, options);
    double scale = (double)from / (double)to, reach = c.radius * (c.narrowing < 1 ? scale : 1);
    rv_filter filter = {.length = to, .pitch = (int64_t)(2 * reach) + 2};
    if (from > INT64_MAX / 2 / to) rv_fail(cx, RV_ERROR_LIMIT, "the axis is too long to filter");
    filter.spans = rv_scratch(cx, to, sizeof(rv_span));
    filter.weights = rv_scratch(cx, to * filter.pitch, sizeof(double));
    if (rv_failed(cx)) return (rv_filter){0};
    memset(filter.weights, 0, to * filter.pitch * sizeof(double));
    progression at = positions_of(from, to, options->align);
    for (int64_t i = 0; i < to; i++) {
        double *weights = filter.weights + i * filter.pitch;
        double centre = options->align == RV_HALF_PIXEL ? ((double)i + 0.5) * scale
                                                        : (double)(i * at.step) / (double)at.parts + 0.5;
        rv_span span;
        if (options->mode != RV_AREA || options->like == RV_LIKE_PILLOW)
            span = weigh_around(weights, &c, centre, reach, from);
        else if (options->like == RV_LIKE_OPENCV && enlarges)
            span = weigh_two_covered(weights, i, from, to);
        else
            span = weigh_covered(weights, i, from, to, options->like == RV_LIKE_TORCH);
        filter.spans[i] = tidied(weights, span);
        filter.widest = rv_greater(filter.widest, filter.spans[i].count);
    }
    return filter;
}

int32_t *rv_whole_weights(rv_ctx *cx, const rv_filter *filter, rv_resize_like like) {
    int64_t count = filter->length * filter->pitch;
    int32_t *whole = rv_scratch(cx, count, sizeof *whole), unit = 1;
    /* PyTorch keeps as many bits as let the greatest weight fit an i16. */
    for (int64_t i = 0; like == RV_LIKE_TORCH && i < count; i++)
        while (filter->weights[i] * (1 << RV_WEIGHT_BITS) >= (INT16_MAX + 0.5) * unit) unit *= 2;
    double scale = (double)(1 << RV_WEIGHT_BITS) / unit;
    for (int64_t i = 0; whole && i < count; i++)
        whole[i] = (int32_t)(filter->weights[i] * scale + copysign(0.5, filter->weights[i])) * unit;
    return whole;
}

rv_tap_table *rv_table_of_sampling(rv_ctx *cx, const rv_sampling *sampling) {
    int64_t taps = sampling->parts > 1 ? 2 : 1, length = sampling->length;
    rv_tap_table *table = rv_failed(cx) ? NULL : rv_new(cx, RV_F64, 3, (int64_t[]){2, taps, length});
    for (int64_t k = 0; table && k < taps; k++) {
        double *positions = (double *)table->data + k * length, *weights = positions + taps * length;
        for (int64_t i = 0; i < length; i++) {
            positions[i] = (double)(sampling->taps[i].low + (k && sampling->taps[i].weight));
            weights[i] = taps == 1 ? 1 : rv_share_of(sampling->taps[i], sampling->parts, k);
        }
    }
    return table;
}

rv_tap_table *rv_table_of_filter(rv_ctx *cx, const rv_filter *filter) {
    int64_t taps = filter->widest, length = filter->length;
    rv_tap_table *table = rv_failed(cx) ? NULL : rv_new(cx, RV_F64, 3, (int64_t[]){2, taps, length});
    for (int64_t k = 0; table && k < taps; k++) {
        double *positions = (double *)table->data + k * length, *weights = positions + taps * length;
        for (int64_t i = 0; i < length; i++) {
            positions[i] = (double)(filter->spans[i].first + rv_lesser(k, filter->spans[i].count - 1));
            weights[i] = filter->weights[i * filter->pitch + k];
        }
    }
    return table;
}
