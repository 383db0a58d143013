/* A range of positions is cut into boxes: the rest of a row, whole rows, whole planes and so on. */
#include "loop/stream.h"

#include "loop/box.h"

void rv_stream_open(rv_stream *stream, rv_isa isa, const rv_array *x, int rank, const int64_t *shape, int axis,
                    int64_t shift) {
    int64_t width = rv_width(x->dtype);
    uintptr_t offsets = (uintptr_t)x->data;
    stream->data = x->data;
    stream->moves = rv_move_for(isa);
    stream->dtype = x->dtype;
    stream->turned_axis = -1;
    stream->shift = shift;
    int last = -1;
    for (int i = 0, own = x->rank - rank; i < rank; i++, own++) {
        if (shape[i] == 1) continue;
        int64_t stride = own >= 0 && x->shape[own] != 1 ? x->strides[own] : 0;
        bool turned = shift && own == axis;
        offsets |= (uintptr_t)stride;
        if (last >= 0 && !turned && stream->strides[last] == stride * shape[i]) {
            stream->shape[last] *= shape[i];
            if (stream->turned_axis == last) stream->shift *= shape[i];
        } else {
            stream->shape[++last] = shape[i];
            if (turned) stream->turned_axis = last;
        }
        stream->strides[last] = stride;
    }
    if (last < 0) stream->shape[0] = 1, stream->strides[0] = width;
    stream->rank = last < 0 ? 1 : last + 1;
    stream->aligned = offsets % (uintptr_t)width == 0;
}

/* Also gives the number of steps along `along` before its end, or the point where it wraps round. */
static char *locate(const rv_stream *stream, int64_t position, int along, int64_t *steps) {
    char *element = stream->data;
    for (int axis = stream->rank - 1; axis >= 0; axis--) {
        int64_t length = stream->shape[axis], index = axis ? position % length : position, turned = index;
        if (axis) position /= length;
        if (axis == stream->turned_axis) turned += stream->shift - (index + stream->shift >= length ? length : 0);
        if (axis == along) *steps = length - rv_greater(index, turned);
        element += turned * stream->strides[axis];
    }
    return element;
}

char *rv_stream_find(const rv_stream *stream, int64_t position, int64_t *in_row) {
    if (stream->rank == 1 && stream->turned_axis < 0) {
        *in_row = stream->shape[0] - position;
        return stream->data + position * stream->strides[0];
    }
    return locate(stream, position, stream->rank - 1, in_row);
}

static void transfer(const rv_stream *stream, int64_t start, int64_t count, char *run, bool writes) {
    rv_box box;
    box.moves = stream->moves;
    box.width = rv_width(stream->dtype);
    int64_t *in_array = writes ? box.to_strides : box.from_strides;
    int64_t *in_run = writes ? box.from_strides : box.to_strides;
    while (count > 0) {
        int first = stream->rank - 1;
        int64_t inner = 1, steps = 0;
        for (; first > 0 && first != stream->turned_axis; inner *= stream->shape[first--]) {
            int64_t whole = inner * stream->shape[first];
            if (count < whole || start % whole) break;
        }
        char *corner = locate(stream, start, first, &steps);
        box.rank = stream->rank - first;
        int64_t size = 1;
        for (int axis = box.rank - 1; axis >= 0; size *= box.shape[axis--]) {
            box.shape[axis] = axis ? stream->shape[first + axis] : rv_lesser(steps, count / inner);
            in_array[axis] = stream->strides[first + axis];
            in_run[axis] = size * box.width;
        }
        rv_copy_box(&box, writes ? corner : run, writes ? run : corner);
        start += size;
        count -= size;
        run += size * box.width;
    }
}

void rv_stream_read(const rv_stream *stream, int64_t start, int64_t count, void *run) {
    transfer(stream, start, count, run, false);
}

void rv_stream_write(const rv_stream *stream, int64_t start, int64_t count, const void *run) {
    transfer(stream, start, count, (char *)run, true);
}
