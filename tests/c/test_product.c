/* Inner products and mixed radixes. */
#include "base/context.h"

#include "support.h"

#include <math.h>
#include <string.h>

static rv_array *inner(rv_array *a, rv_array *b, rv_op f, rv_op g) {
    return rv_inner(cx, a, b, rv_builtin(cx, f), rv_builtin(cx, g), NULL);
}

static rv_array *inner_with(const char *a, const char *b, rv_op f, rv_op g, rv_inner_options options) {
    return rv_inner(cx, json(a), json(b), rv_builtin(cx, f), rv_builtin(cx, g), &options);
}

static void inner_pairs_the_last_axis_with_the_first(UNUSED void **state) {
    assert_json(inner(json("[[1, 2], [3, 4]]"), json("[[5, 6], [7, 8]]"), RV_ADD, RV_MUL), "[[19, 22], [43, 50]]");
    assert_json(inner(json("[2, 3, 4]"), json("[1, 1, 1]"), RV_SUB, RV_MUL), "-5");
    assert_json(inner(json("3"), json("[[1, 2], [4, 5]]"), RV_ADD, RV_MUL), "[15, 21]");
    assert_json(inner(json("3"), json("4"), RV_ADD, RV_MUL), "12");
    assert_json(inner(json("[[\"a\", \"b\"], [\"a\", \"c\"]]"), json("[\"a\", \"c\"]"), RV_AND, RV_EQ),
                "[false, true]");
    assert_json(inner(json("\"a\""), json("[[\"a\", \"b\"], [\"a\", \"a\"]]"), RV_ADD, RV_EQ), "[2, 1]");
    assert_fails(inner(json("[1, 2, 3]"), json("[1, 2]"), RV_ADD, RV_MUL), RV_ERROR_SHAPE, "inner [3] [2]");
    assert_fails(inner(json("[1]"), json("[1, 2]"), RV_ADD, RV_MUL), RV_ERROR_SHAPE, "inner [1] [2]");
    assert_fails(inner(json("[[1], [2, 3]]"), json("[1]"), RV_ADD, RV_MUL), RV_ERROR_SHAPE, "inner ragged");
}

static void inner_takes_inits_and_depths(UNUSED void **state) {
    assert_json(
        inner_with("[2, 3]", "[5, 7]", RV_ADD, RV_MUL, (rv_inner_options){.initf = json("100"), .initg = json("2")}),
        "162");
    assert_json(inner_with("[2, 3]", "[5, 7]", RV_ADD, RV_MUL, (rv_inner_options){.initf = json("[0, 1]")}),
                "[31, 32]");
    assert_json(inner_with("[[1, 2], [3, 4]]", "[10, 100]", RV_ADD, RV_MUL, (rv_inner_options){.depthf = 1}),
                "[310, 420]");
    assert_json(
        inner_with("[[[1, 2], [3]]]", "[[[1, 1], [2]]]", RV_ADD, RV_MUL, (rv_inner_options){.depthf = 1, .depthg = 1}),
        "[[1, 2], [6]]");
    assert_fails(inner_with("[1]", "[1]", RV_ADD, RV_MUL, (rv_inner_options){.depthg = -1}), RV_ERROR_VALUE,
                 "inner depth");
}

static void a_fold_of_nothing_needs_an_identity(UNUSED void **state) {
    rv_array *a = rv_zeros(cx, RV_DIMS(2, 0), RV_U8), *b = rv_zeros(cx, RV_DIMS(0, 1), RV_U8);
    assert_json(inner(a, b, RV_ADD, RV_MUL), "[[0], [0]]");
    assert_int_equal(rv_dtype_of(inner(a, b, RV_ADD, RV_MUL)), RV_I32);
    assert_fails(inner(a, b, RV_MIN, RV_ADD), RV_ERROR_VALUE, "inner empty");
    assert_json(inner_with("[]", "[]", RV_MIN, RV_ADD, (rv_inner_options){.initf = json("7")}), "7");
    rv_array *tall = rv_zeros(cx, RV_DIMS(1000000000000, 0), RV_F32);
    assert_json(rv_shape(cx, rv_matmul(cx, tall, rv_zeros(cx, RV_DIMS(0, 0), RV_F32))), "[1000000000000, 0]");
    assert_fails(rv_matmul(cx, tall, b), RV_ERROR_MEMORY, "matmul");
}

