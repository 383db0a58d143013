/* The rules that are written for one type alone. */

/* A wrapped product is off by a multiple of 2^32, which f32 is precise enough to see. */
INLINE i32 rule_mul_i32(i32 a, i32 b, u32 *fault) {
    i32 product = rule_unchecked_mul_i32(a, b);
    f32 error = (f32)a * (f32)b - (f32)product;
    *fault |= to_bits_f32(0x1p30F - fabsf(error));
    return product;
}

/* The upper half of the product, with which a division by a constant becomes a multiplication. */
INLINE u16 rule_mul_high_u16(u16 a, u16 b) { return (u16)((u32)a * b >> 16); }
INLINE u32 rule_mul_high_u32(u32 a, u32 b) { return (u32)((u64)a * b >> 32); }

/* An f64 with the exact sign of a - b, for the pairs that no one dtype can compare. */
INLINE f64 rule_order_i64_u64_i64(i64 a, u64 b) { return ((a >= 0) & ((u64)a >= b)) * (1 + ((u64)a > b)) - 1; }

/* Rounding keeps the order, so only an integer that rounds to its partner needs a second look. */
INLINE f64 rule_order_i64_f64_i64(i64 a, f64 b) {
    return (f64)a != b ? (f64)a - b : b >= 0x1p63 ? -1 : (f64)(a - (i64)b);
}

INLINE f64 rule_order_u64_f64_u64(u64 a, f64 b) {
    return (f64)a != b ? (f64)a - b : b >= 0x1p64 ? -1 : (f64)(i64)(a - (u64)b);
}
