/* Finding a table's separator, width, titles and header in a sample of its rows. The separator is the one that cuts the
 * most rows into the same number of cells. The first full row is a header if it has text where the rows below have
 * numbers, or has nothing but words. */
#include "io/layout.h"

#include <string.h>

enum { SAMPLE_ROWS = 1000, SAMPLE_BYTES = 1 << 18, FEWEST_SAMPLED = 8, MOST_TITLES = 64 };

/* The cells of one row, counted by kind. */
typedef struct census {
    int64_t kinds[RV_CELL_TEXT + 1];
    int64_t empty;
} census;

static census take_census(const rv_rows *rows, int64_t width) {
    census counts = {0};
    for (int64_t i = 0; i < rows->count && i < width; i++) {
        counts.kinds[rv_kind_of_cell(rows->cells[i])]++;
        counts.empty += rows->cells[i].length == 0;
    }
    return counts;
}

/* Reads the next row with anything in it, while the sample that began at `start` lasts. */
static bool next_sampled(rv_rows *rows, const char *start, int64_t sampled) {
    if (sampled >= SAMPLE_ROWS || (sampled >= FEWEST_SAMPLED && rows->at - start > SAMPLE_BYTES)) return false;
    while (rv_next_row(rows))
        if (rv_filled_cells(rows) > 0 && !rv_is_remark(rows, rows->count)) return true;
    return false;
}

/* How well a separator suits the sample. */
typedef struct trial {
    char separator;
    int64_t rows, split; /* all, and those that it cuts at all */
    int64_t width;
    const char *model;
    int64_t agreeing, texts; /* the rows of that width, and the text cells in them */
    int64_t filled;          /* the most cells that one of them uses */
    census last;
    bool ends_agreeing;
} trial;

/* The commonest width above 1, the later one in a tie, since titles come first. */
static int64_t usual_width(const int64_t *widths, int64_t count) {
    int64_t best = 1, best_votes = 0;
    for (int64_t i = count; i-- > 0 && best_votes <= i;) {
        int64_t votes = 0;
        for (int64_t j = 0; j <= i && widths[i] > 1 && widths[i] != best; j++) votes += widths[j] == widths[i];
        if (votes > best_votes) best = widths[i], best_votes = votes;
    }
    return best;
}

static trial try_separator(rv_rows *rows, const char *start, char separator) {
    trial result = {.separator = rows->separator = separator};
    int64_t widths[SAMPLE_ROWS];
    for (rows->at = start; next_sampled(rows, start, result.rows);) widths[result.rows++] = rows->count;
    result.width = usual_width(widths, result.rows);
    rows->at = start;
    for (int64_t i = 0; next_sampled(rows, start, i); i++) {
        result.split += rows->count > 1;
        result.ends_agreeing = rows->count == result.width;
        if (result.ends_agreeing && !result.model) result.model = rows->start;
        int64_t filled = rv_filled_cells(rows);
        if (filled <= result.width && filled > result.filled) result.filled = filled;
        if (!result.ends_agreeing || result.width == 1) continue;
        result.last = take_census(rows, result.width);
        result.agreeing++;
        result.texts += result.last.kinds[RV_CELL_TEXT];
    }
    return result;
}

static bool is_plausible(const trial *tried) {
    if (tried->width == 1) return false;
    /* Spaces also occur inside a single column of text. */
    if (tried->separator == ' ')
        return tried->last.kinds[RV_CELL_NUMBER] > 0 &&
               (tried->last.kinds[RV_CELL_TEXT] == 0 || tried->agreeing == tried->rows);
    return 2 * tried->split > tried->rows || (tried->ends_agreeing && tried->agreeing > 1) ||
           (tried->last.kinds[RV_CELL_TEXT] == 0 && tried->separator != ',');
}

