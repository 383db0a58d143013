/* Kernels for the checked arithmetic of T. */

#include "kernels/checked.inc"

INLINE bool TYPED(check)(T *out, const T *a, const T *b, int64_t count, V (*f)(V, V, VU *)) {
    VU faults = {0};
    int64_t i = 0;
    for (; i + LANES(T) <= count; i += LANES(T)) *(V *)(out + i) = f(*(const V *)(a + i), *(const V *)(b + i), &faults);
    for (; i < count; i++) out[i] = f(TYPED(splat)(a[i]), TYPED(splat)(b[i]), &faults)[0];
    return any_bit((vu8)(faults >> (8 * sizeof(T) - 1)));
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

#undef VU
