#include "run/small_fold.h"

#include "kernels/sum.h"
#include "run/compute.h"
#include "run/reducer.h"

enum { MOST_ROWS = 128 };

/* The array as rows, if the folded axes are its last ones. Otherwise there are none. */
static rv_around rows_of(const rv_array *x, uint64_t axes, int *long_axes) {
    rv_around rows = {x->size, 1, 1};
    int axis = x->rank - 1;
    for (*long_axes = 0; axis >= 0 && (axes >> axis & 1 || x->shape[axis] == 1); axis--) {
        rows.length *= x->shape[axis];
        *long_axes += x->shape[axis] > 1;
    }
    rows.outer = *long_axes && !(axes & (((uint64_t)1 << (axis + 1)) - 1)) ? x->size / rows.length : 0;
    return rows;
}

static rv_array *new_result(rv_ctx *cx, const rv_array *x, uint64_t axes, rv_dtype dtype) {
    int64_t shape[RV_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) shape[axis] = axes >> axis & 1 ? 1 : x->shape[axis];
    return rv_new(cx, dtype, x->rank, shape);
}

/* NULL with no error if it needs a node. */
static rv_array *at_once(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold) {
    int long_axes;
    rv_around rows = rows_of(x, axes, &long_axes);
    if (!rows.outer || fold->op == RV_MUL || rv_is_half(x->dtype) || (fold->dtype == RV_BOOL && x->dtype != RV_BOOL))
        return NULL;
    if (fold->op == RV_ADD && rv_is_float(x->dtype)) {
        if (long_axes > 1 || rows.length > rv_block_of(RV_ADD, x->dtype, rows)) return NULL;
        rv_array *sums = new_result(cx, x, axes, fold->dtype);
        if (sums)
            rv_sum_for(cx->isa)->whole_rows[x->dtype](sums->data, sums->dtype, x->data, rows.outer, rows.length,
                                                      rows.length, rv_ways_of_sum(rows));
        return sums;
    }
    rv_folding folding = {(uint8_t)fold->op, 0, fold->position, fold->skipnan};
    rv_isa isa = rv_isa_unless_short(cx->isa, rows.length * rv_width(x->dtype) < RV_WIDE_RUN_BYTES);
    rv_reducer reducer =
        rv_choose_reducer(isa, folding, x->dtype, fold->dtype, rv_width(x->dtype) == sizeof(int64_t), true);
    rv_array *result =
        rows.outer <= MOST_ROWS && reducer.input == x->dtype ? new_result(cx, x, axes, fold->dtype) : NULL;
    if (!result) return NULL;
    int64_t values[MOST_ROWS], extras[MOST_ROWS], spare[MOST_ROWS];
    rv_totals totals = {values, extras};
    rv_begin_totals(&reducer, totals, rows.outer);
    reducer.folder->rows(totals, &(rv_patch){x->data, rows.outer, rows.length, rows.length, 0, reducer.flip, spare});
    return rv_finish_totals(&reducer, result->data, totals, rows.outer) ? result : NULL;
}

rv_array *rv_reduced(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold) {
    bool is_small = x && x->contiguous && x->size && !fold->start && rv_is_small_run(cx, x->size);
    rv_array *result = is_small ? at_once(cx, x, axes, fold) : NULL;
    return result ? result : rv_reduce_node(cx, x, axes, fold);
}
