/* Work past a limit gets a clear error before it has used much memory. All of it runs on a 1 MB stack. */
#include "ledger.h"
#include "programs.h"

#include "array/value.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define V "v = arange(1e6); "
#define I "i = zeros([1e6], 'i32'); "
#define WORDS "w = reshape([1e6], ['a', 'b']); "
#define FULL_RANK "x = zeros(reshape([32], [1])); "

static void assert_refused(const char *const *programs, int count, rv_status status, const char *word) {
    for (int i = 0; i < count; i++) {
        ledger account = {0};
        rv_ctx *capped = metered(&account, (rv_options){.memory_limit = (size_t)2 << 30, .pool_limit = 1});
        if (run(capped, programs[i], NULL).status != status || !strstr(rv_message(capped), word))
            fail_msg("%s gives \"%s\"", programs[i], rv_message(capped));
        if (account.peak > 256 << 20) fail_msg("%s takes %lld bytes first", programs[i], (long long)account.peak);
        assert_json(run(capped, "1 + 1", NULL).value, "2");
        rv_ctx_free(capped);
        assert_int_equal(account.blocks, 0);
    }
}

static void a_terabyte_result_is_refused(UNUSED void **state) {
    static const char *const programs[] = {
        "arange(1e12)",
        "zeros([1e6, 1e6])",
        "random([1e6, 1e6])",
        "generate(() => 'a', 1e4, 1e4, 1e4)",
        "generate(() => zeros([1e6]), 1e6)",
        "iterate(x => x + 1, 1, 1e6, 1e6)",
        "iterate(x => x, zeros([1e6]), 1e6)",
        "reshape([1e6, 1e6], ['a', 2])",
        "take([[1]], [1e6, -1e6])",
        "take([[1], [2, 3]], [1e6, 1e6])",
        "pad([[1, 2], [3, 4]], [[1e6, 0], [0, 1e6]], mode='reflect')",
        "replicateAxis(['a'], [-1e12])",
        "replicateAxis([zeros([1e6]), [1]], [1e6, 0])",
        "bincount([1e12])",
        "resize(cast([[1, 2], [3, 4]], 'u8'), [1e6, 1e6])",
        "quantile(zeros([1e6, 1]), zeros([1e6]), 1)",
        "matmul(zeros([1e6, 0]), zeros([0, 1e6]))",
        "sum(zeros([0, 1e12]), axis=0)",
        "reduceAxis(map(k => k ? [1] : zeros([1e6]), arange(1e5)), add, 0, null, 0)",
        V "v + v[:, newaxis]",
        V "outer(v, v, add)",
        V "outer(v, v, (a, b) => [a, b])",
        V "map((a, b) => sum([a, b]), v[newaxis], v[:, newaxis])",
        V "map(a => v, v)",
        V "mapDeep(a => a + v, 1, v)",
        V "inner(v[:, newaxis], v[newaxis], max, sub)",
        V "inner(v[:, newaxis], v[newaxis], (a, b) => sum([a, b]), mul)",
        V "encode(v, v)",
        V "scanAxis(v, add, 0, v)",
        I "gather(zeros([1, 1e6]), i)",
        I "gatherAlong(zeros([1e6, 1]), i[newaxis], 1)",
        I "subarray([[1]], [i, i])",
        I "subarray([['a']], [i, i])",
        I "subarray([[1], [2, 3]], [i, i])",
        WORDS "outer(w, w, eq)",
        WORDS "w == w[:, newaxis]",
        WORDS "map(eq, w[newaxis], w[:, newaxis])",
        WORDS "join(w, join(w, ''))",
    };
    assert_refused(programs, RV_COUNT(programs), RV_ERROR_MEMORY, "out of memory");
}

static void sizes_that_overflow_are_refused(UNUSED void **state) {
    static const char *const programs[] = {
        "zeros([2 ** 32, 2 ** 32])",
        "zeros([2 ** 57], 'f64')",
        "view([], [2 ** 62, 2 ** 62, 0])",
        "bincount([2 ** 62])",
        "take([1], [2 ** 62])",
        "generate(() => 'a', 2 ** 40, 2 ** 40)",
        "resize([[1]], [2 ** 40, 2 ** 40])",
        "pad([1], [[2 ** 62, 0]])",
    };
    assert_refused(programs, RV_COUNT(programs), RV_ERROR_MEMORY, "too large");
}

