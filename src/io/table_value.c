/* The value of a table that has been read. Its numbers are viewed where they lie. */
#include "io/table.h"

bool rv_make_floats(table *sheet, int64_t index) {
    column *cells = &sheet->columns[index];
    for (int64_t row = 0; row < sheet->height; row++)
        if (!to_float(*slot_at(sheet, row, index), cells->dtype, &(double){0})) return false;
    for (int64_t row = 0; row < sheet->height; row++)
        to_float(*slot_at(sheet, row, index), cells->dtype, &slot_at(sheet, row, index)->f);
    cells->dtype = RV_F64;
    return true;
}

/* Bools lie in their slots as integers. */
static rv_array *view_of(const table *sheet, const slot *first, rv_dtype dtype, const rv_dims *shape) {
    rv_array *view = rv_io_view(sheet->cx, sheet->numbers, first, dtype == RV_BOOL ? RV_I64 : dtype, shape, NULL);
    return dtype == RV_BOOL ? rv_cast(sheet->cx, view, RV_BOOL) : view;
}

static rv_array *column_of(const table *sheet, int64_t index) {
    const column *cells = &sheet->columns[index];
    if (cells->strings) return rv_list(sheet->cx, cells->strings, sheet->height);
    return view_of(sheet, slot_at(sheet, 0, index), cells->dtype, &RV_DIMS(sheet->height));
}

static rv_array *as_record(table *sheet, const char **names) {
    rv_array **columns = rv_io_scratch(sheet->cx, sheet->layout.width, sizeof *columns);
    for (int64_t i = 0; columns && i < sheet->layout.width; i++) columns[i] = column_of(sheet, i);
    return rv_record(sheet->cx, names, columns, sheet->layout.width);
}

/* A list of rows, for cells that no one dtype holds. */
static rv_array *as_rows(const table *sheet) {
    rv_ctx *cx = sheet->cx;
    rv_array **rows = rv_io_scratch(cx, sheet->height, sizeof *rows),
             **cells = rv_io_scratch(cx, sheet->layout.width, sizeof *cells);
    for (int64_t row = 0; row < sheet->height && rv_may_continue(cx); row++) {
        for (int64_t i = 0; i < sheet->layout.width; i++) {
            const column *source = &sheet->columns[i];
            const slot *number = slot_at(sheet, row, i);
            cells[i] = source->strings            ? source->strings[row]
                       : source->dtype == RV_BOOL ? rv_bool(cx, number->i)
                                                  : rv_from(cx, number, source->dtype, (rv_dims){0});
        }
        rows[row] = rv_list(cx, cells, sheet->layout.width);
    }
    return rv_list(cx, rows, sheet->height);
}

/* Of the dtypes that a column can have. */
static rv_dtype more_general(rv_dtype a, rv_dtype b) {
    if (a == RV_ANY || b == RV_ANY) return RV_ANY;
    if (a == RV_F64 || b == RV_F64) return RV_F64;
    return a == RV_U64 ? a : b;
}

static rv_array *as_matrix(table *sheet) {
    rv_dtype dtype = sheet->columns[0].dtype;
    bool has_negative = false;
    for (int64_t i = 0; i < sheet->layout.width; i++) {
        if ((sheet->columns[i].dtype == RV_BOOL) != (dtype == RV_BOOL)) return as_rows(sheet);
        dtype = more_general(dtype, sheet->columns[i].dtype);
        has_negative |= sheet->columns[i].has_negative;
    }
    if (dtype == RV_ANY || (dtype == RV_U64 && has_negative)) return as_rows(sheet);
    for (int64_t i = 0; dtype == RV_F64 && i < sheet->layout.width; i++)
        if (sheet->columns[i].dtype != RV_F64 && !rv_make_floats(sheet, i)) return as_rows(sheet);
    return view_of(sheet, sheet->slots, dtype, &RV_DIMS(sheet->height, sheet->layout.width));
}

rv_array *rv_table_value(table *sheet, const char **names) {
    if (names) return as_record(sheet, names);
    return sheet->layout.width == 1 ? column_of(sheet, 0) : as_matrix(sheet);
}
