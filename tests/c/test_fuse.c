/* rv_fuse. The reference is the same callback, called directly. */
#include "ledger.h"
#include "programs.h"

#include "array/scope.h"
#include "graph/map.h"
#include "ops/dlpack.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 10000, RAMP_TOTAL = LENGTH * (LENGTH - 1) / 2 };

#define CALLBACK(name)                                                                                                 \
    static rv_array *name(UNUSED rv_ctx *cx, UNUSED rv_array *const *args, UNUSED int count, UNUSED void *user)

static rv_array *ramp(rv_dtype dtype) { return rv_cast(cx, rv_arange(cx, NULL, rv_int(cx, LENGTH), NULL), dtype); }
static rv_array *doubled(rv_array *x) { return rv_mul(cx, x, rv_int(cx, 2)); }
static rv_array *overflowing(rv_array *x) { return rv_mul(cx, x, rv_int(cx, 1 << 30)); }
static double total(rv_array *x) { return rv_to_float(cx, rv_sum(cx, x, RV_ALL_AXES)); }

static rv_array *fused(rv_value_callback *call, rv_array *x, void *user) { return rv_fuse(cx, call, &x, 1, user); }

CALLBACK(normalise) {
    rv_summary_options rows = {(int[]){1}, 1, .keepdims = true};
    rv_array *d = rv_sub(cx, args[0], rv_summarise(cx, RV_MEAN, args[0], &rows));
    return rv_div(cx, d, rv_sqrt(cx, rv_summarise(cx, RV_MEAN, rv_mul(cx, d, d), &rows)));
}

static void calls_are_planned_together(UNUSED void **state) {
    rv_array *x = rv_random(cx, RV_DIMS(100, 700), rv_int(cx, 1)), *expected = normalise(cx, &x, 1, NULL);
    assert_true(same_outcome((outcome){fused(normalise, x, NULL), RV_OK}, (outcome){expected, RV_OK}, 0));
    rv_fn *f = rv_fused_callback(cx, normalise, NULL, NULL);
    assert_non_null(
        strstr(rv_to_string(cx, rv_explain(cx, f, NULL, &x, 1)), "1 pass and 0 steps, which store 560,000"));

    rv_fn *program = rv_compile_with(cx, "x => f(x * 2) + 1", rv_record(cx, (const char *[]){"f"}, &f, 1), NULL);
    assert_non_null(strstr(rv_to_string(cx, rv_explain(cx, program, NULL, &x, 1)), "in all: 1 pass "));

    rv_buffer *out = rv_buffer_create_fixed(cx, RV_DIMS(100, 700), RV_F64);
    assert_int_equal(rv_call_into(cx, f, &x, 1, out), RV_OK);
    assert_memory_equal(rv_buffer_data(out), rv_data(expected), 560000);
    rv_buffer_free(out);
}

static rv_array *node_of(rv_array *x) {
    rv_array *node = doubled(x);
    assert_true(rv_is_node(node));
    return node;
}

static rv_array *record_of(rv_array *x) { return rv_record(cx, (const char *[]){"a"}, &x, 1); }

static bool count_bytes(void *bytes, UNUSED const char *text, size_t count) {
    *(size_t *)bytes += count;
    return true;
}

