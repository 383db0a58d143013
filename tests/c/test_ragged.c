/* Rows, groups and Arrow from C: what they cost, what threads may share, and who releases what. */
#include "support.h"

#include "array/packed.h"
#include "ops/arrow/arrow.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void rows_and_groups_have_c_functions(UNUSED void **state) {
    rv_array *rows = rv_partition(cx, json("[3, -1, 2]"), json("[2, 0, 1]"));
    assert_json(rv_lengths(cx, rows), "[2, 0, 1]");
    assert_json(rv_sum(cx, rv_mul(cx, rows, rows), 1), "[10, 0, 4]");
    assert_json(rv_item(cx, rows, -1), "[2]");
    assert_fails(rv_max_of(cx, rows, 1), RV_ERROR_VALUE, "row 1 empty");
    assert_json(rv_shape(cx, rv_ragged(cx, json("[[1], [2]]"))), "[2]");
    assert_json(rv_scatter(cx, json("[0, 0]"), json("[1, 1]"), json("[2, 3]"), rv_builtin(cx, RV_ADD)), "[0, 5]");
    assert_json(rv_field(cx, rv_groups(cx, json("[7, 3, 7]")), "counts"), "[1, 2]");
    assert_json(rv_field(cx, rv_group_by(cx, json("[1, 2, 4]"), json("[7, 3, 7]")), "values"), "[[2], [1, 4]]");
}

static void json_loads_as_offsets(UNUSED void **state) {
    const char *rows[][2] = {{"[]", "[1.5, 2.5]"}, {"[true]", "[]"}, {"[[1, 2]]", "[]"}, {"[[1], []]", "[[2, 3]]"}};
    for (int kind = 0; kind < 4; kind++) {
        char text[2000];
        int used = 0;
        for (int i = 0; i < 40; i++) used += snprintf(text + used, 40, "%s%s", i ? ", " : "[", rows[kind][i % 3 == 2]);
        snprintf(text + used, 2, "]");
        rv_array *list = json(text);
        assert_true(rv_is_packed(list));
        assert_json(list, text);
        assert_int_equal(list->cell_count, 0);
    }
}

static void rows_cost_their_values_and_offsets(UNUSED void **state) {
    enum { ROWS = 1000000 };
    rv_ctx *small = rv_ctx_new(&(rv_options){.memory_limit = 60 * ROWS});
    rv_array *result = rv_eval(small,
                               "n = arange(1000000) % 3; r = partition(ones([sum(n)], 'f32'), n)\n"
                               "sum(sum(sort(r[r > 0] * 2), axis=1))",
                               NULL, NULL);
    assert_string_equal(rv_error(small) ? rv_message(small) : "", "");
    assert_int_equal(rv_to_int(small, result), 2 * (ROWS - 1));
    rv_ctx_free(small);
}

static void *use_rows(void *rows) {
    rv_ctx *own = rv_ctx_new(NULL);
    rv_array *program = rv_compile(own, "r => sum(lengths(r[r > 0])) + size(unique(r)) + sum(first(r))");
    bool is_right = rv_to_int(own, rv_call(own, program, (rv_array *[]){rows}, 1)) == 2999 + 3000;
    rv_ctx_free(own);
    return is_right ? rows : NULL;
}

static void threads_may_unpack_one_kept_value(UNUSED void **state) {
    for (int round = 0; round < 10; round++) {
        rv_array *rows = rv_keep(cx, rv_eval(cx, "partition(arange(3000), arange(3000) % 3)", NULL, NULL));
        pthread_t threads[3];
        for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, use_rows, rows);
        for (int i = 0; i < 3; i++) {
            void *answer = NULL;
            pthread_join(threads[i], &answer);
            assert_ptr_equal(answer, rows);
        }
        rv_release(rows);
    }
}

static void arrow_round_trips(UNUSED void **state) {
    const char *text = "{\"a\": [[1, 2], [], null], \"b\": [\"x\", null, \"\"], \"c\": [[true], [false], [true]]}";
    rv_arrow_schema schema;
    rv_arrow_array array;
    rv_arrow_stream stream;
    assert_true(rv_to_arrow(cx, json(text), &schema, &array));
    assert_json(rv_from_arrow(cx, &schema, &array), text);
    assert_null(array.release);
    schema.release(&schema);
    assert_true(rv_to_arrow_stream(cx, json(text), &stream));
    assert_json(rv_from_arrow_stream(cx, &stream), text);
    assert_null(stream.release);
    assert_fails(rv_to_arrow(cx, json("{\"a\": [1], \"b\": [1, \"x\"]}"), &schema, &array), RV_ERROR_TYPE,
                 "one type b");
    assert_null(array.release);
}

static void count_release(rv_arrow_array *array) {
    ++*(int *)array->private_data;
    array->release = NULL;
}

static void keep_schema(UNUSED rv_arrow_schema *schema) {}

static void an_arrow_array_is_released_once(UNUSED void **state) {
    const char *formats[] = {"i", "b", "tdD"};
    for (int i = 0; i < 4; i++) {
        int releases = 0;
        rv_arrow_schema schema = {formats[i % 3], .release = keep_schema};
        rv_arrow_array array = {2, .n_buffers = 2, .buffers = (const void *[]){NULL, (int32_t[]){1, 2}},
                                .release = count_release, .private_data = &releases};
        rv_begin(cx);
        if (i == 3) rv_item(cx, rv_int(cx, 0), 0); /* an earlier error */
        rv_from_arrow(cx, &schema, &array);
        assert_int_equal(releases, i > 0);
        assert_int_equal(rv_end(cx) == RV_OK, i < 2);
        assert_int_equal(releases, 1);
    }
}

static void a_null_arrow_string_may_hold_any_bytes(UNUSED void **state) {
    int releases = 0;
    const void *buffers[] = {(uint8_t[]){1}, (int32_t[]){0, 1, 3}, "a\xff\xff"};
    rv_arrow_array array = {
        2, 1, .n_buffers = 3, .buffers = buffers, .release = count_release, .private_data = &releases};
    rv_begin(cx);
    assert_json(rv_from_arrow(cx, &(rv_arrow_schema){"u", .release = keep_schema}, &array), "[\"a\", null]");
    rv_end(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(rows_and_groups_have_c_functions),
        TEST(json_loads_as_offsets),
        TEST(rows_cost_their_values_and_offsets),
        TEST(threads_may_unpack_one_kept_value),
        TEST(arrow_round_trips),
        TEST(an_arrow_array_is_released_once),
        TEST(a_null_arrow_string_may_hold_any_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
