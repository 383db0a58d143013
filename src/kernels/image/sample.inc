/* Sampling bytes between pixels: a part of image.c. The arithmetic is that of ops/image/sample.c, step for step. */

enum { WIDE = LANES(f32) };

/* Ties go to even, or else up. */
INLINE vf64 rounded_point(vf64 t, bool to_even) {
    vf64 raised = t + (to_even ? 0 : 0.5), nearest = raised + 0x1.8p52 - 0x1.8p52;
    if (to_even) return nearest;
    return SELECT((vi64)(nearest > raised), nearest - 1, nearest);
}

INLINE void project_with(f32 *ys, f32 *xs, rv_projection line, i64 count, bool divides) {
    vf64 column = widen_i32_to_f64(LANE_NUMBERS, 0) + line.first;
    for (i64 i = 0; i < count; i += LANES(f64), column += (f64)LANES(f64)) {
        vf64 x = column * line.slopes[0] + line.starts[0], y = column * line.slopes[1] + line.starts[1];
        vf64 depth = column * line.slopes[2] + line.starts[2];
        if (divides) x /= depth, y /= depth;
        if (line.rounds) x = rounded_point(x, divides), y = rounded_point(y, divides);
        store_f64_as_f32(xs + i, x);
        store_f64_as_f32(ys + i, y);
    }
}

static void project(f32 *ys, f32 *xs, const rv_projection *line, i64 count) {
    if (line->rows == 3)
        project_with(ys, xs, *line, count, true);
    else
        project_with(ys, xs, *line, count, false);
}

/* For numbers that are not negative. From 2^23 on they are all whole. */
INLINE vf32 nearest_whole(vf32 t) { return SELECT(t < 0x1p23F, t + 0x1p23F - 0x1p23F, t); }
INLINE vf32 magnitude(vf32 t) { return (vf32)((vi32)t & INT32_MAX); }

typedef struct located {
    vi32 below;
    vf32 fraction;
} located;

INLINE located locate(vf32 t, i32 extent, const rv_raster *image, bool has_margin) {
    const f32 last = (f32)(extent - 1), margin = has_margin ? RV_SAMPLE_MARGIN : 0;
    if (image->rounds) t = (vf32)((vi32)nearest_whole(magnitude(t)) | ((vi32)t & INT32_MIN));
    if (image->reflects) {
        vf32 share = magnitude(t) / (2 * last), periods = nearest_whole(share);
        t = magnitude(t) - SELECT(periods > share, periods - 1, periods) * (2 * last);
        t = SELECT(2 * last - t < t, 2 * last - t, t);
    }
    t = quick_min_f32(SELECT(t > -margin, t, splat_f32(-margin)), splat_f32(last + margin));
    vi32 below = truncated(t);
    below += to_floats(below) > t;
    return (located){below, t - to_floats(below)};
}

/* The pixel at x and the next, end to end, where either may be outside. */
static u64 pair_at(const rv_raster *image, i32 y, i32 x) {
    u64 pair = 0;
    for (int side = 1; side >= 0; side--) {
        bool is_inside = y >= 0 && y < image->height && x + side >= 0 && x + side < image->width;
        const u8 *pixel = is_inside ? image->data + y * image->row_step + (x + side) * image->channels : image->fill;
        for (int k = image->channels - 1; k >= 0; k--) pair = pair << 8 | pixel[k];
    }
    return pair;
}

typedef struct neighbourhood {
    _Alignas(VECTOR_BYTES) u64 pairs[2][WIDE]; /* above and below */
    vf32 down, across;
    vi32 outside, offsets[2], rows, columns;
    u32 rim; /* a bit for each pixel that is near the edge */
    bool is_all_outside;
} neighbourhood;

