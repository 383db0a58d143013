/* Describing and rearranging arrays. */
#include "support.h"

#include <math.h>

#define VALUES(...) (rv_array *[]){__VA_ARGS__}, sizeof((rv_array *[]){__VA_ARGS__}) / sizeof(rv_array *)
#define AXES(...) (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int)

static rv_array *matrix(void) { return json("[[1, 2, 3], [4, 5, 6]]"); }
static rv_array *ragged(void) { return json("[[1], [2, 3, 4]]"); }
static rv_array *letters(void) { return json("[[\"a\", \"b\"], [\"c\", \"d\"]]"); }
static rv_array *vast_and_empty(void) { return rv_wrap(cx, "", RV_U8, RV_DIMS(1000000000000, 0)); }

static void describes(UNUSED void **state) {
    assert_json(rv_shape(cx, matrix()), "[2, 3]");
    assert_json(rv_shape(cx, letters()), "[2, 2]");
    assert_json(rv_shape(cx, ragged()), "[2]");
    assert_json(rv_shape(cx, json("{\"a\": [1, 2, 3], \"b\": [4, 5, 6]}")), "[3, 2]");
    assert_json(rv_size(cx, matrix()), "6");
    assert_json(rv_size(cx, rv_string(cx, "abc")), "1");
    assert_json(rv_rank(cx, letters()), "[2, 2]");
    assert_json(rv_rank(cx, ragged()), "null");
    assert_json(rv_rank(cx, rv_int(cx, 1)), "[]");
    assert_json(rv_is_empty(cx, json("[[], [[], []]]")), "true");
    assert_json(rv_is_empty(cx, json("[[], [\"\"]]")), "false");
    assert_json(rv_is_empty(cx, vast_and_empty()), "true");
    assert_json(rv_first(cx, json("[[], [[], [5, 6]]]")), "5");
    assert_json(rv_first(cx, letters()), "\"a\"");
    assert_fails(rv_first(cx, json("[[], []]")), RV_ERROR_VALUE, "first empty");
    assert_fails(rv_shape(cx, NULL), RV_ERROR_VALUE, "shape NULL");
}

static void only_shape_and_size_are_weak(UNUSED void **state) {
    rv_array *small = typed(RV_F32, "1");
    assert_int_equal(rv_dtype_of(rv_mul(cx, small, rv_shape(cx, matrix()))), RV_F32);
    assert_int_equal(rv_dtype_of(rv_mul(cx, small, rv_size(cx, matrix()))), RV_F32);
    assert_int_equal(rv_dtype_of(rv_mul(cx, small, rv_rank(cx, matrix()))), RV_F64);
    assert_int_equal(rv_dtype_of(rv_mul(cx, small, rv_t(cx, rv_shape(cx, matrix())))), RV_F64);
}

static bool equal(const char *a, const char *b) { return rv_to_bool(cx, rv_equals_deep(cx, VALUES(json(a), json(b)))); }

static void compares_whole_values(UNUSED void **state) {
    assert_true(equal("[1, [2, \"a\", null]]", "[1.0, [2, \"a\", null]]"));
    assert_true(equal("[true, 2]", "[1, 2]"));
    assert_true(equal("{\"a\": 1, \"b\": [2]}", "{\"b\": [2], \"a\": 1}"));
    assert_false(equal("{\"a\": 1}", "{\"b\": 1}"));
    assert_false(equal("[1]", "1"));
    assert_false(equal("[NaN]", "[NaN]"));
    assert_false(equal("\"1\"", "1"));
    assert_false(equal("[9007199254740993]", "[9007199254740992.0]"));
    assert_json(rv_equals_deep(cx, VALUES(matrix(), matrix(), ragged())), "false");
    assert_json(rv_equals_deep(cx, VALUES(vast_and_empty(), vast_and_empty())), "true");
}

