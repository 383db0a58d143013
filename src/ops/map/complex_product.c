#include "ops/map/complex_product.h"

#include "array/scope.h"
#include "array/shape.h"
#include "graph/pairs.h"
#include "graph/view.h"
#include "kernels/pairs.h"
#include "run/job.h"

typedef struct multiplication {
    void (*kernel)(void *out, const void *a, const void *b, int64_t count);
    rv_reader *a, *b;
    char *out;
    int64_t width; /* of a pair */
} multiplication;

static void multiply_range(void *state, int64_t begin, int64_t end, int worker) {
    const multiplication *job = state;
    for (int64_t at = begin; at < end; at += RV_BLOCK / 2) {
        int64_t parts = 2 * rv_lesser(RV_BLOCK / 2, end - at);
        job->kernel(job->out + at * job->width, rv_read(job->a, worker, 2 * at, parts),
                    rv_read(job->b, worker, 2 * at, parts), parts);
    }
}

static rv_reader *parts_of(rv_ctx *cx, rv_job work, rv_array *z, const rv_array *out) {
    rv_array *stretched = rv_same_shape(z, out) ? z : rv_stretched(cx, z, out->rank, out->shape);
    return rv_job_reader(cx, work, rv_pairs_of(cx, stretched), rv_part_type(z->dtype));
}

rv_array *rv_multiply_stored_pairs(rv_ctx *cx, rv_array *a, rv_array *b) {
    if (!rv_is_dense(a) || !rv_is_dense(b) || a->dtype != b->dtype || !cx->eager_limit) return NULL;
    rv_dims shape = rv_dims_of(a);
    if (!rv_broadcast_shape(cx, &shape, b)) return NULL;
    /* A result that is larger than what is already stored might never need to be. */
    int64_t size = rv_checked_size(cx, shape.rank, shape.sizes);
    if (size <= 0 || !((a->contiguous && a->size == size) || (b->contiguous && b->size == size))) return NULL;
    rv_array *out = rv_new(cx, a->dtype, shape.rank, shape.sizes);
    if (!out) return NULL;
    rv_job work = rv_job_of(cx, size, 2);
    multiplication job = {rv_pairs_for(cx->isa)->multiply[a->dtype != RV_C64], parts_of(cx, work, a, out),
                          parts_of(cx, work, b, out), out->data, rv_width(out->dtype)};
    return !rv_failed(cx) && rv_run_job(cx, work, multiply_range, &job) ? out : NULL;
}
