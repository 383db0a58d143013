/* Sums of floats, in f64. The order of additions is fixed, whatever the vector width: a row is dealt to SUM_LANES
 * totals, and every total takes four elements at a time, added in pairs. */

#ifndef SUM_LANES
#define SUM_LANES 8
#define SUM_VECTORS (SUM_LANES / LANES(f64))

INLINE vf64 load_f64_as_f64(const f64 *from) { return *(const vf64 *)from; }

static void sum_merge(rv_totals totals, rv_totals others, int64_t count, UNUSED uint64_t flip) {
    f64 *total = totals.values;
    const f64 *other = others.values;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) total[i] += other[i];
}
#endif

#define LOAD RV_JOIN(TYPED(load), _as_f64)

INLINE vf64 TYPED(sum_of_four_vectors)(const T *in, int64_t step) {
    return (LOAD(in) + LOAD(in + step)) + (LOAD(in + 2 * step) + LOAD(in + 3 * step));
}

INLINE f64 TYPED(sum_of_row)(const T *in, int64_t length) {
    union {
        vf64 vectors[SUM_VECTORS];
        f64 lanes[SUM_LANES];
    } sums;
#pragma GCC unroll 4
    for (int v = 0; v < SUM_VECTORS; v++) sums.vectors[v] = splat_f64(-0.0);
    int64_t i = 0;
    for (; i + 4 * SUM_LANES <= length; i += 4 * SUM_LANES) {
#pragma GCC unroll 4
        for (int v = 0; v < SUM_VECTORS; v++)
            sums.vectors[v] += TYPED(sum_of_four_vectors)(in + i + v * LANES(f64), SUM_LANES);
    }
    for (; i + SUM_LANES <= length; i += SUM_LANES) {
#pragma GCC unroll 4
        for (int v = 0; v < SUM_VECTORS; v++) sums.vectors[v] += LOAD(in + i + v * LANES(f64));
    }
    f64 rest = -0.0;
    for (; i < length; i++) rest += in[i];
    const f64 *lane = sums.lanes;
    return ((lane[0] + lane[4]) + (lane[2] + lane[6])) + ((lane[1] + lane[5]) + (lane[3] + lane[7])) + rest;
}

static void TYPED(sum_rows)(rv_totals totals, const rv_patch *patch) {
    f64 *total = totals.values;
    for (int64_t row = 0; row < patch->rows; row++)
        total[row] += TYPED(sum_of_row)((const T *)patch->data + row * patch->row_step, patch->columns);
}

static void TYPED(sum_columns)(rv_totals totals, const rv_patch *patch) {
    f64 *total = totals.values;
    const T *in = patch->data;
    const int64_t columns = patch->columns, step = patch->row_step;
    int64_t rows = patch->rows;
    for (; rows >= RV_FOLD_GROUP; rows -= RV_FOLD_GROUP, in += RV_FOLD_GROUP * step) {
        int64_t i = 0;
        for (; i + LANES(f64) <= columns; i += LANES(f64))
            *(vf64 *)&total[i] += TYPED(sum_of_four_vectors)(in + i, step);
        for (; i < columns; i++) total[i] += ((f64)in[i] + in[i + step]) + ((f64)in[i + 2 * step] + in[i + 3 * step]);
    }
    for (; rows > 0; rows--, in += step) {
#pragma omp simd
        for (int64_t i = 0; i < columns; i++) total[i] += in[i];
    }
}

static const rv_folder TYPED(sum) = {TYPED(sum_rows), TYPED(sum_columns), sum_merge};

#undef LOAD
#undef T
