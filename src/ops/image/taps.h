/* Which source positions make each position of a resized axis, and with what weights. The tables are scratch memory,
 * and NULL after an error. */
#pragma once

#include "array/value.h"

#include <ravel/model.h>

/* Source position `low`, and `weight` parts of the way to the next. */
typedef struct rv_tap {
    int64_t low, weight;
} rv_tap;

/* For "nearest" and plain "linear". Positions are exact fractions, so that ties are seen as ties. */
typedef struct rv_sampling {
    const rv_tap *taps; /* one per output position */
    int64_t length;     /* of the result */
    int64_t parts;      /* in a whole step */
} rv_sampling;

rv_sampling rv_sampling_of(rv_ctx *cx, const rv_array *x, int axis, int64_t length, const rv_resize_options *options);

/* The lower or upper position's weight, out of 1. An exact position is two halves of itself: a weight of zero would
 * turn an infinity into NaN. */
static inline double rv_share_of(rv_tap tap, int64_t parts, bool upper) {
    return tap.weight ? (double)(upper ? tap.weight : parts - tap.weight) / (double)parts : 0.5;
}

typedef struct rv_span {
    int64_t first, count;
} rv_span;

/* For the other modes. Output i weighs the positions of spans[i] by the weights from i * pitch on. */
typedef struct rv_filter {
    rv_span *spans;
    double *weights;
    int64_t length, pitch;
    int64_t widest; /* span */
} rv_filter;

static inline bool rv_antialiases(const rv_resize_options *options) {
    return options->antialias == RV_ANTIALIAS_ON || (!options->antialias && options->like == RV_LIKE_PILLOW);
}

/* `enlarges` is whether any axis grows, which changes what OpenCV means by "area". */
rv_filter rv_filter_of(rv_ctx *cx, int64_t from, int64_t to, const rv_resize_options *options, bool enlarges);
/* The weights as Pillow or PyTorch rounds them for bytes, with RV_WEIGHT_BITS after the point. */
int32_t *rv_whole_weights(rv_ctx *cx, const rv_filter *filter, rv_resize_like like);

/* Either kind as f64 [2, taps, length]: the positions, and then their weights. A short span repeats its end with no
 * weight, so that no NaN beyond it is read. */
typedef rv_array rv_tap_table;
rv_tap_table *rv_table_of_sampling(rv_ctx *cx, const rv_sampling *sampling);
rv_tap_table *rv_table_of_filter(rv_ctx *cx, const rv_filter *filter);
