/* One axis of bytes through a filter of any width. The kernel weighs whole runs, so where only a few channels follow
 * the axis, a band of rows is turned on its side first. */
#include "coerce/convert.h"
#include "graph/view.h"
#include "kernels/image.h"
#include "kernels/move.h"
#include "ops/image/resize_kernels.h"
#include "run/job.h"

enum { BAND = RV_WEIGHED_RUN, LEAST_BAND = 8 };

typedef struct filtering {
    rv_isa isa;
    const rv_filter *filter;
    const int32_t *weights;
    rv_around around; /* of the source */
    rv_reader *source;
    char *out, *scratch;
    int64_t scratch_bytes; /* per worker */
} filtering;

bool rv_can_filter_bytes(const rv_array *x, int axis) {
    rv_around around = rv_around_axis(x, axis);
    return around.inner >= RV_WEIGHED_RUN || around.outer >= LEAST_BAND;
}

/* Output position i, where each position is a run of that many bytes. */
static void weigh(const filtering *job, char *out, const char *in, int64_t i, int64_t run) {
    rv_span span = job->filter->spans[i];
    rv_image_for(job->isa)->weigh_bytes((uint8_t *)out, (const uint8_t *)in + span.first * run,
                                        job->weights + i * job->filter->pitch, span.count, run);
}

static void filter_runs(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const filtering *job = state;
    const char *in = rv_read_all(job->source);
    int64_t run = job->around.inner, length = job->filter->length;
    for (int64_t i = begin; i < end; i++)
        weigh(job, job->out + i * run, in + i / length * job->around.length * run, i % length, run);
}

static void filter_bands(void *state, int64_t begin, int64_t end, int worker) {
    const filtering *job = state;
    int64_t inner = job->around.inner, in_bytes = job->around.length * inner, out_bytes = job->filter->length * inner;
    char *turned = job->scratch + worker * job->scratch_bytes, *filtered = turned + in_bytes * BAND;
    const char *in_place = rv_read_all(job->source);
    for (int64_t top = begin * BAND; top < end * BAND; top += BAND) {
        int64_t rows = rv_lesser(BAND, job->around.outer - top);
        char *band = in_place ? (char *)in_place + top * in_bytes : filtered + out_bytes * BAND;
        if (!in_place) rv_read_into(job->source, worker, top * in_bytes, rows * in_bytes, band);
        rv_move_for(job->isa)->copy[0]((rv_plane){turned, BAND, 1}, (rv_plane){band, 1, in_bytes}, in_bytes, rows);
        for (int64_t i = 0; i < job->filter->length; i++)
            weigh(job, filtered + i * inner * BAND, turned, i, inner * BAND);
        rv_move_for(job->isa)->copy[0]((rv_plane){job->out + top * out_bytes, out_bytes, 1},
                                       (rv_plane){filtered, 1, BAND}, rows, out_bytes);
    }
}

rv_array *rv_filter_bytes(rv_ctx *cx, rv_array *x, int axis, const rv_filter *filter, const int32_t *weights) {
    rv_dims shape = rv_dims_of(x);
    shape.sizes[axis] = filter->length;
    rv_array *out = rv_new(cx, RV_U8, shape.rank, shape.sizes);
    if (!out) return NULL;
    filtering job = {cx->isa, filter, weights, rv_around_axis(x, axis), .out = out->data};
    bool turns = job.around.inner < RV_WEIGHED_RUN;
    int64_t items = turns ? rv_divide_up(job.around.outer, BAND) : job.around.outer * filter->length;
    int64_t cost = out->size / items * filter->widest;
    rv_job work = rv_job_of(cx, items, cost);
    job.scratch_bytes = turns ? (2 * job.around.length + filter->length) * job.around.inner * BAND : 0;
    if (turns) job.scratch = rv_job_scratch(cx, work, job.scratch_bytes);
    x = turns ? rv_numbers(cx, x) : rv_as(cx, x, RV_U8);
    job.source = rv_failed(cx) ? NULL : rv_job_reader(cx, work, x, RV_U8);
    return job.source && rv_run_job(cx, work, turns ? filter_bands : filter_runs, &job) ? out : NULL;
}
