/* The fold kernels. Along a row, the totals stay in registers. Down columns, a group of rows is combined before each
 * total is touched, so memory is read in order and the totals cost little. */
#include "kernels/fold.h"

#include "kernels/isa/fold.h"

#include <math.h>

#define UNUSED __attribute__((unused))

#define NAME(part) RV_JOIN(TYPED(sum), part)
#define OPERATOR +
#define TOTAL i64
#define PARTIAL i32 /* a row of RV_FOLD_ROW_BYTES cannot overflow it */
#define T i8
#include "kernels/fold_plain.inc"
#undef T
#define T u8
#include "kernels/fold_plain.inc"
#undef T
#define T i16
#include "kernels/fold_plain.inc"
#undef T
#define T u16
#include "kernels/fold_plain.inc"
#undef T
#undef PARTIAL
#define PARTIAL i64
#define T i32
#include "kernels/fold_plain.inc"
#undef T
#define T u32
#include "kernels/fold_plain.inc"
#undef T
#undef NAME
#undef OPERATOR
#undef TOTAL
#undef PARTIAL

#define T u8
#include "kernels/fold_bits.inc"
#define T u16
#include "kernels/fold_bits.inc"
#define T u32
#include "kernels/fold_bits.inc"
#define T u64
#include "kernels/fold_bits.inc"

#define T f32
#include "kernels/fold_sum.inc"
#define T f64
#include "kernels/fold_sum.inc"

#include "kernels/fold_wide.inc"

#define T i8
#define BITS i8
#include "kernels/fold_extreme.inc"
#define T i16
#define BITS i16
#include "kernels/fold_extreme.inc"
#define T i32
#define BITS i32
#define HOLDS_ROW_NUMBERS
#include "kernels/fold_extreme.inc"
#define T i64
#define BITS i64
#define HOLDS_ROW_NUMBERS
#include "kernels/fold_extreme.inc"
#define T f32
#define BITS i32
#define HOLDS_ROW_NUMBERS
#define HAS_NAN
#include "kernels/fold_extreme.inc"
#define T f64
#define BITS i64
#define HOLDS_ROW_NUMBERS
#define HAS_NAN
#include "kernels/fold_extreme.inc"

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
            [RV_U32] = &sum_u32,
            [RV_F32] = &sum_f32,
            [RV_F64] = &sum_f64},
    .short_sums = {[RV_F32] = short_sums_f32, [RV_F64] = short_sums_f64},
    .wide_sum = &wide_sum,
    .product = &product,
    .wide_product = &wide_product,
    .bit_and = BY_WIDTH(bit_and),
    .bit_or = BY_WIDTH(bit_or),
    .bit_xor = BY_WIDTH(bit_xor),
    .extreme = BY_SIGNED_TYPE(extreme),
    .first_extreme = BY_SIGNED_TYPE(first_extreme),
};
