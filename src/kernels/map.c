/* Element-wise kernels: plain loops that the compiler vectorises, from a file for each kind of operation. */
#include "kernels/map.h"
#include "kernels/real.h"

#define KERNEL(name) static bool name(void *out, const void *const *in, int64_t count)

/* clang-format off */
#define T i8
#include "kernels/map_order.inc"
#undef T

#define T u8
#include "kernels/map_order.inc"
#include "kernels/map_bits.inc"
#undef T

#define T i16
#include "kernels/map_order.inc"
#undef T

#define T u16
#include "kernels/map_order.inc"
#include "kernels/map_bits.inc"
#undef T

#define T i32
#define VU vu32
#include "kernels/map_order.inc"
#include "kernels/map_integer.inc"
#undef T

#define T u32
#include "kernels/map_order.inc"
#include "kernels/map_bits.inc"
#undef T

#define T i64
#define VU vu64
#include "kernels/map_order.inc"
#include "kernels/map_integer.inc"
#undef T

#define T u64
#define VU vu64
#include "kernels/map_order.inc"
#include "kernels/map_bits.inc"
#include "kernels/map_integer.inc"
#undef T

#define T f32
#define VU vu32
#define LIBM(name) name##f
#include "kernels/map_order.inc"
#include "kernels/map_float.inc"
#undef T

#define T f64
#define VU vu64
#define LIBM(name) name
#include "kernels/map_order.inc"
#include "kernels/map_float.inc"
#undef T

/* clang-format on */

INLINE u8 both(u8 a, u8 b) { return (a != 0) & (b != 0); }
INLINE u8 either(u8 a, u8 b) { return (a | b) != 0; }
INLINE u8 differ(u8 a, u8 b) { return (a != 0) ^ (b != 0); }
INLINE u8 agree(u8 a, u8 b) { return (a == 0) ^ (b != 0); }
INLINE u8 only_second(u8 a, u8 b) { return (a == 0) & (b != 0); }
INLINE u8 implies(u8 a, u8 b) { return (a == 0) | (b != 0); }
INLINE u8 opposite(u8 x) { return x == 0; }

KERNEL(and_bool) { return binary_u8(out, in, count, both); }
KERNEL(or_bool) { return binary_u8(out, in, count, either); }
KERNEL(ne_bool) { return binary_u8(out, in, count, differ); }
KERNEL(eq_bool) { return binary_u8(out, in, count, agree); }
KERNEL(lt_bool) { return binary_u8(out, in, count, only_second); }
KERNEL(le_bool) { return binary_u8(out, in, count, implies); }
KERNEL(gt_bool) { return lt_bool(out, (const void *[]){in[1], in[0]}, count); }
KERNEL(ge_bool) { return le_bool(out, (const void *[]){in[1], in[0]}, count); }
KERNEL(not_bool) { return unary_u8(out, in, count, opposite); }
KERNEL(where_bool) { return where_u8(out, in, count) || sign_u8(out, (const void *[]){out}, count); }

KERNEL(order_i64_u64) {
    const i64 *a = in[0];
    const u64 *b = in[1];
    for (int64_t i = 0; i < count; i++)
        ((f64 *)out)[i] = ((a[i] >= 0) & ((u64)a[i] >= b[i])) * (1 + ((u64)a[i] > b[i])) - 1;
    return false;
}

/* Rounding keeps the order, so only an integer that rounds to its partner needs a second look. */
KERNEL(order_i64_f64) {
    const i64 *a = in[0];
    const f64 *b = in[1];
    for (int64_t i = 0; i < count; i++)
        ((f64 *)out)[i] = (f64)a[i] != b[i] ? (f64)a[i] - b[i] : b[i] >= 0x1p63 ? -1 : (f64)(a[i] - (i64)b[i]);
    return false;
}

KERNEL(order_u64_f64) {
    const u64 *a = in[0];
    const f64 *b = in[1];
    for (int64_t i = 0; i < count; i++)
        ((f64 *)out)[i] = (f64)a[i] != b[i] ? (f64)a[i] - b[i] : b[i] >= 0x1p64 ? -1 : (f64)(i64)(a[i] - (u64)b[i]);
    return false;
}

