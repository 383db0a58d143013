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

/* A vector of results, if all their taps lie in two vectors of the row. */
INLINE bool blend_window(f32 *out, const f32 *row, const rv_float_taps *taps, i64 at) {
    enum { WINDOW = 2 * LANES(f32), SOURCES = 2 * PIECES };
    i64 start = taps->positions[0][at] - (taps->channels - 1);
    start = start < 0 ? 0 : start > taps->source_count - WINDOW ? taps->source_count - WINDOW : start;
    const vi32 places[] = {*(const vi32 *)(taps->positions[0] + at) - (i32)start,
                           *(const vi32 *)(taps->positions[1] + at) - (i32)start};
    if (taps->source_count < WINDOW || lane_bits_32(WINDOW - 1 - places[1])) return false;
    vu8 window[SOURCES];
    FULLY_UNROLLED
    for (int k = 0; k < SOURCES; k++) window[k] = load_pieces((const char *)(row + start) + k * PIECE, 0);
    vf32 terms[2];
    FULLY_UNROLLED
    for (int side = 0; side < 2; side++)
        terms[side] = (vf32)shuffle_bytes(window, SOURCES, (vu8)(places[side] * 0x04040404 + 0x03020100)) *
                      *(const vf32 *)(taps->weights[side] + at);
    *(vf32 *)(out + at) = terms[0] + terms[1];
    return true;
}

#else
#define blend_window(...) false
#endif

static void blend_floats(f32 *out, const f32 *row, const rv_float_taps *given) {
    const rv_float_taps taps = *given;
    for (i64 at = 0; at < taps.count; at += LANES(f32)) {
        if (at + LANES(f32) <= taps.count && blend_window(out, row, &taps, at)) continue;
        for (i64 i = at; i < at + LANES(f32) && i < taps.count; i++)
            out[i] = row[taps.positions[0][i]] * taps.weights[0][i] + row[taps.positions[1][i]] * taps.weights[1][i];
    }
}
