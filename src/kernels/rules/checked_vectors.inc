/* The checked products and quotients of an integer T. Each gives its wrapped result. */

#define ALL(x) TYPED(splat)((T)(x))
/* All ones in the negative lanes. */
#define NEGATIVE(x) ((VU)((V)(x) < ALL(0)))

/* Whether every lane of both fits an i32. CPUs multiply and divide those in vectors, and most 64-bit data is so. */
INLINE bool TYPED(are_narrow)(V a, V b) {
    VU bias = (VU)ALL(T_IS_SIGNED ? 1U << 31 : 0);
    return T_BITS == 32 || !any_bit((vu8)((vu64)(((VU)a + bias) | ((VU)b + bias)) >> (T_IS_SIGNED ? 32 : 31)));
}

#ifdef HAS_WIDE_PRODUCT
INLINE V TYPED(rule_mul)(V a, V b, VU *faults) {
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

INLINE V TYPED(product_of)(V a, V b, VU *faults) { return TYPED(rule_mul)(a, b, faults); }
#else
INLINE V TYPED(product_of)(V a, V b, VU *faults) {
    T x[LANES(T)], y[LANES(T)];
    U flags[LANES(T)];
    *(V *)x = a, *(V *)y = b, *(VU *)flags = *faults;
    for (int k = 0; k < LANES(T); k++) x[k] = TYPED(rule_mul)(x[k], y[k], &flags[k]);
    *faults = *(VU *)flags;
    return *(V *)x;
}
#endif

/* Less than one away from a / b, by the cheapest division that is precise enough. The least T over -1 wraps. */
INLINE V TYPED(near_quotient)(V a, V b) {
    const vf64 rounder = splat_f64(0x1.8p52); /* adding it leaves a whole number in the low bits */
    if (T_BITS == 32 && !any_bit((vu8)((((vu32)a + (1 << 22)) | ((vu32)b + (1 << 22))) >> 23)))
        return (V) __builtin_convertvector(
            __builtin_convertvector((vi32)a, vf32) / __builtin_convertvector((vi32)b, vf32), vi32);
    if (T_BITS == 32)
        return (V)narrow_i64_to_i32((vi64)(widen_i32_to_f64((vi32)a, 0) / widen_i32_to_f64((vi32)b, 0) + rounder),
                                    (vi64)(widen_i32_to_f64((vi32)a, 1) / widen_i32_to_f64((vi32)b, 1) + rounder));
    if (TYPED(are_narrow)(a, b)) {
        vf64 ratio = ((vf64)((vi64)a + (vi64)rounder) - rounder) / ((vf64)((vi64)b + (vi64)rounder) - rounder);
        return (V)((vi64)(ratio + rounder) - (vi64)rounder);
    }
    V quotient = {0};
#pragma GCC unroll 8
    for (int k = 0; k < LANES(T); k++) quotient[k] = T_IS_SIGNED && b[k] == (T)-1 ? (T)(0 - (u64)a[k]) : a[k] / b[k];
    return quotient;
}

/* Gives the floored quotient and its remainder. */
INLINE V TYPED(divide)(V a, V b, VU *faults, V *remainder) {
    VU zero = (VU)(b == 0), divisor = (VU)b - zero, quotient = (VU)TYPED(near_quotient)(a, (V)divisor);
    VU rest = (VU)a - quotient * divisor;
    VU high = (VU)(rest != 0) & (T_IS_SIGNED ? NEGATIVE(rest ^ divisor) : (VU)(rest >= divisor));
    *faults |= zero;
    *remainder = (V)(rest + (high & divisor));
    return (V)(quotient + high);
}

INLINE V TYPED(rule_floor_div)(V a, V b, VU *faults) {
    V remainder, quotient = TYPED(divide)(a, b, faults, &remainder);
    if (T_IS_SIGNED) *faults |= (VU)(a & b & quotient); /* two negatives cannot give a negative */
    return quotient;
}

INLINE V TYPED(rule_mod)(V a, V b, VU *faults) {
    V remainder;
    TYPED(divide)(a, b, faults, &remainder);
    return remainder;
}

INLINE V TYPED(rule_pow)(V base, V exponent, VU *faults) {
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

#undef ALL
#undef NEGATIVE
#undef HAS_WIDE_PRODUCT
#undef T
