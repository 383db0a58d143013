/* Dtypes, and single numbers of any of them. */
#pragma once

#include <ravel/array.h>

enum { RV_DTYPES = RV_ANY };

static inline bool rv_is_float(rv_dtype dtype) { return dtype >= RV_F16 && dtype <= RV_F64; }
static inline bool rv_is_integer(rv_dtype dtype) { return dtype >= RV_I8 && dtype <= RV_U64; }
static inline bool rv_is_signed(rv_dtype dtype) { return rv_is_integer(dtype) && (dtype - RV_I8) % 2 == 0; }
static inline bool rv_is_unsigned(rv_dtype dtype) { return rv_is_integer(dtype) && !rv_is_signed(dtype); }

/* log2 of the size in bytes, which indexes kernels that only move data. */
static inline int rv_width_index(rv_dtype dtype) { return "\0\0\0\1\1\2\2\3\3\1\1\2\3\3"[dtype]; }
static inline int64_t rv_width(rv_dtype dtype) { return (int64_t)1 << rv_width_index(dtype); }

/* The range of an integer or bool dtype. */
static inline uint64_t rv_greatest(rv_dtype dtype) {
    return dtype == RV_BOOL ? 1 : UINT64_MAX >> (64 - 8 * rv_width(dtype) + rv_is_signed(dtype));
}

static inline int64_t rv_least(rv_dtype dtype) { return rv_is_signed(dtype) ? -(int64_t)rv_greatest(dtype) - 1 : 0; }

/* Whether `to` holds every value of `from` exactly. */
bool rv_holds(rv_dtype to, rv_dtype from);

/* The least magnitude that a float dtype rounds to infinity. */
static inline double rv_float_limit(rv_dtype dtype) {
    return dtype == RV_F16 ? 65520 : dtype == RV_BF16 ? 0x1.ffp127 : dtype == RV_F32 ? 0x1.ffffffp127 : __builtin_inf();
}

/* Whether `to` may refuse a value of `from`. An integer type or bool refuses what it cannot hold exactly, and a float
 * type a finite number that it would round to infinity. */
static inline bool rv_may_refuse(rv_dtype to, rv_dtype from) {
    if (!rv_is_float(to)) return !rv_holds(to, from);
    return rv_is_float(from) ? to < from : to == RV_F16 && from >= RV_U16;
}

/* One number, held exactly. */
typedef struct rv_number {
    rv_dtype type; /* RV_I64 (also for bools), RV_U64 (only past the greatest i64) or RV_F64 */
    union {
        int64_t i;
        uint64_t u;
        double f;
    };
} rv_number;

rv_number rv_load_number(const void *element, rv_dtype dtype);
double rv_number_to_float(rv_number number);

enum { RV_UNORDERED = 2 };
/* Exactly -1, 0 or 1, or RV_UNORDERED with a NaN. */
int rv_compare_numbers(rv_number a, rv_number b);
