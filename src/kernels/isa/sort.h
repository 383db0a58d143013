/* The lane movements that sorting needs. The portable forms say what they do. */
#pragma once

#include "kernels/simd.h"

/* Given a count, clang would unroll a loop before inlining has made its bounds constant. */
#if defined(__clang__)
#define FULLY_UNROLLED _Pragma("clang loop unroll(full)")
#else
#define FULLY_UNROLLED _Pragma("GCC unroll 32")
#endif

#if defined(RV_ISA_avx2)

#define LANE_NUMBERS ((vi32){0, 1, 2, 3, 4, 5, 6, 7})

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

#define LANE_NUMBERS (*(const vi32 *)(const i32[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

#if defined(RV_ISA_neon)

INLINE vi32 permute_lanes(vi32 x, vi32 order) {
    return (vi32)vqtbl1q_u8((vu8)x, (vu8)((order & 3) * 0x04040404 + 0x03020100));
}

INLINE vi32 lesser_i32(vi32 a, vi32 b) { return vminq_s32(a, b); }
INLINE vi32 greater_i32(vi32 a, vi32 b) { return vmaxq_s32(a, b); }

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

INLINE vi64 lesser_i64(vi64 a, vi64 b) { return choose_i64(a > b, b, a); }
INLINE vi64 greater_i64(vi64 a, vi64 b) { return choose_i64(a > b, a, b); }
