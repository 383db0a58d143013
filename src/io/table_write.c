/* Writing CSV and TSV. The first rows are written to memory and shown to the reader, in one style after another, until
 * it finds the layout that was meant. */
#include "io/formats.h"
#include "io/layout.h"
#include "io/table_plan.h"

#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 1 << 16, SPARE_ROWS = 4 };

typedef enum style {
    PLAIN,
    QUOTED, /* all text is, which sets bare names apart from it */
    SIGNED, /* the first row's numbers are, which sets them apart from names */
    STYLES
} style;

/* A vector whose cells can be reached without making a value for each number. */
typedef struct line {
    rv_array *value;
    rv_dtype dtype;
    const char *data;
    int64_t stride;
} line;

typedef struct writer {
    rv_ctx *cx;
    rv_output *output;
    rv_table_plan plan;
    line *columns;
    char separator;
    style style;
    char *buffer;
    size_t used;
    bool has_ink; /* the latest row is not all empty strings */
} writer;

static bool flush(writer *table) {
    size_t bytes = table->used;
    table->used = 0;
    return rv_output_write(table->output, table->buffer, bytes);
}

static bool make_room(writer *table, size_t bytes) { return table->used + bytes <= BUFFER_BYTES || flush(table); }

static bool put_byte(writer *table, char byte) {
    if (!make_room(table, 1)) return false;
    table->buffer[table->used++] = byte;
    return true;
}

/* An apostrophe in front keeps a spreadsheet from running the text as a formula. */
static bool put_text(writer *table, rv_cell text, bool quoted) {
    bool ok = (!quoted || put_byte(table, '"')) && (!rv_is_formula(text) || put_byte(table, '\''));
    for (size_t i = 0; ok && i < text.length; i++)
        ok = put_byte(table, text.text[i]) && (!quoted || text.text[i] != '"' || put_byte(table, '"'));
    return ok && (!quoted || put_byte(table, '"'));
}

static bool put_string(writer *table, const rv_planned_column *column, int64_t row) {
    rv_array *string = rv_item(table->cx, column->value, row);
    rv_cell text = rv_text_of(table->cx, string);
    bool quoted = table->style == QUOTED || column->quote_cells;
    if (table->plan.lines)
        quoted |= text.length == 0 || strchr("\" \xef", *text.text) || strchr(" \t", text.text[text.length - 1]) ||
                  strncmp(text.text, "sep=", 4) == 0;
    else
        quoted |=
            rv_needs_quotes(text) || strchr(text.text, ' ') || (row == table->plan.height - 1 && rv_is_total(text));
    table->has_ink |= text.length > 0;
    bool ok = string && put_text(table, text, quoted);
    rv_discard(table->cx, string);
    return ok;
}

static bool put_number(writer *table, const line *cells, int64_t index, bool with_sign) {
    if (!make_room(table, RV_ELEMENT_TEXT_BYTES + 1)) return false;
    const char *element = cells->data + index * cells->stride;
    char *text = table->buffer + table->used;
    size_t length = cells->dtype == RV_BOOL ? (size_t)(stpcpy(text, *element ? "true" : "false") - text)
                                            : (size_t)rv_format_element(text, element, cells->dtype);
    if (with_sign && rv_is_digit(*text)) {
        memmove(text + 1, text, length++);
        *text = '+';
    }
    table->used += length;
    return table->has_ink = true;
}

/* Floats are read as f64, where the shortest digits of a narrower one would be another number. */
static line line_of(rv_ctx *cx, rv_array *vector) {
    if (!rv_io_check_real(cx, vector)) vector = NULL;
    rv_dtype dtype = rv_dtype_of(vector);
    if (dtype == RV_F16 || dtype == RV_BF16 || dtype == RV_F32) vector = rv_cast(cx, vector, dtype = RV_F64);
    if (!vector || rv_kind_of(vector) != RV_NUMERIC) return (line){.value = vector, .dtype = RV_ANY};
    return (line){vector, dtype, rv_data(vector), rv_strides(vector)[0]};
}

static bool end_cell(writer *table, int64_t index) {
    return put_byte(table, index + 1 == table->plan.width ? '\n' : table->separator);
}

static bool put_row(writer *table, int64_t row) {
    const rv_table_plan *plan = &table->plan;
    bool with_sign = table->style == SIGNED && row == 0, ok = true;
    if (!plan->matrix) {
        for (int64_t i = 0; ok && i < plan->width; i++)
            ok = (table->columns[i].dtype == RV_ANY ? put_string(table, &plan->columns[i], row)
                                                    : put_number(table, &table->columns[i], row, with_sign)) &&
                 end_cell(table, i);
        return ok;
    }
    rv_array *item = rv_item(table->cx, plan->matrix, row);
    line cells = line_of(table->cx, item);
    if (!cells.value) return false;
    for (int64_t i = 0; ok && i < plan->width; i++) ok = put_number(table, &cells, i, with_sign) && end_cell(table, i);
    if (cells.value != item) rv_discard(table->cx, cells.value);
    rv_discard(table->cx, item);
    return ok;
}

