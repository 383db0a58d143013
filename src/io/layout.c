/* Finding where a table starts, and whether with a header. No line is dropped as a title, or taken as names or as data,
 * without evidence in the file. */
#include "io/header.h"

#include <string.h>

enum { MOST_TITLES = 64 };

static bool return_to(rv_rows *rows, const char *start) {
    rows->at = start;
    return rv_next_row(rows);
}

/* Whether the latest row is words that do not fill a row of the table. */
static bool may_be_title(const rv_rows *rows, int64_t width) {
    if (rv_kind_of_cell(rows->cells[0]) != RV_CELL_TEXT || rv_is_truth(rows->cells[0])) return false;
    for (int64_t i = 1; i < rows->count; i++)
        if (rv_kind_of_cell(rows->cells[i]) == RV_CELL_NUMBER) return false;
    return width == 1 || rv_filled_cells(rows) != width || *rows->start == '#';
}

/* The rows that may be titles. */
typedef struct preamble {
    const char *next; /* the row after them, or NULL if there are none */
    bool set_apart;   /* by a blank line, or by the last one's # */
    bool marked;      /* each starts with # */
    bool one_cell;    /* each has one cell with anything in it */
    bool padded;      /* one was filled out to the table's width, as a spreadsheet does */
} preamble;

static preamble read_preamble(rv_rows *rows, int64_t width) {
    preamble found = {0}, so_far = {.marked = true, .one_cell = true};
    for (int count = 0; count < MOST_TITLES && may_be_title(rows, width); count++) {
        const char *after = rows->at;
        bool marked = *rows->start == '#';
        so_far.marked &= marked;
        so_far.one_cell &= rv_filled_cells(rows) == 1;
        so_far.padded |= rv_row_fits(rows, width);
        if (!rv_next_full_row(rows, width)) break;
        so_far.next = rows->start;
        so_far.set_apart = marked || rows->start != after;
        if (width > 1 || so_far.set_apart) found = so_far;
    }
    return found;
}

/* The latest row is the one after them. */
static bool are_titles(rv_rows *rows, int64_t width, const preamble *above) {
    rv_choice header = rows->input->options.header;
    rv_evidence next = rv_weigh_row(rows, 0, width);
    if (header == RV_NO) next.verdict = RV_ROW_DATA;
    if (next.verdict == RV_ROW_NAMES) return above->set_apart || above->one_cell || !above->padded;
    if (width == 1) return above->marked && !next.text_below && rv_kind_of_cell(rows->cells[0]) == RV_CELL_NUMBER;
    if (!above->set_apart || !above->one_cell) return false;
    /* They may be rows with only their labels filled in. */
    if (above->padded) return next.verdict != RV_ROW_DATA || !next.labels_below;
    /* It may be the name of one column, with cells like 1,5 or 1 500 or Smith, Ann. */
    return width > 2 || next.verdict == RV_ROW_LIKELY_NAMES || !strchr(", ", rows->separator);
}

/* Makes the table's first row the latest, and returns whether it had titles. */
static bool skip_titles(rv_rows *rows, int64_t width) {
    const char *first = rows->start;
    preamble above = read_preamble(rows, width);
    if (above.next && return_to(rows, above.next) && are_titles(rows, width, &above)) return true;
    return_to(rows, first);
    return false;
}

/* R leaves out the header's first cell. A row may also be a cell too long because of a comma or a space in its data, so
 * this takes R's quotes, or tabs. */
static bool has_row_names(rv_rows *rows, int64_t width) {
    const rv_io_options *options = &rows->input->options;
    if (rows->count != width - 1 || options->header == RV_NO) return false;
    if (options->row_names) return true;
    rv_evidence row = rv_weigh_row(rows, 1, width);
    if (*rows->start == '"' && row.quotes_below) return width > 2 || row.bare_below;
    return rows->separator == '\t' && width > 2 && row.labels_below && row.verdict == RV_ROW_NAMES;
}

static bool refuse_first_row(rv_rows *rows, const rv_layout *layout) {
    long long count = rows->count, width = layout->width;
    long long model = rv_input_line(rows->input, layout->model), line = rv_input_line(rows->input, rows->start);
    bool one_column = (count == 1 || width == 1) && rows->separator != '\t';
    return RV_REFUSE_LINE(rows, rows->start,
                          " has %lld cell%s, but line %lld has %lld; give --skip %lld if it is a title%s%s%s", count,
                          count == 1 ? "" : "s", model, width, model > line ? model - 1 : line,
                          count == width - 1 ? ", --row-names if the first column has no name" : "",
                          one_column ? ", --separator tab for one column of text" : "",
                          count + width == 3 && rows->separator == ',' ? ", --decimal comma for one of numbers" : "");
}

