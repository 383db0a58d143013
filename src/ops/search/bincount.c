/* bincount: one pass finds the number of bins, and another counts. A few bins are kept in several copies, so that a run
 * of equal values does not wait on one counter. */
#include <ravel/search.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "ops/search/keys.h"
#include "run/reader.h"

#include <inttypes.h>
#include <string.h>

enum { COPIES = 4, FEW_BINS = 1024 };

/* From 0 at least, to -1 if there are no values. */
static rv_key_range range_of(rv_ctx *cx, rv_array *x) {
    rv_dtype dtype = rv_key_type(x->dtype) == RV_I32 ? RV_I32 : RV_I64;
    rv_reader *reader = rv_reader_open(cx, x, dtype, 1);
    rv_key_range range = {0, -1};
    for (int64_t start = 0; start < x->size && rv_proceed(cx); start += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, x->size - start);
        rv_key_range block = rv_key_kernels_for(cx, dtype)->range(rv_read(reader, 0, start, count), count);
        range = (rv_key_range){rv_lesser(range.low, block.low), rv_greater(range.high, block.high)};
    }
    return range;
}

/* Adds to copies of the bins that lie `spacing` apart. With a spacing of 0 there is one. */
static void count_values(rv_ctx *cx, rv_array *x, int64_t *bins, int64_t spacing) {
    rv_reader *reader = rv_reader_open(cx, x, RV_I64, 1);
    for (int64_t start = 0; start < x->size && rv_proceed(cx); start += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, x->size - start), i = 0;
        const int64_t *values = rv_read(reader, 0, start, count);
        for (; i + COPIES <= count; i += COPIES) {
#pragma GCC unroll 4
            for (int copy = 0; copy < COPIES; copy++) bins[copy * spacing + values[i + copy]]++;
        }
        for (; i < count; i++) bins[values[i]]++;
    }
}

static rv_array *zeroed(rv_ctx *cx, int64_t count) {
    rv_array *bins = rv_new_vector(cx, RV_I64, count);
    if (bins) memset(bins->data, 0, count * sizeof(int64_t));
    return bins;
}

/* Bytes need no pass to find their range. */
static rv_array *count_bytes(rv_ctx *cx, rv_array *x) {
    int64_t bins[COPIES][UINT8_MAX + 1] = {0}, length = 0;
    rv_reader *reader = rv_reader_open(cx, x, RV_U8, 1);
    for (int64_t start = 0; start < x->size && rv_proceed(cx); start += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, x->size - start), i = 0;
        const uint8_t *values = rv_read(reader, 0, start, count);
        for (; i + 2 * COPIES <= count; i += 2 * COPIES) {
            uint64_t word;
            memcpy(&word, values + i, sizeof word);
#pragma GCC unroll 8
            for (int k = 0; k < 2 * COPIES; k++) bins[k % COPIES][(uint8_t)(word >> 8 * k)]++;
        }
        for (; i < count; i++) bins[0][values[i]]++;
    }
    for (int value = 0; value <= UINT8_MAX; value++) {
        for (int copy = 1; copy < COPIES; copy++) bins[0][value] += bins[copy][value];
        if (bins[0][value]) length = value + 1;
    }
    rv_array *out = rv_new_vector(cx, RV_I64, length);
    if (out) memcpy(out->data, bins[0], (size_t)length * sizeof(int64_t));
    return out;
}

static rv_array *bincount(rv_ctx *cx, rv_array *x) {
    if (x && x->rank != 1) return rv_fail(cx, RV_ERROR_SHAPE, "expected a vector, got %s", rv_describe(x).text);
    if (x && rv_is_float(x->dtype)) x = rv_integers(cx, x, "x");
    if (!x) return NULL;
    if (x->dtype == RV_U8 && x->size >= RV_BLOCK) return count_bytes(cx, x);
    rv_key_range range = range_of(cx, x);
    if (range.low < 0) return rv_fail(cx, RV_ERROR_VALUE, "cannot count the negative value %" PRId64, range.low);
    if (range.high == INT64_MAX) return rv_fail(cx, RV_ERROR_LIMIT, "%s needs too many bins", rv_describe(x).text);
    int64_t length = range.high + 1, spacing = length <= FEW_BINS ? length : 0;
    rv_array *out = zeroed(cx, length), *copies = spacing ? zeroed(cx, COPIES * length) : out;
    if (rv_failed(cx)) return NULL;
    int64_t *counts = (int64_t *)copies->data;
    count_values(cx, x, counts, spacing);
    for (int64_t i = 0; i < COPIES * spacing; i++) ((int64_t *)out->data)[i % length] += counts[i];
    return out;
}

rv_array *rv_bincount(rv_ctx *cx, rv_array *x) {
    rv_frame frame = rv_enter(cx, "bincount");
    return rv_leave(cx, frame, rv_given(cx, x) ? bincount(cx, rv_numbers(cx, x)) : NULL);
}
