/* Linear algebra on each instruction set, at the edge of memory, on threads and under interruption. The values are
 * checked against NumPy in tests/python/test_linalg.py. */
#include "programs.h"

#include "array/value.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static rv_array *evaluate(const char *program, rv_array *m) {
    return rv_eval(cx, program, rv_record(cx, (const char *[]){"m"}, &m, 1), NULL);
}

/* Well conditioned, and ending at an unreadable page. */
static rv_array *guarded_matrices(rv_dtype dtype, int64_t count, int64_t rows, int64_t columns) {
    const int64_t size = count * rows * columns;
    void *memory = guarded((size_t)(size * rv_width(dtype)));
    for (int64_t i = 0; i < size; i++) {
        double x = (double)(int64_t)random_bits() * 0x1p-63 + (i / columns % rows == i % columns ? 9 : 0);
        if (dtype == RV_F32) ((float *)memory)[i] = (float)x;
        if (dtype == RV_F64) ((double *)memory)[i] = x;
    }
    return rv_wrap(cx, memory, dtype, RV_DIMS(count, rows, columns));
}

/* Each gives the gaps in an identity. The plain product is a sum of broadcast terms. */
static const char *const of_any_shape[] = {"{q, r} = qr(m); times(q, r) - m",
                                           "{u, s, vt} = svd(m); times(u * s[:, newaxis], vt) - m",
                                           "times(times(m, pinv(m)), m) - m",
                                           "matmul(m, turned(m)) - times(m, turned(m))",
                                           "matmul(turned(m), m) - times(turned(m), m)",
                                           NULL};
static const char *const of_squares[] = {
    "matmul(m, m) - times(m, m)",
    "times(m, solveMatrix(m, m)) - m",
    "invertMatrix(m[-1]) - pinv(m[-1])",
    "invertMatrix(T(m[-1])) - T(invertMatrix(m)[-1])",
    "slogdet(m).logabsdet - sum(log(svdvals(m)), axis=1)",
    "s = times(m, turned(m)); l = cholesky(s); times(l, turned(l)) - s",
    "s = m + turned(m); {values, vectors} = eigh(s); times(s, vectors) - vectors * values[:, newaxis]",
    NULL};

static void check_identities(const char *const *identities, rv_array *m) {
    for (; *identities; identities++) {
        char program[512];
        snprintf(program, sizeof program,
                 "times = (a, b) => sum(a[:, :, :, newaxis] * b[:, newaxis], axis=2); "
                 "turned = a => transpose(a, 0, 2, 1); %s",
                 *identities);
        double gap = rv_to_float(cx, rv_max_of(cx, rv_abs(cx, evaluate(program, m)), RV_ALL_AXES));
        if (rv_failed(cx) || !(gap < (m->dtype == RV_F32 ? 1e-4 : 1e-12)))
            fail_msg("%s on %s is off by %g: %s", *identities, rv_isa_name(cx->isa), gap, rv_message(cx));
    }
}

static void identities_hold_on_each_instruction_set(UNUSED void **state) {
    static const int64_t sides[] = {1, 2, 3, 4, 5, 6, 7, 8, 13, 37}, counts[] = {1, 8, 11};
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa)) {
        cx->isa = isa;
        for (int i = 0; i < 2 * RV_COUNT(sides) * RV_COUNT(counts); i++) {
            const rv_dtype dtype = i % 2 ? RV_F32 : RV_F64;
            const int64_t side = sides[i / 2 % RV_COUNT(sides)], count = counts[i / 2 / RV_COUNT(sides)];
            rv_begin(cx);
            check_identities(of_squares, guarded_matrices(dtype, count, side, side));
            check_identities(of_any_shape, guarded_matrices(dtype, count, side, side));
            check_identities(of_any_shape, guarded_matrices(dtype, count, side + 2, side));
            check_identities(of_any_shape, guarded_matrices(dtype, count, side, side + 1));
            rv_end(cx);
            unmap_guarded();
        }
    }
}

