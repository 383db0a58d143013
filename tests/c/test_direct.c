/* The direct engine gives the planned one's bits, dtypes and errors, on every dtype and on awkward layouts. */
#include "ledger.h"
#include "support.h"

#include "array/value.h"
#include "engine/direct.h"
#include "graph/view.h"
#include "kernels/rule.h"

#include <math.h>
#include <string.h>

static rv_ctx *direct;

static rv_ctx *made_direct(rv_ctx *context) {
    context->engine = &rv_direct_engine;
    context->evaluator = &rv_direct_engine.evaluator;
    return context;
}

static int open_both(void **state) {
    direct = made_direct(rv_ctx_new(&(rv_options){.threads = 3}));
    return open_context(state);
}

static int close_both(void **state) {
    assert_int_equal(direct->nodes_made, 0);
    rv_ctx_free(direct);
    return close_context(state);
}

static int64_t below(int64_t limit) { return (int64_t)(random_bits() % (uint64_t)limit); }

/* Mostly small numbers, so that there are ties and most integer work fits. */
static rv_array *random_array(rv_dtype dtype, rv_dims shape) {
    static const double rare[] = {NAN, INFINITY, -INFINITY, -0.0, 0x1p31, -0x1p63, 0x1p64, 1e-40};
    rv_array *parts[2];
    bool has_rare = below(3) == 0, are_whole = below(2), are_positive = below(2);
    for (int part = 0; part < 2; part++) {
        parts[part] = rv_new(cx, RV_F64, shape.rank, shape.sizes);
        double *values = (double *)parts[part]->data;
        for (int64_t i = 0; i < parts[part]->size; i++)
            values[i] = (are_whole ? (double)below(12) : (double)below(1 << 20) / 90001) + (are_positive ? 1 : -5);
        for (int k = 0; has_rare && parts[part]->size && k < 2; k++)
            values[below(parts[part]->size)] = rare[below(RV_COUNT(rare))];
    }
    return rv_cast(cx, rv_is_complex(dtype) ? rv_complex(cx, parts[0], parts[1]) : parts[0], dtype);
}

/* Contiguous, reversed, transposed or unaligned. */
static rv_array *random_operand(rv_dtype dtype, rv_dims shape) {
    rv_array *x = random_array(dtype, shape);
    int last = shape.rank - 1;
    switch (x->size && x->rank ? below(5) : 0) {
    case 1: return rv_reversed(cx, x, last);
    case 2: return rv_axis_moved(cx, rv_contiguous(cx, rv_axis_moved(cx, x, last, 0)), 0, last);
    case 3: {
        char *memory = (char *)rv_scratch(cx, x->size + 1, rv_width(dtype)) + 1;
        return rv_wrap(cx, memcpy(memory, x->data, (size_t)(x->size * rv_width(dtype))), dtype, shape);
    }
    default: return x;
    }
}

static rv_dtype random_dtype(void) {
    rv_dtype dtype = (rv_dtype)below(RV_C128 + 1);
    return dtype == RV_ANY ? RV_F32 : dtype;
}

static rv_dims random_shape(void) {
    const rv_dims shapes[] = {{0},           RV_DIMS(1),        RV_DIMS(7),      RV_DIMS(0, 3),    RV_DIMS(40, 3),
                              RV_DIMS(2500), RV_DIMS(3, 1, 70), RV_DIMS(33, 65), RV_DIMS(2, 1100), RV_DIMS(5, 40, 9)};
    return shapes[below(RV_COUNT(shapes))];
}

