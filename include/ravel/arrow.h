/* Apache Arrow's C data interface. The structs are those of its specification: take them from any library's header. */
#ifndef RAVEL_ARROW_H
#define RAVEL_ARROW_H

#include <ravel/array.h>

struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

/* Moves `array` into a value, which shows its memory where the layout allows. It is released exactly once, at the
 * latest with the last such view, and even after an error. `schema` is only read. */
RV_API rv_array *rv_from_arrow(rv_ctx *cx, const struct ArrowSchema *schema, struct ArrowArray *array);
/* All the chunks of a stream, end to end. The stream is released, even after an error. */
RV_API rv_array *rv_from_arrow_stream(rv_ctx *cx, struct ArrowArrayStream *stream);

/* Fills the structs, which the caller must release, on any thread and at any time. False after an error, which leaves
 * nothing to release. */
RV_API bool rv_to_arrow(rv_ctx *cx, rv_array *value, struct ArrowSchema *schema, struct ArrowArray *array);
/* The same as a stream of one chunk. */
RV_API bool rv_to_arrow_stream(rv_ctx *cx, rv_array *value, struct ArrowArrayStream *stream);

#endif
