/* Products and conjugates of pairs of T. */

INLINE V TYPED(product)(V a, V b) {
    V reals = {0}, imags = {0}, swapped = {0}, signs = {0};
    FULLY_UNROLLED
    for (int i = 0; i < LANES(T); i++) {
        reals[i] = a[i & ~1], imags[i] = a[i | 1], swapped[i] = b[i ^ 1];
        signs[i] = i % 2 ? (T)0.0 : (T)-0.0;
    }
    return reals * b + (V)((VU)(imags * swapped) ^ (VU)signs);
}

static void TYPED(multiply)(void *products, const void *left, const void *right, int64_t count) {
    const T *a = left, *b = right;
    T *out = products;
    int64_t i = 0;
    for (; i + LANES(T) <= count; i += LANES(T))
        *(V *)(out + i) = TYPED(product)(*(const V *)(a + i), *(const V *)(b + i));
    for (; i < count; i += 2) {
        const V one = TYPED(product)((V){a[i], a[i + 1]}, (V){b[i], b[i + 1]});
        out[i] = one[0], out[i + 1] = one[1];
    }
}

static void TYPED(conjugate)(void *conjugates, const void *numbers, int64_t count) {
    const T *z = numbers;
    T *out = conjugates;
    V signs = {0};
    FULLY_UNROLLED
    for (int i = 1; i < LANES(T); i += 2) signs[i] = (T)-0.0;
    int64_t i = 0;
    for (; i + LANES(T) <= count; i += LANES(T)) *(VU *)(out + i) = *(const VU *)(z + i) ^ (VU)signs;
    for (; i < count; i += 2) out[i] = z[i], out[i + 1] = -z[i + 1];
}

#undef T
