/* How a computed result gets into a buffer. */
#pragma once

#include <ravel/buffer.h>

/* Stores `value`, which may be pending, in one pass. It must have the buffer's dtype, and a fixed buffer's shape: both
 * are checked before anything is written. A fault in a pending value leaves the contents unspecified. */
rv_status rv_buffer_receive(rv_ctx *cx, rv_buffer *buffer, rv_array *value);
