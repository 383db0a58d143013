/* Finding the rows of the function table. */
#include "lang/table.h"
#include "registry/registry.h"

/* NULL past the last. */
static const rv_row_group *group_at(int index) {
    static const rv_row_group *const own[] = {&rv_program_rows, &rv_prelude_rows, NULL};
    return index < rv_family_count ? rv_families[index] : own[index - rv_family_count];
}

const rv_function_info *rv_function_at(int index) {
    for (int i = 0; index >= 0 && group_at(i); index -= group_at(i++)->count)
        if (index < group_at(i)->count) return &group_at(i)->rows[index].info;
    return NULL;
}

const rv_row *rv_find_row(const char *name) {
    const rv_row *row = NULL;
    for (int i = 0; !row && group_at(i); i++) row = rv_row_named(group_at(i), name);
    return row;
}
