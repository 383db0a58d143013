/* The kernels that depend only on the width of T. */

#define WIDTH ((int)sizeof(T))
#define GROUP GROUP_LANES(WIDTH)

static void TYPED(compress)(void *out, int64_t room, const void *in, const u64 *bits, int64_t count) {
    char *to = out;
    const char *from = in, *end = to + room * WIDTH;
    for (; count > 0; count -= 64, from += 64 * WIDTH) {
        u64 word = *bits++;
        if (count < 64 || end - to < 64 * WIDTH) {
            for (; word; word &= word - 1, to += WIDTH) memcpy(to, from + __builtin_ctzll(word) * WIDTH, WIDTH);
            continue;
        }
        look_ahead(from, 64 * WIDTH);
#pragma GCC unroll 8
        for (int i = 0; i < 64; i += GROUP) {
            u64 group = group_at(word, i, WIDTH);
            compress_group(to, from + i * WIDTH, group, WIDTH);
            to += count_group(group) * WIDTH;
        }
    }
}

/* `step` is 0 if every element of `values` is the same. */
INLINE void TYPED(expand_word)(char *to, const char *from, u64 word, const char *values, int64_t step, bool stream) {
#pragma GCC unroll 8
    for (int i = 0; i < 64; i += GROUP) {
        u64 group = group_at(word, i, WIDTH);
        expand_group(to + i * WIDTH, values, from + i * WIDTH, group, WIDTH, stream);
        values += count_group(group) * step;
    }
}

static void TYPED(expand)(void *out, const void *in, const u64 *bits, int64_t count, rv_updates updates, bool stream) {
    char *to = out;
    const char *from = in, *values = updates.data, *end = values + updates.count * WIDTH;
    int64_t step = updates.repeated ? 0 : WIDTH;
    V copies;
    if (updates.repeated) {
        copies = TYPED(splat)((T)load_element(values, WIDTH));
        values = (const char *)&copies;
    }
    for (; count > 0; count -= 64, from += 64 * WIDTH, to += 64 * WIDTH) {
        u64 word = *bits++;
        if (count < 64 || (step && end - values < 64 * WIDTH)) {
            if (to != from) memcpy(to, from, (count < 64 ? count : 64) * WIDTH);
            for (; word; word &= word - 1, values += step) memcpy(to + __builtin_ctzll(word) * WIDTH, values, WIDTH);
            continue;
        }
        look_ahead(from, 64 * WIDTH);
        look_ahead(values, 32 * WIDTH);
        if (stream)
            TYPED(expand_word)(to, from, word, values, step, true);
        else
            TYPED(expand_word)(to, from, word, values, step, false);
        values += __builtin_popcountll(word) * step;
    }
}

/* Stores whole vectors of each element, and advances by its count, so that the next store overwrites the excess. */
INLINE void TYPED(repeat_by)(char *to, int64_t room, const char *from, rv_integer_run counts, int64_t most) {
    const char *end = to + room * WIDTH;
    int64_t i = 0;
    if (most * WIDTH <= SHORT_STORE && room >= (counts.count + 1) * most + SHORT_STORE) {
        for (; i + UNROLL <= counts.count; i += UNROLL) {
            look_ahead(to, 1);
            look_ahead(from + i * WIDTH, 1);
            int64_t repeats[UNROLL];
            V copies[UNROLL];
#pragma GCC unroll 8
            for (int k = 0; k < UNROLL; k++) {
                repeats[k] = integer_at(counts, i + k);
                copies[k] = TYPED(splat)((T)load_element(from + (i + k) * WIDTH, WIDTH));
            }
#pragma GCC unroll 8
            for (int k = 0; k < UNROLL; to += repeats[k++] * WIDTH) memcpy(to, &copies[k], SHORT_STORE);
        }
    }
    for (; i < counts.count; i++) {
        V copies = TYPED(splat)((T)load_element(from + i * WIDTH, WIDTH));
        char *next = to + integer_at(counts, i) * WIDTH;
        if (end - next >= VECTOR_BYTES) {
            *(V *)to = copies;
            for (to += VECTOR_BYTES; to < next; to += VECTOR_BYTES) *(V *)to = copies;
        } else {
            for (; next - to >= VECTOR_BYTES; to += VECTOR_BYTES) *(V *)to = copies;
            for (; to < next; to += WIDTH) memcpy(to, &copies, WIDTH);
        }
        to = next;
    }
}

static void TYPED(repeat)(void *out, int64_t room, const void *in, rv_integer_run counts, int64_t most) {
    if (counts.dtype == RV_I32)
        TYPED(repeat_by)(out, room, in, (rv_integer_run){counts.data, RV_I32, counts.count}, most);
    else
        TYPED(repeat_by)(out, room, in, (rv_integer_run){counts.data, RV_I64, counts.count}, most);
}

#undef GROUP
#undef WIDTH
#undef T
