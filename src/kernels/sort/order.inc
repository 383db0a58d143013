/* The stable order of keys, through words (see words.inc). Few keys are packed and quicksorted. Many are first
 * split on their top digit, which leaves parts that fit the cache. When a word cannot hold a whole key it holds the
 * top bits, and the rare runs that tie on those are sorted again on the rest. */

typedef struct TYPED(packing) {
    const T *keys;
    T low; /* the least key, which is subtracted from all */
    int position_bits;
} TYPED(packing);

INLINE u64 TYPED(distance)(TYPED(packing) packing, i64 position) {
    return (UNSIGNED)((UNSIGNED)packing.keys[position] - (UNSIGNED)packing.low);
}

/* Finishes sorted words whose keys have `dropped` more bits. */
static void TYPED(break_ties)(TYPED(packing) packing, i64 *words, i64 count, int dropped) {
    int position_bits = packing.position_bits, taken = (int)rv_lesser(dropped, 63 - position_bits);
    for (i64 start = 0, end = 1; start < count; start = end++) {
        while (end < count && (words[end] ^ words[start]) >> position_bits == 0) end++;
        if (end - start == 1) continue;
        for (i64 i = start; i < end; i++) {
            i64 position = words[i] & low_bits(position_bits);
            i64 bits = (i64)(TYPED(distance)(packing, position) >> (dropped - taken)) & low_bits(taken);
            words[i] = bits << position_bits | position;
        }
        sort_i64(words + start, end - start, 0, end - start);
        if (dropped > taken) TYPED(break_ties)(packing, words + start, end - start, dropped - taken);
    }
}

/* As order_words, for keys that may have `dropped` more bits. */
static void TYPED(finish_order)(TYPED(packing) packing, i64 *words, i64 count, int key_bits, int dropped, i64 *spare) {
    if (!dropped) {
        order_words(words, count, key_bits, packing.position_bits, spare);
        return;
    }
    sort_i64(words, count, 0, count);
    TYPED(break_ties)(packing, words, count, dropped);
    keep_positions(words, count, packing.position_bits);
}

__attribute__((noinline)) static void TYPED(split_and_order)(TYPED(packing) packing, i64 *words, i64 count,
                                                             int key_bits, int dropped, i64 *spare) {
    int rest = (int)rv_greater(key_bits - DIGIT_BITS, 0), digit_shift = rest + dropped;
    i64 ends[DIGITS], digits = (i64)1 << (key_bits - rest);
    memset(ends, 0, digits * sizeof(i64));
    for (i64 i = 0; i < count; i++) ends[TYPED(distance)(packing, i) >> digit_shift]++;
    for (i64 digit = 0, start = 0; digit < digits; digit++) {
        i64 size = ends[digit];
        ends[digit] = start;
        start += size;
    }
    for (i64 i = 0; i < count; i++) {
        u64 distance = TYPED(distance)(packing, i);
        i64 *word = words + ends[distance >> digit_shift]++;
        /* There are more runs being written than the CPU can follow. */
        __builtin_prefetch(word + 8, 1);
        *word = (i64)(distance >> dropped) << packing.position_bits | i;
    }
    if (digit_shift == 0) keep_positions(words, count, packing.position_bits);
    for (i64 digit = 0, start = 0; digit_shift > 0 && digit < digits; start = ends[digit++])
        if (ends[digit] > start) TYPED(finish_order)(packing, words + start, ends[digit] - start, rest, dropped, spare);
}

/* The order of keys that never ascend: backward, but forward through each run of equal ones. */
static void TYPED(order_backward)(i64 *positions, const T *keys, i64 count) {
#pragma omp simd
    for (i64 i = 0; i < count; i++) positions[i] = count - 1 - i;
    for (i64 first = 0, end = 0; first < count; first = end) {
        while (first + LANES(T) < count &&
               !any_bit((vu8)(*(const V *)(keys + first) == *(const V *)(keys + first + 1))))
            first += LANES(T);
        for (end = first; end < count && keys[end] == keys[first];) end++;
        for (i64 i = first; i < end; i++) positions[count - end + i - first] = i;
    }
}

