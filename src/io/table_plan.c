/* What a table can hold: a vector as one column, a matrix as rows, and a record of columns under a header. Each column
 * must be all numbers, all bools or all strings, since that is how it will be read. */
#include "io/table_plan.h"

#include <string.h>

bool rv_needs_quotes(rv_cell text) {
    if (text.length == 0 || *text.text == ' ' || text.text[text.length - 1] == ' ') return true;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.text[i];
        if ((unsigned char)c < ' ' || c == ',' || c == ';' || c == '|' || c == '"' || c == '#') return true;
    }
    return strncmp(text.text, "\ufeff", 3) == 0 || strncmp(text.text, "sep=", 4) == 0;
}

static bool check_line(rv_ctx *cx, rv_cell text) {
    if (!strpbrk(text.text, "\r\n") && !rv_is_formula(text)) return true;
    return rv_unwritable(cx, "a .txt file of lines cannot hold a line end, or text that a spreadsheet would run; name "
                             "the column, as in {name: x}, and use .csv, or use .json");
}

/* Only a whole number keeps its spelling: 1.10 and 1.1 would come back as one. */
static bool is_digits(rv_cell text) { return strspn(text.text, "0123456789") == text.length; }

/* The strings of a column, by what the reader would make of them. */
typedef struct census {
    int64_t texts, truths, digits, numbers;
} census;

static void count_string(census *counts, rv_cell text) {
    rv_cell_kind kind = rv_is_formula(text) ? RV_CELL_TEXT : rv_kind_of_cell(text);
    bool truth = rv_is_truth(text);
    counts->texts += kind == RV_CELL_TEXT && !truth;
    counts->truths += truth;
    counts->numbers += kind == RV_CELL_NUMBER;
    counts->digits += kind == RV_CELL_NUMBER && is_digits(text);
}

static bool check_strings(rv_ctx *cx, rv_table_plan *plan, rv_planned_column *column, const char *called) {
    census counts = {0};
    for (int64_t row = 0; row < plan->height; row++) {
        rv_array *item = rv_item(cx, column->value, row);
        if (!item) return false;
        if (rv_kind_of(item) != RV_STRING)
            return rv_unwritable(
                cx,
                "a column must be all numbers of one dtype, all bools or all strings, and %s has %s in "
                "row %lld; write a missing value as NaN or \"\", or use .json",
                called, rv_io_describe(cx, item), (long long)row);
        rv_cell text = rv_text_of(cx, item);
        if (strlen(text.text) < text.length)
            return rv_unwritable(cx, "a cell cannot hold text with a NUL in it; use .json");
        if (plan->lines && !check_line(cx, text)) return false;
        if (counts.texts == 0) count_string(&counts, text);
        rv_discard(cx, item);
    }
    plan->lines &= counts.digits < plan->height;
    if (counts.texts > 0 || counts.digits == plan->height || (counts.truths > 0 && counts.truths < plan->height))
        return true;
    column->quote_cells = counts.numbers == 0 && plan->has_names && !column->quote_name;
    return column->quote_cells ||
           rv_unwritable(cx, "the strings of %s would be read back as numbers, missing values or bools; use .json",
                         called);
}

static bool check_column(rv_ctx *cx, rv_table_plan *plan, int64_t index) {
    rv_planned_column *column = &plan->columns[index];
    bool numeric = rv_kind_of(column->value) == RV_NUMERIC;
    char called[RV_IO_NAME_BYTES / 4];
    snprintf(called, sizeof called, "column %lld", (long long)index);
    if (plan->has_names) {
        rv_cell name = {column->name, strlen(column->name)};
        if (name.length == 0) return rv_unwritable(cx, "%s has an empty name; give it one, or use .json", called);
        /* Quotes above bare numbers show that a number is a name. */
        bool like_data = rv_kind_of_cell(name) != RV_CELL_TEXT || rv_is_digit(*name.text) || rv_is_truth(name) ||
                         rv_is_like_reading(name);
        column->quote_name = rv_needs_quotes(name) || (numeric && like_data);
        if (name.length < sizeof called - sizeof "column ") snprintf(called, sizeof called, "column %s", name.text);
    }
    return numeric || check_strings(cx, plan, column, called);
}

