/* Running block programs. */
#include "array/scope.h"
#include "loop/program.h"
#include "loop/stepper.h"

#include <string.h>

enum { STREAMED_ROW = 256 };

static const void *load(const rv_reader *program, const rv_step *step, rv_register *own, int64_t start, int64_t count) {
    const rv_stream *stream = step->stream;
    int64_t in_row = 0;
    const char *first = rv_stream_find(stream, start, &in_row);
    if (in_row >= count && rv_rows_are_runs(stream)) return first;
    bool repeats = in_row >= count && rv_row_stride(stream) == 0;
    if (repeats && own->holds == (intptr_t)first) return own->memory;
    /* A row of one element is filled once, as far as any block could ask. */
    if (repeats) {
        rv_plane to = {own->memory, 0, rv_width(step->dtype)}, from = {(char *)first, 0, 0};
        stream->moves->copy[rv_width_index(step->dtype)](to, from, 1, rv_lesser(rv_row_length(stream), program->block));
    } else {
        rv_stream_read(stream, start, count, own->memory);
    }
    own->holds = repeats ? (intptr_t)first : -1;
    return own->memory;
}

/* A band has a block's length to spare, so that any block which starts in it ends in it. */
static const void *load_band(const rv_reader *program, const rv_step *step, rv_register *own, int64_t start,
                             int64_t count) {
    int64_t width = rv_width(step->dtype), first = start - start % step->span, end = first + step->span;
    if (own->holds != first) {
        /* Only a walk from the band's beginning is likely to use all of it. */
        bool walking = start - first < program->block;
        rv_stream_read(step->stream, walking ? first : start, walking ? rv_lesser(end, program->size) - first : count,
                       own->memory);
        own->holds = walking ? first : -1;
        if (!walking) return own->memory;
    }
    if (start + count > end) rv_stream_read(step->stream, end, start + count - end, own->memory + step->span * width);
    return own->memory + (start - first) * width;
}

/* A sequence keeps no partial results, so a block in which one meets a fault is run again, a step at a time. */
static const void *run_steps(const rv_reader *program, rv_worker *worker, int64_t start, int64_t count, void *out,
                             bool in_sequences) {
    const void **results = worker->results;
    int last = program->step_count - 1;
    for (int i = 0; i <= last; i++) {
        const rv_step *step = &program->steps[i];
        rv_register *own = &worker->registers[i];
        void *memory = i == last && out ? out : own->memory;
        if (in_sequences && step->absorbed) continue;
        bool streams = memory == out && program->streams;
        /* A step on its own is quicker in its own kernel. */
        if (in_sequences && step->ends_sequence && (streams || program->steps[step->in[step->swapped]].absorbed)) {
            rv_sequence sequence;
            rv_program_sequence(program, worker, step, start, count, &sequence);
            if (program->sequences->run[step->dtype](memory, &sequence, count, streams))
                return run_steps(program, worker, start, count, out, false);
            results[i] = memory;
            continue;
        }
        bool flagged = false;
        switch (step->kind) {
        case RV_STEP_LOAD: results[i] = load(program, step, own, start, count); continue;
        case RV_STEP_BAND: results[i] = load_band(program, step, own, start, count); continue;
        case RV_STEP_REPEAT:
            results[i] = step->span == 1 ? step->pattern : step->pattern + start % step->span * rv_width(step->dtype);
            continue;
        case RV_STEP_PARAMETER: continue;
        case RV_STEP_MAP:
            flagged = step->kernel(
                memory, (const void *[]){results[step->in[0]], results[step->in[1]], results[step->in[2]]}, count);
            break;
        case RV_STEP_FIT:
        case RV_STEP_CAST: {
            rv_dtype from = program->steps[step->in[0]].dtype;
            program->converts->cast(memory, step->dtype, results[step->in[0]], from, count);
            flagged =
                step->kind == RV_STEP_FIT && !program->converts->fits(step->dtype, results[step->in[0]], from, count);
        }
        }
        results[i] = memory;
        if (flagged) rv_program_find_fault(program, worker, i, start, count);
    }
    return results[last];
}

