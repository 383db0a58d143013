/* Making marked rows, joining them, and padding them to a matrix. */
#include "ops/ragged/ragged.h"

#include "array/describe.h"
#include "coerce/cells.h"
#include "coerce/convert.h"
#include "graph/view.h"
#include "run/store.h"

#include <ravel/ragged.h>
#include <stdlib.h>
#include <string.h>

rv_array *rv_rows_argument(rv_ctx *cx, rv_array *x) {
    rv_array *rows = rv_present(cx, x) ? rv_as_marked(cx, x) : NULL;
    if (rows || rv_failed(cx)) return rows;
    return rv_fail(cx, RV_ERROR_SHAPE, "expected a list whose items are all lists, but got %s", rv_describe(x).text);
}

static rv_array *offsets_from(rv_ctx *cx, rv_array *lengths) {
    if (!(lengths = rv_integers(cx, lengths, "lengths"))) return NULL;
    if (lengths->rank != 1)
        return rv_fail(cx, RV_ERROR_SHAPE, "lengths must be a vector, not %s", rv_describe(lengths).text);
    rv_array *offsets = rv_new_vector(cx, RV_I64, lengths->size + 1);
    if (!offsets) return NULL;
    const int64_t *each = (const int64_t *)lengths->data;
    int64_t *at = (int64_t *)offsets->data, total = at[0] = 0;
    for (int64_t i = 0, rows = lengths->size; i < rows; at[++i] = total) {
        if (each[i] < 0) return rv_fail(cx, RV_ERROR_VALUE, "the length %lld is negative", (long long)each[i]);
        if (__builtin_add_overflow(total, each[i], &total))
            return rv_fail(cx, RV_ERROR_OVERFLOW, "the sum of the lengths does not fit i64");
    }
    return offsets;
}

static rv_array *strong(rv_ctx *cx, rv_array *x) {
    return x && rv_leaves_of(x)->weak ? rv_with_leaves(cx, x, rv_made_strong(cx, rv_leaves_of(x))) : x;
}

static rv_array *partition(rv_ctx *cx, rv_array *values, rv_array *offsets) {
    if (!values || !offsets) return NULL;
    if (values->kind == RV_RECORD) {
        rv_array **columns = rv_scratch(cx, values->size, sizeof *columns);
        for (int64_t i = 0; i < values->size && !rv_failed(cx); i++)
            if (!(columns[i] = partition(cx, rv_field_at(cx, values, i), offsets)))
                rv_elaborate(cx, ", in column \"%.60s\"", rv_field_name(values, i)->data);
        return rv_failed(cx) ? NULL : rv_new_record(cx, rv_field_names(values), columns, values->size);
    }
    if (rv_is_atom(values)) return rv_fail(cx, RV_ERROR_SHAPE, "%s has no items to cut", rv_describe(values).text);
    int64_t total = ((const int64_t *)offsets->data)[offsets->size - 1];
    if (total != values->shape[0])
        return rv_fail(cx, RV_ERROR_SHAPE, "there are %lld values, but the lengths add up to %lld",
                       (long long)values->shape[0], (long long)total);
    if (values->kind == RV_LIST && values->size) {
        rv_array *rows = rv_as_marked(cx, values);
        if (!rows) rv_known(cx, values);
        values = rows ? rows : values;
    }
    return rv_cut(cx, offsets, strong(cx, values), true);
}

rv_array *rv_partition(rv_ctx *cx, rv_array *values, rv_array *lengths) {
    rv_frame frame = rv_enter_with_complex(cx, "partition");
    return rv_leave(cx, frame, rv_present(cx, values) ? partition(cx, values, offsets_from(cx, lengths)) : NULL);
}

rv_array *rv_ragged(rv_ctx *cx, rv_array *x) {
    rv_frame frame = rv_enter_with_complex(cx, "ragged");
    return rv_leave_strong(cx, frame, strong(cx, rv_rows_argument(cx, x)));
}

static rv_array *lengths_of(rv_ctx *cx, rv_array *x) {
    if (x->kind != RV_LIST || !x->size) x = rv_rows_argument(cx, x);
    rv_array *lengths = x ? rv_new_vector(cx, RV_I64, x->size) : NULL;
    if (!lengths) return NULL;
    int64_t *each = (int64_t *)lengths->data, rows = x->size;
    if (x->packed) {
        const int64_t *offsets = rv_offsets_of(x);
        for (int64_t i = 0; i < rows; i++) each[i] = offsets[i + 1] - offsets[i];
        return lengths;
    }
    for (int64_t i = 0; i < rows; i++) {
        if (rv_is_atom(x->cells[i])) return rv_rows_argument(cx, x);
        each[i] = x->cells[i]->shape[0];
    }
    return lengths;
}

rv_array *rv_lengths(rv_ctx *cx, rv_array *rows) {
    rv_frame frame = rv_enter_with_complex(cx, "lengths");
    return rv_leave(cx, frame, rv_present(cx, rows) ? lengths_of(cx, rows) : NULL);
}

/* The first list's offsets are joined to the others', so that they too can be extended in place. */
static rv_array *join_offsets(rv_ctx *cx, rv_array *const *lists, int count, int64_t rows, rv_joiner *join) {
    rv_array *first = rv_packing_of(lists[0])->offsets, *rest = rv_new_vector(cx, RV_I64, rows - lists[0]->size);
    if (!rest) return NULL;
    int64_t *at = (int64_t *)rest->data, start = 0;
    for (int i = 1; i < count; i++) {
        start += rv_offsets_of(lists[i - 1])[lists[i - 1]->size];
        for (int64_t k = 1; k <= lists[i]->size; k++) *at++ = start + rv_offsets_of(lists[i])[k];
    }
    return rv_as(cx, join(cx, (rv_array *[]){first, rest}, 2, 0), RV_I64);
}

