/* Writing arrays. */
#pragma once

#include "array/value.h"

/* Writes the numeric `source` over `target`, which may be any view of memory that the caller may write. Broadcasts,
 * converts as rv_cast does, and follows both sets of strides, in one pass. The two must not overlap. */
bool rv_store(rv_ctx *cx, rv_array *target, rv_array *source);
/* The same for a source that fits, with any fault returned as rv_evaluate does. */
rv_array *rv_write(rv_ctx *cx, rv_array *target, rv_array *source);

/* Whether writing `target` could change what the numeric `source` reads. */
bool rv_may_overlap(rv_ctx *cx, const rv_array *target, const rv_array *source);
