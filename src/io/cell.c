/* A plain number goes straight to the scanner. Any other is first rewritten as a plain one, if it can be. */
#include "io/cell.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_REWRITTEN = 96 };

static bool scan_whole(const char *text, size_t length, char mark, rv_number *number) {
    rv_numeral numeral;
    if (rv_scan_decimal(text, text + length, mark, &numeral) != text + length) return false;
    number->type = numeral.number.type;
    number->u = numeral.number.u;
    return !(numeral.leading_zero | numeral.too_large | numeral.like_code);
}

static bool take_prefix(rv_cell *cell, const char *prefix) {
    size_t length = strlen(prefix);
    if (cell->length < length || memcmp(cell->text, prefix, length) != 0) return false;
    *cell = (rv_cell){cell->text + length, cell->length - length};
    return true;
}

static bool take_suffix(rv_cell *cell, const char *suffix) {
    size_t length = strlen(suffix);
    if (cell->length < length || memcmp(cell->text + cell->length - length, suffix, length) != 0) return false;
    cell->length -= length;
    return true;
}

static size_t count_digits(rv_cell cell) {
    size_t count = 0;
    while (count < cell.length && rv_is_digit(cell.text[count])) count++;
    return count;
}

/* Takes digits in groups of three, as in 1,234,567, also between no-break spaces. */
static bool take_whole_part(rv_cell *cell, char mark, char **out) {
    bool from_zero = cell->length > 0 && *cell->text == '0';
    for (bool first = true;; first = false) {
        size_t digits = count_digits(*cell);
        if (!first && digits != 3) return false;
        *out = mempcpy(*out, cell->text, digits);
        *cell = (rv_cell){cell->text + digits, cell->length - digits};
        if (!take_prefix(cell, mark == '.' ? "," : ".") && !take_prefix(cell, "\u00a0") && !take_prefix(cell, "\u202f"))
            return true;
        if (digits == 0 || digits > 3 || from_zero) return false;
    }
}

bool rv_cell_is(rv_cell cell, const char *word) {
    return cell.length == strlen(word) && strncasecmp(cell.text, word, cell.length) == 0;
}

static bool is_among(rv_cell cell, const char *const *words) {
    for (; *words; words++)
        if (**words == *cell.text && cell.length == strlen(*words) && memcmp(cell.text, *words, cell.length) == 0)
            return true;
    return false;
}

static bool is_missing(rv_cell cell) {
    static const char *const words[] = {"NA", "n/a", "N/A", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "+nan", NULL};
    return cell.length == 0 || is_among(cell, words);
}

/* A spreadsheet's errors are in its user's language: #DIV/0!, #NAME?, #WERT!, #N/D. LibreOffice also has Err:502. */
static bool is_stand_in(rv_cell cell) {
    static const char *const words[] = {"-", "\u2013", "\u2014", "?", "NULL", "null", "None", "#NV", NULL};
    if (is_among(cell, words)) return true;
    if (take_prefix(&cell, "Err:")) return cell.length == 3 && count_digits(cell) == 3;
    if (cell.length < 3 || *cell.text != '#') return false;
    char last = cell.text[cell.length - 1];
    return last == '!' || last == '?' || last == '#' || take_prefix(&cell, "#N/");
}

static __attribute__((noinline)) rv_cell_kind read_rewritten(rv_cell cell, char mark, rv_number *number) {
    while (take_prefix(&cell, " ") || take_prefix(&cell, "\u00a0")) continue;
    while (take_suffix(&cell, " ") || take_suffix(&cell, "\u00a0")) continue;
    *number = (rv_number){RV_F64, .f = NAN};
    if (is_missing(cell)) return RV_CELL_MISSING;
    if (is_stand_in(cell)) return RV_CELL_STAND_IN;
    if (cell.length >= LONGEST_REWRITTEN) return RV_CELL_TEXT;

    char plain[LONGEST_REWRITTEN + 1], *out = plain;
    *out++ = take_prefix(&cell, "-") || take_prefix(&cell, "\u2212") ? '-' : '+';
    if (*plain == '+') take_prefix(&cell, "+");
    if (rv_cell_is(cell, "inf") || rv_cell_is(cell, "infinity")) {
        number->f = *plain == '-' ? -INFINITY : INFINITY;
        return RV_CELL_NUMBER;
    }
    if (!take_whole_part(&cell, mark, &out)) return RV_CELL_TEXT;
    out = mempcpy(out, cell.text, cell.length);
    return scan_whole(plain, (size_t)(out - plain), mark, number) ? RV_CELL_NUMBER : RV_CELL_TEXT;
}

rv_cell_kind rv_read_cell(rv_cell cell, char mark, rv_number *number) {
    return scan_whole(cell.text, cell.length, mark, number) ? RV_CELL_NUMBER : read_rewritten(cell, mark, number);
}

rv_spelling rv_spelling_of(rv_cell cell) {
    bool has_comma = memchr(cell.text, ',', cell.length);
    if (!has_comma && !memchr(cell.text, '.', cell.length)) return RV_SPELLINGS;
    rv_number number;
    bool by_point = rv_read_cell(cell, '.', &number) == RV_CELL_NUMBER;
    bool by_comma = rv_read_cell(cell, ',', &number) == RV_CELL_NUMBER;
    if (by_point && by_comma) return has_comma ? RV_SPELT_UNSURE_COMMA : RV_SPELT_UNSURE_POINT;
    /* 192.168.100.200 is no sign of decimal commas. */
    return by_point ? RV_SPELT_POINT : by_comma && has_comma ? RV_SPELT_COMMA : RV_SPELLINGS;
}

rv_cell_kind rv_read_any_cell(rv_cell cell, rv_number *number) {
    rv_cell_kind kind = rv_read_cell(cell, '.', number);
    return kind == RV_CELL_TEXT && memchr(cell.text, ',', cell.length) ? rv_read_cell(cell, ',', number) : kind;
}

bool rv_is_like_reading(rv_cell cell) {
    static const char *const words[] = {"unknown", "missing", "pending", "none", "nil", "n.a.", "n.d.", "n/d", "tbd"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (rv_cell_is(cell, words[i])) return true;
    while (cell.length > 0 && strchr("<>=~ ", *cell.text)) cell = (rv_cell){cell.text + 1, cell.length - 1};
    /* 2020Q1 and 2024-01-31 name periods. */
    return count_digits(cell) > 0 && count_digits(cell) != 4;
}

bool rv_is_total(rv_cell cell) {
    take_suffix(&cell, ":");
    return rv_cell_is(cell, "total") || rv_cell_is(cell, "totals") || rv_cell_is(cell, "grand total") ||
           rv_cell_is(cell, "sum");
}

bool rv_is_formula(rv_cell cell) {
    while (take_prefix(&cell, "'")) continue;
    while (take_prefix(&cell, " ") || take_prefix(&cell, "\n")) continue;
    return cell.length > 0 && strchr("=+-@\t\r", *cell.text);
}
