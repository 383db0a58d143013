/* Casts, and the forms that operations want their arguments in. */
#include "coerce/convert.h"
#include "array/describe.h"
#include "array/scope.h"
#include "coerce/columns.h"
#include "coerce/list.h"
#include "coerce/parts.h"
#include "coerce/types.h"
#include "graph/map.h"
#include "graph/view.h"
#include "kernels/convert.h"
#include "run/compute.h"
#include "run/store.h"

#include <ravel/elements.h>
#include <ravel/elementwise.h>
#include <string.h>

/* Numeric parts of one shape, side by side on a new axis, in `dtype`. RV_ANY stands for their common type. */
static rv_array *stack_parts(rv_ctx *cx, rv_array *parts, int axis, rv_dtype dtype) {
    rv_array *first = parts->cells[0];
    rv_array *like = rv_expanded(cx, first, axis, 1);
    if (!like) return NULL;
    rv_dims shape = rv_dims_from(like->shape, like->rank);
    shape.sizes[axis] = parts->size;
    if (dtype == RV_ANY) dtype = rv_common_type(parts->cells, parts->size);
    rv_array *whole = rv_new(cx, dtype, shape.rank, shape.sizes);
    for (int64_t i = 0; whole && i < parts->size; i++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_store(cx, rv_picked(cx, whole, axis, i), rv_fitted(cx, parts->cells[i], dtype));
        rv_leave(cx, frame, NULL);
    }
    return whole;
}

/* A list of the fields, which is not packed. */
static rv_array *numeric_columns(rv_ctx *cx, rv_array *record) {
    if (!record->size) return rv_fail(cx, RV_ERROR_TYPE, "expected numbers, but got an empty record");
    rv_array *columns = rv_new_list(cx, record->size);
    for (int64_t i = 0; i < record->size; i++) {
        rv_array *column = rv_field_at(cx, record, i);
        if (!rv_put(cx, columns, i, column)) return NULL;
        if (!rv_is_dense(column) || column->rank != 1 || column->size != columns->cells[0]->size)
            return rv_fail(cx, RV_ERROR_TYPE,
                           "a record serves as a matrix only if its fields are numeric columns of one length, but "
                           "\"%.60s\" is %s",
                           rv_field_name(record, i)->data, rv_describe(column).text);
    }
    return columns;
}

static rv_array *table_as_matrix(rv_ctx *cx, rv_array *record, rv_dtype dtype) {
    rv_array *columns = numeric_columns(cx, record);
    return columns ? stack_parts(cx, columns, 1, dtype) : NULL;
}

static rv_array *list_as_numbers(rv_ctx *cx, rv_array *list, rv_dtype dtype) {
    if (rv_is_dense(list)) return list;
    if (list->kind != RV_LIST)
        return rv_fail(cx, RV_ERROR_TYPE, "expected numbers, but got %s", rv_describe(list).text);
    if (!list->size) return rv_new_untyped(cx, list->rank, list->shape);
    rv_array *parts = rv_new_list(cx, list->size);
    for (int64_t i = 0; i < list->size; i++)
        if (!rv_put(cx, parts, i, rv_with_weakness(cx, list_as_numbers(cx, list->cells[i], dtype), false))) return NULL;
    return stack_parts(cx, parts, 0, dtype);
}

/* Parts go straight to `dtype`, since their common type could round them on the way. A dense value keeps its own. */
static rv_array *numbers_in(rv_ctx *cx, rv_array *value, rv_dtype dtype) {
    if (!rv_given(cx, value)) return NULL;
    if (rv_is_dense(value)) return value;
    rv_frame frame = rv_enter(cx, NULL);
    if (value->kind == RV_RECORD) return rv_leave(cx, frame, table_as_matrix(cx, value, dtype));
    rv_dims shape;
    return rv_leave(cx, frame,
                    rv_check_rectangular(cx, value, RV_ATOMS, &shape) ? list_as_numbers(cx, value, dtype) : NULL);
}

rv_array *rv_numbers(rv_ctx *cx, rv_array *value) { return numbers_in(cx, value, RV_ANY); }

rv_array *rv_numbers_or_node(rv_ctx *cx, rv_array *value) {
    return rv_present(cx, value) && rv_is_node(value) ? value : rv_numbers(cx, value);
}

static rv_array *row_of_columns(rv_ctx *cx, void *state, int64_t index) {
    const rv_array *columns = state;
    rv_array *row = rv_new_list(cx, columns->size);
    for (int64_t i = 0; row && i < columns->size; i++)
        if (!rv_put(cx, row, i, rv_with_weakness(cx, rv_item(cx, columns->cells[i], index), false))) return NULL;
    return rv_pack(cx, row);
}

/* A quick test that most columns of 64-bit integers pass. */
static bool is_within_53_bits(const rv_array *column) {
    if (!column->contiguous || rv_width(column->dtype) != 8) return false;
    const uint64_t *values = (const uint64_t *)column->data, offset = column->dtype == RV_I64 ? (uint64_t)1 << 52 : 0;
    uint64_t bits = 0;
    for (int64_t i = 0; i < column->size; i++) bits |= values[i] + offset;
    return bits >> 53 == 0;
}