static bool plan_columns(rv_ctx *cx, rv_table_plan *plan, rv_array **vectors, const char **names) {
    if (!(plan->columns = rv_io_scratch(cx, plan->width, sizeof *plan->columns))) return false;
    plan->has_names = names != NULL;
    for (int64_t i = 0; i < plan->width; i++) {
        plan->columns[i] = (rv_planned_column){.value = vectors[i], .name = names ? names[i] : NULL};
        if (!check_column(cx, plan, i)) return false;
    }
    return true;
}

static bool plan_record(rv_ctx *cx, rv_array *record, rv_table_plan *plan) {
    rv_members columns;
    if (!rv_io_members(cx, record, &columns)) return false;
    if (columns.count == 0) return rv_unwritable(cx, "a table needs a column; use .json");
    *plan = (rv_table_plan){.width = columns.count, .height = rv_dims_of(columns.values[0]).sizes[0]};
    for (int64_t i = 0; i < columns.count; i++) {
        rv_dims shape = rv_dims_of(columns.values[i]);
        if (shape.rank != 1 || shape.sizes[0] != plan->height)
            return rv_unwritable(cx, "columns must be vectors of one length, and %s is %s; %suse .npz or .json",
                                 columns.names[i], rv_io_describe(cx, columns.values[i]),
                                 shape.rank == 0 ? "put each value in a list, as in {a: [1]}, or " : "");
    }
    return plan_columns(cx, plan, columns.values, columns.names);
}

static bool plan_rows(rv_ctx *cx, rv_array *list, rv_table_plan *plan) {
    rv_array **rows = rv_io_scratch(cx, plan->height, sizeof *rows),
             **cells = rv_io_scratch(cx, plan->height, sizeof *cells);
    rv_array **vectors = rv_io_scratch(cx, plan->width, sizeof *vectors);
    if (!vectors) return false;
    for (int64_t row = 0; row < plan->height; row++) rows[row] = rv_item(cx, list, row);
    for (int64_t i = 0; i < plan->width; i++) {
        for (int64_t row = 0; row < plan->height; row++) cells[row] = rv_item(cx, rows[row], i);
        if (!(vectors[i] = rv_list(cx, cells, plan->height))) return false;
        if (rv_dims_of(vectors[i]).rank > 1) return rv_unwritable(cx, "a cell cannot hold a list; use .json");
    }
    return plan_columns(cx, plan, vectors, NULL);
}

/* What to do with an array whose shape a table would lose, or NULL. */
static const char *remedy_for(rv_dims shape) {
    if (shape.rank > 2) return "view it as a matrix";
    if (shape.rank == 0) return "put it in a list";
    if (shape.sizes[0] == 0 || shape.sizes[shape.rank - 1] == 0) return "name its columns, as in {a: []}";
    return shape.rank == 2 && shape.sizes[1] == 1 ? "write its one column, x[:, 0]" : NULL;
}

bool rv_plan_table(rv_ctx *cx, rv_array *value, rv_format format, rv_table_plan *plan) {
    if (rv_kind_of(value) == RV_RECORD) return plan_record(cx, value, plan);
    if (!rv_io_check_real(cx, value)) return false;
    rv_dims shape = rv_dims_of(value);
    if (remedy_for(shape))
        return rv_unwritable(cx, "a table cannot hold the shape of %s; %s, or use .npy or .json",
                             rv_io_describe(cx, value), remedy_for(shape));
    bool numeric = rv_kind_of(value) == RV_NUMERIC;
    *plan = (rv_table_plan){.width = shape.rank == 2 ? shape.sizes[1] : 1, .height = shape.sizes[0]};
    plan->lines = format == RV_FORMAT_TXT && shape.rank == 1 && !numeric;
    if (shape.rank == 1) return plan_columns(cx, plan, &value, NULL);
    plan->matrix = numeric ? value : NULL;
    return numeric || plan_rows(cx, value, plan);
}
