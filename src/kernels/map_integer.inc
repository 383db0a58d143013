/* Checked arithmetic for T, whose unsigned twin is U. Each operation gives its wrapped result and a word whose top bit
 * is set on a fault, so that the checks vectorise with the work. None traps, whatever it is given. */

#define BITS ((U)(8 * sizeof(T)))
#define FAULT ((U)1 << (BITS - 1))
#define IS_SIGNED ((T)-1 < 1)
#define NEGATIVE(x) (IS_SIGNED && (U)(x) >= FAULT)
#define CHECKED TYPED(checked)

typedef struct CHECKED {
    U value, fault;
} CHECKED;

INLINE CHECKED TYPED(sum_of)(T a, T b) {
    U sum = (U)a + (U)b;
    return (CHECKED){sum, IS_SIGNED ? (sum ^ (U)a) & (sum ^ (U)b) : ((U)a & (U)b) | (((U)a | (U)b) & ~sum)};
}

INLINE CHECKED TYPED(difference_of)(T a, T b) {
    U rest = (U)a - (U)b;
    return (CHECKED){rest, IS_SIGNED ? ((U)a ^ (U)b) & ((U)a ^ rest) : (~(U)a & (U)b) | (~((U)a ^ (U)b) & rest)};
}

INLINE CHECKED TYPED(product_of)(T a, T b) {
    T product = (T)((U)a * (U)b);
    /* A wrapped i32 product is off by a multiple of 2^32, which f32 is precise enough to see. */
    if (BITS == 32) return (CHECKED){(U)product, fabsf((f32)a * (f32)b - (f32)product) > 0x1p30F ? FAULT : 0};
    bool overflow = __builtin_mul_overflow(a, b, &product);
    return (CHECKED){(U)product, overflow ? FAULT : 0};
}

INLINE CHECKED TYPED(quotient_of)(T a, T b) {
    bool fault = (b == 0) | (IS_SIGNED & (b == (T)-1) & ((U)a == FAULT));
    T divisor = fault ? 1 : b;
    /* f64 divides any two i32 exactly enough, and in vectors. */
    T quotient = BITS == 32 ? (T)((f64)a / (f64)divisor) : a / divisor;
    U rest = (U)a - (U)quotient * (U)divisor;
    return (CHECKED){(U)quotient - ((rest != 0) & NEGATIVE(rest ^ (U)divisor)), fault ? FAULT : 0};
}

INLINE CHECKED TYPED(remainder_of)(T a, T b) {
    return (CHECKED){(U)a - TYPED(quotient_of)(a, b).value * (U)b, b == 0 ? FAULT : 0};
}

INLINE CHECKED TYPED(power_of)(T base, T exponent) {
    T power = 1;
    bool fault = NEGATIVE(exponent);
    for (U rest = (U)exponent; rest && !fault; rest >>= 1) {
        if (rest & 1) fault |= __builtin_mul_overflow(power, base, &power);
        if (rest > 1) fault |= __builtin_mul_overflow(base, base, &base);
    }
    return (CHECKED){(U)power, fault ? FAULT : 0};
}

INLINE CHECKED TYPED(shifted_left)(T a, T by) {
    U within = (U)by & (BITS - 1), shifted = (U)a << within;
    bool lost = ((T)shifted >> within != a) | (((U)by >= BITS) & (a != 0));
    return (CHECKED){shifted, lost | NEGATIVE(by) ? FAULT : 0};
}

INLINE CHECKED TYPED(shifted_right)(T a, T by) {
    T shifted = a >> ((U)by < BITS ? (U)by : BITS - 1);
    return (CHECKED){IS_SIGNED || (U)by < BITS ? (U)shifted : 0, NEGATIVE(by) ? FAULT : 0};
}

INLINE CHECKED TYPED(negation_of)(T x, T unused) { return (void)unused, TYPED(difference_of)(0, x); }

INLINE CHECKED TYPED(magnitude_of)(T x, T unused) {
    U magnitude = NEGATIVE(x) ? 0 - (U)x : (U)x;
    return (void)unused, (CHECKED){magnitude, IS_SIGNED ? magnitude : 0};
}

INLINE U TYPED(store_checked)(U *out, T a, T b, CHECKED (*f)(T, T)) {
    CHECKED result = f(a, b);
    *out = result.value;
    return result.fault;
}

INLINE bool TYPED(check)(U *out, const T *a, const T *b, int64_t count, CHECKED (*f)(T, T)) {
    U faults = 0;
#pragma omp simd reduction(| : faults)
    for (int64_t i = 0; i < count; i++) {
        faults |= TYPED(store_checked)(out + i, a[i], b[i], f);
    }
    return faults >= FAULT;
}

KERNEL(TYPED(add)) { return TYPED(check)(out, in[0], in[1], count, TYPED(sum_of)); }
KERNEL(TYPED(sub)) { return TYPED(check)(out, in[0], in[1], count, TYPED(difference_of)); }
KERNEL(TYPED(mul)) { return TYPED(check)(out, in[0], in[1], count, TYPED(product_of)); }
KERNEL(TYPED(floor_div)) { return TYPED(check)(out, in[0], in[1], count, TYPED(quotient_of)); }
KERNEL(TYPED(mod)) { return TYPED(check)(out, in[0], in[1], count, TYPED(remainder_of)); }
KERNEL(TYPED(pow)) { return TYPED(check)(out, in[0], in[1], count, TYPED(power_of)); }
KERNEL(TYPED(shift_left)) { return TYPED(check)(out, in[0], in[1], count, TYPED(shifted_left)); }
KERNEL(TYPED(shift_right)) { return TYPED(check)(out, in[0], in[1], count, TYPED(shifted_right)); }
KERNEL(TYPED(neg)) { return TYPED(check)(out, in[0], in[0], count, TYPED(negation_of)); }
KERNEL(TYPED(abs)) { return TYPED(check)(out, in[0], in[0], count, TYPED(magnitude_of)); }

#undef BITS
#undef FAULT
#undef IS_SIGNED
#undef NEGATIVE
#undef CHECKED
#undef U
