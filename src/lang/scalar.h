/* Values as a loop's short cut holds them: see shortcut.c. Nothing here raises an error. Where the result would be one,
 * or is not a plain matter, a function returns false and leaves the work to the machine. Tests run random programs both
 * ways, and compare the results. */
#pragma once

#include "lang/table.h"

#include <string.h>

/* One number, or else a value or a part of one that something else holds. */
typedef struct rv_scalar_value {
    union {
        int64_t i; /* of a bool or any integer type */
        double f;  /* of f32 or f64 */
    };
    rv_dtype dtype; /* RV_ANY if it is not one number */
    bool weak;
    /* Only if it is not: */
    bool is_shape;   /* it stands for the shape of `array` */
    uint8_t axis;    /* of a numeric `array`: those before it have been indexed, and `i` is the offset in bytes */
    rv_array *array; /* NULL for a branch that was skipped */
} rv_scalar_value;

static inline bool rv_is_one_number(const rv_scalar_value *x) { return x->dtype != RV_ANY; }
static inline bool rv_scalar_is_true(const rv_scalar_value *x) { return rv_is_float(x->dtype) ? x->f != 0 : x->i != 0; }

/* False for a dtype or a number that the short cut does not hold. */
__attribute__((always_inline)) static inline bool rv_load_scalar(rv_scalar_value *x, const void *element,
                                                                 rv_dtype dtype) {
    union {
        int16_t i16;
        uint16_t u16;
        int32_t i32;
        uint32_t u32;
        float f32;
    } read;
    x->dtype = dtype;
    if (__builtin_expect(dtype == RV_I64 || dtype == RV_F64, true)) return memcpy(&x->i, element, 8);
    switch (dtype) {
    case RV_BOOL: x->i = *(const uint8_t *)element != 0; return true;
    case RV_I8: x->i = (int64_t) * (const int8_t *)element; return true;
    case RV_U8: x->i = *(const uint8_t *)element; return true;
    case RV_I16: memcpy(&read, element, 2), x->i = read.i16; return true;
    case RV_U16: memcpy(&read, element, 2), x->i = read.u16; return true;
    case RV_I32: memcpy(&read, element, 4), x->i = read.i32; return true;
    case RV_U32: memcpy(&read, element, 4), x->i = read.u32; return true;
    case RV_U64: memcpy(&x->i, element, 8); return x->i >= 0;
    case RV_F32: memcpy(&read, element, 4), x->f = read.f32; return true;
    default: return false;
    }
}

static inline void rv_store_scalar(void *element, const rv_scalar_value *x) {
    if (x->dtype >= RV_I64 && x->dtype != RV_F32) {
        memcpy(element, &x->i, 8);
    } else if (x->dtype <= RV_U8) {
        *(uint8_t *)element = (uint8_t)x->i;
    } else if (x->dtype <= RV_U16) {
        memcpy(element, &(uint16_t){(uint16_t)x->i}, 2);
    } else if (x->dtype <= RV_U32) {
        memcpy(element, &(uint32_t){(uint32_t)x->i}, 4);
    } else {
        memcpy(element, &(float){(float)x->f}, 4);
    }
}

/* False if it is NULL, or has still to be computed or read. */
static inline bool rv_take_scalar(rv_scalar_value *x, rv_array *value) {
    if (!value) return false;
    x->weak = value->weak;
    if (rv_is_dense(value) && rv_is_atom(value)) return rv_load_scalar(x, value->data, value->dtype);
    *x = (rv_scalar_value){.dtype = RV_ANY, .weak = value->weak, .array = value};
    return value->kind <= RV_FUNCTION && !value->pending && !value->lazy && !(value->packed && value->rank);
}

/* Overwrites `atom`, which may be NULL, if it is a number that nobody else can see. */
static inline bool rv_overwrite_atom(rv_array *atom, const rv_scalar_value *x) {
    if (!atom || !rv_is_dense(atom) || atom->holds_complex || atom->rank || atom->cell_count || atom->borrowed ||
        rv_holders(atom) != 1)
        return false;
    rv_store_scalar(atom->data, x); /* an array that owns its memory has room for any dtype */
    atom->dtype = x->dtype;
    atom->weak = x->weak;
    return true;
}

