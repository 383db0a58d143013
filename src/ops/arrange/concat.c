/* Joining and stacking. Arrays whose shapes fit are the pieces of one node. The rest
 * go list by list down to the axis, where their items are strung together. Tables are joined column by column. */
#include <ravel/arrange.h>

#include "array/describe.h"
#include "coerce/columns.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "coerce/types.h"
#include "graph/arrange.h"
#include "graph/view.h"
#include "ops/ragged/ragged.h"
#include "run/compute.h"
#include "run/store.h"

#include <math.h>
#include <string.h>

typedef enum join_kind {
    STACK,        /* equal shapes, on a new axis */
    CONCAT,       /* shapes that differ only along the axis */
    CONCAT_RAGGED /* the same before the axis, and anything after it */
} join_kind;

typedef struct joining {
    join_kind kind;
    rv_array **parts;
    int count;
    int axis;
} joining;

/* Parts that are many or small are stored at once. */
static bool are_pieces(const rv_ctx *cx, joining job) {
    bool are_small = true;
    for (int i = 0; i < job.count; i++) are_small &= rv_is_dense(job.parts[i]) && rv_is_small(cx, job.parts[i]->size);
    return !are_small && job.count <= RV_MOST_PIECES;
}

static rv_array *join_pieces(rv_ctx *cx, joining job, rv_dtype dtype) {
    rv_array *pieces[RV_MOST_PIECES];
    for (int i = 0; i < job.count; i++) {
        pieces[i] = rv_fitted(cx, job.parts[i], dtype);
        if (job.kind == STACK) pieces[i] = rv_expanded(cx, pieces[i], job.axis, 1);
    }
    return rv_pieces_node(cx, pieces, job.count, job.axis);
}

/* The numeric parts, which fit, as one array of `dtype`. */
static rv_array *join_dense(rv_ctx *cx, joining job, rv_dtype dtype) {
    if (are_pieces(cx, job)) return join_pieces(cx, job, dtype);
    const rv_array *first = job.parts[0];
    bool stacks = job.kind == STACK;
    int64_t shape[RV_MAX_RANK + 1];
    for (int i = 0; i < first->rank; i++) shape[i + (stacks && i >= job.axis)] = first->shape[i];
    shape[job.axis] = 0;
    for (int i = 0; i < job.count; i++)
        if (__builtin_add_overflow(shape[job.axis], stacks ? 1 : job.parts[i]->shape[job.axis], &shape[job.axis]))
            return rv_fail(cx, RV_ERROR_LIMIT, "the length of axis %d does not fit in 64 bits", job.axis);
    rv_array *out = rv_new(cx, dtype, first->rank + stacks, shape);
    int64_t position = 0;
    for (int i = 0; i < job.count && !rv_failed(cx); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        int64_t length = stacks ? 1 : job.parts[i]->shape[job.axis];
        rv_array *place = stacks ? rv_picked(cx, out, job.axis, i) : rv_sliced(cx, out, job.axis, position, length, 1);
        rv_store(cx, place, rv_fitted(cx, job.parts[i], dtype));
        position += length;
        rv_leave(cx, frame, NULL);
    }
    return rv_failed(cx) ? NULL : out;
}

/* Joins the items at `depth`, above which the parts fit. */
static rv_array *join_handles(rv_ctx *cx, joining job, int depth) {
    for (int i = 0; i < job.count; i++) job.parts[i] = rv_to_handles(cx, job.parts[i], depth);
    return rv_failed(cx) ? NULL : rv_from_handles(cx, join_dense(cx, job, RV_U64));
}

static bool shapes_fit(const rv_dims *a, const rv_dims *b, joining job) {
    if (a->rank != b->rank || job.axis >= a->rank + (job.kind == STACK)) return false;
    for (int i = 0; i < a->rank; i++)
        if (a->sizes[i] != b->sizes[i] && (job.kind == STACK || i != job.axis)) return false;
    return true;
}

static void *refuse_shapes(rv_ctx *cx, joining job, const rv_array *misfit) {
    rv_dims a = rv_dims_of(job.parts[0]), b = rv_dims_of(misfit);
    return rv_fail(cx, RV_ERROR_SHAPE, "shapes %s and %s do not fit %s axis %d", rv_describe_dims(a.rank, a.sizes).text,
                   rv_describe_dims(b.rank, b.sizes).text, job.kind == STACK ? "on a new" : "along", job.axis);
}

/* Whether all the parts are rectangular and fit. Rectangular ones that do not are an error, unless they may be ragged.
 */
