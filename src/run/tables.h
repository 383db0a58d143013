/* Tables that depend only on a dtype and two sizes, such as an FFT's roots. A context keeps the latest 32, as far as
 * they fit in 32 MB and in an eighth of its memory limit. */
#pragma once

#include "array/value.h"

/* Gives a contiguous array. */
typedef rv_array *rv_table_maker(rv_ctx *cx, rv_dtype dtype, int64_t a, int64_t b);

/* The table's elements, which live until the frame is left. NULL after an error. */
const void *rv_cached_table(rv_ctx *cx, rv_table_maker *make, rv_dtype dtype, int64_t a, int64_t b);
void rv_forget_tables(rv_ctx *cx);
