/* Threads change no result, and may share what is kept. scripts/suites/threads.sh runs this under ThreadSanitizer. */
#include "programs.h"

#include "array/value.h"

#include <pthread.h>

static void compare_thread_counts(int64_t height, int64_t width, rv_dtype dtype) {
    rv_ctx *three = rv_ctx_new(&(rv_options){.threads = 3, .memory_limit = 1 << 30});
    rv_array *inputs = workload_inputs(height, width, dtype);
    int64_t turn = rv_width(dtype) / 4;
    for (const char *const *program = workloads(); *program; program++) {
        if (turn++ % thinning()) continue;
        rv_begin(cx), rv_begin(three);
        outcome alone = run(cx, *program, inputs), together = run(three, *program, inputs);
        if (!same_outcome(alone, together, 0)) fail_msg("%s differs on threads: %s", *program, rv_message(three));
        if (alone.status != RV_OK) assert_string_equal(rv_message(three), rv_message(cx));
        rv_end(cx), rv_end(three);
    }
    assert_non_null(three->crew);
    rv_ctx_free(three);
}

static void a_square_of_floats_gives_the_same_bits(UNUSED void **state) { compare_thread_counts(701, 759, RV_F32); }
static void short_rows_of_bytes_give_the_same_bits(UNUSED void **state) { compare_thread_counts(140001, 4, RV_U8); }
static void long_rows_of_doubles_give_the_same_bits(UNUSED void **state) { compare_thread_counts(5, 60001, RV_F64); }

static bool sums(rv_ctx *context, int64_t count) {
    rv_array *total = rv_sum(context, rv_arange(context, NULL, rv_int(context, count), NULL), 0);
    return rv_to_int(context, total) == count * (count - 1) / 2;
}

#ifdef __GLIBC__
static void *do_nothing(void *argument) { return argument; }

/* With a stack that no address space holds. */
static void forbid_threads(pthread_attr_t *before) {
    pthread_attr_t impossible;
    pthread_getattr_default_np(before);
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, SIZE_MAX / 4 + 1);
    pthread_setattr_default_np(&impossible);
    pthread_attr_destroy(&impossible);
    assert_int_not_equal(pthread_create(&(pthread_t){0}, NULL, do_nothing, NULL), 0);
}

static void work_goes_on_when_threads_cannot_start(UNUSED void **state) {
    rv_ctx *none = rv_ctx_new(&(rv_options){.threads = 8}), *some = rv_ctx_new(&(rv_options){.threads = 8});
    assert_true(sums(some, 300000));
    pthread_attr_t before;
    forbid_threads(&before);
    bool right = sums(none, 2000000) && sums(some, 2000000);
    pthread_setattr_default_np(&before);
    pthread_attr_destroy(&before);
    assert_true(right && sums(none, 2000000) && sums(some, 2000000));
    rv_ctx_free(none);
    rv_ctx_free(some);
}
#endif

typedef struct sharer {
    pthread_t thread;
    rv_array *functions, *inputs; /* a reference of its own to each */
    rv_array *results;
} sharer;

static rv_array *call_all(rv_ctx *context, rv_array *functions, rv_array *inputs) {
    rv_array *results = rv_new_list(context, rv_length(functions));
    for (int64_t i = 0; i < rv_length(functions); i++) {
        rv_array *result = rv_call(context, rv_item(context, functions, i), &inputs, 1);
        rv_clear(context);
        rv_put(context, results, i, result ? result : rv_null(context));
    }
    return results;
}

static void *share(void *user) {
    sharer *self = user;
    rv_ctx *own = rv_ctx_new(NULL);
    self->results = rv_keep(own, call_all(own, self->functions, self->inputs));
    rv_recycle(own, self->functions);
    rv_release(self->inputs);
    rv_ctx_free(own);
    return NULL;
}

/* The context that made them is gone, and whichever thread ends last frees them. */
static void threads_share_kept_arrays_and_compiled_functions(UNUSED void **state) {
    const char *const *programs = workloads();
    int64_t count = 0;
    while (programs[count]) count++;
    rv_ctx *maker = rv_ctx_new(NULL);
    rv_array *functions = rv_new_list(maker, count), *inputs = workload_inputs(18, 35, RV_I32);
    for (int64_t i = 0; i < count; i++) rv_put(maker, functions, i, rv_compile(maker, programs[i]));
    outcome expected = {call_all(cx, functions, inputs), RV_OK};
    sharer sharers[3];
    for (int i = 0; i < 3; i++)
        sharers[i] = (sharer){.functions = rv_keep(maker, functions), .inputs = rv_keep(cx, inputs)};
    rv_ctx_free(maker);
    for (int i = 0; i < 3; i++) assert_int_equal(pthread_create(&sharers[i].thread, NULL, share, &sharers[i]), 0);
    for (int i = 0; i < 3; i++) pthread_join(sharers[i].thread, NULL);
    for (int i = 0; i < 3; i++)
        assert_true(same_outcome((outcome){rv_hand_over(cx, sharers[i].results), RV_OK}, expected, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(threads_share_kept_arrays_and_compiled_functions),
#ifdef __GLIBC__
        TEST(work_goes_on_when_threads_cannot_start),
#endif
        TEST(a_square_of_floats_gives_the_same_bits),           TEST(short_rows_of_bytes_give_the_same_bits),
        TEST(long_rows_of_doubles_give_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
