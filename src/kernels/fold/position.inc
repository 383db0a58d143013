/* The first positions of extremes: a part of extreme.inc. */

/* The first position of `key`, or of a NaN, in a run of at least one vector. */
INLINE int64_t TYPED(position_of)(const T *in, int64_t length, T key, BITS flip) {
    for (int64_t start = 0; start < length; start += WIDTH) {
        int64_t i = rv_lesser(start, length - WIDTH);
        V keys = TYPED(load_keys)(in + i, flip);
        u64 found = lane_bits_8((vi8)((VBITS)(keys == key) | EITHER_NAN(keys, keys)));
        if (found) return i + __builtin_ctzll(found) / (int)sizeof(T);
    }
    return 0; /* the owner of borrowed memory has changed it meanwhile */
}

#ifdef HOLDS_ROW_NUMBERS

/* The greatest keys of four vectors, `step` apart, and in `row` which of the four has each. Adds any NaN to `nan`. */
INLINE V TYPED(knockout)(const T *in, int64_t step, BITS flip, VBITS *row, VBITS *nan) {
    V a = TYPED(load_keys)(in, flip), b = TYPED(load_keys)(in + step, flip);
    V c = TYPED(load_keys)(in + 2 * step, flip), d = TYPED(load_keys)(in + 3 * step, flip);
    V early = TYPED(quick_max)(a, b), late = TYPED(quick_max)(c, d);
    *nan |= EITHER_NAN(a, b) | EITHER_NAN(c, d);
    *row = -SELECT(late > early, (VBITS)(d > c) - 2, (VBITS)(b > a)); /* true is -1 */
    return TYPED(quick_max)(early, late);
}

/* As position_of for a number in up to 64 elements, with no branch on the data. */
INLINE int64_t TYPED(position_among_few)(const T *in, int64_t length, T key, BITS flip) {
    u64 found = (u64)1 << (length - 1); /* the owner of borrowed memory may have changed it meanwhile */
    for (int64_t start = 0; start < length; start += WIDTH) {
        int64_t i = rv_lesser(start, length - WIDTH);
        VBITS equal = (VBITS)(TYPED(load_keys)(in + i, flip) == key);
        found |= (u64)(sizeof(T) == 4 ? lane_bits_32((vi32)equal) : lane_bits_64((vi64)equal)) << i;
    }
    return __builtin_ctzll(found);
}

/* Each lane keeps where the group with its best key starts, and the first such group is read again. */
INLINE int64_t TYPED(position_in_vectors)(const T *in, int64_t length, BITS flip) {
    if (length <= 64) {
        T key = TYPED(greatest_key)(in, length, flip);
        return IS_NAN(key) ? TYPED(position_of)(in, length, key, flip)
                           : TYPED(position_among_few)(in, length, key, flip);
    }
    const int64_t last = length - WIDTH;
    V best = TYPED(load_keys)(in, flip), keys[4];
    VBITS leader = {0}, start = {0};
    for (int64_t i = 0; i < length; i += 4 * WIDTH, start += 4 * (BITS)WIDTH) {
        if (__builtin_expect(i + 3 * WIDTH <= last, true)) {
            look_ahead(in + i, 4 * VECTOR_BYTES);
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++) keys[k] = TYPED(load_keys)(in + i + k * WIDTH, flip);
        } else {
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++) keys[k] = TYPED(load_keys)(in + rv_lesser(i + k * WIDTH, last), flip);
        }
#ifdef HAS_NAN
        if (lane_bits_8((vi8)(EITHER_NAN(keys[0], keys[1]) | EITHER_NAN(keys[2], keys[3]))))
            return rv_lesser(i, last) +
                   TYPED(position_of)(in + rv_lesser(i, last), length - rv_lesser(i, last), NAN, flip);
#endif
        V champion = TYPED(quick_max)(TYPED(quick_max)(keys[0], keys[1]), TYPED(quick_max)(keys[2], keys[3]));
        leader = SELECT(champion > best, start, leader);
        best = TYPED(quick_max)(champion, best);
    }
    T key = TYPED(greatest_lane)(best);
    /* Among the lanes that tie, the least start has the greatest complement. */
    int64_t first = rv_lesser(~RV_JOIN(greatest_lane_, BITS)(~SELECT(best == key, leader, start)), last);
    return first + TYPED(position_among_few)(in + first, rv_lesser(4 * WIDTH, length - first), key, flip);
}

#else

/* A narrow lane cannot hold a position, so the row is read again, from the cache. */
INLINE int64_t TYPED(position_in_vectors)(const T *in, int64_t length, BITS flip) {
    return TYPED(position_of)(in, length, TYPED(greatest_key)(in, length, flip), flip);
}

#endif

INLINE int64_t TYPED(position_in_row)(const T *in, int64_t length, BITS flip) {
#ifndef RV_FOR_SIZE
    if (length >= WIDTH) return TYPED(position_in_vectors)(in, length, flip);
#endif
    int64_t best = 0;
    for (int64_t i = 1; i < length; i++)
        if (TYPED(beats)(TYPED(flipped)(in[i], flip), TYPED(flipped)(in[best], flip))) best = i;
    return best;
}

static void TYPED(first_extreme_rows)(rv_totals totals, const rv_patch *patch) {
    T *total = totals.values;
    const BITS flip = (BITS)patch->flip;
    for (int64_t row = 0; row < patch->rows; row++) {
        const T *in = (const T *)patch->data + row * patch->row_step;
        int64_t best = TYPED(position_in_row)(in, patch->columns, flip);
        if (!TYPED(beats)(TYPED(flipped)(in[best], flip), TYPED(flipped)(total[row], flip))) continue;
        total[row] = in[best];
        totals.extras[row] = patch->position + best;
    }
}

