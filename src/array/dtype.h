/* Dtypes, and single numbers of any of them. */
#pragma once

#include <ravel/array.h>

/* How many real dtypes there are, which are all that the kernels know. */
enum { RV_DTYPES = RV_ANY };

typedef enum rv_encoding { RV_TRUTH, RV_SIGNED, RV_UNSIGNED, RV_FLOATING, RV_COMPLEX, RV_NO_NUMBER } rv_encoding;

typedef struct rv_dtype_row {
    uint8_t encoding;
    uint8_t width_index; /* log2 of the size in bytes, which indexes kernels that only move data */
} rv_dtype_row;

/* All the properties below follow from these. A value that is no dtype counts as RV_ANY. */
static inline rv_dtype_row rv_dtype_row_of(rv_dtype dtype) {
    static const rv_dtype_row rows[] = {
        [RV_BOOL] = {RV_TRUTH, 0},   [RV_I8] = {RV_SIGNED, 0},     [RV_U8] = {RV_UNSIGNED, 0},
        [RV_I16] = {RV_SIGNED, 1},   [RV_U16] = {RV_UNSIGNED, 1},  [RV_I32] = {RV_SIGNED, 2},
        [RV_U32] = {RV_UNSIGNED, 2}, [RV_I64] = {RV_SIGNED, 3},    [RV_U64] = {RV_UNSIGNED, 3},
        [RV_F16] = {RV_FLOATING, 1}, [RV_BF16] = {RV_FLOATING, 1}, [RV_F32] = {RV_FLOATING, 2},
        [RV_F64] = {RV_FLOATING, 3}, [RV_ANY] = {RV_NO_NUMBER, 3}, [RV_C64] = {RV_COMPLEX, 3},
        [RV_C128] = {RV_COMPLEX, 4}};
    return rows[(unsigned)dtype <= RV_C128 ? dtype : RV_ANY];
}

static inline rv_encoding rv_encoding_of(rv_dtype dtype) { return (rv_encoding)rv_dtype_row_of(dtype).encoding; }
static inline bool rv_is_float(rv_dtype dtype) { return rv_encoding_of(dtype) == RV_FLOATING; }
static inline bool rv_is_signed(rv_dtype dtype) { return rv_encoding_of(dtype) == RV_SIGNED; }
static inline bool rv_is_unsigned(rv_dtype dtype) { return rv_encoding_of(dtype) == RV_UNSIGNED; }
static inline bool rv_is_integer(rv_dtype dtype) { return rv_is_signed(dtype) || rv_is_unsigned(dtype); }
static inline bool rv_is_complex(rv_dtype dtype) { return dtype == RV_C64 || dtype == RV_C128; }
/* Whether an array of numbers can have it. */
static inline bool rv_is_dtype(rv_dtype dtype) { return rv_encoding_of(dtype) != RV_NO_NUMBER; }

/* The dtype of a number's real part, and the complex dtype that holds a float one. */
static inline rv_dtype rv_part_type(rv_dtype dtype) {
    return dtype == RV_C64 ? RV_F32 : dtype == RV_C128 ? RV_F64 : dtype;
}
static inline rv_dtype rv_complex_type(rv_dtype part) { return part == RV_F64 ? RV_C128 : RV_C64; }

static inline int rv_width_index(rv_dtype dtype) { return rv_dtype_row_of(dtype).width_index; }
static inline int64_t rv_width(rv_dtype dtype) { return (int64_t)1 << rv_width_index(dtype); }

/* A float that is stored in 16 bits, and worked on as f32. */
static inline bool rv_is_half(rv_dtype dtype) { return rv_is_float(dtype) && rv_width(dtype) == 2; }
/* A bool, or an integer of under 32 bits, which arithmetic widens to i32. */
static inline bool rv_is_narrow(rv_dtype dtype) { return !rv_is_float(dtype) && rv_width(dtype) < 4; }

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
    if (rv_is_complex(to)) to = rv_part_type(to), from = rv_part_type(from);
    if (rv_is_complex(from)) return true;
    if (!rv_is_float(to)) return !rv_holds(to, from);
    if (rv_is_float(from)) return rv_float_limit(to) < rv_float_limit(from);
    return (double)rv_greatest(from) >= rv_float_limit(to);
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
static inline double rv_number_to_float(rv_number number) {
    return number.type == RV_F64 ? number.f : number.type == RV_I64 ? (double)number.i : (double)number.u;
}

enum { RV_UNORDERED = 2 };
/* Exactly -1, 0 or 1, or RV_UNORDERED with a NaN. */
int rv_compare_numbers(rv_number a, rv_number b);
