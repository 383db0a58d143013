/* A box goes to the copy kernel as rectangles. Their columns are its last axis, and their rows the axis that suits the
 * kernel best. */
#include "run/box.h"

#include "base/threads.h"

#include <stdlib.h>

enum { MANY_ROWS = 16, LONG_ROW_BYTES = 1024, STRIP_BYTES = 16 << 10, SHARED_ROWS = 128, SHARED_COLUMNS = 4096 };

typedef struct box_walk {
    const rv_box *box;
    int rows_axis; /* -1 if there is none */
    int64_t strip; /* rows at a time */
} box_walk;

/* Whether the axis is packed on a side where the last is not, so that the two make a transpose. */
static bool lies_crosswise(const rv_box *box, int axis) {
    int last = box->rank - 1;
    if (box->shape[axis] * box->shape[last] < 4 * MANY_ROWS) return false;
    return (box->to_strides[axis] == box->width && box->to_strides[last] != box->width) ||
           (box->from_strides[axis] == box->width && box->from_strides[last] != box->width);
}

static box_walk plan_walk(const rv_box *box) {
    int last = box->rank - 1, rows = last - 1;
    for (int axis = last - 1; axis >= 0; axis--)
        if (lies_crosswise(box, axis)) return (box_walk){box, axis, box->shape[axis]};
    if (last < 2 || box->shape[last] * box->width >= LONG_ROW_BYTES) return (box_walk){box, rows, INT64_MAX};
    for (int axis = last - 2; axis >= 0 && box->shape[rows] < MANY_ROWS; axis--)
        if (box->shape[axis] > box->shape[rows]) rows = axis;
    if (rows == last - 1) return (box_walk){box, rows, INT64_MAX};
    /* The axes in between take turns on a strip while it is cached. */
    return (box_walk){box, rows, rv_greater(MANY_ROWS, STRIP_BYTES / rv_greater(1, llabs(box->to_strides[rows])))};
}

static void copy_axes(const box_walk *walk, int axis, rv_plane to, rv_plane from, int64_t rows) {
    const rv_box *box = walk->box;
    if (axis == box->rank - 1) {
        box->moves->copy[__builtin_ctzll(box->width)](to, from, rows, box->shape[axis]);
        return;
    }
    for (int64_t i = 0, step = 1; i < box->shape[axis]; i += step) {
        if (axis == walk->rows_axis) rows = step = rv_lesser(walk->strip, box->shape[axis] - i);
        copy_axes(walk, axis + 1, (rv_plane){to.data + i * box->to_strides[axis], to.row_step, to.column_step},
                  (rv_plane){from.data + i * box->from_strides[axis], from.row_step, from.column_step}, rows);
    }
}

void rv_copy_box(const rv_box *box, char *to, const char *from) {
    box_walk walk = plan_walk(box);
    int rows = walk.rows_axis, last = box->rank - 1;
    copy_axes(&walk, 0, (rv_plane){to, rows < 0 ? 0 : box->to_strides[rows], box->to_strides[last]},
              (rv_plane){(char *)from, rows < 0 ? 0 : box->from_strides[rows], box->from_strides[last]}, 1);
}

/* Merges the axes that step evenly on both sides. */
static void merge_axes(rv_box *box, const rv_array *target, const rv_array *source) {
    int last = -1;
    for (int axis = 0, own = source->rank - target->rank; axis < target->rank; axis++, own++) {
        int64_t length = target->shape[axis], to = target->strides[axis];
        int64_t from = own >= 0 && source->shape[own] != 1 ? source->strides[own] : 0;
        if (length == 1) continue;
        if (last >= 0 && box->to_strides[last] == to * length && box->from_strides[last] == from * length)
            box->shape[last] *= length;
        else
            box->shape[++last] = length;
        box->to_strides[last] = to;
        box->from_strides[last] = from;
    }
    if (last < 0) box->shape[++last] = 1, box->to_strides[0] = box->from_strides[0] = box->width;
    box->rank = last + 1;
}

/* A packed row of 2, 4 or 8 bytes, such as a pixel, moves as one element. */
static void widen_elements(rv_box *box) {
    int last = box->rank - 1;
    int64_t bytes = box->shape[last] * box->width;
    if (last == 0 || box->to_strides[last] != box->width || box->from_strides[last] != box->width) return;
    if (bytes != 2 && bytes != 4 && bytes != 8) return;
    box->width = bytes;
    box->rank--;
}

/* The threads share out one axis, `grain` positions at a time. */
typedef struct box_job {
    rv_box box;
    char *to, *from;
    int axis;
    int64_t grain;
} box_job;

static void copy_slices(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const box_job *job = state;
    rv_box slice = job->box;
    int64_t first = begin * job->grain;
    slice.shape[job->axis] = rv_lesser(end * job->grain, slice.shape[job->axis]) - first;
    rv_copy_box(&slice, job->to + first * slice.to_strides[job->axis],
                job->from + first * slice.from_strides[job->axis]);
}

bool rv_store_directly(rv_ctx *cx, rv_array *target, const rv_array *source) {
    box_job job;
    rv_box *box = &job.box;
    box->moves = rv_move_for(cx->isa);
    box->width = rv_width(target->dtype);
    merge_axes(box, target, source);
    widen_elements(box);
    job.to = target->data;
    job.from = source->data;
    job.grain = 1;
    job.axis = 0;
    for (int64_t axis = 0, most = 0; axis < box->rank && most < MANY_ROWS; axis++) {
        int64_t grain = axis == box->rank - 1 ? SHARED_COLUMNS : lies_crosswise(box, (int)axis) ? SHARED_ROWS : 1;
        if (box->shape[axis] / grain > most) most = box->shape[axis] / grain, job.axis = (int)axis, job.grain = grain;
    }
    int64_t slices = rv_divide_up(box->shape[job.axis], job.grain);
    return rv_parallel(cx, slices, target->size / slices, copy_slices, &job);
}
