/* Singular values, and the pseudo-inverse. QR first reduces an oblong matrix to a square. Reflections from both sides
 * make that bidiagonal, with one pass over it for each pair, and the QR iteration does the rest. */
#include "ops/linalg/band.h"
#include "ops/linalg/reflections.h"

#include <string.h>

/* The pass that applies a pair of reflections also multiplies m by the next column. The next u is that column, scaled
 * and with another first element, so y = m' u needs no pass of its own. `spare` has three rows. */
static bool make_bidiagonal(rv_ctx *cx, rv_grid m, const rv_band *band, rv_grid left, rv_grid right, rv_grid spare) {
    const rv_factor_kernels *kernels = rv_factor_for(cx->isa);
    const int64_t size = band->size;
    double *y = rv_grid_row(spare, 0), *sums = rv_grid_row(spare, 1), *zeros = rv_grid_row(spare, 2);
    kernels->update_general(m, 0, size, zeros, zeros, zeros, left.data, sums);
    for (int64_t k = 0; k < size; k++) {
        const int64_t start = rv_line_start(k), length = rv_whole_lines(size) - start;
        double *u = rv_grid_row(left, k), *v = rv_grid_row(right, k), *row = rv_grid_row(m, k);
        const rv_reflected column = rv_make_reflection(cx, u, k, size);
        band->diagonal[k] = column.pivot;
        if (k == size - 1) break;
        kernels->scale(y + start, sums + start, length, column.scale);
        rv_add_multiple(cx, y + start, u[k], row + start, length);
        memcpy(v + start, row + start, (size_t)length * sizeof(double));
        rv_add_multiple(cx, v + start, -u[k], y + start, length);
        band->beside[k] = rv_make_reflection(cx, v, k + 1, size).pivot;
        memset(sums + start, 0, (size_t)length * sizeof(double));
        kernels->update_general(m, k + 1, size, u, y, v, rv_grid_row(left, k + 1), sums);
        if (k % RV_LINE == RV_LINE - 1 && !rv_proceed(cx)) return false;
    }
    return true;
}

/* m times `scale` is left' diag(values) right. */
typedef struct svd {
    int64_t size;
    double scale, *values;
    rv_grid left, right;
} svd;

/* `square` is followed by a line of rows of zeros. */
static bool decompose_square(rv_ctx *cx, rv_problem *problem, rv_grid square, bool has_vectors, svd *found) {
    const int64_t size = found->size, padded = size + RV_LINE;
    const rv_grid left = rv_new_grid(cx, size, padded), right = rv_new_grid(cx, size, size),
                  spare = rv_new_grid(cx, 5, padded);
    if (!spare.data) return false;
    rv_band band = {false, size, rv_grid_row(spare, 3), rv_grid_row(spare, 4), {0}, {0}};
    if (!make_bidiagonal(cx, square, &band, left, right, spare)) return false;
    if (has_vectors) {
        found->left = band.left = rv_form_q(cx, (rv_reflections){left, size, size});
        found->right = band.right = rv_form_q(cx, (rv_reflections){right, size, size});
    }
    found->values = band.diagonal;
    return !rv_failed(cx) && rv_diagonalise(cx, problem, &band);
}

/* A tall matrix is done as its transpose. */
static bool decompose(rv_ctx *cx, rv_problem *problem, bool has_vectors, svd *found) {
    const bool tall = problem->rows > problem->columns;
    const int64_t size = tall ? problem->columns : problem->rows, length = tall ? problem->rows : problem->columns;
    const rv_grid square = rv_new_grid(cx, size + RV_LINE, size),
                  wide = length > size ? rv_new_grid(cx, size, length) : square;
    const rv_reflections q = {wide, size, length};
    *found = (svd){size, rv_scale_for(problem->greatest, 0), NULL, {0}, {0}};
    if (!wide.data) return false;
    if (tall) rv_copy_grid(cx, wide, rv_grid_transposed(problem->m), size, length);
    rv_scale_grid(cx, wide, tall ? wide : problem->m, size, length, found->scale);
    if (length > size && !rv_triangulate(cx, q, size, square)) return false;
    if (!decompose_square(cx, problem, square, has_vectors, found)) return false;
    if (!has_vectors || length == size) return true;
    const rv_grid longer = rv_new_grid(cx, size, length);
    if (!longer.data) return false;
    rv_copy_grid(cx, longer, rv_grid_matrix(found->right), size, size);
    found->right = tall ? found->left : longer;
    if (tall) found->left = longer;
    return rv_reflect_back(cx, q, longer, size);
}

void rv_find_svd(rv_ctx *cx, rv_problem *problem) {
    const rv_factor_kernels *kernels = rv_factor_for(cx->isa);
    const rv_grid u = problem->results[1], vt = problem->results[2];
    svd found;
    if (!decompose(cx, problem, u.data != NULL, &found)) return;
    kernels->scale(problem->results[0].data, found.values, found.size, 1 / found.scale);
    if (!u.data) return;
    for (int64_t k = 0; k < found.size; k++) {
        double *left = rv_grid_row(found.left, k), *right = rv_grid_row(found.right, k);
        const double sign = rv_settled_sign(cx, right, problem->columns);
        kernels->scale(left, left, problem->rows, sign);
        kernels->scale(rv_grid_row(vt, k), right, problem->columns, sign);
    }
    rv_copy_grid(cx, u, rv_grid_transposed(found.left), problem->rows, found.size);
}

void rv_find_pinv(rv_ctx *cx, rv_problem *problem) {
    const rv_grid inverse = problem->results[0];
    svd found;
    if (!decompose(cx, problem, true, &found)) return;
    for (int64_t k = 0; k < found.size; k++) {
        double *vector = rv_grid_row(found.right, k), value = found.values[k];
        rv_factor_for(cx->isa)->scale(vector, vector, problem->columns,
                                      value > found.values[0] * problem->tolerance ? 1 / value : 0);
    }
    if (rv_multiply_grids(cx, inverse, false, rv_grid_transposed(found.right), rv_grid_matrix(found.left),
                          problem->columns, found.size, problem->rows))
        rv_factor_for(cx->isa)->scale(inverse.data, inverse.data, problem->rows * problem->columns, found.scale);
}
