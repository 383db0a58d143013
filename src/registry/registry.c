#include "registry/registry.h"

#include <string.h>

extern const rv_row_group rv_elementwise_rows;
extern const rv_row_group rv_complex_rows;
extern const rv_row_group rv_fold_rows;
extern const rv_row_group rv_arrange_rows;
extern const rv_row_group rv_select_rows;
extern const rv_row_group rv_search_rows;
extern const rv_row_group rv_ragged_rows;
extern const rv_row_group rv_linalg_rows;
extern const rv_row_group rv_image_rows;
extern const rv_row_group rv_signal_rows;

const rv_row_group *const rv_families[] = {
    &rv_elementwise_rows, /* ops/map/rows.c */
    &rv_complex_rows,     /* ops/complex/rows.c */
    &rv_fold_rows,        /* ops/fold/rows.c */
    &rv_arrange_rows,     /* ops/arrange/rows.c */
    &rv_select_rows,      /* ops/select/rows.c */
    &rv_search_rows,      /* ops/search/rows.c */
    &rv_ragged_rows,      /* ops/ragged/rows.c */
    &rv_linalg_rows,      /* ops/linalg/rows.c */
    &rv_image_rows,       /* ops/image/rows.c */
    &rv_signal_rows,      /* ops/signal/rows.c */
};
const int rv_family_count = RV_COUNT(rv_families);

const rv_row *rv_row_named(const rv_row_group *group, const char *name) {
    for (const rv_row *row = group->rows; row < group->rows + group->count; row++)
        if (row->info.name[0] == name[0] && strcmp(row->info.name, name) == 0) return row;
    return NULL;
}
