/* How much is allocated, and how often, as a counting allocator sees it. */
#include "ledger.h"
#include "programs.h"

#include "base/context.h"

static void a_warm_frame_loop_never_calls_the_allocator(UNUSED void **state) {
    static uint8_t pixels[64][64][3];
    ledger account = {0};
    int64_t calls = 0, blocks = 0;
    rv_ctx *own = metered(&account, (rv_options){0});
    rv_fn *prepare = rv_compile(own, "img => transpose((cast(img, 'f32') - 127.5) / 127.5, 2, 0, 1)");
    rv_buffer *input = rv_buffer_create_fixed(own, RV_DIMS(3, 64, 64), RV_F32);
    for (int frame = 1; frame < 50; frame++) {
        pixels[frame][0][1] = (uint8_t)frame;
        rv_begin(own);
        rv_array *image = rv_wrap(own, pixels, RV_U8, RV_DIMS(64, 64, 3));
        rv_call_into(own, prepare, &image, 1, input);
        assert_int_equal(rv_to_int(own, rv_argmax(own, rv_buffer_array(own, input), RV_ALL_AXES)), (64 + frame) * 64);
        assert_int_equal(rv_end(own), RV_OK);
        if (frame == 1) calls = account.calls, blocks = account.blocks;
    }
    assert_int_equal(account.calls, calls);
    assert_int_equal(account.blocks, blocks);
    rv_trim(own);
    assert_true(account.blocks < blocks);
    rv_buffer_free(input);
    rv_ctx_free(own);
}

static void assert_warm_calls_are_free(const char *const *programs, rv_array *inputs) {
    for (; *programs; programs++) {
        ledger account = {0};
        rv_ctx *own = metered(&account, (rv_options){.memory_limit = 1 << 28});
        rv_fn *f = rv_compile(own, *programs);
        int64_t calls = 0;
        for (int round = 0; round < 4; round++) {
            if (round == 2) calls = account.calls;
            rv_begin(own);
            rv_call(own, f, &inputs, inputs != NULL);
            rv_end(own);
        }
        if (account.calls != calls) fail_msg("%s allocates when warm", *programs);
        rv_ctx_free(own);
    }
}

static void no_warm_call_does(UNUSED void **state) {
    assert_warm_calls_are_free(examples(), NULL);
    assert_warm_calls_are_free(workloads(), workload_inputs(100, 130, RV_F32));
}

/* The peak is at most that many arrays of a million f64, and half of another. The inputs do not count. */
static void assert_peak(const char *program, int64_t arrays) {
    enum { ARRAY_BYTES = 8000000 };
    ledger account = {0};
    rv_ctx *own = metered(&account, (rv_options){.threads = 2, .pool_limit = 1});
    rv_begin(cx);
    rv_array *inputs = run(cx, "{x: random([1e6], 1), a: random([1000, 20], 2), b: random([20, 1000], 3)}", NULL).value;
    if (run(own, program, inputs).status != RV_OK) fail_msg("%s", rv_message(own));
    rv_ctx_free(own);
    rv_end(cx);
    if (account.peak > arrays * ARRAY_BYTES + ARRAY_BYTES / 2)
        fail_msg("%s takes %lld bytes", program, (long long)account.peak);
}

static void a_fused_chain_allocates_only_its_result(UNUSED void **state) {
    assert_peak("max(x * x + x, 1) * 0.5 + exp(x)", 1);
    assert_peak("x > 0.5 ? sqrt(x) : cast(x * 9, 'u8')", 1);
    assert_peak("T(view(x, [1000, 1000]) * 2 + 1)", 1);
    assert_peak("relu = y => max(y, 0); sum(relu(x * 2 - 1) * 3)", 0);
}

/* There are twenty million pairs. */
static void inner_never_builds_the_array_of_pairs(UNUSED void **state) {
    assert_peak("inner(a, b, add, mul)", 1);
    assert_peak("inner(a, b, min, add)", 1);
    assert_peak("inner(a, b, max, sub)", 2);
    assert_peak("inner(a, b, add, (p, q) => abs(p - q))", 1);
    assert_peak("inner(a, b, (s, t) => s * 0.5 + t, (p, q) => p * 2 + q)", 2);
    assert_peak("inner(x, x, (s, t) => max(s, t) * 1, (p, q) => p * 2 + q)", 0);
}

static void memory_is_reused_and_freed_early(UNUSED void **state) {
    assert_peak("y = zeros([1e6]); y[5] = 1; y[:9] = y[1:10]; set(y, [0], y[4]); f = () => y; y.set([1], 2); f()", 1);
    assert_peak("r = {a: zeros([1e6])}; r.a[5] = 1; r.b = 2; r.a[6] = 1", 1);
    assert_peak("p = zeros([1e6]); q = p + 1; r = q * 2; s = r - 3; t = s / 4", 2);
}

/* The caller holds `init`, so the first step copies it. A copy at a later step would make a third array. */
static void accumulators_are_updated_in_place(UNUSED void **state) {
    static const char *const folds[] = {
        "reduceAxis(arange(4), (h, k) => { h[k] = h[k] + 1; return h }, 0, zeros([1e6]))",
        "reduceAll(arange(4), (h, k) => k % 2 ? set(h, [k], h[k] + 1) : h, zeros([1e6]))",
        "reduceAll(arange(4), (A, k) => A.set([k], 1), zeros([1e6]))",
        "put = (h, k) => { h[k] = 1; return h }; reduceAll(arange(4), (h, k) => put(k=k, h=h), zeros([1e6]))",
        "reduceAll(arange(4), (h, k) => { at = j => h[j]; v = at(k); return set(h, [k], v) }, zeros([1e6]))",
        "reduceAll(arange(4), (s, k) => { s.h[k] = 1; s.n = k; return s }, {h: zeros([1e6]), n: 0})",
        "reduceAll(arange(4), (s, k) => { [h, n] = s; h[k] = 1; return [h, k] }, [zeros([1e6]), 0])",
        "reduceAll(arange(4), (s, k) => { s[0][k] = 1; return s }, [zeros([1e6]), 0])",
        "reduceAll(arange(4), (m, k) => { m[0][k] = 1; return m }, zeros([1, 1e6]))",
        "reduceAll(arange(4), (m, k) => { row = m[k]; m[k] = m[9]; m[9] = row; return m }, zeros([1e3, 1e3]))",
    };
    for (int i = 0; i < RV_COUNT(folds); i++) assert_peak(folds[i], 2);
    assert_peak("f = (x, n) => { x[n] = 1; return n ? f(x, n - 1) : x }; f(zeros([1e6]), 9)", 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_warm_frame_loop_never_calls_the_allocator),
        TEST(no_warm_call_does),
        TEST(a_fused_chain_allocates_only_its_result),
        TEST(inner_never_builds_the_array_of_pairs),
        TEST(memory_is_reused_and_freed_early),
        TEST(accumulators_are_updated_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
