/* Images, quantisation and detections. */
#include "support.h"

static rv_array *quantize(const char *x, const char *scale, const char *zero_point, rv_dtype dtype, int axis) {
    return rv_quantize(cx, json(x), json(scale), json(zero_point), dtype, axis, RV_TIES_EVEN);
}

static void quantizes(UNUSED void **state) {
    const char *ties = "[0.5, 1.5, 2.5, -0.5, 0.49999997]";
    assert_json(quantize(ties, "1", "128", RV_U8, RV_ALL_AXES), "[128, 130, 130, 128, 128]");
    assert_json(rv_quantize(cx, json(ties), json("1"), json("128"), RV_U8, RV_ALL_AXES, RV_TIES_AWAY),
                "[129, 130, 131, 127, 128]");
    assert_json(quantize("[NaN, Infinity, -1e30]", "2", "3", RV_I8, RV_ALL_AXES), "[3, 127, -128]");
    assert_json(quantize("[NaN, 16777216, 3e9, -3e9]", "1", "1", RV_I32, RV_ALL_AXES),
                "[1, 16777217, 2147483647, -2147483648]");
    assert_json(quantize("[-5, 1e30]", "1", "7", RV_U64, RV_ALL_AXES), "[2, 18446744073709551615]");
    assert_json(quantize("[[4, 4], [8, 8]]", "[1, 2]", "[0, 10]", RV_U8, -1), "[[4, 12], [8, 14]]");
    assert_json(quantize("[[4, 4], [8, 8]]", "[1, 2]", "0", RV_U8, 0), "[[4, 4], [4, 4]]");
    assert_fails(quantize("[1]", "0", "0", RV_U8, RV_ALL_AXES), RV_ERROR_VALUE, "quantize scale zero");
    assert_fails(quantize("[1]", "1e-60", "0", RV_U8, RV_ALL_AXES), RV_ERROR_VALUE, "quantize scale zero");
    assert_fails(quantize("[1]", "1", "128", RV_I8, RV_ALL_AXES), RV_ERROR_OVERFLOW, "quantize 128");
    assert_fails(quantize("[1]", "1", "0", RV_F32, RV_ALL_AXES), RV_ERROR_TYPE, "quantize f32");
    assert_fails(quantize("[1, 2]", "[1, 2]", "0", RV_U8, RV_ALL_AXES), RV_ERROR_SHAPE, "quantize axis");
    assert_fails(quantize("[1, 2]", "[1, 2, 3]", "0", RV_U8, 0), RV_ERROR_SHAPE, "quantize [3] [2]");
}

static void dequantizes(UNUSED void **state) {
    rv_array *result = rv_dequantize(cx, typed(RV_U8, "[3, 200]"), json("0.5"), json("130"), RV_ALL_AXES);
    assert_json(result, "[-63.5, 35.0]");
    assert_int_equal(rv_dtype_of(result), RV_F32);
    assert_json(rv_dequantize(cx, typed(RV_I32, "[16777217, -2147483648]"), json("1"), json("16777216"), RV_ALL_AXES),
                "[1.0, -2164260864.0]");
    assert_json(rv_dequantize(cx, json("[[1], [3]]"), json("[1, 10]"), json("[0, 2]"), 0), "[[1.0], [10.0]]");
    assert_fails(rv_dequantize(cx, json("[1]"), json("NaN"), NULL, RV_ALL_AXES), RV_ERROR_VALUE, "dequantize scale");
}

static void suppresses_boxes(UNUSED void **state) {
    rv_array *boxes = json("[[0, 0, 10, 10], [11, 11, 1, 1], [20, 20, 30, 30]]"), *scores = json("[0.8, 0.9, 0.1]");
    assert_json(rv_nms(cx, boxes, scores, 0.5, NULL, NULL), "[1, 2]");
    assert_json(rv_nms(cx, boxes, scores, 0.5, json("[0, 1, 0]"), json("2")), "[1, 0]");
    assert_json(rv_nms(cx, boxes, json("[0.1, NaN, NaN]"), 0.5, NULL, NULL), "[0, 2]");
    assert_json(rv_nms(cx, json("[[0, 0, 10, 1], [0, 0, 3, 1]]"), json("[1, 1]"), 0.3, NULL, NULL), "[0, 1]");
    assert_json(rv_nms(cx, json("[[1, 1, 1, 1], [1, 1, 1, 1]]"), json("[1, 2]"), 0, NULL, NULL), "[1, 0]");
    assert_json(rv_nms(cx, json("[]"), json("[]"), 0.5, json("[]"), NULL), "[]");
    assert_fails(rv_nms(cx, boxes, scores, 50, NULL, NULL), RV_ERROR_VALUE, "nms iou 50");
    assert_fails(rv_nms(cx, boxes, scores, 0.5, NULL, json("-1")), RV_ERROR_VALUE, "nms limit");
    assert_fails(rv_nms(cx, boxes, json("[1]"), 0.5, NULL, NULL), RV_ERROR_SHAPE, "nms scores [1] [3, 4]");
    assert_fails(rv_nms(cx, boxes, scores, 0.5, json("[1]"), NULL), RV_ERROR_SHAPE, "nms classes [1] [3, 4]");
    assert_fails(rv_nms(cx, rv_t(cx, boxes), scores, 0.5, NULL, NULL), RV_ERROR_SHAPE, "nms [4, 3]");
    assert_fails(rv_nms(cx, json("[[0, 0, NaN, 1]]"), json("[1]"), 0.5, NULL, NULL), RV_ERROR_VALUE, "nms box 0 NaN");
}

