/* Making arrays from nothing. Element i of a range or of a random array is a function of i alone, so that neither
 * drifts, and both are the same on any number of threads. */
#include "array/describe.h"
#include "array/scope.h"
#include "array/view.h"
#include "base/threads.h"
#include "loop/store.h"
#include "ops/convert.h"
#include "ops/map/defer.h"
#include "ops/map/map.h"
#include "ops/types.h"

#include <math.h>
#include <ravel/map.h>
#include <sys/random.h>

static rv_array *zeros(rv_ctx *cx, const rv_dims *shape, rv_dtype dtype) {
    if ((unsigned)dtype >= RV_DTYPES) return rv_fail(cx, RV_ERROR_TYPE, "the dtype must be numeric");
    rv_array *result = rv_new(cx, dtype, shape->rank, shape->sizes), *zero = rv_scalar(cx, dtype, &(uint64_t){0});
    return zero && rv_store(cx, result, zero) ? result : NULL;
}

rv_array *rv_zeros(rv_ctx *cx, rv_dims shape, rv_dtype dtype) {
    rv_frame frame = rv_enter(cx, "zeros");
    return rv_leave(cx, frame, rv_failed(cx) ? NULL : zeros(cx, &shape, dtype));
}

typedef struct range {
    rv_number start, stop, step; /* all i64, or all f64 */
    void *out;
} range;

static void fill_range(void *job, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const range terms = *(const range *)job;
    if (terms.start.type == RV_F64)
        for (int64_t i = begin; i < end; i++) ((double *)terms.out)[i] = terms.start.f + (double)i * terms.step.f;
    else
        for (int64_t i = begin; i < end; i++) ((uint64_t *)terms.out)[i] = terms.start.u + (uint64_t)i * terms.step.u;
}

/* -1 if that is not a number that an i64 holds. */
static int64_t range_length(const range *terms) {
    if (terms->start.type == RV_F64) {
        double span = terms->stop.f - terms->start.f, steps = ceil(span / terms->step.f);
        /* A step so large that the quotient underflows still leaves the start. */
        if (steps <= 0) return terms->step.f > 0 ? span > 0 : span < 0;
        return steps < 0x1p63 ? (int64_t)steps : -1;
    }
    bool rising = terms->step.i > 0;
    rv_number low = rising ? terms->start : terms->stop, high = rising ? terms->stop : terms->start;
    if (low.i >= high.i) return 0;
    uint64_t steps = (high.u - low.u - 1) / (rising ? terms->step.u : -terms->step.u) + 1;
    return steps <= INT64_MAX ? (int64_t)steps : -1;
}

static rv_array *arange(rv_ctx *cx, rv_array *start, rv_array *stop, rv_array *step) {
    rv_array *given[] = {rv_is_absent(start) ? rv_int(cx, 0) : start, stop, rv_is_absent(step) ? rv_int(cx, 1) : step};
    if (rv_failed(cx)) return NULL;
    rv_dtype dtype = RV_I64;
    for (int i = 0; i < RV_COUNT(given); i++) {
        if (!rv_is_dense(given[i]) || !rv_is_atom(given[i]))
            return rv_fail(cx, RV_ERROR_TYPE, "expected a single number, got %s", rv_describe(given[i]).text);
        if (rv_is_float(given[i]->dtype)) dtype = RV_F64;
    }
    rv_number numbers[RV_COUNT(given)];
    for (int i = 0; i < RV_COUNT(given); i++) {
        rv_array *converted = rv_fit(cx, given[i], dtype);
        if (!converted) return NULL;
        numbers[i] = rv_load_number(converted->data, dtype);
    }
    range terms = {numbers[0], numbers[1], numbers[2], NULL};
    if (rv_number_to_float(terms.step) == 0) return rv_fail(cx, RV_ERROR_VALUE, "the step must not be 0");
    int64_t length = range_length(&terms);
    if (length < 0)
        return rv_fail(cx, RV_ERROR_VALUE, "cannot count the steps from %s to %s by %s", rv_describe(given[0]).text,
                       rv_describe(given[1]).text, rv_describe(given[2]).text);
    rv_array *result = rv_new_vector(cx, dtype, length);
    if (!result) return NULL;
    if (length == 1) terms.step.u = 0; /* it may be infinite, and 0 times that is NaN */
    terms.out = result->data;
    return rv_parallel(cx, length, 1, fill_range, &terms) ? result : NULL;
}

rv_array *rv_arange(rv_ctx *cx, rv_array *start, rv_array *stop, rv_array *step) {
    rv_frame frame = rv_enter(cx, "arange");
    return rv_leave(cx, frame, rv_given(cx, stop) ? arange(cx, start, stop, step) : NULL);
}

