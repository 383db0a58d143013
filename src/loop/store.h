/* Writing arrays: the driver's element-wise walk. */
#pragma once

#include "array/value.h"

/* Writes `source`, numeric or deferred, over `target`, which may be any view of memory that the caller may write.
 * Broadcasts, converts as rv_cast does, and follows both sets of strides, in one pass. The two must not overlap. */
bool rv_store(rv_ctx *cx, rv_array *target, rv_array *source);

/* Whether writing `target` could change what `source`, numeric or deferred, reads. */
bool rv_may_overlap(const rv_array *target, const rv_array *source);
