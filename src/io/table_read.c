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
        if (sheet->columns[i].strings) sheet->columns[i].strings[sheet->height] = string_of(sheet, cell);
    }
}

static bool check_row(const table *sheet) {
    const rv_rows *rows = &sheet->rows;
    long long width = sheet->layout.width, count = rows->count;
    if (rows->bad_quote) return RV_BAD_LINE(rows, rows->start, ": %s", "a quote is never closed, or is not doubled");
    if (count == width || (count > width && rv_filled_cells(rows) <= width)) return true;
    bool is_header = rows->start == sheet->layout.header;
    const char *advice =
        is_header && count == 1 ? "; start a title with '# ', or for one column give --separator tab" : "";
    if (rows->separator == ',' && count + width == 3 && (width == 1 || is_header))
        advice = "; for one column with decimal commas, give --decimal comma";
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
            if (numeral.leading_zero || numeral.too_large) return false;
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

/* Whether the first pass has seen enough to stop, and start again with decimal commas. */
static bool shows_decimal_commas(const table *sheet) {
    if (sheet->mark_is_known || sheet->height < ROWS_TO_SETTLE_MARK || sheet->rows.separator == ',') return false;
    for (int64_t i = 0; i < sheet->layout.width; i++)
        if (sheet->columns[i].dtype != RV_ANY && sheet->columns[i].spelt[RV_SPELT_COMMA]) return true;
    return false;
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
            blanks += single && sheet->height > 0 && keep != RV_NO;
            continue;
        }
        if (rv_filled_cells(rows) == 0 && keep != RV_YES && (rows->count > 1 || keep == RV_NO)) {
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

/* A spreadsheet saves a blank row as bare separators, and pandas saves a row of NaN the same way. The second is likely
 * only in a table of floats that has other gaps. */
static bool check_empty_rows(const table *sheet) {
    bool gaps = false, floats = true;
    for (int64_t i = 0; i < sheet->layout.width; i++) {
        gaps |= sheet->columns[i].has_gaps;
        floats &= sheet->columns[i].dtype == RV_F64;
    }
    if (!sheet->empty_row || !gaps || !floats) return true;
    return RV_BAD_LINE(
        &sheet->rows, sheet->empty_row, " is ambiguous: %s",
        "its cells are all empty, as a blank row or as missing values; give --skip-empty-rows or --keep-empty-rows");
}

static bool read_cells(table *sheet) {
    if (!read_all_numbers(sheet)) return false;
    if (!sheet->mark_is_known) {
        sheet->mark = choose_mark(sheet);
        sheet->mark_is_known = true;
        if (!sheet->mark || (sheet->mark == ',' && !read_all_numbers(sheet))) return false;
    }
    bool has_text = false;
    for (int64_t i = 0; i < sheet->layout.width; i++) {
        if (sheet->columns[i].dtype != RV_ANY) continue;
        sheet->columns[i].strings = rv_io_scratch(sheet->cx, sheet->capacity, sizeof(rv_array *));
        has_text = true;
    }
    if (!check_empty_rows(sheet)) return false;
    if (!has_text) return true;
    if (!(sheet->recent = rv_io_scratch(sheet->cx, RECENT_STRINGS, sizeof(rv_array *)))) return false;
    memset(sheet->recent, 0, RECENT_STRINGS * sizeof(rv_array *));
    return read_body(sheet, read_strings);
}

/* A column with no name gets the one that pandas gives it. */
static const char **read_names(table *sheet) {
    rv_rows *rows = &sheet->rows;
    rows->at = sheet->layout.header;
    const char **names =
        rv_next_row(rows) && check_row(sheet) ? rv_io_scratch(sheet->cx, sheet->layout.width, sizeof *names) : NULL;
    for (int64_t i = 0; names && i < sheet->layout.width; i++) {
        char unnamed[32];
        rv_cell name = rows->cells[i];
        if (name.length == 0)
            name = (rv_cell){unnamed, (size_t)snprintf(unnamed, sizeof unnamed, "Unnamed: %lld", (long long)i)};
        names[i] = rv_to_string(sheet->cx, rv_string_sized(sheet->cx, name.text, name.length));
    }
    return names;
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
    const char **names = sheet->layout.header ? read_names(sheet) : NULL;
    if (!make_room(sheet) || !read_cells(sheet)) return NULL;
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
