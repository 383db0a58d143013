/* The start and the end of an operation on arrays: its operand, the axes that name it, and its result. */
#pragma once

#include "array/scope.h"

/* rv_given, but a node stays one. */
static inline bool rv_given_or_node(rv_ctx *cx, const rv_array *value) {
    return rv_present(cx, value) && (rv_is_node(value) || rv_given(cx, value));
}

/* An array argument, computed, with a table of numeric columns read as a matrix. NULL after an error. */
rv_array *rv_array_argument(rv_ctx *cx, rv_array *value);
/* The same, but a node stays one. */
rv_array *rv_array_or_node(rv_ctx *cx, rv_array *value);
/* rv_leave for a result that is strong and shows no borrowed memory, whatever it was made from. So an operation may
 * return its argument, or a view of it, where that happens to be the answer. */
rv_array *rv_leave_strong(rv_ctx *cx, rv_frame frame, rv_array *result);
/* The same for the functions that the manual lists as giving views. */
rv_array *rv_leave_view(rv_ctx *cx, rv_frame frame, rv_array *result);
/* Leaves a frame inside an operation, whose own frame decides whether the result is computed. */
static inline rv_array *rv_leave_recorded(rv_ctx *cx, rv_frame frame, rv_array *result) {
    return rv_adopt(cx, rv_leave_holding(cx, frame, result));
}

/* rv_check_axis, which also refuses an axis whose bit is in `named`, and then sets that bit. */
bool rv_check_new_axis(rv_ctx *cx, int *axis, int rank, uint64_t *named);
/* The depth of the deepest atom: the rank, if `value` is rectangular. Negative axes count back from it. */
int rv_deepest(const rv_array *value);
