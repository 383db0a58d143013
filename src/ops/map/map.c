/* map, mapScalar and outer. They descend list by list. As soon as the operands are numeric, an element-wise function is
 * called once, on views of the whole, and runs fused. Any other function goes to items.c. */
#include "ops/map/map.h"

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/columns.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/callback.h"
#include "ops/map/items.h"
#include "ops/ragged/ragged.h"

#include <ravel/map.h>
#include <string.h>

/* Keeps an rv_dims off the stack of a recursion. */
#define OUT_OF_LINE __attribute__((noinline))

bool rv_join_shapes(rv_ctx *cx, rv_dims *shape, const int64_t *front, int front_rank, const int64_t *back,
                    int back_rank) {
    shape->rank = front_rank + back_rank;
    if (shape->rank > RV_MAX_RANK)
        return rv_fail(cx, RV_ERROR_LIMIT, "the result would have rank %d, past the limit of %d", shape->rank,
                       RV_MAX_RANK);
    for (int axis = 0; axis < shape->rank; axis++)
        shape->sizes[axis] = axis < front_rank ? front[axis] : back[axis - front_rank];
    return true;
}

rv_array *rv_apply_whole(rv_ctx *cx, rv_fn *f, rv_array *const *args, int count, const rv_dims *lead) {
    if (rv_traits(cx, f, count).style == RV_OPAQUE) return NULL;
    rv_array **aligned = rv_scratch(cx, count, sizeof *aligned);
    if (!aligned || !rv_all_present(cx, args, count)) return NULL;
    int rank = lead->rank;
    for (int i = 0; i < count; i++) rank = (int)rv_greater(rank, args[i]->rank);

    /* Items broadcast against each other from their last axes. */
    bool padded = false;
    for (int i = 0; i < count; i++) {
        int missing = rv_is_atom(args[i]) ? 0 : rank - args[i]->rank;
        aligned[i] = missing ? rv_expanded(cx, args[i], lead->rank, missing) : args[i];
        padded |= missing > 0;
    }
    rv_array *result = rv_failed(cx) ? NULL : rv_apply_recorded(cx, f, aligned, count);
    if (!result || !rv_is_numeric(result)) return NULL;
    if (rv_is_atom(result)) return rv_stretched(cx, result, lead->rank, lead->sizes);
    /* If f ignores its argument of the highest rank, this axis is only padding. Single items will tell. */
    if (padded && result->shape[lead->rank] == 1) return NULL;

    rv_dims shape = rv_dims_from(result->shape, result->rank);
    memcpy(shape.sizes, lead->sizes, lead->rank * sizeof *lead->sizes);
    return rv_stretched(cx, result, shape.rank, shape.sizes);
}

static bool check_depth(rv_ctx *cx, int depth) {
    return depth >= 0 || rv_fail(cx, RV_ERROR_VALUE, "the depth must not be negative, got %d", depth);
}

typedef struct map_walk {
    rv_fn *f;
    rv_array *const *arrays;
    int count, depth;
} map_walk;

static rv_array *map_level(rv_ctx *cx, map_walk *walk);

static rv_array *map_below(rv_ctx *cx, const void *state, rv_array **items) {
    const map_walk *walk = state;
    return map_level(cx, &(map_walk){walk->f, items, walk->count, walk->depth - 1});
}

OUT_OF_LINE static bool fail_mismatch(rv_ctx *cx, const char *what, const rv_array *a, const rv_array *b) {
    return rv_fail(cx, RV_ERROR_SHAPE, "%s and %s differ in %s", rv_describe(a).text, rv_describe(b).text, what);
}

/* Broadcasts the arrays' first axes, at most `depth` of them, into `sizes`. Each array must have as many. */
static bool match_axes(rv_ctx *cx, const map_walk *walk, int depth, int64_t *sizes) {
    int rank = (int)rv_lesser(depth, walk->arrays[0]->rank);
    for (int i = 1; i < walk->count; i++)
        if (rv_lesser(depth, walk->arrays[i]->rank) != rank)
            return fail_mismatch(cx, "rank", walk->arrays[0], walk->arrays[i]);
    for (int axis = 0; axis < rank; axis++) {
        const rv_array *widest = walk->arrays[0];
        for (int i = 1; i < walk->count; i++) {
            const rv_array *other = walk->arrays[i];
            if (widest->shape[axis] == 1) widest = other;
            if (other->shape[axis] != 1 && other->shape[axis] != widest->shape[axis])
                return fail_mismatch(cx, "length", widest, other);
        }
        sizes[axis] = widest->shape[axis];
    }
    return true;
}

