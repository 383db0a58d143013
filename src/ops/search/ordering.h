/* The order of any two values, for the functions that sort and search. */
#pragma once

#include "array/value.h"

#include <math.h>

static inline bool rv_number_is_nan(rv_number number) { return number.type == RV_F64 && isnan(number.f); }
static inline bool rv_atom_is_nan(const rv_array *atom) {
    return rv_is_dense(atom) && rv_number_is_nan(rv_load_number(atom->data, atom->dtype));
}

/* -1, 0 or 1. NaN comes last, even when `descending`. */
static inline int rv_order_numbers(rv_number a, rv_number b, bool descending) {
    if (rv_number_is_nan(a) || rv_number_is_nan(b)) return rv_number_is_nan(a) - rv_number_is_nan(b);
    int order = a.type == RV_F64 && b.type == RV_F64 ? (a.f > b.f) - (a.f < b.f) : rv_compare_numbers(a, b);
    return descending ? -order : order;
}

/* The same for strings, and for lists item by item. A list comes after its own prefix, and an atom counts as the
 * shortest list that starts with it. Anything else, or a string with a number, is an error and gives 0. */
int rv_order_values(rv_ctx *cx, rv_array *a, rv_array *b, bool descending);

/* For a rectangular `any` array, numbers in the same shape and the same order as its atoms. */
rv_array *rv_ranks_of(rv_ctx *cx, rv_array *x);
