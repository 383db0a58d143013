/* Results go straight into a target whose rows are runs, through a block otherwise, and around the cache when they are
 * very large. A plain copy needs no program, and goes from strides to strides. */
#include "loop/store.h"
#include "array/scope.h"
#include "array/view.h"
#include "loop/box.h"
#include "loop/program.h"

enum { PIECE = 8 * RV_BLOCK, LONG_ROW = 64 };

typedef struct store_job {
    rv_reader *source;
    rv_stream target;
} store_job;

static void store_pieces(void *argument, int64_t first, int64_t last, int worker) {
    const store_job *job = argument;
    const rv_stream *target = &job->target;
    int64_t start = first * PIECE, end = rv_lesser(last * PIECE, job->source->size);
    bool in_place = rv_rows_are_runs(target) && (target->rank == 1 || rv_row_length(target) >= LONG_ROW);
    for (int64_t count = 0; start < end; start += count) {
        if (in_place) {
            char *to = rv_stream_find(target, start, &count);
            count = rv_lesser(count, end - start);
            rv_read_into(job->source, worker, start, count, to);
        } else {
            count = job->source->all ? end - start : rv_lesser(RV_BLOCK, end - start);
            rv_stream_write(target, start, count, rv_read(job->source, worker, start, count));
        }
    }
    if (job->source->streams) target->moves->fence();
}

static bool has_long_runs(const rv_ctx *cx, const rv_array *x) {
    rv_stream stream;
    rv_stream_open(&stream, cx->isa, x, x->rank, x->shape, 0, 0);
    return rv_rows_are_runs(&stream) && rv_row_length(&stream) >= 4 * LONG_ROW;
}

/* A rotation that nothing was fused with is two copies. */
static void store_rotated(rv_ctx *cx, rv_array *target, rv_array *x, int axis, int64_t shift) {
    int64_t rest = x->shape[axis] - shift;
    rv_store(cx, rv_sliced(cx, target, axis, 0, rest, 1), rv_sliced(cx, x, axis, shift, rest, 1));
    rv_store(cx, rv_sliced(cx, target, axis, rest, shift, 1), rv_sliced(cx, x, axis, 0, shift, 1));
}

static void store(rv_ctx *cx, rv_array *target, rv_array *source) {
    int64_t pieces = rv_divide_up(target->size, PIECE);
    int64_t cost = PIECE * (source->pending ? rv_node_of(source)->steps : 1);
    bool streams = target->size * rv_width(target->dtype) >= RV_STREAM_BYTES && has_long_runs(cx, target);
    if (rv_is_dense(source) && source->dtype == target->dtype && !(streams && has_long_runs(cx, source))) {
        rv_store_directly(cx, target, source);
        return;
    }
    if (source->pending && rv_node_of(source)->kind == RV_NODE_ROTATE && rv_same_shape(source, target)) {
        store_rotated(cx, target, source->cells[0], rv_node_of(source)->axis, rv_node_of(source)->shift);
        return;
    }
    store_job job;
    rv_stream_open(&job.target, cx->isa, target, target->rank, target->shape, 0, 0);
    job.source =
        rv_program_compile(cx, source, target->dtype, target->rank, target->shape, rv_workers(cx, pieces, cost));
    if (!job.source) return;
    job.source->streams = streams;
    rv_parallel(cx, pieces, cost, store_pieces, &job);
    rv_reader_close(cx, job.source);
}

bool rv_store(rv_ctx *cx, rv_array *target, rv_array *source) {
    if (!rv_given(cx, target) || !rv_given(cx, source) || !rv_check_stretch(cx, source, target->rank, target->shape))
        return false;
    if (target->contiguous && source->contiguous && source->size == target->size && target->size <= PIECE) {
        rv_convert_for(cx->isa)->cast(target->data, target->dtype, source->data, source->dtype, target->size);
        return true;
    }
    if (rv_is_traced(source)) return rv_fail(cx, RV_ERROR_TYPE, "a traced value has no elements");
    rv_frame frame = rv_enter(cx, NULL);
    /* With nothing to write, a chain still runs for its faults. */
    if (!target->size && source->pending) target = rv_new(cx, source->dtype, source->rank, source->shape);
    if (target && target->size) store(cx, target, source);
    rv_leave(cx, frame, NULL);
    return !rv_failed(cx);
}

static void extent_of(const rv_array *x, uintptr_t *low, uintptr_t *high) {
    *low = (uintptr_t)x->data;
    *high = *low + (uintptr_t)rv_width(x->dtype);
    for (int i = 0; i < x->rank; i++)
        *(x->strides[i] < 0 ? low : high) += (uintptr_t)((x->shape[i] - 1) * x->strides[i]);
}

bool rv_may_overlap(const rv_array *target, const rv_array *source) {
    if (!rv_is_dense(source)) {
        for (int64_t i = 0; source->kind == RV_DEFERRED && i < source->cell_count; i++)
            if (rv_may_overlap(target, source->cells[i])) return true;
        return false;
    }
    uintptr_t low[2], high[2];
    extent_of(target, &low[0], &high[0]);
    extent_of(source, &low[1], &high[1]);
    return target->size && source->size && low[0] < high[1] && low[1] < high[0];
}
