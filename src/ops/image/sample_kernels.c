/* Sampling a stored image of up to four channels with kernels. Linear blends of bytes come as words, which are then
 * packed, and other blends as planes of f32, which are then woven. */
#include "array/scope.h"
#include "coerce/convert.h"
#include "kernels/convert.h"
#include "kernels/image.h"
#include "kernels/move.h"
#include "ops/image/formula.h"
#include "ops/image/sample.h"
#include "run/job.h"

#include <string.h>

enum { PIXEL_COST = 16 };

typedef struct sampling {
    rv_isa isa;
    rv_raster image;
    int taps;
    char *out;
    rv_dtype dtype;
    rv_reader *ys, *xs; /* or else a matrix */
    const double *m;
    int matrix_rows;
    int64_t width;
} sampling;

static int64_t channels_of(const rv_array *x) { return x->rank == 3 ? x->shape[2] : 1; }

bool rv_can_sample_stored(const rv_ctx *cx, const rv_sampler *sampler, int64_t pixels) {
    const rv_array *x = sampler->image;
    /* A node would have to be stored whole, which does not pay for a few of its pixels. */
    return (x->dtype == RV_U8 || x->dtype == RV_U16 || x->dtype == RV_F32) && rv_may_use_kernel(cx, x) &&
           channels_of(x) <= 4 && x->shape[0] > 1 && x->shape[1] >= 4 && x->size < INT32_MAX / 2 / rv_width(x->dtype) &&
           rv_coordinate_type(sampler) == RV_F32 && (!rv_is_node(x) || x->shape[0] * x->shape[1] / 32 <= pixels);
}

/* A crop is read in place. */
static bool open_image(rv_ctx *cx, rv_raster *image, const rv_sampler *sampler) {
    rv_array *x = sampler->image;
    if (!rv_given(cx, x)) return false;
    int64_t channels = channels_of(x), width = rv_width(x->dtype), row_bytes = x->shape[1] * channels * width;
    bool has_plain_rows = x->strides[1] == channels * width && (channels == 1 || x->strides[2] == width);
    if (!has_plain_rows || x->strides[0] < row_bytes || x->strides[0] > INT32_MAX / 2 / x->shape[0])
        x = rv_as(cx, x, x->dtype);
    if (!x) return false;
    *image = (rv_raster){(const uint8_t *)x->data,
                         (int32_t)x->strides[0],
                         (int32_t)x->shape[0],
                         (int32_t)x->shape[1],
                         (int32_t)channels,
                         (int32_t)width,
                         .has_fill = sampler->border == RV_PAD_CONSTANT,
                         .reflects = sampler->border == RV_PAD_REFLECT};
    for (int i = 0; i < channels; i++) {
        const char *fill = sampler->fill->data + (sampler->fill->rank ? i * width : 0);
        image->real_fill[i] = (float)rv_number_to_float(rv_load_number(fill, x->dtype));
        memcpy(image->fill + i * width, fill, (size_t)width);
    }
    return true;
}

static void sample_run(const sampling *job, int64_t first, const float *ys, const float *xs, int64_t count) {
    const rv_move_kernels *moves = rv_move_for(job->isa);
    int64_t channels = job->image.channels, width = job->image.element_bytes;
    rv_plane pixels = {job->out + first * channels * width, channels * width, width};
    const rv_image_kernels *kernels = rv_image_for(job->isa);
    if (job->taps == 1) {
        kernels->sample_nearest(pixels.data, &job->image, ys, xs, count);
        return;
    }
    _Alignas(RV_ALIGNMENT) float planes[4][RV_SAMPLE_RUN], whole[RV_SAMPLE_RUN];
    (job->taps == 2 ? kernels->sample_linear : kernels->sample_cubic)(planes, &job->image, ys, xs, count);
    if (job->taps == 2 && job->dtype == RV_U8) {
        moves->copy[0](pixels, (rv_plane){(char *)planes, sizeof(uint32_t), 1}, count, channels);
        return;
    }
    for (int i = 0; i < channels && job->dtype != RV_F32; i++) {
        rv_kernel_of(&rv_round_rule, job->isa, RV_F32)(whole, (const void *[]){planes[i]}, count);
        rv_convert_for(job->isa)->cast(planes[i], job->dtype, whole, RV_F32, count);
    }
    moves->copy[rv_width_index(job->dtype)](pixels, (rv_plane){(char *)planes, width, sizeof planes[0]}, count,
                                            channels);
}

