/* A group of matrices, one in each lane: moving it in and out, and scaling it. No lane's result depends on another. */

typedef struct group {
    const rv_matrix_batch *batch;
    int64_t rows, columns;
    int64_t first, count; /* lanes past the count repeat the last matrix */
    vf64 *m, *spare[RV_LANE_AREAS - 1];
    vi64 faults; /* each lane's first flaw, with its column in the bytes above */
} group;

/* A matrix whose elements are vectors. */
typedef struct view {
    vf64 *data;
    int64_t down, across;
} view;

INLINE vf64 *at(view m, int64_t row, int64_t column) { return m.data + row * m.down + column * m.across; }
INLINE view row_major(vf64 *data, int64_t columns) { return (view){data, columns, 1}; }
INLINE view transposed(view m) { return (view){m.data, m.across, m.down}; }

INLINE void note_flaw(group *g, vi64 lanes, rv_flaw flaw, int64_t column) {
    g->faults |= lanes & (g->faults == 0) & (flaw | column << 8);
}

INLINE void transpose_square(vf64 *square) {
#if VECTOR_BYTES == 16
    const vf64 a = square[0], b = square[1];
    square[0] = (vf64){a[0], b[0]};
    square[1] = (vf64){a[1], b[1]};
#else
    FULLY_UNROLLED
    for (int round = 1; round < WIDTH; round *= 2) {
        vi64 zipped[WIDTH];
        FULLY_UNROLLED
        for (int i = 0; i < WIDTH / 2; i++) zip_i64(zipped + 2 * i, (vi64)square[i], (vi64)square[i + WIDTH / 2]);
        FULLY_UNROLLED
        for (int i = 0; i < WIDTH; i++) square[i] = (vf64)zipped[i];
    }
#endif
}

INLINE void load_typed(const group *g, vf64 *to, const char *from, bool single, int64_t size) {
    const int64_t width = single ? 4 : 8, count = g->count;
    from += g->first * size * width;
    for (int64_t done = 0; done < size; done += WIDTH, from += WIDTH * width) {
        vf64 square[WIDTH];
        FULLY_UNROLLED
        for (int i = 0; i < WIDTH; i++)
            square[i] = load_some(from + (i < count ? i : count - 1) * size * width, single, size - done);
        transpose_square(square);
        FULLY_UNROLLED
        for (int i = 0; i < WIDTH; i++) to[done + i] = square[i];
    }
}

/* The group's matrices, of `size` elements each. */
static void load(const group *g, vf64 *to, const void *batch, rv_dtype dtype, int64_t size) {
    if (dtype == RV_F32)
        load_typed(g, to, batch, true, size);
    else
        load_typed(g, to, batch, false, size);
}

/* Adding 0 drops the signs that selections and reflections leave on zeros. */
INLINE void store_typed(const group *g, char *to, bool single, const vf64 *from, int64_t size) {
    const int64_t width = single ? 4 : 8, count = g->count;
    to += g->first * size * width;
    if (size == 1) {
        store_some(to, single, count, *from + 0.0);
        return;
    }
    for (int64_t done = 0; done < size; done += WIDTH, to += WIDTH * width) {
        vf64 square[WIDTH];
        FULLY_UNROLLED
        for (int i = 0; i < WIDTH; i++) square[i] = from[done + i] + 0.0;
        transpose_square(square);
        FULLY_UNROLLED
        for (int i = 0; i < WIDTH; i++)
            if (i < count) store_some(to + i * size * width, single, size - done, square[i]);
    }
}

/* `from` can be read up to a whole square. */
static void store(const group *g, int result, const vf64 *from, int64_t size) {
    if (g->batch->result_type == RV_F32)
        store_typed(g, g->batch->results[result], true, from, size);
    else
        store_typed(g, g->batch->results[result], false, from, size);
}

static void make_identity(view m, int64_t rows, int64_t columns) {
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < columns; j++) *at(m, i, j) = splat_f64(i == j);
}

INLINE vf64 dot(const vf64 *x, int64_t x_step, const vf64 *y, int64_t y_step, int64_t count) {
    vf64 sum = {0};
    for (int64_t i = 0; i < count; i++) sum = fma_f64(x[i * x_step], y[i * y_step], sum);
    return sum;
}

INLINE vf64 greatest_of(const vf64 *x, int64_t step, int64_t count) {
    vf64 greatest = {0};
    for (int64_t i = 0; i < count; i++) greatest = quick_max_f64(magnitude_f64(x[i * step]), greatest);
    return greatest;
}

INLINE void scale_by(vf64 *x, int64_t step, int64_t count, vf64 factor) {
    for (int64_t i = 0; i < count; i++) x[i * step] *= factor;
}

/* The power of two that brings a magnitude to just under 2^exponent, or as near as a normal number can. */
INLINE vf64 scale_for(vf64 greatest, int exponent) {
    vf64 power = (vf64)((vi64)greatest & (vi64)splat_f64(INFINITY));
    power = quick_max_f64(quick_min_f64(power, splat_f64(0x1p1021)), (vf64)splat_i64((i64)exponent << 52));
    return (vf64)(((u64)(2045 + exponent) << 52) - (vu64)power);
}

INLINE vf64 inverse_of_scale(vf64 scale) { return (vf64)(((u64)2046 << 52) - (vu64)scale); }

/* Scales a run to a greatest magnitude just under 2^exponent, and gives the factor. */
INLINE vf64 normalise(vf64 *x, int64_t step, int64_t count, int exponent) {
    vf64 scale = scale_for(greatest_of(x, step, count), exponent);
    scale_by(x, step, count, scale);
    return scale;
}

static void normalise_columns(view m, int64_t rows, int64_t columns, vf64 *scales) {
    for (int64_t j = 0; j < columns; j++) scales[j] = normalise(at(m, 0, j), m.down, rows, 0);
}

static vi64 non_finite_lanes(const group *g) {
    vi64 finite = ~(vi64){0};
    for (int64_t i = 0; i < g->rows * g->columns; i++) finite &= magnitude_f64(g->m[i]) < INFINITY;
    return ~finite;
}

static void check_finite(group *g) { note_flaw(g, non_finite_lanes(g), RV_NOT_FINITE, 0); }

static void check_symmetric(group *g) {
    const view m = row_major(g->m, g->columns);
    vf64 gap = {0}, greatest = {0};
    check_finite(g);
    for (int64_t i = 0; i < g->rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            gap = quick_max_f64(magnitude_f64(*at(m, i, j) - *at(m, j, i)), gap);
            greatest = quick_max_f64(magnitude_f64(*at(m, i, j)), greatest);
        }
    }
    note_flaw(g, gap > greatest * g->batch->tolerance, RV_NOT_SYMMETRIC, 0);
}

/* x, negated where `sign` is negative. */
INLINE vf64 signed_by(vf64 x, vf64 sign) { return (vf64)((vu64)x ^ sign_bit_f64(sign)); }
