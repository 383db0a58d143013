/* The image kernels, on every instruction set, against plain loops. */
#include "support.h"

#include "kernels/image.h"

#include <math.h>
#include <string.h>

static void *random_run(int64_t bytes) {
    void *run = guarded(bytes);
    fill_random(run, bytes);
    return run;
}

static int32_t below(int32_t limit) { return (int32_t)(random_bits() % limit); }

static void check_taps(const rv_image_kernels *kernels, int64_t count) {
    enum { ROW = 40 };
    const bool wide = below(2);
    const uint8_t *rows[] = {random_run(ROW), random_run(ROW)};
    rv_tap_group *groups = guarded(count * sizeof *groups);
    for (int32_t i = 0; i < count; i++) {
        groups[i] = (rv_tap_group){.window = below(ROW - RV_TAP_WINDOW + 1), .out = i * RV_TAP_LANES};
        for (int j = 0; j < 2 * RV_TAP_LANES; j++) {
            int byte = below(RV_TAP_WINDOW - wide);
            groups[i].picks[j] = (uint16_t)(byte + (wide ? (byte + 1) << 8 : RV_TAP_WIDEN));
            groups[i].weights[j] = (int16_t)below(INT16_MAX + 1);
        }
    }
    size_t bytes = count * RV_TAP_LANES * sizeof(int32_t);
    int32_t *out[] = {guarded(bytes), guarded(bytes)};
    kernels->tap_bytes(out, rows, groups, count, wide);
    for (int row = 0; row < 2; row++) {
        for (int64_t i = 0; i < count * RV_TAP_LANES; i++) {
            const rv_tap_group *group = &groups[i / RV_TAP_LANES];
            int32_t sum = 0;
            for (int64_t j = i % RV_TAP_LANES * 2; j < i % RV_TAP_LANES * 2 + 2; j++) {
                const uint8_t *element = rows[row] + group->window + group->picks[j] % 256;
                sum += (wide ? element[0] + 256 * element[1] - 32768 : element[0]) * group->weights[j];
            }
            assert_int_equal(out[row][i], sum);
        }
    }
}

