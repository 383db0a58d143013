/* Loops, the prelude, constants and show, from C. What statements mean is in tests/cases and test_statements.py. */
#include "ledger.h"
#include "programs.h"

#include "array/value.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *pick(const char *const *choices, int count) { return choices[random_bits() % (uint64_t)count]; }
#define PICK(...) pick((const char *[]){__VA_ARGS__}, RV_COUNT(((const char *[]){__VA_ARGS__})))

static char *write_number(char *end) {
    const char *number = PICK("0", "1", "2", "3", "-1", "-7", "30", "31", "63", "127", "255", "300", "65536",
                              "2147483647", "-2147483648", "16777217", "9007199254740993", "9223372036854775807",
                              "-9223372036854775808", "18446744073709551615", "0.5", "-0.0", "0.1", "2.0", "-2.5",
                              "1e-50", "1e39", "1e300", "NaN", "Infinity", "true", "false", "(1 < 2)");
    if (random_bits() % 2) return stpcpy(end, number);
    return end + sprintf(end, "cast(%s, '%s')", number,
                         PICK("bool", "i8", "u8", "i16", "u16", "i32", "i32", "u32", "i64", "u64", "f16", "f32", "f32",
                              "f64"));
}

static char *write_expression(char *end, int depth) {
    if (depth == 0)
        return stpcpy(end, PICK("a", "b", "c", "a", "b", "2", "0.5", "v[1]", "r.n", "m[-1][0]", "m[1, k]", "l[1]"));
    const char *form =
        PICK("(_ + _)", "(_ - _)", "(_ * _)", "(_ / _)", "(_ % _)", "(_ ** _)", "(_ << _)", "(_ >> _)", "(_ & _)",
             "(_ | _)", "(_ ^ _)", "(_ == _)", "(_ != _)", "(_ < _)", "(_ >= _)", "(_ && _)", "(_ || _)", "(_ ? _ : _)",
             "(-_)", "(!_)", "(~_)", "floorDiv(_, _)", "min(_, _)", "max(_, _)", "clip(_, _, _)", "xor(_, _)", "abs(_)",
             "sign(_)", "floor(_)", "round(_)", "sqrt(_)", "exp(_)", "atan2(_, _)", "isNaN(_)", "where(_, _, _)",
             "cast(_, 'i64')", "cast(_, 'i32')", "cast(_, 'f32')", "f(_, _)", "(size(m) + _)", "(shape(v)[k] * _)");
    for (; *form; form++) end = *form == '_' ? write_expression(end, depth - 1) : stpncpy(end, form, 1);
    *end = '\0';
    return end;
}

static void assert_same_number(rv_array *got, rv_array *want, const char *program) {
    if (got->weak != want->weak || !same_outcome((outcome){got, RV_OK}, (outcome){want, RV_OK}, 0))
        fail_msg("%s gives %s %s in a loop, and %s %s outside", program, rv_dtype_name(got->dtype),
                 rv_to_string(cx, rv_to_json(cx, got)), rv_dtype_name(want->dtype),
                 rv_to_string(cx, rv_to_json(cx, want)));
}

