/* A row is a header if it is unlike the rows below it, and data if it is like them. With signs of both, or of neither,
 * the user is asked. */
#include "io/header.h"

#include <math.h>
#include <string.h>

enum {
    LONG_SERIES = 4, /* more numbers than this are not evenly spaced by chance */
    LONG_COLUMN = 9  /* nor is the one plain word in a longer column the first by chance */
};

/* What data often has and names often lack. */
enum { CAPITAL = 1, DIGIT = 2, PUNCTUATION = 4, PHRASE = 8, OTHER_SCRIPT = 16 };

/* What is compared of a cell. */
typedef struct features {
    double number;
    uint32_t hash;
    uint8_t kind, traits;
    char after_digits; /* what follows its leading digits, such as a date's dash */
    uint8_t digits;
    bool whole, truth, quoted, empty, code, grouped, like_reading;
} features;

/* A cell of the row, and counts of the cells below it. */
typedef struct column_sample {
    features top;
    double largest;
    int16_t numbers, wholes, years, truths, texts, nans, richer, coded, bare, quoted;
    uint8_t traits_lacked; /* by one or more */
    bool recurs, alike, starts_with_text;
} column_sample;

static bool is_year(const features *cell) { return cell->whole && cell->number >= 1800 && cell->number <= 2200; }

static void note_spelling(features *found, rv_cell cell) {
    int spaces = 0;
    for (size_t i = 0; i < cell.length; i++) {
        char c = cell.text[i];
        found->hash = found->hash * 31 + (unsigned char)c;
        spaces += c == ' ' && spaces < 2;
        if (c >= 'A' && c <= 'Z') found->traits |= CAPITAL;
        if (rv_is_digit(c)) found->traits |= DIGIT;
        if ((c < 'A' || c == '\\' || c == '|') && c > ' ' && !rv_is_digit(c) && c != '-' && c != '\'')
            found->traits |= PUNCTUATION;
    }
    found->traits |= (spaces == 2 ? PHRASE : 0) | ((unsigned char)*cell.text > 0x7f ? OTHER_SCRIPT : 0);
    const char *end = cell.text + cell.length;
    found->code = rv_scan_number(cell.text, end, &(rv_numeral){0}) == end;
    found->truth = rv_is_truth(cell);
    found->like_reading = rv_is_like_reading(cell);
}

static features features_of(const rv_rows *rows, int64_t index, const char **cursor) {
    rv_cell cell = rows->cells[index];
    rv_number number;
    features found = {.kind = (uint8_t)rv_read_any_cell(cell, &number), .empty = cell.length == 0};
    found.quoted = rv_was_quoted(rows, index, cursor);
    while (found.digits < cell.length && found.digits < UINT8_MAX && rv_is_digit(cell.text[found.digits]))
        found.digits++;
    if (found.digits < cell.length) found.after_digits = cell.text[found.digits];
    if (found.kind == RV_CELL_TEXT) note_spelling(&found, cell);
    if (found.kind != RV_CELL_NUMBER) return found;
    found.number = rv_number_to_float(number);
    found.whole = number.type != RV_F64;
    found.grouped = found.quoted && memchr(cell.text, ',', cell.length);
    found.traits = DIGIT;
    return found;
}

/* As two dates are, or two postcodes. */
static bool start_alike(const features *a, const features *b) {
    return a->digits && b->digits && a->after_digits == b->after_digits && (a->after_digits || a->digits == b->digits);
}

static void add_cell(column_sample *column, const features *cell) {
    column->quoted += cell->quoted;
    column->bare += !cell->quoted && !cell->empty;
    if (cell->kind != RV_CELL_NUMBER && cell->kind != RV_CELL_TEXT) return;
    column->starts_with_text |= cell->kind == RV_CELL_TEXT && column->numbers == 0;
    column->numbers += cell->kind == RV_CELL_NUMBER;
    column->wholes += cell->whole;
    column->years += is_year(cell);
    column->truths += cell->truth;
    column->texts += cell->kind == RV_CELL_TEXT && !cell->truth;
    column->richer += (cell->traits & ~column->top.traits) != 0;
    column->coded += (cell->traits & ~column->top.traits & (DIGIT | PUNCTUATION)) != 0;
    column->traits_lacked |= (uint8_t)~cell->traits;
    column->recurs |= cell->kind == RV_CELL_TEXT && column->top.kind == RV_CELL_TEXT && cell->hash == column->top.hash;
    column->alike |= start_alike(cell, &column->top);
    if (fabs(cell->number) > column->largest) column->largest = fabs(cell->number);
}

