/* Reading CSV and other text tables. One pass puts every number in its final place, as an integer until its column
 * meets a fraction. The pass is repeated if the numbers turn out to have decimal commas, and another collects the
 * columns of text, if there are any. */
#include "io/formats.h"
#include "io/table.h"

#include <math.h>
#include <string.h>

enum { RECENT_STRINGS = 1 << 12, ROWS_TO_SETTLE_MARK = 1000 };

/* A column that no dtype holds exactly becomes text. */
static inline void store(table *sheet, int64_t index, rv_number number) {
    column *cells = &sheet->columns[index];
    slot *place = slot_at(sheet, sheet->height, index);
    place->u = number.u;
    cells->has_negative |= (number.type == RV_I64) & (number.i < 0);
    if (number.type == cells->dtype) return;
    bool exact;
    if (cells->dtype == RV_F64) {
        exact = to_float(*place, number.type, &place->f);
    } else if (number.type == RV_F64) {
        exact = rv_make_floats(sheet, index);
    } else {
        cells->dtype = RV_U64;
        exact = !cells->has_negative;
    }
    if (!exact) cells->dtype = RV_ANY;
}

/* Until the mark is known, a number with a comma is only noted. */
static rv_cell_kind note_spelling(table *sheet, column *cells, rv_cell cell, rv_cell_kind kind) {
    if (kind == RV_CELL_NUMBER && cells->spelt[RV_SPELT_POINT]) return kind;
    rv_spelling spelling = rv_spelling_of(cell);
    if (spelling == RV_SPELLINGS) return kind;
    if (spelling == RV_SPELT_UNSURE_POINT && strchr(", ", sheet->rows.separator)) spelling = RV_SPELT_POINT;
    if (!cells->spelt[spelling]) cells->spelt[spelling] = sheet->rows.start;
    return RV_CELL_NUMBER;
}

static void read_numbers(table *sheet, const rv_cell *row) {
    for (int64_t i = 0; i < sheet->layout.width; i++) {
        column *cells = &sheet->columns[i];
        if (cells->dtype == RV_ANY) continue;
        rv_cell cell = row ? row[i] : (rv_cell){"", 0};
        rv_number number;
        rv_cell_kind kind = rv_read_cell(cell, sheet->mark, &number);
        if (!sheet->mark_is_known) kind = note_spelling(sheet, cells, cell, kind);
        cells->has_gaps |= kind == RV_CELL_MISSING;
        cells->has_stand_ins |= kind == RV_CELL_STAND_IN;
        if (kind == RV_CELL_TEXT)
            cells->dtype = RV_ANY;
        else
            store(sheet, i, number);
    }
}

/* Columns of text are mostly a few labels over and over, so equal cells share a string where that is cheap to see. */
static rv_array *string_of(const table *sheet, rv_cell cell) {
    uint32_t hash = 0;
    for (size_t i = 0; i < cell.length; i++) hash = hash * 31 + (unsigned char)cell.text[i];
    rv_array **known = &sheet->recent[hash % RECENT_STRINGS];
    const char *text = *known && (size_t)rv_length(*known) == cell.length ? rv_to_string(sheet->cx, *known) : NULL;
    if (!text || memcmp(text, cell.text, cell.length) != 0) *known = rv_string_sized(sheet->cx, cell.text, cell.length);
    return *known;
}

static void read_strings(table *sheet, const rv_cell *row) {
    for (int64_t i = 0; i < sheet->layout.width; i++) {
        rv_cell cell = row ? row[i] : (rv_cell){"", 0};
        if (sheet->columns[i].strings) sheet->columns[i].strings[sheet->height] = string_of(sheet, rv_unguarded(cell));
    }
}

