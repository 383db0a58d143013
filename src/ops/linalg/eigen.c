/* Eigenvalues of a symmetric matrix. Reflections make it tridiagonal, with one pass over half of it for each: the pass
 * that applies one reflection also multiplies by the next. The QR iteration does the rest. */
#include "ops/linalg/band.h"
#include "ops/linalg/reflections.h"

#include <string.h>

/* With p = m v and w = p - (v' p / 2) v, reflecting both sides takes v w' + w v' from m. `spare` has three rows. */
static bool make_tridiagonal(rv_ctx *cx, rv_grid m, const rv_band *band, rv_grid vectors, rv_grid spare) {
    const rv_factor_kernels *kernels = rv_factor_for(cx->isa);
    const int64_t size = band->size;
    double *u = rv_grid_row(spare, 2), *w = u;
    for (int64_t k = 0; k < size; k++) {
        const int64_t start = rv_line_start(k), length = rv_whole_lines(size) - start;
        double *v = rv_grid_row(vectors, k), *p = rv_grid_row(spare, k % 2);
        memcpy(v + start, rv_grid_row(m, k) + start, (size_t)length * sizeof(double));
        rv_add_multiple(cx, v + start, -u[k], w + start, length);
        rv_add_multiple(cx, v + start, -w[k], u + start, length);
        band->diagonal[k] = v[k];
        if (k == size - 1) {
            memset(v + start, 0, RV_LINE * sizeof(double));
            break;
        }
        band->beside[k] = rv_make_reflection(cx, v, k + 1, size).pivot;
        memset(p + start, 0, (size_t)length * sizeof(double));
        kernels->update_symmetric(m, k + 1, size, u, w, v, p);
        rv_add_multiple(cx, p + start, -kernels->dot(v + start, p + start, length) / 2, v + start, length);
        u = v, w = p;
        if (k % RV_LINE == RV_LINE - 1 && !rv_proceed(cx)) return false;
    }
    return true;
}

void rv_find_eigen(rv_ctx *cx, rv_problem *problem) {
    const int64_t size = problem->rows;
    const double scale = rv_scale_for(problem->greatest, 0);
    const rv_grid m = rv_load_symmetric(cx, problem, rv_whole_lines(size));
    if (!m.data) return;
    rv_scale_grid(cx, m, m, size, size, scale);
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = rv_line_start(i); j < i; j++) rv_grid_row(m, i)[j] = rv_grid_row(m, j)[i];
    const rv_grid vectors = rv_new_grid(cx, size, size), spare = rv_new_grid(cx, 5, size);
    if (!spare.data) return;
    rv_band band = {true, size, rv_grid_row(spare, 3), rv_grid_row(spare, 4), {0}, {0}};
    if (!make_tridiagonal(cx, m, &band, vectors, spare)) return;
    if (problem->results[1].data) band.right = rv_form_q(cx, (rv_reflections){vectors, size, size});
    if (rv_failed(cx) || !rv_diagonalise(cx, problem, &band)) return;
    rv_factor_for(cx->isa)->scale(problem->results[0].data, band.diagonal, size, 1 / scale);
    if (!band.right.data) return;
    for (int64_t i = 0; i < size; i++) {
        double *vector = rv_grid_row(band.right, i);
        rv_factor_for(cx->isa)->scale(vector, vector, size, rv_settled_sign(cx, vector, size));
    }
    rv_copy_grid(cx, problem->results[1], rv_grid_transposed(band.right), size, size);
}
