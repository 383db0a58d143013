/* Reading the rows that a layout is judged from. */
#include "io/layout.h"

bool rv_next_full_row(rv_rows *rows, int64_t width) {
    while (rv_next_row(rows))
        if (rv_filled_cells(rows) > 0 && !rv_is_remark(rows, width ? width : rows->count)) return true;
    return false;
}

bool rv_next_sampled(rv_rows *rows, const char *start, int64_t sampled) {
    if (sampled >= RV_SAMPLE_ROWS || (sampled >= RV_FEWEST_SAMPLED && rows->at - start > RV_SAMPLE_BYTES)) return false;
    return rv_next_full_row(rows, 0);
}
