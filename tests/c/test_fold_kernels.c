/* The fold and scan kernels, on every instruction set, against plain loops. */
#include "support.h"

#include "kernels/fold.h"
#include "kernels/scan.h"

#include <math.h>
#include <string.h>

__extension__ typedef __int128 i128;

enum { ROWS = 21, LONGEST = 1000, MOST = ROWS * LONGEST };
#define TOP_BIT ((uint64_t)1 << 63)

/* Each case folds ROWS x length elements, either along the rows or down the columns. */
typedef struct fold_case {
    rv_isa isa;
    int64_t length;
    bool down;
} fold_case;

/* Memory that ends at a guard page, of which each case uses the tail. */
static char *data_end, *values_end, *extras_end;

static void each_case(void (*check)(fold_case)) {
    data_end = (char *)guarded(8 * MOST) + 8 * MOST;
    values_end = (char *)guarded(8 * MOST) + 8 * MOST;
    extras_end = (char *)guarded(8 * MOST) + 8 * MOST;
    for (rv_isa isa = 0; isa < RV_ISA_COUNT; isa = next_isa(isa))
        for (const int64_t *length = run_lengths; *length >= 0; length++)
            for (int down = 0; down < 2 && *length > 0; down++) check((fold_case){isa, *length, down});
}

static int64_t result_count(fold_case c) { return c.down ? c.length : ROWS; }
static int64_t item_count(fold_case c) { return c.down ? ROWS : c.length; }
static int64_t index_of(fold_case c, int64_t result, int64_t item) {
    return c.down ? item * c.length + result : result * c.length + item;
}

static void *random_data(fold_case c, rv_dtype dtype) {
    int64_t bytes = ROWS * c.length * rv_width(dtype);
    fill_random(data_end - bytes, (size_t)bytes);
    return data_end - bytes;
}

static void put_float(void *data, rv_dtype dtype, int64_t index, double value) {
    if (dtype == RV_F32)
        ((float *)data)[index] = (float)value;
    else
        ((double *)data)[index] = value;
}

static void *random_floats(fold_case c, rv_dtype dtype) {
    void *data = random_data(c, dtype);
    for (int64_t i = 0; i < ROWS * c.length; i++)
        put_float(data, dtype, i, (double)(random_bits() >> 11) * 0x1p-52 - 1);
    return data;
}

static rv_number number_at(const void *data, rv_dtype dtype, int64_t index) {
    return rv_load_number((const char *)data + index * rv_width(dtype), dtype);
}

static double float_at(const void *data, rv_dtype dtype, int64_t index) {
    return rv_number_to_float(number_at(data, dtype, index));
}

static i128 integer_at(const void *data, rv_dtype dtype, int64_t index) {
    rv_number number = number_at(data, dtype, index);
    return number.type == RV_U64 ? (i128)number.u : (i128)number.i;
}

static rv_totals zero_totals(fold_case c, rv_dtype dtype) {
    size_t count = (size_t)result_count(c), bytes = count * (size_t)rv_width(dtype);
    return (rv_totals){memset(values_end - bytes, 0, bytes), memset(extras_end - 8 * count, 0, 8 * count)};
}

static void run(fold_case c, const rv_folder *folder, rv_totals totals, const void *data, uint64_t flip) {
    static int64_t spare[LONGEST];
    (c.down ? folder->columns : folder->rows)(totals, &(rv_patch){data, ROWS, c.length, c.length, 100, flip, spare});
}

static void check_integer_sums(fold_case c) {
    const rv_fold_kernels *kernels = rv_fold_for(c.isa);
    for (rv_dtype dtype = RV_I8; dtype <= RV_U64; dtype++) {
        bool wide = dtype >= RV_I64;
        const rv_folder *folder = wide ? kernels->wide_sum : kernels->sum[dtype];
        const void *data = random_data(c, dtype);
        rv_totals totals = zero_totals(c, RV_I64);
        run(c, folder, totals, data, dtype == RV_I64 ? TOP_BIT : 0);
        folder->merge(totals, totals, result_count(c), 0);
        for (int64_t result = 0; result < result_count(c); result++) {
            i128 sum = 0;
            for (int64_t item = 0; item < item_count(c); item++)
                sum += 2 * integer_at(data, dtype, index_of(c, result, item));
            assert_int_equal(((uint64_t *)totals.values)[result], (uint64_t)sum);
            if (wide) assert_int_equal(totals.extras[result], (int64_t)(sum >> 64));
        }
    }
}

