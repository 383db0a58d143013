/* Casts from T, whose dtype is DTYPE. */

#define IS_FLOAT ((T)0.5 != 0)

/* The part of an integer dtype's range that T has too. */
INLINE T TYPED(low)(rv_dtype to) {
    return (T)(IS_FLOAT || rv_least(to) > rv_least(DTYPE) ? rv_least(to) : rv_least(DTYPE));
}
INLINE T TYPED(high)(rv_dtype to) {
    return (T)(IS_FLOAT || rv_greatest(to) < rv_greatest(DTYPE) ? rv_greatest(to) : rv_greatest(DTYPE));
}

/* Between integers. */
INLINE void TYPED(saturate)(void *out, int width, const T *in, int64_t count, T low, T high) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        T above = in[i] > low ? in[i] : low;
        store_integer(out, width, i, (u64)(above < high ? above : high));
    }
}

/* As many wide elements as an i32 vector has lanes, saturated to limits within i32. */
INLINE vi32 TYPED(saturate_vector)(const T *in, T low, T high, bool from_zero, bool to_greatest) {
    V x[2] = {((const V *)in)[0], ((const V *)in)[sizeof(T) == 8]};
    /* The greatest i32 is no f32: it is the one below 2^31, and 127 more. */
    bool inexact = IS_FLOAT && sizeof(T) == 4 && to_greatest;
    vi32 excess = (vi32)(x[0] >= high) & (inexact ? 127 : 0);
    V least = TYPED(splat)(low), most = TYPED(splat)(inexact ? (T)(high - 128) : high);
    if (!IS_FLOAT)
        return narrow_i64_to_i32((vi64)SELECT(x[0] < least, least, SELECT(x[0] > most, most, x[0])),
                                 (vi64)SELECT(x[1] < least, least, SELECT(x[1] > most, most, x[1])));
    if (sizeof(T) == 8)
        return narrow_f64_to_i32(bounded_f64((vf64)x[0], (vf64)least, (vf64)most, from_zero),
                                 bounded_f64((vf64)x[1], (vf64)least, (vf64)most, from_zero));
    return __builtin_convertvector(bounded_f32((vf32)x[0], (vf32)least, (vf32)most, from_zero), vi32) + excess;
}

/* From a float or a 64-bit integer to an i32 or less, with the packing instructions that compilers do not find. Returns
 * how many it did. */
INLINE int64_t TYPED(narrow)(void *out, int width, rv_dtype to, const T *in, int64_t count) {
    T low = TYPED(low)(to), high = TYPED(high)(to);
    bool to_u8 = width == 1 && to == RV_U8;
    int64_t done = 0;
    for (; done + LANES(u8) <= count; done += LANES(u8)) {
        vi32 wide[4];
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            wide[k] = TYPED(saturate_vector)(in + done + k * LANES(i32), low, high, to_u8, width == 4);
            if (width == 4) ((vi32 *)((i32 *)out + done))[k] = wide[k];
            if (width == 2 && k % 2) ((vu16 *)((u16 *)out + done))[k / 2] = narrow_i32_to_u16(wide[k - 1], wide[k]);
            if (width == 1 && !to_u8) wide[k] &= 255;
        }
        if (width == 1) *(vu8 *)((u8 *)out + done) = narrow_i32_to_u8(wide);
    }
    return done;
}

/* From a float to any integer, one at a time. */
INLINE void TYPED(truncate)(void *out, int width, rv_dtype to, const T *in, int64_t count) {
    f64 low = (f64)rv_least(to), beyond = (f64)rv_greatest(to) + 1, usual = beyond < 0x1p63 ? beyond : 0x1p63;
    for (int64_t i = 0; i < count; i++) {
        f64 x = (f64)in[i];
        u64 whole = 0;
        if (__builtin_expect(x >= low && x < usual, 1)) {
            whole = (u64)(i64)x;
        } else if (!isnan(x)) {
            whole = x < low ? (u64)rv_least(to) : x < beyond ? (u64)x : rv_greatest(to);
        }
        store_integer(out, width, i, whole);
    }
}

/* From a float to an i64, by way of an i32 wherever that holds it, as it mostly does. Returns how many it did. */
INLINE int64_t TYPED(truncate_to_i64)(i64 *out, const T *in, int64_t count) {
    const i32 limit = 1 << 30;
    int64_t done = 0;
    for (; done + LANES(i32) <= count; done += LANES(i32)) {
        vi32 whole = TYPED(saturate_vector)(in + done, (T)-limit, (T)limit, false, false);
        if (any_bit((vu8)((whole == limit) | (whole == -limit)))) {
            TYPED(truncate)(out + done, 8, RV_I64, in + done, LANES(i32));
            continue;
        }
        ((vi64 *)(out + done))[0] = widen_i32_to_i64(whole, 0);
        ((vi64 *)(out + done))[1] = widen_i32_to_i64(whole, 1);
    }
    return done;
}

INLINE void TYPED(to_integer)(char *out, int width, rv_dtype to, const T *in, int64_t count) {
    int64_t done = 0;
    if (PACKS && (IS_FLOAT || sizeof(T) == 8) && width < 8 && to != RV_U32)
        done = TYPED(narrow)(out, width, to, in, count);
    if (PACKS && IS_FLOAT && width == 8 && to == RV_I64) done = TYPED(truncate_to_i64)((i64 *)out, in, count);
    if (IS_FLOAT) {
        TYPED(truncate)(out + done * width, width, to, in + done, count - done);
    } else {
        TYPED(saturate)(out + done * width, width, in + done, count - done, TYPED(low)(to), TYPED(high)(to));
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

static void TYPED(cast)(void *out, rv_dtype to, const void *in, int64_t count) {
    if (to == RV_BOOL) {
        TYPED(convert)(out, RV_BOOL, in, count);
    } else if (to == RV_F32) {
        TYPED(convert)(out, RV_F32, in, count);
    } else if (to == RV_F64) {
        TYPED(convert)(out, RV_F64, in, count);
    } else if (to == RV_U8) {
        TYPED(to_integer)(out, 1, RV_U8, in, count);
    } else if (to == RV_I8) {
        TYPED(to_integer)(out, 1, RV_I8, in, count);
    } else if (rv_width(to) == 2) {
        TYPED(to_integer)(out, 2, to, in, count);
    } else if (rv_width(to) == 4) {
        TYPED(to_integer)(out, 4, to, in, count);
    } else {
        TYPED(to_integer)(out, 8, to, in, count);
    }
}

static bool TYPED(stays_finite)(rv_dtype to, const T *in, int64_t count) {
    f64 limit = rv_float_limit(to);
    int misfit = 0;
#pragma omp simd reduction(| : misfit)
    for (int64_t i = 0; i < count; i++) {
        f64 size = fabs((f64)in[i]);
        misfit |= (size >= limit) & (size != INFINITY);
    }
    return !misfit;
}

static bool TYPED(fits)(rv_dtype to, const void *run, int64_t count) {
    if (rv_is_float(to)) return TYPED(stays_finite)(to, run, count);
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
