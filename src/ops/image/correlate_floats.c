/* Filtering stored f32 with a kernel, by the steps of the formula, and with no padded copy. A line runs along the last
 * filtered axis. Its middle is one run for each tap, and each position near its ends finds its own. */
#include "array/shape.h"
#include "coerce/convert.h"
#include "kernels/image.h"
#include "ops/image/correlate.h"
#include "run/job.h"

#include <string.h>

enum { RUN = 1 << 14, OUTSIDE = -1 };

typedef struct filtering {
    const rv_image_kernels *kernels;
    const rv_stencil *stencil;
    const rv_array *x, *k;
    int64_t (*origins)[RV_MAX_RANK]; /* for each tap */
    int axis;
    int64_t inner, stretch, stretches; /* a line is done in stretches of so many positions */
    const float *zeros;
    float *out;
} filtering;

/* The position of x that a position of the padded axis shows. */
static int64_t unpadded(const filtering *job, int axis, int64_t position) {
    int64_t last = job->x->shape[axis] - 1;
    position -= job->stencil->widths[axis][0];
    if (position >= 0 && position <= last) return position;
    if (job->stencil->border == RV_PAD_CONSTANT) return OUTSIDE;
    if (job->stencil->border == RV_PAD_EDGE || last == 0) return position < 0 ? 0 : last;
    while (position < 0 || position > last) position = position < 0 ? -position : 2 * last - position;
    return position;
}

/* Each tap's line of x, or NULL. */
static void find_lines(const filtering *job, int64_t line, const char **lines) {
    for (int64_t tap = 0; tap < job->k->size; tap++) lines[tap] = job->x->data;
    for (int axis = job->axis - 1; axis >= 0; line /= job->stencil->shape.sizes[axis--]) {
        int64_t position = line % job->stencil->shape.sizes[axis];
        for (int64_t tap = 0; tap < job->k->size; tap++) {
            int64_t source = unpadded(job, axis, position + job->origins[tap][axis]);
            lines[tap] = lines[tap] && source != OUTSIDE ? lines[tap] + source * job->x->strides[axis] : NULL;
        }
    }
}

static void filter_stretches(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const filtering *job = state;
    const int64_t length = job->stencil->shape.sizes[job->axis], *margins = job->stencil->widths[job->axis];
    const char *lines[RV_MOST_UNROLLED_TAPS];
    const float *runs[RV_MOST_UNROLLED_TAPS];
    for (int64_t i = begin; i < end; i++) {
        int64_t line = i / job->stretches, at = i % job->stretches * job->stretch,
                stop = rv_lesser(at + job->stretch, length);
        find_lines(job, line, lines);
        for (int64_t count; at < stop; at += count) {
            count = at < margins[0] ? 1 : rv_greater(rv_lesser(stop, length - margins[1]) - at, 1);
            for (int64_t tap = 0; tap < job->k->size; tap++) {
                int64_t source = unpadded(job, job->axis, at + job->origins[tap][job->axis]);
                runs[tap] =
                    lines[tap] && source != OUTSIDE ? (const float *)lines[tap] + source * job->inner : job->zeros;
            }
            job->kernels->weigh_floats(job->out + (line * length + at) * job->inner, runs, (const float *)job->k->data,
                                       job->k->size, count * job->inner);
        }
    }
}

rv_array *rv_correlate_floats(rv_ctx *cx, rv_array *const *arguments) {
    filtering job = {rv_image_for(cx->isa), (const rv_stencil *)arguments[2]->data, rv_as(cx, arguments[0], RV_F32),
                     .k = arguments[1]};
    rv_array *out = rv_new(cx, RV_F32, job.stencil->shape.rank, job.stencil->shape.sizes);
    job.origins = rv_scratch(cx, job.k->size, sizeof *job.origins);
    if (rv_failed(cx)) return NULL;
    memset(job.origins, 0, job.k->size * sizeof *job.origins);
    for (int64_t tap = 0; tap < job.k->size; tap++) rv_place_tap(job.stencil, job.k, tap, job.origins[tap]);
    for (int i = 0; i < job.k->rank; i++) job.axis = (int)rv_greater(job.axis, job.stencil->axes[i]);
    rv_around around = rv_around_axis(out, job.axis);
    job.inner = around.inner;
    job.stretch = rv_lesser(rv_divide_up(RUN, around.inner), around.length);
    job.stretches = rv_divide_up(around.length, job.stretch);
    job.out = (float *)out->data;
    int64_t run = job.stretch * job.inner;
    if (job.stencil->border == RV_PAD_CONSTANT) {
        float *zeros = rv_scratch(cx, run, sizeof *zeros);
        if (!zeros) return NULL;
        job.zeros = memset(zeros, 0, run * sizeof *zeros);
    }
    return rv_run_job(cx, rv_job_of(cx, around.outer * job.stretches, run * job.k->size), filter_stretches, &job)
               ? out
               : NULL;
}
