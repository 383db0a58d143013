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
INLINE T TYPED(rule_pow)(T x, T y) { return LIBM(pow)(x, y); }
INLINE T TYPED(rule_atan2)(T y, T x) { return LIBM(atan2)(y, x); }
INLINE T TYPED(rule_sigmoid)(T x) { return (x < 0 ? LIBM(exp)(x) : 1) / (LIBM(exp)(-LIBM(fabs)(x)) + 1); }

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
