/* The vector operations for WebAssembly. They stand in for the portable ones, and give the same results. */
#pragma once

#include <wasm_simd128.h>

#define VECTOR_REGISTERS 16

INLINE vu8 select_bytes(vu8 mask, vu8 yes, vu8 no) { return (mask & yes) | (~mask & no); }

INLINE u64 lane_bits_8(vi8 mask) { return wasm_i8x16_bitmask((v128_t)mask); }
INLINE u32 lane_bits_32(vi32 mask) { return wasm_i32x4_bitmask((v128_t)mask); }
INLINE u32 lane_bits_64(vi64 mask) { return wasm_i64x2_bitmask((v128_t)mask); }
INLINE bool any_bit(vu8 x) { return wasm_v128_any_true((v128_t)x); }

INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return a * b + c; }
INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) { return a * b + c; }

INLINE vf32 quick_min_f32(vf32 a, vf32 b) { return (vf32)wasm_f32x4_pmin((v128_t)b, (v128_t)a); }
INLINE vf32 quick_max_f32(vf32 a, vf32 b) { return (vf32)wasm_f32x4_pmax((v128_t)b, (v128_t)a); }
INLINE vf64 quick_min_f64(vf64 a, vf64 b) { return (vf64)wasm_f64x2_pmin((v128_t)b, (v128_t)a); }
INLINE vf64 quick_max_f64(vf64 a, vf64 b) { return (vf64)wasm_f64x2_pmax((v128_t)b, (v128_t)a); }

INLINE vf64 load_f32_as_f64(const f32 *from) { return (vf64)wasm_f64x2_promote_low_f32x4(wasm_v128_load64_zero(from)); }
INLINE vi16 load_u8_as_i16(const u8 *from) { return (vi16)wasm_u16x8_load8x8(from); }

INLINE vi32 load_u8_as_i32(const u8 *from) {
    return (vi32)wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(from)));
}

INLINE vi64 load_u8_as_i64(const u8 *from) { return (vi64){from[0], from[1]}; }

INLINE vi32 load_spaced_u8_as_i32(const u8 *from, int step) {
    if (step == 1) return load_u8_as_i32(from);
    /* The second half ends at the last element, so that nothing past it is read. */
    v128_t bytes = wasm_v128_load64_lane(from + 3 * step - 7, wasm_v128_load64_zero(from), 1);
    return (vi32)wasm_i8x16_swizzle(bytes, (v128_t)((vi32){0, step, 15 - step, 15} | ~0xff));
}

INLINE void store_f64_as_f32(f32 *to, vf64 wide) {
    wasm_v128_store64_lane(to, wasm_f32x4_demote_f64x2_zero((v128_t)wide), 0);
}

INLINE vi32 narrow_i64_to_i32(vi64 a, vi64 b) { return __builtin_shufflevector((vi32)a, (vi32)b, 0, 2, 4, 6); }

INLINE vu16 narrow_i32_to_u16(vi32 a, vi32 b) {
    return (vu16)wasm_u16x8_narrow_i32x4((v128_t)(a & 0xffff), (v128_t)(b & 0xffff));
}

INLINE vi64 widen_i32_to_i64(vi32 x, int half) {
    return (vi64)(half ? wasm_i64x2_extend_high_i32x4((v128_t)x) : wasm_i64x2_extend_low_i32x4((v128_t)x));
}

INLINE vf64 widen_i32_to_f64(vi32 x, int half) {
    return (vf64)wasm_f64x2_convert_low_i32x4((v128_t)(half ? __builtin_shufflevector(x, x, 2, 3, 2, 3) : x));
}

INLINE vi32 narrow_f64_to_i32(vf64 a, vf64 b) {
    return __builtin_shufflevector((vi32)wasm_i32x4_trunc_sat_f64x2_zero((v128_t)a),
                                   (vi32)wasm_i32x4_trunc_sat_f64x2_zero((v128_t)b), 0, 1, 4, 5);
}

INLINE vi64 multiply_narrow_i64(vi64 a, vi64 b) {
    return (vi64)wasm_i64x2_extmul_low_i32x4((v128_t)narrow_i64_to_i32(a, a), (v128_t)narrow_i64_to_i32(b, b));
}

INLINE vu8 narrow_i16_to_u8(vi16 a, vi16 b) { return (vu8)wasm_u8x16_narrow_i16x8((v128_t)a, (v128_t)b); }

INLINE vu8 narrow_i32_to_u8(const vi32 wide[4]) {
    return narrow_i16_to_u8((vi16)wasm_i16x8_narrow_i32x4((v128_t)wide[0], (v128_t)wide[1]),
                            (vi16)wasm_i16x8_narrow_i32x4((v128_t)wide[2], (v128_t)wide[3]));
}

INLINE void stream_vector(void *to, vu8 x) { *(vu8 *)to = x; }
INLINE void stream_fence(void) {}
