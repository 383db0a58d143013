/* A range of positions is cut into boxes: the rest of a row, whole rows, whole planes and so on. */
#include "run/stream.h"

#include "run/transfer.h"

void rv_stream_open(rv_stream *stream, const rv_move_kernels *moves, const rv_array *x) {
    int64_t width = rv_width(x->dtype);
    uintptr_t offsets = (uintptr_t)x->data;
    stream->data = x->data;
    stream->moves = moves;
    stream->dtype = x->dtype;
    int last = -1;
    for (int i = 0; i < x->rank; i++) {
        if (x->shape[i] == 1) continue;
        offsets |= (uintptr_t)x->strides[i];
        if (last >= 0 && stream->strides[last] == x->strides[i] * x->shape[i])
            stream->shape[last] *= x->shape[i];
        else
            stream->shape[++last] = x->shape[i];
        stream->strides[last] = x->strides[i];
    }
    if (last < 0) stream->shape[0] = 1, stream->strides[0] = width;
    stream->rank = last < 0 ? 1 : last + 1;
    stream->aligned = offsets % (uintptr_t)width == 0;
}

/* Also gives the number of steps along `along` before its end. */
static char *locate(const rv_stream *stream, int64_t position, int along, int64_t *steps) {
    char *element = stream->data;
    for (int axis = stream->rank - 1; axis >= 0; axis--) {
        int64_t length = stream->shape[axis], index = axis ? position % length : position;
        if (axis) position /= length;
        if (axis == along) *steps = length - index;
        element += index * stream->strides[axis];
    }
    return element;
}

char *rv_stream_find(const rv_stream *stream, int64_t position, int64_t *in_row) {
    return locate(stream, position, stream->rank - 1, in_row);
}

void rv_stream_read(const rv_stream *stream, int64_t start, int64_t count, void *run) {
    rv_transfer transfer;
    transfer.moves = stream->moves;
    transfer.width = rv_width(stream->dtype);
    for (char *to = run; count > 0;) {
        int first = stream->rank - 1;
        int64_t inner = 1, steps = 0;
        for (; first > 0; inner *= stream->shape[first--]) {
            int64_t whole = inner * stream->shape[first];
            if (count < whole || start % whole) break;
        }
        const char *corner = locate(stream, start, first, &steps);
        transfer.rank = stream->rank - first;
        int64_t size = 1;
        for (int axis = transfer.rank - 1; axis >= 0; size *= transfer.shape[axis--]) {
            transfer.shape[axis] = axis ? stream->shape[first + axis] : rv_lesser(steps, count / inner);
            transfer.from_strides[axis] = stream->strides[first + axis];
            transfer.to_strides[axis] = size * transfer.width;
        }
        rv_run_transfer(&transfer, to, corner);
        start += size;
        count -= size;
        to += size * transfer.width;
    }
}
