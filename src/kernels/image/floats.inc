/* Weighted sums of f32, rounded at each step as a formula is: a part of image.c. */

static void weigh_floats(f32 *out, const f32 *const *runs, const f32 *weights, i64 taps, i64 count) {
    i64 at = 0;
    for (; at + 4 * LANES(f32) <= count; at += 4 * LANES(f32)) {
        vf32 sums[4];
        FULLY_UNROLLED
        for (int i = 0; i < 4; i++) sums[i] = ((const vf32 *)(runs[0] + at))[i] * weights[0];
        for (i64 k = 1; k < taps; k++) {
            FULLY_UNROLLED
            for (int i = 0; i < 4; i++) sums[i] += ((const vf32 *)(runs[k] + at))[i] * weights[k];
        }
        FULLY_UNROLLED
        for (int i = 0; i < 4; i++) ((vf32 *)(out + at))[i] = sums[i];
    }
    for (; at < count && count >= LANES(f32); at += LANES(f32)) {
        i64 start = at + LANES(f32) <= count ? at : count - LANES(f32);
        vf32 sum = *(const vf32 *)(runs[0] + start) * weights[0];
        for (i64 k = 1; k < taps; k++) sum += *(const vf32 *)(runs[k] + start) * weights[k];
        *(vf32 *)(out + start) = sum;
    }
    for (; at < count; at++) {
        f32 sum = runs[0][at] * weights[0];
        for (i64 k = 1; k < taps; k++) sum += runs[k][at] * weights[k];
        out[at] = sum;
    }
}

#ifdef PIECE

/* A vector of results, if all their taps lie in that many pieces of the row. */
INLINE bool blend_window(f32 *out, const f32 *row, const rv_float_taps *taps, i64 at, int sources) {
    const i32 *positions = taps->positions + at, width = sources * PIECE / (i32)sizeof(f32);
    i64 start = positions[0] - (taps->channels - 1);
    start = start < 0 ? 0 : start > taps->source_count - width ? taps->source_count - width : start;
    vi32 ends = *(const vi32 *)(positions + (taps->taps - 1) * taps->count) - (i32)start;
    if (taps->source_count < width || lane_bits_32((width - 1 - ends) | (*(const vi32 *)positions - (i32)start)))
        return false;
    vu8 window[4];
    FULLY_UNROLLED
    for (int k = 0; k < sources; k++) window[k] = load_pieces((const char *)(row + start) + k * PIECE, 0);
    vf32 sum = splat_f32(-0.0F);
    for (i64 k = 0; k < taps->taps * taps->count; k += taps->count) {
        vu8 order = (vu8)((*(const vu32 *)(positions + k) - (u32)start) * 0x04040404 + 0x03020100);
        sum += (vf32)shuffle_bytes(window, sources, order) * *(const vf32 *)(taps->weights + at + k);
    }
    *(vf32 *)(out + at) = sum;
    return true;
}

#else
#define blend_window(...) false
#endif

INLINE void blend_singly(f32 *restrict out, const f32 *row, rv_float_taps taps, i64 first, i64 end) {
    for (i64 i = first; i < end; i++) {
        f32 sum = row[taps.positions[i]] * taps.weights[i];
        for (int k = 1; k < taps.taps; k++)
            sum += row[taps.positions[i + k * taps.count]] * taps.weights[i + k * taps.count];
        out[i] = sum;
    }
}

INLINE void blend_row(f32 *out, const f32 *row, rv_float_taps taps, int count) {
    /* No window holds the taps of a row that shrinks more. */
    const bool are_near = taps.source_count < (VECTOR_BYTES == 32 ? 2 : 4) * taps.count;
    i64 at = 0;
    taps.taps = count;
    for (; are_near && at + LANES(f32) <= taps.count; at += LANES(f32))
        if (!(VECTOR_BYTES == 64 && blend_window(out, row, &taps, at, 2)) && !blend_window(out, row, &taps, at, 4))
            blend_singly(out, row, taps, at, at + LANES(f32));
    blend_singly(out, row, taps, at, taps.count);
}

static void blend_floats(f32 *out, const f32 *row, const rv_float_taps *taps) {
    if (taps->taps == 2)
        blend_row(out, row, *taps, 2);
    else
        blend_row(out, row, *taps, taps->taps);
}