/* A key's place among a few is the number of keys that go before it. */
static void TYPED(order_by_counting)(i64 *positions, const T *keys, int count) {
    for (int i = 0; count < LANES(T) && i < count; i++) {
        int place = 0;
        for (int j = 0; j < count; j++) place += (keys[j] < keys[i]) | ((keys[j] == keys[i]) & (j < i));
        positions[place] = i;
    }
    for (int start = 0; count >= LANES(T) && start < count; start += LANES(T)) {
        int first = (int)rv_lesser(start, count - LANES(T));
        V own = *(const V *)(keys + first), places = {0};
        vi32 ahead = LANE_NUMBERS / KEY_LANES + first;
        for (int j = 0; j < count; j++, ahead -= 1)
            places -= (V)(own > keys[j]) | ((V)(own == keys[j]) & (V)(ahead > 0));
        FULLY_UNROLLED
        for (int lane = 0; lane < LANES(T); lane++) positions[places[lane]] = first + lane;
    }
}

static void TYPED(order)(i64 *words, const void *keys, i64 count, i64 *spare);

/* Orders the keys after a sorted run, as when new data is appended, and merges the two from the back. */
__attribute__((noinline)) static void TYPED(order_after_run)(i64 *positions, const T *keys, i64 count, i64 run,
                                                             i64 *spare) {
    i64 rest = count - run, *later = spare, out = count;
    TYPED(order)(later, keys + run, rest, positions);
    for (const T *later_keys = keys + run; rest > 0;) {
        i64 position = later[rest - 1];
        bool from_run = run > 0 && keys[run - 1] > later_keys[position];
        positions[--out] = from_run ? run - 1 : later_keys - keys + position;
        run -= from_run;
        rest -= !from_run;
    }
#pragma omp simd
    for (i64 i = 0; i < run; i++) positions[i] = i;
}

static void TYPED(order)(i64 *words, const void *keys, i64 count, i64 *spare) {
    if (count <= COUNTED_KEYS) {
        TYPED(order_by_counting)(words, keys, (int)count);
        return;
    }
    i64 run = count > NETWORK_KEYS ? TYPED(sorted_prefix)(keys, count) : 0;
    if (run > count / 4 && run < count) {
        TYPED(order_after_run)(words, keys, count, run, spare);
        return;
    }
    if (run == count) {
#pragma omp simd
        for (i64 i = 0; i < count; i++) words[i] = i;
        return;
    }
    if (count > NETWORK_KEYS && TYPED(monotone_prefix)(keys, count, -1) == count) {
        TYPED(order_backward)(words, keys, count);
        return;
    }
    /* A few narrow keys fit their words as they are. */
    bool measured = KEY_LANES == 2 || count > NETWORK_KEYS;
    rv_key_range range = measured ? TYPED(range)(keys, count) : (rv_key_range){KEY_MIN, KEY_MAX};
    TYPED(packing) packing = {keys, (T)range.low, bit_length((u64)count - 1)};
    int range_bits = bit_length((u64)range.high - (u64)range.low);
    int key_bits = (int)rv_lesser(range_bits, 63 - packing.position_bits), dropped = range_bits - key_bits;
    /* One digit of the keys is a whole sort. Two need no split while the words fit the cache. */
    bool splits =
        key_bits <= DIGIT_BITS ? count >> key_bits > 0 : count >= (key_bits <= 2 * DIGIT_BITS ? CACHED_WORDS : DIGITS);
    if (splits) {
        TYPED(split_and_order)(packing, words, count, key_bits, dropped, spare);
        return;
    }
#pragma omp simd
    for (i64 i = 0; i < count; i++)
        words[i] = (i64)(TYPED(distance)(packing, i) >> dropped) << packing.position_bits | i;
    TYPED(finish_order)(packing, words, count, key_bits, dropped, spare);
}