static void resizes(UNUSED void **state) {
    rv_resize_options corners = {.align = RV_CORNERS}, nearest = {.mode = RV_NEAREST, .axes = (int[]){-1}};
    assert_fails(rv_resize(cx, json("[0]"), RV_DIMS(4), &(rv_resize_options){.mode = 7}), RV_ERROR_VALUE, "mode 7");
    assert_json(rv_resize(cx, json("[0.0, 4.0]"), RV_DIMS(4), NULL), "[0.0, 1.0, 3.0, 4.0]");
    assert_json(rv_resize(cx, typed(RV_I8, "[0, 1, 2, -1]"), RV_DIMS(7), &corners), "[0, 0, 1, 2, 2, 0, -1]");
    assert_json(rv_resize(cx, json("[1, Infinity]"), RV_DIMS(3), &corners), "[1.0, Infinity, Infinity]");
    assert_json(rv_resize(cx, json("[[1, 2, 3, 4]]"), RV_DIMS(2), &nearest), "[[1, 3]]");
    assert_json(rv_resize(cx, json("[[1, 2]]"), RV_DIMS(2, 0), NULL), "[[], []]");
    assert_fails(rv_resize(cx, rv_zeros(cx, RV_DIMS(3, 8, 8), RV_U8), RV_DIMS(4, 4), NULL), RV_ERROR_SHAPE,
                 "resize axes");
    assert_fails(rv_resize(cx, json("[]"), RV_DIMS(2), NULL), RV_ERROR_SHAPE, "resize empty");
    assert_fails(rv_resize(cx, json("[1]"), RV_DIMS(2, 2), NULL), RV_ERROR_SHAPE, "resize 2 [1]");
    assert_fails(rv_resize(cx, json("[1]"), RV_DIMS(1LL << 40), NULL), RV_ERROR_MEMORY, "resize");
    assert_fails(rv_resize(cx, json("[9007199254740993, 0]"), RV_DIMS(3), NULL), RV_ERROR_OVERFLOW, "resize cast");
}

static void converts_camera_frames(UNUSED void **state) {
    rv_array *luma = json("[[81, 16, 235]]"), *u = json("[[90, 128]]"), *v = json("[[240, 128]]");
    assert_json(rv_yuv_to_rgb(cx, luma, u, v, RV_LIMITED_RANGE), "[[[254, 0, 0], [179, 0, 0], [255, 255, 255]]]");
    assert_json(rv_yuv_to_rgb(cx, luma, u, v, RV_FULL_RANGE), "[[[238, 14, 14], [173, 0, 0], [235, 235, 235]]]");
    assert_fails(rv_yuv_to_rgb(cx, luma, json("[[1]]"), v, RV_FULL_RANGE), RV_ERROR_SHAPE, "yuvToRgb [1, 3] [1, 1]");
    assert_fails(rv_yuv_to_rgb(cx, json("[[1, 2, 300]]"), u, v, RV_FULL_RANGE), RV_ERROR_OVERFLOW, "yuvToRgb 300");
}

static void warps_and_filters(UNUSED void **state) {
    rv_array *x = json("[[2.0, 4, 8]]"), *shift = json("[[1, 0, 0.5], [0, 1, 0]]"), *k = json("[1, 0, -1]");
    assert_json(rv_warp(cx, x, shift, RV_DIMS(1, 3), NULL), "[[1.0, 3.0, 6.0]]");
    assert_json(rv_warp(cx, x, shift, RV_DIMS(1, 3), &(rv_sample_options){.border = RV_PAD_EDGE, .inverse = true}),
                "[[3.0, 6.0, 8.0]]");
    assert_json(rv_sample(cx, x, json("0"), json("[1.5, NaN]"), &(rv_sample_options){.value = json("9")}),
                "[6.0, 9.0]");
    assert_fails(rv_sample(cx, x, k, k, &(rv_sample_options){.mode = RV_AREA}), RV_ERROR_VALUE, "sample mode");
    assert_fails(rv_warp(cx, x, NULL, RV_DIMS(1, 3), NULL), RV_ERROR_VALUE, "warp NULL");
    assert_json(rv_correlate(cx, json("[1, 2, 4, 8]"), k, NULL), "[-3, -6]");
    assert_json(rv_convolve(cx, x, k, &(rv_correlate_options){.axes = (int[]){-1}, .pads = true}),
                "[[4.0, 6.0, -4.0]]");
}

