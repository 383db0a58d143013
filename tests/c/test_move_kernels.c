/* The move kernels of each instruction set, against plain loops. */
#include "support.h"

#include "base/context.h"
#include "kernels/move.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Random bytes with an unreadable page after them or, just as often, before them. */
static char *fenced(int64_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), pages = ((size_t)bytes + page - 1) / page;
    const bool before = random_bits() % 2;
    char *memory = guarded(before ? (pages + 1) * page : (size_t)bytes);
    if (before) assert_int_equal(mprotect(memory, page, PROT_NONE), 0);
    memory += before ? page : 0;
    fill_random(memory, (size_t)bytes);
    return memory;
}

/* Steps are in elements, and the memory may be unaligned. */
static rv_plane random_plane(int64_t width, int64_t rows, int64_t columns, int64_t row_step, int64_t column_step) {
    int64_t back = column_step < 0 ? (columns - 1) * -column_step * width : 0, skew = random_bits() % 4 == 0;
    int64_t bytes = ((rows - 1) * row_step + (columns - 1) * llabs(column_step) + 1) * width;
    return (rv_plane){fenced(bytes + 2 * skew) + back + skew, row_step * width, column_step * width};
}

/* With a `gap` after each row, or with the columns spread out, what lies between must be left alone. */
static void check_copy(rv_isa isa, int index, int64_t rows, int64_t columns, const int64_t steps[2], int spread,
                       int gap) {
    const int64_t width = 1 << index;
    rv_plane from = random_plane(width, rows, columns, steps[0], steps[1]);
    rv_plane to = random_plane(width, rows, columns, columns * spread + gap, spread);
    const size_t bytes = (size_t)((rows - 1) * to.row_step + (columns - 1) * to.column_step + width);
    char *want = memcpy(guarded(bytes), to.data, bytes);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            memcpy(want + row * to.row_step + column * to.column_step,
                   from.data + row * from.row_step + column * from.column_step, (size_t)width);
    rv_move_for(isa)->copy[index](to, from, rows, columns);
    if (memcmp(to.data, want, bytes) != 0)
        fail_msg("%s: width %d, %d by %d, steps %d and %d", rv_isa_name(isa), (int)width, (int)rows, (int)columns,
                 (int)steps[0], (int)steps[1]);
    unmap_guarded();
}

static void rectangles(UNUSED void **state) {
    const int64_t sides[] = {1, 2, 3, 4, 5, 9, 16, 17, 33, 140};
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int i = 0; i < 4 * RV_COUNT(sides) * RV_COUNT(sides); i++) {
            const int64_t rows = sides[i / 4 / RV_COUNT(sides)], columns = sides[i / 4 % RV_COUNT(sides)];
            const int64_t steps[][2] = {{columns + 3, 1}, {1, rows}, {1, 0}, {0, 1}, {0, 0}, {3, 0},
                                        {columns, -1},    {1, 2},    {1, 3}, {5, 4}, {2, 7}};
            for (int k = 0; k < 3 * RV_COUNT(steps); k++)
                check_copy(isa, i % 4, rows, columns, steps[k / 3], 1 + (k % 3 == 1), k % 3 == 2);
        }
}

/* These go a strip at a time. */
static void mirrored_and_repeated_channels(UNUSED void **state) {
    const int64_t lengths[] = {127, 128, 1024, 2049, 4100};
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int i = 0; i < 4 * RV_COUNT(lengths); i++)
            for (int64_t channels = 2; channels <= 5; channels++) {
                check_copy(isa, i % 4, 1, lengths[i / 4], (int64_t[]){0, -channels}, 1, 0);
                check_copy(isa, i % 4, lengths[i / 4], channels, (int64_t[]){channels, 0}, 1, 0);
            }
}

static void picks_and_fills_at_every_tail(UNUSED void **state) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int index = 0; index < 4; index++)
            for (int64_t count = 1; count <= 8 + (192 >> index); count++)
                for (int64_t step = 0; step <= 6; step++)
                    check_copy(isa, index, 1, count,
                               (int64_t[]){0, step < 6 ? step : 6 + (int64_t)(random_bits() % 70)}, 1, 0);
}

