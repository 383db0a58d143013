#include "run/compiled.h"

#include "array/scope.h"
#include "base/threads.h"

#include <string.h>

static void mix(uint64_t *key, int64_t word) {
    *key = (*key ^ (uint64_t)word) * 0x9e3779b97f4a7c15;
    *key ^= *key >> 29;
}

#define MIX(key, ...)                                                                                                  \
    do {                                                                                                               \
        const int64_t words[] = {__VA_ARGS__};                                                                         \
        for (int word = 0; word < RV_COUNT(words); word++) mix(key, words[word]);                                      \
    } while (0)

static void mix_position(uint64_t *key, const rv_plan *plan, const int64_t *sizes, rv_position at) {
    for (; at; at = plan->addends[at].rest) MIX(key, plan->addends[at].source, sizes[plan->addends[at].factor]);
    mix(key, INT64_MIN);
}

static const rv_array *given_array(const rv_bound_plan *bound, int stage) {
    const rv_stage *own = &bound->plan->stages[stage];
    return own->keeping == RV_GIVEN && bound->values[own->part]->size > 1 ? bound->values[own->part] : NULL;
}

static int first_neighbour(const rv_bound_plan *bound, int stage, int64_t *distance) {
    enum { MOST_CHANNELS = 16 };
    const rv_array *x = given_array(bound, stage);
    int first = stage;
    *distance = 0;
    for (int i = 0; x && i < bound->plan->stage_count; i++) {
        const rv_array *other = given_array(bound, i);
        if (!other || other->dtype != x->dtype || rv_owner_of_elements(other) != rv_owner_of_elements(x)) continue;
        int64_t gap = (x->data - other->data) / rv_width(x->dtype);
        if (gap > *distance && gap < MOST_CHANNELS) first = i, *distance = gap;
    }
    return first;
}

int rv_first_channel(const rv_bound_plan *bound, int stage, int64_t *distance) {
    int64_t further;
    int first = first_neighbour(bound, stage, distance);
    return first == stage || first_neighbour(bound, first, &further) == first ? first : (*distance = 0, stage);
}

/* It holds no address, so it is the same in every process. */
static uint64_t key_of(const rv_bound_plan *bound) {
    const rv_plan *plan = bound->plan;
    const int64_t *sizes = bound->sizes;
    uint64_t key = 1;
    for (int stage = 0; stage < plan->stage_count; stage++) {
        int64_t distance;
        mix(&key, rv_first_channel(bound, stage, &distance));
        mix(&key, distance);
    }
    for (const rv_stage *s = plan->stages; s < plan->stages + plan->stage_count; s++) {
        MIX(&key, s->keeping, s->dtype, sizes[s->size], s->first_nest, s->nest_count, s->pass, s->key_rank, s->slots,
            s->is_banded, plan->outline.parts[s->part].rank);
        for (int axis = 0; axis < s->key_rank; axis++) mix(&key, sizes[rv_part_shape(&plan->outline, s->part)[axis]]);
    }
    for (const rv_nest *n = plan->nests; n < plan->nests + plan->nest_count; n++)
        MIX(&key, n->stage, n->loop_count, n->instruction_count);
    for (const rv_loop *l = plan->loops; l < plan->loops + plan->loop_count; l++) {
        MIX(&key, sizes[l->extent], sizes[l->origin], l->role, l->parent, l->generation, (int64_t)l->outer, l->folds);
        mix_position(&key, plan, sizes, l->limit);
    }
    for (const rv_instruction *i = plan->instructions; i < plan->instructions + plan->instruction_count; i++) {
        MIX(&key, i->kind, i->dtype, i->in[0], i->in[1], i->in[2], i->stage, i->loop, i->faulting_part, i->is_exact,
            i->folding.op, i->folding.ways, i->folding.position, i->folding.skipnan, i->rule ? (int)i->rule->op : -1);
        for (const char *letter = i->rule ? i->rule->name : ""; *letter; letter++) mix(&key, *letter);
        mix_position(&key, plan, sizes, i->position);
    }
    return key;
}

uint64_t rv_bits_given(const rv_bound_plan *bound, int stage) {
    const rv_array *x = bound->values[bound->plan->stages[stage].part];
    uint64_t bits = 0;
    memcpy(&bits, x->data, (size_t)rv_width(x->dtype));
    return bits;
}

bool rv_suits(const rv_compiled_plan *compiled, const rv_bound_plan *bound) {
    if (compiled->key != bound->key) return false;
    for (const rv_compiled_number *n = compiled->numbers; n && n < compiled->numbers + compiled->number_count; n++)
        if (rv_bits_given(bound, (int)n->stage) != n->bits) return false;
    return true;
}

