/* Eigenvalues and singular values of a group of matrices, by Jacobi's rotations. A sweep meets every pair of columns,
 * in rounds of pairs that share none, so that their roots and divisions overlap. A lane that has converged turns by
 * exactly nothing. */

enum { MOST_SWEEPS = 60 }; /* ten are nearly always enough */

typedef struct rotation {
    int64_t p, q;
    vf64 cosine, sine;
    vf64 pp, qq, pq; /* the symmetric 2 x 2 matrix that it diagonalises */
    vi64 needed;
} rotation;

/* The pairs of one round of a tournament. */
INLINE int64_t pair_up(rotation *pairs, int64_t size, int64_t round) {
    const int64_t ring = (size - 1) | 1;
    int64_t count = 0;
    for (int64_t k = 1; 2 * k < ring; k++, count++) {
        pairs[count].p = round + k - (round + k < ring ? 0 : ring);
        pairs[count].q = round - k + (round < k ? ring : 0);
    }
    if (ring < size) pairs[count].p = round, pairs[count++].q = ring;
    return count;
}

/* The smaller of the two angles that clear pq. Leaves the 2 x 2 matrix as it will be. */
INLINE void find_angle(rotation *r) {
    const vf64 gap = r->qq - r->pp, rise = signed_by(r->pq + r->pq, gap), square = rise * rise;
    const vf64 run = magnitude_f64(gap) + root_f64(fma_f64(gap, gap, square)),
               length = root_f64(fma_f64(run, run, square));
    const vf64 shift = (vf64)((vi64)(rise / run * r->pq) & r->needed);
    r->cosine = SELECT(r->needed, run / length, splat_f64(1));
    r->sine = (vf64)((vi64)(rise / length) & r->needed);
    r->pp -= shift;
    r->qq += shift;
    r->pq = (vf64)((vi64)r->pq & ~r->needed);
}

INLINE void turn(vf64 *x, vf64 *y, vf64 cosine, vf64 sine) {
    const vf64 a = *x, b = *y;
    *x = fma_f64(-sine, b, cosine * a);
    *y = fma_f64(sine, a, cosine * b);
}

INLINE void turn_columns(view m, int64_t rows, const rotation *r) {
    const vf64 cosine = r->cosine, sine = r->sine;
    vf64 *x = at(m, 0, r->p), *y = at(m, 0, r->q);
    for (int64_t i = 0; i < rows; i++) turn(x + i * m.down, y + i * m.down, cosine, sine);
}

INLINE vf64 *in_lower(view m, int64_t i, int64_t j) { return at(m, i > j ? i : j, i > j ? j : i); }

INLINE void turn_symmetric(view m, int64_t size, const rotation *r) {
    const vf64 cosine = r->cosine, sine = r->sine;
    const int64_t p = r->p < r->q ? r->p : r->q, q = r->p + r->q - p;
    const vf64 ordered_sine = p == r->p ? sine : -sine;
    for (int64_t i = 0; i < p; i++) turn(at(m, p, i), at(m, q, i), cosine, ordered_sine);
    for (int64_t i = p + 1; i < q; i++) turn(at(m, i, p), at(m, q, i), cosine, ordered_sine);
    for (int64_t i = q + 1; i < size; i++) turn(at(m, i, p), at(m, i, q), cosine, ordered_sine);
    *at(m, r->p, r->p) = r->pp;
    *at(m, r->q, r->q) = r->qq;
    *at(m, q, p) = r->pq;
}

INLINE void measure_symmetric(view m, rotation *r) {
    r->pp = *at(m, r->p, r->p), r->qq = *at(m, r->q, r->q), r->pq = *in_lower(m, r->p, r->q);
    r->needed = r->pq * r->pq > fma_f64(magnitude_f64(r->pp * r->qq), splat_f64(0x1p-106), splat_f64(0x1p-900));
}

/* A column that is only rounding may never become orthogonal, and shrinks instead. */
INLINE void measure_columns(view m, int64_t rows, rotation *r) {
    vf64 pp = {0}, qq = {0}, pq = {0};
    for (int64_t i = 0; i < rows; i++) {
        const vf64 x = *at(m, i, r->p), y = *at(m, i, r->q);
        pp = fma_f64(x, x, pp), qq = fma_f64(y, y, qq), pq = fma_f64(x, y, pq);
    }
    r->pp = pp, r->qq = qq, r->pq = pq;
    r->needed = (pq * pq > pp * qq * (0x1p-103 * (f64)rows)) & (quick_min_f64(pp, qq) > 0x1p-240);
}

/* Makes a normalised m diagonal if it is symmetric, and otherwise makes its columns orthogonal. `vectors`, if there
 * are any, become the product of the rotations. */
INLINE void sweep_until_done(group *g, bool symmetric, view m, int64_t rows, int64_t size, view vectors) {
    const int64_t rounds = (size - 1) | 1;
    rotation pairs[RV_LANE_SIDE / 2];
    vi64 unsettled = {0};
    if (vectors.data) make_identity(vectors, size, size);
    for (int64_t done = 0, round = 0, quiet = 0; quiet < rounds; done++, round = round + 1 < rounds ? round + 1 : 0) {
        const int64_t count = pair_up(pairs, size, round);
        vi64 needed = {0};
        for (rotation *r = pairs; r < pairs + count; r++) {
            if (symmetric)
                measure_symmetric(m, r);
            else
                measure_columns(m, rows, r);
            needed |= r->needed;
        }
        quiet = any_bit((vu8)needed) ? 0 : quiet + 1;
        if (quiet) continue;
        if (done >= MOST_SWEEPS * rounds) {
            unsettled = needed;
            break;
        }
        for (rotation *r = pairs; r < pairs + count; r++) find_angle(r);
        for (const rotation *r = pairs; r < pairs + count; r++) {
            if (symmetric)
                turn_symmetric(m, size, r);
            else
                turn_columns(m, rows, r);
            if (vectors.data) turn_columns(vectors, size, r);
        }
    }
    note_flaw(g, unsettled, RV_NOT_CONVERGED, 0);
}

