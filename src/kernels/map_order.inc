/* Comparisons, extremes and selection for T. */

/* The same for vectors and for single elements. Only a finite number less itself is zero. */
#define RELATION(op, a, b)                                                                                             \
    ((op) == RV_EQ   ? (a) == (b)                                                                                      \
     : (op) == RV_NE ? (a) != (b)                                                                                      \
     : (op) == RV_LT ? (a) < (b)                                                                                       \
     : (op) == RV_LE ? (a) <= (b)                                                                                      \
                     : (a) - (b) == 0)

/* The results for as many wide elements as an i32 vector has lanes. */
INLINE vi32 TYPED(relate)(rv_op op, const T *a, const T *b) {
    const V *x = (const V *)a, *y = (const V *)b;
    if (sizeof(T) == 4) return (vi32)RELATION(op, x[0], y[0]) & 1;
    return narrow_i64_to_i32((vi64)RELATION(op, x[0], y[0]), (vi64)RELATION(op, x[1], y[1])) & 1;
}

INLINE bool TYPED(compare)(rv_op op, u8 *out, const T *a, const T *b, int64_t count) {
    int64_t done = 0;
    if (sizeof(T) < 4) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++) out[i] = RELATION(op, a[i], b[i]);
        return false;
    }
    for (; done + LANES(u8) <= count; done += LANES(u8)) {
        vi32 results[4];
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            results[k] = TYPED(relate)(op, a + done + k * LANES(i32), b + done + k * LANES(i32));
        *(vu8 *)(out + done) = narrow_i32_to_u8(results);
    }
    for (; done < count; done++) out[done] = RELATION(op, a[done], b[done]);
    return false;
}

#undef RELATION

KERNEL(TYPED(eq)) { return TYPED(compare)(RV_EQ, out, in[0], in[1], count); }
KERNEL(TYPED(ne)) { return TYPED(compare)(RV_NE, out, in[0], in[1], count); }
KERNEL(TYPED(lt)) { return TYPED(compare)(RV_LT, out, in[0], in[1], count); }
KERNEL(TYPED(le)) { return TYPED(compare)(RV_LE, out, in[0], in[1], count); }
KERNEL(TYPED(gt)) { return TYPED(lt)(out, (const void *[]){in[1], in[0]}, count); }
KERNEL(TYPED(ge)) { return TYPED(le)(out, (const void *[]){in[1], in[0]}, count); }

INLINE bool TYPED(unequal)(T a, T b) { return a != b; }

/* A NaN on either side comes through. */
INLINE T TYPED(lesser)(T a, T b) {
    T least = a < b ? a : b;
    return TYPED(unequal)(a, a) ? a : least;
}

INLINE T TYPED(greater)(T a, T b) {
    T greatest = a > b ? a : b;
    return TYPED(unequal)(a, a) ? a : greatest;
}

INLINE T TYPED(sign_of)(T x) { return x > 0 ? 1 : x == 0 ? 0 : TYPED(unequal)(x, x) ? x : (T)-1; }

INLINE bool TYPED(unary)(T *out, const void *const *in, int64_t count, T (*f)(T)) {
    const T *x = in[0];
#pragma omp simd
    for (int64_t i = 0; i < count; i++) out[i] = f(x[i]);
    return false;
}

INLINE bool TYPED(binary)(T *out, const void *const *in, int64_t count, T (*f)(T, T)) {
    const T *a = in[0], *b = in[1];
#pragma omp simd
    for (int64_t i = 0; i < count; i++) out[i] = f(a[i], b[i]);
    return false;
}

KERNEL(TYPED(min)) { return TYPED(binary)(out, in, count, TYPED(lesser)); }
KERNEL(TYPED(max)) { return TYPED(binary)(out, in, count, TYPED(greater)); }
KERNEL(TYPED(sign)) { return TYPED(unary)(out, in, count, TYPED(sign_of)); }
