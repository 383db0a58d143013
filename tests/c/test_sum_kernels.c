/* The sum kernels of each instruction set give the bits of the order that kernels/sum.h defines. */
#include "support.h"

#include "kernels/sum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct rectangle {
    rv_dtype dtype;
    int64_t rows, columns, step;
    const void *data;
} rectangle;

/* Of such different sizes that any other order rounds differently. */
static double random_number(void) { return ldexp((double)(int32_t)random_bits(), (int)(random_bits() % 60) - 30); }

static rectangle random_rectangle(rv_dtype dtype, int64_t rows, int64_t columns) {
    const int64_t steps[] = {columns, columns, columns, columns + 3, 1, 0, -columns, 4},
                  step = steps[random_bits() % 8];
    const int64_t count = (rows - 1) * llabs(step) + columns;
    const bool zeros = random_bits() % 8 == 0;
    char *data = guarded((size_t)(count * rv_width(dtype)));
    for (int64_t i = 0; i < count; i++) {
        double x = zeros ? -0.0 : random_number();
        if (dtype == RV_F32) ((float *)data)[i] = (float)x;
        if (dtype == RV_F64) ((double *)data)[i] = x;
    }
    return (rectangle){dtype, rows, columns, step, data + (step < 0 ? (rows - 1) * -step * rv_width(dtype) : 0)};
}

static double element(rectangle r, int64_t row, int64_t column) {
    const int64_t i = row * r.step + column;
    return r.dtype == RV_F32 ? ((const float *)r.data)[i] : ((const double *)r.data)[i];
}

static double *new_totals(int64_t count, bool fresh) {
    double *totals = guarded((size_t)count * sizeof(double));
    for (int64_t i = 0; i < count; i++) totals[i] = fresh ? -0.0 : random_number();
    return totals;
}

static double *copy_of(const double *totals, int64_t count) {
    return memcpy(new_totals(count, true), totals, (size_t)count * sizeof(double));
}

static double settled(double *t, int ways) {
    for (int half = ways / 2; half >= 4; half /= 2)
        for (int i = 0; i < half; i++) t[i] += t[i + half];
    return ways == 1 ? t[0] : (t[0] + t[1]) + (t[2] + t[3]);
}

static void check_rows(const rv_sum_kernels *sum, rectangle r, int ways, bool fresh) {
    double *totals = new_totals(r.rows * ways, fresh), *want = copy_of(totals, r.rows * ways);
    for (int64_t row = 0; row < r.rows; row++)
        for (int64_t k = 0; k < r.columns; k++) want[row * ways + k % ways] += element(r, row, k);
    sum->along[r.dtype](totals, r.data, r.rows, r.columns, r.step, ways);
    assert_memory_equal(totals, want, (size_t)(r.rows * ways) * sizeof(double));
    double *sums = new_totals(r.rows, false), *whole = new_totals(r.rows, false);
    float *singles = guarded((size_t)r.rows * sizeof(float));
    sum->settle(sums, totals, r.rows, ways);
    sum->whole_rows[r.dtype](whole, RV_F64, r.data, r.rows, r.columns, r.step, ways);
    sum->whole_rows[r.dtype](singles, RV_F32, r.data, r.rows, r.columns, r.step, ways);
    for (int64_t row = 0; row < r.rows; row++) {
        const double total = settled(want + row * ways, ways);
        const float single = (float)total;
        assert_memory_equal(&sums[row], &total, sizeof total);
        if (fresh) assert_memory_equal(&whole[row], &total, sizeof total);
        if (fresh) assert_memory_equal(&singles[row], &single, sizeof single);
    }
}

static void check_products(const rv_sum_kernels *sum, rectangle r, bool fresh) {
    double *totals = new_totals(r.rows * 16, fresh), *want = copy_of(totals, r.rows * 16),
           *sums = new_totals(r.rows, false);
    for (int64_t row = 0; row < r.rows; row++)
        for (int64_t k = 0; k < r.columns; k++) {
            const double product = element(r, row, k) * element(r, 0, k);
            want[row * 16 + k % 16] += r.dtype == RV_F32 ? (float)product : product;
        }
    sum->products[r.dtype](totals, NULL, RV_F64, r.data, r.data, r.rows, r.columns, r.step, 0);
    assert_memory_equal(totals, want, (size_t)r.rows * 16 * sizeof(double));
    sum->products[r.dtype](NULL, sums, RV_F64, r.data, r.data, r.rows, r.columns, r.step, 0);
    for (int64_t row = 0; fresh && row < r.rows; row++) assert_true(sums[row] == settled(want + row * 16, 16));
}

static void check_columns(const rv_sum_kernels *sum, rectangle r, bool fresh) {
    double *totals = new_totals(r.columns, fresh), *want = copy_of(totals, r.columns);
    for (int64_t row = 0; row < r.rows; row++)
        for (int64_t k = 0; k < r.columns; k++) want[k] += element(r, row, k);
    sum->across[r.dtype](totals, r.data, r.rows, r.columns, r.step);
    assert_memory_equal(totals, want, (size_t)r.columns * sizeof(double));

    /* The first column serves as the scales. */
    for (int64_t row = 0; row < r.rows; row++)
        for (int64_t k = 0; k < r.columns; k++) {
            const double product = element(r, row, k) * element(r, row, 0);
            want[k] += r.dtype == RV_F32 ? (float)product : product;
        }
    sum->across_scaled[r.dtype](totals, r.data, r.rows, r.columns, r.step, r.data, r.step);
    assert_memory_equal(totals, want, (size_t)r.columns * sizeof(double));
}

static void check_whole_columns(const rv_sum_kernels *sum, rectangle r) {
    const rectangle scales = random_rectangle(r.dtype, 1, r.rows);
    double *sums = new_totals(r.columns, false);
    float *singles = guarded((size_t)r.columns * sizeof(float));
    sum->whole_scaled[r.dtype](sums, RV_F64, r.data, r.rows, r.columns, r.step, scales.data);
    sum->whole_scaled[r.dtype](singles, RV_F32, r.data, r.rows, r.columns, r.step, scales.data);
    for (int64_t k = 0; k < r.columns; k++) {
        double totals[4] = {-0.0, -0.0, -0.0, -0.0};
        for (int64_t row = 0; row < r.rows; row++) {
            const double product = element(r, row, k) * element(scales, 0, row);
            totals[row % 4] += r.dtype == RV_F32 ? (float)product : product;
        }
        const double want = settled(totals, 4);
        assert_memory_equal(&sums[k], &want, sizeof want);
        assert_true(singles[k] == (float)want);
    }
}

static void sums_keep_their_order(UNUSED void **state) {
    static const int64_t heights[] = {1, 2, 3, 7, 8, 9, 33, 75, 0};
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int64_t columns = 1; columns < 300; columns += columns < 50 ? 1 : 61)
            for (const int64_t *rows = heights; *rows; rows++)
                for (int k = 0; k < (columns < 14 ? 12 : 4); k++) {
                    rectangle r = random_rectangle(k % 2 ? RV_F32 : RV_F64, *rows, columns);
                    for (int ways = 1; ways <= 16; ways *= 4) check_rows(rv_sum_for(isa), r, ways, k >= 2);
                    check_products(rv_sum_for(isa), r, k >= 2);
                    check_columns(rv_sum_for(isa), r, k >= 2);
                    check_whole_columns(rv_sum_for(isa), r);
                    unmap_guarded();
                }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(sums_keep_their_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
