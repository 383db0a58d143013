/* Choosing bytes by their positions. A vector is one or two pieces, and each piece of a result draws on the same piece
 * of up to four sources:
 *
 *     shuffle_bytes(sources, count, order)     byte i is byte order[i] % PIECE of source order[i] / PIECE
 *     load_pieces(from, distance)              a vector whose pieces are `distance` apart in memory
 *     store_pieces(to, distance, x)
 *
 * A position past the sources gives 0, unless a piece is 64 bytes. Plain C has nothing as quick, and so lacks these. */
#pragma once

#include "kernels/simd.h"

#if defined(RV_ISA_avx512)

#define PIECE 64

INLINE vu8 shuffle_bytes(const vu8 *sources, int count, vu8 order) {
    const __m512i at = (__m512i)order;
    if (count == 1) return (vu8)_mm512_permutexvar_epi8(at, (__m512i)sources[0]);
    __m512i early = _mm512_permutex2var_epi8((__m512i)sources[0], at, (__m512i)sources[1]);
    if (count == 2) return (vu8)early;
    if (count == 3) return (vu8)_mm512_mask_permutexvar_epi8(early, _mm512_movepi8_mask(at), at, (__m512i)sources[2]);
    __m512i late = _mm512_permutex2var_epi8((__m512i)sources[2], at, (__m512i)sources[3]);
    return (vu8)_mm512_mask_blend_epi8(_mm512_movepi8_mask(at), early, late);
}

#elif defined(RV_ISA_avx2)

#define PIECE 16

INLINE vu8 shuffle_bytes(const vu8 *sources, int count, vu8 order) {
    vu8 result = {0};
    FULLY_UNROLLED
    for (int k = 0; k < count; k++) {
        /* Saturation sets the top bit, which gives 0, for any position outside this source. */
        __m256i at = _mm256_adds_epu8((__m256i)(order - (u8)(PIECE * k)), _mm256_set1_epi8(0x70));
        result |= (vu8)_mm256_shuffle_epi8((__m256i)sources[k], at);
    }
    return result;
}

INLINE vu8 load_pieces(const char *from, int64_t distance) {
    if (__builtin_constant_p(distance) && distance == 0)
        return (vu8)_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)from));
    return (vu8)_mm256_loadu2_m128i((const __m128i *)(from + distance), (const __m128i *)from);
}

INLINE void store_pieces(char *to, int64_t distance, vu8 x) {
    _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128((__m256i)x));
    _mm_storeu_si128((__m128i *)(to + distance), _mm256_extracti128_si256((__m256i)x, 1));
}

#elif defined(RV_ISA_neon)

#define PIECE 16

INLINE vu8 shuffle_bytes(const vu8 *sources, int count, vu8 order) {
    if (count == 1) return vqtbl1q_u8(sources[0], order);
    if (count == 2) return vqtbl2q_u8((uint8x16x2_t){{sources[0], sources[1]}}, order);
    if (count == 3) return vqtbl3q_u8((uint8x16x3_t){{sources[0], sources[1], sources[2]}}, order);
    return vqtbl4q_u8((uint8x16x4_t){{sources[0], sources[1], sources[2], sources[3]}}, order);
}

#elif defined(__wasm_simd128__)

#define PIECE 16

INLINE vu8 shuffle_bytes(const vu8 *sources, int count, vu8 order) {
    vu8 result = {0};
    FULLY_UNROLLED
    for (int k = 0; k < count; k++)
        result |= (vu8)wasm_i8x16_swizzle((v128_t)sources[k], (v128_t)(order - (u8)(PIECE * k)));
    return result;
}

#endif

#ifdef PIECE

#define PIECES (VECTOR_BYTES / PIECE)
/* Each byte's place in its piece. */
#define BYTE_NUMBERS ((vu8)((vu32)LANE_NUMBERS % (PIECE / 4) * 0x04040404 + 0x03020100))

#if PIECES == 1
INLINE vu8 load_pieces(const char *from, UNUSED int64_t distance) { return *(const vu8 *)from; }
INLINE void store_pieces(char *to, UNUSED int64_t distance, vu8 x) { *(vu8 *)to = x; }
#endif

#endif
