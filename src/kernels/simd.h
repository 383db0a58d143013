/* Vectors for kernels: the compiler's vector types at the instruction set's width, and the few operations that C
 * cannot say, from a thin header per set. Vectors may be loaded from any address: `*(const vf32 *)p`.
 *
 * A kernel is written once in a .inc file, which its .c file includes after `#define T f32` and so on. There V is the
 * vector of T, and TYPED(sum) is sum_f32. */
#pragma once

#include "kernels/dispatch.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define UNUSED __attribute__((unused))
#define TYPED(name) RV_JOIN(name##_, T)
#define V RV_JOIN(v, T)
#define LANES(type) ((int64_t)(VECTOR_BYTES / sizeof(type)))

/* LANE_NUMBERS counts the 32-bit lanes. */
#if defined(RV_ISA_avx512)
#define VECTOR_BYTES 64
#define LANE_NUMBERS ((vi32){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
#elif defined(RV_ISA_avx2)
#define VECTOR_BYTES 32
#define LANE_NUMBERS ((vi32){0, 1, 2, 3, 4, 5, 6, 7})
#else
#define VECTOR_BYTES 16
#define LANE_NUMBERS ((vi32){0, 1, 2, 3})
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
#if defined(RV_ISA_avx512)
#include "kernels/isa/avx512.h"
#elif defined(RV_ISA_avx2)
#include "kernels/isa/avx2.h"
#elif defined(RV_ISA_neon)
#include "kernels/isa/neon.h"
#else
#include "kernels/isa/portable.h"
#endif

#define NAN_LANES(x) ((x) != (x)) // NOLINT(misc-redundant-expression)

/* Lane by lane, `mask ? yes : no`, where `mask` is a comparison's result. */
#if defined(RV_ISA_avx512)
/* In the mask's own type, the compiler sees a choice, and makes it with a mask register. */
#define SELECT(mask, yes, no)                                                                                          \
    ((__typeof__(yes))(((__typeof__(mask))(yes) & (mask)) | ((__typeof__(mask))(no) & ~(mask))))
#else
#define SELECT(mask, yes, no) ((__typeof__(yes))select_bytes((vu8)(mask), (vu8)(yes), (vu8)(no)))
#endif

/* Asks for the memory that a loop, now at these bytes, will reach a little later. That never faults. */
INLINE void look_ahead(const void *at, int64_t bytes) {
    enum { DISTANCE = VECTOR_BYTES == 64 ? 8192 : 2048, LINE = 64 };
#pragma GCC unroll 8
    for (int64_t i = 0; i < bytes; i += LINE) __builtin_prefetch((const void *)((uintptr_t)at + DISTANCE + i));
}
