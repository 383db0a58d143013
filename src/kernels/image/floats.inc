/* Weighted sums of f32, rounded at each step as a formula is: a part of image.c. */

/* With a constant number of taps, all stays in registers. Gives how many results it made. */
INLINE i64 weigh_few(f32 *out, const f32 *const *given, const f32 *weights, int taps, i64 count) {
    enum { MOST = 5, LINE = 64 / sizeof(f32) };
    const f32 *runs[MOST];
    vf32 factors[MOST];
    FULLY_UNROLLED
    for (int k = 0; k < taps; k++) runs[k] = given[k], factors[k] = splat_f32(weights[k]);
    i64 at = 0;
    for (; at + LINE <= count; at += LINE) {
        look_ahead(runs[taps - 1] + at, 1), look_ahead(out + at, 1);
        FULLY_UNROLLED
        for (int i = 0; i < LINE; i += LANES(f32)) {
            vf32 sum = *(const vf32 *)(runs[0] + at + i) * factors[0];
            FULLY_UNROLLED
            for (int k = 1; k < taps; k++) sum += *(const vf32 *)(runs[k] + at + i) * factors[k];
            *(vf32 *)(out + at + i) = sum;
        }
    }
    return at;
}

static void weigh_floats(f32 *out, const f32 *const *runs, const f32 *weights, i64 taps, i64 count) {
    i64 at = 0;
#ifndef RV_SELDOM_RUN
    if (taps == 2) at = weigh_few(out, runs, weights, 2, count);
    if (taps == 3) at = weigh_few(out, runs, weights, 3, count);
    if (taps == 5) at = weigh_few(out, runs, weights, 5, count);
#endif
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

/* Lane i is window[order[i]], where the window has that many pieces. */
INLINE vf32 chosen_floats(const f32 *window, int sources, vi32 order) {
#if PIECES == 2
    const vi32 early = permute_lanes(*(const vi32 *)window, order);
    if (sources == 2) return (vf32)early;
    return (vf32)SELECT(order >= (i32)LANES(f32), permute_lanes(((const vi32 *)window)[1], order), early);
#else
    vu8 pieces[4];
    FULLY_UNROLLED
    for (int k = 0; k < sources; k++) pieces[k] = ((const vu8 *)window)[k];
    return (vf32)shuffle_bytes(pieces, sources, (vu8)((vu32)order * 0x04040404 + 0x03020100));
#endif
}

/* A vector of results, if all their taps lie in that many pieces of the row. */
INLINE bool blend_window(f32 *out, const f32 *row, const rv_float_taps *taps, i64 at, int sources) {
    const i32 *positions = taps->positions + at, width = sources * PIECE / (i32)sizeof(f32);
    i64 start = positions[0] - (taps->channels - 1);
    start = start < 0 ? 0 : start > taps->source_count - width ? taps->source_count - width : start;
    vi32 ends = *(const vi32 *)(positions + (taps->taps - 1) * taps->count) - (i32)start;
    if (taps->source_count < width || lane_bits_32((width - 1 - ends) | (*(const vi32 *)positions - (i32)start)))
        return false;
    vf32 sum = splat_f32(-0.0F);
    for (i64 k = 0; k < taps->taps * taps->count; k += taps->count)
        sum += chosen_floats(row + start, sources, *(const vi32 *)(positions + k) - (i32)start) *
               *(const vf32 *)(taps->weights + at + k);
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

/* All of a pixel's channels at once, and some excess that the next overwrites. Gives how many results it made. */
INLINE i64 blend_pixels(f32 *restrict out, const f32 *row, rv_float_taps taps) {
    typedef f32 four __attribute__((vector_size(16), aligned(4), may_alias));
    const i32 *last_taps = taps.positions + (taps.taps - 1) * taps.count;
    i64 i = 0;
    for (; i + 4 <= taps.count && last_taps[i] + 4 <= taps.source_count; i += taps.channels) {
        four sum = *(const four *)(row + taps.positions[i]) * taps.weights[i];
        for (int k = 1; k < taps.taps; k++)
            sum += *(const four *)(row + taps.positions[i + k * taps.count]) * taps.weights[i + k * taps.count];
        *(four *)(out + i) = sum;
    }
    return i;
}

INLINE void blend_row(f32 *out, const f32 *row, rv_float_taps taps, int count) {
    /* No window holds the taps of a row that shrinks more. */
    const bool are_near = taps.source_count < (VECTOR_BYTES == 32 ? 2 : 4) * taps.count;
    taps.taps = count;
    const bool are_nearer = VECTOR_BYTES == 64 || taps.source_count < taps.count;
    i64 at = taps.channels > 2 && (VECTOR_BYTES < 64 || !are_near) ? blend_pixels(out, row, taps) : 0;
    if (taps.channels == 2 && !are_near) at = blend_pixels(out, row, taps);
    for (; are_near && at + LANES(f32) <= taps.count; at += LANES(f32))
        if (!(are_nearer && blend_window(out, row, &taps, at, 2)) && !blend_window(out, row, &taps, at, 4))
            blend_singly(out, row, taps, at, at + LANES(f32));
    blend_singly(out, row, taps, at, taps.count);
}

static void blend_floats(f32 *out, const f32 *row, const rv_float_taps *taps) {
    if (taps->taps == 2)
        blend_row(out, row, *taps, 2);
    else
        blend_row(out, row, *taps, taps->taps);
}
