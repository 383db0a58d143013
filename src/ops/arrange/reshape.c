/* The same atoms in another shape. Contiguous data is only viewed. Ragged data is flattened first: part by part if all
 * its numbers have one dtype, and otherwise item by item. */
#include <ravel/arrange.h>

#include "array/describe.h"
#include "array/packed.h"
#include "coerce/cells.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "graph/arrange.h"
#include "graph/map.h"
#include "graph/view.h"
#include "run/compute.h"
#include "run/store.h"

#include <inttypes.h>
#include <string.h>

/* A walk over the items at some depth of a ragged value: once to count them, and again to collect them. */
typedef struct flattening {
    int64_t count;
    rv_dtype dtype; /* of all of them, or RV_ANY unless they are numbers of one dtype */
    rv_array *out;  /* NULL while counting */
} flattening;

/* A numeric array with its first `depth` axes as one. */
static rv_array *merge_axes(rv_ctx *cx, rv_array *a, int depth) {
    depth = (int)rv_lesser(depth, a->rank);
    int64_t shape[RV_MAX_RANK + 1] = {rv_product(a->shape, depth)};
    memcpy(shape + 1, a->shape + depth, (a->rank - depth) * sizeof(int64_t));
    return depth == 1 ? a : rv_reshape_node(cx, a, a->rank - depth + 1, shape);
}

static void count_part(rv_ctx *cx, flattening *walk, const rv_array *part, int depth) {
    int64_t count = rv_product(part->shape, (int)rv_lesser(depth, part->rank));
    rv_dtype dtype = part->rank <= depth ? part->dtype : RV_ANY;
    if (walk->count == 0) walk->dtype = dtype;
    if (count > 0 && walk->dtype != dtype) walk->dtype = RV_ANY;
    if (__builtin_add_overflow(walk->count, count, &walk->count))
        rv_fail(cx, RV_ERROR_LIMIT, "the number of items does not fit in 64 bits");
}

static void collect_part(rv_ctx *cx, flattening *walk, rv_array *part, int depth) {
    rv_frame frame = rv_enter(cx, NULL);
    if (rv_is_dense(walk->out)) {
        int64_t width = rv_width(walk->dtype);
        part = part->size > 0 ? rv_as(cx, part, walk->dtype) : NULL;
        if (part) memcpy(walk->out->data + walk->count * width, part->data, part->size * width);
        walk->count += part ? part->size : 0;
    } else if (depth == 0 || rv_is_atom(part)) {
        rv_put(cx, walk->out, walk->count++, part);
    } else if (rv_is_dense(part)) {
        rv_array *items = merge_axes(cx, part, depth);
        for (int64_t i = 0; i < rv_length(items) && !rv_failed(cx); i++)
            rv_put(cx, walk->out, walk->count++, rv_item(cx, items, i));
    }
    rv_leave(cx, frame, NULL);
}

static void walk_parts(rv_ctx *cx, flattening *walk, rv_array *value, int depth) {
    if (value->kind == RV_LIST && depth > 0) {
        for (int64_t i = 0; i < value->size && rv_proceed(cx); i++) walk_parts(cx, walk, value->cells[i], depth - 1);
    } else if (walk->out) {
        collect_part(cx, walk, value, depth);
    } else {
        count_part(cx, walk, value, depth);
    }
}

static rv_array *vectorize(rv_ctx *cx, rv_array *a, int depth) {
    if (depth < 0) return rv_fail(cx, RV_ERROR_VALUE, "depth %d is negative", depth);
    if (rv_is_numeric(a)) return merge_axes(cx, a, depth);
    flattening walk = {.dtype = RV_ANY};
    walk_parts(cx, &walk, a, depth);
    if (rv_failed(cx)) return NULL;
    walk.out = walk.dtype == RV_ANY ? rv_new_list(cx, walk.count) : rv_new_vector(cx, walk.dtype, walk.count);
    if (!walk.out) return NULL;
    walk.count = 0;
    walk_parts(cx, &walk, a, depth);
    if (rv_failed(cx)) return NULL;
    return rv_is_dense(walk.out) || walk.count == 0 ? walk.out : rv_pack(cx, walk.out);
}

