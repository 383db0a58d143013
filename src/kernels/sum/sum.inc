/* Sums of T. */

/* As many as a vector has totals. */
typedef T TYPED(part) __attribute__((vector_size(BAND * sizeof(T)), aligned(1), may_alias));

INLINE vf64 TYPED(load_all)(const T *from) {
    return sizeof(T) == 4 ? load_f32_as_f64((const f32 *)from) : *(const vf64 *)from;
}

INLINE void TYPED(add_sixteen_ways)(vf64 *totals, const T *in, int64_t columns) {
    int64_t i = 0;
    for (; i + 16 <= columns; i += 16) {
        look_ahead(in + i, 16 * sizeof(T));
        FULLY_UNROLLED
        for (int v = 0; v < SIXTEEN; v++) totals[v] += TYPED(load_all)(in + i + v * BAND);
    }
    FULLY_UNROLLED
    for (int v = 0; v < SIXTEEN; v++, i += BAND)
        if (i < columns) totals[v] += TYPED(load_some)(in + i, rv_lesser(columns - i, BAND));
}

INLINE void TYPED(add_to_band)(vf64 totals[4], const T *in, int64_t columns, int64_t step) {
    int64_t i = 0;
    for (; i + 4 <= columns; i += 4) {
        FULLY_UNROLLED
        for (int v = 0; v < 4; v++) totals[v] += TYPED(load_band)(in + i, step, v, 4);
    }
    if (i == columns) return;
    FULLY_UNROLLED
    for (int v = 0; v < 4; v++) totals[v] += TYPED(load_band)(in + i, step, v, columns - i);
}

INLINE void TYPED(add_four_ways)(f64 totals[4], const T *in, int64_t columns) {
    f64 a = totals[0], b = totals[1], c = totals[2], d = totals[3];
    int64_t i = 0;
    for (; i + 4 <= columns; i += 4) a += in[i], b += in[i + 1], c += in[i + 2], d += in[i + 3];
    totals[0] = i < columns ? a + in[i] : a;
    totals[1] = i + 1 < columns ? b + in[i + 1] : b;
    totals[2] = i + 2 < columns ? c + in[i + 2] : c;
    totals[3] = d;
}

/* Each addition waits for the last, so four rows advance together. */
static void TYPED(along_one_way)(f64 *totals, const T *in, int64_t rows, int64_t columns, int64_t step) {
    int64_t row = 0;
    for (; row + 4 <= rows; row += 4) {
        const T *x = in + row * step;
        f64 a = totals[row], b = totals[row + 1], c = totals[row + 2], d = totals[row + 3];
        for (int64_t i = 0; i < columns; i++) a += x[i], b += x[i + step], c += x[i + 2 * step], d += x[i + 3 * step];
        totals[row] = a, totals[row + 1] = b, totals[row + 2] = c, totals[row + 3] = d;
    }
    for (; row < rows; row++) {
        f64 total = totals[row];
        for (int64_t i = 0; i < columns; i++) total += in[row * step + i];
        totals[row] = total;
    }
}

static void TYPED(along)(double *totals, const void *data, int64_t rows, int64_t columns, int64_t step, int ways) {
    const T *in = data;
    if (ways == 1) TYPED(along_one_way)(totals, in, rows, columns, step);
    for (int64_t row = 0; ways == 16 && row < rows; row++) {
        vf64 *kept = (vf64 *)(totals + 16 * row), running[SIXTEEN];
        FULLY_UNROLLED
        for (int v = 0; v < SIXTEEN; v++) running[v] = kept[v];
        TYPED(add_sixteen_ways)(running, in + row * step, columns);
        FULLY_UNROLLED
        for (int v = 0; v < SIXTEEN; v++) kept[v] = running[v];
    }
    if (ways != 4) return;
    int64_t row = 0;
    for (; row + BAND <= rows; row += BAND) {
        vf64 *kept = (vf64 *)(totals + 4 * row), running[4] = {kept[0], kept[1], kept[2], kept[3]};
        TYPED(add_to_band)(running, in + row * step, columns, step);
        FULLY_UNROLLED
        for (int v = 0; v < 4; v++) kept[v] = running[v];
    }
    for (; row < rows; row++) TYPED(add_four_ways)(totals + 4 * row, in + row * step, columns);
}

/* There is at least one band, and the last overlaps the one before it. `fours` counts the whole fours in a row before
 * its last 1 to 4 elements, or is -1 for any number. */
