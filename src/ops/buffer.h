/* What the language and the Python module need of buffers, beyond the public calls. */
#pragma once

#include <ravel/language.h>

/* Stores `value`, which may be a node, in one pass. It must have the buffer's dtype, and a fixed buffer's shape: both
 * are checked before anything is written. A fault in a node leaves the contents unspecified. */
rv_status rv_buffer_receive(rv_ctx *cx, rv_buffer *buffer, rv_array *value);
/* The same for each field of a record. All are checked before any is written. */
rv_status rv_buffers_receive(rv_ctx *cx, const rv_field_buffer *outputs, int count, rv_array *record);

/* rv_buffer_load_bytes or rv_buffer_load_const_bytes, with a release callback for the memory. */
rv_status rv_buffer_refer(rv_ctx *cx, rv_buffer *buffer, const void *memory, size_t bytes, const rv_dims *shape,
                          bool read_only, const rv_wrap_options *options);
/* Whether it refers to const memory. */
bool rv_buffer_is_read_only(const rv_buffer *buffer);
