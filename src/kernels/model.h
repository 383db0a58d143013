/* Kernels for the work around a model: resizing, colour, quantisation and box overlaps. */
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

/* One output of a resized axis: two source positions and their weights. */
typedef struct rv_blend {
    int64_t low, high;
    double low_weight, high_weight;
} rv_blend;

/* What each chroma adds to a colour, and luma's part in all three: (y - black) * gain. */
typedef struct rv_yuv_matrix {
    float black, gain, red_v, green_u, green_v, blue_u;
} rv_yuv_matrix;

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

typedef struct rv_model_kernels {
    /* Two rows at once, which may be the same. Each group writes RV_TAP_LANES sums, and the next group may overwrite
     * the unused ones. */
    void (*tap_bytes)(int32_t *const out[2], const uint8_t *const rows[2], const rv_tap_group *groups, int64_t count);
    /* (a[i] * weight_a + b[i] * weight_b) / divisor, exactly, with ties to even. The sums in a and b are under 2^24,
     * the divisor is under 2^30, and the results are bytes. */
    void (*blend_bytes)(uint8_t *out, const int32_t *a, const int32_t *b, int32_t weight_a, int32_t weight_b,
                        int32_t divisor, int64_t count);
    /* For f32 and then f64: out[i] = out[i] * weight_out + b[i] * weight_b. */
    void (*blend_runs[2])(void *out, const void *b, double weight_out, double weight_b, int64_t count);
    /* For f32 and then f64: one pixel for each blend of the pixels in `in`. */
    void (*blend_pixels[2])(void *out, const void *in, const rv_blend *blends, int64_t count, int64_t channels);

    /* Each byte twice. */
    void (*double_bytes)(uint8_t *out, const uint8_t *in, int64_t count);
    /* The planes y, u and v to the planes red, green and blue. */
    void (*yuv_to_rgb)(uint8_t *const rgb[3], const uint8_t *const yuv[3], const rv_yuv_matrix *matrix, int64_t count);

    /* round(x / scale) + offset, with NaN rounding to 0. */
    void (*quantize)(float *out, const float *x, const float *scale, const float *offset, bool ties_away,
                     int64_t count);
    /* (q - zero_point) * scale, with the exact difference rounded to f32. */
    void (*dequantize)(float *out, const int32_t *q, const float *scale, const int32_t *zero_point, int64_t count);

    /* Whether the intersection over union of `box` and any box of its label exceeds `iou`, which is not negative. */
    bool (*overlaps)(const rv_box *box, const rv_box_group *groups, int64_t count, double iou);
} rv_model_kernels;
RV_DECLARE_KERNELS(model)
