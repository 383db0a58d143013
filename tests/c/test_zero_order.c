/* The min and max kernels put -0 below 0 and give one NaN, so no order of operands shows in their bits. */
#include "support.h"

#include "kernels/convert.h"
#include "kernels/fold.h"
#include "kernels/rule.h"
#include "kernels/scan.h"

#include <math.h>
#include <string.h>

static double extreme(bool least, double a, double b) {
    if (isnan(a) || isnan(b)) return NAN;
    if (a == b) return (signbit(a) != 0) == least ? a : b;
    return (a < b) == least ? a : b;
}

/* Mostly the zero that loses, so that the other one decides from any place. */
static double *zeros_and_losers(bool least, int64_t count, int64_t rarity) {
    double *numbers = guarded((size_t)count * sizeof(double)), sign = least ? 1 : -1;
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = random_bits() % 3 ? sign * 0.0 : sign;
        if (random_bits() % rarity == 0) numbers[i] = -sign * 0.0;
        if (random_bits() % (8 * rarity) == 0) numbers[i] = random_bits() % 2 ? NAN : -NAN;
    }
    return numbers;
}

static void *as(rv_dtype dtype, const double *numbers, int64_t count) {
    void *run = guarded((size_t)(count * rv_width(dtype)));
    rv_convert_baseline.cast(run, dtype, numbers, RV_F64, count);
    return run;
}

static void check_map(rv_isa isa, rv_dtype dtype, bool least, int64_t count) {
    double *a = zeros_and_losers(least, count, 2), *b = zeros_and_losers(least, count, 2);
    void *out = as(dtype, a, count);
    rv_kernel_of(least ? &rv_min_rule : &rv_max_rule, isa, dtype)(out, (const void *[]){out, as(dtype, b, count)},
                                                                  count);
    for (int64_t i = 0; i < count; i++) a[i] = extreme(least, a[i], b[i]);
    assert_memory_equal(out, as(dtype, a, count), (size_t)(count * rv_width(dtype)));
}

static void check_fold(rv_isa isa, rv_dtype dtype, bool least, int64_t rows, int64_t columns, bool down, bool skips) {
    const int64_t count = down ? columns : rows;
    double *in = zeros_and_losers(least, rows * columns, down ? rows : columns),
           *want = zeros_and_losers(least, count, 4);
    for (int64_t i = 0; i < count; i++) want[i] = isnan(want[i]) ? 0 : want[i];
    rv_totals totals = {as(dtype, want, count), NULL};
    const rv_folder *folder = (skips ? rv_fold_for(isa)->extreme_number : rv_fold_for(isa)->extreme)[dtype];
    rv_patch patch = {as(dtype, in, rows * columns), rows, columns, columns,
                      .flip = (uint64_t)least << (8 * rv_width(dtype) - 1)};
    (down ? folder->columns : folder->rows)(totals, &patch);
    for (int64_t i = 0; i < rows * columns; i++) {
        double *total = &want[down ? i % columns : i / columns];
        if (!skips || !isnan(in[i])) *total = extreme(least, *total, in[i]);
    }
    assert_memory_equal(totals.values, as(dtype, want, count), (size_t)(count * rv_width(dtype)));
}

static void check_scan(rv_isa isa, bool least, int64_t rows, int64_t columns) {
    double *in = zeros_and_losers(least, rows * columns, rows), *out = as(RV_F64, in, rows * columns);
    double *totals = guarded((size_t)columns * sizeof(double));
    for (int64_t i = 0; i < columns; i++) totals[i] = least ? INFINITY : -INFINITY;
    rv_scan_for(isa)->op[least ? RV_MIN : RV_MAX][RV_F64](out, in, totals, 1, rows, columns);
    for (int64_t i = 0; i < rows * columns; i++) in[i] = extreme(least, in[i < columns ? i : i - columns], in[i]);
    assert_memory_equal(out, in, (size_t)(rows * columns) * sizeof(double));
}

static void zeros_are_ordered(UNUSED void **state) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (const int64_t *count = run_lengths + 1; *count >= 0; count++)
            for (int k = 0; k < 16; k++) {
                check_map(isa, k & 1 ? RV_F32 : RV_F64, k & 2, *count);
                check_fold(isa, k & 1 ? RV_F32 : RV_F64, k & 2, 1 + (int64_t)(random_bits() % 11), *count, k & 4,
                           k & 8);
                check_scan(isa, k & 2, 9, *count);
                unmap_guarded();
            }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(zeros_are_ordered)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