static void rank_33_is_refused(UNUSED void **state) {
    static const char *const programs[] = {
        "zeros(reshape([33], [1]))",
        "reduceAll(arange(40), (a, b) => [a], 1)",
        FULL_RANK "x[newaxis]",
        FULL_RANK "[x]",
        FULL_RANK "outer(x, [1], add)",
        FULL_RANK "outer(x, x, (a, b) => sum([a]))",
        FULL_RANK "inner(x, x, add, mul)",
        FULL_RANK "gather(x, x)",
        FULL_RANK "encode(x, x)",
        FULL_RANK "windows(x, 1)",
        FULL_RANK "stack(x, x)",
        FULL_RANK "quantile(x, [[0.5]], 0)",
        FULL_RANK "map(a => [a], x)",
        FULL_RANK "subarray(x, [[[0]]])",
    };
    assert_refused(programs, RV_COUNT(programs), RV_ERROR_LIMIT, "32");
}

static void nesting_built_at_run_time_is_limited(UNUSED void **state) {
    static const char *const deep[] = {
        "reduceAll(arange(400), (a, b) => [a], 'a')", "reduceAll(arange(400), (a, b) => ({a}), 1)",
        "reduceAll(arange(400), (a, b) => { x = [['a'], 1]; x[0][0] = a; return x }, 1)"};
    assert_refused(deep, RV_COUNT(deep), RV_ERROR_LIMIT, "256");
    static const char *const shared[] = {
        "reduceAll(arange(60), (a, b) => [a, a], 'a')", "reduceAll(arange(60), (a, b) => ({a, b: a}), 1)",
        "f = x => f([x, 1, x]); f('a')",
        "reduceAll(arange(60), (a, b) => { x = map(s => s, [['a', 'b'], 1]); x[0, 0] = a; x[0, 1] = a; return x }, 1)"};
    assert_refused(shared, RV_COUNT(shared), RV_ERROR_LIMIT, "2^32");
}

/* Neither limit stops what merely looks like the start of too much. */
static void work_below_the_limits_is_done(UNUSED void **state) {
    assert_json(run(cx, "size(map(k => k < 9 ? zeros([1e6]) : [k], arange(1e4)))", NULL).value, "10000");
    rv_array *large = run(cx, "reduceAll(arange(30), (a, b) => [a, a], 'a')", NULL).value, *list = rv_new_list(cx, 1);
    for (int i = 0; i < 9; i++) assert_true(rv_put(cx, list, 0, large));
}

static void endless_recursion_stops(UNUSED void **state) {
    static const char *const programs[] = {
        "f = x => f(x); f(1)",
        "f = x => f(x) + f(x); map(f, [1, 2])",
        "f = x => x > 0 ? f(x) + f(x) : 1; f([1, 0])",
        "f = x => sortIndex([1, 2], f); f(1)",
        "f = x => inner([1, 2], [1, 2], f, f); f(1)",
        "f = x => findArray([1, 2], [1], f); f(1)",
        "f = x => subarray([1, 2], [f]); f(1)",
        "f = x => scanAxis([1, 2], f); f(1)",
        "f = x => outer([1], [2], f); f(1)",
        "f = x => generate(f, 1); f(1)",
        "deep = reduceAll(arange(250), (a, b) => [a, 1], 1); f = x => map(f, deep); f(1)",
        "deep = reduceAll(arange(250), (a, b) => [a, 1], 1); f = x => outer(deep, deep, f); f(1)",
        "reduceAll(arange(2e4), (g, b) => (x => g(x) + 1), x => x)(1)", /* and the chain is freed */
    };
    assert_refused(programs, RV_COUNT(programs), RV_ERROR_LIMIT, "nested too deeply");
}

enum { HEIGHT = 15, WIDTH = 21 };

/* One element, repeated along axes of a million where the small input has the matrix's. */
static rv_array *vast(rv_array *x, UNUSED const void *how) {
    if (!rv_is_dense(x)) return x;
    rv_dims shape = rv_dims_of(x);
    for (int64_t *size = shape.sizes; size < shape.sizes + shape.rank; size++)
        *size = *size == HEIGHT * WIDTH ? 1LL << 40 : *size == HEIGHT || *size == WIDTH ? 1 << 20 : *size;
    return rv_wrap_with(cx, x->data, x->dtype, shape, &(rv_wrap_options){.strides = (int64_t[RV_MAX_RANK]){0}});
}