static bool parts_fit(rv_ctx *cx, joining job) {
    rv_dims first, shape;
    const rv_array *misfit = NULL;
    for (int i = 0; i < job.count; i++) {
        if (!rv_measure(job.parts[i], RV_ATOMS, i == 0 ? &first : &shape)) return false;
        if (!misfit && !shapes_fit(&first, i == 0 ? &first : &shape, job)) misfit = job.parts[i];
    }
    if (misfit && job.kind != CONCAT_RAGGED) refuse_shapes(cx, job, misfit);
    return !misfit;
}

static rv_array *join(rv_ctx *cx, joining job);

static rv_array *join_items(rv_ctx *cx, void *state, int64_t index) {
    const joining *job = state;
    rv_array **items = rv_scratch(cx, job->count, sizeof *items);
    for (int i = 0; items && i < job->count; i++) items[i] = rv_item(cx, job->parts[i], index);
    return rv_failed(cx) ? NULL : join(cx, (joining){job->kind, items, job->count, job->axis - 1});
}

static rv_array *join(rv_ctx *cx, joining job) {
    rv_dtype dtype = rv_common_type(job.parts, job.count);
    bool fit = parts_fit(cx, job);
    if (fit && dtype != RV_ANY) return join_dense(cx, job, dtype);
    if (!rv_all_given(cx, job.parts, job.count)) return NULL;
    if (fit) return join_handles(cx, job, RV_ATOMS);
    bool adds_items = job.axis == 0 && job.kind != STACK;
    for (int i = 0; i < job.count && !rv_failed(cx); i++) {
        rv_array *part = job.parts[i];
        if (rv_is_atom(part) || (!adds_items && part->shape[0] != job.parts[0]->shape[0]))
            refuse_shapes(cx, job, part);
        else if (dtype != RV_ANY && dtype != part->dtype)
            job.parts[i] = rv_fit(cx, part, dtype);
    }
    if (rv_failed(cx)) return NULL;
    return job.axis == 0 ? join_handles(cx, job, 1) : rv_tabulate(cx, job.parts[0]->shape[0], join_items, &job);
}

static rv_array *as_one_item(rv_ctx *cx, rv_array *atom) {
    return rv_is_numeric(atom) ? rv_expanded(cx, atom, 0, 1) : rv_list(cx, &atom, 1);
}

enum { ONE_ROW = -1, NO_TABLE = -2 };

/* The length of a record's columns, or ONE_ROW if all its fields are atoms. */
static int64_t count_rows(rv_ctx *cx, rv_array *value) {
    int64_t rows = NO_TABLE;
    for (int64_t i = 0; value->kind == RV_RECORD && i < value->size; i++) {
        rv_frame frame = rv_enter(cx, NULL);
        const rv_array *column = rv_field_at(cx, value, i);
        int64_t length = !column ? NO_TABLE : rv_is_atom(column) ? ONE_ROW : column->shape[0];
        rv_leave(cx, frame, NULL);
        if (i > 0 && length != rows) return NO_TABLE;
        rows = length;
    }
    return rows;
}

/* Records that are all single rows make a list, as other atoms do. */
static bool are_tables(rv_ctx *cx, rv_array *const *values, int count) {
    bool has_columns = false;
    for (int i = 0; i < count; i++) {
        int64_t rows = count_rows(cx, values[i]);
        if (rows == NO_TABLE) return false;
        has_columns |= rows != ONE_ROW;
    }
    return has_columns;
}

static rv_array *check_and_join(rv_ctx *cx, join_kind kind, rv_array *const *arrays, int count, int axis);

static rv_array *join_rows(rv_ctx *cx, joining job) {
    const rv_array *first = job.parts[0];
    for (int i = 1; i < job.count && !rv_failed(cx); i++) job.parts[i] = rv_ordered_like(cx, job.parts[i], first);
    rv_array **columns = rv_scratch(cx, first->size + job.count, sizeof *columns);
    for (int64_t field = 0; field < first->size && !rv_failed(cx); field++) {
        rv_frame frame = rv_enter(cx, NULL);
        rv_array **pieces = columns + first->size;
        for (int i = 0; i < job.count; i++) {
            pieces[i] = rv_field_at(cx, job.parts[i], field);
            if (pieces[i] && rv_is_atom(pieces[i])) pieces[i] = as_one_item(cx, pieces[i]);
        }
        if (!rv_failed(cx) && rv_common_type_would_round(cx, pieces, job.count))
            rv_fail(cx, RV_ERROR_TYPE, "joining floats would round an integer; cast one side to the other's dtype");
        columns[field] = rv_leave_strong(cx, frame, check_and_join(cx, job.kind, pieces, job.count, 0));
        if (!columns[field]) rv_elaborate(cx, ", in column \"%.60s\"", rv_field_name(first, field)->data);
    }
    return rv_failed(cx) ? NULL : rv_new_record(cx, rv_field_names(first), columns, first->size);
}

