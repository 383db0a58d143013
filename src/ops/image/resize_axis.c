#include "ops/image/resize_axis.h"

#include "graph/arrange.h"
#include "graph/reduce.h"
#include "graph/view.h"
#include "kernels/convert.h"
#include "kernels/image.h"
#include "ops/image/formula.h"
#include "ops/image/resize_kernels.h"

static rv_array *table_of(rv_ctx *cx, const void *values, rv_dtype from, int rank, const int64_t *shape, rv_dtype to) {
    rv_array *table = rv_new(cx, to, rank, shape);
    if (table) rv_convert_for(cx->isa)->cast(table->data, to, values, from, table->size);
    return table;
}

/* x at a vector or a matrix of positions. Those that step evenly need no table. */
static rv_array *taken(rv_ctx *cx, rv_array *x, int axis, const int64_t *positions, int rank, const int64_t *shape) {
    int64_t length = shape[rank - 1], step = length > 1 ? positions[1] - positions[0] : 1, even = 1;
    while (even < length && positions[even] == positions[0] + even * step) even++;
    if (rank == 1 && even == length && step > 0) return rv_sliced(cx, x, axis, positions[0], length, step);
    rv_array *table = table_of(cx, positions, RV_I64, rank, shape, x->shape[axis] <= INT32_MAX ? RV_I32 : RV_I64);
    return rv_take_node(cx, x, rv_bounded_node(cx, table, (rv_bounds){0, x->shape[axis] - 1}), axis);
}

/* Weights that broadcast along `axis` of x. A vector of equal ones is one number. */
static rv_array *spread(rv_ctx *cx, const rv_array *x, int axis, const double *weights, int rank, const int64_t *shape,
                        rv_dtype dtype) {
    int64_t equal = 1;
    while (equal < shape[0] && weights[equal] == weights[0]) equal++;
    if (rank == 1 && equal == shape[0]) return rv_real_constant(cx, weights[0], dtype);
    return rv_expanded(cx, table_of(cx, weights, RV_F64, rank, shape, dtype), rank, x->rank - 1 - axis);
}

/* x at each tap's lower position, or its upper one, which is the same if it has no weight. */
static rv_array *side_of(rv_ctx *cx, rv_array *x, int axis, const rv_sampling *sampling, bool upper) {
    int64_t *positions = x ? rv_scratch(cx, sampling->length, sizeof *positions) : NULL;
    if (!positions) return NULL;
    for (int64_t i = 0; i < sampling->length; i++)
        positions[i] = sampling->taps[i].low + (upper && sampling->taps[i].weight);
    return taken(cx, x, axis, positions, 1, &sampling->length);
}

rv_array *rv_pick_axis(rv_ctx *cx, rv_array *x, int axis, const rv_sampling *sampling) {
    return side_of(cx, x, axis, sampling, false);
}

rv_array *rv_blend_axis(rv_ctx *cx, rv_array *x, int axis, const rv_sampling *sampling, bool whole) {
    int64_t length = sampling->length;
    double *weights = x ? rv_scratch(cx, length, 2 * sizeof *weights) : NULL, parts = (double)sampling->parts;
    if (!weights) return NULL;
    rv_array *lower, *upper;
    if (whole) {
        for (int64_t i = 0; i < length; i++) weights[i] = (double)sampling->taps[i].weight;
        rv_dtype stored = parts <= UINT16_MAX ? RV_U16 : RV_I64;
        upper = rv_bounded_node(cx, spread(cx, x, axis, weights, 1, &length, stored), (rv_bounds){0, sampling->parts});
        upper = rv_in_dtype(cx, upper, x->dtype);
        lower = rv_combined(cx, &rv_sub_rule, rv_real_constant(cx, parts, x->dtype), upper);
    } else {
        for (int64_t i = 0; i < length; i++) {
            weights[i] = rv_share_of(sampling->taps[i], sampling->parts, true);
            weights[length + i] = rv_share_of(sampling->taps[i], sampling->parts, false);
        }
        upper = spread(cx, x, axis, weights, 1, &length, x->dtype);
        lower = spread(cx, x, axis, weights + length, 1, &length, x->dtype);
    }
    lower = rv_combined(cx, &rv_mul_rule, side_of(cx, x, axis, sampling, false), lower);
    upper = rv_combined(cx, &rv_mul_rule, side_of(cx, x, axis, sampling, true), upper);
    return rv_combined(cx, &rv_add_rule, lower, upper);
}

/* x is of floats, or else of bytes in i32, whose sums by `whole` weights are known to fit. */
static rv_array *weighted_sum(rv_ctx *cx, rv_array *x, int axis, const rv_filter *filter, const int32_t *whole) {
    int64_t taps = filter->widest, length = filter->length;
    int64_t *positions = x ? rv_scratch(cx, taps * length, sizeof *positions) : NULL;
    double *weights = positions ? rv_scratch(cx, taps * length, sizeof *weights) : NULL;
    if (!weights) return NULL;
    for (int64_t k = 0; k < taps; k++) {
        for (int64_t i = 0; i < length; i++) {
            positions[k * length + i] = filter->spans[i].first + rv_lesser(k, filter->spans[i].count - 1);
            weights[k * length + i] = whole ? whole[i * filter->pitch + k] : filter->weights[i * filter->pitch + k];
        }
    }
    const rv_rule *times = whole ? &rv_unchecked_mul_rule : &rv_mul_rule;
    if (taps > RV_MOST_KERNEL_TAPS) {
        const int64_t shape[] = {taps, length};
        rv_array *terms = rv_combined(cx, times, taken(cx, x, axis, positions, 2, shape),
                                      spread(cx, x, axis, weights, 2, shape, x->dtype));
        if (!terms) return NULL;
        rv_array *sum =
            rv_reduce_node(cx, terms, (uint64_t)1 << axis, &(rv_fold){RV_ADD, .dtype = rv_total_type(x->dtype)});
        return rv_in_dtype(cx, rv_picked(cx, sum, axis, 0), x->dtype);
    }
    rv_array *sum = NULL;
    for (int64_t k = 0; k < taps; k++) {
        rv_array *term = rv_combined(cx, times, taken(cx, x, axis, positions + k * length, 1, &length),
                                     spread(cx, x, axis, weights + k * length, 1, &length, x->dtype));
        sum = k ? rv_combined(cx, rv_step_of(RV_ADD, x->dtype), sum, term) : term;
    }
    return sum;
}

rv_array *rv_filter_axis(rv_ctx *cx, rv_array *x, int axis, const rv_filter *filter) {
    return weighted_sum(cx, x, axis, filter, NULL);
}

rv_array *rv_filter_byte_axis(rv_ctx *cx, rv_array *x, int axis, const rv_filter *filter, const int32_t *weights) {
    rv_array *sum = weighted_sum(cx, rv_in_dtype(cx, x, RV_I32), axis, filter, weights);
    sum = rv_with_number(cx, &rv_unchecked_add_rule, sum, 1 << (RV_WEIGHT_BITS - 1));
    return rv_in_dtype(cx, rv_with_number(cx, &rv_shift_right_rule, sum, RV_WEIGHT_BITS), RV_U8);
}