static int64_t common_width(rv_array *const *lists, int count) {
    const rv_array *model = NULL;
    for (int i = 0; i < count; i++) {
        if (!lists[i]->size) continue;
        if (model && rv_packing_of(lists[i])->width != rv_packing_of(model)->width) return RV_UNEVEN;
        model = lists[i];
    }
    return model ? rv_packing_of(model)->width : 0;
}

rv_array *rv_concat_rows(rv_ctx *cx, rv_array *const *parts, int count, rv_joiner *join) {
    bool marked = false;
    for (int i = 0; i < count; i++) marked |= parts[i]->marked;
    rv_array **lists = marked ? rv_scratch(cx, 2 * (int64_t)count, sizeof *lists) : NULL;
    if (!lists) return NULL;
    rv_array **values = lists + count;
    int64_t rows = 0;
    int filled = 0;
    for (int i = 0; i < count; i++) {
        /* A list with a null for a row joins as any list does. */
        if (!(lists[i] = (parts[i]->kind == RV_LIST ? rv_as_marked : rv_rows_argument)(cx, parts[i]))) return NULL;
        rows += lists[i]->size;
        if (rv_values_of(lists[i])->shape[0]) values[filled++] = rv_values_of(lists[i]);
    }
    /* Parts with no values may lack the others' axes, but still have a say in the dtype. */
    for (int i = 0; i < count; i++) {
        rv_array *none = rv_values_of(lists[i]);
        if (!none->shape[0] && (!filled || (rv_is_numeric(values[0]) && none->rank == 1 && values[0]->rank == 1)))
            values[filled++] = none;
    }
    cx->recording = true;
    rv_array *joined = filled > 1 ? join(cx, values, filled, 0) : strong(cx, values[0]);
    rv_array *offsets = joined ? join_offsets(cx, lists, count, rows, join) : NULL;
    return rv_cut_to_width(cx, offsets, joined, common_width(lists, count), true);
}

/* Each row takes `width` values from its front, or from its back if that is negative. `blank` is one padded row. */
static void pad_each(rv_array *out, const rv_array *list, const rv_array *values, const char *blank, int64_t width) {
    const int64_t *offsets = rv_offsets_of(list), most = llabs(width), rows = list->size;
    const int64_t row_bytes = out->size / rows * rv_width(out->dtype), item = row_bytes / most;
    const char *from = values->data, *end = from + values->size * rv_width(values->dtype);
    const char *end_of_blank = blank + row_bytes + RV_SHORT_ROW_BYTES;
    char *to = out->data;
    for (int64_t i = 0; i < rows; i++, to += row_bytes) {
        int64_t kept = rv_lesser(offsets[i + 1] - offsets[i], most) * item;
        if (width > 0) {
            rv_copy_row(to, from + offsets[i] * item, kept, end);
            rv_copy_row(to + kept, blank, row_bytes - kept, end_of_blank);
        } else {
            rv_copy_row(to, blank, row_bytes - kept, end_of_blank);
            rv_copy_row(to + row_bytes - kept, from + offsets[i + 1] * item - kept, kept, end);
        }
    }
}

rv_array *rv_pad_rows(rv_ctx *cx, rv_array *x, rv_array *counts, rv_array *pad) {
    if (!rv_has_rows(x) || !rv_given(cx, counts) || counts->rank != 1 || counts->size != 2) return NULL;
    if (!rv_is_absent(pad) && !(rv_given(cx, pad) && rv_is_dense(pad) && rv_is_atom(pad))) return NULL;
    rv_array *first = rv_item(cx, counts, 0), *second = rv_item(cx, counts, 1);
    if (!(x = rv_compacted(cx, x)) || !second || second->dtype != RV_I64) return NULL;
    if (!rv_is_absent(first) && first->dtype != RV_I64) return NULL;
    int64_t rows = rv_is_absent(first) ? x->size : rv_to_int(cx, first), width = rv_to_int(cx, second);
    if (rows == INT64_MIN || width == INT64_MIN) return NULL;
    if (llabs(rows) < x->size) x = rv_run_of(cx, x, rows < 0 ? x->size + rows : 0, llabs(rows));
    if (!x || !rv_is_packed(x) || !rv_is_numeric(rv_values_of(x)) || rv_values_of(x)->rank == RV_MAX_RANK) return NULL;
    if (!x->marked && rv_values_of(x)->rank > 1) return NULL; /* an empty row would take pads of one axis */

    rv_cells cells = rv_cells_with_pad(cx, rv_values_of(x), pad);
    rv_array *values = cells.array ? rv_as(cx, cells.array, cells.array->dtype) : NULL;
    if (!values) return NULL;
    int64_t shape[RV_MAX_RANK] = {x->size, llabs(width)};
    memcpy(shape + 2, values->shape + 1, (size_t)(values->rank - 1) * sizeof *shape);
    rv_array *out = rv_new(cx, values->dtype, values->rank + 1, shape);
    rv_array *blank = out && out->size ? rv_new(cx, values->dtype, values->rank, shape + 1) : NULL;
    if (blank && rv_store(cx, blank, cells.pad)) pad_each(out, x, values, blank->data, width);
    return out;
}
