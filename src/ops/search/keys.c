/* Getting numbers ready for the sorting kernels. Narrow dtypes are widened and the axis is moved last, once, so that
 * the kernels see only contiguous rows of two widths. */
#include "ops/search/keys.h"

#include "array/scope.h"
#include "coerce/convert.h"
#include "graph/view.h"
#include "run/job.h"

rv_dtype rv_key_type(rv_dtype dtype) {
    if (rv_width(dtype) >= 4) return dtype;
    return rv_is_float(dtype) ? RV_F32 : RV_I32;
}

static const rv_key_kernels *key_kernels(rv_isa isa, rv_dtype key_type) {
    return rv_width(key_type) == 4 ? &rv_sort_for(isa)->narrow : &rv_sort_for(isa)->wide;
}

const rv_key_kernels *rv_key_kernels_for(const rv_ctx *cx, rv_dtype key_type) { return key_kernels(cx->isa, key_type); }

const rv_key_kernels *rv_row_kernels_for(const rv_ctx *cx, const rv_array *rows) {
    bool is_short = rows->shape[rows->rank - 1] * rv_width(rows->dtype) <= RV_ALIGNMENT;
    return key_kernels(rv_isa_unless_short(cx->isa, is_short), rows->dtype);
}

const rv_lookup_kernels *rv_lookup_kernels_for(const rv_ctx *cx, rv_dtype key_type) {
    const rv_search_kernels *kernels = rv_search_for(cx->isa);
    return rv_width(key_type) == 4 ? &kernels->narrow : &kernels->wide;
}

const void *rv_keys_of(rv_ctx *cx, rv_array *x, rv_dtype key_type, bool descending) {
    x = rv_as(cx, x, key_type);
    if (!x) return NULL;
    if (rv_is_signed(key_type) && !descending) return x->data;
    void *keys = rv_scratch(cx, x->size, rv_width(key_type));
    if (keys) rv_key_kernels_for(cx, key_type)->encode(keys, x->data, key_type, x->size, descending);
    return keys;
}

rv_array *rv_meeting(rv_ctx *cx, rv_array *x, const rv_array *other) {
    return x && other ? rv_computed(cx, rv_as_compared_with(cx, x, other)) : NULL;
}

rv_array *rv_rows_of(rv_ctx *cx, rv_array *x, int axis) {
    return rv_as(cx, axis == x->rank - 1 ? x : rv_axis_moved(cx, x, axis, x->rank - 1), rv_key_type(x->dtype));
}

rv_array *rv_from_rows(rv_ctx *cx, rv_array *rows, int axis, rv_dtype dtype) {
    return rv_as(cx, axis == rows->rank - 1 ? rows : rv_axis_moved(cx, rows, rows->rank - 1, axis), dtype);
}

typedef struct row_walk {
    rv_row_work work;
    const rv_key_kernels *kernels;
    const rv_array *rows;
    int64_t length, batch_rows;
    int64_t *scratch; /* for each worker, a batch of keys and then the spare words */
    int64_t key_words, worker_words;
} row_walk;

static void walk_rows(void *job, int64_t begin, int64_t end, int worker) {
    const row_walk *walk = job;
    rv_dtype dtype = walk->rows->dtype;
    int64_t row_bytes = walk->length * rv_width(dtype), *keys = walk->scratch + worker * walk->worker_words;
    for (int64_t first = begin; first < end; first += walk->batch_rows) {
        int64_t count = rv_lesser(walk->batch_rows, end - first);
        walk->kernels->encode(keys, walk->rows->data + first * row_bytes, dtype, count * walk->length,
                              walk->work.descending);
        for (int64_t i = 0; i < count; i++)
            walk->work.task(walk->work.job, first + i, (char *)keys + i * row_bytes, keys + walk->key_words);
    }
}

bool rv_each_row(rv_ctx *cx, const rv_array *rows, rv_row_work work) {
    if (rv_failed(cx) || rows->size == 0) return !rv_failed(cx);
    int64_t length = rows->shape[rows->rank - 1], count = rows->size / length, cost = 16 * length;
    row_walk walk = {.work = work, .kernels = rv_key_kernels_for(cx, rows->dtype), .rows = rows, .length = length};
    walk.batch_rows = rv_lesser(rv_divide_up(RV_KEY_BATCH, length), count);
    walk.key_words = rv_round_up(walk.batch_rows * length * rv_width(rows->dtype), RV_ALIGNMENT) / 8;
    walk.worker_words = walk.key_words + rv_round_up(work.spare_words, RV_ALIGNMENT / 8);
    rv_job job = rv_job_of(cx, count, cost);
    walk.scratch = rv_job_scratch(cx, job, walk.worker_words * 8);
    return rv_run_job(cx, job, walk_rows, &walk);
}
