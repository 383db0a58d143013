/* The inverse of one small matrix, by Gauss-Jordan elimination in place. Each row's pivot is its greatest element among
 * the columns that are still unused, so nothing is swapped, and the rows need no scaling. After each step the rows move
 * up by one, so that the next pivot row is the first, and rows of one vector can stay in registers. */

enum { ROW_VECTORS = RV_SMALL_SIDE / WIDTH };
typedef vf64 small_row[ROW_VECTORS];

INLINE vi64 column_numbers(int vector) { return ((vi64)LANE_NUMBERS >> 33) + vector * WIDTH; }

/* The row's element in a column that each lane names in its lowest bits. */
INLINE vf64 element_of(int vectors, const vf64 *row, vi64 column) {
    return vectors == 1 ? permute_f64(row[0], column) : splat_f64(((const f64 *)row)[column[0] & 7]);
}

/* Each magnitude carries its column in its lowest bits. */
INLINE vi64 pivot_column(int vectors, const vf64 *row, const vi64 *unused) {
    vf64 best = {0};
    FULLY_UNROLLED
    for (int v = 0; v < vectors; v++) {
        vf64 key = (vf64)(((vi64)row[v] & (unused[v] & (INT64_MAX - 7))) | (column_numbers(v) & unused[v]));
        best = v ? quick_max_f64(best, key) : key;
    }
    FULLY_UNROLLED
    for (int flip = 2; flip < 2 * WIDTH; flip *= 2) best = quick_max_f64(best, (vf64)swap_lanes((vi32)best, flip));
    return (vi64)best;
}

INLINE void move_up(int vectors, vf64 *to, const vf64 *row, const vf64 *top, vi64 column, const vi64 *chosen) {
    const vf64 factor = element_of(vectors, row, column);
    FULLY_UNROLLED
    for (int v = 0; v < vectors; v++) to[v] = fma_f64(-factor, top[v], (vf64)((vi64)row[v] & ~chosen[v]));
}

/* Element (pivots[i], j) of the inverse is left in column pivots[j] of the i-th of the last `size` rows. */
INLINE bool invert_rows(int vectors, small_row *given, int64_t *pivots, int64_t size) {
    const int64_t height = vectors == 1 ? WIDTH : size;
    small_row rows[RV_SMALL_SIDE];
    vi64 unused[ROW_VECTORS];
    vf64 risk = {0}; /* how far the pivots are below their rows' elements, or near the ends of the range */
    FULLY_UNROLLED
    for (int v = 0; v < vectors; v++) unused[v] = column_numbers(v) < size;
    FULLY_UNROLLED
    for (int i = 0; i < WIDTH; i++)
        if (vectors == 1) rows[i][0] = i < size ? given[i][0] : splat_f64(0);
    if (vectors > 1) memcpy(rows, given, sizeof rows);
    for (int64_t k = 0; k < size; k++) {
        small_row inverses, top;
        vi64 chosen[ROW_VECTORS];
        FULLY_UNROLLED
        for (int v = 0; v < vectors; v++) inverses[v] = 1 / rows[0][v];
        const vi64 column = pivot_column(vectors, rows[0], unused);
        const vf64 inverse = element_of(vectors, inverses, column);
        pivots[k] = column[0] & 7;
        FULLY_UNROLLED
        for (int v = 0; v < vectors; v++) {
            chosen[v] = column_numbers(v) == (column & 7);
            unused[v] &= ~chosen[v];
            top[v] = SELECT(chosen[v], splat_f64(1), rows[0][v]) * inverse;
            const vf64 sizes = magnitude_f64(given[k][v]);
            risk += fma_f64(sizes + 0x1p-400, magnitude_f64(inverse), sizes * 0x1p-400);
        }
        FULLY_UNROLLED
        for (int i = 1; i < WIDTH; i++)
            if (vectors == 1) move_up(vectors, rows[i - 1], rows[i], top, column, chosen);
        for (int64_t i = 1; vectors > 1 && i < size; i++) move_up(vectors, rows[i - 1], rows[i], top, column, chosen);
        FULLY_UNROLLED
        for (int v = 0; v < vectors; v++) rows[height - 1][v] = top[v];
    }
    FULLY_UNROLLED
    for (int i = 0; i < WIDTH; i++)
        if (vectors == 1) given[i][0] = rows[i][0];
    if (vectors > 1) memcpy(given, rows, sizeof rows);
    return !any_bit((vu8) ~(risk < 0x1p14));
}

static bool invert(void *out, const rv_plane *m, int64_t size, rv_dtype dtype) {
    const bool single = dtype == RV_F32;
    const int64_t width = single ? 4 : 8;
    small_row rows[RV_SMALL_SIDE];
    int64_t pivots[RV_SMALL_SIDE];
    for (int64_t i = 0; i < size; i++) {
        const char *row = m->data + i * m->row_step;
        FULLY_UNROLLED
        for (int v = 0; v < ROW_VECTORS; v++) {
            const bool in_run = m->column_step == width && v * WIDTH < size;
            rows[i][v] = in_run ? load_some(row + v * WIDTH * width, single, size - v * WIDTH) : splat_f64(0);
        }
        for (int64_t j = 0; m->column_step != width && j < size; j++, row += m->column_step)
            ((f64 *)rows[i])[j] = single ? *(const f32 *)row : *(const f64 *)row;
    }
    if (size <= WIDTH && WIDTH > 2) {
        if (!invert_rows(1, rows, pivots, size)) return false;
        vi64 order = {0};
        for (int64_t j = 0; j < size; j++) order |= (column_numbers(0) == j) & pivots[j];
        for (int64_t i = 0; i < size; i++)
            store_some((char *)out + pivots[i] * size * width, single, size,
                       permute_f64(rows[WIDTH - size + i][0], order) + 0.0);
        return true;
    }
    if (ROW_VECTORS == 1 || !invert_rows(ROW_VECTORS, rows, pivots, size)) return false;
    for (int64_t i = 0; i < size; i++) {
        const f64 *row = (const f64 *)rows[i];
        const int64_t start = pivots[i] * size;
        for (int64_t j = 0; single && j < size; j++) ((f32 *)out)[start + j] = (f32)(row[pivots[j]] + 0.0);
        for (int64_t j = 0; !single && j < size; j++) ((f64 *)out)[start + j] = row[pivots[j]] + 0.0;
    }
    return true;
}
