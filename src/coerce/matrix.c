/* Lists and tables as arrays of numbers. */
#include "coerce/matrix.h"

#include "array/describe.h"
#include "array/scope.h"
#include "coerce/columns.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/types.h"
#include "graph/map.h"
#include "graph/view.h"
#include "kernels/convert.h"
#include "run/store.h"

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

rv_array *rv_numbers_of_cells(rv_ctx *cx, rv_array *value, rv_dtype dtype) {
    rv_frame frame = rv_enter(cx, NULL);
    if (value->kind == RV_RECORD) return rv_leave(cx, frame, table_as_matrix(cx, value, dtype));
    rv_dims shape;
    return rv_leave(cx, frame,
                    rv_check_rectangular(cx, value, RV_ATOMS, &shape) ? list_as_numbers(cx, value, dtype) : NULL);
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
