/* Splitting a text table into rows of cells. */
#pragma once

#include "io/input.h"

#include <csv.h>

/* Without its quotes, or the spaces round it. */
typedef struct rv_cell {
    const char *text;
    size_t length;
} rv_cell;

typedef struct rv_rows {
    rv_input *input;
    const char *at, *end; /* what is left to read; `at` may be set to the start of any row */
    char separator;       /* ' ' is any run of spaces and tabs, and with '\n' each line is one cell */
    char newline;
    bool is_trial; /* the writer is asking whether they could be read */
    bool is_refused;

    /* The latest row. */
    const char *start;
    rv_cell *cells;
    int64_t count;
    bool blank;     /* it has nothing but spaces */
    bool bad_quote; /* one is never closed, or stands alone inside a cell */

    int64_t capacity;
    struct csv_parser quoted; /* for rows with quotes, whose cells are copied to `unquoted` */
    char *unquoted;
    size_t unquoted_bytes, unquoted_capacity;
} rv_rows;

void rv_rows_open(rv_rows *rows, rv_input *input);
void rv_rows_close(rv_rows *rows);
static inline bool rv_rows_stopped(const rv_rows *rows) {
    return rows->is_refused || rv_error(rows->input->cx) != RV_OK;
}
/* Reads a row. False at the end, or after an error. */
bool rv_next_row(rv_rows *rows);
/* Whether a cell of the latest row was in quotes. Ask of each cell in turn, with a cursor that begins at `start`. */
bool rv_was_quoted(const rv_rows *rows, int64_t index, const char **cursor);
/* The number of cells up to the last that is not empty. */
int64_t rv_filled_cells(const rv_rows *rows);
/* The most rows that are left. */
int64_t rv_count_lines(const rv_rows *rows);
