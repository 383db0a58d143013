/* The lane movements that sorting and transposing need. The portable forms say what they do. */
#pragma once

#include "kernels/simd.h"

/* For each mask of eight lanes, a nibble per lane: first the lanes whose bit is clear, then the others, in order. */
#define PLACE(mask, lane)                                                                                              \
    ((mask) >> (lane)&1 ? 8 - __builtin_popcount((mask) >> (lane)) : __builtin_popcount(~(mask) & ((1 << (lane)) - 1)))
#define NIBBLE(mask, lane) ((u32)(lane) << 4 * PLACE(mask, lane))
#define SPLIT(m)                                                                                                       \
    (NIBBLE(m, 1) | NIBBLE(m, 2) | NIBBLE(m, 3) | NIBBLE(m, 4) | NIBBLE(m, 5) | NIBBLE(m, 6) | NIBBLE(m, 7))
#define SPLITS_4(m) SPLIT(m), SPLIT((m) + 1), SPLIT((m) + 2), SPLIT((m) + 3)
#define SPLITS_16(m) SPLITS_4(m), SPLITS_4((m) + 4), SPLITS_4((m) + 8), SPLITS_4((m) + 12)
#define SPLITS_64(m) SPLITS_16(m), SPLITS_16((m) + 16), SPLITS_16((m) + 32), SPLITS_16((m) + 48)
static const u32 split_orders[256] = {SPLITS_64(0), SPLITS_64(64), SPLITS_64(128), SPLITS_64(192)};

#if defined(RV_ISA_avx512)

INLINE vi32 swap_lanes(vi32 x, int flip) {
    return flip ? (vi32)_mm512_permutexvar_epi32((__m512i)(LANE_NUMBERS ^ flip), (__m512i)x) : x;
}

INLINE vi32 split_i32(vi32 x, vi32 chosen, i64 *bytes) {
    __mmask16 bits = (__mmask16)lane_bits_32(chosen);
    *bytes = 4 * (i64)__builtin_popcount(bits);
    vi32 last = swap_lanes((vi32)_mm512_mask_compress_epi32((__m512i)x, bits, (__m512i)x), 15);
    return (vi32)_mm512_mask_compress_epi32((__m512i)last, _knot_mask16(bits), (__m512i)x);
}

INLINE vi64 split_i64(vi64 x, vi64 chosen, i64 *bytes) {
    u32 bits = lane_bits_64(chosen);
    *bytes = 8 * (i64)__builtin_popcount(bits);
    return (vi64)_mm512_permutexvar_epi64((__m512i)(splat_i32((i32)split_orders[bits]) >> 2 * LANE_NUMBERS),
                                          (__m512i)x);
}

INLINE void zip_i32(vi32 out[2], vi32 a, vi32 b) {
    const vi32 order = LANE_NUMBERS / 2 + LANE_NUMBERS % 2 * 16;
    out[0] = (vi32)_mm512_permutex2var_epi32((__m512i)a, (__m512i)order, (__m512i)b);
    out[1] = (vi32)_mm512_permutex2var_epi32((__m512i)a, (__m512i)(order + 8), (__m512i)b);
}

INLINE void zip_i64(vi64 out[2], vi64 a, vi64 b) {
    const vi64 order = {0, 8, 1, 9, 2, 10, 3, 11};
    out[0] = (vi64)_mm512_permutex2var_epi64((__m512i)a, (__m512i)order, (__m512i)b);
    out[1] = (vi64)_mm512_permutex2var_epi64((__m512i)a, (__m512i)(order + 4), (__m512i)b);
}

INLINE vi32 lesser_i32(vi32 a, vi32 b) { return (vi32)_mm512_min_epi32((__m512i)a, (__m512i)b); }
INLINE vi32 greater_i32(vi32 a, vi32 b) { return (vi32)_mm512_max_epi32((__m512i)a, (__m512i)b); }
INLINE vi64 lesser_i64(vi64 a, vi64 b) { return (vi64)_mm512_min_epi64((__m512i)a, (__m512i)b); }
INLINE vi64 greater_i64(vi64 a, vi64 b) { return (vi64)_mm512_max_epi64((__m512i)a, (__m512i)b); }

#elif defined(RV_ISA_avx2)

INLINE vi32 permute_lanes(vi32 x, vi32 order) { return (vi32)_mm256_permutevar8x32_epi32((__m256i)x, (__m256i)order); }

INLINE vi32 swap_lanes(vi32 x, int flip) {
    __m256i lanes = (__m256i)x;
    if (flip % 4 == 1) lanes = _mm256_shuffle_epi32(lanes, _MM_SHUFFLE(2, 3, 0, 1));
    if (flip % 4 == 2) lanes = _mm256_shuffle_epi32(lanes, _MM_SHUFFLE(1, 0, 3, 2));
    if (flip % 4 == 3) lanes = _mm256_shuffle_epi32(lanes, _MM_SHUFFLE(0, 1, 2, 3));
    return (vi32)(flip >= 4 ? _mm256_permute2x128_si256(lanes, lanes, 1) : lanes);
}

