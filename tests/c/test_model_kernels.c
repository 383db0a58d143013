/* The model kernels, on every instruction set, against plain loops. */
#include "support.h"

#include "kernels/model.h"

#include <math.h>

static void *random_run(int64_t bytes) {
    void *run = guarded(bytes);
    fill_random(run, bytes);
    return run;
}

static int32_t below(int32_t limit) { return (int32_t)(random_bits() % limit); }

static void check_taps(const rv_model_kernels *kernels, int64_t count) {
    enum { ROW = 40 };
    const uint8_t *rows[] = {random_run(ROW), random_run(ROW)};
    rv_tap_group *groups = guarded(count * sizeof *groups);
    for (int32_t i = 0; i < count; i++) {
        groups[i] = (rv_tap_group){.window = below(ROW - RV_TAP_WINDOW + 1), .out = i * RV_TAP_LANES};
        for (int j = 0; j < 2 * RV_TAP_LANES; j++) {
            groups[i].picks[j] = (uint16_t)(below(RV_TAP_WINDOW) + RV_TAP_WIDEN);
            groups[i].weights[j] = (int16_t)below(INT16_MAX + 1);
        }
    }
    size_t bytes = count * RV_TAP_LANES * sizeof(int32_t);
    int32_t *out[] = {guarded(bytes), guarded(bytes)};
    kernels->tap_bytes(out, rows, groups, count);
    for (int row = 0; row < 2; row++) {
        for (int64_t i = 0; i < count * RV_TAP_LANES; i++) {
            const rv_tap_group *group = &groups[i / RV_TAP_LANES];
            int32_t sum = 0;
            for (int64_t j = i % RV_TAP_LANES * 2; j < i % RV_TAP_LANES * 2 + 2; j++)
                sum += rows[row][group->window + group->picks[j] - RV_TAP_WIDEN] * group->weights[j];
            assert_int_equal(out[row][i], sum);
        }
    }
}

/* Half of the sums are at a tie or next to one. */
static void check_byte_blend(const rv_model_kernels *kernels, int64_t count, int32_t across, int32_t down) {
    int32_t *a = guarded(count * sizeof *a), *b = guarded(count * sizeof *b), weight = below(down);
    for (int64_t i = 0; i < count; i++) {
        a[i] = i % 2 ? below(255 * across + 1) : below(255) * across + across / 2;
        b[i] = i % 2 ? below(255 * across + 1) : a[i] + below(3) - 1;
    }
    uint8_t *out = guarded(count);
    kernels->blend_bytes(out, a, b, down - weight, weight, across * down, count);
    for (int64_t i = 0; i < count; i++)
        assert_int_equal(out[i], (int)rint(((double)a[i] * (down - weight) + (double)b[i] * weight) / (across * down)));
}

static void check_blends(const rv_model_kernels *kernels, int64_t count) {
    check_byte_blend(kernels, count, 2, 2);
    check_byte_blend(kernels, count, 4094, 1);
    check_byte_blend(kernels, count, 4095, 1);
    check_byte_blend(kernels, count, 58, 70);
    check_byte_blend(kernels, count, 1282, 718);
    check_byte_blend(kernels, count, 32766, 16384);
    float *singles[] = {guarded(count * sizeof(float)), guarded(count * sizeof(float))};
    double *doubles[] = {guarded(count * sizeof(double)), guarded(count * sizeof(double))};
    for (int i = 0; i < count; i++) {
        doubles[0][i] = singles[0][i] = (float)(4 * i);
        doubles[1][i] = singles[1][i] = (float)(8 * i + 4);
    }
    kernels->blend_runs[0](singles[0], singles[1], 0.25, 0.75, count);
    kernels->blend_runs[1](doubles[0], doubles[1], 0.25, 0.75, count);
    for (int i = 0; i < count; i++) assert_true(singles[0][i] == 7 * i + 3 && doubles[0][i] == 7 * i + 3);
}

static void check_pixels(const rv_model_kernels *kernels, int64_t count) {
    enum { PIXELS = 5 };
    rv_blend *blends = guarded(count * sizeof *blends);
    for (int64_t i = 0; i < count; i++) blends[i] = (rv_blend){below(PIXELS), below(PIXELS), below(9), below(9)};
    for (int channels = 1; channels <= 5; channels++) {
        float *singles = guarded(PIXELS * channels * sizeof(float)),
              *single = guarded(count * channels * sizeof(float));
        double *doubles = guarded(PIXELS * channels * sizeof(double)),
               *wide = guarded(count * channels * sizeof(double));
        for (int i = 0; i < PIXELS * channels; i++) doubles[i] = singles[i] = (float)below(1000);
        kernels->blend_pixels[0](single, singles, blends, count, channels);
        kernels->blend_pixels[1](wide, doubles, blends, count, channels);
        for (int64_t i = 0; i < count * channels; i++) {
            rv_blend pair = blends[i / channels];
            double sum = doubles[pair.low * channels + i % channels] * pair.low_weight +
                         doubles[pair.high * channels + i % channels] * pair.high_weight;
            assert_true(single[i] == sum && wide[i] == sum);
        }
    }
}

