/* The selection kernels against plain loops, on every instruction set. Each run ends at a guard page. */
#include "support.h"

#include "base/context.h"
#include "kernels/select.h"

#include <string.h>

enum { LONGEST = 1000, MOST_REPEATS = 40 };

typedef void run_check(rv_isa isa, int64_t count);

static void check_every_run(run_check *check) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (const int64_t *count = run_lengths; *count >= 0; count++) check(isa, *count);
}

static char *random_run(int64_t bytes) {
    char *run = guarded(bytes);
    fill_random(run, bytes);
    return run;
}

typedef struct test_mask {
    uint8_t *bools;
    uint64_t *bits;
    int64_t trues;
} test_mask;

static const int percentages[] = {0, 3, 50, 97, 100};

/* Trues are any non-zero byte. */
static test_mask random_mask(int64_t count, int percent) {
    test_mask mask = {guarded(count), guarded((count + 63) / 64 * 8), 0};
    for (int64_t i = 0; i < count; i++) {
        if ((int)(random_bits() % 100) >= percent) continue;
        mask.bools[i] = 1 + random_bits() % 255;
        mask.bits[i / 64] |= (uint64_t)1 << i % 64;
        mask.trues++;
    }
    return mask;
}

static rv_integer_run integer_run(const int64_t *values, rv_dtype dtype, int64_t count) {
    char *data = guarded(count * rv_width(dtype));
    for (int64_t i = 0; i < count; i++) {
        if (dtype == RV_I32) ((int32_t *)data)[i] = (int32_t)values[i];
        if (dtype == RV_I64) ((int64_t *)data)[i] = values[i];
    }
    return (rv_integer_run){data, dtype, count};
}

static void check_pack_and_locate(rv_isa isa, int64_t count) {
    for (int p = 0; p < RV_COUNT(percentages); p++) {
        test_mask mask = random_mask(count, percentages[p]);
        int64_t bytes = (count + 63) / 64 * 8, *positions = guarded(mask.trues * 8);
        uint64_t *bits = (uint64_t *)random_run(bytes);
        assert_int_equal(rv_select_for(isa)->pack(bits, mask.bools, count), mask.trues);
        assert_memory_equal(bits, mask.bits, bytes);

        rv_select_for(isa)->locate(positions, mask.trues, bits, 1LL << 40);
        for (int64_t i = 0; i < count; i++)
            if (mask.bools[i]) assert_int_equal(*positions++, (1LL << 40) + i);
    }
}

static void check_compress(rv_isa isa, int64_t count) {
    for (int variant = 0; variant < 4 * RV_COUNT(percentages); variant++) {
        int64_t width = 1 << variant % 4;
        test_mask mask = random_mask(count, percentages[variant / 4]);
        int64_t room = mask.trues + (random_bits() % 2 ? 0 : 70);
        char *in = random_run(count * width), *out = guarded(room * width);
        rv_select_for(isa)->compress[variant % 4](out, room, in, mask.bits, count);
        for (int64_t i = 0, kept = 0; i < count; i++)
            if (mask.bools[i]) assert_memory_equal(out + kept++ * width, in + i * width, width);
    }
}

typedef enum expand_mode { TO_A_COPY, IN_PLACE, STREAMED, EXPAND_MODES } expand_mode;

static void check_one_expand(rv_isa isa, int64_t count, int width_index, test_mask mask, bool repeated,
                             expand_mode mode) {
    int64_t width = 1 << width_index, bytes = count * width, available = repeated ? 1 : mask.trues;
    char *in = random_run(bytes), *values = random_run(available * width), expected[LONGEST * 8];
    for (int64_t i = 0, used = 0; i < count; i++)
        memcpy(expected + i * width, mask.bools[i] ? values + (repeated ? 0 : used++) * width : in + i * width, width);

    char *out = mode == IN_PLACE ? in : guarded(mode == STREAMED ? (bytes + 63) / 64 * 64 : bytes);
    rv_updates updates = {values, available, repeated};
    rv_select_for(isa)->expand[width_index](out, in, mask.bits, count, updates, mode == STREAMED);
    rv_move_for(isa)->fence();
    assert_memory_equal(out, expected, bytes);
}

