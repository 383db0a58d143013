/* Every element-wise function, a row each. Whoever includes this first defines RULE, and may define the other two.
 *
 *   FUNCTION        Its C entry point and its row of the function table are made from here too. Its second line has
 *                   its parameters, its help, an example and the example's result.
 *   RULE            Those two are written by hand.
 *   INTERNAL_RULE   Only the library uses it.
 *
 * What the function `name` does to a dtype is rule_<name>_<dtype>, in this folder. The dtypes are one of the sets in
 * dtypes.h. */

#ifndef FUNCTION
#define FUNCTION(name, op, text, typing, arity, commutes, cost, dtypes, ...)                                           \
    RULE(name, op, text, typing, arity, commutes, cost, dtypes)
#endif
#ifndef INTERNAL_RULE
#define INTERNAL_RULE(name, ...) RULE(name, RV_OP_COUNT, __VA_ARGS__)
#endif

/* clang-format off */
/*       name         op              shown as      typing      arity commutes cost dtypes */
FUNCTION(add,         RV_ADD,         "add",        ARITHMETIC, 2,    true,    1,   WIDE_NUMBERS,
    "a, b", "The sum, a + b.", "add([1, 2], 10)", "[11, 12]")
FUNCTION(sub,         RV_SUB,         "sub",        ARITHMETIC, 2,    false,   1,   WIDE_NUMBERS,
    "a, b", "The difference, a - b.", "sub([5, 7], [1, 2])", "[4, 5]")
FUNCTION(mul,         RV_MUL,         "mul",        ARITHMETIC, 2,    true,    1,   WIDE_NUMBERS,
    "a, b", "The product, a * b.", "mul([[1], [2]], [3, 4])", "[[3, 4], [6, 8]]")
FUNCTION(div,         RV_DIV,         "div",        REAL,       2,    false,   4,   FLOATS,
    "a, b", "The quotient, a / b, always a float.", "div([1, 6], 4)", "[0.25, 1.5]")
FUNCTION(mod,         RV_MOD,         "mod",        ARITHMETIC, 2,    false,   20,  WIDE_NUMBERS,
    "a, b", "The remainder, a % b, with the sign of b.", "mod([7, -7], 3)", "[1, 2]")
FUNCTION(pow,         RV_POW,         "pow",        ARITHMETIC, 2,    false,   25,  WIDE_NUMBERS,
    "a, b", "The power, a ** b.", "pow(2, [3, 10])", "[8, 1024]")
FUNCTION(floor_div,   RV_FLOOR_DIV,   "floorDiv",   ARITHMETIC, 2,    false,   20,  WIDE_NUMBERS,
    "a, b", "The quotient, rounded down.", "floorDiv([7, -7], 2)", "[3, -4]")
FUNCTION(neg,         RV_NEG,         "neg",        ARITHMETIC, 1,    false,   1,   WIDE_NUMBERS,
    "x", "The negation, -x.", "neg([1, -2])", "[-1, 2]")
FUNCTION(abs,         RV_ABS,         "abs",        ARITHMETIC, 1,    false,   1,   WIDE_NUMBERS,
    "x", "The absolute value.", "abs([-3, 4])", "[3, 4]")
FUNCTION(sign,        RV_SIGN,        "sign",       COMMON,     1,    false,   2,   ORDERED,
    "x", "The sign, as -1, 0 or 1.", "sign([-5, 0, 9])", "[-1, 0, 1]")
FUNCTION(eq,          RV_EQ,          "eq",         COMPARISON, 2,    true,    1,   EQUATABLE,
    "a, b", "Whether a == b, exactly.", "eq([1, 2], 2.0)", "[false, true]")
FUNCTION(ne,          RV_NE,          "ne",         COMPARISON, 2,    true,    1,   EQUATABLE,
    "a, b", "Whether a != b.", "ne(['a', 'b'], 'a')", "[false, true]")
FUNCTION(lt,          RV_LT,          "lt",         COMPARISON, 2,    false,   1,   ORDERED,
    "a, b", "Whether a < b.", "lt([1, 2], 2)", "[true, false]")
FUNCTION(le,          RV_LE,          "le",         COMPARISON, 2,    false,   1,   ORDERED,
    "a, b", "Whether a <= b.", "le([2, 3], 2)", "[true, false]")
