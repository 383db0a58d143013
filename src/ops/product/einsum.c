/* einsum, tensordot and vecdot. Each axis has a label. Operands are contracted two at a time, the pair that shrinks
 * most first, and each contraction is one batched matrix product of views. A product that sums nothing, and a sum
 * within one operand, are plain nodes, and so fuse. */
#include <ravel/complex_numbers.h>
#include <ravel/elementwise.h>
#include <ravel/product.h>

#include "array/describe.h"
#include "coerce/cells.h"
#include "coerce/columns.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/pairs.h"
#include "graph/view.h"
#include "ops/arrange/diagonal.h"
#include "run/small_fold.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_LABELS = 64,
    MOST_OPERANDS = 64,
    LONG_DOT = 256,
    DOTS = 128 /* past every letter: the name of the last axis that `...` stands for. Earlier ones count up. */
};

typedef uint64_t label_set;

typedef struct term {
    rv_array *x;
    int rank;
    uint8_t labels[RV_MAX_RANK];
} term;

typedef struct contraction {
    term *terms, result;
    int count;
    int64_t sizes[MOST_LABELS];
    rv_dtype dtype;
} contraction;

static label_set only(int label) { return (label_set)1 << label; }

static label_set labels_of(const term *t) {
    label_set set = 0;
    for (int i = 0; i < t->rank; i++) set |= only(t->labels[i]);
    return set;
}

/* -1 if it has none. */
static int axis_of(const term *t, int label) {
    for (int i = 0; i < t->rank; i++)
        if (t->labels[i] == label) return i;
    return -1;
}

static double size_of(const contraction *job, label_set set) {
    double size = 1;
    for (; set; set &= set - 1) size *= (double)job->sizes[__builtin_ctzll(set)];
    return size;
}

/* Appends those labels of `from` that are in the set. */
static bool take_labels(rv_ctx *cx, term *to, const term *from, label_set set) {
    for (int i = 0; i < from->rank; i++) {
        if (!(set & only(from->labels[i]))) continue;
        if (to->rank == RV_MAX_RANK)
            return rv_fail(cx, RV_ERROR_LIMIT, "the rank is past the limit of %d", RV_MAX_RANK);
        to->labels[to->rank++] = from->labels[i];
    }
    return true;
}

/* A view of t with the axes of `like`. Those that it lacks have length 1. */
static rv_array *arranged(rv_ctx *cx, const term *t, const term *like) {
    if (t->rank == like->rank && memcmp(t->labels, like->labels, (size_t)t->rank) == 0) return t->x;
    rv_view_axis axes[RV_MAX_RANK];
    for (int i = 0; t->x && i < like->rank; i++) {
        int axis = axis_of(t, like->labels[i]);
        axes[i] = axis < 0 ? (rv_view_axis){1, 0, RV_NO_AXIS} : (rv_view_axis){t->x->shape[axis], 1, axis};
    }
    return rv_viewed(cx, t->x, NULL, like->rank, axes);
}

static rv_array *sums_along(rv_ctx *cx, rv_array *x, uint64_t axes) {
    if (x && rv_is_complex(x->dtype)) return rv_from_pairs(cx, sums_along(cx, rv_pairs_of(cx, x), axes));
    return x ? rv_reduced(cx, x, axes, &(rv_fold){RV_ADD, .dtype = rv_total_type(x->dtype)}) : NULL;
}