static bool has_started_work(void *polls_left) { return --*(int *)polls_left < 0; }

/* Each workload whose result is as large as its input, unless it must read all the input first. */
static void every_function_refuses_a_terabyte_before_it_starts(UNUSED void **state) {
    rv_array *small = workload_inputs(HEIGHT, WIDTH, RV_I32), *large = map_fields(small, vast, NULL);
    int polls_left;
    rv_ctx *capped = rv_ctx_new(&(rv_options){
        .memory_limit = (size_t)2 << 30, .interrupted = has_started_work, .interrupted_user = &polls_left});
    for (const char *const *program = workloads(); *program; program++) {
        const rv_array *sample = run(cx, *program, small).value;
        bool reads_first =
            strstr(*program, "searchSorted(") || strstr(*program, "sum(") || strstr(*program, "softmax(");
        if (!sample || !rv_is_dense(sample) || sample->size < HEIGHT * WIDTH || reads_first) continue;
        polls_left = 500; /* each call of a function asks too */
        rv_begin(capped);
        if (run(capped, *program, large).status == RV_ERROR_INTERRUPTED) fail_msg("%s starts work", *program);
        rv_end(capped);
    }
    rv_ctx_free(capped);
}

/* Calls each function of the table with up to three of the operands. */
static void call_everything(rv_array *operands) {
    int64_t kinds = operands->size;
    for (int row = 0; rv_function_at(row); row++) {
        rv_fn *f = rv_function_named(cx, rv_function_at(row)->name);
        for (int64_t count = 1, ways = kinds; count <= 3; count++, ways *= kinds)
            for (int64_t way = 0; way < ways; way++) {
                rv_array **all = operands->cells;
                rv_begin(cx);
                rv_array *args[] = {all[way % kinds], all[way / kinds % kinds], all[way / kinds / kinds]};
                rv_array *result = rv_call(cx, f, args, (int)count);
                assert_int_equal(rv_end(cx) == RV_OK, result != NULL);
            }
    }
    for (int64_t i = 0; i < kinds; i++) {
        rv_to_json(cx, operands->cells[i]);
        rv_clear(cx);
    }
}

/* Returns how many frames it took to get within a few of the last place where a call may start. */
static int at_the_end_of_the_stack(rv_array *operands, rv_array *inputs, const char *const *programs) {
    volatile char frame[1024] = {1};
    int depth = rv_stack_is_low() ? 0 : at_the_end_of_the_stack(operands, inputs, programs) + frame[0];
    if (depth != 8) return depth;
    call_everything(operands);
    for (; *programs; programs++) run(cx, *programs, inputs);
    return depth;
}

static void the_deepest_data_fits_under_the_deepest_calls(UNUSED void **state) {
    const char *program =
        "nest = (f, atom) => reduceAll(arange(255), f, atom)\n"
        "[nest(a => [a, 1], 1), nest(a => [a], 'a'), nest(a => ({a}), 1), 0, [0], a => first([1]), add]";
    rv_array *operands = run(cx, program, NULL).value;
    assert_non_null(operands);
    assert_true(at_the_end_of_the_stack(operands, workload_inputs(18, 35, RV_F32), workloads()) > 8);
}

static void *run_all(void *failures) {
    const struct CMUnitTest tests[] = {
        TEST(the_deepest_data_fits_under_the_deepest_calls),
        TEST(sizes_that_overflow_are_refused),
        TEST(rank_33_is_refused),
        TEST(nesting_built_at_run_time_is_limited),
        TEST(work_below_the_limits_is_done),
        TEST(endless_recursion_stops),
        TEST(every_function_refuses_a_terabyte_before_it_starts),
        TEST(a_terabyte_result_is_refused),
    };
    *(int *)failures = cmocka_run_group_tests(tests, NULL, NULL);
    return NULL;
}

int main(void) {
    alarm(900); /* a limit that does not hold means days of work */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_t thread;
    int failures = 1;
    if (pthread_create(&thread, &attributes, run_all, &failures) == 0) pthread_join(thread, NULL);
    return failures;
}
