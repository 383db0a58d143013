/* Casts, and the forms that operations want their arguments in. */
#include "coerce/convert.h"
#include "array/describe.h"
#include "array/scope.h"
#include "coerce/parts.h"
#include "coerce/types.h"
#include "graph/map.h"
#include "graph/view.h"
#include "run/compute.h"
#include "run/engine.h"

#include <ravel/elements.h>
#include <ravel/elementwise.h>

static rv_array *numbers_in(rv_ctx *cx, rv_array *value, rv_dtype dtype) {
    if (!rv_given(cx, value)) return NULL;
    return rv_is_dense(value) ? value : cx->engine->numbers_of_cells(cx, value, dtype);
}

rv_array *rv_numbers(rv_ctx *cx, rv_array *value) { return numbers_in(cx, value, RV_ANY); }

rv_array *rv_numbers_or_node(rv_ctx *cx, rv_array *value) {
    return rv_present(cx, value) && rv_is_node(value) ? value : rv_numbers(cx, value);
}

rv_array *rv_as(rv_ctx *cx, rv_array *value, rv_dtype dtype) {
    value = rv_numbers_or_node(cx, value);
    if (value && value->dtype == dtype) value = rv_computed(cx, value);
    return value && value->contiguous && value->dtype == dtype ? value : rv_copy(cx, value, dtype);
}

static rv_array *to_complex(rv_ctx *cx, rv_array *x, rv_dtype dtype, bool checks) {
    if (!rv_is_complex(dtype)) return rv_refuse_as_real(cx, x, dtype);
    rv_dtype part = rv_part_type(dtype);
    if (rv_is_complex(x->dtype)) return rv_from_pairs(cx, rv_converted(cx, rv_pairs_of(cx, x), part, checks));
    return rv_from_parts(cx, (rv_parts){rv_converted(cx, x, part, checks), rv_scalar(cx, part, &(uint64_t){0})});
}

rv_array *rv_converted(rv_ctx *cx, rv_array *x, rv_dtype dtype, bool checks) {
    if (!rv_present(cx, x)) return NULL;
    if (x->dtype == dtype && (rv_is_node(x) ? !x->weak : !x->borrowed)) return rv_with_weakness(cx, x, false);
    if (rv_is_complex(dtype) || rv_is_complex(x->dtype)) return to_complex(cx, x, dtype, checks);
    checks &= rv_may_refuse(dtype, x->dtype);
    if (x->contiguous && (!x->rank || rv_is_small_run(cx, x->size)) &&
        (!checks || cx->engine->converts(cx->isa)->fits(dtype, x->data, x->dtype, x->size)))
        return rv_copy(cx, x, dtype);
    return cx->engine->convert(cx, x, dtype, checks);
}

rv_array *rv_fitted(rv_ctx *cx, rv_array *value, rv_dtype dtype) {
    if (value && !rv_is_numeric(value)) value = numbers_in(cx, value, dtype);
    if (!rv_present(cx, value)) return NULL;
    return value->dtype == dtype ? value : rv_converted(cx, value, dtype, true);
}

rv_array *rv_fit(rv_ctx *cx, rv_array *value, rv_dtype dtype) { return rv_as(cx, rv_fitted(cx, value, dtype), dtype); }

rv_array *rv_as_compared_with(rv_ctx *cx, rv_array *x, const rv_array *other) {
    if (!rv_rounds_to_compare(x, other)) return rv_with_weakness(cx, x, false);
    rv_array *rounded = rv_converted(cx, x, other->dtype, false);
    if (rv_is_within_range(other->dtype, x)) return rounded;
    rv_array *is_finite = rv_map_node(cx, &rv_is_finite_rule, RV_F32, &rounded);
    rv_array *in_range = rv_map_node2(cx, &rv_and_rule, RV_BOOL, is_finite, rv_cast_node(cx, rounded, RV_BOOL));
    return rv_map_node(cx, &rv_where_rule, RV_F64, (rv_array *[]){in_range, rounded, x});
}

