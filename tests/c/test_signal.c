/* Complex numbers and signals from C: on each instruction set, at the edge of memory, and within the cache's bound. */
#include "support.h"

#include "array/value.h"

#include <complex.h>
#include <math.h>

static double worst_gap(rv_array *a, rv_array *b) {
    return rv_to_float(cx, rv_max_of(cx, rv_abs(cx, rv_sub(cx, a, b)), RV_ALL_AXES));
}

static void complex_numbers_are_laid_out_as_in_c(UNUSED void **state) {
    const float complex given[] = {1 + 2 * I, 3 - I};
    rv_array *z = rv_wrap(cx, given, RV_C64, RV_DIMS(2));
    const float complex *squares = rv_elements(cx, rv_mul(cx, z, z), RV_C64, NULL);
    assert_true(squares && squares[0] == given[0] * given[0] && squares[1] == given[1] * given[1]);
    assert_json(rv_conj(cx, z), "{\"real\": [1.0, 3.0], \"imag\": [-2.0, 1.0]}");
    assert_fails(rv_sort(cx, z, 0), RV_ERROR_TYPE, "sort real c64");
    assert_fails(rv_to_float(cx, rv_item(cx, z, 1)), RV_ERROR_TYPE, "real 3.0-1.0j");

    rv_buffer *buffer = rv_buffer_create_fixed(cx, RV_DIMS(2), RV_C64);
    rv_call_into(cx, rv_compile(cx, "z => z * complex(0, 1)"), &z, 1, buffer);
    assert_json(rv_buffer_array(cx, buffer), "{\"real\": [-2.0, 1.0], \"imag\": [1.0, 3.0]}");
    rv_buffer_free(buffer);
}

static rv_array *guarded_noise(int64_t rows, int64_t length) {
    double *memory = guarded((size_t)(rows * length) * sizeof *memory);
    for (int64_t i = 0; i < rows * length; i++) memory[i] = (double)(int64_t)random_bits() * 0x1p-63;
    return rv_wrap(cx, memory, RV_F64, RV_DIMS(rows, length));
}

/* The transform is a product with this matrix. */
static rv_array *fourier_matrix(int64_t n) {
    double complex *terms;
    rv_array *matrix = rv_blank(cx, RV_C128, RV_DIMS(n, n), (void **)&terms);
    for (int64_t i = 0; i < n * n; i++) terms[i] = cexp(-2 * M_PI * I * (double)(i / n * (i % n) % n) / (double)n);
    return matrix;
}

static void transforms_are_right_and_stay_inside_their_input(UNUSED void **state) {
    static const int64_t lengths[] = {1, 2, 3, 7, 12, 30, 70, 101, 150};
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa)) {
        cx->isa = isa;
        for (int i = 0; i < 2 * RV_COUNT(lengths); i++) {
            int64_t n = lengths[i / 2];
            rv_array *x = guarded_noise(i % 2 ? 1 : 19, 2 * n), *z = rv_bitcast(cx, x, RV_C128);
            assert_true(worst_gap(rv_fft(cx, z, 0, -1), rv_matmul(cx, z, fourier_matrix(n))) < 1e-12);
            assert_true(worst_gap(rv_irfft(cx, rv_rfft(cx, x, 0, -1), 0, -1), x) < 1e-14);
            assert_int_equal(rv_dims_of(rv_resample(cx, x, 3, 2, -1)).sizes[1], 3 * n);
            unmap_guarded();
        }
    }
}

static void tables_are_kept_within_a_bound(UNUSED void **state) {
    for (int64_t i = 0; i < 12; i++) {
        rv_begin(cx);
        rv_rfft(cx, rv_zeros(cx, RV_DIMS(1), RV_F64), (16 + i) * 32768, 0);
        assert_int_equal(rv_end(cx), RV_OK);
    }
    int64_t bytes = 0;
    for (rv_array **table = cx->tables->cells; table < cx->tables->cells + cx->tables->cell_count; table++)
        bytes += *table ? (*table)->size * rv_width((*table)->dtype) : 0;
    assert_in_range(bytes, 1 << 20, 32 << 20);
    rv_trim(cx);
    assert_null(cx->tables);
}

static void the_formulas_have_entry_points(UNUSED void **state) {
    assert_json(rv_hann(cx, 3, false), "[0.0, 1.0, 0.0]");
    assert_true(worst_gap(rv_dct(cx, json("[1, 1, 1, 1]"), 0), json("[2, 0, 0, 0]")) < 1e-15);
    assert_json(rv_shape(cx, rv_mel_filters(cx, 16000, 400, 80, 0, 0, RV_MEL_HTK)), "[201, 80]");
    rv_array *filtered = rv_sos_filter(cx, json("[1, 0]"), json("[[1, 0, 0, 1, -0.5, 0]]"), NULL, 0);
    assert_json(filtered, "{\"values\": [1.0, 0.5], \"state\": [[0.25, 0.0]]}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(complex_numbers_are_laid_out_as_in_c),
        TEST(transforms_are_right_and_stay_inside_their_input),
        TEST(tables_are_kept_within_a_bound),
        TEST(the_formulas_have_entry_points),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
