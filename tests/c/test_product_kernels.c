/* Every form of the product kernel, for every pair, type and instruction set, against a plain loop. */
#include "base/context.h"
#include "base/extensions.h"
#include "kernels/byte_product.h"
#include "kernels/convert.h"
#include "kernels/pairs.h"
#include "kernels/product.h"

#include "support.h"

#include <math.h>

typedef enum form { TILES, SWEEP, DOTS } form;

typedef struct subject {
    const rv_product_kernels *kernels;
    bool is_f64;
    rv_term_fold fold;
    rv_term term;
} subject;

enum { MOST_BYTES = 1 << 20 };
/* Where four regions of guarded memory end. */
static char *a_end, *b_end, *packed_end, *out_end;

static double least(double x, double y) { return isnan(x) || x < y ? x : y; }
static double greatest(double x, double y) { return isnan(x) || x > y ? x : y; }

static double plain_step(const subject *s, double sum, double x, double y) {
    double terms[] = {x * y, x + y, least(x, y), greatest(x, y), fabs(x - y), (x - y) * (x - y), x == y, x != y};
    double term = terms[s->term];
    return s->fold == RV_TERMS_ADD ? sum + term : s->fold == RV_TERMS_MIN ? least(sum, term) : greatest(sum, term);
}

static double get(const subject *s, const void *run, int64_t i) {
    return s->is_f64 ? ((const double *)run)[i] : ((const float *)run)[i];
}

/* Small whole numbers, so that sums are exact in any order. */
static void *random_run(const subject *s, char *end, int64_t count, bool with_nan) {
    void *run = end - count * (s->is_f64 ? 8 : 4);
    int64_t nan_at = with_nan ? (int64_t)(random_bits() % count) : -1;
    for (int64_t i = 0; i < count; i++) {
        double value = i == nan_at ? NAN : (double)(random_bits() % 15) - 7;
        if (s->is_f64)
            ((double *)run)[i] = value;
        else
            ((float *)run)[i] = (float)value;
    }
    return run;
}

static void check_block(const subject *s, form which, int64_t rows, int64_t depth, int64_t columns) {
    const rv_product_forms *forms = &s->kernels->forms[s->is_f64][s->fold][s->term];
    int64_t width = s->is_f64 ? 8 : 4,
            pitch = which == TILES ? rv_round_up(columns, s->kernels->panel_bytes / width) : columns;
    bool resume = random_bits() & 1, with_nan = which != TILES && random_bits() % 4 == 0;
    void *a = random_run(s, a_end, rows * depth, false), *b = random_run(s, b_end, depth * columns, with_nan);
    void *out = random_run(s, out_end, rows * pitch, false);

    static double expected[MOST_BYTES / 8];
    for (int64_t cell = 0; cell < rows * columns; cell++) {
        int64_t i = cell / columns, j = cell % columns;
        double sum = resume ? get(s, out, i * pitch + j) : (double[]){0, INFINITY, -INFINITY}[s->fold];
        for (int64_t p = 0; p < depth; p++)
            sum = plain_step(s, sum, get(s, a, i * depth + p),
                             get(s, b, which == DOTS ? j * depth + p : p * columns + j));
        expected[cell] = sum;
    }

    rv_product_block block = {out, a, b, pitch, depth, which == DOTS ? depth : columns, rows, depth, columns, resume};
    if (which == TILES) {
        block.b = packed_end - depth * pitch * width;
        s->kernels->pack((void *)block.b, depth, b, columns * width, depth, columns * width);
    }
    (which == TILES ? forms->tiles : which == SWEEP ? forms->sweep : forms->dots)(&block);
    for (int64_t cell = 0; cell < rows * columns; cell++) {
        double got = get(s, out, cell / columns * pitch + cell % columns);
        if (got != expected[cell] && !(isnan(got) && isnan(expected[cell])))
            fail_msg("form %d of pair %d, %d on [%d, %d, %d]: %g, not %g", which, s->fold, s->term, (int)rows,
                     (int)depth, (int)columns, got, expected[cell]);
    }
}

