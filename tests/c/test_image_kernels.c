/* The image kernels, on every instruction set, against plain loops. */
#include "support.h"

#include "kernels/image.h"

#include <math.h>

static void *random_run(int64_t bytes) {
    void *run = guarded(bytes);
    fill_random(run, bytes);
    return run;
}

static int32_t below(int32_t limit) { return (int32_t)(random_bits() % limit); }

static void check_taps(const rv_image_kernels *kernels, int64_t count) {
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

static void check_blends(const rv_image_kernels *kernels, int64_t count) {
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
    for (int half = 0; half < 2; half++) {
        rv_yuv_rows in = {{guarded(3 * count), guarded(3 * count)},
                          {random_run(count), random_run(count)},
                          random_run((count + half) >> half),
                          random_run((count + half) >> half),
                          1 + below(2),
                          half};
        kernels->yuv_to_rgb(&in, &by, count);
        for (int row = 0; row < in.rows; row++) {
            for (int64_t i = 0; i < 3 * count; i++) {
                int32_t tint = in.u[i / 3 >> half] * by.u[i % 3] + in.v[i / 3 >> half] * by.v[i % 3] + by.offset[i % 3];
                assert_int_equal(in.rgb[row][i], saturated((in.y[row][i / 3] * by.y + tint) >> RV_COLOUR_BITS));
            }
        }
    }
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
static void overlaps(UNUSED void **state) { on_every_run(check_overlaps); }

int main(void) {
    const struct CMUnitTest tests[] = {TEST(taps), TEST(blends), TEST(weighings), TEST(colours), TEST(overlaps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
