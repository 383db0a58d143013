/* The public functions that sort and search, with their errors. */
#include "support.h"

static rv_array *by_magnitude(rv_ctx *context, rv_array *const *args, UNUSED int count, UNUSED void *user) {
    return rv_sub(context, rv_abs(context, args[0]), rv_abs(context, args[1]));
}

static rv_array *same_magnitude(rv_ctx *context, rv_array *const *args, UNUSED int count, UNUSED void *user) {
    return rv_eq(context, rv_abs(context, args[0]), args[1]);
}

static void sort_index_orders_any_items(UNUSED void **state) {
    assert_json(rv_sort_index(cx, json("[3, NaN, -0.0, 0, -1]"), NULL), "[4, 2, 3, 0, 1]");
    assert_json(rv_sort_index_desc(cx, json("[3, NaN, -0.0, 0, -1]")), "[0, 2, 3, 4, 1]");
    assert_json(rv_sort_index(cx, json("[[2, 1], [1, 9], [2, 0], [1, 9]]"), NULL), "[1, 3, 2, 0]");
    assert_json(rv_sort_index_desc(cx, json("[[1, NaN], [1, 9], [2, 0], [1, 9]]")), "[2, 1, 3, 0]");
    assert_json(rv_sort_index(cx, json("[\"abcdefgh\", \"é\", \"abcdefg\", \"\", \"abcdefga\"]"), NULL),
                "[3, 2, 4, 0, 1]");
    assert_json(rv_sort_index(cx, json("[[1, 2], [1], [], 1, [0, 5, 5]]"), NULL), "[2, 4, 3, 1, 0]");
    assert_json(rv_sort_index_desc(cx, json("[[NaN], [1], [1, 2]]")), "[2, 1, 0]");
    assert_json(rv_sort_index(cx, rv_zeros(cx, RV_DIMS(3, 0), RV_F32), NULL), "[0, 1, 2]");
    assert_fails(rv_sort_index(cx, json("[1, \"a\"]"), NULL), RV_ERROR_TYPE, "sortIndex order string");
    assert_fails(rv_sort_index_desc(cx, json("7")), RV_ERROR_SHAPE, "sortIndexDesc 7");
    assert_fails(rv_sort_index(cx, NULL, NULL), RV_ERROR_VALUE, "sortIndex NULL");
}

static void sort_index_takes_a_comparison(UNUSED void **state) {
    rv_fn *compare = rv_callback(cx, by_magnitude, NULL, NULL);
    assert_json(rv_sort_index(cx, json("[-3, 2, 1, -2]"), compare), "[2, 1, 3, 0]");
    assert_json(rv_sort_index(cx, json("[2, 1]"), rv_builtin(cx, RV_SUB)), "[1, 0]");
    assert_json(rv_sort_index(cx, json("[2, 1]"), rv_null(cx)), "[1, 0]");
    assert_fails(rv_sort_index(cx, json("[2, 1]"), rv_builtin(cx, RV_GT)), RV_ERROR_TYPE, "sortIndex cmp bool");
    assert_fails(rv_sort_index(cx, json("[2, NaN]"), compare), RV_ERROR_VALUE, "sortIndex cmp NaN");
    assert_fails(rv_sort_index(cx, json("[2, 1]"), json("1")), RV_ERROR_TYPE, "sortIndex function");
}

static void sorts_along_an_axis(UNUSED void **state) {
    assert_json(rv_sort(cx, json("[0.0, NaN, -0.0, -1, 0.0]"), -1), "[-1.0, 0.0, -0.0, 0.0, NaN]");
    assert_json(rv_sort(cx, typed(RV_U8, "[[3, 1], [2, 4]]"), 0), "[[2, 1], [3, 4]]");
    assert_json(rv_argsort(cx, json("[[3, 1], [2, 4]]"), 1), "[[1, 0], [0, 1]]");
    assert_json(rv_sort(cx, json("[[\"b\", \"c\"], [\"a\", \"d\"]]"), 0), "[[\"a\", \"c\"], [\"b\", \"d\"]]");
    assert_json(rv_sort(cx, json("[[3, 1, 2], [], [5, 4]]"), -1), "[[1, 2, 3], [], [4, 5]]");
    assert_json(rv_sort(cx, json("[[true, false], [2, -1]]"), 0), "[[true, -1], [2, false]]");
    assert_json(rv_shape(cx, rv_argsort(cx, rv_zeros(cx, RV_DIMS(0, 1000000000000), RV_U8), 0)), "[0, 1000000000000]");
    assert_fails(rv_sort(cx, json("[[3, 1], [2]]"), 0), RV_ERROR_SHAPE, "sort ragged");
    assert_fails(rv_argsort(cx, json("[3, 1]"), 1), RV_ERROR_SHAPE, "argsort axis 1");
}

