/* Sorting words: non-negative i64 values that hold some bits of a key above the bits of its position. They arrive in
 * order of position, so a stable radix sort of the key bits and a quicksort of whole words give the same result. */

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, CACHED_WORDS = 1 << 16 };

/* The spare memory is declared as words, and is also used for halves of them. */
typedef u32 half_word __attribute__((may_alias));

static void sort_i32(void *data, i64 count, i64 from, i64 to);
static void sort_i64(void *data, i64 count, i64 from, i64 to);

INLINE int bit_length(u64 x) { return x ? 64 - __builtin_clzll(x) : 0; }
INLINE i64 low_bits(int count) { return (i64)(((u64)1 << count) - 1); }

static void keep_positions(i64 *words, i64 count, int position_bits) {
    i64 mask = low_bits(position_bits);
#pragma omp simd
    for (i64 i = 0; i < count; i++) words[i] &= mask;
}

/* Two passes, from the lowest digit. Between them a word is cut to half its size if what is left of it fits, which
 * spares the cache. */
static void order_by_radix(i64 *words, u32 count, int key_bits, int position_bits, i64 *spare) {
    int lower_bits = (key_bits + 1) / 2, upper_bits = key_bits - lower_bits, upper_shift = position_bits + lower_bits;
    i64 lower_mask = low_bits(lower_bits), upper_mask = low_bits(upper_bits), position_mask = low_bits(position_bits);
    u32 lower[DIGITS], upper[DIGITS];
    memset(lower, 0, sizeof(u32) << lower_bits);
    memset(upper, 0, sizeof(u32) << lower_bits);
#pragma GCC unroll 2
    for (i64 i = 0; i < count; i++) {
        lower[words[i] >> position_bits & lower_mask]++;
        upper[words[i] >> upper_shift & upper_mask]++;
    }
    for (u32 digit = 0, lower_start = 0, upper_start = 0; digit <= lower_mask; digit++) {
        u32 lower_count = lower[digit], upper_count = upper[digit];
        lower[digit] = lower_start;
        upper[digit] = upper_start;
        lower_start += lower_count;
        upper_start += upper_count;
    }
    if (upper_bits + position_bits > 32) {
        for (i64 i = 0; i < count; i++) spare[lower[words[i] >> position_bits & lower_mask]++] = words[i];
        for (i64 i = 0; i < count; i++) words[upper[spare[i] >> upper_shift & upper_mask]++] = spare[i] & position_mask;
        return;
    }
    half_word *halves = (half_word *)spare;
    for (i64 i = 0; i < count; i++) {
        i64 word = words[i], rest = (word >> upper_shift & upper_mask) << position_bits | (word & position_mask);
        halves[lower[word >> position_bits & lower_mask]++] = (u32)rest;
    }
    for (i64 i = 0; i < count; i++) {
        i64 rest = halves[i];
        words[upper[rest >> position_bits]++] = rest & position_mask;
    }
}

/* Numbers the words afresh, so that each fits in a half, of which a vector holds twice as many. */
static void order_by_halves(i64 *words, int count, int key_bits, int position_bits, i64 *spare) {
    half_word *halves = (half_word *)spare, *positions = halves + count;
    int number_bits = 32 - key_bits;
    i64 position_mask = low_bits(position_bits), number_mask = low_bits(number_bits);
#pragma omp simd
    for (int i = 0; i < count; i++) {
        positions[i] = (u32)(words[i] & position_mask);
        halves[i] = ((u32)((u64)words[i] >> position_bits) << number_bits | (u32)i) ^ 0x80000000u;
    }
    sort_i32(halves, count, 0, count);
    for (int i = 0; i < count; i++) words[i] = positions[halves[i] & number_mask];
}

/* Turns words that differ in their lowest `key_bits` bits of key into sorted positions. */
static void order_words(i64 *words, i64 count, int key_bits, int position_bits, i64 *spare) {
    bool pays_for_counters = count >= 64 + ((i64)1 << (key_bits + 1) / 2);
    if (key_bits == 0) {
        keep_positions(words, count, position_bits);
    } else if (pays_for_counters && key_bits <= 2 * DIGIT_BITS && count <= UINT32_MAX) {
        order_by_radix(words, (u32)count, key_bits, position_bits, spare);
    } else if (count > 8 && key_bits + bit_length((u64)count - 1) <= 32 && position_bits <= 32) {
        order_by_halves(words, (int)count, key_bits, position_bits, spare);
    } else {
        sort_i64(words, count, 0, count);
        keep_positions(words, count, position_bits);
    }
}
