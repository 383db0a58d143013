/* The ordinary product of a vector and a matrix whose rows are short, such as points or pixels, for the float type T.
 * With 2 to 4 channels, loops that take one row at a time beat shuffling the channels into vectors. */

#define four TYPED(four)
typedef T four __attribute__((vector_size(RV_MOST_CHANNELS * sizeof(T)), aligned(1), may_alias));

INLINE void TYPED(dot_channels)(int channels, T *out, const T *x, const T *b, int64_t pitch, int64_t count) {
    T factors[RV_MOST_CHANNELS];
    UNROLLED for (int c = 0; c < channels; c++) factors[c] = x[c];
    for (int64_t j = 0; j < count; j++, b += pitch) {
        T sum = out[j];
        UNROLLED for (int c = 0; c < channels; c++) sum += factors[c] * b[c];
        out[j] = sum;
    }
}

/* Packed rows are read as four, into the row after. Several sums advance together, so that none waits for another. */
INLINE void TYPED(sweep_channels)(int channels, T *out, const T *x, const T *b, int64_t pitch, int64_t count) {
    four sums[2 * STREAMS] = {0};
    int64_t p = 0;
    for (; pitch == channels && p + 2 * STREAMS < count; p += 2 * STREAMS)
        UNROLLED for (int s = 0; s < 2 * STREAMS; s++) sums[s] += x[p + s] * *(const four *)(b + (p + s) * pitch);
    UNROLLED for (int s = 1; s < 2 * STREAMS; s++) sums[0] += sums[s];
    T rest[RV_MOST_CHANNELS] = {0};
    for (; p < count; p++) UNROLLED for (int c = 0; c < channels; c++) rest[c] += x[p] * b[p * pitch + c];
    UNROLLED for (int c = 0; c < channels; c++) out[c] += sums[0][c] + rest[c];
}

INLINE void TYPED(channel_rows)(bool dots, int channels, const rv_product_block *block) {
    for (int64_t row = 0; row < block->rows; row++) {
        /* From -0, a dot has the bits of its terms written out. */
        T *out = TYPED(start_row)(block, row, dots ? (T)-0.0 : 0);
        const T *x = (const T *)block->a + row * block->a_pitch;
        if (dots)
            TYPED(dot_channels)(channels, out, x, block->b, block->b_pitch, block->columns);
        else
            TYPED(sweep_channels)(channels, out, x, block->b, block->b_pitch, block->depth);
    }
}

/* Rows of a few channels, each mixed into a few more. A row is stored as four, and the next overwrites the excess. */
INLINE void TYPED(mix_channels)(int channels, const rv_product_block *given) {
    const rv_product_block block = *given;
    four weights[RV_MOST_CHANNELS] = {0};
    for (int c = 0; c < channels; c++)
        memcpy(&weights[c], (const T *)block.b + c * block.b_pitch, block.columns * sizeof(T));
    const T *x = block.a;
    T *out = block.out;
    for (int64_t left = block.rows; left > 0; left--, x += block.a_pitch, out += block.out_pitch) {
        four sum = x[0] * weights[0];
        UNROLLED for (int c = 1; c < channels; c++) sum += x[c] * weights[c];
        if (__builtin_expect(left > 1, true))
            *(four *)out = sum;
        else
            memcpy(out, (four[]){sum}, block.columns * sizeof(T));
    }
}

/* False if b does not have 2 to 4 channels. */
INLINE bool TYPED(by_channels)(bool dots, const rv_product_block *block) {
    if (!dots && !block->resume && block->out_pitch == block->columns && block->columns > 1 &&
        block->columns <= RV_MOST_CHANNELS) {
        switch (block->depth) {
        case 2: TYPED(mix_channels)(2, block); return true;
        case 3: TYPED(mix_channels)(3, block); return true;
        case 4: TYPED(mix_channels)(4, block); return true;
        }
    }
    switch (dots ? block->depth : block->columns) {
    case 2: TYPED(channel_rows)(dots, 2, block); return true;
    case 3: TYPED(channel_rows)(dots, 3, block); return true;
    case 4: TYPED(channel_rows)(dots, 4, block); return true;
    default: return false;
    }
}

/* SHORT_ROWS rows of a few vectors. The sums stay in registers, since in memory each row would wait for the one before.
 */
static void TYPED(sweep_short_rows)(T *out, const T *x, const T *b, int64_t pitch, int64_t columns) {
    for (int64_t j = 0; j < columns; j += LANES(T)) {
        /* The last vector ends with the row, and so repeats some columns. */
        int64_t start = j + LANES(T) <= columns ? j : columns - LANES(T);
        V sums[STREAMS] = {0};
#pragma GCC unroll 2
        for (int64_t p = 0; p < SHORT_ROWS; p += STREAMS) {
            UNROLLED for (int s = 0; s < STREAMS; s++) {
                sums[s] = TYPED(fma)(*(const V *)(b + (p + s) * pitch + start), TYPED(splat)(x[p + s]), sums[s]);
            }
        }
        UNROLLED for (int s = 1; s < STREAMS; s++) sums[0] += sums[s];
        *(V *)(out + start) += SELECT(TYPED(lanes_from)(j - start), sums[0], (V){0});
    }
}

#undef four
