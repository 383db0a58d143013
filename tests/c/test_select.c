/* Masks, indices, subarray, set, brackets and replicateAxis. */
#include "support.h"

#include "array/value.h"
#include "ops/select/update.h"

#include <string.h>

#define LIST_OF(type, ...) (type[]){__VA_ARGS__}, RV_COUNT(((type[]){__VA_ARGS__}))
#define SELECTORS(...) LIST_OF(rv_array *, __VA_ARGS__)
#define BRACKETS(...) LIST_OF(rv_subscript, __VA_ARGS__)

static const rv_subscript all = {.kind = RV_SLICE}, new_axis = {.kind = RV_NEW_AXIS}, dots = {.kind = RV_ELLIPSIS};

static rv_subscript at(const char *text) { return (rv_subscript){.kind = RV_AT, .at = json(text)}; }

static rv_subscript slice(const char *start, const char *stop, const char *step) {
    return (rv_subscript){.kind = RV_SLICE, .start = json(start), .stop = json(stop), .step = json(step)};
}

static rv_array *matrix(void) { return json("[[1, 2, 3], [4, 5, 6]]"); }
static rv_array *words(void) { return json("[[\"a\", \"b\"], [\"c\", \"d\"]]"); }
static rv_array *ragged(void) { return json("[[1, 2, 3], [4], [5, 6]]"); }
static rv_array *weak(rv_array *x) {
    x->weak = true;
    return x;
}

static rv_array *is_odd(rv_ctx *context, rv_array *const *args, UNUSED int count, void *argument) {
    return rv_mod(context, args[*(int *)argument], rv_int(context, 2));
}

static rv_fn *odd_items(void) {
    static int argument = 0;
    return rv_callback(cx, is_odd, &argument, NULL);
}

static rv_fn *odd_indices(void) {
    static int argument = 1;
    return rv_callback(cx, is_odd, &argument, NULL);
}

static void masks_select(UNUSED void **state) {
    assert_json(rv_boolean_mask(cx, matrix(), json("[true, false, true]"), -1), "[[1, 3], [4, 6]]");
    assert_json(rv_boolean_mask(cx, matrix(), json("[[false, true, false], [true, false, true]]"), 0), "[2, 4, 6]");
    assert_json(rv_boolean_mask(cx, words(), json("[[false, true], [true, false]]"), 0), "[\"b\", \"c\"]");
    assert_json(rv_boolean_mask(cx, ragged(), json("[true, true, false]"), 0), "[[1, 2, 3], [4]]");
    assert_json(rv_shape(cx, rv_boolean_mask(cx, words(), json("[false, false]"), 0)), "[0, 2]");
    assert_json(rv_boolean_mask(cx, json("[]"), json("[]"), 0), "[]");
    rv_array *bytes = rv_wrap(cx, (uint8_t[]){2, 0, 128}, RV_BOOL, RV_DIMS(3));
    assert_json(rv_boolean_mask(cx, json("[7, 8, 9]"), bytes, 0), "[7, 9]");

    assert_fails(rv_boolean_mask(cx, matrix(), json("[1, 0]"), 0), RV_ERROR_TYPE, "booleanMask bool i64");
    assert_fails(rv_boolean_mask(cx, matrix(), json("true"), 0), RV_ERROR_TYPE, "rank");
    assert_fails(rv_boolean_mask(cx, matrix(), json("[true, true]"), 1), RV_ERROR_SHAPE, "[2] [3]");
    assert_fails(rv_boolean_mask(cx, matrix(), json("[true, true]"), 2), RV_ERROR_SHAPE, "axis 2");
    assert_fails(rv_boolean_mask(cx, json("5"), json("[true]"), 0), RV_ERROR_SHAPE, "5");
    assert_fails(rv_boolean_mask(cx, NULL, json("[true]"), 0), RV_ERROR_VALUE, "NULL");
}

