#include "support.h"

#include "ops/buffer.h"

#include <string.h>

static rv_buffer *buffer;

static int close_buffer(void **state) {
    rv_buffer_free(buffer);
    buffer = NULL;
    return close_context(state);
}

#define BUFFER_TEST(function) cmocka_unit_test_setup_teardown(function, open_context, close_buffer)
#define assert_holds(expected) assert_json(rv_buffer_array(cx, buffer), expected)

static void a_fixed_buffer_starts_as_aligned_zeros(UNUSED void **state) {
    static const char zeros[6 * 8];
    for (rv_dtype dtype = RV_BOOL; dtype < RV_ANY; dtype++) {
        rv_buffer *made = rv_buffer_create_fixed(cx, RV_DIMS(2, 3), dtype);
        assert_int_equal(rv_buffer_dtype(made), dtype);
        assert_int_equal(rv_buffer_flat_size(made), 6);
        assert_int_equal(rv_buffer_type_size(made), rv_dtype_size(dtype));
        assert_false(rv_buffer_is_dynamic(made));
        assert_int_equal(rv_buffer_shape(made).sizes[1], 3);
        assert_int_equal((uintptr_t)rv_buffer_data(made) % 64, 0);
        assert_memory_equal(rv_buffer_data(made), zeros, 6 * rv_dtype_size(dtype));
        char past_the_end[16];
        memcpy(past_the_end, (char *)rv_buffer_data(made) + 6 * rv_dtype_size(dtype), sizeof past_the_end);
        rv_buffer_free(made);
    }
}

static void scalars_and_empty_buffers(UNUSED void **state) {
    buffer = rv_buffer_create_fixed(cx, (rv_dims){0}, RV_F32);
    assert_int_equal(rv_buffer_flat_size(buffer), 1);
    rv_buffer_load_floats(cx, buffer, (float[]){2.5f}, 1, NULL);
    assert_holds("2.5");
    rv_buffer_free(buffer);

    buffer = rv_buffer_create_dynamic(cx, RV_U8);
    assert_true(rv_buffer_is_dynamic(buffer));
    assert_int_equal(rv_buffer_shape(buffer).rank, 1);
    assert_int_equal(rv_buffer_load_ints(cx, buffer, NULL, 0, NULL), RV_OK);
    assert_int_equal(rv_buffer_get_ints(cx, buffer, NULL, 0), RV_OK);
    assert_holds("[]");
}

static void creating_refuses_bad_arguments(UNUSED void **state) {
    assert_fails(rv_buffer_create_fixed(cx, RV_DIMS(2, -1), RV_U8), RV_ERROR_SHAPE, "create_fixed -1");
    assert_fails(rv_buffer_create_fixed(cx, (rv_dims){.rank = 33}, RV_U8), RV_ERROR_LIMIT, "33");
    assert_fails(rv_buffer_create_fixed(cx, RV_DIMS(1LL << 40), RV_U8), RV_ERROR_MEMORY, "memory");
    assert_fails(rv_buffer_create_dynamic(cx, RV_ANY), RV_ERROR_TYPE, "numeric");
    assert_fails(rv_buffer_create_from(cx, NULL, RV_U8), RV_ERROR_VALUE, "NULL");
    assert_fails(rv_buffer_load_ints(cx, NULL, NULL, 0, NULL), RV_ERROR_VALUE, "NULL");
    assert_null(rv_buffer_create_dynamic(NULL, RV_U8));
    assert_int_equal(rv_buffer_load(NULL, NULL, NULL), RV_ERROR_MEMORY);
}

static void loads_and_reads_convert_as_cast_does(UNUSED void **state) {
    buffer = rv_buffer_create_fixed(cx, RV_DIMS(2), RV_U8);
    rv_buffer_load_ints(cx, buffer, (int32_t[]){400, -23}, 2, NULL);
    assert_holds("[255, 0]");
    rv_buffer_load_floats(cx, buffer, (float[]){-23.04f, 400.32f}, 2, &RV_DIMS(2));
    assert_holds("[0, 255]");
    float floats[2];
    rv_buffer_get_floats(cx, buffer, floats, 2);
    assert_memory_equal(floats, ((float[]){0, 255}), sizeof floats);
    rv_buffer_free(buffer);

    buffer = rv_buffer_create_dynamic(cx, RV_F32);
    rv_buffer_load_floats(cx, buffer, (float[]){400.32f, 23.04f}, 2, &RV_DIMS(2, 1));
    int32_t ints[2];
    rv_buffer_get_ints(cx, buffer, ints, 2);
    assert_memory_equal(ints, ((int32_t[]){400, 23}), sizeof ints);
    assert_int_equal(rv_buffer_get_int(cx, buffer, 1), 23);
    assert_true(rv_buffer_get_float(cx, buffer, 0) == 400.32f);
    assert_fails(rv_buffer_get_float(cx, buffer, -1), RV_ERROR_INDEX, "-1");
    assert_fails(rv_buffer_get_float(cx, buffer, 2), RV_ERROR_INDEX, "rv_buffer_get_float 2");
    assert_fails(rv_buffer_get_int(cx, buffer, -3), RV_ERROR_INDEX, "-3");
    assert_fails(rv_buffer_get_ints(cx, buffer, ints, 1), RV_ERROR_SHAPE, "2 values 1");
}