static void any_number_of_threads_gives_the_same_bits_and_errors(UNUSED void **state) {
    const char *programs[] = {"svd(random([560, 230], 1))", "m = random([260, 260], 1); eigh(m + T(m))",
                              "m = random([300, 400], 1); [cholesky(matmul(m, T(m))), qr(m), det(m[:, :300])]",
                              "m = random([20001, 3, 3], 1); [svd(m), qr(m), det(m), matmul(m, invertMatrix(m))]",
                              "m = random([20001, 3, 3], 1); m[[9000, 19000]] = 1; invertMatrix(m)"};
    rv_ctx *three = rv_ctx_new(&(rv_options){.threads = 3});
    for (int i = 0; i < RV_COUNT(programs); i++)
        assert_true(same_outcome(run(cx, programs[i], NULL), run(three, programs[i], NULL), 0));
    assert_string_equal(rv_message(three), rv_message(cx));
    assert_non_null(strstr(rv_message(cx), "at [9000] is singular"));
    assert_non_null(three->crew);
    rv_ctx_free(three);
}

static bool after_a_few_calls(void *calls) { return ++*(int *)calls > 3; }

static void long_decompositions_can_be_interrupted(UNUSED void **state) {
    rv_array *(*const functions[])(rv_ctx *, rv_array *) = {rv_svdvals, rv_eigvalsh, rv_qr, rv_cholesky, rv_det};
    rv_array *m = rv_eval(cx, "n = arange(900); outer(n, n, eq) + 0.5", NULL, NULL);
    for (int i = 0; i < RV_COUNT(functions); i++) {
        int calls = 0;
        cx->interrupted = after_a_few_calls;
        cx->interrupted_user = &calls;
        assert_fails(functions[i](cx, m), RV_ERROR_INTERRUPTED, "interrupted");
        cx->interrupted = NULL;
    }
}

static void systems_are_solved_or_refused(UNUSED void **state) {
    assert_json(rv_solve_matrix(cx, json("[[0, 2], [4, 0]]"), json("[6, 2]")), "[0.5, 3.0]");
    assert_json(rv_invert_matrix(cx, json("[[0, 2], [4, 0]]")), "[[0.0, 0.25], [0.5, 0.0]]");
    assert_true(
        fabs(rv_to_float(cx, rv_item(cx, rv_solve_matrix(cx, json("[[1e300], [1e300]]"), json("[1e300, 3e300]")), 0)) -
             2) < 1e-14);
    assert_fails(rv_invert_matrix(cx, json("[[1, 2, 3], [4, 5, 6], [7, 8, 9]]")), RV_ERROR_VALUE,
                 "invertMatrix singular");
    assert_fails(rv_invert_matrix(cx, typed(RV_F32, "[[1, 1], [1, 1.0000001]]")), RV_ERROR_VALUE, "singular");
    assert_json(rv_invert_matrix(cx, typed(RV_F32, "[[8, 0], [0, 1e-7]]")), "[[0.125, 0.0], [0.0, 10000000.0]]");
    assert_fails(rv_solve_matrix(cx, json("[[1, 2], [2, 4], [3, 6]]"), json("[1, 2, 3]")), RV_ERROR_VALUE,
                 "solveMatrix singular");
    assert_fails(rv_invert_matrix(cx, json("[[NaN]]")), RV_ERROR_VALUE, "invertMatrix NaN");
    assert_fails(rv_invert_matrix(cx, json("[[1, 2]]")), RV_ERROR_SHAPE, "invertMatrix [1, 2]");
    assert_fails(rv_solve_matrix(cx, json("[[1]]"), json("[1, 2]")), RV_ERROR_SHAPE, "solveMatrix [1, 1] [2]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(identities_hold_on_each_instruction_set),
        TEST(any_number_of_threads_gives_the_same_bits_and_errors),
        TEST(long_decompositions_can_be_interrupted),
        TEST(systems_are_solved_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