/* For a separator that the extension speaks against. Two numbers with a comma between them may be one. */
static bool is_evident(const trial *tried) {
    return tried->width > 1 && tried->agreeing == tried->rows && tried->last.kinds[RV_CELL_NUMBER] > 0 &&
           (tried->separator != ',' || tried->texts > 0 || tried->width > 2);
}

static bool ends_in_numbers(const trial *tried) { return tried->ends_agreeing && tried->last.kinds[RV_CELL_TEXT] == 0; }

static bool is_better(const trial *tried, const trial *best) {
    if (ends_in_numbers(tried) != ends_in_numbers(best)) return ends_in_numbers(tried);
    if (tried->separator == ' ' && best->width > 1) return false;
    return tried->agreeing != best->agreeing ? tried->agreeing > best->agreeing : tried->texts < best->texts;
}

static trial choose_separator(rv_rows *rows, const char *start) {
    bool tabs = rows->input->options.format == RV_FORMAT_TSV;
    trial best = {.separator = tabs ? '\t' : ',', .width = 1, .filled = 1};
    for (const char *separator = "\t;,| "; *separator; separator++) {
        bool unusual = strchr(tabs ? ";,|" : "|", *separator);
        if (unusual && best.width > 1) continue;
        trial tried = try_separator(rows, start, *separator);
        if ((unusual ? is_evident(&tried) : is_plausible(&tried)) && is_better(&tried, &best)) best = tried;
    }
    return best;
}

/* Excel's first line, as in sep=; */
static char declared_separator(rv_rows *rows) {
    const char *at = rows->at;
    if (rows->end - at < 6 || memcmp(at, "sep=", 4) != 0 || (at[5] != '\r' && at[5] != '\n')) return '\0';
    if (at[4] == '\r' || at[4] == '\n') return '\0';
    rows->at += 5;
    return at[4];
}

static bool is_all_words(const rv_rows *rows, int64_t width) {
    census counts = take_census(rows, width);
    for (int64_t i = 0; i < rows->count && i < width; i++) {
        rv_cell cell = rows->cells[i]; /* a date or a code is no name */
        bool has_letter = cell.length == 0 || !rv_is_digit(*cell.text);
        for (size_t at = 0; !has_letter && at < cell.length; at++) has_letter = (unsigned char)cell.text[at] > 'Z';
        if (!has_letter) return false;
    }
    return counts.kinds[RV_CELL_NUMBER] == 0 && counts.kinds[RV_CELL_TEXT] > 0;
}

/* A remark above the table need not have a space after its #, but a column may be called # or hold #ff0000. */
static bool is_leading_remark(const rv_rows *rows, int64_t width) {
    if (*rows->start != '#') return false;
    return rv_is_remark(rows, width) ||
           (rows->cells[0].length > 1 && take_census(rows, width).kinds[RV_CELL_NUMBER] == 0);
}

/* What the rows below the first have in each column. */
typedef struct column_sample {
    bool numbers, fractions, text;
} column_sample;

static column_sample *sample_columns(rv_rows *rows, int64_t width, int64_t *sampled) {
    column_sample *columns = rv_io_scratch(rows->input->cx, width, sizeof *columns);
    if (!columns) return NULL;
    memset(columns, 0, (size_t)width * sizeof *columns);
    const char *start = rows->at;
    for (*sampled = 0; next_sampled(rows, start, *sampled); ++*sampled) {
        for (int64_t i = 0; i < rows->count && i < width; i++) {
            rv_cell cell = rows->cells[i];
            rv_cell_kind kind = rv_kind_of_cell(cell);
            rv_number number;
            columns[i].text |= kind == RV_CELL_TEXT;
            columns[i].numbers |= kind == RV_CELL_NUMBER;
            columns[i].fractions |=
                kind == RV_CELL_NUMBER && (rv_read_cell(cell, '.', &number) != RV_CELL_NUMBER || number.type == RV_F64);
        }
    }
    return columns;
}

