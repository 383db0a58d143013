#include "run/reader.h"

#include "array/scope.h"
#include "run/engine.h"
#include "run/stream.h"

#include <string.h>

/* Each worker's are followed by their memory. */
typedef struct blocks {
    _Alignas(RV_ALIGNMENT) char *gathered;
    char *converted;
    const char *repeated; /* a block that is full of the array's one element, or NULL */
} blocks;

struct rv_reader {
    const char *all;
    rv_dtype dtype;
    const rv_cast_kernels *casts;
    char *workers;
    int64_t worker_bytes;
    rv_stream stream;
};

static blocks *blocks_of(const rv_reader *reader, int worker) {
    return (blocks *)(reader->workers + worker * reader->worker_bytes);
}

/* With spare bytes after it, as an array has. */
static int64_t block_bytes(const rv_array *x, rv_dtype dtype) {
    return rv_round_up(rv_lesser(x->size, RV_BLOCK) * rv_width(dtype), RV_ALIGNMENT) + RV_ALIGNMENT;
}

rv_reader *rv_reader_open(rv_ctx *cx, rv_array *x, rv_dtype dtype, int workers) {
    rv_reader *reader = rv_given(cx, x) && rv_check_real(cx, x) ? rv_scratch(cx, 1, sizeof *reader) : NULL;
    if (!reader) return NULL;
    reader->dtype = dtype;
    reader->all = x->size == 0 || (x->contiguous && x->dtype == dtype) ? x->data : NULL;
    if (reader->all) return reader;
    reader->casts = cx->engine->casts(cx->isa);
    rv_stream_open(&reader->stream, cx->engine->moves(cx->isa), x);
    int64_t first = block_bytes(x, x->dtype), second = x->dtype == dtype ? 0 : block_bytes(x, dtype);
    reader->worker_bytes = (int64_t)sizeof(blocks) + first + second;
    if (!(reader->workers = rv_scratch(cx, workers, reader->worker_bytes))) return NULL;
    for (int i = 0; i < workers; i++) {
        char *memory = (char *)(blocks_of(reader, i) + 1);
        *blocks_of(reader, i) = (blocks){memory, memory + first, NULL};
    }
    return reader;
}

const void *rv_read_all(const rv_reader *reader) { return reader->all; }

/* In the array's own dtype. */
static const void *gathered(const rv_reader *reader, blocks *own, int64_t start, int64_t count) {
    int64_t in_row = 0;
    const char *first = rv_stream_find(&reader->stream, start, &in_row);
    if (in_row >= count && rv_rows_are_runs(&reader->stream)) return first;
    rv_stream_read(&reader->stream, start, count, own->gathered);
    return own->gathered;
}

const void *rv_read(rv_reader *reader, int worker, int64_t start, int64_t count) {
    if (reader->all) return reader->all + start * rv_width(reader->dtype);
    const rv_stream *stream = &reader->stream;
    blocks *own = blocks_of(reader, worker);
    if (count == 0) return own->gathered;
    /* A single number that is stretched is laid out once. */
    bool repeats = stream->rank == 1 && rv_row_stride(stream) == 0;
    if (repeats && own->repeated) return own->repeated;
    if (repeats) start = 0, count = rv_lesser(rv_row_length(stream), RV_BLOCK);
    const void *run = gathered(reader, own, start, count);
    if (stream->dtype != reader->dtype) {
        reader->casts->cast(own->converted, reader->dtype, run, stream->dtype, count);
        run = own->converted;
    }
    if (repeats) own->repeated = run;
    return run;
}

void rv_read_into(rv_reader *reader, int worker, int64_t start, int64_t count, void *out) {
    int64_t width = rv_width(reader->dtype);
    if (reader->all) {
        memcpy(out, reader->all + start * width, (size_t)(count * width));
    } else if (reader->stream.dtype == reader->dtype) {
        rv_stream_read(&reader->stream, start, count, out);
    } else {
        blocks *own = blocks_of(reader, worker);
        for (int64_t done = 0; done < count; done += RV_BLOCK) {
            int64_t part = rv_lesser(RV_BLOCK, count - done);
            reader->casts->cast((char *)out + done * width, reader->dtype, gathered(reader, own, start + done, part),
                                reader->stream.dtype, part);
        }
    }
}