INLINE void TYPED(whole_bands)(void *out, bool single, const T *in, int64_t rows, int64_t columns, int64_t step,
                               int fours) {
    const int64_t last = fours < 0 ? (columns - 1) / 4 * 4 : 4 * fours;
    for (int64_t top = 0; top < rows; top += BAND) {
        const int64_t row = rv_lesser(top, rows - BAND);
        const T *band = in + row * step;
        if (fours >= 0) look_ahead(band, BAND * 4 * (fours + 1) * (int64_t)sizeof(T));
        if (VECTOR_BYTES < 64) look_ahead((char *)out + row * (single ? 4 : 8), 1);
        vf64 totals[4];
        FULLY_UNROLLED
        for (int v = 0; v < 4; v++) totals[v] = TYPED(load_band)(band, step, v, last ? 4 : columns);
        if (fours) TYPED(add_to_band)(totals, band + 4, last - 4, step);
        FULLY_UNROLLED
        for (int v = 0; v < 4; v++)
            if (fours) totals[v] += TYPED(load_band)(band + last, step, v, columns - last);
        store_sums(out, single, row, sums_of_four(totals));
    }
}

/* The compiler splits packed pairs and triples with shuffles, which leaves no lane empty. */
INLINE void TYPED(whole_tuples)(void *out, bool single, const T *in, int64_t rows, int columns) {
    for (int64_t top = 0; top < rows; top += STRIP) {
        const int64_t first = rv_lesser(top, rows - STRIP);
        const T *x = in + first * columns;
        look_ahead(x, STRIP * columns * (int64_t)sizeof(T));
#pragma omp simd
        for (int64_t row = 0; row < STRIP; row++) {
            f64 pair = (f64)x[row * columns] + x[row * columns + 1];
            store_sum(out, single, first + row, columns == 2 ? pair : pair + x[row * columns + 2]);
        }
    }
}

static void TYPED(whole_four_ways)(void *out, bool single, const T *in, int64_t rows, int64_t columns, int64_t step) {
    if (rows < BAND) {
        for (int64_t row = 0; row < rows; row++) {
            f64 totals[4] = {-0.0, -0.0, -0.0, -0.0};
            TYPED(add_four_ways)(totals, in + row * step, columns);
            store_sum(out, single, row, sum_of_four(totals));
        }
    } else if (columns == 2 && step == 2 && rows >= STRIP) {
        single ? TYPED(whole_tuples)(out, true, in, rows, 2) : TYPED(whole_tuples)(out, false, in, rows, 2);
    } else if (sizeof(T) == 4 && columns == 3 && step == 3 && rows >= STRIP) {
        single ? TYPED(whole_tuples)(out, true, in, rows, 3) : TYPED(whole_tuples)(out, false, in, rows, 3);
    } else if (columns == 4 && step == 4) {
        TYPED(whole_bands)(out, single, in, rows, 4, 4, 0);
    } else if (columns <= 4) {
        TYPED(whole_bands)(out, single, in, rows, columns, step, 0);
    } else if (columns <= 8) {
        TYPED(whole_bands)(out, single, in, rows, columns, step, 1);
    } else if (columns <= 12) {
        TYPED(whole_bands)(out, single, in, rows, columns, step, 2);
    } else {
        TYPED(whole_bands)(out, single, in, rows, columns, step, -1);
    }
}

static void TYPED(whole_rows)(void *out, rv_dtype out_dtype, const void *data, int64_t rows, int64_t columns,
                              int64_t step, int ways) {
    const T *in = data;
    const bool single = out_dtype == RV_F32;
    /* For so few columns the orders are the same. */
    if (ways == 4 || columns <= (ways == 1 ? 3 : 8)) {
        TYPED(whole_four_ways)(out, single, in, rows, columns, step);
        return;
    }
    for (int64_t top = 0; top < rows; top += BATCH) {
        const int64_t count = rv_lesser(BATCH, rows - top);
        f64 totals[4 * BATCH];
        if (ways == 1) {
            for (int64_t row = 0; row < count; row++) totals[row] = -0.0;
            TYPED(along_one_way)(totals, in + top * step, count, columns, step);
            for (int64_t row = 0; row < count; row++) store_sum(out, single, top + row, totals[row]);
            continue;
        }
        for (int64_t row = 0; row < count; row++) {
            vf64 running[SIXTEEN];
            FULLY_UNROLLED
            for (int v = 0; v < SIXTEEN; v++) running[v] = splat_f64(-0.0);
            TYPED(add_sixteen_ways)(running, in + (top + row) * step, columns);
            halve_twice(totals + 4 * row, running);
        }
        settle_fours(out, single, top, totals, count);
    }
}