INLINE void join_halves(__m256i low, __m256i high, void *out) {
    ((vi32 *)out)[0] = (vi32)_mm256_permute2x128_si256(low, high, 0x20);
    ((vi32 *)out)[1] = (vi32)_mm256_permute2x128_si256(low, high, 0x31);
}

INLINE void zip_i32(vi32 out[2], vi32 a, vi32 b) {
    join_halves(_mm256_unpacklo_epi32((__m256i)a, (__m256i)b), _mm256_unpackhi_epi32((__m256i)a, (__m256i)b), out);
}

INLINE void zip_i64(vi64 out[2], vi64 a, vi64 b) {
    join_halves(_mm256_unpacklo_epi64((__m256i)a, (__m256i)b), _mm256_unpackhi_epi64((__m256i)a, (__m256i)b), out);
}

INLINE vi32 lesser_i32(vi32 a, vi32 b) { return (vi32)_mm256_min_epi32((__m256i)a, (__m256i)b); }
INLINE vi32 greater_i32(vi32 a, vi32 b) { return (vi32)_mm256_max_epi32((__m256i)a, (__m256i)b); }

/* Blending as doubles spares the compiler's byte-wise test of the mask. */
INLINE vi64 choose_i64(vi64 mask, vi64 yes, vi64 no) {
    return (vi64)_mm256_blendv_pd((__m256d)no, (__m256d)yes, (__m256d)mask);
}

#else

#if defined(RV_ISA_neon)

INLINE vi32 permute_lanes(vi32 x, vi32 order) {
    return (vi32)vqtbl1q_u8((vu8)x, (vu8)((order & 3) * 0x04040404 + 0x03020100));
}

INLINE vi32 lesser_i32(vi32 a, vi32 b) { return vminq_s32(a, b); }
INLINE vi32 greater_i32(vi32 a, vi32 b) { return vmaxq_s32(a, b); }

#elif defined(__wasm_simd128__)

INLINE vi32 permute_lanes(vi32 x, vi32 order) {
    return (vi32)wasm_i8x16_swizzle((v128_t)x, (v128_t)((order & 3) * 0x04040404 + 0x03020100));
}

INLINE vi32 lesser_i32(vi32 a, vi32 b) { return (vi32)wasm_i32x4_min((v128_t)a, (v128_t)b); }
INLINE vi32 greater_i32(vi32 a, vi32 b) { return (vi32)wasm_i32x4_max((v128_t)a, (v128_t)b); }

#else

/* Lane i is lane order[i] of x, modulo the number of lanes. */
INLINE vi32 permute_lanes(vi32 x, vi32 order) {
    vi32 moved = x;
    FULLY_UNROLLED
    for (int i = 0; i < LANES(i32); i++) moved[i] = x[order[i] & (LANES(i32) - 1)];
    return moved;
}

INLINE vi32 lesser_i32(vi32 a, vi32 b) { return SELECT(a > b, b, a); }
INLINE vi32 greater_i32(vi32 a, vi32 b) { return SELECT(a > b, a, b); }

#endif

/* Lane i is lane i ^ flip of x. */
INLINE vi32 swap_lanes(vi32 x, int flip) { return permute_lanes(x, LANE_NUMBERS ^ flip); }

/* a[0], b[0], a[1], b[1] and so on. */
INLINE void zip_i32(vi32 out[2], vi32 a, vi32 b) {
    FULLY_UNROLLED
    for (int i = 0; i < 2 * LANES(i32); i++) out[i / LANES(i32)][i % LANES(i32)] = i % 2 ? b[i / 2] : a[i / 2];
}

INLINE void zip_i64(vi64 out[2], vi64 a, vi64 b) {
    FULLY_UNROLLED
    for (int i = 0; i < 2 * LANES(i64); i++) out[i / LANES(i64)][i % LANES(i64)] = i % 2 ? b[i / 2] : a[i / 2];
}

INLINE vi64 choose_i64(vi64 mask, vi64 yes, vi64 no) { return SELECT(mask, yes, no); }

#endif

#if !defined(RV_ISA_avx512)

INLINE vi64 lesser_i64(vi64 a, vi64 b) { return choose_i64(a > b, b, a); }
INLINE vi64 greater_i64(vi64 a, vi64 b) { return choose_i64(a > b, a, b); }

/* Moves the `chosen` lanes to the end, and keeps the others in order. Gives the bytes that it moved. */
INLINE vi32 split_i32(vi32 x, vi32 chosen, i64 *bytes) {
    u32 bits = lane_bits_32(chosen), absent_lanes = 0xffu << LANES(i32) & 0xff;
    *bytes = 4 * (i64)__builtin_popcount(bits);
    return permute_lanes(x, splat_i32((i32)split_orders[bits | absent_lanes]) >> 4 * LANE_NUMBERS);
}

INLINE vi64 split_i64(vi64 x, vi64 chosen, i64 *bytes) { return (vi64)split_i32((vi32)x, (vi32)chosen, bytes); }

#endif
