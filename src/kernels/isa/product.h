/* Sums and differences for loops whose adders are busy with the fold. AMD's cores have multiply-add units beside their
 * adders, and x * 1 + y is exact. Elsewhere the same units do both, and the plain operators serve. */
#pragma once

#include "kernels/simd.h"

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
