/* Powers of ten to 128 bits, for converting floats to and from decimal. */
#pragma once

#include "base/wide.h"

#include <stdatomic.h>

enum { RV_LEAST_POWER = -343, RV_GREATEST_POWER = 324 };

extern rv_u128 rv_powers[RV_GREATEST_POWER - RV_LEAST_POWER + 1];
extern atomic_bool rv_powers_ready;
__attribute__((cold)) void rv_prepare_powers(void);

/* The leading 128 bits of 10^exponent, rounded down. */
static inline rv_u128 rv_power_of_ten(int exponent) {
    if (!atomic_load_explicit(&rv_powers_ready, memory_order_acquire)) rv_prepare_powers();
    return rv_powers[exponent - RV_LEAST_POWER];
}

/* floor(log2(10^exponent)) */
static inline int rv_log2_of_power(int exponent) { return (exponent * 1741647) >> 19; }
