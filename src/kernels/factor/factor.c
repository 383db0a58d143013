#include "kernels/factor.h"

#include "kernels/isa/lanes.h"

/* ROWS are taken together, so that they share their loads, and their sums do not wait for each other. */
enum { WIDTH = LANES(f64), ROWS = 4, UPDATED_ROWS = VECTOR_REGISTERS / 8 };

#define AT(run, i) (*(vf64 *)((run) + (i)))

INLINE vi64 magnitude_bits(vf64 x) { return (vi64)x & INT64_MAX; }

/* The sum of the lanes, in each of them. */
INLINE vf64 total(vf64 x) {
    FULLY_UNROLLED
    for (int flip = WIDTH; flip >= 2; flip /= 2) x += (vf64)swap_lanes((vi32)x, flip);
    return x;
}

/* Bit patterns order as magnitudes do, with NaN above infinity. */
static double greatest(const double *x, const double *y, int64_t count) {
    vi64 best = {0};
    int64_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH) {
        vf64 values = AT(x, i);
        if (y) values -= AT(y, i);
        best = greater_i64(best, magnitude_bits(values));
    }
    vf64 tail = (vf64)load_first(x + i, (count - i) * 8, (vu8){0});
    if (y) tail -= (vf64)load_first(y + i, (count - i) * 8, (vu8){0});
    best = greater_i64(best, magnitude_bits(tail));
    FULLY_UNROLLED
    for (int flip = WIDTH; flip >= 2; flip /= 2) best = greater_i64(best, (vi64)swap_lanes((vi32)best, flip));
    return ((vf64)best)[0];
}

/* Adding 0 drops the signs that reflections leave on zeros. */
static void scale(double *out, const double *x, int64_t count, double factor) {
    int64_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH) AT(out, i) = AT(x, i) * factor + 0.0;
    if (i == count) return;
    const int64_t bytes = (count - i) * 8;
    store_first(out + i, bytes, (vu8)((vf64)load_first(x + i, bytes, (vu8){0}) * factor + 0.0));
}

static double dot(const double *x, const double *y, int64_t length) {
    vf64 sums[ROWS] = {0};
    int64_t i = 0;
    for (; i + ROWS * WIDTH <= length; i += ROWS * WIDTH) {
        FULLY_UNROLLED
        for (int k = 0; k < ROWS; k++) sums[k] = fma_f64(AT(x, i + k * WIDTH), AT(y, i + k * WIDTH), sums[k]);
    }
    for (; i < length; i += WIDTH) sums[0] = fma_f64(AT(x, i), AT(y, i), sums[0]);
    return total((sums[0] + sums[1]) + (sums[2] + sums[3]))[0];
}

static void divide(double *x, int64_t length, double divisor) {
    for (int64_t i = 0; i < length; i += WIDTH) AT(x, i) /= divisor;
}

static void greatest_of_columns(double *out, rv_grid m, int64_t rows, int64_t length) {
    for (int64_t j = 0; j < length; j += WIDTH) {
        vf64 best = {0};
        for (int64_t i = 0; i < rows; i++) best = quick_max_f64(best, (vf64)magnitude_bits(AT(rv_grid_row(m, i), j)));
        AT(out, j) = best;
    }
}

static void scale_columns(rv_grid m, int64_t rows, int64_t length, const double *factors) {
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < length; j += WIDTH) AT(rv_grid_row(m, i), j) *= AT(factors, j);
}

static void swap(double *x, double *y, int64_t length) {
    for (int64_t i = 0; i < length; i += WIDTH) {
        vf64 held = AT(x, i);
        AT(x, i) = AT(y, i);
        AT(y, i) = held;
    }
}

INLINE void add_tile(int height, int width, rv_grid out, rv_factors a, rv_grid b, int64_t depth) {
    vf64 sums[ROWS][ROWS];
    FULLY_UNROLLED
    for (int k = 0; k < height * width; k++)
        sums[k / width][k % width] = AT(rv_grid_row(out, k / width), k % width * WIDTH);
    for (int64_t p = 0; p < depth; p++, a.data += a.across, b.data += b.pitch) {
        FULLY_UNROLLED
        for (int k = 0; k < height * width; k++)
            sums[k / width][k % width] = fma_f64(splat_f64(a.data[k / width * a.down]), AT(b.data, k % width * WIDTH),
                                                 sums[k / width][k % width]);
    }
    FULLY_UNROLLED
    for (int k = 0; k < height * width; k++)
        AT(rv_grid_row(out, k / width), k % width * WIDTH) = sums[k / width][k % width];
}

