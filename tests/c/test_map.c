/* map, outer and the functions that make arrays. */
#include "support.h"

#include <math.h>

static rv_array *twice(rv_ctx *context, rv_array *const *args, UNUSED int count, UNUSED void *user) {
    return rv_list(context, (rv_array *[]){args[0], args[0]}, 2);
}

static rv_array *next_number(rv_ctx *context, UNUSED rv_array *const *args, UNUSED int count, void *calls) {
    return rv_int(context, (*(int *)calls)++);
}

static rv_array *refuse(rv_ctx *context, UNUSED rv_array *const *args, UNUSED int count, UNUSED void *user) {
    rv_raise(context, RV_ERROR_CALLBACK, "refused");
    return NULL;
}

static const char *halve(void *out, const void *const *in, size_t count, UNUSED void *user) {
    for (size_t i = 0; i < count; i++) ((float *)out)[i] = ((const float *)in[0])[i] / 2;
    return NULL;
}

static rv_array *map2(rv_fn *f, int depth, const char *a, const char *b) {
    return rv_map_deep(cx, f, depth, (rv_array *[]){json(a), json(b)}, 2);
}

static rv_array *map1(rv_fn *f, rv_array *a) { return rv_map(cx, f, &a, 1); }

static void map_broadcasts_axes_of_length_one(UNUSED void **state) {
    rv_fn *add = rv_builtin(cx, RV_ADD);
    assert_json(map2(add, RV_ATOMS, "[[1, 2]]", "[[3], [4]]"), "[[4, 5], [5, 6]]");
    assert_json(map2(add, RV_ATOMS, "[[1, 2], [3]]", "[[10]]"), "[[11, 12], [13]]");
    assert_json(map2(add, 1, "[1, 2]", "[[10, 20], [30, 40]]"), "[[11, 21], [32, 42]]");
    assert_json(map2(add, 0, "1", "[10, 20]"), "[11, 21]");
}

static void map_refuses_what_does_not_correspond(UNUSED void **state) {
    rv_fn *add = rv_builtin(cx, RV_ADD);
    assert_fails(map2(add, RV_ATOMS, "[[1, 2]]", "[1, 2]"), RV_ERROR_SHAPE, "mapDeep rank");
    assert_fails(map2(add, RV_ATOMS, "[1, [2]]", "[1, 2]"), RV_ERROR_SHAPE, "mapDeep rank");
    assert_fails(map2(add, 1, "[1, 2]", "3"), RV_ERROR_SHAPE, "mapDeep rank");
    assert_fails(map2(add, 1, "[1, 2]", "[1, 2, 3]"), RV_ERROR_SHAPE, "mapDeep [2] [3]");
    assert_fails(map2(add, -1, "[1]", "[1]"), RV_ERROR_VALUE, "depth -1");
    assert_fails(rv_map(cx, add, NULL, 0), RV_ERROR_VALUE, "map array");
    assert_fails(map1(json("1"), json("[1]")), RV_ERROR_TYPE, "map function");
}

static void map_takes_callbacks(UNUSED void **state) {
    assert_json(map1(rv_callback(cx, twice, NULL, NULL), json("[\"a\", [2]]")), "[[\"a\", \"a\"], [[2, 2]]]");
    rv_fn *half = rv_block_callback(cx, &(rv_block_fn){.call = halve, .arity = 1, .input = RV_F32, .output = RV_F32});
    assert_json(map1(half, json("[[1, 2], [3]]")), "[[0.5, 1.0], [1.5]]");
    assert_fails(map1(rv_callback(cx, refuse, NULL, NULL), json("[1]")), RV_ERROR_CALLBACK, "refused");
}

static void empty_arrays_call_nothing(UNUSED void **state) {
    rv_array *mapped = map1(rv_callback(cx, refuse, NULL, NULL), rv_zeros(cx, RV_DIMS(1000000000000, 0), RV_F32));
    assert_json(rv_shape(cx, mapped), "[1000000000000, 0]");
    assert_int_equal(rv_dtype_of(mapped), RV_I64);
}

static void the_scalar_stays_whole_and_weak(UNUSED void **state) {
    rv_fn *mul = rv_builtin(cx, RV_MUL);
    assert_json(rv_map_scalar(cx, json("[1, [2, 3]]"), mul, rv_int(cx, 2), RV_ATOMS), "[2, [4, 6]]");
    assert_json(rv_map_scalar(cx, json("[1, 2]"), mul, json("[10, 20]"), RV_ATOMS), "[[10, 20], [20, 40]]");
    assert_int_equal(rv_dtype_of(rv_map_scalar(cx, typed(RV_F32, "[1]"), mul, rv_float(cx, 0.5), RV_ATOMS)), RV_F32);
}

