#include "array/view.h"
#include "array/describe.h"
#include "array/scope.h"

#include <string.h>

bool rv_check_axis(rv_ctx *cx, int *axis, int rank) {
    if (*axis < -rank || *axis >= rank)
        return rv_fail(cx, RV_ERROR_SHAPE, "axis %d is out of range for rank %d", *axis, rank);
    if (*axis < 0) *axis += rank;
    return true;
}

bool rv_same_shape(const rv_array *a, const rv_array *b) {
    if (a->rank != b->rank) return false;
    for (int i = 0; i < a->rank; i++)
        if (a->shape[i] != b->shape[i]) return false;
    return true;
}

int64_t rv_product(const int64_t *sizes, int count) {
    int64_t product = 1;
    for (int i = 0; i < count; i++) product *= sizes[i];
    return product;
}

bool rv_broadcast_dims(rv_ctx *cx, rv_dims *shape, int rank, const int64_t *sizes) {
    for (int back = 1; back <= rv_lesser(rank, shape->rank); back++) {
        int64_t have = shape->sizes[shape->rank - back], other = sizes[rank - back];
        if (have != other && have != 1 && other != 1)
            return rv_fail(cx, RV_ERROR_SHAPE, "shapes %s and %s do not broadcast",
                           rv_describe_dims(shape->rank, shape->sizes).text, rv_describe_dims(rank, sizes).text);
    }
    int wider = (int)rv_greater(rank, shape->rank);
    for (int back = 1; back <= wider; back++) {
        int64_t have = back <= shape->rank ? shape->sizes[shape->rank - back] : 1;
        shape->sizes[wider - back] = have == 1 && back <= rank ? sizes[rank - back] : have;
    }
    shape->rank = wider;
    return true;
}

bool rv_broadcast_shape(rv_ctx *cx, rv_dims *shape, const rv_array *value) {
    return rv_broadcast_dims(cx, shape, value->rank, value->shape);
}

rv_lanes rv_lanes_of(const rv_array *x, int axis) {
    return (rv_lanes){rv_product(x->shape, axis), x->shape[axis], rv_product(x->shape + axis + 1, x->rank - axis - 1)};
}

/* A view's axes, gathered one at a time. */
typedef struct layout {
    int rank;
    int64_t shape[RV_MAX_RANK], strides[RV_MAX_RANK];
} layout;

static void add_axis(layout *axes, int64_t length, int64_t stride) {
    axes->shape[axes->rank] = length;
    axes->strides[axes->rank++] = stride;
}

static void add_axes(layout *axes, const rv_array *x, int begin, int end) {
    for (int i = begin; i < end; i++) add_axis(axes, x->shape[i], x->strides[i]);
}

static rv_array *view_with(rv_ctx *cx, rv_array *x, int64_t offset, const layout *axes) {
    return rv_new_view(cx, x, x->size ? x->data + offset : x->data, axes->rank, axes->shape, axes->strides);
}

rv_array *rv_sliced(rv_ctx *cx, rv_array *x, int axis, int64_t start, int64_t length, int64_t step) {
    if (!x) return NULL;
    layout axes;
    axes.rank = 0;
    add_axes(&axes, x, 0, x->rank);
    axes.shape[axis] = length;
    if (length > 1) axes.strides[axis] *= step;
    return view_with(cx, x, length ? start * x->strides[axis] : 0, &axes);
}

rv_array *rv_picked(rv_ctx *cx, rv_array *x, int axis, int64_t position) {
    if (!x) return NULL;
    layout axes;
    axes.rank = 0;
    add_axes(&axes, x, 0, axis);
    add_axes(&axes, x, axis + 1, x->rank);
    return view_with(cx, x, position * x->strides[axis], &axes);
}

rv_array *rv_permuted(rv_ctx *cx, rv_array *x, const int *order) {
    if (!x) return NULL;
    layout axes;
    axes.rank = 0;
    for (int i = 0; i < x->rank; i++) add_axis(&axes, x->shape[order[i]], x->strides[order[i]]);
    return view_with(cx, x, 0, &axes);
}

