#pragma once

#include "coerce/cells.h"

/* `cells.array` with widths[axis][0] pads before each axis and widths[axis][1] after it. */
rv_array *rv_surrounded(rv_ctx *cx, rv_cells cells, const int64_t *widths);
