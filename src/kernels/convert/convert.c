/* Each of C's own types converts straight to the others. Bools go by way of u8, and 16-bit floats by way of f32. */
#include "kernels/convert.h"
#include "array/half.h"
#include "kernels/isa/halves.h"

#include <math.h>

enum { STAGE = 256 };

/* Built for size, the vector code that packs lanes would be long and no quicker. */
#ifdef RV_SELDOM_RUN
#define PACKS false
#else
#define PACKS true
#endif

INLINE void store_integer(void *out, int width, int64_t index, u64 bits) {
    if (width == 1) ((u8 *)out)[index] = (u8)bits;
    if (width == 2) ((u16 *)out)[index] = (u16)bits;
    if (width == 4) ((u32 *)out)[index] = (u32)bits;
    if (width == 8) ((u64 *)out)[index] = bits;
}

/* Within limits, and 0 for NaN. One comparison serves for both if the lower limit is 0. */
INLINE vf32 bounded_f32(vf32 x, vf32 low, vf32 high, bool from_zero) {
    return quick_min_f32(from_zero ? (vf32)((vi32)x & (x > 0)) : quick_max_f32((vf32)((vi32)x & ~NAN_LANES(x)), low),
                         high);
}
INLINE vf64 bounded_f64(vf64 x, vf64 low, vf64 high, bool from_zero) {
    return quick_min_f64(from_zero ? (vf64)((vi64)x & (x > 0)) : quick_max_f64((vf64)((vi64)x & ~NAN_LANES(x)), low),
                         high);
}

#define T i8
#define DTYPE RV_I8
#include "kernels/convert/type.inc"
#define T u8
#define DTYPE RV_U8
#include "kernels/convert/type.inc"
#define T i16
#define DTYPE RV_I16
#include "kernels/convert/type.inc"
#define T u16
#define DTYPE RV_U16
#include "kernels/convert/type.inc"
#define T i32
#define DTYPE RV_I32
#include "kernels/convert/type.inc"
#define T u32
#define DTYPE RV_U32
#include "kernels/convert/type.inc"
#define T i64
#define DTYPE RV_I64
#include "kernels/convert/type.inc"
#define T u64
#define DTYPE RV_U64
#include "kernels/convert/type.inc"
#define T f32
#define DTYPE RV_F32
#include "kernels/convert/type.inc"
#define T f64
#define DTYPE RV_F64
#include "kernels/convert/type.inc"

#define BY_TYPE(name)                                                                                                  \
    {                                                                                                                  \
        [RV_I8] = name##_i8, [RV_U8] = name##_u8, [RV_I16] = name##_i16, [RV_U16] = name##_u16, [RV_I32] = name##_i32, \
        [RV_U32] = name##_u32, [RV_I64] = name##_i64, [RV_U64] = name##_u64, [RV_F32] = name##_f32,                    \
        [RV_F64] = name##_f64                                                                                          \
    }

static void (*const cast_from[RV_DTYPES])(void *out, rv_dtype to, const void *in, int64_t count) = BY_TYPE(cast);
static bool (*const fits_from[RV_DTYPES])(rv_dtype to, const void *in, int64_t count) = BY_TYPE(fits);

static void widen_halves(f32 *out, const u16 *in, rv_dtype from, int64_t count) {
    if (from == RV_F16) {
        int64_t done = 0;
#ifdef HALVES_AT_ONCE
#pragma GCC unroll 2
        for (; done + HALVES_AT_ONCE <= count; done += HALVES_AT_ONCE) widen_f16s(out + done, in + done);
#else
#pragma omp simd
#endif
        for (int64_t i = done; i < count; i++) out[i] = rv_from_f16(in[i]);
    } else {
#pragma omp simd
        for (int64_t i = 0; i < count; i++) out[i] = rv_from_bf16(in[i]);
    }
}

static void narrow_to_halves(u16 *out, rv_dtype to, const f32 *in, int64_t count) {
    if (to == RV_F16) {
        int64_t done = 0;
#ifdef HALVES_AT_ONCE
#pragma GCC unroll 2
        for (; done + HALVES_AT_ONCE <= count; done += HALVES_AT_ONCE) narrow_to_f16s(out + done, in + done);
#else
#pragma omp simd
#endif
        for (int64_t i = done; i < count; i++) out[i] = rv_to_f16(in[i]);
    } else {
#pragma omp simd
        for (int64_t i = 0; i < count; i++) out[i] = rv_to_bf16(in[i]);
    }
}