/* One that broadcasts with the shape, but for a few that do not. */
static rv_array *random_partner(rv_dims shape, rv_dtype like) {
    const double weak[] = {2, 0.5, 3, 4, -3, 300, 1e300};
    switch (below(8)) {
    case 0: return rv_float(cx, weak[below(RV_COUNT(weak))]);
    case 1: return below(4) ? rv_int(cx, below(9) - 2) : rv_int(cx, INT64_MAX - below(2) * UINT32_MAX);
    case 2: shape.sizes[below(shape.rank + 1)] = below(10) ? 1 : 2; break;
    case 3: shape = rv_dims_from(shape.sizes + (shape.rank > 0), shape.rank - (shape.rank > 0)); break;
    default: break;
    }
    return random_operand(below(2) ? like : random_dtype(), shape);
}

/* Which NaN comes of two may depend on the order of a kernel's operands. */
static bool same_element(const char *a, const char *b, rv_dtype dtype) {
    if (memcmp(a, b, (size_t)rv_width(dtype)) == 0) return true;
    return rv_is_float(dtype) && isnan(rv_load_number(a, dtype).f) && isnan(rv_load_number(b, dtype).f);
}

static int agreed_values, agreed_errors;

static void check_same(const char *name, rv_array *got, rv_array *want) {
    if (!got || !want) {
        /* Beside shapes that do not match, the planned engine may meet another error first. */
        if (got || want || !strstr(rv_message(direct), "do not broadcast")) {
            assert_string_equal(got ? name : rv_message(direct), want ? "no error" : rv_message(cx));
            assert_int_equal(rv_error(direct), rv_error(cx));
        }
        rv_clear(direct), rv_clear(cx);
        agreed_errors++;
        return;
    }
    if (got->dtype != want->dtype || got->weak != want->weak || got->borrowed || !rv_same_shape(got, want))
        fail_msg("%s gave %s, and not %s", name, rv_describe(got).text, rv_describe(want).text);
    const char *ours = rv_elements(direct, got, got->dtype, NULL), *theirs = rv_elements(cx, want, want->dtype, NULL);
    rv_dtype part = rv_part_type(want->dtype);
    for (int64_t at = 0; at < want->size * rv_width(want->dtype); at += rv_width(part))
        if (!same_element(ours + at, theirs + at, part))
            fail_msg("%s gave %s for %s in %s", name, rv_describe_element(ours + at, part).text,
                     rv_describe_element(theirs + at, part).text, rv_describe(want).text);
    agreed_values++;
}

#define CHECK(function, ...) check_same(#function, function(direct, __VA_ARGS__), function(cx, __VA_ARGS__))

static void repeat(int trials, void (*trial)(void)) {
    agreed_values = agreed_errors = 0;
    for (int i = 0; i < trials / thinning() + 20; i++) {
        rv_begin(cx), rv_begin(direct);
        trial();
        assert_int_equal(rv_end(direct), RV_OK);
        assert_int_equal(rv_end(cx), RV_OK);
    }
    assert_true(agreed_values > agreed_errors);
}

