/* Joining onto a value that the caller is about to drop, such as x in `x = concat(x, item)`. */
#pragma once

#include "array/value.h"

/* As rv_concat. If nobody else can see arrays[0] and the rest add little, it is extended, and keeps room for more, so
 * that appending in a loop takes time in proportion to what is added. */
rv_array *rv_concat_in_place(rv_ctx *cx, rv_array *const *arrays, int count, int axis);
