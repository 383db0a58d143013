/* The map and convert kernels of each instruction set, against plain loops in wider types. */
#include "support.h"

#include "array/half.h"
#include "kernels/convert.h"
#include "kernels/move.h"
#include "kernels/rule.h"
#include "ops/map/elementwise.h"

#include <math.h>
#include <string.h>

/* Exact for every element on x86-64 and on 64-bit Arm. */
typedef long double exact;

static exact element(const void *run, rv_dtype dtype, int64_t i) {
    rv_number number = rv_load_number((const char *)run + i * rv_width(dtype), dtype);
    return number.type == RV_F64 ? (exact)number.f : number.type == RV_I64 ? (exact)number.i : (exact)number.u;
}

static bool same(exact a, exact b) { return a == b || (isnan(a) && isnan(b)); }

/* Small numbers, with random bits among them if `wild`. */
static void *random_run(rv_dtype dtype, int64_t count, bool wild) {
    char *run = guarded((size_t)(count * rv_width(dtype)));
    for (int64_t i = 0; i < count; i++) {
        double small = wild ? (double)(random_bits() % 160) / 2 - 10 : (double)(random_bits() % 6 + 1);
        rv_convert_baseline.cast(run + i * rv_width(dtype), dtype, &small, RV_F64, 1);
        if (wild && random_bits() % 3 == 0) fill_random(run + i * rv_width(dtype), (size_t)rv_width(dtype));
    }
    return run;
}

static exact round_to(rv_dtype dtype, exact x) {
    if (dtype == RV_BOOL) return x != 0;
    if (!rv_is_float(dtype)) return isnan(x) ? 0 : fminl(fmaxl(truncl(x), rv_least(dtype)), rv_greatest(dtype));
    if (dtype >= RV_F32 || !isfinite(x) || x == 0) return dtype == RV_F32 ? (float)x : (double)x;
    int exponent = ilogbl(x), least = dtype == RV_F16 ? -14 : -126;
    exact step = ldexpl(1, (exponent < least ? least : exponent) - (dtype == RV_F16 ? 10 : 7));
    exact rounded = nearbyintl(x / step) * step;
    return fabsl(rounded) >= (dtype == RV_F16 ? 0x1p16L : 0x1p128L) ? x * INFINITY : rounded;
}

static void check_cast(rv_isa isa, rv_dtype to, rv_dtype from, int64_t count, bool wild) {
    const void *in = random_run(from, count, wild);
    void *out = guarded((size_t)(count * rv_width(to)));
    rv_convert_for(isa)->cast(out, to, in, from, count);
    bool accepted = true;
    for (int64_t i = 0; i < count; i++) {
        if (!same(element(out, to, i), round_to(to, element(in, from, i))))
            fail_msg("%s %Lg to %s gave %Lg", rv_dtype_name(from), element(in, from, i), rv_dtype_name(to),
                     element(out, to, i));
        if (rv_is_float(to))
            accepted &= !isinf(element(out, to, i)) || isinf(element(in, from, i));
        else
            accepted &= element(out, to, i) == element(in, from, i);
    }
    assert_int_equal(rv_convert_for(isa)->fits(to, in, from, count), accepted);
    assert_true(accepted || rv_may_refuse(to, from));
}

static void casts(UNUSED void **state) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int pair = 0; pair < RV_DTYPES * RV_DTYPES; pair++) {
            for (const int64_t *count = run_lengths; *count >= 0; count++)
                check_cast(isa, pair / RV_DTYPES, pair % RV_DTYPES, *count, *count != 64);
            unmap_guarded();
        }
}

static void halves_round_once(UNUSED void **state) {
    double just_over = 1 + 0x1p-11 + 0x1p-40;
    int64_t large = (1LL << 62) + (1LL << 54) + 1;
    uint16_t half = 0;
    rv_convert_baseline.cast(&half, RV_F16, &just_over, RV_F64, 1);
    assert_int_equal(half, 0x3c01);
    rv_convert_baseline.cast(&half, RV_BF16, &large, RV_I64, 1);
    assert_true(rv_from_bf16(half) == 0x1.02p62F);
    for (uint32_t bits = 0; bits <= 0x7c00; bits++) assert_int_equal(rv_to_f16(rv_from_f16((uint16_t)bits)), bits);
}