static void check_subject(const subject *s) {
    for (const int64_t *length = run_lengths + 1; *length >= 0; length++) {
        int64_t few = 1 + (int64_t)(random_bits() % 13);
        check_block(s, TILES, few, 3, *length);
        check_block(s, TILES, 2, *length, few);
        check_block(s, SWEEP, 2, few, *length);
        check_block(s, SWEEP, 1, *length, 5 * few);
        if (*length * (s->is_f64 ? 8 : 4) >= s->kernels->vector_bytes) check_block(s, DOTS, 2, *length, few);
        for (int channels = 2; channels <= RV_MOST_CHANNELS && s->fold == RV_TERMS_ADD && s->term == RV_TERM_MUL;
             channels++) {
            check_block(s, SWEEP, 2, *length, channels);
            check_block(s, DOTS, 2, channels, *length);
        }
    }
}

static void guard_regions(void) {
    char **ends[] = {&a_end, &b_end, &packed_end, &out_end};
    for (int i = 0; i < RV_COUNT(ends); i++) *ends[i] = (char *)guarded(MOST_BYTES) + MOST_BYTES;
}

static void every_form_agrees_with_a_plain_loop(UNUSED void **state) {
    guard_regions();
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa)) {
        int checked = 0;
        for (int i = 0; i < 2 * RV_TERM_FOLD_COUNT * RV_TERM_COUNT; i++) {
            subject s = {rv_product_for(isa), i % 2, i / 2 % RV_TERM_FOLD_COUNT, i / 2 / RV_TERM_FOLD_COUNT};
            if (!s.kernels->forms[s.is_f64][s.fold][s.term].tiles) continue;
            check_subject(&s);
            checked++;
        }
        assert_int_equal(checked, 24);
    }
}

static void check_narrow(const rv_product_forms *forms, rv_dtype dtype, form which, int64_t length, int64_t count) {
    const subject s = {0};
    int64_t depth = which == DOTS ? length : count, columns = which == DOTS ? count : length, width = rv_width(dtype);
    float *a = random_run(&s, a_end, 2 * depth, false), *out = random_run(&s, out_end, 2 * columns, false);
    float *b = random_run(&s, packed_end, length * count, dtype != RV_I8 && random_bits() % 4 == 0);
    for (int64_t i = 0; dtype != RV_I8 && length % 2 && i < length * count; i++)
        b[i] *= 0x1p-20F; /* subnormal in f16 */
    char *narrow = b_end - length * count * width;
    rv_convert_for(0)->cast(narrow, dtype, b, RV_F32, length * count);
    (which == DOTS ? forms->dots : forms->sweep)(
        &(rv_product_block){out, a, narrow, columns, depth, length, 2, depth, columns, false});
    for (int64_t cell = 0; cell < 2 * columns; cell++) {
        double sum = 0;
        for (int64_t p = 0, j = cell % columns; p < depth; p++)
            sum += a[cell / columns * depth + p] * b[which == DOTS ? j * depth + p : p * columns + j];
        assert_true(out[cell] == sum || (isnan(sum) && isnan(out[cell])));
    }
}

static void narrow_forms_agree_with_a_plain_loop(UNUSED void **state) {
    guard_regions();
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa)) {
        const rv_product_kernels *kernels = rv_product_for(isa);
        for (const rv_dtype *dtype = (rv_dtype[]){RV_I8, RV_F16, RV_BF16, RV_ANY}; *dtype != RV_ANY; dtype++)
            for (const int64_t *length = run_lengths; *length >= 0; length++)
                for (form which = SWEEP; which <= DOTS && *length * 4 >= kernels->vector_bytes; which++)
                    check_narrow(&kernels->narrow[*dtype], *dtype, which, *length, 1 + (int64_t)(random_bits() % 13));
    }
}

static int byte_at(const char *run, int64_t i, bool is_signed) { return is_signed ? (int8_t)run[i] : (uint8_t)run[i]; }