static void top_k_is_stable(UNUSED void **state) {
    assert_json(rv_top_k(cx, json("[5, 9, 1, 9]"), 3, -1), "{\"values\": [9, 9, 5], \"indices\": [1, 3, 0]}");
    assert_json(rv_top_k(cx, json("[NaN, -0.0, 0]"), 3, 0), "{\"values\": [-0.0, 0.0, NaN], \"indices\": [1, 2, 0]}");
    assert_json(rv_top_k(cx, json("[\"a\", \"c\", \"b\"]"), 1, 0), "{\"values\": [\"c\"], \"indices\": [1]}");
    assert_json(rv_top_k(cx, json("[1]"), 0, 0), "{\"values\": [], \"indices\": []}");
    assert_fails(rv_top_k(cx, json("[1, 2]"), 3, 0), RV_ERROR_VALUE, "topK 3 [2]");
    assert_fails(rv_top_k(cx, json("[1, 2]"), -1, 0), RV_ERROR_VALUE, "topK -1");
}

static void unique_and_bincount(UNUSED void **state) {
    assert_json(rv_unique(cx, json("[[NaN, -0.0], [0, NaN], [-1, -1]]")), "[-1.0, -0.0, NaN]");
    assert_json(rv_unique(cx, json("[\"b\", [\"a\", \"b\"]]")), "[\"a\", \"b\"]");
    assert_json(rv_unique(cx, json("[]")), "[]");
    assert_json(rv_bincount(cx, json("[3, 1, 3.0]")), "[0, 1, 0, 2]");
    assert_json(rv_bincount(cx, json("[]")), "[]");
    assert_fails(rv_bincount(cx, json("[1, -2]")), RV_ERROR_VALUE, "bincount -2");
    assert_fails(rv_bincount(cx, json("[[1]]")), RV_ERROR_SHAPE, "bincount [1, 1]");
    assert_fails(rv_bincount(cx, json("[18446744073709551615]")), RV_ERROR_LIMIT, "bincount bins");
    assert_fails(rv_bincount(cx, json("[1000000000000]")), RV_ERROR_MEMORY, "bincount");
}

static void quantiles_interpolate(UNUSED void **state) {
    rv_array *x = json("[[1, 2, NaN], [4, 8, 6]]"), *half = rv_float(cx, 0.5);
    assert_json(rv_quantile(cx, x, json("[1, 0.25]"), 1, false), "[[NaN, 8.0], [NaN, 5.0]]");
    assert_json(rv_quantile(cx, x, half, RV_ALL_AXES, true), "4.0");
    assert_json(rv_quantile(cx, json("[NaN]"), half, 0, true), "NaN");
    assert_json(rv_quantile(cx, json("[1, Infinity]"), json("[0, 0.5, 1]"), 0, false), "[1.0, Infinity, Infinity]");
    assert_json(rv_quantile(cx, json("[-1.5e308, 1.5e308]"), half, 0, false), "0.0");
    assert_int_equal(rv_dtype_of(rv_quantile(cx, typed(RV_F32, "[1]"), half, 0, false)), RV_F32);
    assert_fails(rv_quantile(cx, x, rv_int(cx, 50), 0, false), RV_ERROR_VALUE, "quantile 50");
    assert_fails(rv_quantile(cx, json("[]"), half, 0, false), RV_ERROR_VALUE, "quantile empty");
}