FUNCTION(gt,          RV_GT,          "gt",         COMPARISON, 2,    false,   1,   ORDERED,
    "a, b", "Whether a > b.", "gt([2, 3], 2)", "[false, true]")
FUNCTION(ge,          RV_GE,          "ge",         COMPARISON, 2,    false,   1,   ORDERED,
    "a, b", "Whether a >= b.", "ge([1, 2], 2)", "[false, true]")
FUNCTION(and,         RV_AND,         "and",        LOGIC,      2,    true,    1,   BOOLS,
    "a, b", "Whether both are true.", "and([true, false], true)", "[true, false]")
FUNCTION(or,          RV_OR,          "or",         LOGIC,      2,    true,    1,   BOOLS,
    "a, b", "Whether either is true.", "or([true, false], false)", "[true, false]")
FUNCTION(xor,         RV_XOR,         "xor",        LOGIC,      2,    true,    1,   BOOLS,
    "a, b", "Whether exactly one is true.", "xor([true, false], true)", "[false, true]")
FUNCTION(not,         RV_NOT,         "not",        LOGIC,      1,    false,   1,   BOOLS,
    "x", "Whether x is false or zero, !x.", "not([0, 3])", "[true, false]")
FUNCTION(is_nan,      RV_IS_NAN,      "isNaN",      TEST,       1,    false,   1,   FLOATS,
    "x", "Whether x is NaN.", "isNaN([1, NaN])", "[false, true]")
FUNCTION(is_finite,   RV_IS_FINITE,   "isFinite",   TEST,       1,    false,   1,   FLOATS,
    "x", "Whether x is neither infinite nor NaN.", "isFinite([1, Infinity])", "[true, false]")
FUNCTION(bit_and,     RV_BIT_AND,     "bitAnd",     COMMON,     2,    true,    1,   BITS,
    "a, b", "The bits set in both, a & b.", "bitAnd(12, 10)", "8")
FUNCTION(bit_or,      RV_BIT_OR,      "bitOr",      COMMON,     2,    true,    1,   BITS,
    "a, b", "The bits set in either, a | b.", "bitOr(12, 10)", "14")
FUNCTION(bit_xor,     RV_BIT_XOR,     "bitXor",     COMMON,     2,    true,    1,   BITS,
    "a, b", "The bits set in exactly one, a ^ b.", "bitXor(12, 10)", "6")
FUNCTION(bit_not,     RV_BIT_NOT,     "bitNot",     COMMON,     1,    false,   1,   BITS,
    "x", "Every bit flipped, ~x.", "bitNot(cast(5, 'u8'))", "250")
FUNCTION(shift_left,  RV_SHIFT_LEFT,  "shiftLeft",  ARITHMETIC, 2,    false,   2,   WIDE_INTEGERS,
    "a, b", "a times 2 to the b, a << b. Losing a bit is an overflow.", "shiftLeft(3, [1, 4])", "[6, 48]")
FUNCTION(shift_right, RV_SHIFT_RIGHT, "shiftRight", ARITHMETIC, 2,    false,   2,   WIDE_INTEGERS,
    "a, b", "a over 2 to the b, rounded down, a >> b.", "shiftRight([9, -9], 1)", "[4, -5]")
FUNCTION(floor,       RV_FLOOR,       "floor",      ROUNDING,   1,    false,   1,   FLOATS,
    "x", "Rounded down, in the same dtype.", "floor([1.5, -1.5])", "[1.0, -2.0]")
FUNCTION(ceil,        RV_CEIL,        "ceil",       ROUNDING,   1,    false,   1,   FLOATS,
    "x", "Rounded up, in the same dtype.", "ceil([1.5, -1.5])", "[2.0, -1.0]")
FUNCTION(trunc,       RV_TRUNC,       "trunc",      ROUNDING,   1,    false,   1,   FLOATS,
    "x", "Rounded toward zero, in the same dtype.", "trunc([1.5, -1.5])", "[1.0, -1.0]")
FUNCTION(round,       RV_ROUND,       "round",      ROUNDING,   1,    false,   1,   FLOATS,
    "x", "Rounded to the nearest whole number, ties to even, in the same dtype.",
    "round([1.5, 2.5, 2.6])", "[2.0, 2.0, 3.0]")
