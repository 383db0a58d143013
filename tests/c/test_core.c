/* Contexts, scopes, errors, lifetimes and the plain values. */
#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void count_release(void *user) { ++*(int *)user; }

static void first_error_sticks(UNUSED void **state) {
    rv_begin(cx);
    rv_array *bad = rv_add(cx, json("[1, 2, 3]"), json("[1, 2]"));
    assert_null(rv_neg(cx, bad));
    assert_null(rv_int(cx, 1));
    assert_int_equal(rv_end(cx), RV_ERROR_SHAPE);
    assert_int_equal(rv_error(cx), RV_OK);
    assert_string_equal(rv_message(cx), "add: shapes [3] and [2] do not broadcast");
}

static void error_belongs_to_its_scope(UNUSED void **state) {
    rv_raise(cx, RV_ERROR_VALUE, "outside");
    rv_begin(cx);
    assert_int_equal(rv_end(cx), RV_ERROR_VALUE);
    assert_fails(0, RV_ERROR_VALUE, "outside");
    assert_fails(rv_end(cx), RV_ERROR_VALUE, "rv_begin");
    assert_fails(rv_neg(cx, NULL), RV_ERROR_VALUE, "neg NULL");
}

static void null_context_has_failed(UNUSED void **state) {
    rv_begin(NULL);
    assert_null(rv_add(NULL, rv_int(NULL, 1), rv_wrap(NULL, "", RV_U8, RV_DIMS(1))));
    assert_int_equal(rv_end(NULL), RV_ERROR_MEMORY);
    assert_non_null(strstr(rv_message(NULL), "memory"));
}

static void wrapped_memory_is_released_once(UNUSED void **state) {
    int released = 0;
    int16_t memory[] = {1, 2, 3, 4, 5, 6};
    rv_wrap_options options = {(int64_t[]){2, 4}, count_release, &released};
    rv_begin(cx);
    rv_array *row = rv_share(rv_item(cx, rv_wrap_with(cx, memory, RV_I16, RV_DIMS(2, 3), &options), -1));
    rv_array *kept = rv_keep(cx, row);
    assert_int_equal(rv_end(cx), RV_OK);
    memory[1] = 9;
    assert_json(kept, "[2, 4, 6]");
    assert_int_equal(*(const int16_t *)rv_data(row), 9);
    assert_int_equal(released, 0);
    rv_release(row);
    rv_recycle(cx, kept);
    assert_int_equal(released, 1);

    assert_fails(rv_wrap_with(cx, memory, RV_I16, RV_DIMS(-2, 3), &options), RV_ERROR_SHAPE, "negative");
    assert_fails(rv_wrap_with(cx, NULL, RV_I16, RV_DIMS(2, 3), &options), RV_ERROR_VALUE, "NULL");
    assert_int_equal(released, 3);
    rv_discard(cx, rv_wrap_with(cx, memory, RV_I16, RV_DIMS(2, 3), &options));
    assert_int_equal(released, 4);
}

static void keep_copies_inside_lists_and_records(UNUSED void **state) {
    uint8_t memory[] = {1, 2};
    rv_array *view = rv_wrap(cx, memory, RV_U8, RV_DIMS(2)), *inner = rv_record(cx, (const char *[]){"v"}, &view, 1);
    rv_array *list = rv_list(cx, (rv_array *[]){inner, rv_string(cx, "a")}, 2);
    rv_array *kept = rv_keep(cx, rv_record(cx, (const char *[]){"x"}, &list, 1));
    memory[0] = 7;
    assert_json(kept, "{\"x\": [{\"v\": [1, 2]}, \"a\"]}");
    assert_json(rv_field(cx, kept, "x"), "[{\"v\": [1, 2]}, \"a\"]");
    assert_json(list, "[{\"v\": [7, 2]}, \"a\"]");
    rv_release(kept);
}

static void *release_there(void *value) {
    rv_release(value);
    return NULL;
}

static void kept_value_outlives_its_context(UNUSED void **state) {
    rv_ctx *brief = rv_ctx_new(NULL);
    rv_array *kept = rv_keep(brief, rv_from(brief, (float[]){1, 2}, RV_F32, RV_DIMS(2)));
    rv_ctx_free(brief);
    assert_json(rv_neg(cx, kept), "[-1.0, -2.0]");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, release_there, kept), 0);
    pthread_join(thread, NULL);
}