static void check_float_products(fold_case c) {
    for (rv_dtype dtype = RV_F32; dtype <= RV_F64; dtype++) {
        const void *data = random_floats(c, dtype);
        rv_totals totals = zero_totals(c, RV_F64);
        for (int64_t result = 0; result < result_count(c); result++) ((double *)totals.values)[result] = 1e300;
        run(c, rv_fold_for(c.isa)->product[dtype], totals, data, 0);
        for (int64_t result = 0; result < result_count(c); result++) {
            double product = 1e300;
            for (int64_t item = 0; item < item_count(c); item++)
                product *= float_at(data, dtype, index_of(c, result, item));
            assert_true(((double *)totals.values)[result] == product);
        }
    }
}

static void check_integer_products(fold_case c) {
    int64_t *data = random_data(c, RV_I64);
    for (int64_t i = 0; i < ROWS * c.length; i++) data[i] = data[i] % 8 == 0 ? 3 : data[i] < 0 ? -1 : 1;
    rv_totals totals = zero_totals(c, RV_I64);
    for (int64_t result = 0; result < result_count(c); result++) {
        ((uint64_t *)totals.values)[result] = 1;
        memcpy(&totals.extras[result], &(double){1}, 8);
    }
    run(c, rv_fold_for(c.isa)->wide_product, totals, data, TOP_BIT);
    rv_fold_for(c.isa)->wide_product->merge(totals, totals, result_count(c), TOP_BIT);
    for (int64_t result = 0; result < result_count(c); result++) {
        uint64_t wrapped = 1;
        double rough = 1;
        for (int64_t item = 0; item < item_count(c); item++) {
            wrapped *= (uint64_t)data[index_of(c, result, item)];
            rough *= (double)data[index_of(c, result, item)];
        }
        assert_int_equal(((uint64_t *)totals.values)[result], wrapped * wrapped);
        assert_true(fabs(float_at(totals.extras, RV_F64, result) / (rough * rough) - 1) < 1e-12);
    }
}

static void check_bits(fold_case c) {
    const rv_fold_kernels *kernels = rv_fold_for(c.isa);
    for (rv_dtype dtype = RV_I8; dtype <= RV_I64; dtype += 2) {
        int width = rv_width_index(dtype);
        const rv_folder *folders[] = {kernels->bit_and[width], kernels->bit_or[width], kernels->bit_xor[width]};
        for (int op = 0; op < 3; op++) {
            uint8_t *data = random_data(c, dtype), identity = op == 0 ? 0xff : 0;
            for (int64_t i = 0; i < ROWS * c.length << width; i++)
                if (random_bits() % (uint64_t)item_count(c)) data[i] = identity;
            rv_totals totals = zero_totals(c, dtype);
            memset(totals.values, identity, (size_t)result_count(c) << width);
            run(c, folders[op], totals, data, 0);
            for (int64_t result = 0; result < result_count(c); result++) {
                int64_t bits = op == 0 ? -1 : 0;
                for (int64_t item = 0; item < item_count(c); item++) {
                    int64_t x = number_at(data, dtype, index_of(c, result, item)).i;
                    bits = op == 0 ? bits & x : op == 1 ? bits | x : bits ^ x;
                }
                assert_int_equal(number_at(totals.values, dtype, result).i, bits);
            }
        }
    }
}

static int64_t first_extreme(fold_case c, const void *data, rv_dtype dtype, int64_t result, int sign) {
    int64_t best = 0;
    for (int64_t item = 0; item < item_count(c); item++) {
        rv_number x = number_at(data, dtype, index_of(c, result, item));
        if (rv_compare_numbers(x, x) == RV_UNORDERED) return item;
        if (rv_compare_numbers(x, number_at(data, dtype, index_of(c, result, best))) == sign) best = item;
    }
    return best;
}