static bool check_row(const table *sheet) {
    const rv_rows *rows = &sheet->rows;
    long long width = sheet->layout.width, count = rows->count;
    if (rows->bad_quote) return RV_BAD_LINE(rows, rows->start, ": %s", "a quote is never closed, or is not doubled");
    if (rv_row_fits(rows, width)) return true;
    const char *advice = count == 1 ? "; start a remark with '# '" : "";
    if (width == 1 && rows->separator != '\t')
        advice = "; for one column give --separator tab, or --decimal comma if it holds numbers";
    return RV_BAD_LINE(rows, rows->start, " has %lld cell%s, but line %lld has %lld%s", count, count == 1 ? "" : "s",
                       rv_input_line(rows->input, sheet->layout.model), width, advice);
}

/* Where the first column is text, a full row that starts with # may be data. Above the data, it needs a number to be.
 */
static bool check_remark(const table *sheet) {
    const rv_rows *rows = &sheet->rows;
    int64_t width = sheet->layout.width;
    if (!sheet->columns[0].strings || rv_filled_cells(rows) != width) return true;
    bool among_data = sheet->height > 0;
    for (int64_t i = 1; i < width; i++) among_data |= rv_kind_of_cell(rows->cells[i]) == RV_CELL_NUMBER;
    return !among_data || RV_BAD_LINE(rows, rows->start, " is ambiguous: %s",
                                      "it starts with # but is shaped like a row; quote its first cell, or delete it");
}

/* A NULL row is all missing values. */
typedef void row_reader(table *sheet, const rv_cell *row);

static bool add_row(table *sheet, row_reader *read, const rv_cell *row) {
    if (sheet->height == sheet->capacity) return rv_bad_file(sheet->cx, "it changed while it was being read");
    read(sheet, row);
    sheet->height++;
    return true;
}

/* Whether a float from `first` to `after` tells no more about the decimal mark than its column has shown. */
static inline bool is_familiar(const table *sheet, const column *cells, const char *first, const char *after) {
    if (sheet->mark_is_known || cells->spelt[RV_SPELT_POINT]) return true;
    first += *first == '-';
    return cells->spelt[RV_SPELT_UNSURE_POINT] && after - first > 4 && after - first < 8 && after[-4] == '.' &&
           *first != '0';
}

static inline const char *skip_unquoted(const rv_rows *rows, const char *at) {
    while (at < rows->end && *at != rows->separator && *at != rows->newline && *at != '"') at++;
    return at;
}

/* Reads a cell that is only a few digits, up to `stop`, into a column of i64. Any other is left for the scanner. */
static inline bool take_count(table *sheet, int64_t index, const char **cell, char stop) {
    enum { LONGEST = 18 };
    const char *first = *cell, *at = first;
    if (sheet->columns[index].dtype != RV_I64 || sheet->rows.end - first <= LONGEST) return false;
    uint64_t count = 0;
    for (; at < first + LONGEST && rv_is_digit(*at); at++) count = count * 10 + (uint64_t)(*at - '0');
    if (*at != stop || at == first || (*first == '0' && at > first + 1)) return false;
    slot_at(sheet, sheet->height, index)->u = count;
    *cell = at + 1;
    return true;
}

/* Most rows have only simple cells, and need not be split first. This reads the next row if it is one of those, with a
 * number in it. If not, it has stored only what read_numbers will store again. */
