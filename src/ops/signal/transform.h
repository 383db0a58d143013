/* The complex Fourier transform of rows in memory, at any length. */
#pragma once

#include "array/value.h"
#include "kernels/signal.h"

/* Rows of f32 or f64, which are complex in pairs. The step counts real numbers. */
typedef struct rv_rows {
    char *data;
    int64_t step;
} rv_rows;

static inline rv_rows rv_rows_from(rv_rows rows, int64_t first, rv_dtype dtype) {
    return (rv_rows){rows.data + first * rows.step * rv_width(dtype), rows.step};
}

typedef struct rv_transform rv_transform;

/* For that many rows in all, of a real dtype. It lives until the frame is left. */
rv_transform *rv_prepare_transform(rv_ctx *cx, rv_dtype dtype, int64_t length, int64_t rows);
/* The most rows that one run takes. They stay in the cache for whatever is done to them next. */
int64_t rv_rows_per_run(const rv_transform *transform);
/* `out` and `in` do not overlap. */
bool rv_run_transform(rv_ctx *cx, const rv_transform *transform, rv_rows out, rv_rows in, int64_t rows,
                      bool is_inverse);

/* A quick length that is at least this one. */
int64_t rv_quick_length(int64_t least);
