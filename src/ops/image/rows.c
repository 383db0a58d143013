/* The table's functions for images, and the other work before and after a model. */
#include "ops/row.h"

static rv_array *quantize(rv_match *call) {
    rv_rounding rounding = rv_arg_choice(call, 5, (const char *[]){"even", "away", NULL});
    return rv_quantize(call->cx, call->args[0], call->args[1], call->args[2], rv_arg_dtype(call, 3),
                       rv_arg_axis(call, 4), rounding);
}

static rv_array *dequantize(rv_match *call) {
    return rv_dequantize(call->cx, call->args[0], call->args[1], call->args[2], rv_arg_axis(call, 3));
}

static rv_array *nms(rv_match *call) {
    return rv_nms(call->cx, call->args[0], call->args[1], rv_arg_real(call, 2), call->args[3], call->args[4]);
}

static rv_array *resize(rv_match *call) {
    rv_dims sizes = rv_shape_from(call->cx, call->args[1]);
    rv_axes chosen = call->args[2] ? rv_axes_from(call->cx, call->args[2]) : (rv_axes){.count = 2};
    if (chosen.count != sizes.rank)
        return rv_fail(call->cx, RV_ERROR_SHAPE, "sizes has length %d, but axes has length %d; name one axis per size",
                       sizes.rank, chosen.count);
    rv_resize_options options = {
        .axes = call->args[2] ? chosen.axes : NULL,
        .mode = rv_arg_choice(call, 3, (const char *[]){"linear", "nearest", "cubic", "area", "lanczos", NULL}),
        .align = rv_arg_choice(call, 4, (const char *[]){"halfPixel", "corners", "asymmetric", NULL})};
    if (call->args[5]) options.antialias = rv_arg_flag(call, 5) ? RV_ANTIALIAS_ON : RV_ANTIALIAS_OFF;
    if (call->args[6])
        options.like = RV_LIKE_PILLOW + rv_arg_choice(call, 6, (const char *[]){"pillow", "opencv", "torch", NULL});
    return rv_resize(call->cx, call->args[0], sizes, &options);
}

static rv_array *yuv_to_rgb(rv_match *call) {
    rv_yuv_range range = rv_arg_choice(call, 3, (const char *[]){"limited", "full", NULL});
    rv_yuv_matrix matrix = rv_arg_choice(call, 4, (const char *[]){"bt601", "bt709", "bt2020", NULL});
    return rv_yuv_to_rgb_with(call->cx, call->args[0], call->args[1], call->args[2], range, matrix);
}

static const char *const BORDERS[] = {"constant", "edge", "reflect", NULL};

static rv_sample_options sample_options(rv_match *call) {
    return (rv_sample_options){.mode = rv_arg_choice(call, 3, (const char *[]){"linear", "nearest", "cubic", NULL}),
                               .border = rv_arg_choice(call, 4, BORDERS),
                               .value = call->args[5]};
}

static rv_array *warp(rv_match *call) {
    rv_sample_options options = sample_options(call);
    options.inverse = rv_arg_flag(call, 6);
    return rv_warp(call->cx, call->args[0], call->args[1], rv_shape_from(call->cx, call->args[2]), &options);
}

static rv_array *sample(rv_match *call) {
    rv_sample_options options = sample_options(call);
    return rv_sample(call->cx, call->args[0], call->args[1], call->args[2], &options);
}

static rv_array *filter(rv_match *call, bool reverses) {
    rv_correlate_options options = {.pads = call->args[3] != NULL};
    if (options.pads) options.border = rv_arg_choice(call, 3, BORDERS);
    rv_axes chosen;
    if (call->args[2]) {
        chosen = rv_axes_from(call->cx, call->args[2]);
        options.axes = chosen.axes;
        if (chosen.count != call->args[1]->rank)
            return rv_fail(call->cx, RV_ERROR_SHAPE,
                           "k has rank %d, but axes has length %d; name one for each of its axes", call->args[1]->rank,
                           chosen.count);
    }
    return (reverses ? rv_convolve : rv_correlate)(call->cx, call->args[0], call->args[1], &options);
}

static rv_array *correlate(rv_match *call) { return filter(call, false); }
static rv_array *convolve(rv_match *call) { return filter(call, true); }
static rv_array *label(rv_match *call) { return rv_label(call->cx, call->args[0], rv_arg_int(call, 1)); }

#define GROUP "Around a model"