static void check_extremes_of(fold_case c, const void *data, rv_dtype dtype, int sign, bool positions) {
    const rv_folder *folder = (positions ? rv_fold_for(c.isa)->first_extreme : rv_fold_for(c.isa)->extreme)[dtype];
    if (c.down && !folder->columns) return;
    int64_t width = rv_width(dtype);
    rv_totals totals = zero_totals(c, dtype);
    for (int64_t result = 0; result < result_count(c); result++) {
        memcpy((char *)totals.values + result * width, (const char *)data + index_of(c, result, 0) * width,
               (size_t)width);
        totals.extras[result] = 100;
    }
    uint64_t flip = sign > 0 ? 0 : rv_is_float(dtype) ? TOP_BIT >> (64 - 8 * width) : UINT64_MAX;
    if (c.down && random_bits() % 2) {
        static int64_t spare[LONGEST];
        for (int64_t row = 0; row < ROWS; row++)
            folder->columns(totals, &(rv_patch){(const char *)data + row * c.length * width, 1, c.length, 0, 100 + row,
                                                flip, spare});
    } else {
        run(c, folder, totals, data, flip);
    }
    for (int64_t result = 0; result < result_count(c); result++) {
        int64_t best = first_extreme(c, data, dtype, result, sign);
        rv_number wanted = number_at(data, dtype, index_of(c, result, best));
        assert_int_equal(rv_compare_numbers(number_at(totals.values, dtype, result), wanted),
                         rv_compare_numbers(wanted, wanted));
        if (positions) assert_int_equal(totals.extras[result], 100 + best);
    }
}

static void check_extremes(fold_case c) {
    static const rv_dtype dtypes[] = {RV_I8, RV_I16, RV_I32, RV_I64, RV_F32, RV_F64};
    for (int i = 0; i < 6; i++) {
        void *data = random_data(c, dtypes[i]);
        for (int64_t at = 0; rv_is_float(dtypes[i]) && at < ROWS * c.length; at++) {
            uint64_t choices = (uint64_t)item_count(c), choice = random_bits() % choices; /* so that some tie */
            put_float(data, dtypes[i], at, random_bits() % (4 * choices) ? (double)choice - 2 : NAN);
        }
        for (int variant = 0; variant < 4; variant++)
            check_extremes_of(c, data, dtypes[i], variant & 1 ? 1 : -1, variant & 2);
    }
}

static void check_extreme_numbers(fold_case c) {
    for (rv_dtype dtype = RV_F32; dtype <= RV_F64; dtype++) {
        void *data = random_floats(c, dtype);
        for (int64_t i = 0; i < ROWS * c.length; i++)
            if (random_bits() % 3 == 0) put_float(data, dtype, i, NAN);
        rv_totals totals = zero_totals(c, dtype);
        run(c, rv_fold_for(c.isa)->extreme_number[dtype], totals, data, TOP_BIT >> (64 - 8 * rv_width(dtype)));
        for (int64_t result = 0; result < result_count(c); result++) {
            double least = 0;
            for (int64_t item = 0; item < item_count(c); item++)
                least = fmin(least, float_at(data, dtype, index_of(c, result, item)));
            assert_true(float_at(totals.values, dtype, result) == least);
        }
    }
}

/* Here `down` asks for the first false. Each row has one that decides it, or none. */
static void check_truths(fold_case c) {
    uint8_t *data = random_data(c, RV_BOOL), values[ROWS];
    int64_t wanted[ROWS], positions[ROWS] = {0};
    for (int64_t row = 0; row < ROWS; row++) {
        wanted[row] = row < 2 ? c.length - row : (int64_t)(random_bits() % (uint64_t)c.length);
        values[row] = c.down;
        for (int64_t i = 0; i <= wanted[row] && i < c.length; i++)
            data[row * c.length + i] = (i == wanted[row]) == c.down ? 0 : (uint8_t)(1 << i % 8);
    }
    rv_patch patch = {data, ROWS, c.length, c.length, 100, c.down ? 0x7f : 0x80, NULL};
    rv_fold_for(c.isa)->first_truth->rows((rv_totals){values, positions}, &patch);
    for (int64_t row = 0; row < ROWS; row++) {
        assert_int_equal(values[row], (wanted[row] < c.length) != c.down);
        assert_int_equal(positions[row], wanted[row] < c.length ? 100 + wanted[row] : 0);
    }
}

