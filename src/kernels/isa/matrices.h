/* Moving a few floats at a time. The portable forms say what they do. */
#pragma once

#include "kernels/isa/lanes.h"

#if defined(RV_ISA_avx512)

INLINE __mmask8 first_doubles(int64_t count) { return (__mmask8)(count < 8 ? (1U << count) - 1 : 0xff); }

INLINE vf64 load_some(const char *from, bool single, int64_t count) {
    if (single) return _mm512_cvtps_pd(_mm256_maskz_loadu_ps(first_doubles(count), from));
    return _mm512_maskz_loadu_pd(first_doubles(count), from);
}

INLINE void store_some(char *to, bool single, int64_t count, vf64 x) {
    if (single)
        _mm256_mask_storeu_ps(to, first_doubles(count), _mm512_cvtpd_ps(x));
    else
        _mm512_mask_storeu_pd(to, first_doubles(count), x);
}

INLINE vf32 load_few_f32(const f32 *from, int64_t count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}
INLINE vf64 load_few_f64(const f64 *from, int64_t count) {
    return _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), from);
}

INLINE vf64 permute_f64(vf64 x, vi64 order) { return _mm512_permutexvar_pd((__m512i)order, x); }
INLINE vf32 permute_f32(vf32 x, vi32 order) { return _mm512_permutexvar_ps((__m512i)order, x); }

#else

/* The first `count` elements of a run of f32 or f64, at least one, and zeros after them. */
INLINE vf64 load_some(const char *from, bool single, int64_t count) {
    if (count >= LANES(f64)) return single ? load_f32_as_f64((const f32 *)from) : (vf64)(*(const vu8 *)from);
#if defined(RV_ISA_avx2)
    if (single)
        return _mm256_cvtps_pd(
            _mm_maskload_ps((const f32 *)from, _mm256_castsi256_si128((__m256i)(LANE_NUMBERS < (i32)count))));
    return (vf64)load_first_words(from, 2 * (i32)count, (vu8){0});
#else
    return (vf64){single ? *(const f32 *)from : *(const f64 *)from};
#endif
}

INLINE void store_some(char *to, bool single, int64_t count, vf64 x) {
    if (count >= LANES(f64) && single) {
        store_f64_as_f32((f32 *)to, x);
    } else if (count >= LANES(f64)) {
        *(vf64 *)to = x;
    } else {
        FULLY_UNROLLED
        for (int i = 0; i < LANES(f64) - 1; i++) {
            if (i < count && single) ((f32 *)to)[i] = (f32)x[i];
            if (i < count && !single) ((f64 *)to)[i] = x[i];
        }
    }
}

/* As load_some, for no more than a vector, with no conversion, and with any values after them. */
INLINE vf64 load_few_f64(const f64 *from, int64_t count) { return load_some((const char *)from, false, count); }

INLINE vf32 load_few_f32(const f32 *from, int64_t count) {
    if (count == LANES(f32)) return *(const vf32 *)from;
#if defined(RV_ISA_avx2)
    return (vf32)load_first_words(from, (i32)count, (vu8){0});
#else
    return (vf32){from[0], from[count > 1], from[count - 1]};
#endif
}

/* Lane i is lane order[i] of x, modulo the number of lanes. */
INLINE vf64 permute_f64(vf64 x, vi64 order) {
    const vu64 halves = (vu64)order << 33 | ((vu64)order << 1 & 0xff) | (u64)1 << 32;
    return (vf64)permute_lanes((vi32)x, (vi32)halves);
}

#endif
