/* What images need of each instruction set:
 *
 *     tap_windows    a group's weighted pairs, out of the same window of two rows, each first XORed with `flip`
 *     pack_by_16     as narrow_i32_to_u8, but each 16 bytes come from the same 16 bytes of the four vectors
 *     unpack_by_16   the reverse, from memory */
#pragma once

#include "kernels/image.h"
#include "kernels/simd.h"

#if defined(RV_ISA_avx2) || defined(RV_ISA_avx512)

INLINE void tap_windows(i32 *out_a, i32 *out_b, const u8 *a, const u8 *b, const rv_tap_group *group, i16 flip) {
    __m256i picks = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)group->picks));
    __m256i weights = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)group->weights));
    __m256i pairs = _mm256_shuffle_epi8(_mm256_loadu2_m128i((const void *)b, (const void *)a), picks);
    _mm256_storeu2_m128i((void *)out_b, (void *)out_a, _mm256_madd_epi16(pairs ^ _mm256_set1_epi16(flip), weights));
}

#elif defined(RV_ISA_neon)

INLINE int32x4_t tap_window(const u8 *window, uint8x16_t picks, int16x8_t weights, i16 flip) {
    int16x8_t pairs = vreinterpretq_s16_u8(vqtbl1q_u8(vld1q_u8(window), picks)) ^ flip;
    return vpaddq_s32(vmull_s16(vget_low_s16(pairs), vget_low_s16(weights)), vmull_high_s16(pairs, weights));
}

INLINE void tap_windows(i32 *out_a, i32 *out_b, const u8 *a, const u8 *b, const rv_tap_group *group, i16 flip) {
    uint8x16_t picks = vreinterpretq_u8_u16(vld1q_u16(group->picks));
    int16x8_t weights = vld1q_s16(group->weights);
    vst1q_s32(out_a, tap_window(a, picks, weights, flip));
    vst1q_s32(out_b, tap_window(b, picks, weights, flip));
}

#elif defined(__wasm_simd128__)

INLINE void tap_windows(i32 *out_a, i32 *out_b, const u8 *a, const u8 *b, const rv_tap_group *group, i16 flip) {
    v128_t picks = wasm_v128_load(group->picks), weights = wasm_v128_load(group->weights);
    v128_t flips = wasm_i16x8_splat(flip);
    wasm_v128_store(out_a, wasm_i32x4_dot_i16x8(wasm_i8x16_swizzle(wasm_v128_load(a), picks) ^ flips, weights));
    wasm_v128_store(out_b, wasm_i32x4_dot_i16x8(wasm_i8x16_swizzle(wasm_v128_load(b), picks) ^ flips, weights));
}

#else

INLINE i32 picked(const u8 *window, u16 pick, i16 flip) {
    return flip ? (window[(u8)pick] | window[pick >> 8] << 8) + flip : window[(u8)pick];
}

INLINE void tap_windows(i32 *out_a, i32 *out_b, const u8 *a, const u8 *b, const rv_tap_group *group, i16 flip) {
#pragma GCC unroll 4
    for (int i = 0; i < RV_TAP_LANES; i++) {
        const u16 low = group->picks[2 * i], high = group->picks[2 * i + 1];
        out_a[i] = picked(a, low, flip) * group->weights[2 * i] + picked(a, high, flip) * group->weights[2 * i + 1];
        out_b[i] = picked(b, low, flip) * group->weights[2 * i] + picked(b, high, flip) * group->weights[2 * i + 1];
    }
}

#endif

INLINE vu8 pack_by_16(const vi32 wide[4]) {
#if defined(RV_ISA_avx512)
    return (vu8)_mm512_packus_epi16(_mm512_packs_epi32((__m512i)wide[0], (__m512i)wide[1]),
                                    _mm512_packs_epi32((__m512i)wide[2], (__m512i)wide[3]));
#elif defined(RV_ISA_avx2)
    return (vu8)_mm256_packus_epi16(_mm256_packs_epi32((__m256i)wide[0], (__m256i)wide[1]),
                                    _mm256_packs_epi32((__m256i)wide[2], (__m256i)wide[3]));
#else
    return narrow_i32_to_u8(wide);
#endif
}

INLINE void unpack_by_16(vi32 wide[4], const u8 *from) {
    FULLY_UNROLLED
    for (int i = 0; i < 4; i++) {
#if defined(RV_ISA_avx512)
        wide[i] = (vi32)_mm512_shuffle_epi8(_mm512_loadu_si512(from), (__m512i)((LANE_NUMBERS % 4 + 4 * i) | ~0xff));
#elif defined(RV_ISA_avx2)
        wide[i] =
            (vi32)_mm256_shuffle_epi8((__m256i) * (const vu8 *)from, (__m256i)((LANE_NUMBERS % 4 + 4 * i) | ~0xff));
#elif defined(RV_ISA_neon)
        wide[i] = (vi32)vqtbl1q_u8(vld1q_u8(from), (vu8)((LANE_NUMBERS + 4 * i) | ~0xff));
#else
        wide[i] = load_u8_as_i32(from + 4 * i);
#endif
    }
}
