/* Those kernels that give bytes work on four vectors of 32-bit lanes at a time, and pack
 * them into one. A run's last step overlaps the one before it, and a run shorter than a step goes through a buffer. */
#include "kernels/image.h"

#include "kernels/isa/image.h"
#include "kernels/isa/lanes.h"
#include "kernels/isa/shuffle.h"

enum { STEP = VECTOR_BYTES };

INLINE vf32 to_floats(vi32 x) { return __builtin_convertvector(x, vf32); }
INLINE vi32 truncated(vf32 x) { return __builtin_convertvector(x, vi32); }
INLINE vi32 byte_of(vi32 words, int k) { return (vi32)((vu32)words >> 8 * k & 0xff); }
/* Where the step at `start` is taken, so that it ends inside the run. */
INLINE i64 step_within(i64 start, i64 count) { return start < count - STEP ? start : count - STEP; }

INLINE void tap_rows(i32 *const out[2], const u8 *const rows[2], const rv_tap_group *groups, i64 count, i16 flip) {
    i32 *out_a = out[0], *out_b = out[1];
    const u8 *a = rows[0], *b = rows[1];
#pragma GCC unroll 2
    for (const rv_tap_group *group = groups; group < groups + count; group++)
        tap_windows(out_a + group->out, out_b + group->out, a + group->window, b + group->window, group, flip);
}

static void tap_bytes(i32 *const out[2], const u8 *const rows[2], const rv_tap_group *groups, i64 count, bool wide) {
    if (wide)
        tap_rows(out, rows, groups, count, INT16_MIN);
    else
        tap_rows(out, rows, groups, count, 0);
}

typedef struct weighting {
    u32 a, b, divisor;
} weighting;

/* With a divisor this small, a quotient that is not a tie is 2^-13 or more from one. */
enum { SMALL_DIVISOR = 4096 };

/* The sum is exact in f32, and the quotient within 2^-15. Adding 1024 snaps that to a multiple of 2^-13, so that ties
 * are exact again. Making that up to 2^23 rounds it to a whole number, which is then in the low bits. */
INLINE vi32 blend_in_floats(vi32 x, vi32 y, weighting by) {
    vf32 sum = fma_f32(to_floats(x), splat_f32((f32)by.a), to_floats(y) * (f32)by.b);
    vf32 snapped = fma_f32(sum, splat_f32(1 / (f32)by.divisor), splat_f32(1024));
    return (vi32)(snapped + (0x1p23F - 1024)) & 0xff;
}

/* Floats give the quotient to within a thousandth, and so the one tie that it can be near. Its distance from that tie
 * is a small integer, which wrapping arithmetic gets exactly. */
INLINE vi32 blend_in_integers(vi32 x, vi32 y, weighting by) {
    f32 share_a = (f32)by.a / (f32)by.divisor, share_b = (f32)by.b / (f32)by.divisor;
    vi32 below = truncated(fma_f32(to_floats(x), splat_f32(share_a), to_floats(y) * share_b));
    vu32 excess = (vu32)x * by.a + (vu32)y * by.b - (vu32)below * by.divisor;
    return below - ((vi32)(excess + excess) + (below & 1) > (i32)by.divisor);
}

INLINE void blend_with(bool in_floats, u8 *out, const i32 *a, const i32 *b, weighting by, i64 count) {
    for (i64 start = 0; start < count; start += STEP) {
        i64 at = step_within(start, count);
        vi32 rounded[4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            vi32 x = ((const vi32 *)(a + at))[i], y = ((const vi32 *)(b + at))[i];
            rounded[i] = in_floats ? blend_in_floats(x, y, by) : blend_in_integers(x, y, by);
        }
        *(vu8 *)(out + at) = narrow_i32_to_u8(rounded);
    }
}

static void blend_steps(u8 *out, const i32 *a, const i32 *b, weighting by, i64 count) {
    if (by.divisor <= SMALL_DIVISOR)
        blend_with(true, out, a, b, by, count);
    else
        blend_with(false, out, a, b, by, count);
}

static void blend_bytes(u8 *out, const i32 *a, const i32 *b, i32 weight_a, i32 weight_b, i32 divisor, i64 count) {
    weighting by = {weight_a, weight_b, divisor};
    if (count >= STEP) {
        blend_steps(out, a, b, by, count);
        return;
    }
    i32 sums[2][STEP] = {{0}};
    u8 bytes[STEP];
    memcpy(sums[0], a, count * sizeof *a);
    memcpy(sums[1], b, count * sizeof *b);
    blend_steps(bytes, sums[0], sums[1], by, STEP);
    memcpy(out, bytes, count);
}