static void limits_are_quick_errors(UNUSED void **state) {
    assert_fails(rv_zeros(cx, RV_DIMS(1 << 20, 1 << 20), RV_U8), RV_ERROR_MEMORY, "limit u8");
    assert_fails(rv_zeros(cx, RV_DIMS(1LL << 32, 1LL << 32), RV_U8), RV_ERROR_MEMORY, "large");
    assert_fails(rv_wrap(cx, "", RV_U8, rv_dims_from((int64_t[33]){0}, 33)), RV_ERROR_LIMIT, "33 32");
    rv_array *nested = rv_string(cx, "");
    for (int depth = 0; depth < RV_MAX_NESTING; depth++) nested = rv_list(cx, &nested, 1);
    assert_non_null(nested);
    assert_fails(rv_list(cx, &nested, 1), RV_ERROR_LIMIT, "256");
}

static void atoms_read_back(UNUSED void **state) {
    assert_int_equal(rv_to_int(cx, rv_float(cx, -3)), -3);
    assert_true(rv_to_float(cx, rv_uint(cx, UINT64_MAX)) == 0x1p64);
    assert_true(rv_to_bool(cx, rv_bool(cx, true)));
    assert_int_equal(rv_length(rv_string_sized(cx, "a\0b", 3)), 3);
    assert_int_equal(rv_kind_of(rv_null(cx)), RV_NULL);
    assert_int_equal(rv_dtype_named(cx, "bf16"), RV_BF16);
    assert_fails(rv_dtype_named(cx, "float"), RV_ERROR_TYPE, "float f32");
    assert_fails(rv_to_int(cx, rv_float(cx, 2.5)), RV_ERROR_TYPE, "2.5");
    assert_fails(rv_to_int(cx, rv_uint(cx, UINT64_MAX)), RV_ERROR_OVERFLOW, "18446744073709551615");
    assert_fails(rv_to_float(cx, json("[1]")), RV_ERROR_TYPE, "single [1]");
    assert_fails(rv_to_string(cx, rv_int(cx, 4)), RV_ERROR_TYPE, "string 4");
    assert_fails(rv_item(cx, json("[1]"), 1), RV_ERROR_INDEX, "1");
    assert_fails(rv_item(cx, rv_null(cx), 0), RV_ERROR_TYPE, "null");
}

static rv_dtype packed(rv_array *a, rv_array *b) { return rv_dtype_of(rv_list(cx, (rv_array *[]){a, b}, 2)); }

static void lists_pack_only_exactly(UNUSED void **state) {
    assert_int_equal(packed(typed(RV_U8, "[1]"), typed(RV_I8, "[1]")), RV_I16);
    assert_int_equal(packed(typed(RV_F32, "1"), rv_float(cx, 0.5)), RV_F32);
    assert_int_equal(packed(typed(RV_F32, "1"), rv_float(cx, 0.1)), RV_F64);
    assert_int_equal(packed(rv_int(cx, 1), rv_uint(cx, UINT64_MAX)), RV_U64);
    assert_int_equal(packed(rv_int(cx, -1), rv_uint(cx, UINT64_MAX)), RV_ANY);
    assert_int_equal(packed(rv_int(cx, 9007199254740993), rv_float(cx, 0.5)), RV_ANY);
    assert_int_equal(packed(rv_bool(cx, true), rv_int(cx, 1)), RV_ANY);
    assert_int_equal(packed(json("[1]"), json("[1, 2]")), RV_ANY);
    assert_int_equal(rv_dims_of(json("[[1, [2]], [3, 4]]")).rank, 2);
    assert_int_equal(rv_dims_of(json("[[1], [3, 4]]")).rank, 1);
}

static rv_array *load_seven(rv_ctx *inner, UNUSED rv_array *const *args, UNUSED int count, void *user) {
    count_release(user);
    return rv_int(inner, 7);
}

