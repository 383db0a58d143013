/* Numbers are compared as long doubles, which hold every 64-bit integer and every double's square. */
#include "compare.h"
#include "report.h"

#include <math.h>
#include <string.h>

enum { CHUNK = 1 << 14 };

typedef struct pair {
    rv_array *a, *b;
    tally *sums;
    place *outer;  /* of a and b in the values that hold them */
    rv_dims shape; /* for numeric ones */
    int64_t start, count;
} pair;

bool same_dims(rv_array *a, rv_array *b) {
    rv_dims first = rv_dims_of(a), second = rv_dims_of(b);
    return first.rank == second.rank && memcmp(first.sizes, second.sizes, (size_t)first.rank * sizeof(int64_t)) == 0;
}

static place place_of(const pair *both, int64_t position) {
    place where = *both->outer;
    for (int axis = both->shape.rank; axis-- > 0; position /= both->shape.sizes[axis])
        if (where.depth + axis < RV_MAX_RANK) where.indices[where.depth + axis] = position % both->shape.sizes[axis];
    where.depth = where.depth + both->shape.rank < RV_MAX_RANK ? where.depth + both->shape.rank : RV_MAX_RANK;
    return where;
}

static void count_difference(const pair *both, int64_t position) {
    if (both->sums->differing++ == 0) both->sums->first = place_of(both, position);
}

static void weigh_difference(const pair *both, int64_t position, long double a, long double b) {
    tally *sums = both->sums;
    if (!isfinite(a) || !isfinite(b)) {
        count_difference(both, position);
        if (sums->not_finite++ == 0) sums->first_not_finite = place_of(both, position);
        return;
    }
    long double absolute = fabsl(a - b), relative = absolute / fabsl(b);
    if (absolute > sums->atol + (b != 0 ? sums->rtol * fabsl(b) : 0)) count_difference(both, position);
    if (absolute > sums->absolute.error) sums->absolute = (worst){absolute, a, b, place_of(both, position)};
    if (relative > sums->relative.error) sums->relative = (worst){relative, a, b, place_of(both, position)};
}

static rv_array *widened_chunk(rv_ctx *cx, const pair *both, rv_array *array) {
    rv_dtype dtype = rv_dtype_of(array);
    const char *first = (const char *)rv_data(array) + (size_t)both->start * rv_dtype_size(dtype);
    return rv_cast(cx, rv_wrap(cx, first, dtype, RV_DIMS(both->count)),
                   dtype == RV_I64 || dtype == RV_U64 ? dtype : RV_F64);
}

static inline long double element(const void *data, rv_dtype dtype, int64_t index) {
    if (dtype == RV_F64) return ((const double *)data)[index];
    return dtype == RV_I64 ? (long double)((const int64_t *)data)[index] : (long double)((const uint64_t *)data)[index];
}

static rv_array *compare_chunk(rv_ctx *cx, void *user) {
    const pair *both = user;
    rv_array *a = widened_chunk(cx, both, both->a), *b = widened_chunk(cx, both, both->b);
    if (!b) return NULL;
    const void *a_data = rv_data(a), *b_data = rv_data(b);
    rv_dtype a_dtype = rv_dtype_of(a), b_dtype = rv_dtype_of(b);
    long double product = 0, a_squares = 0, b_squares = 0;
    for (int64_t i = 0; i < both->count; i++) {
        long double x = element(a_data, a_dtype, i), y = element(b_data, b_dtype, i);
        if (!isfinite(x) || !isfinite(y)) continue;
        product += x * y;
        a_squares += x * x;
        b_squares += y * y;
    }
    both->sums->product += product;
    both->sums->a_squares += a_squares;
    both->sums->b_squares += b_squares;
    for (int64_t i = 0; i < both->count; i++) {
        long double x = element(a_data, a_dtype, i), y = element(b_data, b_dtype, i);
        if (x != y && !(isnan(x) && isnan(y))) weigh_difference(both, both->start + i, x, y);
    }
    return NULL;
}

static rv_array *parts_side_by_side(rv_ctx *cx, rv_array *z) {
    return rv_stack(cx, (rv_array *[]){rv_real(cx, z), rv_imag(cx, z)}, 2, -1);
}

static void compare_arrays(rv_ctx *cx, pair *both) {
    if (is_complex(both->a) || is_complex(both->b)) {
        both->a = parts_side_by_side(cx, both->a);
        both->b = parts_side_by_side(cx, both->b);
    }
    both->shape = rv_dims_of(both->a);
    both->a = rv_contiguous(cx, both->a);
    both->b = rv_contiguous(cx, both->b);
    int64_t size = rv_to_int(cx, rv_size(cx, both->a));
    both->sums->size += size;
    for (; both->start < size && rv_may_continue(cx); both->start += CHUNK) {
        both->count = size - both->start < CHUNK ? size - both->start : CHUNK;
        rv_framed(cx, NULL, compare_chunk, both);
    }
}

static void compare_pair(rv_ctx *cx, pair *both);

/* Item or field `start` of each. Fields are matched by name. */
static rv_array *compare_part(rv_ctx *cx, void *user) {
    const pair *both = user;
    pair part = {.sums = both->sums, .outer = both->outer};
    if (rv_kind_of(both->a) == RV_RECORD) {
        part.a = rv_field_at(cx, both->a, both->start);
        part.b = find_field(cx, both->b, rv_item(cx, rv_keys(cx, both->a), both->start));
    } else {
        part.a = rv_item(cx, both->a, both->start);
        part.b = rv_item(cx, both->b, both->start);
    }
    if (rv_error(cx) == RV_OK) compare_pair(cx, &part);
    return NULL;
}

static void compare_parts(rv_ctx *cx, pair *both) {
    int depth = both->outer->depth;
    bool indexed = depth < RV_MAX_RANK && rv_kind_of(both->a) != RV_RECORD;
    both->outer->depth += indexed;
    for (; both->start < rv_length(both->a) && rv_may_continue(cx); both->start++) {
        if (indexed) both->outer->indices[depth] = both->start;
        rv_framed(cx, NULL, compare_part, both);
    }
    both->outer->depth = depth;
}

static void compare_pair(rv_ctx *cx, pair *both) {
    rv_array *a = both->a, *b = both->b;
    rv_kind kind = rv_kind_of(a);
    bool lists = rv_dims_of(a).rank > 0 && rv_dims_of(b).rank > 0, alike = b && kind == rv_kind_of(b);
    if (alike && kind == RV_NUMERIC && same_dims(a, b)) {
        compare_arrays(cx, both);
    } else if ((lists ? rv_length(a) > 0 : alike && kind == RV_RECORD) && rv_length(a) == rv_length(b)) {
        compare_parts(cx, both);
    } else {
        both->sums->size++;
        if (!b || !rv_to_bool(cx, rv_equals_deep(cx, (rv_array *[]){a, b}, 2))) count_difference(both, 0);
    }
}

void compare_values(rv_ctx *cx, rv_array *a, rv_array *b, tally *sums) {
    compare_pair(cx, &(pair){.a = a, .b = b, .sums = sums, .outer = &(place){0}});
}
