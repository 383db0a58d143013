/* The language from C: the function table, compiled functions, sessions, errors and limits. */
#include "support.h"

#include "array/function.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rv_array *eval(const char *source) { return rv_eval(cx, source, NULL, NULL); }

static rv_array *call_one(rv_fn *f, rv_array *x) { return rv_call(cx, f, &x, 1); }

/* `before` and `after` repeated around `middle`. It lasts until the TEST ends. */
static const char *repeat(const char *before, const char *middle, const char *after, int times) {
    char *text = guarded((strlen(before) + strlen(after)) * (size_t)times + strlen(middle) + 1), *end = text;
    for (int i = 0; i < times; i++) end = stpcpy(end, before);
    end = stpcpy(end, middle);
    for (int i = 0; i < times; i++) end = stpcpy(end, after);
    return text;
}

static void every_example_gives_its_result(UNUSED void **state) {
    int count = 0;
    for (const rv_function_info *info; (info = rv_function_at(count)); count++) {
        assert_non_null(strstr(info->example, info->name));
        assert_json(eval(info->example), info->result);
        assert_non_null(rv_function_named(cx, info->name));
        for (int i = 0; i < count; i++) assert_string_not_equal(rv_function_at(i)->name, info->name);
    }
    assert_true(count > RV_OP_COUNT);
    assert_null(rv_function_at(-1));
    assert_fails(rv_function_named(cx, "topk"), RV_ERROR_SYNTAX, "topk topK");
}

static void invoke_takes_named_arguments(UNUSED void **state) {
    rv_fn *sum = rv_function_named(cx, "sum");
    rv_array *args[] = {json("[[1, 2], [3, 4]]"), rv_int(cx, 1)};
    assert_json(rv_invoke(cx, sum, (const char *[]){NULL, "axis"}, args, 2), "[3, 7]");
    assert_json(rv_invoke(cx, sum, NULL, args, 1), "10");
    assert_fails(rv_invoke(cx, sum, NULL, args, 2), RV_ERROR_TYPE, "sum axis=");
    assert_fails(rv_invoke(cx, sum, (const char *[]){"x", NULL}, args, 2), RV_ERROR_TYPE, "name");
    assert_fails(rv_invoke(cx, sum, (const char *[]){"x", "x"}, args, 2), RV_ERROR_TYPE, "twice");
    assert_fails(rv_invoke(cx, rv_builtin(cx, RV_ADD), (const char *[]){"a", "b"}, args, 2), RV_ERROR_TYPE, "named");
    assert_fails(rv_invoke(cx, args[0], NULL, args, 1), RV_ERROR_TYPE, "function");
}

static void programs_are_functions_or_scripts(UNUSED void **state) {
    rv_array *args[] = {json("[1, 2]"), rv_int(cx, 10)};
    const char *names[] = {"x", "mean"};
    rv_array *record = rv_record(cx, names, args, 2);
    assert_json(rv_call(cx, rv_compile(cx, "(a, b) => a * b"), args, 2), "[10, 20]");
    assert_json(rv_call(cx, rv_compile(cx, "k = 3; x => x * k"), args, 1), "[3, 6]");
    assert_json(rv_call(cx, rv_compile(cx, "f = n => n ? f(n - 1) + 2 : 0"), args + 1, 1), "20");
    assert_json(rv_call(cx, rv_compile(cx, "add"), args, 2), "[11, 12]");
    assert_json(rv_call(cx, rv_compile(cx, "1 + 1"), NULL, 0), "2");
    assert_json(call_one(rv_compile(cx, "x - mean"), record), "[-9, -8]");
    assert_json(call_one(rv_compile(cx, "k = 1; r => r.mean + k"), record), "11");
    assert_json(rv_call_named(cx, rv_compile(cx, "map(v => v - mean, x)"), names, args, 2), "[-9, -8]");
    assert_json(rv_call_named(cx, rv_compile(cx, "(mean, x) => mean - x"), names, args, 2), "[9, 8]");
    assert_json(call_one(rv_call_named(cx, rv_compile(cx, "f = v => v + mean; f"), names, args, 2), args[0]),
                "[11, 12]");
    assert_fails(rv_call(cx, rv_compile(cx, "1 + 1"), args, 1), RV_ERROR_TYPE, "named");
    assert_fails(rv_call_named(cx, rv_compile(cx, "x + meen"), names, args, 2), RV_ERROR_SYNTAX, "meen mean");
    assert_fails(rv_call(cx, rv_compile(cx, "x + y"), args, 2), RV_ERROR_SYNTAX, "unknown named");
    assert_fails(rv_compile(cx, NULL), RV_ERROR_VALUE, "NULL");
    assert_null(rv_compile(NULL, "1"));
    assert_null(rv_eval(NULL, "1", NULL, NULL));
}