static void check_expand(rv_isa isa, int64_t count) {
    for (int p = 0; p < RV_COUNT(percentages); p++) {
        test_mask mask = random_mask(count, percentages[p]);
        for (int variant = 0; variant < 8; variant++)
            check_one_expand(isa, count, variant % 4, mask, variant / 4, (p + variant + count) % EXPAND_MODES);
    }
}

static void check_repeat(rv_isa isa, int64_t count, rv_dtype dtype, int64_t limit) {
    int64_t counts[LONGEST], total = 0, most = 0;
    for (int64_t i = 0; i < count; i++) {
        total += counts[i] = (int64_t)(random_bits() % (limit + 1));
        most = rv_greater(most, counts[i]);
    }
    rv_integer_run run = integer_run(counts, dtype, count);
    rv_tally tally = rv_select_for(isa)->tally(run);
    assert_true(tally.sum == (uint64_t)total && tally.least == 0 && tally.most == most);

    for (int variant = 0; variant < 8; variant++) {
        int64_t width = 1 << variant % 4, room = variant < 4 ? total : (count + 1) * most + 16;
        char *in = random_run(count * width), *out = guarded(room * width);
        rv_select_for(isa)->repeat[variant % 4](out, room, in, run, most);
        for (int64_t i = 0; i < count; i++)
            for (int64_t k = 0; k < counts[i]; k++, out += width) assert_memory_equal(out, in + i * width, width);
    }
}

static void check_repeats(rv_isa isa, int64_t count) {
    check_repeat(isa, count, RV_I32, 2);
    check_repeat(isa, count, RV_I64, 2);
    check_repeat(isa, count, count % 2 ? RV_I32 : RV_I64, MOST_REPEATS);
}

static void check_resolve(rv_isa isa, int64_t count) {
    const int64_t length = 50, outside[] = {length, -length - 1, INT32_MIN, INT32_MAX, INT64_MIN, INT64_MAX};
    for (int variant = 0; variant < 4; variant++) {
        rv_dtype dtype = variant % 2 ? RV_I32 : RV_I64;
        int64_t indices[LONGEST], *positions = guarded(count * 8), least = 0;
        for (int64_t i = 0; i < count; i++) {
            indices[i] = (int64_t)(random_bits() % length) - (variant / 2 && random_bits() % 2 ? length : 0);
            least = rv_lesser(least, indices[i]);
        }
        assert_int_equal(rv_select_for(isa)->tally(integer_run(indices, dtype, count)).least, least);
        assert_true(rv_select_for(isa)->resolve(positions, integer_run(indices, dtype, count), length));
        for (int64_t i = 0; i < count; i++) assert_int_equal(positions[i], (indices[i] + length) % length);

        for (int k = 0; count && k < (dtype == RV_I32 ? 4 : 6); k++) {
            int64_t at = (int64_t)(random_bits() % count), kept = indices[at];
            indices[at] = outside[k];
            assert_false(rv_select_for(isa)->resolve(positions, integer_run(indices, dtype, count), length));
            assert_int_equal(positions[at], 0);
            indices[at] = kept;
        }
    }
}

enum { EXTENT = 9, LARGEST_CELL = 65 };

/* Random positions with duplicates, or even steps if there is room for them. */
static rv_offsets random_offsets(int64_t count, int64_t step) {
    int64_t positions[LONGEST];
    for (int64_t i = 0; i < count; i++) positions[i] = (int64_t)(random_bits() % EXTENT);
    if (count <= EXTENT && random_bits() % 3 == 0) return rv_known_offsets(NULL, count, step);
    return (rv_offsets){integer_run(positions, random_bits() % 2 ? RV_I32 : RV_I64, count), step, EXTENT - 1};
}

