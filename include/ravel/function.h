/* Functions as values: built-ins and C callbacks. rv_compile makes lambdas. */
#ifndef RAVEL_FUNCTION_H
#define RAVEL_FUNCTION_H

#include <ravel/array.h>

/* A function is a value like any other: a scope owns it, and a list or record can hold it. */
typedef struct rv_array rv_fn;

/* The element-wise built-ins. */
typedef enum rv_op {
    RV_ADD,
    RV_SUB,
    RV_MUL,
    RV_DIV,
    RV_MOD,
    RV_POW,
    RV_FLOOR_DIV,
    RV_NEG,
    RV_ABS,
    RV_SIGN,
    RV_MIN,
    RV_MAX,
    RV_CLIP,
    RV_WHERE,
    RV_EQ,
    RV_NE,
    RV_LT,
    RV_LE,
    RV_GT,
    RV_GE,
    RV_AND,
    RV_OR,
    RV_XOR,
    RV_NOT,
    RV_IS_NAN,
    RV_IS_FINITE,
    RV_BIT_AND,
    RV_BIT_OR,
    RV_BIT_XOR,
    RV_BIT_NOT,
    RV_SHIFT_LEFT,
    RV_SHIFT_RIGHT,
    RV_FLOOR,
    RV_CEIL,
    RV_TRUNC,
    RV_ROUND,
    RV_SQRT,
    RV_EXP,
    RV_LOG,
    RV_LOG2,
    RV_LOG10,
    RV_SIN,
    RV_COS,
    RV_TAN,
    RV_ATAN2,
    RV_TANH,
    RV_SIGMOID,
    RV_ASIN,
    RV_ACOS,
    RV_ATAN,
    RV_SINH,
    RV_COSH,
    RV_ASINH,
    RV_ACOSH,
    RV_ATANH,
    RV_EXPM1,
    RV_LOG1P,
    RV_ERF,
    RV_HYPOT,
    RV_LOG_ADD_EXP,
    RV_COPY_SIGN,
    RV_NEXT_AFTER,
    RV_SIGN_BIT,
    RV_IS_INF,
    RV_OP_COUNT
} rv_op;

RV_API rv_fn *rv_builtin(rv_ctx *cx, rv_op op);

/* Callbacks run on the calling thread. `release`, if given, is called exactly once with `user`, when the function is
 * freed or cannot be made. */

/* The general kind gets whole values, and may call Ravel; its temporaries are freed when it returns. To fail it returns
 * NULL, after rv_raise if it has a reason to give. */
typedef rv_array *rv_value_callback(rv_ctx *cx, rv_array *const *args, int count, void *user);
RV_API rv_fn *rv_callback(rv_ctx *cx, rv_value_callback *call, void *user, void (*release)(void *user));

/* The fast kind works element by element on runs: out[i] = f(in[0][i], in[1][i], ...). */
typedef struct rv_block_fn {
    /* Returns NULL, or a message to fail with. It must not use the context. */
    const char *(*call)(void *out, const void *const *in, size_t count, void *user);
    int arity;      /* 1 to 8 */
    rv_dtype input; /* arguments are converted to this; a value that it cannot hold is an error */
    rv_dtype output;
    void *user;
    void (*release)(void *user);
} rv_block_fn;
RV_API rv_fn *rv_block_callback(rv_ctx *cx, const rv_block_fn *callback);

/* A field for rv_record that stands for load(), which is called each time that the field is read. */
RV_API rv_array *rv_lazy(rv_ctx *cx, rv_fn *load);

#endif
