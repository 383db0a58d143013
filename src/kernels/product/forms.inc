/* The three forms of the product kernel for the float type T. `how` is a constant wherever they are inlined.
 * Each copies its block, which a store through a vector could otherwise alias. */

INLINE V TYPED(identity)(pair how) {
    return TYPED(splat)(how.fold == RV_TERMS_ADD ? 0 : how.fold == RV_TERMS_MIN ? INFINITY : -INFINITY);
}

INLINE V TYPED(extreme)(pair how, bool least, V x, V y) {
    V extreme = least ? TYPED(quick_min)(x, y) : TYPED(quick_max)(x, y);
    if (!how.keeps_nan) return extreme;
    /* All ones is a NaN. */
    return (V)((vu8)extreme | (vu8)NAN_LANES(x) | (vu8)NAN_LANES(y));
}

INLINE V TYPED(fold)(pair how, V sum, V term) {
    if (how.fold == RV_TERMS_ADD) return sum + term;
    return TYPED(extreme)(how, how.fold == RV_TERMS_MIN, sum, term);
}

/* Folds the term of x and y into `sum`. */
INLINE V TYPED(step)(pair how, V sum, V x, V y) {
    V term;
    switch (how.term) {
    case RV_TERM_MUL:
        if (multiplies(how)) return TYPED(fma)(x, y, sum);
        term = x * y;
        break;
    case RV_TERM_SQUARED_DISTANCE: return TYPED(fma)(x - y, x - y, sum);
    case RV_TERM_ADD: term = TYPED(add_aside)(x, y); break;
    case RV_TERM_DISTANCE: term = (V)((vu8)TYPED(sub_aside)(x, y) & ~(vu8)TYPED(splat)(-0.0F)); break;
    case RV_TERM_EQ: term = (V)((vu8)(x == y) & (vu8)TYPED(splat)(1)); break;
    case RV_TERM_NE: term = (V)((vu8)(x != y) & (vu8)TYPED(splat)(1)); break;
    default: term = TYPED(extreme)(how, how.term == RV_TERM_MIN, x, y);
    }
    return TYPED(fold)(how, sum, term);
}

/* `height` rows by the first `width` vectors of a panel. Each block's sum starts afresh, which keeps the rounding error
 * of long sums small. */
INLINE void TYPED(tile)(pair how, int height, int width, const rv_product_block *block, const T *const *a,
                        T *const *out, int64_t column) {
    const V *panel = (const V *)((const T *)block->b + column * block->depth);
    V sums[TALL_TILE][TILE_VECTORS];
    UNROLLED for (int r = 0; r < height; r++) {
        __builtin_prefetch(out[r] + column + width * LANES(T) - 1, 1);
        UNROLLED for (int v = 0; v < width; v++) sums[r][v] = TYPED(identity)(how);
    }
    for (int64_t p = 0; p < block->depth; p++, panel += TILE_VECTORS) {
        UNROLLED for (int r = 0; r < height; r++) {
            V x = TYPED(splat)(a[r][p]);
            UNROLLED for (int v = 0; v < width; v++) sums[r][v] = TYPED(step)(how, sums[r][v], x, panel[v]);
        }
    }
    if (block->resume) {
        UNROLLED for (int r = 0; r < height; r++) {
            const V *earlier = (const V *)(out[r] + column);
            UNROLLED for (int v = 0; v < width; v++) sums[r][v] = TYPED(fold)(how, earlier[v], sums[r][v]);
        }
    }
    UNROLLED for (int r = 0; r < height; r++) {
        UNROLLED for (int v = 0; v < width; v++)((V *)(out[r] + column))[v] = sums[r][v];
    }
}

/* A few rows of a stay in L1 while the panels stream past them from L2. */
INLINE void TYPED(tile_row)(pair how, int height, const rv_product_block *block, int64_t top) {
    const T *a[TALL_TILE];
    T *out[TALL_TILE];
    UNROLLED for (int r = 0; r < height; r++) {
        /* The last tile repeats the last row. */
        int64_t row = top + r < block->rows ? top + r : block->rows - 1;
        a[r] = (const T *)block->a + row * block->a_pitch;
        out[r] = (T *)block->out + row * block->out_pitch;
    }
    for (int64_t column = 0; column < block->columns; column += TILE_VECTORS * LANES(T)) {
        if (multiplies(how) && block->columns - column <= TILE_VECTORS / 2 * LANES(T))
            TYPED(tile)(how, height, TILE_VECTORS / 2, block, a, out, column);
        else
            TYPED(tile)(how, height, TILE_VECTORS, block, a, out, column);
    }
}

