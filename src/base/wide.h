/* Integers of 128 bits, which compilers for 32-bit CPUs lack. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct rv_u128 {
    uint64_t low, high;
} rv_u128;

static inline rv_u128 rv_u128_product(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (rv_u128){(uint64_t)product, (uint64_t)(product >> 64)};
#else
    uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
    uint64_t first = a_high * b_low + (a_low * b_low >> 32), second = a_low * b_high + (uint32_t)first;
    return (rv_u128){a * b, a_high * b_high + (first >> 32) + (second >> 32)};
#endif
}

static inline rv_u128 rv_u128_plus(rv_u128 a, uint64_t b) { return (rv_u128){a.low + b, a.high + (a.low + b < b)}; }

/* a * b / 2^64, rounded down. */
static inline rv_u128 rv_u128_scaled(rv_u128 a, uint64_t b) {
    return rv_u128_plus(rv_u128_product(a.high, b), rv_u128_product(a.low, b).high);
}

/* The rest take them as signed, in two's complement, for exact totals of 64-bit integers. */

static inline rv_u128 rv_u128_widened(uint64_t bits, bool is_unsigned) {
    return (rv_u128){bits, is_unsigned ? 0 : -(bits >> 63)};
}

static inline rv_u128 rv_u128_sum(rv_u128 a, rv_u128 b) {
    return rv_u128_plus((rv_u128){a.low, a.high + b.high}, b.low);
}

static inline rv_u128 rv_u128_difference(rv_u128 a, rv_u128 b) {
    return (rv_u128){a.low - b.low, a.high - b.high - (a.low < b.low)};
}

static inline bool rv_u128_fits(rv_u128 a, bool is_unsigned) {
    return a.high == rv_u128_widened(a.low, is_unsigned).high;
}

/* The nearest double. The magnitude must be under 2^127. */
static inline double rv_u128_to_double(rv_u128 a) {
    if (rv_u128_fits(a, false)) return (double)(int64_t)a.low;
    double sign = a.high >> 63 ? -1 : 1;
    if (sign < 0) a = rv_u128_difference((rv_u128){0, 0}, a);
    if (!a.high) return sign * (double)a.low;
    int spare = __builtin_clzll(a.high);
    uint64_t leading = a.high << spare | a.low >> (64 - spare) | (a.low << spare != 0); /* odd if inexact */
    return sign * (double)leading * (double)((uint64_t)1 << (64 - spare));
}
