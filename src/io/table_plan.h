/* A value laid out for writing as a table. */
#pragma once

#include "io/cell.h"

typedef struct rv_planned_column {
    rv_array *value;
    const char *name;
    bool quote_name;
    bool quote_cells; /* without quotes they would be read as missing values or bools */
} rv_planned_column;

typedef struct rv_table_plan {
    int64_t width, height;
    rv_array *matrix; /* of numbers; if there is none, there are columns */
    rv_planned_column *columns;
    bool has_names;
    bool lines; /* a list of strings, for a .txt file */
} rv_table_plan;

/* Refuses a value whose shape or cells would not be read back as they are. */
bool rv_plan_table(rv_ctx *cx, rv_array *value, rv_format format, rv_table_plan *plan);
/* Whether text could be taken for more than one cell, for a remark, or for less than it is. */
bool rv_needs_quotes(rv_cell text);

static inline rv_cell rv_text_of(rv_ctx *cx, rv_array *string) {
    const char *text = rv_to_string(cx, string);
    return text ? (rv_cell){text, (size_t)rv_length(string)} : (rv_cell){"", 0};
}