/* The first argument takes the result of each of these. */

bool rv_apply_to_scalars(rv_isa isa, rv_op op, rv_scalar_value *args, int count);
/* A built-in, size, shape or cast. */
bool rv_call_on_scalars(rv_isa isa, const rv_row *row, rv_scalar_value *args, int count);
/* Its part at a path (see lang/program.h). */
bool rv_read_scalar_path(rv_scalar_value *x, const char *path, const rv_scalar_value *parts);

/* Overwrites the number at a path in `holder`, if nobody else can see it. */
bool rv_write_scalar_path(rv_array *holder, const char *path, const rv_scalar_value *parts, rv_scalar_value *value);

/* The operators that loops spend their time in, as on i64. A failure leaves `a` as it was. */
__attribute__((always_inline)) static inline bool rv_combine_integers(rv_op op, rv_scalar_value *a, int64_t b) {
    int64_t x = a->i, result = 0;
    rv_dtype dtype = a->dtype;
    bool is_done = true;
    // clang-format off
    switch (op) {
    case RV_ADD: is_done = !__builtin_add_overflow(x, b, &result); break;
    case RV_SUB: is_done = !__builtin_sub_overflow(x, b, &result); break;
    case RV_MUL: is_done = !__builtin_mul_overflow(x, b, &result); break;
    case RV_MOD: if ((is_done = x >= 0 && b > 0)) result = x % b; break;
    case RV_FLOOR_DIV: if ((is_done = x >= 0 && b > 0)) result = x / b; break;
    case RV_MIN: result = rv_lesser(x, b); break;
    case RV_MAX: result = rv_greater(x, b); break;
    case RV_BIT_AND: result = x & b; break;
    case RV_BIT_OR: result = x | b; break;
    case RV_BIT_XOR: result = x ^ b; break;
    case RV_SHIFT_LEFT: is_done = b >= 0 && b < 31 && !__builtin_mul_overflow(x, (int64_t)1 << b, &result); break;
    case RV_SHIFT_RIGHT: if ((is_done = b >= 0 && b < 63)) result = x >> b; break;
    case RV_EQ: result = x == b, dtype = RV_BOOL; break;
    case RV_NE: result = x != b, dtype = RV_BOOL; break;
    case RV_LT: result = x < b, dtype = RV_BOOL; break;
    case RV_LE: result = x <= b, dtype = RV_BOOL; break;
    case RV_GT: result = x > b, dtype = RV_BOOL; break;
    case RV_GE: result = x >= b, dtype = RV_BOOL; break;
    default: return false;
    }
    // clang-format on
    if (is_done) a->i = result, a->dtype = dtype;
    return is_done;
}

/* The same as on f64. */
__attribute__((always_inline)) static inline bool rv_combine_floats(rv_op op, rv_scalar_value *a, double b) {
    switch (op) {
    case RV_ADD: a->f += b; return true;
    case RV_SUB: a->f -= b; return true;
    case RV_MUL: a->f *= b; return true;
    case RV_DIV: a->f /= b; return true;
    case RV_EQ: a->i = a->f == b; break;
    case RV_NE: a->i = a->f != b; break;
    case RV_LT: a->i = a->f < b; break;
    case RV_LE: a->i = a->f <= b; break;
    case RV_GT: a->i = a->f > b; break;
    case RV_GE: a->i = a->f >= b; break;
    default: return false;
    }
    a->dtype = RV_BOOL;
    return true;
}

/* Two i64 or two f64, whose dtypes need no thought. */
__attribute__((always_inline)) static inline bool rv_combine_scalars(rv_op op, rv_scalar_value *a,
                                                                     const rv_scalar_value *b) {
    bool is_done = a->dtype == b->dtype && (a->dtype == RV_I64 ? rv_combine_integers(op, a, b->i)
                                                               : a->dtype == RV_F64 && rv_combine_floats(op, a, b->f));
    if (is_done) a->weak &= b->weak;
    return is_done;
}
