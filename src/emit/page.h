/* C source being written. The frame owns all the memory here, and after an error every text is empty. */
#pragma once

#include "array/value.h"

typedef struct rv_page {
    rv_ctx *cx;
    char *data;
    int64_t bytes, capacity;
    int depth;
} rv_page;

static inline const char *rv_page_text(const rv_page *page) { return page->bytes ? page->data : ""; }
void rv_add_bytes(rv_page *page, const char *text, int64_t bytes);
__attribute__((format(printf, 2, 3))) void rv_print(rv_page *page, const char *format, ...);
/* A whole line, indented by the braces that earlier ones ended in. */
__attribute__((format(printf, 2, 3))) void rv_line(rv_page *page, const char *format, ...);
__attribute__((format(printf, 2, 3))) const char *rv_printed(rv_ctx *cx, const char *format, ...);

/* Any bytes, made safe to stand inside a comment. */
const char *rv_as_comment(rv_ctx *cx, const char *text, int64_t bytes);
/* Any text as a C string, in pieces that each start a line with `indent`. */
const char *rv_as_string(rv_ctx *cx, const char *text, const char *indent);
const char *rv_as_number(rv_ctx *cx, const void *element, rv_dtype dtype);

/* The name of the type that rules hold a dtype in. */
const char *rv_c_type(rv_dtype dtype);
/* Defines a constant array of the elements that lie from `first` on. */
void rv_write_array(rv_page *page, const char *name, rv_dtype dtype, const char *first, int64_t count);