static void check_bytes(const rv_byte_product_kernels *kernels, rv_byte_mode mode, form which, int64_t rows,
                        int64_t depth, int64_t columns) {
    char *a = a_end - rows * depth, *b = b_end - depth * columns;
    uint32_t *out = (uint32_t *)out_end - rows * columns;
    fill_random(a, (size_t)(rows * depth));
    fill_random(b, (size_t)(depth * columns));
    fill_random(out, (size_t)(rows * columns) * sizeof *out);
    bool resume = random_bits() & 1;
    static uint32_t expected[MOST_BYTES / 4];
    for (int64_t cell = 0; cell < rows * columns; cell++) {
        expected[cell] = resume ? out[cell] : 0;
        for (int64_t p = 0, i = cell / columns, j = cell % columns; p < depth; p++)
            expected[cell] += (uint32_t)(byte_at(a, i * depth + p, mode.a_is_signed) *
                                         byte_at(b, which == DOTS ? j * depth + p : p * columns + j, mode.b_is_signed));
    }
    rv_product_block block = {out, a, b, columns, depth, which == DOTS ? depth : columns, rows, depth, columns, resume};
    if (which == TILES) {
        rv_product_block packing = block;
        block.b = packing.out = packed_end - rv_round_up(depth, RV_BYTE_DEPTH_STEP) * kernels->panel_bytes *
                                                 rv_divide_up(columns, kernels->panel_columns);
        packing.rows = depth;
        kernels->pack(&packing, mode);
    }
    (which == TILES ? kernels->tiles : kernels->dots)(&block, mode);
    assert_memory_equal(out, expected, (size_t)(rows * columns) * sizeof *out);
}

static void byte_forms_agree_with_a_plain_loop(UNUSED void **state) {
    guard_regions();
    for (rv_isa isa = 0; isa < RV_ISA_COUNT && rv_has_byte_dots(); isa = next_isa(isa)) {
        const rv_byte_product_kernels *kernels = rv_byte_product_for(isa);
        for (int i = 0; kernels->tiles && i < 4; i++) {
            const rv_byte_mode mode = {i & 1, i & 2};
            for (const int64_t *length = run_lengths + 1; *length >= 0; length++) {
                int64_t few = 1 + (int64_t)(random_bits() % 40);
                check_bytes(kernels, mode, TILES, few, 5, *length);
                check_bytes(kernels, mode, TILES, few, rv_lesser(*length, RV_BYTE_TILE_DEPTH), 35);
                check_bytes(kernels, mode, DOTS, 2, *length, few);
            }
            check_bytes(kernels, mode, DOTS, 1, RV_BYTE_DOT_DEPTH, 5);
        }
    }
}

static void pairs_multiply_as_complex_numbers(UNUSED void **state) {
    guard_regions();
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa)) {
        for (const int64_t *length = run_lengths; *length >= 0; length++) {
            const int64_t count = 2 * *length;
            double *a = (double *)a_end - count, *b = (double *)b_end - count, *out = (double *)out_end - count;
            float *a32 = (float *)a - count, *b32 = (float *)b - count, *out32 = (float *)packed_end - count;
            for (int64_t i = 0; i < count; i++)
                a[i] = a32[i] = (int8_t)random_bits(), b[i] = b32[i] = (int8_t)random_bits();
            rv_pairs_for(isa)->multiply[0](out32, a32, b32, count);
            rv_pairs_for(isa)->multiply[1](out, a, b, count);
            for (int64_t i = 0; i < count; i++) {
                double want = i % 2 ? a[i - 1] * b[i] + a[i] * b[i - 1] : a[i] * b[i] - a[i + 1] * b[i + 1];
                assert_true(out[i] == want && out32[i] == want);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_form_agrees_with_a_plain_loop), TEST(narrow_forms_agree_with_a_plain_loop),
        TEST(byte_forms_agree_with_a_plain_loop), TEST(pairs_multiply_as_complex_numbers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
