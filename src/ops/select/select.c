/* The public functions that select. */
#include "array/describe.h"
#include "array/scope.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/ragged/ragged.h"
#include "ops/select/gather.h"
#include "ops/select/normal_form.h"

static rv_array *select_on_axis(rv_ctx *cx, rv_array *x, rv_array *at, int axis) {
    rv_subscripts subscripts;
    if (!rv_subscripts_on_axis(cx, x, at, axis, &subscripts)) return NULL;
    rv_array *result = rv_select(cx, x, subscripts);
    return rv_selects_rows(subscripts) ? rv_marked_like(cx, result, x) : result;
}

/* A mask is a condition, which does not count. */
static bool are_weak(rv_subscripts subscripts) {
    for (const rv_subscript *item = subscripts.items; item < subscripts.items + subscripts.count; item++) {
        if (item->kind == RV_AT && !rv_is_mask(item) && !item->at->weak) return false;
        rv_array *bounds[] = {item->start, item->stop, item->step};
        for (int i = 0; item->kind == RV_SLICE && i < RV_COUNT(bounds); i++)
            if (!rv_is_absent(bounds[i]) && !bounds[i]->weak) return false;
    }
    return true;
}

static rv_array *index_value(rv_ctx *cx, rv_array *x, rv_subscripts given);

static rv_array *index_record(rv_ctx *cx, rv_array *record, rv_subscripts subscripts) {
    rv_array *name = rv_field_name_in(subscripts);
    if (name) return rv_field_sized(cx, record, name->data, (size_t)name->size);
    rv_array **columns = rv_scratch(cx, record->size, sizeof *columns);
    for (int64_t i = 0; columns && i < record->size; i++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *column = rv_field_at(cx, record, i);
        columns[i] = rv_leave(cx, frame, column ? index_value(cx, column, subscripts) : NULL);
        if (columns[i]) continue;
        rv_elaborate(cx, ", in column \"%s\"", rv_field_name(record, i)->data);
        return NULL;
    }
    return columns ? rv_new_record(cx, rv_field_names(record), columns, record->size) : NULL;
}

static rv_array *index_value(rv_ctx *cx, rv_array *x, rv_subscripts given) {
    if (x->kind == RV_RECORD) return index_record(cx, x, given);
    rv_subscripts subscripts = given;
    rv_array *result = rv_index_rows(cx, x, given);
    if (result || rv_failed(cx)) return result;
    result = rv_from_brackets(cx, x, &subscripts) ? rv_select(cx, x, subscripts) : NULL;
    if (x->marked && rv_selects_rows(given)) result = rv_marked_like(cx, result, x);
    return result && result->weak && !are_weak(given) ? rv_made_strong(cx, result) : result;
}

static rv_array *gather(rv_ctx *cx, rv_array *x, rv_array *indices, int axis) {
    if (indices->dtype == RV_BOOL)
        return rv_fail(cx, RV_ERROR_TYPE, "indices must be integers, not %s; booleanMask takes a mask",
                       rv_describe(indices).text);
    return select_on_axis(cx, x, rv_as_indices(cx, indices, "an index"), axis);
}

static rv_array *at_array(rv_ctx *cx, rv_array *v, rv_array *indices);

static rv_array *at_item_of_indices(rv_ctx *cx, void *state, int64_t index) {
    rv_array **v_and_indices = state;
    return at_array(cx, v_and_indices[0], v_and_indices[1]->cells[index]);
}

static rv_array *at_array(rv_ctx *cx, rv_array *v, rv_array *indices) {
    if (rv_has_rows(indices) && (indices->marked || (rv_is_numeric(v) && v->rank == 1))) {
        rv_array *rows = rv_compacted(cx, indices);
        return rows ? rv_cut_like(cx, rows, at_array(cx, v, rv_values_of(rows))) : NULL;
    }
    if (indices->packed && !rv_given(cx, indices)) return NULL;
    if (indices->kind == RV_LIST && indices->size)
        return rv_tabulate(cx, indices->size, at_item_of_indices, (rv_array *[]){v, indices});
    if (indices->dtype == RV_BOOL) indices = rv_as(cx, indices, RV_U8);
    return indices ? gather(cx, v, indices, 0) : NULL;
}

static rv_array *subarray(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count) {
    rv_subscripts subscripts;
    if (!rv_from_selectors(cx, selectors, count, &subscripts)) return NULL;
    rv_array *result = rv_select(cx, a, subscripts);
    return rv_selects_rows(subscripts) ? rv_marked_like(cx, result, a) : result;
}

rv_array *rv_boolean_mask(rv_ctx *cx, rv_array *tensor, rv_array *mask, int axis) {
    rv_frame frame = rv_enter_with_complex(cx, "booleanMask");
    tensor = rv_array_or_node(cx, tensor);
    bool has_mask = rv_given_or_node(cx, mask) && (rv_is_computable(mask) || rv_given(cx, mask));
    return rv_leave_strong(cx, frame, has_mask ? select_on_axis(cx, tensor, rv_as_mask(cx, mask), axis) : NULL);
}

rv_array *rv_at_array(rv_ctx *cx, rv_array *v, rv_array *indices) {
    rv_frame frame = rv_enter_with_complex(cx, "atArray");
    v = rv_array_or_node(cx, v);
    return rv_leave_strong(cx, frame, rv_present(cx, indices) ? at_array(cx, v, indices) : NULL);
}

rv_array *rv_gather(rv_ctx *cx, rv_array *x, rv_array *indices, int axis) {
    rv_frame frame = rv_enter_with_complex(cx, "gather");
    x = rv_array_or_node(cx, x);
    return rv_leave_strong(cx, frame, rv_present(cx, indices) ? gather(cx, x, indices, axis) : NULL);
}

rv_array *rv_subarray(rv_ctx *cx, rv_array *a, rv_array *const *selectors, int count) {
    rv_frame frame = rv_enter_with_complex(cx, "subarray");
    a = rv_array_or_node(cx, a);
    return rv_leave_strong(cx, frame, a ? subarray(cx, a, selectors, count) : NULL);
}

rv_array *rv_index(rv_ctx *cx, rv_array *x, const rv_subscript *subscripts, int count) {
    rv_frame frame = rv_enter_with_complex(cx, "index");
    bool given = rv_present(cx, x) && rv_check_subscript_count(cx, subscripts, count);
    return rv_leave(cx, frame, given ? index_value(cx, x, (rv_subscripts){subscripts, count}) : NULL);
}
