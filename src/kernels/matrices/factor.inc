/* LU, Cholesky and QR of a group of matrices. They scale as those in ops/linalg/ do. */

/* Swaps the pivot's row to the top of one column, and takes multiples of it from the rest. */
INLINE void eliminate_column(vf64 *x, int64_t step, int64_t count, const vi64 *is_pivot, const vf64 *factors) {
    const vf64 displaced = x[0];
    vf64 top = displaced;
    for (int64_t i = 1; i < count; i++) top = SELECT(is_pivot[i], x[i * step], top);
    x[0] = top;
    for (int64_t i = 1; i < count; i++)
        x[i * step] = fma_f64(factors[i], top, SELECT(is_pivot[i], displaced, x[i * step]));
}

/* Gaussian elimination with partial pivoting, of m and b together. Gives the lanes with an odd number of swaps. */
static vi64 eliminate(view m, int64_t size, view b, int64_t sides, vf64 *pivots) {
    vi64 odd = {0}, is_pivot[RV_LANE_SIDE];
    vf64 factors[RV_LANE_SIDE];
    for (int64_t k = 0; k < size - 1; k++) {
        const vf64 *column = at(m, k, k);
        const int64_t count = size - k;
        vf64 pivot = column[0];
        vi64 best = {0};
        for (int64_t i = 1; i < count; i++) {
            vi64 better = magnitude_f64(column[i * m.down]) > magnitude_f64(pivot);
            pivot = SELECT(better, column[i * m.down], pivot);
            best = SELECT(better, splat_i64(i), best);
        }
        pivots[k] = pivot;
        odd ^= best != 0;
        const vf64 divisor = SELECT(pivot == 0, splat_f64(1), -pivot);
        for (int64_t i = 1; i < count; i++) {
            is_pivot[i] = best == i;
            factors[i] = SELECT(is_pivot[i], column[0], column[i * m.down]) / divisor;
        }
        for (int64_t j = k + 1; j < size; j++) eliminate_column(at(m, k, j), m.down, count, is_pivot, factors);
        for (int64_t j = 0; j < sides; j++) eliminate_column(at(b, k, j), b.down, count, is_pivot, factors);
    }
    pivots[size - 1] = *at(m, size - 1, size - 1);
    return odd;
}

/* Reflection k is I + weights[k] u u', where u is column k of `vectors` from the diagonal down. */
typedef struct reflections {
    view vectors;
    int64_t length;
    vf64 weights[RV_LANE_SIDE], pivots[RV_LANE_SIDE];
} reflections;

static void reflect(const reflections *h, int64_t k, view targets, int64_t first, int64_t end) {
    const vf64 *u = at(h->vectors, k, k);
    const int64_t step = h->vectors.down, count = h->length - k;
    for (int64_t j = first; j < end; j++) {
        vf64 *x = at(targets, k, j), weight = dot(u, step, x, targets.down, count) * h->weights[k];
        for (int64_t i = 0; i < count; i++) x[i * targets.down] = fma_f64(weight, u[i * step], x[i * targets.down]);
    }
}

/* Householder QR of normalised columns. R is left above the diagonal and in the pivots, with LAPACK's signs. */
static void triangulate(reflections *h, view m, int64_t rows, int64_t columns) {
    h->vectors = m;
    h->length = rows;
    for (int64_t k = 0; k < rows && k < columns; k++) {
        vf64 *head = at(m, k, k);
        h->pivots[k] = *head;
        h->weights[k] = (vf64){0};
        if (k == rows - 1) break;
        const vf64 tail = dot(head + m.down, m.down, head + m.down, m.down, rows - k - 1);
        const vf64 pivot = signed_by(root_f64(fma_f64(*head, *head, tail)), -*head);
        const vi64 needed = tail > 0x1p-900;
        h->pivots[k] = SELECT(needed, pivot, *head);
        *head -= pivot;
        h->weights[k] = (vf64)((vi64)(1 / (pivot * *head)) & needed);
        reflect(h, k, m, k + 1, columns);
    }
}

static void form_q(const reflections *h, view q, int64_t columns) {
    make_identity(q, h->length, columns);
    for (int64_t k = columns - 1 - (columns == h->length); k >= 0; k--) reflect(h, k, q, k, columns);
}

/* As rv_check_pivots, for the upper triangle of m. */
static void check_pivots(group *g, view m, const vf64 *pivots, int64_t size) {
    const double tolerance = g->batch->tolerance;
    vf64 least = splat_f64(INFINITY), x[RV_LANE_SIDE];
    for (int64_t k = 0; k < size; k++) least = quick_min_f64(magnitude_f64(pivots[k]), least);
    const vi64 doubtful = least * least < RV_DOUBTFUL_PIVOT * tolerance;
    if (!any_bit((vu8)doubtful)) return;
    for (int64_t k = 0; k < size; k++) note_flaw(g, magnitude_f64(pivots[k]) <= tolerance, RV_SINGULAR, k);
    for (int64_t k = size - 1; k >= 0; k--) {
        const vf64 unit = SELECT(magnitude_f64(pivots[k]) == least, splat_f64(1), splat_f64(0));
        x[k] = (unit - dot(at(m, k, k + 1), 1, x + k + 1, 1, size - k - 1)) / pivots[k];
    }
    const vi64 singular = doubtful & (greatest_of(x, 1, size) * tolerance >= 1);
    for (int64_t k = 0; k < size; k++) note_flaw(g, singular & (magnitude_f64(pivots[k]) == least), RV_SINGULAR, k);
}

