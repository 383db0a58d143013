/* A range of positions is cut into boxes: the rest of a row, whole rows, whole planes and so on. Each box goes to the
 * copy kernel as rectangles, along the two axes that suit it best. */
#include "loop/stream.h"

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

/* The axes from `first` on, with `length` steps of that one, beside the same elements as a run. */
typedef struct box {
    const rv_stream *stream;
    bool writes;
    int first, rows_axis;
    int64_t length;
    int64_t run_strides[RV_MAX_RANK];
} box;

static int64_t extent(const box *part, int axis) {
    return axis == part->first ? part->length : part->stream->shape[axis];
}

/* The axis that is packed in memory, if the last is not; else the nearest one; but never a tiny rectangle. */
static int choose_rows(const box *part) {
    enum { WORTHWHILE = 64 };
    const rv_stream *stream = part->stream;
    int last = stream->rank - 1, best = last - 1, longest = best;
    for (int axis = last - 1; axis >= part->first; axis--) {
        if (stream->strides[axis] == rv_width(stream->dtype) && !rv_rows_are_runs(stream)) best = axis;
        if (extent(part, axis) > extent(part, longest)) longest = axis;
    }
    return extent(part, best) * extent(part, last) >= WORTHWHILE ? best : longest;
}

static void copy_box(const box *part, int axis, char *array, char *run) {
    const rv_stream *stream = part->stream;
    int last = stream->rank - 1, rows = part->rows_axis;
    if (axis == rows) axis++;
    if (axis < last) {
        for (int64_t i = 0; i < extent(part, axis); i++)
            copy_box(part, axis + 1, array + i * stream->strides[axis], run + i * part->run_strides[axis]);
        return;
    }
    rv_plane in_array = {array, rows < 0 ? 0 : stream->strides[rows], stream->strides[last]};
    rv_plane in_run = {run, rows < 0 ? 0 : part->run_strides[rows], part->run_strides[last]};
    stream->moves->copy[rv_width_index(stream->dtype)](part->writes ? in_array : in_run,
                                                       part->writes ? in_run : in_array,
                                                       rows < 0 ? 1 : extent(part, rows), extent(part, last));
}

static void transfer(const rv_stream *stream, int64_t start, int64_t count, char *run, bool writes) {
    int last = stream->rank - 1;
    int64_t width = rv_width(stream->dtype);
    box part;
    part.stream = stream;
    part.writes = writes;
    while (count > 0) {
        int64_t inner = 1, steps = 0;
        for (part.first = last;; inner *= stream->shape[part.first--]) {
            part.run_strides[part.first] = inner * width;
            int64_t whole = inner * stream->shape[part.first];
            if (part.first == 0 || part.first == stream->turned_axis || count < whole || start % whole) break;
        }
        char *corner = locate(stream, start, part.first, &steps);
        part.length = rv_lesser(steps, count / inner);
        part.rows_axis = part.first == last ? -1 : choose_rows(&part);
        copy_box(&part, part.first, corner, run);
        start += part.length * inner;
        count -= part.length * inner;
        run += part.length * inner * width;
    }
}

void rv_stream_read(const rv_stream *stream, int64_t start, int64_t count, void *run) {
    transfer(stream, start, count, run, false);
}

void rv_stream_write(const rv_stream *stream, int64_t start, int64_t count, const void *run) {
    transfer(stream, start, count, (char *)run, true);
}
