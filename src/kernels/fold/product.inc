/* The product of floats T, in f64 and strictly in order: regrouping it could overflow one part and underflow another.
 */

/* Each step waits for the last, so four rows advance together. The last group repeats its last row. */
static void TYPED(product_rows)(rv_totals totals, const rv_patch *patch) {
    f64 *total = totals.values;
    for (int64_t top = 0; top < patch->rows; top += 4) {
        const T *in[4];
        f64 running[4];
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            int64_t row = rv_lesser(top + k, patch->rows - 1);
            in[k] = (const T *)patch->data + row * patch->row_step;
            running[k] = total[row];
        }
        for (int64_t i = 0; i < patch->columns; i++) {
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++) running[k] = running[k] * in[k][i];
        }
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) total[rv_lesser(top + k, patch->rows - 1)] = running[k];
    }
}

static void TYPED(product_columns)(rv_totals totals, const rv_patch *patch) {
    f64 *total = totals.values;
    const T *in = patch->data;
    const int64_t columns = patch->columns, step = patch->row_step;
    int64_t rows = patch->rows;
    for (; rows >= RV_FOLD_GROUP; rows -= RV_FOLD_GROUP, in += RV_FOLD_GROUP * step) {
#pragma omp simd
        for (int64_t i = 0; i < columns; i++)
            total[i] = total[i] * in[i] * in[i + step] * in[i + 2 * step] * in[i + 3 * step];
    }
    for (; rows > 0; rows--, in += step) {
#pragma omp simd
        for (int64_t i = 0; i < columns; i++) total[i] = total[i] * in[i];
    }
}

static const rv_folder TYPED(product) = {TYPED(product_rows), TYPED(product_columns), NULL};

#undef T
