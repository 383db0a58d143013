/* The sorting and searching kernels, on every instruction set, against plain loops. */
#include "support.h"

#include "kernels/search.h"
#include "kernels/sort.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum spread {
    WIDE,
    FEW,
    SMALL,
    EXTREMES,
    ASCENDING,
    DESCENDING,
    ORGAN_PIPE,
    HIGH_BITS,
    CLUSTERS,
    SPREADS
} spread;

/* Keys of one width on guarded memory, with a copy as i64. */
typedef struct sample {
    const rv_key_kernels *sorting;
    const rv_lookup_kernels *lookup;
    int width;
    int64_t count, *values;
    void *keys;
} sample;

static int64_t key_at(const sample *s, const void *keys, int64_t i) {
    return s->width == 4 ? ((const int32_t *)keys)[i] : ((const int64_t *)keys)[i];
}

static void put_key(const sample *s, void *keys, int64_t i, int64_t key) {
    if (s->width == 4) ((int32_t *)keys)[i] = (int32_t)key;
    if (s->width == 8) ((int64_t *)keys)[i] = key;
}

static int64_t draw(spread kind, int width, int64_t i, int64_t count) {
    int64_t greatest = width == 4 ? INT32_MAX : INT64_MAX, step = (int64_t)(random_bits() % 3);
    switch (kind) {
    case FEW: return step - 1;
    case SMALL: return (int64_t)(random_bits() % 50000) - 100;
    case EXTREMES: return random_bits() % 2 ? greatest - step : step - greatest - 1;
    case ASCENDING: return i / 2;
    case DESCENDING: return -i / 2;
    case ORGAN_PIPE: return i < count / 2 ? i : count - i;
    case HIGH_BITS: return (int64_t)(random_bits() << (8 * width - 12));
    case CLUSTERS: return (step - 1) * (greatest / 2) + (int64_t)(random_bits() % 300);
    default: return (int64_t)random_bits();
    }
}

static sample new_sample(rv_isa isa, int width, spread kind, int64_t count) {
    sample s = {width == 4 ? &rv_sort_for(isa)->narrow : &rv_sort_for(isa)->wide,
                width == 4 ? &rv_search_for(isa)->narrow : &rv_search_for(isa)->wide,
                width,
                count,
                guarded(count * 8),
                guarded(count * width)};
    for (int64_t i = 0; i < count; i++) {
        put_key(&s, s.keys, i, draw(kind, width, i, count));
        s.values[i] = key_at(&s, s.keys, i);
    }
    return s;
}

/* A process may hold only so many guarded mappings. */
static void release_guarded(void) { assert_int_equal(close_context(NULL) || open_context(NULL), 0); }

/* Checks every width and spread of keys, at each of the lengths, which end with -1. */
static void check_samples(void (*check)(const sample *s), const int64_t *lengths) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int width = 4; width <= 8; width += 4)
            for (spread kind = 0; kind < SPREADS; kind++, release_guarded())
                for (const int64_t *length = lengths; *length >= 0; length++) {
                    sample s = new_sample(isa, width, kind, *length);
                    check(&s);
                }
}

static const int64_t long_lengths[] = {6, 12, 23, 50, 100, 200, 600, 2047, 2048, 9001, -1};

