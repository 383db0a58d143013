#include "support.h"

#include "ops/dlpack.h"

#include <pthread.h>

static int deletions;
static void count_versioned(UNUSED rv_dl_versioned *self) { deletions++; }
static void count_legacy(UNUSED rv_dl_legacy *self) { deletions++; }

static int16_t elements[] = {0, 1, 2, 3, 4, 5, 6};

static rv_dl_versioned matrix(void) {
    static int64_t shape[] = {2, 3};
    deletions = 0;
    return (rv_dl_versioned){.version = {1, 1},
                             .deleter = count_versioned,
                             .dl_tensor = {elements, {RV_DL_CPU, 0}, 2, {RV_DL_INT, 16, 1}, shape, NULL, 0}};
}

static void an_import_follows_strides_and_the_offset(UNUSED void **state) {
    rv_dl_versioned plain = matrix(), strided = matrix();
    strided.dl_tensor.strides = (int64_t[]){0, -2};
    strided.dl_tensor.byte_offset = 12;
    rv_dl_legacy legacy = {plain.dl_tensor, NULL, count_legacy}, undeleted = {plain.dl_tensor, NULL, NULL};

    rv_begin(cx);
    rv_array *x = rv_from_dlpack(cx, &plain);
    assert_ptr_equal(rv_data(x), elements);
    assert_json(x, "[[0, 1, 2], [3, 4, 5]]");
    assert_json(rv_from_dlpack(cx, &strided), "[[6, 4, 2], [6, 4, 2]]");
    assert_json(rv_from_dlpack_legacy(cx, &legacy), "[[0, 1, 2], [3, 4, 5]]");
    assert_json(rv_from_dlpack_legacy(cx, &undeleted), "[[0, 1, 2], [3, 4, 5]]");
    assert_int_equal(deletions, 0);
    assert_int_equal(rv_end(cx), RV_OK);
    assert_int_equal(deletions, 3);
}

static void assert_refused(rv_dl_versioned tensor, rv_status status, const char *words) {
    deletions = 0;
    assert_fails(rv_from_dlpack(cx, &tensor), status, words);
    assert_int_equal(deletions, 1);
}

static void a_refused_import_is_deleted_once(UNUSED void **state) {
    rv_dl_versioned tensor = matrix();
    tensor.version.major = 2;
    assert_refused(tensor, RV_ERROR_VALUE, "rv_from_dlpack version 2");
    tensor = matrix();
    tensor.dl_tensor.device.device_type = 2;
    assert_refused(tensor, RV_ERROR_TYPE, "device CPU");
    tensor = matrix();
    tensor.dl_tensor.dtype.code = 5;
    assert_refused(tensor, RV_ERROR_TYPE, "code 5");
    tensor = matrix();
    tensor.dl_tensor.dtype.lanes = 4;
    assert_refused(tensor, RV_ERROR_TYPE, "4 lanes");
    tensor = matrix();
    tensor.dl_tensor.ndim = 33;
    assert_refused(tensor, RV_ERROR_LIMIT, "33");
    tensor = matrix();
    tensor.dl_tensor.shape = (int64_t[]){2, -3};
    assert_refused(tensor, RV_ERROR_SHAPE, "-3");
    tensor = matrix();
    tensor.dl_tensor.strides = (int64_t[]){INT64_MAX, 1};
    assert_refused(tensor, RV_ERROR_VALUE, "stride");

    rv_raise(cx, RV_ERROR_CALLBACK, "earlier");
    assert_refused(matrix(), RV_ERROR_CALLBACK, "earlier");
    assert_fails(rv_from_dlpack(cx, NULL), RV_ERROR_VALUE, "NULL");
    assert_fails(rv_from_dlpack_legacy(cx, NULL), RV_ERROR_VALUE, "NULL");
}

static void every_dtype_makes_a_round_trip_with_no_copy(UNUSED void **state) {
    for (rv_dtype dtype = RV_BOOL; dtype < RV_ANY; dtype++) {
        rv_array *x = rv_t(cx, typed(dtype, "[[1, 0, 1], [0, 0, 1]]"));
        rv_dl_versioned *tensor = rv_to_dlpack(cx, x);
        assert_int_equal(tensor->flags, RV_DL_READ_ONLY);
        assert_memory_equal(tensor->dl_tensor.strides, ((int64_t[]){1, 3}), 16);
        rv_array *backs[] = {rv_from_dlpack(cx, tensor), rv_from_dlpack_legacy(cx, rv_to_dlpack_legacy(cx, x))};
        for (int i = 0; i < 2; i++) {
            assert_ptr_equal(rv_data(backs[i]), rv_data(x));
            assert_int_equal(rv_dtype_of(backs[i]), dtype);
            assert_json(rv_cast(cx, backs[i], RV_I32), "[[1, 0], [0, 0], [1, 1]]");
        }
    }
    assert_fails(rv_to_dlpack(cx, json("[1, [2]]")), RV_ERROR_SHAPE, "rv_to_dlpack ragged");
}

static void what_dlpack_cannot_describe_is_copied(UNUSED void **state) {
    rv_wrap_options odd = {.strides = (int64_t[]){3}};
    rv_dl_versioned *tensor = rv_to_dlpack(cx, rv_wrap_with(cx, "\1\1x\2\2", RV_U16, RV_DIMS(2), &odd));
    assert_true(tensor->flags & RV_DL_IS_COPIED);
    assert_json(rv_from_dlpack(cx, tensor), "[257, 514]");

    static rv_dl_versioned read_only;
    read_only = matrix();
    read_only.flags = RV_DL_READ_ONLY;
    rv_dl_legacy *legacy = rv_to_dlpack_legacy(cx, rv_t(cx, rv_from_dlpack(cx, &read_only)));
    assert_ptr_not_equal(legacy->dl_tensor.data, elements);
    assert_json(rv_from_dlpack_legacy(cx, legacy), "[[0, 3], [1, 4], [2, 5]]");
}

static void *delete_tensor(void *tensor) {
    ((rv_dl_versioned *)tensor)->deleter(tensor);
    return NULL;
}

static void an_export_outlives_its_context(UNUSED void **state) {
    rv_dl_versioned source = matrix();
    rv_ctx *other = rv_ctx_new(NULL);
    rv_dl_versioned *tensor = rv_to_dlpack(other, rv_from_dlpack(other, &source));
    rv_ctx_free(other);
    assert_int_equal(tensor->dl_tensor.shape[1], 3);
    assert_int_equal(deletions, 0);

    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, delete_tensor, tensor), 0);
    pthread_join(thread, NULL);
    assert_int_equal(deletions, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_import_follows_strides_and_the_offset),
        TEST(a_refused_import_is_deleted_once),
        TEST(every_dtype_makes_a_round_trip_with_no_copy),
        TEST(what_dlpack_cannot_describe_is_copied),
        TEST(an_export_outlives_its_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
