/* Sums of floats, in f64. The order of additions is fixed, whatever the vector width: a row is dealt to
 * SUM_LANES totals, and every total takes four elements at a time, added in pairs. */

#ifndef SUM_LANES
#define SUM_LANES 8
#define SUM_VECTORS (SUM_LANES / LANES(f64))

INLINE vf64 load_f64_as_f64(const f64 *from) { return *(const vf64 *)from; }
INLINE void store_f64_as_f64(f64 *to, vf64 x) { *(vf64 *)to = x; }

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
        look_ahead(in + i, 4 * SUM_LANES * sizeof(T));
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

INLINE f64 TYPED(sum_of_few)(const T *in, int64_t count, int64_t step) {
    f64 sum = in[0];
    for (int64_t i = 1; i < count; i++) sum += in[i * step];
    return sum;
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
    if (rows == 0) return;
    int64_t i = 0;
    for (; i + LANES(f64) <= columns; i += LANES(f64)) {
        vf64 sum = LOAD(in + i);
        if (rows > 1) sum += LOAD(in + i + step);
        if (rows > 2) sum += LOAD(in + i + 2 * step);
        *(vf64 *)&total[i] += sum;
    }
    for (; i < columns; i++) total[i] += TYPED(sum_of_few)(in + i, rows, step);
}

static const rv_folder TYPED(sum) = {TYPED(sum_rows), TYPED(sum_columns), sum_merge};

/* A short row is dealt to four totals. */
INLINE f64 TYPED(sum_of_short_row)(const T *in, int64_t length) {
    f64 a = -0.0, b = -0.0, c = -0.0, d = -0.0;
    for (int64_t i = 0; i < length; i += 4) {
        a += in[i];
        if (i + 1 < length) b += in[i + 1];
        if (i + 2 < length) c += in[i + 2];
        if (i + 3 < length) d += in[i + 3];
    }
    return (a + b) + (c + d);
}

INLINE void TYPED(short_sums_of)(T *out, const T *in, int64_t rows, int64_t length, f64 divisor) {
    int64_t row = 0;
#ifdef HAS_SUMS_OF_FOUR
    const int divides = divisor != 1;
    /* A row's last vector may run into the rows after it. */
    const int64_t last = (length - 1) / 4 * 4;
    const vi64 inside = widen_i32_to_i64(LANE_NUMBERS % 4, 0) < length - last;
    for (; (row + LANES(f64) - 1) * length + last + 4 <= rows * length; row += LANES(f64)) {
        look_ahead(in + row * length, LANES(f64) * length * (int64_t)sizeof(T));
        if (VECTOR_BYTES < 64) look_ahead(out + row, 1);
        vf64 totals[4];
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            const T *start = in + (row + k * LANES(f64) / 4) * length;
            totals[k] = TYPED(load_fours)(start + last, length);
            if (length % 4) totals[k] = SELECT(inside, totals[k], splat_f64(-0.0));
            if (last == 4) totals[k] += TYPED(load_fours)(start, length);
            if (last == 8) totals[k] += TYPED(load_fours)(start, length) + TYPED(load_fours)(start + 4, length);
        }
        vf64 sums = sums_of_four(totals);
        if (divides) sums /= divisor;
        TYPED(store_f64_as)(out + row, sums);
    }
#endif
    for (; row < rows; row++) {
        f64 sum = TYPED(sum_of_short_row)(in + row * length, length);
        out[row] = (T)(divisor == 1 ? sum : sum / divisor);
    }
}

static void TYPED(short_sums)(void *out, const void *in, int64_t rows, int64_t length, double divisor) {
    switch (length) {
    case 2: TYPED(short_sums_of)(out, in, rows, 2, divisor); break;
    case 3: TYPED(short_sums_of)(out, in, rows, 3, divisor); break;
    case 4: TYPED(short_sums_of)(out, in, rows, 4, divisor); break;
    default: TYPED(short_sums_of)(out, in, rows, length, divisor);
    }
}

#undef LOAD
#undef T
