#include "run/evaluate.h"

#include "array/scope.h"
#include "graph/faults.h"
#include "run/cache.h"
#include "run/compiled.h"
#include "run/observer.h"

static rv_memory memory_of(const rv_outline *outline, int part) {
    return (rv_memory){outline->values[part]->data,
                       outline->parts[part].is_unaligned ? 1 : rv_width(outline->parts[part].dtype)};
}

/* Whether a stage is to become its node's array. */
static bool is_adopted(const rv_outline *outline, const rv_stage *stage) {
    bool is_target = stage->reason == RV_AS_RESULT && outline->target != RV_NONE;
    return stage->keeping == RV_WHOLE && outline->parts[stage->part].is_wanted && !is_target;
}

static rv_array *new_stage(rv_ctx *cx, const rv_outline *outline, const rv_stage *stage) {
    const rv_array *like = outline->values[stage->part];
    const char *caller = cx->function;
    if (!caller && rv_is_node(like)) cx->function = rv_node_of(like)->name;
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *memory = rv_leave_holding(cx, frame, rv_new(cx, stage->dtype, like->rank, like->shape));
    cx->function = caller;
    return memory;
}

/* Each stored stage is a cell of `stored`, from its pass until its last use. */
static bool run_passes(rv_ctx *cx, const rv_outline *outline, const rv_binding *binding, rv_array *stored) {
    const rv_plan *plan = binding->translation->plan;
    const rv_compiled_plan *compiled = cx->supplier ? rv_find_compiled(cx, outline, binding) : NULL;
    if (rv_failed(cx)) return false;
    for (int i = 0; i < plan->stage_count; i++) {
        const rv_stage *stage = &plan->stages[i];
        binding->memories[i] =
            stage->keeping == RV_GIVEN ? memory_of(outline, stage->part) : (rv_memory){NULL, rv_width(stage->dtype)};
        /* What can never fit is refused before any work is done. */
        bool is_vast = (uint64_t)binding->sizes[stage->size] > cx->pool.memory_limit / (uint64_t)rv_width(stage->dtype);
        if (is_vast && is_adopted(outline, stage) && !(stored->cells[i] = new_stage(cx, outline, stage))) return false;
    }
    for (int place = 0; place < plan->pass_count; place++) {
        int number = plan->passes[place];
        const rv_stage *stage = &plan->stages[number];
        if (stage->keeping == RV_WHOLE && stage->reason == RV_AS_RESULT && outline->target != RV_NONE) {
            binding->memories[number] = memory_of(outline, outline->target);
        } else if (stage->keeping == RV_WHOLE) {
            if (!(stored->cells[number] = new_stage(cx, outline, stage))) return false;
            binding->memories[number].data = stored->cells[number]->data;
        }
        if (!(compiled ? rv_run_compiled_pass(cx, binding, compiled, number) : rv_run_pass(cx, binding, number)))
            return false;
        for (int i = 0; i < plan->stage_count; i++) {
            if (!stored->cells[i] || plan->stages[i].last_use != place || is_adopted(outline, &plan->stages[i]))
                continue;
            rv_recycle(cx, stored->cells[i]);
            stored->cells[i] = NULL;
        }
    }
    return true;
}

static rv_array *earliest_fault(const rv_outline *outline, const atomic_bool *faulted) {
    rv_array *earliest = NULL;
    for (int part = 0; part < outline->part_count; part++)
        if (atomic_load_explicit(&faulted[part], memory_order_relaxed) &&
            (!earliest || rv_node_of(outline->values[part])->number < rv_node_of(earliest)->number))
            earliest = outline->values[part];
    return earliest;
}

static void mark_checked(const rv_outline *outline, const rv_array *fault) {
    for (int i = 0; i < outline->node_count; i++) {
        rv_node *node = rv_node_of(outline->nodes[i]);
        if (fault && node->number >= rv_node_of(fault)->number) continue;
        node->can_fault = node->is_open = false;
        node->was_computed = outline->purpose == RV_TO_COMPUTE;
    }
}

/* Operands come first, so a node is never freed before its turn. */
static void adopt_stages(rv_ctx *cx, const rv_outline *outline, const rv_plan *plan, rv_array *stored) {
    for (int i = 0; i < outline->node_count; i++) {
        int part = rv_node_of(outline->nodes[i])->part;
        for (int k = 0; outline->parts[part].is_wanted && k < plan->pass_count; k++) {
            rv_array *array = stored->cells[plan->passes[k]];
            if (array && plan->stages[plan->passes[k]].part == part) rv_become(cx, outline->nodes[i], array);
        }
    }
}

static rv_array *evaluate(rv_ctx *cx, const rv_outline *outline) {
    rv_binding binding = {0};
    if (!(binding.translation = rv_find_translation(cx, outline, &binding.sizes))) return NULL;
    const rv_plan *plan = binding.translation->plan;
    if (cx->observer) ((rv_plan_observer *)cx->observer)->see_plan(cx, outline, plan, binding.sizes);
    int64_t memory_bytes = plan->stage_count * (int64_t)sizeof(rv_memory);
    rv_array *stored = rv_new_value(cx, RV_NULL, 0, plan->stage_count,
                                    memory_bytes + outline->part_count * (int64_t)sizeof(atomic_bool));
    if (!stored) return NULL;
    binding.memories = (rv_memory *)stored->data;
    binding.faulted = (atomic_bool *)(stored->data + memory_bytes);
    for (int part = 0; part < outline->part_count; part++) atomic_init(&binding.faulted[part], false);
    if (!run_passes(cx, outline, &binding, stored)) return NULL;

    rv_array *fault = earliest_fault(outline, binding.faulted);
    if (outline->purpose == RV_TO_PROBE) return fault;
    mark_checked(outline, fault);
    if (!fault) adopt_stages(cx, outline, plan, stored);
    if (cx->unchecked_count) rv_prune_faults(cx, false);
    return fault;
}

void *rv_fail_without_input(rv_ctx *cx, const rv_array *x) {
    return rv_fail(cx, RV_ERROR_TYPE, "needs the elements of %s, which are not known until the program runs",
                   rv_describe(x).text);
}

rv_array *rv_evaluate(rv_ctx *cx, rv_purpose purpose, rv_array *const *roots, int count, rv_array *target) {
    for (int i = 0; i < count; i++)
        if (!rv_is_computable(roots[i])) return rv_fail_without_input(cx, roots[i]);
    rv_frame frame = rv_enter(cx, NULL);
    rv_outline outline;
    rv_array *fault = rv_outline_graph(cx, &outline, purpose, roots, count, target) ? evaluate(cx, &outline) : NULL;
    rv_leave(cx, frame, NULL);
    return fault;
}