/* The whole result for numeric arrays, or NULL with no error if f must see their items. */
OUT_OF_LINE static rv_array *map_dense(rv_ctx *cx, const map_walk *walk) {
    for (int i = 0; i < walk->count; i++)
        if (!rv_is_numeric(walk->arrays[i])) return NULL;
    rv_dims lead = {.rank = (int)rv_lesser(walk->depth, walk->arrays[0]->rank)};
    if (!match_axes(cx, walk, walk->depth, lead.sizes)) return NULL;
    rv_array *result = rv_apply_whole(cx, walk->f, walk->arrays, walk->count, &lead);
    if (result || rv_failed(cx) || rv_product(lead.sizes, lead.rank) > 0) return rv_with_weakness(cx, result, false);
    int *depths = rv_scratch(cx, walk->count, sizeof *depths);
    for (int i = 0; depths && i < walk->count; i++) depths[i] = lead.rank;
    return depths ? rv_map_nothing(cx, walk->f, walk->arrays, depths, walk->count, &lead) : NULL;
}

static rv_array *map_level(rv_ctx *cx, map_walk *walk) {
    int64_t length = 0;
    if (walk->depth > 0 && !match_axes(cx, walk, 1, &length)) return NULL;
    if (walk->depth == 0 || rv_is_atom(walk->arrays[0]))
        return rv_apply_recorded(cx, walk->f, walk->arrays, walk->count);
    rv_array *result = map_dense(cx, walk);
    if (result || rv_failed(cx)) return result;
    return rv_map_items(cx, &(rv_each_item){walk->f, walk->arrays, walk->count, length, map_below, walk});
}

static bool stores_nothing(rv_ctx *cx, rv_fn *f, rv_array *const *arrays, int count) {
    for (int i = 0; i < count; i++)
        if (!rv_is_numeric(arrays[i])) return false;
    return rv_is_recordable(cx, f, count);
}

/* The result has at least a byte for each position along the axes on which the arrays are rectangular. */
OUT_OF_LINE static bool has_room_to_map(rv_ctx *cx, const map_walk *walk) {
    rv_dims all = {0}, own;
    if (stores_nothing(cx, walk->f, walk->arrays, walk->count)) return true;
    for (int i = 0; i < walk->count; i++) {
        rv_measure(walk->arrays[i], walk->depth, &own);
        for (int axis = 0; axis < own.rank; axis++)
            if (axis >= all.rank || all.sizes[axis] == 1) all.sizes[axis] = own.sizes[axis];
        all.rank = (int)rv_greater(all.rank, own.rank);
    }
    return rv_check_room(cx, rv_checked_size(cx, all.rank, all.sizes), 1);
}

/* Below the rows of packed lists, a map is one of their values. NULL with no error for any other. */
static rv_array *map_values(rv_ctx *cx, const map_walk *walk) {
    if (walk->depth < 2 || !rv_has_rows(walk->arrays[0])) return NULL;
    if (!walk->arrays[0]->marked && rv_traits(cx, walk->f, walk->count).style == RV_OPAQUE) return NULL;
    for (int i = 1; i < walk->count; i++)
        if (rv_is_atom(walk->arrays[i])) return NULL;
    rv_array **values = rv_scratch(cx, walk->count, sizeof *values);
    rv_array *rows = values ? rv_values_in_step(cx, walk->arrays, walk->count, values) : NULL;
    if (!rows) return NULL;
    cx->recording = true;
    return rv_cut_like(cx, rows,
                       rv_map_deep(cx, walk->f, walk->depth - (walk->depth != RV_ATOMS), values, walk->count));
}

