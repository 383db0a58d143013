/* A context that takes its memory from the caller's block. */
#include "support.h"

#include "array/value.h"

#include <string.h>

static void blocks_stay_apart_and_join_again(UNUSED void **state) {
    enum { BYTES = 20003, SLOTS = 40 };
    char *memory = guarded(BYTES), *blocks[SLOTS] = {0};
    size_t sizes[SLOTS];
    rv_allocator arena = rv_arena(memory, BYTES);
    int refused = 0;
    for (int turn = 0; turn < 20000; turn++) {
        int slot = turn < 20000 - SLOTS ? (int)(random_bits() % SLOTS) : turn % SLOTS;
        if (blocks[slot]) {
            for (size_t i = 0; i < sizes[slot]; i++)
                if (blocks[slot][i] != slot) fail_msg("a block was overwritten");
            arena.free(arena.user, blocks[slot], sizes[slot]);
            blocks[slot] = NULL;
        } else if (turn < 20000 - SLOTS) {
            blocks[slot] = arena.allocate(arena.user, sizes[slot] = random_bits() % 1500);
            refused += !blocks[slot];
            if (!blocks[slot]) continue;
            assert_true(blocks[slot] >= memory && blocks[slot] + sizes[slot] <= memory + BYTES);
            memset(blocks[slot], slot, sizes[slot]);
        }
    }
    assert_true(refused > 0);
    assert_null(arena.allocate(arena.user, SIZE_MAX));
    assert_non_null(arena.allocate(arena.user, BYTES - 48));
}

static void a_context_outlives_running_out(UNUSED void **state) {
    enum { BYTES = 100000 };
    char *memory = guarded(BYTES);
    rv_allocator arena = rv_arena(memory, BYTES);
    rv_ctx *own = rv_ctx_new(&(rv_options){.allocator = arena});
    for (int64_t length = 3000; length < 20000; length += 1000) {
        rv_begin(own);
        assert_null(rv_new(own, RV_U8, 1, (int64_t[]){BYTES}));
        assert_int_equal(rv_end(own), RV_ERROR_MEMORY);
        rv_begin(own);
        rv_array *x = rv_new(own, RV_U8, 1, (int64_t[]){3 * length});
        assert_true(x && x->data > memory && x->data < memory + BYTES);
        assert_int_equal(rv_end(own), RV_OK);
    }
    rv_ctx_free(own);
    assert_non_null(arena.allocate(arena.user, BYTES - 48));
}

static void a_block_too_small_gives_no_context(UNUSED void **state) {
    for (size_t bytes = 0; bytes < 200; bytes += 7)
        assert_null(rv_ctx_new(&(rv_options){.allocator = rv_arena(guarded(bytes), bytes)}));
    assert_null(rv_ctx_new(&(rv_options){.allocator = rv_arena(NULL, 1 << 20)}));
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(blocks_stay_apart_and_join_again), TEST(a_context_outlives_running_out),
                                       TEST(a_block_too_small_gives_no_context)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
