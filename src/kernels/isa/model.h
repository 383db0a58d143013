/* The one step of resizing that needs a byte shuffle: out[i] is the weighted sum of the i-th pair of picks. */
#pragma once

#include "kernels/model.h"
#include "kernels/simd.h"

#if defined(RV_ISA_avx2)

INLINE void tap_window(i32 *out, const u8 *window, const rv_tap_group *group) {
    __m128i pairs = _mm_shuffle_epi8(_mm_loadu_si128((const void *)window), _mm_loadu_si64(group->picks));
    __m128i sums = _mm_madd_epi16(_mm_cvtepu8_epi16(pairs), _mm_loadu_si128((const void *)group->weights));
    _mm_storeu_si128((void *)out, sums);
}

#elif defined(RV_ISA_neon)

INLINE void tap_window(i32 *out, const u8 *window, const rv_tap_group *group) {
    int16x8_t pairs = vreinterpretq_s16_u16(vmovl_u8(vqtbl1_u8(vld1q_u8(window), vld1_u8(group->picks))));
    int16x8_t weights = vld1q_s16(group->weights);
    vst1q_s32(out, vpaddq_s32(vmull_s16(vget_low_s16(pairs), vget_low_s16(weights)), vmull_high_s16(pairs, weights)));
}

#else

INLINE void tap_window(i32 *restrict out, const u8 *window, const rv_tap_group *group) {
#pragma GCC unroll 4
    for (int i = 0; i < 2 * RV_TAP_LANES; i += 2)
        out[i / 2] = window[group->picks[i]] * group->weights[i] + window[group->picks[i + 1]] * group->weights[i + 1];
}

#endif
