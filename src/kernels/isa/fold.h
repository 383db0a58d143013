/* The vector operations that only folds and scans need. The portable forms say what they do. */
#pragma once

#include "kernels/isa/lanes.h"

INLINE vi32 quick_max_i32(vi32 a, vi32 b) { return greater_i32(a, b); }
INLINE vi64 quick_max_i64(vi64 a, vi64 b) { return greater_i64(a, b); }

/* Brings the `bytes` after the first `bytes` to the front, where that is a power of two. The rest is unspecified. */
INLINE vu8 second_part(vu8 x, int bytes) {
    if (bytes < 4) return (vu8)((vu64)x >> 8 * bytes);
    vu32 moved = {0};
#pragma GCC unroll 16
    for (int i = 0; i < LANES(u32); i++) moved[i] = ((vu32)x)[i ^ bytes / 4];
    return (vu8)moved;
}

#if defined(RV_ISA_avx512)

INLINE vi8 quick_max_i8(vi8 a, vi8 b) { return (vi8)_mm512_max_epi8((__m512i)a, (__m512i)b); }
INLINE vi16 quick_max_i16(vi16 a, vi16 b) { return (vi16)_mm512_max_epi16((__m512i)a, (__m512i)b); }

INLINE vi32 either_nan_f32(vf32 a, vf32 b) { return (vi32)_mm512_movm_epi32(_mm512_cmpunord_ps_mask(a, b)); }
INLINE vi64 either_nan_f64(vf64 a, vf64 b) { return (vi64)_mm512_movm_epi64(_mm512_cmpunord_pd_mask(a, b)); }

INLINE vf64 sums_of_four(const vf64 x[4]) {
    const vi64 order = {0, 4, 1, 5, 8, 12, 9, 13};
    vf64 early = _mm512_unpacklo_pd(x[0], x[1]) + _mm512_unpackhi_pd(x[0], x[1]);
    vf64 late = _mm512_unpacklo_pd(x[2], x[3]) + _mm512_unpackhi_pd(x[2], x[3]);
    return _mm512_permutex2var_pd(early, (__m512i)order, late) +
           _mm512_permutex2var_pd(early, (__m512i)(order + 2), late);
}

/* The second half of each pair, then of each four and then of all eight, takes on the sum of the first. */
INLINE vf64 running_sums(vf64 x, vf64 *whole) {
    x = _mm512_mask_add_pd(x, 0xaa, x, _mm512_movedup_pd(x));
    x = _mm512_mask_add_pd(x, 0xcc, x, _mm512_permutex_pd(x, 0x55));
    x = _mm512_mask_add_pd(x, 0xf0, x, _mm512_permutexvar_pd(_mm512_set1_epi64(3), x));
    *whole = _mm512_permutexvar_pd(_mm512_set1_epi64(7), x);
    return x;
}

#elif defined(RV_ISA_avx2)

INLINE vi8 quick_max_i8(vi8 a, vi8 b) { return (vi8)_mm256_max_epi8((__m256i)a, (__m256i)b); }
INLINE vi16 quick_max_i16(vi16 a, vi16 b) { return (vi16)_mm256_max_epi16((__m256i)a, (__m256i)b); }

INLINE vi32 either_nan_f32(vf32 a, vf32 b) { return (vi32)_mm256_cmp_ps(a, b, _CMP_UNORD_Q); }
INLINE vi64 either_nan_f64(vf64 a, vf64 b) { return (vi64)_mm256_cmp_pd(a, b, _CMP_UNORD_Q); }

/* The sums of every four lanes, added in pairs. */
INLINE vf64 sums_of_four(const vf64 x[4]) {
    vf64 early = _mm256_unpacklo_pd(x[0], x[1]) + _mm256_unpackhi_pd(x[0], x[1]);
    vf64 late = _mm256_unpacklo_pd(x[2], x[3]) + _mm256_unpackhi_pd(x[2], x[3]);
    return _mm256_permute2f128_pd(early, late, 0x21) + _mm256_blend_pd(early, late, 0xc);
}

INLINE vf64 running_sums(vf64 x, vf64 *whole) {
    vf64 pairs = x + _mm256_permute_pd(x, 5), swapped = _mm256_permute2f128_pd(pairs, pairs, 1);
    *whole = pairs + swapped;
    return _mm256_blend_pd(x, pairs, 0xa) + _mm256_blend_pd(splat_f64(-0.0), swapped, 0xc);
}

#else

#if defined(RV_ISA_neon)
INLINE vi8 quick_max_i8(vi8 a, vi8 b) { return vmaxq_s8(a, b); }
INLINE vi16 quick_max_i16(vi16 a, vi16 b) { return vmaxq_s16(a, b); }
#else
INLINE vi8 quick_max_i8(vi8 a, vi8 b) { return SELECT(a > b, a, b); }
INLINE vi16 quick_max_i16(vi16 a, vi16 b) { return SELECT(a > b, a, b); }
#endif

INLINE vi32 either_nan_f32(vf32 a, vf32 b) { return (vi32)(NAN_LANES(a) | NAN_LANES(b)); }
INLINE vi64 either_nan_f64(vf64 a, vf64 b) { return (vi64)(NAN_LANES(a) | NAN_LANES(b)); }

/* Lane i is the sum of lanes 0 to i, and each lane of `whole` is the last of them. Whatever the rounding, the sums
 * never fall unless a lane is negative. */
INLINE vf64 running_sums(vf64 x, vf64 *whole) {
    for (int i = 1; i < LANES(f64); i++) x[i] += x[i - 1];
    *whole = splat_f64(x[LANES(f64) - 1]);
    return x;
}

#endif
