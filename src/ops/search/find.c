/* findArray. The array is searched as one run of elements, in which each element of the pattern lies at a fixed offset;
 * starts from which the pattern would stick out are cleared afterwards. A kernel compares bits at many places at once.
 * For a long pattern of adjacent elements it checks only a prefix, and Knuth, Morris and Pratt's search confirms the
 * rest, so the time is linear on any text. Strings are first replaced by numbers. A caller's own equality runs on
 * shifted views if it is element-wise, and otherwise place by place. */
#include <ravel/search.h>

#include "array/describe.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "ops/map/elementwise.h"
#include "ops/search/keys.h"
#include "ops/search/lookup.h"
#include "run/job.h"
#include "run/store.h"

#include <ravel/arrange.h>
#include <ravel/elementwise.h>
#include <string.h>

enum { PREFIX_ELEMENTS = 24 };

typedef struct finding {
    rv_array *text, *pattern; /* their atoms, as vectors */
    const int64_t *offsets;
    int64_t places; /* from the start to the last place where the pattern fits */
    rv_array *out;
    const rv_match_kernels *kernels;
    int64_t compared; /* how many of the pattern's elements the kernel sees */
} finding;

/* Brings both to one dtype in which equal numbers have equal bits. False if the pattern can match nowhere. */
static bool reduce_to_bits(rv_ctx *cx, finding *find) {
    rv_array *text = find->text, *pattern = find->pattern;
    if (!rv_is_dense(text) || !rv_is_dense(pattern)) {
        find->text = rv_look_up_atoms(cx, pattern, text, RV_FIRST_POSITION);
        find->pattern = rv_look_up_atoms(cx, pattern, pattern, RV_FIRST_POSITION);
        return rv_all_true(rv_ge(cx, find->pattern, rv_int(cx, 0)));
    }
    find->text = rv_meeting(cx, text, pattern);
    pattern = rv_meeting(cx, pattern, text);
    if (rv_failed(cx)) return false;
    /* Foreign bools may be any byte, until they are cast. */
    rv_dtype dtype = find->text->dtype == RV_BOOL ? RV_U8 : find->text->dtype;
    find->text = rv_as(cx, find->text, dtype);
    find->pattern = rv_as(cx, pattern, dtype);
    if (!rv_all_true(rv_eq(cx, find->pattern, pattern))) return false;
    if (rv_is_float(dtype) && !rv_all_true(rv_cast(cx, pattern, RV_BOOL))) {
        /* Adding 0 turns -0 into 0. */
        find->text = rv_add(cx, find->text, rv_int(cx, 0));
        find->pattern = rv_add(cx, find->pattern, rv_int(cx, 0));
    }
    return !rv_failed(cx);
}

static void match_places(void *job, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const finding *find = job;
    find->kernels->match((uint8_t *)find->out->data + begin, find->text->data + begin * rv_width(find->text->dtype),
                         end - begin, (rv_pattern){find->pattern->data, find->offsets, find->compared});
}

static void find_equal(rv_ctx *cx, finding *find) {
    if (!reduce_to_bits(cx, find)) {
        memset(find->out->data, false, find->places);
        return;
    }
    int64_t length = find->pattern->size;
    bool adjacent = find->offsets[length - 1] == length - 1;
    find->kernels = &rv_search_for(cx->isa)->by_width[rv_width_index(find->text->dtype)];
    find->compared = adjacent ? rv_lesser(length, PREFIX_ELEMENTS) : length;
    if (!rv_run_job(cx, rv_job_of(cx, find->places, rv_divide_up(find->compared, 16)), match_places, find)) return;
    int64_t *borders = find->compared < length ? rv_scratch(cx, length + 1, sizeof(int64_t)) : NULL;
    if (borders)
        find->kernels->confirm((uint8_t *)find->out->data, find->text->data, find->places, find->pattern->data, length,
                               borders);
}

static rv_array *check_verdict(rv_ctx *cx, rv_array *verdict, int rank) {
    if (!verdict || (verdict->dtype != RV_ANY && verdict->rank <= rank)) return verdict;
    return rv_fail(cx, RV_ERROR_TYPE, "f must give true or false, but gave %s", rv_describe(verdict).text);
}

/* Clears the marks at which f rejects one element of the pattern. As with &&, faults at cleared marks do not count. */
static void narrow_by_view(rv_ctx *cx, const finding *find, rv_fn *f, int64_t element) {
    rv_array *marks = rv_new_view(cx, find->out, find->out->data, 1, &find->places, NULL);
    rv_array *pair[] = {rv_sliced(cx, find->text, 0, find->offsets[element], find->places, 1),
                        rv_item(cx, find->pattern, element)};
    if (rv_failed(cx)) return;
    cx->guarded = true;
    rv_array *verdict = check_verdict(cx, rv_apply_recorded(cx, f, pair, 2), 1);
    cx->guarded = false;
    rv_array *kept = verdict ? rv_both(cx, marks, verdict) : NULL;
    if (kept) rv_store(cx, marks, kept);
}