static void solve(group *g) {
    const int64_t rows = g->rows, size = g->columns, sides = g->batch->sides;
    const view m = row_major(g->m, size), b = row_major(g->spare[0], sides);
    vf64 *scales = g->spare[1];
    reflections h;
    check_finite(g);
    if (g->batch->b)
        load(g, b.data, g->batch->b, g->batch->b_type, rows * sides);
    else
        make_identity(b, rows, sides);
    for (int64_t i = 0; rows == size && i < rows; i++)
        scale_by(at(b, i, 0), 1, sides, normalise(at(m, i, 0), 1, size, 0));
    normalise_columns(m, rows, size, scales);
    if (rows == size) {
        eliminate(m, size, b, sides, h.pivots);
    } else {
        triangulate(&h, m, rows, size);
        for (int64_t k = 0; k < size; k++) reflect(&h, k, b, 0, sides);
    }
    check_pivots(g, m, h.pivots, size);
    for (int64_t k = size - 1; k >= 0; k--) {
        for (int64_t j = 0; j < sides; j++) {
            vf64 x = *at(b, k, j);
            for (int64_t i = size - 1; i > k; i--) x = fma_f64(-*at(m, k, i), *at(b, i, j), x);
            *at(b, k, j) = x / h.pivots[k];
        }
    }
    for (int64_t k = 0; k < size; k++) scale_by(at(b, k, 0), 1, sides, scales[k]);
    store(g, 0, b.data, size * sides);
}

INLINE vi64 exponent_of(vf64 scale) { return (vi64)((vu64)scale >> 52) - 1023; }

static void determinant(group *g) {
    const int64_t size = g->rows;
    const view m = row_major(g->m, size);
    const vi64 non_finite = non_finite_lanes(g);
    vf64 *scales = g->spare[0], *pivots = g->spare[1], *result = g->spare[2];
    vi64 exponent = {0};
    for (int64_t i = 0; i < size; i++) exponent -= exponent_of(normalise(at(m, i, 0), 1, size, RV_DETERMINANT_ROWS));
    normalise_columns(m, size, size, scales);
    vf64 mantissa = signed_by(splat_f64(1), (vf64)eliminate(m, size, m, 0, pivots));
    for (int64_t k = 0; k < size; k++) {
        mantissa *= pivots[k];
        exponent -= exponent_of(normalise(&mantissa, 1, 1, 1)) + exponent_of(scales[k]);
    }
    mantissa = SELECT(non_finite, splat_f64(NAN), mantissa);
    const vf64 rounder = splat_f64(0x1.8p52), power = (vf64)((vi64)rounder + exponent) - rounder;
    if (g->batch->results[0]) {
        /* The power goes in as two factors, each of which is a normal number. */
        vf64 bounded = quick_min_f64(quick_max_f64(power, splat_f64(-2000)), splat_f64(2000));
        vu64 biased = (vu64)(bounded + rounder) - (vu64)rounder + 2046, half = biased >> 1;
        *result = mantissa * (vf64)(half << 52) * (vf64)((biased - half) << 52);
        store(g, 0, result, 1);
    } else {
        *result = SELECT(magnitude_f64(mantissa) > 0, signed_by(splat_f64(1), mantissa), mantissa);
        store(g, 1, result, 1);
        *result = fma_f64(power, splat_f64(M_LN2), rule_log_f64(magnitude_f64(mantissa)));
        store(g, 2, result, 1);
    }
}

static void cholesky(group *g) {
    const int64_t size = g->rows;
    const view m = row_major(g->m, size);
    vi64 positive = ~(vi64){0}, good_columns = {0};
    check_symmetric(g);
    for (int64_t k = 0; k < size; k++) {
        const vf64 *row = at(m, k, 0), square = row[k] - dot(row, 1, row, 1, k), pivot = root_f64(square);
        positive &= square > 0;
        good_columns -= positive;
        *at(m, k, k) = pivot;
        for (int64_t i = k + 1; i < size; i++) {
            *at(m, i, k) = (*at(m, i, k) - dot(at(m, i, 0), 1, row, 1, k)) / pivot;
            *at(m, k, i) = (vf64){0};
        }
    }
    g->faults |= ~positive & (g->faults == 0) & (RV_NOT_POSITIVE | good_columns << 8);
    store(g, 0, m.data, size * size);
}

static void qr(group *g) {
    const int64_t rows = g->rows, columns = g->columns, size = rows < columns ? rows : columns;
    const view m = row_major(g->m, columns), q = row_major(g->spare[0], size);
    vf64 *scales = g->spare[1];
    reflections h;
    check_finite(g);
    normalise_columns(m, rows, columns, scales);
    triangulate(&h, m, rows, columns);
    form_q(&h, q, size);
    store(g, 0, q.data, rows * size);
    for (int64_t i = 0; i < size; i++) {
        *at(m, i, i) = h.pivots[i];
        for (int64_t j = 0; j < columns; j++) *at(m, i, j) *= j < i ? (vf64){0} : inverse_of_scale(scales[j]);
    }
    store(g, 1, m.data, size * columns);
}