/* Half of the sums are at a tie or next to one. */
static void check_byte_blend(const rv_image_kernels *kernels, int64_t count, int32_t across, int32_t down) {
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

static void check_wide_blend(const rv_image_kernels *kernels, int64_t count, int32_t across, int32_t down) {
    count &= -RV_BLENDED_RUN;
    int32_t *a = guarded(count * sizeof *a), *b = guarded(count * sizeof *b), weight = below(2) ? 1 : below(down);
    for (int64_t i = 0; i < count; i++) {
        a[i] = (below(65535) - 32768) * across + (i % 2 ? below(across) : across / 2);
        b[i] = i % 2 ? (below(65535) - 32768) * across : a[i] + below(3) - 1;
    }
    uint16_t *out = guarded(count * sizeof *out);
    kernels->blend_wide(out, a, b, down - weight, weight, across * down, count);
    for (int64_t i = 0; i < count; i++)
        assert_int_equal(out[i],
                         32768 + (int)rint(((double)a[i] * (down - weight) + (double)b[i] * weight) / (across * down)));
}

static void check_blends(const rv_image_kernels *kernels, int64_t count) {
    check_wide_blend(kernels, count, 2, 2);
    check_wide_blend(kernels, count, 1282, 718);
    check_wide_blend(kernels, count, 32766, 16383);
    check_byte_blend(kernels, count, 2, 2);
    check_byte_blend(kernels, count, 4094, 1);
    check_byte_blend(kernels, count, 4095, 1);
    check_byte_blend(kernels, count, 58, 70);
    check_byte_blend(kernels, count, 1282, 718);
    check_byte_blend(kernels, count, 32766, 16384);
}

static int saturated(int64_t x) { return x < 0 ? 0 : x > 255 ? 255 : (int)x; }

static void check_weighing(const rv_image_kernels *kernels, int64_t count) {
    count += RV_WEIGHED_RUN;
    const int32_t weights[] = {-below(1 << 20), 1 << RV_WEIGHT_BITS, below(1 << 20)};
    const uint8_t *in = random_run(3 * count);
    uint8_t *out = guarded(count);
    kernels->weigh_bytes(out, in, weights, 3, count);
    for (int64_t i = 0; i < count; i++) {
        double sum = in[i] * weights[0] + in[count + i] * weights[1] + in[2 * count + i] * weights[2];
        assert_int_equal(out[i], saturated((int64_t)floor(ldexp(sum, -RV_WEIGHT_BITS) + 0.5)));
    }
}

static void check_colours(const rv_image_kernels *kernels, int64_t count) {
    const rv_colouring by = {
        2441889, {0, -821585, 4230442}, {3347111, -1704917, 0}, {-466451856, 285370608, -579518224}};
    for (rv_chroma_layout layout = 0; layout <= RV_PAIRED_CHROMA; layout++) {
        int64_t share = layout ? 2 : 1, step = layout == RV_PAIRED_CHROMA ? 2 : 1,
                bytes = (count + share - 1) / share * step;
        rv_yuv_rows in = {{guarded(3 * count), guarded(3 * count)},
                          {random_run(count), random_run(count)},
                          random_run(bytes),
                          random_run(bytes),
                          1 + below(2),
                          layout};
        if (step == 2 && below(2))
            in.v = in.u + 1;
        else if (step == 2)
            in.u = in.v + 1;
        kernels->yuv_to_rgb(&in, &by, count);
        for (int row = 0; row < in.rows; row++) {
            for (int64_t i = 0; i < 3 * count; i++) {
                int64_t at = i / 3 / share * step;
                int32_t tint = in.u[at] * by.u[i % 3] + in.v[at] * by.v[i % 3] + by.offset[i % 3];
                assert_int_equal(in.rgb[row][i], saturated((in.y[row][i / 3] * by.y + tint) >> RV_COLOUR_BITS));
            }
        }
    }
}

static float *random_floats(int64_t count, int limit) {
    float *run = guarded(count * sizeof *run);
    for (int64_t i = 0; i < count; i++) run[i] = (float)below(limit);
    return run;
}

static void check_floats(const rv_image_kernels *kernels, int64_t count) {
    const float *runs[6], factors[] = {2, -3, 5, 7, -1, 4};
    float *out = random_floats(count, 1);
    for (int taps = 1; taps <= 6; taps++) {
        runs[taps - 1] = random_floats(count, 99);
        kernels->weigh_floats(out, runs, factors, taps, count);
        for (int64_t i = 0; i < count; i++) {
            float sum = 0;
            for (int k = 0; k < taps; k++) sum += factors[k] * runs[k][i];
            assert_true(out[i] == sum);
        }
    }

    int channels = 1 + below(4), pixels = 1 + below(2 * (int32_t)count / channels + 3);
    int32_t *lows = guarded(2 * count * sizeof *lows), *highs = lows + count;
    float *weights = random_floats(2 * count, 99);
    const float *row = random_floats(pixels * channels, 999);
    for (int64_t i = 0; i < count; i++) {
        int64_t pixel = i / channels * pixels / (count / channels + 1);
        lows[i] = (int32_t)(pixel * channels + i % channels);
        highs[i] = lows[i] + (pixel + 1 < pixels ? channels : 0);
        weights[i] = weights[i - i % channels], weights[count + i] = weights[count + i - i % channels];
    }
    kernels->blend_floats(out, row, &(rv_float_taps){lows, weights, count, pixels * channels, 2, channels});
    for (int64_t i = 0; i < count; i++)
        assert_true(out[i] == row[lows[i]] * weights[i] + row[highs[i]] * weights[count + i]);
}

static double element_at(const uint8_t *pixel, int channel, int width) {
    return width == 1   ? pixel[channel]
           : width == 2 ? (double)((const uint16_t *)pixel)[channel]
                        : ((const float *)pixel)[channel];
}

static double pixel_at(const rv_raster *image, double y, double x, int channel) {
    if (image->has_fill && (y < 0 || x < 0 || y >= image->height || x >= image->width))
        return image->real_fill[channel];
    y = image->reflects ? fabs(remainder(y, 2 * image->height - 2)) : fmin(fmax(y, 0), image->height - 1);
    x = image->reflects ? fabs(remainder(x, 2 * image->width - 2)) : fmin(fmax(x, 0), image->width - 1);
    return element_at(image->data + (int)y * image->row_step, (int)x * image->channels + channel, image->element_bytes);
}

static double blend_at(const rv_raster *image, double y, double x, int channel, int taps) {
    double sum = 0;
    for (int k = 0; k < taps * taps; k++) {
        int down = k / taps + 1 - taps / 2, across = k % taps + 1 - taps / 2;
        double term = pixel_at(image, floor(y) + down, floor(x) + across, channel);
        for (int axis = 0; axis < 2; axis++) {
            double d = fabs(axis ? floor(x) + across - x : floor(y) + down - y);
            term *= taps == 2 ? 1 - d : d < 1 ? (1.25 * d - 2.25) * d * d + 1 : -0.75 * (d - 1) * (d - 2) * (d - 2);
        }
        sum += term;
    }
    return sum;
}

static rv_raster random_raster(void) {
    int height = 2 + below(40), width = 4 + below(40), channels = 1 + below(4), border = below(3),
        bytes = 1 << below(3);
    int size = height * width * channels;
    rv_raster image = {bytes == 4 ? (void *)random_floats(size, 999) : random_run(size * bytes),
                       width * channels * bytes,
                       height,
                       width,
                       channels,
                       bytes,
                       .has_fill = border == 0,
                       .reflects = border == 1};
    memcpy(image.fill, image.data, (size_t)channels * bytes);
    for (int i = 0; i < channels; i++) image.real_fill[i] = (float)element_at(image.data, i, bytes);
    return image;
}

/* Points are at eighths of a pixel, so that every linear blend is exact. */
static void check_samples(const rv_image_kernels *kernels, int64_t count) {
    count %= RV_SAMPLE_RUN + 1;
    rv_raster image = random_raster();
    float(*linear)[RV_SAMPLE_RUN] = guarded(4 * sizeof *linear), (*cubic)[RV_SAMPLE_RUN] = guarded(4 * sizeof *cubic);
    float *ys = random_floats(RV_SAMPLE_RUN + RV_PROJECTED_RUN, 1),
          *xs = random_floats(RV_SAMPLE_RUN + RV_PROJECTED_RUN, 1);
    rv_projection line = {
        below(3), {below(5) / 4.0, below(3) / 4.0}, {below(49) / 4.0 - 9, below(29) / 4.0 - 5, 2}, 2 + below(2), false};
    kernels->project(ys, xs, &line, count);
    uint8_t *nearest = guarded(count * image.channels * image.element_bytes);
    kernels->sample_nearest(nearest, &image, ys, xs, count);
    kernels->sample_linear(linear, &image, ys, xs, count);
    kernels->sample_cubic(cubic, &image, ys, xs, count);
    for (int i = 0; i < count; i++) {
        double x = ((line.first + i) * line.slopes[0] + line.starts[0]) / (line.rows - 1);
        double y = ((line.first + i) * line.slopes[1] + line.starts[1]) / (line.rows - 1);
        for (int c = 0; c < image.channels; c++) {
            assert_true(element_at(nearest, i * image.channels + c, image.element_bytes) ==
                        pixel_at(&image, rint(y), rint(x), c));
            if (image.element_bytes == 1)
                assert_int_equal(((uint8_t *)linear)[4 * i + c], (int)rint(blend_at(&image, y, x, c, 2)));
            else
                assert_true(linear[c][i] == blend_at(&image, y, x, c, 2));
            assert_true(fabs(cubic[c][i] - blend_at(&image, y, x, c, 4)) < (image.element_bytes == 2 ? 0.1 : 1e-3));
        }
    }
}

static void check_runs(const rv_image_kernels *kernels, int64_t count) {
    uint8_t *mask = guarded(count);
    int32_t *edges = guarded((count + 1) * sizeof *edges), *numbers = guarded(count * sizeof *numbers);
    int32_t *row = random_run(count * (int64_t)sizeof *row), met = 0, rarity = 2 + below(40);
    for (int32_t i = 0; i < count; i++) {
        numbers[i] = i + 1;
        mask[i] = i && below(rarity) ? mask[i - 1] : below(2) * (1 + below(255));
    }
    int32_t runs = kernels->find_runs(edges, mask, count);
    kernels->paint_runs(row, count, edges, numbers, runs);
    for (int64_t i = 0; i < count; i++) {
        met += mask[i] && !(i && mask[i - 1]);
        assert_int_equal(row[i], mask[i] ? met : 0);
    }
    assert_int_equal(runs, met);
}

static void check_paths(const rv_image_kernels *kernels, int64_t count) {
    size_t bytes = (count + 7) / 8 * 64;
    rv_frontier f = {guarded(bytes), guarded(bytes), guarded(bytes), guarded(bytes), count};
    double *costs[] = {guarded(count * 8), guarded(count * 8)}, least = INFINITY;
    for (int64_t i = 0; i < (int64_t)bytes / 8; i++) f.potentials[i] = i < count ? (double)-below(3) : -INFINITY;
    for (int64_t i = 0; i < 2 * count; i++) costs[i % 2][i / 2] = below(9) ? (double)below(20) : INFINITY;
    kernels->relax(&f, costs[0], 0, 0, 1, true);
    int64_t ties = kernels->relax(&f, costs[1], 1, 2, 3, false), seen = 0;
    for (int64_t i = 0; i < count; i++) {
        assert_true(f.distances[i] == fmin(costs[0][i], costs[1][i]) - 1 - f.potentials[i]);
        if (isfinite(f.distances[i])) assert_int_equal(f.origins[i], costs[1][i] < costs[0][i]);
        least = fmin(least, f.distances[i]);
    }
    for (int64_t i = 0; i < count; i++)
        if (f.distances[i] == least && isfinite(least)) assert_int_equal(f.nearest[seen++], i);
    assert_int_equal(ties, seen);
    int64_t unfit = below((int32_t)count + 1);
    if (unfit < count) costs[0][unfit] = ((double[]){NAN, -INFINITY, 21})[below(3)];
    assert_int_equal(kernels->find_unfit(costs[0], 20, count), unfit);
}

static rv_box random_box(void) {
    double left = below(20), top = below(20);
    return (rv_box){left, top, left + below(10), top + below(10), below(2)};
}

static void check_overlaps(const rv_image_kernels *kernels, int64_t count) {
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

static void on_every_run(void (*check)(const rv_image_kernels *kernels, int64_t count)) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (const int64_t *count = run_lengths; *count >= 0; count++) check(rv_image_for(isa), *count);
}

static void taps(UNUSED void **state) { on_every_run(check_taps); }
static void blends(UNUSED void **state) { on_every_run(check_blends); }
static void weighings(UNUSED void **state) { on_every_run(check_weighing); }
static void colours(UNUSED void **state) { on_every_run(check_colours); }
static void floats(UNUSED void **state) { on_every_run(check_floats); }
static void samples(UNUSED void **state) { on_every_run(check_samples); }
static void runs(UNUSED void **state) { on_every_run(check_runs); }
static void paths(UNUSED void **state) { on_every_run(check_paths); }
static void overlaps(UNUSED void **state) { on_every_run(check_overlaps); }

int main(void) {
    const struct CMUnitTest tests[] = {TEST(taps),    TEST(blends), TEST(weighings), TEST(colours), TEST(floats),
                                       TEST(samples), TEST(runs),   TEST(paths),     TEST(overlaps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
