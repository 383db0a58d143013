/* What plans promise: few passes, little memory, and no harm from a failure. Nothing here is timed. */
#include "ledger.h"
#include "programs.h"

#include "base/context.h"

#include <stdlib.h>
#include <string.h>

#define LAYER_NORM "d = x - mean(x, axis=1, keepdims=true); d / sqrt(mean(d * d, axis=1, keepdims=true) + 1e-5)"
#define STENCIL "g = exp(x); h = g[:, 2:] + g[:, 1:-1] + g[:, :-2]; h[2:] + h[1:-1] + h[:-2]"

static rv_array *inputs(void) {
    return run(cx, "{x: cast(random([200, 1000], 1), 'f32'), v: random([10000], 2), n: cast(arange(5000), 'i32')}",
               NULL)
        .value;
}

static void assert_explains(const char *program, const char *const *phrases) {
    rv_array *given = inputs();
    const char *words = rv_to_string(cx, rv_explain(cx, rv_compile(cx, program), NULL, &given, 1));
    if (!words) fail_msg("%s: %s", program, rv_message(cx));
    for (; *phrases; phrases++)
        if (!strstr(words, *phrases)) fail_msg("%s has no \"%s\" in:\n%s", program, *phrases, words);
}
#define EXPLAINS(program, ...) assert_explains(program, (const char *[]){__VA_ARGS__, NULL})

static void passes_are_few(UNUSED void **state) {
    EXPLAINS(LAYER_NORM, "stores f32 [200, 1000] from div (line 1, column 43), 800,000 bytes: it is the result",
             "1 pass and 0 steps, which store 800,000 bytes");
    EXPLAINS("softmax(x[newaxis] / 8)", "1 pass and 0 steps");
    EXPLAINS(STENCIL, "keeps ", " rows of ", "read several times", "1 pass and 0 steps, which store 790,416 bytes");
    EXPLAINS("y = x * 2\nz = y[1:] - y[:-1]\nconcat(z, z) + 1", "in all: 1 pass and 0 steps");
}

static void each_store_has_its_reason(UNUSED void **state) {
    EXPLAINS("sort(v * 2) + 1", "1. pass: mul", "sort needs all of it", "step: sort (line 1, column 1)",
             "stores f64 [10000], 80,000 bytes");
    EXPLAINS("unused = n * n; 1", "stores nothing", "from mul (line 1, column 12)", "which store 0 bytes");
    EXPLAINS("for (i of arange(7)) { v = sort(v) }; v", "step, 7 times: sort");
    EXPLAINS("topK(v, size(n) - 4990)", "1. step: topK", "small arrays: size");
    EXPLAINS("sum([1, 2]) * 3", "0 passes and 0 steps");
    rv_array *given = inputs();
    assert_fails(rv_explain(cx, rv_compile(cx, "n * 2 ** 30"), NULL, &given, 1), RV_ERROR_OVERFLOW, "mul");
}

static int64_t peak_of(const char *program, rv_array *given) {
    ledger account = {0};
    rv_ctx *own = metered(&account, (rv_options){.threads = 2, .pool_limit = 1, .memory_limit = 1 << 30});
    if (run(own, program, given).status != RV_OK) fail_msg("%s: %s", program, rv_message(own));
    rv_ctx_free(own);
    return account.peak;
}

static void a_program_holds_little_but_its_result(UNUSED void **state) {
    enum { MB = 1 << 20 };
    if (thinning() > 1) skip();
    assert_in_range(peak_of("sum(outer(v, v, sub) > 0)", inputs()), 0, 2 * MB);
    assert_in_range(peak_of("d = outer(v[:4000], v[:4000], sub); std(d[d > mean(d)])", inputs()), 0, 8 * MB);
    assert_in_range(peak_of("min(abs(v[:, newaxis] - v[:3000]), axis=1)", inputs()), 0, 2 * MB);
    assert_in_range(peak_of("q = x[:100].view([2000, 50]); matmul(softmax(matmul(q, T(q)) / 8), q)", inputs()), 0,
                    6 * MB);
    assert_in_range(peak_of("q = x.view([4000, 50]); s = matmul(q, T(q)); argmax(s * s, axis=1)", inputs()), 0, 6 * MB);
    rv_array *large = run(cx, "{x: random([1000, 1000], 1)}", NULL).value;
    assert_in_range(peak_of(LAYER_NORM, large), 0, 8000000 + 2 * MB);
    assert_in_range(peak_of(STENCIL, large), 0, 8000000 + 2 * MB);
}

