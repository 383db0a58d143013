/* Linear algebra. The last two axes of m are a matrix, and those before them are a batch. Results are f32 for floats of
 * 32 bits or fewer, and otherwise f64. A matrix that holds NaN or an infinity is an error, but its determinant is NaN.
 */
#ifndef RAVEL_LINALG_H
#define RAVEL_LINALG_H

#include <ravel/array.h>

/* Pivoted, or least squares by QR for a tall m. A singular matrix is an error. */
RV_API rv_array *rv_invert_matrix(rv_ctx *cx, rv_array *m);
RV_API rv_array *rv_solve_matrix(rv_ctx *cx, rv_array *m, rv_array *b);

/* These two keep integers, as rv_sum and rv_matmul do. A negative n inverts. */
RV_API rv_array *rv_trace(rv_ctx *cx, rv_array *m, int64_t offset);
RV_API rv_array *rv_matrix_power(rv_ctx *cx, rv_array *m, int64_t n);

RV_API rv_array *rv_det(rv_ctx *cx, rv_array *m);
/* The record {sign, logabsdet}, which does not overflow. */
RV_API rv_array *rv_slogdet(rv_ctx *cx, rv_array *m);

/* The lower factor of a symmetric, positive definite m. */
RV_API rv_array *rv_cholesky(rv_ctx *cx, rv_array *m);
/* The record {q, r}, reduced. */
RV_API rv_array *rv_qr(rv_ctx *cx, rv_array *m);

/* The record {values, vectors} of a symmetric m. The values ascend, and the vectors are columns. */
RV_API rv_array *rv_eigh(rv_ctx *cx, rv_array *m);
RV_API rv_array *rv_eigvalsh(rv_ctx *cx, rv_array *m);

/* The record {u, s, vt}, reduced. The values descend. */
RV_API rv_array *rv_svd(rv_ctx *cx, rv_array *m);
RV_API rv_array *rv_svdvals(rv_ctx *cx, rv_array *m);
/* A singular value of at most `rtol` times the greatest counts as 0. NULL stands for the level of rounding. */
RV_API rv_array *rv_pinv(rv_ctx *cx, rv_array *m, rv_array *rtol);
RV_API rv_array *rv_matrix_rank(rv_ctx *cx, rv_array *m, rv_array *rtol);

#endif
