/* The real functions of a float T, one at a time. */

typedef T V;
INLINE T TYPED(splat)(T x) { return x; }

INLINE T TYPED(rule_exp)(T x) { return LIBM(exp)(x); }
INLINE T TYPED(rule_log)(T x) { return LIBM(log)(x); }
INLINE T TYPED(rule_log2)(T x) { return LIBM(log2)(x); }
INLINE T TYPED(rule_log10)(T x) { return LIBM(log10)(x); }
INLINE T TYPED(rule_sin)(T x) { return LIBM(sin)(x); }
INLINE T TYPED(rule_cos)(T x) { return LIBM(cos)(x); }
INLINE T TYPED(rule_tan)(T x) { return LIBM(tan)(x); }
INLINE T TYPED(rule_tanh)(T x) { return LIBM(tanh)(x); }
INLINE T TYPED(rule_asin)(T x) { return LIBM(asin)(x); }
INLINE T TYPED(rule_acos)(T x) { return LIBM(acos)(x); }
INLINE T TYPED(rule_atan)(T x) { return LIBM(atan)(x); }
INLINE T TYPED(rule_sinh)(T x) { return LIBM(sinh)(x); }
INLINE T TYPED(rule_cosh)(T x) { return LIBM(cosh)(x); }
INLINE T TYPED(rule_asinh)(T x) { return LIBM(asinh)(x); }
INLINE T TYPED(rule_acosh)(T x) { return LIBM(acosh)(x); }
INLINE T TYPED(rule_atanh)(T x) { return LIBM(atanh)(x); }
INLINE T TYPED(rule_expm1)(T x) { return LIBM(expm1)(x); }
INLINE T TYPED(rule_log1p)(T x) { return LIBM(log1p)(x); }
INLINE T TYPED(rule_erf)(T x) { return LIBM(erf)(x); }
INLINE T TYPED(rule_hypot)(T a, T b) { return LIBM(hypot)(a, b); }
INLINE T TYPED(rule_pow)(T x, T y) { return LIBM(pow)(x, y); }
INLINE T TYPED(rule_atan2)(T y, T x) { return LIBM(atan2)(y, x); }
INLINE T TYPED(rule_sigmoid)(T x) { return (x < 0 ? LIBM(exp)(x) : 1) / (LIBM(exp)(-LIBM(fabs)(x)) + 1); }

INLINE T TYPED(rule_log_add_exp)(T a, T b) {
    return a == b ? a + LIBM(log)(2) : (a > b ? a : b) + LIBM(log1p)(LIBM(exp)(-LIBM(fabs)(a - b)));
}

INLINE T TYPED(rule_mod)(T a, T b) {
    T rest = LIBM(fmod)(a, b);
    return LIBM(copysign)(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest, b);
}

INLINE T TYPED(rule_floor_div)(T a, T b) {
    T rest = LIBM(fmod)(a, b), quotient = b == 0 ? a / b : (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));
    T whole = LIBM(floor)(quotient);
    return quotient == 0 ? LIBM(copysign)(0, a / b) : whole + (quotient - whole > (T)0.5);
}

#undef T
