/* The C entry points of the everyday functions. tests/python/test_everyday.py checks the values against NumPy. */
#include "support.h"

static rv_array *matrix(void) { return json("[[1, 2], [3, 8]]"); }

static void making(UNUSED void **state) {
    assert_json(rv_linspace(cx, 1, 2, 3), "[1.0, 1.5, 2.0]");
    assert_json(rv_diag(cx, json("[7]"), -1), "[[0, 0], [7, 0]]");
    assert_json(rv_meshgrid(cx, (rv_array *[]){json("[1, 2]"), json("[7]")}, 2, RV_INDEXING_IJ),
                "[[[1], [2]], [[7], [7]]]");
    assert_json(rv_sort(cx, rv_permutation(cx, 4, NULL), 0), "[0, 1, 2, 3]");
    assert_json(rv_shape(cx, rv_random_normal(cx, RV_DIMS(3, 0), NULL)), "[3, 0]");
    assert_json(rv_field(cx, rv_dtype_info(cx, RV_U16), "max"), "65535");
    assert_json(rv_promote_types(cx, RV_I32, RV_F32), "\"f64\"");
    assert_fails(rv_meshgrid(cx, NULL, 2, RV_INDEXING_XY), RV_ERROR_VALUE, "meshgrid NULL");
}

static void arranging(UNUSED void **state) {
    assert_json(rv_tile(cx, matrix(), RV_DIMS(2)), "[[1, 2, 1, 2], [3, 8, 3, 8]]");
    assert_json(rv_broadcast_to(cx, json("[5]"), RV_DIMS(2, 1)), "[[5], [5]]");
    assert_json(rv_move_axis(cx, matrix(), (int[]){-1}, (int[]){0}, 1), "[[1, 3], [2, 8]]");
    assert_json(rv_matrix_transpose(cx, matrix()), "[[1, 3], [2, 8]]");
    assert_json(rv_unstack(cx, matrix(), 1), "[[1, 3], [2, 8]]");
    assert_json(rv_diagonal(cx, matrix(), 1, 1, 0), "[3]");
    assert_json(rv_tril(cx, matrix(), -1), "[[0, 0], [3, 0]]");
    assert_json(rv_triu(cx, matrix(), 0), "[[1, 2], [0, 8]]");
    assert_json(rv_roll(cx, matrix(), 1, RV_ALL_AXES), "[[8, 1], [2, 3]]");
    assert_json(rv_roll(cx, matrix(), 1, 0), "[[3, 8], [1, 2]]");
    assert_fails(rv_move_axis(cx, matrix(), NULL, NULL, 1), RV_ERROR_VALUE, "moveAxis NULL");
}

static void summarising(UNUSED void **state) {
    assert_json(rv_var(cx, matrix(), 0), "[1.0, 9.0]");
    assert_json(rv_summarise(cx, RV_VAR, json("[1, 5]"), &(rv_summary_options){.ddof = 1}), "8.0");
    assert_json(rv_median(cx, matrix(), RV_ALL_AXES), "2.5");
    assert_json(rv_count_nonzero(cx, matrix(), 1), "[2, 2]");
    assert_json(rv_cumprod(cx, matrix(), 0), "[[1, 2], [3, 16]]");
    assert_json(rv_diff(cx, matrix(), 1, 0), "[[2, 6]]");
    assert_json(rv_log_sum_exp(cx, json("[0, 900]"), RV_ALL_AXES), "900.0");
    assert_json(rv_log_softmax(cx, json("[0, 900]"), 0), "[-900.0, 0.0]");
    assert_json(rv_norm(cx, json("[3, 4]"), NULL), "5.0");
    assert_json(rv_norm(cx, matrix(), &(rv_norm_options){RV_NORM_ORDER, .ord = 1}), "10.0");
    assert_json(rv_cov(cx, matrix(), NULL, false, 1), "[[2.0, 6.0], [6.0, 18.0]]");
    assert_json(rv_corrcoef(cx, json("[1, 2]"), json("[5, 0]"), true), "[[1.0, -1.0], [-1.0, 1.0]]");
    assert_json(rv_histogram(cx, matrix(), rv_int(cx, 2), NULL), "{\"counts\": [3, 1], \"edges\": [1.0, 4.5, 8.0]}");
    assert_json(rv_field(cx, rv_unique_all(cx, json("[4, 1, 4]")), "counts"), "[1, 2]");
    assert_json(rv_unique_along(cx, json("[[2, 2, 1]]"), 1), "[[1, 2]]");
    assert_json(rv_is_close(cx, matrix(), rv_int(cx, 2), 0, 1), "[[true, true], [true, false]]");
    assert_fails(rv_norm(cx, NULL, NULL), RV_ERROR_VALUE, "norm NULL");
}

static void multiplying(UNUSED void **state) {
    assert_json(rv_einsum(cx, "ij,j", (rv_array *[]){matrix(), json("[10, 1]")}, 2), "[12, 38]");
    assert_json(rv_tensordot(cx, matrix(), json("[10, 1]"), NULL, NULL, 1), "[12, 38]");
    assert_json(rv_tensordot(cx, matrix(), json("[10, 1]"), (int[]){0}, (int[]){0}, 1), "[13, 28]");
    assert_json(rv_vecdot(cx, matrix(), matrix(), 0), "[10, 68]");
    assert_json(rv_cross(cx, json("[0, 2, 0]"), json("[3, 0, 0]"), -1), "[0, 0, -6]");
    assert_json(rv_trace(cx, matrix(), 0), "9");
    assert_json(rv_matrix_power(cx, matrix(), 2), "[[7, 18], [27, 70]]");
    assert_fails(rv_einsum(cx, NULL, NULL, 1), RV_ERROR_VALUE, "einsum NULL");
    assert_fails(rv_einsum(cx, "i", NULL, 1), RV_ERROR_VALUE, "einsum NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(making), TEST(arranging), TEST(summarising), TEST(multiplying)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