static void narrow_by_calls(rv_ctx *cx, const finding *find, rv_fn *f, int64_t element) {
    rv_array *wanted = rv_item(cx, find->pattern, element);
    for (int64_t place = 0; place < find->places && !rv_failed(cx); place++) {
        if (!find->out->data[place]) continue;
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *atom = rv_item(cx, find->text, place + find->offsets[element]);
        rv_array *verdict = atom ? check_verdict(cx, rv_apply2(cx, f, atom, wanted), 0) : NULL;
        find->out->data[place] = (char)(verdict && rv_to_bool(cx, rv_cast(cx, verdict, RV_BOOL)));
        rv_leave(cx, frame, NULL);
    }
}

/* Starts from marks at every place where the pattern fits. */
static void find_by_function(rv_ctx *cx, const finding *find, rv_fn *f) {
    bool whole = rv_is_dense(find->text) && rv_is_dense(find->pattern) && rv_traits(cx, f, 2).style != RV_OPAQUE;
    for (int64_t i = 0; i < find->pattern->size && rv_proceed(cx) && memchr(find->out->data, true, find->places); i++) {
        rv_frame frame = rv_enter(cx, NULL);
        (whole ? narrow_by_view : narrow_by_calls)(cx, find, f, i);
        rv_leave(cx, frame, NULL);
    }
}

/* Where each element of a pattern lies in the row-major `out`, if the first is at 0. The ranks are equal. */
static const int64_t *offsets_in(rv_ctx *cx, const rv_array *out, const rv_dims *pattern) {
    int64_t *offsets = rv_scratch(cx, rv_product(pattern->sizes, pattern->rank), sizeof(int64_t)), filled = 1;
    if (!offsets) return NULL;
    offsets[0] = 0;
    for (int axis = out->rank - 1; axis >= 0; filled *= pattern->sizes[axis--])
        for (int64_t i = filled; i < filled * pattern->sizes[axis]; i++)
            offsets[i] = offsets[i - filled] + out->strides[axis];
    return offsets;
}

static void clear_margins(rv_ctx *cx, rv_array *out, const rv_dims *pattern) {
    for (int axis = 0; axis < out->rank; axis++) {
        int64_t margin = pattern->sizes[axis] - 1;
        if (margin > 0)
            rv_store(cx, rv_sliced(cx, out, axis, out->shape[axis] - margin, margin, 1), rv_bool(cx, false));
    }
}

/* Gives the pattern's shape the rank of `out`, unless it cannot fit there. */
static bool fit_shape(rv_dims *pattern, const rv_array *out) {
    int added = out->rank - pattern->rank;
    if (added < 0) return false;
    pattern->rank = out->rank;
    for (int axis = out->rank - 1; axis >= 0; axis--) {
        pattern->sizes[axis] = axis < added ? 1 : pattern->sizes[axis - added];
        if (pattern->sizes[axis] > out->shape[axis]) return false;
    }
    return true;
}

/* A numeric array keeps its weakness. */
static rv_array *atoms_of(rv_ctx *cx, rv_array *x) {
    if (!rv_is_dense(x)) return rv_vectorize(cx, x, RV_ATOMS);
    return rv_with_weakness(cx, rv_reshaped(cx, x, 1, &x->size), x->weak);
}

/* Kept apart so that a recursive f does not carry two shapes in each call. */
__attribute__((noinline)) static rv_array *new_marks(rv_ctx *cx, const rv_array *a) {
    rv_dims shape;
    return rv_check_rectangular(cx, a, RV_ATOMS, &shape) ? rv_new(cx, RV_BOOL, shape.rank, shape.sizes) : NULL;
}

static rv_array *find_array(rv_ctx *cx, rv_array *a, rv_array *pattern, rv_fn *equal) {
    rv_dims shape;
    rv_array *out = new_marks(cx, a);
    if (!out || !rv_check_rectangular(cx, pattern, RV_ATOMS, &shape)) return NULL;
    if (rv_product(shape.sizes, shape.rank) == 0)
        return rv_fail(cx, RV_ERROR_VALUE, "the pattern is empty: %s", rv_describe(pattern).text);
    if (!fit_shape(&shape, out)) {
        memset(out->data, false, out->size);
        return out;
    }
    finding find = {atoms_of(cx, a), atoms_of(cx, pattern), offsets_in(cx, out, &shape), .out = out};
    if (rv_failed(cx)) return NULL;
    find.places = out->size - find.offsets[find.pattern->size - 1];
    if (equal)
        memset(out->data, true, find.places);
    else
        find_equal(cx, &find);
    clear_margins(cx, out, &shape);
    if (equal && !rv_failed(cx)) find_by_function(cx, &find, equal);
    return out;
}

rv_array *rv_find_array(rv_ctx *cx, rv_array *a, rv_array *pattern, rv_fn *equal) {
    rv_frame frame = rv_enter(cx, "findArray");
    a = rv_array_argument(cx, a);
    pattern = rv_array_argument(cx, pattern);
    if (rv_is_absent(equal)) equal = NULL;
    if (equal) rv_check_function(cx, equal);
    return rv_leave(cx, frame, rv_failed(cx) ? NULL : find_array(cx, a, pattern, equal));
}
