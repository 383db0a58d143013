/* What a table's cell holds. */
#pragma once

#include "io/rows.h"
#include "text/scan.h"

typedef enum rv_cell_kind { RV_CELL_NUMBER, RV_CELL_MISSING, RV_CELL_TEXT } rv_cell_kind;

/* What a number's spelling tells of the decimal mark. */
typedef enum rv_spelling {
    RV_SPELT_POINT,        /* 2.5 or 1,234.5 */
    RV_SPELT_COMMA,        /* 2,5 or 1.234,5 */
    RV_SPELT_UNSURE_POINT, /* 1.234 */
    RV_SPELT_UNSURE_COMMA, /* 1,234 */
    RV_SPELLINGS           /* it has no mark, or is no number */
} rv_spelling;

/* Reads a cell whose decimal mark is '.' or ','. The other may separate thousands. A missing value is NaN. Codes with
 * leading zeros and integers past 64 bits are text. */
rv_cell_kind rv_read_cell(rv_cell cell, char mark, rv_number *number);
rv_spelling rv_spelling_of(rv_cell cell);
/* The kind of a cell, with whichever mark makes it a number. */
rv_cell_kind rv_kind_of_cell(rv_cell cell);
