#include "ops/signal/roots.h"

#include "coerce/convert.h"
#include "kernels/signal.h"

#include <math.h>

typedef struct root {
    double re, im;
} root;

/* exp(-2 pi i k / n). The angle is cut to an eighth of a turn in integers, so the error does not grow with k, and the
 * roots on the axes are exact. */
static root root_of(int64_t k, int64_t n) {
    k %= n;
    int64_t quarters = (8 * k + n) / (2 * n);
    double angle = M_PI / 2 * (double)(4 * k - quarters * n) / (double)n, cosine = cos(angle), sine = sin(angle);
    const root turned[] = {{cosine, 0 - sine}, {0 - sine, -cosine}, {-cosine, sine}, {sine, cosine}};
    return turned[quarters % 4];
}

/* `count` complex numbers in f64, and where they are. */
static rv_array *new_table(rv_ctx *cx, int64_t count, void *elements) {
    rv_array *table = rv_new(cx, RV_F64, 2, (int64_t[]){count, 2});
    *(void **)elements = table ? table->data : NULL;
    return table;
}

static bool goes_on(rv_ctx *cx, int64_t k) { return k % 65536 || rv_proceed(cx); }

rv_array *rv_roots_table(rv_ctx *cx, rv_dtype dtype, int64_t length, int64_t unused) {
    (void)unused;
    root *roots;
    rv_array *table = new_table(cx, length, &roots);
    for (int64_t k = 0; table && k < length; k++) roots[k] = root_of(k, length);
    return rv_as(cx, table, dtype);
}

bool rv_choose_radices(int64_t length, uint8_t *radices) {
    /* The last stage turns nothing, so the cheapest radix is not wasted there. */
    if (__builtin_ctzll((uint64_t)length) % 2) *radices++ = 2, length /= 2;
    for (; length % 4 == 0; length /= 4) *radices++ = 4;
    for (int prime = 3; prime <= RV_LARGEST_RADIX && length > 1; prime += 2)
        for (; length % prime == 0; length /= prime) *radices++ = (uint8_t)prime;
    return length == 1;
}

rv_array *rv_places_table(rv_ctx *cx, rv_dtype dtype, int64_t length, int64_t unused) {
    (void)unused;
    rv_fft_stages stages;
    rv_choose_radices(length, stages.radices);
    rv_array *table = rv_new_vector(cx, dtype, length);
    for (int64_t k = 0; table && k < length; k++) {
        int64_t place = 0, digits = k, span = length;
        for (const uint8_t *radix = stages.radices; span > 1; digits /= *radix++)
            place += digits % *radix * (span /= *radix);
        ((int32_t *)table->data)[k] = (int32_t)place;
    }
    return table;
}

rv_array *rv_coarse_table(rv_ctx *cx, rv_dtype dtype, int64_t rows, int64_t columns) {
    root *roots;
    int64_t count = rv_divide_up(columns, RV_SIGNAL_LANES) * rows;
    rv_array *table = new_table(cx, count, &roots);
    for (int64_t i = 0; table && i < count && goes_on(cx, i); i++)
        roots[i] = root_of(i / rows * RV_SIGNAL_LANES * (i % rows), rows * columns);
    return rv_as(cx, table, dtype);
}

rv_array *rv_fine_table(rv_ctx *cx, rv_dtype dtype, int64_t rows, int64_t columns) {
    double *row;
    rv_array *table = new_table(cx, rows * RV_SIGNAL_LANES, &row);
    for (int64_t k = 0; table && k < rows; k++, row += 2 * RV_SIGNAL_LANES) {
        for (int j = 0; j < RV_SIGNAL_LANES; j++) {
            root turn = root_of(k * j, rows * columns);
            row[j] = turn.re, row[RV_SIGNAL_LANES + j] = turn.im;
        }
    }
    return rv_as(cx, table, dtype);
}

rv_array *rv_turns_table(rv_ctx *cx, rv_dtype dtype, int64_t half, int64_t unused) {
    (void)unused;
    double *parts;
    int64_t count = half / 2 + 1;
    rv_array *table = new_table(cx, count, &parts);
    for (int64_t k = 0; table && k < count && goes_on(cx, k); k++) {
        root turn = root_of(k, 2 * half);
        parts[k] = turn.im / 2, parts[count + k] = -turn.re / 2;
    }
    return rv_as(cx, table, dtype);
}

rv_array *rv_chirp_table(rv_ctx *cx, rv_dtype dtype, int64_t length, int64_t unused) {
    (void)unused;
    root *roots;
    rv_array *table = new_table(cx, length, &roots);
    for (int64_t k = 0, square = 0; table && k < length && goes_on(cx, k);
         square = (square + 2 * k++ + 1) % (2 * length))
        roots[k] = root_of(square, 2 * length);
    return rv_as(cx, table, dtype);
}
