/* sort, argsort and unique. Numbers become keys, which the kernels sort row by row. An `any` array is replaced by the
 * ranks of its atoms and sorted the same way, and a ragged one goes row by row. */
#include <ravel/elementwise.h>
#include <ravel/fold.h>
#include <ravel/search.h>

#include "array/describe.h"
#include "array/shape.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/ragged/ragged.h"
#include "ops/search/keys.h"
#include "ops/search/ordering.h"
#include "run/job.h"
#include "run/store.h"

#include <ravel/arrange.h>
#include <ravel/select.h>

typedef struct row_sort {
    const rv_key_kernels *kernels;
    const rv_array *rows;
    rv_array *out;
    int64_t length;
} row_sort;

/* Keys are made, sorted and undone in the result's own memory. */
static void sort_rows(void *job, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const row_sort *sort = job;
    rv_dtype dtype = sort->rows->dtype;
    int64_t length = sort->length, row_bytes = length * rv_width(dtype), batch = rv_divide_up(RV_KEY_BATCH, length);
    for (int64_t first = begin; first < end; first += batch) {
        int64_t count = rv_lesser(batch, end - first);
        const char *source = sort->rows->data + first * row_bytes;
        char *keys = sort->out->data + first * row_bytes;
        bool lossy = sort->kernels->encode(keys, source, dtype, count * length, false);
        for (int64_t i = 0; i < count; i++) sort->kernels->sort(keys + i * row_bytes, length, 0, length);
        sort->kernels->decode(keys, dtype, count * length);
        for (int64_t i = 0; lossy && i < count; i++)
            sort->kernels->restore(keys + i * row_bytes, source + i * row_bytes, length);
    }
}

static void order_row(const void *job, int64_t row, void *keys, int64_t *spare) {
    const row_sort *sort = job;
    sort->kernels->order((int64_t *)sort->out->data + row * sort->length, keys, sort->length, spare);
}

static rv_array *sort_numbers(rv_ctx *cx, rv_array *x, int axis, bool indices) {
    if (!x || !rv_check_axis(cx, &axis, x->rank)) return NULL;
    rv_dtype dtype = indices ? RV_I64 : x->dtype;
    if (x->size == 0) return rv_new(cx, dtype, x->rank, x->shape);
    rv_array *rows = rv_rows_of(cx, x, axis);
    rv_array *out = rows ? rv_new(cx, indices ? RV_I64 : rows->dtype, rows->rank, rows->shape) : NULL;
    if (!out) return NULL;
    row_sort sort = {rv_row_kernels_for(cx, rows), rows, out, x->shape[axis]};
    if (indices)
        rv_each_row(cx, rows, (rv_row_work){order_row, &sort, sort.length, false});
    else
        rv_run_job(cx, rv_job_of(cx, x->size / sort.length, 16 * sort.length), sort_rows, &sort);
    return rv_from_rows(cx, out, axis, dtype);
}

typedef struct sort_request {
    rv_array *x;
    int axis;
    bool indices;
} sort_request;

/* -1 if it is ragged. Kept apart so that the recursion does not carry a shape. */
__attribute__((noinline)) static int rank_of(const rv_array *x) {
    rv_dims shape;
    return rv_measure(x, RV_ATOMS, &shape) ? shape.rank : -1;
}

static rv_array *sort_value(rv_ctx *cx, sort_request request) {
    rv_array *x = request.x;
    if (!x || rv_is_dense(x)) return sort_numbers(cx, x, request.axis, request.indices);
    if (rv_is_atom(x)) return rv_fail(cx, RV_ERROR_TYPE, "expected an array, got %s", rv_describe(x).text);
    int rank = rank_of(x);
    if (!rv_check_axis(cx, &request.axis, rank < 0 ? rv_deepest(x) : rank)) return NULL;
    if (rank == 1) return request.indices ? rv_sort_index(cx, x, NULL) : rv_at_array(cx, x, rv_sort_index(cx, x, NULL));
    rv_array *order = sort_numbers(cx, rv_ranks_of(cx, x), request.axis, true);
    return request.indices ? order : rv_gather_along(cx, x, order, request.axis);
}

