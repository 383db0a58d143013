/* Every allocation fails in turn. Files are in test_io.c, and threads that cannot start in test_threads.c. */
#include "ledger.h"
#include "programs.h"

#include "base/context.h"
#include "ops/arrow/arrow.h"
#include "ops/dlpack.h"

#include <string.h>

typedef struct job {
    const char *program;
    rv_array *inputs;
    outcome expected;
} job;

static void evaluate(rv_ctx *poor, const void *user) {
    const job *task = user;
    rv_array *variables = NULL, *value = rv_eval(poor, task->program, task->inputs, task->inputs ? NULL : &variables);
    /* Without a seed, each call differs. */
    bool repeats = task->inputs || !strstr(task->program, "random(");
    if (value && repeats && !same_outcome((outcome){value, RV_OK}, task->expected, 0))
        fail_msg("%s gives another value", task->program);
    assert_true(!value == (rv_error(poor) != RV_OK));
}

static void starve(const char *const *programs, rv_array *inputs, int threads) {
    for (; *programs; programs++) {
        rv_begin(cx);
        fail_each_allocation(*programs, evaluate, &(job){*programs, inputs, run(cx, *programs, inputs)}, threads);
        rv_end(cx);
    }
}

static void in_the_examples(UNUSED void **state) { starve(examples(), NULL, 1); }

static void on_small_inputs(UNUSED void **state) {
    starve(workloads(), workload_inputs(3, 5, RV_I32), 1);
    starve(workloads(), workload_inputs(18, 35, RV_F32), 1);
}

static void on_large_inputs(UNUSED void **state) { starve(workloads(), workload_inputs(501, 531, RV_I32), 3); }

/* Each attempt below checks its result only if it got one. */
static void check(rv_ctx *poor, rv_array *value, const char *expected) {
    const char *text = rv_to_string(poor, rv_to_json(poor, value));
    if (rv_error(poor) == RV_OK) assert_string_equal(text, expected);
}

static rv_array *parse(rv_ctx *poor, const char *text) { return rv_from_json(poor, text, strlen(text)); }

static void make_values(rv_ctx *poor, UNUSED const void *user) {
    rv_array *parsed = parse(poor, "{\"a\": [[1, 2.5], [3, 4]], \"b\": [1, [true, null], \"\\u00e9\", {}]}");
    void *blank = NULL;
    rv_array *filled = rv_blank(poor, RV_U8, RV_DIMS(1), &blank);
    if (filled) *(uint8_t *)blank = 7;
    rv_array *items[] = {rv_bool(poor, true),
                         rv_uint(poor, 2),
                         rv_float(poor, 0.5),
                         rv_string_sized(poor, "ab", 1),
                         rv_from(poor, (int8_t[]){1, 2}, RV_I8, RV_DIMS(2)),
                         rv_contiguous(poor, rv_t(poor, rv_field(poor, parsed, "a"))),
                         rv_item(poor, rv_field_at(poor, parsed, 1), 2),
                         rv_keys(poor, parsed),
                         rv_hand_over(poor, rv_share(filled))};
    rv_array *list = rv_list(poor, items, RV_COUNT(items));
    check(poor, rv_record(poor, (const char *[]){"all"}, &list, 1),
          "{\"all\": [true, 2, 0.5, \"a\", [1, 2], [[1.0, 3.0], [2.5, 4.0]], \"é\", [\"a\", \"b\"], [7]]}");
}

static void call_functions(rv_ctx *poor, UNUSED const void *user) {
    rv_array *args[] = {parse(poor, "[[1, 2], [3, 4]]"), rv_int(poor, 1)}, *session = NULL;
    check(poor, rv_invoke(poor, rv_function_named(poor, "sum"), (const char *[]){NULL, "axis"}, args, 2), "[3, 7]");
    check(poor, rv_call(poor, rv_builtin(poor, RV_SUB), args, 2), "[[0, 1], [2, 3]]");
    check(poor, rv_call_named(poor, rv_compile(poor, "(b, a) => a[b]"), (const char *[]){"a", "b"}, args, 2), "[3, 4]");
    check(poor, rv_bool(poor, rv_is_incomplete(poor, "f(1,")), "true");
    rv_eval(poor, "k = 1; make = j => { go = n => n ? go(n - 1) + j * k : 0; return {go} }", NULL, &session);
    check(poor, rv_eval(poor, "k = 3; make(2).go(n=2)", session, &session), "12");
}

static int releases;
static void count_release(UNUSED void *user) { releases++; }
static void count_versioned(UNUSED rv_dl_versioned *self) { releases++; }
static void count_legacy(UNUSED rv_dl_legacy *self) { releases++; }

static rv_array *seven(rv_ctx *poor, UNUSED rv_array *const *args, UNUSED int count, UNUSED void *user) {
    return rv_int(poor, 7);
}