static void lookups_are_exact(UNUSED void **state) {
    rv_array *tenth = typed(RV_F32, "[0.1]"), *weak = rv_float(cx, 0.1);
    assert_json(rv_member(cx, tenth, weak), "[true]");
    assert_json(rv_member(cx, weak, tenth), "true");
    assert_json(rv_member(cx, tenth, rv_list(cx, (rv_array *[]){rv_null(cx), weak}, 2)), "[true]");
    assert_json(rv_member(cx, tenth, typed(RV_F64, "[0.1]")), "[false]");
    assert_json(rv_member(cx, json("[9007199254740993, 9007199254740992]"), json("[9007199254740992.0]")),
                "[false, true]");
    assert_json(rv_member(cx, typed(RV_U8, "[255, 0]"), json("[-1, 256, 0.5, NaN]")), "[false, false]");
    assert_json(rv_index_of_array(cx, json("[-1, 0]"), json("[18446744073709551615, 0]")), "[-1, 1]");
    assert_json(rv_index_of_array(cx, json("[NaN, -0.0, 0]"), json("[NaN, 0]")), "[-1, 1]");
    assert_json(rv_last_index_of_array(cx, json("[NaN, -0.0, 0]"), json("[NaN, -0.0]")), "[-1, 2]");
    assert_json(rv_index_of_array(cx, json("[]"), json("[1]")), "[-1]");
    assert_fails(rv_index_of_array(cx, json("[[1]]"), json("1")), RV_ERROR_SHAPE, "indexOfArray vector [1, 1]");
    assert_fails(rv_last_index_of_array(cx, json("[1, [2]]"), json("1")), RV_ERROR_SHAPE, "lastIndexOfArray vector");
}

static void lookups_take_any_atoms(UNUSED void **state) {
    rv_array *v = json("[\"1\", 1, null, {\"a\": 1, \"b\": [2]}, true, \"1\"]");
    assert_json(rv_index_of_array(cx, v, json("[[1.0, \"1\"], null, [], \"2\"]")), "[[1, 0], 2, [], -1]");
    assert_json(rv_last_index_of_array(cx, v, json("[1, \"1\", {\"b\": [2.0], \"a\": 1}, {\"a\": 1}]")),
                "[4, 5, 3, -1]");
}

static void finds_patterns(UNUSED void **state) {
    assert_json(rv_find_array(cx, json("[[1, 2], [1, 2]]"), json("[2, 1]"), NULL), "[[false, false], [false, false]]");
    assert_json(rv_find_array(cx, json("[[1, 2], [3, 2]]"), json("[[2], [2]]"), NULL),
                "[[false, true], [false, false]]");
    assert_json(rv_find_array(cx, json("[-0.0, 1, NaN]"), json("[0, 1]"), NULL), "[true, false, false]");
    assert_json(rv_find_array(cx, json("[NaN, \"a\"]"), json("[NaN]"), NULL), "[false, false]");
    assert_json(rv_find_array(cx, json("[1, 2]"), json("[[1]]"), NULL), "[false, false]");
    assert_json(rv_find_array(cx, json("2"), json("2"), NULL), "true");
    assert_json(rv_find_array(cx, json("[\"a\", \"b\", \"a\"]"), json("\"a\""), NULL), "[true, false, true]");
    rv_array *bools = rv_wrap(cx, "\2\0\7", RV_BOOL, RV_DIMS(3));
    assert_json(rv_find_array(cx, bools, json("[false, true]"), NULL), "[false, true, false]");
    assert_json(rv_find_array(cx, json("[3, 1, 5]"), json("[0, 2]"), rv_builtin(cx, RV_GT)), "[false, true, false]");
    rv_fn *equal = rv_callback(cx, same_magnitude, NULL, NULL);
    assert_json(rv_find_array(cx, json("[1, -2, 3]"), json("[2, 3]"), equal), "[false, true, false]");
    assert_fails(rv_find_array(cx, json("[1]"), json("[]"), NULL), RV_ERROR_VALUE, "findArray empty");
    assert_fails(rv_find_array(cx, json("[1, [2]]"), json("[1]"), NULL), RV_ERROR_SHAPE, "findArray ragged");
}

