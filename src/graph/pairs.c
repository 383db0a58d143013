#include "graph/pairs.h"

#include "array/scope.h"
#include "graph/faults.h"

rv_array *rv_pairs_of(rv_ctx *cx, rv_array *z) {
    if (!z) return NULL;
    if (rv_is_node(z)) return rv_own(cx, z->cells[0]);
    if (z->rank == RV_MAX_RANK)
        return rv_fail(cx, RV_ERROR_LIMIT, "the rank of complex numbers is past the limit of %d", RV_MAX_RANK - 1);
    int64_t shape[RV_MAX_RANK], strides[RV_MAX_RANK];
    for (int i = 0; i < z->rank; i++) shape[i] = z->shape[i], strides[i] = z->strides[i];
    shape[z->rank] = 2;
    strides[z->rank] = rv_width(z->dtype) / 2;
    rv_array *pairs = rv_new_alias(cx, z, z->data, rv_part_type(z->dtype), z->rank + 1, shape, strides);
    if (pairs) pairs->weak = z->weak;
    return pairs;
}

rv_array *rv_from_pairs(rv_ctx *cx, rv_array *pairs) {
    if (!rv_commit_faults(cx, pairs)) return NULL;
    int rank = pairs->rank - 1;
    rv_dtype dtype = rv_complex_type(pairs->dtype);
    rv_array *z = rv_is_dense(pairs) && pairs->strides[rank] == rv_width(pairs->dtype)
                      ? rv_new_alias(cx, pairs, pairs->data, dtype, rank, pairs->shape, pairs->strides)
                      : rv_new_node(cx, &(rv_node){.kind = RV_COMPLEX_NODE}, dtype, rank, pairs->shape, &pairs, 1, 0);
    if (z) z->weak = pairs->weak;
    return z;
}

void *rv_refuse_as_real(rv_ctx *cx, const rv_array *z, rv_dtype dtype) {
    return rv_fail(cx, RV_ERROR_TYPE, "%s has no place for the imaginary part of %s; use real, imag or abs",
                   rv_dtype_name(dtype), rv_describe(z).text);
}
