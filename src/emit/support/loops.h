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

/* Deals items to sixteen totals. If they run out in a round, -0 must follow them. */
INLINE void add_in_16_ways(f64 *restrict totals, const f64 *restrict items, int count) {
    vf64 sums[16 / LANES(f64)];
    UNROLLED
    for (int v = 0; v < 16 / LANES(f64); v++) sums[v] = ((const vf64 *)totals)[v];
    for (int k = 0; k < count; k += 16) {
        UNROLLED
        for (int v = 0; v < 16 / LANES(f64); v++) sums[v] += ((const vf64 *)(items + k))[v];
    }
    UNROLLED
    for (int v = 0; v < 16 / LANES(f64); v++) ((vf64 *)totals)[v] = sums[v];
}

/* One of the few rows that a stage keeps. Zeros mean none. */
typedef struct kept_row {
    int64_t key_and_one, last_use, readers;
} kept_row;

/* Points `held`, which counts from 1, at the row with this key. Returns whether that has yet to be filled. */
INLINE bool hold_row(kept_row *rows, int count, int64_t *held, int64_t key) {
    int found = -1, oldest = -1;
    int64_t latest = 0;
    if (*held && rows[*held - 1].key_and_one == key + 1) return false;
    if (*held) rows[*held - 1].readers--;
    for (int i = 0; i < count; i++) {
        if (rows[i].key_and_one == key + 1) found = i;
        if (!rows[i].readers && (oldest < 0 || rows[i].last_use < rows[oldest].last_use)) oldest = i;
        if (rows[i].last_use > latest) latest = rows[i].last_use;
    }
    kept_row *row = rows + (found < 0 ? oldest : found);
    row->key_and_one = key + 1, row->last_use = latest + 1, row->readers++;
    *held = row - rows + 1;
    return found < 0;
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