INLINE void find_neighbours(neighbourhood *n, const rv_raster *image, vf32 ys, vf32 xs) {
    located y = locate(ys, image->height, image, image->has_fill), x = locate(xs, image->width, image, image->has_fill);
    vi32 has_next_row = y.below < image->height - 1;
    if (!image->has_fill) {
        /* The last column is all the way from the one before it, and the last row has no need of another. */
        vi32 is_last = x.below == image->width - 1;
        x = (located){x.below + is_last, x.fraction - to_floats(is_last)};
    }
    vi32 outside = (y.below < -1) | (y.below >= image->height) | (x.below < -1) | (x.below >= image->width);
    vi32 upper = y.below * image->row_step + x.below * image->channels,
         lower = upper + (has_next_row & image->row_step);
    vi32 loads = (y.below >= 0) & (x.below >= 0) & (x.below < image->width - 1) &
                 (image->has_fill ? has_next_row : splat_i32(-1)) &
                 (lower <= (image->height - 1) * image->row_step + image->width * image->channels - 8);
    n->down = y.fraction, n->across = x.fraction;
    n->rows = y.below, n->columns = x.below;
    n->outside = outside;
    n->offsets[0] = upper & loads, n->offsets[1] = lower & loads;
    n->rim = lane_bits_32(~(loads | outside));
    n->is_all_outside = !lane_bits_32(~outside);
}

INLINE void load_neighbours(neighbourhood *n, const rv_raster *image) {
    const i32 *upper = (const i32 *)&n->offsets[0], *lower = (const i32 *)&n->offsets[1];
    const u8 *data = image->data;
    FULLY_UNROLLED
    for (int i = 0; i < WIDE; i++) memcpy(&n->pairs[0][i], data + upper[i], sizeof(u64));
    if (!image->rounds) {
        FULLY_UNROLLED
        for (int i = 0; i < WIDE; i++) memcpy(&n->pairs[1][i], data + lower[i], sizeof(u64));
    }
    for (u32 rim = n->rim; rim; rim &= rim - 1) {
        int i = __builtin_ctz(rim);
        for (int row = 0; row < 2; row++) n->pairs[row][i] = pair_at(image, n->rows[i] + row, n->columns[i]);
    }
}

INLINE vi32 nearest_neighbours(const neighbourhood *n, int channels) {
    const vu64 *pairs = (const vu64 *)n->pairs[0];
    vi32 second = narrow_i64_to_i32((vi64)(pairs[0] >> 8 * channels), (vi64)(pairs[1] >> 8 * channels));
    return SELECT(n->across > 0, second, narrow_i64_to_i32((vi64)pairs[0], (vi64)pairs[1]));
}

INLINE vi32 blend_neighbours(const neighbourhood *n, int channels) {
    vi32 pixels[2][2], words = {0};
    FULLY_UNROLLED
    for (int k = 0; k < 4; k++) {
        const vu64 *pairs = (const vu64 *)n->pairs[k / 2];
        int shift = k % 2 * 8 * channels;
        pixels[k / 2][k % 2] = narrow_i64_to_i32((vi64)(pairs[0] >> shift), (vi64)(pairs[1] >> shift));
    }
    FULLY_UNROLLED
    for (int c = 0; c < 4; c++) {
        if (c == channels) break;
        vf32 rows[2];
        FULLY_UNROLLED
        for (int row = 0; row < 2; row++) {
            vf32 left = to_floats(byte_of(pixels[row][0], c)), right = to_floats(byte_of(pixels[row][1], c));
            rows[row] = (right - left) * n->across + left;
        }
        vf32 rounded = (rows[1] - rows[0]) * n->down + rows[0] + 0x1p23F;
        words |= (vi32)(((vu32)rounded & 0xff) << 8 * c);
    }
    return words;
}

/* In three sweeps, so that no vector is read just after it was written in parts, nor the reverse. */
static void sample_bytes(u32 *out, const rv_raster *given, const f32 *ys, const f32 *xs, i64 count) {
    const rv_raster image = *given;
    _Alignas(VECTOR_BYTES) neighbourhood all[RV_SAMPLE_RUN / WIDE];
    const i64 vectors = (count + WIDE - 1) / WIDE;
    const vi32 fill = (vi32)splat_element(image.fill, sizeof image.fill);
    for (i64 i = 0; i < vectors; i++) find_neighbours(&all[i], &image, ((const vf32 *)ys)[i], ((const vf32 *)xs)[i]);
    for (i64 i = 0; i < vectors; i++)
        if (!all[i].is_all_outside) load_neighbours(&all[i], given);
    for (i64 i = 0; i < vectors; i++) {
        vi32 words = fill;
        if (!all[i].is_all_outside && image.rounds) words = nearest_neighbours(&all[i], image.channels);
        if (!all[i].is_all_outside && !image.rounds) words = blend_neighbours(&all[i], image.channels);
        ((vi32 *)out)[i] = SELECT(all[i].outside, fill, words);
    }
}
