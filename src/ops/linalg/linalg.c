/* The public functions of linear algebra: their shapes, dtypes and tolerances. As in NumPy, the work is in f64 whatever
 * the result's type, and leading axes are a batch. */
#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/view.h"
#include "ops/linalg/batch.h"
#include "ops/product/multiply.h"

#include <float.h>
#include <math.h>
#include <ravel/linalg.h>

typedef enum proportions { ANY_MATRIX, SQUARE, SQUARE_OR_TALL } proportions;

static int64_t rows_of(const rv_array *m) { return m->shape[m->rank - 2]; }
static int64_t columns_of(const rv_array *m) { return m->shape[m->rank - 1]; }
static int64_t shorter_side(const rv_array *m) { return rv_lesser(rows_of(m), columns_of(m)); }
static double longer_side(const rv_array *m) { return (double)rv_greater(rows_of(m), columns_of(m)); }
static bool is_single(const rv_array *m) { return rv_real_type(m->dtype) == RV_F32; }
static double epsilon_of(const rv_array *m) { return is_single(m) ? FLT_EPSILON : DBL_EPSILON; }

static rv_result_shape vector_of(int64_t length) { return (rv_result_shape){true, 1, {length}}; }
static rv_result_shape matrix_of(int64_t rows, int64_t columns) { return (rv_result_shape){true, 2, {rows, columns}}; }

/* The argument as numbers, or NULL with an error. */
__attribute__((noinline)) static rv_array *matrices(rv_ctx *cx, rv_array *m, proportions needed) {
    static const char *const words[] = {[ANY_MATRIX] = "", [SQUARE] = "square ", [SQUARE_OR_TALL] = "square or tall "};
    if (!rv_given(cx, m)) return NULL;
    if (!rv_is_dense(m)) m = rv_numbers(cx, m);
    if (!m) return NULL;
    if (m->rank >= 2 && (needed == ANY_MATRIX || rows_of(m) == columns_of(m) ||
                         (needed == SQUARE_OR_TALL && rows_of(m) > columns_of(m))))
        return m;
    return rv_fail(cx, RV_ERROR_SHAPE, "needs a %smatrix, got %s", words[needed], rv_describe(m).text);
}

static rv_request request_for(rv_matrix_task task, rv_method *method, rv_array *m, double tolerance) {
    return (rv_request){task, method, m, .tolerance = tolerance, .dtype = rv_real_type(m->dtype)};
}

__attribute__((noinline)) static rv_array *only_result(rv_ctx *cx, rv_request request, rv_result_shape shape) {
    rv_array *results[3];
    request.shapes[0] = shape;
    return rv_run_batch(cx, &request, results) ? results[0] : NULL;
}

/* Runs a function of one matrix in its frame. */
__attribute__((noinline)) static rv_array *
call(rv_ctx *cx, const char *name, rv_array *(*function)(rv_ctx *, rv_array *), rv_array *m, proportions needed) {
    rv_frame frame = rv_enter(cx, name);
    m = matrices(cx, m, needed);
    return rv_leave(cx, frame, m ? function(cx, m) : NULL);
}

/* A pivot is noise if rounding could have left it in the data, or the work could have added it. */
static rv_request system_request(rv_array *m) {
    const double rows = (double)rows_of(m), columns = (double)columns_of(m);
    const double in_data = is_single(m) ? sqrt(rows * columns) * FLT_EPSILON : 0;
    return request_for(RV_TASK_SOLVE, rows == columns ? rv_solve_by_lu : rv_solve_by_qr, m,
                       fmax(in_data, 4 * rows * DBL_EPSILON));
}

/* One small matrix of floats is read where it lies. NULL leaves it to the general route. */
static rv_array *invert_directly(rv_ctx *cx, rv_array *m) {
    const int64_t size = m->shape[0];
    if (size != m->shape[1] || size == 0 || size > RV_SMALL_SIDE || !rv_has_plain_floats(m)) return NULL;
    rv_array *inverse = rv_new(cx, m->dtype, 2, m->shape);
    const rv_matrices_kernels *kernels = rv_matrices_for(rv_isa_unless_short(cx->isa, size <= RV_SMALL_SIDE / 2));
    const rv_plane plane = {m->data, m->strides[0], m->strides[1]};
    return inverse && kernels->invert(inverse->data, &plane, size, m->dtype) ? inverse : NULL;
}

static rv_array *invert(rv_ctx *cx, rv_array *m) {
    rv_array *inverse = m->rank == 2 ? invert_directly(cx, m) : NULL;
    return inverse ? inverse : only_result(cx, system_request(m), matrix_of(columns_of(m), rows_of(m)));
}