static rv_array *sort_along(rv_ctx *cx, rv_array *x, int axis, const void *indices) {
    rv_array *rows = rv_row_by_row(cx, x, axis, (rv_axis_work){sort_along, indices, .keeps_length = true});
    if (rows) return rows;
    rv_array *sorted = sort_value(cx, (sort_request){rv_array_argument(cx, x), axis, *(const bool *)indices});
    return *(const bool *)indices ? sorted : rv_made_strong(cx, rv_marked_like(cx, sorted, x));
}

rv_array *rv_sort(rv_ctx *cx, rv_array *x, int axis) {
    rv_frame frame = rv_enter(cx, "sort");
    return rv_leave_strong(cx, frame, sort_along(cx, x, axis, &(bool){false}));
}

rv_array *rv_argsort(rv_ctx *cx, rv_array *x, int axis) {
    rv_frame frame = rv_enter(cx, "argsort");
    return rv_leave(cx, frame, sort_along(cx, x, axis, &(bool){true}));
}

/* Marks the first of each run of equal numbers in a sorted vector. The NaNs at its end are one run, as in NumPy. */
static rv_array *run_starts(rv_ctx *cx, rv_array *sorted) {
    rv_array *starts = sorted ? rv_new_vector(cx, RV_BOOL, sorted->size) : NULL;
    if (!starts || starts->size == 0) return starts;
    int64_t pairs = sorted->size - 1;
    rv_array *earlier = rv_sliced(cx, sorted, 0, 0, pairs, 1), *later = rv_sliced(cx, sorted, 0, 1, pairs, 1);
    starts->data[0] = true;
    rv_store(cx, rv_sliced(cx, starts, 0, 1, pairs, 1), rv_ne(cx, earlier, later));
    for (int64_t i = pairs; i > 0; i--) {
        if (!rv_number_is_nan(rv_load_number(sorted->data + (i - 1) * rv_width(sorted->dtype), sorted->dtype))) break;
        starts->data[i] = false;
    }
    return starts;
}

static rv_array *unique(rv_ctx *cx, rv_array *x) {
    rv_array *atoms = x && rank_of(x) != 1 ? rv_vectorize(cx, x, RV_ATOMS) : x;
    if (!atoms) return NULL;
    if (rv_is_dense(atoms)) {
        rv_array *sorted = sort_numbers(cx, atoms, 0, false);
        return rv_boolean_mask(cx, sorted, run_starts(cx, sorted), 0);
    }
    rv_array *ranks = rv_ranks_of(cx, atoms), *order = sort_numbers(cx, ranks, 0, true);
    return rv_at_array(cx, atoms, rv_boolean_mask(cx, order, run_starts(cx, rv_at_array(cx, ranks, order)), 0));
}

rv_array *rv_unique(rv_ctx *cx, rv_array *x) {
    rv_frame frame = rv_enter(cx, "unique");
    return rv_leave_strong(cx, frame, unique(cx, rv_array_argument(cx, x)));
}

static rv_array *unique_along(rv_ctx *cx, rv_array *x, int axis) {
    if (!x || !rv_check_axis(cx, &axis, x->rank)) return NULL;
    if (x->shape[axis] == 0) return x;
    rv_array *slices = rv_axis_moved(cx, x, axis, 0);
    rv_array *rows = rv_reshaped(cx, slices, 2, (int64_t[]){x->shape[axis], x->size / x->shape[axis]});
    rv_array *order = rv_sort_index(cx, rows, NULL), *sorted = rv_gather(cx, rows, order, 0);
    if (!sorted) return NULL;
    int64_t pairs = sorted->shape[0] - 1;
    rv_array *a = rv_sliced(cx, sorted, 0, 0, pairs, 1), *b = rv_sliced(cx, sorted, 0, 1, pairs, 1);
    rv_array *same = rv_eq(cx, a, b);
    if (rv_is_float(x->dtype)) same = rv_or(cx, same, rv_and(cx, rv_is_nan(cx, a), rv_is_nan(cx, b)));
    rv_array *starts = rv_concat(cx, (rv_array *[]){rv_bool(cx, true), rv_not(cx, rv_all(cx, same, 1))}, 2, 0);
    return rv_gather(cx, x, rv_boolean_mask(cx, order, starts, 0), axis);
}

rv_array *rv_unique_along(rv_ctx *cx, rv_array *x, int axis) {
    if (axis == RV_ALL_AXES) return rv_unique(cx, x);
    rv_frame frame = rv_enter(cx, "unique");
    return rv_leave_strong(cx, frame, unique_along(cx, rv_numbers(cx, x), axis));
}