static void masks_update(UNUSED void **state) {
    rv_array *x = matrix(), *ends = json("[true, false, true]");
    assert_json(rv_boolean_mask_update(cx, x, ends, json("[8, 9]"), 1, false), "[[8, 2, 9], [8, 5, 9]]");
    assert_json(rv_boolean_mask_update(cx, x, ends, json("[[8], [9]]"), 1, true), "[[8, 2, 8], [9, 5, 9]]");
    assert_json(rv_boolean_mask_update(cx, x, json("[false, true]"), json("7.0"), 0, true), "[[1, 2, 3], [7, 7, 7]]");
    assert_json(x, "[[1, 2, 3], [4, 5, 6]]");
    assert_json(rv_boolean_mask_update(cx, words(), json("[true, true]"), json("[\"x\", \"y\"]"), 0, true),
                "[[\"x\", \"y\"], [\"x\", \"y\"]]");
    assert_json(
        rv_boolean_mask_update(cx, words(), json("[[false, true], [true, false]]"), json("[1, null]"), 0, false),
        "[[\"a\", 1], [null, \"d\"]]");
    assert_json(rv_boolean_mask_update(cx, ragged(), ends, json("[[7], [8, 9]]"), 0, true), "[[7], [4], [8, 9]]");

    assert_fails(rv_boolean_mask_update(cx, x, ends, json("[[8], [9]]"), 1, false), RV_ERROR_SHAPE, "[2, 1] 2]");
    assert_fails(rv_boolean_mask_update(cx, x, ends, json("0"), 1, false), RV_ERROR_SHAPE, "broadcast");
    assert_fails(rv_boolean_mask_update(cx, x, ends, json("[7, 8, 9]"), 1, true), RV_ERROR_SHAPE, "[3] [2, 2]");
    assert_null(rv_boolean_mask_update(cx, x, ends, json("2.5"), 1, true));
    assert_fails(0, rv_error(cx), "booleanMaskUpdate 2.5 cast");
    assert_fails(rv_boolean_mask_update(cx, x, ends, json("\"a\""), 1, true), RV_ERROR_TYPE, "string");
}

static void nonzero_lists_coordinates(UNUSED void **state) {
    assert_json(rv_nonzero(cx, json("[0, 0.5, NaN, -0.0]")), "[1, 2]");
    assert_json(rv_nonzero(cx, json("[[[0, 1], [0, 0]], [[0, 0], [0, 0]], [[0, 0], [1, 1]]]")),
                "[[0, 0, 1], [2, 1, 0], [2, 1, 1]]");
    assert_json(rv_shape(cx, rv_nonzero(cx, json("5"))), "[1, 0]");
    assert_fails(rv_nonzero(cx, ragged()), RV_ERROR_SHAPE, "nonzero ragged");
}

static void counts_replicate(UNUSED void **state) {
    rv_array *v = json("[1, 2, 3]");
    assert_json(rv_replicate_axis(cx, matrix(), json("[0, 2, 1]"), 1, NULL), "[[2, 2, 3], [5, 5, 6]]");
    assert_json(rv_replicate_axis(cx, matrix(), json("[-1, 1, 0]"), 0, NULL), "[[0, 0, 0], [1, 2, 3]]");
    assert_json(rv_replicate_axis(cx, v, json("[1, -2, 1]"), 0, json("0.5")), "[1.0, 0.5, 0.5, 3.0]");
    assert_json(rv_replicate_axis(cx, v, json("[true, false, true]"), 0, NULL), "[1, 3]");
    assert_json(rv_replicate_axis(cx, v, json("[2.0]"), 0, NULL), "[1, 1, 2, 2, 3, 3]");
    assert_json(rv_replicate_axis(cx, v, json("-1"), 0, json("9")), "[9, 9, 9]");
    assert_json(rv_replicate_axis(cx, json("[]"), json("[-2]"), 0, NULL), "[0, 0]");
    assert_json(rv_replicate_axis(cx, words(), json("[-1, 1]"), 1, NULL), "[[\"\", \"b\"], [\"\", \"d\"]]");
    assert_json(rv_replicate_axis(cx, json("[[1], [2, 3]]"), json("2"), -1, NULL), "[[1, 1], [2, 2, 3, 3]]");

    assert_fails(rv_replicate_axis(cx, v, json("[1, 1]"), 0, NULL), RV_ERROR_SHAPE, "replicateAxis 2 3");
    assert_fails(rv_replicate_axis(cx, v, matrix(), 0, NULL), RV_ERROR_SHAPE, "vector");
    assert_fails(rv_replicate_axis(cx, v, json("0.5"), 0, NULL), RV_ERROR_TYPE, "0.5");
    assert_fails(rv_replicate_axis(cx, json("[[1], 2]"), json("2"), 1, NULL), RV_ERROR_SHAPE, "axis");
    const char *huge[] = {"1000000000000", "9223372036854775807", "[9223372036854775807, 9223372036854775807, 2]",
                          "[1, -9223372036854775808, 1]", "-9223372036854775808"};
    for (int i = 0; i < RV_COUNT(huge); i++)
        assert_fails(rv_replicate_axis(cx, v, json(huge[i]), 0, NULL), RV_ERROR_MEMORY, "replicateAxis");
}