static void records_keep_order_and_load_lazily(UNUSED void **state) {
    int loads = 0;
    rv_array *values[] = {rv_int(cx, 1), rv_lazy(cx, rv_callback(cx, load_seven, &loads, NULL)), rv_null(cx)};
    rv_array *record = rv_record(cx, (const char *[]){"z", "a", "m"}, values, 3);
    assert_json(rv_keys(cx, record), "[\"z\", \"a\", \"m\"]");
    assert_json(rv_field(cx, record, "z"), "1");
    assert_int_equal(loads, 0);
    assert_json(rv_field(cx, record, "a"), "7");
    assert_json(rv_field_at(cx, record, -1), "null");
    assert_fails(rv_field(cx, record, "b"), RV_ERROR_INDEX, "\"b\" z, a, m");
    assert_fails(rv_field_at(cx, record, 3), RV_ERROR_INDEX, "3");
    assert_fails(rv_record(cx, (const char *[]){"a", "b", "a"}, values, 3), RV_ERROR_VALUE, "repeated");
}

static void environment_is_checked(UNUSED void **state) {
    setenv("RAVEL_THREADS", "many", 1);
    rv_ctx *other = rv_ctx_new(&(rv_options){.threads = RV_ALL_CORES, .memory_limit = RV_MACHINE_MEMORY});
    assert_non_null(strstr(rv_message(other), "RAVEL_THREADS"));
    rv_ctx_free(other);
    unsetenv("RAVEL_THREADS");

    setenv("RAVEL_ISA", "baseline", 1);
    other = rv_ctx_new(NULL);
    assert_string_equal(rv_instruction_set(other), "baseline");
    rv_ctx_free(other);
    setenv("RAVEL_ISA", "mmx", 1);
    other = rv_ctx_new(NULL);
    assert_int_equal(rv_error(other), RV_ERROR_VALUE);
    rv_ctx_free(other);
    unsetenv("RAVEL_ISA");
}

static bool doubles_a_range(rv_ctx *threaded) {
    enum { COUNT = 1 << 20 };
    rv_begin(threaded);
    rv_array *x = rv_arange(threaded, NULL, rv_int(threaded, COUNT), NULL);
    const int64_t *doubled = rv_data(rv_add(threaded, x, x));
    bool right = doubled != NULL;
    for (int64_t i = 0; right && i < COUNT; i++) right = doubled[i] == 2 * i;
    return rv_end(threaded) == RV_OK && right;
}

static void threads_survive_fork(UNUSED void **state) {
#if defined(__SANITIZE_THREAD__) || defined(__aarch64__)
    skip(); /* neither ThreadSanitizer nor qemu-user can start threads after a fork */
#endif
    rv_ctx *threaded = rv_ctx_new(&(rv_options){.threads = 3});
    assert_true(doubles_a_range(threaded));
    pid_t child = fork();
    if (child == 0) _exit(!doubles_a_range(threaded));
    int status = 1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_true(doubles_a_range(threaded));
    rv_ctx_free(threaded);
}

static bool is_set(void *flag) { return *(bool *)flag; }

static void long_work_can_be_interrupted(UNUSED void **state) {
    bool stop = true;
    rv_ctx *other = rv_ctx_new(&(rv_options){.threads = 2, .interrupted = is_set, .interrupted_user = &stop});
    assert_false(doubles_a_range(other));
    assert_non_null(strstr(rv_message(other), "interrupted"));
    stop = false;
    assert_true(doubles_a_range(other));
    rv_ctx_free(other);
}

static void a_long_message_is_cut_between_characters(UNUSED void **state) {
    static char text[9001];
    for (int i = 0; i < 9000; i++) text[i] = "\u20ac"[i % 3];
    rv_raise(cx, RV_ERROR_VALUE, text);
    size_t kept = strlen(rv_message(cx));
    assert_true(kept > 0 && kept < 9000 && kept % 3 == 0);
    assert_memory_equal(rv_message(cx), text, kept);
    rv_clear(cx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(first_error_sticks),
        TEST(error_belongs_to_its_scope),
        TEST(null_context_has_failed),
        TEST(wrapped_memory_is_released_once),
        TEST(keep_copies_inside_lists_and_records),
        TEST(kept_value_outlives_its_context),
        TEST(limits_are_quick_errors),
        TEST(atoms_read_back),
        TEST(lists_pack_only_exactly),
        TEST(records_keep_order_and_load_lazily),
        TEST(environment_is_checked),
        TEST(threads_survive_fork),
        TEST(a_long_message_is_cut_between_characters),
        TEST(long_work_can_be_interrupted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