CALLBACK(read_in_every_way) {
    rv_array *x = args[0];
    assert_int_equal(rv_kind_of(node_of(x)), RV_NUMERIC);
    assert_int_equal(rv_dtype_of(node_of(x)), RV_I32);
    assert_int_equal(rv_length(node_of(x)), LENGTH);
    assert_int_equal(rv_dims_of(node_of(x)).sizes[0], LENGTH);
    assert_int_equal(((const int32_t *)rv_data(node_of(x)))[7], 14);
    assert_int_equal(rv_strides(node_of(x))[0], 4);
    assert_int_equal(RV_ELEMENTS(cx, node_of(x), int32_t, NULL)[7], 14);
    assert_int_equal(((const int32_t *)rv_data(rv_contiguous(cx, node_of(x))))[7], 14);
    assert_int_equal(rv_to_int(cx, rv_item(cx, node_of(x), -1)), 2 * LENGTH - 2);
    assert_true(rv_to_bool(cx, rv_any(cx, node_of(x), 0)));
    assert_true(total(rv_field(cx, record_of(node_of(x)), "a")) == 2 * RAMP_TOTAL);
    assert_true(total(rv_list(cx, (rv_array *[]){node_of(x), x}, 2)) == 3 * RAMP_TOTAL);
    assert_true(total(rv_eval(cx, "a + 1", record_of(node_of(x)), NULL)) == 2 * RAMP_TOTAL + LENGTH);
    size_t bytes = 0;
    rv_write_json(cx, record_of(node_of(x)), count_bytes, &bytes);
    assert_int_equal(bytes, rv_length(rv_to_json(cx, record_of(node_of(x)))));
    assert_true(bytes > 5000);

    rv_dl_versioned *tensor = rv_to_dlpack(cx, node_of(x));
    assert_int_equal(((const int32_t *)tensor->dl_tensor.data)[7], 14);
    tensor->deleter(tensor);
    rv_buffer *buffer = rv_buffer_create_dynamic(cx, RV_F32);
    rv_buffer_load(cx, buffer, node_of(x));
    assert_true(rv_buffer_get_float(cx, buffer, 7) == 14);
    rv_buffer_free(buffer);
    rv_discard(cx, node_of(x));

    rv_array *earlier = node_of(x);
    rv_item(cx, x, LENGTH);
    assert_int_equal(((const int32_t *)rv_data(earlier))[7], 14);
    assert_fails(NULL, RV_ERROR_INDEX, "10000");
    return x;
}

static void a_node_reads_like_an_array(UNUSED void **state) {
    assert_non_null(fused(read_in_every_way, ramp(RV_I32), NULL));
}

static bool holds_a_node(const rv_array *value) {
    for (int64_t i = 0; value && i < value->cell_count; i++)
        if (holds_a_node(value->cells[i])) return true;
    return value && value->pending;
}

CALLBACK(let_values_escape) {
    rv_array **kept = user, *x = args[0], *session = NULL;
    rv_begin(cx);
    kept[0] = rv_share(node_of(x));
    kept[1] = rv_keep(cx, node_of(x));
    kept[2] = rv_share(record_of(record_of(node_of(x))));
    kept[3] = rv_share(rv_call(cx, rv_compile(cx, "y => () => y"), (rv_array *[]){node_of(x)}, 1));
    kept[4] = rv_share(rv_compile_with(cx, "() => a", record_of(node_of(x)), NULL));
    rv_eval(cx, "b = a + 1", record_of(node_of(x)), &session);
    kept[5] = rv_share(session);
    for (int i = 0; i < 6; i++) assert_false(!kept[i] || holds_a_node(kept[i]));
    assert_int_equal(rv_end(cx), RV_OK);
    return record_of(node_of(x));
}

static void no_node_outlives_the_call(UNUSED void **state) {
    rv_array *kept[6], *result = fused(let_values_escape, ramp(RV_I32), kept);
    assert_false(!result || holds_a_node(result));
    rv_ctx *other = rv_ctx_new(NULL);
    assert_int_equal(rv_to_int(other, rv_sum(other, kept[0], 0)), 2 * RAMP_TOTAL);
    assert_int_equal(rv_to_int(other, rv_sum(other, rv_call(other, kept[4], NULL, 0), 0)), 2 * RAMP_TOTAL);
    rv_ctx_free(other);
    for (int i = 0; i < 6; i++) rv_release(kept[i]);
}

