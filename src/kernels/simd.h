/* Vectors for kernels: the compiler's vector types at the instruction set's width, and the few operations that C
 * cannot say, from a thin header per set. Vectors may be loaded from any address: `*(const vf32 *)p`.
 *
 * A kernel is written once in a .inc file, which its .c file includes after `#define T f32` and so on. There V is the
 * vector of T, VU that of its bits, and TYPED(sum) is sum_f32. */
#pragma once

#include "kernels/rules/types.h"

#define UNUSED __attribute__((unused))
#define V JOIN(v, T)
#define VU TYPED(vector_bits_for)
#define LANES(type) ((int64_t)(VECTOR_BYTES / sizeof(type)))

/* Given a count, clang would unroll a loop before inlining has made its bounds constant. */
#if defined(__clang__)
#define FULLY_UNROLLED _Pragma("clang loop unroll(full)")
#else
#define FULLY_UNROLLED _Pragma("GCC unroll 32")
#endif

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

#define DEFINE_TYPE(type)                                                                                              \
    typedef type v##type __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));                            \
    typedef bits_for_##type vector_bits_for_##type __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));  \
    INLINE v##type splat_##type(type x) { return x - (v##type){0}; }

DEFINE_TYPE(b8)
DEFINE_TYPE(i8)
DEFINE_TYPE(u8)
DEFINE_TYPE(i16)
DEFINE_TYPE(u16)
DEFINE_TYPE(i32)
DEFINE_TYPE(u32)
DEFINE_TYPE(i64)
DEFINE_TYPE(u64)
DEFINE_TYPE(f32)
DEFINE_TYPE(f64)

/* Each header defines the same names. The portable one says what they do. */
#if defined(RV_ISA_avx512)
#include "kernels/isa/avx512.h"
#elif defined(RV_ISA_avx2)
#include "kernels/isa/avx2.h"
#elif defined(RV_ISA_neon)
#include "kernels/isa/neon.h"
#elif defined(__wasm_simd128__)
#include "kernels/isa/wasm.h"
#else
#include "kernels/isa/portable.h"
#endif

#ifndef HAS_MASKS
/* Under a vector's bytes, as two moves that may overlap. */
INLINE void copy_few(void *to, const void *from, size_t bytes) {
    char *out = (char *)to;
    const char *in = (const char *)from;
    if (VECTOR_BYTES > 16 && bytes >= 16)
        memcpy(out, in, 16), memcpy(out + bytes - 16, in + bytes - 16, 16);
    else if (bytes >= 8)
        memcpy(out, in, 8), memcpy(out + bytes - 8, in + bytes - 8, 8);
    else if (bytes >= 4)
        memcpy(out, in, 4), memcpy(out + bytes - 4, in + bytes - 4, 4);
    else if (bytes >= 1)
        out[0] = in[0], out[bytes / 2] = in[bytes / 2], out[bytes - 1] = in[bytes - 1];
}

/* The first `bytes` of a vector, or all of it if there are more, without touching memory past them. */
INLINE vu8 load_first(const void *from, int64_t bytes, vu8 rest) {
    if (bytes >= VECTOR_BYTES) return *(const vu8 *)from;
#ifdef HAS_WORD_MASKS
    if (bytes % 4 == 0) return load_first_words(from, (i32)bytes / 4, rest);
#endif
    copy_few(&rest, from, (size_t)bytes % VECTOR_BYTES);
    return rest;
}

INLINE void store_first(void *to, int64_t bytes, vu8 x) {
    if (bytes >= VECTOR_BYTES)
        *(vu8 *)to = x;
    else
        copy_few(to, &x, (size_t)bytes % VECTOR_BYTES);
}
#endif

/* One element, of any width and alignment, in every lane. */
INLINE vu8 splat_element(const void *element, int width) {
    u16 two;
    u32 four;
    u64 eight;
    if (width == 4) return memcpy(&four, element, 4), (vu8)splat_u32(four);
    if (width == 8) return memcpy(&eight, element, 8), (vu8)splat_u64(eight);
    if (width == 2) return memcpy(&two, element, 2), (vu8)splat_u16(two);
    return splat_u8(*(const u8 *)element);
}

/* Bytes, in lanes of 2, 4 or 8. */
INLINE vu8 load_u8_as(const u8 *from, int width) {
    return width == 2 ? (vu8)load_u8_as_i16(from) : width == 4 ? (vu8)load_u8_as_i32(from) : (vu8)load_u8_as_i64(from);
}

/* The reverse, saturating, from as many vectors as a lane has bytes. Lanes of 8 must fit an i32. */
INLINE vu8 narrow_to_u8(const vu8 *wide, int width) {
    if (width == 2) return narrow_i16_to_u8((vi16)wide[0], (vi16)wide[1]);
#ifdef RV_ISA_avx2
    if (width == 8) return narrow_i64_to_u8((const vi64 *)wide);
#endif
    vi32 words[4];
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++)
        words[k] = width == 4 ? (vi32)wide[k] : narrow_i64_to_i32((vi64)wide[2 * k], (vi64)wide[2 * k + 1]);
    return narrow_i32_to_u8(words);
}

/* Whether any lane of 4 or 8 bytes has its top bit set, as a fault does. */
INLINE bool any_top_bit(vu8 x, int width) {
    if (width < 4) return false;
    return (width == 4 ? lane_bits_32((vi32)x) : lane_bits_64((vi64)x)) != 0;
}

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
    for (int64_t i = 0; i < bytes; i += LINE) __builtin_prefetch((const void *)((uintptr_t)at + DISTANCE + (size_t)i));
}