static void reshapes(UNUSED void **state) {
    rv_array *x = matrix();
    assert_ptr_equal(rv_data(rv_view(cx, x, RV_DIMS(3, -1))), rv_data(x));
    assert_json(rv_view(cx, rv_t(cx, x), RV_DIMS(-1)), "[1, 4, 2, 5, 3, 6]");
    assert_json(rv_view(cx, letters(), RV_DIMS(1, 4)), "[[\"a\", \"b\", \"c\", \"d\"]]");
    assert_fails(rv_view(cx, x, RV_DIMS(2, 2)), RV_ERROR_SHAPE, "view 6 [2, 2]");
    assert_fails(rv_view(cx, x, RV_DIMS(-1, -1)), RV_ERROR_SHAPE, "view negative");
    assert_fails(rv_view(cx, json("[]"), RV_DIMS(0, -1)), RV_ERROR_SHAPE, "view [0, -1]");
    assert_fails(rv_view(cx, x, (rv_dims){.rank = 33}), RV_ERROR_LIMIT, "view 33");
    assert_json(rv_reshape(cx, RV_DIMS(2, 2), x), "[[1, 2], [3, 4]]");
    assert_json(rv_reshape(cx, RV_DIMS(2, 3), ragged()), "[[1, 2, 3], [4, 1, 2]]");
    assert_json(rv_reshape(cx, (rv_dims){0}, letters()), "\"a\"");
    assert_fails(rv_reshape(cx, RV_DIMS(2), json("[]")), RV_ERROR_VALUE, "reshape empty");
    assert_fails(rv_reshape(cx, RV_DIMS(1LL << 32, 1LL << 32), x), RV_ERROR_MEMORY, "reshape large");
    assert_fails(rv_reshape(cx, RV_DIMS(1LL << 40), x), RV_ERROR_MEMORY, "reshape");
    assert_json(rv_squeeze(cx, json("[[[1], [2]]]"), RV_ALL_AXES), "[1, 2]");
    assert_json(rv_squeeze(cx, json("[[[1], [2]]]"), -1), "[[1, 2]]");
    assert_fails(rv_squeeze(cx, x, 1), RV_ERROR_SHAPE, "squeeze [2, 3]");
    assert_json(rv_vectorize(cx, json("[[1, 2], [], 3.5, \"a\"]"), RV_ATOMS), "[1, 2, 3.5, \"a\"]");
    assert_json(rv_vectorize(cx, ragged(), 0), "[[[1], [2, 3, 4]]]");
    assert_int_equal(rv_dtype_of(rv_vectorize(cx, rv_drop(cx, letters(), json("2")), RV_ATOMS)), RV_ANY);
    assert_fails(rv_vectorize(cx, x, -1), RV_ERROR_VALUE, "vectorize negative");
}

static void slides_windows(UNUSED void **state) {
    rv_array *x = matrix();
    assert_json(rv_windows(cx, x, 2, 1, -1), "[[[1, 2], [2, 3]], [[4, 5], [5, 6]]]");
    assert_json(rv_windows(cx, x, 2, INT64_MAX, 0), "[[[1, 4], [2, 5], [3, 6]]]");
    assert_ptr_equal(rv_data(rv_windows(cx, x, 2, 1, -1)), rv_data(x));
    assert_json(rv_shape(cx, rv_windows(cx, x, 4, 1, -1)), "[2, 0, 4]");
    assert_fails(rv_windows(cx, x, 2, 0, -1), RV_ERROR_VALUE, "windows step");
}

