/* Whether a row of a table names the columns below it. */
#pragma once

#include "io/layout.h"

typedef enum rv_verdict {
    RV_ROW_DATA,
    RV_ROW_UNSURE,
    RV_ROW_LIKELY_NAMES, /* it is spelt unlike the text below it */
    RV_ROW_NAMES         /* it has text above numbers */
} rv_verdict;

typedef struct rv_evidence {
    rv_verdict verdict;
    const char *doubt;  /* why it is unsure */
    int64_t labelled;   /* the numbers that have text above them */
    bool quotes_differ; /* a bare cell is above a column in quotes */
    bool text_below;    /* in any column */
    bool bare_below;    /* some cell is not in quotes */
    bool labels_below;  /* the first column has text, and no numbers */
    bool quotes_below;  /* the first column is in quotes */
} rv_evidence;

/* Compares the latest row, whose first cell is above column `first`, with a sample of those below. It stays the latest.
 */
rv_evidence rv_weigh_row(rv_rows *rows, int64_t first, int64_t width);
