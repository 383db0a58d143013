/* Questions about a whole value: its shape, its first atom, and whether it equals another. Each stops as soon as it
 * has the answer. Numbers are compared by the rules of `==`. */
#include <ravel/arrange.h>
#include <ravel/fold.h>

#include "array/describe.h"
#include "array/packed.h"
#include "coerce/columns.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/map/elementwise.h"

#include <string.h>

static rv_array *sizes_of(rv_ctx *cx, const rv_dims *shape) {
    rv_array *sizes = rv_new_vector(cx, RV_I64, shape->rank);
    if (sizes) memcpy(sizes->data, shape->sizes, shape->rank * sizeof(int64_t));
    return sizes;
}

/* A table's shape needs no matrix to be made. */
static rv_dims dims_of_argument(rv_ctx *cx, rv_array *x) {
    if (x && rv_is_packed(x)) return rv_dims_of(x);
    bool is_table = rv_is_numeric_table(x);
    for (int64_t i = 0; is_table && i < x->size; i++) is_table = !x->cells[i]->lazy;
    return is_table ? RV_DIMS(x->cells[0]->size, x->size) : rv_dims_of(rv_array_or_node(cx, x));
}

rv_array *rv_shape(rv_ctx *cx, rv_array *x) {
    rv_frame frame = rv_enter_with_complex(cx, "shape");
    rv_dims shape = dims_of_argument(cx, x);
    rv_array *sizes = rv_failed(cx) ? NULL : sizes_of(cx, &shape);
    if (sizes) sizes->weak = true;
    return rv_leave(cx, frame, sizes);
}

rv_array *rv_size(rv_ctx *cx, rv_array *x) {
    rv_frame frame = rv_enter_with_complex(cx, "size");
    rv_dims shape = dims_of_argument(cx, x);
    return rv_leave(cx, frame, rv_int(cx, rv_product(shape.sizes, shape.rank)));
}

static rv_array *shape_unless_ragged(rv_ctx *cx, const rv_array *a) {
    rv_dims shape;
    if (rv_measure(a, RV_ATOMS, &shape)) return sizes_of(cx, &shape);
    if (shape.rank < RV_MAX_RANK) return rv_null(cx);
    return rv_fail(cx, RV_ERROR_LIMIT, "a list nested %d deep is past the rank limit of %d", rv_deepest(a),
                   RV_MAX_RANK);
}

rv_array *rv_rank(rv_ctx *cx, rv_array *a) {
    rv_frame frame = rv_enter_with_complex(cx, "rank");
    if (!a || !rv_is_packed(a)) a = rv_array_or_node(cx, a);
    return rv_leave(cx, frame, a ? shape_unless_ragged(cx, a) : NULL);
}

/* The first atom, or the dense array that starts with it. NULL if there is none. */
static rv_array *first_leaf(rv_array *value) {
    if (value->kind != RV_LIST) return rv_is_atom(value) || value->size > 0 ? value : NULL;
    for (int64_t i = 0; i < value->size; i++) {
        if (i > 0 && value->cells[i] == value->cells[i - 1]) continue;
        rv_array *leaf = first_leaf(value->cells[i]);
        if (leaf) return leaf;
    }
    return NULL;
}

rv_array *rv_is_empty(rv_ctx *cx, rv_array *a) {
    rv_frame frame = rv_enter_with_complex(cx, "isEmpty");
    a = rv_array_or_node(cx, a);
    return rv_leave_strong(cx, frame, a ? rv_bool(cx, !first_leaf(a)) : NULL);
}

static rv_array *first_atom(rv_ctx *cx, rv_array *a) {
    rv_array *leaf = first_leaf(a);
    if (!leaf) return rv_fail(cx, RV_ERROR_VALUE, "%s is empty", rv_describe(a).text);
    return rv_is_atom(leaf) ? leaf : rv_viewed(cx, leaf, NULL, 0, NULL);
}

rv_array *rv_first(rv_ctx *cx, rv_array *a) {
    rv_frame frame = rv_enter_with_complex(cx, "first");
    a = rv_array_or_node(cx, a);
    return rv_leave_strong(cx, frame, a ? first_atom(cx, a) : NULL);
}

static bool values_equal(rv_ctx *cx, rv_array *a, rv_array *b);

static bool numbers_equal(rv_ctx *cx, rv_array *a, rv_array *b) {
    if (!rv_same_shape(a, b)) return false;
    if (a->dtype == b->dtype && rv_is_integer(a->dtype) && a->contiguous && b->contiguous)
        return a->size == 0 || memcmp(a->data, b->data, a->size * rv_width(a->dtype)) == 0;
    rv_frame frame = rv_enter_recording(cx, NULL);
    bool equal = rv_to_bool(cx, rv_all(cx, rv_eq(cx, a, b), RV_ALL_AXES));
    rv_leave(cx, frame, NULL);
    return equal;
}

static bool lists_equal(rv_ctx *cx, rv_array *a, rv_array *b) {
    if (a->shape[0] != b->shape[0]) return false;
    if (a->size == 0 && b->size == 0) return rv_same_shape(a, b);
    bool equal = true;
    for (int64_t i = 0; equal && i < a->shape[0]; i++) {
        rv_frame frame = rv_enter(cx, NULL);
        equal = values_equal(cx, rv_item(cx, a, i), rv_item(cx, b, i));
        rv_leave(cx, frame, NULL);
    }
    return equal;
}

/* Fields are matched by name, in any order. */
static bool records_equal(rv_ctx *cx, rv_array *a, rv_array *b) {
    bool equal = a->size == b->size;
    for (int64_t i = 0; equal && i < a->size; i++) {
        const rv_array *name = rv_field_name(a, i);
        bool in_place = rv_compare_strings(name, rv_field_name(b, i)) == 0;
        int64_t match = in_place ? i : rv_find_field(b, name->data, name->size);
        rv_frame frame = rv_enter(cx, NULL);
        equal = match >= 0 && values_equal(cx, rv_field_at(cx, a, i), rv_field_at(cx, b, match));
        rv_leave(cx, frame, NULL);
    }
    return equal;
}

static bool values_equal(rv_ctx *cx, rv_array *a, rv_array *b) {
    if (!a || !b || !rv_proceed(cx)) return false;
    if (rv_is_dense(a) && rv_is_dense(b)) return numbers_equal(cx, a, b);
    if (!rv_is_atom(a) && !rv_is_atom(b)) return lists_equal(cx, a, b);
    if (a->kind != b->kind) return false;
    switch (a->kind) {
    case RV_STRING: return rv_compare_strings(a, b) == 0;
    case RV_RECORD: return records_equal(cx, a, b);
    case RV_NULL: return true;
    default: return a == b;
    }
}

rv_array *rv_equals_deep(rv_ctx *cx, rv_array *const *values, int count) {
    rv_frame frame = rv_enter_with_complex(cx, "equalsDeep");
    bool equal = rv_all_given(cx, values, count);
    for (int i = 1; equal && i < count; i++) equal = values_equal(cx, values[0], values[i]);
    return rv_leave_strong(cx, frame, rv_bool(cx, equal));
}
