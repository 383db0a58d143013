/* A transfer goes to the copy kernel as rectangles. Their columns are its last axis, and their rows the axis that suits
 * the kernel best. */
#include "run/transfer.h"

#include "base/threads.h"

#include <stdlib.h>

enum { MANY_ROWS = 16, LONG_ROW_BYTES = 1024, STRIP_BYTES = 16 << 10, SHARED_ROWS = 128, SHARED_COLUMNS = 4096 };

typedef struct transfer_walk {
    const rv_transfer *transfer;
    int rows_axis; /* -1 if there is none */
    int64_t strip; /* rows at a time */
} transfer_walk;

/* Whether the axis is packed on a side where the last is not, so that the two make a transpose. */
static bool lies_crosswise(const rv_transfer *transfer, int axis) {
    int last = transfer->rank - 1;
    if (transfer->shape[axis] * transfer->shape[last] < 4 * MANY_ROWS) return false;
    return (transfer->to_strides[axis] == transfer->width && transfer->to_strides[last] != transfer->width) ||
           (transfer->from_strides[axis] == transfer->width && transfer->from_strides[last] != transfer->width);
}

static transfer_walk plan_walk(const rv_transfer *transfer) {
    int last = transfer->rank - 1, rows = last - 1;
    for (int axis = last - 1; axis >= 0; axis--)
        if (lies_crosswise(transfer, axis)) return (transfer_walk){transfer, axis, transfer->shape[axis]};
    if (last < 2 || transfer->shape[last] * transfer->width >= LONG_ROW_BYTES)
        return (transfer_walk){transfer, rows, INT64_MAX};
    for (int axis = last - 2; axis >= 0 && transfer->shape[rows] < MANY_ROWS; axis--)
        if (transfer->shape[axis] > transfer->shape[rows]) rows = axis;
    if (rows == last - 1) return (transfer_walk){transfer, rows, INT64_MAX};
    /* The axes in between take turns on a strip while it is cached. */
    return (transfer_walk){transfer, rows,
                           rv_greater(MANY_ROWS, STRIP_BYTES / rv_greater(1, llabs(transfer->to_strides[rows])))};
}

static void copy_axes(const transfer_walk *walk, int axis, rv_plane to, rv_plane from, int64_t rows) {
    const rv_transfer *transfer = walk->transfer;
    if (axis == transfer->rank - 1) {
        transfer->moves->copy[__builtin_ctzll(transfer->width)](to, from, rows, transfer->shape[axis]);
        return;
    }
    for (int64_t i = 0, step = 1; i < transfer->shape[axis]; i += step) {
        if (axis == walk->rows_axis) rows = step = rv_lesser(walk->strip, transfer->shape[axis] - i);
        copy_axes(walk, axis + 1, (rv_plane){to.data + i * transfer->to_strides[axis], to.row_step, to.column_step},
                  (rv_plane){from.data + i * transfer->from_strides[axis], from.row_step, from.column_step}, rows);
    }
}

void rv_run_transfer(const rv_transfer *transfer, char *to, const char *from) {
    transfer_walk walk = plan_walk(transfer);
    int rows = walk.rows_axis, last = transfer->rank - 1;
    copy_axes(&walk, 0, (rv_plane){to, rows < 0 ? 0 : transfer->to_strides[rows], transfer->to_strides[last]},
              (rv_plane){(char *)from, rows < 0 ? 0 : transfer->from_strides[rows], transfer->from_strides[last]}, 1);
}

/* Merges the axes that step evenly on both sides. */
static void merge_axes(rv_transfer *transfer, const rv_array *target, const rv_array *source) {
    int last = -1;
    for (int axis = 0, own = source->rank - target->rank; axis < target->rank; axis++, own++) {
        int64_t length = target->shape[axis], to = target->strides[axis];
        int64_t from = own >= 0 && source->shape[own] != 1 ? source->strides[own] : 0;
        if (length == 1) continue;
        if (last >= 0 && transfer->to_strides[last] == to * length && transfer->from_strides[last] == from * length)
            transfer->shape[last] *= length;
        else
            transfer->shape[++last] = length;
        transfer->to_strides[last] = to;
        transfer->from_strides[last] = from;
    }
    if (last < 0) transfer->shape[++last] = 1, transfer->to_strides[0] = transfer->from_strides[0] = transfer->width;
    transfer->rank = last + 1;
}

/* A packed row of 2, 4 or 8 bytes, such as a pixel, moves as one element. */
static void widen_elements(rv_transfer *transfer) {
    int last = transfer->rank - 1;
    int64_t bytes = transfer->shape[last] * transfer->width;
    if (last == 0 || transfer->to_strides[last] != transfer->width || transfer->from_strides[last] != transfer->width)
        return;
    if (bytes != 2 && bytes != 4 && bytes != 8) return;
    transfer->width = bytes;
    transfer->rank--;
}

/* The threads share out one axis, `grain` positions at a time. */
typedef struct box_job {
    rv_transfer transfer;
    char *to, *from;
    int axis;
    int64_t grain;
} box_job;

static void copy_slices(void *state, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const box_job *job = state;
    rv_transfer slice = job->transfer;
    int64_t first = begin * job->grain;
    slice.shape[job->axis] = rv_lesser(end * job->grain, slice.shape[job->axis]) - first;
    rv_run_transfer(&slice, job->to + first * slice.to_strides[job->axis],
                    job->from + first * slice.from_strides[job->axis]);
}

bool rv_store_directly(rv_ctx *cx, rv_array *target, const rv_array *source) {
    box_job job;
    rv_transfer *transfer = &job.transfer;
    transfer->moves = rv_move_for(cx->isa);
    transfer->width = rv_width(target->dtype);
    merge_axes(transfer, target, source);
    widen_elements(transfer);
    job.to = target->data;
    job.from = source->data;
    job.grain = 1;
    job.axis = 0;
    for (int64_t axis = 0, most = 0; axis < transfer->rank && most < MANY_ROWS; axis++) {
        int64_t grain = axis == transfer->rank - 1            ? SHARED_COLUMNS
                        : lies_crosswise(transfer, (int)axis) ? SHARED_ROWS
                                                              : 1;
        if (transfer->shape[axis] / grain > most)
            most = transfer->shape[axis] / grain, job.axis = (int)axis, job.grain = grain;
    }
    int64_t slices = rv_divide_up(transfer->shape[job.axis], job.grain);
    return rv_parallel(cx, slices, target->size / slices, copy_slices, &job);
}
