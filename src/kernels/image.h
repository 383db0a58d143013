/* Kernels for images and detections, where a plan would be several times slower. */
#pragma once

#include "kernels/dispatch.h"

enum { RV_TAP_LANES = 4, RV_TAP_WINDOW = 16 };
/* Added to a position in a window, so that a byte shuffle widens what it picks with a zero. */
enum { RV_TAP_WIDEN = 0x8000 };

/* Up to four outputs of a resized row of u8 or u16, each a weighted pair out of one window of the source row. */
typedef struct rv_tap_group {
    int32_t window;                    /* where its RV_TAP_WINDOW source bytes start */
    int32_t out;                       /* where its outputs go */
    uint16_t picks[2 * RV_TAP_LANES];  /* positions in the window, plus RV_TAP_WIDEN; or those of a u16's two bytes */
    int16_t weights[2 * RV_TAP_LANES]; /* not negative */
} rv_tap_group;

/* A row of f32 resized across. Result i is the sum of row[positions[j]] * weights[j] for j = i, i + count, ...; those
 * positions never fall. A pixel's channels have adjacent positions, and the same weights. */
typedef struct rv_float_taps {
    const int32_t *positions;
    const float *weights;
    int64_t count, source_count;
    int taps, channels;
} rv_float_taps;

/* Bits after the point. Weights have Pillow's, and colours as many as let every sum fit an i32. */
enum { RV_WEIGHT_BITS = 22, RV_COLOUR_BITS = 21 };
enum { RV_WEIGHED_RUN = 64, RV_BLENDED_RUN = 32 };

/* Colour i is its sum of these times the samples, and its offset, shifted and saturated. u[0] and v[2] are 0. */
typedef struct rv_colouring {
    int32_t y, u[3], v[3], offset[3];
} rv_colouring;

/* Chroma has a sample for each pixel, or for each two. Paired samples alternate in one run, as in NV12 and NV21. */
typedef enum rv_chroma_layout { RV_FULL_CHROMA, RV_HALF_CHROMA, RV_PAIRED_CHROMA } rv_chroma_layout;

/* One or two rows that share their chroma. */
typedef struct rv_yuv_rows {
    uint8_t *rgb[2];
    const uint8_t *y[2], *u, *v;
    int rows;
    rv_chroma_layout layout;
} rv_yuv_rows;

/* The most pixels in one call; how many more `project` may write; and how far outside every tap is past the border. */
enum { RV_SAMPLE_RUN = 256, RV_PROJECTED_RUN = 16, RV_SAMPLE_MARGIN = 3 };
enum { RV_LARGEST_PIXEL = 16 }; /* bytes */

/* A row of a warp's result, from column `first` on. A point's x, y and, with three rows, their divisor are each
 * column * slope + start. */
typedef struct rv_projection {
    double first, slopes[3], starts[3];
    int rows;
    bool rounds;
} rv_projection;

/* At least 2 rows of 4 pixels, and under 2^30 bytes from first to last. */
typedef struct rv_raster {
    const uint8_t *data;
    int32_t row_step, height, width, channels;
    int32_t element_bytes;   /* the elements are u8, u16 or f32 */
    bool has_fill, reflects; /* with neither, the edge repeats */
    uint8_t fill[RV_LARGEST_PIXEL];
    float real_fill[4];
} rv_raster;

typedef void rv_blending_sampler(float (*out)[RV_SAMPLE_RUN], const rv_raster *image, const float *ys, const float *xs,
                                 int64_t count);

/* Keys's cubic with a = -0.75, as in OpenCV and PyTorch: each tap's weight as a polynomial in the fraction. */
static const float rv_cubic_terms[4][4] = {
    {-0.75F, 1.5F, -0.75F, 0}, {1.25F, -2.25F, 0, 1}, {-1.25F, 1.5F, 0.75F, 0}, {0.75F, -0.75F, 0, 0}};

/* The columns in a search for a shortest path. Each array is padded to a multiple of 8, with potentials of -Infinity.
 */
typedef struct rv_frontier {
    double *potentials, *distances;
    int64_t *origins; /* the row from which each is best reached */
    int64_t *nearest;
    int64_t count;
} rv_frontier;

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
     * the unused ones. Elements that are `wide` are u16, and count as 2^15 less. */
    void (*tap_bytes)(int32_t *const out[2], const uint8_t *const rows[2], const rv_tap_group *groups, int64_t count,
                      bool wide);
    /* (a[i] * weight_a + b[i] * weight_b) / divisor, exactly, with ties to even. The sums in a and b are under 2^24,
     * the divisor is under 2^30, and the results are bytes. */
    void (*blend_bytes)(uint8_t *out, const int32_t *a, const int32_t *b, int32_t weight_a, int32_t weight_b,
                        int32_t divisor, int64_t count);
    /* The same for the sums of wide elements. It reads and writes a multiple of RV_BLENDED_RUN. */
    void (*blend_wide)(uint16_t *out, const int32_t *a, const int32_t *b, int32_t weight_a, int32_t weight_b,
                       int32_t divisor, int64_t count);
    /* The weighted sum of `taps` runs that lie end to end, rounded and saturated. Each has at least RV_WEIGHED_RUN. */
    void (*weigh_bytes)(uint8_t *out, const uint8_t *in, const int32_t *weights, int64_t taps, int64_t count);
    /* runs[0][i] * weights[0] + runs[1][i] * weights[1] + ..., in that order. `out` overlaps none of them. */
    void (*weigh_floats)(float *out, const float *const *runs, const float *weights, int64_t taps, int64_t count);
    void (*blend_floats)(float *out, const float *row, const rv_float_taps *taps);

    void (*yuv_to_rgb)(const rv_yuv_rows *rows, const rv_colouring *colouring, int64_t count);

    void (*project)(float *ys, float *xs, const rv_projection *line, int64_t count);
    /* These three read RV_SAMPLE_RUN coordinates at most, by whole vectors. The first gives whole pixels. */
    void (*sample_nearest)(void *out, const rv_raster *image, const float *ys, const float *xs, int64_t count);
    /* A plane for each channel; but for bytes, only one, with a word of rounded channels for each point. */
    rv_blending_sampler *sample_linear;
    /* A plane for each channel. */
    rv_blending_sampler *sample_cubic;

    /* Writes the start and the end of each run of bytes that are not zero, and gives how many runs there are. */
    int32_t (*find_runs)(int32_t *edges, const uint8_t *mask, int64_t count);
    /* A row of zeros, but for those runs. */
    void (*paint_runs)(int32_t *row, int64_t count, const int32_t *edges, const int32_t *values, int64_t runs);

    /* The first that is neither within the limit of 0 nor Infinity, or else `count`. */
    int64_t (*find_unfit)(const double *costs, double limit, int64_t count);
    /* Shortens each column's distance, if going through `row` does. Lists the nearest, and gives how many they are. */
    int64_t (*relax)(const rv_frontier *frontier, const double *costs, int64_t row, double distance, double potential,
                     bool is_first);

    /* Whether the intersection over union of `box` and any box of its label exceeds `iou`, which is not negative. */
    bool (*overlaps)(const rv_box *box, const rv_box_group *groups, int64_t count, double iou);
} rv_image_kernels;
RV_DECLARE_KERNELS(image)
