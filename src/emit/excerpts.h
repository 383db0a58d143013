/* The library's own rules, as text. A generated file gets the definitions that it uses, each written out for its type,
 * from the same source as the kernels. support/all.h says what there is to choose from. */
#pragma once

#include "emit/page.h"

typedef struct rv_embedded_file {
    const char *path, *text;
} rv_embedded_file;
/* Made by embed.cmake. It ends in NULL. */
extern const rv_embedded_file rv_embedded_files[];

typedef struct rv_excerpts rv_excerpts;
/* The frame owns it. NULL after an error. */
rv_excerpts *rv_read_excerpts(rv_ctx *cx);
/* The first definition of a name, without its comment; or NULL. */
const char *rv_excerpt_of(const rv_excerpts *all, const char *name);
/* Writes what a file must start with, and then all that `code` uses. */
void rv_write_excerpts(rv_excerpts *all, rv_page *page, const char *code);
