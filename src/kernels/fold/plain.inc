/* A fold of integers T by an exact OPERATOR, which may be regrouped at will. A row, or a group of rows, is combined in
 * PARTIAL, and then joins a TOTAL. NAME() is the folder. If AS_BYTES names the same fold of bytes, that does
 * whatever keeps the columns apart. */

static void NAME(_rows)(rv_totals totals, const rv_patch *patch) {
    TOTAL *total = totals.values;
    const int64_t length = patch->columns;
    for (int64_t row = 0; row < patch->rows; row++) {
        const T *in = (const T *)patch->data + row * patch->row_step;
        PARTIAL partial = (PARTIAL)((0 OPERATOR 1) - 1); /* the identity: all ones for &, and otherwise 0 */
        const int64_t done = sizeof(T) == 1 && sizeof(PARTIAL) > 1 ? length & -VECTOR_BYTES : 0;
        if (done) partial = (PARTIAL)sum_of_bytes(in, done, (T)-1 < 1);
#pragma omp simd reduction(OPERATOR : partial)
        for (int64_t i = done; i < length; i++) partial = partial OPERATOR in[i];
        total[row] = total[row] OPERATOR partial;
    }
}

#ifdef AS_BYTES
static void NAME(_columns)(rv_totals totals, const rv_patch *patch) {
    rv_patch bytes = *patch;
    bytes.columns *= (int64_t)sizeof(T);
    bytes.row_step *= (int64_t)sizeof(T);
    AS_BYTES(_columns)(totals, &bytes);
}

static void NAME(_merge)(rv_totals totals, rv_totals others, int64_t count, uint64_t flip) {
    AS_BYTES(_merge)(totals, others, count * (int64_t)sizeof(T), flip);
}
#else
__attribute__((noinline)) static void NAME(_columns)(rv_totals totals, const rv_patch *patch) {
    TOTAL *total = totals.values;
    const T *in = patch->data;
    const int64_t columns = patch->columns, step = patch->row_step;
    int64_t rows = patch->rows;
    for (; rows >= RV_FOLD_GROUP; rows -= RV_FOLD_GROUP, in += RV_FOLD_GROUP * step) {
#pragma omp simd
        for (int64_t i = 0; i < columns; i++) {
            PARTIAL group = (PARTIAL)in[i] OPERATOR in[i + step] OPERATOR in[i + 2 * step] OPERATOR in[i + 3 * step];
            total[i] = total[i] OPERATOR group;
        }
    }
    for (; rows > 0; rows--, in += step) {
#pragma omp simd
        for (int64_t i = 0; i < columns; i++) total[i] = total[i] OPERATOR in[i];
    }
}

static void NAME(_merge)(rv_totals totals, rv_totals others, int64_t count, UNUSED uint64_t flip) {
    TOTAL *total = totals.values;
    const TOTAL *other = others.values;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) total[i] = total[i] OPERATOR other[i];
}
#endif

static const rv_folder NAME() = {NAME(_rows), NAME(_columns), NAME(_merge)};