static void check_colours(const rv_model_kernels *kernels, int64_t count) {
    const uint8_t *yuv[] = {random_run(count), random_run(count), random_run(count)};
    uint8_t *rgb[] = {guarded(count), guarded(count), guarded(count)}, *doubled = guarded(2 * count);
    kernels->yuv_to_rgb(rgb, yuv, &(rv_yuv_matrix){16, 1.25F, 1.5F, -0.375F, -0.75F, 2}, count);
    kernels->double_bytes(doubled, yuv[0], count);
    for (int64_t i = 0; i < count; i++) {
        double luma = (yuv[0][i] - 16) * 1.25, u = yuv[1][i] - 128, v = yuv[2][i] - 128;
        double colours[] = {luma + 1.5 * v, luma - 0.375 * u - 0.75 * v, luma + 2 * u};
        for (int j = 0; j < 3; j++) assert_int_equal(rgb[j][i], (int)fmin(fmax(round(colours[j]), 0), 255));
        assert_true(doubled[2 * i] == yuv[0][i] && doubled[2 * i + 1] == yuv[0][i]);
    }
}

static void check_quantize(const rv_model_kernels *kernels, int64_t count) {
    size_t bytes = count * sizeof(float);
    float *x = random_run(bytes), *scale = guarded(bytes), *offset = guarded(bytes), *out = guarded(bytes);
    for (int64_t i = 0; i < count; i++) {
        if (i % 2) x[i] = (float)(below(200) - 100);
        scale[i] = (float)(1 + below(4));
        offset[i] = (float)below(256);
    }
    for (int away = 0; away < 2; away++) {
        kernels->quantize(out, x, scale, offset, away, count);
        for (int64_t i = 0; i < count; i++) {
            float steps = isnan(x[i]) ? 0 : x[i] / scale[i];
            assert_true(out[i] == (away ? roundf(steps) : rintf(steps)) + offset[i]);
        }
    }
}

static void check_dequantize(const rv_model_kernels *kernels, int64_t count) {
    size_t bytes = count * sizeof(float);
    const int32_t *q = random_run(bytes), *zero_point = random_run(bytes);
    float *scale = guarded(bytes), *out = guarded(bytes);
    for (int64_t i = 0; i < count; i++) scale[i] = (float)(1 + below(100)) / 7;
    kernels->dequantize(out, q, scale, zero_point, count);
    for (int64_t i = 0; i < count; i++) assert_true(out[i] == (float)((int64_t)q[i] - zero_point[i]) * scale[i]);
}

static rv_box random_box(void) {
    double left = below(20), top = below(20);
    return (rv_box){left, top, left + below(10), top + below(10), below(2)};
}

static void check_overlaps(const rv_model_kernels *kernels, int64_t count) {
    int64_t group_count = (count + RV_BOX_LANES - 1) / RV_BOX_LANES;
    rv_box_group *groups = guarded(group_count * sizeof *groups);
    rv_box box = random_box();
    double most = 0;
    for (int64_t i = 0; i < count; i++) {
        rv_box other = random_box();
        rv_box_group *group = &groups[i / RV_BOX_LANES];
        int64_t lane = i % RV_BOX_LANES;
        group->left[lane] = other.left;
        group->top[lane] = other.top;
        group->right[lane] = other.right;
        group->bottom[lane] = other.bottom;
        group->label[lane] = other.label;
        double shared = fmax(fmin(box.right, other.right) - fmax(box.left, other.left), 0) *
                        fmax(fmin(box.bottom, other.bottom) - fmax(box.top, other.top), 0);
        double areas =
            (box.right - box.left) * (box.bottom - box.top) + (other.right - other.left) * (other.bottom - other.top);
        if (other.label == box.label && shared > 0) most = fmax(most, shared / (areas - shared));
    }
    assert_false(kernels->overlaps(&box, groups, group_count, most));
    assert_int_equal(kernels->overlaps(&box, groups, group_count, nextafter(most, 0)), most > 0);
}

static void on_every_run(void (*check)(const rv_model_kernels *kernels, int64_t count)) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (const int64_t *count = run_lengths; *count >= 0; count++) check(rv_model_for(isa), *count);
}

static void taps(UNUSED void **state) { on_every_run(check_taps); }
static void blends(UNUSED void **state) { on_every_run(check_blends); }
static void pixels(UNUSED void **state) { on_every_run(check_pixels); }
static void colours(UNUSED void **state) { on_every_run(check_colours); }
static void quantizes(UNUSED void **state) { on_every_run(check_quantize); }
static void dequantizes(UNUSED void **state) { on_every_run(check_dequantize); }
static void overlaps(UNUSED void **state) { on_every_run(check_overlaps); }

int main(void) {
    const struct CMUnitTest tests[] = {TEST(taps),      TEST(blends),      TEST(pixels),  TEST(colours),
                                       TEST(quantizes), TEST(dequantizes), TEST(overlaps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
