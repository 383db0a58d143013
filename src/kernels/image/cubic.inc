/* Sampling in f32 with four taps along each axis: a part of image.c. As in sample.inc, the arithmetic is the graph's.
 */

enum { TAPS = 4, PAST_BORDER = -(1 << 30) };

typedef struct axis_taps {
    vi32 offsets[TAPS][RUN_VECTORS]; /* in bytes. A sum of two is negative if either is past the border. */
    vf32 weights[TAPS][RUN_VECTORS];
} axis_taps;

INLINE vi32 absolute(vi32 x) { return SELECT(x < 0, -x, x); }

static void place_taps(axis_taps *taps, const rv_raster *image, const f32 *ts, i32 extent, i32 step, i64 vectors) {
    const i32 last = extent - 1;
    for (i64 i = 0; i < vectors; i++) {
        located t = locate(((const vf32 *)ts)[i], extent, image, !image->reflects);
        for (int k = 0; k < TAPS; k++) {
            vi32 at = t.below + (k - 1);
            if (image->reflects) at = absolute(last - absolute(last - absolute(at)));
            vi32 clamped = SELECT(at > last, splat_i32(last), at & (at > 0));
            taps->offsets[k][i] =
                SELECT((at != clamped) & -(i32)image->has_fill, splat_i32(PAST_BORDER), clamped * step);
            const f32 *terms = rv_cubic_terms[k];
            taps->weights[k][i] = ((t.fraction * terms[0] + terms[1]) * t.fraction + terms[2]) * t.fraction + terms[3];
        }
    }
}

INLINE void load_elements(u32 *out, const u8 *data, const i32 *offsets, i64 count, int width) {
#pragma GCC unroll 4
    for (i64 i = 0; i < count; i++) {
        u32 element = 0;
        memcpy(&element, data + offsets[i], width);
        out[i] = element;
    }
}

/* Takes tap k into a blend. */
INLINE vf32 with_tap(vf32 sum, vf32 value, vf32 weight, int k) {
    if (k == 0) return value * weight;
    return sum + value * weight;
}

static void sample_cubic(f32 (*out)[RV_SAMPLE_RUN], const rv_raster *given, const f32 *ys, const f32 *xs, i64 count) {
    const rv_raster image = *given;
    const i64 vectors = (count + WIDE - 1) / WIDE;
    _Alignas(VECTOR_BYTES) axis_taps down, across;
    _Alignas(VECTOR_BYTES) vf32 rows[4][RUN_VECTORS];
    _Alignas(VECTOR_BYTES) vi32 offsets[RUN_VECTORS], outside[RUN_VECTORS], loaded[RUN_VECTORS];
    place_taps(&down, given, ys, image.height, image.row_step, vectors);
    place_taps(&across, given, xs, image.width, image.channels * image.element_bytes, vectors);
    for (int tap = 0; tap < TAPS * TAPS; tap++) {
        const int row = tap / TAPS, column = tap % TAPS;
        for (i64 i = 0; i < vectors; i++) {
            vi32 sum = down.offsets[row][i] + across.offsets[column][i];
            outside[i] = sum < 0;
            offsets[i] = sum & ~outside[i];
        }
        for (int c = 0; c < image.channels; c++) {
            const u8 *data = image.data + c * image.element_bytes;
            if (image.element_bytes == 1) load_elements((u32 *)loaded, data, (const i32 *)offsets, vectors * WIDE, 1);
            if (image.element_bytes == 2) load_elements((u32 *)loaded, data, (const i32 *)offsets, vectors * WIDE, 2);
            if (image.element_bytes == 4) load_elements((u32 *)loaded, data, (const i32 *)offsets, vectors * WIDE, 4);
            vf32 *sums = (vf32 *)out[c];
            for (i64 i = 0; i < vectors; i++) {
                vf32 value = (vf32)loaded[i];
                if (image.element_bytes < 4) value = to_floats(loaded[i]);
                value = SELECT(outside[i], splat_f32(image.real_fill[c]), value);
                rows[c][i] = with_tap(rows[c][i], value, across.weights[column][i], column);
                if (column == TAPS - 1) sums[i] = with_tap(sums[i], rows[c][i], down.weights[row][i], row);
            }
        }
    }
}
