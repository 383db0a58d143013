/* Comparisons, extremes and selection for T. */

INLINE bool TYPED(compare)(rv_op op, u8 *out, const T *a, const T *b, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        out[i] = op == RV_EQ ? a[i] == b[i] : op == RV_NE ? a[i] != b[i] : op == RV_LT ? a[i] < b[i] : a[i] <= b[i];
    return false;
}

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

KERNEL(TYPED(clip)) {
    const T *x = in[0], *low = in[1], *high = in[2];
#pragma omp simd
    for (int64_t i = 0; i < count; i++) ((T *)out)[i] = TYPED(lesser)(TYPED(greater)(x[i], low[i]), high[i]);
    return false;
}