rv_array *rv_reshaped(rv_ctx *cx, rv_array *x, int rank, const int64_t *shape) {
    rv_array *flat = x ? rv_as(cx, x, x->dtype) : NULL;
    rv_array *view = flat ? rv_new_view(cx, flat, flat->data, rank, shape, NULL) : NULL;
    if (view) view->weak = x->weak;
    return view;
}

rv_array *rv_from(rv_ctx *cx, const void *elements, rv_dtype dtype, rv_dims shape) {
    rv_frame frame = rv_enter_with_complex(cx, "from");
    return rv_leave(cx, frame, rv_copy(cx, rv_wrap(cx, elements, dtype, shape), dtype));
}

rv_array *rv_contiguous(rv_ctx *cx, rv_array *x) {
    rv_frame frame = rv_enter_with_complex(cx, "contiguous");
    return rv_leave(cx, frame, rv_given(cx, x) && rv_is_dense(x) ? rv_as(cx, x, x->dtype) : x);
}

/* A bool that is borrowed, or was copied from one, may be any byte. One of C's may not. */
static bool may_be_any_byte(const rv_ctx *cx, const rv_array *bools) {
    return bools->borrowed || !bools->contiguous ||
           !cx->engine->converts(cx->isa)->fits(RV_BOOL, bools->data, RV_U8, bools->size);
}

const void *rv_elements(rv_ctx *cx, rv_array *x, rv_dtype dtype, int64_t *count) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_elements");
    if (rv_given(cx, x) && !rv_is_dense(x))
        rv_fail(cx, RV_ERROR_TYPE, "expected numbers, but got %s", rv_describe(x).text);
    else if (!rv_failed(cx) && x->dtype != dtype && !rv_is_untyped(x))
        rv_fail(cx, RV_ERROR_TYPE, "expected %s, but got %s; use cast", rv_dtype_name(dtype), rv_describe(x).text);
    bool is_any_byte = !rv_failed(cx) && x->dtype == RV_BOOL && may_be_any_byte(cx, x);
    rv_array *rows = rv_leave(cx, frame, rv_failed(cx) ? NULL : rv_as(cx, x, is_any_byte ? RV_U8 : x->dtype));
    if (count) *count = rows ? rows->size : 0;
    return rows ? rows->data : NULL;
}

static rv_array *bitcast(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    if (x && x->dtype == RV_BOOL) x = rv_copy(cx, x, RV_U8);
    if (!x) return NULL;
    if (!rv_dtype_size(dtype)) return rv_fail(cx, RV_ERROR_TYPE, "%s is not a numeric dtype", rv_dtype_name(dtype));
    int64_t from = rv_width(x->dtype), to = rv_width(dtype);
    if (from == to) return rv_new_alias(cx, x, x->data, dtype, x->rank, x->shape, x->strides);

    int last = x->rank ? x->rank - 1 : 0;
    int64_t bytes = (x->rank ? x->shape[last] : 1) * from;
    if (bytes % to)
        return rv_fail(cx, RV_ERROR_SHAPE, "the last axis of %s has %lld bytes, which is no whole number of %s",
                       rv_describe(x).text, (long long)bytes, rv_dtype_name(dtype));
    if (x->rank && x->strides[last] != from) x = rv_copy(cx, x, x->dtype);
    if (!x) return NULL;
    rv_dims shape = rv_dims_from(x->shape, x->rank), strides = rv_dims_from(x->strides, x->rank);
    shape.sizes[last] = bytes / to;
    strides.sizes[last] = to;
    return rv_new_alias(cx, x, x->data, dtype, last + 1, shape.sizes, strides.sizes);
}

rv_array *rv_bitcast(rv_ctx *cx, rv_array *x, rv_dtype dtype) {
    rv_frame frame = rv_enter_with_complex(cx, "bitcast");
    return rv_leave(cx, frame, bitcast(cx, rv_numbers(cx, x), dtype));
}