INLINE void add_tiles(int height, int width, rv_grid out, rv_factors a, rv_grid b, int64_t depth, int64_t length) {
    int64_t j = 0;
    for (; j + (width - 1) * WIDTH < length; j += width * WIDTH)
        add_tile(height, width, rv_grid_at(out, 0, j), a, rv_grid_at(b, 0, j), depth);
    for (; j < length; j += WIDTH) add_tile(height, 1, rv_grid_at(out, 0, j), a, rv_grid_at(b, 0, j), depth);
}

static void add_product(rv_grid out, const rv_factors *factors, rv_grid b, int64_t rows, int64_t depth,
                        int64_t length) {
    rv_factors a = *factors;
    int64_t i = 0;
    for (; i + ROWS <= rows; i += ROWS, a.data += ROWS * a.down)
        add_tiles(ROWS, VECTOR_REGISTERS / 16 + 1, rv_grid_at(out, i, 0), a, b, depth, length);
    for (; i < rows; i++, a.data += a.down) add_tiles(1, ROWS, rv_grid_at(out, i, 0), a, b, depth, length);
}

/* A magnitude with its row in place of its lowest bits. The first of equals is the greatest. */
enum { ROW_BITS = (1 << 24) - 1 };
INLINE u64 pivot_key(f64 x, int64_t row) { return (to_bits_f64(x) << 1 | ROW_BITS) - (u64)row; }

static int64_t eliminate(rv_grid line, int64_t rows, int64_t column) {
    enum { VECTORS = RV_LINE / WIDTH };
    const int64_t next = (column + 1) % RV_LINE;
    u64 best = 0;
    if (column < 0) {
        for (int64_t i = 0; i < rows; i++) {
            u64 key = pivot_key(*rv_grid_row(line, i), i);
            best = key > best ? key : best;
        }
        return (int64_t)(~best & ROW_BITS);
    }
    const f64 divisor = line.data[column] == 0 ? 1 : -line.data[column];
    vf64 top[VECTORS];
    vi64 kept[VECTORS];
    FULLY_UNROLLED
    for (int v = 0; v < VECTORS; v++) {
        const vi64 numbers = ((vi64)LANE_NUMBERS >> 33) + v * WIDTH;
        kept[v] = numbers != column;
        top[v] = SELECT(kept[v], (vf64)((vi64)AT(line.data, v * WIDTH) & (numbers > column)), splat_f64(1));
    }
    for (int64_t i = 1; i < rows; i++) {
        double *row = rv_grid_row(line, i);
        const vf64 multiplier = splat_f64(row[column] / divisor);
        FULLY_UNROLLED
        for (int v = 0; v < VECTORS; v++)
            AT(row, v * WIDTH) = fma_f64(multiplier, top[v], (vf64)((vi64)AT(row, v * WIDTH) & kept[v]));
        u64 key = pivot_key(row[next], i);
        best = key > best ? key : best;
    }
    return (int64_t)(~best & ROW_BITS);
}

INLINE void dot_rows(int height, vf64 *dots, rv_grid m, const double *u, int64_t start, int64_t length) {
    FULLY_UNROLLED
    for (int r = 0; r < height; r++) dots[r] = (vf64){0};
    for (int64_t j = start; j < length; j += WIDTH) {
        FULLY_UNROLLED
        for (int r = 0; r < height; r++) dots[r] = fma_f64(AT(rv_grid_row(m, r), j), AT(u, j), dots[r]);
    }
    FULLY_UNROLLED
    for (int r = 0; r < height; r++) dots[r] = total(dots[r]);
}

INLINE void reflect_rows(int height, rv_grid m, int64_t length, rv_grid u, int64_t first, int64_t count, int64_t step) {
    for (int64_t k = first; count > 0; count--, k += step) {
        const double *vector = rv_grid_row(u, k);
        vf64 dots[2 * ROWS];
        dot_rows(height, dots, m, vector, k & -WIDTH, length);
        for (int64_t j = k & -WIDTH; j < length; j += WIDTH) {
            const vf64 x = AT(vector, j);
            FULLY_UNROLLED
            for (int r = 0; r < height; r++) AT(rv_grid_row(m, r), j) = fma_f64(-dots[r], x, AT(rv_grid_row(m, r), j));
        }
    }
}

static void reflect(rv_grid m, int64_t rows, int64_t length, rv_grid u, int64_t first, int64_t count, int64_t step) {
    int64_t i = 0;
    for (; i + ROWS <= rows; i += ROWS) reflect_rows(ROWS, rv_grid_at(m, i, 0), length, u, first, count, step);
    for (; i < rows; i++) reflect_rows(1, rv_grid_at(m, i, 0), length, u, first, count, step);
}

