/* What depends only on the width of the unsigned T. */

INLINE T TYPED(both_bits)(T a, T b) { return a & b; }
INLINE T TYPED(either_bits)(T a, T b) { return a | b; }
INLINE T TYPED(unequal_bits)(T a, T b) { return a ^ b; }
INLINE T TYPED(flipped_bits)(T x) { return (T)~x; }

KERNEL(TYPED(bit_and)) { return TYPED(binary)(out, in, count, TYPED(both_bits)); }
KERNEL(TYPED(bit_or)) { return TYPED(binary)(out, in, count, TYPED(either_bits)); }
KERNEL(TYPED(bit_xor)) { return TYPED(binary)(out, in, count, TYPED(unequal_bits)); }
KERNEL(TYPED(bit_not)) { return TYPED(unary)(out, in, count, TYPED(flipped_bits)); }

KERNEL(TYPED(where)) {
    const u8 *condition = in[0];
    const T *yes = in[1], *no = in[2];
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        T mask = condition[i] ? (T)-1 : 0;
        ((T *)out)[i] = (yes[i] & mask) | (no[i] & (T)~mask);
    }
    return false;
}
