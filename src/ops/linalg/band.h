/* The implicit QR iteration, which makes a symmetric tridiagonal or an upper bidiagonal matrix diagonal. */
#pragma once

#include "ops/linalg/batch.h"

typedef struct rv_band {
    bool symmetric;
    int64_t size;
    double *diagonal, *beside; /* of a matrix that was scaled to near 1 */
    /* Square, with a vector in each row, or with no data. A symmetric matrix has only the right ones. */
    rv_grid left, right;
} rv_band;

/* Leaves eigenvalues in ascending order, or singular values in descending order, and their vectors with them. */
bool rv_diagonalise(rv_ctx *cx, rv_problem *problem, const rv_band *band);

/* 1 or -1: the factor that gives a vector its settled sign. */
double rv_settled_sign(const rv_ctx *cx, const double *vector, int64_t length);