/* A loop has a short cut for single numbers, which must change nothing. */
static void numbers_are_the_same_in_a_loop(UNUSED void **state) {
    for (int round = 0; round < 40000; round++) {
        char start[600], statement[400], program[1200], *end = start;
        for (const char *name = "abc"; *name; name++)
            end = stpcpy(write_number(end + sprintf(end, "%c = ", *name)), "; ");
        sprintf(end,
                "k = %s; v = [a, a]; m = cast([[0, 0], [b, b]], dtype(b)); r = {n: c}; l = ['', b]; y = 0; "
                "f = (p, q) => { if (p > q) return c; t = p - q; return t }",
                PICK("0", "cast(0, 'u8')"));
        const char *form = PICK("y = _", "y = _", "y = _", "y = _", "v[0] = _", "m[1][k] += _", "r.n = _",
                                "[y, a] = [_, b]", "if (_) y = 1");
        for (end = statement; *form; form++)
            end = *form == '_' ? write_expression(end, 1 + (round % 4 == 0)) : stpncpy(end, form, 1);
        *end = '\0';
        rv_begin(cx);
        sprintf(program, "%s; %s; {y, a, v, m, n: r.n}", start, statement);
        rv_array *want = rv_eval(cx, program, NULL, NULL);
        rv_status status = rv_error(cx);
        rv_clear(cx);
        sprintf(program, "%s; for (i of arange(1)) { %s }; {y, a, v, m, n: r.n}", start, statement);
        rv_array *got = rv_eval(cx, program, NULL, NULL);
        if (rv_error(cx) != status)
            fail_msg("%s has status %d in a loop, and %d outside", program, rv_error(cx), status);
        for (int i = 0; i < rv_length(got); i++)
            assert_same_number(rv_field_at(cx, got, i), rv_field_at(cx, want, i), program);
        rv_end(cx);
    }
}

/* So has a lambda's call of another. */
static void numbers_are_the_same_in_a_recursion(UNUSED void **state) {
    for (int round = 0; round < 2000; round++) {
        char start[600], expression[400], program[1200], *end = start;
        for (const char *name = "abc"; *name; name++)
            end = stpcpy(write_number(end + sprintf(end, "%c = ", *name)), "; ");
        stpcpy(end,
               "k = 0; v = [a, a]; m = cast([[0, 0], [b, b]], dtype(b)); r = {n: c}; l = ['', b]; f = (p, q) => p - q");
        write_expression(expression, 1);
        rv_begin(cx);
        sprintf(program, "%s; {y: %s}", start, expression);
        rv_array *want = rv_eval(cx, program, NULL, NULL);
        rv_status status = rv_error(cx);
        rv_clear(cx);
        sprintf(program, "%s; g = (n, a) => { if (n > 0) return g(n - 1, a); return %s }; {y: g(30, a)}", start,
                expression);
        rv_array *got = rv_eval(cx, program, NULL, NULL);
        if (rv_error(cx) != status) fail_msg("%s has status %d, and not %d", program, rv_error(cx), status);
        if (got) assert_same_number(rv_field_at(cx, got, 0), rv_field_at(cx, want, 0), program);
        rv_end(cx);
    }
    assert_json(rv_eval(cx, "fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2); fib(20)", NULL, NULL), "6765");
    assert_json(
        rv_eval(
            cx,
            "f = (() => { odd = n => n > 0 && even(n - 1); even = n => n == 0 || odd(n - 1); return odd })(); f(51)",
            NULL, NULL),
        "true");
    assert_json(rv_eval(cx, "f = n => n == 0 ? [1, 2] : f(n - 1) + 1; f(50)", NULL, NULL), "[51, 52]");
}

static bool after_some_polls(void *polls) { return ++*(int *)polls > 50; }

static void an_endless_loop_can_be_interrupted(UNUSED void **state) {
    const char *programs[] = {"while (true) {}",
                              "i = 0; while (i >= 0) { i += 1; continue }",
                              "while (true) { x = 'a' }",
                              "for (i of arange(1e18.cast('i64'))) {}",
                              "map(x => { while (true) {} }, [1])",
                              "f = n => n < 1 ? 0 : f(n - 1) + f(n - 1); f(60)"};
    for (int i = 0; i < RV_COUNT(programs); i++) {
        int polls = 0;
        rv_ctx *own = rv_ctx_new(&(rv_options){.interrupted = after_some_polls, .interrupted_user = &polls});
        assert_null(rv_eval(own, programs[i], NULL, NULL));
        assert_int_equal(rv_error(own), RV_ERROR_INTERRUPTED);
        rv_ctx_free(own);
    }
}

typedef struct usage {
    int64_t total, peak, held;
} usage;

static void *count_allocate(void *user, size_t bytes) {
    usage *used = user;
    used->total += (int64_t)bytes;
    used->peak = rv_greater(used->peak, used->held += (int64_t)bytes);
    return malloc(bytes);
}

