/* Householder reflections I - u u'. Columns are held as rows, so that every vector is a run. */
#pragma once

#include "ops/linalg/grid.h"

/* Row i of `vectors` is a u with zeros before column i, at least. Q is their product, in order. */
typedef struct rv_reflections {
    rv_grid vectors;
    int64_t count, length;
} rv_reflections;

typedef struct rv_reflected {
    double pivot; /* what is left at the start, with LAPACK's sign */
    double scale; /* the rest of u is the rest of x times this */
} rv_reflected;

/* Turns x into the u that clears it after `start`, or into zeros if that is clear already. Its squares must not
 * overflow, and those under 2^-600 count as 0. */
rv_reflected rv_make_reflection(const rv_ctx *cx, double *x, int64_t start, int64_t length);

/* QR of the transpose of the first `rows` rows of q's grid, whose first q.count rows become the vectors. `lower` gets
 * the transpose of R for those, and the later rows are multiplied by Q. */
bool rv_triangulate(rv_ctx *cx, rv_reflections q, int64_t rows, rv_grid lower);

/* Multiplies each row by the transpose of Q. */
bool rv_reflect_back(rv_ctx *cx, rv_reflections q, rv_grid targets, int64_t rows);
/* The first q.count rows of that transpose, in a new grid. Its data is NULL after an error. */
rv_grid rv_form_q(rv_ctx *cx, rv_reflections q);
