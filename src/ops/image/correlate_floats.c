/* Filtering stored f32 with a kernel, by the steps of the formula, and with no padded copy. A line runs along the last
 * filtered axis. Its middle is one run for each tap, and each position near its ends finds its own.
 * After a filter down the columns, one along the rows takes each row as it is made. */
#include "array/shape.h"
#include "coerce/convert.h"
#include "graph/node.h"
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
    const struct filtering *first; /* which makes the lines of x, or NULL */
    float *made;                   /* a line of those for each worker */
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

/* Positions [at, stop) of a line, whose first goes to `out`. */
static void filter_span(const filtering *job, float *out, const char *const *lines, int64_t at, int64_t stop) {
    const int64_t length = job->stencil->shape.sizes[job->axis], *margins = job->stencil->widths[job->axis];
    const float *runs[RV_MOST_UNROLLED_TAPS];
    for (int64_t count; at < stop; at += count, out += count * job->inner) {
        count = at < margins[0] ? 1 : rv_greater(rv_lesser(stop, length - margins[1]) - at, 1);
        for (int64_t tap = 0; tap < job->k->size; tap++) {
            int64_t source = unpadded(job, job->axis, at + job->origins[tap][job->axis]);
            runs[tap] = lines[tap] && source != OUTSIDE ? (const float *)lines[tap] + source * job->inner : job->zeros;
        }
        job->kernels->weigh_floats(out, runs, (const float *)job->k->data, job->k->size, count * job->inner);
    }
}

static void make_line(const filtering *job, int64_t line, const char **lines, int worker) {
    const filtering *first = job->first;
    int64_t length = first->stencil->shape.sizes[first->axis];
    float *made = job->made + worker * rv_round_up(first->inner, RV_ALIGNMENT);
    find_lines(first, line / length, lines);
    filter_span(first, made, lines, line % length, line % length + 1);
    for (int64_t tap = 0; tap < job->k->size; tap++) lines[tap] = (const char *)made;
}

static void filter_stretches(void *state, int64_t begin, int64_t end, int worker) {
    const filtering *job = state;
    const int64_t length = job->stencil->shape.sizes[job->axis];
    const char *lines[RV_MOST_UNROLLED_TAPS];
    for (int64_t i = begin; i < end; i++) {
        int64_t line = i / job->stretches, at = i % job->stretches * job->stretch;
        job->first ? make_line(job, line, lines, worker) : find_lines(job, line, lines);
        filter_span(job, job->out + (line * length + at) * job->inner, lines, at, rv_lesser(at + job->stretch, length));
    }
}

static bool open_filter(rv_ctx *cx, filtering *job, rv_array *const *arguments) {
    *job = (filtering){rv_image_for(cx->isa), (const rv_stencil *)arguments[2]->data, .x = arguments[0],
                       .k = arguments[1]};
    const rv_dims *shape = &job->stencil->shape;
    if (!(job->origins = rv_scratch(cx, job->k->size, sizeof *job->origins))) return false;
    memset(job->origins, 0, job->k->size * sizeof *job->origins);
    for (int64_t tap = 0; tap < job->k->size; tap++) rv_place_tap(job->stencil, job->k, tap, job->origins[tap]);
    for (int i = 0; i < job->k->rank; i++) job->axis = (int)rv_greater(job->axis, job->stencil->axes[i]);
    job->inner = rv_product(shape->sizes + job->axis + 1, shape->rank - job->axis - 1);
    job->stretch = rv_lesser(rv_divide_up(RUN, job->inner), shape->sizes[job->axis]);
    job->stretches = rv_divide_up(shape->sizes[job->axis], job->stretch);
    if (job->stencil->border != RV_PAD_CONSTANT) return true;
    float *zeros = rv_scratch(cx, job->stretch * job->inner, sizeof *zeros);
    return zeros && (job->zeros = memset(zeros, 0, job->stretch * job->inner * sizeof *zeros));
}

rv_array *rv_correlate_floats(rv_ctx *cx, rv_array *const *arguments) {
    enum { LEAST_MADE = 256 }; /* elements, which repay finding a line's taps */
    filtering job, first;
    rv_array *x = arguments[0];
    if (!open_filter(cx, &job, arguments)) return NULL;
    if (rv_is_node(x) && rv_node_of(x)->shortcut == rv_correlate_floats && job.k->rank == 1 && job.stretches == 1 &&
        open_filter(cx, &first, x->cells + 1) && first.axis == job.axis - 1 && first.inner >= LEAST_MADE) {
        job.first = &first;
        first.x = rv_as(cx, x->cells[1], RV_F32);
    } else {
        job.x = rv_as(cx, x, RV_F32);
    }
    rv_array *out = rv_new(cx, RV_F32, job.stencil->shape.rank, job.stencil->shape.sizes);
    if (rv_failed(cx)) return NULL;
    job.out = (float *)out->data;
    rv_job work =
        rv_job_of(cx, rv_around_axis(out, job.axis).outer * job.stretches, job.stretch * job.inner * job.k->size);
    if (job.first &&
        !(job.made = rv_job_scratch(cx, work, rv_round_up(first.inner, RV_ALIGNMENT) * (int64_t)sizeof(float))))
        return NULL;
    return rv_run_job(cx, work, filter_stretches, &job) ? out : NULL;
}