const void *rv_program_run(const rv_reader *program, rv_worker *worker, int64_t start, int64_t count, void *out) {
    return run_steps(program, worker, start, count, out, count >= RV_SEQUENCE_GROUP);
}

/* A rotated row is read in place, but for one short block where it wraps round. */
static int64_t stop_at_wraps(const rv_reader *program, int64_t start, int64_t count) {
    for (const rv_step *step = program->steps; step < program->steps + program->step_count; step++) {
        if (step->kind != RV_STEP_LOAD || step->stream->turned_axis != step->stream->rank - 1) continue;
        int64_t in_row = 0;
        rv_stream_find(step->stream, start, &in_row);
        if (in_row < count) count = rv_lesser(count, rv_greater(in_row & -RV_SEQUENCE_GROUP, RV_SEQUENCE_GROUP));
    }
    return count;
}

int64_t rv_program_block(const rv_reader *program, int64_t start, int64_t end) {
    int64_t count = rv_lesser(end - start, program->block);
    if (program->row == program->size) return count;
    count = rv_lesser(count, program->row - start % program->row);
    return program->row < RV_BLOCK ? count : stop_at_wraps(program, start, count);
}

rv_reader *rv_reader_open(rv_ctx *cx, rv_array *x, rv_dtype dtype, int workers) {
    if (!rv_given(cx, x)) return NULL;
    if (rv_is_traced(x)) return rv_fail(cx, RV_ERROR_TYPE, "a traced value has no elements");
    return rv_program_compile(cx, x, dtype, x->rank, x->shape, workers);
}

const void *rv_read_all(const rv_reader *reader) { return reader->all; }

const void *rv_read(rv_reader *reader, int worker, int64_t start, int64_t count) {
    if (reader->all) return reader->all + start * rv_width(reader->dtype);
    return count ? rv_program_run(reader, &reader->workers[worker], start, count, NULL) : reader;
}

static void copy_out(const rv_reader *reader, void *to, const void *from, int64_t bytes) {
    if (reader->streams) {
        reader->moves->stream(to, from, bytes);
    } else {
        memcpy(to, from, (size_t)bytes);
    }
}

/* A bare gather does best with its whole range at once. */
static bool only_gathers(const rv_reader *reader) {
    const rv_stream *stream = reader->steps->stream;
    if (reader->step_count > 1 || reader->steps->kind == RV_STEP_REPEAT) return false;
    return !(reader->streams && rv_rows_are_runs(stream) && rv_row_length(stream) >= STREAMED_ROW);
}

void rv_read_into(rv_reader *reader, int worker, int64_t start, int64_t count, void *out) {
    int64_t width = rv_width(reader->dtype), end = start + count;
    if (reader->all) {
        copy_out(reader, out, reader->all + start * width, count * width);
    } else if (only_gathers(reader)) {
        rv_stream_read(reader->steps->stream, start, count, out);
    } else {
        bool direct = !reader->streams || reader->steps[reader->step_count - 1].ends_sequence;
        for (char *to = out; start < end; start += count, to += count * width) {
            count = rv_program_block(reader, start, end);
            const void *block = rv_program_run(reader, &reader->workers[worker], start, count, direct ? to : NULL);
            if (block != to) copy_out(reader, to, block, count * width);
        }
    }
}

rv_reader *rv_stepper_open(rv_ctx *cx, rv_array *graph, rv_dtype dtype, int workers) {
    return rv_given(cx, graph) ? rv_program_compile(cx, graph, dtype, graph->rank, graph->shape, workers) : NULL;
}

bool rv_stepper_run(rv_reader *stepper, int worker, void *out, const void *const *arguments, int64_t count) {
    rv_worker *own = &stepper->workers[worker];
    for (int i = 0; i < stepper->step_count; i++)
        if (stepper->steps[i].kind == RV_STEP_PARAMETER) own->results[i] = arguments[stepper->steps[i].span];
    const void *result = rv_program_run(stepper, own, 0, count, out);
    if (result != out) memcpy(out, result, (size_t)(count * rv_width(stepper->dtype)));
    return own->fault.step == stepper->step_count;
}