static rv_array *map_as(rv_ctx *cx, const char *name, map_walk walk) {
    rv_frame frame = rv_enter_with_complex(cx, name);
    if (!rv_failed(cx) && walk.count < 1) rv_fail(cx, RV_ERROR_VALUE, "needs at least one array");
    bool ready = rv_check_function(cx, walk.f) && check_depth(cx, walk.depth) && rv_given(cx, walk.arrays) &&
                 rv_all_present(cx, walk.arrays, walk.count);
    rv_array *rows = ready ? map_values(cx, &walk) : NULL;
    if (rows || rv_failed(cx)) return rv_leave_strong(cx, frame, rows);
    for (int i = 0; ready && i < walk.count; i++) ready = rv_given_or_node(cx, walk.arrays[i]);
    rv_array **arrays = ready ? rv_scratch(cx, walk.count, sizeof *arrays) : NULL;
    if (arrays) rv_match_tables(cx, memcpy(arrays, walk.arrays, walk.count * sizeof *arrays), walk.count);
    for (int i = 0; arrays && i < walk.count; i++) arrays[i] = rv_array_or_node(cx, arrays[i]);
    walk.arrays = arrays;
    rv_array *result = arrays && !rv_failed(cx) && has_room_to_map(cx, &walk) ? map_level(cx, &walk) : NULL;
    if (result && walk.depth > 0) result = rv_compacted_if_long(cx, rv_marked_like(cx, result, arrays[0]));
    return rv_leave_strong(cx, frame, result);
}

rv_array *rv_map_deep(rv_ctx *cx, rv_fn *f, int depth, rv_array *const *arrays, int count) {
    return map_as(cx, "mapDeep", (map_walk){f, arrays, count, depth});
}

rv_array *rv_map(rv_ctx *cx, rv_fn *f, rv_array *const *arrays, int count) {
    return map_as(cx, "map", (map_walk){f, arrays, count, RV_ATOMS});
}

/* Descends `a` to its depth, and then `b`. mapScalar is the case in which b's depth is 0. */
typedef struct outer_walk {
    rv_fn *f;
    rv_array *a, *b;
    int a_depth, b_depth;
} outer_walk;

static rv_array *outer_level(rv_ctx *cx, outer_walk *walk);

static bool descends(const rv_array *value, int depth) { return depth > 0 && !rv_is_atom(value); }

static rv_array *outer_below(rv_ctx *cx, const void *state, rv_array **items) {
    outer_walk below = *(const outer_walk *)state;
    if (descends(below.a, below.a_depth)) {
        below.a = items[0];
        below.a_depth--;
    } else {
        below.b = items[0];
        below.b_depth--;
    }
    return outer_level(cx, &below);
}

OUT_OF_LINE static rv_array *outer_dense(rv_ctx *cx, const outer_walk *walk) {
    rv_array *a = walk->a, *b = walk->b;
    int a_rank = (int)rv_lesser(walk->a_depth, a->rank), b_rank = (int)rv_lesser(walk->b_depth, b->rank);
    bool dense = rv_is_numeric(a) && rv_is_numeric(b);
    if (!dense && rv_product(a->shape, a_rank) > 0) return NULL;
    rv_dims lead;
    if (!rv_join_shapes(cx, &lead, a->shape, a_rank, b->shape, b_rank)) return NULL;
    if (!dense) return rv_new_untyped(cx, lead.rank, lead.sizes);
    rv_array *args[] = {rv_is_atom(a) ? a : rv_expanded(cx, a, a_rank, b_rank),
                        rv_is_atom(b) ? b : rv_expanded(cx, b, 0, a_rank)};
    rv_array *result = rv_apply_whole(cx, walk->f, args, 2, &lead);
    if (result || rv_failed(cx) || rv_product(lead.sizes, lead.rank) > 0) return rv_with_weakness(cx, result, false);
    return rv_map_nothing(cx, walk->f, (rv_array *[]){a, b}, (int[]){a_rank, b_rank}, 2, &lead);
}

