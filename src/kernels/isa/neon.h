/* The vector operations for 64-bit Arm. */
#pragma once

#include <arm_neon.h>

#define VECTOR_REGISTERS 32

INLINE vu8 select_bytes(vu8 mask, vu8 yes, vu8 no) { return vbslq_u8(mask, yes, no); }

INLINE u64 lane_bits_8(vi8 mask) {
    uint8x16_t bits = (vu8)(mask < 0) & (vu8){1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    return vaddv_u8(vget_low_u8(bits)) | (u64)vaddv_u8(vget_high_u8(bits)) << 8;
}

INLINE u32 lane_bits_32(vi32 mask) { return vaddvq_u32((vu32)(mask < 0) & (vu32){1, 2, 4, 8}); }
INLINE u32 lane_bits_64(vi64 mask) { return (u32)(mask[0] < 0) | (u32)(mask[1] < 0) << 1; }
INLINE bool any_bit(vu8 x) { return vmaxvq_u32((vu32)x) != 0; }

#define HAS_FMA
INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return vfmaq_f32(c, a, b); }
INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) { return vfmaq_f64(c, a, b); }

INLINE vf32 quick_min_f32(vf32 a, vf32 b) { return vminq_f32(a, b); }
INLINE vf32 quick_max_f32(vf32 a, vf32 b) { return vmaxq_f32(a, b); }
INLINE vf64 quick_min_f64(vf64 a, vf64 b) { return vminq_f64(a, b); }
INLINE vf64 quick_max_f64(vf64 a, vf64 b) { return vmaxq_f64(a, b); }

INLINE vf64 load_f32_as_f64(const f32 *from) { return vcvt_f64_f32(vld1_f32(from)); }

INLINE vi32 load_u8_as_i32(const u8 *from) {
    u32 four;
    memcpy(&four, from, sizeof four);
    return (vi32)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four))));
}

INLINE vi16 load_u8_as_i16(const u8 *from) { return (vi16)vmovl_u8(vld1_u8(from)); }
INLINE vi64 load_u8_as_i64(const u8 *from) { return (vi64){from[0], from[1]}; }

INLINE vi32 load_spaced_u8_as_i32(const u8 *from, int step) {
    if (step == 1) return load_u8_as_i32(from);
    /* The second half ends at the last element, so that nothing past it is read. */
    uint8x16_t bytes = vcombine_u8(vld1_u8(from), vld1_u8(from + 3 * step - 7));
    return (vi32)vqtbl1q_u8(bytes, (vu8)((vi32){0, step, 15 - step, 15} | ~0xff));
}

INLINE void store_f64_as_f32(f32 *to, vf64 wide) { vst1_f32(to, vcvt_f32_f64(wide)); }

INLINE vi32 narrow_i64_to_i32(vi64 a, vi64 b) { return vuzp1q_s32((vi32)a, (vi32)b); }
INLINE vu16 narrow_i32_to_u16(vi32 a, vi32 b) { return vuzp1q_u16((vu16)a, (vu16)b); }
INLINE vi64 widen_i32_to_i64(vi32 x, int half) { return half ? vmovl_high_s32(x) : vmovl_s32(vget_low_s32(x)); }
INLINE vf64 widen_i32_to_f64(vi32 x, int half) { return vcvtq_f64_s64(widen_i32_to_i64(x, half)); }
INLINE vi32 narrow_f64_to_i32(vf64 a, vf64 b) { return narrow_i64_to_i32(vcvtq_s64_f64(a), vcvtq_s64_f64(b)); }
INLINE vi64 multiply_narrow_i64(vi64 a, vi64 b) { return vmull_s32(vmovn_s64(a), vmovn_s64(b)); }

INLINE vu8 narrow_i32_to_u8(const vi32 wide[4]) {
    int16x8_t low = vqmovn_high_s32(vqmovn_s32(wide[0]), wide[1]);
    int16x8_t high = vqmovn_high_s32(vqmovn_s32(wide[2]), wide[3]);
    return vqmovun_high_s16(vqmovun_s16(low), high);
}

INLINE vu8 narrow_i16_to_u8(vi16 a, vi16 b) { return vqmovun_high_s16(vqmovun_s16(a), b); }

/* Arm cores notice a run of whole-line writes, and stream it themselves. */
INLINE void stream_vector(void *to, vu8 x) { *(vu8 *)to = x; }
INLINE void stream_fence(void) {}
