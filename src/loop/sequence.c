/* Finds the steps of a block program that the sequence kernel can run together: arithmetic whose result only the
 * next such step uses, and the loading of pixels that feeds it. */
#include "loop/program.h"

enum { FAR_SIZE = 1 << 17 };

static bool is_link(const rv_reader *program, const rv_step *step) {
    if (step->kind != RV_STEP_MAP || !program->sequences->run[step->dtype]) return false;
    return step->op <= RV_DIV || step->op == RV_MIN || step->op == RV_MAX;
}

static bool casts_pixels(const rv_reader *program, const rv_step *step) {
    return step->kind == RV_STEP_CAST && (step->dtype == RV_I32 || step->dtype == RV_F32) &&
           program->steps[step->in[0]].dtype == RV_U8;
}

static bool has_one_use(const rv_reader *program, int index) {
    int uses = 0;
    for (const rv_step *step = program->steps; step < program->steps + program->step_count; step++)
        for (int k = 0; k < step->arity; k++) uses += step->in[k] == index;
    return uses == 1;
}

void rv_program_link(rv_reader *program) {
    for (int i = 0; i < program->step_count; i++) {
        rv_step *step = &program->steps[i];
        if (casts_pixels(program, step)) {
            rv_step *source = &program->steps[step->in[0]];
            int64_t stride = source->kind == RV_STEP_LOAD ? rv_row_stride(source->stream) : 0;
            step->ends_sequence = true;
            source->absorbed = (stride == 3 || stride == 4) && has_one_use(program, step->in[0]);
        } else if (is_link(program, step)) {
            step->ends_sequence = true;
            step->links = 1;
            for (int side = 0; side < 2; side++) {
                rv_step *before = &program->steps[step->in[side]];
                if (!before->ends_sequence || before->links == RV_SEQUENCE_LINKS ||
                    !has_one_use(program, step->in[side]))
                    continue;
                before->absorbed = true;
                step->links = before->links + 1;
                step->swapped = side;
                break;
            }
        }
    }
}

static bool is_scalar(const rv_step *step) { return step->kind == RV_STEP_REPEAT && step->span == 1; }

/* Whether a step's block is one element repeated. A load's register says so. */
static bool is_uniform(const rv_reader *program, const rv_worker *worker, int step) {
    const rv_register *own = &worker->registers[step];
    return is_scalar(&program->steps[step]) ||
           (program->steps[step].kind == RV_STEP_LOAD && worker->results[step] == own->memory && own->holds != -1);
}

bool rv_program_is_one_pass(const rv_reader *program) {
    const rv_step *last = program->steps + program->step_count - 1;
    for (const rv_step *step = program->steps; step < last; step++) {
        bool unstaged = step->kind == RV_STEP_LOAD && rv_row_length(step->stream) >= FAR_SIZE &&
                        (rv_rows_are_runs(step->stream) || rv_row_stride(step->stream) == 0);
        if (!step->absorbed && !unstaged && !is_scalar(step)) return false;
    }
    return last->ends_sequence && program->steps[last->in[last->swapped]].absorbed;
}

/* Whether a step's block is read in place, from more memory than the nearer caches hold. */
static bool is_far(const rv_reader *program, const rv_worker *worker, int step) {
    return program->size >= FAR_SIZE && program->steps[step].kind == RV_STEP_LOAD &&
           worker->results[step] != worker->registers[step].memory;
}

void rv_program_sequence(const rv_reader *program, rv_worker *worker, const rv_step *step, int64_t start, int64_t count,
                         rv_sequence *sequence) {
    const void **results = worker->results;
    sequence->length = step->links;
    sequence->pixel_step = 0;
    for (; step->links; step = &program->steps[step->in[step->swapped]]) {
        int operand = step->in[!step->swapped];
        sequence->links[step->links - 1] =
            (rv_link){step->op, step->swapped, results[operand], is_far(program, worker, operand),
                      is_uniform(program, worker, operand)};
        if (program->steps[step->in[step->swapped]].absorbed) continue;
        sequence->first = results[step->in[step->swapped]];
        sequence->far = is_far(program, worker, step->in[step->swapped]);
        return;
    }
    const rv_step *source = &program->steps[step->in[0]];
    sequence->pixel_step = 1;
    sequence->first = results[step->in[0]];
    if (!source->absorbed) return;
    int64_t in_row = 0;
    sequence->first = rv_stream_find(source->stream, start, &in_row);
    sequence->pixel_step = (int)rv_row_stride(source->stream);
    if (in_row >= count) return;
    rv_stream_read(source->stream, start, count, worker->registers[step->in[0]].memory);
    sequence->first = worker->registers[step->in[0]].memory;
    sequence->pixel_step = 1;
}