rv_array *rv_invert_matrix(rv_ctx *cx, rv_array *m) { return call(cx, "invertMatrix", invert, m, SQUARE_OR_TALL); }

static rv_array *solve(rv_ctx *cx, rv_array *m, rv_array *b) {
    if (!m || !b) return NULL;
    if (rv_is_atom(b) || b->shape[b->rank > 1 ? b->rank - 2 : 0] != rows_of(m))
        return rv_fail(cx, RV_ERROR_SHAPE, "the matrix %s and the right side %s must have as many rows",
                       rv_describe_shape(m).text, rv_describe_shape(b).text);
    rv_array *both[] = {m, b->rank == 1 ? rv_expanded(cx, b, 1, 1) : b};
    rv_dims batch;
    if (!rv_stretch_batches(cx, both, &batch)) return NULL;
    rv_request request = system_request(both[0]);
    request.b = both[1];
    request.dtype = rv_real_type(rv_common_type((rv_array *[]){m, b}, 2));
    return only_result(cx, request, b->rank == 1 ? vector_of(columns_of(m)) : matrix_of(columns_of(m), columns_of(b)));
}

rv_array *rv_solve_matrix(rv_ctx *cx, rv_array *m, rv_array *b) {
    rv_frame frame = rv_enter(cx, "solveMatrix");
    m = matrices(cx, m, SQUARE_OR_TALL);
    return rv_leave(cx, frame, solve(cx, m, rv_numbers(cx, b)));
}

/* Results [first, end) of the determinant's task. That of an empty matrix is 1. */
static bool find_determinants(rv_ctx *cx, rv_array *m, int first, int end, rv_array *results[3]) {
    static const double of_nothing[] = {1, 1, 0};
    rv_request request = request_for(RV_TASK_DETERMINANT, rv_determinant_by_lu, m, 0);
    for (int k = first; k < end; k++) request.shapes[k].wanted = true;
    if (!rv_run_batch(cx, &request, results)) return false;
    for (int k = first; k < end && m->size == 0; k++)
        results[k] = rv_as(
            cx,
            rv_stretched(cx, rv_as(cx, rv_scalar(cx, RV_F64, &of_nothing[k]), request.dtype), m->rank - 2, m->shape),
            request.dtype);
    return !rv_failed(cx);
}

static rv_array *det(rv_ctx *cx, rv_array *m) {
    rv_array *results[3];
    return find_determinants(cx, m, 0, 1, results) ? results[0] : NULL;
}

static rv_array *slogdet(rv_ctx *cx, rv_array *m) {
    rv_array *results[3];
    return find_determinants(cx, m, 1, 3, results)
               ? rv_record(cx, (const char *[]){"sign", "logabsdet"}, results + 1, 2)
               : NULL;
}

rv_array *rv_det(rv_ctx *cx, rv_array *m) { return call(cx, "det", det, m, SQUARE); }
rv_array *rv_slogdet(rv_ctx *cx, rv_array *m) { return call(cx, "slogdet", slogdet, m, SQUARE); }

/* About the cube root of epsilon: far more than rounding leaves in a covariance or its inverse. */
static double allowed_asymmetry(const rv_array *m) { return is_single(m) ? 5e-3 : 1e-5; }

static rv_array *cholesky(rv_ctx *cx, rv_array *m) {
    return only_result(cx, request_for(RV_TASK_CHOLESKY, rv_factor_cholesky, m, allowed_asymmetry(m)),
                       matrix_of(rows_of(m), rows_of(m)));
}

rv_array *rv_cholesky(rv_ctx *cx, rv_array *m) { return call(cx, "cholesky", cholesky, m, SQUARE); }

static rv_array *qr(rv_ctx *cx, rv_array *m) {
    rv_array *results[3];
    rv_request request = request_for(RV_TASK_QR, rv_factor_qr, m, 0);
    request.shapes[0] = matrix_of(rows_of(m), shorter_side(m));
    request.shapes[1] = matrix_of(shorter_side(m), columns_of(m));
    return rv_run_batch(cx, &request, results) ? rv_record(cx, (const char *[]){"q", "r"}, results, 2) : NULL;
}

rv_array *rv_qr(rv_ctx *cx, rv_array *m) { return call(cx, "qr", qr, m, ANY_MATRIX); }

static rv_request eigen_request(rv_array *m) {
    return request_for(RV_TASK_EIGEN, rv_find_eigen, m, allowed_asymmetry(m));
}