CALLBACK(fault_then) {
    rv_array *x = args[0], *faulty = overflowing(x);
    switch (*(int *)user) {
    case 0: assert_int_equal(rv_error(cx), RV_ERROR_OVERFLOW); break;
    case 1: assert_non_null(strstr(rv_message(cx), "overflow")); break;
    case 2: rv_add(cx, x, json("[1, 2]")); break;
    case 3: rv_field(cx, x, "a"); break;
    case 4: assert_null(rv_data(faulty)); break;
    case 5: assert_null(rv_share(faulty)); break;
    case 6: rv_raise(cx, RV_ERROR_CALLBACK, "later"); break;
    case 7: return NULL;
    case 8:
        rv_begin(cx);
        assert_int_equal(rv_end(cx), RV_ERROR_OVERFLOW);
        break;
    default: break;
    }
    return x;
}

CALLBACK(recover) {
    rv_begin(cx);
    overflowing(args[0]);
    assert_int_equal(rv_end(cx), RV_ERROR_OVERFLOW);
    overflowing(args[0]);
    rv_clear(cx);
    return doubled(args[0]);
}

static void the_first_fault_is_the_error(UNUSED void **state) {
    rv_array *x = ramp(RV_I32);
    for (int way = 0; way < 10; way++) {
        assert_null(fused(fault_then, x, &way));
        assert_fails(NULL, RV_ERROR_OVERFLOW, "mul(2, 1073741824) i32");
    }
    assert_true(total(fused(recover, x, NULL)) == 2 * RAMP_TOTAL);
    assert_fails(rv_fuse(cx, NULL, NULL, 0, NULL), RV_ERROR_VALUE, "NULL");
}

static void fill(int32_t *memory, int32_t value) {
    for (int i = 0; i < LENGTH; i++) memory[i] = value;
}

CALLBACK(reuse_memory) {
    int32_t *memory = user;
    rv_array *frame = rv_wrap(cx, memory, RV_I32, RV_DIMS(LENGTH)), *sum = args[0], *totals = rv_int(cx, 0);
    for (int32_t value = 1; value <= 3; value++) {
        fill(memory, value);
        sum = rv_add(cx, sum, frame);
        totals = rv_add(cx, totals, rv_sum(cx, rv_windows(cx, frame, 10, 1, 0), RV_ALL_AXES));
        rv_floor_div(cx, args[0], frame);
        fill(memory, 0);
    }
    return rv_add(cx, sum, totals);
}

CALLBACK(reuse_around_an_inner_call) {
    fill(user, 1);
    rv_array *frame = rv_wrap(cx, user, RV_I32, RV_DIMS(10, LENGTH / 10));
    rv_array *inner = rv_call(cx, rv_compile(cx, "x => ({a: x * 3})"), &frame, 1);
    rv_array *nested = fused(normalise, rv_add(cx, frame, rv_view(cx, args[0], RV_DIMS(10, LENGTH / 10))), NULL);
    fill(user, 1 << 20);
    return rv_add(cx, rv_field(cx, inner, "a"), nested);
}

CALLBACK(write_the_argument) {
    rv_array *y = doubled(args[0]);
    fill(user, 5);
    return y;
}

CALLBACK(load_the_argument) {
    rv_array *y = doubled(args[0]), *z = record_of(doubled(args[0]));
    rv_floor_div(cx, y, args[0]);
    rv_buffer_load(cx, user, rv_zeros(cx, RV_DIMS(LENGTH), RV_I32));
    return rv_add(cx, rv_add(cx, y, rv_field(cx, z, "a")), args[0]);
}

static void writes_to_borrowed_memory_come_in_order(UNUSED void **state) {
    static int32_t memory[LENGTH];
    rv_array *x = ramp(RV_I32);
    rv_value_callback *const reusers[] = {reuse_memory, reuse_around_an_inner_call};
    for (int i = 0; i < RV_COUNT(reusers); i++) {
        outcome expected = {reusers[i](cx, &x, 1, memory), RV_OK}, got = {fused(reusers[i], x, memory), RV_OK};
        assert_true(got.value && same_outcome(got, expected, 0));
    }
    assert_fails(fused(write_the_argument, rv_wrap(cx, memory, RV_I32, RV_DIMS(LENGTH)), memory), RV_ERROR_VALUE,
                 "argument written");

    rv_buffer *buffer = rv_buffer_create_dynamic(cx, RV_I32);
    rv_buffer_load(cx, buffer, rv_ones(cx, RV_DIMS(LENGTH), RV_I32));
    assert_true(total(fused(load_the_argument, rv_buffer_array(cx, buffer), buffer)) == 4 * LENGTH);
    rv_buffer_free(buffer);
}

