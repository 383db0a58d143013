/* searchSorted and interp. Many numbers are bisected together, as keys of the sorted vector's type; where that type
 * cannot hold a query, the direction in which it was rounded decides the side. A few queries of a long vector, and
 * strings, are bisected one by one where they lie, so that an unchecked search reads only log n items. */
#include <ravel/search.h>

#include "array/describe.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/operand.h"
#include "graph/view.h"
#include "kernels/rule.h"
#include "ops/search/keys.h"
#include "ops/search/lookup.h"
#include "ops/search/ordering.h"
#include "run/job.h"

#include <inttypes.h>
#include <math.h>
#include <ravel/elementwise.h>
#include <ravel/fold.h>
#include <string.h>

/* Making keys of this many items costs about as much as one search without them. */
enum { ITEMS_PER_QUERY = 256 };

static int64_t sorted_numbers(rv_ctx *cx, rv_array *v) {
    rv_dtype key_type = rv_key_type(v->dtype);
    const rv_key_kernels *kernels = rv_key_kernels_for(cx, key_type);
    rv_reader *reader = rv_reader_open(cx, v, key_type, 1);
    void *keys = rv_scratch(cx, RV_BLOCK, rv_width(key_type));
    rv_map_kernel *at_most = rv_kernel_of(&rv_le_rule, cx->isa, key_type);
    /* Blocks overlap by one. Keys are needed only to place a NaN or a descent. */
    for (int64_t start = 0; start < v->size - 1 && rv_proceed(cx); start += RV_BLOCK - 1) {
        int64_t count = rv_lesser(RV_BLOCK, v->size - start);
        const char *block = rv_read(reader, 0, start, count);
        at_most(keys, (const void *[]){block, block + rv_width(key_type)}, count - 1);
        if (!memchr(keys, false, count - 1)) continue;
        kernels->encode(keys, block, key_type, count, false);
        int64_t sorted = kernels->sorted_prefix(keys, count);
        if (sorted < count) return start + sorted;
    }
    return v->size;
}

static int64_t sorted_items(rv_ctx *cx, const rv_array *v) {
    int64_t sorted = v->size > 0;
    while (sorted < v->size && rv_proceed(cx) &&
           rv_order_values(cx, v->cells[sorted - 1], v->cells[sorted], false) <= 0)
        sorted++;
    return sorted;
}

static bool check_sorted_vector(rv_ctx *cx, rv_array *v, const char *name, bool check_order) {
    if (v->rank != 1 || (check_order && rv_deepest(v) > 1))
        return rv_fail(cx, RV_ERROR_SHAPE, "%s must be a vector, got %s", name, rv_describe(v).text);
    int64_t sorted = !check_order ? v->size : rv_is_dense(v) ? sorted_numbers(cx, v) : sorted_items(cx, v);
    if (rv_failed(cx) || sorted == v->size) return !rv_failed(cx);
    rv_array *before = rv_item(cx, v, sorted - 1), *after = rv_item(cx, v, sorted);
    if (rv_failed(cx)) return false;
    return rv_fail(cx, RV_ERROR_VALUE, "%s is not sorted: %s at index %" PRId64 " comes after %s", name,
                   rv_describe(after).text, sorted, rv_describe(before).text);
}

typedef struct bisection {
    const rv_key_kernels *key_kernels;
    const rv_lookup_kernels *kernels;
    rv_dtype key_type;
    const void *keys;
    int64_t length;
    rv_reader *queries, *inclusive;
    int64_t *out;
} bisection;

static void bisect_block(void *job, int64_t begin, int64_t end, int worker) {
    const bisection *search = job;
    _Alignas(RV_ALIGNMENT) int64_t queries[RV_BLOCK];
    for (int64_t start = begin; start < end; start += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, end - start);
        const void *values = rv_read(search->queries, worker, start, count);
        search->key_kernels->encode(queries, values, search->key_type, count, false);
        search->kernels->bisect(search->out + start, search->keys, search->length, queries,
                                rv_read(search->inclusive, worker, start, count), count);
    }
}

/* For each query, whether items that equal it once it is cast to `key_type` come before it. */
static rv_array *inclusive_mask(rv_ctx *cx, rv_array *x, rv_dtype key_type, rv_side side) {
    if (rv_holds(key_type, x->dtype)) return rv_stretched(cx, rv_bool(cx, side == RV_RIGHT), x->rank, x->shape);
    rv_array *rounded = rv_as(cx, x, key_type);
    /* A NaN stays one, and is inclusive on the right alone. */
    return side == RV_RIGHT ? rv_not(cx, rv_gt(cx, rounded, x)) : rv_lt(cx, rounded, x);
}

