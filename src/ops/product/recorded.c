#include "ops/product/recorded.h"

#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/operand.h"
#include "coerce/types.h"
#include "graph/arrange.h"
#include "graph/bounds.h"
#include "graph/view.h"
#include "kernels/convert.h"
#include "ops/map/map.h"

#include <math.h>
#include <ravel/elementwise.h>
#include <ravel/fold.h>

enum { TINY_SIDE = 4 }; /* of a matrix that mixes channels or coordinates */

static bool is_builtin(rv_ctx *cx, rv_fn *f, rv_op op) {
    rv_fn_traits traits = rv_traits(cx, f, 2);
    return traits.style == RV_BUILTIN && traits.op == op;
}

bool rv_is_written_out(rv_ctx *cx, const rv_pairing *pairing, int64_t rows, int64_t depth, int64_t columns) {
    rv_array *a = pairing->a, *b = pairing->b;
    bool is_tiny = rv_lesser(rows, columns) <= TINY_SIDE && rv_greater(rows, columns) >= RV_MANY_ROWS;
    bool is_computable = rv_is_computable(a) && rv_is_computable(b);
    if (!is_tiny && is_computable) return false;
    if (depth > TINY_SIDE || !a->size || !b->size || pairing->init) return false;
    if (!is_builtin(cx, pairing->f, RV_ADD) || !is_builtin(cx, pairing->g, RV_MUL)) return false;
    rv_dtype dtype = rv_result_type(&rv_mul_rule, (rv_array *[]){a, b});
    /* The kernel weaves float channels faster than a plan does, and in the same order. */
    bool is_mixing = columns > 1 && columns <= TINY_SIDE;
    /* It also reads those of f64 where they lie, which are too wide to gain by being taken apart. */
    bool is_wide = dtype == RV_F64 && columns == 1 && a->dtype == RV_F64 && a->contiguous;
    if (rv_is_float(dtype)) return !(is_mixing || is_wide) || !is_computable;
    /* Integers are exact by any route, but would have other messages for an overflow. */
    return dtype != RV_U64 && rv_magnitude_of(a) * rv_magnitude_of(b) * (double)depth <= INT32_MAX;
}

static rv_array *sum_of_terms(rv_ctx *cx, rv_array *a, rv_array *b, int axis) {
    rv_array *sum = NULL;
    for (int64_t i = 0; i < a->shape[axis]; i++) {
        rv_array *term = rv_mul(cx, rv_picked(cx, a, axis, i), rv_picked(cx, b, axis, i));
        sum = i ? rv_add(cx, sum, term) : term;
    }
    return rv_made_strong(cx, sum);
}

/* A few columns are a piece each, so that the vectors lie along the rows. */
static rv_array *written_out(rv_ctx *cx, rv_array *a, rv_array *b, int axis) {
    int last = b->rank - 1, columns = (int)rv_lesser(b->shape[last], TINY_SIDE + 1);
    if (last == axis || columns == 1 || columns > TINY_SIDE) return sum_of_terms(cx, a, b, axis);
    rv_array *pieces[TINY_SIDE];
    for (int i = 0; i < columns; i++) pieces[i] = sum_of_terms(cx, a, rv_sliced(cx, b, last, i, 1, 1), axis);
    return rv_pieces_node(cx, pieces, columns, last - 1);
}

rv_array *rv_written_out_product(rv_ctx *cx, const rv_pairing *pairing, int axis) {
    rv_frame frame = rv_enter_recording(cx, NULL);
    return rv_leave_recorded(cx, frame, written_out(cx, pairing->a, pairing->b, axis));
}

rv_array *rv_narrowed_totals(rv_ctx *cx, const rv_pairing *pairing, rv_array *totals, rv_dtype term_type) {
    if (!totals || totals->dtype != RV_I64 || term_type == RV_ANY) return totals;
    if (!is_builtin(cx, pairing->f, RV_ADD) && !is_builtin(cx, pairing->f, RV_MUL)) return totals;
    rv_dtype type = rv_promote(pairing->total_type, term_type);
    if (pairing->init && !pairing->init->weak && rv_is_numeric(pairing->init))
        type = rv_promote(type, pairing->init->dtype);
    if (type != RV_I32 && type != RV_U64) return totals;
    if (!rv_is_computable(totals)) return rv_fitted(cx, totals, type);
    if (type == RV_U64) return rv_fit(cx, totals, type);
    totals = rv_as(cx, totals, RV_I64);
    if (totals && !rv_convert_for(cx->isa)->fits(RV_I32, totals->data, RV_I64, totals->size))
        return rv_fail(cx, RV_ERROR_OVERFLOW, "overflow: a total does not fit i32; cast an operand to i64");
    return rv_as(cx, totals, RV_I32);
}

/* An overflow in a built-in is the product's own error. */
static rv_array *terms_of(rv_ctx *cx, rv_fn *g, rv_array *const *pair) {
    rv_fn_traits traits = rv_traits(cx, g, 2);
    rv_dims shape = {0};
    if (rv_failed(cx) || !rv_broadcast_shape(cx, &shape, pair[0]) || !rv_broadcast_shape(cx, &shape, pair[1]))
        return NULL;
    rv_array *terms =
        traits.style == RV_BUILTIN ? rv_elementwise(cx, traits.op, pair, 2) : rv_apply_whole(cx, g, pair, 2, &shape);
    return terms ? terms : rv_fail(cx, RV_ERROR_TYPE, "g must give numbers");
}

rv_array *rv_folded_product(rv_ctx *cx, const rv_pairing *pairing, int axis) {
    rv_frame frame = rv_enter_recording(cx, NULL);
    rv_array *terms = terms_of(cx, pairing->g, (rv_array *[]){pairing->a, pairing->b});
    rv_array *totals = rv_reduce_axis(cx, terms, pairing->f, axis, pairing->init, NULL);
    return rv_leave_recorded(cx, frame, totals ? rv_narrowed_totals(cx, pairing, totals, terms->dtype) : NULL);
}