static bool put_names(writer *table) {
    bool ok = true;
    for (int64_t i = 0; ok && table->plan.has_names && i < table->plan.width; i++) {
        const rv_planned_column *column = &table->plan.columns[i];
        ok = put_text(table, (rv_cell){column->name, strlen(column->name)}, column->quote_name) && end_cell(table, i);
    }
    return ok;
}

/* As many rows as the reader looks at to find the layout. */
static bool put_sample(writer *table) {
    bool ok = put_names(table);
    size_t start = 0;
    for (int64_t row = 0, count = -SPARE_ROWS; ok && row < table->plan.height && count < RV_SAMPLE_ROWS; row++) {
        size_t bytes = table->output->written + table->used;
        if (count <= 0) start = bytes;
        if (count >= RV_FEWEST_SAMPLED && bytes - start > RV_SAMPLE_BYTES) break;
        table->has_ink = false;
        ok = put_row(table, row);
        count += table->has_ink;
    }
    return ok && flush(table);
}

/* Whether the last row may be taken for totals, which only its quotes below a bare cell prevent. */
static bool may_end_in_totals(const writer *table) {
    const rv_table_plan *plan = &table->plan;
    if (plan->width < 2 || plan->height < 3 || plan->matrix || table->columns[0].dtype != RV_ANY) return false;
    return rv_is_total(rv_text_of(table->cx, rv_item(table->cx, plan->columns[0].value, plan->height - 1)));
}

static bool is_empty(rv_ctx *cx, rv_array *strings, int64_t row) {
    rv_array *string = rv_item(cx, strings, row);
    bool empty = rv_length(string) == 0;
    rv_discard(cx, string);
    return empty;
}

/* Whether a row of empty strings, which only a bare first name tells from a blank row, is among the rows. */
static bool has_empty_row(const writer *table) {
    const rv_table_plan *plan = &table->plan;
    for (int64_t i = 0; i < plan->width; i++)
        if (plan->width == 1 || plan->matrix || table->columns[i].dtype != RV_ANY) return false;
    for (int64_t row = 0; row < plan->height; row++) {
        int64_t i = 0;
        while (i < plan->width && is_empty(table->cx, plan->columns[i].value, row)) i++;
        if (i == plan->width) return true;
    }
    return false;
}

static bool has_planned_layout(const writer *table, const char *text, size_t bytes) {
    const rv_table_plan *plan = &table->plan;
    rv_input input = {.cx = table->cx, .options.format = table->output->options.format, .data = text, .size = bytes};
    rv_rows rows;
    rv_layout layout;
    rv_rows_open(&rows, &input);
    rows.is_trial = true;
    bool found = rv_find_layout(&rows, &layout) && !rows.is_refused;
    rv_rows_close(&rows);
    if (!found || layout.width != plan->width || layout.row_names) return false;
    if (plan->has_names ? layout.header != text : layout.header || layout.body != text) return false;
    if (plan->lines != layout.lines) return false;
    if (!plan->lines && rows.separator != table->separator) return false;
    if (*text == '"' && may_end_in_totals(table)) return false;
    return (plan->has_names && *text != '"') || !has_empty_row(table);
}

static bool reads_back(const writer *table) {
    char *text = NULL;
    size_t bytes = 0;
    rv_output memory = {.cx = table->cx, .file = open_memstream(&text, &bytes)};
    writer trial = *table;
    trial.output = &memory;
    bool written = memory.file && put_sample(&trial);
    if (!memory.file || fclose(memory.file) != 0) {
        rv_raise(table->cx, RV_ERROR_MEMORY, "out of memory");
        written = false;
    }
    bool same = written && has_planned_layout(table, text, bytes);
    free(text);
    return same;
}

static bool choose_style(writer *table) {
    for (table->style = PLAIN; table->style < STYLES && rv_error(table->cx) == RV_OK; table->style++)
        if (reads_back(table)) return true;
    bool as_text = table->output->options.format == RV_FORMAT_TXT && table->plan.width == 1;
    if (table->plan.has_names && as_text)
        return rv_unwritable(table->cx, "its name would be read back as one of the lines; use .csv or .json");
    if (table->plan.has_names)
        return rv_unwritable(table->cx, "its names could not be told from its rows when it is read back; give the "
                                        "columns plain words as names, or use .json");
    return rv_unwritable(table->cx,
                         "its first row could not be told from a header when it is read back; name the columns, as in "
                         "{name: x}, %suse .json",
                         table->plan.width == 1 && !as_text ? "use .txt for a list of lines, or " : "or ");
}

void rv_write_table(rv_output *output, rv_array *value) {
    rv_ctx *cx = output->cx;
    writer table = {.cx = cx, .output = output, .separator = output->options.format == RV_FORMAT_TSV ? '\t' : ','};
    if (!rv_plan_table(cx, value, output->options.format, &table.plan)) return;
    int64_t columns = table.plan.matrix ? 0 : table.plan.width;
    table.columns = rv_io_scratch(cx, columns, sizeof(line));
    if (!(table.buffer = rv_io_scratch(cx, BUFFER_BYTES, 1))) return;
    for (int64_t i = 0; i < columns; i++) table.columns[i] = line_of(cx, table.plan.columns[i].value);
    bool ok = choose_style(&table) && put_names(&table);
    for (int64_t row = 0; ok && row < table.plan.height; row++) ok = put_row(&table, row);
    if (ok) flush(&table);
}
