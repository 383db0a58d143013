#include "ops/image/frame.h"

#include "graph/view.h"
#include "kernels/image.h"
#include "run/job.h"

#include <stdlib.h>

typedef struct plane {
    const rv_array *samples;
    rv_reader *reader; /* NULL if its rows are read in place */
    bool half_height, half_width;
} plane;

struct rv_frame_crop {
    const rv_image_kernels *kernels;
    const rv_colouring *colouring;
    plane planes[3];
    rv_chroma_layout layout;
    int64_t top, left, right;
    /* For a whole frame. */
    int rows; /* that share their chroma */
    uint8_t *out;
};

static bool open_planes(rv_ctx *cx, rv_frame_crop *crop, rv_array *const *arguments, rv_job work) {
    const rv_array *y = arguments[0], *u = arguments[1], *v = arguments[2];
    bool are_paired = rv_same_shape(u, v) && u->strides[0] == v->strides[0] && u->strides[1] == 2 &&
                      v->strides[1] == 2 && llabs((intptr_t)u->data - (intptr_t)v->data) == 1;
    crop->layout = u->shape[1] == y->shape[1] ? RV_FULL_CHROMA : are_paired ? RV_PAIRED_CHROMA : RV_HALF_CHROMA;
    crop->kernels = rv_image_for(cx->isa);
    crop->colouring = (const rv_colouring *)arguments[3]->data;
    for (int i = 0; i < 3; i++) {
        rv_array *x = arguments[i];
        bool is_in_place = x->strides[1] == 1 || (i > 0 && crop->layout == RV_PAIRED_CHROMA);
        crop->planes[i] = (plane){x, is_in_place ? NULL : rv_job_reader(cx, work, x, RV_U8), x->shape[0] < y->shape[0],
                                  x->shape[1] < y->shape[1]};
    }
    return !rv_failed(cx);
}

static const uint8_t *read_samples(const plane *source, int worker, int64_t row, int64_t column, int64_t count,
                                   uint8_t *room) {
    const rv_array *x = source->samples;
    row >>= source->half_height;
    column >>= source->half_width;
    if (!source->reader) return (const uint8_t *)x->data + row * x->strides[0] + column * x->strides[1];
    rv_read_into(source->reader, worker, row * x->shape[1] + column, (count + source->half_width) >> source->half_width,
                 room);
    return room;
}

/* One row or two, end to end, from an even column. */
static void convert_rows(const rv_frame_crop *crop, int worker, int64_t top, int rows, int64_t left, uint8_t *out) {
    enum { RUN = 2048 };
    _Alignas(RV_ALIGNMENT) uint8_t room[4][RUN];
    for (int64_t column = left; column < crop->right; column += RUN) {
        int64_t count = rv_lesser(RUN, crop->right - column);
        rv_yuv_rows in = {.u = read_samples(&crop->planes[1], worker, top, column, count, room[2]),
                          .v = read_samples(&crop->planes[2], worker, top, column, count, room[3]),
                          .rows = rows,
                          .layout = crop->layout};
        for (int i = 0; i < rows; i++) {
            in.y[i] = read_samples(&crop->planes[0], worker, top + i, column, count, room[i]);
            in.rgb[i] = out + (i * (crop->right - left) + column - left) * 3;
        }
        crop->kernels->yuv_to_rgb(&in, crop->colouring, count);
    }
}

static void convert_range(void *state, int64_t begin, int64_t end, int worker) {
    const rv_frame_crop *crop = state;
    int64_t height = crop->planes[0].samples->shape[0];
    for (int64_t top = begin * crop->rows; top < end * crop->rows; top += crop->rows)
        convert_rows(crop, worker, top, (int)rv_lesser(crop->rows, height - top), 0, crop->out + top * crop->right * 3);
}

rv_array *rv_convert_frame(rv_ctx *cx, rv_array *const *arguments) {
    int64_t height = arguments[0]->shape[0], width = arguments[0]->shape[1];
    rv_array *out = rv_new(cx, RV_U8, 3, (int64_t[]){height, width, 3});
    if (!out) return NULL;
    rv_frame_crop crop = {.right = width, .out = (uint8_t *)out->data};
    crop.rows = arguments[1]->shape[0] < height && arguments[2]->shape[0] < height ? 2 : 1;
    rv_job work = rv_job_of(cx, rv_divide_up(height, crop.rows), 3 * width * crop.rows);
    if (!open_planes(cx, &crop, arguments, work)) return NULL;
    return rv_run_job(cx, work, convert_range, &crop) ? out : NULL;
}

bool rv_is_frame_crop(const rv_array *x) {
    if (rv_is_node_of(x, RV_VIEW_NODE)) {
        if (x->rank != 3 || x->shape[2] != 3) return false;
        for (int i = 0; i < 3; i++)
            if (rv_view_axes(x)[i].source != i || rv_view_axes(x)[i].step != 1) return false;
        x = x->cells[0];
    }
    return rv_is_node(x) && rv_node_of(x)->shortcut == rv_convert_frame;
}

rv_frame_crop *rv_open_frame_crop(rv_ctx *cx, const rv_array *x, rv_job work) {
    rv_frame_crop *crop = rv_scratch(cx, 1, sizeof *crop);
    if (!crop) return NULL;
    bool is_view = rv_is_node_of(x, RV_VIEW_NODE);
    *crop = (rv_frame_crop){.top = is_view ? rv_view_origin(x)[0] : 0, .left = is_view ? rv_view_origin(x)[1] : 0};
    crop->right = crop->left + x->shape[1];
    return open_planes(cx, crop, (is_view ? x->cells[0] : x)->cells + 1, work) ? crop : NULL;
}

const uint8_t *rv_frame_row(const rv_frame_crop *crop, int worker, int64_t row, uint8_t *room) {
    int64_t extra = crop->left % 2;
    convert_rows(crop, worker, crop->top + row, 1, crop->left - extra, room);
    return room + 3 * extra;
}
