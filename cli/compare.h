/* Comparing two values element by element, for ravel diff. */
#pragma once

#include "report.h"

typedef struct place {
    int depth;
    int64_t indices[RV_MAX_RANK];
} place;

typedef struct worst {
    long double error, a, b;
    place where;
} worst;

typedef struct tally {
    double rtol, atol;
    int64_t size, differing;
    place first;        /* of the elements that differ */
    int64_t not_finite; /* those of them with a NaN or an infinity, which would hide the other errors */
    place first_not_finite;
    worst absolute, relative; /* these are over the pairs that are both finite */
    long double product, a_squares, b_squares;
} tally;

/* Adds the elements of a and b, of one shape, to the tally. They agree if |a - b| <= atol + rtol * |b|, or are both
 * NaN. Where ragged values part in structure, that counts as one element that differs. */
void compare_values(rv_ctx *cx, rv_array *a, rv_array *b, tally *sums);

bool same_dims(rv_array *a, rv_array *b);
