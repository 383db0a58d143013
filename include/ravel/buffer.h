/* Buffers: typed, mutable memory that an inference runtime reads or writes. */
#ifndef RAVEL_BUFFER_H
#define RAVEL_BUFFER_H

#include <ravel/array.h>

/* A buffer belongs to no scope. Its own memory is 64-byte aligned, with 16 readable bytes after it. A failed call
 * leaves it as it was. */
typedef struct rv_buffer rv_buffer;

/* Empty, of shape [0]. A load may change its shape; it reallocates only when the size changes. */
RV_API rv_buffer *rv_buffer_create_dynamic(rv_ctx *cx, rv_dtype dtype);
/* Zero-filled. A load of any other shape is an error, and a copying load never moves its writable memory. */
RV_API rv_buffer *rv_buffer_create_fixed(rv_ctx *cx, rv_dims shape, rv_dtype dtype);
/* A converted copy, dynamic if the source is. */
RV_API rv_buffer *rv_buffer_create_from(rv_ctx *cx, const rv_buffer *source, rv_dtype dtype);
RV_API void rv_buffer_free(rv_buffer *buffer);

RV_API void *rv_buffer_data(const rv_buffer *buffer);
RV_API rv_dtype rv_buffer_dtype(const rv_buffer *buffer);
RV_API size_t rv_buffer_flat_size(const rv_buffer *buffer);
RV_API size_t rv_buffer_type_size(const rv_buffer *buffer);
RV_API bool rv_buffer_is_dynamic(const rv_buffer *buffer);
RV_API rv_dims rv_buffer_shape(const rv_buffer *buffer);

/* Reads convert as rv_cast does. `count` must be the flat size, and `index` is flat and not negative. */
RV_API rv_status rv_buffer_get_floats(rv_ctx *cx, const rv_buffer *buffer, float *out, size_t count);
RV_API rv_status rv_buffer_get_ints(rv_ctx *cx, const rv_buffer *buffer, int32_t *out, size_t count);
RV_API float rv_buffer_get_float(rv_ctx *cx, const rv_buffer *buffer, int64_t index);
RV_API int32_t rv_buffer_get_int(rv_ctx *cx, const rv_buffer *buffer, int64_t index);

/* Copying loads convert as rv_cast does. `count` must match `shape`, or the current shape if that is NULL. */
RV_API rv_status rv_buffer_load_floats(rv_ctx *cx, rv_buffer *buffer, const float *values, size_t count,
                                       const rv_dims *shape);
RV_API rv_status rv_buffer_load_ints(rv_ctx *cx, rv_buffer *buffer, const int32_t *values, size_t count,
                                     const rv_dims *shape);
/* `array` may be a view of this buffer. */
RV_API rv_status rv_buffer_load(rv_ctx *cx, rv_buffer *buffer, rv_array *array);

/* Refer to the caller's memory, which must outlive that use. Later loads of the same size write through to writable
 * memory. Const memory is never written: the next load moves the buffer to its own. */
RV_API rv_status rv_buffer_load_bytes(rv_ctx *cx, rv_buffer *buffer, void *memory, size_t bytes, const rv_dims *shape);
RV_API rv_status rv_buffer_load_const_bytes(rv_ctx *cx, rv_buffer *buffer, const void *memory, size_t bytes,
                                            const rv_dims *shape);

/* A borrowed view, which shows later writes. A view of owned memory stays valid if the buffer is resized or freed. */
RV_API rv_array *rv_buffer_array(rv_ctx *cx, const rv_buffer *buffer);

#endif
