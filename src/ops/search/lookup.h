/* Looking up the atoms of one value among those of another, exactly, whatever their dtypes. */
#pragma once

#include "array/value.h"

#include <string.h>

typedef enum rv_answer { RV_PRESENCE, RV_FIRST_POSITION, RV_LAST_POSITION } rv_answer;

/* For each query, a bool, or its position among the row-major atoms of `known`, or -1. */
rv_array *rv_look_up_atoms(rv_ctx *cx, rv_array *known, rv_array *queries, rv_answer answer);
/* The same, where both are numeric. */
rv_array *rv_look_up_numbers(rv_ctx *cx, rv_array *known, rv_array *queries, rv_answer answer);

/* Whether a search must be made of nodes, as these two make it. The first compares each query with all that is known.
 */
bool rv_searches_as_node(const rv_array *known, const rv_array *queries);
rv_array *rv_look_up_node(rv_ctx *cx, rv_array *known, rv_array *queries, rv_answer answer);
rv_array *rv_bisect_node(rv_ctx *cx, rv_array *sorted, rv_array *queries, bool after_equals);

/* Whether a contiguous bool array has no false. False if it is NULL. */
static inline bool rv_all_true(const rv_array *mask) { return mask && !memchr(mask->data, false, mask->size); }