static void transposes_and_reverses(UNUSED void **state) {
    assert_json(rv_t(cx, letters()), "[[\"a\", \"c\"], [\"b\", \"d\"]]");
    assert_fails(rv_t(cx, ragged()), RV_ERROR_SHAPE, "T ragged");
    assert_json(rv_transpose(cx, matrix(), AXES(-1, 0)), "[[1, 4], [2, 5], [3, 6]]");
    assert_json(rv_transpose(cx, matrix(), AXES(0, 0)), "[1, 5]");
    assert_fails(rv_transpose(cx, matrix(), AXES(1, 1)), RV_ERROR_SHAPE, "transpose leave out 0");
    assert_fails(rv_transpose(cx, matrix(), AXES(0)), RV_ERROR_SHAPE, "transpose [2, 3]");
    assert_json(rv_reverse_axis(cx, matrix(), AXES(0, -1)), "[[6, 5, 4], [3, 2, 1]]");
    assert_json(rv_reverse_axis(cx, rv_int(cx, 7), AXES(0)), "7");
    assert_fails(rv_reverse_axis(cx, matrix(), AXES(1, -1)), RV_ERROR_SHAPE, "reverseAxis repeated");
    assert_fails(rv_reverse_axis(cx, ragged(), AXES(0)), RV_ERROR_SHAPE, "reverseAxis ragged");
    assert_json(rv_reverse_deep(cx, ragged(), RV_ATOMS), "[[1], [4, 3, 2]]");
    assert_json(rv_reverse_deep(cx, json("[1, [2, 3]]"), 0), "[[2, 3], 1]");
    assert_fails(rv_reverse_deep(cx, json("[1, [2, 3]]"), 1), RV_ERROR_SHAPE, "reverseDeep mixes");
}

static void rotates_and_shifts(UNUSED void **state) {
    assert_json(rv_rotate_axis(cx, matrix(), rv_int(cx, INT64_MIN), 1), "[[2, 3, 1], [5, 6, 4]]");
    assert_json(rv_rotate_axis(cx, matrix(), json("[1, 0, -1]"), 0), "[[4, 2, 6], [1, 5, 3]]");
    assert_json(rv_rotate_axis(cx, ragged(), json("[5, 2]"), -1), "[[1], [4, 2, 3]]");
    assert_json(rv_rotate_axis(cx, ragged(), json("1"), 0), "[[2, 3, 4], [1]]");
    assert_json(rv_shape(cx, rv_rotate_axis(cx, vast_and_empty(), json("1"), 0)), "[1000000000000, 0]");
    assert_fails(rv_rotate_axis(cx, matrix(), json("[1, 2]"), 0), RV_ERROR_SHAPE, "rotateAxis [2] [2, 3]");
    assert_fails(rv_rotate_axis(cx, ragged(), json("[1, 2, 3]"), 1), RV_ERROR_SHAPE, "rotateAxis by");
    assert_fails(rv_rotate_axis(cx, json("[1, [2]]"), json("1"), 1), RV_ERROR_SHAPE, "rotateAxis ragged");
    assert_json(rv_shift_axis(cx, matrix(), json("[-1, 9]"), 1, NULL), "[[0, 1, 2], [0, 0, 0]]");
    assert_json(rv_shift_axis(cx, json("[1, 2]"), json("0"), 0, json("0.5")), "[1.0, 2.0]");
    assert_json(rv_shift_axis(cx, letters(), json("1"), 0, NULL), "[[\"c\", \"d\"], [\"\", \"\"]]");
    assert_json(rv_shift_axis(cx, ragged(), json("1"), 0, json("[]")), "[[2, 3, 4], []]");
    assert_json(rv_shift_axis(cx, json("[1, 2]"), rv_int(cx, INT64_MIN), 0, NULL), "[0, 0]");
    assert_fails(rv_shift_axis(cx, typed(RV_U8, "[1]"), json("1"), 0, rv_int(cx, 300)), RV_ERROR_OVERFLOW, "300 cast");
}

static void rotates_rows_past_the_cache_on_threads(UNUSED void **state) {
    enum { ROWS = 700, COLUMNS = 10001 };
    uint8_t *x = guarded(ROWS * COLUMNS);
    int64_t by[ROWS];
    fill_random(x, ROWS * COLUMNS);
    for (int i = 0; i < ROWS; i++) by[i] = (int64_t)(random_bits() % COLUMNS);
    rv_ctx *threaded = rv_ctx_new(&(rv_options){.threads = 3});
    const uint8_t *out = rv_data(rv_rotate_axis(threaded, rv_wrap(threaded, x, RV_U8, RV_DIMS(ROWS, COLUMNS)),
                                                rv_wrap(threaded, by, RV_I64, RV_DIMS(ROWS)), 1));
    int wrong = 0;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) wrong += out[i * COLUMNS + j] != x[i * COLUMNS + (j + by[i]) % COLUMNS];
    rv_ctx_free(threaded);
    assert_int_equal(wrong, 0);
}

