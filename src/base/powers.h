/* Powers of ten to 128 bits, for converting floats to and from decimal. */
#pragma once

#include <stdint.h>

__extension__ typedef unsigned __int128 rv_u128;

enum { RV_LEAST_POWER = -343, RV_GREATEST_POWER = 324 };

/* The leading 128 bits of 10^exponent, rounded down. */
rv_u128 rv_power_of_ten(int exponent);

/* floor(log2(10^exponent)) */
static inline int rv_log2_of_power(int exponent) { return (exponent * 1741647) >> 19; }
