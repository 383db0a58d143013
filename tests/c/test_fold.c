/* Folds, scans, summaries and softmax, through the C interface. */
#include "support.h"

#include "array/scope.h"
#include "graph/view.h"

#include <math.h>
#include <string.h>

static rv_fn *builtin(rv_op op) { return rv_builtin(cx, op); }
static rv_fn *lambda(const char *source) { return rv_eval(cx, source, NULL, NULL); }
static rv_array *fold(rv_array *a, rv_fn *f) { return rv_reduce_axis(cx, a, f, 0, NULL, NULL); }
static rv_array *fold_from(rv_array *a, rv_fn *f, const char *init) {
    return rv_reduce_axis(cx, a, f, 0, rv_with_weakness(cx, json(init), true), NULL);
}
static rv_array *scan(rv_array *a, rv_fn *f) { return rv_scan_axis(cx, a, f, 0, NULL, RV_ATOMS); }
static rv_array *skipping(rv_summary summary, const char *text) {
    return rv_summarise(cx, summary, json(text), &(rv_summary_options){(int[]){-1}, 1, .skipnan = true});
}

static rv_array *repeated(const void *element, rv_dtype dtype, rv_dims shape) {
    static const int64_t strides[RV_MAX_RANK];
    return rv_wrap_with(cx, element, dtype, shape, &(rv_wrap_options){.strides = strides});
}

static rv_array *subtract(rv_ctx *context, rv_array *const *args, UNUSED int count, UNUSED void *user) {
    return rv_sub(context, args[0], args[1]);
}

static rv_array *join(rv_ctx *context, rv_array *const *args, int count, UNUSED void *user) {
    return rv_concat(context, args, count, 0);
}

static const char *halve_and_add(void *out, const void *const *in, size_t count, UNUSED void *user) {
    const double *total = in[0], *x = in[1];
    for (size_t i = 0; i < count; i++) {
        if (x[i] <= 0) return "not positive";
        ((double *)out)[i] = total[i] / 2 + x[i];
    }
    return NULL;
}

static rv_fn *opaque(rv_value_callback *call) { return rv_callback(cx, call, NULL, NULL); }

static void folds_run_left_to_right(UNUSED void **state) {
    rv_array *m = json("[[9, 2, 1], [8, 4, 1]]");
    rv_fn *functions[] = {builtin(RV_SUB), opaque(subtract)};
    for (int i = 0; i < 2; i++) {
        rv_fn *f = functions[i];
        assert_json(fold(m, f), "[1, -2, 0]");
        assert_json(rv_reduce_axis(cx, m, f, -1, rv_int(cx, 20), NULL), "[8, 7]");
        assert_json(rv_reduce_deep(cx, m, f, RV_ATOMS, NULL), "[6, 3]");
        assert_json(rv_reduce_deep(cx, m, f, 1, NULL), "[1, -2, 0]");
        assert_json(rv_reduce_all(cx, rv_t(cx, m), f, NULL), "-7");
        assert_json(scan(m, f), "[[9, 2, 1], [1, -2, 0]]");
        assert_json(rv_scan_axis(cx, m, f, 1, rv_int(cx, 0), RV_ATOMS), "[[-9, -11, -12], [-8, -12, -13]]");
        assert_json(rv_scan_axis_last(cx, m, f, -1, NULL, RV_ATOMS), "[[-10, -1, 1], [-11, -3, 1]]");
    }
}

static void block_callbacks_fold_and_fail(UNUSED void **state) {
    rv_fn *f = rv_block_callback(cx, &(rv_block_fn){halve_and_add, 2, RV_F64, RV_F64, NULL, NULL});
    assert_json(scan(json("[1, 2, 4]"), f), "[1.0, 2.5, 5.25]");
    assert_json(fold(json("[[2, 4], [1, 1]]"), f), "[2.0, 3.0]");
    assert_json(fold(json("[2]"), f), "2.0");
    assert_fails(fold(json("[1, 2, -4]"), f), RV_ERROR_CALLBACK, "not positive");
}

