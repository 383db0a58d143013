/* Functions that can be nodes give what they give in memory: when they are planned, and when they are recorded on
 * inputs whose elements come only later. */
#include "support.h"

#include "array/function.h"
#include "array/scope.h"
#include "graph/node.h"

#include <stdio.h>
#include <string.h>

typedef struct sample {
    const char *inputs; /* a program that gives {x, y} */
    const char *body;
} sample;

static void forget_inputs(rv_array *x) {
    for (int64_t i = 0; x->kind == RV_RECORD && i < x->size; i++) forget_inputs(x->cells[i]);
    if (!rv_is_node(x) || !rv_node_of(x)->needs_input) return;
    rv_node_of(x)->needs_input = false;
    for (int64_t i = 0; i < x->cell_count; i++) forget_inputs(x->cells[i]);
}

static rv_array *call_on_inputs(rv_fn *f, rv_array *const *args) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *inputs[2];
    for (int i = 0; i < 2; i++) {
        inputs[i] = rv_input_node(cx, args[i]->dtype, args[i]->rank, args[i]->shape);
        inputs[i]->weak = args[i]->weak;
    }
    rv_array *result = rv_apply_recorded(cx, f, inputs, 2);
    for (int i = 0; result && i < 2; i++) rv_become(cx, inputs[i], rv_contiguous(cx, args[i]));
    for (int i = 0; result && i < cx->unchecked_count; i++) forget_inputs(cx->unchecked[i]);
    if (result) forget_inputs(result);
    return rv_leave(cx, frame, result);
}

