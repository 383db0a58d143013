/* The table's functions of linear algebra. */
#include "ops/row.h"

#define GROUP "Linear algebra"

static const rv_row rows[] = {
    {{"invertMatrix", GROUP, "m",
      "The inverse, or the least-squares inverse of a tall m. A singular matrix is an error.",
      "invertMatrix([[2, 2], [2, 4]])", "[[1.0, -0.5], [-0.5, 0.5]]"},
     .of_one = rv_invert_matrix},
    {{"solveMatrix", GROUP, "m, b", "The x for which matmul(m, x) is b, by least squares for a tall m.",
      "solveMatrix([[2, 0], [0, 4]], [1, 8])", "[0.5, 2.0]"},
     .of_two = rv_solve_matrix},
    {{"det", GROUP, "m", "The determinant.", "det([[4, 1], [1, 3]])", "11.0"}, .of_one = rv_det},
    {{"slogdet", GROUP, "m",
      "{sign, logabsdet}: the determinant's sign and the logarithm of its magnitude, which does not overflow.",
      "slogdet([[0, 1], [1, 0]])", "{\"sign\": -1.0, \"logabsdet\": 0.0}"},
     .of_one = rv_slogdet},
    {{"cholesky", GROUP, "m",
      "The lower triangular l for which matmul(l, T(l)) is m, which must be symmetric and positive definite.",
      "cholesky([[4, 2], [2, 10]])", "[[2.0, 0.0], [1.0, 3.0]]"},
     .of_one = rv_cholesky},
    {{"qr", GROUP, "m",
      "{q, r}, whose product is m. The columns of q are orthonormal, and r is upper triangular. Both are reduced.",
      "qr([[3], [4]]).r", "[[-5.0]]"},
     .of_one = rv_qr},
    {{"eigh", GROUP, "m",
      "{values, vectors} of a symmetric m. The eigenvalues ascend, and the eigenvectors are columns.",
      "eigh([[3, 0], [0, 2]])", "{\"values\": [2.0, 3.0], \"vectors\": [[0.0, 1.0], [1.0, 0.0]]}"},
     .of_one = rv_eigh},
    {{"eigvalsh", GROUP, "m", "The eigenvalues of a symmetric m, in ascending order.", "eigvalsh([[2, 1], [1, 2]])",
      "[1.0, 3.0]"},
     .of_one = rv_eigvalsh},
    {{"svd", GROUP, "m", "{u, s, vt}, reduced, for which matmul(u * s, vt) is m. The singular values s descend.",
      "svd([[3, 0], [0, -2]])",
      "{\"u\": [[1.0, 0.0], [0.0, -1.0]], \"s\": [3.0, 2.0], \"vt\": [[1.0, 0.0], [0.0, 1.0]]}"},
     .of_one = rv_svd},
    {{"svdvals", GROUP, "m", "The singular values, in descending order.", "svdvals([[3, 0], [4, 0]])", "[5.0, 0.0]"},
     .of_one = rv_svdvals},
    {{"pinv", GROUP, "m, rtol=null",
      "The pseudo-inverse of any matrix. Singular values up to rtol times the greatest count as 0; by default, those "
      "that are only rounding.",
      "pinv([[2, 0, 0], [0, 0, 0]])", "[[0.5, 0.0], [0.0, 0.0], [0.0, 0.0]]"},
     .of_two = rv_pinv},
    {{"matrixRank", GROUP, "m, rtol=null",
      "How many singular values exceed rtol times the greatest. By default, rtol is the longer side times the dtype's "
      "epsilon.",
      "matrixRank([[1, 2], [2, 4]])", "1"},
     .of_two = rv_matrix_rank},
};

const rv_row_group rv_linalg_rows = {rows, RV_COUNT(rows)};
