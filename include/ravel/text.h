/* Values as JSON text. It never depends on the locale. */
#ifndef RAVEL_TEXT_H
#define RAVEL_TEXT_H

#include <ravel/array.h>

/* Reads JSON, with NaN and Infinity, and integers exact to u64. It is data: nothing in it is evaluated. */
RV_API rv_array *rv_from_json(rv_ctx *cx, const char *text, size_t bytes);
/* The same, calling `reached` every megabyte or so, to show progress or let go of a mapped file's pages. The text is
 * gone through twice, and `offset` can go back. */
RV_API rv_array *rv_from_json_with(rv_ctx *cx, const char *text, size_t bytes,
                                   void (*reached)(void *user, size_t offset), void *user);

/* A string holding the whole value, with floats in their shortest exact form. */
RV_API rv_array *rv_to_json(rv_ctx *cx, rv_array *value);

/* The same text in pieces. `write` returns false to stop, which is RV_ERROR_FILE unless it raised another error. */
typedef bool rv_sink(void *user, const char *text, size_t bytes);
RV_API rv_status rv_write_json(rv_ctx *cx, rv_array *value, rv_sink *write, void *user);

#define RV_ELEMENT_TEXT_BYTES 32
/* One element of a real dtype, at any alignment, as JSON writes it. Returns the length, without the NUL. */
RV_API int rv_format_element(char text[RV_ELEMENT_TEXT_BYTES], const void *element, rv_dtype dtype);

#endif
