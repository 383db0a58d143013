/* Casts from T, whose dtype is DTYPE. */

#define IS_FLOAT ((T)0.5 != 0)

INLINE T TYPED(clamp)(T x, T low, T high) {
    x = x > low ? x : x <= low ? low : 0; /* NaN gives 0 */
    return x < high ? x : high;
}

/* To an integer of `width` bytes, whose limits T holds exactly. */
INLINE void TYPED(saturate)(void *out, int width, const T *in, int64_t count, T low, T high) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        T x = TYPED(clamp)(in[i], low, high);
        if (width == 1) ((u8 *)out)[i] = (u8)(i32)x;
        if (width == 2) ((u16 *)out)[i] = (u16)(i32)x;
        if (width == 4) ((u32 *)out)[i] = (u32)x;
        if (width == 8) ((u64 *)out)[i] = (u64)x;
    }
}

/* From a float to a wide integer, whose greatest value the float may not hold. */
INLINE void TYPED(truncate)(void *out, rv_dtype to, const T *in, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        T x = in[i] > 0 || in[i] <= 0 ? in[i] : 0; /* NaN gives 0 */
        if (to == RV_I32) ((i32 *)out)[i] = x >= (T)0x1p31 ? INT32_MAX : (i32)(x > (T)-0x1p31 ? x : (T)-0x1p31);
        if (to == RV_U32) ((u32 *)out)[i] = x >= (T)0x1p32 ? UINT32_MAX : (u32)(x > 0 ? x : 0);
        if (to == RV_I64) ((i64 *)out)[i] = x >= (T)0x1p63 ? INT64_MAX : (i64)(x > (T)-0x1p63 ? x : (T)-0x1p63);
        if (to == RV_U64) ((u64 *)out)[i] = x >= (T)0x1p64 ? UINT64_MAX : (u64)(x > 0 ? x : 0);
    }
}

INLINE void TYPED(convert)(void *out, rv_dtype to, const T *in, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        if (to == RV_BOOL) ((u8 *)out)[i] = in[i] != 0;
        if (to == RV_F32) ((f32 *)out)[i] = (f32)in[i];
        if (to == RV_F64) ((f64 *)out)[i] = (f64)in[i];
    }
}

/* The part of an integer dtype's range that T has too. */
INLINE T TYPED(low)(rv_dtype to) {
    return (T)(IS_FLOAT || rv_least(to) > rv_least(DTYPE) ? rv_least(to) : rv_least(DTYPE));
}
INLINE T TYPED(high)(rv_dtype to) {
    return (T)(IS_FLOAT || rv_greatest(to) < rv_greatest(DTYPE) ? rv_greatest(to) : rv_greatest(DTYPE));
}

static void TYPED(cast)(void *out, rv_dtype to, const void *in, int64_t count) {
    if (to == RV_BOOL) {
        TYPED(convert)(out, RV_BOOL, in, count);
    } else if (to == RV_F32) {
        TYPED(convert)(out, RV_F32, in, count);
    } else if (to == RV_F64) {
        TYPED(convert)(out, RV_F64, in, count);
    } else if (rv_width(to) == 1) {
        TYPED(saturate)(out, 1, in, count, TYPED(low)(to), TYPED(high)(to));
    } else if (rv_width(to) == 2) {
        TYPED(saturate)(out, 2, in, count, TYPED(low)(to), TYPED(high)(to));
    } else if (!IS_FLOAT && rv_width(to) == 4) {
        TYPED(saturate)(out, 4, in, count, TYPED(low)(to), TYPED(high)(to));
    } else if (!IS_FLOAT) {
        TYPED(saturate)(out, 8, in, count, TYPED(low)(to), TYPED(high)(to));
    } else if (to == RV_I32) {
        TYPED(truncate)(out, RV_I32, in, count);
    } else if (to == RV_U32) {
        TYPED(truncate)(out, RV_U32, in, count);
    } else if (to == RV_I64) {
        TYPED(truncate)(out, RV_I64, in, count);
    } else {
        TYPED(truncate)(out, RV_U64, in, count);
    }
}

static bool TYPED(fits)(rv_dtype to, const void *run, int64_t count) {
    const T *in = run;
    T low = TYPED(low)(to), high = TYPED(high)(to);
    f64 beyond = (f64)rv_greatest(to) + 1;
    int misfit = 0;
#pragma omp simd reduction(| : misfit)
    for (int64_t i = 0; i < count; i++) {
        T x = in[i];
        misfit |= IS_FLOAT ? (x < low) | ((f64)x >= beyond) | ((f64)x != trunc((f64)x)) : (x < low) | (x > high);
    }
    return !misfit;
}

#undef IS_FLOAT
#undef T
#undef DTYPE