static void a_failed_load_changes_nothing(UNUSED void **state) {
    int32_t values[] = {1, 2, 3, 4, 5, 6};
    buffer = rv_buffer_create_fixed(cx, RV_DIMS(2, 3), RV_I32);
    void *data = rv_buffer_data(buffer);
    assert_fails(rv_buffer_load_ints(cx, buffer, values, 6, &RV_DIMS(3, 2)), RV_ERROR_SHAPE, "fixed [2, [3,");
    assert_fails(rv_buffer_load_ints(cx, buffer, values, 5, NULL), RV_ERROR_SHAPE, "6 5");
    assert_fails(rv_buffer_load_bytes(cx, buffer, values, 23, NULL), RV_ERROR_SHAPE, "24 bytes 23");
    assert_fails(rv_buffer_load_bytes(cx, buffer, values, 24, &RV_DIMS(6)), RV_ERROR_SHAPE, "fixed");
    assert_fails(rv_buffer_load(cx, buffer, json("[[1, 2, 3], [4]]")), RV_ERROR_SHAPE, "ragged");
    assert_holds("[[0, 0, 0], [0, 0, 0]]");
    rv_buffer_load_ints(cx, buffer, values, 6, NULL);
    assert_ptr_equal(rv_buffer_data(buffer), data);
}

static void a_dynamic_buffer_moves_only_when_its_size_changes(UNUSED void **state) {
    int32_t values[] = {1, 2, 3, 4};
    buffer = rv_buffer_create_dynamic(cx, RV_I16);
    assert_fails(rv_buffer_load_ints(cx, buffer, values, 4, NULL), RV_ERROR_SHAPE, "[0] 4");
    rv_buffer_load_ints(cx, buffer, values, 4, &RV_DIMS(4));
    void *data = rv_buffer_data(buffer);
    rv_array *view = rv_buffer_array(cx, buffer), *kept = rv_keep(cx, view);

    rv_buffer_load(cx, buffer, json("[[5, 6], [7, 8]]"));
    assert_ptr_equal(rv_buffer_data(buffer), data);
    assert_holds("[[5, 6], [7, 8]]");
    rv_buffer_load(cx, buffer, json("[9]"));
    assert_holds("[9]");
    rv_buffer_free(buffer);
    buffer = NULL;
    assert_json(view, "[5, 6, 7, 8]");
    assert_json(kept, "[1, 2, 3, 4]");
    rv_release(kept);
}

static void a_copy_is_deep_and_as_dynamic_as_its_source(UNUSED void **state) {
    rv_buffer *source = rv_buffer_create_dynamic(cx, RV_F64);
    rv_buffer_load(cx, source, json("[1.5, 300]"));
    buffer = rv_buffer_create_from(cx, source, RV_U8);
    rv_buffer_load(cx, source, json("[0, 0]"));
    rv_buffer_free(source);
    assert_true(rv_buffer_is_dynamic(buffer));
    assert_holds("[1, 255]");
}

static void loads_write_through_to_writable_memory_only(UNUSED void **state) {
    uint8_t memory[] = {1, 2, 3};
    buffer = rv_buffer_create_fixed(cx, RV_DIMS(3), RV_U8);
    rv_buffer_load_bytes(cx, buffer, memory, 3, NULL);
    rv_buffer_load(cx, buffer, json("[4, 5, 6]"));
    assert_ptr_equal(rv_buffer_data(buffer), memory);
    assert_memory_equal(memory, "\4\5\6", 3);

    rv_buffer_load_const_bytes(cx, buffer, memory, 3, NULL);
    assert_ptr_equal(rv_buffer_data(buffer), memory);
    rv_buffer_load(cx, buffer, json("[7, 8, 9]"));
    assert_memory_equal(memory, "\4\5\6", 3);
    assert_holds("[7, 8, 9]");
}

