/* A fold of floats T into a TOTAL by OPERATOR, strictly in order: regrouping a product could overflow one part and
 * underflow another, and a function's own sum must round as it is written. NAME() is the folder. */

/* Each step waits for the last, so four rows advance together. The last group repeats its last row. */
static void NAME(_rows)(rv_totals totals, const rv_patch *patch) {
    TOTAL *total = totals.values;
    for (int64_t top = 0; top < patch->rows; top += 4) {
        const T *in[4];
        TOTAL running[4];
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            int64_t row = rv_lesser(top + k, patch->rows - 1);
            in[k] = (const T *)patch->data + row * patch->row_step;
            running[k] = total[row];
        }
        for (int64_t i = 0; i < patch->columns; i++) {
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++) running[k] = running[k] OPERATOR in[k][i];
        }
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) total[rv_lesser(top + k, patch->rows - 1)] = running[k];
    }
}

static void NAME(_columns)(rv_totals totals, const rv_patch *patch) {
    TOTAL *total = totals.values;
    const T *in = patch->data;
    const int64_t columns = patch->columns, step = patch->row_step;
    int64_t rows = patch->rows;
    for (; rows >= RV_FOLD_GROUP; rows -= RV_FOLD_GROUP, in += RV_FOLD_GROUP * step) {
#pragma omp simd
        for (int64_t i = 0; i < columns; i++)
            total[i] =
                total[i] OPERATOR in[i] OPERATOR in[i + step] OPERATOR in[i + 2 * step] OPERATOR in[i + 3 * step];
    }
    for (; rows > 0; rows--, in += step) {
#pragma omp simd
        for (int64_t i = 0; i < columns; i++) total[i] = total[i] OPERATOR in[i];
    }
}

static const rv_folder NAME() = {NAME(_rows), NAME(_columns), NULL};

#undef T
