/* Checked arithmetic for T, whose unsigned vector is VU. Each operation gives its wrapped result, and sets the top bit
 * of a lane of `faults` if that is not the true one. None traps, whatever it is given. */

#define BITS (8 * (int)sizeof(T))
#define IS_SIGNED ((T)-1 < 1)
#define ALL(x) TYPED(splat)((T)(x))
/* All ones in the negative lanes. */
#define NEGATIVE(x) ((VU)((V)(x) < ALL(0)))

/* Whether every lane of both fits an i32. CPUs multiply and divide those in vectors, and most 64-bit data is so. */
INLINE bool TYPED(are_narrow)(V a, V b) {
    VU bias = (VU)ALL(IS_SIGNED ? 1U << 31 : 0);
    return BITS == 32 || !any_bit((vu8)((vu64)(((VU)a + bias) | ((VU)b + bias)) >> (IS_SIGNED ? 32 : 31)));
}

INLINE V TYPED(sum_of)(V a, V b, VU *faults) {
    VU x = (VU)a, y = (VU)b, sum = x + y;
    *faults |= IS_SIGNED ? (sum ^ x) & (sum ^ y) : (x & y) | ((x | y) & ~sum);
    return (V)sum;
}

INLINE V TYPED(difference_of)(V a, V b, VU *faults) {
    VU x = (VU)a, y = (VU)b, rest = x - y;
    *faults |= IS_SIGNED ? (x ^ y) & (x ^ rest) : (~x & y) | (~(x ^ y) & rest);
    return (V)rest;
}

INLINE V TYPED(product_of)(V a, V b, VU *faults) {
    if (BITS == 32) {
        /* A wrapped product is off by a multiple of 2^32, which f32 is precise enough to see. */
        vi32 product = (vi32)((VU)a * (VU)b);
        vf32 error = fma_f32(__builtin_convertvector((vi32)a, vf32), __builtin_convertvector((vi32)b, vf32),
                             -__builtin_convertvector(product, vf32));
        *faults |= (VU)(0x1p60F - error * error);
        return (V)product;
    }
    if (__builtin_expect(TYPED(are_narrow)(a, b), 1)) return (V)multiply_narrow_i64((vi64)a, (vi64)b);
    bool overflow = false;
    V product = {0};
#pragma GCC unroll 8
    for (int k = 0; k < LANES(T); k++) {
        T lane = 0;
        overflow |= __builtin_mul_overflow(a[k], b[k], &lane);
        product[k] = lane;
    }
    if (overflow) *faults |= ~(VU){0};
    return product;
}

/* Less than one away from a / b, by the cheapest division that is precise enough. The least T over -1 wraps. */
INLINE V TYPED(near_quotient)(V a, V b) {
    const vf64 rounder = splat_f64(0x1.8p52); /* adding it leaves a whole number in the low bits */
    if (BITS == 32 && !any_bit((vu8)((((vu32)a + (1 << 22)) | ((vu32)b + (1 << 22))) >> 23)))
        return (V) __builtin_convertvector(
            __builtin_convertvector((vi32)a, vf32) / __builtin_convertvector((vi32)b, vf32), vi32);
    if (BITS == 32)
        return (V)narrow_i64_to_i32((vi64)(widen_i32_to_f64((vi32)a, 0) / widen_i32_to_f64((vi32)b, 0) + rounder),
                                    (vi64)(widen_i32_to_f64((vi32)a, 1) / widen_i32_to_f64((vi32)b, 1) + rounder));
    if (TYPED(are_narrow)(a, b)) {
        vf64 ratio = ((vf64)((vi64)a + (vi64)rounder) - rounder) / ((vf64)((vi64)b + (vi64)rounder) - rounder);
        return (V)((vi64)(ratio + rounder) - (vi64)rounder);
    }
    V quotient = {0};
#pragma GCC unroll 8
    for (int k = 0; k < LANES(T); k++) quotient[k] = IS_SIGNED && b[k] == (T)-1 ? (T)(0 - (u64)a[k]) : a[k] / b[k];
    return quotient;
}

/* Gives the floored quotient and its remainder. */
INLINE V TYPED(divide)(V a, V b, VU *faults, V *remainder) {
    VU zero = (VU)(b == 0), divisor = (VU)b - zero, quotient = (VU)TYPED(near_quotient)(a, (V)divisor);
    VU rest = (VU)a - quotient * divisor;
    VU high = (VU)(rest != 0) & (IS_SIGNED ? NEGATIVE(rest ^ divisor) : (VU)(rest >= divisor));
    *faults |= zero;
    *remainder = (V)(rest + (high & divisor));
    return (V)(quotient + high);
}

INLINE V TYPED(quotient_of)(V a, V b, VU *faults) {
    V remainder, quotient = TYPED(divide)(a, b, faults, &remainder);
    if (IS_SIGNED) *faults |= (VU)(a & b & quotient); /* two negatives cannot give a negative */
    return quotient;
}

INLINE V TYPED(remainder_of)(V a, V b, VU *faults) {
    V remainder;
    TYPED(divide)(a, b, faults, &remainder);
    return remainder;
}

INLINE V TYPED(power_of)(V base, V exponent, VU *faults) {
    *faults |= NEGATIVE(exponent);
    VU rest = (VU)exponent & ~NEGATIVE(exponent);
    V power = SELECT((rest & 1) != 0, base, ALL(1));
    for (rest >>= 1; any_bit((vu8)rest); rest >>= 1) {
        base = SELECT(rest != 0, base, ALL(1));
        base = TYPED(product_of)(base, base, faults);
        power = TYPED(product_of)(power, SELECT((rest & 1) != 0, base, ALL(1)), faults);
    }
    return power;
}

INLINE V TYPED(shifted_left)(V a, V by, VU *faults) {
    VU within = (VU)by & (BITS - 1), shifted = (VU)a << within & (VU)(within == (VU)by), sign = NEGATIVE(a);
    /* Shifting back must give the same bits and the same sign. */
    *faults |= (VU)((shifted ^ sign) >> within != ((VU)a ^ sign));
    if (IS_SIGNED) *faults |= (shifted ^ (VU)a) | (VU)by;
    return (V)shifted;
}

INLINE V TYPED(shifted_right)(V a, V by, VU *faults) {
    VU within = (VU)by & (BITS - 1), sign = NEGATIVE(a);
    if (IS_SIGNED) *faults |= (VU)by;
    return (V)((((VU)a ^ sign) >> within & (VU)(within == (VU)by)) ^ sign);
}

/* The two of one argument get it twice. */
INLINE V TYPED(negation_of)(V x, V same, VU *faults) { return TYPED(difference_of)(x ^ same, x, faults); }

INLINE V TYPED(magnitude_of)(V x, V same, VU *faults) {
    VU magnitude = ((VU)x ^ NEGATIVE(same)) - NEGATIVE(same);
    if (IS_SIGNED) *faults |= magnitude;
    return (V)magnitude;
}

#undef BITS
#undef IS_SIGNED
#undef ALL
#undef NEGATIVE
