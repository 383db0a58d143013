/* Kernels for images and detections, where a plan would be several times slower. */
#pragma once

#include "kernels/dispatch.h"

enum { RV_TAP_LANES = 4, RV_TAP_WINDOW = 16 };
/* Added to a position in a window, so that a byte shuffle widens what it picks with a zero. */
enum { RV_TAP_WIDEN = 0x8000 };

/* Up to four outputs of a resized row of bytes, each a weighted pair out of one window of the source row. */
typedef struct rv_tap_group {
    int32_t window;                    /* where its RV_TAP_WINDOW source bytes start */
    int32_t out;                       /* where its outputs go */
    uint16_t picks[2 * RV_TAP_LANES];  /* positions in the window, plus RV_TAP_WIDEN */
    int16_t weights[2 * RV_TAP_LANES]; /* not negative */
} rv_tap_group;

/* Bits after the point. Weights have Pillow's, and colours as many as let every sum fit an i32. */
enum { RV_WEIGHT_BITS = 22, RV_COLOUR_BITS = 21 };
enum { RV_WEIGHED_RUN = 64 };

/* Colour i is its sum of these times the samples, and its offset, shifted and saturated. u[0] and v[2] are 0. */
typedef struct rv_colouring {
    int32_t y, u[3], v[3], offset[3];
} rv_colouring;

/* One or two rows that share their chroma. */
typedef struct rv_yuv_rows {
    uint8_t *rgb[2];
    const uint8_t *y[2], *u, *v;
    int rows;
    bool half_width; /* a chroma sample serves two pixels of each */
} rv_yuv_rows;

enum { RV_BOX_LANES = 8 };

/* Boxes side by side. An unused lane is all zeros, which overlaps nothing. */
typedef struct rv_box_group {
    double left[RV_BOX_LANES], top[RV_BOX_LANES], right[RV_BOX_LANES], bottom[RV_BOX_LANES];
    int64_t label[RV_BOX_LANES];
} rv_box_group;

typedef struct rv_box {
    double left, top, right, bottom;
    int64_t label;
} rv_box;

typedef struct rv_image_kernels {
    /* Two rows at once, which may be the same. Each group writes RV_TAP_LANES sums, and the next group may overwrite
     * the unused ones. */
    void (*tap_bytes)(int32_t *const out[2], const uint8_t *const rows[2], const rv_tap_group *groups, int64_t count);
    /* (a[i] * weight_a + b[i] * weight_b) / divisor, exactly, with ties to even. The sums in a and b are under 2^24,
     * the divisor is under 2^30, and the results are bytes. */
    void (*blend_bytes)(uint8_t *out, const int32_t *a, const int32_t *b, int32_t weight_a, int32_t weight_b,
                        int32_t divisor, int64_t count);
    /* The weighted sum of `taps` runs that lie end to end, rounded and saturated. Each has at least RV_WEIGHED_RUN. */
    void (*weigh_bytes)(uint8_t *out, const uint8_t *in, const int32_t *weights, int64_t taps, int64_t count);

    void (*yuv_to_rgb)(const rv_yuv_rows *rows, const rv_colouring *colouring, int64_t count);

    /* Whether the intersection over union of `box` and any box of its label exceeds `iou`, which is not negative. */
    bool (*overlaps)(const rv_box *box, const rv_box_group *groups, int64_t count, double iou);
} rv_image_kernels;
RV_DECLARE_KERNELS(image)