CALLBACK(refill) {
    fill(user, ((int32_t *)user)[0] + 1);
    return rv_int(cx, 0);
}

static void a_program_reads_before_its_callback_writes(UNUSED void **state) {
    static int32_t memory[LENGTH];
    static const char *const programs[] = {"before = x * 2; n = refill(); sum(x * 2 - before)",
                                           "r = {a: x * 2}; g = () => map(refill, [0]); n = g(); sum(x * 2 - r.a)",
                                           "sum(-x * 2 + (refill() + x * 2))"};
    for (int i = 0; i < 2 * RV_COUNT(programs); i++) {
        rv_array *inputs[] = {rv_wrap(cx, memory, RV_I32, RV_DIMS(LENGTH)),
                              (i % 2 ? rv_fused_callback : rv_callback)(cx, refill, memory, NULL)};
        rv_array *result =
            rv_eval(cx, programs[i / 2], rv_record(cx, (const char *[]){"x", "refill"}, inputs, 2), NULL);
        assert_int_equal(rv_to_int(cx, result), 2 * LENGTH);
    }
}

/* Every function, with nodes */

CALLBACK(as_node) {
    if (!rv_is_dense(args[0]) || !args[0]->size) return args[0];
    rv_array *node = rv_cast_node(cx, args[0], args[0]->dtype);
    if (node) node->weak = args[0]->weak;
    return node;
}

static bool is_table_call(const char *program, const char *bracket) {
    const char *name = bracket;
    while (name > program && isalnum((unsigned char)name[-1])) name--;
    for (int i = 0; rv_function_at(i); i++)
        if (strlen(rv_function_at(i)->name) == (size_t)(bracket - name) &&
            strncmp(rv_function_at(i)->name, name, (size_t)(bracket - name)) == 0)
            return bracket[1] != ')';
    return false;
}

/* Turns f(a, k=b) into f(node(a), k=node(b)). */
static void wrap_arguments(const char *program, char *out) {
    bool is_call[64] = {0};
    int depth = 0;
    char quote = 0;
    for (const char *at = program; *at; at++) {
        if (!quote && is_call[depth] && (*at == ',' || *at == ')')) *out++ = ')';
        *out++ = *at;
        if (quote ? *at == quote : *at == '"' || *at == '\'') quote = quote ? 0 : *at;
        if (quote) continue;
        if (strchr("([{", *at)) is_call[++depth] = *at == '(' && is_table_call(program, at);
        if (strchr(")]}", *at)) depth--;
        if (!is_call[depth] || (*at != '(' && *at != ',')) continue;
        const char *end = at + 1;
        while (*end == ' ' || isalnum((unsigned char)*end)) end++;
        while (*end == '=' && end[1] != '=' && end[1] != '>' && at < end) *out++ = *++at;
        out = stpcpy(out, "node(");
    }
    *out = '\0';
}

static rv_ctx *context_that_fuses(const char *when) {
    setenv("RAVEL_FUSE", when, 1);
    rv_ctx *made = rv_ctx_new(NULL);
    unsetenv("RAVEL_FUSE");
    return made;
}

static bool repeats(const char *program) { return !strstr(program, "random("); }