static void halves_have_the_same_bits_everywhere(UNUSED void **state) {
    enum { COUNT = 1 << 16 };
    static uint16_t halves[COUNT], narrowed[COUNT];
    static float floats[COUNT];
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa)) {
        for (int i = 0; i < COUNT; i++) halves[i] = (uint16_t)i;
        rv_convert_for(isa)->cast(floats, RV_F32, halves, RV_F16, COUNT);
        for (int i = 0; i < COUNT; i++) assert_int_equal(rv_bits_of(floats[i]), rv_bits_of(rv_from_f16(halves[i])));
        for (int i = 0; i < COUNT; i++) floats[i] = rv_float_of((uint32_t)random_bits() & (i % 2 ? ~0U : ~0xfffU));
        rv_convert_for(isa)->cast(narrowed, RV_F16, floats, RV_F32, COUNT);
        for (int i = 0; i < COUNT; i++) assert_int_equal(narrowed[i], rv_to_f16(floats[i]));
    }
}

static exact lesser(exact a, exact b) { return isnan(a) || a < b ? a : b; }
static exact greater(exact a, exact b) { return isnan(a) || a > b ? a : b; }

/* NaN stands for a fault. */
static exact integer_result(rv_op op, rv_dtype dtype, __int128 a, __int128 b) {
    __int128 result = 0, rest = b ? (a % b + b) % b : 0;
    switch (op) {
    case RV_MOD: return b ? (exact)rest : NAN;
    case RV_FLOOR_DIV: result = b ? (a - rest) / b : 0; return b ? (exact)result : NAN;
    case RV_POW: return b < 0 ? NAN : powl((exact)a, (exact)b);
    case RV_SHIFT_LEFT: return b < 0 ? NAN : ldexpl((exact)a, b > 99 ? 99 : (int)b);
    case RV_SHIFT_RIGHT: return b < 0 ? NAN : (exact)(a >> (b > 99 ? 99 : b));
    case RV_BIT_AND: return (exact)(a & b);
    case RV_BIT_OR: return (exact)(a | b);
    case RV_BIT_XOR: return (exact)(a ^ b);
    default: return (exact)(rv_is_signed(dtype) ? ~a : rv_greatest(dtype) - a);
    }
}

static exact reference(rv_op op, rv_dtype dtype, exact a, exact b, exact c) {
    static exact (*const real[RV_OP_COUNT])(exact) = {
        [RV_ABS] = fabsl, [RV_FLOOR] = floorl, [RV_CEIL] = ceill, [RV_TRUNC] = truncl, [RV_ROUND] = nearbyintl};
    const rv_typing typing = rv_rule_of(op)->typing;
    if (typing == RV_REAL_TYPING || typing == RV_TEST_TYPING) return real_reference(op, dtype, a, b);
    if (real[op]) return real[op](a);
    switch (op) {
    case RV_ADD: return a + b;
    case RV_SUB: return a - b;
    case RV_MUL: return a * b;
    case RV_NEG: return -a;
    case RV_SIGN: return isnan(a) ? a : (a > 0) - (a < 0);
    case RV_MIN: return lesser(a, b);
    case RV_MAX: return greater(a, b);

    case RV_WHERE: return a != 0 ? b : c;
    case RV_EQ: return a == b;
    case RV_NE: return a != b;
    case RV_LT: return a < b;
    case RV_LE: return a <= b;
    case RV_GT: return a > b;
    case RV_GE: return a >= b;
    case RV_AND: return a != 0 && b != 0;
    case RV_OR: return a != 0 || b != 0;
    case RV_XOR: return a != b;
    case RV_NOT: return a == 0;
    default: break;
    }
    if (!rv_is_float(dtype)) return integer_result(op, dtype, (__int128)a, (__int128)b);
    exact rest = fmodl(a, b);
    bool crosses = rest != 0 && (rest < 0) != (b < 0);
    if (op == RV_POW) return powl(a, b);
    return op == RV_MOD ? (crosses ? rest + b : rest) : b == 0 ? a / b : nearbyintl((a - rest) / b) - crosses;
}

