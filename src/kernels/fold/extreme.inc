/* Extremes of T, and their first positions. An element's key is its bits XORed with `flip`, and the greatest key wins.
 * BITS is the signed integer as wide as T. Seeing an element twice does no harm, so the last vector of a run overlaps
 * the one before it. NaN and the order of the zeros are left out of the main loops, and dealt with apart. */

#define VBITS RV_JOIN(v, BITS)
#define WIDTH LANES(T)

#ifdef HAS_NAN
#define IS_NAN(x) isnan(x)
#define EITHER_NAN(a, b) TYPED(either_nan)(a, b)
#else
#define IS_NAN(x) false
#define EITHER_NAN(a, b) ((VBITS){0})
#endif

/* Turns an element into its key, and back. */
INLINE T TYPED(flipped)(T x, BITS flip) {
    union {
        T number;
        BITS bits;
    } key = {x};
    key.bits ^= flip;
    return key.number;
}

INLINE V TYPED(load_keys)(const T *from, BITS flip) { return (V)(*(const VBITS *)from ^ flip); }
INLINE void TYPED(store_keys)(T *to, V keys, BITS flip) { *(VBITS *)to = (VBITS)keys ^ flip; }

/* Whether a later key takes the place of an earlier one. */
INLINE bool TYPED(beats)(T later, T earlier) { return later > earlier || (IS_NAN(later) && !IS_NAN(earlier)); }
INLINE T TYPED(winner)(T later, T earlier) { return later > earlier || IS_NAN(later) ? later : earlier; }

/* The element for a key. Every NaN becomes the plain one. */
INLINE T TYPED(element_of)(T key, BITS flip) {
    return IS_NAN(key) ? TYPED(rule_max)(key, key) : TYPED(flipped)(key, flip);
}

INLINE bool TYPED(is_minus_zero)(T key) { return key == 0 && TYPED(to_bits)(key) != 0; }

/* A run's greatest key, given one that equals it. That may be -0 where the run also has 0. */
INLINE T TYPED(settle_zero)(T key, UNUSED const T *in, UNUSED int64_t length, UNUSED BITS flip) {
#ifdef HAS_NAN
    if (__builtin_expect(!TYPED(is_minus_zero)(key), true)) return key;
    VBITS found = {0};
    for (int64_t i = 0; length >= WIDTH && i < length; i += WIDTH)
        found |= (VBITS)(*(const VBITS *)(in + rv_lesser(i, length - WIDTH)) == flip);
    for (int64_t i = 0; length < WIDTH && i < length; i++)
        if (TYPED(to_bits)(in[i]) == (U)flip) return 0;
    if (any_bit((vu8)found)) return 0;
#endif
    return key;
}

INLINE T TYPED(greatest_lane)(V keys) {
#pragma GCC unroll 6
    for (int level = 1; level <= __builtin_ctz(WIDTH); level++)
        keys = TYPED(quick_max)(keys, (V)second_part((vu8)keys, VECTOR_BYTES >> level));
    return keys[0];
}

/* A run has at least one element. */
INLINE T TYPED(greatest_key)(const T *in, int64_t length, BITS flip) {
    if (length < WIDTH) {
        T best = TYPED(flipped)(in[0], flip);
        for (int64_t i = 1; i < length; i++) best = TYPED(winner)(TYPED(flipped)(in[i], flip), best);
        return best;
    }
    V best = TYPED(load_keys)(in + length - WIDTH, flip), other = best;
    VBITS nan = EITHER_NAN(best, best);
    int64_t i = 0;
    for (; i + 4 * WIDTH <= length; i += 4 * WIDTH) {
        look_ahead(in + i, 4 * VECTOR_BYTES);
        V a = TYPED(load_keys)(in + i, flip), b = TYPED(load_keys)(in + i + WIDTH, flip);
        V c = TYPED(load_keys)(in + i + 2 * WIDTH, flip), d = TYPED(load_keys)(in + i + 3 * WIDTH, flip);
        best = TYPED(quick_max)(best, TYPED(quick_max)(a, b));
        other = TYPED(quick_max)(other, TYPED(quick_max)(c, d));
        nan |= EITHER_NAN(a, b) | EITHER_NAN(c, d);
    }
    for (; i + WIDTH < length; i += WIDTH) {
        V keys = TYPED(load_keys)(in + i, flip);
        best = TYPED(quick_max)(best, keys);
        nan |= EITHER_NAN(keys, keys);
    }
#ifdef HAS_NAN
    if (any_bit((vu8)nan)) return NAN;
#else
    (void)nan;
#endif
    return TYPED(greatest_lane)(TYPED(quick_max)(best, other));
}

static void TYPED(extreme_rows)(rv_totals totals, const rv_patch *patch) {
    T *total = totals.values;
    const BITS flip = (BITS)patch->flip;
    for (int64_t row = 0; row < patch->rows; row++) {
        const T *in = (const T *)patch->data + row * patch->row_step;
        T key = TYPED(settle_zero)(TYPED(greatest_key)(in, patch->columns, flip), in, patch->columns, flip);
        total[row] = TYPED(element_of)(TYPED(rule_max)(key, TYPED(flipped)(total[row], flip)), flip);
    }
}

