/* The 16-bit floats. Free of branches, so that loops over them vectorise. As in a CPU's own
 * conversions, a NaN becomes quiet and keeps the top of its payload. */
#pragma once

#include <stdint.h>

typedef union rv_float_bits {
    float value;
    uint32_t bits;
} rv_float_bits;

static inline uint32_t rv_bits_of(float value) { return (rv_float_bits){.value = value}.bits; }
static inline float rv_float_of(uint32_t bits) { return (rv_float_bits){.bits = bits}.value; }

static inline float rv_from_bf16(uint16_t half) { return rv_float_of((uint32_t)half << 16); }

static inline uint16_t rv_to_bf16(float value) {
    uint32_t bits = rv_bits_of(value), rounded = bits + 0x7fff + (bits >> 16 & 1);
    return (uint16_t)((value != value ? bits | 0x400000 : rounded) >> 16);
}

static inline float rv_from_f16(uint16_t half) {
    int32_t magnitude = half & 0x7fff;
    uint32_t normal = ((uint32_t)magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
    normal |= magnitude > 0x7c00 ? 0x400000 : 0;
    uint32_t subnormal = rv_bits_of((float)magnitude * 0x1p-24F);
    return rv_float_of((magnitude < 0x400 ? subnormal : normal) | (uint32_t)(half & 0x8000) << 16);
}

static inline uint16_t rv_to_f16(float value) {
    uint32_t bits = rv_bits_of(value);
    int32_t magnitude = (int32_t)(bits & 0x7fffffff);
    /* Adding 0.5 lines a subnormal's bits up at the bottom, and rounds them. */
    int32_t subnormal = (int32_t)rv_bits_of(rv_float_of((uint32_t)magnitude) + 0.5F) - 0x3f000000;
    int32_t normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    int32_t half = magnitude < 113 << 23 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
    return (uint16_t)((magnitude > 0x7f800000 ? 0x7e00 | (bits >> 13 & 0x3ff) : (uint32_t)half) |
                      (bits >> 16 & 0x8000));
}