/* The numbers in a row. As names they are in order, and often evenly spaced. */
typedef struct series {
    int64_t count;
    double first, last, step;
    bool unordered, uneven, fractions, negative, plus;
} series;

static series series_of(const rv_rows *rows) {
    series row = {0};
    for (int64_t i = 0; i < rows->count; i++) {
        rv_number number;
        if (rv_read_any_cell(rows->cells[i], &number) != RV_CELL_NUMBER) continue;
        double value = rv_number_to_float(number), step = value - row.last;
        if (row.count == 0) row.first = value;
        if (row.count == 1) row.step = step;
        row.unordered |= row.count > 0 && !(step * row.step > 0);
        row.uneven |= row.count > 0 && step != row.step;
        row.fractions |= number.type == RV_F64;
        row.negative |= value < 0;
        row.plus |= *rows->cells[i].text == '+';
        row.last = value;
        row.count++;
    }
    return row;
}

/* The row's cells, counted by how they compare with their columns. */
typedef struct contrast {
    series own, next;
    int64_t labels, fellows;    /* text above numbers, and cells of their column's kind */
    int64_t readings;           /* those labels that may be data, such as <5 or unknown */
    int64_t plainer;            /* the cells below names that are spelt more plainly than all of them */
    int64_t plain_columns;      /* where that shows more than capitals and spaces do, a column counts twice */
    int64_t words, values;      /* in the row, and below it */
    int64_t years, far, wholes; /* numbers that are unlike all those below them, in each way */
    bool above_others;          /* a number is above fractions or text */
    bool dated, recurs, ornate; /* text that is like what is below it: by its start, wholly, or by its symbols */
    bool starts_with_digit, empty_corner;
    bool indexed; /* below an empty corner, the rows are numbered as by pandas or R */
} contrast;

static void compare_number(contrast *row, const column_sample *column) {
    const features *top = &column->top;
    row->fellows += column->numbers >= column->texts + column->truths;
    row->above_others |= column->wholes < column->numbers + column->texts + column->truths;
    row->years += is_year(top) && column->years == 0;
    if (column->numbers == 0) return;
    row->far += fabs(top->number) > 10 * column->largest && column->largest > 0;
    row->wholes += top->whole && column->wholes == 0;
}

static void compare_text(contrast *row, const column_sample *column) {
    const features *top = &column->top;
    int values = column->numbers + column->truths + column->texts;
    row->words++;
    row->fellows += column->alike;
    row->dated |= column->alike;
    row->recurs |= column->recurs;
    row->starts_with_digit |= top->digits > 0;
    row->ornate |= values > 0 && (top->traits & ~column->traits_lacked & (DIGIT | PUNCTUATION));
    bool mostly_numbers = column->numbers >= column->texts && !column->starts_with_text && !(top->traits & DIGIT);
    if (values == 0 || (column->richer < values && !mostly_numbers)) return;
    row->plainer += values;
    row->plain_columns += 1 + (column->coded == values || mostly_numbers);
}

static void compare(contrast *row, const column_sample *column, rv_evidence *found) {
    const features *top = &column->top;
    int typed = column->numbers + column->truths + column->nans;
    bool missing = top->kind == RV_CELL_MISSING || top->kind == RV_CELL_STAND_IN;
    bool word = top->kind == RV_CELL_TEXT && !top->code && !(top->truth && column->numbers == 0);
    bool marked = top->quoted && column->quoted == 0 && !top->grouped && !missing;
    row->values += typed + column->texts;
    found->quotes_differ |= !top->quoted && !top->empty && column->bare == 0 && column->quoted > 0;
    if ((word || marked) && typed > 0 && column->texts == 0) {
        row->labels++;
        row->readings += top->like_reading && !marked;
        found->labelled += typed;
    } else if (top->kind == RV_CELL_NUMBER) {
        compare_number(row, column);
    } else if (top->truth && column->texts == 0) {
        row->fellows++;
    } else if (!missing) {
        compare_text(row, column);
    }
}

/* 0, 1, 2, ... is what pandas calls columns that have no names. */
static bool counts_from_zero(const series *row) {
    return row->count > 0 && row->first == 0 && !row->fractions && !row->uneven && (row->count == 1 || row->step == 1);
}

static bool numbers_may_be_names(const contrast *row) {
    const series *own = &row->own;
    if (own->count == 0 || own->unordered || row->values == 0 || (own->negative && row->words == 0)) return false;
    if (row->years == own->count || row->empty_corner || (counts_from_zero(own) && row->above_others)) return true;
    if (own->count > 1 && (row->far == own->count || row->wholes == own->count)) return true;
    bool striking = own->count > LONG_SERIES || (own->count > 2 && (row->words > 0 || own->first == 0));
    return striking && !own->uneven && (row->next.uneven || row->next.unordered);
}