bool rv_common_type_would_round(rv_ctx *cx, rv_array *const *values, int64_t count) {
    rv_dtype dtype = rv_common_type(values, count);
    bool rounds = false;
    for (int64_t i = 0; !rounds && rv_is_float(dtype) && i < count; i++) {
        rv_array *x = values[i];
        if (!rv_is_integer(x->dtype) || rv_holds(dtype, x->dtype) || !rv_given(cx, x)) continue;
        if (dtype == RV_F64 && is_within_53_bits(x)) continue;
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *differs = rv_computed(cx, rv_exact_comparison_node(cx, &rv_ne_rule, x, rv_cast_node(cx, x, dtype)));
        rounds = differs && memchr(differs->data, true, (size_t)differs->size);
        rv_leave(cx, frame, NULL);
    }
    return rounds;
}

bool rv_matrix_would_round(rv_ctx *cx, rv_array *table) {
    rv_frame frame = rv_enter(cx, NULL);
    rv_array *columns = numeric_columns(cx, table);
    bool rounds = columns && rv_common_type_would_round(cx, columns->cells, columns->size);
    rv_leave(cx, frame, NULL);
    return rounds;
}

rv_array *rv_as_array(rv_ctx *cx, rv_array *value) {
    if (!value || value->kind != RV_RECORD || !rv_is_numeric_table(value)) return value;
    if (!rv_matrix_would_round(cx, value)) return rv_numbers(cx, value);
    rv_array *columns = numeric_columns(cx, value);
    return columns ? rv_tabulate(cx, columns->cells[0]->size, row_of_columns, columns) : NULL;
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
    return rv_from_parts(cx, (rv_parts){rv_converted(cx, x, part, checks), rv_real_constant(cx, 0, part)});
}

rv_array *rv_converted(rv_ctx *cx, rv_array *x, rv_dtype dtype, bool checks) {
    if (!rv_present(cx, x)) return NULL;
    if (x->dtype == dtype && (rv_is_node(x) ? !x->weak : !x->borrowed)) return rv_with_weakness(cx, x, false);
    if (rv_is_complex(dtype) || rv_is_complex(x->dtype)) return to_complex(cx, x, dtype, checks);
    checks &= rv_may_refuse(dtype, x->dtype);
    if (x->contiguous && (!x->rank || rv_is_small_run(cx, x->size)) &&
        (!checks || rv_convert_for(cx->isa)->fits(dtype, x->data, x->dtype, x->size)))
        return rv_copy(cx, x, dtype);
    return (checks ? rv_fit_node : rv_cast_node)(cx, x, dtype);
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

/* The first atom that is no i64, or NULL. */
static rv_array *first_misfit(rv_ctx *cx, rv_array *value) {
    if (value->kind == RV_LIST || rv_is_numeric_table(value)) {
        rv_array *misfit = NULL;
        for (int64_t i = 0; i < value->size && !misfit && rv_proceed(cx); i++)
            if (!value->cells[i]->lazy) misfit = first_misfit(cx, value->cells[i]);
        return misfit;
    }
    if (!rv_is_dense(value) || rv_is_complex(value->dtype)) return value;
    const rv_convert_kernels *converts = rv_convert_for(cx->isa);
    rv_array *x = rv_holds(RV_I64, value->dtype) ? NULL : rv_as(cx, value, value->dtype);
    if (!x || converts->fits(RV_I64, x->data, x->dtype, x->size)) return NULL;
    const char *element = x->data;
    while (converts->fits(RV_I64, element, x->dtype, 1)) element += rv_width(x->dtype);
    return rv_atom_at(cx, x, element);
}

rv_array *rv_integers(rv_ctx *cx, rv_array *value, const char *what) {
    const rv_array *misfit = rv_given(cx, value) ? first_misfit(cx, value) : NULL;
    if (!misfit) return rv_fit(cx, value, RV_I64);
    return rv_fail(cx, rv_is_integer(misfit->dtype) ? RV_ERROR_OVERFLOW : RV_ERROR_TYPE,
                   "%s must be whole numbers that fit i64, but got %s", what, rv_describe(misfit).text);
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

const void *rv_elements(rv_ctx *cx, rv_array *x, rv_dtype dtype, int64_t *count) {
    rv_frame frame = rv_enter_with_complex(cx, "rv_elements");
    if (rv_given(cx, x) && !rv_is_dense(x))
        rv_fail(cx, RV_ERROR_TYPE, "expected numbers, but got %s", rv_describe(x).text);
    else if (!rv_failed(cx) && x->dtype != dtype && !rv_is_untyped(x))
        rv_fail(cx, RV_ERROR_TYPE, "expected %s, but got %s; use cast", rv_dtype_name(dtype), rv_describe(x).text);
    /* A bool that is borrowed may be any byte, but one of C's may not. */
    bool is_any_byte = !rv_failed(cx) && dtype == RV_BOOL && x->borrowed;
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
