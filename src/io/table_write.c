/* Writing CSV and TSV: a vector as one column, a matrix as rows, and a record of columns under a header. */
#include "io/formats.h"

#include <csv.h>
#include <string.h>

enum { BUFFER_BYTES = 1 << 16 };

typedef struct writer {
    rv_output *output;
    char separator;
    char *buffer;
    size_t used;
    rv_array *value; /* what the current frame writes */
} writer;

/* A vector whose cells can be reached without making a value for each number. */
typedef struct line {
    rv_array *value;
    rv_dtype dtype;
    const char *data;
    int64_t stride;
} line;

static bool flush(writer *table) {
    size_t bytes = table->used;
    table->used = 0;
    return rv_output_write(table->output, table->buffer, bytes);
}

/* Leaves room for a number and a separator. */
static bool make_room(writer *table) { return table->used + RV_ELEMENT_TEXT_BYTES + 1 <= BUFFER_BYTES || flush(table); }

static void put_number(writer *table, const char *element, rv_dtype dtype) {
    if (dtype == RV_BOOL)
        table->buffer[table->used++] = *element ? '1' : '0';
    else
        table->used += (size_t)rv_format_element(table->buffer + table->used, element, dtype);
}

/* An apostrophe in front keeps a spreadsheet from running the text as a formula. */
static bool put_text(writer *table, const char *text, size_t length) {
    rv_ctx *cx = table->output->cx;
    if (strlen(text) < length) return rv_unwritable(cx, "a cell cannot hold text with a NUL in it; use .json");
    char first = text[strspn(text, " \n")];
    bool like_formula = first && strchr("=+-@\t\r", first);
    bool plain = length > 0 && strcspn(text, ",;|\t\r\n\" #") == length;
    char *guarded = rv_io_scratch(cx, 3, length + 2), *quoted = guarded ? guarded + length + 1 : NULL;
    if (!guarded) return false;
    *guarded = '\'';
    memcpy(guarded + like_formula, text, length);
    length += like_formula;
    if (!plain) length = csv_write(quoted, 2 * length + 2, guarded, length);
    return flush(table) && rv_output_write(table->output, plain ? guarded : quoted, length);
}

static rv_array *put_atom(rv_ctx *cx, void *user) {
    writer *table = user;
    rv_array *atom = table->value;
    if (rv_kind_of(atom) == RV_STRING)
        put_text(table, rv_to_string(cx, atom), (size_t)rv_length(atom));
    else if (rv_kind_of(atom) == RV_NULL)
        put_text(table, "", 0);
    else if (rv_kind_of(atom) == RV_NUMERIC && rv_dims_of(atom).rank == 0)
        put_number(table, rv_data(atom), rv_dtype_of(atom));
    else
        rv_unwritable(cx, "a cell cannot hold %s; use .json", rv_io_describe(cx, atom));
    return NULL;
}

static line line_of(rv_array *vector) {
    bool numeric = rv_kind_of(vector) == RV_NUMERIC;
    return (line){vector, rv_dtype_of(vector), numeric ? rv_data(vector) : NULL, numeric ? rv_strides(vector)[0] : 0};
}

static bool put_cell(writer *table, const line *cells, int64_t index, bool last) {
    rv_ctx *cx = table->output->cx;
    if (!make_room(table)) return false;
    if (cells->dtype != RV_ANY) {
        put_number(table, cells->data + index * cells->stride, cells->dtype);
    } else {
        table->value = rv_item(cx, cells->value, index);
        rv_framed(cx, NULL, put_atom, table);
        rv_discard(cx, table->value);
        if (rv_error(cx) != RV_OK) return false;
    }
    table->buffer[table->used++] = last ? '\n' : table->separator;
    return true;
}

static bool put_row(writer *table, rv_array *row) {
    line cells = line_of(row);
    int64_t width = rv_length(row);
    for (int64_t i = 0; i < width; i++)
        if (!put_cell(table, &cells, i, i + 1 == width)) return false;
    return row != NULL;
}

static bool put_columns(writer *table, rv_array **vectors, int64_t width) {
    line *columns = rv_io_scratch(table->output->cx, width, sizeof *columns);
    if (!columns) return false;
    for (int64_t i = 0; i < width; i++) columns[i] = line_of(vectors[i]);
    for (int64_t row = 0, height = rv_length(vectors[0]); row < height; row++)
        for (int64_t i = 0; i < width; i++)
            if (!put_cell(table, &columns[i], row, i + 1 == width)) return false;
    return true;
}

static bool put_record(writer *table, rv_array *record) {
    rv_ctx *cx = table->output->cx;
    rv_members columns;
    if (!rv_io_members(cx, record, &columns)) return false;
    if (columns.count == 0) return rv_unwritable(cx, "a table needs a column; use .json");
    bool one_row = true;
    for (int64_t i = 0; i < columns.count; i++) one_row &= rv_dims_of(columns.values[i]).rank == 0;
    for (int64_t i = 0; i < columns.count; i++) {
        rv_array *column = columns.values[i] = one_row ? rv_list(cx, &columns.values[i], 1) : columns.values[i];
        if (rv_dims_of(column).rank != 1 || rv_length(column) != rv_length(columns.values[0]))
            return rv_unwritable(cx, "columns must be vectors of one length, and %s is %s; use .npz or .json",
                                 columns.names[i], rv_io_describe(cx, column));
    }
    return put_row(table, rv_keys(cx, record)) && put_columns(table, columns.values, columns.count);
}

static bool put_array(writer *table, rv_array *array) {
    rv_ctx *cx = table->output->cx;
    rv_dims shape = rv_dims_of(array);
    if (shape.rank > 2)
        return rv_unwritable(cx, "a table cannot hold %s, of rank %d; view it as a matrix, or use .npy or .json",
                             rv_io_describe(cx, array), shape.rank);
    if (shape.rank == 0) return put_row(table, rv_list(cx, &array, 1));
    if (shape.rank == 1) return put_columns(table, &array, 1);
    for (int64_t i = 0; i < shape.sizes[0] && shape.sizes[1] > 0; i++) {
        rv_array *row = rv_item(cx, array, i);
        if (!put_row(table, row)) return false;
        rv_discard(cx, row);
    }
    return true;
}

void rv_write_table(rv_output *output, rv_array *value) {
    writer table = {output, output->options.format == RV_FORMAT_TSV ? '\t' : ',',
                    rv_io_scratch(output->cx, BUFFER_BYTES, 1), 0, NULL};
    if (table.buffer && (rv_kind_of(value) == RV_RECORD ? put_record(&table, value) : put_array(&table, value)))
        flush(&table);
}