#ifdef HOLDS_ROW_NUMBERS

/* Down columns, the row of each leader rides beside it in a lane of the same width, counted from 1, with 0 for a leader
 * from before this patch. A patch has under 2^31 rows. */

/* Takes `count` rows, the first of which is `number`, into one vector of leaders. */
INLINE void TYPED(challenge_with_care)(T *total, BITS *leader, const T *in, int64_t step, int64_t count, VBITS number,
                                       BITS flip) {
    V best = TYPED(load_keys)(total, flip);
    VBITS row = *(VBITS *)leader;
    for (int64_t k = 0; k < count; k++, number += 1) {
        V keys = TYPED(load_keys)(in + k * step, flip);
        VBITS wins = (VBITS)(keys > best) | (EITHER_NAN(keys, keys) & ~EITHER_NAN(best, best));
        best = SELECT(wins, keys, best);
        row = SELECT(wins, number, row);
    }
    TYPED(store_keys)(total, best, flip);
    *(VBITS *)leader = row;
}

/* Takes eight rows the quick way. With a NaN in sight it does nothing, and returns false. */
INLINE bool TYPED(challenge)(T *total, BITS *leader, const T *in, int64_t step, VBITS number, BITS flip) {
    V best = TYPED(load_keys)(total, flip);
    VBITS early_row, late_row, nan = EITHER_NAN(best, best);
    V early = TYPED(knockout)(in, step, flip, &early_row, &nan);
    V late = TYPED(knockout)(in + 4 * step, step, flip, &late_row, &nan);
#ifdef HAS_NAN
    if (lane_bits_8((vi8)nan)) return false;
#endif
    V champion = TYPED(quick_max)(early, late);
    VBITS row = number + SELECT(late > early, late_row + 4, early_row);
    *(VBITS *)leader = SELECT(champion > best, row, *(VBITS *)leader);
    TYPED(store_keys)(total, TYPED(quick_max)(champion, best), flip);
    return true;
}

static void TYPED(first_extreme_few_columns)(rv_totals totals, const rv_patch *patch) {
    T *total = totals.values;
    const BITS flip = (BITS)patch->flip;
    for (int64_t i = 0; i < patch->columns; i++) {
        const T *in = (const T *)patch->data + i;
        T best = TYPED(flipped)(total[i], flip);
        int64_t leader = -1;
        for (int64_t row = 0; row < patch->rows && !IS_NAN(best); row++) {
            T key = TYPED(flipped)(in[row * patch->row_step], flip);
            /* Written without branches, since few rows make the leader hard to foresee. */
            leader += (row - leader) & -(int64_t) !(key <= best);
            best = best > key ? best : key;
        }
        if (leader < 0) continue;
        total[i] = in[leader * patch->row_step];
        totals.extras[i] = patch->position + leader;
    }
}

/* A single row writes its position straight into the extras. Taking a vector twice changes nothing. */
static void TYPED(first_extreme_one_row)(rv_totals totals, const rv_patch *patch) {
    T *total = totals.values;
    const T *in = patch->data;
    const BITS flip = (BITS)patch->flip;
    const int64_t columns = patch->columns;
    const vi64 position = splat_i64(patch->position);
    for (int64_t start = 0; start < columns; start += WIDTH) {
        const int64_t i = rv_lesser(start, columns - WIDTH);
        V keys = TYPED(load_keys)(in + i, flip), best = TYPED(load_keys)(total + i, flip);
        VBITS keeps = (VBITS)(keys <= best) | EITHER_NAN(best, best);
        TYPED(store_keys)(total + i, SELECT(keeps, best, keys), flip);
        vi64 *extras = (vi64 *)(totals.extras + i);
#pragma GCC unroll 2
        for (int half = 0; half < 8 / (int)sizeof(T); half++) {
            vi64 kept = sizeof(T) == 4 ? widen_i32_to_i64((vi32)keeps, half) : (vi64)keeps;
            extras[half] = SELECT(kept, extras[half], position);
        }
    }
}

static void TYPED(first_extreme_columns)(rv_totals totals, const rv_patch *patch) {
    const int64_t rows = patch->rows, columns = patch->columns, step = patch->row_step, before = patch->position - 1;
    if (columns < WIDTH) {
        TYPED(first_extreme_few_columns)(totals, patch);
        return;
    }
    if (rows == 1) {
        TYPED(first_extreme_one_row)(totals, patch);
        return;
    }
    T *total = totals.values;
    const BITS flip = (BITS)patch->flip;
    BITS *leaders = patch->spare;
    memset(leaders, 0, (size_t)columns * sizeof(BITS));
    for (int64_t row = 0; row < rows; row += 8) {
        const T *in = (const T *)patch->data + row * step;
        const int64_t count = rv_lesser(rows - row, 8);
        const VBITS number = RV_JOIN(splat_, BITS)((BITS)(row + 1));
        for (int64_t start = 0; start < columns; start += WIDTH) {
            int64_t i = rv_lesser(start, columns - WIDTH);
            if (count == 8 && TYPED(challenge)(total + i, leaders + i, in + i, step, number, flip)) continue;
            TYPED(challenge_with_care)(total + i, leaders + i, in + i, step, count, number, flip);
        }
    }
#pragma omp simd
    for (int64_t i = 0; i < columns; i++) {
        int64_t earlier = totals.extras[i];
        totals.extras[i] = leaders[i] ? before + leaders[i] : earlier;
    }
}

static const rv_folder TYPED(first_extreme) = {TYPED(first_extreme_rows), TYPED(first_extreme_columns), NULL};
#else
static const rv_folder TYPED(first_extreme) = {TYPED(first_extreme_rows), NULL, NULL};
#endif
