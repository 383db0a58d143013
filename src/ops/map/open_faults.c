/* Passing open faults (graph/faults.h) from one value to another. */
#include "ops/map/elementwise.h"

#include "array/scope.h"
#include "array/shape.h"
#include "coerce/list.h"
#include "coerce/packing.h"
#include "graph/faults.h"
#include "graph/guard.h"
#include "run/compute.h"

static rv_array *item_with_faults(rv_ctx *cx, void *state, int64_t index) {
    rv_array *const *pair = state, *value = pair[0];
    value = value->kind == RV_LIST ? value->cells[index] : rv_item(cx, value, index);
    return value ? rv_with_faults_of(cx, value, pair[1]->cells[index]) : NULL;
}

rv_array *rv_with_faults_of(rv_ctx *cx, rv_array *value, rv_array *faulty) {
    if (!faulty->pending) return value;
    if (rv_is_packed(faulty)) {
        if (rv_is_packed(value) && rv_same_offsets(value, faulty))
            return rv_cut_like(cx, value, rv_with_faults_of(cx, rv_values_of(value), rv_values_of(faulty)));
    } else if (faulty->kind == RV_LIST) {
        if (value == faulty) return value;
        if (rv_is_packed(value) && !rv_given(cx, value)) return NULL;
        if (value->rank && value->shape[0] == faulty->size)
            return rv_tabulate(cx, faulty->size, item_with_faults, (rv_array *[]){value, faulty});
    } else if (rv_has_faults_of(cx, value, faulty)) {
        return value;
    } else if (rv_is_node(faulty) && rv_is_numeric(value) && rv_stretches_to(faulty, value->rank, value->shape)) {
        return rv_where(cx, faulty, value, value);
    } else if (rv_is_atom(faulty) && rv_is_atom(value) && rv_is_computable(faulty)) {
        /* An atom that is sure to fail may stand for any other. */
        return rv_compute_unless_faulty(cx, faulty) ? value : rv_own(cx, faulty);
    }
    return rv_commit_all(cx, &faulty, 1) ? value : NULL;
}
