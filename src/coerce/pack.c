/* Lists of numbers become dense arrays. */
#include "array/scope.h"
#include "coerce/copy.h"
#include "coerce/list.h"
#include "coerce/parts.h"
#include "coerce/types.h"
#include "graph/arrange.h"
#include "graph/faults.h"
#include "graph/map.h"
#include "graph/pairs.h"
#include "graph/view.h"
#include "run/reader.h"
#include "run/store.h"

#include <string.h>

static bool holds_exactly(rv_ctx *cx, rv_dtype dtype, rv_array *x) {
    if (rv_holds(dtype, x->dtype)) return true;
    if (rv_is_complex(x->dtype)) return rv_is_complex(dtype) && (x = rv_pairs_of(cx, x)) && holds_exactly(cx, dtype, x);
    dtype = rv_part_type(dtype);
    rv_frame frame = rv_enter(cx, NULL);
    rv_reader *before = rv_reader_open(cx, x, x->dtype, 1), *after = rv_reader_open(cx, x, dtype, 1);
    bool exact = after != NULL;
    for (int64_t start = 0; exact && start < x->size; start += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, x->size - start);
        const char *old = rv_read(before, 0, start, count), *new = rv_read(after, 0, start, count);
        for (int64_t i = 0; exact && i < count; i++) {
            int order = rv_compare_numbers(rv_load_number(old + i * rv_width(x->dtype), x->dtype),
                                           rv_load_number(new + i *rv_width(dtype), dtype));
            exact = order == 0 || (order == RV_UNORDERED && rv_is_float(dtype));
        }
    }
    rv_leave(cx, frame, NULL);
    return exact;
}

/* The dtype that holds all of these numeric arrays exactly, or RV_ANY. Bools and numbers do not mix. */
static rv_dtype packed_type(rv_ctx *cx, rv_array *const *items, int64_t count) {
    rv_dtype promoted = RV_ANY;
    for (int64_t i = 0; i < count; i++) {
        if (rv_is_untyped(items[i])) continue;
        if (promoted != RV_ANY && (promoted == RV_BOOL) != (items[i]->dtype == RV_BOOL)) return RV_ANY;
        promoted = promoted == RV_ANY ? items[i]->dtype : rv_promote(promoted, items[i]->dtype);
    }
    rv_dtype candidates[] = {rv_common_type(items, count), promoted, promoted == RV_I64 ? RV_U64 : RV_ANY};
    for (int k = 0; k < RV_COUNT(candidates) && candidates[k] != RV_ANY; k++) {
        int64_t i = 0;
        while (i < count && holds_exactly(cx, candidates[k], items[i])) i++;
        if (i == count) return candidates[k];
    }
    return RV_ANY;
}

static rv_array *new_stack(rv_ctx *cx, rv_dtype dtype, int64_t length, const rv_array *item) {
    int64_t shape[RV_MAX_RANK + 1] = {length};
    memcpy(shape + 1, item->shape, (size_t)item->rank * sizeof(int64_t));
    return rv_new(cx, dtype, item->rank + 1, shape);
}

static void place(rv_ctx *cx, rv_array *stack, int64_t index, rv_array *item) {
    if (item->contiguous && item->dtype == stack->dtype) {
        int64_t bytes = item->size * rv_width(item->dtype);
        memcpy(stack->data + index * bytes, item->data, (size_t)bytes);
        return;
    }
    rv_frame frame = rv_enter(cx, NULL);
    rv_store(cx, rv_picked(cx, stack, 0, index), item);
    rv_leave(cx, frame, NULL);
}

rv_array *rv_pack(rv_ctx *cx, rv_array *list) {
    if (!rv_present(cx, list)) return NULL;
    if (list->kind != RV_LIST || list->marked || list->packed) return list;
    if (!list->size) return rv_new_untyped(cx, list->rank, list->shape);
    bool weak = true, bare = true;
    for (int64_t i = 0; i < list->size; i++) {
        if (!rv_is_dense(list->cells[i]) || !rv_same_shape(list->cells[i], list->cells[0])) return list;
        weak &= list->cells[i]->weak;
        bare &= rv_is_untyped(list->cells[i]);
    }
    rv_dtype dtype = packed_type(cx, list->cells, list->size);
    if (dtype == RV_ANY) return rv_failed(cx) ? NULL : list;
    rv_array *stack = new_stack(cx, dtype, list->size, list->cells[0]);
    if (!stack) return NULL;
    for (int64_t i = 0; i < list->size; i++) place(cx, stack, i, list->cells[i]);
    stack->weak = weak;
    stack->bare = bare;
    return rv_failed(cx) ? NULL : stack;
}

/* The items as the pieces of a node, if any is a node and no value of theirs could change how they pack. */
static rv_array *stack_of_nodes(rv_ctx *cx, rv_array *const *items, int64_t count) {
    bool has_node = false, weak = true;
    for (int64_t i = 0; count <= RV_MOST_PIECES && i < count; i++) has_node |= rv_is_node(items[i]);
    if (!has_node || items[0]->rank == RV_MAX_RANK) return NULL;
    rv_dtype dtype = rv_common_type(items, count);
    for (int64_t i = 0; i < count; i++) {
        rv_array *item = items[i];
        if (dtype == RV_ANY || !rv_same_shape(item, items[0]) || (item->dtype == RV_BOOL) != (dtype == RV_BOOL))
            return NULL;
        if (rv_is_node(item) ? !rv_holds(dtype, item->dtype) : !holds_exactly(cx, dtype, item)) return NULL;
        weak &= item->weak;
    }
    rv_array *pieces[RV_MOST_PIECES];
    for (int64_t i = 0; i < count; i++) {
        rv_array *item = rv_commit_faults(cx, items[i]);
        if (item && rv_is_complex(dtype) && !rv_is_complex(item->dtype)) {
            rv_dtype part = rv_part_type(dtype);
            item = rv_from_parts(cx, (rv_parts){rv_cast_node(cx, item, part), rv_real_constant(cx, 0, part)});
        }
        pieces[i] = rv_expanded(cx, rv_in_dtype(cx, item, dtype), 0, 1);
    }
    rv_array *stack = rv_pieces_node(cx, pieces, (int)count, 0);
    if (stack) stack->weak = weak;
    return stack;
}

