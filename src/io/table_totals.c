/* A row of totals at the foot of a table, which as data would double every sum. */
#include "io/table.h"

#include <math.h>
#include <string.h>

/* The start of the last line with anything in it but a remark, if its first cell is a word like Total. */
static const char *find_totals(table *sheet) {
    rv_rows *rows = &sheet->rows;
    const char *body = sheet->layout.body;
    for (const char *line = rows->end; line > body;) {
        const char *before = memrchr(body, rows->newline, (size_t)(line - 1 - body));
        rows->at = line = before ? before + 1 : body;
        if (!rv_next_row(rows)) break;
        if (rv_filled_cells(rows) == 0 || rv_is_remark(rows, sheet->layout.width)) continue;
        return rv_is_total(rows->cells[0]) ? line : NULL;
    }
    return NULL;
}

void rv_drop_totals(table *sheet) {
    const char *line = find_totals(sheet);
    if (line) sheet->rows.end = line;
}

static double number_at(const table *sheet, int64_t row, int64_t index) {
    double value = slot_at(sheet, row, index)->f;
    rv_dtype dtype = sheet->columns[index].dtype;
    if (dtype != RV_F64) to_float(*slot_at(sheet, row, index), dtype, &value);
    return value;
}

/* To a hundredth, since the cells may be shown rounded. */
static bool ends_in_its_sum(const table *sheet, int64_t index) {
    double sum = 0, last = number_at(sheet, sheet->height - 1, index);
    for (int64_t row = 0; row < sheet->height - 1; row++)
        if (!isnan(number_at(sheet, row, index))) sum += number_at(sheet, row, index);
    return fabs(sum - last) <= fabs(last) / 100;
}

bool rv_check_totals(table *sheet) {
    rv_array **labels = sheet->columns[0].strings;
    if (!labels || sheet->height < 3) return true;
    rv_array *last = labels[sheet->height - 1];
    if (!rv_is_total((rv_cell){rv_to_string(sheet->cx, last), (size_t)rv_length(last)})) return true;
    const char *line = find_totals(sheet), *top = sheet->layout.header ? sheet->layout.header : sheet->layout.body;
    /* Quotes that the top of the column lacks are how Ravel writes such a row as data. */
    if (!line || (*line == '"' && *top != '"')) return true;
    for (int64_t i = 1; i < sheet->layout.width; i++)
        if (!sheet->columns[i].strings && ends_in_its_sum(sheet, i))
            return RV_BAD_LINE(&sheet->rows, line, " is ambiguous: %s",
                               "it holds the totals of the rows above; give --skip-totals or --keep-totals");
    return true;
}