static rv_array *add_again_and_again(rv_ctx *own, rv_array *const *args, UNUSED int count, void *steps) {
    rv_array *sum = rv_add(own, args[0], args[0]);
    for (int i = 0; i < *(int *)steps; i++) {
        rv_array *next = rv_add(own, sum, args[0]);
        rv_discard(own, sum);
        sum = next;
    }
    return sum;
}

static void a_long_loop_does_not_grow(UNUSED void **state) {
    if (thinning() > 1) skip();
    assert_in_range(peak_of("y = n[:1100]; for (i of arange(200000)) { y = y + 1 }; y", inputs()), 0, 1 << 20);
    assert_in_range(peak_of("reduceAll(arange(20000), (y, i) => sum([i]) > 0 ? y + 1 : y, n[:1100])", inputs()), 0,
                    1 << 20);
    ledger account = {0};
    rv_ctx *own = metered(&account, (rv_options){.pool_limit = 1});
    rv_array *x = rv_ones(own, RV_DIMS(1100), RV_I32);
    assert_int_equal(rv_to_int(own, rv_item(own, rv_fuse(own, add_again_and_again, &x, 1, &(int){100000}), 0)), 100002);
    assert_in_range(account.peak, 0, 1 << 20);
    rv_ctx_free(own);
}

/* The count is at its greatest in the first frames, and then takes any value that is not small. */
static void a_warm_frame_loop_neither_plans_nor_allocates(UNUSED void **state) {
    enum { ROWS = 4000, WARM = 12 };
    static const char *const programs[] = {
        "s => { kept = s[s[:, 0] > 0.5]; return (kept[:, 1:] - mean(kept[:, 1:], axis=0)) * 2 }",
        "s => { v = s[:, 1][s[:, 0] > 0.5]; return {mean: mean(v), spread: std(v), scaled: v / max(v)} }",
        "s => softmax(s * 3) + 1",
    };
    static float scores[ROWS][5];
    for (int i = 0; i < RV_COUNT(programs); i++) {
        ledger account = {0};
        rv_ctx *own = metered(&account, (rv_options){0});
        rv_fn *f = rv_compile(own, programs[i]);
        int64_t calls = 0, plans = 0;
        for (int frame = 0; frame < 100; frame++) {
            uint64_t count = frame < WARM ? 3000 - 150 * (uint64_t)frame : 1400 + random_bits() % 1600;
            for (uint64_t row = 0; row < ROWS; row++) scores[row][0] = row < count, scores[row][1] = (float)row;
            if (frame == WARM) calls = account.calls, plans = own->plans_made;
            rv_begin(own);
            rv_array *s = rv_wrap(own, scores, RV_F32, RV_DIMS(ROWS, 5));
            rv_call(own, f, &s, 1);
            assert_int_equal(rv_end(own), RV_OK);
        }
        if (own->plans_made != plans || account.calls != calls)
            fail_msg("%s makes %d plans and %d allocations", programs[i], (int)(own->plans_made - plans),
                     (int)(account.calls - calls));
        rv_ctx_free(own);
    }
}

static const char *const planned[] = {
    LAYER_NORM,
    STENCIL,
    "cumsum(concat(v, v * 2)) - mean(v)",
    "{a: sum(n * 3), b: atArray(v, n) + 1, c: scanAxis(v, (s, t) => s * 0.5 + t)}",
    "unused = n * 2 ** 30; v + 1",
    NULL,
};

typedef struct job {
    const char *program;
    rv_array *inputs;
    outcome expected;
} job;

static rv_array *evaluate_fused(rv_ctx *own, UNUSED rv_array *const *args, UNUSED int count, void *user) {
    static const float one = 1;
    const job *task = user;
    rv_add(own, rv_field(own, task->inputs, "v"), rv_wrap(own, &one, RV_F32, RV_DIMS(1)));
    return rv_eval(own, task->program, task->inputs, NULL);
}

/* With no plan in the cache, before or after. */
static void plan_and_run(rv_ctx *own, const void *user) {
    const job *task = user;
    rv_array *value = rv_fuse(own, evaluate_fused, NULL, 0, (void *)task);
    assert_true(!value == (rv_error(own) != RV_OK));
    if (value && !same_outcome((outcome){value, RV_OK}, task->expected, 0)) fail_msg("%s differs", task->program);
    rv_trim(own);
}

static void explain_afresh(rv_ctx *own, const void *user) {
    const job *task = user;
    rv_explain(own, rv_compile(own, task->program), NULL, &task->inputs, 1);
    rv_trim(own);
}