static bool read_plain_row(table *sheet) {
    rv_rows *rows = &sheet->rows;
    const char *at = rows->at, *end = rows->end;
    bool has_number = false;
    if (at == end || *at == '#') return false;
    for (int64_t i = 0, last = sheet->layout.width - 1; i <= last; i++) {
        if (take_count(sheet, i, &at, i == last ? rows->newline : rows->separator)) {
            has_number = true;
            continue;
        }
        const column *cells = &sheet->columns[i];
        while (at < end && *at == ' ') at++;
        bool quoted = at < end && *at == '"';
        rv_numeral numeral;
        const char *after = NULL;
        if (cells->dtype != RV_ANY && (after = rv_scan_decimal(at + quoted, end, sheet->mark, &numeral))) {
            if (numeral.leading_zero || numeral.too_large || numeral.like_code) return false;
            if (numeral.number.type == RV_F64 && !is_familiar(sheet, cells, at + quoted, after)) return false;
            if (quoted && (after == end || *after++ != '"')) return false;
            at = after;
            has_number = true;
        } else if (rows->separator == ' ' || (cells->dtype != RV_ANY && !cells->has_gaps)) {
            return false;
        } else if (cells->dtype == RV_ANY) {
            at = skip_unquoted(rows, at);
        } else {
            numeral.number = (rv_number){RV_F64, .f = NAN};
        }
        if (end - at < 2) return false;
        at += i == last && at[0] == '\r' && at[1] == '\n';
        if (*at++ != (i == last ? rows->newline : rows->separator)) return false;
        if (cells->dtype != RV_ANY) store(sheet, i, numeral.number);
    }
    if (has_number) rows->at = at;
    return has_number;
}

static void read_plain_rows(table *sheet) {
    const char *start = sheet->rows.at; /* rv_next_row reports progress, so it must get a row now and then */
    while (sheet->rows.at - start < RV_IO_STEP && sheet->height < sheet->capacity && read_plain_row(sheet))
        sheet->height++;
}

static bool is_spelt(const table *sheet, rv_spelling way) {
    for (int64_t i = 0; i < sheet->layout.width; i++)
        if (sheet->columns[i].dtype != RV_ANY && sheet->columns[i].spelt[way]) return true;
    return false;
}

/* Whether the first pass has seen enough to stop, and start again with decimal commas. */
static bool shows_decimal_commas(const table *sheet) {
    return sheet->tries_commas && sheet->height >= ROWS_TO_SETTLE_MARK && is_spelt(sheet, RV_SPELT_COMMA) &&
           !is_spelt(sheet, RV_SPELT_POINT);
}

/* Whether the latest row, whose cells are all empty, is surely a row of the table. */
static bool is_kept(const table *sheet) {
    const rv_rows *rows = &sheet->rows;
    rv_choice keep = rows->input->options.keep_empty_rows;
    if (keep != RV_DETECT) return keep == RV_YES;
    return rows->count == 1 || (*rows->start == '"' && sheet->layout.header && *sheet->layout.header != '"');
}

static bool read_body(table *sheet, row_reader *read) {
    rv_rows *rows = &sheet->rows;
    rv_choice keep = rows->input->options.keep_empty_rows;
    bool single = sheet->layout.width == 1;
    int64_t blanks = 0;
    const char *empty_row = NULL;
    sheet->height = 0;
    for (rows->at = sheet->layout.body; rv_next_row(rows);) {
        if (rv_is_remark(rows, sheet->layout.width)) {
            if (!check_remark(sheet)) return false;
            continue;
        }
        if (rows->blank) {
            bool under_name = single && sheet->height == 0 && sheet->layout.header;
            if (under_name && !empty_row) empty_row = rows->start;
            blanks += under_name ? keep == RV_YES : single && sheet->height > 0 && keep != RV_NO;
            continue;
        }
        if (rv_filled_cells(rows) == 0 && !is_kept(sheet)) {
            if (!empty_row) empty_row = rows->start;
            continue;
        }
        if (!sheet->empty_row && keep == RV_DETECT) sheet->empty_row = empty_row;
        for (; blanks > 0; blanks--) add_row(sheet, read, NULL);
        if (!check_row(sheet) || !add_row(sheet, read, rows->cells)) return false;
        if (shows_decimal_commas(sheet)) break;
        if (read == read_numbers && sheet->mark != rows->separator) read_plain_rows(sheet);
    }
    return rv_error(sheet->cx) == RV_OK;
}

static bool read_all_numbers(table *sheet) {
    for (int64_t i = 0; i < sheet->layout.width; i++) sheet->columns[i] = (column){.dtype = RV_I64};
    return read_body(sheet, read_numbers);
}