static void arguments_are_never_changed(UNUSED void **state) {
    rv_array *x = rv_arange(cx, NULL, rv_int(cx, 2), NULL);
    assert_json(call_one(rv_compile(cx, "x => { x[0] = 9; return x }"), x), "[9, 1]");
    assert_json(rv_call_named(cx, rv_compile(cx, "set(x, [0], 9)"), (const char *[]){"x"}, &x, 1), "[9, 1]");
    assert_json(rv_call(cx, rv_function_named(cx, "set"), (rv_array *[]){x, json("[0]"), rv_int(cx, 9)}, 3), "[9, 1]");
    assert_json(x, "[0, 1]");
}

static void call_into_fills_a_buffer(UNUSED void **state) {
    rv_buffer *out = rv_buffer_create_fixed(cx, RV_DIMS(2, 300), RV_F32);
    rv_array *x = eval("view(arange(600), [300, 2])");
    assert_int_equal(rv_call_into(cx, rv_compile(cx, "x => T(cast(x, 'f32') / 2)"), &x, 1, out), RV_OK);
    assert_true(rv_buffer_get_float(cx, out, 1) == 1 && rv_buffer_get_float(cx, out, 599) == 299.5f);
    assert_fails(rv_call_into(cx, rv_compile(cx, "x => T(x / 2)"), &x, 1, out), RV_ERROR_TYPE, "f64 f32");
    assert_fails(rv_call_into(cx, rv_compile(cx, "x => cast(x, 'f32')"), &x, 1, out), RV_ERROR_SHAPE, "300");
    assert_fails(rv_call_into(cx, rv_compile(cx, "x => cast(1 % T(x), 'f32')"), &x, 1, out), RV_ERROR_VALUE,
                 "zero column");
    assert_fails(rv_call_into(cx, rv_compile(cx, "x => x"), &x, 1, NULL), RV_ERROR_VALUE, "NULL");
    rv_buffer_free(out);
}

static void lambdas_are_classified(UNUSED void **state) {
    static const struct {
        const char *source;
        int count;
        rv_fn_style style;
        rv_op op;
    } cases[] = {
        {"(a, b) => a - b", 2, RV_BUILTIN, RV_SUB},
        {"(a, b) => b * a", 2, RV_BUILTIN, RV_MUL},
        {"(a, b, unused) => A.max(b, a)", 2, RV_BUILTIN, RV_MAX},
        {"(a, b) => a || b", 2, RV_BUILTIN, RV_OR},
        {"x => x.sqrt()", 1, RV_BUILTIN, RV_SQRT},
        {"f = min; (a, b) => f(a, b)", 2, RV_BUILTIN, RV_MIN},
        {"min", 2, RV_BUILTIN, RV_MIN},
        {"(a, b) => b - a", 2, RV_ELEMENTWISE, 0},
        {"(a, b) => a + b", 3, RV_ELEMENTWISE, 0},
        {"(a, b) => sub(b=a, a=b)", 2, RV_ELEMENTWISE, 0},
        {"k = 2; x => { y = x * k; return y > 0 ? cast(y, dtype='u8') : 0 }", 1, RV_ELEMENTWISE, 0},
        {"(a, b) => a + b", 1, RV_OPAQUE, 0},
        {"k = [2]; x => x * k", 1, RV_OPAQUE, 0},
        {"abs = x => [x]; x => abs(x)", 1, RV_OPAQUE, 0},
        {"f = x => f(x); f", 1, RV_OPAQUE, 0},
        {"(x, abs) => abs(x)", 2, RV_OPAQUE, 0},
        {"x => x == 'a'", 1, RV_OPAQUE, 0},
        {"min", 1, RV_OPAQUE, 0},
        {"sum", 1, RV_OPAQUE, 0},
        {"x + y", 1, RV_OPAQUE, 0},
    };
    for (int i = 0; i < RV_COUNT(cases); i++) {
        rv_fn_traits traits = rv_traits(cx, rv_compile(cx, cases[i].source), cases[i].count);
        if (traits.style != cases[i].style || (traits.style == RV_BUILTIN && traits.op != cases[i].op))
            fail_msg("%s has style %d and op %d", cases[i].source, traits.style, traits.op);
    }
}

