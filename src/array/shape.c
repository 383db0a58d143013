#include "array/shape.h"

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

bool rv_shapes_broadcast(const rv_array *a, const rv_array *b) {
    for (int back = 1; back <= rv_lesser(a->rank, b->rank); back++) {
        int64_t one = a->shape[a->rank - back], other = b->shape[b->rank - back];
        if (one != other && one != 1 && other != 1) return false;
    }
    return true;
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

rv_around rv_around_axis(const rv_array *x, int axis) {
    return (rv_around){rv_product(x->shape, axis), x->shape[axis], rv_product(x->shape + axis + 1, x->rank - axis - 1)};
}

bool rv_stretches_to(const rv_array *x, int rank, const int64_t *shape) {
    bool fits = x->rank <= rank;
    for (int i = 0; fits && i < x->rank; i++) fits = x->shape[i] == 1 || x->shape[i] == shape[rank - x->rank + i];
    return fits;
}

bool rv_check_stretch(rv_ctx *cx, const rv_array *x, int rank, const int64_t *shape) {
    return rv_stretches_to(x, rank, shape) || rv_fail(cx, RV_ERROR_SHAPE, "shape %s does not broadcast to %s",
                                                      rv_describe_shape(x).text, rv_describe_dims(rank, shape).text);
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