static void finds_regions_and_pairs(UNUSED void **state) {
    rv_array *labels = rv_field(cx, rv_label(cx, json("[[1, 0], [0, 1]]"), 4), "labels");
    assert_json(rv_field(cx, rv_regions(cx, labels), "box"), "[[0, 0, 1, 1], [1, 1, 2, 2]]");
    assert_json(rv_hull(cx, json("[[1, 1], [0, 0], [3, 0], [0, 3]]")), "[1, 2, 3]");
    assert_json(rv_min_rect(cx, json("[[2, 1], [0, 0], [2, 0], [0, 1]]")),
                "[[0.0, 0.0], [2.0, 0.0], [2.0, 1.0], [0.0, 1.0]]");
    assert_json(rv_field(cx, rv_assign(cx, json("[[4, 1, 4], [2, 0, 5]]")), "columns"), "[1, 0]");
    assert_fails(rv_assign(cx, json("[[NaN]]")), RV_ERROR_VALUE, "assign NaN");
}

enum { HEIGHT = 601, WIDTH = 1103 };

/* A value that depends on every function here that splits its work. */
static rv_array *process_frame(rv_ctx *on, const uint8_t *pixels) {
    rv_array *plane = rv_wrap(on, pixels, RV_U8, RV_DIMS(HEIGHT, WIDTH));
    rv_array *image = rv_resize(on, rv_yuv_to_rgb(on, plane, plane, plane, RV_FULL_RANGE), RV_DIMS(700, 900), NULL);
    rv_array *real = rv_dequantize(on, image, rv_float(on, 0.1), NULL, RV_ALL_AXES);
    real = rv_resize(on, real, RV_DIMS(650, 801), NULL);
    real = rv_warp(on, real, rv_from(on, (double[]){0.9, 0.2, 5, -0.2, 0.9, 40}, RV_F64, RV_DIMS(2, 3)),
                   RV_DIMS(500, 700), NULL);
    real = rv_correlate(on, real, rv_from(on, (float[]){0.25F, 0.5F, 0.25F}, RV_F32, RV_DIMS(3)), NULL);
    return rv_quantize(on, real, rv_float(on, 0.001), NULL, RV_I16, RV_ALL_AXES, RV_TIES_EVEN);
}

static void threads_give_the_same_bits(UNUSED void **state) {
    uint8_t *pixels = guarded(HEIGHT * WIDTH);
    fill_random(pixels, HEIGHT * WIDTH);
    rv_ctx *threaded = rv_ctx_new(&(rv_options){.threads = 3});
    rv_array *results[] = {process_frame(cx, pixels), process_frame(threaded, pixels)};
    assert_json(rv_equals_deep(cx, results, 2), "true");
    rv_ctx_free(threaded);
}

/* Enough for a grid, and then with enough vast ones that it is given up. At an iou of 0, any overlap suppresses. */
static void many_boxes_match_a_plain_loop(UNUSED void **state) {
    enum { COUNT = 24000, FIELD = 3000 };
    static int32_t boxes[COUNT][4];
    for (int vast = 0; vast <= 1500; vast += 1500) {
        for (int i = 0; i < COUNT; i++)
            for (int axis = 0; axis < 2; axis++) {
                boxes[i][axis] = i < COUNT - vast ? (int32_t)(random_bits() % FIELD) : 0;
                boxes[i][axis + 2] = i < COUNT - vast ? boxes[i][axis] + 1 + (int32_t)(random_bits() % 60) : FIELD;
            }
        rv_array *scores = rv_zeros(cx, RV_DIMS(COUNT), RV_F32);
        rv_array *result = rv_nms(cx, rv_wrap(cx, boxes, RV_I32, RV_DIMS(COUNT, 4)), scores, 0, NULL, NULL);
        const int64_t *kept = rv_data(result);
        int64_t count = 0;
        for (int i = 0; i < COUNT; i++) {
            bool clear = true;
            for (int64_t k = 0; k < count && clear; k++) {
                const int32_t *a = boxes[i], *b = boxes[kept[k]];
                clear = a[0] >= b[2] || b[0] >= a[2] || a[1] >= b[3] || b[1] >= a[3];
            }
            if (clear) assert_true(count < rv_length(result) && kept[count++] == i);
        }
        assert_int_equal(count, rv_length(result));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(quantizes),
        TEST(dequantizes),
        TEST(suppresses_boxes),
        TEST(many_boxes_match_a_plain_loop),
        TEST(resizes),
        TEST(converts_camera_frames),
        TEST(warps_and_filters),
        TEST(finds_regions_and_pairs),
        TEST(threads_give_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
