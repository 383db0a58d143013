/* rotateAxis and shiftAxis. Either makes each lane from the end of one source and the start of another: the lane itself
 * twice, or the lane and a run of pads.
 *
 * One amount for the whole array makes a node of two pieces. With an
 * amount per lane, the axis is moved last, so that every lane is a row: two copies for a long row, streamed if the
 * result is large, and a branch-free loop for a short one. Ragged data goes list by list down to the axis. */
#include <ravel/arrange.h>

#include "array/describe.h"
#include "coerce/cells.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "graph/arrange.h"
#include "graph/view.h"
#include "kernels/move.h"
#include "run/job.h"

#include <string.h>

enum { SHORT_ROW = 12, STREAMED_ROW_BYTES = 2048, STREAMED_PIECE = 1024, CACHED_ROW_BYTES = 64 << 10 };

/* A lane's result is head[at:] and then tail[:at], where each of those is the lane unless it is pads. */
typedef struct seam {
    int64_t at;
    bool pads_head, pads_tail;
} seam;

static inline seam seam_of(int64_t by, int64_t length, bool padded) {
    if (padded)
        by = rv_greater(-length, rv_lesser(by, length));
    else if ((uint64_t)by + length >= 2 * (uint64_t)length)
        by %= length;
    return (seam){by + (by < 0) * length, padded && by < 0, padded && by >= 0};
}

static rv_array *part_of(rv_ctx *cx, rv_cells cells, int axis, int64_t start, int64_t count, bool is_pads) {
    rv_array *part = rv_sliced(cx, cells.array, axis, start, count, 1);
    return part && is_pads ? rv_stretched(cx, cells.pad, part->rank, part->shape) : part;
}

static rv_array *turn_all(rv_ctx *cx, rv_cells cells, int64_t by, int axis) {
    int64_t length = cells.array->shape[axis];
    seam cut = seam_of(by, length, cells.pad);
    if (cut.at == 0 && !cut.pads_head) return cells.array;
    rv_array *pieces[] = {part_of(cx, cells, axis, cut.at, length - cut.at, cut.pads_head),
                          part_of(cx, cells, axis, 0, cut.at, cut.pads_tail)};
    return rv_pieces_node(cx, pieces, 2, axis);
}

typedef struct row_job {
    char *out;
    const char *rows;
    const char *pads; /* a row of them, or NULL to rotate */
    const int64_t *by;
    int64_t length, width;
    const rv_move_kernels *streaming; /* NULL for plain copies */
} row_job;

/* A row is read out of order, which the CPU cannot foresee. So while a part of one is streamed, as much of the next row
 * is fetched, from `ahead` on. */
static void copy_part(const row_job *job, char *out, const char *from, int64_t bytes, const char *ahead) {
    if (!job->streaming) {
        memcpy(out, from, bytes);
        return;
    }
    for (int64_t done = 0, piece = 0; done < bytes; done += piece) {
        piece = rv_lesser(bytes - done, STREAMED_PIECE - (int64_t)((uintptr_t)(out + done) % STREAMED_PIECE));
        for (int64_t line = done; line < done + piece; line += RV_ALIGNMENT) __builtin_prefetch(ahead + line);
        job->streaming->stream(out + done, from + done, piece);
    }
}

static void turn_long_rows(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const row_job *job = state;
    int64_t bytes = job->length * job->width;
    for (int64_t i = begin; i < end; i++) {
        seam cut = seam_of(job->by[i], job->length, job->pads);
        const char *row = job->rows + i * bytes, *next = i + 1 < end && bytes <= CACHED_ROW_BYTES ? row + bytes : NULL;
        char *out = job->out + i * bytes;
        int64_t at = cut.at * job->width;
        const char *head = (cut.pads_head ? job->pads : row) + at, *tail = cut.pads_tail ? job->pads : row;
        copy_part(job, out, head, bytes - at, next ? next : head);
        copy_part(job, out + bytes - at, tail, at, next ? next + bytes - at : tail);
    }
    if (job->streaming) job->streaming->fence();
}

/* Inlined for each width, so that an element is one load and one store. */
static inline __attribute__((always_inline)) void turn_elements(row_job job, int64_t begin, int64_t end, int width) {
    for (int64_t i = begin; i < end; i++) {
        seam cut = seam_of(job.by[i], job.length, job.pads);
        const char *sources[2] = {job.rows + i * job.length * width, job.pads};
        const char *parts[2] = {sources[cut.pads_head], sources[cut.pads_tail]};
        char *out = job.out + i * job.length * width;
        for (int64_t k = cut.at; k < cut.at + job.length; k++, out += width) {
            int64_t wrapped = k >= job.length;
            memcpy(out, parts[wrapped] + (k - (job.length & -wrapped)) * width, width);
        }
    }
}