/* How a row compares with the sample of those below it. */
typedef struct contrast {
    const char *start, *after;
    bool all_words;
    int64_t numeric, labelled, numbered; /* the columns of numbers, and those with text or a number in this row */
    int64_t rows_below;
    bool fractions, text, text_first; /* below: in any column, and in the first */
} contrast;

/* Leaves the row as the latest one. */
static contrast contrast_row(rv_rows *rows, int64_t width) {
    contrast row = {.start = rows->start, .after = rows->at, .all_words = is_all_words(rows, width)};
    const column_sample *columns = sample_columns(rows, width, &row.rows_below);
    rows->at = row.start;
    if (!columns || !rv_next_row(rows)) return row;
    row.text_first = columns[0].text;
    for (int64_t i = 0; i < rows->count && i < width; i++) {
        row.text |= columns[i].text;
        if (!columns[i].numbers || columns[i].text) continue;
        row.numeric++;
        rv_cell_kind kind = rv_kind_of_cell(rows->cells[i]);
        row.labelled += kind == RV_CELL_TEXT;
        row.numbered += kind == RV_CELL_NUMBER;
        row.fractions |= columns[i].fractions;
    }
    return row;
}

/* Whether the cells from `first` on count up by one, and from what. */
static bool counts_up(const rv_rows *rows, int64_t first, int64_t width, uint64_t *from) {
    for (int64_t i = first; i < width; i++) {
        rv_number number;
        if (i >= rows->count || rv_read_cell(rows->cells[i], '.', &number) != RV_CELL_NUMBER || number.type != RV_I64)
            return false;
        if (i == first) *from = number.u;
        if (number.u != *from + (uint64_t)(i - first)) return false;
    }
    return first < width;
}

static bool is_year(uint64_t number) { return number >= 1800 && number <= 2200; }

static rv_choice offer_choice(const rv_rows *rows, const char *doubt) {
    RV_BAD_LINE(rows, rows->start, " is ambiguous: %s; give --header or --no-header", doubt);
    return RV_DETECT;
}

/* Judges the latest row. RV_DETECT after an error. */
static rv_choice judge_header(rv_rows *rows, int64_t width) {
    contrast row = contrast_row(rows, width);
    if (rv_error(rows->input->cx) != RV_OK) return RV_DETECT;
    if (row.all_words || row.labelled > row.numbered) return RV_YES;
    uint64_t from = 0;
    if (counts_up(rows, 0, width, &from) && (row.fractions || row.text)) {
        if (from == 0) return offer_choice(rows, "0, 1, 2, ... may be data, or pandas' header for unnamed columns");
        if (is_year(from) && width > 1) return offer_choice(rows, "its years may be data or the names of columns");
    }
    /* After a column of labels, the others may be named by years, or by pandas. */
    bool counting = counts_up(rows, 1, width, &from), years = counting && is_year(from);
    bool named = years || (counting && from == 0);
    if (named && (rows->cells[0].length == 0 || row.labelled > 0)) return RV_YES;
    if (row.labelled > 0) return offer_choice(rows, "it has both text and numbers above columns of numbers");
    if (named && row.text_first && width > 2 && (years || row.fractions))
        return offer_choice(rows, "its numbers count up, so they may be data or the names of columns");
    return RV_NO;
}

/* Whether the latest row starts with text, and has too few or too many cells to be a full row. */
static bool is_misfit(const rv_rows *rows, int64_t width) {
    if (rv_kind_of_cell(rows->cells[0]) != RV_CELL_TEXT) return false;
    int64_t filled = rv_filled_cells(rows);
    return rows->count < width || filled > width || (filled < width && filled <= 2);
}

static bool next_leading_row(rv_rows *rows, int64_t width) {
    while (rv_next_row(rows))
        if (rv_filled_cells(rows) > 0 && !is_leading_remark(rows, width)) return true;
    return false;
}