static const char *add_blocks(void *out, const void *const *in, size_t count, UNUSED void *user) {
    for (size_t i = 0; i < count; i++) ((int32_t *)out)[i] = ((const int32_t *)in[0])[i] + ((const int32_t *)in[1])[i];
    return NULL;
}

static void use_foreign_things(rv_ctx *poor, UNUSED const void *user) {
    static int16_t memory[] = {1, 2, 3, 4};
    static int64_t length = 2;
    rv_dl_tensor tensor = {memory, {RV_DL_CPU, 0}, 1, {RV_DL_INT, 16, 1}, &length, NULL, 0};
    rv_dl_versioned versioned = {{1, 0}, NULL, count_versioned, RV_DL_READ_ONLY, tensor};
    rv_dl_legacy legacy = {tensor, NULL, count_legacy};
    releases = 0;
    rv_begin(poor);
    rv_array *x =
        rv_wrap_with(poor, memory, RV_I16, RV_DIMS(2), &(rv_wrap_options){(int64_t[]){4}, count_release, NULL});
    rv_fn *add = rv_block_callback(poor, &(rv_block_fn){add_blocks, 2, RV_I32, RV_I32, NULL, count_release});
    rv_fn *constant = rv_callback(poor, seven, NULL, count_release);
    rv_array *lazy = rv_lazy(poor, constant);
    rv_array *items[] = {x,
                         rv_from_dlpack_legacy(poor, rv_to_dlpack_legacy(poor, rv_from_dlpack(poor, &versioned))),
                         rv_from_dlpack(poor, rv_to_dlpack(poor, rv_from_dlpack_legacy(poor, &legacy))),
                         rv_map(poor, constant, &x, 1),
                         rv_inner(poor, x, x, add, add, NULL),
                         rv_scan_axis(poor, x, add, 0, NULL, RV_ATOMS),
                         rv_record(poor, (const char *[]){"a"}, &lazy, 1)};
    rv_array *closure =
        rv_call(poor, rv_compile(poor, "all => () => all"), (rv_array *[]){rv_list(poor, items, RV_COUNT(items))}, 1);
    rv_array *kept = rv_keep(poor, closure);
    assert_true(!kept == (rv_error(poor) != RV_OK));
    check(poor, rv_call(poor, kept, NULL, 0), "[[1, 3], [1, 2], [1, 2], [7, 7], 8, [1, 4], {\"a\": 7}]");
    rv_release(kept);
    rv_status status = rv_end(poor);
    assert_int_equal(releases, 5);
    if (status != RV_OK) rv_raise(poor, status, rv_message(poor));
}

static void pass_through_arrow(rv_ctx *poor, UNUSED const void *user) {
    const char *text = "{\"a\": [[1, 2], null], \"b\": [\"x\", null], \"c\": [[true], [false]], \"d\": [[0.5], []]}";
    rv_arrow_stream stream;
    if (rv_to_arrow_stream(poor, parse(poor, text), &stream)) check(poor, rv_from_arrow_stream(poor, &stream), text);
}

static rv_array *sum_of_squares(rv_ctx *poor, rv_array *const *args, UNUSED int count, UNUSED void *user) {
    static const float borrowed[400] = {1, 2};
    rv_array *x = rv_add(poor, args[0], rv_wrap(poor, borrowed, RV_F32, RV_DIMS(400)));
    return rv_sum(poor, rv_mul(poor, x, x), 0);
}

static void fuse_calls(rv_ctx *poor, UNUSED const void *user) {
    static const float memory[400] = {1};
    rv_array *x = rv_wrap(poor, memory, RV_F32, RV_DIMS(400));
    check(poor, rv_fuse(poor, sum_of_squares, &x, 1, NULL), "8.0");
    check(poor, rv_call(poor, rv_fused_callback(poor, sum_of_squares, NULL, NULL), &x, 1), "8.0");
    rv_trim(poor);
}

static void update_state(rv_ctx *poor, UNUSED const void *user) {
    rv_fn *store = rv_compile(poor, "(cache, i) => { cache[i] = 7; return cache }");
    rv_array *one = rv_int(poor, 1), *cache = rv_keep(poor, parse(poor, "[1, 2]"));
    check(poor, rv_call_consuming(poor, store, cache, &one, 1), "[1, 7]");

    rv_buffer *a = rv_buffer_create_fixed(poor, RV_DIMS(2), RV_F32), *b = rv_buffer_create_dynamic(poor, RV_F32);
    rv_array *old = rv_buffer_array(poor, a);
    rv_call_into_record(poor, rv_compile(poor, "x => ({a: x + 1, b: x - 1})"), &old, 1,
                        (rv_field_buffer[]){{"a", a}, {"b", b}}, 2);
    check(poor, rv_mul(poor, rv_buffer_array(poor, a), rv_buffer_array(poor, b)), "[-1.0, -1.0]");
    rv_buffer_free(a);
    rv_buffer_free(b);
}

