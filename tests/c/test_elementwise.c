/* The public element-wise functions, casts, and callbacks. */
#include "support.h"

#include <string.h>

static void each_function(UNUSED void **state) {
    rv_array *a = json("[7, -7, 0]"), *b = json("[2, 2, 1]"), *x = json("[2.5, -0.5, NaN]");
    rv_array *one = rv_float(cx, 1), *zero = rv_float(cx, 0);
    const struct {
        rv_array *got;
        const char *want;
    } cases[] = {
        {rv_add(cx, a, b), "[9, -5, 1]"},
        {rv_sub(cx, a, b), "[5, -9, -1]"},
        {rv_mul(cx, a, b), "[14, -14, 0]"},
        {rv_div(cx, a, b), "[3.5, -3.5, 0.0]"},
        {rv_mod(cx, a, b), "[1, 1, 0]"},
        {rv_pow(cx, a, b), "[49, 49, 0]"},
        {rv_floor_div(cx, a, b), "[3, -4, 0]"},
        {rv_shift_left(cx, a, b), "[28, -28, 0]"},
        {rv_shift_right(cx, a, b), "[1, -2, 0]"},
        {rv_neg(cx, a), "[-7, 7, 0]"},
        {rv_abs(cx, a), "[7, 7, 0]"},
        {rv_sign(cx, x), "[1.0, -1.0, NaN]"},
        {rv_min(cx, a, x), "[2.5, -7.0, NaN]"},
        {rv_max(cx, a, b), "[7, 2, 1]"},
        {rv_clip(cx, x, zero, one), "[1.0, 0.0, NaN]"},
        {rv_where(cx, a, a, b), "[7, -7, 1]"},
        {rv_bit_and(cx, a, b), "[2, 0, 0]"},
        {rv_bit_or(cx, a, b), "[7, -5, 1]"},
        {rv_bit_xor(cx, a, b), "[5, -5, 1]"},
        {rv_bit_not(cx, a), "[-8, 6, -1]"},
        {rv_eq(cx, a, zero), "[false, false, true]"},
        {rv_ne(cx, x, x), "[false, false, true]"},
        {rv_lt(cx, a, zero), "[false, true, false]"},
        {rv_le(cx, a, zero), "[false, true, true]"},
        {rv_gt(cx, a, zero), "[true, false, false]"},
        {rv_ge(cx, a, zero), "[true, false, true]"},
        {rv_and(cx, a, b), "[true, true, false]"},
        {rv_or(cx, a, b), "[true, true, true]"},
        {rv_xor(cx, a, b), "[false, false, true]"},
        {rv_not(cx, a), "[false, false, true]"},
        {rv_is_nan(cx, x), "[false, false, true]"},
        {rv_is_finite(cx, x), "[true, true, false]"},
        {rv_floor(cx, x), "[2.0, -1.0, NaN]"},
        {rv_ceil(cx, x), "[3.0, -0.0, NaN]"},
        {rv_trunc(cx, x), "[2.0, -0.0, NaN]"},
        {rv_round(cx, x), "[2.0, -0.0, NaN]"},
        {rv_sqrt(cx, rv_int(cx, 9)), "3.0"},
        {rv_exp(cx, zero), "1.0"},
        {rv_log(cx, zero), "-Infinity"},
        {rv_log2(cx, rv_int(cx, 8)), "3.0"},
        {rv_log10(cx, rv_int(cx, 100)), "2.0"},
        {rv_sin(cx, one), "0.8414709848078965"},
        {rv_cos(cx, zero), "1.0"},
        {rv_round(cx, rv_mul(cx, rv_tan(cx, one), json("1e9"))), "1557407725.0"},
        {rv_atan2(cx, one, zero), "1.5707963267948966"},
        {rv_tanh(cx, rv_int(cx, -99)), "-1.0"},
        {rv_sigmoid(cx, zero), "0.5"},
        {rv_cast(cx, x, RV_U8), "[2, 0, 0]"},
        {rv_bitcast(cx, typed(RV_F32, "[1]"), RV_U16), "[0, 16256]"},
        {rv_bitcast(cx, rv_t(cx, typed(RV_U8, "[[1, 2], [0, 1]]")), RV_U16), "[[1], [258]]"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) assert_json(cases[i].got, cases[i].want);
}

static void faults_name_their_values(UNUSED void **state) {
    assert_fails(rv_add(cx, typed(RV_I32, "[1, 2147483647]"), rv_int(cx, 1)), RV_ERROR_OVERFLOW, "add: 2147483647 i32");
    assert_fails(rv_neg(cx, rv_int(cx, INT64_MIN)), RV_ERROR_OVERFLOW, "neg:");
    assert_fails(rv_mod(cx, rv_int(cx, 5), rv_int(cx, 0)), RV_ERROR_VALUE, "mod: zero");
    assert_fails(rv_pow(cx, rv_int(cx, 5), rv_int(cx, -1)), RV_ERROR_VALUE, "negative power");
    assert_fails(rv_shift_right(cx, rv_int(cx, 5), rv_int(cx, -1)), RV_ERROR_VALUE, "negative shift");
    assert_fails(rv_max(cx, typed(RV_U8, "[1]"), rv_int(cx, 300)), RV_ERROR_OVERFLOW, "max: u8 300 cast");
    assert_fails(rv_add(cx, json("[18446744073709551615]"), json("[1]")), RV_ERROR_OVERFLOW, "i64 cast");
    assert_fails(rv_bit_and(cx, json("[1.5]"), json("[1]")), RV_ERROR_TYPE, "bitAnd integers f64");
    assert_fails(rv_bitcast(cx, typed(RV_U8, "[1, 2, 3]"), RV_U16), RV_ERROR_SHAPE, "bitcast 3 u16");
    assert_fails(rv_cast(cx, json("[1]"), RV_ANY), RV_ERROR_TYPE, "any");
    assert_fails(rv_elementwise(cx, RV_ADD, (rv_array *[]){json("1")}, 1), RV_ERROR_TYPE, "add 2 1");
    assert_fails(rv_builtin(cx, RV_OP_COUNT), RV_ERROR_VALUE, "built-in");
}

static void lists_strings_and_tables(UNUSED void **state) {
    assert_json(rv_add(cx, json("[1, [2, 3]]"), json("[10, [20, 30]]")), "[11, [22, 33]]");
    assert_json(rv_cast(cx, json("[true, [2.5]]"), RV_I8), "[1, [2]]");
    assert_json(rv_lt(cx, json("[[\"a\"], [\"é\"]]"), json("[\"b\", \"a\"]")), "[[true, false], [false, false]]");
    assert_json(rv_eq(cx, json("[\"1\", 1, null]"), json("1")), "[false, true, false]");
    assert_json(rv_max(cx, json("[\"ab\", \"b\"]"), json("\"abc\"")), "[\"abc\", \"b\"]");
    assert_json(rv_add(cx, json("[\"a\"]"), json("\"b\"")), "[\"ab\"]");
    assert_json(rv_where(cx, json("[true, false]"), json("\"yes\""), json("[1, 2]")), "[\"yes\", 2]");
    assert_json(rv_neg(cx, json("{\"a\": [1, 2], \"b\": [3, 4.5]}")), "[[-1.0, -3.0], [-2.0, -4.5]]");
    assert_fails(rv_neg(cx, json("{\"a\": [1], \"b\": [\"x\"]}")), RV_ERROR_TYPE, "\"b\"");
    assert_fails(rv_lt(cx, json("\"a\""), json("1")), RV_ERROR_TYPE, "order");
    assert_fails(rv_mul(cx, json("[1, \"a\"]"), json("2")), RV_ERROR_TYPE, "numbers \"a\"");
    assert_fails(rv_add(cx, json("[1, [2, 3]]"), json("[10, 20]")), RV_ERROR_SHAPE, "ragged");
    assert_fails(rv_bitcast(cx, json("[[1, 2], [3, 4], [5]]"), RV_U8), RV_ERROR_SHAPE, "ragged [2]");
}

static void results_do_not_follow_their_input(UNUSED void **state) {
    int32_t memory[] = {1};
    rv_array *x = rv_wrap(cx, memory, RV_I32, RV_DIMS(1));
    rv_array *cast = rv_cast(cx, x, RV_I32), *rounded = rv_floor(cx, x);
    memory[0] = 2;
    assert_json(cast, "[1]");
    assert_json(rounded, "[1]");
}

static const char *halve_evens(void *out, const void *const *in, size_t count, UNUSED void *user) {
    for (size_t i = 0; i < count; i++) {
        if (((const int16_t *)in[0])[i] % 2) return "an odd number";
        ((float *)out)[i] = (float)((const int16_t *)in[0])[i] / 2;
    }
    return NULL;
}

static rv_array *pair_or_fail(rv_ctx *inner, rv_array *const *args, UNUSED int count, UNUSED void *user) {
    return rv_to_int(inner, args[0]) < 0 ? NULL : rv_list(inner, (rv_array *[]){args[0], args[0]}, 2);
}

static void count_release(void *user) { ++*(int *)user; }

static void callbacks(UNUSED void **state) {
    int released = 0;
    rv_begin(cx);
    rv_block_fn block = {halve_evens, 1, RV_I16, RV_F32, &released, count_release};
    rv_fn *halve = rv_block_callback(cx, &block), *pair = rv_callback(cx, pair_or_fail, &released, count_release);
    assert_json(rv_map(cx, halve, (rv_array *[]){json("[[2], [4, 6]]")}, 1), "[[1.0], [2.0, 3.0]]");
    assert_json(rv_map(cx, pair, (rv_array *[]){json("[1, 2]")}, 1), "[[1, 1], [2, 2]]");
    assert_fails(rv_map(cx, halve, (rv_array *[]){json("[2, 3]")}, 1), RV_ERROR_CALLBACK, "odd");
    assert_fails(rv_map(cx, halve, (rv_array *[]){json("[40000]")}, 1), RV_ERROR_OVERFLOW, "40000 i16");
    assert_fails(rv_map(cx, pair, (rv_array *[]){json("[1, -1]")}, 1), RV_ERROR_CALLBACK, "map: callback");
    block.arity = 9;
    assert_fails(rv_block_callback(cx, &block), RV_ERROR_VALUE, "8");
    assert_fails(rv_callback(cx, NULL, &released, count_release), RV_ERROR_VALUE, "NULL");
    assert_int_equal(released, 2);
    rv_end(cx);
    assert_int_equal(released, 4);
}

/* Large enough for threads, bands, prefetching and streaming stores. */
static void large_chains_match_a_plain_loop(UNUSED void **state) {
    enum { ROWS = 1280, COLUMNS = 1296 };
    static int16_t a[COLUMNS][ROWS], b[ROWS][COLUMNS];
    fill_random(a, sizeof a);
    fill_random(b, sizeof b);
    for (int threads = 1; threads <= 3; threads += 2) {
        rv_ctx *own = rv_ctx_new(&(rv_options){.threads = threads});
        rv_array *inputs[] = {rv_wrap(own, a, RV_I16, RV_DIMS(COLUMNS, ROWS)),
                              rv_wrap(own, b, RV_I16, RV_DIMS(ROWS, COLUMNS))};
        const char *chain = "(a, b) => b != 0 ? T(a) % b + rotateAxis(b, 5, 1) : b[0]";
        const int32_t *got = rv_data(rv_call(own, rv_compile(own, chain), inputs, 2));
        const int32_t *turned = rv_data(rv_contiguous(own, rv_t(own, rv_cast(own, inputs[0], RV_I32))));
        assert_non_null(turned);
        for (int i = 0; i < ROWS; i++)
            for (int j = 0; j < COLUMNS; j++) {
                int want = b[i][j] ? (a[j][i] % b[i][j] + b[i][j]) % b[i][j] + b[i][(j + 5) % COLUMNS] : b[0][j];
                if (got[i * COLUMNS + j] != want || turned[i * COLUMNS + j] != a[j][i]) fail_msg("at %d, %d", i, j);
            }
        rv_ctx_free(own);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_function),
        TEST(faults_name_their_values),
        TEST(lists_strings_and_tables),
        TEST(results_do_not_follow_their_input),
        TEST(callbacks),
        TEST(large_chains_match_a_plain_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
