/* The vector operations for x86-64 with AVX-512 F, BW, DQ, VL, VBMI and VBMI2: Ice Lake, Zen 4 and later. */
#pragma once

#include <immintrin.h>

#define VECTOR_REGISTERS 32

INLINE u64 lane_bits_8(vi8 mask) { return _mm512_movepi8_mask((__m512i)mask); }
INLINE u32 lane_bits_32(vi32 mask) { return _mm512_movepi32_mask((__m512i)mask); }
INLINE u32 lane_bits_64(vi64 mask) { return _mm512_movepi64_mask((__m512i)mask); }
INLINE bool any_bit(vu8 x) { return _mm512_test_epi32_mask((__m512i)x, (__m512i)x) != 0; }

#define HAS_FMA
INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return _mm512_fmadd_ps(a, b, c); }
INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) { return _mm512_fmadd_pd(a, b, c); }

#define HAS_SCALING
INLINE vf32 times_power_of_two_f32(vf32 x, vf32 n) { return _mm512_scalef_ps(x, n); }
INLINE vf64 times_power_of_two_f64(vf64 x, vf64 n) { return _mm512_scalef_pd(x, n); }

INLINE vf32 quick_min_f32(vf32 a, vf32 b) { return _mm512_min_ps(a, b); }
INLINE vf32 quick_max_f32(vf32 a, vf32 b) { return _mm512_max_ps(a, b); }
INLINE vf64 quick_min_f64(vf64 a, vf64 b) { return _mm512_min_pd(a, b); }
INLINE vf64 quick_max_f64(vf64 a, vf64 b) { return _mm512_max_pd(a, b); }

INLINE vf64 load_f32_as_f64(const f32 *from) { return _mm512_cvtps_pd(_mm256_loadu_ps(from)); }
INLINE vi32 load_u8_as_i32(const u8 *from) {
    return (vi32)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from));
}
INLINE vi16 load_u8_as_i16(const u8 *from) {
    return (vi16)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)from));
}
INLINE vi64 load_u8_as_i64(const u8 *from) { return (vi64)_mm512_cvtepu8_epi64(_mm_loadu_si64(from)); }
INLINE void store_f64_as_f32(f32 *to, vf64 wide) { _mm256_storeu_ps(to, _mm512_cvtpd_ps(wide)); }

INLINE vi32 load_spaced_u8_as_i32(const u8 *from, int step) {
    if (step == 1) return load_u8_as_i32(from);
    /* The load ends at the last element. */
    __m512i bytes = _mm512_maskz_loadu_epi8(((u64)2 << 15 * step) - 1, from);
    return (vi32)_mm512_maskz_permutexvar_epi8(0x1111111111111111, (__m512i)(LANE_NUMBERS * step), bytes);
}

INLINE vi32 narrow_i64_to_i32(vi64 a, vi64 b) {
    return (vi32)_mm512_permutex2var_epi32((__m512i)a, (__m512i)(LANE_NUMBERS * 2), (__m512i)b);
}

INLINE vu16 narrow_i32_to_u16(vi32 a, vi32 b) {
    return (vu16)_mm512_permutex2var_epi16((__m512i)a, (__m512i)(LANE_NUMBERS * 0x40004 + 0x20000), (__m512i)b);
}

INLINE __m256i half_of(vi32 x, int half) {
    return half ? _mm512_extracti64x4_epi64((__m512i)x, 1) : _mm512_castsi512_si256((__m512i)x);
}

INLINE vf64 widen_i32_to_f64(vi32 x, int half) { return _mm512_cvtepi32_pd(half_of(x, half)); }
INLINE vi64 widen_i32_to_i64(vi32 x, int half) { return (vi64)_mm512_cvtepi32_epi64(half_of(x, half)); }

INLINE vi32 narrow_f64_to_i32(vf64 a, vf64 b) {
    return narrow_i64_to_i32((vi64)_mm512_cvttpd_epi64(a), (vi64)_mm512_cvttpd_epi64(b));
}

INLINE vi64 multiply_narrow_i64(vi64 a, vi64 b) { return (vi64)_mm512_mul_epi32((__m512i)a, (__m512i)b); }

INLINE vu8 narrow_i32_to_u8(const vi32 wide[4]) {
    __m512i bytes = _mm512_packus_epi16(_mm512_packs_epi32((__m512i)wide[0], (__m512i)wide[1]),
                                        _mm512_packs_epi32((__m512i)wide[2], (__m512i)wide[3]));
    /* Packing works within each quarter of the register. */
    return (vu8)_mm512_permutexvar_epi32((__m512i)(LANE_NUMBERS % 4 * 4 + LANE_NUMBERS / 4), bytes);
}

INLINE vu8 narrow_i16_to_u8(vi16 a, vi16 b) {
    const vi64 order = {0, 2, 4, 6, 1, 3, 5, 7};
    return (vu8)_mm512_permutexvar_epi64((__m512i)order, _mm512_packus_epi16((__m512i)a, (__m512i)b));
}

#define HAS_MASKS
INLINE u64 first_bits(int64_t count) { return count < 64 ? _bzhi_u64(~(u64)0, (unsigned)count) : ~(u64)0; }

INLINE vu8 load_first(const void *from, int64_t bytes, vu8 rest) {
    return (vu8)_mm512_mask_loadu_epi8((__m512i)rest, first_bits(bytes), from);
}

INLINE void store_first(void *to, int64_t bytes, vu8 x) { _mm512_mask_storeu_epi8(to, first_bits(bytes), (__m512i)x); }

INLINE void stream_vector(void *to, vu8 x) { _mm512_stream_si512((__m512i *)to, (__m512i)x); }
INLINE void stream_fence(void) { _mm_sfence(); }