static void ragged_data_goes_list_by_list(UNUSED void **state) {
    rv_fn *add = builtin(RV_ADD);
    assert_json(rv_reduce_deep(cx, json("[[1, 2, 3], [4], []]"), add, RV_ATOMS, NULL), "[6, 4, 0]");
    assert_json(rv_reduce_deep(cx, json("[[1, [2]], [3, [4]]]"), add, 1, NULL), "[4, [6]]");
    assert_json(rv_reduce_deep(cx, json("[[1], [2, 3]]"), opaque(join), 1, json("[0]")), "[0, 1, 2, 3]");
    assert_json(rv_reduce_all(cx, json("[[2, 3], [4, [5]], 8]"), add, rv_int(cx, 1)), "23");
    assert_json(rv_reduce_axis(cx, json("[[1], [2, 3]]"), add, 0, NULL, rv_int(cx, 100)), "[3, 103]");
    assert_json(rv_scan_axis(cx, json("[[1], [2, 3]]"), opaque(join), 0, NULL, 1), "[[1], [1, 2, 3]]");
    assert_json(rv_scan_axis_last(cx, json("[[1], [2, 3]]"), opaque(join), 0, NULL, 1), "[[2, 3, 1], [2, 3]]");
    assert_json(rv_sum(cx, json("[1, [2, [true]]]"), RV_ALL_AXES), "4");
    assert_fails(fold(json("[[1], [2, 3]]"), add), RV_ERROR_SHAPE, "reduceAxis ragged");
    assert_fails(scan(json("[[1], [2, 3]]"), add), RV_ERROR_SHAPE, "scanAxis ragged");
    assert_fails(rv_sum(cx, json("[[1], [2, 3]]"), 0), RV_ERROR_SHAPE, "sum ragged");
    assert_fails(rv_reduce_deep(cx, json("[1, [2]]"), add, RV_ATOMS, NULL), RV_ERROR_SHAPE, "reduceDeep mixes");
}

static void strings_fold_along_any_axis(UNUSED void **state) {
    rv_array *words = json("[[\"b\", \"c\"], [\"a\", \"d\"]]");
    assert_json(fold(words, opaque(join)), "[[\"b\", \"a\"], [\"c\", \"d\"]]");
    assert_json(scan(words, lambda("(a, x) => x < a ? x : a")), "[[\"b\", \"c\"], [\"a\", \"c\"]]");
    assert_json(rv_min_of(cx, words, 1), "[\"b\", \"a\"]");
    assert_json(rv_max_of(cx, words, RV_ALL_AXES), "\"d\"");
    assert_fails(rv_sum(cx, words, 0), RV_ERROR_TYPE, "sum");
}

static void atoms_are_returned_as_they_are(UNUSED void **state) {
    assert_json(fold_from(json("5"), builtin(RV_ADD), "1"), "5");
    assert_json(rv_reduce_deep(cx, json("\"a\""), builtin(RV_ADD), RV_ATOMS, NULL), "\"a\"");
    assert_json(rv_reduce_all(cx, json("null"), builtin(RV_ADD), NULL), "null");
    assert_json(rv_mean(cx, json("5"), RV_ALL_AXES), "5.0");
    assert_json(rv_cumsum(cx, json("5"), RV_ALL_AXES), "[5]");
}

static void a_fold_of_nothing_gives_init_or_the_identity(UNUSED void **state) {
    rv_array *none = rv_zeros(cx, RV_DIMS(0, 2), RV_U8);
    assert_json(fold(none, builtin(RV_MUL)), "[1, 1]");
    assert_json(fold(none, builtin(RV_AND)), "[true, true]");
    assert_json(fold(none, builtin(RV_BIT_AND)), "[255, 255]");
    assert_json(fold_from(none, builtin(RV_MAX), "7"), "[7, 7]");
    assert_json(fold_from(none, builtin(RV_DIV), "7"), "[7.0, 7.0]");
    assert_json(fold_from(none, opaque(subtract), "7"), "[7, 7]");
    assert_json(rv_sum(cx, rv_zeros(cx, RV_DIMS(0), RV_F16), 0), "0.0");
    assert_json(rv_max_of(cx, none, 1), "[]");
    assert_json(rv_shape(cx, scan(none, opaque(subtract))), "[0, 2]");
    assert_fails(fold(none, builtin(RV_MAX)), RV_ERROR_VALUE, "reduceAxis empty u8 [0, 2]");
    assert_fails(fold(none, builtin(RV_SUB)), RV_ERROR_VALUE, "empty");
    assert_fails(fold(none, opaque(subtract)), RV_ERROR_VALUE, "empty");
    assert_fails(rv_mean(cx, none, 0), RV_ERROR_VALUE, "mean empty");
    assert_fails(rv_argmax(cx, none, RV_ALL_AXES), RV_ERROR_VALUE, "argmax empty");
}

