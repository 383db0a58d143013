/* An array's elements by their row-major position, with the axes that step evenly merged. */
#pragma once

#include "array/value.h"
#include "kernels/move.h"

typedef struct rv_stream {
    char *data;
    const rv_move_kernels *moves;
    rv_dtype dtype;
    bool aligned;
    int rank; /* at least 1 */
    int64_t shape[RV_MAX_RANK], strides[RV_MAX_RANK];
} rv_stream;

void rv_stream_open(rv_stream *stream, const rv_move_kernels *moves, const rv_array *x);

static inline int64_t rv_row_length(const rv_stream *stream) { return stream->shape[stream->rank - 1]; }
static inline int64_t rv_row_stride(const rv_stream *stream) { return stream->strides[stream->rank - 1]; }
/* Whether a row can be used where it is, as a C array. */
static inline bool rv_rows_are_runs(const rv_stream *stream) {
    return stream->aligned && rv_row_stride(stream) == rv_width(stream->dtype);
}

/* The element at `position`, and how many from there on are rv_row_stride apart. */
char *rv_stream_find(const rv_stream *stream, int64_t position, int64_t *in_row);
/* Copies elements [start, start + count) out of the array. */
void rv_stream_read(const rv_stream *stream, int64_t start, int64_t count, void *run);