#define FLOATS(name) [RV_F32] = name##_f32, [RV_F64] = name##_f64
#define WIDE_INTEGERS(name) [RV_I32] = name##_i32, [RV_I64] = name##_i64, [RV_U64] = name##_u64
#define ARITHMETIC(name) WIDE_INTEGERS(name), FLOATS(name)
#define ORDERED(name)                                                                                                  \
    [RV_I8] = name##_i8, [RV_U8] = name##_u8, [RV_I16] = name##_i16, [RV_U16] = name##_u16, [RV_U32] = name##_u32,     \
    ARITHMETIC(name)
#define BY_WIDTH(name)                                                                                                 \
    [RV_I8] = name##_u8, name##_u8, name##_u16, name##_u16, name##_u32, name##_u32, name##_u64, name##_u64

const rv_map_kernels
    RV_KERNELS(map) =
        {
            .op =
                {
                    [RV_ADD] = {ARITHMETIC(add)},
                    [RV_SUB] = {ARITHMETIC(sub)},
                    [RV_MUL] = {ARITHMETIC(mul)},
                    [RV_DIV] = {FLOATS(div)},
                    [RV_MOD] = {ARITHMETIC(mod)},
                    [RV_POW] = {WIDE_INTEGERS(pow), FLOATS(pow_run)},
                    [RV_FLOOR_DIV] = {ARITHMETIC(floor_div)},
                    [RV_NEG] = {ARITHMETIC(neg)},
                    [RV_ABS] = {ARITHMETIC(abs)},
                    [RV_SIGN] = {sign_u8, ORDERED(sign)},
                    [RV_MIN] = {and_bool, ORDERED(min)},
                    [RV_MAX] = {or_bool, ORDERED(max)},
                    [RV_WHERE] = {where_bool, BY_WIDTH(where), where_u16, where_u16, where_u32, where_u64},
                    [RV_EQ] = {eq_bool, ORDERED(eq)},
                    [RV_NE] = {ne_bool, ORDERED(ne)},
                    [RV_LT] = {lt_bool, ORDERED(lt)},
                    [RV_LE] = {le_bool, ORDERED(le)},
                    [RV_GT] = {gt_bool, ORDERED(gt)},
                    [RV_GE] = {ge_bool, ORDERED(ge)},
                    [RV_AND] = {and_bool},
                    [RV_OR] = {or_bool},
                    [RV_XOR] = {ne_bool},
                    [RV_NOT] = {not_bool},
                    [RV_IS_NAN] = {FLOATS(is_nan)},
                    [RV_IS_FINITE] = {FLOATS(is_finite)},
                    [RV_BIT_AND] = {and_bool, BY_WIDTH(bit_and)},
                    [RV_BIT_OR] = {or_bool, BY_WIDTH(bit_or)},
                    [RV_BIT_XOR] = {ne_bool, BY_WIDTH(bit_xor)},
                    [RV_BIT_NOT] = {not_bool, BY_WIDTH(bit_not)},
                    [RV_SHIFT_LEFT] = {WIDE_INTEGERS(shift_left)},
                    [RV_SHIFT_RIGHT] = {WIDE_INTEGERS(shift_right)},
                    [RV_FLOOR] = {FLOATS(floor)},
                    [RV_CEIL] = {FLOATS(ceil)},
                    [RV_TRUNC] = {FLOATS(trunc)},
                    [RV_ROUND] = {FLOATS(round)},
                    [RV_SQRT] = {FLOATS(sqrt)},
                    [RV_EXP] = {FLOATS(exp_run)},
                    [RV_LOG] = {FLOATS(log_run)},
                    [RV_LOG2] = {FLOATS(log2_run)},
                    [RV_LOG10] = {FLOATS(log10_run)},
                    [RV_SIN] = {FLOATS(sin_run)},
                    [RV_COS] = {FLOATS(cos_run)},
                    [RV_TAN] = {FLOATS(tan_run)},
                    [RV_ATAN2] = {FLOATS(atan2_run)},
                    [RV_TANH] = {FLOATS(tanh_run)},
                    [RV_SIGMOID] = {FLOATS(sigmoid_run)},
                },
            order_i64_u64,
            order_i64_f64,
            order_u64_f64,
};
