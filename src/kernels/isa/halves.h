/* Conversions between f16 and f32, where the CPU has them. They give the bits of array/half.h. */
#pragma once

#include "kernels/simd.h"

#if defined(RV_ISA_avx2) || defined(RV_ISA_avx512)

/* These are F16C's, which came before AVX2 and FMA. */
#define HALVES_AT_ONCE 8

INLINE void widen_f16s(f32 *out, const u16 *in) {
    __m256 wide;
    __asm__("vcvtph2ps %1, %0" : "=x"(wide) : "xm"(_mm_loadu_si128((const void *)in)));
    _mm256_storeu_ps(out, wide);
}

INLINE void narrow_to_f16s(u16 *out, const f32 *in) {
    __m128i halves;
    __asm__("vcvtps2ph $0, %1, %0" : "=x"(halves) : "x"(_mm256_loadu_ps(in)));
    _mm_storeu_si128((void *)out, halves);
}

#elif defined(RV_ISA_neon)

#define HALVES_AT_ONCE 4

INLINE void widen_f16s(f32 *out, const u16 *in) { vst1q_f32(out, vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(in)))); }
INLINE void narrow_to_f16s(u16 *out, const f32 *in) {
    vst1_u16(out, vreinterpret_u16_f16(vcvt_f16_f32(vld1q_f32(in))));
}

#endif
