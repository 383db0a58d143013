/* A text table while it is being read. */
#pragma once

#include "io/layout.h"

typedef union slot {
    int64_t i;
    uint64_t u;
    double f;
} slot;

typedef struct column {
    rv_dtype dtype; /* i64, u64 or f64, or RV_ANY for text */
    bool has_negative, has_gaps;
    const char *spelt[RV_SPELLINGS]; /* the first row with each spelling */
    rv_array **strings;
} column;

typedef struct table {
    rv_ctx *cx;
    rv_rows rows;
    rv_layout layout;
    column *columns;
    rv_array *numbers; /* by column under a header, and otherwise by row */
    slot *slots;
    int64_t capacity, height, row_stride, column_stride;
    char mark;
    bool mark_is_known;
    const char *empty_row; /* the first between two others */
    rv_array **recent;     /* strings, by hash */
} table;

static inline slot *slot_at(const table *sheet, int64_t row, int64_t index) {
    return sheet->slots + row * sheet->row_stride + index * sheet->column_stride;
}

/* False if the integer would be rounded. */
static inline bool to_float(slot integer, rv_dtype dtype, double *value) {
    uint64_t size = dtype == RV_I64 && integer.i < 0 ? -integer.u : integer.u;
    *value = dtype == RV_I64 ? (double)integer.i : (double)integer.u;
    return size == 0 || size >> __builtin_ctzll(size) < (uint64_t)1 << 53;
}

/* Turns a column of integers into floats, unless one would be rounded. */
bool rv_make_floats(table *sheet, int64_t index);
/* A record if there are names, and otherwise a vector or a matrix. */
rv_array *rv_table_value(table *sheet, const char **names);