static void an_empty_array_with_a_huge_axis_takes_no_time(UNUSED void **state) {
    rv_array *wide = rv_zeros(cx, RV_DIMS(0, 1000000000000), RV_F32);
    rv_fn *functions[] = {builtin(RV_ADD), builtin(RV_SUB), opaque(subtract)};
    for (int i = 0; i < 3; i++) {
        assert_json(rv_reduce_axis(cx, wide, functions[i], 1, NULL, NULL), "[]");
        assert_json(rv_shape(cx, scan(wide, functions[i])), "[0, 1000000000000]");
        assert_json(rv_shape(cx, scan(rv_t(cx, wide), functions[i])), "[1000000000000, 0]");
        assert_fails(fold_from(wide, functions[i], "0"), RV_ERROR_MEMORY, "reduceAxis");
    }
    assert_json(rv_shape(cx, rv_softmax(cx, wide, 0)), "[0, 1000000000000]");
}

static void the_dtype_is_the_one_that_the_accumulator_settles_on(UNUSED void **state) {
    const char *lists[] = {"[]", "[3]", "[3, 2, 1]"};
    for (int i = 0; i < 3; i++) {
        rv_array *bytes = typed(RV_U8, lists[i]);
        assert_int_equal(rv_dtype_of(fold_from(bytes, builtin(RV_ADD), "0")), RV_I64);
        assert_int_equal(rv_dtype_of(fold_from(bytes, builtin(RV_ADD), "0.5")), RV_F64);
        assert_int_equal(rv_dtype_of(fold_from(bytes, builtin(RV_MAX), "0")), RV_U8);
        assert_int_equal(rv_dtype_of(fold_from(bytes, builtin(RV_SUB), "0")), RV_I32);
        assert_int_equal(rv_dtype_of(fold_from(typed(RV_F16, lists[i]), builtin(RV_MUL), "0.5")), RV_F32);
        assert_int_equal(rv_dtype_of(scan(bytes, builtin(RV_DIV))), RV_F64);
        assert_int_equal(rv_dtype_of(scan(bytes, builtin(RV_OR))), RV_BOOL);
        assert_int_equal(rv_dtype_of(scan(bytes, lambda("(a, x) => a * 0.5 + x"))), RV_F64);
    }
    assert_json(fold(typed(RV_U8, "[3]"), builtin(RV_DIV)), "3.0");
    assert_int_equal(rv_dtype_of(rv_mul(cx, typed(RV_F32, "[1]"),
                                        fold(rv_with_weakness(cx, json("[0.5]"), true), opaque(subtract)))),
                     RV_F64);
    assert_fails(fold_from(typed(RV_U8, "[3]"), builtin(RV_MAX), "300"), RV_ERROR_OVERFLOW, "cast");
    assert_fails(fold(json("[1.5]"), builtin(RV_BIT_OR)), RV_ERROR_TYPE, "f64");
}

static void init_broadcasts(UNUSED void **state) {
    rv_array *m = json("[[1, 2], [3, 4]]"), *init = json("[10, 20]");
    assert_json(rv_reduce_axis(cx, rv_t(cx, m), builtin(RV_ADD), 0, init, NULL), "[13, 27]");
    assert_json(rv_scan_axis(cx, m, builtin(RV_SUB), 1, init, RV_ATOMS), "[[9, 7], [17, 13]]");
    assert_json(rv_scan_axis_last(cx, json("[1, 2, 3]"), builtin(RV_ADD), 0, init, RV_ATOMS),
                "[[16, 26], [15, 25], [13, 23]]");
    assert_json(rv_reduce_all(cx, m, builtin(RV_ADD), init), "[20, 30]");
    assert_json(rv_reduce_deep(cx, m, builtin(RV_ADD), RV_ATOMS, init), "[[13, 23], [17, 27]]");
    assert_fails(fold_from(m, builtin(RV_ADD), "[1, 2, 3]"), RV_ERROR_SHAPE, "reduceAxis [3]");
}

