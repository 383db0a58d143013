/* Ranks stand in for atoms that are not numbers of one type, so that the kernels can sort them. */
#include "coerce/convert.h"
#include "coerce/list.h"
#include "ops/search/ordering.h"

#include <ravel/arrange.h>
#include <ravel/search.h>

rv_array *rv_ranks_of(rv_ctx *cx, rv_array *x) {
    rv_dims shape;
    if (!rv_check_rectangular(cx, x, RV_ATOMS, &shape)) return NULL;
    rv_array *atoms = shape.rank == 1 ? x : rv_vectorize(cx, x, RV_ATOMS);
    /* Flattening may show that the atoms are numbers of one type after all. */
    if (!atoms || rv_is_dense(atoms)) return rv_reshaped(cx, atoms, shape.rank, shape.sizes);
    rv_array *order = rv_sort_index(cx, atoms, NULL), *ranks = rv_new(cx, RV_F64, shape.rank, shape.sizes);
    if (rv_failed(cx)) return NULL;
    const int64_t *positions = (const int64_t *)order->data;
    for (int64_t i = 0, rank = 0; i < order->size; i++) {
        rv_array *atom = atoms->cells[positions[i]];
        rank += i > 0 && rv_order_values(cx, atoms->cells[positions[i - 1]], atom, false) != 0;
        ((double *)ranks->data)[positions[i]] = rv_atom_is_nan(atom) ? NAN : (double)rank;
    }
    return ranks;
}