static void only_the_true_total_must_fit(UNUSED void **state) {
    rv_array *ones = typed(RV_I32, "[[1, 1], [1, 1], [1, 1]]");
    assert_json(rv_matmul(cx, typed(RV_I32, "[[2147483647, 2, -3], [1, 1, 1]]"), ones),
                "[[2147483646, 2147483646], [3, 3]]");
    assert_fails(rv_matmul(cx, typed(RV_I32, "[[2147483647, 2, -1], [1, 1, 1]]"), ones), RV_ERROR_OVERFLOW,
                 "matmul overflow i32");
    assert_fails(inner(typed(RV_I32, "[50000, 50000]"), typed(RV_I32, "[50000, -50000]"), RV_ADD, RV_MUL),
                 RV_ERROR_OVERFLOW, "overflow");
    assert_json(inner(json("[9223372036854775807, 2, -3]"), json("1"), RV_ADD, RV_MUL), "9223372036854775806");
    assert_json(rv_inner(cx, typed(RV_I32, "[[2147483647, 2, 0], [0, 0, 0]]"), ones, rv_builtin(cx, RV_ADD),
                         rv_builtin(cx, RV_MUL), &(rv_inner_options){.initf = json("-2")}),
                "[[2147483647, 2147483647], [-2, -2]]");
}

static void integers_stay_exact_past_each_float(UNUSED void **state) {
    rv_array *ones = json("[[1, 1], [1, 1]]");
    assert_json(rv_matmul(cx, json("[[16777216, 1], [0, 0]]"), ones), "[[16777217, 16777217], [0, 0]]");
    assert_json(rv_matmul(cx, json("[[9007199254740992, 1], [0, 0]]"), ones),
                "[[9007199254740993, 9007199254740993], [0, 0]]");
    assert_json(inner(json("[[16777217], [16777216]]"), json("[[16777216, 0]]"), RV_ADD, RV_EQ), "[[0, 0], [1, 0]]");
}

static void nan_propagates_through_min_and_max(UNUSED void **state) {
    rv_array *b = json("[[0, -Infinity], [1, 1]]");
    assert_json(inner(json("[[NaN, 0], [0, 0]]"), b, RV_MIN, RV_ADD), "[[NaN, NaN], [0.0, -Infinity]]");
    assert_json(inner(json("[[Infinity, 0], [0, 0]]"), b, RV_MIN, RV_ADD), "[[1.0, NaN], [0.0, -Infinity]]");
    assert_json(inner(json("[[0, 2], [1, 3]]"), b, RV_MAX, RV_MUL), "[[2.0, NaN], [3.0, 3.0]]");
}

static const char *gap(void *out, const void *const *in, size_t count, void *calls) {
    for (size_t i = 0; i < count; i++)
        ((double *)out)[i] = fabs(((const double *)in[0])[i] - ((const double *)in[1])[i]);
    *(size_t *)calls += count;
    return NULL;
}

static void the_pairs_are_never_all_stored(UNUSED void **state) {
    rv_ctx *tight = rv_ctx_new(&(rv_options){.memory_limit = 8 << 20});
    size_t calls = 0;
    rv_fn *g = rv_block_callback(tight, &(rv_block_fn){gap, 2, RV_F64, RV_F64, &calls, NULL});
    rv_array *a = rv_random(cx, RV_DIMS(100, 200), rv_int(cx, 1)), *b = rv_random(cx, RV_DIMS(200, 150), rv_int(cx, 2));
    rv_array *got = rv_inner(tight, a, b, rv_builtin(tight, RV_ADD), g, NULL);
    assert_non_null(got);
    assert_int_equal(calls, 100 * 200 * 150);
    rv_array *want = rv_inner(cx, a, b, rv_builtin(cx, RV_ADD), rv_compile(cx, "(x, y) => abs(x - y)"), NULL);
    assert_true(rv_to_float(cx, rv_max_of(cx, rv_abs(cx, rv_sub(cx, got, want)), RV_ALL_AXES)) < 1e-10);
    rv_ctx_free(tight);
}

static void any_number_of_threads_gives_the_same_bits(UNUSED void **state) {
    const char *programs[] = {"matmul(a, b)",
                              "matmul(a, b[:, 0])",
                              "matmul(a[:3], b)",
                              "inner(a, b, min, add)",
                              "inner(a, b, add, (x, y) => abs(x - y))",
                              "inner(a[:9], b, add, div)",
                              "solveMatrix(a[:, :310], a)",
                              "solveMatrix(b, T(a))"};
    rv_array *values[] = {rv_cast(cx, rv_random(cx, RV_DIMS(310, 601), rv_int(cx, 1)), RV_F32),
                          rv_cast(cx, rv_random(cx, RV_DIMS(601, 277), rv_int(cx, 2)), RV_F32)};
    rv_array *inputs = rv_record(cx, (const char *[]){"a", "b"}, values, 2);
    rv_ctx *threaded = rv_ctx_new(&(rv_options){.threads = 3});
    for (int i = 0; i < RV_COUNT(programs); i++) {
        rv_array *one = rv_eval(cx, programs[i], inputs, NULL), *three = rv_eval(threaded, programs[i], inputs, NULL);
        assert_true(one && three);
        assert_memory_equal(rv_data(one), rv_data(three), rv_to_int(cx, rv_size(cx, one)) * sizeof(float));
    }
    rv_ctx_free(threaded);
}

