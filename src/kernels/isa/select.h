/* A shuffle of up to eight lanes in an order chosen at run time, for each instruction set:
 *
 *     out[i] = order[i] == KEEP_LANE ? kept[i] : in[order[i]]      for i < GROUP_LANES(width)
 *
 * A NULL `kept` promises that no lane is kept. `out` may be `kept`. `stream` allows a store around the cache. */
#pragma once

#include "kernels/simd.h"

#define KEEP_LANE 0x80
#define GROUP_LANES(width) ((width)*8 < VECTOR_BYTES ? 8 : VECTOR_BYTES / (width))

#if defined(RV_ISA_avx2)

INLINE __m128i load_narrow_group(const void *from, int width) {
    return width == 1 ? _mm_loadu_si64(from) : _mm_loadu_si128(from);
}

INLINE void shuffle_narrow_group(void *out, const void *in, const void *kept, const u8 *order, int width) {
    __m128i bytes = _mm_loadu_si64(order);
    if (width == 2) {
        /* Saturation leaves the top bit of KEEP_LANE set. */
        bytes = _mm_adds_epu8(bytes, bytes);
        bytes = _mm_unpacklo_epi8(bytes, _mm_or_si128(bytes, _mm_set1_epi8(1)));
    }
    __m128i group = _mm_shuffle_epi8(load_narrow_group(in, width), bytes);
    if (kept) group = _mm_blendv_epi8(group, load_narrow_group(kept, width), bytes);
    if (width == 1)
        _mm_storeu_si64(out, group);
    else
        _mm_storeu_si128(out, group);
}

INLINE void shuffle_group(void *out, const void *in, const void *kept, const u8 *order, int width, bool stream) {
    if (width < 4) {
        shuffle_narrow_group(out, in, kept, order, width);
        return;
    }
    /* Widened with its sign, KEEP_LANE is also the mask of the blend. */
    vi32 lanes = (vi32)_mm256_cvtepi8_epi32(_mm_loadu_si64(order));
    if (width == 8) {
        lanes = (vi32)_mm256_shuffle_epi32(_mm256_cvtepi8_epi64(_mm_loadu_si32(order)), _MM_SHUFFLE(2, 2, 0, 0));
        lanes = lanes + lanes + (vi32){0, 1, 0, 1, 0, 1, 0, 1};
    }
    vu8 group = (vu8)_mm256_permutevar8x32_epi32(_mm256_loadu_si256(in), (__m256i)lanes);
    if (kept) group = (vu8)_mm256_blendv_ps((__m256)group, (__m256) * (const vu8 *)kept, (__m256)lanes);
    if (stream)
        stream_vector(out, group);
    else
        *(vu8 *)out = group;
}

#elif defined(RV_ISA_neon)

INLINE void shuffle_group(void *out, const void *in, const void *kept, const u8 *order, int width, bool stream) {
    (void)stream;
    /* A table extension leaves alone each byte whose index is out of range, as KEEP_LANE is. */
    if (width == 1) {
        vst1_u8(out, vtbx1_u8(vld1_u8(kept ? kept : in), vld1_u8(in), vld1_u8(order)));
        return;
    }
    const vu8 byte = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vu8 lanes = vqtbl1q_u8(vcombine_u8(vld1_u8(order), vdup_n_u8(0)), byte / (u8)width);
    vu8 bytes = vqshlq_u8(lanes, vdupq_n_s8((i8)__builtin_ctz(width))) | byte % (u8)width;
    vst1q_u8(out, vqtbx1q_u8(vld1q_u8(kept ? kept : in), vld1q_u8(in), bytes));
}

#else

INLINE void shuffle_group(void *out, const void *in, const void *kept, const u8 *order, int width, bool stream) {
    (void)stream;
    /* Indexing a pair of sources, in place of a choice, leaves no branch to mispredict. */
    const char *sources[2] = {in, kept};
    const int lanes = GROUP_LANES(width);
#pragma GCC unroll 8
    for (int i = 0; i < lanes; i++) {
        int keep = kept && order[i] == KEEP_LANE;
        memmove((char *)out + i * width, sources[keep] + (order[i] + keep * (i - KEEP_LANE)) * width, width);
    }
}

#endif
