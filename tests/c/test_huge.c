/* Arrays of more than 2^32 elements. This needs 6 GB, so it runs only if $RAVEL_TEST_HUGE is set. */
#include "programs.h"

#include "base/context.h"

#include <stdlib.h>

static void masks_sums_and_searches_pass_2_to_the_32(UNUSED void **state) {
    if (!getenv("RAVEL_TEST_HUGE")) skip();
    /* All zeros but for three, at 5, 2^32 + 7 and the end. Pages that are only read take no memory. */
    const int64_t count = (1LL << 32) + 1024;
    uint8_t *bytes = guarded((size_t)count);
    bytes[5] = 1, bytes[(1LL << 32) + 7] = 9, bytes[count - 1] = 3;
    rv_array *values[] = {
        rv_wrap(cx, bytes, RV_U8, RV_DIMS(count)), rv_wrap(cx, bytes, RV_BOOL, RV_DIMS(count)),
        rv_wrap_with(cx, bytes + 5, RV_BOOL, RV_DIMS(count), &(rv_wrap_options){.strides = &(int64_t){0}})};
    rv_array *inputs = rv_record(cx, (const char *[]){"x", "m", "trues"}, values, 3);

    static const char *const cases[][2] = {
        {"[sum(x), sum(x == 0), sum(x + 1), argmax(x)]", "[13, 4294968317, 4294968333, 4294967303]"},
        {"sum(view(x, [-1, 4]), axis=0)", "[0, 1, 0, 12]"},
        {"argmax(max(view(x, [-1, 1024]), axis=1))", "4194304"},
        {"[x[m], x[x > 0]]", "[[1, 9, 3], [1, 9, 3]]"},
        {"x[trues][-1017]", "9"},
        {"nonzero(m)", "[5, 4294967303, 4294968319]"},
        {"booleanMaskUpdate(x, m, [4, 5, 6])[[5, 7, 4294967303, -1]]", "[4, 0, 5, 6]"},
        {"[indexOfArray(x, [9, 3, 2]), lastIndexOfArray(x, [9, 0, 1])]",
         "[[4294967303, 4294968319, -1], [4294967303, 4294968318, 5]]"},
        {"nonzero(member(x, [3, 9]))", "[4294967303, 4294968319]"},
        {"nonzero(findArray(x, [0, 9]))", "[4294967302]"},
        {"searchSorted(x[6:4294967304], [0, 1, 9, 10])", "[0, 4294967297, 4294967297, 4294967298]"},
        {"argmax(x[::-1] == 1)", "4294968314"},
        {"bincount(x)[:4]", "[4294968317, 1, 0, 1]"},
    };
    rv_ctx *large = rv_ctx_new(&(rv_options){.threads = RV_ALL_CORES, .memory_limit = (size_t)6 << 30});
    for (int i = 0; i < RV_COUNT(cases); i++) {
        rv_begin(large);
        outcome result = run(large, cases[i][0], inputs);
        if (result.status != RV_OK) fail_msg("%s", rv_message(large));
        assert_json(result.value, cases[i][1]);
        rv_end(large);
    }
    rv_ctx_free(large);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(masks_sums_and_searches_pass_2_to_the_32)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
