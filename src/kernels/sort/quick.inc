/* Quicksort, in place and a vector at a time. It skips the parts outside the wanted window, so it also selects.
 * Each part carries bounds on its keys, which ends runs of equal keys early. After too many bad pivots it halves the
 * range between those bounds instead, so no input takes more passes than a key has bits, beyond its allowance. */

#define BLOCK_ROWS (NETWORK_ROWS / 2)
#define BLOCK_KEYS (BLOCK_ROWS * LANES(T))

/* Adds the first `count` keys of x to the two sides of a gap, scribbling on a vector's worth of each end of it. */
INLINE void TYPED(deal)(V x, i64 count, V pivot, T **left, T **right) {
    V above = (V)(x > pivot);
    if (count < LANES(T)) above &= (V)(LANE_NUMBERS < (i32)count * KEY_LANES);
    i64 right_bytes;
    *(V *)*left = *(V *)(*right - LANES(T)) = TYPED(split)(x, above, &right_bytes);
    *left = (T *)((char *)(*left + count) - right_bytes);
    *right = (T *)((char *)*right - right_bytes);
}

/* Moves the keys above `bound` to the end, and returns how many are not. A block from each end is set aside to open
 * two gaps, and reading from the side with the smaller gap keeps both wide enough. */
__attribute__((noinline)) static i64 TYPED(partition)(T *keys, i64 count, T bound) {
    T *left = keys, *right = keys + count;
    const T *unread = left + BLOCK_KEYS, *unread_end = right - BLOCK_KEYS;
    V pivot = TYPED(splat)(bound), aside[2 * BLOCK_ROWS];
    FULLY_UNROLLED
    for (int row = 0; row < BLOCK_ROWS; row++) {
        aside[row] = ((const V *)keys)[row];
        aside[BLOCK_ROWS + row] = ((const V *)unread_end)[row];
    }
    i64 odd = (i64)((u64)count % LANES(T));
    TYPED(deal)(*(const V *)unread, odd, pivot, &left, &right);
    for (unread += odd; (unread_end - unread) % BLOCK_KEYS; unread += LANES(T))
        TYPED(deal)(*(const V *)unread, LANES(T), pivot, &left, &right);
    while (unread < unread_end) {
        bool from_left = unread - left <= BLOCK_KEYS;
        const V *source = (const V *)(from_left ? unread : unread_end - BLOCK_KEYS);
        unread += from_left ? BLOCK_KEYS : 0;
        unread_end -= from_left ? 0 : BLOCK_KEYS;
        V block[BLOCK_ROWS];
        FULLY_UNROLLED
        for (int row = 0; row < BLOCK_ROWS; row++) block[row] = source[row];
        FULLY_UNROLLED
        for (int row = 0; row < BLOCK_ROWS; row++) TYPED(deal)(block[row], LANES(T), pivot, &left, &right);
    }
    for (int row = 0; row < 2 * BLOCK_ROWS; row++) TYPED(deal)(aside[row], LANES(T), pivot, &left, &right);
    return left - keys;
}

INLINE T TYPED(median)(T a, T b, T c) { return (T)rv_greater(rv_lesser(a, b), rv_lesser(rv_greater(a, b), c)); }

/* The median of three medians, spread over the keys. */
INLINE T TYPED(rough_pivot)(const T *keys, i64 count) {
    i64 step = count / 9;
    const T *at = keys + step / 2;
    return TYPED(median)(TYPED(median)(at[0], at[3 * step], at[6 * step]),
                         TYPED(median)(at[step], at[4 * step], at[7 * step]),
                         TYPED(median)(at[2 * step], at[5 * step], at[8 * step]));
}

/* The median of a sample, or a key just past a window that lies to one side, so that most keys drop out at once. */
__attribute__((noinline)) static T TYPED(sampled_pivot)(const T *keys, i64 count, i64 from, i64 to) {
    enum { SAMPLES = NETWORK_KEYS / 2 };
    T sample[SAMPLES];
    i64 step = count / SAMPLES;
    /* Uneven steps keep a period in the data from fooling the sample. */
    for (i64 i = 0; i < SAMPLES; i++) sample[i] = keys[i * step + ((i * i * 40503 & 0xffff) * step >> 16)];
    TYPED(sort_few)(sample, SAMPLES);
    i64 reach = rv_lesser(to, count - from) / step;
    i64 rank = rv_lesser(reach + reach / 4 + 1, SAMPLES / 2);
    return sample[to < count - from ? rank : SAMPLES - 1 - rank];
}

static void TYPED(quicksort)(T *keys, i64 count, i64 from, i64 to, rv_key_range bounds, int allowance) {
    while (count > NETWORK_KEYS && bounds.low < bounds.high) {
        bool sampled = count >= (to - from < count / 2 ? 512 : 4096);
        T pivot = sampled ? TYPED(sampled_pivot)(keys, count, from, to) : TYPED(rough_pivot)(keys, count);
        if (--allowance < 0 || (keys[0] == pivot && keys[count - 1] == pivot)) bounds = TYPED(range)(keys, count);
        if (bounds.low == bounds.high) return;
        if (allowance < 0) pivot = (T)(bounds.low + (i64)(((u64)bounds.high - (u64)bounds.low) / 2));
        pivot -= pivot == bounds.high;
        i64 split = TYPED(partition)(keys, count, pivot);
        if (from < split)
            TYPED(quicksort)(keys, split, from, rv_lesser(to, split), (rv_key_range){bounds.low, pivot}, allowance);
        if (to <= split) return;
        keys += split;
        count -= split;
        from = rv_greater(from - split, 0);
        to -= split;
        bounds.low = pivot + 1;
    }
    if (bounds.low < bounds.high) TYPED(sort_few)(keys, (int)count);
}

static void TYPED(sort)(void *data, i64 count, i64 from, i64 to) {
    T *keys = data;
    if (count <= NETWORK_KEYS)
        TYPED(sort_few)(keys, (int)count);
    else if (from < to && TYPED(sorted_prefix)(keys, count) < count)
        TYPED(quicksort)(keys, count, from, to, (rv_key_range){KEY_MIN, KEY_MAX}, 2 * bit_length((u64)count));
}