/* To f32, with the last bit set wherever that is inexact, so that rounding again gives what rounding once would. */
static void round_to_odd(f32 *out, const void *in, rv_dtype from, int64_t count) {
    f64 wide[STAGE];
    cast_from[from](wide, RV_F64, in, count);
    for (int64_t i = 0; (from == RV_I64 || from == RV_U64) && i < count; i++) {
        u64 bits = ((const u64 *)in)[i], sticky = bits & 0x7ff ? (bits & ~(u64)0x7ff) | 0x800 : bits;
        if (fabs(wide[i]) >= 0x1p53) wide[i] = from == RV_I64 ? (f64)(i64)sticky : (f64)sticky;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        f32 nearest = (f32)wide[i];
        u32 toward_zero = rv_bits_of(nearest) - (fabs((f64)nearest) > fabs(wide[i]));
        out[i] = rv_float_of(toward_zero | ((f64)nearest != wide[i]));
    }
}

/* The loops take a vector of bytes' worth at a time, and what is left one by one. Where that could be long or slow, the
 * last elements make a whole block instead, by overlapping the others or with padding. */
static void cast_in_blocks(char *out, rv_dtype to, const char *in, rv_dtype from, int64_t count) {
    enum { BLOCK = LANES(u8), FEW = 8 };
    const int64_t rest = count & (BLOCK - 1), in_width = rv_width(from), out_width = rv_width(to);
    const bool slow_tail = in_width < 4 || out_width < 4 || (rv_is_float(from) && to == RV_I32);
    if (rest <= FEW || !slow_tail) {
        cast_from[from](out, to, in, count);
    } else if (count > BLOCK) {
        cast_from[from](out, to, in, count - rest);
        cast_from[from](out + (count - BLOCK) * out_width, to, in + (count - BLOCK) * in_width, BLOCK);
    } else {
        _Alignas(VECTOR_BYTES) vu8 padded[8], results[8];
        for (int64_t k = 0, at = 0; k < in_width; k++, at += VECTOR_BYTES)
            padded[k] = at < count * in_width ? load_first(in + at, count * in_width - at, (vu8){0}) : (vu8){0};
        cast_from[from](results, to, padded, BLOCK);
        for (int64_t at = 0; at < count * out_width; at += VECTOR_BYTES)
            store_first(out + at, count * out_width - at, results[at / VECTOR_BYTES]);
    }
}

static void cast(void *out, rv_dtype to, const void *in, rv_dtype from, int64_t count);

static void cast_in_stages(char *out, rv_dtype to, const char *in, rv_dtype from, int64_t count) {
    f32 stage[STAGE];
    const int64_t most = from == RV_BOOL ? (int64_t)sizeof stage : STAGE;
    for (int64_t done = 0; done < count; done += most) {
        int64_t part = count - done < most ? count - done : most;
        const void *source = in + done * rv_width(from);
        if (from == RV_BOOL) {
            cast_in_blocks((char *)stage, RV_BOOL, source, RV_U8, part);
        } else if (rv_is_half(from)) {
            widen_halves(stage, source, from, part);
        } else if (rv_width(from) < 4) {
            cast_from[from](stage, RV_F32, source, part);
        } else {
            round_to_odd(stage, source, from, part);
        }
        cast(out + done * rv_width(to), to, stage, from == RV_BOOL ? RV_U8 : RV_F32, part);
    }
}

static void cast(void *out, rv_dtype to, const void *in, rv_dtype from, int64_t count) {
    if (from == RV_BOOL && rv_width(to) == 1) {
        cast_in_blocks(out, RV_BOOL, in, RV_U8, count);
    } else if (from == to) {
        memcpy(out, in, (size_t)(count * rv_width(to)));
    } else if (from == RV_F32 && rv_is_half(to)) {
        narrow_to_halves(out, to, in, count);
    } else if (rv_is_half(from) && to == RV_F32) {
        widen_halves(out, in, from, count);
    } else if (from == RV_BOOL || rv_is_half(from) || rv_is_half(to)) {
        cast_in_stages(out, to, in, from, count);
    } else {
        cast_in_blocks(out, to, in, from, count);
    }
}

static bool fits(rv_dtype to, const void *in, rv_dtype from, int64_t count) {
#ifdef RV_ISA_avx512 /* few programs check many values, so wider vectors would not repay their code */
    return rv_convert_avx2.fits(to, in, from, count);
#endif
    if (!rv_is_half(from)) return from == RV_BOOL || fits_from[from](to, in, count);
    f32 stage[STAGE];
    for (int64_t done = 0; done < count; done += STAGE) {
        int64_t part = count - done < STAGE ? count - done : STAGE;
        widen_halves(stage, (const u16 *)in + done, from, part);
        if (!fits_f32(to, stage, part)) return false;
    }
    return true;
}

const rv_convert_kernels RV_KERNELS(convert) = {cast, fits};
const rv_cast_kernels RV_KERNELS(cast) = {cast};