static void indices_gather(UNUSED void **state) {
    assert_json(rv_at_array(cx, json("[1, 2, 3]"), json("[[0, 1], [2, -1]]")), "[[1, 2], [3, 3]]");
    assert_json(rv_at_array(cx, json("[\"no\", \"yes\"]"), json("[[true], [false]]")), "[[\"yes\"], [\"no\"]]");
    assert_json(rv_at_array(cx, json("[7, 8]"), json("[1, [0, 1.0]]")), "[8, [7, 8]]");
    assert_json(rv_gather(cx, matrix(), json("[[2], [0]]"), 1), "[[[3], [1]], [[6], [4]]]");
    assert_json(rv_gather(cx, ragged(), json("-1"), 1), "[3, 4, 6]");
    assert_json(rv_gather_along(cx, matrix(), json("[[2], [-3]]"), 1), "[[3], [4]]");
    assert_json(rv_gather_along(cx, words(), json("[[1, 0]]"), 0), "[[\"c\", \"b\"]]");

    assert_fails(rv_at_array(cx, json("[1, 2]"), json("[0, -3]")), RV_ERROR_INDEX, "atArray -3 2");
    assert_fails(rv_at_array(cx, json("[]"), json("[0]")), RV_ERROR_INDEX, "0");
    assert_fails(rv_at_array(cx, json("[[], []]"), json("[2]")), RV_ERROR_INDEX, "2");
    assert_fails(rv_at_array(cx, json("[1, 2]"), json("[18446744073709551615]")), RV_ERROR_OVERFLOW, "atArray");
    assert_fails(rv_gather(cx, matrix(), json("[true, false]"), 0), RV_ERROR_TYPE, "gather bool");
    assert_fails(rv_gather_along(cx, matrix(), json("[[true]]"), 0), RV_ERROR_TYPE, "gatherAlong bool");
    assert_fails(rv_gather_along(cx, matrix(), json("[[0, 0]]"), 0), RV_ERROR_SHAPE, "[1, 2] [2, 3]");
    assert_fails(rv_gather_along(cx, matrix(), json("[[3]]"), 1), RV_ERROR_INDEX, "3");
}

static void selectors_apply_each_on_its_own(UNUSED void **state) {
    assert_json(rv_subarray(cx, matrix(), SELECTORS(json("[1, 0]"), json("[true, false, true]"))), "[[4, 6], [1, 3]]");
    assert_json(rv_subarray(cx, ragged(), SELECTORS(NULL, json("[0, -1]"))), "[[1, 3], [4, 4], [5, 6]]");
    assert_json(rv_subarray(cx, matrix(), SELECTORS(json("null"), odd_items())), "[[1, 3], [5]]");
    assert_json(rv_subarray(cx, words(), SELECTORS(odd_indices(), json("0"))), "[\"c\"]");
    assert_json(rv_subarray(cx, json("[1.5, NaN]"), SELECTORS(rv_builtin(cx, RV_IS_FINITE))), "[1.5]");
    assert_json(rv_subarray(cx, json("[3, 0, 9]"), SELECTORS(rv_builtin(cx, RV_GT))), "[3, 9]");
    assert_json(rv_shape(cx, rv_subarray(cx, matrix(), SELECTORS(json("[]"), odd_items()))), "[0, 0]");
    assert_json(rv_subarray(cx, json("5"), NULL, 0), "5");

    assert_fails(rv_subarray(cx, matrix(), SELECTORS(odd_items())), RV_ERROR_TYPE, "subarray bool [3]");
    assert_fails(rv_subarray(cx, matrix(), SELECTORS(NULL, NULL, NULL)), RV_ERROR_INDEX, "many [2, 3]");
    assert_fails(rv_subarray(cx, ragged(), SELECTORS(NULL, json("1"))), RV_ERROR_INDEX, "1");
    assert_fails(rv_subarray(cx, matrix(), NULL, -1), RV_ERROR_LIMIT, "-1");
}

