/* What the fuzz targets require of any input. A broken property aborts, and libFuzzer keeps the input. */
#pragma once

#include "io/formats.h"

#include <ravel/ravel.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* With little memory, and interrupted after a fixed amount of work, so that a run repeats exactly. */
rv_ctx *small_context(void);
/* Requires that the context still works, and frees it. */
void finish(rv_ctx *cx);

/* Whether the context ran out of memory or work, which can happen to any step. */
bool is_exhausted(const rv_ctx *cx);
/* Passes if it did. */
void require(rv_ctx *cx, bool holds, const char *property);
/* Requires either a value, or an error with a message. */
bool succeeded(rv_ctx *cx, const rv_array *value);
void require_equal(const char *first, const char *second, const char *property);
void require_same_text(rv_ctx *cx, rv_array *a, rv_array *b, const char *property);

typedef void file_writer(rv_output *output, rv_array *value);
/* Requires that `value`, if its format can hold it, reads back the same. */
void require_round_trip(rv_ctx *cx, rv_array *value, file_writer *write, const rv_io_options *options);

/* A copy with `room` zero bytes after it and no more, so that reading further is caught. The caller frees it. */
char *copy_of(const void *data, size_t size, size_t room);
