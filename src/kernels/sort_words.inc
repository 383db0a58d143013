/* Sorting words: non-negative i64 values that hold some bits of a key above the bits of its position. They arrive in
 * order of position, so a stable radix sort of the key bits and a quicksort of whole words give the same result. */

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static void sort_i64(void *keys, i64 count, i64 from, i64 to);

INLINE int bit_length(u64 x) { return x ? 64 - __builtin_clzll(x) : 0; }
INLINE i64 low_bits(int count) { return (i64)(((u64)1 << count) - 1); }

/* Two passes, from the lowest digit, over `key_bits` bits. Leaves only the positions. */
static void radix_sort_words(i64 *words, u32 count, int key_bits, int position_bits, i64 *spare) {
    int digit_bits = (key_bits + 1) / 2, upper_shift = position_bits + digit_bits;
    i64 digit_mask = low_bits(digit_bits), position_mask = low_bits(position_bits);
    u32 lower[DIGITS], upper[DIGITS];
    memset(lower, 0, sizeof(u32) << digit_bits);
    memset(upper, 0, sizeof(u32) << digit_bits);
    for (i64 i = 0; i < count; i++) {
        lower[words[i] >> position_bits & digit_mask]++;
        upper[words[i] >> upper_shift & digit_mask]++;
    }
    for (u32 digit = 0, lower_start = 0, upper_start = 0; digit <= digit_mask; digit++) {
        u32 lower_count = lower[digit], upper_count = upper[digit];
        lower[digit] = lower_start;
        upper[digit] = upper_start;
        lower_start += lower_count;
        upper_start += upper_count;
    }
    for (i64 i = 0; i < count; i++) spare[lower[words[i] >> position_bits & digit_mask]++] = words[i];
    for (i64 i = 0; i < count; i++) words[upper[spare[i] >> upper_shift & digit_mask]++] = spare[i] & position_mask;
}

static void keep_positions(i64 *words, i64 count, int position_bits) {
    i64 mask = low_bits(position_bits);
#pragma omp simd
    for (i64 i = 0; i < count; i++) words[i] &= mask;
}

/* Whether there are enough words to pay for the counters of a radix sort. */
INLINE bool suits_radix(i64 count, int key_bits) {
    return key_bits <= 2 * DIGIT_BITS && count <= UINT32_MAX && count >= 64 + (1 << (key_bits + 1) / 2) / 3;
}
