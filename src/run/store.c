/* A plain copy goes from strides to strides. Anything else is a plan, and so is a copy that is large enough to stream.
 */
#include "run/store.h"

#include "array/scope.h"
#include "graph/map.h"
#include "graph/pairs.h"
#include "graph/view.h"
#include "kernels/convert.h"
#include "run/evaluate.h"
#include "run/faults.h"
#include "run/stream.h"
#include "run/transfer.h"

enum { AT_ONCE = 16384, LONG_ROW = 256 };

static bool has_long_runs(const rv_ctx *cx, const rv_array *x) {
    rv_stream stream;
    rv_stream_open(&stream, rv_move_for(cx->isa), x);
    return rv_rows_are_runs(&stream) && rv_row_length(&stream) >= LONG_ROW;
}

static bool is_plain_copy(const rv_ctx *cx, const rv_array *target, const rv_array *source) {
    if (!rv_is_dense(source) || source->dtype != target->dtype) return false;
    return target->size * rv_width(target->dtype) < RV_STREAM_BYTES || !has_long_runs(cx, target) ||
           !has_long_runs(cx, source);
}

/* A stored c64 moves as one element. */
static rv_array *as_words(rv_ctx *cx, rv_array *z) {
    return rv_new_alias(cx, z, z->data, RV_U64, z->rank, z->shape, z->strides);
}

static rv_array *write_complex(rv_ctx *cx, rv_array *target, rv_array *source) {
    if (!rv_is_complex(target->dtype)) return rv_refuse_as_real(cx, source, target->dtype);
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *pairs = rv_pairs_of(cx, target), *place = pairs;
    if (rv_is_dense(source) && source->dtype == RV_C64 && target->dtype == RV_C64)
        place = as_words(cx, target), source = as_words(cx, source);
    else if (rv_is_complex(source->dtype))
        source = rv_pairs_of(cx, source);
    else if (rv_store(cx, rv_picked(cx, pairs, target->rank, 1), rv_float(cx, 0)))
        place = rv_picked(cx, pairs, target->rank, 0);
    rv_array *fault = rv_failed(cx) ? NULL : rv_write(cx, place, source);
    rv_leave(cx, frame, NULL);
    return fault;
}

rv_array *rv_write(rv_ctx *cx, rv_array *target, rv_array *source) {
    if (target->holds_complex || source->holds_complex) return write_complex(cx, target, source);
    if (target->size == 0) return rv_is_node(source) ? rv_evaluate(cx, RV_TO_CHECK, &source, 1, NULL) : NULL;
    if (target->contiguous && source->contiguous && source->size == target->size && target->size <= AT_ONCE) {
        rv_convert_for(cx->isa)->cast(target->data, target->dtype, source->data, source->dtype, target->size);
        return NULL;
    }
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *fault = NULL;
    if (is_plain_copy(cx, target, source)) {
        rv_store_directly(cx, target, source);
    } else {
        if (!rv_same_shape(source, target)) source = rv_stretched(cx, source, target->rank, target->shape);
        if (source && (!rv_is_node(source) || source->dtype != target->dtype))
            source = rv_cast_node(cx, source, target->dtype);
        if (source) fault = rv_evaluate(cx, RV_TO_COMPUTE, &source, 1, target);
    }
    rv_leave(cx, frame, NULL);
    return fault;
}

bool rv_store(rv_ctx *cx, rv_array *target, rv_array *source) {
    if (!rv_present(cx, target) || !rv_present(cx, source) ||
        !rv_check_stretch(cx, source, target->rank, target->shape))
        return false;
    rv_raise_fault(cx, rv_write(cx, target, source));
    return !rv_failed(cx);
}

static void extent_of(const rv_array *x, uintptr_t *low, uintptr_t *high) {
    *low = (uintptr_t)x->data;
    *high = *low + (uintptr_t)rv_width(x->dtype);
    for (int i = 0; i < x->rank; i++)
        *(x->strides[i] < 0 ? low : high) += (uintptr_t)((x->shape[i] - 1) * x->strides[i]);
}

static bool overlaps(const rv_ctx *cx, const rv_array *target, const rv_array *source) {
    if (rv_is_node(source)) {
        for (int64_t i = rv_first_visit(cx, source) ? 0 : source->cell_count; i < source->cell_count; i++)
            if (overlaps(cx, target, source->cells[i])) return true;
    }
    if (!rv_is_dense(source)) return false;
    uintptr_t low[2], high[2];
    extent_of(target, &low[0], &high[0]);
    extent_of(source, &low[1], &high[1]);
    return target->size && source->size && low[0] < high[1] && low[1] < high[0];
}

bool rv_may_overlap(rv_ctx *cx, const rv_array *target, const rv_array *source) {
    rv_begin_walk(cx);
    return overlaps(cx, target, source);
}
