/* The vector operations for x86-64 with AVX2, FMA, BMI2 and POPCNT. */
#pragma once

#include <immintrin.h>

#define VECTOR_REGISTERS 16

INLINE vu8 select_bytes(vu8 mask, vu8 yes, vu8 no) {
    return (vu8)_mm256_blendv_epi8((__m256i)no, (__m256i)yes, (__m256i)mask);
}

INLINE u64 lane_bits_8(vi8 mask) { return (u32)_mm256_movemask_epi8((__m256i)mask); }
INLINE u32 lane_bits_32(vi32 mask) { return (u32)_mm256_movemask_ps((__m256)mask); }
INLINE u32 lane_bits_64(vi64 mask) { return (u32)_mm256_movemask_pd((__m256d)mask); }
INLINE bool any_bit(vu8 x) { return !_mm256_testz_si256((__m256i)x, (__m256i)x); }

#define HAS_FMA
#define SLOW_UNDERFLOW /* a multiplication that underflows takes several times as long */
INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return _mm256_fmadd_ps(a, b, c); }
INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) { return _mm256_fmadd_pd(a, b, c); }

INLINE vf32 quick_min_f32(vf32 a, vf32 b) { return _mm256_min_ps(a, b); }
INLINE vf32 quick_max_f32(vf32 a, vf32 b) { return _mm256_max_ps(a, b); }
INLINE vf64 quick_min_f64(vf64 a, vf64 b) { return _mm256_min_pd(a, b); }
INLINE vf64 quick_max_f64(vf64 a, vf64 b) { return _mm256_max_pd(a, b); }

INLINE vf64 load_f32_as_f64(const f32 *from) { return _mm256_cvtps_pd(_mm_loadu_ps(from)); }
INLINE vi32 load_u8_as_i32(const u8 *from) { return (vi32)_mm256_cvtepu8_epi32(_mm_loadu_si64(from)); }
INLINE vi16 load_u8_as_i16(const u8 *from) {
    return (vi16)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)from));
}
INLINE vi64 load_u8_as_i64(const u8 *from) { return (vi64)_mm256_cvtepu8_epi64(_mm_loadu_si32(from)); }
INLINE void store_f64_as_f32(f32 *to, vf64 wide) { _mm_storeu_ps(to, _mm256_cvtpd_ps(wide)); }

INLINE vi32 load_spaced_u8_as_i32(const u8 *from, int step) {
    if (step == 1) return load_u8_as_i32(from);
    /* The second half ends at the last element, so that nothing past it is read. */
    __m256i bytes = _mm256_loadu2_m128i((const __m128i *)(from + 7 * step - 15), (const __m128i *)from);
    vi32 picks = (vi32){0, 1, 2, 3, -3, -2, -1, 0} * step + (vi32){0, 0, 0, 0, 15, 15, 15, 15};
    return (vi32)_mm256_shuffle_epi8(bytes, (__m256i)(picks | ~0xff));
}

INLINE vi32 narrow_i64_to_i32(vi64 a, vi64 b) {
    return (vi32)_mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps((__m256)a, (__m256)b, 0x88), 0xd8);
}

INLINE vu16 narrow_i32_to_u16(vi32 a, vi32 b) {
    return (vu16)_mm256_permute4x64_epi64(_mm256_packus_epi32((__m256i)(a & 0xffff), (__m256i)(b & 0xffff)), 0xd8);
}

INLINE vf64 widen_i32_to_f64(vi32 x, int half) {
    return _mm256_cvtepi32_pd(half ? _mm256_extracti128_si256((__m256i)x, 1) : _mm256_castsi256_si128((__m256i)x));
}

INLINE vi64 widen_i32_to_i64(vi32 x, int half) {
    return (vi64)_mm256_cvtepi32_epi64(half ? _mm256_extracti128_si256((__m256i)x, 1)
                                            : _mm256_castsi256_si128((__m256i)x));
}

INLINE vi32 narrow_f64_to_i32(vf64 a, vf64 b) {
    return (vi32)_mm256_set_m128i(_mm256_cvttpd_epi32(b), _mm256_cvttpd_epi32(a));
}

INLINE vi64 multiply_narrow_i64(vi64 a, vi64 b) { return (vi64)_mm256_mul_epi32((__m256i)a, (__m256i)b); }

INLINE vu8 narrow_i32_to_u8(const vi32 wide[4]) {
    __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32((__m256i)wide[0], (__m256i)wide[1]),
                                        _mm256_packs_epi32((__m256i)wide[2], (__m256i)wide[3]));
    /* Packing works within each half of the register. */
    return (vu8)_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* Moves between the halves of a register are slow, so there is only one, at the end. */
INLINE vu8 narrow_i64_to_u8(const vi64 wide[8]) {
    __m256i words[4];
    FULLY_UNROLLED
    for (int k = 0; k < 4; k++)
        words[k] = (__m256i)_mm256_shuffle_ps((__m256)wide[2 * k], (__m256)wide[2 * k + 1], 0x88);
    __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(words[0], words[1]), _mm256_packs_epi32(words[2], words[3]));
    __m128i order = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    return (vu8)_mm256_shuffle_epi8(_mm256_permute4x64_epi64(bytes, 0xd8), _mm256_broadcastsi128_si256(order));
}

INLINE vu8 narrow_i16_to_u8(vi16 a, vi16 b) {
    return (vu8)_mm256_permute4x64_epi64(_mm256_packus_epi16((__m256i)a, (__m256i)b), 0xd8);
}

#define HAS_WORD_MASKS
INLINE vu8 load_first_words(const void *from, i32 words, vu8 rest) {
    vi32 wanted = LANE_NUMBERS < words;
    return (vu8)((vi32)_mm256_maskload_epi32((const int *)from, (__m256i)wanted) | ((vi32)rest & ~wanted));
}

INLINE void stream_vector(void *to, vu8 x) { _mm256_stream_si256((__m256i *)to, (__m256i)x); }
INLINE void stream_fence(void) { _mm_sfence(); }
