/* Operands are contracted two at a time, the pair that shrinks most first, and each contraction is one batched matrix
 * product of views. A product that sums nothing, and a sum within one operand, are plain nodes, and so fuse. */
#include "ops/product/contraction.h"

#include <ravel/elementwise.h>
#include <ravel/product.h>

#include "coerce/convert.h"
#include "coerce/operand.h"
#include "coerce/types.h"
#include "graph/pairs.h"
#include "graph/view.h"
#include "run/small_fold.h"

#include <math.h>
#include <string.h>

enum { MOST_OPERANDS = 64, LONG_DOT = 256 };

static rv_label_set only(int label) { return (rv_label_set)1 << label; }

static rv_label_set labels_of(const rv_labelled *t) {
    rv_label_set set = 0;
    for (int i = 0; i < t->rank; i++) set |= only(t->labels[i]);
    return set;
}

int rv_axis_of_label(const rv_labelled *t, int label) {
    for (int i = 0; i < t->rank; i++)
        if (t->labels[i] == label) return i;
    return -1;
}

static double size_of(const rv_contraction *job, rv_label_set set) {
    double size = 1;
    for (; set; set &= set - 1) size *= (double)job->sizes[__builtin_ctzll(set)];
    return size;
}

bool rv_take_labels(rv_ctx *cx, rv_labelled *to, const rv_labelled *from, rv_label_set set) {
    for (int i = 0; i < from->rank; i++) {
        if (!(set & only(from->labels[i]))) continue;
        if (to->rank == RV_MAX_RANK)
            return rv_fail(cx, RV_ERROR_LIMIT, "the rank is past the limit of %d", RV_MAX_RANK);
        to->labels[to->rank++] = from->labels[i];
    }
    return true;
}

/* A view of t with the axes of `like`. Those that it lacks have length 1. */
static rv_array *arranged(rv_ctx *cx, const rv_labelled *t, const rv_labelled *like) {
    if (t->rank == like->rank && memcmp(t->labels, like->labels, (size_t)t->rank) == 0) return t->x;
    rv_view_axis axes[RV_MAX_RANK];
    for (int i = 0; t->x && i < like->rank; i++) {
        int axis = rv_axis_of_label(t, like->labels[i]);
        axes[i] = axis < 0 ? (rv_view_axis){1, 0, RV_NO_AXIS} : (rv_view_axis){t->x->shape[axis], 1, axis};
    }
    return rv_viewed(cx, t->x, NULL, like->rank, axes);
}

static rv_array *sums_along(rv_ctx *cx, rv_array *x, uint64_t axes) {
    if (x && rv_is_complex(x->dtype)) return rv_from_pairs(cx, sums_along(cx, rv_pairs_of(cx, x), axes));
    return x ? rv_reduced(cx, x, axes, &(rv_fold){RV_ADD, .dtype = rv_total_type(x->dtype)}) : NULL;
}

/* Sums over the labels that are not to be kept. */
static void sum_out(rv_ctx *cx, const rv_contraction *job, rv_labelled *t, rv_label_set kept) {
    uint64_t axes = 0;
    for (int i = 0; i < t->rank; i++) axes |= (uint64_t) !(kept & only(t->labels[i])) << i;
    if (!axes || !t->x) return;
    bool converts = !rv_is_integer(job->dtype) && t->x->dtype != job->dtype;
    rv_array *x = converts ? rv_converted(cx, t->x, job->dtype, true) : t->x;
    rv_labelled left = {.x = rv_without_axes(cx, sums_along(cx, x, axes), axes)};
    rv_take_labels(cx, &left, t, kept);
    *t = left;
}

/* Axes [begin, end) as one. It is a view if their strides allow that. */
static rv_array *merged(rv_ctx *cx, rv_array *x, int begin, int end) {
    if (!x || end == begin + 1) return x;
    if (end == begin) return rv_expanded(cx, x, begin, 1);
    int64_t shape[RV_MAX_RANK], strides[RV_MAX_RANK], length = 1, step = 0;
    bool is_even = rv_is_dense(x) && x->size > 0;
    for (int i = end - 1; i >= begin; length *= x->shape[i--]) {
        if (!is_even || x->shape[i] == 1) continue;
        if (length == 1) step = x->strides[i];
        is_even = x->strides[i] == step * length;
    }
    int rank = x->rank - (end - begin - 1);
    for (int i = 0; i < rank; i++) {
        int source = i <= begin ? i : i + x->rank - rank;
        shape[i] = i == begin ? length : x->shape[source];
        if (is_even) strides[i] = i == begin ? step : x->strides[source];
    }
    return is_even ? rv_new_view(cx, x, x->data, rank, shape, strides) : rv_reshape_node(cx, x, rank, shape);
}

/* t as a batch of matrices, whose rows and columns each run over some of its labels. */
static rv_array *as_matrices(rv_ctx *cx, const rv_labelled *t, const rv_labelled *batch, const rv_labelled *rows,
                             const rv_labelled *columns) {
    rv_labelled order = *batch;
    rv_take_labels(cx, &order, rows, UINT64_MAX);
    rv_take_labels(cx, &order, columns, UINT64_MAX);
    int split = batch->rank + rows->rank;
    return merged(cx, merged(cx, arranged(cx, t, &order), split, order.rank), batch->rank, split);
}

