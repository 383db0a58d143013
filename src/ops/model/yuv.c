/* A camera frame to RGB by BT.601. Each block of a row is read from the three planes, whatever their strides, converted
 * plane by plane, and interleaved while it is in the cache. A half-size chroma sample serves both of its pixels. */
#include <ravel/model.h>

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "kernels/model.h"
#include "kernels/move.h"
#include "run/reader.h"

typedef struct plane {
    rv_reader *reader;
    int64_t width;
    bool half_height, half_width;
} plane;

typedef struct conversion {
    rv_isa isa;
    rv_yuv_matrix matrix;
    plane planes[3];
    int64_t height;
    char *out;
} conversion;

/* Limited range has luma from 16 to 235, and chroma from 16 to 240. */
static rv_yuv_matrix matrix_of(rv_yuv_range range) {
    const double red = 0.299, blue = 0.114, green = 1 - red - blue;
    bool limited = range == RV_LIMITED_RANGE;
    double chroma_gain = limited ? 255.0 / 224 : 1;
    double red_v = 2 * (1 - red) * chroma_gain, blue_u = 2 * (1 - blue) * chroma_gain;
    return (rv_yuv_matrix){.black = limited ? 16 : 0,
                           .gain = limited ? 255.0F / 219 : 1,
                           .red_v = (float)red_v,
                           .green_u = (float)(-blue_u * blue / green),
                           .green_v = (float)(-red_v * red / green),
                           .blue_u = (float)blue_u};
}

/* `count` samples of a plane, one for each pixel from `column` on. */
static const uint8_t *read_samples(const conversion *job, const plane *source, int worker, int64_t row, int64_t column,
                                   int64_t count, uint8_t *doubled) {
    int64_t start = (row >> source->half_height) * source->width + (column >> source->half_width);
    if (!source->half_width) return rv_read(source->reader, worker, start, count);
    int64_t halved = rv_divide_up(count, 2);
    rv_model_for(job->isa)->double_bytes(doubled, rv_read(source->reader, worker, start, halved), halved);
    return doubled;
}

/* A block of two rows, which may share their chroma. */
static void convert_block(const conversion *job, int worker, int64_t top, int64_t column) {
    int64_t width = job->planes[0].width, count = rv_lesser(RV_BLOCK, width - column);
    uint8_t doubled[3][RV_BLOCK], rgb[3][RV_BLOCK];
    const uint8_t *yuv[3];
    for (int64_t row = top; row < rv_lesser(top + 2, job->height); row++) {
        for (int i = 0; i < 3; i++)
            if (row == top || !job->planes[i].half_height)
                yuv[i] = read_samples(job, &job->planes[i], worker, row, column, count, doubled[i]);
        rv_model_for(job->isa)->yuv_to_rgb((uint8_t *[]){rgb[0], rgb[1], rgb[2]}, yuv, &job->matrix, count);
        rv_plane pixels = {job->out + (row * width + column) * 3, 3, 1};
        rv_move_for(job->isa)->copy[0](pixels, (rv_plane){(char *)rgb, 1, RV_BLOCK}, count, 3);
    }
}

static void convert_row_pairs(void *state, int64_t begin, int64_t end, int worker) {
    const conversion *job = state;
    for (int64_t pair = begin; pair < end; pair++)
        for (int64_t column = 0; column < job->planes[0].width; column += RV_BLOCK)
            convert_block(job, worker, 2 * pair, column);
}

static bool check_planes(rv_ctx *cx, rv_array *const planes[3]) {
    bool fit = planes[0]->rank == 2 && planes[1]->rank == 2 && planes[2]->rank == 2;
    for (int i = 1; fit && i < 3; i++) {
        for (int axis = 0; axis < 2; axis++) {
            int64_t full = planes[0]->shape[axis], length = planes[i]->shape[axis];
            fit &= length == full || length == rv_divide_up(full, 2);
        }
    }
    return fit ||
           rv_fail(cx, RV_ERROR_SHAPE,
                   "y must be a matrix, and u and v its size or half (rounded up) along each axis; got %s, %s and %s",
                   rv_describe_shape(planes[0]).text, rv_describe_shape(planes[1]).text,
                   rv_describe_shape(planes[2]).text);
}

static rv_array *yuv_to_rgb(rv_ctx *cx, rv_array *planes[3], rv_yuv_range range) {
    if (!rv_all_given(cx, planes, 3)) return NULL;
    if ((unsigned)range > RV_FULL_RANGE) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a range", (int)range);
    for (int i = 0; i < 3; i++) {
        planes[i] = rv_numbers(cx, planes[i]);
        if (planes[i] && planes[i]->dtype != RV_U8) planes[i] = rv_fit(cx, planes[i], RV_U8);
    }
    if (rv_failed(cx) || !check_planes(cx, planes)) return NULL;
    int64_t height = planes[0]->shape[0], width = planes[0]->shape[1];
    rv_array *out = rv_new(cx, RV_U8, 3, (int64_t[]){height, width, 3});
    if (!out || out->size == 0) return out;
    conversion job = {.isa = cx->isa, .matrix = matrix_of(range), .height = height, .out = out->data};
    int64_t pairs = rv_divide_up(height, 2), cost = 6 * width;
    for (int i = 0; i < 3; i++) {
        const int64_t *shape = planes[i]->shape;
        rv_reader *reader = rv_reader_open(cx, planes[i], RV_U8, rv_workers(cx, pairs, cost));
        if (!reader) return NULL;
        job.planes[i] = (plane){reader, shape[1], shape[0] < height, shape[1] < width};
    }
    return rv_parallel(cx, pairs, cost, convert_row_pairs, &job) ? out : NULL;
}

rv_array *rv_yuv_to_rgb(rv_ctx *cx, rv_array *y, rv_array *u, rv_array *v, rv_yuv_range range) {
    rv_frame frame = rv_enter(cx, "yuvToRgb");
    return rv_leave(cx, frame, yuv_to_rgb(cx, (rv_array *[]){y, u, v}, range));
}