static void sessions_carry_variables_and_lambdas(UNUSED void **state) {
    rv_array *variables = NULL, *after = NULL;
    assert_json(rv_eval(cx, "f = x => x * k; adder = a => b => a + b + k; g = adder(1); k = 2", NULL, &variables), "2");
    assert_json(rv_keys(cx, variables), "[\"k\", \"f\", \"adder\", \"g\"]");
    assert_json(rv_eval(cx, "k = 10; [f(1), g(1)]", variables, &variables), "[10, 12]");
    for (int i = 0; i < 300; i++) rv_eval(cx, "k = f(1) + 1", variables, &variables);
    assert_json(call_one(rv_field(cx, variables, "f"), rv_int(cx, 1)), "310");
    assert_fails(rv_eval(cx, "k = 0; f(1) % k", variables, &after), RV_ERROR_VALUE, "zero");
    assert_null(after);
    assert_json(rv_eval(cx, "g(0)", variables, NULL), "311");
    assert_fails(rv_eval(cx, "1", rv_int(cx, 1), NULL), RV_ERROR_TYPE, "record");
}

static void incomplete_programs_are_told_from_wrong_ones(UNUSED void **state) {
    const char *incomplete[] = {"", "# note", "[1, 2", "x = 1 +", "x =", "f = x => {\n y = 1", "x =>", "a ? b :", "x."};
    const char *others[] = {"1 + 1", "missing", "1 + * 2", "[1, 2)", "1; 2", "'open"};
    for (int i = 0; i < RV_COUNT(incomplete); i++) assert_true(rv_is_incomplete(cx, incomplete[i]));
    for (int i = 0; i < RV_COUNT(others); i++) assert_false(rv_is_incomplete(cx, others[i]));
}

static void assert_message_ends(const char *source, const char *ending) {
    assert_null(eval(source));
    assert_string_equal(strchr(rv_message(cx), '\n'), ending);
    rv_clear(cx);
}

static void errors_show_the_innermost_place(UNUSED void **state) {
    assert_message_ends("x = 1\ny = (x +)", "\n  at line 2, column 9\n    y = (x +)\n            ^");
    assert_message_ends("f = x => x[5]\nmap(v => f([v]), [1])",
                        "\n  at line 1, column 11\n    f = x => x[5]\n              ^"
                        "\n  in f, called at line 2, column 10\n  in map, called at line 2, column 1");
    assert_message_ends("['é',\tnone]\r\n", "\n  at line 1, column 7\n    ['é', none]\n          ^");
    assert_message_ends("1 % arange(999) + 2", "\n  at line 1, column 3\n    1 % arange(999) + 2\n      ^");
    assert_fails(eval(repeat("1 + ", "none", " + 1", 1000)), RV_ERROR_SYNTAX, "none 4001 ... ^");
}

static rv_array *stash(rv_ctx *context, rv_array *const *args, UNUSED int count, void *kept) {
    *(rv_array **)kept = rv_keep(context, args[0]);
    return rv_null(context);
}

static void a_callback_may_keep_a_lambda(UNUSED void **state) {
    rv_array *kept = NULL, *keep = rv_callback(cx, stash, &kept, NULL);
    rv_begin(cx);
    rv_call_named(cx, rv_compile(cx, "k = 2; (j => keep(x => x * k + j))(1)"), (const char *[]){"keep"}, &keep, 1);
    assert_int_equal(rv_end(cx), RV_OK);
    assert_json(call_one(kept, rv_int(cx, 5)), "11");
    rv_release(kept);

    /* Handed over by a built-in, it has no copy of the variables, and says so. */
    rv_call_named(cx, rv_compile(cx, "k = 2; map(keep, [x => x * k])"), (const char *[]){"keep"}, &keep, 1);
    assert_fails(call_one(kept, rv_int(cx, 5)), RV_ERROR_VALUE, "k gone");
    rv_release(kept);
}

static void a_kept_lambda_copies_borrowed_memory(UNUSED void **state) {
    int32_t frame[] = {1, 2};
    rv_fn *maker = rv_compile(cx, "x => { f = n => n ? f(n - 1) : x; return f }");
    rv_fn *kept = rv_keep(cx, call_one(maker, rv_wrap(cx, frame, RV_I32, RV_DIMS(2))));
    frame[0] = 9;
    assert_json(call_one(kept, rv_int(cx, 3)), "[1, 2]");
    rv_release(kept);
}

