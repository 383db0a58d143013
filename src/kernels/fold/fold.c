/* The fold kernels. Along a row, the totals stay in registers. Down columns, a group of rows is combined before each
 * total is touched, so memory is read in order and the totals cost little. */
#include "kernels/fold.h"

#include "base/context.h"
#include "kernels/isa/fold.h"
#include "kernels/rules/elements.h"

/* Of whole vectors. Lanes of 16 bits take two bytes at a time, for as long as they cannot overflow. */
static i32 sum_of_bytes(const void *in, int64_t count, bool are_signed) {
    enum { STRETCH = 128 * VECTOR_BYTES };
    const u8 flip = are_signed ? 0x80 : 0;
    vu32 totals = {0};
    for (int64_t start = 0; start < count; start += STRETCH) {
        vu16 sums = {0};
        for (int64_t i = start; i < rv_lesser(start + STRETCH, count); i += VECTOR_BYTES) {
            const vu16 x = (vu16)(*(const vu8 *)((const u8 *)in + i) ^ flip);
            sums += (x & 0xff) + (x >> 8);
        }
        totals += ((vu32)sums & 0xffff) + ((vu32)sums >> 16);
    }
    u32 total = -(u32)count * flip;
    for (int i = 0; i < LANES(u32); i++) total += totals[i];
    return (i32)total;
}

#define NAME(part) RV_JOIN(TYPED(sum), part)
#define OPERATOR +
#define TOTAL i64
#define PARTIAL i32 /* a row of RV_FOLD_LONGEST_ROW cannot overflow it */
#define T i8
#include "kernels/fold/plain.inc"
#undef T
#define T u8
#include "kernels/fold/plain.inc"
#undef T
#define T i16
#include "kernels/fold/plain.inc"
#undef T
#define T u16
#include "kernels/fold/plain.inc"
#undef T
#undef PARTIAL
#define PARTIAL i64
#define T i32
#include "kernels/fold/plain.inc"
#undef T
#define T u32
#include "kernels/fold/plain.inc"
#undef T
#undef NAME
#undef OPERATOR
#undef TOTAL
#undef PARTIAL

#define T u8
#include "kernels/fold/bits.inc"
#define AS_BYTES(part) RV_JOIN(RV_JOIN(FOLD, _u8), part)
#define T u16
#include "kernels/fold/bits.inc"
#define T u32
#include "kernels/fold/bits.inc"
#define T u64
#include "kernels/fold/bits.inc"
#undef AS_BYTES

#define T f32
#include "kernels/fold/product.inc"
#define T f64
#include "kernels/fold/product.inc"

#include "kernels/fold/wide.inc"

#define T i8
#define BITS i8
#include "kernels/fold/extreme.inc"
#define T i16
#define BITS i16
#include "kernels/fold/extreme.inc"
#define T i32
#define BITS i32
#define HOLDS_ROW_NUMBERS
#include "kernels/fold/extreme.inc"
#define T i64
#define BITS i64
#define HOLDS_ROW_NUMBERS
#include "kernels/fold/extreme.inc"
#define T f32
#define BITS i32
#define HOLDS_ROW_NUMBERS
#define HAS_NAN
#include "kernels/fold/extreme.inc"
#define T f64
#define BITS i64
#define HOLDS_ROW_NUMBERS
#define HAS_NAN
#include "kernels/fold/extreme.inc"

/* The first position of a true bool, or with `unwanted` all ones of a false one. `length` if there is none. */
INLINE int64_t first_match(const u8 *in, int64_t length, i8 unwanted) {
    int64_t i = 0, last = length - LANES(u8);
    if (last < 0) {
        while (i < length && (in[i] != 0) == (unwanted != 0)) i++;
        return i;
    }
    while (i < length) {
        i = rv_lesser(i, last);
        u64 found = lane_bits_8((*(const vu8 *)(in + i) != 0) ^ unwanted);
        if (found) return i + __builtin_ctzll(found);
        for (i += LANES(u8); i + 3 * LANES(u8) <= last; i += 4 * LANES(u8)) {
            const vu8 *x = (const vu8 *)(in + i);
            look_ahead(x, 4 * VECTOR_BYTES);
            if (unwanted ? any_bit((vu8)((x[0] == 0) | (x[1] == 0) | (x[2] == 0) | (x[3] == 0)))
                         : any_bit(x[0] | x[1] | x[2] | x[3]))
                break;
        }
    }
    return length;
}

static void first_truth_rows(rv_totals totals, const rv_patch *patch) {
    u8 *total = totals.values;
    const bool wanted = !(patch->flip & 1);
    for (int64_t row = 0; row < patch->rows; row++) {
        if ((total[row] != 0) == wanted) continue;
        int64_t found = first_match((const u8 *)patch->data + row * patch->row_step, patch->columns, wanted ? 0 : -1);
        if (found == patch->columns) continue;
        total[row] = wanted;
        totals.extras[row] = patch->position + found;
    }
}

static const rv_folder first_truth = {first_truth_rows, NULL, NULL};

#define BY_WIDTH(name)                                                                                                 \
    { &name##_u8, &name##_u16, &name##_u32, &name##_u64 }
#define BY_SIGNED_TYPE(name)                                                                                           \
    {                                                                                                                  \
        [RV_I8] = &name##_i8, [RV_I16] = &name##_i16, [RV_I32] = &name##_i32, [RV_I64] = &name##_i64,                  \
        [RV_F32] = &name##_f32, [RV_F64] = &name##_f64                                                                 \
    }

const rv_fold_kernels RV_KERNELS(fold) = {
    .sum = {[RV_I8] = &sum_i8,
            [RV_U8] = &sum_u8,
            [RV_I16] = &sum_i16,
            [RV_U16] = &sum_u16,
            [RV_I32] = &sum_i32,
            [RV_U32] = &sum_u32},
    .wide_sum = &wide_sum,
    .product = {[RV_F32] = &product_f32, [RV_F64] = &product_f64},
    .wide_product = &wide_product,
    .bit_and = BY_WIDTH(bit_and),
    .bit_or = BY_WIDTH(bit_or),
    .bit_xor = BY_WIDTH(bit_xor),
    .extreme = BY_SIGNED_TYPE(extreme),
    .extreme_number = {[RV_F32] = &extreme_number_f32, [RV_F64] = &extreme_number_f64},
    .first_truth = &first_truth,
    .first_extreme = BY_SIGNED_TYPE(first_extreme),
};

#define ROWS_OF(name, type) (&(const rv_folder){.rows = name##_rows_##type})

const rv_row_fold_kernels RV_KERNELS(row_fold) = {
    .extreme = {[RV_F32] = ROWS_OF(extreme, f32), [RV_F64] = ROWS_OF(extreme, f64)},
    .first_extreme = {[RV_I8] = ROWS_OF(first_extreme, i8),
                      [RV_I16] = ROWS_OF(first_extreme, i16),
                      [RV_I32] = ROWS_OF(first_extreme, i32),
                      [RV_I64] = ROWS_OF(first_extreme, i64),
                      [RV_F32] = ROWS_OF(first_extreme, f32),
                      [RV_F64] = ROWS_OF(first_extreme, f64)},
};
