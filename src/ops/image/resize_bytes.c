/* Resizing a u8 or u16 image in one pass, in exact integers. Each source row that is needed is first resized across, by
 * a table of byte shuffles that serves any scale and channel count. Two such rows are then blended into a result row,
 * and kept for the next. Nothing is rounded until then. */
#include "ops/image/resize_kernels.h"

#include "array/scope.h"
#include "graph/view.h"
#include "kernels/image.h"
#include "ops/image/frame.h"
#include "run/job.h"

#include <string.h>

typedef struct byte_resize {
    const rv_image_kernels *kernels;
    rv_reader *source;
    const rv_frame_crop *frame; /* or else that, of which only the rows that are needed are converted */
    uint8_t *out;
    int64_t source_rows, source_bytes, out_count; /* of one image, and of one row */
    int64_t width;                                /* of an element */
    const rv_sampling *down;
    int32_t divisor;
    rv_tap_group *groups;
    int64_t group_count;
    char *scratch; /* per worker: the rows of sums, and two source rows */
    int64_t sums_bytes, scratch_bytes;
} byte_resize;

bool rv_can_resize_bytes(const rv_array *x, int axis, const rv_sampling *down, const rv_sampling *across) {
    rv_around row = rv_around_axis(x, axis + 1);
    return row.length * row.inner * rv_width(x->dtype) >= RV_TAP_WINDOW &&
           rv_greater(row.length, across->length) < INT32_MAX / 2 / RV_MOST_KERNEL_CHANNELS &&
           across->parts <= INT16_MAX && down->parts < (1 << 29) / across->parts;
}

static uint16_t pick_of(const byte_resize *job, int64_t byte) {
    return (uint16_t)(byte + (job->width == 1 ? RV_TAP_WIDEN : (byte + 1) << 8));
}

/* Fills a group with as many outputs, from `start` on, as have their pairs in one window. Returns how many. */
static int fill_group(rv_tap_group *group, const byte_resize *job, const rv_sampling *across, int32_t channels,
                      int32_t start) {
    int32_t pixel = start / channels, channel = start % channels;
    /* When enlarging, the next pixel's first channel may come from before this output's own source. */
    int64_t window = across->taps[pixel].low * channels + channel;
    if (channel + RV_TAP_LANES > channels && pixel + 1 < across->length)
        window = rv_lesser(window, across->taps[pixel + 1].low * channels);
    *group = (rv_tap_group){.window = (int32_t)rv_lesser(window * job->width, job->source_bytes - RV_TAP_WINDOW),
                            .out = start};
    int lane = 0;
    for (; lane < RV_TAP_LANES && pixel < across->length; lane++) {
        rv_tap tap = across->taps[pixel];
        int64_t low = (tap.low * channels + channel) * job->width - group->window;
        int64_t high = low + (tap.weight ? channels * job->width : 0);
        if (high >= RV_TAP_WINDOW) break;
        group->picks[2 * lane] = pick_of(job, low);
        group->picks[2 * lane + 1] = pick_of(job, high);
        group->weights[2 * lane] = (int16_t)(across->parts - tap.weight);
        group->weights[2 * lane + 1] = (int16_t)tap.weight;
        if (++channel == channels) {
            channel = 0;
            pixel++;
        }
    }
    return lane;
}

/* A worker's latest source rows, resized across. They are made two at a time, and a result row may need one of those
 * and one from before. */
enum { SLOTS = 3 };

typedef struct row_cache {
    int64_t rows[SLOTS];
    int next;
    int worker;
} row_cache;

static int32_t *sums_in(const byte_resize *job, const row_cache *cache, int slot) {
    return (int32_t *)(job->scratch + cache->worker * job->scratch_bytes + slot * job->sums_bytes);
}

static const uint8_t *read_row(const byte_resize *job, const row_cache *cache, int64_t row, int which) {
    uint8_t *staged = (uint8_t *)sums_in(job, cache, SLOTS) + which * (job->source_bytes + RV_ALIGNMENT);
    if (job->frame) return rv_frame_row(job->frame, cache->worker, row, staged);
    const uint8_t *in_place = rv_read_all(job->source);
    if (in_place) return in_place + row * job->source_bytes;
    int64_t count = job->source_bytes / job->width;
    rv_read_into(job->source, cache->worker, row * count, count, staged);
    return staged;
}