static void repeats_and_short_rows(UNUSED void **state) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int index = 0; index < 4; index++)
            for (int64_t columns = 2; columns <= 66; columns++)
                for (int trial = 0; trial < (columns <= 17 ? 24 : 2); trial++) {
                    const int64_t rows = 1 + (int64_t)(random_bits() % 100);
                    check_copy(isa, index, rows, columns, (int64_t[]){1, 0}, 1, 0);
                    check_copy(isa, index, rows, columns, (int64_t[]){(int64_t)(random_bits() % (4 * columns)), 1}, 1,
                               0);
                }
}

static void streams(UNUSED void **state) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (const int64_t *bytes = run_lengths; *bytes >= 0; bytes++) {
            void *from = fenced(*bytes), *to = guarded((size_t)*bytes + 7);
            rv_move_for(isa)->stream(to, from, *bytes);
            rv_move_for(isa)->fence();
            assert_memory_equal(to, from, (size_t)*bytes);
        }
}

static void weaves(UNUSED void **state) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int k = 0; k < 12; k++)
            for (int64_t count = 0; count <= 8 + (128 >> k % 4); count++) {
                const int channels = 2 + k / 4, width = 1 << k % 4;
                const void **planes = guarded(channels * sizeof *planes);
                for (int c = 0; c < channels; c++) planes[c] = fenced(count * width);
                char *out = fenced(count * width * channels);
                rv_move_for(isa)->weave[k % 4](out, planes, channels, count);
                for (int64_t i = 0; i < count * channels; i++)
                    assert_memory_equal(out + i * width, (const char *)planes[i % channels] + i / channels * width,
                                        width);
                unmap_guarded();
            }
}

/* The offsets rise or fall by `slope`, give or take `jitter`, from a start that may be negative or vast. */
static void check_gather(rv_isa isa, int index, bool wide, int64_t count, int64_t step, double slope, int jitter) {
    const int64_t width = 1 << index, start = (int64_t)(random_bits() % 3) * (wide ? -(1LL << 33) : -100000) + 50;
    int64_t *offsets = guarded((size_t)count * 8), least = INT64_MAX, greatest = INT64_MIN;
    int32_t *narrow = guarded((size_t)count * 4);
    for (int64_t i = 0; i < count; i++) {
        offsets[i] = start + (int64_t)((double)i * slope) + (int64_t)(random_bits() % (jitter + 1));
        narrow[i] = (int32_t)offsets[i];
        if (offsets[i] * step < least) least = offsets[i] * step;
        if (offsets[i] * step > greatest) greatest = offsets[i] * step;
    }
    const char *span = fenced(greatest - least + width);
    char *out = fenced(count * width);
    rv_move_for(isa)->gather[index][wide](out, (const char *)((uintptr_t)span - (uintptr_t)least),
                                          wide ? (void *)offsets : narrow, step, count);
    for (int64_t i = 0; i < count; i++) assert_memory_equal(out + i * width, span + (offsets[i] * step - least), width);
    unmap_guarded();
}

static void gathers(UNUSED void **state) {
    const double slopes[] = {0, 0.05, 0.127, 0.5, 1, 1.7, 3, 4.8, 14.5, 100, -0.3, -1, -5};
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int trial = 0; trial < 6000; trial++) {
            const int index = trial % 4;
            const int64_t width = 1 << index, steps[] = {width, width, 1, 3, 3 * width, -width, 0, 300};
            check_gather(isa, index, trial / 4 % 2, 1 + (int64_t)(random_bits() % 200),
                         steps[random_bits() % RV_COUNT(steps)], slopes[random_bits() % RV_COUNT(slopes)],
                         (int[]){0, 0, 3, 40}[random_bits() % 4]);
        }
}

static void look_ups(UNUSED void **state) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int index = 0; index < 4; index++)
            for (int64_t count = 0; count < 2200; count += count < 140 ? 1 : 59) {
                const int64_t width = 1 << index;
                const uint8_t *indices = (uint8_t *)fenced(count);
                char *table = fenced(256 * width), *out = fenced(count * width);
                rv_move_for(isa)->look_up[index](out, table, indices, count);
                for (int64_t i = 0; i < count; i++)
                    assert_memory_equal(out + i * width, table + indices[i] * width, width);
                unmap_guarded();
            }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(rectangles),
                                       TEST(mirrored_and_repeated_channels),
                                       TEST(picks_and_fills_at_every_tail),
                                       TEST(repeats_and_short_rows),
                                       TEST(streams),
                                       TEST(weaves),
                                       TEST(gathers),
                                       TEST(look_ups)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