static void count_free(void *user, void *memory, size_t bytes) {
    ((usage *)user)->held -= (int64_t)bytes;
    free(memory);
}

/* With no pool, so that every value is counted. The program's result must be n. */
static usage measure(const char *program, int64_t n) {
    usage used = {0};
    rv_ctx *own = rv_ctx_new(&(rv_options){.pool_limit = 1, .allocator = {count_allocate, count_free, &used}});
    rv_array *inputs = rv_record(own, (const char *[]){"n"}, (rv_array *[]){rv_int(own, n)}, 1);
    if (rv_to_int(own, rv_eval(own, program, inputs, NULL)) != n) fail_msg("%s: %s", program, rv_message(own));
    rv_ctx_free(own);
    assert_int_equal(used.held, 0);
    return used;
}

static void a_long_loop_holds_no_more_than_a_short_one(UNUSED void **state) {
    const char *programs[] = {
        "s = 0; for (i of arange(n)) s += 1; s",
        "x = zeros([1000]); k = 0; while (k < n) { x = x * 1 + 1; k += 1 }; x[0]",
        "x = zeros([1000], 'i64'); for (i of arange(n)) { x = x + 1; unused = x * i }; x[0]",
        "f = (() => { g = x => x + 1; return x => g(x) })(); s = 0; for (i of arange(n)) s = f(s); s",
        "s = 0; for (i of arange(n)) { f = () => i + 1; r = {f, t: text(i)}; s = r.f() }; s"};
    for (int i = 0; i < RV_COUNT(programs); i++)
        if (measure(programs[i], 8000).peak > measure(programs[i], 1000).peak + 1000) fail_msg("%s grows", programs[i]);
}

static void growing_a_value_is_amortised(UNUSED void **state) {
    const char *programs[] = {
        "d = {}; for (i of arange(n)) d[text(i)] = i; size(keys(d))",
        "size(keys(reduceAll(arange(n), (d, k) => { d[text(k)] = 1; return d }, {})))",
        "x = zeros([n]); for (i of arange(n)) { m = x[i:i + 2] * 2; x[i:i + 1] += size(m) > 0 }; sum(x)",
        "x = zeros([n]); for (i of arange(n)) { total = sum(x); x[i:i + 1] = 1; last = total + 1 }; last",
        "c = {k: zeros([n, 2])}; for (i of arange(n)) { r = c.k[i - 1]; c.k[i] = r + 1; y = r }; c.k[-1, 0]",
        "x = []; for (i of arange(n)) x = concat(x, i); size(x)",
        "x = []; f = () => x; for (i of arange(n)) x = x.concat([text(i)]); size(f())",
        "x = [1]; for (i of arange(1, n)) { x = concat(x, x[-1:] + 1); x[0] += 0 }; x[-1]",
        "x = zeros([2, 0]); for (i of arange(n)) x = concat(x, [[i], [i]], axis=1); shape(x)[1]",
        "x = [[1], [1, 2]]; for (i of arange(2, n)) x = concat(x, [arange(i % 3)]); size(x)",
        "x = ragged([]); for (i of arange(n)) x = concat(x, [arange(i % 3)]); size(x)",
        "x = ragged([[1, 2]]); for (i of arange(1, n)) x = concat(x, [x[-1] + 1]); x[-1][0]",
        "x = ragged([]); for (i of arange(n)) x = concat(x, ragged([[['a'], ['b', text(i)]]])); size(x)",
        "t = {r: ragged([[1]])}; for (i of arange(1, n)) t = concat(t, {r: [arange(i % 3)]}); size(t.r)",
        "size(reduceAll(arange(n), (x, v) => concat(x, [[v, v]]), ragged([])))",
        "r = {a: {b: zeros([0, 2])}}; k = 'b'; for (i of arange(n)) r.a[k] = concat(r.a[k], [[i, i]]); shape(r.a.b)[0]",
        "t = {a: [], b: []}; for (i of arange(n)) t = concat(t, {b: 'x', a: i}); size(t.b)",
        "size(reduceAll(arange(n), (x, v) => concat(x, v), []))",
        "reduceAll(arange(n), (s, k) => [set(s[0], [k], 1), s[1] + 1], [zeros([n]), 0])[1]",
        "reduceAll(arange(n), (s, k) => ({b: set(s.b, [k], 1), n: s.n + 1}), {b: zeros([n]), n: 0}).n",
        "s = [[], 0]; for (i of arange(n)) s = [concat(s[0], i), s[1] + 1]; s[1]",
        "s = [[], 0]; for (i of arange(n)) { s[0] = concat(s[0], 'a'); s[1] += 1 }; s[1]",
        "a = map(text, arange(n)); k = 0; while (size(a) > 0) { k += 1; a = a[1:] }; k",
        "a = map(text, arange(n)); for (i of arange(n)) { a = a[1:]; a = concat(a, 'x') }; size(a)"};
    for (int i = 0; i < RV_COUNT(programs); i++) {
        if (measure(programs[i], 8000).total > 5 * measure(programs[i], 2000).total)
            fail_msg("%s is quadratic", programs[i]);
    }
}