static rv_verdict unsure(rv_evidence *found, const char *doubt) {
    found->doubt = doubt;
    return RV_ROW_UNSURE;
}

/* A list of words may well mix capitals with small letters, so those alone need a second column. */
static bool shows_plain_names(const contrast *row) {
    return row->plain_columns > 1 || (row->words > 1 && row->plainer > LONG_COLUMN);
}

static rv_verdict judge(const contrast *row, rv_evidence *found) {
    if (row->labels > row->fellows && row->labels == row->readings && !row->indexed)
        return unsure(found, "its text above numbers may be data, or the names of columns");
    if (row->labels > row->fellows) return RV_ROW_NAMES;
    bool years = row->years > 1 && row->years == row->own.count && !row->own.unordered;
    bool counting = counts_from_zero(&row->own) && (row->own.count > 1 || row->empty_corner);
    if ((years || counting) && (row->labels > 0 || row->empty_corner)) return RV_ROW_NAMES;
    if (years && row->years > LONG_SERIES && !row->own.uneven && row->words > 0) return RV_ROW_NAMES;
    if (row->labels > 0) return unsure(found, "it has both text and numbers above columns of numbers");
    bool plainer = row->plainer > 1 && !row->recurs && !row->ornate;
    if (row->fellows > 0) {
        if (row->own.plus || row->dated || row->recurs || !(plainer || numbers_may_be_names(row))) return RV_ROW_DATA;
        return unsure(found, "its numbers may be data, or the names of columns");
    }
    if (found->quotes_differ || (row->indexed && row->words > 0)) return RV_ROW_LIKELY_NAMES;
    if (row->words == 0 && row->own.count == 0) return RV_ROW_DATA;
    if (row->values == 0 && row->starts_with_digit) return unsure(found, "it may be data, or the names of columns");
    if (row->values == 0 || (plainer && shows_plain_names(row))) return RV_ROW_LIKELY_NAMES;
    return unsure(found, "nothing shows whether it is data or the names of columns");
}

static void sample_columns(rv_rows *rows, column_sample *columns, int64_t width, contrast *row) {
    const char *start = rows->at;
    for (int64_t sampled = 0; rv_next_sampled(rows, start, sampled); sampled++) {
        const char *cursor = rows->start;
        if (sampled == 0 && !row->own.unordered) row->next = series_of(rows);
        for (int64_t i = 0; i < rows->count && i < width; i++) {
            features cell = features_of(rows, i, &cursor);
            add_cell(&columns[i], &cell);
            columns[i].nans += cell.kind == RV_CELL_MISSING && rv_cell_is(rows->cells[i], "nan");
            row->empty_corner &= i > 0 || !cell.empty;
        }
    }
}

rv_evidence rv_weigh_row(rv_rows *rows, int64_t first, int64_t width) {
    rv_evidence found = {0};
    void *memory;
    rv_array *owner = rv_blank(rows->input->cx, RV_U8, RV_DIMS(width, sizeof(column_sample)), &memory);
    if (!owner) return found;
    column_sample *columns = memory;
    const char *start = rows->start, *cursor = start;
    for (int64_t i = 0; i < width; i++) {
        columns[i] = (column_sample){.top = {.kind = RV_CELL_MISSING, .empty = true}};
        if (i >= first && i - first < rows->count) columns[i].top = features_of(rows, i - first, &cursor);
    }
    contrast row = {.own = series_of(rows), .empty_corner = columns[0].top.empty};
    sample_columns(rows, columns, width, &row);
    row.empty_corner &= columns[0].wholes + columns[0].texts > 0;
    row.indexed = row.empty_corner && columns[0].texts == 0 && (row.next.first == 0 || row.next.first == 1) &&
                  columns[0].largest == row.next.first + columns[0].wholes - 1;
    for (int64_t i = 0; i < width; i++) {
        compare(&row, &columns[i], &found);
        found.text_below |= columns[i].texts > 0;
        found.bare_below |= columns[i].bare > 0;
    }
    found.labels_below = columns[0].texts > 0 && columns[0].numbers == 0;
    found.quotes_below = columns[0].quoted > 0 && columns[0].bare == 0;
    found.verdict = judge(&row, &found);
    rv_discard(rows->input->cx, owner);
    rows->at = start;
    rv_next_row(rows);
    return found;
}
