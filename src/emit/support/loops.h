/* What generated loops need besides the rules: conversions, the states of folds, and kept rows. */
#pragma once

INLINE ptrdiff_t lesser(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }

/* To f32, with the last bit set if that is inexact, so that rounding again gives what rounding once would. */
INLINE f32 rounded_to_odd(f64 x) {
    f32 nearest = (f32)x;
    return from_bits_f32((to_bits_f32(nearest) - (fabs((f64)nearest) > fabs(x))) | ((f64)nearest != x));
}

/* The totals of a float sum are added in one order, whatever runs it. */
#define SUM_OF_4(t, lane) ((t[0] lane + t[1] lane) + (t[2] lane + t[3] lane))
#define QUARTER_OF_16(t, i, lane) ((t[i] lane + t[i + 8] lane) + (t[i + 4] lane + t[i + 12] lane))
#define SUM_OF_16(t, lane)                                                                                             \
    ((QUARTER_OF_16(t, 0, lane) + QUARTER_OF_16(t, 1, lane)) + (QUARTER_OF_16(t, 2, lane) + QUARTER_OF_16(t, 3, lane)))

/* Deals f32 or f64 items to sixteen totals. If they run out in a round, -0 must follow them. */
INLINE void add_in_16_ways(f64 *restrict totals, const void *restrict items, int width, int count) {
    vf64 sums[16 / LANES(f64)];
    UNROLLED
    for (int v = 0; v < 16 / LANES(f64); v++) sums[v] = ((const vf64 *)totals)[v];
    for (int k = 0; k < count; k += 16) {
        UNROLLED
        for (int v = 0; v < 16 / LANES(f64); v++)
            sums[v] += width == 4 ? load_f32_as_f64((const f32 *)items + k + v * LANES(f64))
                                  : ((const vf64 *)((const f64 *)items + k))[v];
    }
    UNROLLED
    for (int v = 0; v < 16 / LANES(f64); v++) ((vf64 *)totals)[v] = sums[v];
}

#ifdef __GNUC__
/* Bytes that are 1, 3 or 4 apart, as integers of 2 or 4 bytes. They fill whole vectors. */
INLINE void widen_bytes(void *restrict out, int width, const u8 *in, int step, int count) {
    UNROLLED
    for (int k = 0; k < count; k += VECTOR_BYTES / width) {
        const u8 *from = in + k * step;
        *(vu8 *)((u8 *)out + k * width) = step == 1    ? load_u8_as(from, width)
                                          : width == 2 ? (vu8)load_spaced_u8_as_i16(from, step)
                                                       : (vu8)load_spaced_u8_as_i32(from, step);
    }
}
#endif

/* One of the rows that a stage keeps, or zeros. The first has the stage's clock, and together they have a table of
 * where keys were last seen. */
typedef struct kept_row {
    int64_t key_and_one, last_use, readers, clock;
    uint16_t hints[8];
} kept_row;

/* Points `held`, which counts from 1, at the row with this key. Returns whether that has yet to be filled. */
INLINE bool hold_row(kept_row *rows, int count, int64_t *held, int64_t key) {
    const uint32_t hash = (uint32_t)((uint64_t)((uint32_t)key * 0x9e3779b1U) * (8 * count) >> 32);
    uint16_t *hint = &rows[hash / 8].hints[hash % 8];
    if (*held) rows[*held - 1].readers--;
    int place = *hint;
    for (int i = 0, oldest = -1; rows[place].key_and_one != key + 1 && i < count; i++) {
        if (!rows[i].readers && (oldest < 0 || rows[i].last_use < rows[oldest].last_use)) oldest = i;
        place = rows[i].key_and_one == key + 1 || oldest < 0 ? i : oldest;
    }
    const bool is_new = rows[place].key_and_one != key + 1;
    rows[place].key_and_one = key + 1, rows[place].last_use = ++rows->clock, rows[place].readers++;
    *hint = (uint16_t)place, *held = place + 1;
    return is_new;
}

#define T f32
#include "emit/support/float.inc"
#define T f64
#include "emit/support/float.inc"

#define T i8
#include "emit/support/integer.inc"
#define T u8
#include "emit/support/integer.inc"
#define T i16
#include "emit/support/integer.inc"
#define T u16
#include "emit/support/integer.inc"
#define T i32
#include "emit/support/integer.inc"
#define T u32
#include "emit/support/integer.inc"
#define T i64
#include "emit/support/integer.inc"
#define T u64
#include "emit/support/integer.inc"
