/* The caller's floating-point mode changes no result, and is as it was afterwards. */
#include "programs.h"

#include "base/context.h"

#include <fenv.h>
#include <float.h>
#include <string.h>

/* Set as a host would set them, not through Ravel's own header. */
#if defined(__x86_64__)
#include <xmmintrin.h>
enum { FLUSH = 0x8040, CONTROL = 0xffc0 };
static uint64_t control(void) { return _mm_getcsr() & CONTROL; }
static void flush_to_zero(void) { _mm_setcsr(_mm_getcsr() | FLUSH); }
#elif defined(__aarch64__)
static uint64_t control(void) {
    uint64_t bits;
    __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
}
static void flush_to_zero(void) { __asm__ volatile("msr fpcr, %0" : : "r"(control() | 1 << 24)); }
#else
static uint64_t control(void) { return 0; }
static void flush_to_zero(void) {}
#endif

typedef struct mode {
    uint64_t control;
    int rounding;
} mode;

static mode disturb(int rounding) {
    fesetround(rounding);
    flush_to_zero();
#ifdef __GLIBC__
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
#endif
    return (mode){control(), rounding};
}

static void assert_kept_and_reset(mode set) {
    mode found = {control(), fegetround()};
    fesetenv(FE_DFL_ENV);
    assert_int_equal(found.control, set.control);
    assert_int_equal(found.rounding, set.rounding);
}

static void compare_modes(rv_ctx *other, const char *const *programs, rv_array *inputs) {
    static const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (int i = 0; programs[i]; i++) {
        rv_begin(cx), rv_begin(other);
        mode set = disturb(roundings[i % 3]);
        outcome disturbed = run(other, programs[i], inputs);
        assert_kept_and_reset(set);
        if (!same_outcome(run(cx, programs[i], inputs), disturbed, 0)) fail_msg("%s differs", programs[i]);
        rv_end(cx), rv_end(other);
    }
}

static void no_function_depends_on_the_mode(UNUSED void **state) {
    compare_modes(cx, workloads(), workload_inputs(9, 35, RV_F32));
    compare_modes(cx, workloads(), workload_inputs(9, 35, RV_F64));
}

static void workers_do_not_inherit_it(UNUSED void **state) {
    rv_ctx *three = rv_ctx_new(&(rv_options){.threads = 3});
    compare_modes(three, (const char *[]){"random([3e6], 1) / 3", "random([3e6], 2) * 1e-310", NULL}, NULL);
    assert_non_null(three->crew);
    rv_ctx_free(three);
}

static void small_calls_and_text_ignore_it(UNUSED void **state) {
    const float tiny = FLT_TRUE_MIN, pair[] = {1, 3};
    rv_array *least = rv_wrap(cx, &tiny, RV_F32, (rv_dims){0});
    rv_array *numbers = rv_wrap(cx, pair, RV_F32, RV_DIMS(2));
    char text[RV_ELEMENT_TEXT_BYTES];

    mode set = disturb(FE_DOWNWARD);
    rv_array *third = rv_div(cx, rv_item(cx, numbers, 0), rv_item(cx, numbers, 1)), *twice = rv_add(cx, least, least);
    rv_array *parsed = json("[0.1, 4e-324, 9007199254740995.0]");
    double widened = rv_to_float(cx, least), rounded = rv_to_float(cx, rv_int(cx, INT64_MAX));
    bool truth = rv_to_bool(cx, rv_float(cx, DBL_TRUE_MIN));
    rv_format_element(text, &tiny, RV_F32);
    rv_to_int(cx, least);
    assert_kept_and_reset(set);

    assert_fails(0, RV_ERROR_TYPE, "whole 1e-45");
    assert_json(third, "0.33333334");
    assert_json(twice, "3e-45");
    assert_memory_equal(rv_data(parsed), ((double[]){0.1, DBL_TRUE_MIN, 9007199254740996.0}), 3 * sizeof(double));
    assert_true(widened == 0x1p-149 && rounded == 0x1p63 && truth);
    assert_string_equal(text, "1e-45");
}

static rv_array *halve_carelessly(rv_ctx *context, rv_array *const *args, UNUSED int count, void *in_default_mode) {
    *(bool *)in_default_mode &= fegetround() == FE_TONEAREST;
    disturb(FE_UPWARD);
    return rv_div(context, args[0], rv_int(context, 2));
}

static const char *copy_carelessly(void *out, const void *const *in, size_t count, void *in_default_mode) {
    *(bool *)in_default_mode &= fegetround() == FE_TONEAREST;
    disturb(FE_UPWARD);
    memcpy(out, in[0], count * sizeof(double));
    return NULL;
}

static void a_callbacks_mode_ends_with_it(UNUSED void **state) {
    bool in_default_mode = true;
    rv_block_fn copy = {.call = copy_carelessly, .arity = 1, .input = RV_F64, .output = RV_F64};
    copy.user = &in_default_mode;
    rv_array *args[] = {rv_callback(cx, halve_carelessly, &in_default_mode, NULL), rv_block_callback(cx, &copy), NULL};
    copy.arity = 2;
    args[2] = rv_block_callback(cx, &copy);
    rv_fn *f = rv_compile(cx, "(f, g, h) => { x = [4e-320, 8e-320]; return [map(f, x) / 2, g(x) / 2, "
                              "scanAxis(x, h) / 2] }");
    for (int disturbed = 0; disturbed < 2; disturbed++) {
        mode set = disturbed ? disturb(FE_DOWNWARD) : (mode){control(), FE_TONEAREST};
        rv_array *result = rv_call(cx, f, args, 3);
        assert_kept_and_reset(set);
        assert_json(result, "[[1e-320, 2e-320], [2e-320, 4e-320], [2e-320, 2e-320]]");
    }
    assert_true(in_default_mode);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(no_function_depends_on_the_mode),
        TEST(workers_do_not_inherit_it),
        TEST(small_calls_and_text_ignore_it),
        TEST(a_callbacks_mode_ends_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
