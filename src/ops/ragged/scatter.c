/* scatter. Sums and extremes are kept in wide totals, one for each element of the base. Any other function is called
 * once for each index. */
#include <ravel/ragged.h>

#include "array/describe.h"
#include "array/function.h"
#include "array/scope.h"
#include "base/wide.h"
#include "coerce/convert.h"
#include "coerce/list.h"
#include "graph/reduce.h"
#include "graph/view.h"
#include "run/reader.h"
#include "run/store.h"

#include <math.h>
#include <string.h>

/* Sums, and what rounding has left out of them so far. Apart, so that a run of one key waits only on its sum. */
typedef struct real_totals {
    double *sums, *errors;
} real_totals;

/* Takes `count` values into the totals at those places. */
typedef void update(void *totals, const int64_t *places, const void *values, int64_t count);

enum { BATCH = 8 }; /* a cache line of places */
enum { CACHED_TOTALS = 1 << 16 };

typedef double real_pair __attribute__((vector_size(16)));
typedef uint64_t index_pair __attribute__((vector_size(16), aligned(8), may_alias));

/* Asks for the next block, which is then near when it is checked. */
static inline void look_ahead(const int64_t *places, const void *values, int64_t value_bytes) {
    __builtin_prefetch((const void *)((uintptr_t)places + RV_BLOCK * sizeof *places));
    __builtin_prefetch((const void *)((uintptr_t)values + RV_BLOCK * (uintptr_t)value_bytes));
}

/* The sums are taken in turn, since the places may be the same, and their errors are found together. */
static inline void add_two(real_totals to, int64_t first, int64_t second, real_pair terms) {
    double before_first = to.sums[first];
    to.sums[first] = before_first + terms[0];
    real_pair old = {before_first, to.sums[second]}, sums = old + terms, taken = sums - old;
    to.sums[second] = sums[1];
    real_pair errors = (old - (sums - taken)) + (terms - taken);
    to.errors[first] += errors[0];
    to.errors[second] += errors[1];
}

static void add_reals(void *totals, const int64_t *places, const void *values, int64_t count) {
    const real_totals to = *(real_totals *)totals;
    const double *terms = values;
    for (; count >= BATCH; count -= BATCH, places += BATCH, terms += BATCH) {
        look_ahead(places, terms, sizeof *terms);
#pragma GCC unroll 4
        for (int k = 0; k < BATCH; k += 2) add_two(to, places[k], places[k + 1], (real_pair){terms[k], terms[k + 1]});
    }
    for (int64_t i = 0; i < count; i++) add_two(to, places[i], places[i], (real_pair){terms[i], -0.0});
}

/* For totals that outgrow the cache. Most then take a term or two, and have no error to fetch. */
static void add_far_reals(void *totals, const int64_t *places, const void *values, int64_t count) {
    enum { AHEAD = 32 };
    const real_totals to = *(real_totals *)totals;
    for (int64_t i = 0; i < count; i++) {
        __builtin_prefetch(to.sums + places[rv_lesser(i + AHEAD, count - 1)], 1);
        double term = ((const double *)values)[i], old = to.sums[places[i]], sum = old + term, taken = sum - old;
        double error = (old - (sum - taken)) + (term - taken);
        to.sums[places[i]] = sum;
        if (error != 0) to.errors[places[i]] += error;
    }
}

#define UPDATE(name, total_type, value_type, expression)                                                               \
    static void name(void *totals, const int64_t *places, const void *values, int64_t count) {                         \
        for (int64_t i = 0; i < count; i++) {                                                                          \
            look_ahead(places + i, (const value_type *)values + i, sizeof(value_type));                                \
            total_type *total = (total_type *)totals + places[i], old = *total;                                        \
            value_type value = ((const value_type *)values)[i];                                                        \
            *total = (expression);                                                                                     \
        }                                                                                                              \
    }

/* A NaN stays, and -0 is less than 0. */
static inline double lesser(double a, double b) { return a < b || isnan(a) || (a == b && signbit(a)) ? a : b; }

UPDATE(add_short_reals, double, double, old + value)
UPDATE(add_signed, rv_u128, uint64_t, rv_u128_sum(old, rv_u128_widened(value, false)))
UPDATE(add_unsigned, rv_u128, uint64_t, rv_u128_plus(old, value))
UPDATE(min_reals, double, double, lesser(old, value))
UPDATE(max_reals, double, double, -lesser(-old, -value))
UPDATE(min_signed, int64_t, int64_t, rv_lesser(old, value))
UPDATE(max_signed, int64_t, int64_t, rv_greater(old, value))
UPDATE(put_1, uint8_t, uint8_t, ((void)old, value))
UPDATE(put_2, uint16_t, uint16_t, ((void)old, value))
UPDATE(put_4, uint32_t, uint32_t, ((void)old, value))
UPDATE(put_8, uint64_t, uint64_t, ((void)old, value))

typedef struct scattering {
    rv_array *base, *indices, *values; /* the values have an item for each index */
    int64_t item_size;
} scattering;

