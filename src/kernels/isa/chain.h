/* The vector operations that only chains need. */
#pragma once

#include "kernels/isa/shuffle.h"

#include <math.h>

#if defined(RV_ISA_avx512)

/* The rules for min and max, in two instructions. vrange orders the zeros, but would pass over a NaN. */
#define HAS_EXTREMES
enum { RANGE_LEAST = 4, RANGE_GREATEST = 5 };

INLINE vf32 least_f32(vf32 a, vf32 b) {
    return _mm512_mask_range_ps(splat_f32(NAN), _mm512_cmpord_ps_mask(a, b), a, b, RANGE_LEAST);
}

INLINE vf32 greatest_f32(vf32 a, vf32 b) {
    return _mm512_mask_range_ps(splat_f32(NAN), _mm512_cmpord_ps_mask(a, b), a, b, RANGE_GREATEST);
}

INLINE vf64 least_f64(vf64 a, vf64 b) {
    return _mm512_mask_range_pd(splat_f64(NAN), _mm512_cmpord_pd_mask(a, b), a, b, RANGE_LEAST);
}

INLINE vf64 greatest_f64(vf64 a, vf64 b) {
    return _mm512_mask_range_pd(splat_f64(NAN), _mm512_cmpord_pd_mask(a, b), a, b, RANGE_GREATEST);
}

INLINE vi64 load_i32_as_i64(const void *from) { return (vi64)_mm512_cvtepi32_epi64(_mm256_loadu_si256(from)); }

INLINE vi32 load_16_as_i32(const void *from, bool is_signed) {
    const __m256i narrow = _mm256_loadu_si256(from);
    return (vi32)(is_signed ? _mm512_cvtepi16_epi32(narrow) : _mm512_cvtepu16_epi32(narrow));
}

#elif defined(RV_ISA_avx2)

/* Of two zeros, these instructions give the second, so taking both orders settles the sign. */
#define HAS_EXTREMES
#define EXTREME(a, b, pick, join, kind, type)                                                                          \
    _mm256_blendv_##kind(_mm256_##join##_##kind(_mm256_##pick##_##kind(a, b), _mm256_##pick##_##kind(b, a)),           \
                         splat_##type(NAN), _mm256_cmp_##kind(a, b, _CMP_UNORD_Q))
INLINE vf32 least_f32(vf32 a, vf32 b) { return EXTREME(a, b, min, or, ps, f32); }
INLINE vf32 greatest_f32(vf32 a, vf32 b) { return EXTREME(a, b, max, and, ps, f32); }
INLINE vf64 least_f64(vf64 a, vf64 b) { return EXTREME(a, b, min, or, pd, f64); }
INLINE vf64 greatest_f64(vf64 a, vf64 b) { return EXTREME(a, b, max, and, pd, f64); }

INLINE vi64 load_i32_as_i64(const void *from) { return (vi64)_mm256_cvtepi32_epi64(_mm_loadu_si128(from)); }

INLINE vi32 load_16_as_i32(const void *from, bool is_signed) {
    const __m128i narrow = _mm_loadu_si128(from);
    return (vi32)(is_signed ? _mm256_cvtepi16_epi32(narrow) : _mm256_cvtepu16_epi32(narrow));
}

#else

#if defined(RV_ISA_neon)
/* These order the zeros, and give one of their NaNs, where the rules give the plain one. */
#define HAS_EXTREMES
INLINE vf32 plain_f32(vf32 x) { return SELECT(NAN_LANES(x), splat_f32(NAN), x); }
INLINE vf64 plain_f64(vf64 x) { return SELECT(NAN_LANES(x), splat_f64(NAN), x); }
INLINE vf32 least_f32(vf32 a, vf32 b) { return plain_f32(vminq_f32(a, b)); }
INLINE vf32 greatest_f32(vf32 a, vf32 b) { return plain_f32(vmaxq_f32(a, b)); }
INLINE vf64 least_f64(vf64 a, vf64 b) { return plain_f64(vminq_f64(a, b)); }
INLINE vf64 greatest_f64(vf64 a, vf64 b) { return plain_f64(vmaxq_f64(a, b)); }
#endif

#define HALF_VECTOR(type) type __attribute__((vector_size(VECTOR_BYTES / 2), aligned(1), may_alias))
typedef HALF_VECTOR(i16) half_i16;
typedef HALF_VECTOR(u16) half_u16;
typedef HALF_VECTOR(i32) half_i32;

INLINE vi64 load_i32_as_i64(const void *from) { return __builtin_convertvector(*(const half_i32 *)from, vi64); }

INLINE vi32 load_16_as_i32(const void *from, bool is_signed) {
    if (is_signed) return __builtin_convertvector(*(const half_i16 *)from, vi32);
    return __builtin_convertvector(*(const half_u16 *)from, vi32);
}

#endif

/* Has a vector computed by this point. Left to itself, gcc puts off a group's checks and runs out of registers. */
INLINE void settle(UNUSED vu8 *x) {
#if defined(RV_ISA_avx512) || defined(RV_ISA_avx2)
    __asm__("" : "+v"(*x));
#endif
}

/* From every third or fourth byte. */
INLINE vi16 load_spaced_u8_as_i16(const u8 *from, int step) {
#ifdef PIECE
    /* Each piece's second source ends at its last element, so that nothing past it is read. */
    const int lanes = PIECE / 2, second = (lanes - 1) * step + 1 - PIECE;
    const vu8 sources[2] = {load_pieces((const char *)from, lanes * step),
                            load_pieces((const char *)from + second, lanes * step)};
    const vi16 at = (vi16)(((vu16)BYTE_NUMBERS & 255) >> 1) * (i16)step;
    const vu8 places = (vu8)(at + ((at >= PIECE) & (i16)(PIECE - second)));
#if defined(RV_ISA_avx512)
    return (vi16)_mm512_maskz_permutex2var_epi8(0x5555555555555555, (__m512i)sources[0], (__m512i)places,
                                                (__m512i)sources[1]);
#else
    return (vi16)shuffle_bytes(sources, 2, places) & 255;
#endif
#else
    vi16 wide = {0};
#pragma GCC unroll 8
    for (int i = 0; i < LANES(i16); i++) wide[i] = from[i * step];
    return wide;
#endif
}

INLINE vi16 magnitudes_i16(vi16 x) {
#if defined(RV_ISA_avx512)
    return (vi16)_mm512_abs_epi16((__m512i)x);
#elif defined(RV_ISA_avx2)
    return (vi16)_mm256_abs_epi16((__m256i)x);
#else
    return (vi16)(((vu16)x ^ (vu16)(x >> 15)) - (vu16)(x >> 15));
#endif
}
