/* einsum, tensordot and vecdot. Each gives labels to the axes of its operands, and has them contracted. */
#include <ravel/complex_numbers.h>
#include <ravel/product.h>

#include "array/describe.h"
#include "coerce/columns.h"
#include "coerce/convert.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/arrange/diagonal.h"
#include "ops/product/contraction.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* einsum's subscripts. A name is a letter, or DOTS and up. */

/* Past every letter: the name of the last axis that `...` stands for. Earlier ones count up. */
enum { DOTS = 128 };

typedef struct naming {
    int count;
    uint8_t names[RV_MOST_LABELS], uses[RV_MOST_LABELS];
    int dots; /* the most axes that `...` stands for */
} naming;

static int label_named(const naming *known, int name) {
    const uint8_t *found = memchr(known->names, name, (size_t)known->count);
    return found ? (int)(found - known->names) : -1;
}

static bool append(rv_ctx *cx, naming *known, rv_labelled *t, int name) {
    int label = label_named(known, name);
    if (t->rank == RV_MAX_RANK || (label < 0 && known->count == RV_MOST_LABELS))
        return rv_fail(cx, RV_ERROR_LIMIT, "there may be %d labels, and %d in one array", RV_MOST_LABELS, RV_MAX_RANK);
    if (label < 0) known->names[label = known->count++] = (uint8_t)name;
    known->uses[label] += known->uses[label] < 2;
    t->labels[t->rank++] = (uint8_t)label;
    return true;
}

static bool is_letter(int c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

/* Labels the axes of one term from text[0:bytes]. It is the result if it has no array. */
static bool read_term(rv_ctx *cx, naming *known, rv_labelled *t, const char *text, int bytes) {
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
        if (!t->x && (label < 0 || rv_axis_of_label(t, label) >= 0))
            return rv_fail(cx, RV_ERROR_VALUE, "the result's label %c is %s", text[i],
                           label < 0 ? "in no operand" : "repeated");
        append(cx, known, t, text[i]);
    }
    return !rv_failed(cx);
}

/* The unnamed axes, and then in alphabetical order the letters that occur once. */
static bool imply_result(rv_ctx *cx, naming *known, rv_labelled *result) {
    for (int k = known->dots - 1; k >= 0; k--) append(cx, known, result, DOTS + k);
    for (int name = 0;;) {
        int next = DOTS;
        for (int label = 0; label < known->count; label++)
            if (known->uses[label] == 1 && known->names[label] > name) next = (int)rv_lesser(next, known->names[label]);
        if (next == DOTS || !append(cx, known, result, name = next)) return !rv_failed(cx);
    }
}

static bool read_subscripts(rv_ctx *cx, rv_contraction *job, naming *known, const char *text) {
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
static bool measure_labels(rv_ctx *cx, rv_contraction *job, const naming *known) {
    for (int label = 0; label < known->count; label++) job->sizes[label] = 1;
    for (const rv_labelled *t = job->terms; t < job->terms + job->count; t++) {
        for (int axis = 0; axis < t->rank; axis++) {
            int label = t->labels[axis], name = known->names[label], earlier = rv_axis_of_label(t, label);
            int64_t length = t->x->shape[axis], other = earlier < axis ? t->x->shape[earlier] : job->sizes[label];
            if (length != other && (earlier < axis || (length != 1 && other != 1)))
                return rv_fail(cx, RV_ERROR_SHAPE, "axis %s has length %" PRId64 " in %s, but also %" PRId64,
                               name < DOTS ? (char[]){(char)name, '\0'} : "...", length, rv_describe(t->x).text, other);
            if (length != 1) job->sizes[label] = length;
        }
    }
    return true;
}

static void drop_label(rv_labelled *t, int axis) {
    memmove(t->labels + axis, t->labels + axis + 1, (size_t)(--t->rank - axis));
}

/* Leaves each label on one axis, which has its full length. */
static void simplify(rv_ctx *cx, const rv_contraction *job, rv_labelled *t) {
    for (int axis = 0; t->x && axis < t->rank; axis++) {
        int label = t->labels[axis], earlier = rv_axis_of_label(t, label);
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
static bool pair_columns(rv_ctx *cx, rv_contraction *job, rv_array *const *operands) {
    for (int i = 1; i < job->count && !rv_failed(cx); i++) {
        if (!rv_is_numeric_table(operands[i])) continue;
        rv_labelled *t = &job->terms[i];
        int first = 0;
        while (!rv_is_numeric_table(operands[first]) || job->terms[first].labels[1] != t->labels[1]) first++;
        rv_array *ordered = rv_ordered_like(cx, operands[i], operands[first]);
        rv_array *x = ordered && ordered != operands[i] ? rv_numbers_or_node(cx, ordered) : NULL;
        if (x) t->x = rv_converted(cx, x, t->x->dtype, true);
    }
    return !rv_failed(cx);
}

static rv_array *einsum(rv_ctx *cx, const char *subscripts, rv_array *const *operands, int count) {
    rv_contraction job = {0};
    naming known = {0};
    if (!rv_begin_contraction(cx, &job, operands, count) || !read_subscripts(cx, &job, &known, subscripts) ||
        !measure_labels(cx, &job, &known) || !pair_columns(cx, &job, operands))
        return NULL;
    for (int i = 0; i < count; i++) simplify(cx, &job, &job.terms[i]);
    return rv_failed(cx) ? NULL : rv_contract(cx, &job);
}

rv_array *rv_einsum(rv_ctx *cx, const char *subscripts, rv_array *const *operands, int count) {
    rv_frame frame = rv_enter_recording_with_complex(cx, "einsum");
    return rv_leave_strong(cx, frame, rv_present(cx, subscripts) ? einsum(cx, subscripts, operands, count) : NULL);
}

static rv_array *tensordot(rv_ctx *cx, rv_array *const *operands, const int *a_axes, const int *b_axes, int count) {
    rv_contraction job = {0};
    if (!rv_begin_contraction(cx, &job, operands, 2)) return NULL;
    for (int side = 0; side < 2; side++) {
        rv_labelled *t = &job.terms[side];
        for (; t->rank < t->x->rank; t->rank++) {
            t->labels[t->rank] = (uint8_t)(side * RV_MAX_RANK + t->rank);
            job.sizes[t->labels[t->rank]] = t->x->shape[t->rank];
        }
    }
    rv_labelled *a = &job.terms[0], *b = &job.terms[1];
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
    bool fits = rv_take_labels(cx, &job.result, a, ~paired[0]) && rv_take_labels(cx, &job.result, b, ~paired[0]);
    return fits && pair_columns(cx, &job, operands) ? rv_contract(cx, &job) : NULL;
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