rv_array *rv_axis_moved(rv_ctx *cx, rv_array *x, int from, int to) {
    if (!x || from == to) return x;
    int order[RV_MAX_RANK] = {0};
    for (int i = 0; i < x->rank; i++) {
        int among_others = i - (i > to);
        order[i] = i == to ? from : among_others + (among_others >= from);
    }
    return rv_permuted(cx, x, order);
}

rv_array *rv_expanded(rv_ctx *cx, rv_array *x, int axis, int count) {
    if (!x) return NULL;
    if (x->rank + count > RV_MAX_RANK)
        return rv_fail(cx, RV_ERROR_LIMIT, "rank %d is past the limit of %d", x->rank + count, RV_MAX_RANK);
    layout axes;
    axes.rank = 0;
    add_axes(&axes, x, 0, axis);
    for (int i = 0; i < count; i++) add_axis(&axes, 1, 0);
    add_axes(&axes, x, axis, x->rank);
    return view_with(cx, x, 0, &axes);
}

bool rv_check_stretch(rv_ctx *cx, const rv_array *x, int rank, const int64_t *shape) {
    bool fits = x->rank <= rank;
    for (int i = 0; fits && i < x->rank; i++) fits = x->shape[i] == 1 || x->shape[i] == shape[rank - x->rank + i];
    return fits || rv_fail(cx, RV_ERROR_SHAPE, "shape %s does not broadcast to %s", rv_describe_shape(x).text,
                           rv_describe_dims(rank, shape).text);
}

rv_array *rv_stretched(rv_ctx *cx, rv_array *x, int rank, const int64_t *shape) {
    if (!x || rv_checked_size(cx, rank, shape) < 0 || !rv_check_stretch(cx, x, rank, shape)) return NULL;
    layout axes;
    axes.rank = 0;
    for (int i = 0, own = x->rank - rank; i < rank; i++, own++)
        add_axis(&axes, shape[i], own >= 0 && x->shape[own] != 1 ? x->strides[own] : 0);
    return view_with(cx, x, 0, &axes);
}

rv_array *rv_with_weakness(rv_ctx *cx, rv_array *x, bool weak) {
    if (!x || !rv_is_dense(x) || x->weak == weak) return x;
    rv_array *view = rv_new_view(cx, x, x->data, x->rank, x->shape, x->strides);
    if (view) view->weak = weak;
    return view;
}

rv_array *rv_new_empty_list(rv_ctx *cx, int rank, const int64_t *shape) {
    rv_array *list = rv_checked_size(cx, rank, shape) < 0 ? NULL : rv_new_value(cx, RV_LIST, rank, 0, 0);
    if (!list) return NULL;
    for (int i = 0; i < rank; i++) list->shape[i] = shape[i], list->strides[i] = 0;
    list->size = 0;
    list->nesting = 1;
    return list;
}

rv_array *rv_atom_at(rv_ctx *cx, const rv_array *x, const char *element) {
    rv_array *atom = rv_new(cx, x->dtype, 0, NULL);
    if (!atom) return NULL;
    memcpy(atom->data, element, (size_t)rv_width(x->dtype));
    atom->weak = x->weak;
    return atom;
}

rv_array *rv_item(rv_ctx *cx, rv_array *array, int64_t index) {
    if (!rv_given(cx, array)) return NULL;
    if (rv_is_atom(array)) return rv_fail(cx, RV_ERROR_TYPE, "%s has no items", rv_describe(array).text);
    int64_t length = array->shape[0];
    if (index < -length || index >= length)
        return rv_fail(cx, RV_ERROR_INDEX, "index %lld is out of range for length %lld", (long long)index,
                       (long long)length);
    if (index < 0) index += length;
    if (rv_is_dense(array) && array->rank > 1) return rv_picked(cx, array, 0, index);
    if (rv_is_dense(array)) return rv_atom_at(cx, array, array->data + index * array->strides[0]);
    return array->size ? rv_own(cx, array->cells[index]) : rv_new_empty_list(cx, array->rank - 1, array->shape + 1);
}