static rv_array *weights(void) { return json("{\"w\": [1, 2], \"sum\": 10}"); }

static void constants_are_read_by_name(UNUSED void **state) {
    rv_fn *scale = rv_compile_with(cx, "x => { w[0] += 1; return x * w + sum }", weights(), NULL);
    rv_array *x = rv_int(cx, 3);
    for (int round = 0; round < 2; round++) assert_json(rv_call(cx, scale, &x, 1), "[16, 16]");
    rv_array *library = rv_record(cx, (const char *[]){"scale"}, &scale, 1);
    rv_fn *script = rv_compile_with(cx, "sum(scale(x))", library, (const char *[]){"x", NULL});
    assert_json(rv_call_named(cx, script, (const char *[]){"x"}, &x, 1), "32");
    assert_json(rv_call_named(cx, rv_compile_with(cx, "w", weights(), NULL), (const char *[]){"w"}, &x, 1), "3");
    assert_fails(rv_compile_with(cx, "1", x, NULL), RV_ERROR_TYPE, "record");
}

static void unknown_names_are_refused_at_once(UNUSED void **state) {
    assert_fails(rv_compile_with(cx, "x => x > 0 ? x : ww", weights(), NULL), RV_ERROR_SYNTAX,
                 "unknown \"ww\" \"w\" 18");
    assert_fails(rv_compile(cx, "x => { total += x; return total }"), RV_ERROR_SYNTAX, "unknown total");
    assert_fails(rv_compile_with(cx, "imag_ + 1", NULL, (const char *[]){"imag2", NULL}), RV_ERROR_SYNTAX,
                 "unknown imag_");
    assert_non_null(rv_compile(cx, "anything + 1"));
    assert_non_null(rv_compile(cx, "f = () => later; later = pi; r => A.sum(r.method(f()))"));
}

static void note_shown(rv_ctx *context, rv_array *value, const char *label, void *notes) {
    const char *text = rv_to_string(context, rv_text(context, value));
    if (label && strcmp(label, "refuse") == 0) rv_raise(context, RV_ERROR_CALLBACK, "refused");
    if (text) sprintf(strchr(notes, '\0'), "%s=%s ", label ? label : "", text);
}

static void show_reaches_the_hook_in_order(UNUSED void **state) {
    char notes[200] = "";
    assert_json(rv_eval(cx, "show(1)", NULL, NULL), "1");
    rv_on_show(cx, note_shown, notes);
    assert_json(rv_eval(cx, "for (i of arange(2)) show(i, 'i'); map(x => show(x) + 1, [5, 6])", NULL, NULL), "[6, 7]");
    assert_json(rv_show(cx, json("[1]"), "c"), "[1]");
    assert_string_equal(notes, "i=0 i=1 =5 =6 c=[1] ");
    assert_fails(rv_eval(cx, "show(1, 'refuse'); 2", NULL, NULL), RV_ERROR_CALLBACK, "refused");
    assert_fails(rv_assert(cx, rv_bool(cx, false), "why"), RV_ERROR_VALUE, "assert why");
    assert_json(rv_has(cx, weights(), rv_string(cx, "w")), "true");
}