INLINE void TYPED(tiles)(pair how, const rv_product_block *given) {
    const rv_product_block block = *given;
    int64_t top = 0;
    /* Short tiles take over where they waste fewer rows. */
    for (int64_t left = block.rows; multiplies(how) && (left > 2 * SHORT_TILE || left == TALL_TILE);
         left -= TALL_TILE) {
        TYPED(tile_row)(how, TALL_TILE, &block, top);
        top += TALL_TILE;
    }
    /* Shared code waits on its tests of `how`, so more sums at once would not hurry it. */
    const int height = SHARES_CODE(how) ? 1 : SHORT_TILE;
    for (; top < block.rows; top += height) TYPED(tile_row)(how, height, &block, top);
}

INLINE T TYPED(unaligned)(const void *element) {
    T value;
    memcpy(&value, element, sizeof value);
    return value;
}

/* A vector of a matrix that is read once, and so most likely from memory. */
INLINE V TYPED(streamed)(const void *elements) {
    __builtin_prefetch((const char *)elements + FETCH_AHEAD);
    return *(const V *)elements;
}

/* Folds `count` rows of b that are `gap` rows apart, each against its element of x, into a row of the result. */
INLINE void TYPED(sweep_rows)(pair how, int count, int64_t gap, const rv_product_block *block, T *out, const T *x,
                              const T *b) {
    const int64_t step = gap * block->b_pitch;
    V factors[STREAMS];
    UNROLLED for (int s = 0; s < count; s++) factors[s] = TYPED(splat)(x[s * gap]);
    int64_t j = 0;
    for (; j + LANES(T) <= block->columns; j += LANES(T)) {
        V sum = TYPED(identity)(how);
        UNROLLED for (int s = 0; s < count; s++) sum =
            TYPED(step)(how, sum, TYPED(streamed)(b + s * step + j), factors[s]);
        *(V *)(out + j) = TYPED(fold)(how, *(V *)(out + j), sum);
    }
    for (; j < block->columns; j++) {
        V sum = TYPED(identity)(how);
        for (int s = 0; s < count; s++)
            sum = TYPED(step)(how, sum, TYPED(splat)(TYPED(unaligned)(b + s * step + j)), TYPED(splat)(x[s * gap]));
        out[j] = TYPED(fold)(how, TYPED(splat)(out[j]), sum)[0];
    }
}

/* A row of the result, ready for terms to be folded into it. */
static T *TYPED(start_row)(const rv_product_block *block, int64_t row, T identity) {
    T *out = (T *)block->out + row * block->out_pitch;
    int64_t count = block->resume ? 0 : block->columns;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) out[i] = identity;
    return out;
}

/* A mask of the lanes from `first` on. */
INLINE vi32 TYPED(lanes_from)(int64_t first) {
    return LANE_NUMBERS >= (i32)(first * (int64_t)(sizeof(T) / sizeof(i32)));
}

#include "kernels/product/channels.inc"

INLINE void TYPED(sweep)(pair how, const rv_product_block *given) {
    if (multiplies(how) && TYPED(by_channels)(false, given)) return;
    const rv_product_block block = *given;
    for (int64_t row = 0; row < block.rows; row++) {
        T *out = TYPED(start_row)(given, row, TYPED(identity)(how)[0]);
        const T *x = (const T *)block.a + row * block.a_pitch, *b = block.b;
        int64_t p = 0;
        bool short_rows = multiplies(how) && block.columns >= LANES(T) && block.columns <= 8 * LANES(T);
        for (; short_rows && p + SHORT_ROWS <= block.depth; p += SHORT_ROWS)
            TYPED(sweep_short_rows)(out, x + p, b + p * block.b_pitch, block.b_pitch, block.columns);
        /* Distant rows, as in each_group. */
        int64_t gap = multiplies(how) ? (block.depth - p) / STREAMS : 0;
        for (int64_t i = p; i < p + gap; i++)
            TYPED(sweep_rows)(how, STREAMS, gap, &block, out, x + i, b + i * block.b_pitch);
        for (p += STREAMS * gap; p < block.depth; p++)
            TYPED(sweep_rows)(how, 1, 0, &block, out, x + p, b + p * block.b_pitch);
    }
}

/* The fold of a vector's lanes, in each of them. */
INLINE V TYPED(fold_lanes)(pair how, V sum) {
    UNROLLED for (int half = LANES(T) / 2; half > 0; half /= 2) {
        V swapped = sum;
        UNROLLED for (int lane = 0; lane < LANES(T); lane++) swapped[lane] = sum[lane ^ half];
        sum = TYPED(fold)(how, sum, swapped);
    }
    return sum;
}