static void integers_overflow_only_if_the_true_total_does(UNUSED void **state) {
    assert_json(rv_sum(cx, json("[9223372036854775807, 1, -2]"), 0), "9223372036854775806");
    assert_json(fold_from(json("[9223372036854775807, 1]"), builtin(RV_ADD), "-2"), "9223372036854775806");
    assert_json(fold(json("[9223372036854775807, true, -2]"), builtin(RV_ADD)), "9223372036854775806");
    assert_json(rv_sum(cx, typed(RV_U64, "[9223372036854775807, 9223372036854775807, 1]"), 0), "18446744073709551615");
    assert_json(rv_mean(cx, json("[4611686018427387904, 4611686018427387904]"), 0), "4.611686018427388e+18");
    assert_json(rv_prod(cx, json("[4611686018427387904, 2, -1]"), 0), "-9223372036854775808");
    assert_json(rv_prod(cx, json("[4611686018427387904, 4611686018427387904, 0]"), 0), "0");
    assert_fails(rv_sum(cx, json("[-9223372036854775807, -2]"), 0), RV_ERROR_OVERFLOW, "sum overflow i64");
    assert_fails(rv_sum(cx, json("[18446744073709551615, 1]"), 0), RV_ERROR_OVERFLOW, "sum overflow u64");
    assert_fails(rv_prod(cx, json("[4611686018427387904, 2]"), 0), RV_ERROR_OVERFLOW, "prod overflow");
    assert_fails(rv_prod(cx, json("[4294967296, 4294967296]"), 0), RV_ERROR_OVERFLOW, "prod overflow");
    assert_fails(rv_cumsum(cx, json("[9223372036854775807, 1, -2]"), 0), RV_ERROR_OVERFLOW, "cumsum overflow");
    assert_fails(fold(typed(RV_I32, "[-2147483647, 1, 1]"), builtin(RV_SUB)), RV_ERROR_OVERFLOW, "sub overflow");
}

static void float_sums_do_not_drift(UNUSED void **state) {
    const rv_dims shapes[] = {RV_DIMS(1000000, 1), RV_DIMS(1000000, 3), RV_DIMS(20000, 300)};
    for (int i = 0; i < 3; i++) {
        double count = (double)shapes[i].sizes[0];
        rv_array *wide = rv_contiguous(cx, repeated(&(double){0.1}, RV_F64, shapes[i]));
        assert_true(fabs(rv_to_float(cx, rv_item(cx, rv_sum(cx, wide, 0), 0)) / (0.1 * count) - 1) < 1e-15);
        rv_array *narrow = rv_cast(cx, wide, RV_F32);
        assert_true(rv_to_float(cx, rv_item(cx, rv_sum(cx, narrow, 0), 0)) == (float)(0.1F * count));
        assert_true(rv_to_float(cx, rv_item(cx, rv_mean(cx, narrow, 0), 0)) == 0.1F);
        assert_true(rv_to_float(cx, rv_max_of(cx, rv_cumsum(cx, narrow, 0), RV_ALL_AXES)) == (float)(0.1F * count));
    }
    assert_json(fold_from(typed(RV_F32, "[1, 1]"), builtin(RV_ADD), "16777216"), "16777218.0");
    assert_json(rv_std(cx, json("[1000000000001, 1000000000003]"), 0), "1.0");
}

static void nan_wins_unless_it_is_skipped(UNUSED void **state) {
    rv_array *x = json("[1, NaN, 7, NaN]");
    assert_json(rv_min_of(cx, x, 0), "NaN");
    assert_json(rv_argmin(cx, x, 0), "1");
    assert_json(rv_all(cx, x, 0), "true");
    assert_json(scan(x, builtin(RV_MAX)), "[1.0, NaN, NaN, NaN]");
    const char *gaps = "[[2, NaN, 4], [NaN, NaN, NaN]]";
    assert_json(skipping(RV_SUM, gaps), "[6.0, 0.0]");
    assert_json(skipping(RV_PROD, gaps), "[8.0, 1.0]");
    assert_json(skipping(RV_MEAN, gaps), "[3.0, NaN]");
    assert_json(skipping(RV_STD, gaps), "[1.0, NaN]");
    assert_json(skipping(RV_MAX_OF, gaps), "[4.0, NaN]");
    assert_json(skipping(RV_ANY_OF, gaps), "[true, false]");
    assert_json(skipping(RV_ARGMAX, "[NaN, -Infinity]"), "1");
    assert_fails(skipping(RV_ARGMIN, gaps), RV_ERROR_VALUE, "argmin skipnan");
}

static void any_byte_but_zero_is_true(UNUSED void **state) {
    rv_array *flags = rv_wrap(cx, (uint8_t[]){0, 2, 128, 255}, RV_BOOL, RV_DIMS(4));
    assert_json(rv_sum(cx, flags, 0), "3");
    assert_json(rv_argmax(cx, flags, 0), "1");
    assert_json(rv_any(cx, flags, 0), "true");
    assert_int_equal(*(const uint8_t *)rv_data(rv_max_of(cx, flags, 0)), 1);
    assert_json(fold(flags, builtin(RV_XOR)), "true");
    assert_json(scan(flags, builtin(RV_XOR)), "[false, true, false, true]");
}