rv_array *rv_vectorize(rv_ctx *cx, rv_array *a, int depth) {
    rv_frame frame = rv_enter_with_complex(cx, "vectorize");
    for (; a && rv_is_packed(a) && depth > 1; depth--) a = rv_values_of(a);
    if (a && rv_is_packed(a) && depth == 1) return rv_leave(cx, frame, a);
    a = rv_array_or_node(cx, a);
    return rv_leave_view(cx, frame, a ? vectorize(cx, a, depth) : NULL);
}

static rv_cells atoms_of(rv_ctx *cx, rv_array *a) {
    a = rv_array_or_node(cx, a);
    return rv_cells_of(cx, a && !rv_is_numeric(a) ? vectorize(cx, a, RV_ATOMS) : a);
}

static rv_array *view(rv_ctx *cx, rv_array *x, const rv_dims *given) {
    rv_dims shape = *given;
    int unknown = (int)rv_lesser(shape.rank, RV_MAX_RANK) - 1;
    while (unknown >= 0 && shape.sizes[unknown] != -1) unknown--;
    if (unknown >= 0) shape.sizes[unknown] = 1;
    int64_t known = rv_checked_size(cx, shape.rank, shape.sizes);
    if (known < 0) return NULL;
    if (unknown < 0 ? known != x->size : known == 0 || x->size % known != 0)
        return rv_fail(cx, RV_ERROR_SHAPE, "the %" PRId64 " elements of shape %s do not fit shape %s", x->size,
                       rv_describe_shape(x).text, rv_describe_dims(given->rank, given->sizes).text);
    if (unknown >= 0) shape.sizes[unknown] = x->size / known;
    return rv_reshape_node(cx, x, shape.rank, shape.sizes);
}

rv_array *rv_view(rv_ctx *cx, rv_array *x, rv_dims shape) {
    rv_frame frame = rv_enter_with_complex(cx, "view");
    rv_cells atoms = atoms_of(cx, x);
    return rv_leave_view(cx, frame, atoms.array ? rv_from_cells(cx, atoms, view(cx, atoms.array, &shape)) : NULL);
}

/* The first `size` atoms of a, as a vector. Only the items that hold them are read. */
static rv_array *cut_short(rv_ctx *cx, rv_array *a, int64_t size) {
    if (size == a->size) return a;
    if (a->rank > 0) a = rv_sliced(cx, a, 0, 0, rv_divide_up(size, a->size / a->shape[0]), 1);
    return a ? rv_sliced(cx, merge_axes(cx, a, RV_ATOMS), 0, 0, size, 1) : NULL;
}

/* A vector repeated to `size` elements. A short one is first repeated to a run that is worth copying. */
static rv_array *repeat(rv_ctx *cx, rv_array *run, int64_t size) {
    enum { LONG_RUN = 512 };
    if (run && run->size > 1 && run->size < LONG_RUN && size > 8 * LONG_RUN)
        run = repeat(cx, run, rv_round_up(LONG_RUN, run->size));
    rv_array *out = rv_given(cx, run) ? rv_new_vector(cx, run->dtype, size) : NULL;
    if (!out) return NULL;
    int64_t rest = size % run->size;
    rv_store(cx, rv_new_view(cx, out, out->data, 2, (int64_t[]){size / run->size, run->size}, NULL), run);
    if (rest > 0) rv_store(cx, rv_sliced(cx, out, 0, size - rest, rest, 1), rv_sliced(cx, run, 0, 0, rest, 1));
    return rv_failed(cx) ? NULL : out;
}

/* The same as nodes: whole repeats, and then a part of one. */
static rv_array *repeat_node(rv_ctx *cx, rv_array *run, int64_t size) {
    if (!run) return NULL;
    int64_t rest = size % run->size, whole = size - rest;
    rv_array *repeats = rv_stretched(cx, run, 2, (int64_t[]){whole / run->size, run->size});
    rv_array *pieces[] = {rv_reshape_node(cx, repeats, 1, &whole), rv_sliced(cx, run, 0, 0, rest, 1)};
    return rv_pieces_node(cx, pieces, 2, 0);
}

