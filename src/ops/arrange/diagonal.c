/* Diagonals, as views. */
#include "ops/arrange/diagonal.h"

#include <ravel/arrange.h>

#include "array/describe.h"
#include "coerce/cells.h"
#include "graph/view.h"

rv_array *rv_diagonal_of(rv_ctx *cx, rv_array *x, int64_t offset, int row_axis, int column_axis) {
    x = rv_axis_moved(cx, x, row_axis, x->rank - 1);
    x = x ? rv_axis_moved(cx, x, column_axis - (column_axis > row_axis), x->rank - 1) : NULL;
    if (!x) return NULL;
    int last = x->rank - 2;
    int64_t rows = x->shape[last], columns = x->shape[last + 1];
    offset = rv_greater(-rows, rv_lesser(offset, columns));
    int64_t top = rv_greater(-offset, 0), left = rv_greater(offset, 0), length = rv_lesser(rows - top, columns - left);
    rv_dims shape = rv_dims_from(x->shape, x->rank - 1);
    if (rv_is_node(x)) {
        /* An axis of a node's view follows just one of the operand's. */
        shape.sizes[last] = rows * columns;
        x = rv_reshape_node(cx, x, shape.rank, shape.sizes);
        return rv_sliced(cx, x, last, length ? top * columns + left : 0, length, columns + 1);
    }
    int64_t strides[RV_MAX_RANK];
    for (int i = 0; i <= last; i++) strides[i] = x->strides[i];
    if (length > 1) strides[last] += x->strides[last + 1];
    shape.sizes[last] = length;
    int64_t start = length && x->size ? top * x->strides[last] + left * x->strides[last + 1] : 0;
    return rv_new_view(cx, x, x->data + start, shape.rank, shape.sizes, strides);
}

static rv_array *diagonal(rv_ctx *cx, rv_array *x, int64_t offset, int row_axis, int column_axis) {
    if (!x) return NULL;
    if (x->rank < 2)
        return rv_fail(cx, RV_ERROR_SHAPE, "needs a matrix or a batch of them, got shape %s",
                       rv_describe_shape(x).text);
    uint64_t named = 0;
    bool valid =
        rv_check_new_axis(cx, &row_axis, x->rank, &named) && rv_check_new_axis(cx, &column_axis, x->rank, &named);
    return valid ? rv_diagonal_of(cx, x, offset, row_axis, column_axis) : NULL;
}

rv_array *rv_diagonal(rv_ctx *cx, rv_array *x, int64_t offset, int axis1, int axis2) {
    rv_frame frame = rv_enter_with_complex(cx, "diagonal");
    rv_cells cells = rv_rectangular_cells(cx, rv_array_or_node(cx, x));
    return rv_leave_view(cx, frame, rv_from_cells(cx, cells, diagonal(cx, cells.array, offset, axis1, axis2)));
}
