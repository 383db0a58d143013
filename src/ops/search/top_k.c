/* topK. A rough bound, or else selection, finds a key at or a little past the k-th. One pass collects the keys that
 * beat it, and only those are ordered. Short rows, and rows of which most is wanted, are ordered whole. An `any` array
 * goes by the ranks of its atoms. */
#include <ravel/search.h>

#include "array/describe.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/search/keys.h"
#include "ops/search/ordering.h"

#include <inttypes.h>
#include <ravel/select.h>
#include <string.h>

/* For each key that is wanted, among those that beat a rough bound. */
enum { MOST_CANDIDATES = 4 };

typedef struct top_job {
    const rv_key_kernels *kernels;
    const rv_array *rows;
    rv_array *values, *indices;
    int64_t length, k;
    bool selects;
} top_job;

/* Orders the keys below `bound`, `below` of them, and enough that equal it to make k. */
static void order_best(const top_job *top, int64_t *indices, const void *keys, int64_t bound, int64_t below,
                       int64_t *spare) {
    int64_t count = rv_greater(below, top->k), *positions = spare, *order = spare + count, *kept = spare + 2 * count;
    top->kernels->collect(kept, positions, keys, top->length, bound, count - below);
    top->kernels->order(order, kept, count, kept + count);
    for (int64_t i = 0; i < top->k; i++) indices[i] = positions[order[i]];
}

static void select_top(const top_job *top, int64_t *indices, const void *keys, int64_t *spare) {
    int64_t k = top->k;
    if (k <= RV_MOST_BOUNDED && 4 * k <= top->length) {
        int64_t bound = top->kernels->rough_bound(keys, top->length, k);
        int64_t below = top->kernels->count_below(keys, top->length, bound);
        if (below <= MOST_CANDIDATES * k) {
            order_best(top, indices, keys, bound, below, spare);
            return;
        }
    }
    memcpy(spare, keys, top->length * rv_width(top->rows->dtype));
    top->kernels->sort(spare, top->length, k - 1, k);
    int64_t bound = rv_key_at(spare, top->rows->dtype, k - 1);
    order_best(top, indices, keys, bound, top->kernels->count_below(spare, k, bound), spare);
}

static void top_of_row(const void *job, int64_t row, void *keys, int64_t *spare) {
    const top_job *top = job;
    int64_t k = top->k, first = row * top->length, *indices = (int64_t *)top->indices->data + row * k;
    if (top->selects) {
        select_top(top, indices, keys, spare);
    } else {
        top->kernels->order(spare, keys, top->length, spare + top->length);
        memcpy(indices, spare, k * sizeof(int64_t));
    }
    const void *source = top->rows->data;
    void *values = top->values->data;
    if (rv_width(top->rows->dtype) == 4)
        for (int64_t i = 0; i < k; i++)
            ((int32_t *)values)[row * k + i] = ((const int32_t *)source)[first + indices[i]];
    else
        for (int64_t i = 0; i < k; i++)
            ((int64_t *)values)[row * k + i] = ((const int64_t *)source)[first + indices[i]];
}

/* Fills in the values and the indices. */
static void top_numbers(rv_ctx *cx, rv_array *x, int64_t k, int axis, rv_array *fields[2]) {
    rv_array *rows = rv_rows_of(cx, x, axis);
    if (!rows) return;
    rv_dims shape = rv_dims_of(rows);
    shape.sizes[shape.rank - 1] = k;
    top_job top = {.kernels = rv_row_kernels_for(cx, rows), .rows = rows, .length = x->shape[axis], .k = k};
    top.values = rv_new(cx, rows->dtype, shape.rank, shape.sizes);
    top.indices = rv_new(cx, RV_I64, shape.rank, shape.sizes);
    if (rv_failed(cx)) return;
    top.selects = top.length > 16 && (top.length > 32 || 4 * k <= top.length) && k < top.length - top.length / 4;
    int64_t spare_words =
        top.selects ? rv_greater(top.length, 4 * (k <= RV_MOST_BOUNDED ? MOST_CANDIDATES * k : k)) : 2 * top.length;
    if (k > 0) rv_each_row(cx, rows, (rv_row_work){top_of_row, &top, spare_words, true});
    fields[0] = rv_from_rows(cx, top.values, axis, x->dtype);
    fields[1] = rv_from_rows(cx, top.indices, axis, RV_I64);
}

static rv_array *top_k(rv_ctx *cx, rv_array *x, int64_t k, int axis) {
    if (rv_is_atom(x)) return rv_fail(cx, RV_ERROR_SHAPE, "expected an array, got %s", rv_describe(x).text);
    rv_array *numbers = rv_is_dense(x) ? x : rv_ranks_of(cx, x), *fields[2] = {NULL, NULL};
    if (!numbers || !rv_check_axis(cx, &axis, numbers->rank)) return NULL;
    if (k < 0 || k > numbers->shape[axis])
        return rv_fail(cx, RV_ERROR_VALUE, "k is %" PRId64 ", but axis %d of shape %s has length %" PRId64, k, axis,
                       rv_describe_shape(numbers).text, numbers->shape[axis]);
    top_numbers(cx, numbers, k, axis, fields);
    if (numbers != x) fields[0] = rv_gather_along(cx, x, fields[1], axis);
    return rv_record(cx, (const char *[]){"values", "indices"}, fields, 2);
}

rv_array *rv_top_k(rv_ctx *cx, rv_array *x, int64_t k, int axis) {
    rv_frame frame = rv_enter(cx, "topK");
    x = rv_array_argument(cx, x);
    return rv_leave(cx, frame, x ? top_k(cx, x, k, axis) : NULL);
}