/* As blend_in_floats. A quotient that is no tie is 2^-30 or more from one. It is found to within 2^-35, and adding
 * 1.5 * 2^21 snaps it to a multiple of 2^-31. */
static void blend_wide(u16 *out, const i32 *a, const i32 *b, i32 weight_a, i32 weight_b, i32 divisor, i64 count) {
    const f64 snap = 0x1.8p21;
    const vf64 share_a = splat_f64((f64)weight_a / divisor), share_b = splat_f64((f64)weight_b / divisor);
    for (i64 at = 0; at < count; at += LANES(u16)) {
        vi64 whole[4];
        FULLY_UNROLLED
        for (int k = 0; k < 4; k++) {
            const vf64 x = widen_i32_to_f64(((const vi32 *)(a + at))[k / 2], k % 2);
            const vf64 y = widen_i32_to_f64(((const vi32 *)(b + at))[k / 2], k % 2);
            whole[k] = (vi64)(fma_f64(x, share_a, y * share_b) + snap + (0x1.8p52 - snap + 0x1p15));
        }
        *(vu16 *)(out + at) =
            narrow_i32_to_u16(narrow_i64_to_i32(whole[0], whole[1]), narrow_i64_to_i32(whole[2], whole[3]));
    }
}

static void weigh_bytes(u8 *out, const u8 *in, const i32 *weights, i64 taps, i64 count) {
    for (i64 start = 0; start < count; start += STEP) {
        i64 at = step_within(start, count);
        vi32 sums[4];
        FULLY_UNROLLED
        for (int i = 0; i < 4; i++) sums[i] = splat_i32(1 << (RV_WEIGHT_BITS - 1));
        for (i64 k = 0; k < taps; k++) {
            vi32 wide[4];
            unpack_by_16(wide, in + k * count + at);
            FULLY_UNROLLED
            for (int i = 0; i < 4; i++) sums[i] += wide[i] * weights[k];
        }
        FULLY_UNROLLED
        for (int i = 0; i < 4; i++) sums[i] >>= RV_WEIGHT_BITS;
        *(vu8 *)(out + at) = pack_by_16(sums);
    }
}

#include "kernels/image/colour.inc"
#include "kernels/image/floats.inc"
#include "kernels/image/sample.inc"
#include "kernels/image/search.inc"

#include "kernels/image/cubic.inc"

static bool overlaps(const rv_box *box, const rv_box_group *groups, i64 count, f64 iou) {
    vf64 box_left = splat_f64(box->left), box_top = splat_f64(box->top);
    vf64 box_right = splat_f64(box->right), box_bottom = splat_f64(box->bottom);
    vf64 box_area = (box_right - box_left) * (box_bottom - box_top);
    for (const rv_box_group *group = groups; group < groups + count; group++) {
#pragma GCC unroll 4
        for (int lane = 0; lane < RV_BOX_LANES; lane += LANES(f64)) {
            vf64 left = *(const vf64 *)(group->left + lane), right = *(const vf64 *)(group->right + lane);
            vf64 top = *(const vf64 *)(group->top + lane), bottom = *(const vf64 *)(group->bottom + lane);
            vf64 width = quick_min_f64(right, box_right) - quick_max_f64(left, box_left);
            vf64 height = quick_min_f64(bottom, box_bottom) - quick_max_f64(top, box_top);
            vi64 meets =
                (vi64)(quick_min_f64(width, height) > 0) & (*(const vi64 *)(group->label + lane) == box->label);
            if (!lane_bits_64(meets)) continue;
            vf64 shared = width * height, joint = (right - left) * (bottom - top) + box_area - shared;
            if (lane_bits_64(meets & (vi64)(shared / joint > iou))) return true;
        }
    }
    return false;
}

const rv_image_kernels RV_KERNELS(image) = {
    .tap_bytes = tap_bytes,
    .blend_bytes = blend_bytes,
    .blend_wide = blend_wide,
    .weigh_bytes = weigh_bytes,
    .weigh_floats = weigh_floats,
    .blend_floats = blend_floats,
    .yuv_to_rgb = yuv_to_rgb,
    .project = project,
    .sample_nearest = sample_nearest,
    .sample_linear = sample_linear,
    .sample_cubic = sample_cubic,
    .find_runs = find_runs,
    .paint_runs = paint_runs,
    .find_unfit = find_unfit,
    .relax = relax,
    .overlaps = overlaps,
};
