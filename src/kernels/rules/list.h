/* Every element-wise function, a row each. Whoever includes this first defines RULE, and may define INTERNAL_RULE.
 *
 * What the function `name` does to a dtype is rule_<name>_<dtype>, in this folder. The last column names one of the
 * sets of dtypes in dtypes.h. */

#ifndef INTERNAL_RULE
#define INTERNAL_RULE(name, ...) RULE(name, RV_OP_COUNT, __VA_ARGS__)
#endif

/* clang-format off */
/*   name         op              shown as      typing      arity commutes cost dtypes */
RULE(add,         RV_ADD,         "add",        ARITHMETIC, 2,    true,    1,   WIDE_NUMBERS)
RULE(sub,         RV_SUB,         "sub",        ARITHMETIC, 2,    false,   1,   WIDE_NUMBERS)
RULE(mul,         RV_MUL,         "mul",        ARITHMETIC, 2,    true,    1,   WIDE_NUMBERS)
RULE(div,         RV_DIV,         "div",        REAL,       2,    false,   4,   FLOATS)
RULE(mod,         RV_MOD,         "mod",        ARITHMETIC, 2,    false,   20,  WIDE_NUMBERS)
RULE(pow,         RV_POW,         "pow",        ARITHMETIC, 2,    false,   25,  WIDE_NUMBERS)
RULE(floor_div,   RV_FLOOR_DIV,   "floorDiv",   ARITHMETIC, 2,    false,   20,  WIDE_NUMBERS)
RULE(neg,         RV_NEG,         "neg",        ARITHMETIC, 1,    false,   1,   WIDE_NUMBERS)
RULE(abs,         RV_ABS,         "abs",        ARITHMETIC, 1,    false,   1,   WIDE_NUMBERS)
RULE(sign,        RV_SIGN,        "sign",       COMMON,     1,    false,   2,   ORDERED)
RULE(min,         RV_MIN,         "min",        COMMON,     2,    true,    1,   ORDERED)
RULE(max,         RV_MAX,         "max",        COMMON,     2,    true,    1,   ORDERED)
RULE(clip,        RV_CLIP,        "clip",       COMMON,     3,    false,   2,   NO_DTYPES) /* a max, then a min */
RULE(where,       RV_WHERE,       "where",      SELECTION,  3,    false,   1,   ALL_AS_BITS)
RULE(eq,          RV_EQ,          "eq",         COMPARISON, 2,    true,    1,   ORDERED)
RULE(ne,          RV_NE,          "ne",         COMPARISON, 2,    true,    1,   ORDERED)
RULE(lt,          RV_LT,          "lt",         COMPARISON, 2,    false,   1,   ORDERED)
RULE(le,          RV_LE,          "le",         COMPARISON, 2,    false,   1,   ORDERED)
RULE(gt,          RV_GT,          "gt",         COMPARISON, 2,    false,   1,   ORDERED)
RULE(ge,          RV_GE,          "ge",         COMPARISON, 2,    false,   1,   ORDERED)
RULE(and,         RV_AND,         "and",        LOGIC,      2,    true,    1,   BOOLS)
RULE(or,          RV_OR,          "or",         LOGIC,      2,    true,    1,   BOOLS)
RULE(xor,         RV_XOR,         "xor",        LOGIC,      2,    true,    1,   BOOLS)
RULE(not,         RV_NOT,         "not",        LOGIC,      1,    false,   1,   BOOLS)
RULE(is_nan,      RV_IS_NAN,      "isNaN",      TEST,       1,    false,   1,   FLOATS)
RULE(is_finite,   RV_IS_FINITE,   "isFinite",   TEST,       1,    false,   1,   FLOATS)
RULE(bit_and,     RV_BIT_AND,     "bitAnd",     COMMON,     2,    true,    1,   BITS)
RULE(bit_or,      RV_BIT_OR,      "bitOr",      COMMON,     2,    true,    1,   BITS)
RULE(bit_xor,     RV_BIT_XOR,     "bitXor",     COMMON,     2,    true,    1,   BITS)
RULE(bit_not,     RV_BIT_NOT,     "bitNot",     COMMON,     1,    false,   1,   BITS)
RULE(shift_left,  RV_SHIFT_LEFT,  "shiftLeft",  ARITHMETIC, 2,    false,   2,   WIDE_INTEGERS)
RULE(shift_right, RV_SHIFT_RIGHT, "shiftRight", ARITHMETIC, 2,    false,   2,   WIDE_INTEGERS)
RULE(floor,       RV_FLOOR,       "floor",      ROUNDING,   1,    false,   1,   FLOATS)
RULE(ceil,        RV_CEIL,        "ceil",       ROUNDING,   1,    false,   1,   FLOATS)
RULE(trunc,       RV_TRUNC,       "trunc",      ROUNDING,   1,    false,   1,   FLOATS)
RULE(round,       RV_ROUND,       "round",      ROUNDING,   1,    false,   1,   FLOATS)
RULE(sqrt,        RV_SQRT,        "sqrt",       REAL,       1,    false,   4,   FLOATS)
RULE(exp,         RV_EXP,         "exp",        REAL,       1,    false,   10,  FLOATS)
RULE(log,         RV_LOG,         "log",        REAL,       1,    false,   12,  FLOATS)
RULE(log2,        RV_LOG2,        "log2",       REAL,       1,    false,   12,  FLOATS)
RULE(log10,       RV_LOG10,       "log10",      REAL,       1,    false,   12,  FLOATS)
RULE(sin,         RV_SIN,         "sin",        REAL,       1,    false,   14,  FLOATS)
RULE(cos,         RV_COS,         "cos",        REAL,       1,    false,   14,  FLOATS)
RULE(tan,         RV_TAN,         "tan",        REAL,       1,    false,   18,  FLOATS)
RULE(atan2,       RV_ATAN2,       "atan2",      REAL,       2,    false,   20,  FLOATS)
RULE(tanh,        RV_TANH,        "tanh",       REAL,       1,    false,   14,  FLOATS)
RULE(sigmoid,     RV_SIGMOID,     "sigmoid",    REAL,       1,    false,   14,  FLOATS)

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

#undef RULE
#undef INTERNAL_RULE