static void summaries_take_several_axes(UNUSED void **state) {
    rv_array *cube = json("[[[1, 2], [3, 9]], [[9, 6], [7, 8]]]");
    assert_json(rv_summarise(cx, RV_SUM, cube, &(rv_summary_options){(int[]){2, 0}, 2, .keepdims = true}),
                "[[[18], [27]]]");
    assert_json(rv_summarise(cx, RV_MAX_OF, json("[1, 2]"), &(rv_summary_options){.axes = (int[]){0}}), "[1, 2]");
    assert_json(rv_summarise(cx, RV_ARGMAX, rv_t(cx, cube), NULL), "1");
    assert_fails(rv_summarise(cx, RV_SUM, cube, &(rv_summary_options){.axes = (int[]){2, -1}, 2}), RV_ERROR_SHAPE,
                 "sum twice");
}

static void softmax_is_stable(UNUSED void **state) {
    assert_json(rv_softmax(cx, json("[1000, 1000, -Infinity]"), -1), "[0.5, 0.5, 0.0]");
    assert_json(rv_softmax(cx, json("[[1000, NaN], [1000, 0]]"), 0), "[[0.5, NaN], [0.5, NaN]]");
    assert_json(rv_softmax(cx, json("[0, 0, 0, 0, 0, NaN]"), 0), "[NaN, NaN, NaN, NaN, NaN, NaN]");
    assert_int_equal(rv_dtype_of(rv_softmax(cx, typed(RV_F16, "[1]"), 0)), RV_F32);
}

static void bad_arguments_are_named(UNUSED void **state) {
    rv_array *v = json("[1, 2]");
    assert_fails(rv_sum(cx, v, 1), RV_ERROR_SHAPE, "sum axis 1");
    assert_fails(rv_cumsum(cx, v, -2), RV_ERROR_SHAPE, "cumsum axis -2");
    assert_fails(rv_softmax(cx, json("1"), 0), RV_ERROR_SHAPE, "softmax axis");
    assert_fails(rv_scan_axis_last(cx, json("[[1]]"), builtin(RV_ADD), 1, NULL, 1), RV_ERROR_SHAPE,
                 "scanAxisLast axis");
    assert_fails(rv_reduce_deep(cx, v, builtin(RV_ADD), -1, NULL), RV_ERROR_VALUE, "reduceDeep depth -1");
    assert_fails(fold(v, v), RV_ERROR_TYPE, "reduceAxis function");
    assert_fails(fold(NULL, builtin(RV_ADD)), RV_ERROR_VALUE, "NULL");
    assert_fails(rv_summarise(cx, (rv_summary)99, v, NULL), RV_ERROR_VALUE, "99");
    assert_null(rv_sum(NULL, NULL, 0));
}

static void a_fault_in_a_fused_chain_is_never_skipped(UNUSED void **state) {
    int32_t *numbers = guarded(40000 * sizeof(int32_t));
    for (int i = 0; i < 40000; i++) numbers[i] = i < 39999 ? 1 : INT32_MAX;
    rv_array *x = rv_wrap(cx, numbers, RV_I32, RV_DIMS(40000));
    rv_array *variables = rv_record(cx, (const char *[]){"x"}, &x, 1);
    assert_fails(rv_eval(cx, "any(x + x)", variables, NULL), RV_ERROR_OVERFLOW, "overflow");
    assert_fails(rv_eval(cx, "cumsum(x + x)", variables, NULL), RV_ERROR_OVERFLOW, "overflow");
    assert_fails(rv_eval(cx, "reduceAxis(x + x, ne)", variables, NULL), RV_ERROR_OVERFLOW, "overflow");
}

/* The sum, deviation, argmax, running sum and softmax of 3x, in one vector. */
static rv_array *digest(rv_ctx *context, rv_array *x, int axis, bool fused) {
    rv_frame frame = (fused ? rv_enter_recording : rv_enter)(context, "digest");
    x = rv_mul(context, x, rv_int(context, 3));
    rv_array *parts[] = {rv_sum(context, x, axis), rv_std(context, x, axis), rv_argmax(context, x, axis),
                         rv_cumsum(context, x, axis), rv_softmax(context, x, axis)};
    for (int i = 0; i < 5; i++) parts[i] = rv_vectorize(context, parts[i], RV_ATOMS);
    return rv_leave(context, frame, rv_concat(context, parts, 5, 0));
}

