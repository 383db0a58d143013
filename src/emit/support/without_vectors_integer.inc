/* The checked products and quotients of an integer T, one at a time. */

typedef T V;
INLINE T TYPED(splat)(T x) { return x; }

#ifdef HAS_WIDE_PRODUCT
INLINE T TYPED(rule_mul)(T a, T b, U *fault) {
    T product = TYPED(rule_unchecked_mul)(a, b);
    *fault |= 0 - (U)(fabs((f64)a * (f64)b - (f64)product) > 0x1p62);
    return product;
}
#endif

INLINE T TYPED(rule_mod)(T a, T b, U *fault) {
    *fault |= 0 - (U)(b == 0);
    T rest = b == 0 || (T_IS_SIGNED && b == (T)-1) ? 0 : a % b;
    return rest != 0 && TYPED(rule_lt)(rest ^ b, 0) ? rest + b : rest;
}

INLINE T TYPED(rule_floor_div)(T a, T b, U *fault) {
    *fault |= 0 - (U)(b == 0);
    if (b == 0 || (T_IS_SIGNED && b == (T)-1)) return TYPED(rule_neg)(a, fault);
    return a / b - (a % b != 0 && TYPED(rule_lt)(a ^ b, 0));
}

INLINE T TYPED(rule_pow)(T base, T exponent, U *fault) {
    *fault |= TYPED(sign_mask)(exponent);
    T power = 1;
    for (; exponent > 0; exponent >>= 1) {
        if (exponent & 1) power = TYPED(rule_mul)(power, base, fault);
        if (exponent > 1) base = TYPED(rule_mul)(base, base, fault);
    }
    return power;
}

#undef HAS_WIDE_PRODUCT
#undef T
