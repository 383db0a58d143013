/* The names that rules are written in. A .inc file is included once for each element type T, whose bits are a U, and
 * there TYPED(rule_add) is rule_add_f32 and so on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define TYPED(name) JOIN(name##_, T)
#define U TYPED(bits_for)

/* A type's unsigned partner, and casts between them that keep the bits. */
#define DEFINE_TYPE(name, type, bits)                                                                                  \
    typedef type name;                                                                                                 \
    typedef bits bits_for_##name;                                                                                      \
    INLINE bits to_bits_##name(type x) {                                                                               \
        bits same;                                                                                                     \
        memcpy(&same, &x, sizeof x);                                                                                   \
        return same;                                                                                                   \
    }                                                                                                                  \
    INLINE type from_bits_##name(bits x) {                                                                             \
        type same;                                                                                                     \
        memcpy(&same, &x, sizeof x);                                                                                   \
        return same;                                                                                                   \
    }

DEFINE_TYPE(b8, uint8_t, uint8_t) /* a bool: any byte but 0 is true */
DEFINE_TYPE(i8, int8_t, uint8_t)
DEFINE_TYPE(u8, uint8_t, uint8_t)
DEFINE_TYPE(i16, int16_t, uint16_t)
DEFINE_TYPE(u16, uint16_t, uint16_t)
DEFINE_TYPE(i32, int32_t, uint32_t)
DEFINE_TYPE(u32, uint32_t, uint32_t)
DEFINE_TYPE(i64, int64_t, uint64_t)
DEFINE_TYPE(u64, uint64_t, uint64_t)
DEFINE_TYPE(f32, float, uint32_t)
DEFINE_TYPE(f64, double, uint64_t)

#undef DEFINE_TYPE

#define T_BITS (8 * (int)sizeof(T))
#define T_IS_SIGNED ((T)-1 < 1)
#define LIBM_f32(name) name##f
#define LIBM_f64(name) name
/* C's function for a float T: LIBM(sin) is sinf or sin. */
#define LIBM(name) TYPED(LIBM)(name)