static void set_matches_from_the_leading_axis(UNUSED void **state) {
    rv_array *x = matrix(), *zero = json("0");
    assert_json(rv_set(cx, x, NULL, 0, json("[7, 8]"), RV_ATOMS), "[[7, 7, 7], [8, 8, 8]]");
    assert_json(rv_set(cx, x, SELECTORS(zero, json("[1, 1]")), json("[7, 8]"), RV_ATOMS), "[[1, 8, 3], [4, 5, 6]]");
    assert_json(rv_set(cx, x, SELECTORS(zero, zero), json("[7]"), RV_ATOMS), "[[[7], 2, 3], [4, 5, 6]]");
    assert_json(rv_set(cx, x, SELECTORS(zero), json("7"), 1), "[7, [4, 5, 6]]");
    assert_json(rv_set(cx, x, SELECTORS(zero), json("[7, 8, 9]"), 1), "[[7, 8, 9], [4, 5, 6]]");
    assert_json(rv_set(cx, x, SELECTORS(NULL, odd_items()), json("[0, 9]"), RV_ATOMS), "[[0, 2, 0], [4, 9, 6]]");
    assert_json(rv_set(cx, x, SELECTORS(NULL, rv_builtin(cx, RV_IS_FINITE)), zero, 2), "[[0, 0, 0], [0, 0, 0]]");
    assert_json(rv_set(cx, ragged(), SELECTORS(json("[0, 2]")), zero, RV_ATOMS), "[[0, 0, 0], [4], [0, 0]]");
    assert_json(rv_set(cx, json("[1, 2]"), SELECTORS(zero), json("\"a\""), RV_ATOMS), "[\"a\", 2]");
    assert_json(rv_set(cx, json("[1, 2]"), SELECTORS(zero), json("0.5"), RV_ATOMS), "[0.5, 2.0]");
    assert_int_equal(rv_dtype_of(rv_set(cx, typed(RV_U8, "[1]"), SELECTORS(zero), rv_int(cx, 7), RV_ATOMS)), RV_U8);
    assert_int_equal(rv_dtype_of(rv_set(cx, json("[null, 2]"), SELECTORS(zero), zero, RV_ATOMS)), RV_I64);

    assert_fails(rv_set(cx, x, SELECTORS(NULL), json("[7, 8, 9]"), RV_ATOMS), RV_ERROR_SHAPE, "set [3] [2, 3]");
    assert_fails(rv_set(cx, words(), SELECTORS(NULL), json("[7, 8, 9]"), RV_ATOMS), RV_ERROR_SHAPE, "3 2");
    assert_fails(rv_set(cx, x, SELECTORS(zero, zero), zero, 1), RV_ERROR_VALUE, "depth 1");
    assert_fails(rv_set(cx, x, NULL, 0, zero, -1), RV_ERROR_VALUE, "negative");
    assert_fails(rv_set(cx, typed(RV_U8, "[1]"), SELECTORS(zero), rv_int(cx, 300), RV_ATOMS), RV_ERROR_OVERFLOW,
                 "cast");
}