static void outer_nests_b_inside_a(UNUSED void **state) {
    rv_fn *sub = rv_builtin(cx, RV_SUB);
    assert_json(rv_outer(cx, json("[10, [20]]"), json("[1, 2]"), sub, RV_ATOMS), "[[9, 8], [[19, 18]]]");
    assert_json(rv_outer(cx, json("[[1, 2], [3, 4]]"), json("[[1, 1]]"), sub, 1), "[[[0, 1]], [[2, 3]]]");
    rv_array *deep = rv_zeros(cx, RV_DIMS(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1), RV_I32);
    assert_fails(rv_outer(cx, deep, deep, sub, RV_ATOMS), RV_ERROR_LIMIT, "outer 34");
}

static void generate_and_iterate_go_in_order(UNUSED void **state) {
    int calls = 0;
    rv_fn *counter = rv_callback(cx, next_number, &calls, NULL);
    assert_json(rv_generate(cx, counter, RV_DIMS(2, 3)), "[[0, 1, 2], [3, 4, 5]]");
    assert_json(rv_generate(cx, counter, (rv_dims){0}), "6");
    assert_json(rv_iterate(cx, counter, rv_int(cx, -1), RV_DIMS(3)), "[-1, 7, 8]");
    assert_fails(rv_generate(cx, counter, RV_DIMS(1000000, 1000000)), RV_ERROR_MEMORY, "generate");
    assert_fails(rv_iterate(cx, counter, rv_int(cx, 0), RV_DIMS(-1)), RV_ERROR_SHAPE, "iterate -1");
    assert_int_equal(calls, 9); /* none for the two that were refused */
    assert_json(rv_iterate(cx, rv_callback(cx, twice, NULL, NULL), rv_int(cx, 1), RV_DIMS(1, 3)),
                "[[1, [1, 1], [[1, 1], [1, 1]]]]");
}

static void arange_counts_exactly(UNUSED void **state) {
    assert_json(rv_arange(cx, NULL, rv_int(cx, 3), NULL), "[0, 1, 2]");
    assert_json(rv_arange(cx, rv_int(cx, 3), rv_int(cx, 0), rv_int(cx, -2)), "[3, 1]");
    assert_json(rv_arange(cx, rv_int(cx, 3), rv_int(cx, 0), NULL), "[]");
    assert_json(rv_arange(cx, NULL, rv_int(cx, 1), rv_float(cx, 0.25)), "[0.0, 0.25, 0.5, 0.75]");
    assert_json(rv_arange(cx, NULL, rv_int(cx, 1), rv_float(cx, INFINITY)), "[0.0]");
    assert_json(rv_arange(cx, rv_int(cx, INT64_MIN), rv_int(cx, INT64_MAX), rv_int(cx, INT64_MAX)),
                "[-9223372036854775808, -1, 9223372036854775806]");
    assert_fails(rv_arange(cx, NULL, rv_int(cx, 1), rv_int(cx, 0)), RV_ERROR_VALUE, "arange step");
    assert_fails(rv_arange(cx, NULL, rv_float(cx, NAN), NULL), RV_ERROR_VALUE, "arange NaN");
    assert_fails(rv_arange(cx, NULL, json("[1, 2]"), NULL), RV_ERROR_TYPE, "arange [2]");
    assert_fails(rv_arange(cx, NULL, rv_float(cx, 1e15), NULL), RV_ERROR_MEMORY, "arange");
}

static void zeros_checks_its_arguments(UNUSED void **state) {
    assert_json(rv_zeros(cx, RV_DIMS(2, 1), RV_F16), "[[0.0], [0.0]]");
    assert_fails(rv_zeros(cx, RV_DIMS(2), RV_ANY), RV_ERROR_TYPE, "zeros dtype");
    assert_fails(rv_zeros(cx, RV_DIMS(2, -3), RV_U8), RV_ERROR_SHAPE, "zeros -3");
}

static bool same(rv_array *a, rv_array *b) { return rv_to_bool(cx, rv_equals_deep(cx, (rv_array *[]){a, b}, 2)); }

static void random_repeats_only_with_a_seed(UNUSED void **state) {
    rv_dims shape = RV_DIMS(500000);
    rv_array *seeded = rv_random(cx, shape, rv_int(cx, 7));
    rv_ctx *threaded = rv_ctx_new(&(rv_options){.threads = 3});
    assert_true(same(seeded, rv_random(threaded, shape, rv_float(threaded, 7))));
    rv_ctx_free(threaded);
    assert_false(same(seeded, rv_random(cx, shape, rv_uint(cx, UINT64_MAX))));
    assert_false(same(rv_random(cx, RV_DIMS(4), NULL), rv_random(cx, RV_DIMS(4), NULL)));
    assert_fails(rv_random(cx, shape, rv_float(cx, 0.5)), RV_ERROR_TYPE, "random 0.5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(map_broadcasts_axes_of_length_one),
        TEST(map_refuses_what_does_not_correspond),
        TEST(map_takes_callbacks),
        TEST(empty_arrays_call_nothing),
        TEST(the_scalar_stays_whole_and_weak),
        TEST(outer_nests_b_inside_a),
        TEST(generate_and_iterate_go_in_order),
        TEST(arange_counts_exactly),
        TEST(zeros_checks_its_arguments),
        TEST(random_repeats_only_with_a_seed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
