/* A linear resize of stored f32 images with kernels, by the steps of the graph. A result that shrinks blends two source
 * rows and then goes across; one that grows goes across first, and keeps the last two such rows. */
#include "graph/view.h"
#include "kernels/image.h"
#include "ops/image/resize_kernels.h"
#include "run/job.h"

typedef struct settings {
    int axis;
    int64_t sizes[2];
    rv_resize_align align;
} settings;

typedef struct float_resize {
    const rv_image_kernels *kernels;
    const float *in;
    float *out, *scratch;
    int64_t source_rows, pitch; /* of a scratch row */
    rv_sampling down;
    rv_float_taps across;
} float_resize;

static void weights_of(rv_tap tap, int64_t parts, float weights[2]) {
    for (int side = 0; side < 2; side++) weights[side] = (float)rv_share_of(tap, parts, side);
}

static void resize_rows(void *state, int64_t begin, int64_t end, int worker) {
    const float_resize *job = state;
    const rv_float_taps *across = &job->across;
    float *room = job->scratch + 2 * job->pitch * worker, weights[2];
    bool shrinks = job->down.length < job->source_rows;
    int64_t kept[2] = {-1, -1};
    for (int64_t i = begin; i < end; i++) {
        rv_tap tap = job->down.taps[i % job->down.length];
        const float *rows[2];
        for (int side = 0; side < 2; side++) {
            int64_t row = i / job->down.length * job->source_rows + tap.low + (side && tap.weight);
            rows[side] = job->in + row * across->source_count;
            if (shrinks) continue;
            if (kept[row % 2] != row) job->kernels->blend_floats(room + row % 2 * job->pitch, rows[side], across);
            kept[row % 2] = row;
            rows[side] = room + row % 2 * job->pitch;
        }
        float *out = job->out + i * across->count;
        weights_of(tap, job->down.parts, weights);
        job->kernels->weigh_floats(shrinks ? room : out, rows, weights, 2,
                                   shrinks ? across->source_count : across->count);
        if (shrinks) job->kernels->blend_floats(out, room, across);
    }
}

static bool list_taps(rv_ctx *cx, rv_float_taps *taps, const rv_sampling *across) {
    int32_t *positions = rv_scratch(cx, 2 * taps->count, sizeof *positions);
    float *shares = rv_scratch(cx, 2 * taps->count, sizeof *shares), weights[2];
    if (rv_failed(cx)) return false;
    for (int side = 0; side < 2; side++) {
        taps->positions[side] = positions + side * taps->count;
        taps->weights[side] = shares + side * taps->count;
    }
    for (const rv_tap *tap = across->taps; tap < across->taps + across->length; tap++) {
        weights_of(*tap, across->parts, weights);
        for (int channel = 0; channel < taps->channels; channel++, positions++, shares++) {
            positions[0] = (int32_t)(tap->low * taps->channels + channel);
            positions[taps->count] = positions[0] + (tap->weight ? taps->channels : 0);
            shares[0] = weights[0], shares[taps->count] = weights[1];
        }
    }
    return true;
}

static rv_array *resize_floats(rv_ctx *cx, rv_array *const *arguments) {
    const settings *given = (const settings *)arguments[1]->data;
    rv_array *x = arguments[0];
    rv_resize_options options = {.align = given->align};
    rv_dims shape = rv_dims_of(x);
    shape.sizes[given->axis] = given->sizes[0], shape.sizes[given->axis + 1] = given->sizes[1];
    rv_array *out = rv_new(cx, RV_F32, shape.rank, shape.sizes);
    rv_sampling across = rv_sampling_of(cx, x, given->axis + 1, given->sizes[1], &options);
    rv_lanes row = rv_lanes_of(x, given->axis + 1);
    float_resize job = {rv_image_for(cx->isa), (const float *)x->data, .source_rows = x->shape[given->axis],
                        .down = rv_sampling_of(cx, x, given->axis, given->sizes[0], &options),
                        .across = {.count = across.length * row.inner,
                                   .source_count = row.length * row.inner,
                                   .channels = (int)row.inner}};
    if (rv_failed(cx) || !list_taps(cx, &job.across, &across)) return NULL;
    int64_t rows = out->size / job.across.count;
    job.out = (float *)out->data;
    job.pitch = rv_round_up(rv_greater(job.across.count, job.across.source_count), RV_ALIGNMENT);
    rv_job work = rv_job_of(cx, rows, job.pitch);
    job.scratch = rv_job_scratch(cx, work, 2 * job.pitch * (int64_t)sizeof(float));
    return job.scratch && rv_run_job(cx, work, resize_rows, &job) ? out : NULL;
}

rv_array *rv_with_float_shortcut(rv_ctx *cx, rv_array *graph, rv_array *x, int axis, rv_resize_align align) {
    if (!graph || rv_greater(x->shape[axis + 1], graph->shape[axis + 1]) >= INT32_MAX / RV_MOST_KERNEL_CHANNELS)
        return graph;
    rv_array *bytes = rv_new_vector(cx, RV_U8, sizeof(settings));
    if (!bytes) return NULL;
    *(settings *)bytes->data = (settings){axis, {graph->shape[axis], graph->shape[axis + 1]}, align};
    return rv_shortcut_node(cx, graph, resize_floats, (rv_array *[]){x, bytes}, 2);
}
