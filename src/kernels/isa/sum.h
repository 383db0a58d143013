/* The vector operations that only sums need. The portable forms say what they do. */
#pragma once

#include "kernels/isa/fold.h"

#if defined(RV_ISA_avx512)

INLINE __m256 some_f32(const f32 *from, int64_t count) {
    return _mm256_mask_loadu_ps(_mm256_set1_ps(-0.0F), (__mmask8)first_bits(count), from);
}

INLINE vf64 load_some_f32(const f32 *from, int64_t count) { return _mm512_cvtps_pd(some_f32(from, count)); }

INLINE vf64 load_some_f64(const f64 *from, int64_t count) {
    return _mm512_mask_loadu_pd(splat_f64(-0.0), (__mmask8)first_bits(count), from);
}

/* A vector has two rows. The second is loaded straight into its upper half, from four places before its start. */
INLINE vf64 load_band_f32(const f32 *from, int64_t step, int vector, int64_t count) {
    const f32 *row = from + 2 * vector * step;
    if (__builtin_constant_p(step) && step == 4) return load_f32_as_f64(row);
    if (__builtin_constant_p(count) && count == 4) return _mm512_cvtps_pd(_mm256_loadu2_m128(row + step, row));
    const void *before = (const void *)((uintptr_t)(row + step) - 4 * sizeof(f32));
    return _mm512_cvtps_pd(_mm256_mask_loadu_ps(some_f32(row, count), (__mmask8)(first_bits(count) << 4), before));
}

INLINE vf64 load_band_f64(const f64 *from, int64_t step, int vector, int64_t count) {
    const f64 *row = from + 2 * vector * step;
    if (__builtin_constant_p(step) && step == 4) return *(const vf64 *)row;
    if (__builtin_constant_p(count) && count == 4)
        return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(row)), _mm256_loadu_pd(row + step), 1);
    const __m256d zeros = _mm256_set1_pd(-0.0);
    const __mmask8 wanted = (__mmask8)first_bits(count);
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_mask_loadu_pd(zeros, wanted, row)),
                              _mm256_mask_loadu_pd(zeros, wanted, row + step), 1);
}

#elif defined(RV_ISA_avx2)

INLINE vf64 load_some_f32(const f32 *from, int64_t count) {
    if (__builtin_constant_p(count) && count == 4) return load_f32_as_f64(from);
    __m128i wanted = _mm_cmpgt_epi32(_mm_set1_epi32((int)count), _mm_setr_epi32(0, 1, 2, 3));
    __m128 padding = _mm_andnot_ps(_mm_castsi128_ps(wanted), _mm_set1_ps(-0.0F));
    return _mm256_cvtps_pd(_mm_or_ps(_mm_maskload_ps(from, wanted), padding));
}

INLINE vf64 load_some_f64(const f64 *from, int64_t count) {
    if (__builtin_constant_p(count) && count == 4) return *(const vf64 *)from;
    return (vf64)load_first_words(from, 2 * (i32)count, (vu8)splat_f64(-0.0));
}

INLINE vf64 load_band_f32(const f32 *from, int64_t step, int vector, int64_t count) {
    return load_some_f32(from + vector * step, count);
}

INLINE vf64 load_band_f64(const f64 *from, int64_t step, int vector, int64_t count) {
    return load_some_f64(from + vector * step, count);
}

#else

/* Up to a vector of elements as f64, and then -0. */
INLINE vf64 load_some_f32(const f32 *from, int64_t count) {
    return count > 1 ? load_f32_as_f64(from) : (vf64){from[0], -0.0};
}

INLINE vf64 load_some_f64(const f64 *from, int64_t count) {
    if (count > 1) return *(const vf64 *)from;
    return (vf64){from[0], -0.0};
}

/* One of the four vectors that hold four places for each of as many rows as there are lanes. The rows are `step` apart,
 * and `count` elements of each fill its first places. */
INLINE vf64 load_band_f32(const f32 *from, int64_t step, int vector, int64_t count) {
    const int first = vector % 2 * 2;
    return count > first ? load_some_f32(from + vector / 2 * step + first, count - first) : splat_f64(-0.0);
}

INLINE vf64 load_band_f64(const f64 *from, int64_t step, int vector, int64_t count) {
    const int first = vector % 2 * 2;
    return count > first ? load_some_f64(from + vector / 2 * step + first, count - first) : splat_f64(-0.0);
}

INLINE vf64 sums_of_two(vf64 a, vf64 b) { return (vf64){a[0], b[0]} + (vf64){a[1], b[1]}; }

/* The sums of every four lanes, added in pairs. */
INLINE vf64 sums_of_four(const vf64 x[4]) { return sums_of_two(sums_of_two(x[0], x[1]), sums_of_two(x[2], x[3])); }

#endif
