/* The table's functions for the work before and after a model. */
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
};

const rv_row_group rv_image_rows = {rows, RV_COUNT(rows)};
