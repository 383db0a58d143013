/* Vectors for kernels: the compiler's vector types at the instruction set's width, and the few operations that C
 * cannot say, from a thin header per set. Vectors may be loaded from any address: `*(const vf32 *)p`.
 *
 * A kernel is written once in a .inc file, which its .c file includes after `#define T f32` and so on. There V is the
 * vector of T, and TYPED(sum) is sum_f32. */
#pragma once

#include "kernels/dispatch.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define TYPED(name) RV_JOIN(name##_, T)
#define V RV_JOIN(v, T)
#define LANES(type) ((int64_t)(VECTOR_BYTES / sizeof(type)))

#if defined(RV_ISA_avx2)
#define VECTOR_BYTES 32
#elif !defined(VECTOR_BYTES)
#define VECTOR_BYTES 16
#endif

#define DEFINE_TYPE(name, type)                                                                                        \
    typedef type name;                                                                                                 \
    typedef type v##name __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));                            \
    INLINE v##name splat_##name(name x) { return x - (v##name){0}; }

DEFINE_TYPE(i8, int8_t)
DEFINE_TYPE(u8, uint8_t)
DEFINE_TYPE(i16, int16_t)
DEFINE_TYPE(u16, uint16_t)
DEFINE_TYPE(i32, int32_t)
DEFINE_TYPE(u32, uint32_t)
DEFINE_TYPE(i64, int64_t)
DEFINE_TYPE(u64, uint64_t)
DEFINE_TYPE(f32, float)
DEFINE_TYPE(f64, double)

/* Each header defines the same names. The portable one says what they do. */
#if defined(RV_ISA_avx2)
#include "kernels/isa/avx2.h"
#elif defined(RV_ISA_neon)
#include "kernels/isa/neon.h"
#else
#include "kernels/isa/portable.h"
#endif

/* Lane by lane, `mask ? yes : no`, where `mask` is a comparison's result. */
#define SELECT(mask, yes, no) ((__typeof__(yes))select_bytes((vu8)(mask), (vu8)(yes), (vu8)(no)))