/* The mark that the columns of numbers point to, or NUL with an error. */
static char choose_mark(const table *sheet) {
    const rv_rows *rows = &sheet->rows;
    const char *spelt[RV_SPELLINGS] = {NULL};
    for (int64_t i = 0; i < sheet->layout.width; i++)
        for (int way = 0; way < RV_SPELLINGS && sheet->columns[i].dtype != RV_ANY; way++)
            if (!spelt[way]) spelt[way] = sheet->columns[i].spelt[way];
    const char *point = spelt[RV_SPELT_POINT], *comma = spelt[RV_SPELT_COMMA], *doubt = NULL, *place = comma;
    bool semicolons = rows->separator == ';';
    if (comma && point) {
        doubt = "it has a decimal comma, and other numbers have a decimal point";
    } else if (comma) {
        if (rows->separator != ',') return ',';
        doubt = "a quoted cell like \"1,5\" may be text or have a decimal comma";
    } else if (!point && (place = spelt[RV_SPELT_UNSURE_COMMA])) {
        if (semicolons && !spelt[RV_SPELT_UNSURE_POINT]) return ',';
        doubt = "the comma in a number like 1,234 may mark decimals or thousands";
    } else if (!point && semicolons && (place = spelt[RV_SPELT_UNSURE_POINT])) {
        doubt = "between semicolons, the point in a number like 1.234 may mark decimals or thousands";
    }
    if (!doubt) return '.';
    RV_BAD_LINE(rows, place, " is ambiguous: %s; give --decimal comma or --decimal point", doubt);
    return '\0';
}

/* A spreadsheet saves a blank row as bare separators, and pandas saves a row of NaN the same way. Only integers tell
 * them apart: in a column with a NaN, they would have been written as floats. */
static bool check_empty_rows(const table *sheet) {
    if (!sheet->empty_row) return true;
    for (int64_t i = 0; i < sheet->layout.width && sheet->layout.width > 1; i++)
        if (sheet->columns[i].dtype == RV_I64 || sheet->columns[i].dtype == RV_U64) return true;
    return RV_BAD_LINE(
        &sheet->rows, sheet->empty_row, " is ambiguous: %s",
        "its cells are all empty, as a blank row or as missing values; give --skip-empty-rows or --keep-empty-rows");
}

static bool read_with_mark(table *sheet, char mark) {
    sheet->mark = mark;
    sheet->mark_is_known = true;
    sheet->tries_commas = false;
    return read_all_numbers(sheet);
}

static bool read_finding_mark(table *sheet) {
    sheet->tries_commas = sheet->rows.separator != ',';
    if (!read_all_numbers(sheet)) return false;
    if (shows_decimal_commas(sheet)) {
        int64_t witness = 0;
        while (sheet->columns[witness].dtype == RV_ANY || !sheet->columns[witness].spelt[RV_SPELT_COMMA]) witness++;
        if (!read_with_mark(sheet, ',')) return false;
        if (sheet->columns[witness].dtype != RV_ANY) return true;
        /* That column has text further down, so its commas showed nothing. */
        sheet->mark = '.';
        sheet->mark_is_known = false;
        if (!read_all_numbers(sheet)) return false;
    }
    char mark = choose_mark(sheet);
    sheet->tries_commas = false;
    return mark == ',' ? read_with_mark(sheet, mark) : mark != '\0';
}

static bool is_literal(const table *sheet, int64_t index) { return sheet->literal && sheet->literal[index]; }

static bool is_text(const table *sheet, int64_t index) {
    const column *cells = &sheet->columns[index];
    if (cells->dtype != RV_F64) return cells->dtype == RV_ANY;
    for (int64_t row = 0; row < sheet->height; row++)
        if (!isnan(slot_at(sheet, row, index)->f)) return false;
    return cells->has_stand_ins || is_literal(sheet, index);
}

