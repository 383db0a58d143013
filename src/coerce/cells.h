/* What the rearranging functions share. Each is written once, for dense arrays. An `any` array goes through the same
 * code as an array of handles, one for each cell of the axes along which it is rectangular. */
#pragma once

#include "array/scope.h"

/* An array argument, computed, with a table of numeric columns read as a matrix. NULL after an error. */
rv_array *rv_array_argument(rv_ctx *cx, rv_array *value);
/* The same, but a node stays one. */
rv_array *rv_array_or_node(rv_ctx *cx, rv_array *value);
/* rv_leave for a result that is strong and shows no borrowed memory, whatever it was made from. So an operation may
 * return its argument, or a view of it, where that happens to be the answer. */
rv_array *rv_leave_strong(rv_ctx *cx, rv_frame frame, rv_array *result);
/* The same for the functions that the manual lists as giving views. */
rv_array *rv_leave_view(rv_ctx *cx, rv_frame frame, rv_array *result);

/* rv_check_axis, which also refuses an axis whose bit is in `named`, and then sets that bit. */
bool rv_check_new_axis(rv_ctx *cx, int *axis, int rank, uint64_t *named);
/* The depth of the deepest atom: the rank, if `value` is rectangular. Negative axes count back from it. */
int rv_deepest(const rv_array *value);
/* `pad` if it is given, "" if `value` starts with a string or is an empty `any` array, or NULL for each numeric part's
 * own zero. */
rv_array *rv_pad_for(rv_ctx *cx, rv_array *value, rv_array *pad);

typedef struct rv_cells {
    rv_array *array; /* numeric; NULL after an error */
    rv_array *pad;   /* one element, in the dtype of the result */
    bool boxed;      /* both hold handles */
} rv_cells;

/* The cells of the leading axes along which `value` is rectangular. */
rv_cells rv_cells_of(rv_ctx *cx, rv_array *value);
/* The same, with a pad, which defaults to the array's own zero. */
rv_cells rv_cells_with_pad(rv_ctx *cx, rv_array *value, rv_array *pad);
/* The cells of a value that must not be ragged. */
rv_cells rv_rectangular_cells(rv_ctx *cx, rv_array *value);
/* The value that `moved`, a rearrangement of `cells`, stands for. */
rv_array *rv_from_cells(rv_ctx *cx, rv_cells cells, rv_array *moved);

/* `cells.array` with widths[axis][0] pads before each axis and widths[axis][1] after it. */
rv_array *rv_surrounded(rv_ctx *cx, rv_cells cells, const int64_t *widths);
