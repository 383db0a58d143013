/* Which kernels serve each associative fold. Floats are summed and multiplied in f64. Narrow integers are summed in
 * i64 while that cannot overflow, and other integers in 128 bits, so only a true total can fail to fit. Minimums,
 * maximums, `any` and `all` share the kernels that find the greatest signed key. */
#include "run/reducer.h"

#include "graph/reduce.h"
#include "kernels/convert.h"
#include "kernels/move.h"

#include <math.h>
#include <string.h>

static uint64_t top_bit(rv_dtype dtype) { return (uint64_t)1 << (8 * rv_width(dtype) - 1); }

static rv_element from_bits(uint64_t bits, rv_dtype dtype) {
    switch (rv_width(dtype)) {
    case 1: return (rv_element){.u8 = (uint8_t)bits};
    case 2: return (rv_element){.u16 = (uint16_t)bits};
    case 4: return (rv_element){.u32 = (uint32_t)bits};
    default: return (rv_element){.u64 = bits};
    }
}

static void choose_wide(rv_reducer *reducer, const rv_folder *folder, rv_dtype dtype, rv_extra extra) {
    reducer->folder = folder;
    reducer->input = reducer->total = rv_total_type(dtype);
    reducer->flip = dtype == RV_U64 ? 0 : top_bit(RV_I64);
    reducer->extra = extra;
}

static void choose_sum(rv_reducer *reducer, const rv_fold_kernels *kernels, rv_dtype dtype, bool may_overflow) {
    if (rv_is_float(dtype)) {
        reducer->input = dtype;
        reducer->total = RV_F64;
        reducer->first_total.f64 = -0.0; /* only -0 leaves every number as it is */
    } else if (rv_width(dtype) < 8 && !may_overflow && !rv_is_float(reducer->result)) {
        reducer->input = dtype == RV_BOOL ? RV_U8 : dtype;
        reducer->total = RV_I64;
        reducer->folder = kernels->sum[reducer->input];
    } else {
        choose_wide(reducer, kernels->wide_sum, dtype, RV_HIGH_WORD);
    }
}

static void choose_product(rv_reducer *reducer, const rv_fold_kernels *kernels, rv_dtype dtype) {
    if (rv_is_float(dtype)) {
        reducer->input = rv_total_type(dtype);
        reducer->folder = kernels->product[reducer->input];
        reducer->total = RV_F64;
        reducer->first_total.f64 = 1;
    } else {
        choose_wide(reducer, kernels->wide_product, dtype, RV_ESTIMATE);
        reducer->first_total.u64 = 1;
        reducer->first_extra.f64 = 1;
    }
}

void rv_choose_extreme(rv_reducer *reducer, const rv_folder *const *folders, rv_dtype dtype, bool least) {
    static const rv_dtype signed_types[] = {RV_I8, RV_I16, RV_I32, RV_I64};
    if (rv_is_float(dtype)) {
        dtype = rv_total_type(dtype);
        double worst = least ? INFINITY : -INFINITY;
        reducer->folder = folders[dtype];
        reducer->flip = least ? top_bit(dtype) : 0;
        reducer->first_total = dtype == RV_F32 ? (rv_element){.f32 = (float)worst} : (rv_element){.f64 = worst};
    } else {
        reducer->folder = folders[signed_types[rv_width_index(dtype)]];
        reducer->flip = (rv_is_signed(dtype) ? 0 : top_bit(dtype)) ^ (least ? UINT64_MAX : 0);
        reducer->first_total = from_bits(top_bit(dtype) ^ reducer->flip, dtype);
    }
    reducer->input = dtype;
    reducer->total = dtype == RV_BOOL ? RV_U8 : dtype;
}

static void choose_min_or_max(rv_reducer *reducer, const rv_fold_kernels *kernels, rv_dtype dtype, bool least,
                              bool by_rows) {
    bool positions = reducer->extra == RV_POSITION;
    if (positions && !by_rows && rv_is_narrow(dtype)) dtype = RV_I32;
    rv_choose_extreme(reducer, positions ? kernels->first_extreme : kernels->extreme, dtype, least);
    if (dtype != RV_BOOL || !by_rows) return;
    reducer->folder = kernels->first_truth;
    reducer->first_total.u8 = least;
    reducer->extra = positions ? RV_POSITION : RV_UNWANTED;
    reducer->ends_on_true = !least;
    reducer->ends_on_false = least;
}

static void choose_bits(rv_reducer *reducer, const rv_folder *const *folders, rv_dtype dtype, uint64_t identity) {
    reducer->folder = folders[rv_width_index(dtype)];
    reducer->input = reducer->total = dtype == RV_BOOL ? RV_U8 : dtype;
    reducer->first_total.u64 = identity;
}

