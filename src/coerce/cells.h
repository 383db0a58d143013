/* Cells let a rearranging function be written once, for dense arrays. An `any` array goes through the same
 * code as an array of handles, one for each cell of the axes along which it is rectangular. */
#pragma once

#include "coerce/operand.h"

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