INLINE void TYPED(add_products)(vf64 *totals, const T *a, const T *b, int64_t columns) {
    int64_t i = 0;
    for (; i + 16 <= columns; i += 16) {
        look_ahead(a + i, 16 * sizeof(T));
        look_ahead(b + i, 16 * sizeof(T));
        FULLY_UNROLLED
        for (int v = 0; v < SIXTEEN; v++) {
            const TYPED(part) product = ((const TYPED(part) *)(a + i))[v] * ((const TYPED(part) *)(b + i))[v];
            totals[v] += TYPED(load_all)((const T *)&product);
        }
    }
    /* A product of two f32 is exact in f64, so it rounds to the same. */
    FULLY_UNROLLED
    for (int v = 0; v < SIXTEEN; v++, i += BAND) {
        if (i >= columns) break;
        const vf64 wide = TYPED(load_some)(a + i, rv_lesser(columns - i, BAND)) *
                          TYPED(load_some)(b + i, rv_lesser(columns - i, BAND));
        const TYPED(part) product = __builtin_convertvector(wide, TYPED(part));
        totals[v] += TYPED(load_some)((const T *)&product, rv_lesser(columns - i, BAND));
    }
}

static void TYPED(products)(double *totals, void *out, rv_dtype out_dtype, const void *in, const void *other,
                            int64_t rows, int64_t columns, int64_t step, int64_t other_step) {
    for (int64_t top = 0; top < rows; top += BATCH) {
        const int64_t count = rv_lesser(BATCH, rows - top);
        f64 fours[4 * BATCH];
        for (int64_t row = top; row < top + count; row++) {
            vf64 running[SIXTEEN];
            FULLY_UNROLLED
            for (int v = 0; v < SIXTEEN; v++) running[v] = totals ? ((vf64 *)(totals + 16 * row))[v] : splat_f64(-0.0);
            TYPED(add_products)(running, (const T *)in + row * step, (const T *)other + row * other_step, columns);
            if (!totals) halve_twice(fours + 4 * (row - top), running);
            FULLY_UNROLLED
            for (int v = 0; v < SIXTEEN; v++)
                if (totals) ((vf64 *)(totals + 16 * row))[v] = running[v];
        }
        if (!totals) settle_fours(out, out_dtype == RV_F32, top, fours, count);
    }
}

/* Columns that fill `vectors`, the last perhaps in part, keep their totals in registers. */
INLINE void TYPED(down_strip)(f64 *totals, const T *in, int64_t rows, int64_t columns, int64_t step, int vectors) {
    const int64_t last = (vectors - 1) * BAND, rest = columns - last;
    vf64 running[3], end = load_some_f64(totals + last, rest);
    FULLY_UNROLLED
    for (int v = 0; v < vectors - 1; v++) running[v] = ((vf64 *)totals)[v];
    for (int64_t row = 0; row < rows; row++) {
        const T *x = in + row * step;
        FULLY_UNROLLED
        for (int v = 0; v < vectors - 1; v++) running[v] += TYPED(load_all)(x + v * BAND);
        end += TYPED(load_some)(x + last, rest);
    }
    FULLY_UNROLLED
    for (int v = 0; v < vectors - 1; v++) ((vf64 *)totals)[v] = running[v];
    store_first(totals + last, rest * (int64_t)sizeof(f64), (vu8)end);
}

/* A few rows at once, so that memory is read in order and the totals cost little. */
INLINE void TYPED(across_few)(f64 *totals, const T *in, int rows, int64_t columns, int64_t step) {
    int64_t i = 0;
    for (; i + BAND <= columns; i += BAND) {
        vf64 running = *(vf64 *)(totals + i);
        FULLY_UNROLLED
        for (int row = 0; row < rows; row++) running += TYPED(load_all)(in + row * step + i);
        *(vf64 *)(totals + i) = running;
    }
    if (BAND > 4 && columns - i > 2) {
        TYPED(down_strip)(totals + i, in + i, rows, columns - i, step, 1);
        return;
    }
    for (; i < columns; i++) {
        f64 running = totals[i];
        FULLY_UNROLLED
        for (int row = 0; row < rows; row++) running += in[row * step + i];
        totals[i] = running;
    }
}