static void brackets_index_as_in_numpy(UNUSED void **state) {
    rv_array *x = matrix();
    assert_json(rv_index(cx, x, BRACKETS(dots, slice("null", "null", "-2"), new_axis)), "[[[3], [1]], [[6], [4]]]");
    assert_json(rv_index(cx, x, BRACKETS(at("-1"), at("[2.0, 0]"))), "[6, 4]");
    assert_json(rv_index(cx, x, BRACKETS(slice("-9", "9", "9223372036854775807"))), "[[1, 2, 3]]");
    assert_json(rv_index(cx, x, BRACKETS(slice("9", "-9", "-9223372036854775808"))), "[[4, 5, 6]]");
    assert_json(rv_index(cx, ragged(), BRACKETS(dots, slice("1", "null", "null"))), "[[2, 3], [], [6]]");
    assert_json(rv_index(cx, words(), BRACKETS(new_axis, all, at("1"))), "[[\"b\", \"d\"]]");
    assert_ptr_equal(rv_data(rv_index(cx, x, BRACKETS(all, slice("1", "2", "1")))), (const int64_t *)rv_data(x) + 1);

    assert_fails(rv_index(cx, x, BRACKETS(at("[0]"), at("[0]"))), RV_ERROR_INDEX, "subarray gatherAlong");
    assert_fails(rv_index(cx, x, BRACKETS(dots, dots)), RV_ERROR_INDEX, "...");
    assert_fails(rv_index(cx, x, BRACKETS(slice("0", "1", "0"))), RV_ERROR_VALUE, "step");
    assert_fails(rv_index(cx, x, BRACKETS(at("0.5"))), RV_ERROR_TYPE, "0.5");
    assert_fails(rv_index(cx, x, BRACKETS(at("true"))), RV_ERROR_TYPE, "mask");
    assert_fails(rv_index(cx, json("\"text\""), BRACKETS(at("0"))), RV_ERROR_INDEX, "text");
    rv_subscript new_axes[RV_MAX_RANK];
    for (int i = 0; i < RV_MAX_RANK; i++) new_axes[i] = new_axis;
    assert_fails(rv_index(cx, x, new_axes, RV_MAX_RANK), RV_ERROR_LIMIT, "32");
}

static void only_weak_indices_keep_a_value_weak(UNUSED void **state) {
    rv_array *x = weak(json("[0.5, 1.5]")), *strong = typed(RV_I32, "1");
    assert_true(rv_index(cx, x, BRACKETS({RV_AT, .at = rv_int(cx, 0)}))->weak);
    assert_true(rv_index(cx, x, BRACKETS(at("[true, false]")))->weak);
    assert_false(rv_index(cx, x, BRACKETS({RV_AT, .at = strong}))->weak);
    assert_false(rv_index(cx, x, BRACKETS({RV_SLICE, .stop = strong}))->weak);
    assert_false(rv_at_array(cx, x, rv_int(cx, 0))->weak);
    assert_false(rv_index_update_in_place(cx, x, BRACKETS(all), rv_int(cx, 1))->weak);
}

static void brackets_assign(UNUSED void **state) {
    assert_json(rv_index_update(cx, matrix(), BRACKETS(all), json("[7, 8, 9]")), "[[7, 8, 9], [7, 8, 9]]");
    assert_json(rv_index_update(cx, words(), BRACKETS(at("0")), json("null")), "[[null, null], [\"c\", \"d\"]]");
    assert_json(rv_index_update(cx, words(), BRACKETS(new_axis), json("[1, 2]")), "[[1, 2], [1, 2]]");
    assert_json(rv_index_update(cx, words(), BRACKETS(at("[[1], [0]]"), at("0")), json("[[1], [2]]")),
                "[[2, \"b\"], [1, \"d\"]]");
    assert_json(rv_index_update(cx, ragged(), BRACKETS(at("0")), json("[7, 8]")), "[[7, 8], [4], [5, 6]]");
    assert_json(rv_index_update(cx, ragged(), BRACKETS(all, at("-1")), json("0")), "[[1, 2, 0], [0], [5, 0]]");
    assert_fails(rv_index_update(cx, matrix(), BRACKETS(at("0"), at("0")), json("[1]")), RV_ERROR_SHAPE, "[1] []");
    assert_fails(rv_index_update(cx, typed(RV_U8, "[1]"), BRACKETS(at("0")), json("-1")), RV_ERROR_OVERFLOW, "cast");
}

