/* A text table while it is being read. */
#pragma once

#include "io/layout.h"

typedef union slot {
    int64_t i;
    uint64_t u;
    double f;
} slot;

typedef struct column {
    rv_dtype dtype; /* i64, u64, f64 or bool, or RV_ANY for text */
    bool has_negative, has_gaps, has_stand_ins;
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
    bool tries_commas;     /* it may stop the first pass, and start again with decimal commas */
    bool *literal;         /* by column: quotes under a bare name make text of a word like NA or true */
    const char *empty_row; /* the first above a full one */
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
/* The header's names, made distinct. It also sets `literal` by the header and the row below it. */
const char **rv_table_names(table *sheet);
/* Ends the rows above a last one that starts with a word like Total. */
void rv_drop_totals(table *sheet);
/* Fails if the last row that was read is plainly one of totals. */
bool rv_check_totals(table *sheet);
/* A record if there are names, and otherwise a vector or a matrix. */
rv_array *rv_table_value(table *sheet, const char **names);
