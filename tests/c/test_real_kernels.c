/* The real functions of each instruction set, against the C library's long double ones. */
#include "support.h"

#include "kernels/convert.h"
#include "kernels/rule.h"
#include "ops/map/elementwise.h"

#include <float.h>
#include <math.h>

enum { COUNT = 40000 };
static double xs[COUNT], ys[COUNT], results[COUNT];

/* Rounds xs and ys to the dtype, and fills `results`. */
static void run(rv_isa isa, rv_op op, rv_dtype dtype, int count) {
    static double x[COUNT], y[COUNT], out[COUNT];
    rv_convert_baseline.cast(x, dtype, xs, RV_F64, count);
    rv_convert_baseline.cast(y, dtype, ys, RV_F64, count);
    rv_kernel_of(rv_rule_of(op), isa, dtype)(out, (const void *[]){x, y}, count);
    rv_convert_baseline.cast(xs, RV_F64, x, dtype, count);
    rv_convert_baseline.cast(ys, RV_F64, y, dtype, count);
    rv_convert_baseline.cast(results, RV_F64, out, dtype, count);
}

static double worst_error(rv_isa isa, rv_op op, rv_dtype dtype, int count) {
    run(isa, op, dtype, count);
    double worst = 0;
    for (int i = 0; i < count; i++) {
        long double want = real_reference(op, dtype, xs[i], ys[i]);
        double off = real_ulps_off(op, dtype, results[i], xs[i], ys[i]);
        if (!(off <= (op == RV_COPY_SIGN || op == RV_NEXT_AFTER ? 0 : 3)) ||
            (want == 0 && !signbit(want) != !signbit(results[i])))
            fail_msg("%s %s %s of %a, %a gave %a, not %La", rv_isa_name(isa), rv_dtype_name(dtype),
                     rv_rule_of(op)->name, xs[i], ys[i], results[i], want);
        worst = fmax(worst, off);
    }
    return worst;
}

static double random_signed(void) { return (double)(int64_t)random_bits() * 0x1p-63; }

static double random_of_size(int least_power, int most_power) {
    return ldexp(random_signed(), least_power + (int)(random_bits() % (uint64_t)(most_power - least_power + 1)));
}

/* A quarter each: up to where exp overflows, the middle of the range, all of it, and the function's hardest cases. */
static void draw_inputs(rv_op op, rv_dtype dtype) {
    bool single = dtype == RV_F32;
    for (int i = 0; i < COUNT; i += 4) {
        for (int k = 0; k < 4; k++) ys[i + k] = 4 * random_signed();
        xs[i] = random_of_size(-1, 10);
        xs[i + 1] = random_of_size(-21, 26);
        xs[i + 2] = single ? random_of_size(-149, 127) : random_of_size(-1074, 1023);
        xs[i + 3] = 1 + random_of_size(-8, -1);
        if (op == RV_POW) ys[i] = rint(8 * ys[i]), ys[i + 3] = (single ? 90 : 712) * random_signed() / log(xs[i + 3]);
        if (op >= RV_SIN && op <= RV_TAN) xs[i + 3] = (double)(rintl(random_of_size(1, single ? 18 : 42)) * M_PI_2l);
        if (op >= RV_ASIN)
            xs[i + 1] = random_of_size(-3, 2), xs[i + 3] = copysign(1 + random_of_size(-24, 0), random_signed());
        if (op == RV_HYPOT) ys[i + 2] *= xs[i + 2];
        if (op == RV_LOG_ADD_EXP) xs[i + 3] = random_of_size(-60, 0), ys[i + 3] *= 10;
    }
}

#define EACH_SETTING(isa, dtype)                                                                                       \
    for (rv_isa isa = 0; (isa) < RV_ISA_COUNT; (isa) = next_isa(isa))                                                  \
        for (rv_dtype dtype = RV_F32; (dtype) <= RV_F64; (dtype)++)

static rv_op next_real(rv_op op) {
    do op++;
    while (op < RV_OP_COUNT && rv_rule_of(op)->typing != RV_REAL_TYPING);
    return op;
}

/* Prints the figures that the manual quotes. */
static void errors_are_small(UNUSED void **state) {
    EACH_SETTING(isa, dtype) {
        print_message("worst ulps, %s %s:", rv_isa_name(isa), rv_dtype_name(dtype));
        for (rv_op op = RV_POW; op < RV_OP_COUNT; op = next_real(op)) {
            draw_inputs(op, dtype);
            print_message(" %s %.1f", rv_rule_of(op)->name, worst_error(isa, op, dtype, COUNT));
        }
        print_message("\n");
    }
}

static void special_values_follow_c(UNUSED void **state) {
    static const double sizes[] = {0,          DBL_TRUE_MIN, FLT_TRUE_MIN, DBL_MIN, FLT_MIN, 0.5,     1,        2,  3,
                                   0x1p22 + 1, 0x1p24,       0x1p51 + 1,   0x1p53,  FLT_MAX, DBL_MAX, INFINITY, NAN};
    const int count = 2 * RV_COUNT(sizes);
    EACH_SETTING(isa, dtype) {
        for (rv_op op = RV_POW; op < RV_OP_COUNT; op = next_real(op)) {
            for (int i = 0; i < count * count; i++) {
                xs[i] = copysign(sizes[i % count / 2], i % 2 - 0.5);
                ys[i] = copysign(sizes[i / count / 2], i / count % 2 - 0.5);
            }
            worst_error(isa, op, dtype, count * count);
        }
    }
}

static void whole_powers_are_exact(UNUSED void **state) {
    static double powers[COUNT];
    EACH_SETTING(isa, dtype) {
        int count = 0;
        for (int base = 2; base < 5000; base++) {
            double power = 1;
            for (int exponent = 1; power * base < (dtype == RV_F32 ? 0x1p24 : 0x1p53); exponent++, count++)
                xs[count] = -base, ys[count] = exponent, power *= base, powers[count] = exponent % 2 ? -power : power;
        }
        run(isa, RV_POW, dtype, count);
        assert_memory_equal(results, powers, count * sizeof(double));
        for (int base = 2; base <= 10; base += 8) {
            for (count = 0; count <= (base == 2 ? 127 : dtype == RV_F32 ? 10 : 22); count++)
                xs[count] = count ? xs[count - 1] * base : 1;
            run(isa, base == 2 ? RV_LOG2 : RV_LOG10, dtype, count);
            for (int i = 0; i < count; i++) assert_true(results[i] == i);
        }
    }
}

/* A vector takes a quicker route if all its lanes allow it. */
static void neighbours_change_no_bits(UNUSED void **state) {
    enum { SOME = 4096 };
    const rv_op ops[] = {RV_EXP, RV_SIGMOID, RV_LOG, RV_ERF};
    const double neighbours[] = {1, 0, -INFINITY, -95, -720, 1e-42, 1e-310, NAN};
    static double first[SOME];
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int i = 0; i < 2 * RV_COUNT(ops); i++)
            for (int k = 0; k < RV_COUNT(neighbours); k++) {
                for (int at = 0; at < SOME; at++)
                    xs[at] = at % 2 ? neighbours[k] : (at - SOME * 0.6) * (i % 2 ? 0.05 : 0.4);
                run(isa, ops[i / 2], i % 2 ? RV_F32 : RV_F64, SOME);
                for (int at = 0; at < SOME; at += 2) {
                    if (k == 0) first[at] = results[at];
                    assert_memory_equal(&results[at], &first[at], sizeof(double));
                }
            }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(errors_are_small), TEST(special_values_follow_c),
                                       TEST(whole_powers_are_exact), TEST(neighbours_change_no_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
