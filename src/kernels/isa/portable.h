/* The vector operations in plain C, for any CPU. */
#pragma once

#define VECTOR_REGISTERS 16

INLINE vu8 select_bytes(vu8 mask, vu8 yes, vu8 no) { return (mask & yes) | (~mask & no); }

/* Bit i is the top bit of lane i. */
INLINE u64 lane_bits_8(vi8 mask) {
    u64 bits = 0;
    for (int i = 0; i < LANES(u64); i++)
        bits |= ((((vu64)mask)[i] & 0x8080808080808080) * 0x2040810204081 >> 56) << 8 * i;
    return bits;
}

INLINE u32 lane_bits_32(vi32 mask) {
    u32 bits = 0;
    for (int i = 0; i < LANES(i32); i++) bits |= (u32)(mask[i] < 0) << i;
    return bits;
}

INLINE u32 lane_bits_64(vi64 mask) {
    u32 bits = 0;
    for (int i = 0; i < LANES(i64); i++) bits |= (u32)(mask[i] < 0) << i;
    return bits;
}

INLINE bool any_bit(vu8 x) {
    u64 bits = 0;
    for (int i = 0; i < LANES(u64); i++) bits |= ((vu64)x)[i];
    return bits != 0;
}

/* a * b + c, rounded once where a header defines HAS_FMA. */
INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) { return a * b + c; }
INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) { return a * b + c; }

/* The cheapest minimum and maximum. A NaN in b comes through; with one in a, or two zeros, either may come back. */
INLINE vf32 quick_min_f32(vf32 a, vf32 b) { return (vf32)select_bytes((vu8)(a < b), (vu8)a, (vu8)b); }
INLINE vf32 quick_max_f32(vf32 a, vf32 b) { return (vf32)select_bytes((vu8)(a > b), (vu8)a, (vu8)b); }
INLINE vf64 quick_min_f64(vf64 a, vf64 b) { return (vf64)select_bytes((vu8)(a < b), (vu8)a, (vu8)b); }
INLINE vf64 quick_max_f64(vf64 a, vf64 b) { return (vf64)select_bytes((vu8)(a > b), (vu8)a, (vu8)b); }

/* One vector of the wide type from narrow elements. */
INLINE vf64 load_f32_as_f64(const f32 *from) {
    vf64 wide = {0};
    for (int i = 0; i < LANES(f64); i++) wide[i] = from[i];
    return wide;
}

INLINE vi16 load_u8_as_i16(const u8 *from) {
    typedef u8 narrow __attribute__((vector_size(LANES(i16)), aligned(1), may_alias));
    return __builtin_convertvector(*(const narrow *)from, vi16);
}

INLINE vi32 load_u8_as_i32(const u8 *from) {
    typedef u16 narrow __attribute__((vector_size(2 * LANES(i32))));
    u32 four;
    memcpy(&four, from, sizeof four);
    vu32 bytes = {four};
    vi16 halves = load_u8_as_i16((const u8 *)&bytes);
    narrow first;
    memcpy(&first, &halves, sizeof first);
    return __builtin_convertvector(first, vi32);
}

INLINE vi64 load_u8_as_i64(const u8 *from) { return (vi64){from[0], from[1]}; }

/* From every `step`th byte, which is 1, 3 or 4. */
INLINE vi32 load_spaced_u8_as_i32(const u8 *from, int step) {
    if (step == 1) return load_u8_as_i32(from);
    vi32 wide = {0};
#pragma GCC unroll 16
    for (int i = 0; i < LANES(i32); i++) wide[i] = from[i * step];
    return wide;
}

INLINE void store_f64_as_f32(f32 *to, vf64 wide) {
    for (int i = 0; i < LANES(f64); i++) to[i] = (f32)wide[i];
}

/* The low halves of the lanes of two vectors, in order. */
INLINE vi32 narrow_i64_to_i32(vi64 a, vi64 b) {
    vi32 halves = {0};
#pragma GCC unroll 8
    for (int i = 0; i < LANES(i64); i++) halves[i] = (i32)a[i], halves[LANES(i64) + i] = (i32)b[i];
    return halves;
}

INLINE vu16 narrow_i32_to_u16(vi32 a, vi32 b) {
    vu16 halves = {0};
#pragma GCC unroll 16
    for (int i = 0; i < LANES(i32); i++) halves[i] = (u16)a[i], halves[LANES(i32) + i] = (u16)b[i];
    return halves;
}

/* The first (0) or second (1) half of the lanes. */
INLINE vi64 widen_i32_to_i64(vi32 x, int half) {
    vi64 wide = {0};
#pragma GCC unroll 8
    for (int i = 0; i < LANES(i64); i++) wide[i] = x[half * LANES(i64) + i];
    return wide;
}

INLINE vf64 widen_i32_to_f64(vi32 x, int half) { return __builtin_convertvector(widen_i32_to_i64(x, half), vf64); }

/* The lanes of two vectors, which must be in range, truncated. */
INLINE vi32 narrow_f64_to_i32(vf64 a, vf64 b) {
    vi32 whole = {0};
#pragma GCC unroll 8
    for (int i = 0; i < LANES(f64); i++) whole[i] = (i32)a[i], whole[LANES(f64) + i] = (i32)b[i];
    return whole;
}

/* The products of lanes that each fit an i32. */
INLINE vi64 multiply_narrow_i64(vi64 a, vi64 b) { return a * b; }

/* The lanes of four vectors, in order, saturated to bytes. */
INLINE vu8 narrow_i32_to_u8(const vi32 wide[4]) {
    vu8 bytes = {0};
    for (int i = 0; i < LANES(u8); i++) {
        i32 x = wide[i / LANES(i32)][i % LANES(i32)];
        bytes[i] = (u8)(x < 0 ? 0 : x > 255 ? 255 : x);
    }
    return bytes;
}

/* The same from two vectors. */
INLINE vu8 narrow_i16_to_u8(vi16 a, vi16 b) {
    i16 wide[LANES(u8)];
    u8 bytes[LANES(u8)];
    *(vi16 *)wide = a, *(vi16 *)(wide + LANES(i16)) = b;
    for (int i = 0; i < LANES(u8); i++) {
        i16 above = wide[i] < 0 ? 0 : wide[i];
        bytes[i] = (u8)(above > 255 ? 255 : above);
    }
    return *(vu8 *)bytes;
}

/* A store that bypasses the cache, to an address aligned to the vector. End a run of them with stream_fence. */
INLINE void stream_vector(void *to, vu8 x) { *(vu8 *)to = x; }
INLINE void stream_fence(void) {}
