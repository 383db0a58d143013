/* How a text table is laid out, as judged from its first rows. */
#pragma once

#include "io/cell.h"

typedef struct rv_layout {
    int64_t width;
    const char *model;  /* the start of a row of that width */
    const char *header; /* the start of that row, or NULL */
    const char *body;
} rv_layout;

/* Also sets the separator of `rows`. Fails if the file could be read in two ways. */
bool rv_find_layout(rv_rows *rows, rv_layout *layout);

/* Whether the latest row is a # remark, not data such as #ff0000,12. */
static inline bool rv_is_remark(const rv_rows *rows, int64_t width) {
    if (*rows->start != '#') return false;
    bool spaced = rows->start + 1 < rows->end && rows->start[1] == ' ';
    return spaced || rows->count < width || rv_filled_cells(rows) > width;
}

/* Raises an error about the line that `at` is in. */
#define RV_BAD_LINE(rows, at, format, ...)                                                                             \
    rv_bad_file((rows)->input->cx, "line %lld" format, rv_input_line((rows)->input, at), __VA_ARGS__)
