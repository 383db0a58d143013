/* Geometry, filters and regions. An image is [height, width] or [height, width, channels], and a point is [x, y].
 * rv_resize and rv_yuv_to_rgb are in model.h. */
#ifndef RAVEL_IMAGE_H
#define RAVEL_IMAGE_H

#include <ravel/arrange.h>
#include <ravel/model.h>

typedef struct rv_sample_options {
    rv_resize_mode mode; /* RV_LINEAR, RV_NEAREST or RV_CUBIC */
    rv_pad_mode border;
    rv_array *value; /* of a constant border: a number, or one for each channel. NULL is 0. */
    bool inverse;    /* for rv_warp: the matrix takes the result's points to the source's */
} rv_sample_options;

/* OpenCV's warpAffine for a 2 by 3 matrix, and warpPerspective for 3 by 3. `sizes` is the height and the width. */
RV_API rv_array *rv_warp(rv_ctx *cx, rv_array *x, rv_array *m, rv_dims sizes, const rv_sample_options *options);
/* The image at pixel coordinates, which broadcast together. */
RV_API rv_array *rv_sample(rv_ctx *cx, rv_array *x, rv_array *ys, rv_array *xs, const rv_sample_options *options);

typedef struct rv_correlate_options {
    const int *axes; /* of x, one for each axis of the kernel; NULL is 0, 1, ... */
    bool pads;       /* so that the result has the shape of x. Otherwise it is only where the kernel fits. */
    rv_pad_mode border;
} rv_correlate_options;

/* Weighted sums of neighbours, in the dtype of x * k. Convolving reverses the kernel first. */
RV_API rv_array *rv_correlate(rv_ctx *cx, rv_array *x, rv_array *k, const rv_correlate_options *options);
RV_API rv_array *rv_convolve(rv_ctx *cx, rv_array *x, rv_array *k, const rv_correlate_options *options);

/* {labels, count}: the connected parts of a mask, numbered from 1 in the order met. Connectivity is 4 or 8. */
RV_API rv_array *rv_label(rv_ctx *cx, rv_array *mask, int64_t connectivity);
/* {area, box, centre} for each label from 1 to the greatest. A box is [x0, y0, x1, y1], without its end. */
RV_API rv_array *rv_regions(rv_ctx *cx, rv_array *labels);

/* The indices of the convex hull of [n, 2] points: anticlockwise when y points up, from the least point. */
RV_API rv_array *rv_hull(rv_ctx *cx, rv_array *points);
/* The [4, 2] corners of the least rectangle around them, in the same order. */
RV_API rv_array *rv_min_rect(rv_ctx *cx, rv_array *points);

/* {rows, columns}: the pairs of least total cost, as many as the shorter side. An infinite cost forbids its pair. */
RV_API rv_array *rv_assign(rv_ctx *cx, rv_array *cost);

#endif