static void bisect_together(rv_ctx *cx, rv_array *v, rv_array *x, rv_side side, rv_array *out) {
    enum { COST = 32 };
    rv_dtype key_type = rv_key_type(v->dtype);
    if (rv_is_float(x->dtype) && !rv_is_float(key_type)) x = rv_where(cx, rv_is_nan(cx, x), rv_float(cx, INFINITY), x);
    rv_array *inclusive = x ? inclusive_mask(cx, x, key_type, side) : NULL;
    if (!inclusive) return;
    rv_job work = rv_job_of(cx, x->size, COST);
    bisection search = {.key_kernels = rv_key_kernels_for(cx, key_type),
                        .kernels = rv_lookup_kernels_for(cx, key_type),
                        .key_type = key_type,
                        .keys = rv_keys_of(cx, v, key_type, false),
                        .length = v->size,
                        .queries = rv_job_reader(cx, work, x, key_type),
                        .inclusive = rv_job_reader(cx, work, inclusive, RV_BOOL),
                        .out = (int64_t *)out->data};
    rv_run_job(cx, work, bisect_block, &search);
}

/* The widest dtypes need no converting. */
static inline rv_number number_at(const rv_array *v, int64_t index) {
    const char *element = v->data + index * v->strides[0];
    if (v->dtype != RV_F64 && v->dtype != RV_I64) return rv_load_number(element, v->dtype);
    rv_number number = {.type = v->dtype};
    memcpy(&number.u, element, sizeof number.u);
    return number;
}

/* Compares an item of v with a query: `number` if both are numeric, and otherwise `atom`. */
static inline int order_at(rv_ctx *cx, rv_array *v, int64_t index, rv_number number, rv_array *atom) {
    if (!atom) return rv_order_numbers(number_at(v, index), number, false);
    rv_array *item = rv_is_dense(v) ? rv_item(cx, v, index) : v->cells[index];
    return item ? rv_order_values(cx, item, atom, false) : 0;
}