static void TYPED(across)(double *totals, const void *data, int64_t rows, int64_t columns, int64_t step) {
    const T *in = data;
    switch (rows > 1 ? (columns + BAND - 1) / BAND : 0) {
    case 1: TYPED(down_strip)(totals, in, rows, columns, step, 1); return;
    case 2: TYPED(down_strip)(totals, in, rows, columns, step, 2); return;
    case 3: TYPED(down_strip)(totals, in, rows, columns, step, 3); return;
    case 4: TYPED(down_strip)(totals, in, rows, columns, step, 4); return;
    default: break;
    }
    int64_t row = 0;
    for (; row + 4 <= rows; row += 4) TYPED(across_few)(totals, in + row * step, 4, columns, step);
    for (; row < rows; row++) TYPED(across_few)(totals, in + row * step, 1, columns, step);
}

INLINE void TYPED(scaled_strip)(f64 *totals, const T *in, int64_t rows, int64_t step, const T *scales,
                                int64_t scale_step, int vectors) {
    vf64 running[8];
    FULLY_UNROLLED
    for (int v = 0; v < vectors; v++) running[v] = ((vf64 *)totals)[v];
    for (int64_t row = 0; row < rows; row++, in += step) {
        look_ahead(in + 8 * step, vectors * (int64_t)sizeof(TYPED(part)));
        FULLY_UNROLLED
        for (int v = 0; v < vectors; v++) {
            const TYPED(part) product = ((const TYPED(part) *)in)[v] * scales[row * scale_step];
            running[v] += TYPED(load_all)((const T *)&product);
        }
    }
    FULLY_UNROLLED
    for (int v = 0; v < vectors; v++) ((vf64 *)totals)[v] = running[v];
}

static void TYPED(across_scaled)(double *totals, const void *data, int64_t rows, int64_t columns, int64_t step,
                                 const void *scale_data, int64_t scale_step) {
    for (int64_t top = 0; top < rows; top += 8) {
        const T *in = (const T *)data + top * step, *scales = (const T *)scale_data + top * scale_step;
        const int64_t count = rv_lesser(8, rows - top);
        int64_t i = 0;
        for (; i + 8 * BAND <= columns; i += 8 * BAND)
            TYPED(scaled_strip)(totals + i, in + i, count, step, scales, scale_step, 8);
        for (; i + BAND <= columns; i += BAND)
            TYPED(scaled_strip)(totals + i, in + i, count, step, scales, scale_step, 1);
        for (int64_t row = 0; row < count; row++)
            for (int64_t k = i; k < columns; k++) totals[k] += (T)(in[row * step + k] * scales[row * scale_step]);
    }
}

INLINE void TYPED(add_scaled)(vf64 totals[ABREAST], const T *in, T scale) {
    FULLY_UNROLLED
    for (int v = 0; v < ABREAST; v++) {
        const TYPED(part) product = ((const TYPED(part) *)in)[v] * scale;
        totals[v] += TYPED(load_all)((const T *)&product);
    }
}

static void TYPED(whole_scaled)(void *out, rv_dtype out_dtype, const void *data, int64_t rows, int64_t columns,
                                int64_t step, const void *scale_data) {
    const T *scales = scale_data;
    for (int64_t i = 0; columns < ABREAST * BAND && i < columns; i++) {
        f64 totals[4] = {-0.0, -0.0, -0.0, -0.0};
        for (int64_t row = 0; row < rows; row++)
            totals[row % 4] += (T)(((const T *)data)[row * step + i] * scales[row]);
        store_sum(out, out_dtype == RV_F32, i, sum_of_four(totals));
    }
    for (int64_t start = 0; columns >= ABREAST * BAND && start < columns; start += ABREAST * BAND) {
        const int64_t first = rv_lesser(start, columns - ABREAST * BAND);
        const T *in = (const T *)data + first;
        vf64 totals[4][ABREAST];
        FULLY_UNROLLED
        for (int k = 0; k < 4 * ABREAST; k++) totals[k / ABREAST][k % ABREAST] = splat_f64(-0.0);
        int64_t row = 0;
        for (; row + 4 <= rows; row += 4) {
            FULLY_UNROLLED
            for (int k = 0; k < 4; k++) TYPED(add_scaled)(totals[k], in + (row + k) * step, scales[row + k]);
        }
        FULLY_UNROLLED
        for (int k = 0; k < 3; k++)
            if (row + k < rows) TYPED(add_scaled)(totals[k], in + (row + k) * step, scales[row + k]);
        FULLY_UNROLLED
        for (int v = 0; v < ABREAST; v++)
            store_sums(out, out_dtype == RV_F32, first + v * BAND,
                       (totals[0][v] + totals[1][v]) + (totals[2][v] + totals[3][v]));
    }
}

#undef T