static void records_have_fields_and_columns(UNUSED void **state) {
    rv_array *t = json("{\"n\": [1, 2], \"s\": [\"a\", \"b\"]}");
    assert_json(rv_index(cx, t, BRACKETS(at("\"n\""))), "[1, 2]");
    assert_json(rv_index(cx, t, BRACKETS(at("[false, true]"))), "{\"n\": [2], \"s\": [\"b\"]}");
    assert_json(rv_index(cx, t, BRACKETS(at("0"))), "{\"n\": 1, \"s\": \"a\"}");
    assert_json(rv_index_update(cx, t, BRACKETS(at("\"s\"")), json("0")), "{\"n\": [1, 2], \"s\": 0}");
    assert_json(rv_index_update(cx, json("{}"), BRACKETS(at("\"k\"")), json("0")), "{\"k\": 0}");
    assert_json(rv_gather(cx, json("{\"a\": [1, 2], \"b\": [3, 4]}"), json("1"), 0), "[2, 4]");
    assert_fails(rv_index(cx, t, BRACKETS(at("\"z\""))), RV_ERROR_INDEX, "z");
    assert_fails(rv_index(cx, t, BRACKETS(at("\"n\\u0000\""))), RV_ERROR_INDEX, "field");
    assert_fails(rv_index(cx, json("{\"k\": 1}"), BRACKETS(all)), RV_ERROR_INDEX, "column \"k\"");
    assert_fails(rv_index_update(cx, t, BRACKETS(at("0")), json("0")), RV_ERROR_TYPE, "field");
}

/* Whether the assignment reused x. The caller's scope holds the only reference to it. */
static bool overwrites(rv_array *x, const rv_subscript *subscripts, int count, const char *value,
                       const char *expected) {
    rv_begin(cx);
    rv_array *result = rv_index_update_in_place(cx, x, subscripts, count, json(value));
    assert_json(result, expected);
    rv_end(cx);
    return result == x;
}

static void updates_reuse_what_nobody_else_sees(UNUSED void **state) {
    assert_true(overwrites(json("[1, 2]"), BRACKETS(at("0")), "7", "[7, 2]"));
    assert_true(overwrites(json("[1, 2]"), BRACKETS(at("[false, true]")), "7", "[1, 7]"));
    assert_true(overwrites(json("[null, null, null]"), BRACKETS(at("1")), "7", "[null, 7, null]"));
    assert_true(overwrites(json("[1, 2, null]"), BRACKETS(at("0")), "7", "[7, 2, null]"));
    assert_false(overwrites(json("[1, null]"), BRACKETS(at("1")), "7", "[1, 7]"));
    assert_false(overwrites(json("[9007199254740993, 0.5]"), BRACKETS(at("0")), "1", "[1.0, 0.5]"));

    rv_array *rows = ragged(), *first = rows->cells[0];
    assert_true(overwrites(rows, BRACKETS(at("0"), at("1")), "7", "[[1, 7, 3], [4], [5, 6]]"));
    assert_ptr_equal(rows->cells[0], first);
    rv_array *held = rv_item(cx, rows, 0);
    assert_true(overwrites(rows, BRACKETS(at("0"), at("1")), "8", "[[1, 8, 3], [4], [5, 6]]"));
    assert_json(held, "[1, 7, 3]");

    rv_array *x = json("[1, 2, 3]"), *front = rv_index(cx, x, BRACKETS(slice("0", "2", "1")));
    assert_json(rv_index_update_in_place(cx, x, BRACKETS(slice("1", "3", "1")), front), "[1, 1, 2]");
    assert_json(front, "[1, 2]");
    x = json("[1, 2, 0]");
    assert_json(rv_index_update_in_place(cx, x, BRACKETS({RV_AT, .at = x}), x), "[0, 1, 2]");
    x = json("[null]");
    assert_json(rv_set_in_place(cx, x, SELECTORS(json("0")), x, RV_ATOMS), "[[null]]");
    x = json("[1, 2]");
    assert_ptr_equal(rv_set_in_place(cx, x, SELECTORS(json("0")), json("7"), RV_ATOMS), x);
}

static bool always(UNUSED void *user) { return true; }