typedef struct thread_job {
    rv_fn *f;
    int64_t argument, result;
    int repeats;
    rv_status status;
} thread_job;

static void *run_job(void *user) {
    thread_job *job = user;
    rv_ctx *own = rv_ctx_new(NULL);
    for (int i = 0; i < job->repeats; i++) {
        rv_begin(own);
        job->result = rv_to_int(own, rv_call(own, job->f, (rv_array *[]){rv_int(own, job->argument)}, 1));
        job->status = rv_end(own);
    }
    rv_ctx_free(own);
    return NULL;
}

static void run_jobs_on_small_stacks(thread_job jobs[2]) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) assert_int_equal(pthread_create(&threads[i], &attributes, run_job, &jobs[i]), 0);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    pthread_attr_destroy(&attributes);
}

static void threads_share_an_escaped_lambda(UNUSED void **state) {
    rv_fn *f = eval("step = 2; up = n => n ? down(n - 1) + step : 0; down = n => n ? up(n - 1) - 1 : 0; up");
    thread_job jobs[] = {{f, 10, .repeats = 200}, {f, 20, .repeats = 200}};
    run_jobs_on_small_stacks(jobs);
    assert_int_equal(jobs[0].result, 5);
    assert_int_equal(jobs[1].result, 10);
}

static void recursion_stops_within_a_small_stack(UNUSED void **state) {
    thread_job jobs[] = {{eval("f = n => n ? f(n - 1) + 1 : 0"), 999, .repeats = 1},
                         {eval("f = n => reduceAll([n, n], (a, x) => first(map(f, [x])))"), 1, .repeats = 1}};
    run_jobs_on_small_stacks(jobs);
#if defined(__OPTIMIZE__) && !defined(RV_SANITIZED) /* other builds have larger frames */
    assert_int_equal(jobs[0].result, 999);
#endif
    assert_int_equal(jobs[1].status, RV_ERROR_LIMIT);
}

static void nesting_is_limited_and_chains_are_not(UNUSED void **state) {
    const char *nests[][3] = {
        {"(", "1", ")"}, {"-", "true", ""}, {"abs(", "1", ")"}, {"1 ** ", "1", ""}, {"0 ? 0 : ", "1", ""}};
    for (int i = 0; i < RV_COUNT(nests); i++) {
        assert_json(eval(repeat(nests[i][0], nests[i][1], nests[i][2], RV_MAX_NESTING)), "1");
        assert_fails(eval(repeat(nests[i][0], nests[i][1], nests[i][2], RV_MAX_NESTING + 1)), RV_ERROR_LIMIT, "256");
    }
    assert_fails(eval(repeat("x => ", "1", "", 100000)), RV_ERROR_LIMIT, "256");
    assert_fails(eval(repeat("", "x", "[0]", 300)), RV_ERROR_SYNTAX, "unknown");
    assert_json(eval(repeat("1 + ", "0", "", 100000)), "100000");
    assert_json(eval(repeat("", "(-1)", ".abs()", 20000)), "1");
    assert_json(eval(repeat("false || ", "true", "", 20000)), "true");
    assert_json(rv_sum(cx, eval(repeat("arange(300) + ", "0", "", 2000)), 0), "89700000");
}

static void statements_before_a_lambda_run_once(UNUSED void **state) {
    rv_fn *f = rv_compile(cx, "noise = random([4]); () => noise");
    assert_json(rv_equals_deep(cx, (rv_array *[]){rv_call(cx, f, NULL, 0), rv_call(cx, f, NULL, 0)}, 2), "true");
    assert_fails(rv_compile(cx, "k = 1 % 0; x => x * k"), RV_ERROR_VALUE, "zero");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_example_gives_its_result),
        TEST(invoke_takes_named_arguments),
        TEST(programs_are_functions_or_scripts),
        TEST(arguments_are_never_changed),
        TEST(call_into_fills_a_buffer),
        TEST(lambdas_are_classified),
        TEST(sessions_carry_variables_and_lambdas),
        TEST(incomplete_programs_are_told_from_wrong_ones),
        TEST(errors_show_the_innermost_place),
        TEST(a_callback_may_keep_a_lambda),
        TEST(a_kept_lambda_copies_borrowed_memory),
        TEST(threads_share_an_escaped_lambda),
        TEST(recursion_stops_within_a_small_stack),
        TEST(nesting_is_limited_and_chains_are_not),
        TEST(statements_before_a_lambda_run_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