static rv_array *eigvalsh(rv_ctx *cx, rv_array *m) { return only_result(cx, eigen_request(m), vector_of(rows_of(m))); }

static rv_array *eigh(rv_ctx *cx, rv_array *m) {
    rv_array *results[3];
    rv_request request = eigen_request(m);
    request.shapes[0] = vector_of(rows_of(m));
    request.shapes[1] = matrix_of(rows_of(m), rows_of(m));
    return rv_run_batch(cx, &request, results) ? rv_record(cx, (const char *[]){"values", "vectors"}, results, 2)
                                               : NULL;
}

rv_array *rv_eigvalsh(rv_ctx *cx, rv_array *m) { return call(cx, "eigvalsh", eigvalsh, m, SQUARE); }
rv_array *rv_eigh(rv_ctx *cx, rv_array *m) { return call(cx, "eigh", eigh, m, SQUARE); }

static rv_request svd_request(rv_array *m) { return request_for(RV_TASK_SVD, rv_find_svd, m, 0); }

static rv_array *svdvals(rv_ctx *cx, rv_array *m) {
    return only_result(cx, svd_request(m), vector_of(shorter_side(m)));
}

static rv_array *svd(rv_ctx *cx, rv_array *m) {
    rv_array *results[3];
    rv_request request = svd_request(m);
    request.shapes[0] = vector_of(shorter_side(m));
    request.shapes[1] = matrix_of(rows_of(m), shorter_side(m));
    request.shapes[2] = matrix_of(shorter_side(m), columns_of(m));
    if (!rv_run_batch(cx, &request, results)) return NULL;
    return rv_record(cx, (const char *[]){"u", "s", "vt"}, (rv_array *[]){results[1], results[0], results[2]}, 3);
}

rv_array *rv_svdvals(rv_ctx *cx, rv_array *m) { return call(cx, "svdvals", svdvals, m, ANY_MATRIX); }
rv_array *rv_svd(rv_ctx *cx, rv_array *m) { return call(cx, "svd", svd, m, ANY_MATRIX); }

static double tolerance_from(rv_ctx *cx, rv_array *rtol, double otherwise) {
    const double tolerance = rv_is_absent(rtol) ? otherwise : rv_to_float(cx, rtol);
    if (!(tolerance >= 0)) rv_fail(cx, RV_ERROR_VALUE, "rtol must be 0 or more, got %g", tolerance);
    return tolerance;
}

/* The rounding in the data does not grow with the longer side, so a long f32 matrix keeps its small singular values. */
static rv_array *pinv(rv_ctx *cx, rv_array *m, rv_array *rtol) {
    const double noise = fmax((double)shorter_side(m) * epsilon_of(m), fmax(longer_side(m) * DBL_EPSILON, 1e-15));
    const double tolerance = tolerance_from(cx, rtol, noise);
    return only_result(cx, request_for(RV_TASK_PINV, rv_find_pinv, m, tolerance), matrix_of(columns_of(m), rows_of(m)));
}

rv_array *rv_pinv(rv_ctx *cx, rv_array *m, rv_array *rtol) {
    rv_frame frame = rv_enter(cx, "pinv");
    m = matrices(cx, m, ANY_MATRIX);
    return rv_leave(cx, frame, m ? pinv(cx, m, rtol) : NULL);
}

static rv_array *matrix_rank(rv_ctx *cx, rv_array *m, rv_array *rtol) {
    const double tolerance = tolerance_from(cx, rtol, longer_side(m) * epsilon_of(m));
    const int64_t size = shorter_side(m);
    rv_request request = svd_request(m);
    request.dtype = RV_F64;
    const rv_array *values = only_result(cx, request, vector_of(size));
    rv_array *ranks = rv_new(cx, RV_I64, m->rank - 2, m->shape);
    for (int64_t i = 0; ranks && i < ranks->size; i++) {
        const double *s = (const double *)values->data + i * size;
        int64_t rank = 0;
        while (rank < size && s[rank] > fmin(s[0], DBL_MAX) * tolerance) rank++;
        ((int64_t *)ranks->data)[i] = rank;
    }
    return ranks;
}

rv_array *rv_matrix_rank(rv_ctx *cx, rv_array *m, rv_array *rtol) {
    rv_frame frame = rv_enter(cx, "matrixRank");
    m = matrices(cx, m, ANY_MATRIX);
    return rv_leave(cx, frame, m ? matrix_rank(cx, m, rtol) : NULL);
}