static void a_failed_update_changes_nothing(UNUSED void **state) {
    rv_array *x = typed(RV_U8, "[1, 2, 3]");
    assert_fails(rv_index_update_in_place(cx, x, BRACKETS(at("[0, 3]")), json("9")), RV_ERROR_INDEX, "3");
    assert_fails(rv_index_update_in_place(cx, x, BRACKETS(all), json("[9, 9, 256]")), RV_ERROR_OVERFLOW, "256");
    assert_json(x, "[1, 2, 3]");

    x = rv_cast(cx, rv_arange(cx, NULL, rv_int(cx, 1 << 20), NULL), RV_F32);
    rv_array *zero = typed(RV_F32, "0");
    cx->interrupted = always;
    assert_ptr_equal(rv_index_update_in_place(cx, x, BRACKETS(all), zero), x);
    cx->interrupted = NULL;
    assert_json(rv_nonzero(cx, x), "[]");
}

static void empty_arrays_may_have_a_huge_axis(UNUSED void **state) {
    rv_array *x = rv_zeros(cx, RV_DIMS(1000000000000, 0), RV_U8), *none = json("[]");
    assert_json(rv_shape(cx, rv_boolean_mask(cx, x, none, 1)), "[1000000000000, 0]");
    assert_json(rv_shape(cx, rv_boolean_mask_update(cx, x, none, json("1"), 1, true)), "[1000000000000, 0]");
    assert_json(rv_shape(cx, rv_replicate_axis(cx, x, json("3"), 0, NULL)), "[3000000000000, 0]");
    assert_json(rv_shape(cx, rv_at_array(cx, x, json("[5, -5]"))), "[2, 0]");
    assert_json(rv_shape(cx, rv_set(cx, x, SELECTORS(NULL), json("0.5"), RV_ATOMS)), "[1000000000000, 0]");
    assert_json(rv_shape(cx, rv_nonzero(cx, x)), "[0, 2]");
}

enum { LARGE_RESULTS = 7 };

/* Large enough for threads, and for the stores around the cache. */
static void make_large_results(rv_ctx *context, rv_array **results) {
    const int64_t length = 1600003;
    rv_array *uniform = rv_random(context, RV_DIMS(length), rv_int(context, 1)), *x = rv_cast(context, uniform, RV_F32);
    rv_array *mask = rv_lt(context, uniform, rv_float(context, 0.4));
    rv_array *indices = rv_cast(context, rv_mul(context, uniform, rv_int(context, length)), RV_I32);
    results[0] = rv_boolean_mask(context, x, mask, 0);
    results[1] = rv_boolean_mask_update(context, x, mask, rv_neg(context, results[0]), 0, true);
    results[2] = rv_where(context, mask, rv_neg(context, x), x);
    results[3] = rv_at_array(context, x, rv_nonzero(context, mask));
    results[4] = rv_replicate_axis(context, x, rv_cast(context, mask, RV_U8), 0, NULL);
    results[5] = rv_at_array(context, x, indices);
    results[6] = rv_gather_along(context, x, indices, 0);
}

static void assert_same_bits(rv_array *a, rv_array *b) {
    assert_true(a && b && a->size == b->size && a->dtype == b->dtype);
    assert_int_equal(memcmp(a->data, b->data, a->size * rv_width(a->dtype)), 0);
}

static void threads_give_the_same_bits(UNUSED void **state) {
    rv_ctx *crew = rv_ctx_new(&(rv_options){.threads = 3});
    rv_array *alone[LARGE_RESULTS], *together[LARGE_RESULTS];
    make_large_results(cx, alone);
    make_large_results(crew, together);
    for (int i = 0; i < LARGE_RESULTS; i++) assert_same_bits(alone[i], together[i]);
    assert_same_bits(alone[1], alone[2]);
    assert_same_bits(alone[0], alone[3]);
    assert_same_bits(alone[0], alone[4]);
    assert_same_bits(alone[5], alone[6]);
    rv_ctx_free(crew);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(masks_select),
        TEST(masks_update),
        TEST(nonzero_lists_coordinates),
        TEST(counts_replicate),
        TEST(indices_gather),
        TEST(selectors_apply_each_on_its_own),
        TEST(set_matches_from_the_leading_axis),
        TEST(brackets_index_as_in_numpy),
        TEST(only_weak_indices_keep_a_value_weak),
        TEST(brackets_assign),
        TEST(records_have_fields_and_columns),
        TEST(updates_reuse_what_nobody_else_sees),
        TEST(a_failed_update_changes_nothing),
        TEST(empty_arrays_may_have_a_huge_axis),
        TEST(threads_give_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