/* Sums over the labels that are not to be kept. */
static void sum_out(rv_ctx *cx, const contraction *job, term *t, label_set kept) {
    uint64_t axes = 0;
    for (int i = 0; i < t->rank; i++) axes |= (uint64_t) !(kept & only(t->labels[i])) << i;
    if (!axes || !t->x) return;
    bool converts = !rv_is_integer(job->dtype) && t->x->dtype != job->dtype;
    rv_array *x = converts ? rv_converted(cx, t->x, job->dtype, true) : t->x;
    term left = {.x = rv_without_axes(cx, sums_along(cx, x, axes), axes)};
    take_labels(cx, &left, t, kept);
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
static rv_array *as_matrices(rv_ctx *cx, const term *t, const term *batch, const term *rows, const term *columns) {
    term order = *batch;
    take_labels(cx, &order, rows, UINT64_MAX);
    take_labels(cx, &order, columns, UINT64_MAX);
    int split = batch->rank + rows->rank;
    return merged(cx, merged(cx, arranged(cx, t, &order), split, order.rank), batch->rank, split);
}

static term matrix_product(rv_ctx *cx, const contraction *job, const term *a, const term *b, label_set kept) {
    label_set shared = labels_of(a) & labels_of(b);
    term batch = {0}, rows = {0}, depth = {0}, columns = {0};
    take_labels(cx, &batch, a, shared & kept);
    take_labels(cx, &rows, a, ~shared);
    take_labels(cx, &depth, a->x->size >= b->x->size ? a : b, shared & ~kept);
    take_labels(cx, &columns, b, ~shared);
    term product = batch;
    if (!take_labels(cx, &product, &rows, UINT64_MAX) || !take_labels(cx, &product, &columns, UINT64_MAX))
        return product;
    rv_array *left = as_matrices(cx, a, &batch, &rows, &depth), *right = as_matrices(cx, b, &batch, &depth, &columns);
    int64_t shape[RV_MAX_RANK];
    for (int i = 0; i < product.rank; i++) shape[i] = job->sizes[product.labels[i]];
    product.x = rv_reshape_node(cx, rv_matmul(cx, left, right), product.rank, shape);
    return product;
}

/* Whether a product is only a batch of dot products, which are too short or too strided for the product kernel. */
static bool is_slow_batch(const contraction *job, const term *a, const term *b, label_set kept) {
    label_set all = labels_of(a) | labels_of(b);
    if (labels_of(a) != labels_of(b) || !(all & kept)) return false;
    return size_of(job, all & ~kept) < LONG_DOT || kept & (only(a->labels[a->rank - 1]) | only(b->labels[b->rank - 1]));
}

static term product_of(rv_ctx *cx, const contraction *job, const term *a, const term *b, label_set kept) {
    label_set all = labels_of(a) | labels_of(b);
    bool sums = all & ~kept;
    if (sums && !is_slow_batch(job, a, b, kept)) return matrix_product(cx, job, a, b, kept);
    term product = {0};
    if (!take_labels(cx, &product, sums ? a : &job->result, all) ||
        !take_labels(cx, &product, a, ~labels_of(&product)) || !take_labels(cx, &product, b, ~labels_of(&product)))
        return product;
    product.x = rv_mul(cx, arranged(cx, a, &product), arranged(cx, b, &product));
    if (!sums || !product.x) return product;
    rv_dtype dtype = product.x->dtype;
    sum_out(cx, job, &product, kept);
    if (product.x && product.x->dtype != dtype) product.x = rv_converted(cx, product.x, dtype, true);
    return product;
}

/* The labels that the result needs, or any term but two. */
static label_set needed_without(const contraction *job, int i, int j) {
    label_set needed = labels_of(&job->result);
    for (int k = 0; k < job->count; k++)
        if (k != i && k != j) needed |= labels_of(&job->terms[k]);
    return needed;
}

/* The pair whose product saves the most elements, and of those the one that takes the least work. */
static void choose_pair(const contraction *job, int *first, int *second) {
    double least_growth = INFINITY, least_work = INFINITY;
    for (int j = 1; j < job->count; j++) {
        for (int i = 0; i < j; i++) {
            label_set a = labels_of(&job->terms[i]), b = labels_of(&job->terms[j]);
            double growth = size_of(job, (a | b) & needed_without(job, i, j)) - size_of(job, a) - size_of(job, b);
            double work = size_of(job, a | b);
            if (growth > least_growth || (growth == least_growth && work >= least_work)) continue;
            least_growth = growth, least_work = work;
            *first = i, *second = j;
        }
    }
}

static rv_array *contract(rv_ctx *cx, contraction *job) {
    for (int i = 0; i < job->count; i++) sum_out(cx, job, &job->terms[i], needed_without(job, i, i));
    while (job->count > 1 && !rv_failed(cx)) {
        int i = 0, j = 1;
        if (job->count > 2) choose_pair(job, &i, &j);
        job->terms[i] = product_of(cx, job, &job->terms[i], &job->terms[j], needed_without(job, i, j));
        memmove(job->terms + j, job->terms + j + 1, (size_t)(--job->count - j) * sizeof(term));
    }
    return rv_failed(cx) ? NULL : arranged(cx, job->terms, &job->result);
}

/* Makes the terms. Each has the type in which all are multiplied, or one that leads there. */
static bool start(rv_ctx *cx, contraction *job, rv_array *const *operands, int count) {
    if (count < 1 || count > MOST_OPERANDS)
        return rv_fail(cx, RV_ERROR_VALUE, "takes 1 to %d operands, got %d", MOST_OPERANDS, count);
    rv_array *numbers[MOST_OPERANDS];
    job->count = count;
    job->terms = rv_present(cx, operands) ? rv_scratch(cx, count, sizeof(term)) : NULL;
    for (int i = 0; job->terms && i < count; i++) numbers[i] = rv_numbers_or_node(cx, operands[i]);
    if (!job->terms || rv_failed(cx)) return false;
    job->dtype = rv_widened(rv_common_type(numbers, count));
    for (int i = 0; i < count; i++) {
        rv_array *x = numbers[i];
        bool converts = count > 2 ? x->dtype != job->dtype : x->weak && x->dtype != job->dtype;
        job->terms[i] = (term){.x = converts ? rv_converted(cx, x, job->dtype, true) : x};
    }
    return !rv_failed(cx);
}

/* einsum's subscripts. A name is a letter, or DOTS and up. */

typedef struct naming {
    int count;
    uint8_t names[MOST_LABELS], uses[MOST_LABELS];
    int dots; /* the most axes that `...` stands for */
} naming;

static int label_named(const naming *known, int name) {
    const uint8_t *found = memchr(known->names, name, (size_t)known->count);
    return found ? (int)(found - known->names) : -1;
}

static bool append(rv_ctx *cx, naming *known, term *t, int name) {
    int label = label_named(known, name);
    if (t->rank == RV_MAX_RANK || (label < 0 && known->count == MOST_LABELS))
        return rv_fail(cx, RV_ERROR_LIMIT, "there may be %d labels, and %d in one array", MOST_LABELS, RV_MAX_RANK);
    if (label < 0) known->names[label = known->count++] = (uint8_t)name;
    known->uses[label] += known->uses[label] < 2;
    t->labels[t->rank++] = (uint8_t)label;
    return true;
}

static bool is_letter(int c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

/* Labels the axes of one term from text[0:bytes]. It is the result if it has no array. */
static bool read_term(rv_ctx *cx, naming *known, term *t, const char *text, int bytes) {
    int letters = 0, dots_at = -1;
    for (int i = 0; i < bytes; i++) {
        letters += is_letter(text[i]);
        if (is_letter(text[i]) || text[i] == ' ') continue;
        if (dots_at >= 0 || strncmp(text + i, "...", 3) != 0)
            return rv_fail(cx, RV_ERROR_VALUE, "\"%.*s\" must be letters, with at most one \"...\"", bytes, text);
        dots_at = i;
        i += 2;
    }
    int dots = t->x ? t->x->rank - letters : known->dots;
    if (t->x && (dots < 0 || (dots > 0 && dots_at < 0)))
        return rv_fail(cx, RV_ERROR_SHAPE, "\"%.*s\" does not name the axes of %s", bytes, text,
                       rv_describe(t->x).text);
    if (dots > 0 && dots_at < 0) return rv_fail(cx, RV_ERROR_SHAPE, "the result needs \"...\" for the unnamed axes");
    known->dots = (int)rv_greater(known->dots, dots);
    for (int i = 0; i < bytes && !rv_failed(cx); i++) {
        for (int k = dots - 1; i == dots_at && k >= 0; k--) append(cx, known, t, DOTS + k);
        if (!is_letter(text[i])) continue;
        int label = label_named(known, text[i]);
        if (!t->x && (label < 0 || axis_of(t, label) >= 0))
            return rv_fail(cx, RV_ERROR_VALUE, "the result's label %c is %s", text[i],
                           label < 0 ? "in no operand" : "repeated");
        append(cx, known, t, text[i]);
    }
    return !rv_failed(cx);
}

/* The unnamed axes, and then in alphabetical order the letters that occur once. */
static bool imply_result(rv_ctx *cx, naming *known, term *result) {
    for (int k = known->dots - 1; k >= 0; k--) append(cx, known, result, DOTS + k);
    for (int name = 0;;) {
        int next = DOTS;
        for (int label = 0; label < known->count; label++)
            if (known->uses[label] == 1 && known->names[label] > name) next = (int)rv_lesser(next, known->names[label]);
        if (next == DOTS || !append(cx, known, result, name = next)) return !rv_failed(cx);
    }
}

static bool read_subscripts(rv_ctx *cx, contraction *job, naming *known, const char *text) {
    const char *arrow = strstr(text, "->"), *end = arrow ? arrow : text + strlen(text);
    int terms = 1;
    for (const char *at = text; at < end; at++) terms += *at == ',';
    if (terms != job->count)
        return rv_fail(cx, RV_ERROR_VALUE, "\"%.60s\" is for %d operands, got %d", text, terms, job->count);
    for (int i = 0; i < terms; i++) {
        int bytes = (int)(i + 1 < terms ? strchr(text, ',') - text : end - text);
        if (!read_term(cx, known, &job->terms[i], text, bytes)) return false;
        text += bytes + 1;
    }
    if (!arrow) return imply_result(cx, known, &job->result);
    return read_term(cx, known, &job->result, arrow + 2, (int)strlen(arrow + 2));
}

/* Gives each label its length. Between operands, a length of 1 broadcasts. */
static bool measure_labels(rv_ctx *cx, contraction *job, const naming *known) {
    for (int label = 0; label < known->count; label++) job->sizes[label] = 1;
    for (const term *t = job->terms; t < job->terms + job->count; t++) {
        for (int axis = 0; axis < t->rank; axis++) {
            int label = t->labels[axis], name = known->names[label], earlier = axis_of(t, label);
            int64_t length = t->x->shape[axis], other = earlier < axis ? t->x->shape[earlier] : job->sizes[label];
            if (length != other && (earlier < axis || (length != 1 && other != 1)))
                return rv_fail(cx, RV_ERROR_SHAPE, "axis %s has length %" PRId64 " in %s, but also %" PRId64,
                               name < DOTS ? (char[]){(char)name, '\0'} : "...", length, rv_describe(t->x).text, other);
            if (length != 1) job->sizes[label] = length;
        }
    }
    return true;
}

static void drop_label(term *t, int axis) {
    memmove(t->labels + axis, t->labels + axis + 1, (size_t)(--t->rank - axis));
}

/* Leaves each label on one axis, which has its full length. */
static void simplify(rv_ctx *cx, const contraction *job, term *t) {
    for (int axis = 0; t->x && axis < t->rank; axis++) {
        int label = t->labels[axis], earlier = axis_of(t, label);
        if (earlier < axis) {
            t->x = rv_diagonal_of(cx, t->x, 0, earlier, axis);
            t->x = rv_axis_moved(cx, t->x, t->rank - 2, earlier);
        } else if (t->x->shape[axis] != job->sizes[label]) {
            t->x = rv_picked(cx, t->x, axis, 0);
        } else {
            continue;
        }
        drop_label(t, axis--);
    }
}

/* Tables whose columns have one label meet by name. */
static bool pair_columns(rv_ctx *cx, contraction *job, rv_array *const *operands) {
    for (int i = 1; i < job->count && !rv_failed(cx); i++) {
        if (!rv_is_numeric_table(operands[i])) continue;
        term *t = &job->terms[i];
        int first = 0;
        while (!rv_is_numeric_table(operands[first]) || job->terms[first].labels[1] != t->labels[1]) first++;
        rv_array *ordered = rv_ordered_like(cx, operands[i], operands[first]);
        rv_array *x = ordered && ordered != operands[i] ? rv_numbers_or_node(cx, ordered) : NULL;
        if (x) t->x = rv_converted(cx, x, t->x->dtype, true);
    }
    return !rv_failed(cx);
}

static rv_array *einsum(rv_ctx *cx, const char *subscripts, rv_array *const *operands, int count) {
    contraction job = {0};
    naming known = {0};
    if (!start(cx, &job, operands, count) || !read_subscripts(cx, &job, &known, subscripts) ||
        !measure_labels(cx, &job, &known) || !pair_columns(cx, &job, operands))
        return NULL;
    for (int i = 0; i < count; i++) simplify(cx, &job, &job.terms[i]);
    return rv_failed(cx) ? NULL : contract(cx, &job);
}

rv_array *rv_einsum(rv_ctx *cx, const char *subscripts, rv_array *const *operands, int count) {
    rv_frame frame = rv_enter_recording_with_complex(cx, "einsum");
    return rv_leave_strong(cx, frame, rv_present(cx, subscripts) ? einsum(cx, subscripts, operands, count) : NULL);
}

static rv_array *tensordot(rv_ctx *cx, rv_array *const *operands, const int *a_axes, const int *b_axes, int count) {
    contraction job = {0};
    if (!start(cx, &job, operands, 2)) return NULL;
    for (int side = 0; side < 2; side++) {
        term *t = &job.terms[side];
        for (; t->rank < t->x->rank; t->rank++) {
            t->labels[t->rank] = (uint8_t)(side * RV_MAX_RANK + t->rank);
            job.sizes[t->labels[t->rank]] = t->x->shape[t->rank];
        }
    }
    term *a = &job.terms[0], *b = &job.terms[1];
    if (count < 0 || count > a->rank || count > b->rank)
        return rv_fail(cx, RV_ERROR_SHAPE, "cannot pair %d axes of %s and %s", count, rv_describe(a->x).text,
                       rv_describe(b->x).text);
    uint64_t paired[2] = {0};
    for (int k = 0; k < count; k++) {
        int i = a_axes ? a_axes[k] : k - count, j = b_axes ? b_axes[k] : k;
        if (!rv_check_new_axis(cx, &i, a->rank, &paired[0]) || !rv_check_new_axis(cx, &j, b->rank, &paired[1]))
            return NULL;
        if (a->x->shape[i] != b->x->shape[j])
            return rv_fail(cx, RV_ERROR_SHAPE, "cannot pair axis %d of %s with axis %d of %s", i,
                           rv_describe(a->x).text, j, rv_describe(b->x).text);
        b->labels[j] = a->labels[i];
    }
    bool fits = take_labels(cx, &job.result, a, ~paired[0]) && take_labels(cx, &job.result, b, ~paired[0]);
    return fits && pair_columns(cx, &job, operands) ? contract(cx, &job) : NULL;
}

rv_array *rv_tensordot(rv_ctx *cx, rv_array *a, rv_array *b, const int *a_axes, const int *b_axes, int count) {
    rv_frame frame = rv_enter_recording_with_complex(cx, "tensordot");
    return rv_leave_strong(cx, frame,
                           rv_failed(cx) ? NULL : tensordot(cx, (rv_array *[]){a, b}, a_axes, b_axes, count));
}

static rv_array *vecdot(rv_ctx *cx, rv_array *a, rv_array *b, int axis) {
    rv_array *vectors[] = {a, b};
    if (!rv_match_tables(cx, vectors, 2)) return NULL;
    for (int i = 0; i < 2; i++) vectors[i] = rv_numbers_or_node(cx, vectors[i]);
    for (int i = 0; i < 2; i++) {
        int own = axis;
        if (rv_failed(cx) || !rv_check_axis(cx, &own, vectors[i]->rank)) return NULL;
        if (!(vectors[i] = rv_axis_moved(cx, vectors[i], own, vectors[i]->rank - 1))) return NULL;
    }
    if (vectors[0]->shape[vectors[0]->rank - 1] != vectors[1]->shape[vectors[1]->rank - 1])
        return rv_fail(cx, RV_ERROR_SHAPE, "the vectors of %s and %s differ in length", rv_describe(a).text,
                       rv_describe(b).text);
    if (rv_is_complex(vectors[0]->dtype)) vectors[0] = rv_conj(cx, vectors[0]);
    return einsum(cx, "...i,...i->...", vectors, 2);
}

rv_array *rv_vecdot(rv_ctx *cx, rv_array *a, rv_array *b, int axis) {
    rv_frame frame = rv_enter_recording_with_complex(cx, "vecdot");
    return rv_leave_strong(cx, frame, vecdot(cx, a, b, axis));
}