FUNCTION(sqrt,        RV_SQRT,        "sqrt",       REAL,       1,    false,   4,   FLOATS,
    "x", "The square root.", "sqrt([4, 6.25])", "[2.0, 2.5]")
FUNCTION(exp,         RV_EXP,         "exp",        REAL,       1,    false,   10,  FLOATS,
    "x", "e to the x.", "exp([0, -Infinity])", "[1.0, 0.0]")
FUNCTION(log,         RV_LOG,         "log",        REAL,       1,    false,   12,  FLOATS,
    "x", "The natural logarithm.", "log([1, 0])", "[0.0, -Infinity]")
FUNCTION(log2,        RV_LOG2,        "log2",       REAL,       1,    false,   12,  FLOATS,
    "x", "The logarithm to base 2.", "log2([1, 8])", "[0.0, 3.0]")
FUNCTION(log10,       RV_LOG10,       "log10",      REAL,       1,    false,   12,  FLOATS,
    "x", "The logarithm to base 10.", "log10([1, 100])", "[0.0, 2.0]")
FUNCTION(sin,         RV_SIN,         "sin",        REAL,       1,    false,   14,  FLOATS,
    "x", "The sine of x radians.", "sin(0)", "0.0")
FUNCTION(cos,         RV_COS,         "cos",        REAL,       1,    false,   14,  FLOATS,
    "x", "The cosine of x radians.", "cos(0)", "1.0")
FUNCTION(tan,         RV_TAN,         "tan",        REAL,       1,    false,   18,  FLOATS,
    "x", "The tangent of x radians.", "tan(0)", "0.0")
FUNCTION(atan2,       RV_ATAN2,       "atan2",      REAL,       2,    false,   20,  FLOATS,
    "y, x", "The angle of the point (x, y), in radians.", "atan2(0, -1)", "3.141592653589793")
FUNCTION(tanh,        RV_TANH,        "tanh",       REAL,       1,    false,   14,  FLOATS,
    "x", "The hyperbolic tangent.", "tanh([0, Infinity])", "[0.0, 1.0]")
FUNCTION(sigmoid,     RV_SIGMOID,     "sigmoid",    REAL,       1,    false,   14,  FLOATS,
    "x", "The logistic function, 1 / (1 + exp(-x)).", "sigmoid(0)", "0.5")
FUNCTION(asin,        RV_ASIN,        "asin",       REAL,       1,    false,   14,  FLOATS,
    "x", "The angle whose sine is x, in radians.", "asin([0, 1])", "[0.0, 1.5707963267948966]")
FUNCTION(acos,        RV_ACOS,        "acos",       REAL,       1,    false,   14,  FLOATS,
    "x", "The angle whose cosine is x, in radians.", "acos([1, -1])", "[0.0, 3.141592653589793]")
FUNCTION(atan,        RV_ATAN,        "atan",       REAL,       1,    false,   16,  FLOATS,
    "x", "The angle whose tangent is x, in radians.", "atan([0, Infinity])", "[0.0, 1.5707963267948966]")
FUNCTION(sinh,        RV_SINH,        "sinh",       REAL,       1,    false,   14,  FLOATS,
    "x", "The hyperbolic sine.", "sinh([0, -Infinity])", "[0.0, -Infinity]")
FUNCTION(cosh,        RV_COSH,        "cosh",       REAL,       1,    false,   14,  FLOATS,
    "x", "The hyperbolic cosine.", "cosh(0)", "1.0")
FUNCTION(asinh,       RV_ASINH,       "asinh",      REAL,       1,    false,   22,  FLOATS,
    "x", "The inverse of sinh.", "asinh(0)", "0.0")
FUNCTION(acosh,       RV_ACOSH,       "acosh",      REAL,       1,    false,   20,  FLOATS,
    "x", "The inverse of cosh, for x of 1 or more.", "acosh([1, 0])", "[0.0, NaN]")
FUNCTION(atanh,       RV_ATANH,       "atanh",      REAL,       1,    false,   20,  FLOATS,
    "x", "The inverse of tanh, for x from -1 to 1.", "atanh([0, 1])", "[0.0, Infinity]")
FUNCTION(expm1,       RV_EXPM1,       "expm1",      REAL,       1,    false,   12,  FLOATS,
    "x", "exp(x) - 1, with all its digits near 0.", "expm1([1e-20, -Infinity])", "[1e-20, -1.0]")