static int64_t offset_at(rv_offsets offsets, int64_t i) {
    rv_integer_run run = offsets.positions;
    return (run.data ? rv_load_number((const char *)run.data + i * rv_width(run.dtype), run.dtype).i : i) *
           offsets.step;
}

static int64_t offset_of_cell(const rv_places *places, int64_t i) {
    int64_t columns = places->columns.positions.count;
    return offset_at(places->rows, i / columns) + offset_at(places->columns, i % columns);
}

/* Makes one position -1. Returns false if there is none. */
static bool spoil(rv_integer_run run) {
    if (!run.data || !run.count) return false;
    return memset((char *)run.data + random_bits() % run.count * rv_width(run.dtype), 0xff, rv_width(run.dtype));
}

static void check_gather_and_scatter(int64_t count) {
    static const int64_t sizes[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 32, 33, 64, LARGEST_CELL};
    for (int variant = 0; variant < 2 * RV_COUNT(sizes); variant++) {
        int64_t cell = sizes[variant / 2], bytes = EXTENT * EXTENT * cell, step = (variant + count) % 3 ? cell : 0;
        char *base = random_run(bytes), *packed = guarded(3 * count * cell), expected[EXTENT * EXTENT * LARGEST_CELL];
        rv_places places = {base, random_offsets(variant % 2 ? count : 3, EXTENT * cell),
                            random_offsets(variant % 2 ? 3 : count, cell), cell};
        assert_true(rv_gather_places(packed, &places));
        for (int64_t i = 0; i < 3 * count; i++)
            assert_memory_equal(packed + i * cell, base + offset_of_cell(&places, i), cell);

        memcpy(expected, base, bytes);
        fill_random(packed, 3 * count * cell);
        for (int64_t i = 0; i < 3 * count; i++) memcpy(expected + offset_of_cell(&places, i), packed + i * step, cell);
        assert_true(rv_scatter_places(&places, packed, step));
        assert_memory_equal(base, expected, bytes);

        if (!count || !spoil(random_bits() % 2 ? places.rows.positions : places.columns.positions)) continue;
        assert_false(rv_gather_places(packed, &places));
        assert_false(rv_scatter_places(&places, packed, step));
    }
}

static void check_streamed_gather(rv_isa isa, int64_t count) {
    count -= count % 16;
    for (int64_t cell = 4; count && cell <= 8; cell *= 2) {
        char *base = random_run(EXTENT * EXTENT * cell), *out = guarded(count * cell);
        rv_places places = {base, random_offsets(1, EXTENT * cell), random_offsets(count, cell), cell};
        assert_true(rv_select_for(isa)->gather_streamed(out, &places));
        rv_move_for(isa)->fence();
        for (int64_t i = 0; i < count; i++)
            assert_memory_equal(out + i * cell, base + offset_of_cell(&places, i), cell);
        spoil(places.columns.positions);
        assert_false(rv_select_for(isa)->gather_streamed(out, &places));
    }
}

static void masks_pack_and_list_their_trues(UNUSED void **state) { check_every_run(check_pack_and_locate); }
static void compress_keeps_the_masked(UNUSED void **state) { check_every_run(check_compress); }
static void expand_replaces_the_masked(UNUSED void **state) { check_every_run(check_expand); }
static void counts_are_totalled_and_repeated(UNUSED void **state) { check_every_run(check_repeats); }
static void indices_are_wrapped_and_checked(UNUSED void **state) { check_every_run(check_resolve); }
static void cells_of_any_size_move(UNUSED void **state) {
    for (const int64_t *count = run_lengths; *count >= 0; count++) check_gather_and_scatter(*count);
}
static void gathers_go_around_the_cache(UNUSED void **state) { check_every_run(check_streamed_gather); }

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(masks_pack_and_list_their_trues),  TEST(compress_keeps_the_masked),       TEST(expand_replaces_the_masked),
        TEST(counts_are_totalled_and_repeated), TEST(indices_are_wrapped_and_checked), TEST(cells_of_any_size_move),
        TEST(gathers_go_around_the_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
