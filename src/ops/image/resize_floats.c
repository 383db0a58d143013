/* A resize of stored images in f32 with kernels, by the steps of the graph. A result that shrinks weighs source rows
 * and then goes across; any other goes across first, and keeps the last few such rows. */
#include "graph/view.h"
#include "kernels/convert.h"
#include "kernels/image.h"
#include "ops/image/resize_kernels.h"
#include "run/job.h"

typedef struct float_resize {
    rv_isa isa;
    rv_reader *source;
    rv_array *out;
    float *scratch;             /* per worker: the slots, and two spare rows */
    int64_t source_rows, pitch; /* of a scratch row */
    const rv_array *down;
    rv_float_taps across;
} float_resize;

static double entry_of(const rv_array *table, bool weight, int64_t tap, int64_t position) {
    return ((const double *)table->data)[(weight * table->shape[1] + tap) * table->shape[2] + position];
}

/* A power of two, so that a row finds its slot with no division. */
static int64_t slots_for(int64_t taps) { return taps <= 2 ? 2 : taps <= 4 ? 4 : RV_MOST_KERNEL_TAPS; }

static const float *read_row(const float_resize *job, int worker, int64_t row, float *room) {
    const float *in_place = rv_read_all(job->source);
    if (in_place) return in_place + row * job->across.source_count;
    rv_read_into(job->source, worker, row * job->across.source_count, job->across.source_count, room);
    return room;
}

static void resize_rows(void *state, int64_t begin, int64_t end, int worker) {
    const float_resize *job = state;
    const rv_image_kernels *kernels = rv_image_for(job->isa);
    const rv_float_taps *across = &job->across;
    int64_t taps = job->down->shape[1], length = job->down->shape[2], kept[RV_MOST_KERNEL_TAPS];
    float *slots = job->scratch + (slots_for(taps) + 2) * job->pitch * worker,
          *spare = slots + slots_for(taps) * job->pitch;
    float weights[RV_MOST_KERNEL_TAPS];
    const float *slot_rows[RV_MOST_KERNEL_TAPS] = {0}, *rows[RV_MOST_KERNEL_TAPS];
    bool shrinks = length < job->source_rows;
    rv_dtype dtype = job->out->dtype;
    for (int k = 0; k < RV_MOST_KERNEL_TAPS; k++) kept[k] = -1;
    int64_t position = begin % length, top = begin / length * job->source_rows;
    for (int64_t i = begin; i < end; i++, position++) {
        if (position == length) position = 0, top += job->source_rows;
        for (int64_t k = 0; k < taps; k++) {
            int64_t row = top + (int64_t)entry_of(job->down, false, k, position), slot = row & (slots_for(taps) - 1);
            float *room = slots + slot * job->pitch;
            if (kept[slot] != row) {
                if (!shrinks) kernels->blend_floats(room, read_row(job, worker, row, spare), across);
                slot_rows[slot] = shrinks ? read_row(job, worker, row, room) : room;
                kept[slot] = row;
            }
            rows[k] = slot_rows[slot];
            weights[k] = (float)entry_of(job->down, true, k, position);
        }
        void *out = job->out->data + i * across->count * rv_width(dtype);
        float *sums = dtype == RV_F32 ? out : spare + job->pitch;
        kernels->weigh_floats(shrinks ? spare : sums, rows, weights, taps,
                              shrinks ? across->source_count : across->count);
        if (shrinks) kernels->blend_floats(sums, spare, across);
        if (dtype == RV_F32) continue;
        if (!rv_is_float(dtype))
            rv_kernel_of(&rv_round_rule, job->isa, RV_F32)(sums, (const void *[]){sums}, across->count);
        rv_convert_for(job->isa)->cast(out, dtype, sums, RV_F32, across->count);
    }
}

/* The table again, for each channel. */
static bool list_taps(rv_ctx *cx, rv_float_taps *taps, const rv_array *table) {
    int32_t *positions = rv_scratch(cx, taps->taps * taps->count, sizeof *positions);
    float *weights = rv_scratch(cx, taps->taps * taps->count, sizeof *weights);
    if (rv_failed(cx)) return false;
    taps->positions = positions, taps->weights = weights;
    for (int64_t i = 0; i < table->size / 2; i++) {
        for (int channel = 0; channel < taps->channels; channel++) {
            *positions++ = (int32_t)entry_of(table, false, 0, i) * taps->channels + channel;
            *weights++ = (float)entry_of(table, true, 0, i);
        }
    }
    return true;
}

rv_array *rv_resize_floats(rv_ctx *cx, rv_array *const *arguments) {
    rv_array *x = arguments[0];
    const rv_array *down = arguments[1], *across = arguments[2];
    int axis = (int)*(const int64_t *)arguments[3]->data;
    rv_dims shape = rv_dims_of(x);
    shape.sizes[axis] = down->shape[2], shape.sizes[axis + 1] = across->shape[2];
    rv_around row = rv_around_axis(x, axis + 1);
    float_resize job = {cx->isa, .out = rv_new(cx, x->dtype, shape.rank, shape.sizes), .source_rows = x->shape[axis],
                        .down = down,
                        .across = {.count = across->shape[2] * row.inner,
                                   .source_count = row.length * row.inner,
                                   .taps = (int)across->shape[1],
                                   .channels = (int)row.inner}};
    if (!job.out || !list_taps(cx, &job.across, across)) return NULL;
    job.pitch = rv_round_up(rv_greater(job.across.count, job.across.source_count), RV_ALIGNMENT);
    rv_job work = rv_job_of(cx, job.out->size / job.across.count, job.pitch * down->shape[1]);
    job.scratch = rv_job_scratch(cx, work, (slots_for(down->shape[1]) + 2) * job.pitch * (int64_t)sizeof(float));
    job.source = job.scratch ? rv_job_reader(cx, work, x, RV_F32) : NULL;
    return job.source && rv_run_job(cx, work, resize_rows, &job) ? job.out : NULL;
}
