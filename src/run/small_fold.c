#include "run/small_fold.h"

#include "kernels/convert.h"
#include "kernels/scan.h"
#include "kernels/sum.h"
#include "run/compute.h"
#include "run/reducer.h"
#include "run/stream.h"

#include <string.h>

enum { MOST_ROWS = 128, MOST_BOOLS = 4 * RV_SMALL };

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

/* Folds each of the rows in `data`, which hold x's elements. `around` is how those lay in x, and orders a sum. Gives
 * NULL with no error if it needs a node. */
static rv_array *fold_rows(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold, const void *data,
                           rv_around around) {
    const rv_around rows = {around.outer * around.inner, around.length, 1};
    if (fold->op == RV_MUL || rv_is_half(x->dtype) || (fold->dtype == RV_BOOL && x->dtype != RV_BOOL)) return NULL;
    if (fold->op == RV_ADD && rv_is_float(x->dtype)) {
        if (rows.length > rv_block_of(RV_ADD, x->dtype, around)) return NULL;
        rv_array *sums = new_result(cx, x, axes, fold->dtype);
        if (sums)
            rv_sum_for(cx->isa)->whole_rows[x->dtype](sums->data, sums->dtype, data, rows.outer, rows.length,
                                                      rows.length, rv_ways_of_sum(around));
        return sums;
    }
    rv_folding folding = {(uint8_t)fold->op, 0, fold->position, fold->skipnan};
    rv_isa isa = rv_isa_unless_short(cx->isa, rows.length * rv_width(x->dtype) < RV_WIDE_RUN_BYTES);
    rv_reducer reducer =
        rv_choose_reducer(isa, folding, x->dtype, fold->dtype, rv_width(x->dtype) == sizeof(int64_t), true);
    uint8_t ones[MOST_BOOLS]; /* a true bool may be any byte but 0 */
    bool counts = x->dtype == RV_BOOL && reducer.input == RV_U8 && x->size <= MOST_BOOLS;
    if (counts) rv_convert_for(isa)->cast(ones, RV_U8, data, RV_BOOL, x->size), data = ones;
    rv_array *result =
        rows.outer <= MOST_ROWS && (counts || reducer.input == x->dtype) ? new_result(cx, x, axes, fold->dtype) : NULL;
    if (!result) return NULL;
    int64_t values[MOST_ROWS], extras[MOST_ROWS], spare[MOST_ROWS];
    rv_totals totals = {values, extras};
    rv_begin_totals(&reducer, totals, rows.outer);
    reducer.folder->rows(totals, &(rv_patch){data, rows.outer, rows.length, rows.length, 0, reducer.flip, spare});
    return rv_finish_totals(&reducer, result->data, totals, rows.outer) ? result : NULL;
}

/* The elements are first laid out with that axis last. */
__attribute__((noinline)) static rv_array *fold_turned(rv_ctx *cx, rv_array *x, int axis, const rv_fold *fold) {
    int64_t shape[RV_MAX_RANK], strides[RV_MAX_RANK], elements[RV_SMALL];
    for (int i = 0; i < x->rank; i++) {
        int source = i == x->rank - 1 ? axis : i + (i >= axis);
        shape[i] = x->shape[source], strides[i] = x->strides[source];
    }
    rv_array turned = {
        .dtype = x->dtype, .rank = x->rank, .size = x->size, .shape = shape, .strides = strides, .data = x->data};
    rv_stream stream;
    rv_stream_open(&stream, rv_move_for(cx->isa), &turned);
    rv_stream_read(&stream, 0, x->size, elements);
    return fold_rows(cx, x, (uint64_t)1 << axis, fold, elements, rv_around_axis(x, axis));
}

static rv_array *at_once(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold) {
    int long_axes = 0;
    rv_around rows = rows_of(x, axes, &long_axes);
    if (rows.outer && x->contiguous && long_axes > 1 && fold->op == RV_ADD && rv_is_float(x->dtype)) {
        uint64_t first = (uint64_t)1 << rv_first_to_fold(x, axes);
        rv_array *sums = rv_is_half(fold->dtype) ? NULL : at_once(cx, x, first, &(rv_fold){RV_ADD, .dtype = RV_F64});
        return sums ? at_once(cx, sums, axes, fold) : NULL;
    }
    if (rows.outer && x->contiguous) return fold_rows(cx, x, axes, fold, x->data, rows);
    bool has_one_axis = axes && !(axes & (axes - 1)) && x->shape[__builtin_ctzll(axes)] > 1;
    return has_one_axis && x->size <= RV_SMALL ? fold_turned(cx, x, __builtin_ctzll(axes), fold) : NULL;
}

rv_array *rv_reduced(rv_ctx *cx, rv_array *x, uint64_t axes, const rv_fold *fold) {
    bool is_small = x && rv_is_dense(x) && x->size && !fold->start && rv_is_small_run(cx, x->size);
    rv_array *result = is_small ? at_once(cx, x, axes, fold) : NULL;
    return result ? result : rv_reduce_node(cx, x, axes, fold);
}

/* Each lane starts from its first element. NULL with no error if it needs a node. */
static rv_array *scan_at_once(rv_ctx *cx, rv_array *x, rv_around around, const rv_fold *fold) {
    rv_dtype wide = rv_is_float(fold->dtype) ? RV_F64 : rv_total_type(fold->dtype);
    rv_scan_kernel *const *by_dtype = rv_scan_for(cx->isa)->op[fold->op], *kernel = by_dtype ? by_dtype[wide] : NULL;
    if (!kernel || rv_regroups_scan(fold, around)) return NULL;
    int64_t elements[RV_SMALL], totals[RV_SMALL];
    rv_convert_for(cx->isa)->cast(elements, wide, x->data, x->dtype, x->size);
    for (int64_t *slab = elements; slab < elements + x->size; slab += around.length * around.inner) {
        memcpy(totals, slab, (size_t)around.inner * sizeof *totals);
        if (kernel(slab + around.inner, slab + around.inner, totals, 1, around.length - 1, around.inner)) return NULL;
    }
    rv_array *result = rv_new(cx, fold->dtype, x->rank, x->shape);
    if (result) rv_convert_for(cx->isa)->cast(result->data, fold->dtype, elements, wide, x->size);
    return result;
}

rv_array *rv_scanned(rv_ctx *cx, rv_array *x, int axis, const rv_fold *fold) {
    bool is_small = x && x->contiguous && x->size && !fold->start && rv_is_small(cx, x->size);
    rv_array *result = is_small ? scan_at_once(cx, x, rv_around_axis(x, axis), fold) : NULL;
    return result ? result : rv_scan_node(cx, x, axis, fold);
}
