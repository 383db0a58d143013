/* Moving signals into the lanes of vectors, and back. */

/* A complex number in each lane. */
typedef struct PAIR {
    V re, im;
} PAIR;

INLINE PAIR TYPED(load_pairs)(const T *from, bool reversed) {
    V low = *(const V *)from, high = *(const V *)(from + L);
    vi32 order = 2 * LANE;
    if (reversed) order = 2 * (L - 1) - order;
    return (PAIR){CHOSEN(low, high, order), CHOSEN(low, high, order + 1)};
}

INLINE void TYPED(store_pairs)(T *to, PAIR z, bool reversed) {
    vi32 low = LANE / 2, high = LANE / 2 + L / 2;
    if (reversed) low = L - 1 - low, high = L - 1 - high;
    *(V *)to = CHOSEN(z.re, z.im, low + LANE % 2 * L);
    *(V *)(to + L) = CHOSEN(z.re, z.im, high + LANE % 2 * L);
}

INLINE void TYPED(transpose)(V *tile) {
    FULLY_UNROLLED
    for (int round = 0; round < __builtin_ctz(L); round++) {
        V zipped[L];
        FULLY_UNROLLED
        for (int i = 0; i < L; i++)
            zipped[i] = CHOSEN(tile[i / 2], tile[i / 2 + L / 2], LANE / 2 + i % 2 * (L / 2) + LANE % 2 * L);
        FULLY_UNROLLED
        for (int i = 0; i < L; i++) tile[i] = zipped[i];
    }
}

/* The last tile moves back to end with the rows. */
INLINE int64_t TYPED(tile_start)(int64_t at, int64_t length) { return at + L <= length ? at : length - L; }

/* Spare lanes repeat the first row. */
static void TYPED(load_rows)(V *to, const char *const *rows, int64_t count, int64_t length) {
    const T *from[L];
    for (int i = 0; i < L; i++) from[i] = (const T *)rows[i < count ? i : 0];
    for (int64_t at = 0; length < L && at < length; at++)
        for (int i = 0; i < L; i++) ((T *)(to + at))[i] = from[i][at];
    for (int64_t next = 0; length >= L && next < length; next += L) {
        int64_t at = TYPED(tile_start)(next, length);
        V tile[L];
        FULLY_UNROLLED
        for (int i = 0; i < L; i++) tile[i] = *(const V *)(from[i] + at);
        TYPED(transpose)(tile);
        FULLY_UNROLLED
        for (int i = 0; i < L; i++) to[at + i] = tile[i];
    }
}

/* With `places`, the vectors are pairs that are taken in that order. */
static void TYPED(store_rows)(char *const *rows, int64_t count, const V *from, int64_t length, const int32_t *places) {
    for (int64_t at = 0; length < L && at < length; at++)
        for (int i = 0; i < count; i++)
            ((T *)rows[i])[at] = ((const T *)(from + (places ? 2 * places[at / 2] + at % 2 : at)))[i];
    for (int64_t next = 0; length >= L && next < length; next += L) {
        int64_t at = TYPED(tile_start)(next, length);
        V tile[L];
        FULLY_UNROLLED
        for (int i = 0; i < L; i += 2) {
            const V *two = from + (places ? 2 * places[at / 2 + i / 2] : at + i);
            tile[i] = two[0], tile[i + 1] = two[1];
        }
        TYPED(transpose)(tile);
        FULLY_UNROLLED
        for (int i = 0; i < L; i++)
            if (i < count) *(V *)((T *)rows[i] + at) = tile[i];
    }
}
