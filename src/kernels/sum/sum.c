/* Sixteen ways fill vectors by themselves. With four, a band of as many rows as a vector has lanes advances together,
 * in four vectors that are laid out as its totals are in memory. Adding -0 changes nothing, so that pads the ends. */
#include "kernels/sum.h"

#include "base/context.h"
#include "kernels/isa/sum.h"

enum { BAND = LANES(f64), SIXTEEN = 16 / LANES(f64), BATCH = 64, STRIP = 32 };
enum { ABREAST = VECTOR_BYTES == 64 ? 4 : 2 }; /* vectors whose four totals each fit the registers */

INLINE f64 sum_of_four(const f64 *t) { return (t[0] + t[1]) + (t[2] + t[3]); }

INLINE void store_sum(void *out, bool single, int64_t row, f64 sum) {
    if (single)
        ((f32 *)out)[row] = (f32)sum;
    else
        ((f64 *)out)[row] = sum;
}

INLINE void store_sums(void *out, bool single, int64_t row, vf64 sums) {
    if (single)
        store_f64_as_f32((f32 *)out + row, sums);
    else
        *(vf64 *)((f64 *)out + row) = sums;
}

INLINE void halve_twice(f64 *four, const vf64 *sixteen) {
    vf64 eight[SIXTEEN / 2];
    FULLY_UNROLLED
    for (int v = 0; v < SIXTEEN / 2; v++) eight[v] = sixteen[v] + sixteen[v + SIXTEEN / 2];
#if VECTOR_BYTES == 64
    vf64 folded = eight[0] + (vf64)second_part((vu8)eight[0], 32);
    memcpy(four, &folded, 4 * sizeof(f64));
#else
    FULLY_UNROLLED
    for (int v = 0; v < SIXTEEN / 4; v++) ((vf64 *)four)[v] = eight[v] + eight[v + SIXTEEN / 4];
#endif
}

static void settle_fours(void *out, bool single, int64_t first, const f64 *totals, int64_t rows) {
    int64_t row = 0;
    for (; row + BAND <= rows; row += BAND)
        store_sums(out, single, first + row, sums_of_four((const vf64 *)(totals + 4 * row)));
    for (; row < rows; row++) store_sum(out, single, first + row, sum_of_four(totals + 4 * row));
}

static void settle(double *out, const double *totals, int64_t rows, int ways) {
    if (ways == 1) memmove(out, totals, (size_t)rows * sizeof(f64));
    if (ways == 4) settle_fours(out, false, 0, totals, rows);
    for (int64_t top = 0; ways == 16 && top < rows; top += BATCH) {
        const int64_t count = rv_lesser(BATCH, rows - top);
        f64 fours[4 * BATCH];
        for (int64_t row = 0; row < count; row++)
            halve_twice(fours + 4 * row, (const vf64 *)(totals + 16 * (top + row)));
        settle_fours(out, false, top, fours, count);
    }
}

#define T f32
#include "kernels/sum/sum.inc"
#define T f64
#include "kernels/sum/sum.inc"

const rv_sum_kernels RV_KERNELS(sum) = {
    .along = {[RV_F32] = along_f32, [RV_F64] = along_f64},
    .settle = settle,
    .whole_rows = {[RV_F32] = whole_rows_f32, [RV_F64] = whole_rows_f64},
    .products = {[RV_F32] = products_f32, [RV_F64] = products_f64},
    .across = {[RV_F32] = across_f32, [RV_F64] = across_f64},
    .across_scaled = {[RV_F32] = across_scaled_f32, [RV_F64] = across_scaled_f64},
    .whole_scaled = {[RV_F32] = whole_scaled_f32, [RV_F64] = whole_scaled_f64},
};

const rv_row_sum_kernels RV_KERNELS(row_sum) = {{[RV_F32] = along_f32, [RV_F64] = along_f64}, settle};