/* Makes bools of a column of strings, if each is true or false. */
static void find_truths(table *sheet, int64_t index) {
    column *cells = &sheet->columns[index];
    for (int64_t row = 0; row < sheet->height; row++) {
        rv_cell cell = {rv_to_string(sheet->cx, cells->strings[row]), (size_t)rv_length(cells->strings[row])};
        if (!rv_is_truth(cell)) return;
        slot_at(sheet, row, index)->i = cell.length == strlen("true");
    }
    *cells = (column){.dtype = RV_BOOL};
}

static bool read_text(table *sheet) {
    bool has_text = false;
    for (int64_t i = 0; i < sheet->layout.width; i++) {
        if (!is_text(sheet, i)) continue;
        sheet->columns[i].dtype = RV_ANY;
        sheet->columns[i].strings = rv_io_scratch(sheet->cx, sheet->capacity, sizeof(rv_array *));
        has_text = true;
    }
    if (!has_text) return true;
    if (!(sheet->recent = rv_io_scratch(sheet->cx, RECENT_STRINGS, sizeof(rv_array *)))) return false;
    memset(sheet->recent, 0, RECENT_STRINGS * sizeof(rv_array *));
    if (!read_body(sheet, read_strings)) return false;
    for (int64_t i = 0; i < sheet->layout.width; i++)
        if (sheet->columns[i].strings && !is_literal(sheet, i)) find_truths(sheet, i);
    return true;
}

/* Every line counts, since a label's number is its line's, but for blank ones at the end. */
static rv_array *read_lines(table *sheet) {
    rv_rows *rows = &sheet->rows;
    rows->at = sheet->layout.body;
    int64_t most = rv_count_lines(rows), count = 0;
    rv_array **lines = rv_io_scratch(sheet->cx, most, sizeof *lines);
    for (int64_t i = 0; lines && i < most && rv_next_row(rows); i++) {
        lines[i] = rv_string_sized(sheet->cx, rows->cells[0].text, rows->cells[0].length);
        if (!rows->blank) count = i + 1;
    }
    return rv_list(sheet->cx, lines, count);
}

static bool make_room(table *sheet) {
    int64_t width = sheet->layout.width;
    sheet->rows.at = sheet->layout.body;
    /* Blank lines take no room, since a row has a byte or more to each cell. */
    int64_t lines = rv_count_lines(&sheet->rows), most = (sheet->rows.end - sheet->layout.body + 1) / width;
    sheet->capacity = lines < most ? lines : most;
    sheet->row_stride = sheet->layout.header ? 1 : width;
    sheet->column_stride = sheet->layout.header ? sheet->capacity : 1;
    void *slots;
    sheet->numbers = rv_blank(sheet->cx, RV_I64, RV_DIMS(sheet->capacity, width), &slots);
    sheet->slots = slots;
    return (sheet->columns = rv_io_scratch(sheet->cx, width, sizeof(column))) != NULL;
}

static rv_array *read_table(table *sheet) {
    if (!rv_find_layout(&sheet->rows, &sheet->layout)) return NULL;
    if (sheet->layout.lines) return read_lines(sheet);
    rv_choice totals = sheet->rows.input->options.keep_totals;
    if (totals == RV_NO) rv_drop_totals(sheet);
    const char **names = sheet->layout.header ? rv_table_names(sheet) : NULL;
    if (!make_room(sheet) || !(sheet->mark_is_known ? read_all_numbers(sheet) : read_finding_mark(sheet))) return NULL;
    if (!check_empty_rows(sheet) || !read_text(sheet) || (totals == RV_DETECT && !rv_check_totals(sheet))) return NULL;
    return rv_table_value(sheet, names);
}

rv_array *rv_read_table(rv_input *input) {
    if (!rv_input_decode(input)) return NULL;
    rv_choice comma = input->options.decimal_comma;
    table sheet = {.cx = input->cx, .mark = comma == RV_YES ? ',' : '.', .mark_is_known = comma != RV_DETECT};
    rv_rows_open(&sheet.rows, input);
    rv_array *value = read_table(&sheet);
    rv_rows_close(&sheet.rows);
    return value;
}
