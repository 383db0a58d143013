/* Sums of products of arrays whose axes have labels. */
#pragma once

#include "array/value.h"

enum { RV_MOST_LABELS = 64 };

typedef uint64_t rv_label_set;

typedef struct rv_labelled {
    rv_array *x;
    int rank;
    uint8_t labels[RV_MAX_RANK];
} rv_labelled;

typedef struct rv_contraction {
    rv_labelled *terms, result;
    int count;
    int64_t sizes[RV_MOST_LABELS];
    rv_dtype dtype;
} rv_contraction;

/* -1 if it has none. */
int rv_axis_of_label(const rv_labelled *t, int label);
/* Appends those labels of `from` that are in the set. */
bool rv_take_labels(rv_ctx *cx, rv_labelled *to, const rv_labelled *from, rv_label_set set);
/* Makes the terms. Each has the type in which all are multiplied, or one that leads there. */
bool rv_begin_contraction(rv_ctx *cx, rv_contraction *job, rv_array *const *operands, int count);
rv_array *rv_contract(rv_ctx *cx, rv_contraction *job);
