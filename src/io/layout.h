/* How a text table is laid out, as judged from its first rows. */
#pragma once

#include "io/cell.h"

enum { RV_SAMPLE_ROWS = 1000, RV_SAMPLE_BYTES = 1 << 18, RV_FEWEST_SAMPLED = 8 };

typedef struct rv_layout {
    int64_t width;
    const char *model;  /* the start of a row of that width */
    const char *header; /* the start of that row, or NULL */
    const char *body;
    bool row_names; /* the header has no cell for the first column */
    bool lines;     /* it is no table, but a list of lines */
} rv_layout;

/* Also sets the separator of `rows`. Fails if the file could be read in two ways. */
bool rv_find_layout(rv_rows *rows, rv_layout *layout);
/* Its first step, which gives the width and the model. */
bool rv_find_separator(rv_rows *rows, rv_layout *layout);
/* Reads the next row with anything in it that is no remark. A `width` of 0 is each row's own. */
bool rv_next_full_row(rv_rows *rows, int64_t width);
/* The same, while the sample that began at `start` lasts. */
bool rv_next_sampled(rv_rows *rows, const char *start, int64_t sampled);

/* Whether the latest row is a # remark, not data such as #ff0000,12. */
static inline bool rv_is_remark(const rv_rows *rows, int64_t width) {
    if (*rows->start != '#') return false;
    bool spaced = rows->start + 1 < rows->end && rows->start[1] == ' ';
    return spaced || rows->count < width || rv_filled_cells(rows) > width;
}

/* Whether the latest row has a cell for each column, and no more but empty ones. */
static inline bool rv_row_fits(const rv_rows *rows, int64_t width) {
    return rows->count == width || (rows->count > width && rv_filled_cells(rows) <= width);
}

/* Raises an error about the line that `at` is in. */
#define RV_BAD_LINE(rows, at, format, ...)                                                                             \
    rv_bad_file((rows)->input->cx, "line %lld" format, rv_input_line((rows)->input, at), __VA_ARGS__)

/* These stop the search for a layout, and give false. That is an error, unless the rows are on trial. */
#define RV_REFUSE_ROWS(rows, message)                                                                                  \
    ((rows)->is_refused = true, !(rows)->is_trial && rv_bad_file((rows)->input->cx, message))
#define RV_REFUSE_LINE(rows, ...) ((rows)->is_refused = true, !(rows)->is_trial && RV_BAD_LINE(rows, __VA_ARGS__))
