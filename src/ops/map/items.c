#include "ops/map/items.h"

#include "array/scope.h"
#include "coerce/list.h"
#include "graph/batch.h"
#include "graph/faults.h"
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

static bool is_worth_recording(rv_ctx *cx, const rv_each_item *each) {
    int64_t size = 0;
    for (int i = 0; i < each->count; i++) {
        if (!rv_is_numeric(each->arrays[i]) || each->arrays[i]->size == 0) return false;
        size = rv_greater(size, each->arrays[i]->size);
    }
    if (!is_computable(each)) return each->length == 1 || conduct_of(cx, each->f).is_pure;
    if (each->length < FEWEST_ITEMS || size / each->length > LARGEST_ITEM || size <= cx->eager_limit) return false;
    rv_conduct conduct = conduct_of(cx, each->f);
    return conduct.is_pure && !conduct.loops; /* a loop would be slow on stand-ins, and soon computes them */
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
    rv_array *all = rv_batched(cx, &batch, first);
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
    for (int i = 0; items && i < each->count; i++)
        items[i] = rv_item(cx, each->arrays[i], each->arrays[i]->shape[0] == 1 ? 0 : index);
    return rv_failed(cx) ? NULL : each->call(cx, each->state, items);
}

rv_array *rv_map_items(rv_ctx *cx, const rv_each_item *each) {
    item_walk walk = {each, NULL};
    rv_array *all = is_worth_recording(cx, each) ? as_batch(cx, &walk) : NULL;
    return all || rv_failed(cx) ? all : rv_tabulate(cx, each->length, one_item, &walk);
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
