/* The rows of every family of operations. Only the language reads them, so a program without it links none. */
#pragma once

#include "ops/row.h"

/* In the order of the reference page. */
extern const rv_row_group *const rv_families[];
extern const int rv_family_count;

/* NULL if the group has none. */
const rv_row *rv_row_named(const rv_row_group *group, const char *name);
