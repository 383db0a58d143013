/* Finding a pattern among elements as wide as T. */

#define MATCH_ROWS 4
#define MATCH_PLACES (MATCH_ROWS * LANES(T))

/* Tries MATCH_PLACES places at once, by shifted comparisons, until the pattern ends or all of them have failed. */
INLINE void TYPED(match_block)(u8 *out, const T *text, rv_pattern pattern) {
    const T *elements = pattern.elements;
    V alive[MATCH_ROWS] = {TYPED(splat)(1), TYPED(splat)(1), TYPED(splat)(1), TYPED(splat)(1)};
    for (i64 i = 0; i < pattern.count; i++) {
        const V *shifted = (const V *)(text + pattern.offsets[i]);
#pragma GCC unroll 4
        for (int row = 0; row < MATCH_ROWS; row++) alive[row] &= (V)(shifted[row] == elements[i]);
        if (i % 3 == 2 && !any_bit((vu8)(alive[0] | alive[1] | alive[2] | alive[3]))) break;
    }
    T found[MATCH_PLACES];
#pragma GCC unroll 4
    for (int row = 0; row < MATCH_ROWS; row++) ((V *)found)[row] = alive[row];
#pragma omp simd
    for (int i = 0; i < MATCH_PLACES; i++) out[i] = (u8)found[i];
}

static void TYPED(match)(u8 *out, const void *data, i64 count, rv_pattern pattern) {
    const T *text = data, *elements = pattern.elements;
    for (i64 start = 0; count >= MATCH_PLACES && start < count; start += MATCH_PLACES) {
        i64 place = rv_lesser(start, count - MATCH_PLACES);
        TYPED(match_block)(out + place, text + place, pattern);
    }
    for (i64 place = 0; count < MATCH_PLACES && place < count; place++) {
        i64 matched = 0;
        while (matched < pattern.count && text[place + pattern.offsets[matched]] == elements[matched]) matched++;
        out[place] = matched == pattern.count;
    }
}

/* The length of the longest prefix of the pattern that ends at `next`, given that of the one just before it. */
INLINE i64 TYPED(extend)(const T *elements, const i64 *borders, i64 matched, T next) {
    while (matched >= 0 && elements[matched] != next) matched = borders[matched];
    return matched + 1;
}

/* Knuth, Morris and Pratt's search, which skips to the next mark whenever it has nothing in hand. */
static void TYPED(confirm)(u8 *marks, const void *data, i64 count, const void *pattern, i64 length, i64 *borders) {
    const T *text = data, *elements = pattern;
    borders[0] = -1;
    for (i64 i = 0; i < length; i++) borders[i + 1] = TYPED(extend)(elements, borders, borders[i], elements[i]);
    for (i64 next = 0; next < count;) {
        const u8 *mark = memchr(marks + next, 1, count - next);
        if (!mark) return;
        next = mark - marks;
        i64 matched = 0;
        do {
            if (next < count) marks[next] = 0;
            matched = TYPED(extend)(elements, borders, matched, text[next++]);
            if (matched < length) continue;
            marks[next - length] = 1;
            matched = borders[length];
        } while (matched > 0 && next - matched < count);
    }
}

#undef T
