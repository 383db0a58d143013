/* Getting results out: typed reads, a record of buffers, and a state that is given up. */
#include "support.h"

static void elements_are_read_by_type(UNUSED void **state) {
    int64_t count = -1;
    rv_array *x = rv_t(cx, typed(RV_F32, "[[1, 2], [3, 4]]"));
    assert_memory_equal(RV_ELEMENTS(cx, x, float, &count), ((float[]){1, 3, 2, 4}), 16);
    assert_int_equal(count, 4);
    assert_fails(RV_ELEMENTS(cx, x, double, &count), RV_ERROR_TYPE, "expected f64 f32 cast");
    assert_int_equal(count, 0);
    assert_fails(RV_ELEMENTS(cx, json("[[1], [2, 3]]"), int64_t, NULL), RV_ERROR_TYPE, "numbers");
    assert_fails(RV_ELEMENTS(cx, NULL, int64_t, NULL), RV_ERROR_VALUE, "NULL");
    assert_non_null(RV_ELEMENTS(cx, rv_eval(cx, "[]", NULL, NULL), float, NULL));
    assert_memory_equal(RV_ELEMENTS(cx, rv_wrap(cx, (uint8_t[]){0, 7}, RV_BOOL, RV_DIMS(2)), bool, NULL), "\0\1", 2);
}

static rv_status into(const char *program, rv_array *const *args, const rv_field_buffer *outputs, int count) {
    return rv_call_into_record(cx, rv_compile(cx, program), args, 2, outputs, count);
}

static void a_record_goes_to_its_buffers(UNUSED void **state) {
    for (int64_t length = 2; length <= 20000; length *= 10000) {
        rv_buffer *a = rv_buffer_create_fixed(cx, RV_DIMS(length), RV_I32), *b = rv_buffer_create_dynamic(cx, RV_I32);
        rv_buffer_load(cx, b, rv_ones(cx, RV_DIMS(length), RV_I32));
        rv_array *args[] = {rv_buffer_array(cx, a), rv_buffer_array(cx, b)};
        rv_field_buffer outputs[] = {{"a", a}, {"b", b}};
        for (int step = 0; step < 10; step++)
            assert_int_equal(into("(a, b) => ({b: a + b, a: b})", args, outputs, 2), RV_OK);
        assert_fails(into("(a, b) => ({a: b, b: a / 2})", args, outputs, 2), RV_ERROR_TYPE, "\"b\" cast");
        assert_fails(into("(a, b) => ({a: b[1:], b})", args, outputs, 2), RV_ERROR_SHAPE, "\"a\" shape");
        assert_fails(into("(a, b) => ({a: b})", args, outputs, 2), RV_ERROR_INDEX, "\"b\"");
        assert_fails(into("(a, b) => ({a: b, b})", args, outputs, 1), RV_ERROR_INDEX, "\"b\" no buffer");
        assert_fails(into("(a, b) => ({a: b, b})", args, (rv_field_buffer[]){{"a", a}, {"b", a}}, 2), RV_ERROR_VALUE,
                     "same");
        assert_fails(into("(a, b) => a", args, outputs, 2), RV_ERROR_TYPE, "record");
        assert_int_equal(rv_buffer_get_int(cx, a, length - 1), 55);
        assert_int_equal(rv_buffer_get_int(cx, b, length - 1), 89);
        assert_fails(rv_call_into(cx, rv_compile(cx, "(a, b) => { unused = a * 2 ** 30; return b * 0 }"), args, 2, a),
                     RV_ERROR_OVERFLOW, "55");
        rv_buffer_free(a);
        rv_buffer_free(b);
    }
}

static void a_state_that_is_given_up_is_updated_in_place(UNUSED void **state) {
    rv_fn *step =
        rv_compile(cx, "(cache, i) => { cache.k[i] = cache.k[i - 1] + 1; return {cache, sum: sum(cache.k)} }");
    rv_begin(cx);
    rv_array *cache = rv_keep(cx, rv_eval(cx, "{k: zeros([50, 64], 'f32')}", NULL, NULL)), *snapshot = NULL;
    const void *address = rv_data(rv_field(cx, cache, "k"));
    rv_end(cx);
    for (int i = 1; i <= 10; i++) {
        rv_begin(cx);
        if (i == 9) snapshot = rv_share(cache);
        rv_array *result = rv_call_consuming(cx, step, cache, (rv_array *[]){rv_int(cx, i)}, 1);
        cache = rv_keep(cx, rv_field(cx, result, "cache"));
        assert_int_equal(rv_to_int(cx, rv_field(cx, result, "sum")), 32 * i * (i + 1));
        assert_int_equal(rv_data(rv_field(cx, cache, "k")) == address, i < 9);
        assert_int_equal(rv_end(cx), RV_OK);
    }
    assert_int_equal(rv_to_int(cx, rv_sum(cx, rv_field(cx, snapshot, "k"), RV_ALL_AXES)), 32 * 8 * 9);
    assert_fails(rv_call_consuming(cx, step, cache, (rv_array *[]){rv_int(cx, 50)}, 1), RV_ERROR_INDEX, "50");
    assert_fails(rv_call_consuming(cx, NULL, snapshot, NULL, 0), RV_ERROR_VALUE, "NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(elements_are_read_by_type), TEST(a_record_goes_to_its_buffers),
                                       TEST(a_state_that_is_given_up_is_updated_in_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
