/* What a table's cell holds. */
#pragma once

#include "io/rows.h"
#include "text/scan.h"

typedef enum rv_cell_kind {
    RV_CELL_NUMBER,
    RV_CELL_MISSING,
    RV_CELL_STAND_IN, /* such as - or None: missing among numbers, and otherwise text */
    RV_CELL_TEXT
} rv_cell_kind;

/* What a number's spelling tells of the decimal mark. */
typedef enum rv_spelling {
    RV_SPELT_POINT,        /* 2.5 or 1,234.5 */
    RV_SPELT_COMMA,        /* 2,5 or 1.234,5 */
    RV_SPELT_UNSURE_POINT, /* 1.234 */
    RV_SPELT_UNSURE_COMMA, /* 1,234 */
    RV_SPELLINGS           /* it has no mark, or is no number */
} rv_spelling;

/* Reads a cell whose decimal mark is '.' or ','. The other may separate thousands. A missing value is NaN. Codes like
 * 007 and 12E34, and numbers that no dtype holds, are text. */
rv_cell_kind rv_read_cell(rv_cell cell, char mark, rv_number *number);
rv_spelling rv_spelling_of(rv_cell cell);
/* Reads a cell with whichever mark makes it a number. */
rv_cell_kind rv_read_any_cell(rv_cell cell, rv_number *number);
static inline rv_cell_kind rv_kind_of_cell(rv_cell cell) { return rv_read_any_cell(cell, &(rv_number){0}); }

/* Whether it is the word, in any letter case. */
bool rv_cell_is(rv_cell cell, const char *word);
static inline bool rv_is_truth(rv_cell cell) { return rv_cell_is(cell, "true") || rv_cell_is(cell, "false"); }
/* Whether it is text that people type in place of a number, such as <5, 12% or unknown. */
bool rv_is_like_reading(rv_cell cell);
/* Whether it is what a row of totals starts with. */
bool rv_is_total(rv_cell cell);
/* Whether a spreadsheet would run it, but for any apostrophes in front. Writing adds one, and reading takes it off. */
bool rv_is_formula(rv_cell cell);
static inline rv_cell rv_unguarded(rv_cell cell) {
    bool guarded = cell.length > 0 && *cell.text == '\'' && rv_is_formula(cell);
    return (rv_cell){cell.text + guarded, cell.length - guarded};
}