/* Output `index` of the SplitMix64 generator (Steele, Lea and Flood) that starts from `state`. */
static inline uint64_t split_mix(uint64_t state, int64_t index) {
    uint64_t bits = state + (uint64_t)(index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

typedef struct random_job {
    uint64_t state;
    double *out;
} random_job;

static void fill_random(void *job, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const random_job stream = *(const random_job *)job;
    for (int64_t i = begin; i < end; i++) stream.out[i] = (double)(split_mix(stream.state, i) >> 11) * 0x1p-53;
}

static bool read_seed(rv_ctx *cx, rv_array *seed, uint64_t *bits) {
    if (rv_is_absent(seed))
        return getentropy(bits, sizeof *bits) == 0 || rv_fail(cx, RV_ERROR_VALUE, "the system has no seed to give");
    bool is_u64 = seed->dtype == RV_U64 && rv_is_atom(seed);
    *bits = is_u64 ? rv_load_number(seed->data, RV_U64).u : (uint64_t)rv_to_int(cx, seed);
    return !rv_failed(cx);
}

static rv_array *uniform(rv_ctx *cx, const rv_dims *shape, rv_array *seed) {
    uint64_t bits;
    rv_array *result = read_seed(cx, seed, &bits) ? rv_new(cx, RV_F64, shape->rank, shape->sizes) : NULL;
    if (!result) return NULL;
    /* Mixing the seed keeps the streams of related seeds apart. */
    random_job job = {split_mix(bits, 0), (double *)result->data};
    return rv_parallel(cx, result->size, 4, fill_random, &job) ? result : NULL;
}

rv_array *rv_random(rv_ctx *cx, rv_dims shape, rv_array *seed) {
    rv_frame frame = rv_enter(cx, "random");
    return rv_leave(cx, frame, rv_failed(cx) ? NULL : uniform(cx, &shape, seed));
}

static rv_array *generated_item(rv_ctx *cx, void *g, int64_t index) {
    (void)index;
    return rv_apply(cx, g, NULL, 0);
}

static rv_array *generate(rv_ctx *cx, rv_fn *g, const rv_dims *shape) {
    if (rv_traits(cx, g, 0).style != RV_ELEMENTWISE) return rv_tabulate_shape(cx, shape, generated_item, g);
    /* An element-wise function of nothing is a constant. */
    rv_array *constant = rv_numbers(cx, generated_item(cx, g, 0));
    rv_array *result = constant ? rv_new(cx, constant->dtype, shape->rank, shape->sizes) : NULL;
    return result && rv_store(cx, result, constant) ? result : NULL;
}

rv_array *rv_generate(rv_ctx *cx, rv_fn *g, rv_dims shape) {
    rv_frame frame = rv_enter(cx, "generate");
    return rv_leave(cx, frame, rv_check_function(cx, g) ? rv_made_strong(cx, generate(cx, g, &shape)) : NULL);
}

typedef struct iteration {
    rv_fn *f;
    rv_array *latest; /* a list of one, which carries the value from one item's frame to the next */
} iteration;

static rv_array *iterated_item(rv_ctx *cx, void *state, int64_t index) {
    const iteration *walk = state;
    rv_array *previous = rv_own(cx, walk->latest->cells[0]);
    if (index == 0 || !previous) return previous;
    rv_array *next = rv_apply(cx, walk->f, &previous, 1);
    return rv_put(cx, walk->latest, 0, next) ? next : NULL;
}

/* No items, in the dtype that two would have. An element-wise f shows that on an empty array, where it cannot fault. */
static rv_array *iterate_never(rv_ctx *cx, rv_fn *f, rv_array *seed, const rv_dims *shape) {
    rv_array *none = rv_stretched(cx, seed, shape->rank, shape->sizes), *next = rv_apply(cx, f, &none, 1);
    return next ? rv_new(cx, rv_common_type((rv_array *[]){seed, next}, 2), shape->rank, shape->sizes) : NULL;
}

static rv_array *iterate(rv_ctx *cx, rv_fn *f, rv_array *seed, const rv_dims *shape) {
    if (rv_checked_size(cx, shape->rank, shape->sizes) == 0 && rv_is_dense(seed) && rv_is_atom(seed) &&
        rv_traits(cx, f, 1).style != RV_OPAQUE)
        return iterate_never(cx, f, seed, shape);
    iteration walk = {f, rv_new_list(cx, 1)};
    if (!walk.latest || !rv_put(cx, walk.latest, 0, seed)) return NULL;
    return rv_with_weakness(cx, rv_tabulate_shape(cx, shape, iterated_item, &walk), false);
}

rv_array *rv_iterate(rv_ctx *cx, rv_fn *f, rv_array *seed, rv_dims shape) {
    rv_frame frame = rv_enter(cx, "iterate");
    return rv_leave(cx, frame, rv_check_function(cx, f) && rv_given(cx, seed) ? iterate(cx, f, seed, &shape) : NULL);
}