/* A rule, or the units of columns that have none. */
static bool is_dashes(const rv_rows *rows) {
    for (int64_t i = 0; i < rows->count; i++)
        if (rows->cells[i].length > 0 && !rv_cell_is(rows->cells[i], "-")) return false;
    return rows->count > 1;
}

/* A second row of names or units would turn every column into strings, or add a row of NaN. */
static bool check_second_row(rv_rows *rows, int64_t width, const rv_evidence *first) {
    if (first->quotes_differ || !rv_next_full_row(rows, width)) return true;
    if (first->verdict == RV_ROW_NAMES && is_dashes(rows))
        return RV_REFUSE_LINE(
            rows, rows->start, " is ambiguous: %s",
            "its dashes may be units or missing values; start it with '# ', or give --header to keep it");
    if (!first->text_below) return true;
    rv_evidence row = rv_weigh_row(rows, 0, width);
    if (row.verdict != RV_ROW_NAMES || row.labelled < 2) return true;
    return RV_REFUSE_LINE(
        rows, rows->start,
        " is ambiguous: it is a second row of text above columns of numbers; give --skip %lld if it is "
        "the header, start it with '# ' if it holds units, or give --header to read the columns as text",
        rv_input_line(rows->input, rows->start) - 1);
}

/* Judges the latest row. */
static bool starts_with_header(rv_rows *rows, int64_t width) {
    rv_choice header = rows->input->options.header;
    if (header != RV_DETECT) return header == RV_YES;
    const char *first = rows->start;
    rv_evidence row = rv_weigh_row(rows, 0, width);
    if (!check_second_row(rows, width, &row)) return false;
    if (row.verdict != RV_ROW_UNSURE) return row.verdict != RV_ROW_DATA;
    return RV_REFUSE_LINE(rows, first, " is ambiguous: %s; give --header or --no-header", row.doubt);
}

/* Whether one column has text in it, other than a name above numbers. */
static bool has_words(rv_rows *rows) {
    rv_evidence row = rv_weigh_row(rows, 0, 1);
    bool is_word = rv_kind_of_cell(rows->cells[0]) == RV_CELL_TEXT && !rv_is_truth(rows->cells[0]);
    return row.text_below || (is_word && row.verdict != RV_ROW_NAMES);
}

static void skip_lines(rv_rows *rows, size_t count) {
    for (; count > 0 && rows->at < rows->end; count--) {
        const char *stop = memchr(rows->at, rows->newline, (size_t)(rows->end - rows->at));
        rows->at = stop ? stop + 1 : rows->end;
    }
}

bool rv_find_layout(rv_rows *rows, rv_layout *layout) {
    const rv_io_options *options = &rows->input->options;
    skip_lines(rows, options->skip_lines);
    if (!rv_find_separator(rows, layout)) return false;
    int64_t width = layout->width;
    layout->body = rows->at;
    char separator = rows->separator;
    bool may_be_lines = options->format == RV_FORMAT_TXT && width == 1 && options->header != RV_YES;
    if (may_be_lines) rows->separator = '\n';
    if (!rv_next_full_row(rows, width)) return RV_REFUSE_ROWS(rows, "it is empty: there are no rows");
    if (!options->skip_lines && skip_titles(rows, width)) layout->body = rows->start;
    if (rv_rows_stopped(rows)) return false;
    if ((layout->lines = may_be_lines && has_words(rows))) return !rv_rows_stopped(rows);
    rows->separator = separator;
    if (!return_to(rows, rows->start)) return false;

    const char *first = rows->start, *second = rows->at;
    if (rows->bad_quote) return RV_REFUSE_LINE(rows, first, ": %s", "a quote is never closed, or is not doubled");
    if (!layout->model || layout->model < first) layout->model = first;
    layout->row_names = has_row_names(rows, width);
    if (!layout->row_names && !rv_row_fits(rows, width)) return refuse_first_row(rows, layout);
    if (layout->row_names || starts_with_header(rows, width)) {
        layout->header = first;
        layout->body = second;
    }
    return !rv_rows_stopped(rows);
}
