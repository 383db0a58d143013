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

/* Where moving between the halves of a vector is slow, the squares in each half are turned, and then change places. */
INLINE void TYPED(transpose)(V *tile) {
    enum { SIDE = VECTOR_BYTES == 32 ? L / 2 : L };
    const vi32 order = LANE / SIDE * SIDE + LANE % SIDE / 2 + LANE % 2 * L;
    V moved[L];
    FULLY_UNROLLED
    for (int round = 0; round < __builtin_ctz(SIDE); round++) {
        FULLY_UNROLLED
        for (int i = 0; i < L; i++) {
            const V *first = tile + i / SIDE * SIDE + i % SIDE / 2;
            moved[i] = CHOSEN(first[0], first[SIDE / 2], order + i % 2 * (SIDE / 2));
        }
        FULLY_UNROLLED
        for (int i = 0; i < L; i++) tile[i] = moved[i];
    }
    FULLY_UNROLLED
    for (int i = 0; i < L; i++)
        if (SIDE < L)
            tile[i] = CHOSEN(moved[i % SIDE], moved[i % SIDE + L / 2], LANE % SIDE + LANE / SIDE * L + i / SIDE * SIDE);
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
