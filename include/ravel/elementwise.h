/* Element-wise functions. They broadcast as in NumPy; ragged data combines with an atom or with its own structure. */
#ifndef RAVEL_ELEMENTWISE_H
#define RAVEL_ELEMENTWISE_H

#include <ravel/function.h>

/* Any built-in by its number. */
RV_API rv_array *rv_elementwise(rv_ctx *cx, rv_op op, rv_array *const *args, int count);

/* Arithmetic widens first: integers under 32 bits to i32, u32 to i64, and 16-bit floats to f32. A result that does not
 * fit is an error. rv_mod takes the divisor's sign. */
RV_API rv_array *rv_add(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_sub(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_mul(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_mod(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_pow(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_floor_div(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_shift_left(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_shift_right(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_neg(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_abs(rv_ctx *cx, rv_array *x);

/* These give the common type. NaN propagates through rv_min, rv_max and rv_clip. */
RV_API rv_array *rv_min(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_max(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_bit_and(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_bit_or(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_bit_xor(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_bit_not(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_sign(rv_ctx *cx, rv_array *x);
/* A NULL bound is left out. */
RV_API rv_array *rv_clip(rv_ctx *cx, rv_array *x, rv_array *low, rv_array *high);
RV_API rv_array *rv_where(rv_ctx *cx, rv_array *condition, rv_array *a, rv_array *b);

/* These give bools. Comparisons are exact between any two numeric types, and order strings by code point. */
RV_API rv_array *rv_eq(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_ne(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_lt(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_le(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_gt(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_ge(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_and(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_or(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_xor(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_not(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_is_nan(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_is_finite(rv_ctx *cx, rv_array *x);
/* Whether a is within atol + rtol * abs(b) of b. */
RV_API rv_array *rv_is_close(rv_ctx *cx, rv_array *a, rv_array *b, double rtol, double atol);
RV_API rv_array *rv_sign_bit(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_is_inf(rv_ctx *cx, rv_array *x);

/* These keep the dtype. rv_round sends ties to even. */
RV_API rv_array *rv_floor(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_ceil(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_trunc(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_round(rv_ctx *cx, rv_array *x);

/* These give f64 for integers, and f32 for 16-bit floats. */
RV_API rv_array *rv_div(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_atan2(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_sqrt(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_exp(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_log(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_log2(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_log10(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_sin(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_cos(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_tan(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_tanh(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_sigmoid(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_asin(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_acos(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_atan(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_sinh(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_cosh(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_asinh(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_acosh(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_atanh(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_expm1(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_log1p(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_erf(rv_ctx *cx, rv_array *x);
RV_API rv_array *rv_hypot(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_log_add_exp(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_copy_sign(rv_ctx *cx, rv_array *a, rv_array *b);
RV_API rv_array *rv_next_after(rv_ctx *cx, rv_array *a, rv_array *b);

/* To an integer type: truncates toward zero and saturates, with NaN as 0. To a float: rounds to nearest even. */
RV_API rv_array *rv_cast(rv_ctx *cx, rv_array *x, rv_dtype dtype);
/* The same bytes as another dtype. A different width rescales the last axis. */
RV_API rv_array *rv_bitcast(rv_ctx *cx, rv_array *x, rv_dtype dtype);

#endif
