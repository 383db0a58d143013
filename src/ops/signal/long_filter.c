/* Overlap-save: the signal is cut into overlapping blocks, and each is correlated with the kernel as a product of their
 * spectra. A transform spreads a NaN, and the rounding of a huge value, over its whole block, so a block with either is
 * summed directly instead. */
#include "ops/signal/long_filter.h"

#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/view.h"
#include "ops/signal/along.h"
#include "ops/signal/transform.h"
#include "run/store.h"

#include <ravel/ravel.h>

enum {
    FEWEST_TAPS = 128,  /* and results. Fewer are quicker to sum directly. */
    TAPS_PER_BLOCK = 4, /* the overlap then wastes a quarter of the work */
    SHORTEST_BLOCK = 2048,
    HUGE_VALUE = 256 /* times the block's mean size */
};

bool rv_is_long_filter(const rv_array *x, const rv_array *k, int axis) {
    return k->rank == 1 && rv_is_float(k->dtype) && k->size >= FEWEST_TAPS && x->shape[axis] - k->size >= FEWEST_TAPS &&
           x->rank < RV_MAX_RANK - 2 && rv_is_computable(x) && rv_is_computable(k);
}

/* Whether each block may keep what the transforms gave for it. */
static rv_array *trustworthy(rv_ctx *cx, rv_array *blocks, rv_array *results) {
    rv_array *sizes = rv_abs(cx, blocks), *most = rv_mul(cx, rv_mean(cx, sizes, -1), rv_int(cx, HUGE_VALUE));
    return rv_and(cx, rv_le(cx, rv_max_of(cx, sizes, -1), most), rv_is_finite(cx, rv_sum(cx, results, -1)));
}

/* Item `index` of all the axes but the last. */
static rv_array *block_at(rv_ctx *cx, rv_array *x, int64_t index) {
    for (int axis = x->rank - 2; x && axis >= 0; axis--) {
        int64_t length = x->shape[axis];
        x = rv_picked(cx, x, axis, index % length);
        index /= length;
    }
    return x;
}

static void sum_directly(rv_ctx *cx, rv_array *results, rv_array *blocks, rv_array *k, int64_t index) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *spans = rv_t(cx, rv_windows(cx, block_at(cx, blocks, index), k->size, 1, 0));
    rv_store(cx, block_at(cx, results, index), rv_sum(cx, rv_mul(cx, spans, rv_expanded(cx, k, 1, 1)), 0));
    rv_leave(cx, frame, NULL);
}

static rv_array *filter(rv_ctx *cx, rv_array *x, rv_array *k) {
    if (!x || !k) return NULL;
    int last = x->rank - 1;
    int64_t length = x->shape[last], outputs = length - k->size + 1, widths[RV_MAX_RANK][2] = {0};
    int64_t size = rv_quick_length(rv_lesser(rv_greater(TAPS_PER_BLOCK * k->size, SHORTEST_BLOCK), length));
    int64_t hop = size - k->size + 1, padded = rv_round_up(outputs, hop);
    widths[last][1] = padded - outputs;
    x = rv_as(cx, rv_pad(cx, x, rv_from(cx, widths, RV_I64, RV_DIMS(x->rank, 2)), NULL, RV_PAD_CONSTANT), k->dtype);
    rv_array *blocks = rv_windows(cx, x, size, hop, -1), *response = rv_conj(cx, rv_rfft(cx, k, size, 0));
    rv_array *circular = rv_irfft(cx, rv_mul(cx, rv_rfft(cx, blocks, 0, -1), rv_computed(cx, response)), size, -1);
    rv_array *results = rv_copy(cx, rv_sliced(cx, circular, last + 1, 0, hop, 1), k->dtype);
    rv_array *are_sound = rv_as(cx, trustworthy(cx, blocks, results), RV_BOOL);
    for (int64_t i = 0; are_sound && i < are_sound->size && rv_proceed(cx); i++)
        if (!are_sound->data[i]) sum_directly(cx, results, blocks, k, i);
    if (rv_failed(cx)) return NULL;
    rv_dims shape = rv_dims_of(x);
    shape.sizes[last] = padded;
    return rv_sliced(cx, rv_reshaped(cx, results, shape.rank, shape.sizes), last, 0, outputs, 1);
}

rv_array *rv_long_filter(rv_ctx *cx, rv_array *x, rv_array *k, int axis) {
    rv_frame frame = rv_enter_recording(cx, NULL);
    cx->real_only = false; /* for the spectra */
    rv_array *result = filter(cx, rv_signals_along(cx, x, &axis), rv_computed(cx, k));
    return rv_leave(cx, frame, rv_with_axis_restored(cx, result, axis));
}
