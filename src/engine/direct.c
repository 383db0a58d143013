/* Element-wise work. Readers stretch and convert the operands, so a kernel sees only runs. */
#include "engine/direct.h"

#include "array/scope.h"
#include "coerce/copy.h"
#include "graph/faults.h"
#include "graph/pairs.h"
#include "graph/view.h"
#include "ops/map/call.h"
#include "run/job.h"

typedef struct mapping {
    const rv_rule *rule; /* or NULL, to copy what the one reader gives */
    rv_map_kernel *kernel;
    rv_reader *readers[3];
    rv_array *out;
    atomic_bool has_faulted;
} mapping;

/* At most a block. Returns whether it faults. */
static bool map_run(const mapping *job, int worker, int64_t start, int64_t count) {
    char *out = job->out->data + start * rv_width(job->out->dtype);
    if (!job->rule) {
        rv_read_into(job->readers[0], worker, start, count, out);
        return false;
    }
    const void *in[3];
    for (int i = 0; i < job->rule->arity; i++) in[i] = rv_read(job->readers[i], worker, start, count);
    return job->kernel(out, in, count);
}

static void map_range(void *state, int64_t begin, int64_t end, int worker) {
    mapping *job = state;
    for (int64_t at = begin; at < end; at += RV_BLOCK)
        if (map_run(job, worker, at, rv_lesser(RV_BLOCK, end - at))) atomic_store(&job->has_faulted, true);
}

/* A complex array goes as its pairs. */
static bool fill(rv_ctx *cx, rv_array *target, rv_array *source) {
    rv_frame frame = rv_enter(cx, NULL);
    if (source->holds_complex) target = rv_pairs_of(cx, target), source = rv_pairs_of(cx, source);
    if (!rv_failed(cx)) {
        rv_job work = rv_job_of(cx, target->size, 1);
        bool are_bools = source->dtype == RV_BOOL && target->dtype == RV_BOOL; /* a cast makes any true byte 1 */
        mapping job = {.readers = {rv_job_reader(cx, work, source, are_bools ? RV_U8 : target->dtype)}, .out = target};
        if (job.readers[0] && target->size) rv_run_job(cx, work, map_range, &job);
    }
    rv_leave(cx, frame, NULL);
    return !rv_failed(cx);
}

static rv_array *element_at(rv_ctx *cx, rv_array *x, int64_t position) {
    rv_reader *reader = rv_reader_open(cx, x, x->dtype, 1);
    return reader ? rv_scalar(cx, x->dtype, rv_read(reader, 0, position, 1)) : NULL;
}

static bool check_fit(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    rv_reader *reader = rv_reader_open(cx, x, x->dtype, 1);
    int64_t at = 0;
    for (int64_t step = RV_BLOCK; reader && step; step /= RV_BLOCK) {
        for (; at < x->size; at += step) {
            int64_t count = rv_lesser(step, x->size - at);
            if (!rv_convert_baseline.fits(dtype, rv_read(reader, 0, at, count), x->dtype, count)) break;
        }
    }
    rv_array *misfit = at < x->size ? element_at(cx, x, at) : NULL;
    if (misfit) rv_fail_on(cx, NULL, dtype, misfit, misfit);
    return !rv_failed(cx);
}

static rv_array *convert(rv_ctx *cx, rv_array *x, rv_dtype dtype, bool checks) {
    return !checks || check_fit(cx, x, dtype) ? rv_copy(cx, x, dtype) : NULL;
}

static void report_first_fault(rv_ctx *cx, const mapping *job, rv_array *const *operands) {
    int64_t at = 0, last = job->out->size - 1; /* the owner of borrowed memory may have changed it meanwhile */
    while (at + RV_BLOCK <= last && !map_run(job, 0, at, RV_BLOCK)) at += RV_BLOCK;
    while (at < last && !map_run(job, 0, at, 1)) at++;
    rv_array *first = element_at(cx, operands[0], at), *second = element_at(cx, operands[job->rule->arity - 1], at);
    if (first && second) rv_fail_on(cx, job->rule, job->out->dtype, first, second);
}

static rv_array *map(rv_ctx *cx, const rv_rule *rule, const rv_types *types, rv_array *const *args) {
    rv_array *operands[3] = {0};
    rv_dims shape = {0};
    for (int i = 0; i < rule->arity; i++)
        if (!rv_broadcast_shape(cx, &shape, args[i])) return NULL;
    rv_dtype dtype = rv_gives_bools(rule->typing) ? RV_BOOL : types->working;
    mapping job = {rule, rv_kernel_of(rule, cx->isa, types->working),
                   .out = rv_new(cx, dtype, shape.rank, shape.sizes)};
    if (!job.out) return NULL;
    rv_job work = rv_job_of(cx, job.out->size, rule->cost);
    for (int i = 0; i < rule->arity; i++) {
        bool is_condition = rule->op == RV_WHERE && i == 0;
        operands[i] = rv_as_operand(cx, args[i], is_condition ? RV_BOOL : types->common);
        if (!(operands[i] = rv_stretched(cx, operands[i], shape.rank, shape.sizes))) return NULL;
        job.readers[i] = rv_job_reader(cx, work, operands[i], is_condition ? RV_BOOL : types->working);
    }
    if (rv_failed(cx) || (work.count && !rv_run_job(cx, work, map_range, &job))) return NULL;
    if (atomic_load(&job.has_faulted)) report_first_fault(cx, &job, operands);
    return dtype == types->result ? job.out : rv_copy(cx, job.out, types->result);
}

static rv_array *operate(rv_ctx *cx, const rv_call_site *call, const rv_types *types, rv_array *const *args) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *result = rv_leave(cx, frame, map(cx, call->rule, types, args));
    if (result) result->weak = types->weak;
    return result;
}

/* Casts are the largest kernels that a small program links, so it does without the widest. */
static const rv_cast_kernels *casts(rv_isa isa) {
    return isa == RV_ISA_BASELINE ? rv_cast_for(RV_ISA_BASELINE) : rv_cast_for(RV_ISA_AVX2);
}

static const rv_convert_kernels *converts(rv_isa isa) {
    (void)isa;
    return &rv_convert_baseline;
}

static const rv_move_kernels *moves(rv_isa isa) {
    (void)isa;
    return &rv_plain_moves;
}

const rv_engine rv_direct_engine = {
    .casts = casts, .converts = converts, .moves = moves, .operate = operate, .convert = convert, .fill = fill};