static void searches_sorted_vectors(UNUSED void **state) {
    rv_array *x = json("[-1, 1, 1.5, 300, NaN, 255]"), *v = typed(RV_U8, "[0, 1, 1, 255]");
    assert_fails(rv_search_sorted(cx, v, x, 7, true), RV_ERROR_VALUE, "side 7");
    assert_json(rv_search_sorted(cx, v, x, RV_LEFT, true), "[0, 1, 3, 4, 4, 3]");
    assert_json(rv_search_sorted(cx, v, x, RV_RIGHT, true), "[0, 3, 3, 4, 4, 4]");
    assert_json(rv_search_sorted(cx, typed(RV_F32, "[0.1, NaN]"), rv_float(cx, 0.1), RV_RIGHT, true), "1");
    assert_json(rv_search_sorted(cx, typed(RV_F32, "[0.1, NaN]"), json("[0.1, NaN]"), RV_RIGHT, true), "[0, 2]");
    assert_json(rv_search_sorted(cx, json("[\"a\", \"c\"]"), json("[\"b\", [\"d\"]]"), RV_LEFT, true), "[1, [2]]");
    assert_json(rv_search_sorted(cx, json("[2, 1]"), json("0"), RV_LEFT, false), "0");
    assert_fails(rv_search_sorted(cx, json("[1, 3, 2]"), x, RV_LEFT, true), RV_ERROR_VALUE,
                 "searchSorted sorted index 2");
    assert_fails(rv_search_sorted(cx, v, json("\"a\""), RV_LEFT, true), RV_ERROR_TYPE, "searchSorted order");
    assert_fails(rv_search_sorted(cx, json("[[1]]"), x, RV_LEFT, false), RV_ERROR_SHAPE, "searchSorted vector");
}

static void interpolates(UNUSED void **state) {
    rv_array *x = json("[0, 1.5, 2, 9, NaN]"), *fp = json("[10, 20]");
    assert_json(rv_interp(cx, x, json("[1, 2]"), fp, true), "[10.0, 15.0, 20.0, 20.0, NaN]");
    assert_fails(rv_interp(cx, x, json("[2, 1]"), fp, true), RV_ERROR_VALUE, "interp xp sorted");
    assert_fails(rv_interp(cx, x, json("[1, NaN]"), fp, true), RV_ERROR_VALUE, "interp xp NaN");
    assert_fails(rv_interp(cx, x, json("[1]"), fp, true), RV_ERROR_SHAPE, "interp [1] [2]");
}

static rv_array *threaded_results(rv_ctx *context) {
    rv_array *x = rv_random(context, RV_DIMS(600, 500), rv_int(context, 1));
    rv_array *row = rv_sort(context, rv_item(context, x, 0), 0), *coins = rv_round(context, x);
    rv_array *results[] = {rv_sort(context, x, 0),
                           rv_argsort(context, x, 1),
                           rv_top_k(context, x, 7, 1),
                           rv_quantile(context, x, rv_float(context, 0.3), 1, false),
                           rv_index_of_array(context, row, x),
                           rv_search_sorted(context, row, x, RV_LEFT, true),
                           rv_interp(context, x, row, row, true),
                           rv_find_array(context, coins, rv_zeros(context, RV_DIMS(2, 3), RV_U8), NULL)};
    return rv_list(context, results, sizeof results / sizeof results[0]);
}

static void threads_change_nothing(UNUSED void **state) {
    rv_ctx *three = rv_ctx_new(&(rv_options){.threads = 3});
    assert_json(rv_equals_deep(cx, (rv_array *[]){threaded_results(cx), threaded_results(three)}, 2), "true");
    rv_ctx_free(three);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(sort_index_orders_any_items),
        TEST(sort_index_takes_a_comparison),
        TEST(sorts_along_an_axis),
        TEST(top_k_is_stable),
        TEST(unique_and_bincount),
        TEST(quantiles_interpolate),
        TEST(lookups_are_exact),
        TEST(lookups_take_any_atoms),
        TEST(finds_patterns),
        TEST(searches_sorted_vectors),
        TEST(interpolates),
        TEST(threads_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