INLINE void swap_where(vi64 lanes, vf64 *x, vf64 *y) {
    const vf64 a = *x, b = *y;
    *x = SELECT(lanes, b, a);
    *y = SELECT(lanes, a, b);
}

/* Puts the keys in ascending order, and the columns of two matrices with them. */
static void sort_columns(vf64 *keys, int64_t size, view a, int64_t a_rows, view b, int64_t b_rows) {
    for (int64_t round = 0; round < size; round++) {
        for (int64_t j = round % 2; j + 1 < size; j += 2) {
            const vi64 disordered = keys[j] > keys[j + 1];
            swap_where(disordered, keys + j, keys + j + 1);
            for (int64_t i = 0; i < a_rows; i++) swap_where(disordered, at(a, i, j), at(a, i, j + 1));
            for (int64_t i = 0; i < b_rows; i++) swap_where(disordered, at(b, i, j), at(b, i, j + 1));
        }
    }
}

/* Gives a column its settled sign, by multiplying it by what this returns. */
static vf64 settle_sign(view m, int64_t rows, int64_t column) {
    vf64 greatest = {0};
    for (int64_t i = 0; i < rows; i++) {
        const vf64 x = *at(m, i, column);
        greatest = SELECT(magnitude_f64(x) > magnitude_f64(greatest) * RV_SIGN_TIE, x, greatest);
    }
    const vf64 sign = signed_by(splat_f64(1), greatest);
    scale_by(at(m, 0, column), m.down, rows, sign);
    return sign;
}

static void eigen(group *g) {
    const int64_t size = g->rows;
    const view m = row_major(g->m, size), vectors = row_major(g->batch->results[1] ? g->spare[0] : NULL, size);
    vf64 *values = g->spare[1];
    check_symmetric(g);
    const vf64 scale = inverse_of_scale(normalise(m.data, 1, size * size, 0));
    sweep_until_done(g, true, m, size, size, vectors);
    for (int64_t k = 0; k < size; k++) values[k] = *at(m, k, k) * scale;
    sort_columns(values, size, vectors, vectors.data ? size : 0, m, 0);
    store(g, 0, values, size);
    if (!vectors.data) return;
    for (int64_t k = 0; k < size; k++) settle_sign(vectors, size, k);
    store(g, 1, vectors.data, size * size);
}

static void pseudo_inverse(group *g, view u, const vf64 *values, view v, int64_t size, vf64 scale) {
    for (int64_t k = 0; k < size; k++) {
        const vi64 kept = values[k] > values[0] * g->batch->tolerance;
        scale_by(at(v, 0, k), v.down, g->columns, (vf64)((vi64)(1 / values[k]) & kept));
    }
    vf64 *next = g->m;
    for (int64_t i = 0; i < g->columns; i++)
        for (int64_t j = 0; j < g->rows; j++) *next++ = dot(at(v, i, 0), v.across, at(u, j, 0), u.across, size) * scale;
    store(g, 0, g->m, g->rows * g->columns);
}

/* Rotates the columns of m, or of its transpose if it is wide. Their lengths are then the singular values. The long
 * vectors come from their QR, which gives orthogonal ones even for columns of zeros. */
static void singular_values(group *g) {
    const bool wide = g->rows < g->columns, inverts = g->batch->task == RV_TASK_PINV;
    const bool has_vectors = inverts || g->batch->results[1];
    const int64_t size = wide ? g->rows : g->columns, length = wide ? g->columns : g->rows;
    const view given = row_major(g->m, g->columns), m = wide ? transposed(given) : given;
    const view u = row_major(has_vectors ? g->spare[0] : NULL, size);
    const view v = transposed(row_major(has_vectors ? g->spare[1] : NULL, g->columns));
    const view shorter = wide ? u : v, longer = wide ? v : u;
    vf64 *values = g->spare[2];
    check_finite(g);
    const vf64 scale = normalise(g->m, 1, size * length, 0);
    sweep_until_done(g, false, m, length, size, shorter);
    for (int64_t k = 0; k < size; k++) {
        vf64 *column = at(m, 0, k), unit = inverse_of_scale(normalise(column, m.down, length, 0));
        values[k] = -root_f64(dot(column, m.down, column, m.down, length)) * unit;
    }
    sort_columns(values, size, m, has_vectors ? length : 0, shorter, has_vectors ? size : 0);
    scale_by(values, 1, size, splat_f64(-1));
    if (has_vectors) {
        reflections h;
        triangulate(&h, m, length, size);
        form_q(&h, longer, size);
        for (int64_t k = 0; k < size; k++)
            scale_by(at(u, 0, k), u.down, g->rows, signed_by(settle_sign(v, g->columns, k), h.pivots[k]));
    }
    if (inverts) {
        pseudo_inverse(g, u, values, v, size, scale);
        return;
    }
    scale_by(values, 1, size, inverse_of_scale(scale));
    store(g, 0, values, size);
    if (!has_vectors) return;
    store(g, 1, u.data, g->rows * size);
    store(g, 2, v.data, size * g->columns);
}