/* Threads share the columns, unless the last share would be short, as at the second and third widths. */
static void a_vector_times_a_wide_matrix_gives_the_same_bits_on_threads(UNUSED void **state) {
    const int64_t widths[] = {1536, 770, 514};
    rv_ctx *threaded = rv_ctx_new(&(rv_options){.threads = 3});
    for (int i = 0; i < RV_COUNT(widths); i++) {
        rv_array *v = rv_cast(cx, rv_random(cx, RV_DIMS(4000), rv_int(cx, 1)), RV_F32);
        rv_array *m = rv_cast(cx, rv_random(cx, RV_DIMS(4000, widths[i]), rv_int(cx, 2)), RV_F32);
        const float *vector = rv_data(v), *matrix = rv_data(m), *got = rv_data(rv_matmul(threaded, v, m));
        assert_memory_equal(got, rv_data(rv_matmul(cx, v, m)), (size_t)widths[i] * sizeof *got);
        for (int64_t column = 0; column < widths[i]; column++) {
            double expected = 0;
            for (int64_t k = 0; k < 4000; k++) expected += (double)vector[k] * matrix[k * widths[i] + column];
            assert_float_equal(got[column], expected, 0.05);
        }
    }
    rv_ctx_free(threaded);
}

static void matmul_broadcasts_batches(UNUSED void **state) {
    assert_json(rv_matmul(cx, json("[1, 2]"), json("[[[1], [2]], [[3], [4]]]")), "[[5], [11]]");
    assert_json(rv_matmul(cx, json("[[[[1]]], [[[2]]]]"), json("[[[3]], [[4]]]")), "[[[[3]], [[4]]], [[[6]], [[8]]]]");
    assert_fails(rv_matmul(cx, json("2"), json("[1]")), RV_ERROR_SHAPE, "matmul");
    assert_fails(rv_matmul(cx, json("[[[1]], [[2]]]"), json("[[[1]], [[2]], [[3]]]")), RV_ERROR_SHAPE,
                 "matmul [2, [3,");
}

static void radixes_decode_and_encode(UNUSED void **state) {
    assert_json(rv_decode(cx, json("[24, 60, 60]"), json("[[1, 0], [1, 2], [1, 5]]")), "[3661, 125]");
    assert_json(rv_decode(cx, json("256"), typed(RV_U8, "[0, 0, 0, 0, 0, 0, 0, 0, 255, 0, 0, 0]")), "4278190080");
    assert_json(rv_decode(cx, json("[[2, 2], [10, 10]]"), json("1")), "[3, 11]");
    assert_json(rv_decode(cx, json("2"), json("[]")), "0");
    assert_fails(rv_decode(cx, json("[2, 2]"), json("[1, 1, 1]")), RV_ERROR_SHAPE, "decode [2] [3]");
    assert_fails(rv_decode(cx, json("4294967296"), json("[1, 0, 0]")), RV_ERROR_OVERFLOW, "decode");
    assert_json(rv_encode(cx, json("[0, 60]"), json("[125, 59]")), "[[2, 0], [5, 59]]");
    assert_json(rv_encode(cx, json("[10, 10]"), json("-3")), "[9, 7]");
    assert_json(rv_encode(cx, json("[5, 0, 1]"), json("12.5")), "[0.0, 12.0, 0.5]");
    assert_json(rv_encode(cx, json("[[2, 10], [2, 0]]"), json("7")), "[[1, 0], [1, 7]]");
    assert_fails(rv_encode(cx, json("[[2], [2, 2]]"), json("7")), RV_ERROR_SHAPE, "encode ragged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(inner_pairs_the_last_axis_with_the_first),
        TEST(inner_takes_inits_and_depths),
        TEST(a_fold_of_nothing_needs_an_identity),
        TEST(only_the_true_total_must_fit),
        TEST(integers_stay_exact_past_each_float),
        TEST(nan_propagates_through_min_and_max),
        TEST(the_pairs_are_never_all_stored),
        TEST(any_number_of_threads_gives_the_same_bits),
        TEST(a_vector_times_a_wide_matrix_gives_the_same_bits_on_threads),
        TEST(matmul_broadcasts_batches),
        TEST(radixes_decode_and_encode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