/* `a` broadcast to the shape, if it just fills the last axes. Otherwise NULL with no error. */
static rv_array *as_broadcast(rv_ctx *cx, const rv_dims *shape, rv_array *a) {
    int first = shape->rank;
    int64_t size = 1;
    while (size < a->size) size *= shape->sizes[--first];
    if (size != a->size) return NULL;
    a = rv_reshape_node(cx, a, shape->rank - first, shape->sizes + first);
    return a ? rv_cast_node(cx, rv_stretched(cx, a, shape->rank, shape->sizes), a->dtype) : NULL;
}

static rv_array *reshape(rv_ctx *cx, const rv_dims *shape, rv_array *a) {
    int64_t size = rv_checked_size(cx, shape->rank, shape->sizes);
    if (size < 0) return NULL;
    if (size > 0 && a->size == 0)
        return rv_fail(cx, RV_ERROR_VALUE, "cannot fill shape %s from an empty array",
                       rv_describe_dims(shape->rank, shape->sizes).text);
    enum { LONG_ROW = 64 };
    bool repeats = size > a->size, suits_plan = !rv_is_small(cx, size) && (a->size == 1 || a->size >= LONG_ROW);
    rv_array *broadcast = repeats && (!rv_is_computable(a) || suits_plan) ? as_broadcast(cx, shape, a) : NULL;
    if (broadcast || rv_failed(cx)) return broadcast;
    rv_array *atoms = !repeats ? cut_short(cx, a, size)
                               : (rv_is_computable(a) ? repeat : repeat_node)(cx, merge_axes(cx, a, RV_ATOMS), size);
    return atoms ? rv_reshape_node(cx, atoms, shape->rank, shape->sizes) : NULL;
}

rv_array *rv_reshape(rv_ctx *cx, rv_dims shape, rv_array *a) {
    rv_frame frame = rv_enter_with_complex(cx, "reshape");
    rv_cells atoms = atoms_of(cx, a);
    return rv_leave_strong(cx, frame, atoms.array ? rv_from_cells(cx, atoms, reshape(cx, &shape, atoms.array)) : NULL);
}

static rv_array *squeeze(rv_ctx *cx, rv_array *x, int axis) {
    if (axis == RV_ALL_AXES) {
        for (axis = x->rank - 1; x && axis >= 0; axis--)
            if (x->shape[axis] == 1) x = rv_picked(cx, x, axis, 0);
        return x;
    }
    if (!rv_check_axis(cx, &axis, x->rank)) return NULL;
    if (x->shape[axis] != 1)
        return rv_fail(cx, RV_ERROR_SHAPE, "axis %d of shape %s does not have length 1", axis,
                       rv_describe_shape(x).text);
    return rv_picked(cx, x, axis, 0);
}

rv_array *rv_squeeze(rv_ctx *cx, rv_array *x, int axis) {
    rv_frame frame = rv_enter_with_complex(cx, "squeeze");
    rv_cells cells = rv_cells_of(cx, rv_array_or_node(cx, x));
    return rv_leave_view(cx, frame, cells.array ? rv_from_cells(cx, cells, squeeze(cx, cells.array, axis)) : NULL);
}

static rv_array *windows(rv_ctx *cx, rv_array *x, int64_t size, int64_t step, int axis) {
    if (!rv_check_axis(cx, &axis, x->rank)) return NULL;
    if (size < 1 || step < 1)
        return rv_fail(cx, RV_ERROR_VALUE, "size %" PRId64 " and step %" PRId64 " must be positive", size, step);
    rv_view_axis axes[RV_MAX_RANK + 1];
    for (int i = 0; i < x->rank; i++) axes[i] = (rv_view_axis){x->shape[i], 1, i};
    axes[axis] = (rv_view_axis){size > x->shape[axis] ? 0 : (x->shape[axis] - size) / step + 1, step, axis};
    axes[x->rank] = (rv_view_axis){size, 1, axis};
    return rv_viewed(cx, x, NULL, x->rank + 1, axes);
}

rv_array *rv_windows(rv_ctx *cx, rv_array *x, int64_t size, int64_t step, int axis) {
    rv_frame frame = rv_enter_with_complex(cx, "windows");
    rv_cells cells = rv_cells_of(cx, rv_array_or_node(cx, x));
    rv_array *moved = cells.array ? windows(cx, cells.array, size, step, axis) : NULL;
    return rv_leave_view(cx, frame, rv_from_cells(cx, cells, moved));
}
