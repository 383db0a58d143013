/* Vector operations that only the product kernel needs. */
#pragma once

#include "kernels/simd.h"

/* A vector's worth of f16 or bf16, at any address. */
INLINE vf32 load_halves_as_f32(const void *from, bool is_bf16) {
#if defined(RV_ISA_avx512)
    __m256i halves = _mm256_loadu_si256(from);
    return is_bf16 ? (vf32)((vu32)_mm512_cvtepu16_epi32(halves) << 16) : (vf32)_mm512_cvtph_ps(halves);
#elif defined(RV_ISA_avx2)
    const __m128i halves = _mm_loadu_si128(from);
    if (is_bf16) return (vf32)((vu32)_mm256_cvtepu16_epi32(halves) << 16);
    vf32 wide;
    __asm__("vcvtph2ps %1, %0" : "=x"(wide) : "xm"(halves)); /* F16C, which came before AVX2 and FMA */
    return wide;
#elif defined(RV_ISA_neon)
    const uint16x4_t halves = vreinterpret_u16_u8(vld1_u8(from));
    return is_bf16 ? (vf32)vshll_n_u16(halves, 16) : (vf32)vcvt_f32_f16(vreinterpret_f16_u16(halves));
#else
    typedef u16 vector_of_halves __attribute__((vector_size(VECTOR_BYTES / 2), aligned(1), may_alias));
    vu32 halves = __builtin_convertvector(*(const vector_of_halves *)from, vu32);
    if (is_bf16) return (vf32)(halves << 16);
    vi32 magnitude = (vi32)(halves & 0x7fff);
    vi32 normal = (magnitude << 13) + (112 << 23) + ((magnitude >= 0x7c00) & 112 << 23);
    vi32 subnormal = (vi32)(__builtin_convertvector(magnitude, vf32) * 0x1p-24F);
    return (vf32)((vu32)SELECT(magnitude < 0x400, subnormal, normal) | (halves & 0x8000) << 16);
#endif
}

/* Sums and differences for loops whose adders are busy with the fold. AMD's cores have multiply-add units beside their
 * adders, and x * 1 + y is exact. Elsewhere the same units do both, and the plain operators serve. */
#if defined(RV_ISA_avx2) || defined(RV_ISA_avx512)

/* Hides a constant, so that the compiler does not turn the multiply-add back into an add. */
INLINE vu8 hidden(vu8 constant) {
    __asm__("" : "+v"(constant));
    return constant;
}

INLINE vf32 add_aside_f32(vf32 x, vf32 y) { return fma_f32(x, (vf32)hidden((vu8)splat_f32(1)), y); }
INLINE vf64 add_aside_f64(vf64 x, vf64 y) { return fma_f64(x, (vf64)hidden((vu8)splat_f64(1)), y); }
INLINE vf32 sub_aside_f32(vf32 x, vf32 y) { return fma_f32(y, (vf32)hidden((vu8)splat_f32(-1)), x); }
INLINE vf64 sub_aside_f64(vf64 x, vf64 y) { return fma_f64(y, (vf64)hidden((vu8)splat_f64(-1)), x); }

#else

INLINE vf32 add_aside_f32(vf32 x, vf32 y) { return x + y; }
INLINE vf64 add_aside_f64(vf64 x, vf64 y) { return x + y; }
INLINE vf32 sub_aside_f32(vf32 x, vf32 y) { return x - y; }
INLINE vf64 sub_aside_f64(vf64 x, vf64 y) { return x - y; }

#endif