static void check_map(rv_isa isa, rv_op op, rv_dtype dtype, int64_t count, bool wild) {
    rv_dtype first = op == RV_WHERE ? RV_BOOL : dtype,
             result = rv_rule_of(op)->typing >= RV_COMPARISON_TYPING ? RV_BOOL : dtype;
    const void *in[] = {random_run(first, count, wild), random_run(dtype, count, wild), random_run(dtype, count, wild)};
    void *out = guarded((size_t)(count * rv_width(result)));
    rv_map_kernel *kernel = rv_kernel_of(rv_rule_of(op), isa, dtype);
    bool flagged = kernel(out, in, count), any_fault = false;
    for (int64_t i = 0; i < count; i++) {
        exact a = element(in[0], first, i), b = element(in[1], dtype, i), got = element(out, result, i);
        exact want = reference(op, dtype, a, b, element(in[2], dtype, i));
        bool fault = !rv_is_float(result) && round_to(result, want) != want;
        bool exactly = op == RV_COPY_SIGN || op == RV_NEXT_AFTER;
        double allowed = (op >= RV_EXP && !exactly) || op == RV_POW || op == RV_FLOOR_DIV ? 3 : 0.501;
        bool right = fault || same(got, want) || (rv_is_float(result) && ulps_off(result, got, want) <= allowed);
        if (op == RV_LOG_ADD_EXP) right = real_ulps_off(op, dtype, got, a, b) <= allowed;
        if (!right)
            fail_msg("%s %s of %Lg, %Lg gave %Lg, not %Lg", rv_rule_of(op)->name, rv_dtype_name(dtype), a, b, got,
                     want);
        any_fault |= fault;
    }
    assert_int_equal(flagged, any_fault);
    if (flagged || result != first) return;
    kernel((void *)in[0], in, count);
    for (int64_t i = 0; i < count; i++) assert_true(same(element(in[0], result, i), element(out, result, i)));
}

static void maps(UNUSED void **state) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int pair = 0; pair < RV_OP_COUNT * RV_DTYPES; pair++) {
            if (!rv_kernel_of(rv_rule_of(pair / RV_DTYPES), isa, pair % RV_DTYPES)) continue;
            for (const int64_t *count = run_lengths; *count >= 0; count++)
                check_map(isa, pair / RV_DTYPES, pair % RV_DTYPES, *count, *count != 17 && *count != 65);
            unmap_guarded();
        }
}

/* What an internal rule gives, before it is wrapped to the dtype. */
static __int128 internal_result(const rv_rule *rule, int bits, __int128 a, __int128 b, bool *fault) {
    int by = b < 0 || b > bits ? bits : (int)b;
    if (rule == &rv_unchecked_add_rule) return a + b;
    if (rule == &rv_unchecked_sub_rule) return a - b;
    if (rule == &rv_unchecked_mul_rule) return (uint64_t)a * (uint64_t)b;
    if (rule == &rv_unchecked_neg_rule) return -a;
    if (rule == &rv_unchecked_abs_rule) return a < 0 ? -a : a;
    if (rule == &rv_unchecked_shift_left_rule) return (__int128)((unsigned __int128)a << by);
    if (rule == &rv_unchecked_shift_right_rule) return a >> by;
    if (rule == &rv_mul_high_rule) return a * b >> bits;
    if (a >= -b && a < b) return a < 0 ? a + b : a;
    *fault = true;
    return 0;
}

