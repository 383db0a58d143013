#include "ops/map/items.h"

#include "array/scope.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/arrange.h"
#include "graph/batch.h"
#include "graph/faults.h"
#include "graph/pairs.h"
#include "run/compute.h"
#include "run/evaluate.h"
#include "run/faults.h"

#include <string.h>

enum {
    FEWEST_ITEMS = 4,
    LARGEST_ITEM = 1 << 14 /* elements. Beside more, a call costs little, and one item's temporaries stay in cache. */
};

static rv_conduct conduct_of(rv_ctx *cx, rv_fn *f) {
    return f && rv_class_of(f)->conduct ? rv_class_of(f)->conduct(cx, f) : (rv_conduct){0};
}

static bool is_computable(const rv_each_item *each) {
    for (int i = 0; i < each->count; i++)
        if (!rv_is_computable(each->arrays[i])) return false;
    return true;
}

static bool can_be_batched(rv_ctx *cx, const rv_each_item *each) {
    for (int i = 0; i < each->count; i++)
        if (!rv_is_numeric(each->arrays[i]) || each->arrays[i]->size == 0 || each->arrays[i]->holds_complex)
            return false;
    return conduct_of(cx, each->f).is_pure;
}

static bool is_worth_batching(rv_ctx *cx, const rv_each_item *each) {
    int64_t size = 0, work = 0;
    for (int i = 0; i < each->count; i++) {
        const rv_array *x = each->arrays[i];
        size = rv_greater(size, x->size);
        /* A small node may stand in for the items of a large array. */
        if (rv_is_node(x) || each->length >= FEWEST_ITEMS)
            work = rv_greater(work, rv_is_node(x) ? rv_node_of(x)->work : x->size);
    }
    /* A loop would be slow on stand-ins, and soon computes them. */
    return work > cx->eager_limit && each->length > 0 && size / each->length <= LARGEST_ITEM &&
           can_be_batched(cx, each) && !conduct_of(cx, each->f).loops;
}

/* Looks for the batch's faults now, since the one to report is the first item's that has any. */
static bool is_faultless(rv_ctx *cx, const rv_batch *batch, rv_array *result) {
    if (batch->unchecked_count == 0) return true;
    if (!rv_compute_unless_faulty(cx, result)) return false;
    int count = 0;
    for (int i = 0; i < batch->unchecked_count; i++)
        if (rv_is_unchecked(batch->unchecked[i])) batch->unchecked[count++] = batch->unchecked[i];
    return count == 0 || !rv_evaluate(cx, RV_TO_CHECK, batch->unchecked, count, NULL);
}

typedef struct item_walk {
    const rv_each_item *each;
    rv_array *first; /* the result for the first item, if that is known */
} item_walk;

/* NULL with no error if the items must be taken one by one. */
__attribute__((noinline)) static rv_array *as_batch(rv_ctx *cx, item_walk *walk) {
    const rv_each_item *each = walk->each;
    rv_array **items = rv_scratch(cx, each->count, 2 * sizeof *items);
    if (!items) return NULL;
    rv_array **stand_ins = items + each->count;
    for (int i = 0; i < each->count; i++) {
        rv_array *x = each->arrays[i];
        stand_ins[i] = x->shape[0] == each->length ? rv_stand_in(cx, x) : NULL;
        items[i] = stand_ins[i] ? stand_ins[i] : rv_item_or_node(cx, x, 0);
    }
    rv_array *first = rv_failed(cx) ? NULL : each->call(cx, each->state, items);
    if (!first || !rv_is_numeric(first) || first->size == 0) return NULL;

    bool may_decline = is_computable(each) && rv_is_computable(first);
    rv_batch batch = {each->length, each->count, each->arrays, stand_ins,
                      .largest_item = may_decline ? LARGEST_ITEM : INT64_MAX};
    rv_array *pairs = rv_is_complex(first->dtype) ? rv_pairs_of(cx, first) : NULL;
    if (rv_failed(cx)) return NULL;
    rv_array *all = pairs ? rv_from_pairs(cx, rv_batched(cx, &batch, pairs)) : rv_batched(cx, &batch, first);
    if (!all) walk->first = first;
    if (!all || may_decline) return all && is_faultless(cx, &batch, all) ? all : NULL;
    for (int i = 0; i < batch.unchecked_count; i++) rv_note_faults(cx, batch.unchecked[i]);
    return all;
}