static int compare_values(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void check_sort(const sample *s) {
    qsort(s->values, s->count, sizeof(int64_t), compare_values);
    if (s->count > 0) {
        int64_t from = (int64_t)(random_bits() % s->count), to = from + 2 < s->count ? from + 2 : s->count;
        s->sorting->sort(s->keys, s->count, from, to);
        for (int64_t i = 0; i < s->count; i++) {
            int64_t key = key_at(s, s->keys, i);
            assert_true(i < from ? key <= s->values[from] : i < to ? key == s->values[i] : key >= s->values[to - 1]);
        }
    }
    s->sorting->sort(s->keys, s->count, 0, s->count);
    for (int64_t i = 0; i < s->count; i++) assert_int_equal(key_at(s, s->keys, i), s->values[i]);
}

static void sorts_and_selects(UNUSED void **state) {
    check_samples(check_sort, run_lengths);
    check_samples(check_sort, long_lengths);
}

static void check_order(const sample *s) {
    int64_t *order = guarded(s->count * 8);
    s->sorting->order(order, s->keys, s->count, guarded(s->count * 8));
    for (int64_t i = 0; i < s->count; i++) {
        assert_true(order[i] >= 0 && order[i] < s->count);
        if (i == 0) continue;
        int64_t before = s->values[order[i - 1]], after = s->values[order[i]];
        assert_true(before < after || (before == after && order[i - 1] < order[i]));
    }
}

static void orders_stably(UNUSED void **state) {
    check_samples(check_order, run_lengths);
    check_samples(check_order, long_lengths);
}

/* With this many, a position and a digit no longer share 32 bits. */
static void orders_millions(UNUSED void **state) {
    sample s = new_sample(rv_isa_choose(), 4, WIDE, (1 << 22) + 5);
    check_order(&s);
}

static void check_scans(const sample *s) {
    if (s->count == 0) return;
    int64_t bound = s->values[s->count / 2], low = bound, high = bound, below = 0, prefix = 1, ties = 2;
    int64_t *expected = guarded(s->count * 8), kept = 0;
    for (int64_t i = 0; i < s->count; i++) {
        low = s->values[i] < low ? s->values[i] : low;
        high = s->values[i] > high ? s->values[i] : high;
        below += s->values[i] < bound;
        prefix += i == prefix && s->values[i - 1] <= s->values[i];
        if (s->values[i] < bound || (s->values[i] == bound && ties-- > 0)) expected[kept++] = i;
    }
    assert_int_equal(s->sorting->range(s->keys, s->count).low, low);
    assert_int_equal(s->sorting->range(s->keys, s->count).high, high);
    assert_int_equal(s->sorting->count_below(s->keys, s->count, bound), below);
    assert_int_equal(s->sorting->sorted_prefix(s->keys, s->count), prefix);
    for (int64_t wanted = 1; s->count >= 16 && 4 * wanted <= s->count && wanted <= RV_MOST_BOUNDED;
         wanted += wanted / 2 + 1) {
        int64_t rough = s->sorting->rough_bound(s->keys, s->count, wanted), within = 0;
        for (int64_t i = 0; i < s->count; i++) within += s->values[i] <= rough;
        assert_true(within >= wanted && rough <= high);
    }
    int64_t *positions = guarded(kept * 8);
    void *keys = guarded(kept * s->width);
    s->sorting->collect(keys, positions, s->keys, s->count, bound, 2);
    assert_memory_equal(positions, expected, kept * 8);
    for (int64_t i = 0; i < kept; i++) assert_int_equal(key_at(s, keys, i), s->values[expected[i]]);
}

static void scans_keys(UNUSED void **state) {
    check_samples(check_scans, run_lengths);
    check_samples(check_scans, long_lengths);
}

/* The sample's bits, read as a dtype, have keys in the same order, and come back from them. */
static void check_codec_of(const sample *s, rv_dtype dtype) {
    void *up = guarded(s->count * s->width), *down = guarded(s->count * s->width);
    bool lossy = s->sorting->encode(up, s->keys, dtype, s->count, false);
    s->sorting->encode(down, s->keys, dtype, s->count, true);
    for (int64_t i = 1; i < s->count; i++) {
        rv_number a = rv_load_number((char *)s->keys + (i - 1) * s->width, dtype);
        rv_number b = rv_load_number((char *)s->keys + i * s->width, dtype);
        int order = rv_compare_numbers(a, b), nans = order == RV_UNORDERED ? !!isnan(a.f) - !!isnan(b.f) : 0;
        int64_t keys[] = {key_at(s, up, i - 1), key_at(s, up, i), key_at(s, down, i - 1), key_at(s, down, i)};
        assert_int_equal(compare_values(keys, keys + 1), order == RV_UNORDERED ? nans : order);
        assert_int_equal(compare_values(keys + 2, keys + 3), order == RV_UNORDERED ? nans : -order);
    }
    int64_t *order = guarded(s->count * 8);
    s->sorting->order(order, up, s->count, guarded(s->count * 8));
    s->sorting->sort(up, s->count, 0, s->count);
    s->sorting->decode(up, dtype, s->count);
    if (lossy) s->sorting->restore(up, s->keys, s->count);
    for (int64_t i = 0; i < s->count; i++) assert_int_equal(key_at(s, up, i), s->values[order[i]]);
}

static void check_codec(const sample *s) {
    const rv_dtype dtypes[2][3] = {{RV_I32, RV_U32, RV_F32}, {RV_I64, RV_U64, RV_F64}};
    for (int i = 0; i < 3; i++) check_codec_of(s, dtypes[s->width == 8][i]);
}

static void keys_keep_order_and_bits(UNUSED void **state) { check_samples(check_codec, run_lengths); }

/* The first half of the sample is the table, and all of it is asked for. */
static void check_table(const sample *s, rv_key_table table, bool positions, bool last) {
    int64_t known = (s->count + 1) / 2, answer_bytes = positions ? 8 : 1;
    table.has_positions = positions;
    table.keys = guarded((table.slots + 1) * s->width);
    table.answers = guarded((table.slots + 1) * answer_bytes);
    void *answers = guarded(s->count * answer_bytes);
    s->lookup->build(&table, s->keys, known, last);
    s->lookup->look_up(answers, &table, s->keys, s->count);
    for (int64_t i = 0; i < s->count; i++) {
        int64_t expected = -1;
        for (int64_t j = 0; j < known; j++)
            if (s->values[j] == s->values[i] && (last || expected < 0)) expected = j;
        assert_int_equal(positions ? ((int64_t *)answers)[i] : ((uint8_t *)answers)[i],
                         positions ? expected : expected >= 0);
    }
}

static void check_tables(const sample *s) {
    int64_t known = (s->count + 1) / 2, slots = 2 * RV_BUCKET_KEYS;
    /* Nearly full, so that buckets overflow. */
    while (slots <= known) slots *= 2;
    rv_key_range range = s->sorting->range(s->keys, known);
    uint64_t span = (uint64_t)range.high - (uint64_t)range.low;
    for (int mode = 0; mode < 3; mode++) {
        check_table(s, (rv_key_table){.kind = RV_TABLE_LIST, .slots = known}, mode > 0, mode > 1);
        check_table(s, (rv_key_table){.kind = RV_TABLE_HASHED, .slots = slots, .seed = random_bits()}, mode > 0,
                    mode > 1);
        rv_key_table direct = {.kind = RV_TABLE_DIRECT, .slots = (int64_t)(span % 5000) + 1, .low = range.low};
        if (span < 5000) check_table(s, direct, mode > 0, mode > 1);
    }
}

static void tables_answer(UNUSED void **state) {
    check_samples(check_tables, (const int64_t[]){1, 3, 8, 9, 30, 33, 255, 256, 257, 600, -1});
}

static void check_bisect(const sample *s) {
    int64_t known = s->count / 2, *out = guarded(s->count * 8);
    void *sorted = memcpy(guarded(known * s->width), s->keys, known * s->width);
    uint8_t *inclusive = guarded(s->count);
    for (int64_t i = 0; i < s->count; i++) inclusive[i] = random_bits() % 2;
    s->sorting->sort(sorted, known, 0, known);
    s->lookup->bisect(out, sorted, known, s->keys, inclusive, s->count);
    for (int64_t i = 0; i < s->count; i++) {
        int64_t expected = 0;
        for (int64_t j = 0; j < known; j++) expected += compare_values(s->values + j, s->values + i) < inclusive[i];
        assert_int_equal(out[i], expected);
    }
}

static void bisects(UNUSED void **state) { check_samples(check_bisect, run_lengths); }

static void check_match(const rv_match_kernels *kernels, int64_t width, int64_t count, int64_t length, int64_t step) {
    int64_t span = (length - 1) * step, *offsets = guarded(length * 8);
    uint8_t *text = guarded((count + span) * width), *pattern = guarded(length * width), *marks = guarded(count);
    for (int64_t i = 0; i < count + span; i++) text[i * width + width - 1] = random_bits() % (length + 1) == 0;
    for (int64_t i = 0; i < length; i++) {
        offsets[i] = i * step;
        if (count > 0) memcpy(pattern + i * width, text + (count / 2 + i * step) * width, width);
    }
    kernels->match(marks, text, count, (rv_pattern){pattern, offsets, step == 1 && length > 5 ? 2 : length});
    if (step == 1 && length > 5) kernels->confirm(marks, text, count, pattern, length, guarded((length + 1) * 8));
    for (int64_t place = 0; place < count; place++) {
        bool expected = true;
        for (int64_t i = 0; i < length; i++)
            expected &= memcmp(text + (place + i * step) * width, pattern + i * width, width) == 0;
        assert_int_equal(marks[place], expected);
    }
}

static void matches_patterns(UNUSED void **state) {
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (int width_index = 0; width_index < 4; width_index++)
            for (const int64_t *count = run_lengths; *count >= 0; count++)
                for (int64_t length = 1; length < 20; length += 3)
                    for (int64_t step = 1; step <= 3; step += 2)
                        check_match(&rv_search_for(isa)->by_width[width_index], 1 << width_index, *count, length, step);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(sorts_and_selects),        TEST(orders_stably), TEST(orders_millions), TEST(scans_keys),
        TEST(keys_keep_order_and_bits), TEST(tables_answer), TEST(bisects),         TEST(matches_patterns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