/* The dtype, shape and elements, or the error. */
static const char *outcome_of(rv_array *result) {
    char message[RV_MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", rv_message(cx));
    bool failed = rv_error(cx) != RV_OK;
    rv_clear(cx);
    if (failed) return rv_to_string(cx, rv_string(cx, message));
    rv_fn *describe = rv_compile(cx, "r => text({dtype: dtype(r), shape: shape(r), r})");
    return rv_to_string(cx, rv_call(cx, describe, &result, 1));
}

static void check_samples(const sample *samples, int count, bool on_inputs) {
    int wrong = 0;
    for (const sample *next = samples; next < samples + count; next++) {
        char source[512];
        snprintf(source, sizeof source, "(x, y) => { %s }", next->body);
        rv_begin(cx);
        rv_array *inputs = rv_eval(cx, next->inputs, NULL, NULL);
        rv_array *args[] = {rv_field(cx, inputs, "x"), rv_field(cx, inputs, "y")};
        rv_fn *f = rv_compile(cx, source);
        if (!f) fail_msg("%s", rv_message(cx));
        cx->eager_limit = INT64_MAX;
        const char *wanted = outcome_of(rv_call(cx, f, args, 2));
        bool fails = strncmp(wanted, "{\"dtype\"", strlen("{\"dtype\"")) != 0;
        if (fails != (strstr(next->body, "# fails") != NULL)) wrong++, print_error("%s gave %.200s\n", source, wanted);
        for (int way = 0; way < 2 + on_inputs; way++) {
            cx->eager_limit = way == 0 ? 0 : 256;
            const char *got = outcome_of(way < 2 ? rv_call(cx, f, args, 2) : call_on_inputs(f, args));
            /* A fault that is found late does not list its callers, nor its place once the program has ended. */
            const char *end = strstr(wanted, way < 2 ? "\n  in " : "\n");
            if ((end ? strncmp(got, wanted, (size_t)(end - wanted)) : strcmp(got, wanted)) == 0) continue;
            print_error("%s, way %d, gave\n%.300s, not\n%.300s\n", source, way, got, wanted);
            wrong++;
        }
        rv_end(cx);
    }
    assert_int_equal(wrong, 0);
}

#define FLOATS "{x: cast(random([9, 7, 5], 1) - 0.5, 'f32'), y: cast(random([7, 5], 2), 'f32')}"
#define BYTES "{x: cast(random([9, 7, 5], 1) * 255, 'u8'), y: cast(random([9, 7, 2], 2) * 9 - 4, 'i32')}"
#define ROWS "{x: cast(random([70, 37], 1), 'f32'), y: random([5, 37], 2)}"
#define WHOLE "{x: cast(random([70, 6], 1) * 50000, 'i32'), y: cast(random([70], 2) * 6, 'i64')}"
#define PIXELS "{x: cast(random([70, 60, 3], 1) * 255, 'u8'), y: cast(random([3, 3], 2), 'f32')}"
#define FAILS " # fails\n"

static void assignments(UNUSED void **state) {
    static const sample samples[] = {
        {FLOATS, "z = x * 2; z[2:7] = y; return z"},
        {FLOATS, "z = x * 2; z[:, 1:, :4] = y[1:, 1:] + 1; return z"},
        {FLOATS, "z = x + 1; z[7:1:-1, :, 0] = x[:6, :, 1]; return z"},
        {FLOATS, "z = x + 1; z[..., :2] = 0; z[..., 3:] += y[:, :2]; z[..., 1:4] *= 3; return z"},
        {FLOATS, "x[1::3, ::-2] = y[:4]; return x"},
        {FLOATS, "x[[4, -1, 4], 2] = y[:3]; return x"},
        {FLOATS, "x[3, -2, 1] = sum(y); x[0][1] = 5; return x"},
        {FLOATS, "x[newaxis, 2:2] = 1; return x"},
        {FLOATS, "z = zeros([9, 5], 'f32'); for (i of arange(9)) { z[i] = x[i, 0] * y[1] }; return z"},
        {FLOATS, "s = {a: x * 2}; s.a[1] = y; s.b = y + 1; return s.a + s.b"},
        {FLOATS, "z = x * 2; z[z < 0] = 0; return z"},
        {FLOATS, "x[:, y > 0.5] = max(y); return x"},
        {FLOATS, "x[x[:, 0, 0] > 0, 1:3] = y[:2]; return x"},
        {FLOATS, "return booleanMaskUpdate(x, y > 0.5, -1, axis=1, broadcast=true)"},
        {FLOATS, "return set(x * 2, [null, 3], x[:, 0, 0])"},
        {BYTES, "return set(x, [x > 100], 0.5)"},
        {BYTES, "x[y[0, 0, 0], :, y[1, 1, 1]] = 7; return x"},
        {BYTES, "z = x > 9; z[z[:, 0, 0]] = false; z[1:] = z[:-1]; return z"},
        {BYTES, "z = cast(x, 'u8'); z[:, :, :2] = y; return z" FAILS},
        {BYTES, "x[y[0, 0, 0] + 20] = 1; return x" FAILS},
        {BYTES, "z = x * 1; z[9] = 1; return z" FAILS},
        {BYTES, "z = x * 1; z[:, :, :3] = y; return z" FAILS},
        {BYTES, "z = x * 1; z[y > 0] = 1; return z" FAILS},
    };
    check_samples(samples, RV_COUNT(samples), true);
}

static void gathers_and_stacks(UNUSED void **state) {
    static const sample samples[] = {
        {BYTES, "return gatherAlong(x + 1, y, 2)"},
        {BYTES, "return gatherAlong(x[:1], y[:, :1] + 0, -1)"},
        {BYTES, "return gatherAlong(x, y * 3, 2)" FAILS},
        {BYTES, "return subarray(x, [[1, 0], y[0, 0], y[1, 1]])"},
        {BYTES, "return booleanMask(x, arange(7) % 2 == 0, axis=1)"},
        {BYTES, "return replicateAxis(x, [2, 0, -1, 1, 3], 2, 9)"},
        {BYTES, "return replicateAxis(x + 1, 2, 1)"},
        {BYTES, "return [x + 1, x, x * 2]"},
        {BYTES, "return [sum(x), 4, max(y)]"},
        {BYTES, "[a, b] = [x * 2, x]; [c, d] = T(y); return a[..., 0] - b[..., 1] + T(c * d)"},
        {FLOATS, "return [[x[0], y], [-y, x[1] * 2]]"},
        {FLOATS, "return reshape([2, 35], y * 2) + reshape([2, 35], y[0, 0])"},
        {FLOATS, "return reshape([11, 31], y * 2)"},
        {FLOATS, "return first(x * 2) + (isEmpty(x) ? 1 : 0)"},
        {FLOATS, "return transpose(x + y, 1, 0, 1)"},
        {FLOATS, "m = sum(x); return generate(() => m * 2, [30, 20])"},
        {BYTES, "return decode([256, 256, 256, 256, 256], T(x + 0))"},
        {BYTES, "return encode([0, 7, 3], x + 1)"},
        {BYTES, "return encode(y[0, :3], x + 1)"},
    };
    check_samples(samples, RV_COUNT(samples), true);
}

static void searches(UNUSED void **state) {
    static const sample samples[] = {
        {BYTES, "return member(x, [3, 93, 11.0, -1])"},
        {BYTES, "return member([3, 200, -2], y)"},
        {BYTES, "return [indexOfArray(y[0, :, 0], y), lastIndexOfArray(y[0, :, 0], y), indexOfArray([2, 2], y)]"},
        {BYTES, "v = [0, 11, 11, 93, 200.5]; return [searchSorted(v, x), searchSorted(v, x, side='right')]"},
        {FLOATS, "v = [-0.4, 0, 0.1, 0.1, 0.3, NaN]; z = x > 0.4 ? NaN : round(x * 10) / 10;"
                 " return [searchSorted(v, z), searchSorted(v, z, side='right')]"},
        {FLOATS, "return searchSorted(cumsum(y[0]), x * 5, check=false) + searchSorted([0], x)"},
    };
    check_samples(samples, RV_COUNT(samples), true);
}

static void products(UNUSED void **state) {
    static const sample samples[] = {
        {PIXELS, "return matmul(x / 255, y)"},
        {PIXELS, "return matmul(x, y[0]) + 1"},
        {PIXELS, "return inner(y, T(x), add, mul)"},
        {PIXELS, "return matmul(x, [[77, -43], [150, -85], [29, 128]]) >> 8"},
        {BYTES, "return matmul(transpose(x, 0, 2, 1), y)"},
        {BYTES, "return inner(x, T(x[0]), min, add)"},
        {BYTES, "return inner(x[0], T(x[1]), add, (a, b) => abs(a - b), initf=sum(y))"},
    };
    check_samples(samples, RV_COUNT(samples), true);
}

static void batches(UNUSED void **state) {
    static const sample samples[] = {
        {ROWS, "return mapDeep(row => row / sum(row), 1, x)"},
        {ROWS, "return mapDeep(row => softmax(row[::-1] * y)[:, 2:9], 1, x)"},
        {ROWS, "return mapDeep(row => argmin(sum((y - row) ** 2, axis=1)), 1, x)"},
        {ROWS, "return mapDeep(row => concat(cumsum(row), y[0], [max(row), 1]), 1, x)"},
        {ROWS, "return mapDeep(row => view(T(y + row), [-1])[[3, 100]], 1, x)"},
        {ROWS, "return mapDeep(row => row[argmax(row)] + y[0][argmin(row)], 1, x)"},
        {ROWS, "return mapDeep(row => { row[row < 0.5] = 0; return shape(row)[0] * row }, 1, x * 2)"},
        {ROWS, "return mapDeep((a, b, c) => sum(a * b - c), 1, x, x[::-1], y[:1])"},
        {ROWS, "return mapDeep(row => y[0], 1, x) + mapDeep(row => row, 1, x)"},
        {ROWS, "return outer(x, y, (a, b) => sqrt(sum((a - b) ** 2)), 1)"},
        {ROWS, "return map(v => y[0, :3] * v, x)"},
        {FLOATS, "return mapDeep(m => mapDeep(row => row - mean(m) + max(row), 1, m), 1, x)"},
        {FLOATS, "return mapDeep(row => row - row[0], 2, x)"},
        {FLOATS, "return map(i => x[i] * 2, arange(3))"},
        {FLOATS, "return mapDeep(row => reduceDeep(row, (a, b) => a * 0.5 + b), 1, y)"},
        {WHOLE, "return mapDeep((row, i) => sum(row * 3) + row[i], 1, x, y)"},
    };
    check_samples(samples, RV_COUNT(samples), true);
}

/* These need values, or fail: the error is the first item's that has one. */
static void items_one_by_one(UNUSED void **state) {
    static const sample samples[] = {
        {ROWS, "return mapDeep(row => row - median(row), 1, x)"},
        {ROWS, "return mapDeep(row => { if (row[0] > 0.5) { return row }; return -row }, 1, x)"},
        {ROWS, "return mapDeep(row => sum(row) > 18 ? row : 0 * row, 1, x)"},
        {ROWS, "return mapDeep(row => sum(row[row > 0.5]), 1, x)"},
        {ROWS, "return mapDeep(row => matmul(y, row), 1, x)"},
        {ROWS, "return mapDeep(row => reduceDeep(row, (a, b) => a * 0.5 + b), 1, x)"},
        {WHOLE, "return mapDeep(row => arange(row[0] % 4), 1, x)"},
        {WHOLE, "return mapDeep(row => { unused = row[1] * 43500; return row[0] * 42960 }, 1, x)" FAILS},
        {WHOLE, "return mapDeep(row => { unused = row * row; return sum(row) }, 1, x)" FAILS},
        {WHOLE, "return mapDeep((row, i) => row[i + 1], 1, x, y)" FAILS},
        {ROWS, "z = x * 2; z[z > 1] = x[x > 0.5]; return z"},
    };
    check_samples(samples, RV_COUNT(samples), false);
}

static void a_batch_is_recorded_once(UNUSED void **state) {
    rv_array *x = rv_random(cx, RV_DIMS(500, 3, 30), rv_int(cx, 1));
    int64_t before = cx->nodes_made;
    assert_non_null(rv_call(cx, rv_compile(cx, "x => mapDeep(row => row / sum(row), 2, x)"), &x, 1));
    assert_in_range(cx->nodes_made - before, 1, 50);
}

static void effects_happen_for_each_item(UNUSED void **state) {
    static const char *const bodies[] = {"random([2])", "tools.draw([2])", "(A.random)([2])"};
    for (int i = 0; i < RV_COUNT(bodies); i++) {
        char source[200];
        snprintf(source, sizeof source,
                 "tools = {draw: random}; z = mapDeep(row => sum(row) + %s, 1, zeros([400, 2])); z[0, 0] != z[1, 0]",
                 bodies[i]);
        assert_json(rv_eval(cx, source, NULL, NULL), "true");
    }
}

static void no_items_have_the_type_of_some(UNUSED void **state) {
    static const char *const programs[][2] = {
        {"mapDeep(row => row[1:] / sum(row), 1, zeros([0, 4], 'f32'))", "[\"f32\", [0, 3]]"},
        {"mapDeep(row => argmax(row) * 2, 2, zeros([2, 0, 4], 'u8'))", "[\"i64\", [2, 0]]"},
        {"outer(zeros([0, 4]), zeros([3, 4]), (a, b) => [sum(a * b), 1], 1)", "[\"f64\", [0, 3, 2]]"},
        {"mapDeep(row => row[row > 0], 1, zeros([0, 4], 'f32'))", "[\"i64\", [0]]"},
        {"mapDeep(row => row[9] + 9223372036854775807 * 2, 1, zeros([0, 4], 'f32'))", "[\"i64\", [0]]"},
    };
    for (int i = 0; i < RV_COUNT(programs); i++) {
        rv_array *result = rv_eval(cx, programs[i][0], NULL, NULL);
        assert_json(rv_call(cx, rv_compile(cx, "r => [dtype(r), shape(r)]"), &result, 1), programs[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(assignments),
        TEST(gathers_and_stacks),
        TEST(searches),
        TEST(products),
        TEST(batches),
        TEST(items_one_by_one),
        TEST(a_batch_is_recorded_once),
        TEST(effects_happen_for_each_item),
        TEST(no_items_have_the_type_of_some),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