/* A block of indices, with negative ones counted from the end. NULL if one is out of range. */
static const int64_t *checked(rv_ctx *cx, const int64_t *indices, int64_t count, int64_t length, int64_t *room) {
    index_pair signs = {0};
    int64_t i = 0;
    for (; i + BATCH <= count; i += BATCH) {
#pragma GCC unroll 4
        for (int k = 0; k < BATCH; k += 2) {
            index_pair two = *(const index_pair *)(indices + i + k);
            signs |= two | ((uint64_t)length - 1 - two);
        }
    }
    if (!((signs[0] | signs[1]) >> 63) && i == count) return indices;
    for (i = 0; i < count; i++) {
        if (indices[i] < -length || indices[i] >= length)
            return rv_fail(cx, RV_ERROR_INDEX, "index %lld is out of range for length %lld", (long long)indices[i],
                           (long long)length);
        room[i] = indices[i] < 0 ? indices[i] + length : indices[i];
    }
    return room;
}

static bool run(rv_ctx *cx, const scattering *job, update *apply, void *totals, rv_array *values, rv_dtype dtype) {
    if (!rv_given(cx, values)) return false;
    rv_reader *indices = rv_reader_open(cx, job->indices, RV_I64, 1), *reader = rv_reader_open(cx, values, dtype, 1);
    int64_t *room = rv_scratch(cx, (int64_t)2 * RV_BLOCK, sizeof *room), size = job->item_size;
    for (int64_t start = 0; start < job->indices->size && rv_proceed(cx); start += RV_BLOCK) {
        int64_t count = rv_lesser(RV_BLOCK, job->indices->size - start), *places = room + RV_BLOCK;
        const int64_t *rows = checked(cx, rv_read(indices, 0, start, count), count, job->base->shape[0], room);
        for (int64_t done = 0, row = 0, column = 0; rows && done < count * size; done += RV_BLOCK) {
            int64_t part = rv_lesser(RV_BLOCK, count * size - done);
            for (int64_t i = 0; size > 1 && i < part; i++) {
                places[i] = rows[row] * size + column;
                if (++column == size) column = 0, row++;
            }
            apply(totals, size > 1 ? places : rows, rv_read(reader, 0, start * size + done, part), part);
        }
    }
    return !rv_failed(cx);
}

/* A copy of the base in `dtype`, updated by values in that dtype. */
static rv_array *updated(rv_ctx *cx, const scattering *job, update *apply, rv_array *values, rv_dtype dtype) {
    rv_array *out = rv_copy(cx, job->base, dtype);
    return out && run(cx, job, apply, out->data, values, dtype) ? out : NULL;
}

static rv_array *sum_of_doubles(rv_ctx *cx, const scattering *job) {
    rv_array *out = rv_copy(cx, job->base, RV_F64);
    double *errors = rv_scratch(cx, job->base->size, sizeof *errors);
    if (!out || !errors) return NULL;
    real_totals totals = {(double *)out->data, memset(errors, 0, (size_t)out->size * sizeof *errors)};
    bool are_far = out->size > CACHED_TOTALS && out->size >= job->values->size / 2;
    if (!run(cx, job, are_far ? add_far_reals : add_reals, &totals, job->values, RV_F64)) return NULL;
    for (int64_t i = 0; i < out->size; i++)
        if (isfinite(errors[i]) && errors[i] != 0) totals.sums[i] += errors[i];
    return out;
}

static rv_array *sum_of_integers(rv_ctx *cx, const scattering *job) {
    rv_dtype dtype = job->base->dtype, wide = rv_total_type(dtype), terms = rv_total_type(job->values->dtype);
    if (rv_is_float(terms)) terms = wide;
    rv_array *out = rv_copy(cx, job->base, wide);
    rv_u128 *totals = rv_scratch(cx, job->base->size, sizeof *totals);
    if (!out || !totals) return NULL;
    uint64_t *sums = (uint64_t *)out->data;
    for (int64_t i = 0; i < out->size; i++) totals[i] = rv_u128_widened(sums[i], wide == RV_U64);
    rv_array *values = rv_is_float(job->values->dtype) ? rv_fitted(cx, job->values, terms) : job->values;
    if (!run(cx, job, terms == RV_U64 ? add_unsigned : add_signed, totals, values, terms)) return NULL;
    for (int64_t i = 0; i < out->size; i++) {
        bool fits = totals[i].high ? rv_u128_fits(totals[i], false) && (int64_t)totals[i].low >= rv_least(dtype)
                                   : totals[i].low <= rv_greatest(dtype);
        if (!fits)
            return rv_fail(cx, RV_ERROR_OVERFLOW, "overflow: the sum at index %lld does not fit %s",
                           (long long)(i / job->item_size), rv_dtype_name(dtype));
        sums[i] = totals[i].low;
    }
    return out;
}