static void each_allocation_of_the_planner_may_fail(UNUSED void **state) {
    rv_array *given = run(cx, "{x: x[:20, :600], v: v[:5000], n}", inputs()).value;
    for (const char *const *program = planned; *program; program++) {
        job task = {*program, given, run(cx, *program, given)};
        fail_each_allocation(*program, plan_and_run, &task, 1);
        if (program == planned) fail_each_allocation(*program, explain_afresh, &task, 1);
    }
    job blocks = {"q = x[:20].view([750, 16]); q = concat(q, q); matmul(abs(matmul(q, T(q))), q)", .inputs = given};
    blocks.expected = run(cx, blocks.program, given);
    fail_each_allocation(blocks.program, plan_and_run, &blocks, 2);
    const char *selection = "d = v[:900] * 2; s = d[d > min(d)]; [std(s), sum(s * 2)]";
    job task = {selection, given, run(cx, selection, given)};
    setenv("RAVEL_FUSE", "always", 1); /* or it would take 32 MB to be put off */
    fail_each_allocation(selection, plan_and_run, &task, 1);
    unsetenv("RAVEL_FUSE");
}

static bool count_down(void *left) { return --*(int64_t *)left == 0; }

static void ctrl_c_stops_a_plan_anywhere(UNUSED void **state) {
    rv_array *given = inputs();
    for (const char *const *program = planned; *program; program++) {
        job task = {*program, given, run(cx, *program, given)};
        ledger account = {0};
        int64_t left = 0, polls = 0;
        rv_ctx *own =
            metered(&account, (rv_options){.threads = 2, .interrupted = count_down, .interrupted_user = &left});
        while (left <= 0) {
            left = polls += thinning();
            rv_begin(own);
            plan_and_run(own, &task);
            rv_status status = rv_end(own);
            assert_int_equal(status, left <= 0 ? RV_ERROR_INTERRUPTED : task.expected.status);
        }
        assert_true(polls > 2);
        rv_ctx_free(own);
        assert_int_equal(account.blocks, 0);
    }
}

/* A million million differences would take many minutes, so this ends only if one pass asks again and again. */
static void ctrl_c_stops_a_long_pass(UNUSED void **state) {
    static const char *const programs[] = {"sum(outer(w, w, sub) > 0)", "max(abs(w[:, newaxis] - w), axis=0)",
                                           "i = cast(w, 'i32'); unused = i[:, newaxis] * i; 1"};
    rv_array *given = run(cx, "{w: random([1e6], 1)}", NULL).value;
    for (int i = 0; i < 2 * RV_COUNT(programs); i++) {
        int64_t left = 20;
        rv_ctx *own = rv_ctx_new(&(rv_options){
            .threads = 1 + i % 2, .memory_limit = 1 << 30, .interrupted = count_down, .interrupted_user = &left});
        if (run(own, programs[i / 2], given).status != RV_ERROR_INTERRUPTED)
            fail_msg("%s gives \"%s\"", programs[i / 2], rv_message(own));
        rv_ctx_free(own);
    }
}

static void a_small_slice_does_not_pin_its_parent(UNUSED void **state) {
    static const char *const programs[] = {
        "sort(random([1e6], 1))[:9000]",
        "s = sort(random([1e6], 1)); {low: s[:9000], rest: [s[-9000:], 'a']}",
        "s = sort(random([1e6], 1)); top = s[-3:]; low = s[:3]; () => top - low",
    };
    for (int i = 0; i < RV_COUNT(programs); i++) {
        ledger account = {0};
        rv_ctx *own = metered(&account, (rv_options){0});
        rv_array *kept = rv_keep(own, rv_eval(own, programs[i], NULL, NULL));
        rv_ctx_free(own);
        assert_in_range(account.bytes, 1, 1 << 20);
        rv_release(kept);
    }
    assert_in_range(peak_of("r = {}; for (i of arange(30)) { r[text(i)] = random([1e5], i)[:9] }; 1", NULL), 0,
                    3 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(passes_are_few),
        TEST(each_store_has_its_reason),
        TEST(a_program_holds_little_but_its_result),
        TEST(a_long_loop_does_not_grow),
        TEST(a_warm_frame_loop_neither_plans_nor_allocates),
        TEST(each_allocation_of_the_planner_may_fail),
        TEST(ctrl_c_stops_a_plan_anywhere),
        TEST(ctrl_c_stops_a_long_pass),
        TEST(a_small_slice_does_not_pin_its_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