static void joins(UNUSED void **state) {
    assert_json(rv_concat(cx, VALUES(json("1"), json("[2.5]"), json("true")), 0), "[1.0, 2.5, 1.0]");
    assert_json(rv_concat(cx, VALUES(json("[1]"), json("\"a\"")), 0), "[1, \"a\"]");
    assert_json(rv_concat(cx, VALUES(ragged(), json("[[5, 6]]")), 0), "[[1], [2, 3, 4], [5, 6]]");
    assert_json(rv_concat(cx, VALUES(ragged(), matrix()), -1), "[[1, 1, 2, 3], [2, 3, 4, 4, 5, 6]]");
    assert_int_equal(rv_dtype_of(rv_concat(cx, VALUES(typed(RV_U8, "[1]"), rv_int(cx, 2)), 0)), RV_U8);
    assert_fails(rv_concat(cx, VALUES(typed(RV_U8, "[1]"), rv_int(cx, 300)), 0), RV_ERROR_OVERFLOW, "concat 300 cast");
    assert_fails(rv_concat(cx, VALUES(matrix()), 0), RV_ERROR_VALUE, "concat two or more");
    assert_fails(rv_concat(cx, VALUES(matrix(), letters()), 0), RV_ERROR_SHAPE, "concat [2, 3] [2, 2]");
    assert_fails(rv_concat(cx, VALUES(matrix(), json("1")), 0), RV_ERROR_SHAPE, "concat [2, 3]");
    assert_json(rv_stack(cx, VALUES(json("[1, 2]"), json("[3, 4]")), -1), "[[1, 3], [2, 4]]");
    assert_json(rv_stack(cx, VALUES(ragged(), ragged()), 2), "[[[1, 1]], [[2, 2], [3, 3], [4, 4]]]");
    assert_fails(rv_stack(cx, VALUES(json("[1]"), json("[1, 2]")), 0), RV_ERROR_SHAPE, "stack [1] [2]");
    assert_json(rv_concat_axis(cx, 0, VALUES(json("[[1, 2]]"), json("[[3.5]]"))), "[[1.0, 2.0], [3.5]]");
    assert_json(rv_concat_axis(cx, 0.5, VALUES(json("[1, 2]"), json("[3, 4]"))), "[[1, 3], [2, 4]]");
    assert_json(rv_concat_axis(cx, -7, VALUES(json("[1, 2]"), json("[3, 4]"))), "[[1, 2], [3, 4]]");
    assert_fails(rv_concat_axis(cx, 1, VALUES(matrix(), json("[[1]]"))), RV_ERROR_SHAPE, "concatAxis [2, 3] [1, 1]");
    assert_fails(rv_concat_axis(cx, NAN, VALUES(matrix())), RV_ERROR_SHAPE, "concatAxis axis");
}

static void slices(UNUSED void **state) {
    assert_json(rv_slice_deep(cx, matrix(), json("[null, [1, Infinity]]")), "[[2, 3], [5, 6]]");
    assert_json(rv_slice_deep(cx, ragged(), json("[0, -2]")), "[[1], [3, 4]]");
    assert_json(rv_slice_deep(cx, matrix(), json("[[2, 1]]")), "[]");
    assert_fails(rv_slice_deep(cx, matrix(), json("[[0, 1, 2]]")), RV_ERROR_SHAPE, "sliceDeep [start, end]");
    assert_fails(rv_slice_deep(cx, matrix(), json("[0, 0, 0]")), RV_ERROR_SHAPE, "sliceDeep [2, 3] 3");
    assert_json(rv_take(cx, matrix(), json("[-3, 2]"), NULL), "[[0, 0], [1, 2], [4, 5]]");
    assert_json(rv_take(cx, json("[[\"a\"], []]"), json("[3, 1]"), NULL), "[[\"a\"], [\"\"], [\"\"]]");
    assert_json(rv_take(cx, json("[[[1]], []]"), json("[2, 1, 2]"), json("9")), "[[[1, 9]], [[9, 9]]]");
    assert_json(rv_shape(cx, rv_take(cx, ragged(), json("[0, 2]"), NULL)), "[0, 2]");
    assert_fails(rv_take(cx, json("[1, [2]]"), json("[2, 1]"), NULL), RV_ERROR_SHAPE, "take ragged");
    assert_fails(rv_take(cx, matrix(), json("[1000000000000]"), NULL), RV_ERROR_MEMORY, "take");
    assert_json(rv_take(cx, rv_drop(cx, letters(), json("2")), json("1"), NULL), "[[\"\", \"\"]]");
    assert_json(rv_drop(cx, ragged(), json("[0, -1]")), "[[], [2, 3]]");
    assert_json(rv_drop(cx, matrix(), rv_int(cx, INT64_MIN)), "[]");
}