static rv_array *one_by_one(rv_ctx *cx, const scattering *job, rv_fn *f) {
    rv_array *base = job->base, *indices = rv_as(cx, job->indices, RV_I64);
    bool is_dense = rv_is_dense(base);
    rv_array *out = is_dense ? rv_copy(cx, base, base->dtype) : rv_new_list(cx, base->shape[0]);
    for (int64_t i = 0; !is_dense && i < base->size; i++) rv_put(cx, out, i, base->cells[i]);
    for (int64_t i = 0, at = 0; i < job->indices->size && rv_proceed(cx); i++) {
        if (!checked(cx, (const int64_t *)indices->data + i, 1, base->shape[0], &at)) break;
        rv_frame frame = rv_enter(cx, NULL);
        rv_array *value = rv_is_atom(job->values) ? job->values : rv_item(cx, job->values, i);
        rv_array *old = rv_item(cx, out, at);
        /* f may keep what it is given, and the row is about to change. */
        if (f) value = rv_apply2(cx, f, is_dense && base->rank > 1 ? rv_copy(cx, old, base->dtype) : old, value);
        if (!is_dense) {
            rv_put(cx, out, at, value);
        } else if ((value = rv_fit(cx, value, base->dtype)) && rv_check_stretch(cx, value, old->rank, old->shape)) {
            rv_store(cx, rv_picked(cx, out, 0, at), value);
        }
        rv_leave(cx, frame, NULL);
    }
    if (out) out->marked = base->marked && out->size;
    return rv_failed(cx) || is_dense ? out : base->marked ? rv_ragged(cx, out) : rv_unborrowed(cx, rv_pack(cx, out));
}

static rv_array *into_numbers(rv_ctx *cx, const scattering *job, rv_fn *f) {
    static update *const puts[] = {put_1, put_2, put_4, put_8};
    rv_dtype dtype = job->base->dtype;
    if (!f) return updated(cx, job, puts[rv_width_index(dtype)], rv_fitted(cx, job->values, dtype), dtype);
    rv_fn_traits traits = rv_traits(cx, f, 2);
    rv_op op = traits.style == RV_BUILTIN ? traits.op : RV_OP_COUNT;
    if (op == RV_ADD && dtype == RV_F64) return sum_of_doubles(cx, job);
    if (op == RV_ADD && !rv_is_float(dtype)) return rv_as(cx, sum_of_integers(cx, job), dtype);
    if (op == RV_ADD)
        return rv_fit(cx, rv_as(cx, updated(cx, job, add_short_reals, job->values, RV_F64), RV_F32), dtype);
    if (op != RV_MIN && op != RV_MAX) return one_by_one(cx, job, f);
    if (rv_is_float(dtype))
        return rv_fit(cx, updated(cx, job, op == RV_MIN ? min_reals : max_reals, job->values, RV_F64), dtype);
    if (!rv_holds(RV_I64, dtype) || !rv_holds(RV_I64, job->values->dtype)) return one_by_one(cx, job, f);
    return rv_fit(cx, updated(cx, job, op == RV_MIN ? min_signed : max_signed, job->values, RV_I64), dtype);
}

static rv_array *scatter(rv_ctx *cx, rv_array *base, rv_array *indices, rv_array *values, rv_fn *f) {
    if (rv_is_atom(base)) return rv_fail(cx, RV_ERROR_SHAPE, "%s has no items to update", rv_describe(base).text);
    if (indices->dtype == RV_BOOL)
        return rv_fail(cx, RV_ERROR_TYPE, "indices must be integers, not %s", rv_describe(indices).text);
    if (!rv_is_integer(indices->dtype) || indices->dtype == RV_U64) indices = rv_integers(cx, indices, "indices");
    if (!indices) return NULL;
    if (!rv_is_dense(base)) {
        if (indices->rank != 1 || (!rv_is_atom(values) && values->shape[0] != indices->size))
            return rv_fail(cx, RV_ERROR_SHAPE, "a list needs a vector of indices and a value for each, not %s and %s",
                           rv_describe(indices).text, rv_describe(values).text);
        return one_by_one(cx, &(scattering){base, indices, values, 1}, f);
    }
    int rank = indices->rank + base->rank - 1;
    int64_t shape[2 * RV_MAX_RANK];
    for (int i = 0; i < rank; i++)
        shape[i] = i < indices->rank ? indices->shape[i] : base->shape[i - indices->rank + 1];
    if (rv_checked_size(cx, rank, shape) < 0) return NULL;
    values = rv_stretched(cx, rv_numbers(cx, values), rank, shape);
    if (values && indices->rank != 1) {
        rv_dims items = rv_dims_from(base->shape, base->rank);
        items.sizes[0] = indices->size;
        values = rv_reshaped(cx, values, items.rank, items.sizes);
    }
    if (!values) return NULL;
    return into_numbers(cx, &(scattering){base, indices, values, rv_product(base->shape + 1, base->rank - 1)}, f);
}

rv_array *rv_scatter(rv_ctx *cx, rv_array *base, rv_array *indices, rv_array *values, rv_fn *f) {
    rv_frame frame = rv_enter(cx, "scatter");
    if (rv_is_absent(f)) f = NULL;
    bool given = rv_all_given(cx, (rv_array *[]){base, indices, values}, 3) && (!f || rv_check_function(cx, f));
    return rv_leave(cx, frame, given ? scatter(cx, base, indices, values, f) : NULL);
}
