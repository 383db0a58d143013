/* The first position of each column's extreme: a part of fold_extreme.inc. The row of each leader rides beside it in a
 * lane of the same width, counted from 1, with 0 for a leader from before this patch. A patch has under 2^31 rows. */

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

/* The greatest keys of four rows, and in `row` which of the four has each. Adds any NaN to `nan`. */
INLINE V TYPED(knockout)(const T *in, int64_t step, BITS flip, VBITS *row, VBITS *nan) {
    V a = TYPED(load_keys)(in, flip), b = TYPED(load_keys)(in + step, flip);
    V c = TYPED(load_keys)(in + 2 * step, flip), d = TYPED(load_keys)(in + 3 * step, flip);
    V early = TYPED(quick_max)(a, b), late = TYPED(quick_max)(c, d);
    *nan |= EITHER_NAN(a, b) | EITHER_NAN(c, d);
    *row = -SELECT(late > early, (VBITS)(d > c) - 2, (VBITS)(b > a)); /* true is -1 */
    return TYPED(quick_max)(early, late);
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
    for (int64_t row = 0; row < patch->rows; row++) {
        const T *in = (const T *)patch->data + row * patch->row_step;
        for (int64_t i = 0; i < patch->columns; i++) {
            if (!TYPED(beats)(TYPED(flipped)(in[i], flip), TYPED(flipped)(total[i], flip))) continue;
            total[i] = in[i];
            totals.extras[i] = patch->position + row;
        }
    }
}

static void TYPED(first_extreme_columns)(rv_totals totals, const rv_patch *patch) {
    const int64_t rows = patch->rows, columns = patch->columns, step = patch->row_step, before = patch->position - 1;
    if (columns < WIDTH) {
        TYPED(first_extreme_few_columns)(totals, patch);
        return;
    }
    T *total = totals.values;
    const BITS flip = (BITS)patch->flip;
    BITS *leaders = patch->spare;
    memset(leaders, 0, (size_t)columns * sizeof(BITS));
    for (int64_t row = 0; row < rows; row += 8) {
        const T *in = (const T *)patch->data + row * step;
        const int64_t count = rows - row < 8 ? rows - row : 8;
        const VBITS number = RV_JOIN(splat_, BITS)((BITS)(row + 1));
        for (int64_t start = 0; start < columns; start += WIDTH) {
            int64_t i = start + WIDTH <= columns ? start : columns - WIDTH;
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