static void update_symmetric(rv_grid m, int64_t first, int64_t size, const double *u, const double *w, const double *v,
                             double *product) {
    for (int64_t i = first & -UPDATED_ROWS; i < size; i += UPDATED_ROWS) {
        const int64_t diagonal = rv_line_start(i);
        vf64 us[UPDATED_ROWS], ws[UPDATED_ROWS], vs[UPDATED_ROWS], dots[UPDATED_ROWS] = {0};
        FULLY_UNROLLED
        for (int r = 0; r < UPDATED_ROWS; r++)
            us[r] = splat_f64(u[i + r]), ws[r] = splat_f64(w[i + r]), vs[r] = splat_f64(v[i + r]);
        for (int64_t j = diagonal; j < size; j += WIDTH) {
            const vf64 uj = AT(u, j), wj = AT(w, j), vj = AT(v, j);
            vf64 mirrored = {0};
            FULLY_UNROLLED
            for (int r = 0; r < UPDATED_ROWS; r++) {
                const vf64 x = fma_f64(-us[r], wj, fma_f64(-ws[r], uj, AT(rv_grid_row(m, i + r), j)));
                AT(rv_grid_row(m, i + r), j) = x;
                dots[r] = fma_f64(x, vj, dots[r]);
                mirrored = fma_f64(x, vs[r], mirrored);
            }
            /* The square on the diagonal has both its halves. */
            if (j >= diagonal + RV_LINE) AT(product, j) += mirrored;
        }
        FULLY_UNROLLED
        for (int r = 0; r < UPDATED_ROWS; r++) product[i + r] += total(dots[r])[0];
    }
}

static void update_general(rv_grid m, int64_t first, int64_t size, const double *u, const double *y, const double *v,
                           double *column, double *sums) {
    const int64_t start = first & -WIDTH;
    const f64 overlap = dot(y + start, v + start, size - start);
    for (int64_t i = first; i < size; i += UPDATED_ROWS) {
        const rv_grid rows = rv_grid_at(m, i, 0);
        vf64 us[UPDATED_ROWS], dots[UPDATED_ROWS], heads[UPDATED_ROWS];
        dot_rows(UPDATED_ROWS, dots, rows, v, start, size);
        FULLY_UNROLLED
        for (int r = 0; r < UPDATED_ROWS; r++) {
            us[r] = splat_f64(u[i + r]);
            dots[r] -= us[r] * overlap;
            heads[r] = (rv_grid_row(rows, r)[first] - u[i + r] * y[first]) - dots[r] * v[first];
            column[i + r] = heads[r][0];
        }
        if (i == first) heads[0] = (vf64){0};
        for (int64_t j = start; j < size; j += WIDTH) {
            const vf64 yj = AT(y, j), vj = AT(v, j);
            vf64 sum = AT(sums, j);
            FULLY_UNROLLED
            for (int r = 0; r < UPDATED_ROWS; r++) {
                const vf64 x = fma_f64(-dots[r], vj, fma_f64(-us[r], yj, AT(rv_grid_row(rows, r), j)));
                AT(rv_grid_row(rows, r), j) = x;
                sum = fma_f64(x, heads[r], sum);
            }
            AT(sums, j) = sum;
        }
    }
}

/* The row that two rotations share stays in registers. */
static void rotate(rv_grid strip, const rv_rotation *rotations, int64_t count) {
    enum { VECTORS = 4 };
    for (int64_t left = 0; left < RV_STRIP; left += VECTORS * WIDTH) {
        double *row = strip.data + left;
        vf64 carried[VECTORS];
        FULLY_UNROLLED
        for (int v = 0; v < VECTORS; v++) carried[v] = AT(row, v * WIDTH);
        for (int64_t i = 0; i < count; i++, row += strip.pitch) {
            const vf64 cosine = splat_f64(rotations[i].cosine), sine = splat_f64(rotations[i].sine);
            FULLY_UNROLLED
            for (int v = 0; v < VECTORS; v++) {
                const vf64 next = AT(row + strip.pitch, v * WIDTH);
                AT(row, v * WIDTH) = fma_f64(cosine, carried[v], sine * next);
                carried[v] = fma_f64(-sine, carried[v], cosine * next);
            }
        }
        FULLY_UNROLLED
        for (int v = 0; v < VECTORS; v++) AT(row, v * WIDTH) = carried[v];
    }
}

const rv_factor_kernels RV_KERNELS(factor) = {
    greatest,    scale,     dot,     divide,           greatest_of_columns, scale_columns, swap,
    add_product, eliminate, reflect, update_symmetric, update_general,      rotate};
