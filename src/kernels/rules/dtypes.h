/* The sets of dtypes that rows of the list name. For each member, a set gives OWN(dtype, type, ...) if the rule is
 * compiled for it, or SAME(dtype, type, ...) if it borrows the code of another type with the same bits. */
#pragma once

/* clang-format off */
#define NO_DTYPES(OWN, SAME, ...)
#define BOOLS(OWN, SAME, ...)         OWN(RV_BOOL, b8, __VA_ARGS__)
#define ONLY_I64(OWN, SAME, ...)      OWN(RV_I64, i64, __VA_ARGS__)
#define ONLY_U64(OWN, SAME, ...)      OWN(RV_U64, u64, __VA_ARGS__)
#define FLOATS(OWN, SAME, ...)        OWN(RV_F32, f32, __VA_ARGS__) OWN(RV_F64, f64, __VA_ARGS__)
#define POSITIONS(OWN, SAME, ...)     OWN(RV_I32, i32, __VA_ARGS__) OWN(RV_I64, i64, __VA_ARGS__)
#define U16_AND_U32(OWN, SAME, ...)   OWN(RV_U16, u16, __VA_ARGS__) OWN(RV_U32, u32, __VA_ARGS__)

/* Those that arithmetic is done in. */
#define WIDE_INTEGERS(...)            POSITIONS(__VA_ARGS__) ONLY_U64(__VA_ARGS__)
#define WIDE_NUMBERS(...)             WIDE_INTEGERS(__VA_ARGS__) FLOATS(__VA_ARGS__)

/* Integers of 16 bits and more. */
#define LANE_INTEGERS(OWN, SAME, ...) OWN(RV_I16, i16, __VA_ARGS__) U16_AND_U32(OWN, SAME, __VA_ARGS__) \
                                      WIDE_INTEGERS(OWN, SAME, __VA_ARGS__)
#define LANES_AS_BITS(OWN, SAME, ...) U16_AND_U32(OWN, SAME, __VA_ARGS__) OWN(RV_U64, u64, __VA_ARGS__) \
                                      SAME(RV_I16, u16, __VA_ARGS__) SAME(RV_I32, u32, __VA_ARGS__) \
                                      SAME(RV_I64, u64, __VA_ARGS__)

/* All but the 16-bit floats. */
#define ORDERED(OWN, SAME, ...)       OWN(RV_BOOL, b8, __VA_ARGS__) OWN(RV_I8, i8, __VA_ARGS__) \
                                      OWN(RV_U8, u8, __VA_ARGS__) LANE_INTEGERS(OWN, SAME, __VA_ARGS__) \
                                      FLOATS(OWN, SAME, __VA_ARGS__)

/* Bools and integers. */
#define BITS(OWN, SAME, ...)          OWN(RV_BOOL, b8, __VA_ARGS__) OWN(RV_U8, u8, __VA_ARGS__) \
                                      SAME(RV_I8, u8, __VA_ARGS__) LANES_AS_BITS(OWN, SAME, __VA_ARGS__)
#define EQUATABLE(OWN, SAME, ...)     BITS(OWN, SAME, __VA_ARGS__) FLOATS(OWN, SAME, __VA_ARGS__)
#define ALL_AS_BITS(OWN, SAME, ...)   BITS(OWN, SAME, __VA_ARGS__) \
                                      SAME(RV_F16, u16, __VA_ARGS__) SAME(RV_BF16, u16, __VA_ARGS__) \
                                      SAME(RV_F32, u32, __VA_ARGS__) SAME(RV_F64, u64, __VA_ARGS__)
/* clang-format on */