/* A lambda that calls node() is no longer element-wise, and may add up in another order. */
static void assert_same_with_nodes(rv_ctx *recording, const char *program, rv_array *inputs) {
    static char wrapped[1 << 16];
    wrap_arguments(program, wrapped);
    rv_begin(cx);
    rv_begin(recording);
    rv_subscript field = {.kind = RV_AT, .at = rv_string(cx, "node")};
    rv_array *with_node = rv_index_update(cx, inputs, &field, 1, rv_fused_callback(cx, as_node, NULL, NULL));
    outcome expected = run(cx, program, inputs), got = run(recording, wrapped, with_node);
    if (repeats(program) ? !same_outcome(got, expected, 1e-4) : got.status != expected.status)
        fail_msg("%s differs: %s", wrapped, got.status ? rv_message(recording) : "");
    rv_end(recording);
    rv_end(cx);
}

static void every_function_takes_nodes(UNUSED void **state) {
    rv_ctx *recording = context_that_fuses("always");
    rv_array *inputs = workload_inputs(9, 14, RV_F32);
    for (int i = 0; rv_function_at(i); i++) assert_same_with_nodes(recording, rv_function_at(i)->example, inputs);
    /* A lambda that calls node() is not tried on no rows, so the dtype of its result stays unknown. */
    for (const char *const *program = workloads(); *program; program++)
        if (!strstr(*program, "), 1, x[:0])")) assert_same_with_nodes(recording, *program, inputs);
    rv_ctx_free(recording);
}

/* A fault that was put off has its place, but not the calls that led there. */
static bool have_same_message(const rv_ctx *a, const rv_ctx *b) {
    const char *first = rv_message(a), *calls = strstr(first, "^");
    return strncmp(first, rv_message(b), calls ? (size_t)(calls - first) : RV_MESSAGE_BYTES) == 0;
}

/* tests/python/test_cases.py checks what they give by default. */
static void the_cases_do_not_depend_on_fusion(UNUSED void **state) {
    rv_ctx *others[] = {context_that_fuses("always"), context_that_fuses("never")};
    for (const char *const *program = examples(); *program; program++) {
        rv_begin(cx);
        outcome expected = run(cx, *program, NULL);
        for (int i = 0; i < RV_COUNT(others) && repeats(*program); i++) {
            rv_begin(others[i]);
            bool is_same = same_outcome(run(others[i], *program, NULL), expected, 0);
            if (!is_same || (expected.status && !have_same_message(others[i], cx)))
                fail_msg("%s differs with RAVEL_FUSE=%s: %s", *program, i ? "never" : "always", rv_message(others[i]));
            rv_end(others[i]);
        }
        rv_end(cx);
    }
    for (int i = 0; i < RV_COUNT(others); i++) rv_ctx_free(others[i]);
}

static rv_array *sum_then_write(rv_ctx *cx, rv_array *const *args, UNUSED int count, void *written) {
    rv_array *total = rv_sum(cx, rv_neg(cx, rv_field(cx, args[0], "frame")), 0);
    *(float *)written += 1;
    return total;
}

static void memory_in_a_records_fields_is_watched_too(UNUSED void **state) {
    for (int64_t length = 5; length <= 5000; length *= 1000) {
        float *frame = guarded((size_t)length * sizeof *frame), elsewhere = 0;
        frame[1] = 7;
        rv_array *fields[] = {rv_wrap(cx, "ab", RV_U8, RV_DIMS(2)), rv_wrap(cx, frame, RV_F32, RV_DIMS(length))};
        rv_array *record = rv_record(cx, (const char *[]){"tag", "frame"}, fields, 2);
        assert_json(rv_fuse(cx, sum_then_write, &record, 1, &elsewhere), "-7.0");
        assert_fails(rv_fuse(cx, sum_then_write, &record, 1, frame), RV_ERROR_VALUE, "memory was written");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(calls_are_planned_together),
        TEST(a_node_reads_like_an_array),
        TEST(no_node_outlives_the_call),
        TEST(the_first_fault_is_the_error),
        TEST(writes_to_borrowed_memory_come_in_order),
        TEST(a_program_reads_before_its_callback_writes),
        TEST(every_function_takes_nodes),
        TEST(the_cases_do_not_depend_on_fusion),
        TEST(memory_in_a_records_fields_is_watched_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