static void sample_points(void *state, int64_t begin, int64_t end, int worker) {
    const sampling *job = state;
    _Alignas(RV_ALIGNMENT) float ys[RV_SAMPLE_RUN] = {0}, xs[RV_SAMPLE_RUN] = {0};
    for (int64_t first = begin; first < end; first += RV_SAMPLE_RUN) {
        int64_t count = rv_lesser(RV_SAMPLE_RUN, end - first);
        rv_read_into(job->ys, worker, first, count, ys);
        rv_read_into(job->xs, worker, first, count, xs);
        sample_run(job, first, ys, xs, count);
    }
}

/* A run goes on into the next row, so that narrow results fill it too. */
static void warp_pixels(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const sampling *job = state;
    _Alignas(RV_ALIGNMENT) float ys[RV_SAMPLE_RUN + RV_PROJECTED_RUN] = {0}, xs[RV_SAMPLE_RUN + RV_PROJECTED_RUN] = {0};
    const double *m = job->m;
    rv_projection line = {.slopes = {m[0], m[3], m[6]}, .rows = job->matrix_rows, .rounds = job->taps == 1};
    int64_t row = begin / job->width, column = begin % job->width;
    for (int64_t first = begin; first < end; first += RV_SAMPLE_RUN) {
        int64_t count = rv_lesser(RV_SAMPLE_RUN, end - first);
        for (int64_t done = 0, part; done < count; done += part) {
            part = rv_lesser(count - done, job->width - column);
            line.first = (double)column;
            for (int k = 0; k < 3; k++) line.starts[k] = (double)row * m[3 * k + 1] + m[3 * k + 2];
            rv_image_for(job->isa)->project(ys + done, xs + done, &line, part);
            if ((column += part) == job->width) column = 0, row++;
        }
        sample_run(job, first, ys, xs, count);
    }
}

static rv_array *run(rv_ctx *cx, const rv_sampler *sampler, sampling *job, rv_task *task, rv_dims shape) {
    shape.sizes[shape.rank] = channels_of(sampler->image);
    rv_array *out = rv_new(cx, job->dtype = sampler->image->dtype, shape.rank + sampler->image->rank - 2, shape.sizes);
    if (!out || !open_image(cx, &job->image, sampler)) return NULL;
    job->out = out->data;
    job->taps = rv_taps_of(sampler->mode);
    return rv_run_job(cx, rv_job_of(cx, out->size / job->image.channels, PIXEL_COST), task, job) ? out : NULL;
}

rv_array *rv_sample_stored(rv_ctx *cx, const rv_sampler *sampler, rv_array *ys, rv_array *xs) {
    if (!rv_given(cx, ys) || !rv_given(cx, xs)) return NULL;
    rv_job work = rv_job_of(cx, ys->size, PIXEL_COST);
    sampling job = {cx->isa, .ys = rv_job_reader(cx, work, ys, RV_F32), .xs = rv_job_reader(cx, work, xs, RV_F32)};
    return rv_failed(cx) ? NULL : run(cx, sampler, &job, sample_points, rv_dims_of(ys));
}

rv_array *rv_warp_stored(rv_ctx *cx, const rv_sampler *sampler, const double *m, int rows, const int64_t sizes[2]) {
    sampling job = {cx->isa, .m = m, .matrix_rows = rows, .width = sizes[1]};
    return run(cx, sampler, &job, warp_pixels, rv_dims_from(sizes, 2));
}