static void check_internal(rv_isa isa, const rv_rule *rule, rv_dtype dtype, int64_t count, bool wild) {
    const int64_t width = rv_width(dtype);
    char *a = random_run(dtype, count, wild), *b = random_run(dtype, count, wild);
    for (int64_t i = 0; rule == &rv_index_rule && i < count; i++) {
        rv_convert_baseline.cast(b + i * width, dtype, &(double){(double)(random_bits() % 9) + (wild ? 0 : 7)}, RV_F64,
                                 1);
        if (!wild)
            rv_convert_baseline.cast(a + i * width, dtype, &(double){(double)(random_bits() % 14) - 7}, RV_F64, 1);
    }
    char *out = guarded((size_t)(count * width));
    bool flagged = rv_kernel_of(rule, isa, dtype)(out, (const void *[]){a, b}, count), fault = false;
    for (int64_t i = 0; i < count; i++) {
        __int128 want = internal_result(rule, 8 * (int)width, (__int128)element(a, dtype, i),
                                        (__int128)element(b, dtype, i), &fault);
        if (memcmp(out + i * width, &want, (size_t)width) != 0)
            fail_msg("%s %s of %Lg, %Lg", rule->name, rv_dtype_name(dtype), element(a, dtype, i), element(b, dtype, i));
    }
    assert_int_equal(flagged, fault);
}

static void internal_rules(UNUSED void **state) {
    const rv_rule *rules[] = {&rv_unchecked_add_rule,         &rv_unchecked_sub_rule, &rv_unchecked_mul_rule,
                              &rv_unchecked_neg_rule,         &rv_unchecked_abs_rule, &rv_unchecked_shift_left_rule,
                              &rv_unchecked_shift_right_rule, &rv_mul_high_rule,      &rv_index_rule};
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int k = 0; k < RV_COUNT(rules); k++)
            for (rv_dtype dtype = RV_I16; dtype <= RV_U64; dtype++) {
                if (rules[k] == &rv_mul_high_rule && dtype != RV_U16 && dtype != RV_U32) continue;
                if (rules[k] == &rv_index_rule && dtype != RV_I32 && dtype != RV_I64) continue;
                for (const int64_t *count = run_lengths; *count >= 0; count++)
                    check_internal(isa, rules[k], dtype, *count, *count % 2 == 0 || *count > 200);
                unmap_guarded();
            }
}

static void every_op_has_its_rule(UNUSED void **state) {
    for (rv_op op = 0; op < RV_OP_COUNT; op++) assert_int_equal(rv_rule_of(op)->op, op);
    assert_null(rv_kernel_of(&rv_clip_rule, RV_ISA_BASELINE, RV_F32));
}

static void mixed_orders(UNUSED void **state) {
    enum { COUNT = 999 };
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa)) {
        const rv_rule *orders[] = {&rv_order_i64_u64_rule, &rv_order_i64_f64_rule, &rv_order_u64_f64_rule};
        for (int k = 0; k < 3; k++) {
            rv_dtype left = k < 2 ? RV_I64 : RV_U64, right = k ? RV_F64 : RV_U64;
            void *a = random_run(left, COUNT, true), *b = random_run(right, COUNT, true);
            *(uint64_t *)a = rv_greatest(left);
            rv_convert_baseline.cast(b, right, a, left, COUNT / 2); /* near misses */
            double *order = guarded(COUNT * sizeof(double));
            rv_kernel_of(orders[k], isa, left)(order, (const void *[]){a, b}, COUNT);
            for (int i = 0; i < COUNT; i++) {
                assert_int_equal(order[i] < 0, element(a, left, i) < element(b, right, i));
                assert_int_equal(order[i] > 0, element(a, left, i) > element(b, right, i));
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(casts),
                                       TEST(halves_round_once),
                                       TEST(halves_have_the_same_bits_everywhere),
                                       TEST(maps),
                                       TEST(mixed_orders),
                                       TEST(internal_rules),
                                       TEST(every_op_has_its_rule)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
