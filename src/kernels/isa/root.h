/* The square root of each lane. */
#pragma once

#include "kernels/simd.h"

#include <math.h>

#if defined(RV_ISA_avx512)
INLINE vf32 root_f32(vf32 x) { return _mm512_sqrt_ps(x); }
INLINE vf64 root_f64(vf64 x) { return _mm512_sqrt_pd(x); }
#elif defined(RV_ISA_avx2)
INLINE vf32 root_f32(vf32 x) { return _mm256_sqrt_ps(x); }
INLINE vf64 root_f64(vf64 x) { return _mm256_sqrt_pd(x); }
#elif defined(RV_ISA_neon)
INLINE vf32 root_f32(vf32 x) { return vsqrtq_f32(x); }
INLINE vf64 root_f64(vf64 x) { return vsqrtq_f64(x); }
#else
INLINE vf32 root_f32(vf32 x) { return (vf32){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])}; }
INLINE vf64 root_f64(vf64 x) { return (vf64){sqrt(x[0]), sqrt(x[1])}; }
#endif