static const rv_row rows[] = {
    {{"quantize", GROUP, "x, scale, zeroPoint, dtype, axis=null, rounding=\"even\"",
      "round(x / scale) + zeroPoint, saturated. Ties go to \"even\" as in ONNX, or \"away\" as in LiteRT. With an "
      "axis, scale and zeroPoint are vectors along it.",
      "quantize([0.25, -1, 99], 0.25, 10, 'u8')", "[11, 6, 255]"},
     .adapter = quantize},
    {{"dequantize", GROUP, "q, scale, zeroPoint, axis=null", "(q - zeroPoint) * scale, in f32.",
      "dequantize(cast([11, 6], 'u8'), 0.25, 10)", "[0.25, -1.0]"},
     .adapter = dequantize},
    {{"softmax", GROUP, "x, axis=-1", "exp(x), scaled to sum to 1 along an axis. Stable for large inputs.",
      "softmax([900, 900])", "[0.5, 0.5]"},
     .along_axis = rv_softmax},
    {{"nms", GROUP, "boxes, scores, iou, classes=null, limit=null",
      "The indices kept by greedy suppression, best first. Boxes are [n, 4] corners; one goes if its overlap with a "
      "kept box of its class exceeds iou.",
      "nms([[0, 0, 4, 4], [0, 0, 4, 5]], [0.6, 0.9], 0.5)", "[1]"},
     .adapter = nms},
    {{"resize", GROUP, "x, sizes, axes=null, mode=\"linear\", align=\"halfPixel\", antialias=null, like=null",
      "An image at another size, in the same dtype. Without axes, x is [h, w] or [h, w, channels]. The mode is "
      "\"linear\", \"nearest\", \"cubic\", \"area\" or \"lanczos\"; align is \"halfPixel\", \"corners\" or "
      "\"asymmetric\". The rules are ONNX's, or with like those of \"pillow\", \"opencv\" or \"torch\". Only Pillow's "
      "antialias by default.",
      "resize([[0, 8]], [1, 4])", "[[0, 2, 6, 8]]"},
     .adapter = resize},
    {{"yuvToRgb", GROUP, "y, u, v, range=\"limited\", matrix=\"bt601\"",
      "A camera frame as u8 [h, w, 3], from \"limited\" or \"full\" range, by \"bt601\", \"bt709\" or \"bt2020\". u "
      "and "
      "v are full or half size along each axis.",
      "[y, uv] = cast([[[235]], [[128]]], 'u8'); yuvToRgb(y, uv, uv)", "[[[255, 255, 255]]]"},
     .adapter = yuv_to_rgb},
    {{"warp", GROUP, "x, m, sizes, mode=\"linear\", border=\"constant\", value=0, inverse=false",
      "OpenCV's warpAffine for a 2 by 3 m, or warpPerspective for 3 by 3. m takes a source (x, y) to the result's, or "
      "with inverse the other way. sizes is [height, width]. The rest is as in sample.",
      "warp([[2.0, 4, 8]], [[1, 0, 0.5], [0, 1, 0]], [1, 3])", "[[1.0, 3.0, 6.0]]"},
     .adapter = warp},
    {{"sample", GROUP, "x, ys, xs, mode=\"linear\", border=\"constant\", value=0",
      "The image at those pixel coordinates. The mode is \"linear\", \"nearest\" or \"cubic\", and the border one of "
      "pad's modes. value may be a colour.",
      "sample([[0.0, 4], [8, 12]], 0.5, [0, 0.25])", "[4.0, 5.0]"},
     .adapter = sample},
    {{"correlate", GROUP, "x, k, axes=null, border=null",
      "Sums of neighbours, weighted by k, which has an axis for each of axes: the leading ones by default. With no "
      "border, only where k fits; with one of pad's modes, in the shape of x.",
      "correlate([1, 2, 4, 8], [1, 0, -1])", "[-3, -6]"},
     .adapter = correlate},
    {{"convolve", GROUP, "x, k, axes=null, border=null", "correlate, with k reversed.",
      "convolve([1, 2, 4, 8], [1, 0, -1], border='edge')", "[1, 3, 6, 4]"},
     .adapter = convolve},
    {{"label", GROUP, "mask, connectivity=8",
      "{labels, count}: the connected parts of a matrix, numbered in i32 from 1 in the order met. With a connectivity "
      "of 4, corners do not join.",
      "label([[1, 0, 1], [1, 0, 0]] == 1)", "{\"labels\": [[1, 0, 2], [1, 0, 0]], \"count\": 2}"},
     .adapter = label},
    {{"regions", GROUP, "labels",
      "{area, box, centre} for each label from 1 up. A box is [x0, y0, x1, y1] without its end, and a centre [x, y].",
      "regions([[0, 1, 1]])", "{\"area\": [2], \"box\": [[1, 0, 3, 1]], \"centre\": [[1.5, 0.0]]}"},
     .of_one = rv_regions},
    {{"hull", GROUP, "points",
      "The indices of the convex hull of [n, 2] points: anticlockwise when y points up, from the least point.",
      "hull([[1, 1], [0, 0], [3, 0], [0, 3]])", "[1, 2, 3]"},
     .of_one = rv_hull},
    {{"minRect", GROUP, "points", "The four corners of the rectangle of least area around the points, in hull's order.",
      "minRect([[0, 1], [1, 0], [3, 2], [2, 3], [1, 1]])", "[[0.0, 1.0], [1.0, 0.0], [3.0, 2.0], [2.0, 3.0]]"},
     .of_one = rv_min_rect},
    {{"assign", GROUP, "cost",
      "{rows, columns}: the pairs of least total cost, as many as the shorter side. Infinity forbids a pair.",
      "assign([[4, 1, 4], [2, 0, 5]])", "{\"rows\": [0, 1], \"columns\": [1, 0]}"},
     .of_one = rv_assign},
};

const rv_row_group rv_image_rows = {rows, RV_COUNT(rows)};
