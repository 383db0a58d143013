/* Numbers as text, whatever the locale. */
#pragma once

#include <ravel/array.h>

enum { RV_NUMBER_TEXT_BYTES = 32 };

/* Writes the shortest text that reads back as the same `dtype` float, in Python's style: 2.0, 1e-07, NaN, -Infinity.
 * Returns its length, without the NUL. */
int rv_format_float(char text[RV_NUMBER_TEXT_BYTES], double value, rv_dtype dtype);
