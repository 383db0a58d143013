/* Passing open faults (graph/faults.h) from one value to another. */
#include "ops/map/elementwise.h"

#include "array/scope.h"
#include "array/shape.h"
#include "coerce/list.h"
#include "coerce/packing.h"
#include "graph/faults.h"
#include "graph/guard.h"

static rv_array *item_with_faults(rv_ctx *cx, void *state, int64_t index) {
    rv_array *const *pair = state, *value = pair[0];
    if (value->rank) value = value->kind == RV_LIST ? value->cells[index] : rv_item(cx, value, index);
    return value ? rv_with_faults_of(cx, value, pair[1]->cells[index]) : NULL;
}

rv_array *rv_with_faults_of(rv_ctx *cx, rv_array *value, rv_array *faulty) {
    if (faulty->pending && rv_is_packed(faulty)) {
        if (rv_is_atom(value) || (rv_is_packed(value) && rv_same_offsets(value, faulty)))
            return rv_cut_like(
                cx, faulty,
                rv_with_faults_of(cx, rv_is_atom(value) ? value : rv_values_of(value), rv_values_of(faulty)));
        return rv_commit_all(cx, &faulty, 1) ? value : NULL;
    }
    if (rv_is_packed(value) && faulty->kind == RV_LIST && !rv_given(cx, value)) return NULL;
    if (!faulty->pending || rv_has_faults_of(cx, value, faulty)) return value;
    if (faulty->kind == RV_LIST && (!value->rank || value->shape[0] == faulty->size))
        return rv_tabulate(cx, faulty->size, item_with_faults, (rv_array *[]){value, faulty});
    if (rv_is_node(faulty) && rv_is_numeric(value) && rv_shapes_broadcast(value, faulty))
        return rv_where(cx, faulty, value, value);
    if (rv_is_atom(faulty) && rv_is_atom(value)) return faulty;
    return rv_commit_all(cx, &faulty, 1) ? value : NULL;
}