static void in_the_c_interface(UNUSED void **state) {
    fail_each_allocation("values", make_values, NULL, 1);
    fail_each_allocation("functions", call_functions, NULL, 1);
    fail_each_allocation("foreign things", use_foreign_things, NULL, 1);
    fail_each_allocation("Arrow", pass_through_arrow, NULL, 1);
    fail_each_allocation("fused calls", fuse_calls, NULL, 1);
    fail_each_allocation("state", update_state, NULL, 1);
}

enum { LONG = 300000, CHANGES = 8 };

static rv_status change(rv_ctx *poor, rv_buffer *buffer, int way, int64_t length) {
    static float floats[LONG + 1] = {9};
    static int32_t ints[LONG + 1] = {9};
    size_t count = (size_t)length;
    rv_dims shape = RV_DIMS(length);
    switch (way) {
    case 0: return rv_buffer_load_floats(poor, buffer, floats, count, &shape);
    case 1: return rv_buffer_load_ints(poor, buffer, ints, count + 1, &RV_DIMS(length + 1));
    case 2: return rv_buffer_load_floats(poor, buffer, floats, count, &RV_DIMS(1, length));
    case 3: return rv_buffer_load_bytes(poor, buffer, ints, 4 * count, NULL);
    case 4: return rv_buffer_load_const_bytes(poor, buffer, ints, 4 * count, &shape);
    case 5: return rv_buffer_load(poor, buffer, rv_reverse_axis(poor, rv_buffer_array(poor, buffer), (int[]){0}, 1));
    default: {
        rv_array *own = rv_buffer_array(poor, buffer);
        return rv_call_into(poor, rv_compile(poor, way == 6 ? "x => x * 2 + 1" : "x => x[::-1] + 1"), &own, 1, buffer);
    }
    }
}

static void change_a_buffer(rv_ctx *poor, const void *user) {
    const int *choice = user;
    rv_begin(cx);
    rv_array *before = rv_cast(cx, rv_arange(cx, NULL, rv_int(cx, choice[1]), NULL), RV_I32);
    rv_buffer *buffer = rv_buffer_create_dynamic(cx, RV_I32);
    rv_buffer_load(cx, buffer, before);
    const void *address = rv_buffer_data(buffer);
    rv_status status = change(poor, buffer, choice[0], choice[1]);
    bool same = same_outcome((outcome){before, RV_OK}, (outcome){rv_buffer_array(cx, buffer), RV_OK}, 0);
    assert_int_equal(same && address == rv_buffer_data(buffer), status != RV_OK);
    rv_buffer_free(buffer);
    assert_int_equal(rv_end(cx), RV_OK);
}

static void make_and_read_buffers(rv_ctx *poor, UNUSED const void *user) {
    rv_buffer *fixed = rv_buffer_create_fixed(poor, RV_DIMS(2), RV_U8),
              *dynamic = rv_buffer_create_dynamic(poor, RV_F64);
    rv_buffer_load_ints(poor, fixed, (int32_t[]){400, 7}, 2, NULL);
    rv_buffer *copy = rv_buffer_create_from(poor, fixed, RV_F16);
    float floats[2];
    int32_t ints[2];
    if (rv_buffer_get_floats(poor, copy, floats, 2) == RV_OK) assert_true(floats[0] == 255);
    if (rv_buffer_get_ints(poor, copy, ints, 2) == RV_OK) assert_int_equal(ints[1], 7);
    check(poor, rv_float(poor, rv_buffer_get_float(poor, copy, 0) + (float)rv_buffer_get_int(poor, copy, 1)), "262.0");
    rv_buffer_free(fixed);
    rv_buffer_free(dynamic);
    rv_buffer_free(copy);
}

static void in_buffers(UNUSED void **state) {
    fail_each_allocation("making buffers", make_and_read_buffers, NULL, 1);
    for (int way = 0; way < CHANGES; way++) {
        fail_each_allocation("a small buffer", change_a_buffer, (int[]){way, 5}, 1);
        fail_each_allocation("a large buffer", change_a_buffer, (int[]){way, LONG}, 3);
    }
}

static void in_a_new_context_and_its_threads(UNUSED void **state) {
    ledger account = {.refused = true};
    for (int64_t call = 1; account.refused; call++) {
        account = (ledger){.refused_call = call};
        rv_ctx *poor = metered(&account, (rv_options){.threads = 3});
        for (int round = 0; round < 2 && poor; round++) {
            rv_begin(poor);
            int64_t total = rv_to_int(poor, rv_sum(poor, rv_arange(poor, NULL, rv_int(poor, 1000000), NULL), 0));
            rv_status status = rv_end(poor);
            assert_true(status == RV_OK ? total == 499999500000 : status == RV_ERROR_MEMORY && account.refused);
        }
        rv_ctx_free(poor);
        assert_int_equal(account.blocks, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(in_the_c_interface), TEST(in_buffers),      TEST(in_a_new_context_and_its_threads),
        TEST(in_the_examples),    TEST(on_small_inputs), TEST(on_large_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