static rv_array *one_item(rv_ctx *cx, void *state, int64_t index) {
    const item_walk *walk = state;
    const rv_each_item *each = walk->each;
    if (index == 0 && walk->first) return rv_own(cx, walk->first);
    rv_array *few[2], **items = each->count <= RV_COUNT(few) ? few : rv_scratch(cx, each->count, sizeof *items);
    for (int i = 0; items && i < each->count; i++) {
        rv_array *x = each->arrays[i];
        items[i] = (rv_is_computable(x) ? rv_item : rv_item_or_node)(cx, x, x->shape[0] == 1 ? 0 : index);
    }
    return rv_failed(cx) ? NULL : each->call(cx, each->state, items);
}

/* Results that cannot be computed are a batch, or else the pieces of a stack. */
__attribute__((noinline)) static rv_array *as_nodes(rv_ctx *cx, item_walk *walk) {
    int64_t length = walk->each->length;
    rv_array *all = can_be_batched(cx, walk->each) ? as_batch(cx, walk) : NULL, *results[RV_MOST_PIECES];
    if (all || rv_failed(cx)) return all;
    if (length > RV_MOST_PIECES) return rv_fail_without_input(cx, walk->first);
    for (int64_t i = 0; i < length; i++) results[i] = one_item(cx, walk, i);
    rv_frame frame = rv_enter_recording(cx, NULL);
    return rv_leave_recorded(cx, frame, rv_list(cx, results, length));
}

rv_array *rv_map_items(rv_ctx *cx, const rv_each_item *each) {
    if (!rv_proceed(cx)) return NULL;
    item_walk walk = {each, NULL};
    rv_array *all = is_worth_batching(cx, each) ? as_batch(cx, &walk) : NULL;
    if (all || rv_failed(cx)) return all;
    if (each->length > 0 && !(walk.first = one_item(cx, &walk, 0))) return NULL;
    if (walk.first && !rv_is_computable(walk.first)) return as_nodes(cx, &walk);
    return rv_tabulate(cx, each->length, one_item, &walk);
}

rv_array *rv_map_nothing(rv_ctx *cx, rv_fn *f, rv_array *const *arrays, const int *depths, int count,
                         const rv_dims *lead) {
    bool is_known = conduct_of(cx, f).is_pure;
    for (int i = 0; i < count; i++) is_known &= !rv_is_untyped(arrays[i]);
    rv_array **items = is_known ? rv_scratch(cx, count, sizeof *items) : NULL;
    for (int i = 0; items && i < count; i++) {
        rv_array *x = arrays[i];
        items[i] = depths[i] ? rv_input_node(cx, x->dtype, x->rank - depths[i], x->shape + depths[i]) : x;
        if (items[i]) items[i]->weak = x->weak;
    }
    if (rv_failed(cx)) return NULL;
    rv_trial trial;
    rv_array *like = NULL;
    if (items && rv_begin_trial(cx, &trial)) like = rv_end_trial(cx, &trial, rv_apply_recorded(cx, f, items, count));
    if (!like || !rv_is_numeric(like) || rv_is_untyped(like) || lead->rank + like->rank > RV_MAX_RANK)
        return rv_new_untyped(cx, lead->rank, lead->sizes);
    rv_dims shape = *lead;
    memcpy(shape.sizes + shape.rank, like->shape, (size_t)like->rank * sizeof *like->shape);
    return rv_new(cx, like->dtype, shape.rank + like->rank, shape.sizes);
}