static rv_array *join_columns(rv_ctx *cx, joining job) {
    int64_t rows = count_rows(cx, job.parts[0]), count = 0;
    for (int i = 0; i < job.count; i++) {
        if (count_rows(cx, job.parts[i]) != rows)
            return rv_fail(cx, RV_ERROR_SHAPE, "tables side by side need columns of one length");
        count += job.parts[i]->size;
    }
    rv_array **values = rv_scratch(cx, 2 * count, sizeof *values);
    if (!values) return NULL;
    for (int64_t i = 0, filled = 0; i < job.count; filled += job.parts[i++]->size) {
        const rv_array *table = job.parts[i];
        memcpy(values + filled, table->cells, table->size * sizeof *values);
        memcpy(values + count + filled, rv_field_names(table), table->size * sizeof *values);
    }
    return rv_new_record(cx, values + count, values, count);
}

static rv_array *check_and_join(rv_ctx *cx, join_kind kind, rv_array *const *arrays, int count, int axis) {
    rv_array **parts = rv_all_present(cx, arrays, count) ? rv_scratch(cx, count, sizeof *parts) : NULL;
    if (!parts) return NULL;
    rv_array *rows = kind != STACK && axis == 0 ? rv_concat_rows(cx, arrays, count, rv_concat) : NULL;
    if (rows || rv_failed(cx)) return rows;
    for (int i = 0; i < count; i++)
        if (!(parts[i] = arrays[i])->packed && !rv_given_or_node(cx, parts[i])) return NULL;
    if (kind != STACK && are_tables(cx, parts, count)) {
        if (!rv_check_axis(cx, &axis, 2)) return NULL;
        return (axis == 0 ? join_rows : join_columns)(cx, (joining){kind, parts, count, axis});
    }
    for (int i = 0; i < count; i++)
        if (parts[i]->packed && !rv_given(cx, parts[i])) return NULL;
    if (kind == STACK || axis == 0 || axis == -2) rv_match_tables(cx, parts, count);
    int rank = 0;
    for (int i = 0; i < count && !rv_failed(cx); i++) {
        parts[i] = rv_array_or_node(cx, parts[i]);
        if (parts[i] && kind != STACK && rv_is_atom(parts[i])) parts[i] = as_one_item(cx, parts[i]);
        if (parts[i]) rank = (int)rv_greater(rank, rv_deepest(parts[i]));
    }
    if (rv_failed(cx) || !rv_check_axis(cx, &axis, rank + (kind == STACK))) return NULL;
    rv_array *result = join(cx, (joining){kind, parts, count, axis});
    for (int i = 0; kind != STACK && i < count; i++) result = rv_marked_like(cx, result, arrays[i]);
    return result;
}

static rv_array *concat_axis(rv_ctx *cx, double axis, rv_array *const *arrays, int count) {
    if (rv_failed(cx)) return NULL;
    if (count < 1) return rv_fail(cx, RV_ERROR_VALUE, "needs at least one array");
    if (axis < 0) return check_and_join(cx, STACK, arrays, count, 0);
    if (!(axis <= RV_MAX_NESTING + RV_MAX_RANK)) return rv_fail(cx, RV_ERROR_SHAPE, "axis %.0f is out of range", axis);
    return check_and_join(cx, axis == ceil(axis) ? CONCAT_RAGGED : STACK, arrays, count, (int)ceil(axis));
}

rv_array *rv_concat_axis(rv_ctx *cx, double axis, rv_array *const *arrays, int count) {
    rv_frame frame = rv_enter_with_complex(cx, "concatAxis");
    return rv_leave_strong(cx, frame, concat_axis(cx, axis, arrays, count));
}

static bool check_several(rv_ctx *cx, int count) {
    if (rv_failed(cx)) return false;
    return count >= 2 || rv_fail(cx, RV_ERROR_VALUE, "takes two or more arrays, not one list of them; got %d", count);
}

rv_array *rv_concat(rv_ctx *cx, rv_array *const *arrays, int count, int axis) {
    rv_frame frame = rv_enter_with_complex(cx, "concat");
    return rv_leave_strong(cx, frame,
                           check_several(cx, count) ? check_and_join(cx, CONCAT, arrays, count, axis) : NULL);
}

rv_array *rv_stack(rv_ctx *cx, rv_array *const *arrays, int count, int axis) {
    rv_frame frame = rv_enter_with_complex(cx, "stack");
    return rv_leave_strong(cx, frame, check_several(cx, count) ? check_and_join(cx, STACK, arrays, count, axis) : NULL);
}