static void call_the_prelude(rv_ctx *own, UNUSED const void *user) {
    rv_array *made[] = {rv_ones(own, RV_DIMS(1, 2), RV_U8), rv_full(own, RV_DIMS(2), rv_float(own, 0.5), RV_ANY),
                        rv_eye(own, 2, RV_BOOL),
                        rv_call(own, rv_compile_with(own, "() => w", weights(), NULL), NULL, 0)};
    const char *text = rv_to_string(own, rv_text(own, rv_list(own, made, RV_COUNT(made))));
    if (text) assert_string_equal(text, "[[[1, 1]], [0.5, 0.5], [[true, false], [false, true]], [1, 2]]");
}

static void the_prelude_has_entry_points(UNUSED void **state) {
    fail_each_allocation("the prelude", call_the_prelude, NULL, 1);
    assert_fails(rv_full(cx, RV_DIMS(2), NULL, RV_ANY), RV_ERROR_VALUE, "full NULL");
    assert_fails(rv_ones(cx, RV_DIMS(-1), RV_F32), RV_ERROR_SHAPE, "ones negative");
    assert_null(rv_eye(NULL, 2, RV_F32));
    assert_null(rv_eval(cx, "f = n => linspace(0, 1, n)\nf(-1)", NULL, NULL));
    assert_string_equal(rv_message(cx),
                        "linspace: count must be one whole number, 0 or more\n  at line 1, column 10\n"
                        "    f = n => linspace(0, 1, n)\n             ^\n  in f, called at line 2, column 1");
    rv_clear(cx);
}

static void compiling_the_prelude_may_fail(UNUSED void **state) {
    ledger account = {.refused = true};
    for (int64_t call = 1; account.refused; call++) {
        account.refused = false;
        rv_ctx *own = metered(&account, (rv_options){.pool_limit = 1});
        account.refused_call = account.calls + call;
        assert_true(rv_ones(own, RV_DIMS(2), RV_U8) || rv_error(own) == RV_ERROR_MEMORY);
        account.refused_call = 0;
        rv_clear(own);
        assert_json(rv_ones(own, RV_DIMS(1), RV_U8), "[1]");
        rv_ctx_free(own);
        assert_int_equal(account.blocks, 0);
    }
}

static void the_prelude_is_compiled_when_first_used(UNUSED void **state) {
    assert_json(rv_eval(cx, "false ? ones(1) : 2", NULL, NULL), "2");
    assert_null(cx->prelude);
    ledger account = {0};
    rv_ctx *own = metered(&account, (rv_options){.pool_limit = 1});
    int64_t calls[3];
    for (int round = 0; round < RV_COUNT(calls); round++) {
        int64_t before = account.calls;
        rv_begin(own);
        rv_ones(own, RV_DIMS(2), RV_F32);
        assert_int_equal(rv_end(own), RV_OK);
        calls[round] = account.calls - before;
    }
    assert_true(calls[1] < calls[0] && calls[2] == calls[1]);
    rv_ctx_free(own);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(numbers_are_the_same_in_a_loop),
        TEST(numbers_are_the_same_in_a_recursion),
        TEST(an_endless_loop_can_be_interrupted),
        TEST(a_long_loop_holds_no_more_than_a_short_one),
        TEST(growing_a_value_is_amortised),
        TEST(constants_are_read_by_name),
        TEST(unknown_names_are_refused_at_once),
        TEST(show_reaches_the_hook_in_order),
        TEST(the_prelude_has_entry_points),
        TEST(compiling_the_prelude_may_fail),
        TEST(the_prelude_is_compiled_when_first_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
