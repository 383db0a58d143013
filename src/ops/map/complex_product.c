#include "ops/map/complex_product.h"

#include "array/scope.h"
#include "array/shape.h"
#include "graph/map.h"
#include "graph/pairs.h"
#include "graph/view.h"
#include "kernels/pairs.h"
#include "run/job.h"

/* Short enough that a conjugate is still in the nearest cache when it is multiplied. */
enum { RUN_BYTES = RV_BLOCK * sizeof(float) };

typedef struct factor {
    rv_array *z;
    bool is_conjugated;
    rv_reader *reader;
} factor;

/* Of one factor or two. */
typedef struct multiplication {
    const rv_pairs_kernels *kernels;
    factor *factors;
    int count;
    rv_array *out;
} multiplication;

static void multiply_range(void *state, int64_t begin, int64_t end, int worker) {
    const multiplication *job = state;
    _Alignas(RV_ALIGNMENT) char conjugates[2][RUN_BYTES];
    bool is_wide = job->out->dtype != RV_C64;
    int64_t most = is_wide ? RUN_BYTES / sizeof(double) : RUN_BYTES / sizeof(float);
    for (int64_t at = begin; at < end; at += most / 2) {
        int64_t parts = rv_lesser(most, 2 * (end - at));
        void *out = job->out->data + at * rv_width(job->out->dtype);
        const void *runs[2] = {0};
        for (int i = 0; i < job->count; i++) {
            runs[i] = rv_read(job->factors[i].reader, worker, 2 * at, parts);
            if (!job->factors[i].is_conjugated) continue;
            job->kernels->conjugate[is_wide](job->count == 1 ? out : conjugates[i], runs[i], parts);
            runs[i] = conjugates[i];
        }
        if (job->count == 2) job->kernels->multiply[is_wide](out, runs[0], runs[1], parts);
    }
}

static rv_array *product_of(rv_ctx *cx, factor *factors, int count, int rank, const int64_t *shape) {
    rv_array *out = rv_new(cx, factors->z->dtype, rank, shape);
    if (!out) return NULL;
    rv_job work = rv_job_of(cx, out->size, 2);
    for (factor *f = factors; f < factors + count; f++) {
        rv_array *stretched = rv_same_shape(f->z, out) ? f->z : rv_stretched(cx, f->z, rank, shape);
        f->reader = rv_job_reader(cx, work, rv_pairs_of(cx, stretched), rv_part_type(out->dtype));
    }
    multiplication job = {rv_pairs_for(cx->isa), factors, count, out};
    return !rv_failed(cx) && rv_run_job(cx, work, multiply_range, &job) ? out : NULL;
}

rv_array *rv_conjugate_stored(rv_ctx *cx, rv_array *z) {
    return product_of(cx, &(factor){z, .is_conjugated = true}, 1, z->rank, z->shape);
}

static rv_array *conjugated_pairs(rv_ctx *cx, rv_array *const *pairs) {
    rv_array *z = rv_from_pairs(cx, *pairs);
    return z ? rv_pairs_of(cx, rv_conjugate_stored(cx, z)) : NULL;
}

rv_array *rv_as_conjugate_of(rv_ctx *cx, rv_array *formula, rv_array *z) {
    rv_array *pairs = rv_pairs_of(cx, z);
    return pairs ? rv_from_pairs(cx, rv_shortcut_node(cx, rv_pairs_of(cx, formula), conjugated_pairs, &pairs, 1))
                 : NULL;
}

static factor factor_of(rv_ctx *cx, rv_array *z) {
    const rv_array *pairs = rv_is_node(z) ? z->cells[0] : z;
    bool is_conjugate = rv_is_node(pairs) && rv_node_of(pairs)->shortcut == conjugated_pairs;
    return (factor){is_conjugate ? rv_from_pairs(cx, pairs->cells[1]) : z, .is_conjugated = is_conjugate};
}

/* Stored, or element-wise work on whole pairs, which no plan would need to take apart. */
static bool lies_in_pairs(const rv_array *z) { return rv_is_dense(z) || rv_is_flat(z->cells[0]); }

static bool fills(const rv_array *z, int64_t size) { return z->size == size && (rv_is_node(z) || z->contiguous); }

rv_array *rv_multiply_stored_pairs(rv_ctx *cx, rv_array *a, rv_array *b) {
    factor factors[] = {factor_of(cx, a), factor_of(cx, b)};
    a = factors[0].z, b = factors[1].z;
    if (!a || !b || !lies_in_pairs(a) || !lies_in_pairs(b) || a->dtype != b->dtype || !cx->eager_limit) return NULL;
    if (!rv_is_computable(a) || !rv_is_computable(b)) return NULL;
    rv_dims shape = rv_dims_of(a);
    if (!rv_broadcast_shape(cx, &shape, b)) return NULL;
    /* A result that is larger than what is already stored might never need to be. */
    int64_t size = rv_checked_size(cx, shape.rank, shape.sizes);
    if (size <= 0 || !(fills(a, size) || fills(b, size))) return NULL;
    if (!rv_known(cx, a) || !rv_known(cx, b)) return NULL;
    return product_of(cx, factors, 2, shape.rank, shape.sizes);
}