static void pads(UNUSED void **state) {
    assert_json(rv_pad(cx, json("[[1]]"), json("[[1, 0], [0, 1]]"), json("7"), RV_PAD_CONSTANT), "[[7, 7], [1, 7]]");
    assert_json(rv_pad(cx, json("[1, 2]"), json("2"), NULL, RV_PAD_EDGE), "[1, 1, 1, 2, 2, 2]");
    assert_json(rv_pad(cx, json("[1, 2, 3]"), json("[[5, 1]]"), NULL, RV_PAD_REFLECT), "[2, 1, 2, 3, 2, 1, 2, 3, 2]");
    assert_json(rv_pad(cx, json("[\"a\"]"), json("[[0, 1]]"), NULL, RV_PAD_CONSTANT), "[\"a\", \"\"]");
    assert_fails(rv_pad(cx, json("[]"), json("1"), NULL, RV_PAD_EDGE), RV_ERROR_SHAPE, "pad empty");
    assert_fails(rv_pad(cx, matrix(), json("-1"), NULL, RV_PAD_EDGE), RV_ERROR_VALUE, "pad negative");
    assert_fails(rv_pad(cx, matrix(), json("[1, 2, 3]"), NULL, RV_PAD_EDGE), RV_ERROR_SHAPE, "pad [3] [2, 3]");
    assert_fails(rv_pad(cx, matrix(), rv_int(cx, INT64_MAX), NULL, RV_PAD_EDGE), RV_ERROR_LIMIT, "pad 64");
    assert_fails(rv_pad(cx, matrix(), json("1"), json("[1, 2]"), RV_PAD_CONSTANT), RV_ERROR_SHAPE, "pad atom");
}

static void splits_and_joins_text(UNUSED void **state) {
    rv_array *nothing = rv_string(cx, ""), *commas = rv_string(cx, ",,");
    assert_json(rv_split(cx, rv_string(cx, "aé😀"), nothing), "[\"a\", \"é\", \"😀\"]");
    assert_json(rv_split(cx, rv_string(cx, ",,a,,,b,,"), commas), "[\"\", \"a\", \",b\", \"\"]");
    assert_json(rv_split(cx, nothing, commas), "[\"\"]");
    assert_json(rv_split(cx, nothing, nothing), "[]");
    assert_fails(rv_split(cx, matrix(), commas), RV_ERROR_TYPE, "split string [2, 3]");
    assert_json(rv_join(cx, json("[\"a\", \"\", \"b\"]"), commas), "\"a,,,,b\"");
    assert_json(rv_join(cx, json("[]"), commas), "\"\"");
    assert_fails(rv_join(cx, json("[\"a\", 1]"), commas), RV_ERROR_TYPE, "join string 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(describes),
        TEST(only_shape_and_size_are_weak),
        TEST(compares_whole_values),
        TEST(reshapes),
        TEST(slides_windows),
        TEST(transposes_and_reverses),
        TEST(rotates_and_shifts),
        TEST(rotates_rows_past_the_cache_on_threads),
        TEST(joins),
        TEST(slices),
        TEST(pads),
        TEST(splits_and_joins_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