static double scan_step(rv_op op, double total, double x) {
    switch (op) {
    case RV_ADD: return total + x;
    case RV_MUL: return total * x;
    case RV_MIN: return fmin(total, x);
    case RV_MAX: return fmax(total, x);
    case RV_BIT_AND: return (double)((int64_t)total & (int64_t)x);
    case RV_BIT_OR: return (double)((int64_t)total | (int64_t)x);
    default: return (double)((int64_t)total ^ (int64_t)x);
    }
}

static void check_scan(fold_case c, rv_op op, rv_dtype dtype) {
    void *data = random_data(c, dtype), *out = extras_end - ROWS * c.length * rv_width(dtype);
    for (int64_t i = 0; i < ROWS * c.length; i++) {
        int64_t x = op == RV_MUL ? 1 + (random_bits() % (uint64_t)item_count(c) == 0) : (int64_t)(random_bits() % 100);
        if (dtype != RV_U64 && random_bits() % 2) x = -x;
        if (rv_is_float(dtype))
            put_float(data, dtype, i, (double)x);
        else
            ((int64_t *)data)[i] = x;
    }
    int64_t *totals = (int64_t *)values_end - result_count(c);
    for (int64_t i = 0; i < result_count(c); i++)
        memcpy(&totals[i], rv_is_float(dtype) ? (void *)&(double){47} : &(int64_t){47}, 8);
    assert_false(
        rv_scan_for(c.isa)->op[op][dtype](out, data, totals, c.down ? 1 : ROWS, item_count(c), c.down ? c.length : 1));
    for (int64_t result = 0; result < result_count(c); result++) {
        double total = 47;
        for (int64_t item = 0; item < item_count(c); item++) {
            total = scan_step(op, total, float_at(data, dtype, index_of(c, result, item)));
            assert_true(float_at(out, dtype, index_of(c, result, item)) == total);
        }
        assert_true(float_at(totals, dtype == RV_F32 ? RV_F64 : dtype, result) == total);
    }
}

static void check_scans(fold_case c) {
    for (rv_op op = 0; op < RV_OP_COUNT; op++)
        for (rv_dtype dtype = 0; rv_scan_for(c.isa)->op[op] && dtype < RV_ANY; dtype++)
            if (rv_scan_for(c.isa)->op[op][dtype]) check_scan(c, op, dtype);
}

static void check_scan_overflow(fold_case c) {
    for (int variant = 0; variant < 4; variant++) {
        rv_dtype dtype = variant & 1 ? RV_I64 : RV_U64;
        uint64_t *data = random_data(c, dtype), *totals = (uint64_t *)values_end - result_count(c);
        for (int64_t i = 0; i < ROWS * c.length; i++) data[i] = 1;
        for (int64_t i = 0; i < result_count(c); i++) totals[i] = 2;
        data[random_bits() % (uint64_t)(ROWS * c.length)] = rv_greatest(dtype);
        rv_scan_kernel *scan = rv_scan_for(c.isa)->op[variant & 2 ? RV_ADD : RV_MUL][dtype];
        assert_true(scan(extras_end - 8 * ROWS * c.length, data, totals, c.down ? 1 : ROWS, item_count(c),
                         c.down ? c.length : 1));
    }
}

static void integer_sums_are_exact(UNUSED void **state) { each_case(check_integer_sums); }
static void float_products_keep_their_order(UNUSED void **state) { each_case(check_float_products); }
static void integer_products_carry_an_estimate(UNUSED void **state) { each_case(check_integer_products); }
static void bit_folds_match(UNUSED void **state) { each_case(check_bits); }
static void extremes_are_the_first_nan_or_the_first_best(UNUSED void **state) { each_case(check_extremes); }
static void bools_stop_at_the_first_that_decides(UNUSED void **state) { each_case(check_truths); }
static void extreme_numbers_pass_over_nan(UNUSED void **state) { each_case(check_extreme_numbers); }
static void scans_match(UNUSED void **state) { each_case(check_scans); }
static void scans_notice_overflow(UNUSED void **state) { each_case(check_scan_overflow); }

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(integer_sums_are_exact),
        TEST(float_products_keep_their_order),
        TEST(integer_products_carry_an_estimate),
        TEST(bit_folds_match),
        TEST(extremes_are_the_first_nan_or_the_first_best),
        TEST(bools_stop_at_the_first_that_decides),
        TEST(extreme_numbers_pass_over_nan),
        TEST(scans_match),
        TEST(scans_notice_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