static int64_t bisect_one(rv_ctx *cx, rv_array *v, rv_number number, rv_array *atom, rv_side side) {
    int64_t low = 0, high = v->size;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (order_at(cx, v, middle, number, atom) < (side == RV_RIGHT))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void bisect_singly(rv_ctx *cx, rv_array *v, rv_array *x, rv_side side, rv_array *out) {
    enum { BETWEEN_CHECKS = 256 };
    if (rv_is_dense(x)) x = rv_contiguous(cx, x);
    int64_t *positions = (int64_t *)out->data;
    for (int64_t i = 0; i < out->size && (i % BETWEEN_CHECKS ? !rv_failed(cx) : rv_proceed(cx)); i++) {
        const char *query = rv_is_dense(x) ? x->data + i * rv_width(x->dtype) : NULL;
        if (query && rv_is_dense(v)) {
            positions[i] = bisect_one(cx, v, rv_load_number(query, x->dtype), NULL, side);
            continue;
        }
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *atom = query ? rv_scalar(cx, x->dtype, query) : x;
        if (atom) positions[i] = bisect_one(cx, v, (rv_number){0}, atom, side);
        rv_leave(cx, frame, NULL);
    }
}

typedef struct search_request {
    rv_array *v, *x;
    rv_side side;
} search_request;

static rv_array *search_sorted(rv_ctx *cx, search_request request);

static rv_array *search_item(rv_ctx *cx, void *state, int64_t index) {
    const search_request *whole = state;
    return search_sorted(cx, (search_request){whole->v, whole->x->cells[index], whole->side});
}

static rv_array *search_sorted(rv_ctx *cx, search_request request) {
    if (rv_searches_as_node(request.v, request.x))
        return rv_bisect_node(cx, request.v, request.x, request.side == RV_RIGHT);
    if (!rv_given(cx, request.v) || !rv_given(cx, request.x)) return NULL;
    if (request.x->kind == RV_LIST && request.x->size > 0)
        return rv_tabulate(cx, request.x->size, search_item, &request);
    rv_array *v = rv_meeting(cx, request.v, request.x), *x = rv_meeting(cx, request.x, request.v);
    rv_array *out = x ? rv_new(cx, RV_I64, x->rank, x->shape) : NULL;
    if (rv_failed(cx) || out->size == 0) return out;
    bool together = rv_is_dense(v) && rv_is_dense(x) && x->size > 32 + v->size / ITEMS_PER_QUERY;
    (together ? bisect_together : bisect_singly)(cx, v, x, request.side, out);
    return rv_failed(cx) ? NULL : out;
}

rv_array *rv_search_sorted(rv_ctx *cx, rv_array *v, rv_array *x, rv_side side, bool check) {
    rv_frame frame = rv_enter(cx, "searchSorted");
    search_request request = {(check ? rv_array_argument : rv_array_or_node)(cx, v), rv_array_or_node(cx, x), side};
    if (cx && side != RV_LEFT && side != RV_RIGHT)
        rv_fail(cx, RV_ERROR_VALUE, "side %d is neither left nor right", side);
    bool valid = !rv_failed(cx) && check_sorted_vector(cx, request.v, "v", check);
    return rv_leave(cx, frame, valid ? search_sorted(cx, request) : NULL);
}

typedef struct interpolation {
    const rv_array *x, *xp; /* contiguous f64, or else integers that f64 would round */
    const double *fp;
    const int64_t *passed; /* how many of xp are not above each x */
    double *out;
} interpolation;

/* How far x is past the point before it and the point after it, and how far apart those are. */
typedef struct offsets {
    double from_left, from_right, width;
} offsets;

static double interpolated(offsets at, const double fp[2]) {
    if (at.from_left == 0) return fp[0];
    double slope = (fp[1] - fp[0]) / at.width, y = slope * at.from_left + fp[0];
    if (!isnan(y)) return y;
    /* An infinite end may leave the other one usable. */
    return fp[0] == fp[1] ? fp[0] : slope * at.from_right + fp[1];
}

/* A number as the sum of two floats. */
typedef struct split_number {
    double high, low;
} split_number;

static split_number split_at(const rv_array *x, int64_t index) {
    if (x->dtype == RV_F64) return (split_number){((const double *)x->data)[index], 0};
    uint64_t bits = ((const uint64_t *)x->data)[index];
    double near = x->dtype == RV_I64 ? (double)(int64_t)bits : (double)bits;
    if (fabs(near) < 0x1p53) return (split_number){near, 0};
    uint64_t low = bits & 0x7ff;
    return (split_number){x->dtype == RV_I64 ? (double)(int64_t)(bits - low) : (double)(bits - low), (double)low};
}

/* The high parts of near numbers cancel exactly, so the difference is rounded after it is taken. */
static double distance(split_number to, split_number from) {
    return to.high == from.high ? to.low - from.low : to.high - from.high + (to.low - from.low);
}

static void interpolate(void *job, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const interpolation line = *(const interpolation *)job;
    const double *xs = rv_data(line.x), *points = rv_data(line.xp);
    bool all_floats = line.x->dtype == RV_F64 && line.xp->dtype == RV_F64;
    for (int64_t i = begin, length = line.xp->size; i < end; i++) {
        int64_t passed = line.passed[i];
        if (passed == 0 || passed == length) {
            line.out[i] = isnan(split_at(line.x, i).high) ? NAN : line.fp[passed ? length - 1 : 0];
        } else if (all_floats) {
            double x = xs[i], left = points[passed - 1], right = points[passed];
            line.out[i] =
                interpolated((offsets){x == left ? 0 : x - left, x - right, right - left}, line.fp + passed - 1);
        } else {
            split_number x = split_at(line.x, i), left = split_at(line.xp, passed - 1),
                         right = split_at(line.xp, passed);
            line.out[i] = interpolated((offsets){distance(x, left), distance(x, right), distance(right, left)},
                                       line.fp + passed - 1);
        }
    }
}

static rv_array *interp(rv_ctx *cx, rv_array *x, rv_array *xp, rv_array *fp, bool check) {
    if (xp->rank != 1 || xp->size == 0 || !rv_same_shape(xp, fp))
        return rv_fail(cx, RV_ERROR_SHAPE, "xp and fp must be vectors of one length above 0, got shapes %s and %s",
                       rv_describe_shape(xp).text, rv_describe_shape(fp).text);
    if (!check_sorted_vector(cx, xp, "xp", check)) return NULL;
    if (isnan(split_at(xp, xp->size - 1).high)) return rv_fail(cx, RV_ERROR_VALUE, "xp is not sorted: it ends in NaN");
    rv_array *passed = search_sorted(cx, (search_request){xp, x, RV_RIGHT}),
             *out = rv_new(cx, RV_F64, x->rank, x->shape);
    if (rv_failed(cx)) return NULL;
    interpolation line = {x, xp, rv_data(fp), rv_data(passed), (double *)out->data};
    rv_run_job(cx, rv_job_of(cx, x->size, 8), interpolate, &line);
    return out;
}

/* Contiguous, and in f64 unless that could round them. */
static rv_array *as_coordinates(rv_ctx *cx, rv_array *x) {
    if (!(x = rv_numbers(cx, x))) return NULL;
    bool is_wide = (x->dtype == RV_I64 || x->dtype == RV_U64) && x->size > 0 &&
                   (rv_to_float(cx, rv_max_of(cx, x, RV_ALL_AXES)) >= 0x1p53 ||
                    rv_to_float(cx, rv_min_of(cx, x, RV_ALL_AXES)) <= -0x1p53);
    return rv_as(cx, x, is_wide ? x->dtype : RV_F64);
}

rv_array *rv_interp(rv_ctx *cx, rv_array *x, rv_array *xp, rv_array *fp, bool check) {
    rv_frame frame = rv_enter(cx, "interp");
    x = as_coordinates(cx, x);
    xp = as_coordinates(cx, xp);
    fp = rv_as(cx, fp, RV_F64);
    return rv_leave(cx, frame, rv_failed(cx) ? NULL : interp(cx, x, xp, fp, check));
}