rv_array *rv_list(rv_ctx *cx, rv_array *const *items, int64_t count) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *stack = rv_all_present(cx, items, count) ? stack_of_nodes(cx, items, count) : NULL;
    if (stack) return rv_leave(cx, frame, stack);
    rv_array *list = rv_all_given(cx, items, count) ? rv_new_list(cx, count) : NULL;
    for (int64_t i = 0; list && i < count; i++) rv_put(cx, list, i, items[i]);
    return rv_leave(cx, frame, rv_unborrowed(cx, rv_pack(cx, list)));
}

static bool is_next_item(const rv_array *stack, const rv_array *item) {
    return rv_is_dense(item) && !rv_is_untyped(item) && item->rank == stack->rank - 1 &&
           memcmp(item->shape, stack->shape + 1, (size_t)item->rank * sizeof(int64_t)) == 0;
}

/* What each item was before it went into a dense array, in case it has to come out again. */
typedef struct origin {
    uint8_t dtype : 7, weak : 1;
} origin;

static rv_array *as_list(rv_ctx *cx, rv_array *stack, const origin *origins, int64_t filled, int64_t count) {
    rv_array *list = rv_new_list(cx, count);
    for (int64_t i = 0; list && i < filled; i++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *item = rv_picked(cx, stack, 0, i);
        if (!rv_is_complex(origins[i].dtype)) item = rv_parts_of(cx, item).real;
        rv_put(cx, list, i, rv_with_weakness(cx, rv_copy(cx, item, origins[i].dtype), origins[i].weak));
        rv_leave(cx, frame, NULL);
    }
    return list;
}

/* What the first `filled` items, in the dense `stack`, must become to take `item` too. Stacks of arrays grow by
 * doubling, since a large first item may turn out to be one of many small ones. */
static rv_array *make_room(rv_ctx *cx, rv_array *stack, const origin *origins, int64_t filled, int64_t count,
                           rv_array *item) {
    if (!stack) {
        if (!rv_is_dense(item) || rv_is_untyped(item) || item->rank == RV_MAX_RANK) return rv_new_list(cx, count);
        return new_stack(cx, item->dtype, item->size <= 4 ? count : 1, item);
    }
    if (!is_next_item(stack, item)) return as_list(cx, stack, origins, filled, count);
    if (item->dtype == stack->dtype && filled < stack->shape[0]) return stack;

    rv_array *before = rv_sliced(cx, stack, 0, 0, filled, 1);
    if (!before) return NULL;
    rv_dtype dtype = item->dtype == stack->dtype ? item->dtype : packed_type(cx, (rv_array *[]){item, before}, 2);
    if (dtype == RV_ANY) return as_list(cx, stack, origins, filled, count);
    if (dtype == stack->dtype && filled < stack->shape[0]) return stack;
    rv_array *larger = new_stack(cx, dtype, rv_lesser(count, rv_greater(2 * filled, stack->shape[0])), item);
    if (!rv_store(cx, rv_sliced(cx, larger, 0, 0, filled, 1), before)) return NULL;
    larger->weak = stack->weak;
    return larger;
}

/* Once many items have had one size, the rest are taken to have it too. So a result that cannot fit is refused long
 * before it has filled the memory. */
static void project(rv_ctx *cx, int64_t *usual_bytes, const rv_array *item, int64_t index, int64_t count) {
    enum { TELLING_ITEMS = 16, TELLING_BYTES = 100000000 };
    int64_t bytes = rv_is_dense(item) ? item->size * rv_width(item->dtype) : rv_nested_items(item) * 8;
    *usual_bytes = index == 0 || bytes == *usual_bytes ? bytes : 0;
    if (index + 1 < TELLING_ITEMS || (double)*usual_bytes * (double)(index + 1) < TELLING_BYTES) return;
    rv_check_room(cx, count - index, bytes);
    *usual_bytes = 0;
}

rv_array *rv_tabulate(rv_ctx *cx, int64_t count, rv_item_maker *make, void *state) {
    if (count == 0) return rv_new_untyped(cx, 1, &count);
    rv_frame whole = rv_enter(cx, NULL);
    origin *origins = rv_scratch(cx, count, sizeof(origin));
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *items = NULL;
    int64_t usual_bytes = 0;
    for (int64_t i = 0; i < count && (i % RV_BLOCK ? !rv_failed(cx) : rv_proceed(cx)); i++) {
        rv_array *item = make(cx, state, i);
        /* Under a guard, an item that faults waits in the list. */
        if (!(cx->guarded ? rv_present(cx, item) : rv_given(cx, item))) break;
        project(cx, &usual_bytes, item, i, count);
        if (!items || rv_is_dense(items)) items = make_room(cx, items, origins, i, count, item);
        if (items && rv_is_dense(items)) {
            place(cx, items, i, item);
            origins[i] = (origin){item->dtype, item->weak};
            items->weak = item->weak && (i == 0 || items->weak);
        } else {
            rv_put(cx, items, i, item);
        }
        items = rv_adopt(cx, rv_leave_holding(cx, frame, items));
    }
    return rv_leave(cx, whole, rv_unborrowed(cx, rv_pack(cx, items)));
}
