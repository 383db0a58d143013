/* Sums and products of 64-bit integers. */

/* An exact sum is taken twice: of the elements modulo 2^64, and of their top halves, which cannot overflow in a run.
 * `bias` is the top bit for signed elements, whose top halves it makes unsigned. */

INLINE u64 high_word(u64 wrapped, u64 top_halves, int64_t count, u64 bias) {
    top_halves -= (u64)count * (bias >> 32);
    u64 bottom_halves = wrapped - (top_halves << 32);
    return (u64)((i64)(top_halves + (bottom_halves >> 32)) >> 32);
}

INLINE void add_wide(rv_totals totals, int64_t index, u64 low, u64 high) {
    u64 sum = ((u64 *)totals.values)[index] + low;
    ((u64 *)totals.values)[index] = sum;
    totals.extras[index] += (i64)(high + (sum < low));
}

static void wide_sum_rows(rv_totals totals, const rv_patch *patch) {
    const int64_t length = patch->columns;
    const u64 bias = patch->flip;
    for (int64_t row = 0; row < patch->rows; row++) {
        const u64 *in = (const u64 *)patch->data + row * patch->row_step;
        u64 wrapped = 0, top_halves = 0;
        vu64 wrapped_lanes = {0}, top_lanes = {0};
        int64_t i = 0;
        for (; i + 2 * LANES(u64) <= length; i += 2 * LANES(u64)) {
            const vu64 *x = (const vu64 *)(in + i);
            look_ahead(x, 2 * VECTOR_BYTES);
            wrapped_lanes += x[0] + x[1];
            top_lanes += ((x[0] ^ bias) >> 32) + ((x[1] ^ bias) >> 32);
        }
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES(u64); lane++) wrapped += wrapped_lanes[lane], top_halves += top_lanes[lane];
        for (; i < length; i++) {
            wrapped += in[i];
            top_halves += (in[i] ^ bias) >> 32;
        }
        add_wide(totals, row, wrapped, high_word(wrapped, top_halves, length, bias));
    }
}

static void wide_sum_columns(rv_totals totals, const rv_patch *patch) {
    const u64 *in = patch->data, bias = patch->flip;
    const int64_t columns = patch->columns, step = patch->row_step;
    int64_t rows = patch->rows;
    for (; rows >= RV_FOLD_GROUP; rows -= RV_FOLD_GROUP, in += RV_FOLD_GROUP * step) {
#pragma omp simd
        for (int64_t i = 0; i < columns; i++) {
            u64 a = in[i], b = in[i + step], c = in[i + 2 * step], d = in[i + 3 * step];
            u64 top_halves = ((a ^ bias) >> 32) + ((b ^ bias) >> 32) + ((c ^ bias) >> 32) + ((d ^ bias) >> 32);
            add_wide(totals, i, a + b + c + d, high_word(a + b + c + d, top_halves, RV_FOLD_GROUP, bias));
        }
    }
    for (; rows > 0; rows--, in += step) {
#pragma omp simd
        for (int64_t i = 0; i < columns; i++) add_wide(totals, i, in[i], -((in[i] & bias) >> 63));
    }
}

static void wide_sum_merge(rv_totals totals, rv_totals others, int64_t count, UNUSED uint64_t flip) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) add_wide(totals, i, ((const u64 *)others.values)[i], (u64)others.extras[i]);
}

static const rv_folder wide_sum = {wide_sum_rows, wide_sum_columns, wide_sum_merge};

/* An integer product wraps, and a rough one in f64 tells afterward whether it did. */

typedef f64 __attribute__((may_alias)) estimate;

INLINE f64 roughly(u64 x, u64 is_signed) { return is_signed ? (f64)(i64)x : (f64)x; }

/* Multiplies four elements, `step` apart, into a product and its estimate. */
INLINE void multiply_four(u64 *wrapped, estimate *rough, const u64 *in, int64_t step, u64 is_signed) {
    u64 a = in[0], b = in[step], c = in[2 * step], d = in[3 * step];

    i64 exact;
    bool fit_i64 = is_signed || (i64)(a | b | c | d) >= 0;
    if (fit_i64 && !__builtin_mul_overflow((i64)a, (i64)b, &exact) && !__builtin_mul_overflow(exact, (i64)c, &exact) &&
        !__builtin_mul_overflow(exact, (i64)d, &exact)) {
        *wrapped *= (u64)exact;
        *rough *= (f64)exact;
    } else {
        *wrapped *= a * b * c * d;
        *rough *= roughly(a, is_signed) * roughly(b, is_signed) * roughly(c, is_signed) * roughly(d, is_signed);
    }
}

static void wide_product_rows(rv_totals totals, const rv_patch *patch) {
    const int64_t length = patch->columns;
    const u64 is_signed = patch->flip;
    for (int64_t row = 0; row < patch->rows; row++) {
        const u64 *in = (const u64 *)patch->data + row * patch->row_step;
        u64 wrapped = 1;
        estimate rough = 1;
        int64_t i = 0;
        for (; i + 4 <= length; i += 4) multiply_four(&wrapped, &rough, in + i, 1, is_signed);
        for (; i < length; i++) {
            wrapped *= in[i];
            rough *= roughly(in[i], is_signed);
        }
        ((u64 *)totals.values)[row] *= wrapped;
        ((estimate *)totals.extras)[row] *= rough;
    }
}

static void wide_product_columns(rv_totals totals, const rv_patch *patch) {
    u64 *wrapped = totals.values;
    estimate *rough = (estimate *)totals.extras;
    const u64 *in = patch->data, is_signed = patch->flip;
    const int64_t columns = patch->columns, step = patch->row_step;
    int64_t rows = patch->rows;
    for (; rows >= RV_FOLD_GROUP; rows -= RV_FOLD_GROUP, in += RV_FOLD_GROUP * step)
        for (int64_t i = 0; i < columns; i++) multiply_four(&wrapped[i], &rough[i], in + i, step, is_signed);
    for (; rows > 0; rows--, in += step) {
        for (int64_t i = 0; i < columns; i++) {
            wrapped[i] *= in[i];
            rough[i] *= roughly(in[i], is_signed);
        }
    }
}

static void wide_product_merge(rv_totals totals, rv_totals others, int64_t count, UNUSED uint64_t flip) {
    for (int64_t i = 0; i < count; i++) {
        ((u64 *)totals.values)[i] *= ((const u64 *)others.values)[i];
        ((estimate *)totals.extras)[i] *= ((const estimate *)others.extras)[i];
    }
}

static const rv_folder wide_product = {wide_product_rows, wide_product_columns, wide_product_merge};
