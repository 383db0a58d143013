/* Members that cost work to load. Each is loaded at its first use, on whatever thread that is, and kept for the next.
 */
#pragma once

#include "io/input.h"

typedef struct rv_archive rv_archive;

/* A format's own part of an archive. Calls of `load` never overlap. */
typedef struct rv_archive_source {
    rv_array *(*load)(rv_ctx *cx, const struct rv_archive_source *source, int64_t index, const char *task);
    void (*close)(void *state); /* called exactly once, even if opening fails */
    void *state;
    rv_io_options options;
} rv_archive_source;

/* It keeps the input's bytes alive, and lives until the frame is left and the last of its members has gone. */
rv_archive *rv_archive_open(const rv_input *input, int64_t count, rv_archive_source source);
/* A lazy field for rv_record. `name` is for its errors. */
rv_array *rv_archive_member(rv_ctx *cx, rv_archive *archive, int64_t index, const char *name);