rv_reducer rv_choose_reducer(rv_isa isa, rv_folding fold, rv_dtype dtype, rv_dtype result, bool may_overflow,
                             bool by_rows) {
    const rv_fold_kernels *kernels = rv_fold_for(isa);
    rv_reducer reducer = {.isa = isa, .result = result, .extra = fold.position ? RV_POSITION : RV_NO_EXTRA};
    if (fold.op == RV_ADD)
        choose_sum(&reducer, kernels, dtype, may_overflow);
    else if (fold.op == RV_MUL)
        choose_product(&reducer, kernels, dtype);
    else if (fold.op == RV_XOR || fold.op == RV_BIT_XOR)
        choose_bits(&reducer, kernels->bit_xor, dtype, 0);
    else if (fold.op == RV_BIT_AND && dtype != RV_BOOL)
        choose_bits(&reducer, kernels->bit_and, dtype, UINT64_MAX);
    else if (fold.op == RV_BIT_OR && dtype != RV_BOOL)
        choose_bits(&reducer, kernels->bit_or, dtype, 0);
    else if (fold.skipnan)
        rv_choose_extreme(&reducer, kernels->extreme_number, dtype, fold.op == RV_MIN);
    else
        choose_min_or_max(&reducer, kernels, dtype, fold.op == RV_MIN || fold.op == RV_AND || fold.op == RV_BIT_AND,
                          by_rows);
    return reducer;
}

static void fill(rv_isa isa, void *out, rv_dtype dtype, rv_element element, int64_t count) {
    if (count == 1) {
        memcpy(out, &element, sizeof element); /* a state has room to spare */
        return;
    }
    rv_plane to = {out, 0, rv_width(dtype)}, from = {(char *)&element, 0, 0};
    rv_move_for(isa)->copy[rv_width_index(dtype)](to, from, 1, count);
}

void rv_begin_totals(const rv_reducer *reducer, rv_totals totals, int64_t count) {
    fill(reducer->isa, totals.values, reducer->total, reducer->first_total, count);
    if (reducer->extra) fill(reducer->isa, totals.extras, RV_I64, reducer->first_extra, count);
}

/* The high word that a total has if it fits in its low one. */
static int64_t high_word_of(const rv_reducer *reducer, uint64_t low) { return -(int64_t)((low & reducer->flip) >> 63); }

static double low_word_as_float(const rv_reducer *reducer, uint64_t low) {
    return reducer->flip ? (double)(int64_t)low : (double)low;
}

static bool sums_fit(const rv_reducer *reducer, rv_totals totals, int64_t count) {
    const uint64_t *low = totals.values;
    int64_t excess = 0;
    for (int64_t i = 0; i < count; i++) excess |= totals.extras[i] ^ high_word_of(reducer, low[i]);
    return excess == 0;
}

/* A product that wrapped is off by 2^64 or more. An estimate is NaN only if a zero met an overflow, and 0 is right. */
static bool products_fit(const rv_reducer *reducer, rv_totals totals, int64_t count) {
    const uint64_t *wrapped = totals.values;
    for (int64_t i = 0; i < count; i++) {
        double estimate = (rv_element){.u64 = (uint64_t)totals.extras[i]}.f64;
        if (fabs(estimate - low_word_as_float(reducer, wrapped[i])) > 0x1p62) return false;
    }
    return true;
}

static void wide_sums_as_floats(const rv_reducer *reducer, double *out, rv_totals totals, int64_t count) {
    const uint64_t *low = totals.values;
    for (int64_t i = 0; i < count; i++)
        out[i] =
            (double)(totals.extras[i] - high_word_of(reducer, low[i])) * 0x1p64 + low_word_as_float(reducer, low[i]);
}

bool rv_finish_totals(const rv_reducer *reducer, void *out, rv_totals totals, int64_t count) {
    if (reducer->extra == RV_POSITION) {
        memcpy(out, totals.extras, (size_t)count * sizeof(int64_t));
        return true;
    }
    if (reducer->extra == RV_HIGH_WORD && reducer->result == RV_F64) {
        wide_sums_as_floats(reducer, out, totals, count);
        return true;
    }
    rv_convert_for(reducer->isa)->cast(out, reducer->result, totals.values, reducer->total, count);
    if (reducer->extra == RV_ESTIMATE) return products_fit(reducer, totals, count);
    return reducer->extra != RV_HIGH_WORD || sums_fit(reducer, totals, count);
}
