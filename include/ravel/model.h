/* Before and after a model: images, quantisation, scores and detections. */
#ifndef RAVEL_MODEL_H
#define RAVEL_MODEL_H

#include <ravel/array.h>

/* ONNX sends ties to even, and LiteRT away from zero. */
typedef enum rv_rounding { RV_TIES_EVEN, RV_TIES_AWAY } rv_rounding;

/* round(x / scale) + zero_point, saturated. With RV_ALL_AXES both are atoms; with an axis, vectors along it. */
RV_API rv_array *rv_quantize(rv_ctx *cx, rv_array *x, rv_array *scale, rv_array *zero_point, rv_dtype dtype, int axis,
                             rv_rounding rounding);
RV_API rv_array *rv_dequantize(rv_ctx *cx, rv_array *q, rv_array *scale, rv_array *zero_point, int axis);

/* Stable for large inputs. */
RV_API rv_array *rv_softmax(rv_ctx *cx, rv_array *x, int axis);
RV_API rv_array *rv_log_softmax(rv_ctx *cx, rv_array *x, int axis);

/* The indices kept by greedy suppression, best first. `boxes` is [n, 4] corners. `classes` and `limit` are optional. */
RV_API rv_array *rv_nms(rv_ctx *cx, rv_array *boxes, rv_array *scores, double iou, rv_array *classes, rv_array *limit);

typedef enum rv_resize_mode { RV_LINEAR, RV_NEAREST, RV_CUBIC, RV_AREA, RV_LANCZOS } rv_resize_mode;
typedef enum rv_resize_align { RV_HALF_PIXEL, RV_CORNERS, RV_ASYMMETRIC } rv_resize_align;
/* Of the libraries, only Pillow antialiases by default. */
typedef enum rv_antialias { RV_ANTIALIAS_DEFAULT, RV_ANTIALIAS_ON, RV_ANTIALIAS_OFF } rv_antialias;
/* Whose constants, edges and rounding to follow. */
typedef enum rv_resize_like { RV_LIKE_ONNX, RV_LIKE_PILLOW, RV_LIKE_OPENCV, RV_LIKE_TORCH } rv_resize_like;

typedef struct rv_resize_options {
    const int *axes; /* one per size; NULL is 0, 1, ..., but with two sizes refuses what may not be [h, w, channels] */
    rv_resize_mode mode;
    rv_resize_align align;
    rv_antialias antialias;
    rv_resize_like like;
} rv_resize_options;

/* By default ONNX's linear Resize. Keeps the dtype, rounding to nearest. */
RV_API rv_array *rv_resize(rv_ctx *cx, rv_array *x, rv_dims sizes, const rv_resize_options *options);

typedef enum rv_yuv_range { RV_LIMITED_RANGE, RV_FULL_RANGE } rv_yuv_range;
/* A camera frame to u8 [h, w, 3] by BT.601. u and v are full or half size along each axis, and may be strided. */
RV_API rv_array *rv_yuv_to_rgb(rv_ctx *cx, rv_array *y, rv_array *u, rv_array *v, rv_yuv_range range);
typedef enum rv_yuv_matrix { RV_BT601, RV_BT709, RV_BT2020 } rv_yuv_matrix;
RV_API rv_array *rv_yuv_to_rgb_with(rv_ctx *cx, rv_array *y, rv_array *u, rv_array *v, rv_yuv_range range,
                                    rv_yuv_matrix matrix);

#endif
