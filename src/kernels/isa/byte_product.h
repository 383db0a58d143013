/* Dot products of small integers. A 32-bit lane holds GROUP operands, which are bytes, or i16 where the CPU has no
 * exact product of bytes.
 *
 *     takes_signed_b(a_is_signed)           the one way in which b can be read beside such an a
 *     load_operands(from, flip)             a vector of them from bytes, each XORed with `flip` and taken as unsigned
 *     add_dots(sums, a, b, a_is_signed)     adds to each lane the products of its operands
 *     add_dots_with(sums, group, b, ...)    the same, with one group of a in every lane. It may read the next too.
 *     weave_rows(to, rows, at, flip)        two vectors of groups, each from one column of GROUP rows of bytes */
#pragma once

#include "kernels/simd.h"

#if defined(RV_ISA_avx512)

#define GROUP 4

INLINE bool takes_signed_b(bool a_is_signed) { return !a_is_signed; }

/* Given the intrinsic, gcc 12 copies each sum to another register and back. */
INLINE vu32 add_dots(vu32 sums, vu8 a, vu8 b, bool a_is_signed) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a_is_signed ? b : a), "v"(a_is_signed ? a : b));
    return sums;
}

#elif defined(RV_ISA_avx2)

#define GROUP 2

INLINE bool takes_signed_b(UNUSED bool a_is_signed) { return false; }

INLINE vu8 load_operands(const u8 *from, u8 flip) { return (vu8)(load_u8_as_i16(from) ^ flip); }

INLINE vu32 add_dots(vu32 sums, vu8 a, vu8 b, UNUSED bool a_is_signed) {
    sums += (vu32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
    __asm__("" : "+x"(sums)); /* or gcc does all of a tile's products first, and runs out of registers */
    return sums;
}

#elif defined(RV_ISA_neon) && defined(__ARM_FEATURE_DOTPROD)

#define GROUP 4

INLINE bool takes_signed_b(bool a_is_signed) { return a_is_signed; }

INLINE vu32 add_dots(vu32 sums, vu8 a, vu8 b, bool a_is_signed) {
    if (a_is_signed) return (vu32)vdotq_s32((vi32)sums, (vi8)b, (vi8)a);
    return vdotq_u32(sums, b, a);
}

INLINE vu32 add_dots_with(vu32 sums, const u8 *group, vu8 b, bool a_is_signed) {
    if (a_is_signed) return (vu32)vdotq_lane_s32((vi32)sums, (vi8)b, vld1_s8((const i8 *)group), 0);
    return vdotq_lane_u32(sums, b, vld1_u8(group), 0);
}

INLINE void weave_rows(u8 *to, const u8 *const rows[GROUP], int64_t at, u8 flip) {
    vst4_u8(to, ((uint8x8x4_t){{vld1_u8(rows[0] + at) ^ flip, vld1_u8(rows[1] + at) ^ flip,
                                vld1_u8(rows[2] + at) ^ flip, vld1_u8(rows[3] + at) ^ flip}}));
}

#endif

#if defined(GROUP) && GROUP == 4
INLINE vu8 load_operands(const u8 *from, u8 flip) { return *(const vu8 *)from ^ flip; }
#endif

#if defined(RV_ISA_avx512) || defined(RV_ISA_avx2)

INLINE vu32 add_dots_with(vu32 sums, const u8 *group, vu8 b, bool a_is_signed) {
    return add_dots(sums, splat_element(group, 4), b, a_is_signed);
}

INLINE void weave_rows(u8 *to, const u8 *const rows[GROUP], int64_t at, u8 flip) {
    FULLY_UNROLLED
    for (int v = 0; v < 2; v++) {
        vu32 groups = splat_u32(flip * (GROUP == 4 ? 0x01010101U : 0x00010001U));
        FULLY_UNROLLED
        for (int k = 0; k < GROUP; k++) groups ^= (vu32)load_u8_as_i32(rows[k] + at + v * LANES(u32)) << 32 / GROUP * k;
        ((vu32 *)to)[v] = groups;
    }
}

#endif