FUNCTION(log1p,       RV_LOG1P,       "log1p",      REAL,       1,    false,   14,  FLOATS,
    "x", "log(1 + x), with all its digits near 0.", "log1p([1e-20, -1])", "[1e-20, -Infinity]")
FUNCTION(erf,         RV_ERF,         "erf",        REAL,       1,    false,   24,  FLOATS,
    "x", "The error function.", "erf([0, Infinity])", "[0.0, 1.0]")
FUNCTION(hypot,       RV_HYPOT,       "hypot",      REAL,       2,    false,   6,   FLOATS,
    "a, b", "sqrt(a * a + b * b), with no overflow on the way.", "hypot([3, 5], [4, 12])", "[5.0, 13.0]")
FUNCTION(log_add_exp, RV_LOG_ADD_EXP, "logAddExp",  REAL,       2,    false,   30,  FLOATS,
    "a, b", "log(exp(a) + exp(b)), with no overflow on the way.", "logAddExp(1000, -Infinity)", "1000.0")
FUNCTION(copy_sign,   RV_COPY_SIGN,   "copySign",   REAL,       2,    false,   1,   FLOATS,
    "a, b", "The magnitude of a, with the sign of b.", "copySign([2, -3], [-1, 1])", "[-2.0, 3.0]")
FUNCTION(next_after,  RV_NEXT_AFTER,  "nextAfter",  REAL,       2,    false,   3,   FLOATS,
    "a, b", "The next float after a, toward b.", "nextAfter(1, 2)", "1.0000000000000002")
FUNCTION(sign_bit,    RV_SIGN_BIT,    "signBit",    TEST,       1,    false,   1,   FLOATS,
    "x", "Whether x has a minus sign, as -0.0 has.", "signBit([-2, 0, -0.0])", "[true, false, true]")
FUNCTION(is_inf,      RV_IS_INF,      "isInf",      TEST,       1,    false,   1,   FLOATS,
    "x", "Whether x is an infinity.", "isInf([1, NaN, -Infinity])", "[false, false, true]")

RULE(min,         RV_MIN,         "min",        COMMON,     2,    true,    1,   ORDERED)
RULE(max,         RV_MAX,         "max",        COMMON,     2,    true,    1,   ORDERED)
RULE(clip,        RV_CLIP,        "clip",       COMMON,     3,    false,   2,   NO_DTYPES) /* a max, then a min */
RULE(where,       RV_WHERE,       "where",      SELECTION,  3,    false,   1,   ALL_AS_BITS)

INTERNAL_RULE(unchecked_add,         "add",        ARITHMETIC, 2, true,  1, LANES_AS_BITS)
INTERNAL_RULE(unchecked_sub,         "sub",        ARITHMETIC, 2, false, 1, LANES_AS_BITS)
INTERNAL_RULE(unchecked_mul,         "mul",        ARITHMETIC, 2, true,  1, LANES_AS_BITS)
INTERNAL_RULE(unchecked_neg,         "neg",        ARITHMETIC, 1, false, 1, LANES_AS_BITS)
INTERNAL_RULE(unchecked_abs,         "abs",        ARITHMETIC, 1, false, 1, LANE_INTEGERS)
INTERNAL_RULE(unchecked_shift_left,  "shiftLeft",  ARITHMETIC, 2, false, 1, LANES_AS_BITS)
INTERNAL_RULE(unchecked_shift_right, "shiftRight", ARITHMETIC, 2, false, 1, LANE_INTEGERS)
INTERNAL_RULE(mul_high,              "mulHigh",    ARITHMETIC, 2, true,  1, U16_AND_U32)
INTERNAL_RULE(index,                 "index",      ARITHMETIC, 2, false, 2, POSITIONS)
/* These go by the first operand's dtype, and give an f64. */
INTERNAL_RULE(order_i64_u64,         "order",      REAL,       2, false, 4, ONLY_I64)
INTERNAL_RULE(order_i64_f64,         "order",      REAL,       2, false, 4, ONLY_I64)
INTERNAL_RULE(order_u64_f64,         "order",      REAL,       2, false, 4, ONLY_U64)
/* clang-format on */

#undef FUNCTION
#undef RULE
#undef INTERNAL_RULE