static rv_labelled matrix_product(rv_ctx *cx, const rv_contraction *job, const rv_labelled *a, const rv_labelled *b,
                                  rv_label_set kept) {
    rv_label_set shared = labels_of(a) & labels_of(b);
    rv_labelled batch = {0}, rows = {0}, depth = {0}, columns = {0};
    rv_take_labels(cx, &batch, a, shared & kept);
    rv_take_labels(cx, &rows, a, ~shared);
    rv_take_labels(cx, &depth, a->x->size >= b->x->size ? a : b, shared & ~kept);
    rv_take_labels(cx, &columns, b, ~shared);
    rv_labelled product = batch;
    if (!rv_take_labels(cx, &product, &rows, UINT64_MAX) || !rv_take_labels(cx, &product, &columns, UINT64_MAX))
        return product;
    rv_array *left = as_matrices(cx, a, &batch, &rows, &depth), *right = as_matrices(cx, b, &batch, &depth, &columns);
    int64_t shape[RV_MAX_RANK];
    for (int i = 0; i < product.rank; i++) shape[i] = job->sizes[product.labels[i]];
    product.x = rv_reshape_node(cx, rv_matmul(cx, left, right), product.rank, shape);
    return product;
}

/* Whether a product is only a batch of dot products, which are too short or too strided for the product kernel. */
static bool is_slow_batch(const rv_contraction *job, const rv_labelled *a, const rv_labelled *b, rv_label_set kept) {
    rv_label_set all = labels_of(a) | labels_of(b);
    if (labels_of(a) != labels_of(b) || !(all & kept)) return false;
    return size_of(job, all & ~kept) < LONG_DOT || kept & (only(a->labels[a->rank - 1]) | only(b->labels[b->rank - 1]));
}

static rv_labelled product_of(rv_ctx *cx, const rv_contraction *job, const rv_labelled *a, const rv_labelled *b,
                              rv_label_set kept) {
    rv_label_set all = labels_of(a) | labels_of(b);
    bool sums = all & ~kept;
    if (sums && !is_slow_batch(job, a, b, kept)) return matrix_product(cx, job, a, b, kept);
    rv_labelled product = {0};
    if (!rv_take_labels(cx, &product, sums ? a : &job->result, all) ||
        !rv_take_labels(cx, &product, a, ~labels_of(&product)) ||
        !rv_take_labels(cx, &product, b, ~labels_of(&product)))
        return product;
    product.x = rv_mul(cx, arranged(cx, a, &product), arranged(cx, b, &product));
    if (!sums || !product.x) return product;
    rv_dtype dtype = product.x->dtype;
    sum_out(cx, job, &product, kept);
    if (product.x && product.x->dtype != dtype) product.x = rv_converted(cx, product.x, dtype, true);
    return product;
}

/* The labels that the result needs, or any term but two. */
static rv_label_set needed_without(const rv_contraction *job, int i, int j) {
    rv_label_set needed = labels_of(&job->result);
    for (int k = 0; k < job->count; k++)
        if (k != i && k != j) needed |= labels_of(&job->terms[k]);
    return needed;
}

/* The pair whose product saves the most elements, and of those the one that takes the least work. */
static void choose_pair(const rv_contraction *job, int *first, int *second) {
    double least_growth = INFINITY, least_work = INFINITY;
    for (int j = 1; j < job->count; j++) {
        for (int i = 0; i < j; i++) {
            rv_label_set a = labels_of(&job->terms[i]), b = labels_of(&job->terms[j]);
            double growth = size_of(job, (a | b) & needed_without(job, i, j)) - size_of(job, a) - size_of(job, b);
            double work = size_of(job, a | b);
            if (growth > least_growth || (growth == least_growth && work >= least_work)) continue;
            least_growth = growth, least_work = work;
            *first = i, *second = j;
        }
    }
}

rv_array *rv_contract(rv_ctx *cx, rv_contraction *job) {
    for (int i = 0; i < job->count; i++) sum_out(cx, job, &job->terms[i], needed_without(job, i, i));
    while (job->count > 1 && !rv_failed(cx)) {
        int i = 0, j = 1;
        if (job->count > 2) choose_pair(job, &i, &j);
        job->terms[i] = product_of(cx, job, &job->terms[i], &job->terms[j], needed_without(job, i, j));
        memmove(job->terms + j, job->terms + j + 1, (size_t)(--job->count - j) * sizeof(rv_labelled));
    }
    return rv_failed(cx) ? NULL : arranged(cx, job->terms, &job->result);
}

bool rv_begin_contraction(rv_ctx *cx, rv_contraction *job, rv_array *const *operands, int count) {
    if (count < 1 || count > MOST_OPERANDS)
        return rv_fail(cx, RV_ERROR_VALUE, "takes 1 to %d operands, got %d", MOST_OPERANDS, count);
    rv_array *numbers[MOST_OPERANDS];
    job->count = count;
    job->terms = rv_present(cx, operands) ? rv_scratch(cx, count, sizeof(rv_labelled)) : NULL;
    for (int i = 0; job->terms && i < count; i++) numbers[i] = rv_numbers_or_node(cx, operands[i]);
    if (!job->terms || rv_failed(cx)) return false;
    job->dtype = rv_widened(rv_common_type(numbers, count));
    for (int i = 0; i < count; i++) {
        rv_array *x = numbers[i];
        bool converts = count > 2 ? x->dtype != job->dtype : x->weak && x->dtype != job->dtype;
        job->terms[i] = (rv_labelled){.x = converts ? rv_converted(cx, x, job->dtype, true) : x};
    }
    return !rv_failed(cx);
}
