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

/* a / b, rounded down, by the cheapest division that is precise enough. A float quotient with bits to spare is whole
 * only if the true one is, so it has the same floor. The least T over -1 wraps. */
INLINE V TYPED(floored_quotient)(V a, V b) {
    if (T_BITS == 32 && !any_bit((vu8)((((vu32)a + (1 << 22)) | ((vu32)b + (1 << 22))) >> 23))) {
        vf32 ratio = __builtin_convertvector((vi32)a, vf32) / __builtin_convertvector((vi32)b, vf32);
        vi32 whole = __builtin_convertvector(ratio, vi32);
        return (V)(whole + (__builtin_convertvector(whole, vf32) > ratio));
    }
    if (T_BITS == 32)
        return (V)narrow_i64_to_i32(floor_as_i64(widen_i32_to_f64((vi32)a, 0) / widen_i32_to_f64((vi32)b, 0)),
                                    floor_as_i64(widen_i32_to_f64((vi32)a, 1) / widen_i32_to_f64((vi32)b, 1)));
    if (TYPED(are_narrow)(a, b)) return (V)floor_as_i64(narrow_as_f64((vi64)a) / narrow_as_f64((vi64)b));
    V quotient = {0}, rest = {0};
#pragma GCC unroll 8
    for (int k = 0; k < LANES(T); k++) {
        if (T_IS_SIGNED && b[k] == (T)-1)
            quotient[k] = (T)(0 - (u64)a[k]);
        else
            quotient[k] = a[k] / b[k], rest[k] = a[k] % b[k];
    }
    return T_IS_SIGNED ? (V)((VU)quotient + ((VU)(rest != 0) & NEGATIVE(a ^ b))) : quotient;
}

/* With 1 for each 0, which is a fault. */
INLINE V TYPED(as_divisor)(V b, VU *faults) {
    *faults |= (VU)(b == 0);
    return (V)((VU)b - (VU)(b == 0));
}

INLINE V TYPED(rule_floor_div)(V a, V b, VU *faults) {
    V quotient = TYPED(floored_quotient)(a, TYPED(as_divisor)(b, faults));
    if (T_IS_SIGNED) *faults |= (VU)(a & b & quotient); /* two negatives cannot give a negative */
    return quotient;
}

INLINE V TYPED(rule_mod)(V a, V b, VU *faults) {
    b = TYPED(as_divisor)(b, faults);
    return (V)((VU)a - (VU)TYPED(floored_quotient)(a, b) * (VU)b);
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
