/* Compressing and expanding a group of GROUP_LANES(width) lanes by as many bits, for each instruction set:
 *
 *     compress_group  writes the lanes whose bits are set, and then anything up to a whole group
 *     expand_group    takes the next of `values` where a bit is set, and the lane of `kept` elsewhere
 *
 * `out` may be `kept`. `stream` allows a store around the cache. */
#pragma once

#include "kernels/simd.h"

#if defined(RV_ISA_avx512)

#define GROUP_LANES(width) (VECTOR_BYTES / (width))

INLINE int64_t count_group(u64 group) { return __builtin_popcountll(group); }

/* In a register, since compressing straight to memory is very slow on Zen 4. */
INLINE void compress_group(void *out, const void *in, u64 group, int width) {
    __m512i x = _mm512_loadu_si512(in);
    *(vu8 *)out = (vu8)(width == 1   ? _mm512_mask_compress_epi8(x, group, x)
                        : width == 2 ? _mm512_mask_compress_epi16(x, (__mmask32)group, x)
                        : width == 4 ? _mm512_mask_compress_epi32(x, (__mmask16)group, x)
                                     : _mm512_mask_compress_epi64(x, (__mmask8)group, x));
}

INLINE void expand_group(void *out, const void *values, const void *kept, u64 group, int width, bool stream) {
    __m512i x = _mm512_loadu_si512(values), old = _mm512_loadu_si512(kept);
    vu8 lanes = (vu8)(width == 1   ? _mm512_mask_expand_epi8(old, group, x)
                      : width == 2 ? _mm512_mask_expand_epi16(old, (__mmask32)group, x)
                      : width == 4 ? _mm512_mask_expand_epi32(old, (__mmask16)group, x)
                                   : _mm512_mask_expand_epi64(old, (__mmask8)group, x));
    if (stream)
        stream_vector(out, lanes);
    else
        *(vu8 *)out = lanes;
}

#else

/* Up to eight bits pick a shuffle from a table:
 *
 *     out[i] = order[i] == KEEP_LANE ? kept[i] : in[order[i]]
 *
 * A NULL `kept` promises that no lane is kept. */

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

#elif defined(__wasm_simd128__)

INLINE v128_t load_group(const void *from, int width) {
    return width == 1 ? wasm_v128_load64_zero(from) : wasm_v128_load(from);
}

INLINE void shuffle_group(void *out, const void *in, const void *kept, const u8 *order, int width, bool stream) {
    (void)stream;
    const vu8 byte = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const vu8 lanes = (vu8)wasm_i8x16_swizzle(wasm_v128_load64_zero(order), (v128_t)(byte / (u8)width));
    vu8 group = (vu8)wasm_i8x16_swizzle(load_group(in, width), (v128_t)(lanes * (u8)width | byte % (u8)width));
    if (kept) group = select_bytes((vu8)((vi8)lanes < 0), (vu8)load_group(kept, width), group);
    if (width == 1)
        wasm_v128_store64_lane(out, (v128_t)group, 0);
    else
        *(vu8 *)out = group;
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

/* For each group of eight bits, the order of a shuffle, with a byte per lane. */
#define IS_SET(group, i) ((u64)(group) >> (i)&1)
#define SET_BELOW(group, i) ((u64)__builtin_popcount((group) % (1 << (i))))
#define COMPRESS_LANE(group, i) (IS_SET(group, i) * (i) << 8 * SET_BELOW(group, i))
#define EXPAND_LANE(group, i) ((IS_SET(group, i) ? SET_BELOW(group, i) : KEEP_LANE) << 8 * (i))
#define ORDER(lane, g)                                                                                                 \
    (lane(g, 0) | lane(g, 1) | lane(g, 2) | lane(g, 3) | lane(g, 4) | lane(g, 5) | lane(g, 6) | lane(g, 7))
#define ORDERS_4(lane, g) ORDER(lane, g), ORDER(lane, g + 1), ORDER(lane, g + 2), ORDER(lane, g + 3)
#define ORDERS_16(lane, g) ORDERS_4(lane, g), ORDERS_4(lane, g + 4), ORDERS_4(lane, g + 8), ORDERS_4(lane, g + 12)
#define ORDERS_64(lane, g) ORDERS_16(lane, g), ORDERS_16(lane, g + 16), ORDERS_16(lane, g + 32), ORDERS_16(lane, g + 48)
#define ORDERS(lane) ORDERS_64(lane, 0), ORDERS_64(lane, 64), ORDERS_64(lane, 128), ORDERS_64(lane, 192)

static const u64 compress_orders[256] = {ORDERS(COMPRESS_LANE)};
static const u64 expand_orders[256] = {ORDERS(EXPAND_LANE)};

/* The set bits of a group. Without an instruction for it, the builtin would be a call. */
INLINE int64_t count_group(u64 group) {
#if defined(__POPCNT__)
    return __builtin_popcountll(group);
#else
#define COUNT_LANE(group, i) ((i) ? 0 : __builtin_popcount(group))
    static const u8 counts[256] = {ORDERS(COUNT_LANE)};
    return counts[group];
#endif
}

INLINE void compress_group(void *out, const void *in, u64 group, int width) {
#if defined(RV_ISA_neon)
    /* So few lanes can have a table of whole shuffles. A lane of 8 bytes is two of 4. */
#define BYTES_OF(g, i) (u32)((ORDER(COMPRESS_LANE, g) >> 8 * (i)&3) * 0x04040404 + 0x03020100)
#define SHUFFLE_OF(g)                                                                                                  \
    { BYTES_OF(g, 0), BYTES_OF(g, 1), BYTES_OF(g, 2), BYTES_OF(g, 3) }
#define SHUFFLES_4(g) SHUFFLE_OF(g), SHUFFLE_OF(g + 1), SHUFFLE_OF(g + 2), SHUFFLE_OF(g + 3)
    static const vu32 fours[] = {SHUFFLES_4(0), SHUFFLES_4(4), SHUFFLES_4(8), SHUFFLES_4(12)};
    static const vu32 eights[] = {SHUFFLE_OF(0), SHUFFLE_OF(3), SHUFFLE_OF(12), SHUFFLE_OF(15)};
    if (width >= 4) {
        vst1q_u8(out, vqtbl1q_u8(vld1q_u8(in), (vu8)(width == 4 ? fours : eights)[group]));
        return;
    }
#endif
    shuffle_group(out, in, NULL, (const u8 *)&compress_orders[group], width, false);
}

INLINE void expand_group(void *out, const void *values, const void *kept, u64 group, int width, bool stream) {
    shuffle_group(out, values, kept, (const u8 *)&expand_orders[group], width, stream);
}

#endif
