/* Arrays that are zeros with a value assigned to all or part of them. */
#include <ravel/arrange.h>
#include <ravel/map.h>

#include "coerce/convert.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/select/update.h"

#include <stdlib.h>

static rv_array *full(rv_ctx *cx, const rv_dims *shape, rv_array *value, rv_dtype dtype) {
    if (!value) return NULL;
    if (dtype == RV_ANY && rv_is_atom(value)) return rv_reshape(cx, *shape, value);
    rv_array *x = rv_zeros(cx, *shape, dtype == RV_ANY ? value->dtype : dtype);
    return rv_index_update_in_place(cx, x, &(rv_subscript){.kind = RV_ELLIPSIS}, 1, value);
}

rv_array *rv_full(rv_ctx *cx, rv_dims shape, rv_array *value, rv_dtype dtype) {
    rv_frame frame = rv_enter_recording_with_complex(cx, "full");
    return rv_leave(cx, frame, full(cx, &shape, rv_array_or_node(cx, value), dtype));
}

/* The square matrix in which a diagonal has that length. */
static rv_array *with_diagonal(rv_ctx *cx, rv_array *values, int64_t length, int64_t offset, rv_dtype dtype) {
    if (offset < -INT32_MAX || offset > INT32_MAX)
        return rv_fail(cx, RV_ERROR_MEMORY, "offset %lld is too large for any memory", (long long)offset);
    int64_t side = length + llabs(offset), shape[] = {side, side}, size = rv_checked_size(cx, 2, shape);
    if (size < 0) return NULL;
    int64_t start = offset < 0 ? -offset * side : offset;
    rv_subscript diagonal = {RV_SLICE, NULL, rv_int(cx, start), rv_int(cx, start + length * (side + 1)),
                             rv_int(cx, side + 1)};
    rv_array *flat = rv_index_update_in_place(cx, rv_zeros(cx, RV_DIMS(size), dtype), &diagonal, 1, values);
    return rv_reshape_node(cx, flat, 2, shape);
}

rv_array *rv_eye(rv_ctx *cx, int64_t n, rv_dtype dtype) {
    rv_frame frame = rv_enter_recording_with_complex(cx, "eye");
    if (cx && n < 0) rv_fail(cx, RV_ERROR_VALUE, "n must be one whole number, 0 or more");
    return rv_leave(cx, frame,
                    rv_failed(cx) ? NULL : with_diagonal(cx, rv_int(cx, 1), n, 0, dtype == RV_ANY ? RV_F64 : dtype));
}

rv_array *rv_diag(rv_ctx *cx, rv_array *v, int64_t offset) {
    rv_frame frame = rv_enter_recording_with_complex(cx, "diag");
    v = rv_numbers_or_node(cx, v);
    if (v && v->rank != 1)
        v = rv_fail(cx, RV_ERROR_SHAPE, "v must be a vector; to read the diagonal of a matrix, use diagonal");
    return rv_leave(cx, frame, v ? with_diagonal(cx, v, v->size, offset, v->dtype) : NULL);
}