static void try_element_wise(void) {
    rv_dims shape = random_shape();
    rv_array *a = random_operand(random_dtype(), shape), *b = random_partner(shape, a->dtype);
    if (below(3) == 0) {
        rv_array *first = a;
        a = b, b = first;
    }
#define CHECK_1(function) CHECK(function, a);
#define CHECK_2(function) CHECK(function, a, b);
#define RULE(...)
#define FUNCTION(name, op, text, typing, arity, ...)                                                                   \
    if (RV_##typing##_TYPING != RV_COMPARISON_TYPING) CHECK_##arity(rv_##name)
#include "kernels/rules/list.h"
    CHECK(rv_min, a, b);
    CHECK(rv_max, a, b);
    rv_array *condition = random_partner(shape, RV_BOOL);
    CHECK(rv_where, condition, a, b);
    rv_dtype dtype = random_dtype();
    CHECK(rv_cast, a, dtype);
}

static void check_folds(rv_array *x, int axis) {
    CHECK(rv_softmax, x, axis);
    CHECK(rv_argmax, x, axis);
    CHECK(rv_argmin, x, axis);
}

static void try_folds(void) {
    rv_array *x = random_operand(random_dtype(), random_shape());
    check_folds(x, below(8) ? (int)below(x->rank + !x->rank) : (int)below(9) - 4);
    CHECK(rv_argmax, x, RV_ALL_AXES);
}

static void element_wise_functions(UNUSED void **state) { repeat(1500, try_element_wise); }
static void folds(UNUSED void **state) { repeat(3000, try_folds); }

/* Sums go by blocks, and threads share the work. */
static void long_axes(UNUSED void **state) {
    const rv_dims shapes[] = {RV_DIMS(300007), RV_DIMS(2, 70001), RV_DIMS(4200, 65), RV_DIMS(40000, 5)};
    for (int i = 0; i < 2 * RV_COUNT(shapes); i++) {
        rv_array *x = random_operand(i % 2 ? RV_F32 : RV_F64, shapes[i / 2]);
        for (int axis = 0; axis < x->rank; axis++) check_folds(x, axis);
        CHECK(rv_mul, x, x);
    }
}

static void the_first_fault_is_reported(UNUSED void **state) {
    rv_array *x = rv_new_vector(cx, RV_I32, 300000);
    int32_t *values = memset(x->data, 0, (size_t)x->size * sizeof *values);
    values[299999] = INT32_MAX, values[123456] = INT32_MAX - 1;
    assert_null(rv_add(direct, x, rv_int(direct, 2)));
    assert_string_equal(rv_message(direct), "add: overflow: add(2147483646, 2) does not fit i32");
}

static void copies_of_bools_are_read_as_ones_and_zeros(UNUSED void **state) {
    enum { LENGTH = 40000 };
    uint8_t *bytes = rv_scratch(cx, LENGTH, 1);
    for (int i = 0; i < LENGTH; i++) bytes[i] = (uint8_t)(i % 5 * 60);
    for (int i = 0; i < 8; i++) {
        rv_ctx *context = i & 1 ? direct : cx;
        int64_t step = i & 2 ? 2 : 1, length = i & 4 ? LENGTH / 2 : 7;
        rv_array *lent = rv_wrap_with(context, bytes, RV_BOOL, RV_DIMS(length), &(rv_wrap_options){.strides = &step});
        const uint8_t *got = rv_elements(context, rv_cast(context, lent, RV_BOOL), RV_BOOL, NULL);
        for (int64_t k = 0; k < length; k++) assert_int_equal(got[k], bytes[k * step] != 0);
    }
}

static void classify(rv_ctx *poor, UNUSED const void *user) {
    const rv_engine *planned = poor->engine;
    rv_array *x = rv_from(made_direct(poor), (uint8_t[]){1, 9, 3, 7, 5, 2}, RV_U8, RV_DIMS(2, 3));
    rv_array *scores = rv_softmax(poor, rv_sub(poor, x, rv_wrap(poor, (float[]){0, 7, 0}, RV_F32, RV_DIMS(3))), -1);
    rv_array *turned = rv_mul(poor, rv_add(poor, x, rv_from(poor, (float[]){0, 1}, RV_C64, (rv_dims){0})), scores);
    const int64_t *labels = rv_elements(poor, rv_argmax(poor, rv_abs(poor, turned), 1), RV_I64, NULL);
    if (labels) assert_true(labels[0] == 1 && labels[1] == 0);
    poor->engine = planned, poor->evaluator = &planned->evaluator;
}

static void each_allocation_may_fail(UNUSED void **state) { fail_each_allocation("direct", classify, NULL, 1); }

#define WITH_BOTH(function) cmocka_unit_test_setup_teardown(function, open_both, close_both)

int main(void) {
    const struct CMUnitTest tests[] = {WITH_BOTH(element_wise_functions),
                                       WITH_BOTH(folds),
                                       WITH_BOTH(long_axes),
                                       WITH_BOTH(the_first_fault_is_reported),
                                       WITH_BOTH(copies_of_bools_are_read_as_ones_and_zeros),
                                       TEST(each_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
