/* Making arrays from nothing. Element i of a range or of a random array is a function of i alone, so that neither
 * drifts, and both are the same on any number of threads. */
#include "array/describe.h"
#include "array/scope.h"
#include "base/os.h"
#include "base/wide.h"
#include "coerce/convert.h"
#include "coerce/types.h"
#include "graph/map.h"
#include "graph/view.h"
#include "ops/map/map.h"
#include "run/compute.h"
#include "run/job.h"

#include <math.h>
#include <ravel/map.h>
#include <string.h>

static rv_array *zeros(rv_ctx *cx, const rv_dims *shape, rv_dtype dtype) {
    if (rv_is_complex(dtype)) return rv_converted(cx, zeros(cx, shape, rv_part_type(dtype)), dtype, false);
    if (!rv_is_dtype(dtype)) return rv_fail(cx, RV_ERROR_TYPE, "the dtype must be numeric");
    int64_t size = rv_checked_size(cx, shape->rank, shape->sizes);
    if (size < 0) return NULL;
    if (!rv_is_small(cx, size))
        return rv_cast_node(cx, rv_stretched(cx, rv_whole_constant(cx, 0, dtype), shape->rank, shape->sizes), dtype);
    rv_array *result = rv_new(cx, dtype, shape->rank, shape->sizes);
    if (result) memset(result->data, 0, (size_t)(size * rv_width(dtype)));
    return result;
}

rv_array *rv_zeros(rv_ctx *cx, rv_dims shape, rv_dtype dtype) {
    rv_frame frame = rv_enter_with_complex(cx, "zeros");
    return rv_leave(cx, frame, rv_failed(cx) ? NULL : zeros(cx, &shape, dtype));
}

typedef struct range {
    rv_number start, stop, step; /* all i64, or all f64 */
} range;

static rv_array *short_range(rv_ctx *cx, const range *terms, int64_t length) {
    rv_array *x = rv_new_vector(cx, terms->start.type, length);
    for (int64_t i = 0; x && i < length; i++) {
        if (x->dtype == RV_F64)
            ((double *)x->data)[i] = terms->start.f + (double)i * (length == 1 ? 0 : terms->step.f);
        else
            ((uint64_t *)x->data)[i] = terms->start.u + (uint64_t)i * terms->step.u;
    }
    return x;
}

static rv_array *range_node(rv_ctx *cx, const range *terms, int64_t length) {
    rv_array *x = rv_index_node(cx, length);
    if (terms->start.type == RV_F64) {
        /* A lone element's step may be infinite, and 0 times that is NaN. */
        rv_array *step = rv_real_constant(cx, length == 1 ? 0 : terms->step.f, RV_F64);
        x = rv_map_node2(cx, &rv_mul_rule, RV_F64, rv_cast_node(cx, x, RV_F64), step);
        return rv_map_node2(cx, &rv_add_rule, RV_F64, rv_real_constant(cx, terms->start.f, RV_F64), x);
    }
    if (length == 0 || (terms->start.i == 0 && terms->step.i == 1)) return x;
    /* The product may wrap, but then so does the sum, back into range. */
    int64_t first = terms->start.i, last = (int64_t)(terms->start.u + (uint64_t)(length - 1) * terms->step.u);
    x = rv_map_node2(cx, &rv_unchecked_mul_rule, RV_I64, x, rv_whole_constant(cx, terms->step.i, RV_I64));
    x = rv_map_node2(cx, &rv_unchecked_add_rule, RV_I64, x, rv_whole_constant(cx, first, RV_I64));
    return rv_bounded_node(cx, x, (rv_bounds){rv_lesser(first, last), rv_greater(first, last)});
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
    if (!rv_all_given(cx, given, RV_COUNT(given))) return NULL;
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
    range terms = {numbers[0], numbers[1], numbers[2]};
    if (rv_number_to_float(terms.step) == 0) return rv_fail(cx, RV_ERROR_VALUE, "the step must not be 0");
    int64_t length = range_length(&terms);
    if (length < 0)
        return rv_fail(cx, RV_ERROR_VALUE, "cannot count the steps from %s to %s by %s", rv_describe(given[0]).text,
                       rv_describe(given[1]).text, rv_describe(given[2]).text);
    return (rv_is_small(cx, length) ? short_range : range_node)(cx, &terms, length);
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
    if (rv_is_absent(seed)) return rv_os_random(bits) || rv_fail(cx, RV_ERROR_VALUE, "the system has no seed to give");
    if (!rv_given(cx, seed)) return false;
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
    return rv_run_job(cx, rv_job_of(cx, result->size, 4), fill_random, &job) ? result : NULL;
}

rv_array *rv_random(rv_ctx *cx, rv_dims shape, rv_array *seed) {
    rv_frame frame = rv_enter(cx, "random");
    return rv_leave(cx, frame, rv_failed(cx) ? NULL : uniform(cx, &shape, seed));
}

/* Fisher and Yates's shuffle. The high half of a 64-bit product picks a place, with a bias of under n / 2^64. */
static rv_array *permutation(rv_ctx *cx, int64_t n, rv_array *seed) {
    enum { BETWEEN_CHECKS = 1 << 16 };
    uint64_t bits;
    rv_array *result = read_seed(cx, seed, &bits) ? rv_new_vector(cx, RV_I64, n) : NULL;
    if (!result) return NULL;
    int64_t *order = (int64_t *)result->data;
    uint64_t state = split_mix(bits, 0);
    for (int64_t i = 0; i < n && (i % BETWEEN_CHECKS || rv_proceed(cx)); i++) {
        int64_t place = (int64_t)rv_u128_product(split_mix(state, i), (uint64_t)(i + 1)).high;
        order[i] = i;
        order[i] = order[place];
        order[place] = i;
    }
    return result;
}

rv_array *rv_permutation(rv_ctx *cx, int64_t n, rv_array *seed) {
    rv_frame frame = rv_enter(cx, "permutation");
    return rv_leave(cx, frame, rv_failed(cx) ? NULL : permutation(cx, n, seed));
}

static rv_array *generated_item(rv_ctx *cx, void *g, int64_t index) {
    (void)index;
    return rv_apply(cx, g, NULL, 0);
}

static rv_array *generate(rv_ctx *cx, rv_fn *g, const rv_dims *shape) {
    if (rv_traits(cx, g, 0).style != RV_ELEMENTWISE) return rv_tabulate_shape(cx, shape, generated_item, g);
    /* An element-wise function of nothing is a constant. */
    rv_array *constant = rv_numbers_or_node(cx, rv_apply_recorded(cx, g, NULL, 0));
    return constant ? rv_cast_node(cx, rv_stretched(cx, constant, shape->rank, shape->sizes), constant->dtype) : NULL;
}

rv_array *rv_generate(rv_ctx *cx, rv_fn *g, rv_dims shape) {
    rv_frame frame = rv_enter_with_complex(cx, "generate");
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
