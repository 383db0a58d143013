/* Element-wise work on packed rows is the same work on their values, one level down. */
#include "ops/ragged/ragged.h"

#include "coerce/convert.h"
#include "coerce/operand.h"
#include "graph/view.h"

#include <string.h>

static bool is_column_for(const rv_array *x, const rv_array *rows) {
    return rows->marked && rv_is_numeric(x) && x->rank > 1 && x->shape[0] == rows->size && x->shape[1] == 1;
}

static inline void fill_rows(char *out, const char *items, const int64_t *offsets, int64_t rows, int64_t bytes) {
    /* Whole groups, which may run into the next row or the spare bytes, spare short rows a branch. */
    int64_t group = bytes <= 8 ? RV_SHORT_ROW_BYTES / bytes : 1;
    for (int64_t row = 0; row < rows; row++) {
        uint64_t word = 0;
        const void *item = bytes <= 8 ? memcpy(&word, items + row * bytes, (size_t)bytes) : items + row * bytes;
        for (int64_t at = offsets[row]; at < offsets[row + 1]; at += group)
            for (int64_t k = 0; k < group; k++) memcpy(out + (at + k) * bytes, item, (size_t)bytes);
    }
}

/* The item of each row of a [rows, 1, ...] array, once for each value of that row, and as deep as the values. */
static rv_array *spread(rv_ctx *cx, rv_array *column, const rv_array *rows) {
    rv_array *items = rv_as(cx, rv_picked(cx, column, 1, 0), column->dtype);
    if (!items) return NULL;
    rv_dims shape = rv_dims_from(items->shape, items->rank);
    shape.sizes[0] = rv_values_of(rows)->shape[0];
    rv_array *out = rv_new(cx, items->dtype, shape.rank, shape.sizes);
    if (!out) return NULL;
    out->weak = column->weak;
    int64_t bytes = out->strides[0];
    if (bytes == 4 && out->size) {
        fill_rows(out->data, items->data, rv_offsets_of(rows), rows->size, 4);
    } else if (bytes == 8 && out->size) {
        fill_rows(out->data, items->data, rv_offsets_of(rows), rows->size, 8);
    } else if (out->size) {
        fill_rows(out->data, items->data, rv_offsets_of(rows), rows->size, bytes);
    }
    int missing = rv_deepest(rv_values_of(rows)) - out->rank;
    return missing > 0 ? rv_expanded(cx, out, out->rank, missing) : out;
}

/* Numbers under marked rows broadcast along their own axes. Under others they must match. */
static bool values_match(const rv_array *a, const rv_array *b, bool marked) {
    if (!rv_is_numeric(a) || !rv_is_numeric(b)) return true;
    return marked ? a->rank == b->rank : rv_same_shape(a, b);
}

/* What stands for x among the values of `leader`. NULL with no error if nothing does. */
static rv_array *values_under(rv_ctx *cx, rv_array *x, const rv_array *leader) {
    if (rv_is_atom(x)) return x->kind == RV_RECORD ? NULL : x;
    if (is_column_for(x, leader)) {
        x = spread(cx, x, leader);
        return x && values_match(x, rv_values_of(leader), true) ? x : NULL;
    }
    x = leader->marked ? rv_as_marked(cx, x) : rv_compacted(cx, x);
    if (!x || !rv_is_packed(x) || !rv_same_offsets(x, leader)) return NULL;
    return values_match(rv_values_of(x), rv_values_of(leader), leader->marked) ? rv_values_of(x) : NULL;
}

rv_array *rv_values_in_step(rv_ctx *cx, rv_array *const *args, int count, rv_array **values) {
    int first = -1;
    for (int i = 0; i < count; i++)
        if (rv_has_rows(args[i]) && (first < 0 || args[i]->marked > args[first]->marked)) first = i;
    rv_array *leader = first < 0 ? NULL : rv_compacted(cx, args[first]);
    for (int i = 0; leader && i < count; i++) {
        values[i] = i == first ? rv_values_of(leader) : values_under(cx, args[i], leader);
        /* Strings would meet in one list, and so be checked and packed otherwise than row by row. */
        if (!values[i] || (!leader->marked && !rv_is_numeric(rv_leaves_of(values[i])))) return NULL;
    }
    return leader;
}
