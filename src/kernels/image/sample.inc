/* Sampling at the nearest pixel, and between four: a part of image.c. The arithmetic is that of ops/image/sample.c,
 * step for step. */

enum { WIDE = LANES(f32), RUN_VECTORS = RV_SAMPLE_RUN / WIDE, WORD = sizeof(u32) };

/* Ties go to even, or else up. */
INLINE vf64 rounded_point(vf64 t, bool to_even) {
    if (to_even) return t + 0x1.8p52 - 0x1.8p52;
    t += 0.5;
#ifdef HAS_FMA /* those sets can round down too */
    f64 lanes[LANES(f64)];
    *(vf64 *)lanes = t;
#pragma omp simd
    for (int i = 0; i < LANES(f64); i++) lanes[i] = __builtin_floor(lanes[i]);
    return *(vf64 *)lanes;
#else
    vf64 nearest = t + 0x1.8p52 - 0x1.8p52;
    return SELECT((vi64)(nearest > t), nearest - 1, nearest);
#endif
}

INLINE void project_with(f32 *ys, f32 *xs, rv_projection line, i64 count, bool divides) {
    vf64 columns[] = {widen_i32_to_f64(LANE_NUMBERS, 0) + line.first, widen_i32_to_f64(LANE_NUMBERS, 1) + line.first};
    for (i64 i = 0; i < count; i += WIDE) {
        FULLY_UNROLLED
        for (int k = 0; k < 2; k++) {
            vf64 x = columns[k] * line.slopes[0] + line.starts[0], y = columns[k] * line.slopes[1] + line.starts[1];
            vf64 depth = columns[k] * line.slopes[2] + line.starts[2];
            if (divides) x /= depth, y /= depth;
            if (line.rounds) x = rounded_point(x, divides), y = rounded_point(y, divides);
            store_f64_as_f32(xs + i + k * LANES(f64), x);
            store_f64_as_f32(ys + i + k * LANES(f64), y);
            columns[k] += (f64)WIDE;
        }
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

/* Such points have no need of `locate`. */
INLINE bool all_within(vf32 ys, vf32 xs, f32 bottom, f32 right) {
    return !lane_bits_32(~((ys >= 0) & (ys < bottom) & (xs >= 0) & (xs < right)));
}

INLINE vi32 nearest_position(vf32 t, i32 extent, const rv_raster *image) {
    t = (vf32)((vi32)nearest_whole(magnitude(t)) | ((vi32)t & INT32_MIN));
    return locate(t, extent, image, image->has_fill).below;
}

/* Each is one or two moves of `piece` bytes. A negative offset stands for the fill. */
INLINE void copy_pixels(u8 *out, const rv_raster *image, const i32 *offsets, i64 count, i64 bytes, int piece) {
    const u8 *data = image->data;
#pragma GCC unroll 2
    for (i64 i = 0; i < count; i++, out += bytes) {
        const u8 *pixel = offsets[i] < 0 ? image->fill : data + offsets[i];
        memcpy(out, pixel, piece);
        if (piece > 1) memcpy(out + bytes - piece, pixel + bytes - piece, piece);
    }
}

static void sample_nearest(void *out, const rv_raster *given, const f32 *ys, const f32 *xs, i64 count) {
    const rv_raster image = *given;
    const i32 bytes = image.channels * image.element_bytes;
    _Alignas(VECTOR_BYTES) i32 offsets[RV_SAMPLE_RUN];
    for (i64 i = 0; i < count; i += WIDE) {
        const vf32 y = *(const vf32 *)(ys + i), x = *(const vf32 *)(xs + i);
        vi32 rows, columns, outside = {0};
        if (all_within(y, x, (f32)(image.height - 1), (f32)(image.width - 1))) {
            rows = truncated(y + 0x1p23F - 0x1p23F), columns = truncated(x + 0x1p23F - 0x1p23F);
        } else {
            rows = nearest_position(y, image.height, &image), columns = nearest_position(x, image.width, &image);
            outside = (rows < 0) | (rows >= image.height) | (columns < 0) | (columns >= image.width);
        }
        *(vi32 *)(offsets + i) = (vi32)((vu32)rows * (u32)image.row_step + (vu32)columns * (u32)bytes) | outside;
    }
    if (bytes == 1)
        copy_pixels(out, given, offsets, count, 1, 1);
    else if (bytes < 4)
        copy_pixels(out, given, offsets, count, bytes, 2);
    else if (bytes < 8)
        copy_pixels(out, given, offsets, count, bytes, 4);
    else
        copy_pixels(out, given, offsets, count, bytes, 8);
}

/* The vectors of points that are not wholly outside. Each point has two pairs of pixels, one above the other, which are
 * loaded as whole words. A point on the last row or column is all the way from the one before it, unless there is a
 * fill. */
typedef struct neighbourhoods {
    _Alignas(VECTOR_BYTES) u32 words[2 * RV_LARGEST_PIXEL / WORD][2][RV_SAMPLE_RUN];
    i32 offsets[RV_SAMPLE_RUN], rows[RV_SAMPLE_RUN], columns[RV_SAMPLE_RUN]; /* the last two only on the rim */
    vf32 down[RUN_VECTORS], across[RUN_VECTORS];
    vi32 outside[RUN_VECTORS];
    u32 rims[RUN_VECTORS];          /* a bit for each point whose pairs cannot be loaded where they lie */
    bool is_near_edge[RUN_VECTORS]; /* or else it has nothing outside, and no rim */
    i64 places[RUN_VECTORS], count;
    i32 pixel_bytes, reach; /* of a pair's words */
} neighbourhoods;

INLINE located locate_pair(vf32 t, i32 extent, const rv_raster *image) {
    located found = locate(t, extent, image, image->has_fill);
    vi32 is_last = (found.below == extent - 1) & -(i32)!image->has_fill;
    return (located){found.below + is_last, found.fraction - to_floats(is_last)};
}

/* Lists the next vector, unless it gives false. */
INLINE bool find_near_edge(neighbourhoods *all, i64 n, const rv_raster *image, vf32 ys, vf32 xs) {
    if (image->has_fill &&
        !lane_bits_32((ys >= -1) & (ys < (f32)image->height) & (xs >= -1) & (xs < (f32)image->width)))
        return false;
    const located y = locate_pair(ys, image->height, image), x = locate_pair(xs, image->width, image);
    const vi32 outside = (y.below < -1) | (y.below >= image->height) | (x.below < -1) | (x.below >= image->width);
    const vi32 offsets = (vi32)((vu32)y.below * (u32)image->row_step + (vu32)x.below * (u32)all->pixel_bytes);
    const vi32 loads =
        (y.below >= 0) & (y.below < image->height - 1) & (x.below >= 0) & (x.below < image->width - 1) &
        (offsets <= (image->height - 2) * image->row_step + image->width * all->pixel_bytes - all->reach);
    ((vi32 *)all->offsets)[n] = offsets & loads, ((vi32 *)all->rows)[n] = y.below, ((vi32 *)all->columns)[n] = x.below;
    all->down[n] = y.fraction, all->across[n] = x.fraction;
    all->outside[n] = outside, all->rims[n] = lane_bits_32(~(loads | outside));
    return all->is_near_edge[n] = true;
}

INLINE void find_neighbours(neighbourhoods *all, rv_raster image, const f32 *ys, const f32 *xs, i64 count) {
    const i32 bytes = all->pixel_bytes;
    const f32 bottom = (f32)(image.height - 2), right = (f32)(image.width - 1); /* a word may run into the last row */
    i64 n = 0;
    for (i64 i = 0; i < count; i += WIDE) {
        const vf32 y = *(const vf32 *)(ys + i), x = *(const vf32 *)(xs + i);
        all->places[n] = i;
        if (!all_within(y, x, bottom, right)) {
            n += find_near_edge(all, n, &image, y, x);
            continue;
        }
        const vi32 rows = truncated(y), columns = truncated(x);
        ((vi32 *)all->offsets)[n] = rows * image.row_step + columns * bytes;
        all->down[n] = y - to_floats(rows), all->across[n] = x - to_floats(columns);
        all->is_near_edge[n++] = false;
    }
    all->count = n;
}

static void load_on_rim(neighbourhoods *all, const rv_raster *image, i64 point) {
    for (int row = 0; row < 2; row++) {
        u32 pair[2 * RV_LARGEST_PIXEL / WORD] = {0};
        for (int side = 0; side < 2; side++) {
            const i32 y = all->rows[point] + row, x = all->columns[point] + side;
            const bool is_inside = y >= 0 && y < image->height && x >= 0 && x < image->width;
            memcpy((u8 *)pair + side * all->pixel_bytes,
                   is_inside ? image->data + y * image->row_step + x * all->pixel_bytes : image->fill,
                   (size_t)all->pixel_bytes);
        }
        for (int k = 0; k < all->reach / WORD; k++) all->words[k][row][point] = pair[k];
    }
}

/* One word or two of each pair. */
INLINE void load_words(neighbourhoods *all, const rv_raster *image, int first, int count) {
    const u8 *upper = image->data + first * WORD, *lower = upper + image->row_step;
    const i64 step = image->row_step;
    u32(*words)[2][RV_SAMPLE_RUN] = all->words + first;
    for (i64 i = 0, points = all->count * WIDE; i < points; i += 2) {
        FULLY_UNROLLED
        for (int j = 0; j < 2; j++) {
            const i64 offset = all->offsets[i + j];
            u64 two[2] = {0};
            /* The next points are most often a little lower. */
            __builtin_prefetch((const void *)((uintptr_t)lower + (uintptr_t)(offset + (j + 2) * step)));
            memcpy(&two[0], upper + offset, count * WORD), memcpy(&two[1], lower + offset, count * WORD);
            FULLY_UNROLLED
            for (int k = 0; k < 2 * count; k++) words[k / 2][k % 2][i + j] = (u32)(two[k % 2] >> k / 2 * 32);
        }
    }
}

INLINE void load_neighbours(neighbourhoods *all, const rv_raster *image) {
    const int count = all->reach / WORD;
    for (int k = 0; k + 2 <= count; k += 2) load_words(all, image, k, 2);
    if (count % 2) load_words(all, image, count - 1, 1);
    for (i64 n = 0; n < all->count; n++)
        for (u32 rim = all->is_near_edge[n] ? all->rims[n] : 0; rim; rim &= rim - 1)
            load_on_rim(all, image, n * WIDE + __builtin_ctz(rim));
}

/* Of floats, a point that is on one pixel takes no notice of the next, which might be NaN. */
INLINE vf32 between(vf32 first, vf32 second, vf32 fraction, bool are_floats) {
    if (are_floats) second = SELECT(fraction > 0, second, first);
    return (second - first) * fraction + first;
}

/* Gives the blend of the element at that byte of each pixel. */
INLINE vf32 blend_at(const neighbourhoods *all, i64 n, const rv_raster *image, u32 byte, u32 pixel_bytes, int width,
                     f32 fill) {
    const vf32 across = all->across[n], down = all->down[n];
    const bool is_near_edge = all->is_near_edge[n], may_be_last = is_near_edge && !image->has_fill;
    vf32 rows[2];
    FULLY_UNROLLED
    for (int row = 0; row < 2; row++) {
        vf32 sides[2];
        FULLY_UNROLLED
        for (u32 side = 0; side < 2; side++) {
            const u32 at = byte + side * pixel_bytes;
            const vu32 word = ((const vu32 *)all->words[at / WORD][row])[n];
            sides[side] = (vf32)word;
            if (width < 4) sides[side] = to_floats((vi32)(word >> at % WORD * 8 & (width == 1 ? 0xff : 0xffff)));
        }
        if (width == 4 && may_be_last) sides[0] = SELECT(across == 1, sides[1], sides[0]);
        rows[row] = between(sides[0], sides[1], across, width == 4);
    }
    if (may_be_last) rows[0] = SELECT(down == 1, rows[1], rows[0]);
    const vf32 blend = between(rows[0], rows[1], down, width == 4);
    if (!is_near_edge) return blend;
    return SELECT(all->outside[n], splat_f32(fill), blend);
}

INLINE void blend_words(f32 *out, const neighbourhoods *all, const rv_raster *image, u32 channels) {
    for (i64 n = 0, count = all->count; n < count; n++) {
        vu32 words = {0};
        FULLY_UNROLLED
        for (u32 c = 0; c < 4; c++) {
            if (c >= channels) break;
            const vu32 rounded = (vu32)(blend_at(all, n, image, c, channels, 1, image->real_fill[c]) + 0x1p23F);
            words |= rounded << 8 * c & (c ? UINT32_MAX : 0xff);
        }
        *(vu32 *)(out + all->places[n]) = words;
    }
}

INLINE void blend_plane(f32 *out, const neighbourhoods *all, const rv_raster *image, int channel, int width, f32 fill) {
    for (i64 n = 0, count = all->count, bytes = all->pixel_bytes; n < count; n++)
        *(vf32 *)(out + all->places[n]) = blend_at(all, n, image, (u32)(channel * width), (u32)bytes, width, fill);
}

/* In sweeps, so that no vector is read just after it was written in parts, nor the reverse. */
static void sample_linear(f32 (*out)[RV_SAMPLE_RUN], const rv_raster *image, const f32 *ys, const f32 *xs, i64 count) {
    neighbourhoods all;
    all.pixel_bytes = image->channels * image->element_bytes, all.reach = (2 * all.pixel_bytes + WORD - 1) & -WORD;
    find_neighbours(&all, *image, ys, xs, count);
    load_neighbours(&all, image);
    const bool are_bytes = image->element_bytes == 1;
    for (int c = 0; c < (are_bytes ? 1 : image->channels); c++) {
        const f32 given = image->real_fill[c], fill = given - given + given; /* blended with itself */
        const vu8 outside = splat_element(are_bytes ? (const void *)image->fill : &fill, WORD);
        for (i64 i = 0; all.count * WIDE < count && i < count; i += WIDE) *(vu8 *)(out[c] + i) = outside;
        if (image->element_bytes == 4)
            blend_plane(out[c], &all, image, c, 4, fill);
        else if (image->element_bytes == 2)
            blend_plane(out[c], &all, image, c, 2, fill);
        else if (image->channels == 3)
            blend_words(out[0], &all, image, 3);
        else
            blend_words(out[0], &all, image, (u32)image->channels);
    }
}
