/* The names of a table's columns. Empty and repeated ones become what pandas makes of them. */
#include "io/table.h"

#include <stdlib.h>
#include <string.h>

enum { NUMBER_BYTES = 32 };

typedef struct name {
    const char *text;
    int64_t rank; /* the least keeps a repeated name: the first from the left, and one that was typed before others */
} name;

static int by_text(const void *a, const void *b) { return strcmp(((const name *)a)->text, ((const name *)b)->text); }

static int by_text_and_rank(const void *a, const void *b) {
    int order = by_text(a, b);
    return order ? order : ((const name *)a)->rank < ((const name *)b)->rank ? -1 : 1;
}

/* v, v, v become v, v.1, v.2, passing over any that the header has. */
static bool number_repeats(rv_ctx *cx, name *sorted, const char **names, int64_t width) {
    qsort(sorted, (size_t)width, sizeof *sorted, by_text_and_rank);
    long long serial = 0;
    for (int64_t i = 1; i < width; i++) {
        if (by_text(&sorted[i - 1], &sorted[i]) != 0) {
            serial = 0;
            continue;
        }
        size_t room = strlen(sorted[i].text) + NUMBER_BYTES;
        char *numbered = rv_io_scratch(cx, (int64_t)room, 1);
        if (!numbered) return false;
        do snprintf(numbered, room, "%s.%lld", sorted[i].text, ++serial);
        while (bsearch(&(name){numbered, 0}, sorted, (size_t)width, sizeof *sorted, by_text));
        names[sorted[i].rank % width] = numbered;
    }
    return true;
}

static void note_literal_columns(table *sheet) {
    rv_rows *rows = &sheet->rows;
    int64_t width = sheet->layout.width;
    const char *cursor = rows->start;
    for (int64_t i = 0; i < width; i++)
        sheet->literal[i] = !sheet->layout.row_names && !rv_was_quoted(rows, i, &cursor);
    bool has_row = rv_next_row(rows);
    cursor = rows->start;
    for (int64_t i = 0; i < width; i++)
        sheet->literal[i] &= has_row && i < rows->count && rv_was_quoted(rows, i, &cursor);
}

const char **rv_table_names(table *sheet) {
    rv_ctx *cx = sheet->cx;
    rv_rows *rows = &sheet->rows;
    int64_t width = sheet->layout.width, first = sheet->layout.row_names;
    const char **names = rv_io_scratch(cx, width, sizeof *names);
    name *sorted = rv_io_scratch(cx, width, sizeof *sorted);
    rows->at = sheet->layout.header;
    if (!(sheet->literal = rv_io_scratch(cx, width, sizeof(bool))) || !rv_next_row(rows)) return NULL;
    if (rows->count < width - first) return rv_bad_file(cx, "it changed while it was being read");
    for (int64_t i = 0; i < width; i++) {
        char unnamed[NUMBER_BYTES];
        bool typed = i >= first && rows->cells[i - first].length > 0;
        rv_cell cell =
            typed ? rv_unguarded(rows->cells[i - first])
                  : (rv_cell){unnamed, (size_t)snprintf(unnamed, sizeof unnamed, "Unnamed: %lld", (long long)i)};
        if (!(names[i] = rv_to_string(cx, rv_string_sized(cx, cell.text, cell.length)))) return NULL;
        sorted[i] = (name){names[i], typed ? i : width + i};
    }
    note_literal_columns(sheet);
    return number_repeats(cx, sorted, names, width) ? names : NULL;
}