/* The rows that may be titles. */
typedef struct preamble {
    bool misfits;   /* the last is not shaped like a row of the table */
    bool set_apart; /* by a blank line or a remark */
    bool one_cell;  /* each has one cell with anything in it */
    bool padded;    /* one was filled out to the table's width, as a spreadsheet does */
    bool one_word;  /* the last has no space in it */
} preamble;

/* Whether what follows shows them to be titles. The latest row is the one after them. */
static bool are_titles(rv_rows *rows, int64_t width, const preamble *above) {
    contrast next = contrast_row(rows, width);
    if (!above->misfits) return next.all_words && next.numeric > 0 && next.labelled == next.numeric;
    if (next.labelled > next.numbered) return true;
    /* A lone word may be the name of one column, with cells like 1,5 or 1 500 or red;blue. */
    bool may_name = above->one_word && !above->set_apart && !above->padded;
    if (next.all_words && may_name && rows->separator == ';') return false;
    if (next.all_words) return above->set_apart || (above->one_cell && (!above->padded || width > 2));
    if (!above->one_cell || (above->padded && next.text_first)) return false;
    return !may_name || width > 2 || !strchr(", ", rows->separator);
}

/* Makes the table's first row the latest. */
static bool skip_titles(rv_rows *rows, int64_t width) {
    if (!next_leading_row(rows, width)) return false;
    const char *first = rows->start;
    preamble above = {.one_cell = true};
    for (int count = 0; count < MOST_TITLES && rv_kind_of_cell(rows->cells[0]) == RV_CELL_TEXT; count++) {
        const char *after = rows->at;
        above.misfits = is_misfit(rows, width);
        above.one_cell &= rv_filled_cells(rows) == 1;
        above.padded |= rows->count == width;
        above.one_word = !memchr(rows->cells[0].text, ' ', rows->cells[0].length);
        if (!next_leading_row(rows, width)) break;
        above.set_apart = rows->start != after;
        if (!above.misfits && !above.set_apart) break;
        if (is_misfit(rows, width)) continue;
        if (are_titles(rows, width, &above)) return true;
        if (rv_error(rows->input->cx) != RV_OK) return false;
    }
    rows->at = first;
    return rv_next_row(rows);
}

/* A second row of names or units would turn every column into strings. */
static bool check_single_header(rv_rows *rows, int64_t width) {
    if (!next_sampled(rows, rows->at, 0)) return true;
    contrast row = contrast_row(rows, width);
    if (!row.all_words || row.labelled < row.numeric || row.numeric * row.rows_below < 2) return true;
    return RV_BAD_LINE(rows, row.start, " is ambiguous: %s",
                       "it is a second row of text above columns of numbers; start a title or units with '# ', or give "
                       "--header to read the columns as text");
}

bool rv_find_layout(rv_rows *rows, rv_layout *layout) {
    const rv_io_options *options = &rows->input->options;
    char declared = declared_separator(rows);
    if (options->separator) declared = options->separator;
    const char *start = rows->at;
    trial chosen = declared ? try_separator(rows, start, declared) : choose_separator(rows, start);
    /* Commas that are decimal marks leave one column. */
    if (!declared && chosen.separator == ',' && options->decimal_comma == RV_YES && chosen.width <= 2 &&
        !memchr(start, '"', (size_t)(rows->at - start)))
        chosen = (trial){.separator = ';', .filled = 1};
    rows->separator = chosen.separator;
    rows->at = start;
    *layout = (rv_layout){.width = chosen.filled};
    if (!skip_titles(rows, layout->width)) return rv_bad_file(rows->input->cx, "it is empty: there are no rows");

    const char *first = rows->start, *second = rows->at;
    layout->model = chosen.model && chosen.model > first ? chosen.model : first;
    rv_choice header = options->header ? options->header : judge_header(rows, layout->width);
    layout->header = header == RV_YES ? first : NULL;
    layout->body = header == RV_YES ? second : first;
    rows->at = second;
    if (!options->header) check_single_header(rows, layout->width);
    return rv_error(rows->input->cx) == RV_OK;
}
