/* Values as JSON text. It never depends on the locale. */
#ifndef RAVEL_TEXT_H
#define RAVEL_TEXT_H

#include <ravel/array.h>

/* Reads JSON, with NaN and Infinity, and integers exact to u64. It is data: nothing in it is evaluated. */
RV_API rv_array *rv_from_json(rv_ctx *cx, const char *text, size_t bytes);
/* A string holding the whole value, with floats in their shortest exact form. */
RV_API rv_array *rv_to_json(rv_ctx *cx, rv_array *value);

/* The same text in pieces. `write` returns false to stop, which is RV_ERROR_FILE unless it raised another error. */
typedef bool rv_sink(void *user, const char *text, size_t bytes);
RV_API rv_status rv_write_json(rv_ctx *cx, rv_array *value, rv_sink *write, void *user);

#endif
