/* Runs in masks, and shortest paths for assignments: a part of image.c. */

static i32 find_runs(i32 *edges, const u8 *mask, i64 count) {
    i32 *next = edges;
    u64 before = 0;
    for (i64 at = 0; at < count; at += STEP) {
        u64 bits = lane_bits_8(load_first(mask + at, count - at, (vu8){0}) != 0);
        for (u64 changes = (bits ^ (bits << 1 | before)) & UINT64_MAX >> (64 - STEP); changes; changes &= changes - 1)
            *next++ = (i32)at + __builtin_ctzll(changes);
        before = bits >> (STEP - 1);
    }
    if (before) *next++ = (i32)count;
    return (i32)(next - edges) / 2;
}

/* Whole vectors may spill past `end`, where the next span will write, but not past the row. */
INLINE void paint_span(i32 *row, i64 count, i64 start, i64 end, i32 value) {
    if (end + LANES(i32) > count) {
        for (; start + LANES(i32) <= end; start += LANES(i32)) *(vi32 *)(row + start) = splat_i32(value);
        store_first(row + start, (end - start) * 4, (vu8)splat_i32(value));
        return;
    }
    do *(vi32 *)(row + start) = splat_i32(value);
    while ((start += LANES(i32)) < end);
}

static void paint_runs(i32 *row, i64 count, const i32 *edges, const i32 *values, i64 runs) {
    i64 done = 0;
    for (i64 i = 0; i < runs; i++) {
        paint_span(row, count, done, edges[2 * i], 0);
        paint_span(row, count, edges[2 * i], done = edges[2 * i + 1], values[i]);
    }
    paint_span(row, count, done, count, 0);
}

static i64 find_unfit(const f64 *costs, f64 limit, i64 count) {
    for (i64 at = 0; at < count; at += LANES(f64)) {
        vf64 cost = (vf64)load_first(costs + at, (count - at) * 8, (vu8){0});
        u32 unfit = lane_bits_64(~((cost >= -limit) & ((cost <= limit) | (cost == __builtin_inf()))));
        if (unfit) return at + __builtin_ctz(unfit);
    }
    return count;
}

static i64 relax(const rv_frontier *given, const f64 *costs, i64 row, f64 distance, f64 potential, bool is_first) {
    const rv_frontier f = *given;
    const vf64 far = splat_f64(__builtin_inf());
    vf64 least = far;
    for (i64 at = 0; at < f.count; at += LANES(f64)) {
        vf64 cost = at + LANES(f64) <= f.count ? *(const vf64 *)(costs + at)
                                               : (vf64)load_first(costs + at, (f.count - at) * 8, (vu8){0});
        vf64 through = distance + cost - potential - *(const vf64 *)(f.potentials + at);
        vf64 known = is_first ? far : *(const vf64 *)(f.distances + at);
        vi64 *origins = (vi64 *)(f.origins + at);
        *origins = SELECT((vi64)(through < known), splat_i64(row), *origins);
        least = quick_min_f64(least, *(vf64 *)(f.distances + at) = quick_min_f64(through, known));
    }
    f64 nearest = least[0];
    FULLY_UNROLLED
    for (int i = 1; i < LANES(f64); i++) nearest = least[i] < nearest ? least[i] : nearest;
    i64 ties = 0;
    /* The hits of many vectors are gathered first, since a branch on each would be guessed wrong. */
    for (i64 start = 0; start < f.count && nearest < far[0]; start += 64) {
        u64 hits = 0;
        for (i64 i = 0; i < 64 && start + i < f.count; i += LANES(f64))
            hits |= (u64)lane_bits_64((vi64)(*(const vf64 *)(f.distances + start + i) == nearest)) << i;
        for (; hits; hits &= hits - 1) f.nearest[ties++] = start + __builtin_ctzll(hits);
    }
    return ties;
}