static void assert_same_bits(rv_array *a, rv_array *b) {
    assert_true(a && b && a->size == b->size && a->dtype == b->dtype);
    assert_true(memcmp(rv_data(rv_contiguous(cx, a)), rv_data(rv_contiguous(cx, b)),
                       (size_t)(a->size * rv_width(a->dtype))) == 0);
}

static void bits_do_not_depend_on_threads_fusion_or_instruction_set(UNUSED void **state) {
    const rv_dims shapes[] = {RV_DIMS(1, 600001), RV_DIMS(200003, 3), RV_DIMS(531, 1101), RV_DIMS(7, 3001, 29)};
    rv_ctx *threaded = rv_ctx_new(&(rv_options){.threads = 3}), *baseline = rv_ctx_new(NULL);
    baseline->isa = RV_ISA_BASELINE;
    for (int i = 0; i < 8; i++) {
        rv_begin(cx), rv_begin(threaded), rv_begin(baseline);
        rv_array *x = rv_random(cx, shapes[i / 2], rv_int(cx, i));
        assert_same_bits(digest(cx, x, i % 2, false), digest(threaded, x, i % 2, true));
        assert_same_bits(rv_sum(cx, x, i % 2), rv_sum(baseline, x, i % 2));
        assert_int_equal(rv_end(cx) | rv_end(threaded) | rv_end(baseline), RV_OK);
    }
    rv_ctx_free(threaded);
    rv_ctx_free(baseline);
}

static void folds_need_little_memory(UNUSED void **state) {
    rv_ctx *small = rv_ctx_new(&(rv_options){.memory_limit = 1 << 20});
    rv_array *ones = repeated(&(int64_t){1}, RV_I64, RV_DIMS(300000));
    rv_array *variables = rv_record(small, (const char *[]){"x"}, &ones, 1);
    assert_int_equal(rv_to_int(small, rv_eval(small, "sum(x + x)", variables, NULL)), 600000);
    assert_int_equal(rv_to_int(small, rv_eval(small, "reduceAll(x + x, sub)", variables, NULL)), -599996);
    assert_int_equal(rv_to_int(small, rv_reduce_axis(small, ones, opaque(subtract), 0, NULL, NULL)), -299998);
    rv_ctx_free(small);
}

static void a_table_of_numbers_is_a_matrix(UNUSED void **state) {
    rv_array *table = json("{\"a\": [1, 2], \"b\": [3, 4]}");
    rv_fn *add = builtin(RV_ADD);
    assert_json(rv_reduce_axis(cx, table, add, 0, NULL, NULL), "[3, 7]");
    assert_json(rv_scan_axis(cx, table, add, 1, NULL, RV_ATOMS), "[[1, 4], [2, 6]]");
    assert_json(rv_inner(cx, table, table, add, builtin(RV_MUL), NULL), "[[7, 15], [10, 22]]");
    assert_json(rv_outer(cx, table, json("[10]"), add, 1), "[[[11, 13]], [[12, 14]]]");
    assert_json(rv_map(cx, add, (rv_array *[]){table, json("[[10]]")}, 2), "[[11, 13], [12, 14]]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(folds_run_left_to_right),
        TEST(block_callbacks_fold_and_fail),
        TEST(ragged_data_goes_list_by_list),
        TEST(strings_fold_along_any_axis),
        TEST(atoms_are_returned_as_they_are),
        TEST(a_fold_of_nothing_gives_init_or_the_identity),
        TEST(an_empty_array_with_a_huge_axis_takes_no_time),
        TEST(the_dtype_is_the_one_that_the_accumulator_settles_on),
        TEST(a_table_of_numbers_is_a_matrix),
        TEST(init_broadcasts),
        TEST(integers_overflow_only_if_the_true_total_does),
        TEST(float_sums_do_not_drift),
        TEST(nan_wins_unless_it_is_skipped),
        TEST(any_byte_but_zero_is_true),
        TEST(summaries_take_several_axes),
        TEST(softmax_is_stable),
        TEST(bad_arguments_are_named),
        TEST(a_fault_in_a_fused_chain_is_never_skipped),
        TEST(bits_do_not_depend_on_threads_fusion_or_instruction_set),
        TEST(folds_need_little_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