static rv_array *outer_level(rv_ctx *cx, outer_walk *walk) {
    bool in_a = descends(walk->a, walk->a_depth);
    if (!in_a && !descends(walk->b, walk->b_depth))
        return rv_apply_recorded(cx, walk->f, (rv_array *[]){walk->a, walk->b}, 2);
    rv_array *result = outer_dense(cx, walk);
    if (result || rv_failed(cx)) return result;
    rv_array **x = in_a ? &walk->a : &walk->b;
    rv_fn *f = rv_is_numeric(walk->a) && rv_is_numeric(walk->b) ? walk->f : NULL;
    return rv_map_items(cx, &(rv_each_item){f, x, 1, (*x)->shape[0], outer_below, walk});
}

OUT_OF_LINE static int64_t least_items(rv_ctx *cx, const rv_array *value, int depth) {
    rv_dims shape;
    rv_measure(value, depth, &shape);
    return rv_checked_size(cx, shape.rank, shape.sizes);
}

static rv_array *outer_as(rv_ctx *cx, const char *name, outer_walk walk) {
    rv_frame frame = rv_enter_with_complex(cx, name);
    for (int i = 0; i < 2; i++)
        if (rv_kind_of(i ? walk.b : walk.a) != RV_NUMERIC) rv_given(cx, i ? walk.b : walk.a);
    /* Rows meet rows at depth 1. Deeper, each element meets every other, whatever its column. */
    if (walk.a_depth == 1 && walk.b_depth == 1 && rv_is_numeric_table(walk.a) && rv_is_numeric_table(walk.b))
        walk.b = rv_ordered_like(cx, walk.b, walk.a);
    if (walk.a_depth > 0) walk.a = rv_as_array(cx, walk.a);
    if (walk.b_depth > 0) walk.b = rv_as_array(cx, walk.b);
    bool ready = rv_present(cx, walk.a) && rv_present(cx, walk.b) && rv_check_function(cx, walk.f) &&
                 check_depth(cx, walk.a_depth) &&
                 (stores_nothing(cx, walk.f, (rv_array *[]){walk.a, walk.b}, 2) ||
                  rv_check_room(cx, least_items(cx, walk.a, walk.a_depth), least_items(cx, walk.b, walk.b_depth)));
    rv_array *result = ready ? outer_level(cx, &walk) : NULL;
    return rv_leave_strong(cx, frame, walk.a_depth > 0 ? rv_marked_like(cx, result, walk.a) : result);
}

rv_array *rv_map_scalar(rv_ctx *cx, rv_array *a, rv_fn *f, rv_array *scalar, int depth) {
    return outer_as(cx, "mapScalar", (outer_walk){f, a, scalar, depth, 0});
}

rv_array *rv_outer(rv_ctx *cx, rv_array *a, rv_array *b, rv_fn *f, int depth) {
    return outer_as(cx, "outer", (outer_walk){f, a, b, depth, depth});
}

rv_array *rv_outer_at(rv_ctx *cx, rv_array *a, int a_depth, rv_array *b, int b_depth, rv_fn *f) {
    return outer_as(cx, "outer", (outer_walk){f, a, b, a_depth, b_depth});
}

/* Dense items with their first axis spread over `shape`. */
OUT_OF_LINE static rv_array *nested(rv_ctx *cx, rv_array *items, const rv_dims *shape) {
    rv_dims whole;
    if (!rv_join_shapes(cx, &whole, shape->sizes, shape->rank, items->shape + 1, items->rank - 1)) return NULL;
    return rv_reshaped(cx, items, whole.rank, whole.sizes);
}

rv_array *rv_tabulate_shape(rv_ctx *cx, const rv_dims *shape, rv_item_maker *item, void *state) {
    int64_t count = rv_checked_size(cx, shape->rank, shape->sizes);
    if (count < 0) return NULL;
    if (count == 0) return rv_new_untyped(cx, shape->rank, shape->sizes);
    if (shape->rank == 0) return rv_unborrowed(cx, item(cx, state, 0));

    rv_array *items = rv_tabulate(cx, count, item, state);
    if (!items || shape->rank == 1) return items;
    if (!rv_is_dense(items))
        return rv_from_handles(cx, rv_reshaped(cx, rv_to_handles(cx, items, 1), shape->rank, shape->sizes));
    return nested(cx, items, shape);
}
