/* A camera frame to RGB, in fixed point. As a graph it converts only the pixels that are read. Stored planes also have
 * the shortcut of frame.h. */
#include <ravel/model.h>

#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/arrange.h"
#include "graph/view.h"
#include "kernels/image.h"
#include "ops/image/formula.h"
#include "ops/image/frame.h"

#include <math.h>

static int32_t fixed(double x) { return (int32_t)lround(x * (1 << RV_COLOUR_BITS)); }

/* Limited range has luma from 16 to 235, and chroma from 16 to 240. */
static rv_colouring colouring_of(rv_yuv_range range, rv_yuv_matrix matrix) {
    static const double reds[] = {0.299, 0.2126, 0.2627}, blues[] = {0.114, 0.0722, 0.0593};
    double red = reds[matrix], blue = blues[matrix], green = 1 - red - blue;
    bool limited = range == RV_LIMITED_RANGE;
    double chroma_gain = limited ? 255.0 / 224 : 1;
    double red_v = 2 * (1 - red) * chroma_gain, blue_u = 2 * (1 - blue) * chroma_gain;
    rv_colouring by = {.y = fixed(limited ? 255.0 / 219 : 1),
                       .u = {0, fixed(-blue_u * blue / green), fixed(blue_u)},
                       .v = {fixed(red_v), fixed(-red_v * red / green), 0}};
    for (int i = 0; i < 3; i++) by.offset[i] = fixed(0.5) - (limited ? 16 * by.y : 0) - 128 * (by.u[i] + by.v[i]);
    return by;
}

/* A sample in i32 for each pixel of `luma`. */
static rv_array *at_full_size(rv_ctx *cx, rv_array *samples, const rv_array *luma) {
    for (int axis = 0; samples && axis < 2; axis++) {
        if (samples->shape[axis] == luma->shape[axis]) continue;
        rv_array *halves = rv_with_number(cx, &rv_shift_right_rule, rv_index_node(cx, luma->shape[axis]), 1);
        samples = rv_take_node(cx, samples, halves, axis);
    }
    return rv_in_dtype(cx, samples, RV_I32);
}

static rv_array *graph_of(rv_ctx *cx, rv_array *const planes[3], const rv_colouring *by) {
    rv_array *luma = rv_with_number(cx, &rv_mul_rule, at_full_size(cx, planes[0], planes[0]), by->y);
    rv_array *u = at_full_size(cx, planes[1], planes[0]), *v = at_full_size(cx, planes[2], planes[0]), *colours[3];
    for (int i = 0; i < 3; i++) {
        rv_array *sum = rv_with_number(cx, &rv_add_rule, luma, by->offset[i]);
        if (by->u[i]) sum = rv_combined(cx, &rv_add_rule, sum, rv_with_number(cx, &rv_mul_rule, u, by->u[i]));
        if (by->v[i]) sum = rv_combined(cx, &rv_add_rule, sum, rv_with_number(cx, &rv_mul_rule, v, by->v[i]));
        sum = rv_in_dtype(cx, rv_with_number(cx, &rv_shift_right_rule, sum, RV_COLOUR_BITS), RV_U8);
        if (!(colours[i] = rv_expanded(cx, sum, 2, 1))) return NULL;
    }
    return rv_pieces_node(cx, colours, 3, 2);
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

static rv_array *yuv_to_rgb(rv_ctx *cx, rv_array *planes[3], rv_yuv_range range, rv_yuv_matrix matrix) {
    if (!rv_all_present(cx, planes, 3)) return NULL;
    if ((unsigned)range > RV_FULL_RANGE) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a range", (int)range);
    if ((unsigned)matrix > RV_BT2020) return rv_fail(cx, RV_ERROR_VALUE, "%d is not a matrix", (int)matrix);
    for (int i = 0; i < 3; i++) planes[i] = rv_numbers_or_node(cx, planes[i]);
    if (rv_failed(cx) || !check_planes(cx, planes)) return NULL;
    if (rv_is_computable(planes[0]) && !rv_check_room(cx, planes[0]->size, 3)) return NULL;
    for (int i = 0; i < 3; i++)
        if (planes[i]->dtype != RV_U8 && !(planes[i] = rv_fitted(cx, planes[i], RV_U8))) return NULL;
    if (planes[0]->size == 0) return rv_new(cx, RV_U8, 3, (int64_t[]){planes[0]->shape[0], planes[0]->shape[1], 3});
    rv_array *bytes = rv_new_vector(cx, RV_U8, sizeof(rv_colouring));
    if (!bytes) return NULL;
    rv_colouring *colouring = (rv_colouring *)bytes->data;
    *colouring = colouring_of(range, matrix);
    rv_array *arguments[] = {planes[0], planes[1], planes[2], bytes};
    if (rv_is_node(planes[0]) || rv_is_node(planes[1]) || rv_is_node(planes[2]) ||
        planes[1]->shape[1] != planes[2]->shape[1] || !rv_may_use_kernel(cx, planes[0]))
        return graph_of(cx, planes, colouring);
    if (planes[0]->size <= cx->eager_limit) return rv_convert_frame(cx, arguments);
    return rv_shortcut_node(cx, graph_of(cx, planes, colouring), rv_convert_frame, arguments, RV_COUNT(arguments));
}

rv_array *rv_yuv_to_rgb_with(rv_ctx *cx, rv_array *y, rv_array *u, rv_array *v, rv_yuv_range range,
                             rv_yuv_matrix matrix) {
    rv_frame frame = rv_enter(cx, "yuvToRgb");
    return rv_leave(cx, frame, yuv_to_rgb(cx, (rv_array *[]){y, u, v}, range, matrix));
}

rv_array *rv_yuv_to_rgb(rv_ctx *cx, rv_array *y, rv_array *u, rv_array *v, rv_yuv_range range) {
    return rv_yuv_to_rgb_with(cx, y, u, v, range, RV_BT601);
}