static void turn_short_rows(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const row_job *job = state;
    switch (job->width) {
    case 1: turn_elements(*job, begin, end, 1); break;
    case 2: turn_elements(*job, begin, end, 2); break;
    case 4: turn_elements(*job, begin, end, 4); break;
    case 8: turn_elements(*job, begin, end, 8); break;
    default: turn_elements(*job, begin, end, 16);
    }
}

static rv_array *turn_each(rv_ctx *cx, rv_cells cells, const rv_array *by, int axis) {
    rv_dtype dtype = cells.array->dtype;
    int64_t length = cells.array->shape[axis], width = rv_width(dtype);
    int last = cells.array->rank - 1;
    rv_array *rows = rv_as(cx, rv_axis_moved(cx, cells.array, axis, last), dtype);
    rv_array *pads = cells.pad ? rv_as(cx, rv_stretched(cx, cells.pad, 1, &length), dtype) : NULL;
    rv_array *out = rv_failed(cx) ? NULL : rv_new(cx, dtype, rows->rank, rows->shape);
    if (!out) return NULL;
    row_job job = {out->data, rows->data, pads ? pads->data : NULL, (const int64_t *)by->data, length, width, NULL};
    if (out->size * width >= RV_STREAM_BYTES && length * width >= STREAMED_ROW_BYTES)
        job.streaming = rv_move_for(cx->isa);
    if (!rv_run_job(cx, rv_job_of(cx, by->size, length), length <= SHORT_ROW ? turn_short_rows : turn_long_rows, &job))
        return NULL;
    return rv_axis_moved(cx, out, last, axis);
}

static bool has_one_per_lane(const rv_array *by, const rv_array *a, int axis) {
    if (by->rank != a->rank - 1) return false;
    for (int i = 0; i < by->rank; i++)
        if (by->shape[i] != a->shape[i + (i >= axis)]) return false;
    return true;
}

static rv_array *turn_cells(rv_ctx *cx, rv_cells cells, rv_array *by, int axis) {
    by = cells.array ? rv_integers(cx, by, "by") : NULL;
    if (!by) return NULL;
    if (!rv_is_atom(by) && !has_one_per_lane(by, cells.array, axis))
        return rv_fail(cx, RV_ERROR_SHAPE, "by has shape %s, but must be one integer or have shape %s without axis %d",
                       rv_describe_shape(by).text, rv_describe_shape(cells.array).text, axis);
    if (cells.array->size == 0) return cells.array;
    return by->size == 1 ? turn_all(cx, cells, *(const int64_t *)by->data, axis) : turn_each(cx, cells, by, axis);
}

typedef struct turning {
    rv_array *a, *by, *pad;
    int axis;
    bool shifts;
} turning;

static rv_array *turn(rv_ctx *cx, turning job);

static rv_array *turn_item(rv_ctx *cx, void *state, int64_t index) {
    turning job = *(const turning *)state;
    job.a = job.a->cells[index];
    if (!rv_is_atom(job.by)) job.by = rv_item(cx, job.by, index);
    job.axis--;
    return job.by ? turn(cx, job) : NULL;
}

static rv_array *turn(rv_ctx *cx, turning job) {
    if (job.axis < rv_dims_of(job.a).rank) {
        rv_cells cells = job.shifts ? rv_cells_with_pad(cx, job.a, job.pad) : rv_cells_of(cx, job.a);
        return rv_from_cells(cx, cells, turn_cells(cx, cells, job.by, job.axis));
    }
    if (!rv_is_atom(job.a) && job.a->size == 0) return job.a;
    if (job.a->kind != RV_LIST)
        return rv_fail(cx, RV_ERROR_SHAPE, "ragged data: %s does not reach the axis", rv_describe(job.a).text);
    if (!rv_is_atom(job.by) && job.by->shape[0] != job.a->size)
        return rv_fail(cx, RV_ERROR_SHAPE, "by, %s, does not have one item for each of %s", rv_describe(job.by).text,
                       rv_describe(job.a).text);
    return rv_tabulate(cx, job.a->size, turn_item, &job);
}

static rv_array *check_and_turn(rv_ctx *cx, turning job) {
    job.a = rv_array_or_node(cx, job.a);
    job.by = rv_array_argument(cx, job.by);
    if (!job.by || !rv_check_axis(cx, &job.axis, rv_deepest(job.a))) return NULL;
    if (job.shifts) job.pad = rv_pad_for(cx, job.a, job.pad);
    return turn(cx, job);
}

rv_array *rv_rotate_axis(rv_ctx *cx, rv_array *a, rv_array *by, int axis) {
    rv_frame frame = rv_enter_with_complex(cx, "rotateAxis");
    return rv_leave_strong(cx, frame, check_and_turn(cx, (turning){a, by, NULL, axis, false}));
}

rv_array *rv_shift_axis(rv_ctx *cx, rv_array *a, rv_array *by, int axis, rv_array *pad) {
    rv_frame frame = rv_enter_with_complex(cx, "shiftAxis");
    return rv_leave_strong(cx, frame, check_and_turn(cx, (turning){a, by, pad, axis, true}));
}