static uintptr_t edge_of(const rv_array *x, bool is_end) {
    int64_t offset = is_end ? rv_width(x->dtype) : 0;
    for (int axis = 0; axis < x->rank; axis++)
        if ((x->strides[axis] > 0) == is_end) offset += x->strides[axis] * (x->shape[axis] - 1);
    return (uintptr_t)x->data + (uintptr_t)offset;
}

/* Compiled code reads whole elements, and may compute one twice, so it must not write over its operands. */
static bool can_be_compiled(const rv_outline *outline, const rv_plan *plan) {
    const rv_array *target = outline->target == RV_NONE ? NULL : outline->values[outline->target];
    if (outline->purpose != RV_TO_COMPUTE || (target && outline->parts[outline->target].is_unaligned)) return false;
    for (const rv_stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        if (stage->keeping != RV_GIVEN) continue;
        const rv_array *x = outline->values[stage->part];
        if (outline->parts[stage->part].is_unaligned) return false;
        if (target && edge_of(x, false) < edge_of(target, true) && edge_of(target, false) < edge_of(x, true))
            return false;
    }
    return true;
}

const rv_compiled_plan *rv_find_compiled(rv_ctx *cx, const rv_outline *outline, const rv_binding *binding) {
    const rv_plan *plan = binding->translation->plan;
    if (!can_be_compiled(outline, plan)) return NULL;
    rv_bound_plan bound = {plan, binding->sizes, outline->values, 0};
    bound.key = key_of(&bound);
    return cx->supplier->supply(cx, &bound, cx->supplier->user);
}

double rv_work_of_nest(const rv_plan *plan, const int64_t *sizes, int nest) {
    const rv_loop *loops = plan->loops + plan->nests[nest].first_loop;
    double most = 1;
    for (int i = 0; i < plan->nests[nest].loop_count; i++) {
        double positions = 1;
        for (int loop = i; loop != RV_NONE && rv_is_loop(&loops[i]); loop = loops[loop].parent)
            positions *= (double)sizes[loops[loop].extent];
        most = positions > most ? positions : most;
    }
    return most * (1 + plan->nests[nest].instruction_count / 6.0);
}

typedef struct compiled_job {
    const rv_compiled_nest *nest;
    void **arrays;
    char *memory; /* for each worker: its work, and then its faults */
    int64_t work_bytes, worker_bytes;
} compiled_job;

static void run_parts(void *state, int64_t begin, int64_t end, int worker) {
    const compiled_job *job = state;
    char *work = job->memory + worker * job->worker_bytes;
    job->nest->run(job->arrays, work, (bool *)(work + job->work_bytes), begin, end);
}

static void run_nest(rv_ctx *cx, const rv_binding *binding, const rv_compiled_plan *compiled, int nest) {
    const rv_plan *plan = binding->translation->plan;
    const int faults = plan->outline.part_count;
    compiled_job job = {&compiled->nests[nest], rv_scratch(cx, plan->stage_count, sizeof(void *)),
                        .work_bytes = compiled->work_bytes,
                        .worker_bytes = rv_round_up(compiled->work_bytes + faults, RV_ALIGNMENT)};
    double each = rv_work_of_nest(plan, binding->sizes, nest) / (double)job.nest->parts;
    int64_t cost = each < 0x1p40 ? 1 + (int64_t)each : (int64_t)1 << 40;
    int workers = rv_workers(cx, job.nest->parts, cost);
    if (!(job.memory = rv_scratch(cx, workers, job.worker_bytes))) return;
    for (int i = 0; i < plan->stage_count; i++) job.arrays[i] = binding->memories[i].data;
    for (char *work = job.memory; work < job.memory + workers * job.worker_bytes; work += job.worker_bytes) {
        memset(work, 0, (size_t)compiled->zeroed_bytes);
        memset(work + job.work_bytes, 0, (size_t)faults);
    }
    rv_parallel(cx, job.nest->parts, cost, run_parts, &job);
    for (int worker = 0; worker < workers; worker++)
        for (int part = 0; part < faults; part++)
            if (job.memory[worker * job.worker_bytes + job.work_bytes + part]) binding->faulted[part] = true;
}

bool rv_run_compiled_pass(rv_ctx *cx, const rv_binding *binding, const rv_compiled_plan *compiled, int number) {
    const rv_stage *stage = &binding->translation->plan->stages[number];
    if (!compiled->nests[stage->first_nest].run) return rv_run_pass(cx, binding, number);
    for (int nest = stage->first_nest; nest < stage->first_nest + stage->nest_count && !rv_failed(cx); nest++) {
        rv_frame frame = rv_enter(cx, NULL);
        run_nest(cx, binding, compiled, nest);
        rv_leave(cx, frame, NULL);
    }
    return !rv_failed(cx);
}
