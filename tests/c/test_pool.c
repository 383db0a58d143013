/* The pool holds little more than recent work has needed, and loops that repeat stop calling the allocator. */
#include "ledger.h"
#include "support.h"

#include <ravel/extend.h>

enum { MB = 1 << 20 };

/* Holds arrays of 1, 1, 1/2 and 1/8 times `bytes` at once, as the steps after a detector might. */
static void frame(rv_ctx *own, int64_t bytes) {
    static const int divisors[] = {1, 1, 2, 8};
    void *elements = NULL;
    rv_begin(own);
    for (int i = 0; i < 4; i++) rv_blank(own, RV_U8, RV_DIMS(bytes / divisors[i]), &elements);
    assert_int_equal(rv_end(own), RV_OK);
}

static void varying_sizes_share_blocks(UNUSED void **state) {
    enum { MOST = 8 * MB, NEEDED = MOST * 21 / 8 };
    for (int rising = 0; rising < 2; rising++) {
        ledger account = {0};
        rv_ctx *own = metered(&account, (rv_options){0});
        int64_t calls = 0;
        for (int i = 0; i < 20000; i++) {
            if (i == 15000) calls = account.calls;
            frame(own, (int64_t)(rising ? (uint64_t)i % 100 : random_bits() % 100) * (MOST / 100));
        }
        assert_in_range(account.peak, 0, 2 * NEEDED);
        assert_int_equal(account.calls, calls);
        rv_ctx_free(own);
    }
}

static void one_large_job_is_forgotten(UNUSED void **state) {
    ledger account = {0};
    rv_ctx *own = metered(&account, (rv_options){0});
    frame(own, 40 * MB);
    for (int i = 0; i < 300; i++) frame(own, MB);
    assert_in_range(account.bytes, 0, 4 * MB);
    rv_ctx_free(own);
}

static void a_large_job_that_recurs_is_remembered(UNUSED void **state) {
    ledger account = {0};
    rv_ctx *own = metered(&account, (rv_options){0});
    int64_t calls = 0;
    for (int i = 0; i < 20000; i++) {
        if (i == 5000) calls = account.calls;
        frame(own, i % 1000 ? 1000 : 20 * MB);
    }
    assert_int_equal(account.calls, calls);
    rv_ctx_free(own);
}

static void a_growing_array_leaves_no_trail(UNUSED void **state) {
    ledger account = {0};
    rv_ctx *own = metered(&account, (rv_options){0});
    void *elements = NULL;
    for (int64_t i = 1; i <= 10000; i++) rv_discard(own, rv_blank(own, RV_U8, RV_DIMS(i * 1000), &elements));
    assert_in_range(account.peak, 0, 30 * MB);
    rv_ctx_free(own);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(varying_sizes_share_blocks),
        TEST(one_large_job_is_forgotten),
        TEST(a_large_job_that_recurs_is_remembered),
        TEST(a_growing_array_leaves_no_trail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