/* The sums of `row`. If they have to be made, so are those of `coming`, the row that will be wanted after it. */
static const int32_t *row_sums(const byte_resize *job, row_cache *cache, int64_t row, int64_t coming) {
    for (int slot = 0; slot < SLOTS; slot++)
        if (cache->rows[slot] == row) return sums_in(job, cache, slot);
    int first = cache->next, second = (first + 1) % SLOTS;
    cache->rows[first] = row;
    cache->rows[second] = coming;
    cache->next = (second + 1) % SLOTS;
    int32_t *sums[] = {sums_in(job, cache, first), sums_in(job, cache, second)};
    const uint8_t *rows[] = {read_row(job, cache, row, 0), read_row(job, cache, coming, 1)};
    job->kernels->tap_bytes(sums, rows, job->groups, job->group_count, job->width > 1);
    return sums[0];
}

static void blend_row(const byte_resize *job, int64_t row, const int32_t *upper, const int32_t *lower, int32_t weight) {
    int32_t rest = (int32_t)job->down->parts - weight;
    int64_t count = job->out_count, whole = count & -RV_BLENDED_RUN;
    if (job->width == 1) {
        job->kernels->blend_bytes(job->out + row * count, upper, lower, rest, weight, job->divisor, count);
        return;
    }
    uint16_t *out = (uint16_t *)job->out + row * count, end[RV_BLENDED_RUN];
    job->kernels->blend_wide(out, upper, lower, rest, weight, job->divisor, whole);
    if (whole == count) return;
    job->kernels->blend_wide(end, upper + whole, lower + whole, rest, weight, job->divisor, RV_BLENDED_RUN);
    memcpy(out + whole, end, (size_t)(count - whole) * sizeof *end);
}

static void resize_rows(void *state, int64_t begin, int64_t end, int worker) {
    const byte_resize *job = state;
    const rv_sampling *down = job->down;
    row_cache cache = {{-1, -1, -1}, 0, worker};
    for (int64_t i = begin; i < end; i++) {
        int64_t position = i % down->length, top = i / down->length * job->source_rows;
        rv_tap tap = down->taps[position];
        int64_t low = tap.low, high = low + (tap.weight > 0);
        int64_t coming = down->taps[rv_lesser(position + 1, down->length - 1)].low;
        coming = rv_lesser(rv_greater(coming, high + 1), job->source_rows - 1);
        const int32_t *upper = row_sums(job, &cache, top + low, top + (high > low ? high : coming));
        const int32_t *lower = row_sums(job, &cache, top + high, top + coming);
        blend_row(job, i, upper, lower, (int32_t)tap.weight);
    }
}

rv_array *rv_resize_bytes(rv_ctx *cx, rv_array *x, int axis, const rv_sampling *down, const rv_sampling *across) {
    int64_t shape[RV_MAX_RANK], channels = rv_around_axis(x, axis + 1).inner;
    memcpy(shape, x->shape, x->rank * sizeof(int64_t));
    shape[axis] = down->length;
    shape[axis + 1] = across->length;
    rv_array *out = rv_new(cx, x->dtype, x->rank, shape);
    if (!out) return NULL;
    byte_resize job = {.kernels = rv_image_for(cx->isa),
                       .out = (uint8_t *)out->data,
                       .source_rows = x->shape[axis],
                       .source_bytes = x->shape[axis + 1] * channels * rv_width(x->dtype),
                       .out_count = across->length * channels,
                       .width = rv_width(x->dtype),
                       .down = down,
                       .divisor = (int32_t)(down->parts * across->parts)};
    int64_t rows = out->size / job.out_count;
    rv_job work = rv_job_of(cx, rows, job.out_count);
    job.sums_bytes = rv_round_up((job.out_count + RV_BLENDED_RUN) * (int64_t)sizeof(int32_t), RV_ALIGNMENT);
    job.scratch_bytes = SLOTS * job.sums_bytes + rv_round_up(2 * (job.source_bytes + RV_ALIGNMENT), RV_ALIGNMENT);
    job.scratch = rv_job_scratch(cx, work, job.scratch_bytes);
    job.groups = rv_scratch(cx, job.out_count, sizeof(rv_tap_group));
    if (axis == 0 && rv_is_frame_crop(x))
        job.frame = rv_open_frame_crop(cx, x, work);
    else if (rv_given(cx, x))
        job.source = rv_job_reader(cx, work, x, x->dtype);
    if (rv_failed(cx)) return NULL;
    for (int32_t start = 0; start < job.out_count; job.group_count++)
        start += fill_group(&job.groups[job.group_count], &job, across, (int32_t)channels, start);
    rv_run_job(cx, work, resize_rows, &job);
    return out;
}