static void foreign_memory_may_be_unaligned(UNUSED void **state) {
    char *memory = guarded(9);
    buffer = rv_buffer_create_dynamic(cx, RV_F32);
    rv_buffer_load_bytes(cx, buffer, memory, 8, &RV_DIMS(2));
    rv_buffer_load_ints(cx, buffer, (int32_t[]){3, 4}, 2, NULL);
    assert_memory_equal(memory, ((float[]){3, 4}), 8);
    assert_int_equal(rv_buffer_get_int(cx, buffer, 1), 4);
}

static void a_buffer_can_load_itself(UNUSED void **state) {
    buffer = rv_buffer_create_dynamic(cx, RV_I32);
    rv_buffer_load(cx, buffer, json("[[1, 2, 3], [4, 5, 6]]"));
    rv_begin(cx);
    rv_buffer_load(cx, buffer, rv_t(cx, rv_buffer_array(cx, buffer)));
    rv_buffer_load_bytes(cx, buffer, rv_buffer_data(buffer), 24, &RV_DIMS(6));
    assert_int_equal(rv_end(cx), RV_OK);
    rv_trim(cx);
    assert_holds("[1, 4, 2, 5, 3, 6]");
}

static void a_buffer_outlives_its_context(UNUSED void **state) {
    rv_ctx *other = rv_ctx_new(NULL);
    buffer = rv_buffer_create_fixed(other, RV_DIMS(2), RV_I8);
    rv_ctx_free(other);
    rv_buffer_load(cx, buffer, json("[1, 2]"));
    assert_holds("[1, 2]");
}

static bool always(UNUSED void *user) { return true; }

static void an_interruption_does_not_split_a_load(UNUSED void **state) {
    enum { SIZE = 1 << 20 };
    rv_ctx *other = rv_ctx_new(&(rv_options){.interrupted = always});
    buffer = rv_buffer_create_fixed(cx, RV_DIMS(SIZE), RV_I32);
    rv_array *sevens = rv_wrap_with(other, "\7", RV_U8, RV_DIMS(SIZE), &(rv_wrap_options){.strides = (int64_t[]){0}});
    assert_int_equal(rv_buffer_load(other, buffer, sevens), RV_OK);
    rv_ctx_free(other);
    assert_int_equal(rv_buffer_get_int(cx, buffer, SIZE - 1), 7);
}

static void a_result_is_checked_and_never_cast(UNUSED void **state) {
    buffer = rv_buffer_create_fixed(cx, RV_DIMS(2), RV_F32);
    assert_fails(rv_buffer_receive(cx, buffer, json("[1.0, 2.0]")), RV_ERROR_TYPE, "rv_call_into f64 f32 cast");
    assert_fails(rv_buffer_receive(cx, buffer, typed(RV_F32, "[1]")), RV_ERROR_SHAPE, "[2] [1]");
    assert_fails(rv_buffer_receive(cx, buffer, json("\"text\"")), RV_ERROR_TYPE, "string");
    assert_holds("[0.0, 0.0]");
}

static void a_call_may_read_the_buffer_that_it_writes(UNUSED void **state) {
    enum { SIZE = 100000 };
    buffer = rv_buffer_create_fixed(cx, RV_DIMS(SIZE), RV_I32);
    rv_buffer_load(cx, buffer, rv_arange(cx, NULL, rv_int(cx, SIZE), NULL));
    rv_array *view = rv_buffer_array(cx, buffer);
    assert_int_equal(rv_call_into(cx, rv_compile(cx, "x => x[::-1] * 2"), &view, 1, buffer), RV_OK);
    const int32_t *result = rv_buffer_data(buffer);
    for (int i = 0; i < SIZE; i++) assert_int_equal(result[i], 2 * (SIZE - 1 - i));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BUFFER_TEST(a_fixed_buffer_starts_as_aligned_zeros),
        BUFFER_TEST(scalars_and_empty_buffers),
        BUFFER_TEST(creating_refuses_bad_arguments),
        BUFFER_TEST(loads_and_reads_convert_as_cast_does),
        BUFFER_TEST(a_failed_load_changes_nothing),
        BUFFER_TEST(a_dynamic_buffer_moves_only_when_its_size_changes),
        BUFFER_TEST(a_copy_is_deep_and_as_dynamic_as_its_source),
        BUFFER_TEST(loads_write_through_to_writable_memory_only),
        BUFFER_TEST(foreign_memory_may_be_unaligned),
        BUFFER_TEST(a_buffer_can_load_itself),
        BUFFER_TEST(a_buffer_outlives_its_context),
        BUFFER_TEST(an_interruption_does_not_split_a_load),
        BUFFER_TEST(a_result_is_checked_and_never_cast),
        BUFFER_TEST(a_call_may_read_the_buffer_that_it_writes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