/* Takes four rows into the totals. They need not differ. */
INLINE void TYPED(extreme_of_rows)(T *total, const T *const rows[4], int64_t columns, BITS flip) {
    for (int64_t start = 0; start < columns; start += WIDTH) {
        int64_t i = rv_lesser(start, columns - WIDTH);
        V a = TYPED(load_keys)(rows[0] + i, flip), b = TYPED(load_keys)(rows[1] + i, flip);
        V c = TYPED(load_keys)(rows[2] + i, flip), d = TYPED(load_keys)(rows[3] + i, flip);
        V old = TYPED(load_keys)(total + i, flip);
        VBITS best = (VBITS)TYPED(quick_max)(old, TYPED(quick_max)(TYPED(quick_max)(a, b), TYPED(quick_max)(c, d)));
#ifdef HAS_NAN
        /* The greatest has a minus sign only if they all do. */
        best &= ((VBITS)a & (VBITS)b & (VBITS)c & (VBITS)d & (VBITS)old) | ~(VBITS)TYPED(splat)((T)-0.0);
        VBITS nan = EITHER_NAN(a, b) | EITHER_NAN(c, d) | EITHER_NAN(old, old);
        *(VBITS *)(total + i) = SELECT(nan, (VBITS)TYPED(splat)(NAN), best ^ flip);
#else
        *(VBITS *)(total + i) = best ^ flip;
#endif
    }
}

static void TYPED(extreme_columns)(rv_totals totals, const rv_patch *patch) {
    T *total = totals.values;
    const T *in = patch->data;
    const BITS flip = (BITS)patch->flip;
    const int64_t columns = patch->columns, step = patch->row_step, last = patch->rows - 1;
    if (columns < WIDTH) {
        for (int64_t i = 0; i < columns; i++) {
            T best = TYPED(flipped)(total[i], flip);
            for (int64_t row = 0; row <= last; row++)
                best = TYPED(winner)(TYPED(flipped)(in[row * step + i], flip), best);
            for (int64_t row = 0; row <= last && TYPED(is_minus_zero)(best); row++)
                best = TYPED(rule_max)(TYPED(flipped)(in[row * step + i], flip), best);
            total[i] = TYPED(element_of)(best, flip);
        }
        return;
    }
    if (last == 0) {
        TYPED(extreme_of_rows)(total, (const T *const[]){in, in, in, in}, columns, flip);
        return;
    }
    for (int64_t row = 0; row <= last; row += 4) {
        const T *rows[4];
        for (int k = 0; k < 4; k++) rows[k] = in + rv_lesser(row + k, last) * step;
        TYPED(extreme_of_rows)(total, rows, columns, flip);
    }
}

static void TYPED(extreme_merge)(rv_totals totals, rv_totals others, int64_t count, uint64_t flip) {
    TYPED(extreme_columns)(totals, &(rv_patch){.data = others.values, .rows = 1, .columns = count, .flip = flip});
}

static const rv_folder TYPED(extreme) = {TYPED(extreme_rows), TYPED(extreme_columns), TYPED(extreme_merge)};

#ifdef HAS_NAN
/* A NaN is never greater than a total, and a total is never a NaN, so these pass over it. */

INLINE V TYPED(greater_number)(V keys, V best) { return SELECT(keys > best, keys, best); }

static void TYPED(extreme_number_rows)(rv_totals totals, const rv_patch *patch) {
    T *total = totals.values;
    const BITS flip = (BITS)patch->flip;
    const int64_t length = patch->columns;
    for (int64_t row = 0; row < patch->rows; row++) {
        const T *in = (const T *)patch->data + row * patch->row_step;
        V best = TYPED(splat)(TYPED(flipped)(total[row], flip)), other = best;
        int64_t i = 0;
        for (; i + 2 * WIDTH <= length; i += 2 * WIDTH) {
            best = TYPED(greater_number)(TYPED(load_keys)(in + i, flip), best);
            other = TYPED(greater_number)(TYPED(load_keys)(in + i + WIDTH, flip), other);
        }
        T key = TYPED(greatest_lane)(TYPED(quick_max)(best, other));
        for (; i < length; i++) key = TYPED(flipped)(in[i], flip) > key ? TYPED(flipped)(in[i], flip) : key;
        key = TYPED(rule_max)(TYPED(settle_zero)(key, in, length, flip), TYPED(flipped)(total[row], flip));
        total[row] = TYPED(flipped)(key, flip);
    }
}

static void TYPED(extreme_number_columns)(rv_totals totals, const rv_patch *patch) {
    T *total = totals.values;
    const BITS flip = (BITS)patch->flip;
    const int64_t columns = patch->columns;
    for (int64_t row = 0; row < patch->rows; row++) {
        const T *in = (const T *)patch->data + row * patch->row_step;
        int64_t i = 0;
        for (; i + WIDTH <= columns; i += WIDTH) {
            V keys = TYPED(load_keys)(in + i, flip), best = TYPED(load_keys)(total + i, flip);
            V tied = (V)((VBITS)keys & (VBITS)best);
            TYPED(store_keys)(total + i, SELECT(keys == best, tied, TYPED(greater_number)(keys, best)), flip);
        }
        for (; i < columns; i++) {
            T key = TYPED(flipped)(in[i], flip), best = TYPED(flipped)(total[i], flip);
            if (key >= best) total[i] = TYPED(flipped)(TYPED(rule_max)(key, best), flip);
        }
    }
}

static const rv_folder TYPED(extreme_number) = {TYPED(extreme_number_rows), TYPED(extreme_number_columns),
                                                TYPED(extreme_merge)};
#endif

#include "kernels/fold/position.inc"

#undef EITHER_NAN
#undef IS_NAN
#undef WIDTH
#undef VBITS
#undef HAS_NAN
#undef HOLDS_ROW_NUMBERS
#undef BITS
#undef T
