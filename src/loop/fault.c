/* Faults in block programs. A kernel only flags its block. Elements that the step's guard leaves out are replaced by
 * ones (or zeros, to be negated), which never fault, and the step is tried again; only if it still faults is it run
 * element by element. */
#include "array/describe.h"
#include "loop/program.h"

#include <string.h>

enum { PIECE = 128 };

static bool faults(const rv_reader *program, const rv_step *step, const void *const *in, int64_t count) {
    uint64_t ignored[PIECE];
    if (step->kind == RV_STEP_MAP) return step->kernel(ignored, in, count);
    return !program->converts->fits(step->dtype, in[0], program->steps[step->in[0]].dtype, count);
}

static bool precedes(int step, int64_t position, const rv_fault *fault) {
    return step < fault->step || (step == fault->step && position < fault->position);
}

void rv_program_find_fault(const rv_reader *program, rv_worker *worker, int index, int64_t start, int64_t count) {
    const rv_step *step = &program->steps[index];
    rv_dtype dtype = program->steps[step->in[0]].dtype;
    int64_t width = rv_width(dtype);
    uint64_t harmless[PIECE], counted[2][PIECE];
    program->converts->cast(harmless, dtype, memset(counted, step->op != RV_NEG, PIECE), RV_U8, PIECE);

    for (int64_t done = 0; done < count && precedes(index, start + done, &worker->fault); done += PIECE) {
        int64_t part = rv_lesser(PIECE, count - done);
        const char *in[2];
        for (int k = 0; k < 2; k++) {
            in[k] = (const char *)worker->results[step->in[k]] + done * width;
            if (step->guard == RV_NO_STEP) continue;
            const char *guard = (const char *)worker->results[step->guard] + done;
            rv_kernel_of(&rv_where_rule, program->isa, dtype)(counted[k], (const void *[]){guard, in[k], harmless},
                                                              part);
            in[k] = (const char *)counted[k];
        }
        if (!faults(program, step, (const void *[]){in[0], in[1]}, part)) continue;
        int64_t i = 0;
        while (i < part - 1 && !faults(program, step, (const void *[]){in[0] + i * width, in[1] + i * width}, 1)) i++;
        worker->fault = (rv_fault){.step = index, .position = start + done + i};
        for (int k = 0; k < 2; k++) memcpy(&worker->fault.operands[k], in[k] + i * width, (size_t)width);
    }
}

static void report(rv_ctx *cx, const rv_step *step, rv_dtype dtype, const rv_fault *fault) {
    rv_phrase a = rv_describe_element(&fault->operands[0], dtype), b = rv_describe_element(&fault->operands[1], dtype);
    rv_number second = rv_load_number(&fault->operands[1], dtype);
    bool negative = second.type == RV_I64 && second.i < 0;
    rv_op op = step->node->op;
    const char *name = step->node->op_name, *type = rv_dtype_name(step->dtype);
    if (step->kind == RV_STEP_FIT) {
        rv_fail(cx, rv_is_float(dtype) && !rv_is_float(step->dtype) ? RV_ERROR_VALUE : RV_ERROR_OVERFLOW,
                "%s cannot hold the %s value %s; use cast to say how to convert it", type, rv_dtype_name(dtype),
                a.text);
    } else if ((op == RV_MOD || op == RV_FLOOR_DIV) && second.i == 0) {
        rv_fail(cx, RV_ERROR_VALUE, "integer division by zero in %s(%s, 0)", name, a.text);
    } else if (op == RV_POW && negative) {
        rv_fail(cx, RV_ERROR_VALUE, "a negative integer power in pow(%s, %s); cast to a float first", a.text, b.text);
    } else if ((op == RV_SHIFT_LEFT || op == RV_SHIFT_RIGHT) && negative) {
        rv_fail(cx, RV_ERROR_VALUE, "a negative shift in %s(%s, %s)", name, a.text, b.text);
    } else {
        rv_fail(cx, RV_ERROR_OVERFLOW, "overflow: %s(%s%s%s) does not fit %s", name, a.text,
                step->arity > 1 ? ", " : "", step->arity > 1 ? b.text : "", type);
    }
}

bool rv_reader_close(rv_ctx *cx, rv_reader *reader) {
    if (rv_failed(cx)) return false;
    rv_fault first = {.step = reader->step_count};
    for (int i = 0; i < reader->worker_count; i++) {
        const rv_fault *fault = &reader->workers[i].fault;
        if (fault->step < reader->step_count && precedes(fault->step, fault->position, &first)) first = *fault;
    }
    if (first.step == reader->step_count) return true;
    const rv_step *step = &reader->steps[first.step];
    const char *consumer = cx->function;
    if (step->node->name) cx->function = step->node->name;
    report(cx, step, reader->steps[step->in[0]].dtype, &first);
    cx->function = consumer;
    cx->error_place = step->node->place;
    return false;
}
