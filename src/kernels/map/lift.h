/* Applies any rule to whole vectors. The rule's own signature says how. */
#pragma once

#include "kernels/rules/vectors.h"

/* gcc makes one vector operation from a loop over an array, and clang from the unrolled lanes of a vector. */
#if defined(__clang__)
#define AS_ONE_VECTOR FULLY_UNROLLED
#define LANES_OF(type, vector, name) vector name
#else
#define AS_ONE_VECTOR _Pragma("omp simd")
#define LANES_OF(type, vector, name) type name[LANES(type)]
#endif

/* The operands, as bits. A rule that faults sets the top bit of that lane of `faults`. */
typedef struct lanes {
    vu8 a, b, c, *faults;
} lanes;

#define T b8
#include "kernels/map/lift.inc"
#define T i8
#include "kernels/map/lift.inc"
#define T u8
#include "kernels/map/lift.inc"
#define T i16
#include "kernels/map/lift.inc"
#define T u16
#include "kernels/map/lift.inc"
#define T i32
#include "kernels/map/lift.inc"
#define T u32
#include "kernels/map/lift.inc"
#define T i64
#include "kernels/map/lift.inc"
#define T u64
#include "kernels/map/lift.inc"
#define T f32
#include "kernels/map/lift.inc"
#define T f64
#include "kernels/map/lift.inc"

/* The results as bits, in lanes as wide as the type, even if they are bools. */
/* clang-format off */
#define LIFT(rule, type, operands)                                                                                     \
    _Generic(rule,                                                                                                     \
        type (*)(type):                                          lift_unary_##type,                                    \
        type (*)(type, type):                                    lift_binary_##type,                                   \
        type (*)(type, type, type):                              lift_ternary_##type,                                  \
        bool (*)(type):                                          lift_test_##type,                                     \
        bool (*)(type, type):                                    lift_comparison_##type,                               \
        type (*)(type, bits_for_##type *):                       lift_checked_unary_##type,                            \
        type (*)(type, type, bits_for_##type *):                 lift_checked_binary_##type,                           \
        v##type (*)(v##type):                                    call_unary_##type,                                    \
        v##type (*)(v##type, v##type):                           call_binary_##type,                                   \
        v##type (*)(v##type, v##type, vector_bits_for_##type *): call_checked_##type,                                  \
        f64 (*)(i64, u64):                                       lift_order_u64,                                       \
        f64 (*)(i64, f64):                                       lift_signed_order_f64,                                \
        f64 (*)(u64, f64):                                       lift_unsigned_order_f64)(rule, operands)
/* clang-format on */

INLINE vu8 lift_order_u64(f64 (*rule)(i64, u64), lanes in) {
    vf64 out = {0};
    for (int i = 0; i < LANES(f64); i++) out[i] = rule(((vi64)in.a)[i], ((vu64)in.b)[i]);
    return (vu8)out;
}

INLINE vu8 lift_signed_order_f64(f64 (*rule)(i64, f64), lanes in) {
    vf64 out = {0};
    for (int i = 0; i < LANES(f64); i++) out[i] = rule(((vi64)in.a)[i], ((vf64)in.b)[i]);
    return (vu8)out;
}

INLINE vu8 lift_unsigned_order_f64(f64 (*rule)(u64, f64), lanes in) {
    vf64 out = {0};
    for (int i = 0; i < LANES(f64); i++) out[i] = rule(((vu64)in.a)[i], ((vf64)in.b)[i]);
    return (vu8)out;
}
