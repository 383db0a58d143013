/* For transposing bytes in vectors of several 16-byte pieces. Other instruction sets lack these.
 *
 *     load_rows(from, distance)    a vector whose pieces are `distance` apart in memory
 *     zip_bytes(out, a, b)         in each piece, the lower halves of a and b interleaved, and then the upper */
#pragma once

#include "kernels/simd.h"

#if defined(RV_ISA_avx512)

#define HAS_ZIP
INLINE vu8 load_rows(const char *from, int64_t distance) {
    __m512i rows = _mm512_castsi128_si512(_mm_loadu_si128((const void *)from));
    rows = _mm512_inserti32x4(rows, _mm_loadu_si128((const void *)(from + distance)), 1);
    rows = _mm512_inserti32x4(rows, _mm_loadu_si128((const void *)(from + 2 * distance)), 2);
    return (vu8)_mm512_inserti32x4(rows, _mm_loadu_si128((const void *)(from + 3 * distance)), 3);
}

INLINE void zip_bytes(vu8 out[2], vu8 a, vu8 b) {
    out[0] = (vu8)_mm512_unpacklo_epi8((__m512i)a, (__m512i)b);
    out[1] = (vu8)_mm512_unpackhi_epi8((__m512i)a, (__m512i)b);
}

#elif defined(RV_ISA_avx2)

#define HAS_ZIP
INLINE vu8 load_rows(const char *from, int64_t distance) {
    return (vu8)_mm256_loadu2_m128i((const void *)(from + distance), (const void *)from);
}

INLINE void zip_bytes(vu8 out[2], vu8 a, vu8 b) {
    out[0] = (vu8)_mm256_unpacklo_epi8((__m256i)a, (__m256i)b);
    out[1] = (vu8)_mm256_unpackhi_epi8((__m256i)a, (__m256i)b);
}

#endif