/* Folds the terms of x against STREAMS runs of y that are `gap` elements apart, lane by lane. */
INLINE void TYPED(dot_runs)(pair how, V *sums, const T *x, const T *y, int64_t gap, int64_t count) {
    UNROLLED for (int s = 0; s < STREAMS; s++) sums[s] = TYPED(identity)(how);
    int64_t p = 0, last = count - LANES(T);
    for (; p <= last; p += LANES(T)) {
        UNROLLED for (int s = 0; s < STREAMS; s++) {
            sums[s] = TYPED(step)(how, sums[s], *(const V *)(x + p), TYPED(streamed)(y + s * gap + p));
        }
    }
    if (p == count) return;
    /* The last vector ends with the run, and leaves out the lanes that are done already. */
    UNROLLED for (int s = 0; s < STREAMS; s++) {
        V next = TYPED(step)(how, sums[s], *(const V *)(x + last), *(const V *)(y + s * gap + last));
        sums[s] = SELECT(TYPED(lanes_from)(p - last), next, sums[s]);
    }
}

/* One long dot product, with several sums that do not wait for each other. */
INLINE T TYPED(long_dot)(pair how, const T *x, const T *y, int64_t count) {
    V sums[STREAMS] = {0};
    int64_t p = 0;
    for (; p + STREAMS * LANES(T) <= count; p += STREAMS * LANES(T)) {
        UNROLLED for (int s = 0; s < STREAMS; s++) {
            sums[s] = TYPED(fma)(((const V *)(x + p))[s], ((const V *)(y + p))[s], sums[s]);
        }
    }
    UNROLLED for (int s = 1; s < STREAMS; s++) sums[0] += sums[s];
    T sum = TYPED(fold_lanes)(how, sums[0])[0];
    for (; p < count; p++) sum += x[p] * TYPED(unaligned)(y + p);
    return sum;
}

/* Folds x against STREAMS rows of b that are `gap` apart, into as many results. With no gap, one row stands for all. */
INLINE void TYPED(dot_group)(pair how, const rv_product_block *block, T *out, const T *x, const T *y, int64_t gap) {
    if (multiplies(how) && gap == 0 && block->depth >= LONG_DOT) {
        *out += TYPED(long_dot)(how, x, y, block->depth);
        return;
    }
    V sums[STREAMS];
    TYPED(dot_runs)(how, sums, x, y, gap * block->b_pitch, block->depth);
    if (multiplies(how) && gap) {
        UNROLLED for (int s = 0; s < STREAMS; s++) out[s * gap] += TYPED(fold_lanes)(how, sums[s])[0];
        return;
    }
    for (int s = 0; s < (gap ? STREAMS : 1); s++)
        out[s * gap] = TYPED(fold)(how, TYPED(splat)(out[s * gap]), TYPED(fold_lanes)(how, sums[s]))[0];
}

typedef void TYPED(group_kernel)(const rv_product_block *block, T *out, const T *x, const T *y, int64_t gap);

/* Rows of b that are far apart keep more requests to memory in flight than neighbours do. */
INLINE void TYPED(each_group)(pair how, TYPED(group_kernel) * group, const rv_product_block *given) {
    const rv_product_block block = *given;
    const int64_t part = block.columns / STREAMS;
    for (int64_t row = 0; row < block.rows; row++) {
        T *out = TYPED(start_row)(given, row, TYPED(identity)(how)[0]);
        const T *x = (const T *)block.a + row * block.a_pitch;
        for (int64_t i = 0; i < part + block.columns % STREAMS; i++) {
            int64_t gap = i < part ? part : 0, j = i < part ? i : i + part * (STREAMS - 1);
            const T *y = (const T *)block.b + j * block.b_pitch;
            group ? group(given, out + j, x, y, gap) : TYPED(dot_group)(how, &block, out + j, x, y, gap);
        }
    }
}

INLINE void TYPED(dots)(pair how, const rv_product_block *block) {
    if (!multiplies(how) || !TYPED(by_channels)(true, block)) TYPED(each_group)(how, NULL, block);
}

/* The other pairs have these loops in common. */
__attribute__((noinline, nonnull)) UNUSED static void TYPED(dots_by)(rv_term_fold fold, TYPED(group_kernel) * group,
                                                                     const rv_product_block *block) {
    TYPED(each_group)((pair){.fold = fold}, group, block);
}

DEFINE_SHARED(tiles)
DEFINE_SHARED(sweep)
DEFINE_SHARED(dots)
PAIRS(DEFINE_FORMS)
