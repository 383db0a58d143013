#include "array/dtype.h"
#include "array/half.h"
#include "base/context.h"

#include <string.h>

static const char *const names[] = {
    [RV_BOOL] = "bool", [RV_I8] = "i8",   [RV_U8] = "u8",   [RV_I16] = "i16",  [RV_U16] = "u16",   [RV_I32] = "i32",
    [RV_U32] = "u32",   [RV_I64] = "i64", [RV_U64] = "u64", [RV_F16] = "f16",  [RV_BF16] = "bf16", [RV_F32] = "f32",
    [RV_F64] = "f64",   [RV_ANY] = "any", [RV_C64] = "c64", [RV_C128] = "c128"};

size_t rv_dtype_size(rv_dtype dtype) { return rv_is_dtype(dtype) ? (size_t)rv_width(dtype) : 0; }
const char *rv_dtype_name(rv_dtype dtype) { return (unsigned)dtype < RV_COUNT(names) ? names[dtype] : "unknown"; }

rv_dtype rv_dtype_named(rv_ctx *cx, const char *name) {
    for (int dtype = 0; name && dtype < RV_COUNT(names); dtype++)
        if (dtype != RV_ANY && strcmp(name, names[dtype]) == 0) return (rv_dtype)dtype;
    rv_fail(cx, RV_ERROR_TYPE,
            "unknown dtype \"%.40s\"; use bool i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 c64 or c128",
            name ? name : "");
    return RV_ANY;
}

bool rv_holds(rv_dtype to, rv_dtype from) {
    if (to == from || from == RV_BOOL) return true;
    if (rv_is_complex(to)) return rv_holds(rv_part_type(to), rv_part_type(from));
    if (rv_is_complex(from)) return false;
    if (rv_is_float(to)) return rv_width(to) > rv_width(from);
    return !rv_is_float(from) && rv_least(to) <= rv_least(from) && rv_greatest(to) >= rv_greatest(from);
}

static rv_number whole(int64_t value) { return (rv_number){.type = RV_I64, .i = value}; }
static rv_number real(double value) { return (rv_number){.type = RV_F64, .f = value}; }

rv_number rv_load_number(const void *element, rv_dtype dtype) {
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        double f64;
    } raw = {.u64 = 0};
    switch (rv_width(dtype)) {
    case 1: memcpy(&raw, element, 1); break;
    case 2: memcpy(&raw, element, 2); break;
    case 4: memcpy(&raw, element, 4); break;
    default: memcpy(&raw, element, 8);
    }
    switch (dtype) {
    case RV_BOOL: return whole(raw.u8 != 0);
    case RV_I8: return whole((int8_t)raw.u8);
    case RV_U8: return whole(raw.u8);
    case RV_I16: return whole((int16_t)raw.u16);
    case RV_U16: return whole(raw.u16);
    case RV_I32: return whole((int32_t)raw.u32);
    case RV_U32: return whole(raw.u32);
    case RV_I64: return whole((int64_t)raw.u64);
    case RV_U64: return (rv_number){.type = raw.u64 > INT64_MAX ? RV_U64 : RV_I64, .u = raw.u64};
    case RV_F16: return real(rv_from_f16(raw.u16));
    case RV_BF16: return real(rv_from_bf16(raw.u16));
    case RV_F32: return real(rv_float_of(raw.u32));
    default: return real(raw.f64);
    }
}

int rv_compare_numbers(rv_number a, rv_number b) {
    double x = rv_number_to_float(a), y = rv_number_to_float(b);
    if (x != y) return x < y ? -1 : x > y ? 1 : RV_UNORDERED;
    if (a.type == RV_F64 && b.type == RV_F64) return 0;
    /* They round to the same float, so both are whole and of one sign: their bits compare as unsigned. */
    if (x == 0x1p64 && (a.type == RV_F64 || b.type == RV_F64)) return a.type == RV_F64 ? 1 : -1;
    uint64_t both = x < 0 ? (uint64_t)(int64_t)x : x < 0x1p64 ? (uint64_t)x : 0;
    uint64_t left = a.type == RV_F64 ? both : a.u, right = b.type == RV_F64 ? both : b.u;
    return (left > right) - (left < right);
}
