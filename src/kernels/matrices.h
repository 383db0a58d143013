/* Kernels for matrices too small to fill a vector with a row. */
#pragma once

#include "kernels/dispatch.h"
#include "kernels/move.h"

/* What is done to each matrix m of a batch. The results are listed in order. */
typedef enum rv_matrix_task {
    RV_TASK_SOLVE,       /* x, where m x = b. With no b, the inverse. */
    RV_TASK_DETERMINANT, /* the determinant; or else its sign and the logarithm of its magnitude */
    RV_TASK_CHOLESKY,    /* the lower factor */
    RV_TASK_QR,          /* q, r */
    RV_TASK_EIGEN,       /* values, and optionally vectors */
    RV_TASK_SVD,         /* s, and optionally u and vt */
    RV_TASK_PINV,        /* the pseudo-inverse */
    RV_TASK_COUNT
} rv_matrix_task;

/* Whether a task sweeps its matrix until it converges. */
static inline bool rv_iterates(rv_matrix_task task) {
    return task == RV_TASK_EIGEN || task == RV_TASK_SVD || task == RV_TASK_PINV;
}

/* Each array is a run of row-major matrices, in f32 or f64. The work is in f64. No size is 0. */
typedef struct rv_matrix_batch {
    rv_matrix_task task;
    int64_t rows, columns, sides; /* m is [rows, columns], and b is [rows, sides] */
    const void *m, *b;
    void *results[3]; /* NULL where one is not wanted */
    rv_dtype m_type, b_type, result_type;
    /* Beside the greatest of its kind: the pivot that means singular, the asymmetry that is allowed, or the singular
     * value that counts as 0. */
    double tolerance;
} rv_matrix_batch;

typedef enum rv_flaw {
    RV_NO_FLAW,
    RV_NOT_FINITE,
    RV_SINGULAR,
    RV_NOT_SYMMETRIC,
    RV_NOT_POSITIVE,
    RV_NOT_CONVERGED
} rv_flaw;

/* Why a matrix has no result. */
typedef struct rv_matrix_fault {
    rv_flaw flaw;
    int64_t matrix, column;
} rv_matrix_fault;

/* A vector's sign makes the first of its greatest elements positive. Those within this factor count as equal. */
#define RV_SIGN_TIE (1 + 0x1p-30)

/* A pivot whose square is under this many tolerances may be rounding that the columns before it have magnified. */
#define RV_DOUBTFUL_PIVOT 64.0

/* A determinant scales its rows to this power of two, so that their small elements survive until the columns are
 * scaled. */
enum { RV_DETERMINANT_ROWS = 500 };

enum {
    RV_SMALL_SIDE = 8,  /* the most rows and columns for `invert`, and the greatest depth for `multiply` */
    RV_LANE_SIDE = 16,  /* the longest that the shorter side may be for `across`, but for Cholesky */
    RV_LANE_AREAS = 4,  /* its workspace has this many matrices, of RV_LANE_BYTES for each element, */
    RV_LANE_BYTES = 64, /* each with RV_SMALL_SIDE elements to spare */
};

/* out[i] = a[i] b[i]. Each product is row-major, and follows the one before it. Elements are aligned. */
typedef struct rv_small_products {
    void *out;
    rv_plane a, b;
    int64_t a_step, b_step; /* bytes from one matrix to the next */
    int64_t count, rows, depth, columns;
} rv_small_products;

typedef struct rv_matrices_kernels {
    /* Does matrices [begin, end), each in a lane of its own, up to the first fault. `area` is the elements in each
     * matrix of the workspace. */
    rv_matrix_fault (*across)(const rv_matrix_batch *batch, int64_t begin, int64_t end, void *workspace, int64_t area);
    /* One square matrix with aligned elements. False, with `out` unspecified, unless it is plainly not singular. */
    bool (*invert)(void *out, const rv_plane *m, int64_t size, rv_dtype dtype);
    /* For f32, then f64. */
    void (*multiply[2])(const rv_small_products *products);
} rv_matrices_kernels;
RV_DECLARE_KERNELS(matrices)
